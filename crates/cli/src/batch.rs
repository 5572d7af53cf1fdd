//! Runs one job on one file, or on many files and folders in parallel.

use crate::failure::Failure;
use crate::files;
use crate::guard::guarded;
use indicatif::{ProgressBar, ProgressStyle};
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use walkdir::WalkDir;

#[derive(clap::Args)]
pub struct Inputs {
    /// Files or folders; `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    pub paths: Vec<PathBuf>,
    /// Threads to use [default: all cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// Makes the output for one input. Each thread has a worker of its own.
pub trait Worker {
    fn process(
        &mut self,
        path: &Path,
        input: &[u8],
        destination: &Destination,
    ) -> Result<(), Failure>;
}

/// Where one input's output goes.
pub struct Destination<'a> {
    path: PathBuf,
    inputs: &'a Protected,
}

impl Destination<'_> {
    /// Where one of several entry points goes: `a.spv` becomes `a.ENTRY.spv`. Standard output has
    /// no such place, so callers ask [`Self::is_standard`] first.
    pub fn of_entry(&self, entry: &str) -> Self {
        let name = entry.replace(
            |character: char| !character.is_alphanumeric() && !".-".contains(character),
            "_",
        );
        let path = self
            .path
            .with_extension(name)
            .with_added_extension(self.path.extension().unwrap_or_default());
        Self { path, inputs: self.inputs }
    }

    pub fn is_standard(&self) -> bool {
        files::is_standard(&self.path)
    }

    pub fn with_added_extension(&self, extension: &str) -> Self {
        Self { path: self.path.with_added_extension(extension), inputs: self.inputs }
    }

    pub fn write(&self, content: &[u8]) -> Result<(), Failure> {
        if self.inputs.contains(&self.path) {
            return Err(Failure::file(
                &self.path,
                "cannot write",
                "the output would replace an input",
            ));
        }
        files::write(&self.path, content).map_err(|failure| match failure {
            // In a batch it is this file's failure, and the others go on.
            Failure::Usage(line) if self.inputs.is_batch => {
                Failure::File { cause: "cannot write", line, excerpt: String::new() }
            }
            other => other,
        })
    }
}

/// The inputs, which no output may replace.
struct Protected {
    /// The real paths of the files and folders that were named.
    roots: HashSet<PathBuf>,
    /// The output folder, if it lies inside an input folder. Nothing in it is an input.
    skipped: Option<PathBuf>,
    is_batch: bool,
}

impl Protected {
    fn new(inputs: &[PathBuf], out_folder: Option<&Path>) -> Self {
        let roots: HashSet<_> =
            inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
        let is_inside = |out: &PathBuf| {
            !roots.contains(out) && out.ancestors().any(|folder| roots.contains(folder))
        };
        Self {
            skipped: out_folder.and_then(|out| out.canonicalize().ok()).filter(is_inside),
            roots,
            is_batch: out_folder.is_some(),
        }
    }

    fn contains(&self, path: &Path) -> bool {
        if files::is_standard(path) || !path.is_file() {
            return false;
        }
        let Ok(real) = path.canonicalize() else { return false };
        let mut folders =
            real.ancestors().take_while(|folder| Some(*folder) != self.skipped.as_deref());
        folders.any(|folder| self.roots.contains(folder))
    }
}

/// An input file, and its place in the mirrored tree.
type Job = Result<(PathBuf, PathBuf), Failure>;

impl Inputs {
    /// Whether `out` stands for a folder.
    pub fn is_batch(&self, out: &Path) -> bool {
        let ends_with_slash = out.to_string_lossy().ends_with(std::path::is_separator);
        self.paths.len() > 1 || self.paths[0].is_dir() || out.is_dir() || ends_with_slash
    }

    /// In a batch, each output is named as its input with `extension` added.
    pub fn run<W: Worker>(
        &self,
        out: &Path,
        extension: &str,
        worker: impl Fn() -> W + Sync,
    ) -> Result<(), Failure> {
        if self.is_batch(out) {
            return self.run_batch(out, extension, worker);
        }
        let input = &self.paths[0];
        let inputs = Protected::new(&self.paths, None);
        if inputs.contains(out) {
            return Err(Failure::usage(format_args!(
                "{}: the output would replace the input",
                out.display()
            )));
        }
        let content = files::read(input)?;
        guarded(input, || {
            worker().process(input, &content, &Destination { path: out.into(), inputs: &inputs })
        })?
    }

