//! `cargo xtask bake`: the time to bake a picture on the CPU, against the time that the driver
//! takes to draw it.

use crate::support::bytecode_in;
use crate::tally::Tally;
use anyhow::{Context, Result, ensure};
use dxshift::{Options, Stage};
use dxshift_runner::Vulkan;
use dxshift_runner::side_by_side::time_picture;
use std::path::PathBuf;

/// How many times the driver's time a bake may take.
const GOAL: f64 = 10.0;

#[derive(clap::Args)]
pub struct Arguments {
    /// Bytecode files, or folders of them; only pixel shaders are taken
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Take only every Nth file
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// The picture's width and height
    #[arg(long, default_value_t = 1024)]
    size: u32,
    /// The best of this many runs counts
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let is_pixel = |code: &[u8]| {
        dxshift::reflect(code, &Options::default())
            .is_ok_and(|it| it.interface.stage == Stage::Pixel)
    };
    let files = bytecode_in(&arguments.paths)?
        .into_iter()
        .filter_map(|path| Some((std::fs::read(&path).ok()?, path)));
    let mut vulkan = Vulkan::new(false)?;
    let mut ratios = Vec::new();
    let mut tallies = Vec::new();
    for (code, path) in files.filter(|(code, _)| is_pixel(code)).step_by(arguments.every.max(1)) {
        let result =
            time_picture(&mut vulkan, &code, arguments.size, arguments.runs).and_then(|times| {
                let [drawn, baked] = times.map(|time| 1e3 * time.as_secs_f64());
                println!("{:5.1}x {baked:7.1} ms {drawn:7.1} ms {}", baked / drawn, path.display());
                ratios.push(baked / drawn);
                ensure!(baked <= GOAL * drawn, "the bake takes more than {GOAL} times as long");
                Ok(())
            });
        tallies.push(Tally::of(path.display(), result));
    }
    ratios.sort_by(f64::total_cmp);
    let worst = ratios.last().context("there is no pixel shader")?;
    println!(
        "a bake takes {:.1} times the driver's time in the median, and at most {worst:.1}",
        ratios[ratios.len() / 2]
    );
    // Unloading the driver under its own threads would crash.
    std::mem::forget(vulkan);
    Ok(tallies.into_iter().sum())
}
