//! Assembly text to tokens. Like `fxc /assemble /Vd`, it checks the syntax and not a profile's
//! rules.

use crate::encode::{self, Argument, Encoder, IN_ORDER};
use crate::operand::SPECIAL_NAMES;
use crate::{
    ALL_LANES, Comparison, Dimension, File, Modifier, Opcode, Program, Usage, Version, bytes_of,
    program, token,
};
use dxshift_container::{Cursor, Reader};
use dxshift_interface::{Result, Stage, error};

const LAST_REGISTER: u32 = token::FILE_REGISTERS - 1;
const LAST_CONSTANT: u32 = 4 * token::FILE_REGISTERS - 1;

/// Whether this word is next. It stays where it is.
fn is_at_word(mut text: Cursor, word: &str) -> bool {
    text.take_word(word)
}

/// Assembles a shader, with `comments` after its version.
pub fn assemble(source: &str, comments: &[&[u8]]) -> Result<Vec<u8>> {
    let mut text = Cursor::new(source, 0);
    let mut code = Encoder::default();
    text.next_statement()?;
    if is_at_word(text, "preshader") {
        if !comments.iter().any(|comment| comment.starts_with(b"PRES")) {
            let message = "a preshader cannot be assembled, only kept from the original";
            return Err(error!(Unsupported, "{message}").at(text.offset()));
        }
        while text.next_line() && !text.is_at_profile() {
            text.skip_line();
        }
    }
    code.start(text.require("a profile such as vs_2_0", take_version)?);
    for (tag, content) in comments.iter().filter_map(|comment| comment.split_first_chunk()) {
        code.comment(*tag, content)?;
    }
    instructions(&mut text, &mut code)?;
    if text.next_line() {
        return Err(error!(Invalid, "a second shader starts here").at(text.offset()));
    }
    Ok(bytes_of(code.finish()))
}

/// The content of a shader's comments, such as its constant table. Debug information, which edits
/// outdate, is left out.
pub fn comments(shader: &[u8]) -> Result<Vec<&[u8]>> {
    let mut program = Program::default();
    program.decode(Reader::new(shader, 0))?;
    let contents = program.comments.into_iter().map(|comment| &shader[comment]);
    Ok(contents.filter(|content| !content.starts_with(b"DBUG")).collect())
}

/// Takes a profile such as `vs_2_0` or `ps.1.4`, if one of Direct3D 9 is next.
pub fn take_version(text: &mut Cursor) -> Option<Version> {
    text.attempt(|ahead| {
        let name = ahead.numeral().to_ascii_lowercase();
        let [stage, major, minor] = name.split(['_', '.']).collect::<Vec<_>>()[..] else {
            return None;
        };
        let minor = match minor {
            "x" | "a" | "b" if major == "2" => program::EXTENDED,
            "sw" => program::SOFTWARE,
            digit => digit.parse().ok()?,
        };
        let stage = match stage {
            "vs" => Stage::Vertex,
            "ps" => Stage::Pixel,
            _ => return None,
        };
        // The way through the token refuses the profiles that do not exist.
        Version::from_token(Version { stage, major: major.parse().ok()?, minor }.token()).ok()
    })
}

/// Appends instructions to a started shader, until the text ends or the next profile's name stands
/// in it.
pub fn instructions(text: &mut Cursor, code: &mut Encoder) -> Result<()> {
    while text.next_statement()? && !text.is_at_profile() {
        Parser { text, version: code.version }.instruction(code)?;
    }
    Ok(())
}

struct Parser<'a, 'b> {
    text: &'b mut Cursor<'a>,
    version: Version,
}

/// What the suffixes of a mnemonic state.
#[derive(Default)]
struct Suffixes {
    comparison: Option<Comparison>,
    /// The bits that they add to the destination's token.
    destination: u32,
    /// The word of a `dcl`.
    declared: u32,
}

/// The opcode of a mnemonic without its suffixes, and the controls that it implies.
fn opcode(name: &str) -> Option<(Opcode, u32)> {
    let aliases = [
        ("texld", Opcode::Tex, 0),
        ("texldp", Opcode::Tex, encode::PROJECT),
        ("texldb", Opcode::Tex, encode::BIAS),
        ("texcrd", Opcode::TexCoord, 0),
        ("breakp", Opcode::BreakP, 0),
    ];
    if let Some(opcode) = Opcode::from_name(name) {
        return Some((opcode, 0));
    }
    let (_, opcode, controls) =
        aliases.into_iter().find(|(alias, ..)| name.eq_ignore_ascii_case(alias))?;
    Some((opcode, controls))
}

