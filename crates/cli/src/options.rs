//! Flags, and the files that they name.

use crate::failure::Failure;
use crate::files;
use dxshift::{Error, ErrorKind, Options};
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
