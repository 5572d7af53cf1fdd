//! `cargo xtask random-hlsl`: seeded random programs, compiled by FXC, as a folder for `xtask hlsl --execute`.

use anyhow::Result;
use dxshift_runner::random_hlsl::{PROFILES, program};
use std::fmt::Write as _;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to fill; the sources go into its `hlsl`
    pub folder: PathBuf,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    pub first: u64,
    /// How many programs to write
    #[arg(long, default_value_t = 100)]
    pub count: u64,
}

pub fn run(Arguments { folder, first, count }: &Arguments) -> Result<()> {
    let (sources, mut jobs, mut rows) = (folder.join("hlsl"), String::new(), Vec::new());
    std::fs::create_dir_all(&sources)?;
    for (seed, profile) in (*first..first + count).map(|seed| (seed, PROFILES[seed as usize % PROFILES.len()])) {
        std::fs::write(sources.join(format!("{seed}.hlsl")), program(seed, profile))?;

        writeln!(jobs, "-T {profile} {seed}.hlsl -Fo ../{seed}.bin")?;
        rows.push(format!("{seed}.hlsl\t{profile}\tmain\t-\tyes\tfxc\t{seed}.bin\n"));
    }
    std::fs::write(sources.join("jobs"), jobs)?;
    let report = dxshift_runner::tool("fxc")
        .args(["--batch", "jobs"])
        .current_dir(&sources)
        .env("DXSHIFT_JOB_TIMEOUT", "20")
        .output()?;
    let verdicts = String::from_utf8_lossy(&report.stdout).into_owned();
    let accepted: Vec<_> = rows
        .into_iter()
        .zip(verdicts.lines())
        .filter(|(_, verdict)| verdict.contains("\tok"))
        .map(|(row, _)| row)
        .collect();
    println!("FXC compiles {} of {count}", accepted.len());
    Ok(std::fs::write(sources.join("jobs.tsv"), accepted.concat())?)
}
