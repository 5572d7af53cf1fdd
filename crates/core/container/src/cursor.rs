//! Reading the small languages: assembly, root signatures and C arrays.

use dxshift_interface::{Error, Result, error};
use std::fmt::Display;

/// A position in a text. Each method first skips blanks and comments; errors name the byte.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    text: &'a str,
    position: usize,
    /// Whether a line's end is a blank. If not, only [`next_line`](Self::next_line) and commas pass
    /// it.
    pub crosses_lines: bool,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The magnitude of a float with this sign, also if it is a NaN.
pub(crate) fn with_sign(number: f32, is_negative: bool) -> f32 {
    number.copysign(if is_negative { -1.0 } else { 1.0 })
}

impl<'a> Cursor<'a> {
    /// A cursor at byte `position` of `text`.
    pub fn new(text: &'a str, position: usize) -> Self {
        Self { text, position, crosses_lines: false }
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    #[inline]
    fn skip(&mut self, crosses_lines: bool) {
        loop {
            self.position += match self.bytes() {
                // Most tokens start with one of these, so they are tested first.
                [b'0'..=b':' | b'<'..=b'~', ..] => return,
                [b' ' | b'\t' | b'\0' | 0x0b | 0x0c | 0x1a, ..] => 1,
                [b'\n' | b'\r', ..] if crosses_lines => 1,
                // Web pages leave no-break spaces, and joined files byte order marks.
                [0xc2, 0xa0, ..] => 2,
                [0xef, 0xbb, 0xbf, ..] => 3,
                [b'/', b'/', ..] => self.line().len(),
                [b';', ..] if !self.crosses_lines => self.line().len(),
                [b'/', b'*', rest @ ..] => {
                    self.text[self.position + 2..].find("*/").map_or(rest.len(), |at| at + 2) + 2
                }
                _ => return,
            };
        }
    }

    /// The text from here to the end of the line, comments included.
    pub fn line(&self) -> &'a str {
        let rest = &self.text[self.position..];
        &rest[..rest.bytes().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(rest.len())]
    }

    /// Passes one character, whatever it is.
    pub fn skip_character(&mut self) {
        self.position += self.text[self.position..].chars().next().map_or(0, char::len_utf8);
    }

    /// Goes to the end of the line.
    pub fn skip_line(&mut self) {
        self.position += self.line().len();
    }

    /// Goes to the next token, on whatever line, and tells whether there is one.
    #[inline]
    pub fn next_line(&mut self) -> bool {
        self.skip(true);
        self.position < self.text.len()
    }

    /// The first byte of the next token, unless the line or the text ends.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        self.skip(self.crosses_lines);
        self.bytes().first().copied().filter(|byte| !matches!(byte, b'\n' | b'\r'))
    }

    /// Where the next token starts.
    #[inline]
    pub fn offset(&mut self) -> usize {
        self.peek();
        self.position
    }

    /// Takes one character if it is next.
    #[inline]
    pub fn take(&mut self, symbol: u8) -> bool {
        if self.peek() != Some(symbol) {
            return false;
        }
        self.position += 1;
        // A list goes on after a comma, also on the next line.
        if symbol == b',' {
            self.skip(true);
        }
        true
    }

    /// Takes one character.
    #[inline]
    pub fn expect(&mut self, symbol: u8) -> Result<()> {
        if self.take(symbol) {
            Ok(())
        } else {
            Err(self.expected(format_args!("`{}`", char::from(symbol))))
        }
    }

    /// Takes the bytes that pass a test, which must pass only ASCII. There may be none.
    #[inline]
    pub fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a str {
        let start = self.offset();
        self.position += self.bytes().iter().take_while(|&&byte| test(byte)).count();
        &self.text[start..self.position]
    }

    /// Takes letters, digits and underscores. There may be none.
    #[inline]
    pub fn word(&mut self) -> &'a str {
        self.take_while(is_word_byte)
    }

    /// Takes a word if it is next, in any letter case.
    pub fn take_word(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let is_next = ahead.word().eq_ignore_ascii_case(word);
        if is_next {
            *self = ahead;
        }
        is_next
    }

    /// Runs `parse`, and stays where it was if that finds nothing.
    #[inline]
    pub fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = parse(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    /// Runs `parse`, and fails with what was expected if that finds nothing.
    #[inline]
    pub fn require<T>(
        &mut self,
        what: impl Display,
        parse: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Result<T> {
        self.attempt(parse).ok_or_else(|| self.expected(what))
    }

    /// Takes a word that `find` knows.
    pub fn name<T>(
        &mut self,
        what: impl Display,
        find: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T> {
        self.require(what, |ahead| find(ahead.word()))
    }

    /// Takes a decimal or hexadecimal number without a sign.
    #[inline]
    pub fn integer(&mut self) -> Result<u32> {
        self.name("a number below 2^32", |word| match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => u32::from_str_radix(&word[2..], 16).ok(),
            _ => word.parse().ok(),
        })
    }

    /// Takes a number from 0 to `most`.
    pub fn integer_to(&mut self, most: u32) -> Result<u32> {
        self.require(format_args!("a number from 0 to {most}"), |ahead| {
            ahead.integer().ok().filter(|it| *it <= most)
        })
    }

    /// Takes any sign, and tells whether it is a minus.
    pub fn minus(&mut self) -> bool {
        !self.take(b'+') && self.take(b'-')
    }

    /// Takes the characters of an integer or float without its sign, such as `1.5e-3f` or `1.#INF`.
    pub fn numeral(&mut self) -> &'a str {
        let start = self.offset();
        let is_part = |byte| is_word_byte(byte) || matches!(byte, b'.' | b'#');
        let head = self.take_while(is_part);
        // A sign belongs to the numeral only as that of an exponent.
        if head.ends_with(['e', 'E'])
            && !head.contains(['x', 'X'])
            && let [b'+' | b'-', b'0'..=b'9', ..] = self.bytes()
        {
            self.position += 1;
            self.take_while(is_part);
        }
        &self.text[start..self.position]
    }

    /// Takes a float with any sign.
    pub fn float(&mut self) -> Result<f32> {
        self.require("a number", |ahead| {
            let is_negative = ahead.minus();
            Some(with_sign(float(ahead.numeral())?, is_negative))
        })
    }

    /// An error at the next token, which is not `what`.
    #[cold]
    pub fn expected(&self, what: impl Display) -> Error {
        let mut ahead = *self;
        let offset = ahead.offset();
        let rest = ahead.line();
        let length = ahead.word().len().max(rest.chars().next().map_or(0, char::len_utf8));
        match &rest[..length.min(64)] {
            "" if offset == self.text.len() => {
                error!(Invalid, "expected {what}, but the text ends")
            }
            "" => error!(Invalid, "expected {what}, but the line ends"),
            found => error!(Invalid, "expected {what}, not `{}`", found.escape_debug()),
        }
        .at(offset)
    }
}

/// The value of a [`numeral`](Cursor::numeral), with Microsoft's spellings of infinity and NaN.
pub fn float<F: std::str::FromStr>(numeral: &str) -> Option<F> {
    // The C runtime pads these with zeros, as in `1.#INF00`.
    let special =
        numeral.split_once(".#").map(|(_, name)| name.trim_end_matches('0').to_ascii_uppercase());
    match special.as_deref() {
        Some("INF") => "inf".parse().ok(),
        Some("IND" | "QNAN" | "SNAN") => "nan".parse().ok(),
        _ => numeral
            .parse()
            .or_else(|_| numeral.strip_suffix(['f', 'F', 'l', 'L']).unwrap_or("").parse())
            .ok(),
    }
}
