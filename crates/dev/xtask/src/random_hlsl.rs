//! `cargo xtask random-hlsl`: seeded random programs must give the same with each compiler and down
//! each route.

use crate::support::{check_all, output_of, timed_worker};
use crate::tally::Tally;
use anyhow::Result;
use dxshift_runner::random_hlsl::Trial;
use dxshift_runner::{Backend, Vulkan};
use std::path::PathBuf;

const SECONDS_FOR_ONE_PROGRAM: u32 = 240;
/// The programs that Microsoft's compilers get at once.
const BATCH: usize = 20;

#[derive(clap::Parser)]
pub struct Arguments {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// How many programs to run
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// Leave out the driver, and the routes through source code
    #[arg(long)]
    cpu: bool,
    /// Write the first seed's program to this file, or if that exists, run what it holds instead
    #[arg(long, value_name = "FILE")]
    edit: Option<PathBuf>,
    /// Run one program in this process
    #[arg(long, hide = true)]
    worker: bool,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    if arguments.worker || arguments.edit.is_some() {
        work(arguments)?;
        // Unloading the driver under its own threads would crash.
        std::process::exit(0)
    }
    let seeds: Vec<_> = (arguments.first..).take(arguments.count as usize).collect();
    let check = |seed: &u64| {
        let mut command = timed_worker(SECONDS_FOR_ONE_PROGRAM);
        command.args(["random-hlsl", "--worker", "--first", &seed.to_string()]);
        if arguments.cpu {
            command.arg("--cpu");
        }
        match output_of(&mut command) {
            Ok(report) => report.lines().map(|line| count(*seed, line)).sum(),
            Err(error) => Tally::of(format!("seed {seed}"), Err(error)),
        }
    };
    let batch = |seeds: &[u64]| {
        let trials = seeds.iter().map(|&seed| Trial::new(seed)).collect::<Result<Vec<_>>>()?;
        Trial::precompile(&trials, !arguments.cpu)?;
        Ok(check_all(seeds, check))
    };
    seeds.chunks(BATCH).map(batch).sum()
}

/// Counts and shows a line of a worker.
fn count(seed: u64, line: &str) -> Tally {
    if let Ok(passed) = line.parse() {
        return Tally::passes(passed);
    }
    match line.strip_prefix("FAILED ") {
        Some(fault) => Tally::failure(format_args!("seed {seed}"), fault),
        None => Tally::skip(format_args!("seed {seed}"), line),
    }
}

fn work(arguments: &Arguments) -> Result<()> {
    let mut trial = Trial::new(arguments.first)?;
    match &arguments.edit {
        Some(path) if path.exists() => {
            trial = Trial::of(std::fs::read_to_string(path)?, trial.profile)?;
        }
        Some(path) => std::fs::write(path, &trial.source)?,
        None => {}
    }
    if !arguments.worker {
        Trial::precompile(std::slice::from_ref(&trial), !arguments.cpu)?;
    }
    let mut device = if arguments.cpu { None } else { Some(Vulkan::new(false)?) };
    let report = trial.run(device.as_mut().map(|it| it as &mut dyn Backend));
    for remark in &report.remarks {
        println!("{}", dxshift::printable(remark));
    }
    for fault in &report.faults {
        println!("FAILED {}", dxshift::printable(fault));
    }
    println!("{}", report.agreed);
    std::mem::forget(device);
    Ok(())
}
