//! What the assembly languages of both token formats share.

use crate::Cursor;
use crate::cursor::float;
use dxshift_interface::{Result, error};

fn lane(letter: u8) -> Option<u8> {
    Some(b"xyzwrgba".iter().position(|&own| own == letter.to_ascii_lowercase())? as u8 & 3)
}

impl Cursor<'_> {
    /// Goes to the next instruction, past the line numbers and offsets that FXC can list, and tells
    /// whether there is one.
    pub fn next_statement(&mut self) -> Result<bool> {
        while self.next_line() {
            let place = self.offset();
            match self.peek() {
                Some(b'#') if self.take(b'#') && self.take_word("line") => self.skip_line(),
                Some(b'#') => {
                    return Err(
                        error!(Unsupported, "the only directive in assembly is #line").at(place)
                    );
                }
                Some(b'0'..=b'9') => {
                    let start = *self;
                    while self.integer().is_ok() {}
                    if !self.take(b':') {
                        return Err(start.expected("an instruction"));
                    }
                }
                _ => return Ok(true),
            }
        }
        Ok(false)
    }

    /// Whether the name of a profile such as `ps_4_0` is next.
    pub fn is_at_profile(&mut self) -> bool {
        self.peek();
        matches!(self.bytes(), [stage, b's' | b'S', b'_' | b'.', b'0'..=b'9', ..] if b"pvghdc".contains(&(stage | 0x20)))
    }

    /// Takes a dot and its letters if they are next. Gives the swizzle, with its last lane
    /// repeated, and their number.
    pub fn swizzle(&mut self) -> Result<Option<(u8, usize)>> {
        if !self.take(b'.') {
            return Ok(None);
        }
        self.require("one to four of x, y, z and w", |ahead| {
            let letters = ahead.take_while(|byte| byte.is_ascii_alphanumeric()).as_bytes();
            let last = letters.last().filter(|_| letters.len() <= 4)?;
            let add =
                |swizzle, at| Some(swizzle | lane(*letters.get(at).unwrap_or(last))? << (2 * at));
            Some(Some(((0..4).try_fold(0, add)?, letters.len())))
        })
    }

    /// Takes a dot and its letters if they are next, as the lanes that a destination writes.
    pub fn mask(&mut self) -> Result<Option<u8>> {
        if !self.take(b'.') {
            return Ok(None);
        }
        self.name("some of x, y, z and w, in that order", |letters| {
            let add = |mask: u8, letter| {
                lane(letter).filter(|lane| mask >> lane == 0).map(|lane| mask | 1 << lane)
            };
            letters.bytes().try_fold(0, add).filter(|mask| *mask != 0).map(Some)
        })
    }

    /// Takes a literal of 32 bits. Hexadecimal digits are its bits; a whole number is a float only
    /// if `is_float`.
    pub fn literal(&mut self, is_float: bool) -> Result<u32> {
        self.require("a number of 32 bits", |ahead| {
            let (is_negative, numeral) = (ahead.minus(), ahead.numeral());
            let whole = match numeral.as_bytes() {
                [b'0', b'x' | b'X', ..] => u32::from_str_radix(&numeral[2..], 16).ok()?,
                digits if !is_float && digits.iter().all(u8::is_ascii_digit) => {
                    numeral.parse().ok()?
                }
                _ => {
                    return Some(
                        float::<f32>(numeral)?.abs().to_bits() | u32::from(is_negative) << 31,
                    );
                }
            };
            Some(if is_negative { whole.wrapping_neg() } else { whole })
        })
    }
}