    /// Each input with its name in the output folder. One folder alone is mirrored by its content.
    fn roots(&self) -> Vec<(&Path, PathBuf)> {
        let mut seen = HashSet::new();
        let real = |path: &Path| {
            // A path such as `..` has its name only once it is resolved. Any other keeps its own.
            if path.file_name().is_none()
                && let Ok(resolved) = path.canonicalize()
            {
                return Some(resolved);
            }
            std::path::absolute(path).ok()
        };
        let inputs = self
            .paths
            .iter()
            .map(|path| (path.as_path(), real(path).unwrap_or_else(|| path.clone())));
        let mut roots: Vec<_> = inputs.filter(|(_, real)| seen.insert(real.clone())).collect();
        let names: HashSet<_> =
            roots.iter().map(|(_, real)| real.file_name().map(OsString::from)).collect();
        let mut common = roots[0].1.clone();
        while !roots.iter().all(|(_, real)| real.starts_with(&common)) {
            // Paths on different drives share nothing.
            if !common.pop() {
                break;
            }
        }
        let is_lone_folder = roots.len() == 1 && roots[0].0.is_dir();
        let names_differ = names.len() == roots.len();
        for (_, name) in &mut roots {
            *name = match name.file_name() {
                _ if is_lone_folder => PathBuf::new(),
                Some(own) if names_differ => own.into(),
                // Inputs of one name keep as much of their paths as tells them apart.
                _ => name
                    .strip_prefix(&common)
                    .unwrap_or(name)
                    .iter()
                    .map(|part| if part == ".." { "_".as_ref() } else { part })
                    .collect(),
            };
        }
        roots
    }

    fn jobs<'a>(&'a self, inputs: &'a Protected) -> impl Iterator<Item = Job> + Send + 'a {
        self.roots().into_iter().flat_map(move |(root, name)| {
            let is_output = move |entry: &walkdir::DirEntry| {
                entry.depth() > 0
                    && entry.file_type().is_dir()
                    && entry.path().canonicalize().ok() == inputs.skipped
            };
            let entries = WalkDir::new(root)
                .follow_links(true)
                .into_iter()
                .filter_entry(move |entry| !is_output(entry));
            entries.filter_map(move |entry| match entry {
                Ok(entry)
                    if entry.file_type().is_dir()
                        || entry.depth() > 0 && !entry.file_type().is_file() =>
                {
                    None
                }
                Ok(entry) => {
                    let inner = entry.path().strip_prefix(root).unwrap_or(entry.path());
                    Some(Ok((entry.path().into(), name.iter().chain(inner).collect())))
                }
                Err(error) => {
                    let detail =
                        error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    Some(Err(Failure::file(error.path().unwrap_or(root), "cannot read", detail)))
                }
            })
        })
    }

    fn create_folder(&self, out: &Path) -> Result<Protected, Failure> {
        let cannot_create = |error| {
            Failure::usage(format_args!("{}: cannot be the output folder: {error}", out.display()))
        };
        std::fs::create_dir_all(out).map_err(cannot_create)?;
        Ok(Protected::new(&self.paths, Some(out)))
    }

    /// Hands each file to `work` unread, one after another in the order of their names, and goes on
    /// past failures.
    pub fn stream(
        &self,
        out: &Path,
        mut work: impl FnMut(&Path, &Destination) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        if files::is_standard(out) {
            return Err(Failure::usage("the output must be a folder"));
        }
        let inputs = self.create_folder(out)?;
        let mut jobs: Vec<Job> = match &self.paths[..] {
            [path] if files::is_standard(path) => vec![Ok((path.clone(), "stdin".into()))],
            _ => self.jobs(&inputs).collect(),
        };
        jobs.sort_by(|a, b| a.as_ref().ok().cmp(&b.as_ref().ok()));
        let mut outcome = Ok(());
        for job in jobs {
            let result = job.and_then(|(path, name)| {
                let destination = Destination { path: out.join(name), inputs: &inputs };
                guarded(&path, || work(&path, &destination))?
            });
            if let Err(failure) = result {
                failure.print();
                outcome = Err(Failure::Reported);
            }
        }
        outcome
    }

