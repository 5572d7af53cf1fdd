//! The benchmarks: against the peers, on a GPU's compiler, and through each interface.

pub mod chart;
mod gpu;
pub mod interfaces;
mod translation;

use crate::dist::target_folder;
use crate::support::{in_project, install_tools, output_of};
use anyhow::Result;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Subject {
    /// The time of the translation
    Translation,
    /// What the SPIR-V costs on a GPU, and in its driver
    Gpu,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of shaders; each gives its own rows
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Only this table
    #[arg(long)]
    only: Option<Subject>,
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
    fn wants_target(&self, target: &str) -> bool {
        self.to.as_deref().is_none_or(|to| to == target)
    }
}

/// `cargo xtask bench`.
pub fn run(arguments: &Arguments) -> Result<()> {
    install_tools()?;
    let library = library_driver()?;
    if arguments.only != Some(Subject::Gpu) {
        translation::print_table(arguments, &library)?;
    }
    if arguments.only != Some(Subject::Translation) && arguments.wants_target("spirv") {
        println!();
        gpu::print_table(arguments, &library)?;
    }
    Ok(())
}

/// The command that has a peer, or a driver of ours, translate a folder.
fn peers(driver: impl AsRef<OsStr>, target: &str, folder: &Path) -> Command {
    let mut command = dxshift_runner::tool("peers");
    command.arg(driver).arg(target).arg(folder);
    command
}

/// Tells the driver in `crates/dev/peer` how to call the library.
const MODE_VARIABLE: &str = "DXSHIFT_PEER_MODE";

#[derive(Clone, Copy)]
struct Measurement {
    microseconds: f64,
    /// The size of the output.
    bytes: f64,
}

/// The measurement of each accepted file.
type Table = BTreeMap<String, Measurement>;

/// Runs a command that prints the rows of `tools/peers`, and keeps the fastest result of each file.
fn measure(command: &mut Command, table: &mut Table) -> Result<()> {
    for row in output_of(command)?.lines() {
        if let [file, "ok", time, bytes] = row.split('\t').collect::<Vec<_>>()[..] {
            // A time of zero would have no ratio.
            let new =
                Measurement { microseconds: time.parse::<f64>()?.max(0.1), bytes: bytes.parse()? };
            let best = table.entry(file.into()).or_insert(new);
            if new.microseconds < best.microseconds {
                *best = new;
            }
        }
    }
    Ok(())
}

/// Builds a package for release, and gives the path of one of its files.
fn release(package: &str, file: &str) -> Result<PathBuf> {
    output_of(
        Command::new(env!("CARGO"))
            .args(["build", "--release", "-p", package])
            .current_dir(in_project("")),
    )?;
    Ok(target_folder().join("release").join(file).canonicalize()?)
}

/// The driver that calls the Rust library.
fn library_driver() -> Result<PathBuf> {
    release("dxshift-peer", "libdxshift_peer.so")
}

/// What a table calls a folder. The sets keep a folder for each format, which the route names
/// already.
fn set_name(folder: &Path) -> String {
    let is_format = |name: &OsStr| name.to_str().and_then(dxshift::Format::from_name).is_some();
    let set = match folder.parent() {
        Some(parent) if folder.file_name().is_some_and(is_format) => parent,
        _ => folder,
    };
    match set.file_name() {
        // The large set is a folder within the corpus.
        Some(name) if name == "corpus" => "small".into(),
        Some(name) => name.display().to_string(),
        None => folder.display().to_string(),
    }
}
