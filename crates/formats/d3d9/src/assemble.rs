//! Assembly text to tokens. Like `fxc /assemble /Vd`, it checks the syntax and not a profile's
//! rules.

use crate::encode::{self, Argument, Encoder, IN_ORDER};
use crate::{Comparison, Dimension, File, Modifier, Opcode, Program, Usage, Version};
use dxshift_container::{Cursor, Reader};
use dxshift_interface::{Result, Stage, error};

const LAST_REGISTER: u32 = 2047;
const LAST_CONSTANT: u32 = 8191;

/// Assembles a shader, with `comments` after its version.
pub fn assemble(source: &str, comments: &[&[u8]]) -> Result<Vec<u8>> {
    let (mut text, mut code) = (Cursor::new(source, 0), Encoder::default());
    text.next_statement()?;
    if { text }.take_word("preshader") {
        if !comments.iter().any(|comment| comment.starts_with(b"PRES")) {
            return Err(error!(
                Unsupported,
                "a preshader cannot be assembled, only kept from the original"
            )
            .at(text.offset()));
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
    Ok(code.finish().iter().flat_map(|word| word.to_le_bytes()).collect())
}

/// The content of a shader's comments, such as its constant table. Debug information, which edits
/// outdate, is left out.
pub fn comments(shader: &[u8]) -> Result<Vec<&[u8]>> {
    let mut program = Program::default();
    program.decode(Reader::new(shader, 0))?;
    Ok(program
        .comments
        .into_iter()
        .map(|comment| &shader[comment])
        .filter(|it| !it.starts_with(b"DBUG"))
        .collect())
}

/// Takes a profile such as `vs_2_0` or `ps.1.4`, if one of Direct3D 9 is next.
pub fn take_version(text: &mut Cursor) -> Option<Version> {
    text.attempt(|ahead| {
        let name = ahead.numeral().to_ascii_lowercase();
        let [stage, major, minor] = name.split(['_', '.']).collect::<Vec<_>>()[..] else {
            return None;
        };
        let minor = match minor {
            "x" | "a" | "b" if major == "2" => 1,
            "sw" => 0xff,
            digit => digit.parse().ok()?,
        };
        let kind = 0xfe + ["vs", "ps"].iter().position(|prefix| *prefix == stage)? as u8;
        Version::from_token(u32::from_le_bytes([minor, major.parse().ok()?, kind, 0xff])).ok()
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

fn opcode(name: &str) -> Option<(Opcode, u32)> {
    let aliases = [
        ("texld", Opcode::Tex, 0),
        ("texldp", Opcode::Tex, encode::PROJECT),
        ("texldb", Opcode::Tex, encode::BIAS),
        ("texcrd", Opcode::TexCoord, 0),
        ("breakp", Opcode::BreakP, 0),
    ];
    let alias = || {
        aliases
            .iter()
            .find(|alias| name.eq_ignore_ascii_case(alias.0))
            .map(|alias| (alias.1, alias.2))
    };
    Opcode::from_name(name).map(|opcode| (opcode, 0)).or_else(alias)
}

/// Splits `texcoord3` into its letters and its number.
fn numbered(word: &str) -> Option<(&str, u32)> {
    let (name, digits) = word
        .split_at(word.find(|character: char| character.is_ascii_digit()).unwrap_or(word.len()));
    Some((name, if digits.is_empty() { 0 } else { digits.parse().ok()? }))
}

impl Suffixes {
    fn add(&mut self, opcode: Opcode, suffix: &str) -> Option<()> {
        let (plain, shifts) = (Argument::word(0), ["d8", "d4", "d2", "", "x2", "x4", "x8"]);
        let flags = [
            ("sat", plain.saturated()),
            ("pp", plain.partial_precision()),
            ("centroid", plain.centroid()),
        ];
        let shifts = (-3..).zip(shifts).map(|(power, name)| (name, plain.shifted(power)));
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
                self.declared = (kind as u32) << 27
            }
            Opcode::Dcl => {
                let (usage, index) = numbered(suffix).filter(|(_, index)| *index < 16)?;
                self.declared = index << 16 | Usage::from_name(usage)? as u32;
            }
            _ => return None,
        }
        Some(())
    }
}

impl Parser<'_, '_> {
    fn instruction(&mut self, code: &mut Encoder) -> Result<()> {
        let mut controls = if self.text.take(b'+') { encode::CO_ISSUED } else { 0 };
        let predicate = self.text.take(b'(').then(|| self.source()).transpose()?;
        if predicate.is_some() {
            self.text.expect(b')')?;
            controls |= encode::PREDICATED;
        }
        self.text.next_line();
        let (opcode, own_controls, suffixes) = self.mnemonic()?;
        let mut operands = Vec::with_capacity(6);
        if opcode == Opcode::Dcl {
            operands.push(Argument::word(encode::PARAMETER | suffixes.declared));
        }
        if opcode.has_destination() {
            let destination = self.destination()?;
            operands
                .push(Argument { token: destination.token | suffixes.destination, ..destination });
        }
        operands.extend(predicate);
        for position in (0..opcode.sources(self.version)).filter(|_| opcode != Opcode::Dcl) {
            if position > 0 || opcode.has_destination() {
                self.text.expect(b',')?;
            }
            if opcode == Opcode::BreakP
                && (suffixes.destination != 0 || self.text.line().trim_end().ends_with('.'))
            {
                // FXC lists this source as if it were a destination, which puts its lane and
                // modifier in the suffixes.
                let token = self.register()?.0.select((suffixes.destination >> 20) as u8).token;
                operands.push(Argument::word(token | suffixes.destination & 15 << 24));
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
            let (mut pieces, mut suffixes) = (word.split('_'), Suffixes::default());
            let (opcode, controls) = opcode(pieces.next()?)?;
            pieces.try_for_each(|suffix| suffixes.add(opcode, suffix))?;
            (opcode != Opcode::SetP || suffixes.comparison.is_some())
                .then_some((opcode, controls, suffixes))
        })?;
        let opcode = match (opcode, suffixes.comparison) {
            (Opcode::If, Some(_)) => Opcode::IfCompare,
            (Opcode::Break, Some(_)) => Opcode::BreakCompare,
            (Opcode::Break, None)
                if self.text.peek() == Some(b'!') || { *self.text }.take_word("p0") =>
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
        let named = [
            ("oPos", File::Rasterizer, 0),
            ("oFog", File::Rasterizer, 1),
            ("oPts", File::Rasterizer, 2),
            ("vPos", File::Pixel, 0),
            ("vFace", File::Pixel, 1),
        ];
        if let Some(&(_, file, number)) = named.iter().find(|row| word.eq_ignore_ascii_case(row.0))
        {
            return Some((file, number));
        }
        let (name, number) = numbered(word)?;
        let file =
            if name.eq_ignore_ascii_case("oT") { File::Output } else { File::from_name(name)? };
        let needs_number =
            !matches!(file, File::Depth | File::LoopCounter) && { *self.text }.peek() != Some(b'[');
        // These two share a code, so each would turn into the other.
        let foreign =
            if self.version.stage == Stage::Vertex { File::Texture } else { File::Address };
        (file != foreign && (name != word || !needs_number)).then_some((file, number))
    }

    /// A register with its index, as a source; and the modifier that follows its name or its index.
    fn register(&mut self) -> Result<(Argument, String)> {
        let (start, place) = (*self.text, self.text.offset());
        let word = self.text.take_while(|byte| byte.is_ascii_alphanumeric());
        let found = self
            .file(word)
            .ok_or_else(|| start.expected(format_args!("a register of {}", self.version)))?;
        let (file, mut number, mut index) = (found.0, i64::from(found.1), None);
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
        let register = Argument::source(file, number);
        Ok((
            index.map_or(register, |index| Argument {
                index,
                ..register.indexed_by(File::Address, 0)
            }),
            modifier,
        ))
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
        let (start, is_one) = (*self.text, self.version.major == 1);
        let file = match self.text.word().to_ascii_lowercase().as_str() {
            "a0" => File::Address,
            "al" if !is_one => File::LoopCounter,
            _ => return Err(start.expected(if is_one { "a0.x" } else { "a0 or aL" })),
        };
        let swizzle = self.text.swizzle()?.map_or(IN_ORDER, |(swizzle, _)| swizzle);
        if is_one && swizzle & 3 != 0 {
            return Err(error!(Invalid, "only a0.x can be an index in {}", self.version)
                .at({ start }.offset()));
        }
        Ok(Argument::source(file, 0).swizzled(swizzle).token)
    }

    fn destination(&mut self) -> Result<Argument> {
        let (place, (register, modifier)) = (self.text.offset(), self.register()?);
        if !modifier.is_empty() {
            return Err(error!(Invalid, "a destination takes no {modifier}").at(place));
        }
        Ok(register.swizzled(self.text.mask()?.unwrap_or(15)))
    }

    fn source(&mut self) -> Result<Argument> {
        let place = self.text.offset();
        let prefix = match self.text.take_while(|byte| matches!(byte, b'-' | b'!' | b'1')) {
            "1" => self.text.expect(b'-').map(|()| "1-")?,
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
