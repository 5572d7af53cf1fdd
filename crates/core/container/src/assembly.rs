//! What the assembly languages of both token formats share.

use crate::Cursor;
use crate::cursor::{float, with_sign};
use dxshift_interface::{Result, error};

/// The lane that a letter of a swizzle or a mask names.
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
        let [stage, b's' | b'S', b'_' | b'.', b'0'..=b'9', ..] = self.bytes() else { return false };
        b"pvghdc".contains(&stage.to_ascii_lowercase())
    }

    /// Takes a dot and its letters if they are next. Gives the swizzle, with its last lane
    /// repeated, and their number.
    pub fn swizzle(&mut self) -> Result<Option<(u8, usize)>> {
        if !self.take(b'.') {
            return Ok(None);
        }
        self.require("one to four of x, y, z and w", |ahead| {
            let letters = ahead.take_while(|byte| byte.is_ascii_alphanumeric()).as_bytes();
            if letters.len() > 4 {
                return None;
            }
            let last = letters.last()?;
            let mut swizzle = 0;
            for at in 0..4 {
                swizzle |= lane(*letters.get(at).unwrap_or(last))? << (2 * at);
            }
            Some(Some((swizzle, letters.len())))
        })
    }

    /// Takes a dot and its letters if they are next, as the lanes that a destination writes.
    pub fn mask(&mut self) -> Result<Option<u8>> {
        if !self.take(b'.') {
            return Ok(None);
        }
        self.name("some of x, y, z and w, in that order", |letters| {
            let mut mask = 0_u8;
            for letter in letters.bytes() {
                let lane = lane(letter)?;
                // This lane, or a later one, was named already.
                if mask >> lane != 0 {
                    return None;
                }
                mask |= 1 << lane;
            }
            (mask != 0).then_some(Some(mask))
        })
    }

    /// Takes a literal of 32 bits. Hexadecimal digits are its bits; a whole number is a float only
    /// if `is_float`.
    pub fn literal(&mut self, is_float: bool) -> Result<u32> {
        self.require("a number of 32 bits", |ahead| {
            let is_negative = ahead.minus();
            let numeral = ahead.numeral();
            let whole = match numeral.as_bytes() {
                [b'0', b'x' | b'X', ..] => u32::from_str_radix(&numeral[2..], 16).ok()?,
                digits if !is_float && digits.iter().all(u8::is_ascii_digit) => {
                    numeral.parse().ok()?
                }
                _ => {
                    return Some(with_sign(float(numeral)?, is_negative).to_bits());
                }
            };
            Some(if is_negative { whole.wrapping_neg() } else { whole })
        })
    }
}
