//! `cargo xtask bench`: times dxshift and its peers with `tools/peers`.

use super::{Table, geometric_mean, library_driver, measure, set_name};
use crate::support::{files_in, install_tools};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// The extension of the inputs, the target, and the peers that have that route.
const ROUTES: &[(&str, &str, &[&str])] = &[
    ("d3dbc", "spirv", &["mojoshader", "vkd3d"]),
    ("dxbc", "spirv", &["vkd3d", "dxbc-spirv"]),
    ("dxil", "spirv", &["dxil-spirv", "vkd3d"]),
    ("wgsl", "dxil", &["naga+dxc-native"]),
    ("dxbc", "msl", &["vkd3d+spirv-cross"]),
    ("dxbc", "wgsl", &["vkd3d+spirv-cross"]),
    ("dxbc", "glsl", &["vkd3d+spirv-cross"]),
    ("dxbc", "hlsl", &["vkd3d+spirv-cross"]),
    ("hlsl", "dxbc", &["fxc", "vkd3d"]),
    ("hlsl", "d3dbc", &["fxc", "vkd3d"]),
    ("hlsl", "fxo", &["fxc"]),
    ("fx", "fxo", &["fxc"]),
    ("dxbc", "dxbc", &["vkd3d"]),
    ("dxbc", "dxil", &["vkd3d"]),
    ("d3dbc", "dxbc", &["vkd3d"]),
    ("d3dbc", "d3dbc", &["vkd3d"]),
    ("d3dbc", "glsl", &["mojoshader"]),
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
    #[arg(long, default_value_t = 3)]
    rounds: u32,
}

fn row(ours: &Table, theirs: &Table) -> String {
    let both: Vec<_> = ours.iter().filter_map(|(file, ours)| Some([*ours, *theirs.get(file)?])).collect();
    let total = |side: usize| both.iter().fold((0.0, 0.0), |sum, pair| (sum.0 + pair[side].0, sum.1 + pair[side].1));
    let ((our_time, our_bytes), (their_time, their_bytes)) = (total(0), total(1));
    let mean = geometric_mean(both.iter().map(|[ours, theirs]| theirs.0 / ours.0)).unwrap_or(f64::NAN);
    let (files, speed, size) = (both.len(), their_time / our_time, our_bytes / their_bytes);
    format!("{files} | {:.1} | {:.1} | {speed:.1}x | {mean:.1}x | {size:.2}", our_time / 1e3, their_time / 1e3)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    install_tools()?;
    let library = library_driver()?;
    println!("| route | set | peer | files | dxshift, ms | peer, ms | faster in total | geometric mean | size ratio |");
    println!("| --- | --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    for folder in &arguments.folders {
        for &(extension, target, peers) in
            ROUTES.iter().filter(|route| arguments.to.as_deref().is_none_or(|to| to == route.1))
        {
            if files_in(&[folder], extension)?.is_empty() {
                continue;
            }
            // Where no peer has the route, the nearest one is the measure.
            let peer_target = match (extension, target) {
                ("dxbc" | "d3dbc", "dxil" | "dxbc" | "d3dbc") => "spirv",
                (_, "wgsl") => "msl",
                _ => target,
            };
            let drivers: Vec<&Path> = [library.as_path()].into_iter().chain(peers.iter().map(Path::new)).collect();
            let mut tables = vec![Table::new(); drivers.len()];
            for _ in 0..arguments.rounds {
                for (driver, table) in drivers.iter().zip(&mut tables) {
                    let target = if *driver == library { target } else { peer_target };
                    measure(dxshift_runner::tool("peers").arg(driver).arg(target).arg(folder), table)?;
                }
            }
            for (peer, table) in peers.iter().zip(&tables[1..]) {
                let peer = if peer_target == target { peer.to_string() } else { format!("{peer} to {peer_target}") };
                println!("| {extension} to {target} | {} | {peer} | {} |", set_name(folder), row(&tables[0], table));
            }
        }
    }
    Ok(())
}