/// Splits `texcoord3` into its letters and its number.
fn numbered(word: &str) -> Option<(&str, u32)> {
    let first_digit = word.find(|character: char| character.is_ascii_digit());
    let (name, digits) = word.split_at(first_digit.unwrap_or(word.len()));
    Some((name, if digits.is_empty() { 0 } else { digits.parse().ok()? }))
}

impl Suffixes {
    fn add(&mut self, opcode: Opcode, suffix: &str) -> Option<()> {
        let plain = Argument::word(0);
        let flags = [
            ("sat", plain.saturated()),
            ("pp", plain.partial_precision()),
            ("centroid", plain.centroid()),
        ];
        let shifts = (-3..)
            .zip(["d8", "d4", "d2", "", "x2", "x4", "x8"])
            .map(|(power, name)| (name, plain.shifted(power)));
        if let Some((_, flag)) =
            flags.into_iter().chain(shifts).find(|(name, _)| suffix.eq_ignore_ascii_case(name))
        {
            self.destination |= flag.token;
            return (opcode.has_destination() || opcode == Opcode::Break).then_some(());
        }
        match opcode {
            Opcode::If | Opcode::Break | Opcode::SetP => {
                self.comparison = Some(Comparison::from_name(suffix)?)
            }
            Opcode::Dcl if let Some(kind) = Dimension::from_name(suffix) => {
                self.declared = (kind as u32) << token::DIMENSION_SHIFT
            }
            Opcode::Dcl => {
                let (usage, index) =
                    numbered(suffix).filter(|(_, index)| *index < token::USAGE_INDICES)?;
                self.declared = index << token::USAGE_INDEX_SHIFT | Usage::from_name(usage)? as u32;
            }
            _ => return None,
        }
        Some(())
    }
}

impl Parser<'_, '_> {
    fn instruction(&mut self, code: &mut Encoder) -> Result<()> {
        let mut controls = if self.text.take(b'+') { encode::CO_ISSUED } else { 0 };
        let mut predicate = None;
        if self.text.take(b'(') {
            predicate = Some(self.source()?);
            self.text.expect(b')')?;
            controls |= encode::PREDICATED;
        }
        self.text.next_line();
        let (opcode, own_controls, suffixes) = self.mnemonic()?;
        let mut operands = Vec::with_capacity(6);
        if opcode == Opcode::Dcl {
            operands.push(Argument::word(token::PARAMETER | suffixes.declared));
        }
        if opcode.has_destination() {
            let mut destination = self.destination()?;
            destination.token |= suffixes.destination;
            operands.push(destination);
        }
        operands.extend(predicate);
        // The one word of a `dcl` came from its suffixes.
        let sources = if opcode == Opcode::Dcl { 0 } else { opcode.sources(self.version) };
        for position in 0..sources {
            if position > 0 || opcode.has_destination() {
                self.text.expect(b',')?;
            }
            if opcode == Opcode::BreakP
                && (suffixes.destination != 0 || self.text.line().trim_end().ends_with('.'))
            {
                // FXC lists this source as if it were a destination, which puts its lane and
                // modifier in the suffixes.
                let (register, _) = self.register()?;
                let lane = (suffixes.destination / token::SATURATE) as u8;
                let modifier = suffixes.destination & token::MODIFIER_MASK;
                operands.push(Argument::word(register.select(lane).token | modifier));
                self.text.skip_line();
                break;
            }
            operands.push(if opcode.is_declaration() {
                Argument::word(self.literal(opcode)?)
            } else {
                self.source()?
            });
        }
        if self.text.peek() == Some(b',') {
            return Err(error!(Invalid, "{opcode} takes no more operands in {}", self.version)
                .at(self.text.offset()));
        }
        code.instruction(opcode, controls | own_controls, &operands);
        Ok(())
    }

    fn mnemonic(&mut self) -> Result<(Opcode, u32, Suffixes)> {
        let (opcode, controls, suffixes) = self.text.name("an instruction", |word| {
            let mut pieces = word.split('_');
            let mut suffixes = Suffixes::default();
            let (opcode, controls) = opcode(pieces.next()?)?;
            for suffix in pieces {
                suffixes.add(opcode, suffix)?;
            }
            if opcode == Opcode::SetP && suffixes.comparison.is_none() {
                return None;
            }
            Some((opcode, controls, suffixes))
        })?;
        let opcode = match (opcode, suffixes.comparison) {
            (Opcode::If, Some(_)) => Opcode::IfCompare,
            (Opcode::Break, Some(_)) => Opcode::BreakCompare,
            (Opcode::Break, None)
                if self.text.peek() == Some(b'!') || is_at_word(*self.text, "p0") =>
            {
                Opcode::BreakP
            }
            _ => opcode,
        };
        Ok((opcode, controls | suffixes.comparison.map_or(0, |test| test as u32), suffixes))
    }

