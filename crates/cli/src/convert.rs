//! `dxshift convert`.

use crate::batch::{Destination, Inputs, Worker};
use crate::failure::{self, Failure};
use crate::options::{self, TranslationFlags};
use dxshift::{Format, Options, Translator};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The output file, or `-`; for several inputs or a folder, the folder that mirrors them
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The output format [default: from OUT's extension]
    #[arg(long, value_name = "FORMAT", value_parser = options::one_of(Format::ALL, Format::name))]
    to: Option<Format>,
    /// Write a Make rule with the files that one HLSL input includes
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    flags: TranslationFlags,
}

struct Convert<'a> {
    translator: Translator,
    to: Format,
    arguments: &'a Arguments,
    /// What the flags state.
    stated: &'a Options,
    /// The same, completed for the current input.
    options: Options,
    /// The formats of a batch's inputs so far. A single input has none.
    formats: Option<&'a Mutex<Vec<Format>>>,
}

impl Worker for Convert<'_> {
    fn process(
        &mut self,
        path: &Path,
        input: &[u8],
        destination: &Destination,
    ) -> Result<(), Failure> {
        let Self { translator, to, arguments, stated, options, formats } = self;
        (options.from, options.stage) = options::told_by_name(path, stated);
        options.entry.clone_from(&stated.entry);
        options.hlsl.file_name = path.display().to_string();
        let input = &crate::files::bytecode(path, input, options.from)?;
        if let Some(format) = options::format_of(input, options) {
            match formats {
                Some(formats) => note_format(formats, format),
                None => arguments.flags.check_inputs(&[format], *to)?,
            }
        }
        let failure = |error, options: &Options| Failure::source(path, &error, input, options);
        let has_several = options.entry.is_none() && *to != Format::Effect;
        if has_several && Format::detect(input) == Some(Format::Effect) {
            return convert_effect(translator, *to, options, path, input, destination);
        }
        if has_several && options.hlsl.effect.is_some() && options.from == Some(Format::Hlsl) {
            let effect = translator
                .translate(input, Format::Effect, options)
                .map_err(|error| failure(error, options))?
                .clone();
            failure::print_warnings(&effect.warnings);
            convert_effect(translator, *to, options, path, &effect.bytes, destination)?;
            return arguments.write_depfile(path, &effect.includes);
        }
        let Some(parsed) =
            dxshift::naga::parse(input, options).map_err(|error| failure(error, options))?
        else {
            let output = translator
                .translate(input, *to, options)
                .map_err(|error| failure(error, options))?;
            failure::print_warnings(&output.warnings);
            // Nothing is written if the depfile would replace an included file.
            if let Some(depfile) = &arguments.depfile {
                crate::ledger::check(depfile)?;
            }
            destination.write(&output.bytes)?;
            return arguments.write_depfile(path, &output.includes);
        };
        let source = parsed.source();
        let mut convert = |options: &Options, destination: &Destination| {
            let output = translator.translate_naga(source, *to, options);
            destination.write(&output.map_err(|error| failure(error, options))?.bytes)
        };
        let has_one_entry = options.entry.is_some() || source.entry_points().len() <= 1;
        if has_one_entry || destination.is_standard() {
            return convert(options, destination);
        }
        failure::all(source.entry_points().map(|(name, _)| {
            options.entry = Some(name.into());
            convert(options, &destination.of_entry(name))
        }))
    }
}

fn note_format(formats: &Mutex<Vec<Format>>, format: Format) {
    let mut formats = formats.lock().unwrap_or_else(PoisonError::into_inner);
    if !formats.contains(&format) {
        formats.push(format);
    }
}

impl Arguments {
    fn write_depfile(&self, input: &Path, includes: &[String]) -> Result<(), Failure> {
        let Some(depfile) = &self.depfile else { return Ok(()) };
        let rule = crate::depfile::make_rule(
            &[&self.output.to_string_lossy()],
            &input.to_string_lossy(),
            includes,
        );
        crate::files::write(depfile, rule.map_err(Failure::usage)?.as_bytes())
    }
}

/// Translates each shader of an effect to a file of its own.
fn convert_effect(
    translator: &mut Translator,
    to: Format,
    options: &Options,
    path: &Path,
    input: &[u8],
    destination: &Destination,
) -> Result<(), Failure> {
    let failure = |error| Failure::shader(path, &error);
    let effect = dxshift::effect::read(input, options).map_err(failure)?;
    let shaders = effect.shaders().map_err(failure)?;
    if shaders.is_empty() {
        failure::warn(path, "the effect has no shader, so nothing is written");
    } else if shaders.len() == 1 || destination.is_standard() {
        return destination
            .write(&translator.translate(input, to, options).map_err(failure)?.bytes);
    }
    failure::all(shaders.iter().map(|named| {
        let failure = |error| {
            Failure::shader(format!("{} ({})", path.display(), named.name).as_ref(), &error)
        };
        let output = translator.translate(&named.shader.code, to, options).map_err(failure)?;
        destination.of_entry(&named.name).write(&output.bytes)
    }))
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let out = &arguments.output;
    let to = options::output_format(arguments.to, out)?;
    if let Some(depfile) = &arguments.depfile {
        if !matches!(&arguments.inputs.paths[..], [only] if !only.is_dir()) {
            return Err(Failure::usage("--depfile takes one input file"));
        }
        if std::path::absolute(depfile).ok() == std::path::absolute(out).ok() {
            return Err(Failure::usage("--depfile names the output"));
        }
    }
    let options = arguments.flags.to_options(to)?;
    let seen = Mutex::new(Vec::new());
    let formats = arguments.inputs.is_batch(out).then_some(&seen);
    let worker = || Convert {
        translator: Translator::new(),
        to,
        arguments,
        stated: &options,
        options: options.clone(),
        formats,
    };
    arguments.inputs.run(out, to.extension(), worker)?;
    // A batch may mix formats, so a flag need only suit one of them.
    arguments.flags.check_inputs(&seen.into_inner().unwrap_or_else(PoisonError::into_inner), to)
}
