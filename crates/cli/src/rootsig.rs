//! `dxshift rootsig`.

use crate::failure::{Failure, warn_of_checksum};
use crate::{files, options};
use dxshift::root_signature::{self, Version};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A shader, a root signature, or its text; `-` is standard input
    input: PathBuf,
    /// Write a container that holds only the root signature [default: print its text]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The version to convert to, or to compile for [default: the input's; for a text, 1.1]
    #[arg(long, value_name = "VERSION", value_parser = options::one_of(Version::ALL, Version::name))]
    to: Option<Version>,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let Arguments { input, output, to } = arguments;
    let content = files::read(input)?;
    warn_of_checksum(input, &content);
    let signature = root_signature::read(&content, *to)
        .and_then(|own| own.clone().converted(to.unwrap_or(own.version)));
    let signature = signature.map_err(|error| Failure::text(input, &error, &content))?;
    match output {
        Some(output) => files::write(output, &root_signature::to_container(&signature)),
        None => {
            files::print(std::io::stdout().lock(), root_signature::listing(&signature).as_bytes())
        }
    }
}
