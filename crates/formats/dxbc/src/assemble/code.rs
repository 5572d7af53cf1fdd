//! Mnemonics and instructions.

use super::Parser;
use super::operand::Role;
use crate::encode::{self, Encoder, INSTRUCTION_WORDS};
use crate::listing::code::PADDING_NOTE;
use crate::names::{Dimension, ReturnType, controls};
use crate::{Kind, Opcode};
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

static OPCODES: LazyLock<HashMap<String, Opcode>> = LazyLock::new(|| {
    let names = Opcode::ALL.iter().map(|&opcode| (opcode.name(), opcode)).chain(ALIASES);
    names.map(|(name, opcode)| (name.to_ascii_lowercase(), opcode)).collect()
});

/// The opcode with the longest name that starts a word, and the rest of the word.
pub(super) fn mnemonic(word: &str) -> Option<(Opcode, &str)> {
    let mut lower = Name::new(word);
    lower.make_ascii_lowercase();
    let mut name = Some(lower.as_str()).filter(|name| name.len() <= LONGEST)?;
    loop {
        match OPCODES.get(name) {
            Some(&opcode) => return Some((opcode, &word[name.len()..])),
            None => name = name.rsplit_once('_')?.0,
        }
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
        find(suffix).inspect(|_| self.rest = &self.rest[1 + suffix.len()..])
    }

    /// Takes all that are next of those with these names, and gives their bits together.
    pub fn bits(&mut self, known: &[(&str, u32)]) -> u32 {
        let find = |suffix: &str| {
            known.iter().find(|row| suffix.eq_ignore_ascii_case(row.0)).map(|row| row.1)
        };
        std::iter::from_fn(|| self.take(find)).fold(0, |bits, bit| bits | bit)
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
    match opcode {
        Opcode::Sync => &[("sat", 4), ("uglobal", 8), ("ugroup", 4), ("g", 2), ("t", 1)],
        Opcode::ResInfo => {
            &[("sat", controls::SATURATE), ("indexable", 0), ("rcpfloat", 1), ("uint", 2)]
        }
        Opcode::SampleInfo => &[("sat", controls::SATURATE), ("indexable", 0), ("uint", 1)],
        _ if opcode.destinations() == 0 => &[],
        _ => &[("sat", controls::SATURATE), ("aoffimmi", 0), ("indexable", 0)],
    }
}

impl<'a> Parser<'a> {
    pub(super) fn operation(&mut self, opcode: Opcode, mut suffixes: Suffixes<'a>) -> Result<()> {
        let (place, mut controls, mut extensions) = (suffixes.place, 0, [0; 3]);
        let line = self.text.line();
        if opcode.has_test() {
            let find = |suffix: &str| {
                ["z", "nz"].iter().position(|test| suffix.eq_ignore_ascii_case(test))
            };
            let test = suffixes
                .take(find)
                .ok_or_else(|| error!(Invalid, "{opcode} needs _z or _nz").at(place))?;
            controls = test as u32 * controls::NOT_ZERO;
        }
        loop {
            controls |= suffixes.bits(known_suffixes(opcode));
            suffixes.end(opcode)?;
            suffixes = Suffixes { rest: "", place };
            match self.text.peek() {
                Some(b'[') => controls |= self.precise_lanes()? << controls::PRECISE_SHIFT,
                Some(b'(') => {
                    let token = self.extension()?;
                    extensions[token as usize % 4 - 1] = token;
                }
                Some(b'_') => suffixes.rest = self.text.word(),
                _ => break,
            }
        }
        let (start, mut first_source) = (self.code.begin(opcode, controls, &extensions), None);
        if opcode == Opcode::InterfaceCall {
            let interface = self.operand(Role::Interface)?;
            let function = self.bracketed()?;
            self.code.words.push(function);
            self.code.operand(&interface);
        }
        for (position, &kind) in
            opcode.operands().iter().enumerate().filter(|_| opcode != Opcode::InterfaceCall)
        {
            if position > 0 {
                self.text.expect(b',')?;
            }
            // FXC lists the coordinates of these as integers.
            let is_gather =
                matches!(opcode.without_feedback(), Opcode::Gather4Po | Opcode::Gather4PoC);
            let kind =
                if is_gather && position == opcode.destinations() { Kind::Int } else { kind };
            let role = if position < opcode.destinations() {
                Role::Destination
            } else {
                Role::Source(kind)
            };
            let operand = self.operand(role)?;
            first_source = first_source.or((role != Role::Destination).then(|| operand.file()));
            self.code.operand(&operand);
        }
        match line.split_once(PADDING_NOTE) {
            Some((_, words)) => {
                let mut words = Cursor::new(words, 0);
                self.code.words.extend(std::iter::from_fn(|| words.integer().ok()));
            }
            None => self.code.words.extend(encode::padding(opcode, extensions, first_source)),
        }
        self.end(start, place)
    }

    /// FXC's `printf` and `errorf`, whose text has unescaped quotes and runs to the line's last
    /// one.
    pub(super) fn message(&mut self, id: u32) -> Result<()> {
        self.text.expect(b'"')?;
        let Some((text, _)) = self.text.line().rsplit_once('"') else {
            return Err(self.text.expected("a closing quote"));
        };
        text.chars().chain(['"']).for_each(|_| self.text.skip_character());
        let (mut bytes, mut rest) = (Vec::new(), text.bytes());
        while let Some(byte) = rest.next() {
            let escaped = |letter| {
                b"\n\r\t\x08"
                    .iter()
                    .zip(b"nrtb")
                    .find(|it| *it.1 == letter)
                    .map_or(letter, |it| *it.0)
            };
            bytes.push(if byte == b'\\' { rest.next().map_or(byte, escaped) } else { byte });
        }
        let (mut operands, mut count) = (Encoder::default(), 0);
        while self.text.take(b',') {
            operands.operand(&self.operand(Role::Source(Kind::Any))?);
            count += 1;
        }
        let mut words =
            [&[id, 1, bytes.len() as u32, count, operands.words.len() as u32], &operands.words[..]]
                .concat();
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
        let mut lanes = 15;
        if self.text.take(b'(') {
            let add =
                |lanes, letter: char| Some(lanes | 1 << "xyzw".find(letter.to_ascii_lowercase())?);
            lanes = self
                .text
                .name("some of x, y, z and w", |letters| letters.chars().try_fold(0, add))?;
            self.text.expect(b')')?;
        }
        self.text.expect(b']').map(|()| lanes)
    }

    /// Texel offsets, a resource's shape, or its return types.
    fn extension(&mut self) -> Result<u32> {
        let mut ahead = self.text;
        ahead.expect(b'(')?;
        let token = if let Some(dimension) =
            ahead.attempt(|ahead| Dimension::from_name(ahead.word()))
        {
            let has_stride = ahead.take(b',') && ahead.take_word("stride") && ahead.take(b'=');
            encode::resource_shape(dimension, if has_stride { ahead.integer_to(0xfff)? } else { 0 })
        } else if matches!(ahead.peek(), Some(b'-' | b'0'..=b'9')) {
            let mut offsets = [0; 3];
            for offset in &mut offsets {
                let in_range = |offset: &i32| (-8..8).contains(offset);
                *offset = ahead.require("an offset from -8 to 7", |it| {
                    Some(it.literal(false).ok()? as i32).filter(in_range)
                })?;
                ahead.take(b',');
            }
            encode::texel_offsets(offsets)
        } else {
            return self.return_types().map(encode::return_types);
        };
        self.text = ahead;
        self.text.expect(b')').map(|()| token)
    }

    /// `(float,float,float,float)`.
    pub(super) fn return_types(&mut self) -> Result<u32> {
        let mut types = 0;
        for (lane, opening) in [b'(', b',', b',', b','].into_iter().enumerate() {
            self.text.expect(opening)?;
            let code =
                self.text.require("a resource's dimension or return type", |ahead| match ahead
                    .take_while(|byte| byte.is_ascii_alphabetic() || b"<>?".contains(&byte))
                {
                    "?" => Some(0),
                    name => ReturnType::from_name(name).map(|known| known as u32),
                })?;
            types |= code << (4 * lane);
        }
        self.text.expect(b')').map(|()| types)
    }

    /// A number in square brackets.
    pub(super) fn bracketed(&mut self) -> Result<u32> {
        self.text.expect(b'[')?;
        let number = self.text.integer()?;
        self.text.expect(b']').map(|()| number)
    }
}
