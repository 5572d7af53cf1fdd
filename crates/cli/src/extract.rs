//! `dxshift extract`.

use crate::batch::Inputs;
use crate::failure::Failure;
use crate::files;
use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The folder for what is found, which is named SOURCE.OFFSET.FORMAT
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut scanner = dxshift::Scanner::new();
    let mut count = 0_u64;
    let result = arguments.inputs.stream(&arguments.output, |path, destination| {
        let cannot_read = |error| Failure::file(path, "cannot read", error);
        let reader: Box<dyn Read> = if files::is_standard(path) {
            Box::new(std::io::stdin().lock())
        } else {
            Box::new(File::open(path).map_err(cannot_read)?)
        };
        for found in scanner.scan(reader) {
            let found = found.map_err(cannot_read)?;
            let extension = format!("{:#010x}.{}", found.offset, found.format.extension());
            destination.with_added_extension(&extension).write(&found.bytes)?;
            count += 1;
        }
        Ok(())
    });
    if !matches!(result, Err(Failure::Usage(_))) {
        let _ = writeln!(
            std::io::stderr(),
            "{count} found, {} duplicates dropped",
            scanner.duplicates()
        );
    }
    result
}
