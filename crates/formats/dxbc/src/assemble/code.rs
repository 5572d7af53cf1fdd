//! Mnemonics and instructions.

use super::Parser;
use super::operand::Role;
use crate::encode::{self, Encoder, INSTRUCTION_WORDS};
use crate::listing::code::PADDING_NOTE;
use crate::names::{Dimension, ReturnType, controls};
use crate::{ALL_LANES, File, Kind, Opcode, token};
use dxshift_container::Cursor;
use dxshift_interface::{Name, Result, error};
use foldhash::HashMap;
use std::sync::LazyLock;

/// Mnemonics that listings have besides the opcodes' names.
const ALIASES: [(&str, Opcode); 3] = [
    ("dcl_immediateConstantBuffer", Opcode::CustomData),
    ("ld2dms", Opcode::LdMs),
    ("ld_ms", Opcode::LdMs),
];
/// No mnemonic is longer, with all its suffixes.
const LONGEST: usize = 80;
/// The letters that follow a backslash in a message, with the bytes that they stand for.
const ESCAPES: [(u8, u8); 4] = [(b'n', b'\n'), (b'r', b'\r'), (b't', b'\t'), (b'b', 0x08)];
/// `D3D11_SB_SHADER_MESSAGE_FORMAT_ANSI_PRINTF`.
const PRINTF_FORMAT: u32 = 1;

static OPCODES: LazyLock<HashMap<String, Opcode>> = LazyLock::new(|| {
    let names = Opcode::ALL.iter().map(|&opcode| (opcode.name(), opcode)).chain(ALIASES);
    names.map(|(name, opcode)| (name.to_ascii_lowercase(), opcode)).collect()
});

/// The opcode with the longest name that starts a word, and the rest of the word.
pub(super) fn mnemonic(word: &str) -> Option<(Opcode, &str)> {
    if word.len() > LONGEST {
        return None;
    }
    let mut lower = Name::new(word);
    lower.make_ascii_lowercase();
    let mut name = lower.as_str();
    loop {
        if let Some(&opcode) = OPCODES.get(name) {
            return Some((opcode, &word[name.len()..]));
        }
        (name, _) = name.rsplit_once('_')?;
    }
}

/// What follows an opcode's name in its word, such as `_sat_indexable`.
pub(super) struct Suffixes<'a> {
    pub rest: &'a str,
    pub place: usize,
}

impl<'a> Suffixes<'a> {
    /// Takes the next one if `find` knows it.
    pub fn take<T>(&mut self, find: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let suffix = self.rest.split('_').nth(1)?;
        let found = find(suffix)?;
        self.rest = &self.rest[1 + suffix.len()..];
        Some(found)
    }

    /// Takes all that are next of those with these names, and gives their bits together.
    pub fn bits(&mut self, known: &[(&str, u32)]) -> u32 {
        let find = |suffix: &str| {
            known.iter().find(|(name, _)| suffix.eq_ignore_ascii_case(name)).map(|&(_, bit)| bit)
        };
        let mut bits = 0;
        while let Some(bit) = self.take(find) {
            bits |= bit;
        }
        bits
    }

    pub fn end(self, opcode: Opcode) -> Result<()> {
        match self.rest {
            "" => Ok(()),
            rest => Err(error!(Invalid, "{opcode} has no form {opcode}{rest}").at(self.place)),
        }
    }
}

/// The suffixes that an opcode takes. The parentheses that follow tell more than `aoffimmi` and
/// `indexable` do.
fn known_suffixes(opcode: Opcode) -> &'static [(&'static str, u32)] {
    use controls::*;
    match opcode {
        Opcode::Sync => &[
            ("sat", SATURATE),
            ("uglobal", SYNC_VIEWS_GLOBALLY),
            ("ugroup", SYNC_VIEWS_IN_GROUP),
            ("g", SYNC_SHARED_MEMORY),
            ("t", SYNC_THREADS),
        ],
        Opcode::ResInfo => &[
            ("sat", SATURATE),
            ("indexable", 0),
            ("rcpfloat", SIZE_AS_RECIPROCAL),
            ("uint", SIZE_AS_INTEGER),
        ],
        Opcode::SampleInfo => &[("sat", SATURATE), ("indexable", 0), ("uint", SAMPLES_AS_INTEGER)],
        _ if opcode.destinations() == 0 => &[],
        _ => &[("sat", SATURATE), ("aoffimmi", 0), ("indexable", 0)],
    }
}

