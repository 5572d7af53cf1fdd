//! `cargo xtask bench`: times dxshift and its peers with `tools/peers`.

use super::{Table, library_driver, measure, set_name};
use crate::support::{files_in, geometric_mean, install_tools};
use anyhow::Result;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// The extension of the inputs, the target, and the peers with their target. Where none has the
/// route, the nearest one is the measure.
const ROUTES: &[(&str, &str, &[&str], &str)] = &[
    ("d3dbc", "spirv", &["mojoshader", "vkd3d"], "spirv"),
    ("dxbc", "spirv", &["vkd3d", "dxbc-spirv"], "spirv"),
    ("dxil", "spirv", &["dxil-spirv", "vkd3d"], "spirv"),
    ("wgsl", "dxil", &["naga+dxc-native"], "dxil"),
    ("hlsl", "dxbc", &["fxc", "vkd3d"], "dxbc"),
    ("hlsl", "d3dbc", &["fxc", "vkd3d"], "d3dbc"),
    ("hlsl", "fxo", &["fxc"], "fxo"),
    ("d3dbc", "glsl", &["mojoshader"], "glsl"),
    ("dxbc", "glsl", &["vkd3d+spirv-cross"], "glsl"),
    ("dxbc", "hlsl", &["vkd3d+spirv-cross"], "hlsl"),
    ("dxbc", "msl", &["vkd3d+spirv-cross"], "msl"),
    ("dxbc", "wgsl", &["vkd3d+spirv-cross"], "msl"),
    ("dxbc", "dxil", &["vkd3d"], "spirv"),
    ("dxbc", "dxbc", &["vkd3d"], "spirv"),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of shaders; each gives its own rows
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Only this target
    #[arg(long)]
    to: Option<String>,
    /// How often dxshift and the peers take turns; each file's best time counts
    #[arg(long, default_value_t = 2)]
    rounds: u32,
    /// How often each translates the folder in a turn
    #[arg(long, default_value_t = 3)]
    passes: u32,
}

impl Arguments {
    fn time(
        &self,
        driver: impl AsRef<OsStr>,
        target: &str,
        folder: &Path,
        table: &mut Table,
    ) -> Result<()> {
        let passes = format!("--passes={}", self.passes);
        measure(
            dxshift_runner::tool("peers").arg(driver).arg(target).arg(folder).arg(passes),
            table,
        )
    }
}

fn figures(ours: &Table, theirs: &Table) -> Option<String> {
    let both: Vec<_> =
        ours.iter().filter_map(|(file, ours)| Some([*ours, *theirs.get(file)?])).collect();
    let our_time: f64 = both.iter().map(|[ours, _]| ours.microseconds).sum();
    let our_bytes: f64 = both.iter().map(|[ours, _]| ours.bytes).sum();
    let their_time: f64 = both.iter().map(|[_, theirs]| theirs.microseconds).sum();
    let their_bytes: f64 = both.iter().map(|[_, theirs]| theirs.bytes).sum();
    let mean =
        geometric_mean(both.iter().map(|[ours, theirs]| theirs.microseconds / ours.microseconds))?;
    let files = both.len();
    let speed = their_time / our_time;
    let size = our_bytes / their_bytes;
    Some(format!("{files} | {:.1} | {speed:.1}x | {mean:.1}x | {size:.2}", our_time / 1e3))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    install_tools()?;
    let library = library_driver()?;
    println!(
        "| route | set | peers | files | dxshift, ms | faster in total \
         | geometric mean | size ratio |"
    );
    println!("| --- | --- | --- | ---: | ---: | ---: | ---: | ---: |");
    let is_wanted = |target: &str| arguments.to.as_deref().is_none_or(|to| to == target);
    for &(extension, target, peers, peer_target) in
        ROUTES.iter().filter(|(_, target, ..)| is_wanted(target))
    {
        for folder in &arguments.folders {
            if files_in(&[folder], extension)?.is_empty() {
                continue;
            }
            let mut ours = Table::new();
            let mut theirs = Table::new();
            for _ in 0..arguments.rounds {
                arguments.time(&library, target, folder, &mut ours)?;
                for peer in peers {
                    arguments.time(peer, peer_target, folder, &mut theirs)?;
                }
            }
            let detour =
                if peer_target == target { String::new() } else { format!(" to {peer_target}") };
            if let Some(figures) = figures(&ours, &theirs) {
                println!(
                    "| {extension} to {target} | {} | {}{detour} | {figures} |",
                    set_name(folder),
                    peers.join(", ")
                );
            }
        }
    }
    Ok(())
}
