//! Reading inputs and writing outputs. `-` is standard input or output.

use crate::failure::Failure;
use crate::ledger;
use std::borrow::Cow;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Linux gives up on a chain of links at this length.
const MOST_LINKS: usize = 40;
/// POSIX's numbers for the descriptors.
const STANDARD_OUTPUT: u32 = 1;
const STANDARD_ERROR: u32 = 2;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// Replaces `buffer` with a file's content. It stops one byte past the library's limit, which then
/// refuses it.
pub fn read_into(path: &Path, buffer: &mut Vec<u8>) -> Result<(), Failure> {
    let most = dxshift::limits::INPUT_BYTES as u64 + 1;
    buffer.clear();
    let read = if is_standard(path) {
        io::stdin().lock().take(most).read_to_end(buffer)
    } else {
        File::open(path).and_then(|file| file.take(most).read_to_end(buffer))
    };
    read.map_err(|error| Failure::file(path, "cannot read", error))?;
    Ok(())
}

/// Reads a file, which no output of this call can replace from then on.
pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut content = Vec::new();
    read_into(path, &mut content)?;
    ledger::protect(path);
    Ok(content)
}

/// The bytecode that a file's content stands for, if it is a C array, hex text or assembly.
pub fn bytecode<'a>(
    path: &Path,
    content: &'a [u8],
    from: Option<dxshift::Format>,
) -> Result<Cow<'a, [u8]>, Failure> {
    dxshift::bytecode(content, from).map_err(|error| Failure::text(path, &error, content))
}

/// What a path leads to, with its links followed.
enum Target {
    /// A file that the caller has opened for this process, as `/dev/stdout` names one.
    Descriptor(u32),
    /// A device or pipe, which cannot be replaced and must not be.
    Stream,
    /// A plain file, and its metadata if it exists.
    File(PathBuf, Option<Metadata>),
}

fn descriptor_named(path: &Path) -> Option<u32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = path.parent()?.canonicalize().ok()?;
    let lists_descriptors =
        folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev"));
    lists_descriptors.then_some(number)
}

fn target_of(path: &Path) -> io::Result<Target> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(metadata) = fs::symlink_metadata(&path) else { return Ok(Target::File(path, None)) };
        if let Some(number) = descriptor_named(&path) {
            return Ok(Target::Descriptor(number));
        }
        if metadata.is_file() {
            return Ok(Target::File(path, Some(metadata)));
        }
        if !metadata.is_symlink() {
            return Ok(Target::Stream);
        }
        path = path.with_file_name(fs::read_link(&path)?);
    }
    Err(io::Error::other("its links go round in a circle"))
}

/// Writes a whole file or none of it.
pub fn write(path: &Path, content: &[u8]) -> Result<(), Failure> {
    if is_standard(path) {
        return print(io::stdout().lock(), content);
    }
    let cannot_write = |error| Failure::file(path, "cannot write", error);
    match target_of(path).map_err(cannot_write)? {
        Target::Descriptor(STANDARD_OUTPUT) => print(io::stdout().lock(), content),
        Target::Descriptor(STANDARD_ERROR) => print(io::stderr().lock(), content),
        Target::Descriptor(_) | Target::Stream => {
            let mut stream = File::options().append(true).open(path).map_err(cannot_write)?;
            stream.write_all(content).map_err(cannot_write)
        }
        Target::File(target, old) => {
            if old.is_some() {
                ledger::check(path)?;
            }
            replace(&target, old, content).map_err(cannot_write)
        }
    }
}

fn replace(path: &Path, old: Option<Metadata>, content: &[u8]) -> io::Result<()> {
    let permissions = old.as_ref().map(Metadata::permissions);
    // Renaming asks only the folder for leave.
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::other("the file is read-only"));
    }
    // A rename is atomic only within one file system, so the new file starts beside the old.
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let create = || {
        tempfile::Builder::new().prefix(".dxshift").make_in(folder, |name| File::create_new(name))
    };
    let mut temporary = match create() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            create()?
        }
        created => created?,
    };
    #[cfg(unix)]
    if let Some(old) = &old {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only a privileged user may give a file away. For any other the new file is their own.
        let _ = fchown(temporary.as_file(), Some(old.uid()), Some(old.gid()));
    }
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    temporary.as_file_mut().write_all(content)?;
    ledger::put_output(path, || temporary.persist(path).map(drop).map_err(|error| error.error))
}

/// Writes to standard output. A reader that has seen enough is no failure.
pub fn print(mut out: impl Write, content: &[u8]) -> Result<(), Failure> {
    match out.write_all(content).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::file(Path::new("-"), "cannot write", error))
        }
        _ => Ok(()),
    }
}