fn unescaped(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut rest = text.bytes();
    while let Some(mut byte) = rest.next() {
        if byte == b'\\'
            && let Some(letter) = rest.next()
        {
            let escape = ESCAPES.iter().find(|(known, _)| *known == letter);
            byte = escape.map_or(letter, |&(_, meaning)| meaning);
        }
        bytes.push(byte);
    }
    bytes
}

impl<'a> Parser<'a> {
    pub(super) fn operation(&mut self, opcode: Opcode, suffixes: Suffixes<'a>) -> Result<()> {
        let place = suffixes.place;
        let line = self.text.line();
        let (controls, extensions) = self.refinements(opcode, suffixes)?;
        let start = self.code.begin(opcode, controls, &extensions);
        let mut first_source = None;
        if opcode == Opcode::InterfaceCall {
            // The listing has the function after the interface, and the tokens before it.
            let interface = self.operand(Role::Interface)?;
            let function = self.bracketed()?;
            self.code.words.push(function);
            self.code.operand(&interface);
        } else {
            first_source = self.operands(opcode)?;
        }
        match line.split_once(PADDING_NOTE) {
            Some((_, words)) => {
                let mut words = Cursor::new(words, 0);
                while let Ok(word) = words.integer() {
                    self.code.words.push(word);
                }
            }
            None => self.code.words.extend(encode::padding(opcode, extensions, first_source)),
        }
        self.end(start, place)
    }

    /// The controls and the extended tokens that stand between an opcode's name and its operands.
    fn refinements(
        &mut self,
        opcode: Opcode,
        mut suffixes: Suffixes<'a>,
    ) -> Result<(u32, [u32; 3])> {
        let place = suffixes.place;
        let mut controls = 0;
        let mut extensions = [0; 3];
        if opcode.has_test() {
            let sense = |suffix: &str| {
                if suffix.eq_ignore_ascii_case("nz") {
                    Some(controls::NOT_ZERO)
                } else {
                    suffix.eq_ignore_ascii_case("z").then_some(0)
                }
            };
            controls = suffixes
                .take(sense)
                .ok_or_else(|| error!(Invalid, "{opcode} needs _z or _nz").at(place))?;
        }
        loop {
            controls |= suffixes.bits(known_suffixes(opcode));
            suffixes.end(opcode)?;
            suffixes = Suffixes { rest: "", place };
            match self.text.peek() {
                Some(b'[') => controls |= self.precise_lanes()? << controls::PRECISE_SHIFT,
                Some(b'(') => {
                    let extension = self.extension()?;
                    extensions[token::EXTENSION_TYPE.get(extension) as usize - 1] = extension;
                }
                Some(b'_') => suffixes.rest = self.text.word(),
                _ => return Ok((controls, extensions)),
            }
        }
    }

    /// Reads and encodes the operands. Gives the file of the first source.
    fn operands(&mut self, opcode: Opcode) -> Result<Option<File>> {
        let mut first_source = None;
        for position in 0..opcode.operands().len() {
            if position > 0 {
                self.text.expect(b',')?;
            }
            let role = if position < opcode.destinations() {
                Role::Destination
            } else {
                Role::Source(opcode.listed_kind(position))
            };
            let operand = self.operand(role)?;
            if position == opcode.destinations() {
                first_source = Some(operand.file());
            }
            self.code.operand(&operand);
        }
        Ok(first_source)
    }

