//! The first table of `cargo xtask bench`: times dxshift and its peers with `tools/peers`.

use super::{Arguments, MODE_VARIABLE, Measurement, Table, measure, peers, set_name};
use crate::support::{files_in, geometric_mean};
use anyhow::Result;
use std::path::Path;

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

/// The best times on one route.
#[derive(Default)]
struct Times {
    /// With a `Translator` that is kept between shaders.
    warm: Table,
    /// With `dxshift::translate`.
    one_call: Table,
    /// With the faster peer for each file.
    theirs: Table,
}

impl Times {
    /// Our and their measurement of each file that both sides accept.
    fn pairs(&self, ours: &Table) -> Vec<[Measurement; 2]> {
        ours.iter().filter_map(|(file, ours)| Some([*ours, *self.theirs.get(file)?])).collect()
    }

    fn mean_factor(&self, ours: &Table) -> Option<f64> {
        let pairs = self.pairs(ours);
        geometric_mean(pairs.iter().map(|[ours, theirs]| theirs.microseconds / ours.microseconds))
    }

    fn figures(&self) -> Option<String> {
        let both = self.pairs(&self.warm);
        let our_time: f64 = both.iter().map(|[ours, _]| ours.microseconds).sum();
        let our_bytes: f64 = both.iter().map(|[ours, _]| ours.bytes).sum();
        let their_time: f64 = both.iter().map(|[_, theirs]| theirs.microseconds).sum();
        let their_bytes: f64 = both.iter().map(|[_, theirs]| theirs.bytes).sum();
        let files = both.len();
        let milliseconds = our_time / 1e3;
        let total = their_time / our_time;
        let warm = self.mean_factor(&self.warm)?;
        let one_call = self.mean_factor(&self.one_call)?;
        let size = our_bytes / their_bytes;
        Some(format!(
            "{files} | {milliseconds:.1} | {total:.1}x | {warm:.1}x | {one_call:.1}x | {size:.2}"
        ))
    }
}

pub(super) fn print_table(arguments: &Arguments, library: &Path) -> Result<()> {
    println!(
        "| route | set | peers | files | dxshift, ms | faster in total \
         | geometric mean | in one call | size ratio |"
    );
    println!("| --- | --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    let passes = format!("--passes={}", arguments.passes);
    for &(extension, target, others, peer_target) in ROUTES {
        for folder in &arguments.folders {
            if !arguments.wants_target(target) || files_in(&[folder], extension)?.is_empty() {
                continue;
            }
            let mut times = Times::default();
            for _ in 0..arguments.rounds {
                let mut ours = peers(library, target, folder);
                ours.arg(&passes);
                measure(ours.env(MODE_VARIABLE, "warm"), &mut times.warm)?;
                measure(ours.env(MODE_VARIABLE, "one-call"), &mut times.one_call)?;
                for peer in others {
                    measure(peers(peer, peer_target, folder).arg(&passes), &mut times.theirs)?;
                }
            }
            let detour =
                if peer_target == target { String::new() } else { format!(" to {peer_target}") };
            if let Some(figures) = times.figures() {
                println!(
                    "| {extension} to {target} | {} | {}{detour} | {figures} |",
                    set_name(folder),
                    others.join(", ")
                );
            }
        }
    }
    Ok(())
}
