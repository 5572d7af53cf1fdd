//! `dxshift asm`.

use crate::batch::{Destination, Inputs, Worker};
use crate::failure::Failure;
use crate::files;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The output file, or `-`; for several inputs or a folder, the folder that mirrors them
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Keep the reflection and other parts of this shader. In a folder, `a.dxbc.asm` takes those of
    /// `a.dxbc`
    #[arg(long, value_name = "ORIGINAL")]
    parts_from: Option<PathBuf>,
}

struct Assemble<'a>(&'a Arguments);

impl Worker for Assemble<'_> {
    fn process(
        &mut self,
        path: &Path,
        input: &[u8],
        destination: &Destination,
    ) -> Result<(), Failure> {
        let Arguments { inputs, parts_from, .. } = self.0;
        let inner = inputs
            .paths
            .iter()
            .filter(|root| root.is_dir())
            .find_map(|root| path.strip_prefix(root).ok());
        let name = inner.or(path.file_name().map(Path::new)).unwrap_or(path).with_extension("");
        let original = parts_from
            .as_ref()
            .map(|from| if from.is_dir() { from.join(name) } else { from.clone() });
        let original = original.as_deref().map(files::read).transpose()?;
        let bytes = dxshift::assemble(input, original.as_deref());
        destination.write(&bytes.map_err(|error| Failure::text(path, &error, input))?)
    }
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    arguments.inputs.run(&arguments.output, "bin", || Assemble(arguments))
}