    /// FXC's `printf` and `errorf`, whose text has unescaped quotes and runs to the line's last
    /// one.
    pub(super) fn message(&mut self, id: u32) -> Result<()> {
        self.text.expect(b'"')?;
        let Some((text, _)) = self.text.line().rsplit_once('"') else {
            return Err(self.text.expected("a closing quote"));
        };
        for _ in text.chars().chain(['"']) {
            self.text.skip_character();
        }
        let mut bytes = unescaped(text);
        let mut operands = Encoder::default();
        let mut count = 0;
        while self.text.take(b',') {
            operands.operand(&self.operand(Role::Source(Kind::Any))?);
            count += 1;
        }
        let mut words =
            vec![id, PRINTF_FORMAT, bytes.len() as u32, count, operands.words.len() as u32];
        words.extend(operands.words);
        // The text ends with a zero, and fills whole words.
        bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
        words.extend(bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)));
        self.code.custom_data(controls::MESSAGE, &words);
        Ok(())
    }

    fn end(&mut self, start: usize, place: usize) -> Result<()> {
        if self.code.words.len() - start > INSTRUCTION_WORDS {
            return Err(
                error!(Limit, "an instruction takes more than {INSTRUCTION_WORDS} words").at(place)
            );
        }
        self.code.end(start);
        Ok(())
    }

    /// `[precise]` or `[precise(xy)]`.
    fn precise_lanes(&mut self) -> Result<u32> {
        self.text.expect(b'[')?;
        self.text.name("`precise`", |word| word.eq_ignore_ascii_case("precise").then_some(()))?;
        let mut lanes = ALL_LANES;
        if self.text.take(b'(') {
            let add =
                |lanes, letter: char| Some(lanes | 1 << "xyzw".find(letter.to_ascii_lowercase())?);
            lanes = self
                .text
                .name("some of x, y, z and w", |letters| letters.chars().try_fold(0, add))?;
            self.text.expect(b')')?;
        }
        self.text.expect(b']')?;
        Ok(lanes.into())
    }

    /// Texel offsets, a resource's shape, or its return types.
    fn extension(&mut self) -> Result<u32> {
        let mut ahead = self.text;
        ahead.expect(b'(')?;
        let extension =
            if let Some(dimension) = ahead.attempt(|ahead| Dimension::from_name(ahead.word())) {
                let has_stride = ahead.take(b',') && ahead.take_word("stride") && ahead.take(b'=');
                let stride = if has_stride { ahead.integer_to(token::STRIDE.most())? } else { 0 };
                encode::resource_shape(dimension, stride)
            } else if matches!(ahead.peek(), Some(b'-' | b'0'..=b'9')) {
                let mut offsets = [0; 3];
                for offset in &mut offsets {
                    *offset = ahead.require("an offset from -8 to 7", |text| {
                        let offset = text.literal(false).ok()? as i32;
                        (-8..8).contains(&offset).then_some(offset)
                    })?;
                    ahead.take(b',');
                }
                encode::texel_offsets(offsets)
            } else {
                return self.return_types().map(encode::return_types);
            };
        self.text = ahead;
        self.text.expect(b')')?;
        Ok(extension)
    }

    /// `(float,float,float,float)`.
    pub(super) fn return_types(&mut self) -> Result<u32> {
        let mut types = 0;
        for (lane, opening) in [b'(', b',', b',', b','].into_iter().enumerate() {
            self.text.expect(opening)?;
            let code = self.text.require("a resource's dimension or return type", |ahead| {
                let is_in_name = |byte: u8| byte.is_ascii_alphabetic() || b"<>?".contains(&byte);
                match ahead.take_while(is_in_name) {
                    "?" => Some(0),
                    name => ReturnType::from_name(name).map(|known| known as u32),
                }
            })?;
            types |= token::return_type(lane).put(code);
        }
        self.text.expect(b')')?;
        Ok(types)
    }

    /// A number in square brackets.
    pub(super) fn bracketed(&mut self) -> Result<u32> {
        self.text.expect(b'[')?;
        let number = self.text.integer()?;
        self.text.expect(b']')?;
        Ok(number)
    }
}
