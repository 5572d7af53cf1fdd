//! `dxshift disasm`.

use crate::batch::{Destination, Inputs, Worker};
use crate::failure::{Failure, warn_of_checksum};
use crate::files;
use anstyle::{AnsiColor, Style};
use std::fmt::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The output file; for several inputs or a folder, the folder that mirrors them
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

struct Disassemble {
    to_terminal: bool,
}

impl Worker for Disassemble {
    fn process(
        &mut self,
        path: &Path,
        input: &[u8],
        destination: &Destination,
    ) -> Result<(), Failure> {
        let input = &files::bytecode(path, input, None)?;
        let listing = dxshift::disassemble(input).map_err(|error| Failure::shader(path, &error))?;
        warn_of_checksum(path, input);
        if self.to_terminal {
            files::print(anstream::stdout().lock(), colour(&listing).as_bytes())
        } else {
            destination.write(listing.as_bytes())
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let has_colour =
        anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
    let to_terminal = has_colour && files::is_standard(&arguments.output);
    arguments.inputs.run(&arguments.output, "asm", || Disassemble { to_terminal })
}

/// Colours comments, each line's first word, and numbers.
fn colour(listing: &str) -> String {
    let [comment, declaration, mnemonic, number] =
        [AnsiColor::Green, AnsiColor::Magenta, AnsiColor::Cyan, AnsiColor::Yellow]
            .map(|colour| colour.on_default());
    let mut text = String::with_capacity(2 * listing.len());
    for line in listing.lines() {
        let is_comment = line.trim_start().starts_with("//") || line.starts_with(';');
        let mut is_first = true;
        for piece in line
            .split_inclusive(|c: char| !is_comment && !c.is_alphanumeric() && !"_.#".contains(c))
        {
            let word = if is_comment {
                piece
            } else {
                piece.trim_end_matches(|c: char| !c.is_alphanumeric())
            };
            let style = match word.bytes().next() {
                _ if is_comment => comment,
                Some(b'0'..=b'9') => number,
                Some(_) if std::mem::take(&mut is_first) => {
                    if word.starts_with("dcl") {
                        declaration
                    } else {
                        mnemonic
                    }
                }
                _ => Style::new(),
            };
            let _ = write!(text, "{style}{word}{style:#}{}", &piece[word.len()..]);
        }
        text.push('\n');
    }
    text
}
