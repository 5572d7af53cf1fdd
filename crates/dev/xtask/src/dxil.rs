//! `cargo xtask dxil`: gives the DXIL that dxshift writes to Microsoft's validator and to
//! dxil-spirv.

use crate::support::{bytecode_in, files_in, output_of};
use crate::tally::Tally;
use anyhow::{Result, anyhow, ensure};
use dxshift::naga::Parsed;
use dxshift::{Format, Options};
use dxshift_container::Container;
use dxshift_dxil::{Decoder, Program};
use dxshift_runner::tool;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of bytecode or WGSL; each gives its own lines
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Also have dxil-spirv read the output, and count the instructions from WGSL against those of
    /// naga with DXC
    #[arg(long)]
    peers: bool,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    arguments.folders.iter().map(|folder| check(folder, arguments.peers)).sum()
}

/// Each file, with each of its entry points if it is a source.
pub fn shaders_in(folder: &Path) -> Result<Vec<(PathBuf, Option<String>)>> {
    let mut shaders: Vec<_> =
        bytecode_in(&[folder])?.into_iter().map(|path| (path, None)).collect();
    for path in files_in(&[folder], "wgsl")? {
        match Parsed::wgsl(&std::fs::read(&path)?) {
            Ok(parsed) => {
                shaders.extend(
                    parsed
                        .source()
                        .entry_points()
                        .map(|(name, _)| (path.clone(), Some(name.into()))),
                );
            }
            // Translating it gives the error again, which is then counted.
            Err(_) => shaders.push((path, None)),
        }
    }
    Ok(shaders)
}

fn translate(input: &[u8], entry: Option<&str>) -> dxshift::Result<Vec<u8>> {
    let mut options = Options::default();
    options.ignore_checksum = true;
    options.from = Some(Format::Wgsl);
    options.entry = entry.map(Into::into);
    Ok(dxshift::translate(input, Format::Dxil, &options)?.bytes)
}

/// Each shader must give DXIL that the validator accepts, or a refusal.
pub fn check(folder: &Path, with_peers: bool) -> Result<Tally> {
    let scratch = tempfile::tempdir()?;
    let shaders = shaders_in(folder)?;
    let mut written = Vec::new();
    let mut jobs = String::new();
    let mut tally = Tally::default();
    for (path, entry) in &shaders {
        let label = format!("{} {}", path.display(), entry.as_deref().unwrap_or_default());
        match translate(&std::fs::read(path)?, entry.as_deref()) {
            Ok(bytes) => {
                std::fs::write(scratch.path().join(format!("{:06}.dxil", written.len())), bytes)?;
                jobs += &format!("--signed {:06}.dxil\n", written.len());
                written.push(label);
            }
            Err(error) => tally += Tally::refusal(label, &error),
        }
    }
    std::fs::write(scratch.path().join("jobs"), jobs)?;
    let output = tool("dxv").args(["--batch", "jobs"]).current_dir(&scratch).output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(report.lines().count() == written.len(), "dxv did not check every file");
    let verdict = |line: usize, row: &str| {
        let message =
            || messages.lines().find_map(|it| it.strip_prefix(&format!("{line}: "))).unwrap_or(row);
        if row.contains("valid hash=ok") { Ok(()) } else { Err(anyhow!("dxv: {}", message())) }
    };
    for ((line, label), row) in (1..).zip(&written).zip(report.lines()) {
        tally += Tally::of(label, verdict(line, row));
    }
    let valid = tally.passed;
    let refused = shaders.len() - written.len();
    println!(
        "{}: {valid} of {} shaders give valid DXIL; {refused} are refused",
        folder.display(),
        shaders.len()
    );
    if with_peers {
        read_with_peer(scratch.path(), &written)?;
        count_instructions(folder)?;
    }
    Ok(tally)
}

fn read_with_peer(folder: &Path, labels: &[String]) -> Result<()> {
    let table =
        output_of(tool("peers").args(["dxil-spirv", "spirv", "--passes", "1"]).arg(folder))?;
    let rejected: Vec<_> =
        labels.iter().zip(table.lines()).filter(|(_, row)| !row.contains("\tok\t")).collect();
    for (label, _) in &rejected {
        println!("dxil-spirv rejects {label}");
    }
    println!("dxil-spirv accepts {} of {}", table.lines().count() - rejected.len(), labels.len());
    Ok(())
}

fn instructions(bytes: &[u8]) -> Result<f64> {
    let container = Container::parse(bytes)?;
    let program = Program::of(&container)?;
    Ok(Decoder::default().decode(&program)?.instructions.len() as f64)
}

/// The peer takes the first entry point of each file.
fn count_instructions(folder: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let mut shaders = shaders_in(folder)?;
    let mut counts = Vec::new();
    shaders.retain(|(_, entry)| entry.is_some());
    shaders.dedup_by(|(path, _), (previous, _)| path == previous);
    if shaders.is_empty() {
        return Ok(());
    }
    let paths = shaders.iter().map(|(path, _)| path);
    output_of(
        tool("peers")
            .args(["naga+dxc-native", "dxil", "--passes", "1"])
            .args(paths)
            .arg("--out")
            .arg(scratch.path()),
    )?;
    for (path, entry) in &shaders {
        let theirs =
            scratch.path().join(path.file_name().unwrap_or_default()).with_added_extension("dxil");
        if let (Ok(ours), Ok(theirs)) =
            (translate(&std::fs::read(path)?, entry.as_deref()), std::fs::read(theirs))
        {
            counts.push([instructions(&ours)?, instructions(&theirs)?]);
        }
    }
    let [ours, theirs] = [0, 1].map(|side| counts.iter().map(|pair| pair[side]).sum::<f64>());
    let mean = (counts.iter().map(|[ours, theirs]| (ours / theirs).ln()).sum::<f64>()
        / counts.len() as f64)
        .exp();
    let files = counts.len();
    let total = ours / theirs;
    println!(
        "{files} files: {ours} instructions against DXC's {theirs}: \
         {total:.2}x in total, {mean:.2}x geometric mean"
    );
    Ok(())
}
