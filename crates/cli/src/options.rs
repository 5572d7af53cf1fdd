//! Flags, and the files that they name.

use crate::failure::Failure;
use crate::files;
use dxshift::{Error, ErrorKind, Format, Options};
use std::path::Path;

pub use dxshift_driver::{one_of, pair, told_by_name};

#[derive(clap::Args)]
#[group(skip)]
pub struct TranslationFlags {
    #[command(flatten)]
    flags: dxshift_driver::TranslationFlags,
}

impl TranslationFlags {
    pub fn to_options(&self) -> Result<Options, Failure> {
        self.flags.to_options(read, refuse)
    }
}

pub fn read_settings<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Failure> {
    dxshift_driver::parse_settings(path, &read(path)?).map_err(|error| refuse(path, error))
}

fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    files::read(path).map_err(Failure::into_usage)
}

fn refuse(path: &Path, error: Error) -> Failure {
    match error.kind() {
        ErrorKind::Options => Failure::usage(format_args!("{}: {}", path.display(), error.message())),
        _ => Failure::shader(path, &error),
    }
}

/// The format that is stated, or that the name of the output tells.
pub fn output_format(stated: Option<Format>, out: &Path) -> Result<Format, Failure> {
    let unknown = format_args!("{}: the name does not tell the output format; give --to FORMAT", out.display());
    match stated.or_else(|| Format::of_path(out)) {
        Some(to) if to.can_write() => Ok(to),
        Some(to) => Err(Failure::usage(format_args!("this build of dxshift does not write {to}"))),
        None => Err(Failure::usage(unknown)),
    }
}