    fn literal(&mut self, opcode: Opcode) -> Result<u32> {
        match opcode {
            Opcode::DefB if self.text.take_word("true") => Ok(1),
            Opcode::DefB if self.text.take_word("false") => Ok(0),
            Opcode::DefB => self.text.integer().map_err(|_| self.text.expected("true or false")),
            _ => self.text.literal(opcode == Opcode::Def),
        }
    }

    fn file(&self, word: &str) -> Option<(File, u32)> {
        for (name, file, number) in SPECIAL_NAMES {
            if word.eq_ignore_ascii_case(name) {
                return Some((file, number));
            }
        }
        let (name, number) = numbered(word)?;
        let file =
            if name.eq_ignore_ascii_case("oT") { File::Output } else { File::from_name(name)? };
        let mut ahead = *self.text;
        let needs_number =
            !matches!(file, File::Depth | File::LoopCounter) && ahead.peek() != Some(b'[');
        // These two share a code, so each would turn into the other.
        let foreign =
            if self.version.stage == Stage::Vertex { File::Texture } else { File::Address };
        (file != foreign && (name != word || !needs_number)).then_some((file, number))
    }

    /// A register with its index, as a source; and the modifier that follows its name or its index.
    fn register(&mut self) -> Result<(Argument, String)> {
        let start = *self.text;
        let place = self.text.offset();
        let word = self.text.take_while(|byte| byte.is_ascii_alphanumeric());
        let Some((file, number)) = self.file(word) else {
            return Err(start.expected(format_args!("a register of {}", self.version)));
        };
        let mut number = i64::from(number);
        let mut index = None;
        let mut modifier = self.modifier();
        if self.text.take(b'[') {
            loop {
                if index.is_none()
                    && self.text.peek().is_some_and(|byte| byte.is_ascii_alphabetic())
                {
                    index = Some(self.index()?);
                } else {
                    let term = i64::from(self.text.literal(false)? as i32);
                    number += term;
                }
                if !self.text.take(b'+') && self.text.peek() != Some(b'-') {
                    break;
                }
            }
            self.text.expect(b']')?;
            modifier += &self.modifier();
        }
        let last = if file == File::Constant { LAST_CONSTANT } else { LAST_REGISTER };
        let Some(number) = u32::try_from(number).ok().filter(|number| *number <= last) else {
            return Err(error!(
                Invalid,
                "a register's number must be from 0 to {last}, not {number}"
            )
            .at(place));
        };
        let mut register = Argument::source(file, number);
        if let Some(index) = index {
            register = Argument { index, ..register.indexed_by(File::Address, 0) };
        }
        Ok((register, modifier))
    }

    fn modifier(&mut self) -> String {
        if self.text.peek() == Some(b'_') {
            self.text.word().to_ascii_lowercase()
        } else {
            String::new()
        }
    }

    /// The token of `a0` or `aL` in an index.
    fn index(&mut self) -> Result<u32> {
        let mut start = *self.text;
        let is_one = self.version.major == 1;
        let file = match self.text.word().to_ascii_lowercase().as_str() {
            "a0" => File::Address,
            "al" if !is_one => File::LoopCounter,
            _ => return Err(start.expected(if is_one { "a0.x" } else { "a0 or aL" })),
        };
        let swizzle = self.text.swizzle()?.map_or(IN_ORDER, |(swizzle, _)| swizzle);
        if is_one && swizzle & 3 != 0 {
            return Err(
                error!(Invalid, "only a0.x can be an index in {}", self.version).at(start.offset())
            );
        }
        Ok(Argument::source(file, 0).swizzled(swizzle).token)
    }

    fn destination(&mut self) -> Result<Argument> {
        let place = self.text.offset();
        let (register, modifier) = self.register()?;
        if !modifier.is_empty() {
            return Err(error!(Invalid, "a destination takes no {modifier}").at(place));
        }
        // A mask lies in the low bits of a swizzle's place.
        Ok(register.swizzled(self.text.mask()?.unwrap_or(ALL_LANES)))
    }

    fn source(&mut self) -> Result<Argument> {
        let place = self.text.offset();
        let prefix = match self.text.take_while(|byte| matches!(byte, b'-' | b'!' | b'1')) {
            "1" => {
                self.text.expect(b'-')?;
                "1-"
            }
            prefix => prefix,
        };
        let (register, suffix) = self.register()?;
        let swizzle = self.text.swizzle()?.map_or(IN_ORDER, |(swizzle, _)| swizzle);
        let name = format!("{prefix}{suffix}{}", self.modifier())
            .replace("_db", "_dz")
            .replace("_da", "_dw");
        let modifier = Modifier::from_name(&name)
            .ok_or_else(|| error!(Invalid, "{name} is no modifier").at(place))?;
        Ok(register.swizzled(swizzle).modified(modifier))
    }
}
