//! Reading inputs and writing outputs. `-` is standard input or output.

use crate::failure::Failure;
use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// Replaces `buffer` with a file's content. It stops one byte past the library's limit, which then refuses it.
pub fn read_into(path: &Path, buffer: &mut Vec<u8>) -> Result<(), Failure> {
    let most = dxshift::limits::INPUT_BYTES as u64 + 1;
    buffer.clear();
    let read = match is_standard(path) {
        true => io::stdin().lock().take(most).read_to_end(buffer),
        false => File::open(path).and_then(|file| file.take(most).read_to_end(buffer)),
    };
    read.map(drop).map_err(|error| Failure::file(path, "cannot read", error))
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut content = Vec::new();
    read_into(path, &mut content).map(|()| content)
}

/// The bytecode that a file's content stands for, if it is a C array, hex text or assembly.
pub fn bytecode<'a>(path: &Path, content: &'a [u8], from: Option<dxshift::Format>) -> Result<Cow<'a, [u8]>, Failure> {
    dxshift::bytecode(content, from).map_err(|error| Failure::text(path, &error, content))
}

/// Refuses an output that is this input.
pub fn keep_apart(input: &Path, output: &Path) -> Result<(), Failure> {
    match output.is_file() && !is_standard(output) && output.canonicalize().ok() == input.canonicalize().ok() {
        true => Err(Failure::usage(format_args!("{}: the output would replace the input", output.display()))),
        false => Ok(()),
    }
}

/// Writes a whole file or none of it.
pub fn write(path: &Path, content: &[u8]) -> Result<(), Failure> {
    if is_standard(path) {
        return print(io::stdout().lock(), content);
    }
    let result = match fs::symlink_metadata(path).and_then(|_| fs::metadata(path)) {
        // A device or pipe cannot be replaced, and must not be.
        Ok(existing) if !existing.is_file() => fs::write(path, content),
        Ok(_) => fs::canonicalize(path).and_then(|target| replace(&target, content)),
        Err(_) => replace(path, content),
    };
    result.map_err(|error| Failure::file(path, "cannot write", error))
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let create = || tempfile::Builder::new().prefix(".dxshift").make_in(folder, |name| File::create_new(name));
    let mut temporary = match create() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => fs::create_dir_all(folder).and_then(|()| create())?,
        created => created?,
    };
    temporary.as_file_mut().write_all(content)?;
    temporary.persist(path).map(drop).map_err(|error| error.error)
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
