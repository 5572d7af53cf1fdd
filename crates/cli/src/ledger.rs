//! The files that this call has read or written. No output may replace one of them.

use crate::failure::Failure;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Tells files apart, by whichever name or link they are reached.
#[cfg(unix)]
type FileId = (u64, u64);
#[cfg(not(unix))]
type FileId = std::path::PathBuf;

static INPUTS: Mutex<BTreeSet<FileId>> = Mutex::new(BTreeSet::new());
static OUTPUTS: Mutex<BTreeSet<FileId>> = Mutex::new(BTreeSet::new());

#[cfg(unix)]
fn id_of(path: &Path) -> Option<FileId> {
    use std::os::unix::fs::MetadataExt;
    let metadata = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
    Some((metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn id_of(path: &Path) -> Option<FileId> {
    path.canonicalize().ok().filter(|real| real.is_file())
}

fn lock(files: &Mutex<BTreeSet<FileId>>) -> MutexGuard<'_, BTreeSet<FileId>> {
    files.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes an input.
pub fn protect(path: impl AsRef<Path>) {
    // The shell may have opened a file as standard input.
    let path = if crate::files::is_standard(path.as_ref()) {
        Path::new("/dev/stdin")
    } else {
        path.as_ref()
    };
    lock(&INPUTS).extend(id_of(path));
}

/// Refuses an output that is one of the inputs so far.
pub fn check(output: &Path) -> Result<(), Failure> {
    if !crate::files::is_standard(output)
        && id_of(output).is_some_and(|id| lock(&INPUTS).contains(&id))
    {
        return Err(Failure::usage(format_args!(
            "{}: the output would replace an input",
            output.display()
        )));
    }
    Ok(())
}

/// Lets `put` make the file at `path`, unless an earlier output is there.
pub fn put_output(path: &Path, put: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    // The lock is held throughout, so that two threads cannot both find the name free.
    let mut outputs = lock(&OUTPUTS);
    if id_of(path).is_some_and(|id| outputs.contains(&id)) {
        return Err(io::Error::other("another output of this call has that name"));
    }
    put()?;
    outputs.extend(id_of(path));
    Ok(())
}
