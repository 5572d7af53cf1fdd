//! `cargo xtask tokens`: gives the DXBC and the Direct3D 9 bytecode that dxshift writes to FXC and
//! to the peers.

use crate::dxil::shaders_in;
use crate::support::{geometric_mean, output_of};
use crate::tally::Tally;
use anyhow::{Result, anyhow, ensure};
use dxshift::{Format, Options};
use dxshift_runner::{tool, validate_dxbc};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of bytecode or WGSL; each gives its own lines
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Also have vkd3d and dxbc-spirv translate the output, wherever they translate the original
    #[arg(long)]
    peers: bool,
}

/// A shader that was written.
struct Written {
    label: String,
    /// The input, if it is in the same format.
    original: Option<Vec<u8>>,
    bytes: Vec<u8>,
}

type Verdicts = Vec<Result<()>>;

pub fn run(arguments: &Arguments) -> Result<Tally> {
    arguments.folders.iter().map(|folder| check(folder, arguments.peers)).sum()
}

/// Each shader must give DXBC that passes, or a refusal; and Direct3D 9 bytecode its own format
/// too.
pub fn check(folder: &Path, with_peers: bool) -> Result<Tally> {
    [Format::Dxbc, Format::D3dbc]
        .into_iter()
        .map(|format| check_format(folder, format, with_peers))
        .sum()
}

fn check_format(folder: &Path, format: Format, with_peers: bool) -> Result<Tally> {
    let mut shaders = shaders_in(folder)?;
    let mut written = Vec::new();
    let mut options = Options::default();
    shaders.retain(|(path, _)| format == Format::Dxbc || Format::of_path(path) == Some(format));
    options.ignore_checksum = true;
    options.from = Some(Format::Wgsl);
    let mut tally = Tally::default();
    for (path, entry) in &shaders {
        let label = format!("{} {}", path.display(), entry.as_deref().unwrap_or_default());
        let input = std::fs::read(path)?;
        options.entry.clone_from(entry);
        match dxshift::translate(&input, format, &options) {
            Ok(output) => {
                let original = (Format::of_path(path) == Some(format)).then_some(input);
                written.push(Written { label, original, bytes: output.bytes });
            }
            Err(error) => {
                tally += Tally::refusal(format_args!("{} as {format}", label.trim_end()), &error);
            }
        }
    }
    if written.is_empty() {
        return Ok(tally);
    }
    println!(
        "{}: {} of {} shaders are written as {format}",
        folder.display(),
        written.len(),
        shaders.len()
    );
    tally += judge("FXC", &written, |shaders| with_fxc(shaders, format))?;
    if format == Format::Dxbc {
        tally += judge("the checker of Direct3D 11's rules", &written, with_checker)?;
        let originals: Vec<_> =
            written.iter().filter_map(|it| Some((&it.label, it.original.as_ref()?))).collect();
        let mut accepted = 0;
        for (label, original) in &originals {
            match validate_dxbc(original) {
                Ok(()) => accepted += 1,
                Err(error) => {
                    tally +=
                        Tally::skip(label, format_args!("the original breaks a rule: {error:#}"));
                }
            }
        }
        println!("the checker accepts {accepted} of {} originals", originals.len());
    }
    if with_peers {
        for peer in ["vkd3d", "dxbc-spirv"] {
            tally += judge(peer, &written, |shaders| with_peer(shaders, peer, format))?;
        }
    }
    compare_sizes(&written);
    Ok(tally)
}

fn with_checker(shaders: &[&[u8]]) -> Result<Verdicts> {
    Ok(shaders.iter().map(|shader| validate_dxbc(shader)).collect())
}

/// A tool may reject an output only if it rejects the original too.
fn judge(
    name: &str,
    written: &[Written],
    ask: impl Fn(&[&[u8]]) -> Result<Verdicts>,
) -> Result<Tally> {
    let verdicts = ask(&written.iter().map(|it| &it.bytes[..]).collect::<Vec<_>>())?;
    let rejected: Vec<_> =
        written.iter().zip(verdicts).filter(|(_, verdict)| verdict.is_err()).collect();
    let accepted = written.len() - rejected.len();
    let originals = rejected.iter().filter_map(|(it, _)| it.original.as_deref());
    let mut originals = ask(&originals.collect::<Vec<_>>())?.into_iter();
    let mut is_excused = |it: &Written| {
        it.original.is_some() && originals.next().is_some_and(|verdict| verdict.is_err())
    };
    let mut tally = Tally::passes(accepted);
    for (it, verdict) in rejected {
        if is_excused(it) {
            tally += Tally::skip(&it.label, format_args!("{name} rejects the original too"));
        } else {
            tally += Tally::of(format_args!("{} in {name}", it.label), verdict);
        }
    }
    println!(
        "{name} accepts {accepted}, and rejects {} as it does their originals",
        tally.skips.len()
    );
    Ok(tally)
}

