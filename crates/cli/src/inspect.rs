//! `dxshift inspect`.

use crate::failure::{Failure, warn_of_checksum};
use crate::options::{self, TranslationFlags};
use crate::{files, report};
use dxshift::spirv::Requirements;
use dxshift::{Format, Placements, Reflection};
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The shader; `-` is standard input
    input: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write the source files that a debug build embeds into this folder
    #[arg(long, value_name = "FOLDER")]
    extract_source: Option<PathBuf>,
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
    (options.ignore_checksum, options.hlsl.file_name) = (true, path.display().to_string());
    let input = files::bytecode(path, &input, options.from)?;
    let reflection =
        dxshift::reflect(&input, &options).map_err(|error| Failure::source(path, &error, &input, &options))?;
    let first = reflection.entry_points.first().filter(|_| reflection.effect.is_none());
    options.entry = options.entry.or_else(|| Some(first?.name.to_string()));
    warn_of_checksum(path, &input);
    if let Some(folder) = &arguments.extract_source {
        extract_source(path, &reflection, folder)?;
    }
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

/// The names come from the file, so only harmless characters are kept and none leads out of the folder.
fn extract_source(path: &Path, reflection: &Reflection, folder: &Path) -> Result<(), Failure> {
    if reflection.sources.is_empty() {
        return Err(Failure::file(path, "cannot extract source", "the shader embeds none"));
    }
    let mut taken = std::collections::HashSet::new();
    for (index, source) in reflection.sources.iter().enumerate() {
        let parts = source.name.split(['/', '\\']).filter(|part| !part.trim_matches(['.', ' ']).is_empty());
        let mut name: PathBuf =
            parts.map(|part| part.replace(|c: char| !c.is_alphanumeric() && !"-_. ".contains(c), "_")).collect();
        while name.as_os_str().is_empty() || !taken.insert(name.clone()) {
            name.as_mut_os_string().push(format!("_{index}"));
        }
        files::write(&folder.join(name), source.text.as_bytes())?;
    }
    Ok(())
}
