//! `dxshift convert`.

use crate::batch::{Destination, Inputs, Worker};
use crate::failure::Failure;
use crate::options::{self, TranslationFlags};
use dxshift::{Format, Options, Translator};
use std::path::{Path, PathBuf};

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
}

impl Worker for Convert<'_> {
    fn process(&mut self, path: &Path, input: &[u8], destination: &Destination) -> Result<(), Failure> {
        let Self { translator, to, arguments, stated, options } = self;
        (options.from, options.stage) = options::told_by_name(path, stated);
        options.entry.clone_from(&stated.entry);
        options.hlsl.file_name = path.display().to_string();
        let input = &crate::files::bytecode(path, input, options.from)?;
        let failure = |error, options: &Options| Failure::source(path, &error, input, options);
        let Some(parsed) = dxshift::naga::parse(input, options).map_err(|error| failure(error, options))? else {
            let output = translator.translate(input, *to, options).map_err(|error| failure(error, options))?;
            crate::failure::print_warnings(&output.warnings);
            output
                .includes
                .iter()
                .try_for_each(|included| crate::files::keep_apart(included.as_ref(), &arguments.output))?;
            destination.write(&output.bytes)?;
            return arguments.write_depfile(path, &output.includes);
        };
        let source = parsed.source();
        let mut convert = |options: &Options, destination: &Destination| {
            let output = translator.translate_naga(source, *to, options);
            destination.write(&output.map_err(|error| failure(error, options))?.bytes)
        };
        if options.entry.is_some() || source.entry_points().len() <= 1 {
            return convert(options, destination);
        }
        // One entry point that fails does not cost the others.
        let mut result = Ok(());
        for (name, _) in source.entry_points() {
            let Some(own) = destination.of_entry(name) else { return convert(options, destination) };
            options.entry = Some(name.into());
            if let Err(failure) = convert(options, &own)
                && let Err(earlier) = std::mem::replace(&mut result, Err(failure))
            {
                earlier.print();
            }
        }
        result
    }
}

impl Arguments {
    fn write_depfile(&self, input: &Path, includes: &[String]) -> Result<(), Failure> {
        let Some(depfile) = &self.depfile else { return Ok(()) };
        includes
            .iter()
            .map(Path::new)
            .chain([input])
            .try_for_each(|source| crate::files::keep_apart(source, depfile))?;
        let rule = crate::hlsl::make_rule(&[&self.output.to_string_lossy()], &input.to_string_lossy(), includes);
        crate::files::write(depfile, rule.map_err(Failure::usage)?.as_bytes())
    }
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let out = &arguments.output;
    let Some(to) = arguments.to.or_else(|| Format::of_path(out)) else {
        return Err(Failure::usage(format_args!(
            "{}: the name does not tell the output format; give --to FORMAT",
            out.display()
        )));
    };
    if !to.can_write() {
        return Err(Failure::usage(format_args!("this build of dxshift does not write {to}")));
    }
    if arguments.depfile.is_some() && !matches!(&arguments.inputs.paths[..], [only] if !only.is_dir()) {
        return Err(Failure::usage("--depfile takes one input file"));
    }
    let options = arguments.flags.to_options()?;
    let worker =
        || Convert { translator: Translator::new(), to, arguments, stated: &options, options: options.clone() };
    arguments.inputs.run(out, to.extension(), worker)
}
