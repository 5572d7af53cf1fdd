//! Flags, and the files that they name.

use crate::failure::Failure;
use crate::files;
use dxshift::hlsl::Includer;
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
    /// The options for writing `to`. A flag that has no effect on that format is a wrong call.
    pub fn to_options(&self, to: Format) -> Result<Options, Failure> {
        self.flags.check_output(to).map_err(Failure::usage)?;
        let mut options = self.flags.to_options(read, refuse)?;
        options.hlsl.includer = options.hlsl.includer.map(protecting);
        Ok(options)
    }

    /// Refuses a flag that has no effect on any input of these formats.
    pub fn check_inputs(&self, formats: &[Format], to: Format) -> Result<(), Failure> {
        self.flags.check_inputs(formats, to).map_err(Failure::usage)
    }

    /// The options for one input, and its content.
    pub fn open(&self, path: &Path, to: Format) -> Result<(Options, Vec<u8>), Failure> {
        let mut options = self.to_options(to)?;
        let input = files::read(path)?;
        (options.from, options.stage) = told_by_name(path, &options);
        options.hlsl.file_name = path.display().to_string();
        let format = format_of(&files::bytecode(path, &input, options.from)?, &options);
        self.check_inputs(format.as_slice(), to)?;
        Ok((options, input))
    }
}

/// The same includer, whose files no output can replace.
pub fn protecting(includer: Includer) -> Includer {
    Includer::new(move |include| {
        let file = includer.open(include)?;
        crate::ledger::protect(&file.name);
        Ok(file)
    })
}

/// The format that an input is read as.
pub fn format_of(input: &[u8], options: &Options) -> Option<Format> {
    Format::detect(input).or(options.from)
}

pub fn read_settings<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Failure> {
    dxshift_driver::parse_settings(path, &read(path)?).map_err(|error| refuse(path, error))
}

fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    files::read(path).map_err(Failure::into_usage)
}

fn refuse(path: &Path, error: Error) -> Failure {
    match error.kind() {
        ErrorKind::Options => {
            Failure::usage(format_args!("{}: {}", path.display(), error.message()))
        }
        _ => Failure::shader(path, &error),
    }
}

/// The format that is stated, or that the name of the output tells.
pub fn output_format(stated: Option<Format>, out: &Path) -> Result<Format, Failure> {
    let unknown = format_args!(
        "{}: the name does not tell the output format; give --to FORMAT",
        out.display()
    );
    match stated.or_else(|| Format::of_path(out)) {
        Some(to) if to.can_write() => Ok(to),
        Some(to) => Err(Failure::usage(format_args!("this build of dxshift does not write {to}"))),
        None => Err(Failure::usage(unknown)),
    }
}
