//! `dxshift inspect`.

use crate::failure::{Failure, warn_of_checksum};
use crate::options::{self, TranslationFlags};
use crate::{files, report};
use dxshift::spirv::Requirements;
use dxshift::{Format, Placements, Reflection};
use serde::Serialize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shader; `-` is standard input
    input: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The output format to report places in
    #[arg(long, value_name = "FORMAT", default_value_t = Format::Spirv, value_parser = options::one_of(Format::ALL, Format::name))]
    to: Format,
    #[command(flatten)]
    flags: TranslationFlags,
}

#[derive(Serialize)]
pub struct Inspection {
    #[serde(flatten)]
    pub reflection: Reflection,
    pub output: Translation,
}

/// What translating with the given flags would give.
#[derive(Serialize)]
pub struct Translation {
    pub format: Format,
    /// Why the shader cannot be translated.
    pub error: Option<String>,
    #[serde(flatten)]
    pub placements: Placements,
    #[serde(flatten)]
    pub requirements: Requirements,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let (path, format) = (&arguments.input, arguments.to);
    let (mut options, input) = (arguments.flags.to_options()?, files::read(path)?);
    (options.from, options.stage) = options::told_by_name(path, &options);
    options.ignore_checksum = true;
    let reflection =
        dxshift::reflect(&input, &options).map_err(|error| Failure::source(path, &error, &input, &options))?;
    options.entry = options.entry.or_else(|| Some(reflection.entry_points.first()?.name.to_string()));
    warn_of_checksum(path, &input);
    let translated = dxshift::translate(&input, format, &options);
    let error = translated.as_ref().err().map(ToString::to_string);
    let output = translated.unwrap_or_default();
    let requirements = if format == Format::Spirv { Requirements::of(&output.bytes) } else { Requirements::default() };
    let inspection =
        Inspection { reflection, output: Translation { format, error, placements: output.placements, requirements } };
    let text = match arguments.json {
        true => {
            serde_json::to_string_pretty(&inspection).map_err(|error| Failure::file(path, "cannot write", error))?
                + "\n"
        }
        false => report::text(&inspection),
    };
    files::print(anstream::stdout().lock(), text.as_bytes())
}
