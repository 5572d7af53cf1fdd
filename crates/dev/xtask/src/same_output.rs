//! `cargo xtask same-output`: two builds of the command line must write the same bytes and say the
//! same.
//!
//! It finds what a compiler's optimizer has broken, and what a change that should move nothing has
//! moved.

use crate::support::{check_all, files_in};
use crate::tally::Tally;
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const TARGETS: [&str; 9] = ["spirv", "dxil", "dxbc", "d3dbc", "glsl", "hlsl", "wgsl", "msl", "ir"];

#[derive(clap::Args)]
pub struct Arguments {
    /// One `dxshift` binary
    first: PathBuf,
    /// The other
    second: PathBuf,
    /// Folders of shaders. HLSL is compiled by the rows of a jobs.tsv, or else by the flags in its
    /// first line
    #[arg(required = true)]
    folders: Vec<PathBuf>,
}

/// One call. The path of its output is added at the end.
struct Job {
    folder: PathBuf,
    words: Vec<OsString>,
}

/// All that a call leaves.
struct Trace {
    status: Option<i32>,
    /// A batch has several threads, so its lines come in any order.
    messages: BTreeSet<String>,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Job {
    fn new(folder: &Path, words: &[&str]) -> Self {
        Self { folder: folder.into(), words: words.iter().map(Into::into).collect() }
    }

    fn run(&self, binary: &Path) -> Result<Trace> {
        let scratch = tempfile::tempdir()?;
        let mut command = Command::new(binary);
        let output = command
            .current_dir(&self.folder)
            .args(&self.words)
            .arg(scratch.path().join("out"))
            .output();
        let output = output.with_context(|| format!("cannot run {}", binary.display()))?;
        let mut files = BTreeMap::new();
        for entry in walkdir::WalkDir::new(&scratch) {
            let entry = entry?;
            if entry.file_type().is_file() {
                files.insert(
                    entry.path().strip_prefix(&scratch)?.to_owned(),
                    std::fs::read(entry.path())?,
                );
            }
        }
        let messages = String::from_utf8_lossy(&output.stderr).lines().map(Into::into).collect();
        Ok(Trace { status: output.status.code(), messages, files })
    }
}

fn jobs_of(folder: &Path) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    if let Ok(table) = std::fs::read_to_string(folder.join("jobs.tsv")) {
        for row in table.lines() {
            let [file, profile, entry, flags, _, "fxc", _] =
                row.split('\t').collect::<Vec<_>>()[..]
            else {
                continue;
            };
            let mut job = Job::new(folder, &["fxc", file, "-T", profile]);
            if entry != "-" {
                job.words.extend(["-E".into(), entry.into()]);
            }
            if flags != "-" {
                job.words.extend(dxshift::hlsl::split_arguments(flags).into_iter().map(Into::into));
            }
            job.words.push("-Fo".into());
            jobs.push(job);
        }
        return Ok(jobs);
    }
    jobs.push(Job::new(folder, &["disasm", ".", "-o"]));
    for target in TARGETS {
        jobs.push(Job::new(folder, &["convert", ".", "--to", target, "-o"]));
    }
    for path in files_in(&[folder], "hlsl")? {
        let source = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
        let Some(flags) = source.lines().next().and_then(|line| line.strip_prefix("// ")) else {
            continue;
        };
        let mut job = Job::new(folder, &["fxc"]);
        job.words.push(path.strip_prefix(folder)?.into());
        job.words.extend(flags.split_whitespace().chain(["-Fo"]).map(Into::into));
        jobs.push(job);
    }
    Ok(jobs)
}

fn compare(job: &Job, binaries: &[PathBuf; 2]) -> Result<Tally> {
    let first = job.run(&binaries[0])?;
    let second = job.run(&binaries[1])?;
    let subject =
        format!("in {}, {}", job.folder.display(), job.words.join(" ".as_ref()).display());
    let mut tally = Tally::default();
    // Any other status is a crash or a wrong call, and two of those prove nothing.
    if first.status != second.status || !matches!(first.status, Some(0 | 1)) {
        tally += Tally::failure(
            &subject,
            format_args!("they end with {:?} and {:?}", first.status, second.status),
        );
    }
    for message in first.messages.symmetric_difference(&second.messages) {
        tally += Tally::failure(&subject, format_args!("only one says: {message}"));
    }
    for name in first.files.keys().chain(second.files.keys()).collect::<BTreeSet<_>>() {
        if first.files.get(name) == second.files.get(name) {
            tally += Tally::passes(1);
        } else {
            tally += Tally::failure(&subject, format_args!("{} differs", name.display()));
        }
    }
    if tally.failures.is_empty() {
        tally += Tally::passes(1);
    }
    Ok(tally)
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let binaries = [arguments.first.canonicalize()?, arguments.second.canonicalize()?];
    let mut jobs = Vec::new();
    for folder in &arguments.folders {
        jobs.extend(jobs_of(folder)?);
    }
    Ok(check_all(&jobs, |job| {
        compare(job, &binaries).unwrap_or_else(|error| Tally::of("a call", Err(error)))
    }))
}
