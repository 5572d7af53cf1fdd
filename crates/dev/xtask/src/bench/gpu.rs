//! The second table of `cargo xtask bench`: what each translator's SPIR-V costs on a GPU, as
//! `tools/radv-cost` finds it.

use super::{Arguments, MODE_VARIABLE, peers, set_name};
use crate::support::{files_in, geometric_mean, output_of, succeed};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// The extension of the inputs, and their peers. Each peer has a row.
const INPUTS: [(&str, &[&str]); 3] =
    [("d3dbc", &["vkd3d"]), ("dxbc", &["vkd3d", "dxbc-spirv"]), ("dxil", &["dxil-spirv"])];

/// A shader with more than this many times the peer's cycles is counted.
const TOLERATED_RATIO: f64 = 1.25;

#[derive(Clone, Copy)]
struct Cost {
    /// The driver's time. Only this varies between runs.
    microseconds: f64,
    instructions: f64,
    cycles: f64,
}

/// One translator's SPIR-V for a folder of shaders.
struct Modules {
    folder: TempDir,
    /// By file name, for each module that the driver compiles.
    costs: BTreeMap<String, Cost>,
}

impl Modules {
    fn translate(peers: &mut Command) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        succeed(peers.args(["--passes=1", "--out"]).arg(folder.path()))?;
        Ok(Self { folder, costs: BTreeMap::new() })
    }

    /// Has the driver compile each module, and keeps its best time.
    fn compile(&mut self) -> Result<()> {
        let table = output_of(dxshift_runner::tool("radv-cost").arg(self.folder.path()))?;
        for row in table.lines() {
            let cells: Vec<_> = row.split('\t').collect();
            let [path, "ok", microseconds, instructions, _, _, _, cycles] = cells[..] else {
                continue;
            };
            // A count of zero would have no ratio.
            let number = |cell: &str| cell.parse().map(|number: f64| number.max(1.0));
            let new = Cost {
                microseconds: number(microseconds)?,
                instructions: number(instructions)?,
                cycles: number(cycles)?,
            };
            let file = Path::new(path).strip_prefix(self.folder.path())?;
            let best = self.costs.entry(file.display().to_string()).or_insert(new);
            best.microseconds = best.microseconds.min(new.microseconds);
        }
        Ok(())
    }

    /// Our figure over theirs, for each shader that the driver compiles from both.
    fn ratios(&self, theirs: &Self, figure: fn(&Cost) -> f64) -> Vec<(&str, f64)> {
        let mut ratios = Vec::new();
        for (file, our_cost) in &self.costs {
            if let Some(their_cost) = theirs.costs.get(file) {
                ratios.push((file.as_str(), figure(our_cost) / figure(their_cost)));
            }
        }
        ratios
    }

    fn mean_ratio(&self, theirs: &Self, figure: fn(&Cost) -> f64) -> Option<f64> {
        geometric_mean(self.ratios(theirs, figure).into_iter().map(|(_, ratio)| ratio))
    }
}

/// The figures of a row, and the name of its worst shader. `assuming` is our output for a device
/// with all guarantees.
fn figures<'a>(
    ours: &'a Modules,
    assuming: &Modules,
    theirs: &Modules,
) -> Option<(String, &'a str)> {
    let cycles = ours.mean_ratio(theirs, |cost| cost.cycles)?;
    let instructions = ours.mean_ratio(theirs, |cost| cost.instructions)?;
    let time = ours.mean_ratio(theirs, |cost| cost.microseconds)?;
    let assumed_cycles = assuming.mean_ratio(theirs, |cost| cost.cycles)?;
    let ratios = ours.ratios(theirs, |cost| cost.cycles);
    let files = ratios.len();
    let above = ratios.iter().filter(|(_, ratio)| *ratio > TOLERATED_RATIO).count();
    let &(worst_file, worst) = ratios.iter().max_by(|(_, a), (_, b)| a.total_cmp(b))?;
    let only_theirs = theirs.costs.len() - files;
    let row = format!(
        "{files} | {cycles:.3} | {instructions:.3} | {time:.2} | {above} | {worst:.2} \
         | {only_theirs} | {assumed_cycles:.3}"
    );
    Some((row, worst_file))
}

pub(super) fn print_table(arguments: &Arguments, library: &Path) -> Result<()> {
    println!(
        "| input | set | peer | files | cycles | instructions | driver's time \
         | above {TOLERATED_RATIO} | worst | only the peer's compile \
         | cycles with all guarantees |"
    );
    println!("| --- | --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    let mut notes = Vec::new();
    for (extension, names) in INPUTS {
        for folder in &arguments.folders {
            if files_in(&[folder], extension)?.is_empty() {
                continue;
            }
            let ours_in =
                |mode| Modules::translate(peers(library, "spirv", folder).env(MODE_VARIABLE, mode));
            let mut ours = ours_in("warm")?;
            // Its time is not shown, so it takes no turns.
            let mut assuming = ours_in("assume-all")?;
            assuming.compile()?;
            let mut others = Vec::new();
            for name in names {
                others.push(Modules::translate(&mut peers(name, "spirv", folder))?);
            }
            for _ in 0..arguments.rounds {
                ours.compile()?;
                for theirs in &mut others {
                    theirs.compile()?;
                }
            }
            let set = set_name(folder);
            for (name, theirs) in names.iter().zip(&others) {
                if let Some((figures, worst)) = figures(&ours, &assuming, theirs) {
                    println!("| {extension} | {set} | {name} | {figures} |");
                    notes.push(format!("- {extension}, {set}, {name}: the worst is {worst}."));
                }
            }
        }
    }
    println!("\n{}", notes.join("\n"));
    Ok(())
}