    fn run_batch<W: Worker>(
        &self,
        out: &Path,
        extension: &str,
        worker: impl Fn() -> W + Sync,
    ) -> Result<(), Failure> {
        if files::is_standard(out) || self.paths.iter().any(|path| files::is_standard(path)) {
            return Err(Failure::usage(
                "several inputs need files to read and a folder to write to",
            ));
        }
        let inputs = self.create_folder(out)?;
        // Jobs are found as they are needed, so memory stays flat; unless outputs would turn up
        // among them.
        let writes_among_inputs = out.canonicalize().is_ok_and(|out| {
            inputs.roots.iter().any(|root| root.is_dir() && root.starts_with(&out))
        });
        let jobs: Box<dyn Iterator<Item = Job> + Send> = if writes_among_inputs {
            Box::new(self.jobs(&inputs).collect::<Vec<_>>().into_iter())
        } else {
            Box::new(self.jobs(&inputs))
        };
        let bar = if std::io::stderr().is_terminal() {
            progress_bar(self.jobs(&inputs).count())
        } else {
            ProgressBar::hidden()
        };
        let jobs = Mutex::new(jobs);
        let causes = Mutex::new(BTreeMap::new());
        let work = || {
            let mut own = worker();
            let mut content = Vec::new();
            loop {
                // The lock is released before the work starts.
                let Some(job) = jobs.lock().unwrap_or_else(PoisonError::into_inner).next() else {
                    break;
                };
                let result = job.and_then(|(path, name)| {
                    let destination = Destination {
                        path: out.join(name).with_added_extension(extension),
                        inputs: &inputs,
                    };
                    files::read_into(&path, &mut content)?;
                    match guarded(&path, || own.process(&path, &content, &destination)) {
                        Ok(result) => result,
                        Err(panic) => {
                            // The panic may have left the worker in any state.
                            own = worker();
                            Err(panic)
                        }
                    }
                });
                if let Err(failure) = &result {
                    bar.suspend(|| failure.print());
                    let mut causes = causes.lock().unwrap_or_else(PoisonError::into_inner);
                    *causes.entry(failure.cause()).or_insert(0_u64) += 1;
                }
                bar.inc(1);
            }
        };
        let threads =
            self.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // If the system refuses a thread, the others do its share.
                if std::thread::Builder::new().spawn_scoped(scope, work).is_err() {
                    break;
                }
            }
            work();
        });
        bar.finish_and_clear();
        summarize(bar.position(), &causes.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

fn progress_bar(total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len}, {eta} left");
    ProgressBar::new(total as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

fn summarize(total: u64, causes: &BTreeMap<&str, u64>) -> Result<(), Failure> {
    let failed: u64 = causes.values().sum();
    let mut out = std::io::stderr().lock();
    let _ = writeln!(out, "{} done, {failed} failed", total - failed);
    for (cause, count) in causes {
        let _ = writeln!(out, "{count:>8} {cause}");
    }
    if failed == 0 { Ok(()) } else { Err(Failure::Reported) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Copies its inputs, but panics on an empty one and is of no use afterwards.
    #[derive(Default)]
    struct Fragile {
        is_broken: bool,
    }

    impl Worker for Fragile {
        fn process(
            &mut self,
            _: &Path,
            input: &[u8],
            destination: &Destination,
        ) -> Result<(), Failure> {
            self.is_broken |= input.is_empty();
            assert!(!self.is_broken, "two\nlines");
            destination.write(input)
        }
    }

    #[test]
    fn a_panic_costs_one_file_and_one_line() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["a", "b", "c"].map(|name| folder.path().join(name));
        for (path, content) in paths.iter().zip(["1", "", "3"]) {
            std::fs::write(path, content).unwrap();
        }
        let out = folder.path().join("out");
        let batch = Inputs { paths: paths.to_vec(), jobs: NonZeroUsize::new(1) };
        assert!(matches!(batch.run(&out, "copy", Fragile::default), Err(Failure::Reported)));
        assert_eq!(
            ["a.copy", "b.copy", "c.copy"].map(|name| out.join(name).exists()),
            [true, false, true]
        );

        let single = Inputs { paths: vec![paths[1].clone()], jobs: None };
        let failure = single.run(&out.join("b"), "copy", Fragile::default).unwrap_err();
        assert!(
            failure.line().contains("b: internal error: ") && failure.line().ends_with("two lines"),
            "{failure:?}"
        );
    }
}
