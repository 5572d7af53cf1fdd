//! Times a picture of one pixel shader on the device and on the CPU.

use super::seeds::Seed;
use super::trial::{Setting, Trial};
use crate::{Cpu, Shader, Vulkan};
use anyhow::Result;
use dxshift::{Format, Options};
use std::time::Duration;

/// The best of `runs` times for each, without compiling: first the device's draw, then the bake.
///
/// Both get the same seeded constants and textures of one level, and (u, v, 0, 1) for each input.
pub fn time_picture(
    vulkan: &mut Vulkan,
    input: &[u8],
    extent: u32,
    runs: usize,
) -> Result<[Duration; 2]> {
    let options = Options::default();
    let interface = dxshift::reflect(input, &options)?.interface;
    let seed = Seed { number: 0, nudge: 0.0 };
    let setting = Setting {
        seed,
        reference: &interface,
        narrow: &[],
        captures: &[],
        blends_levels: false,
        picture: Some(extent),
    };
    let shader = Shader {
        interface: interface.clone(),
        output: dxshift::translate(input, Format::Spirv, &options)?,
    };
    let scene = Trial::prepare(vulkan, &shader, &setting)?;
    let drawn = vulkan.time_draw(&scene.call(), runs)?;
    let mut cpu = Cpu::default();
    let scene = Trial::prepare(&mut cpu, &Cpu::load(input, &options)?, &setting)?;
    Ok([drawn, cpu.time_bake(&scene.call(), extent, runs)?])
}
