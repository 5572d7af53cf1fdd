//! `cargo xtask pipelines`: what each translator's output costs the next compiler.

use crate::support::{files_in, output_of, timed_worker};
use anyhow::Result;
use std::path::{Path, PathBuf};

const SECONDS_FOR_ONE_FILE: u32 = 60;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders that `tools/peers PEER spirv SHADERS --out FOLDER` filled from the same shaders
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Take only every Nth file
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// Time one file in this process
    #[arg(long, hide = true)]
    worker: bool,
}

/// The seconds for one file, unless it is no compute shader or the driver fails on it.
fn seconds(path: &Path) -> Option<f64> {
    let mut worker = timed_worker(SECONDS_FOR_ONE_FILE);
    worker.args(["pipelines", "--worker"]).arg(path);
    output_of(worker.env("MESA_SHADER_CACHE_DISABLE", "true")).ok()?.trim().parse().ok()
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let folders = &arguments.folders;
    if arguments.worker {
        let words: Vec<_> = std::fs::read(&folders[0])?
            .as_chunks()
            .0
            .iter()
            .map(|word| u32::from_le_bytes(*word))
            .collect();
        let vulkan = dxshift_runner::Vulkan::new(false)?;
        if let Some(time) = vulkan.time_pipeline(&words)? {
            println!("{}", time.as_secs_f64());
        }
        // Unloading the driver under its own threads would crash.
        std::process::exit(0);
    }
    let files = files_in(&folders[..1], "spirv")?.into_iter().step_by(arguments.every.max(1));
    let times = |file: PathBuf| {
        folders
            .iter()
            .map(|folder| seconds(&folder.join(file.file_name()?)))
            .collect::<Option<Vec<_>>>()
    };
    let rows: Vec<_> = files.filter_map(times).collect();
    for (column, folder) in folders.iter().enumerate() {
        let total: f64 = rows.iter().map(|row| row[column]).sum();
        println!("{}: {total:.2} s for {} compute pipelines", folder.display(), rows.len());
    }
    Ok(())
}
