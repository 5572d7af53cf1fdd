//! `cargo xtask effects`: effects against Microsoft's compiler.

use crate::support::{Tally, in_project, install_tools, output_of};
use anyhow::{Context, Result, ensure};
use dxshift::Options;
use dxshift_runner::side_by_side::{Subject, compare};
use dxshift_runner::{Vulkan, tool};
use std::path::Path;

const SEEDS: u64 = 9;

fn fxc(source: &Path, flags: &[String]) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    output_of(tool("fxc").args(flags).arg(source).args(["-Fo", "out"]).current_dir(&folder))?;
    Ok(std::fs::read(folder.path().join("out"))?)
}

fn ensure_same(vulkan: &mut Vulkan, reference: &[u8], candidate: &[u8]) -> Result<()> {
    let options = Options::default();
    let comparison =
        compare(vulkan, &[Subject::of(reference, &options)?, Subject::of(candidate, &options)?], 0..SEEDS)?;
    ensure!(comparison.different == 0 && comparison.written > 0, "{comparison}");
    Ok(())
}

/// A shader with a preshader must draw what its source draws without one, with the parameters in the same registers.
fn check_preshaders(vulkan: &mut Vulkan) -> Result<Tally> {
    let (source, options, flags) =
        (in_project("tests/effects/preshaders.fx"), Options::default(), ["-T", "fx_2_0"].map(String::from));
    let effect = dxshift::effect::read(&fxc(&source, &flags)?, &options)?;
    let mut check = |named: &dxshift::effect::NamedShader| {
        ensure!(dxshift::disassemble(&named.shader.code)?.contains("preshader"), "it has no preshader");
        let resources = dxshift::reflect(&named.shader.code, &options)?.interface.resources;
        let members = &resources[0].layout.as_ref().context("it has no layout")?.members;
        let defines = effect.variables.iter().map(|it| match members.iter().find(|member| member.name == it.name) {
            Some(member) => format!("-DAT_{}=:register(c{})", it.name, member.offset / 16),
            None => format!("-DAT_{}=:UNUSED", it.name),
        });
        let flags: Vec<_> = flags.iter().cloned().chain(["-Op".into(), "-DPLACED".into()]).chain(defines).collect();
        let plain = dxshift::effect::read(&fxc(&source, &flags)?, &options)?;
        let same = plain.shaders()?.into_iter().find(|it| it.name == named.name).context("the pass is gone")?;
        ensure_same(vulkan, &same.shader.code, &named.shader.code)
    };
    Ok(effect.shaders()?.iter().map(|named| Tally::of(&named.name, check(named))).sum())
}

pub fn run() -> Result<Tally> {
    install_tools()?;
    // Unloading the driver under its own threads would crash.
    check_preshaders(Box::leak(Box::new(Vulkan::new(false)?)))
}