fn in_folder(shaders: &[&[u8]], format: Format) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    for (number, bytes) in shaders.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{number:06}.{format}")), bytes)?;
    }
    Ok(folder)
}

/// FXC disassembles each shader. It validates Direct3D 9 bytecode when it assembles that listing
/// again.
fn with_fxc(shaders: &[&[u8]], format: Format) -> Result<Verdicts> {
    let folder = in_folder(shaders, format)?;
    let steps = if format == Format::D3dbc { 2 } else { 1 };
    let jobs = (0..shaders.len()).flat_map(|number| {
        let jobs = [
            format!("/dumpbin {number:06}.{format} /Fc {number}.asm\n"),
            format!("/assemble {number}.asm /Fo again\n"),
        ];
        jobs.into_iter().take(steps)
    });
    std::fs::write(folder.path().join("jobs"), jobs.collect::<String>())?;
    let output = tool("fxc").args(["--batch", "jobs"]).current_dir(&folder).output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    let messages = String::from_utf8_lossy(&output.stderr);
    let rows: Vec<_> = (1..).zip(report.lines()).collect();
    ensure!(rows.len() == steps * shaders.len(), "fxc did not run every job");
    let verdict = |&(line, row): &(usize, &str)| {
        let message =
            || messages.lines().find_map(|it| it.strip_prefix(&format!("{line}: "))).unwrap_or(row);
        if row.contains("\tok\t") { Ok(()) } else { Err(anyhow!("{}", message())) }
    };
    Ok(rows.chunks(steps).map(|rows| rows.iter().try_for_each(verdict)).collect())
}

fn with_peer(shaders: &[&[u8]], peer: &str, format: Format) -> Result<Verdicts> {
    if shaders.is_empty() {
        return Ok(Vec::new());
    }
    let folder = in_folder(shaders, format)?;
    let table = output_of(tool("peers").args([peer, "spirv", "--passes", "1"]).arg(folder.path()))?;
    ensure!(table.lines().count() == shaders.len(), "{peer} did not read every file");
    let verdict = |row: &str| {
        ensure!(row.contains("\tok\t"), "it does not translate");
        Ok(())
    };
    Ok(table.lines().map(verdict).collect())
}

struct Size {
    /// Direct3D 9 counts slots.
    instructions: f64,
    temporaries: f64,
}

/// The size that the listing shows.
fn size(code: &[u8]) -> Option<Size> {
    let listing = dxshift::disassemble(code).ok()?;
    let number = |text: &str| text.split_whitespace().next()?.parse::<f64>().ok();
    let temporaries = listing.split("dcl_temps ").skip(1).filter_map(number).fold(1.0, f64::max);
    // Without statistics, the listing of DXBC states no count.
    let is_instruction = |line: &&str| {
        line.trim_start().starts_with(char::is_lowercase)
            && !line.starts_with("dcl_")
            && line.get(1..3) != Some("s_")
    };
    let instructions = match listing.rsplit_once("// approximately ") {
        Some((_, slots)) if Format::detect(code) == Some(Format::D3dbc) => number(slots)?,
        _ => listing.lines().filter(is_instruction).count() as f64,
    };
    (instructions > 0.0).then_some(Size { instructions, temporaries })
}

fn compare_sizes(written: &[Written]) {
    let sizes: Vec<_> = written
        .iter()
        .filter_map(|it| Some((size(&it.bytes)?, size(it.original.as_ref()?)?)))
        .collect();
    let mean_ratio = |figure: fn(&Size) -> f64| {
        geometric_mean(sizes.iter().map(|(ours, theirs)| figure(ours) / figure(theirs)))
    };
    let Some(instructions) = mean_ratio(|size| size.instructions) else { return };
    let count = sizes.len();
    print!("{instructions:.2} times the originals' instructions");
    if sizes.iter().any(|(_, theirs)| theirs.temporaries > 1.0)
        && let Some(temporaries) = mean_ratio(|size| size.temporaries)
    {
        print!(" and {temporaries:.2} times their temporaries");
    }
    println!(", of {count}");
}
