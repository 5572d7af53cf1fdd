//! Flags that come from a program, and not from a shell.

use crate::TranslationFlags;
use clap::Parser;
use dxshift::hlsl::{IncludedFile, Includer};
use dxshift::{Error, ErrorKind, Options, Result};
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

/// Supplies a file by its name and, for an `#include`, the name of the file that asks.
pub type Reader = Arc<dyn Fn(&str, Option<&str>) -> Option<IncludedFile> + Send + Sync>;

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
struct Flags {
    #[command(flatten)]
    translation: TranslationFlags,
}

/// The options that flags of `dxshift convert` stand for.
///
/// All files come from `reader`. Without one they come from the file system, but `#include` works
/// only after `-I`, so that by default no shader can make the program read a file.
///
/// # Errors
/// If a flag is wrong, or a file that it names is missing or faulty.
pub fn parse_flags(
    flags: impl IntoIterator<Item: Into<OsString> + Clone>,
    reader: Option<Reader>,
) -> Result<Options> {
    let flags = Flags::try_parse_from(flags).map_err(misuse)?.translation;
    let read = |path: &Path| {
        let content = match &reader {
            Some(reader) => found(reader(&path.to_string_lossy(), None)).map(|file| file.content),
            None => read_file(path),
        };
        content.map_err(|error| {
            Error::new(ErrorKind::Options, format_args!("cannot read {}: {error}", path.display()))
        })
    };
    let refuse = |path: &Path, error: Error| {
        let cause: &dyn std::fmt::Display =
            if error.kind() == ErrorKind::Options { &error.message() } else { &error };
        Error::new(ErrorKind::Options, format_args!("{}: {cause}", path.display()))
    };
    let includer = match (reader.clone(), flags.hlsl.includer()) {
        (Some(_), Some(_)) => {
            return Err(Error::new(
                ErrorKind::Options,
                "-I has no meaning where the program supplies the files",
            ));
        }
        (Some(reader), None) => Some(Includer::new(move |it| {
            found(reader(it.name, it.parents.last().map(String::as_str)))
        })),
        (None, folders) => folders,
    };
    flags.to_options_with(includer, read, refuse)
}

fn found(file: Option<IncludedFile>) -> io::Result<IncludedFile> {
    file.ok_or(io::ErrorKind::NotFound.into())
}

/// It stops one byte past the library's limit, which then refuses the content.
fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    std::fs::File::open(path)?
        .take(dxshift::limits::INPUT_BYTES as u64 + 1)
        .read_to_end(&mut content)?;
    Ok(content)
}

/// The parser's complaint on one line, without the usage of a command that does not exist.
fn misuse(error: clap::Error) -> Error {
    let text = error.to_string();
    let lines =
        text.trim_start_matches("error: ").lines().take_while(|line| !line.starts_with("Usage:"));
    let lines: Vec<_> = lines.map(str::trim).filter(|line| !line.is_empty()).collect();
    Error::new(ErrorKind::Options, lines.join("; "))
}
