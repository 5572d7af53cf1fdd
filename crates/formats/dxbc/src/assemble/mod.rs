//! A listing to the parts of a container.

mod code;
mod declaration;
mod level9;
mod operand;
mod signature;
mod tables;

use crate::encode::Encoder;
use crate::{Opcode, Program, bytes_of, token};
use dxshift_container::{Cursor, Parts, Tag};
use dxshift_interface::{Features, Model, Result, Stage};

/// The ids that FXC gives the messages of `printf` and `errorf`.
const PRINTF_ID: u32 = 0x0020_0102;
const ERRORF_ID: u32 = 0x0020_0103;

/// What one program's statements are read with.
struct Parser<'a> {
    text: Cursor<'a>,
    code: Encoder,
    has_ranges: bool,
    temps: Temps,
}

/// The `r` registers of the current program or phase, whose declaration hand edits leave stale.
#[derive(Default)]
struct Temps {
    used: u32,
    /// The word that holds the declared count.
    declared_at: Option<usize>,
    /// The word at which the first instruction starts.
    code_at: Option<usize>,
}

fn take_profile(text: &mut Cursor) -> Option<(Stage, Model)> {
    text.attempt(|ahead| {
        let name = ahead.numeral().to_ascii_lowercase();
        let [prefix, major @ ("4" | "5"), minor @ ("0" | "1"), ..] =
            name.split(['_', '.']).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let stage = Stage::ALL
            .iter()
            .find(|stage| stage.is_in_direct3d_11() && stage.prefix() == prefix)?;
        Some((*stage, Model::new(major.parse().ok()?, minor.parse().ok()?)))
    })
}

/// Assembles a listing, and puts its code and what its tables state into `parts`.
///
/// A signature that neither the listing nor `parts` has is made up from the declarations.
pub fn assemble(source: &str, parts: &mut Parts) -> Result<()> {
    let mut text = Cursor::new(source, 0);
    let mut last_start = 0;
    // The programs of level 9 come before the profile, each after its own tables.
    let (stage, model) = loop {
        text.next_statement()?;
        let comments = last_start..text.offset();
        last_start = text.offset();
        if let Some(profile) = take_profile(&mut text) {
            break profile;
        }
        level9::assemble(&mut text, tables::Comments::new(source, comments), parts)?;
    };
    let mut parser = Parser {
        text,
        code: Encoder::default(),
        has_ranges: model >= Model::new(5, 1),
        temps: Temps::default(),
    };
    parser.code.start(stage, model);
    while parser.text.next_statement()? {
        parser.statement()?;
    }
    parser.settle_temps();
    let code = bytes_of(parser.code.finish());
    let mut program = Program::default();
    program.decode(dxshift_container::Part { tag: Tag(*b"SHEX"), data: &code, offset: 0 })?;

    let comments = tables::Comments::new(source, 0..last_start);
    let features = tables::features(comments, &program, parts);
    signature::assemble(comments, &program, features, parts)?;
    tables::linkage(comments, parts)?;
    let is_extended =
        model.major > 4 || stage == Stage::Compute || tables::uses_later_tokens(&program);
    parts.put(&[b"SHDR", b"SHEX"], Tag(*if is_extended { b"SHEX" } else { b"SHDR" }), code);
    if features != Features::empty() {
        parts.set(Tag(*b"SFI0"), features.0.to_le_bytes().to_vec());
    }
    Ok(())
}

impl Parser<'_> {
    fn statement(&mut self) -> Result<()> {
        let start = self.code.words.len();
        let place = self.text.offset();
        let (opcode, suffixes) = match self.text.name("an instruction", code::mnemonic) {
            Err(_) if self.text.take_word("printf") => return self.message(PRINTF_ID),
            Err(_) if self.text.take_word("errorf") => return self.message(ERRORF_ID),
            found => found?,
        };
        let suffixes = code::Suffixes { rest: suffixes, place };
        if opcode.is_declaration() {
            self.declaration(opcode, suffixes)?;
        } else {
            if opcode.is_phase() {
                self.settle_temps();
            } else {
                self.temps.code_at.get_or_insert(start);
            }
            self.operation(opcode, suffixes)?;
        }
        if self.text.peek().is_some() {
            return Err(self.text.expected("the end of the line"));
        }
        Ok(())
    }

    /// Makes the current phase declare as many `r` registers as it names.
    fn settle_temps(&mut self) {
        let Temps { used, declared_at, code_at } = std::mem::take(&mut self.temps);
        let words = &mut self.code.words;
        match (declared_at, code_at) {
            (Some(at), _) => words[at] = words[at].max(used),
            (None, Some(at)) if used > 0 => {
                let declaration = Opcode::DclTemps as u32 | token::LENGTH.put(2);
                words.splice(at..at, [declaration, used]);
            }
            _ => {}
        }
    }
}
