//! `cargo xtask growth`: translates generated programs of two sizes, and compares what they cost.

use crate::support::output_of;
use anyhow::{Context, Result};
use dxshift::{Format, Options};
use dxshift_container::Tag;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const SIZES: [u32; 2] = [3_000, 30_000];
const ROUNDS: usize = 40;

/// The instructions of one repetition.
type Step<'a> = &'a dyn Fn(u32) -> Vec<Vec<u32>>;

/// An instruction whose operands are `r` registers with all four lanes, and then perhaps a literal.
fn instruction(opcode: u32, registers: &[u32], literal: Option<u32>) -> Vec<u32> {
    const REGISTER: u32 = 0x0010_0e46;
    let operands = registers
        .iter()
        .flat_map(|&register| [REGISTER, register])
        .chain(literal.into_iter().flat_map(|bits| [0x4001, bits]));
    let mut words: Vec<u32> = std::iter::once(opcode).chain(operands).collect();
    words[0] |= (words.len() as u32) << 24;
    words
}

/// A compute shader that loads `r0`, repeats `step` in a loop, and stores `r0`.
fn program(count: u32, step: Step) -> Vec<u8> {
    const UAV: [u32; 2] = [0x0011_e0f2, 0];
    let mut words = vec![0x0005_0050, 0, 0x0100_086a, 0x0300_009d, UAV[0], UAV[1], 0x0400_009b, 1, 1, 1];
    words.extend([0x0700_00a5, 0x0010_00f2, 0, 0x4001, 0, UAV[0], UAV[1], 0x0100_0030]);
    words.extend((1..=count).flat_map(step).flatten());
    words.extend([0x0100_0002, 0x0100_0016, 0x0700_00a6, UAV[0], UAV[1], 0x4001, 0, 0x0010_0e46, 0, 0x0100_003e]);
    words[1] = words.len() as u32;
    dxshift_container::assemble(&[(
        Tag(*b"SHEX"),
        &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
    )])
}

/// The most memory that this process has held, in kB.
fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().trim_end_matches("kB").trim().parse().ok()
}

/// Prints the best time in seconds for one file, and the memory that translating it added.
fn measure(path: &Path) -> Result<()> {
    let (input, mut translator, mut best) = (std::fs::read(path)?, dxshift::Translator::new(), f64::MAX);
    // A tiny program first, so that the code itself is in memory.
    translator.translate(&program(1, &|_| Vec::new()), Format::Spirv, &Options::default())?;
    let before = peak_memory();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        translator.translate(&input, Format::Spirv, &Options::default())?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    println!("{best} {}", peak_memory().zip(before).map_or(f64::NAN, |(after, before)| after - before));
    Ok(())
}

/// Measures in a process of its own, where no freed memory hides what the input needs.
fn cost(input: &[u8]) -> Result<(f64, f64)> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, input)?;
    let report = output_of(Command::new(std::env::current_exe()?).arg("growth").arg(file.path()))?;
    let (time, memory) = report.trim().split_once(' ').context("the measurement gave no figures")?;
    Ok((time.parse()?, memory.parse()?))
}

pub fn run(file: Option<&Path>) -> Result<()> {
    if let Some(file) = file {
        return measure(file);
    }
    const NOT_ZERO: u32 = 1 << 18;
    let multiply = |step| instruction(0x23, &[0, 0, 0], Some(step));
    let shapes: [(&str, Step); 3] = [
        ("instructions", &|step| vec![multiply(step)]),
        ("branches", &|step| {
            vec![instruction(0x1f | NOT_ZERO, &[0], None), multiply(step), instruction(0x15, &[], None)]
        }),
        ("exits", &|step| vec![multiply(step), instruction(0x03 | NOT_ZERO, &[0], None)]),
    ];
    let inputs = shapes.map(|(name, step)| (name, SIZES.map(|count| program(count, step))));
    println!("| {} against {} | time | memory |\n| --- | ---: | ---: |", SIZES[1], SIZES[0]);
    for (name, [small, large]) in &inputs {
        let (small, large) = (cost(small)?, cost(large)?);
        println!("| {name} | {:.1}x | {:.1}x |", large.0 / small.0, large.1 / small.1);
    }
    Ok(())
}
