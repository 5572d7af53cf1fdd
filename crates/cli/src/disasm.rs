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

const COMMENT: Style = AnsiColor::Green.on_default();
const DECLARATION: Style = AnsiColor::Magenta.on_default();
const MNEMONIC: Style = AnsiColor::Cyan.on_default();
const NUMBER: Style = AnsiColor::Yellow.on_default();

/// Colours comments, each line's first word, and numbers.
fn colour(listing: &str) -> String {
    let mut text = String::with_capacity(2 * listing.len());
    for line in listing.lines() {
        // FXC's listings start a comment with slashes, and DXC's with a semicolon.
        if line.trim_start().starts_with("//") || line.starts_with(';') {
            let _ = write!(text, "{COMMENT}{line}{COMMENT:#}");
        } else {
            colour_instruction(line, &mut text);
        }
        text.push('\n');
    }
    text
}

fn colour_instruction(line: &str, text: &mut String) {
    let mut has_mnemonic = false;
    for piece in line.split_inclusive(|c: char| !c.is_alphanumeric() && !"_.#".contains(c)) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let style = if word.starts_with(|c: char| c.is_ascii_digit()) {
            NUMBER
        } else if word.is_empty() || has_mnemonic {
            Style::new()
        } else {
            has_mnemonic = true;
            if word.starts_with("dcl") { DECLARATION } else { MNEMONIC }
        };
        let _ = write!(text, "{style}{word}{style:#}{}", &piece[word.len()..]);
    }
}
