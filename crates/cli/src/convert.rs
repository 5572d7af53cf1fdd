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
    #[command(flatten)]
    flags: TranslationFlags,
}

struct Convert {
    translator: Translator,
    to: Format,
    options: Options,
    /// The format of text inputs, if it was stated.
    from: Option<Format>,
}

impl Worker for Convert {
    fn process(&mut self, path: &Path, input: &[u8], destination: &Destination) -> Result<(), Failure> {
        self.options.from = self.from.or_else(|| Format::of_path(path));
        let output = self.translator.translate(input, self.to, &self.options);
        destination.write(&output.map_err(|error| Failure::shader(path, &error))?.bytes)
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
    let options = arguments.flags.to_options()?;
    let worker = || Convert { translator: Translator::new(), to, options: options.clone(), from: options.from };
    arguments.inputs.run(out, to.extension(), worker)
}
