//! The benchmarks: against the peers, and through each interface.

pub mod chart;
pub mod interfaces;
pub mod peers;

use crate::dist::target_folder;
use crate::support::{in_project, output_of};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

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

/// What a table calls a folder.
fn set_name(folder: &Path) -> String {
    let within: PathBuf = folder.iter().skip_while(|part| *part != "corpus").skip(1).collect();
    if within.as_os_str().is_empty() {
        folder.display().to_string()
    } else {
        within.display().to_string()
    }
}
