//! Tokens, and cutting text into them.

use crate::symbol::{Symbol, Symbols};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The end of the text, or of a directive's line.
    #[default]
    End,
    Word,
    /// Words that `::` joins.
    Path,
    Punctuation,
    Number,
    /// What `__LINE__` gives: a number that is unsigned without a suffix.
    Line,
    String,
    Character,
    /// A character that HLSL has no use for.
    Stray,
    /// In a macro's body: the parameter whose number is the symbol.
    Parameter,
    /// In an expansion: the end of the macro that the symbol names.
    MacroEnd,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Token {
    pub kind: Kind,
    pub starts_line: bool,
    pub follows_space: bool,
    /// It named a macro within that macro's own expansion, and so is never expanded.
    pub is_spent: bool,
    /// What a word or punctuation says.
    pub symbol: Symbol,
    /// Where it is in the text of all files; within a macro, where that was used.
    pub offset: u32,
    /// Where its own text is.
    pub spelled: u32,
    pub length: u32,
}

impl Token {
    pub fn text<'a>(&self, all: &'a str) -> &'a str {
        &all[self.spelled as usize..][..self.length as usize]
    }
}

/// A position in one file.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lexer {
    pub position: usize,
    pub end: usize,
    pub at_line_start: bool,
    /// The start of a comment that runs to the end of the file.
    pub open_comment: Option<u32>,
}

const WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
        byte += 1;
    }
    table
};

#[inline]
fn skip(bytes: &[u8], from: usize, test: impl Fn(u8) -> bool) -> usize {
    bytes
        .get(from..)
        .and_then(|rest| rest.iter().position(|&byte| !test(byte)))
        .map_or(bytes.len(), |count| from + count)
}

fn number_end(bytes: &[u8], start: usize) -> usize {
    let digits = |from| skip(bytes, from, |byte| byte.is_ascii_digit());
    let mut end = digits(start);
    // `1.xxx` is a swizzle of an integer.
    if let [b'.', rest @ ..] = &bytes[end..]
        && !matches!(rest, [b'x' | b'r', ..])
    {
        end = digits(end + 1);
        if bytes[end..].starts_with(b"#IN") || bytes[end..].starts_with(b"#QNAN") {
            end += 1;
        }
    }
    if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = bytes[end..] {
        end += 2;
    }
    skip(bytes, end, |byte| WORD[usize::from(byte)])
}

#[inline]
fn path_end(bytes: &[u8], mut end: usize) -> usize {
    while let [b':', b':', b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] = bytes[end..] {
        end = skip(bytes, end + 2, |byte| WORD[usize::from(byte)]);
    }
    end
}

fn punctuation(rest: &[u8]) -> (Symbol, usize) {
    let or_assign = |plain, assigning, length: usize| match rest.get(length) {
        Some(b'=') => (assigning, length + 1),
        _ => (plain, length),
    };
    match rest {
        [b'(', ..] => (Symbol::OPEN, 1),
        [b')', ..] => (Symbol::CLOSE, 1),
        [b'[', ..] => (Symbol::OPEN_SQUARE, 1),
        [b']', ..] => (Symbol::CLOSE_SQUARE, 1),
        [b'{', ..] => (Symbol::OPEN_CURLY, 1),
        [b'}', ..] => (Symbol::CLOSE_CURLY, 1),
        [b',', ..] => (Symbol::COMMA, 1),
        [b';', ..] => (Symbol::SEMICOLON, 1),
        [b'.', ..] => (Symbol::DOT, 1),
        [b'?', ..] => (Symbol::QUESTION, 1),
        [b'~', ..] => (Symbol::TILDE, 1),
        [b':', b':', ..] => (Symbol::COLONS, 2),
        [b':', ..] => (Symbol::COLON, 1),
        [b'#', b'#', ..] => (Symbol::PASTE, 2),
        [b'#', ..] => (Symbol::HASH, 1),
        [b'+', b'+', ..] => (Symbol::INCREMENT, 2),
        [b'-', b'-', ..] => (Symbol::DECREMENT, 2),
        [b'&', b'&', ..] => (Symbol::AND, 2),
        [b'|', b'|', ..] => (Symbol::OR, 2),
        [b'<', b'<', ..] => or_assign(Symbol::SHIFT_LEFT, Symbol::SHIFT_LEFT_ASSIGN, 2),
        [b'>', b'>', ..] => or_assign(Symbol::SHIFT_RIGHT, Symbol::SHIFT_RIGHT_ASSIGN, 2),
        [b'<', ..] => or_assign(Symbol::LESS, Symbol::LESS_EQUAL, 1),
        [b'>', ..] => or_assign(Symbol::GREATER, Symbol::GREATER_EQUAL, 1),
        [b'=', ..] => or_assign(Symbol::ASSIGN, Symbol::EQUAL, 1),
        [b'!', ..] => or_assign(Symbol::NOT, Symbol::NOT_EQUAL, 1),
        [b'*', ..] => or_assign(Symbol::STAR, Symbol::STAR_ASSIGN, 1),
        [b'/', ..] => or_assign(Symbol::SLASH, Symbol::SLASH_ASSIGN, 1),
        [b'%', ..] => or_assign(Symbol::PERCENT, Symbol::PERCENT_ASSIGN, 1),
        [b'+', ..] => or_assign(Symbol::PLUS, Symbol::PLUS_ASSIGN, 1),
        [b'-', ..] => or_assign(Symbol::MINUS, Symbol::MINUS_ASSIGN, 1),
        [b'&', ..] => or_assign(Symbol::AMPERSAND, Symbol::AMPERSAND_ASSIGN, 1),
        [b'^', ..] => or_assign(Symbol::CARET, Symbol::CARET_ASSIGN, 1),
        [b'|', ..] => or_assign(Symbol::BAR, Symbol::BAR_ASSIGN, 1),
        _ => (Symbol::NONE, 0),
    }
}

/// The end of the quoted text that starts at `start`, if it ends on its line.
fn quoted_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut position = start + 1;
    loop {
        position += match bytes.get(position..)? {
            [] | [b'\n', ..] => return None,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', ..] => 2,
            [byte, ..] if *byte == bytes[start] => return Some(position + 1),
            _ => 1,
        };
    }
}

/// The line feed that ends a `//` comment. A backslash continues one, unless the line was not UTF-8
/// and ends outside ASCII: then it is the second half of a character in Shift JIS, GBK or Big5.
fn comment_end(bytes: &[u8], mut position: usize) -> usize {
    while let Some(end) = memchr::memchr(b'\n', &bytes[position..]).map(|length| position + length)
    {
        let continued =
            bytes[..end].strip_suffix(b"\\").or_else(|| bytes[..end].strip_suffix(b"\\\r"));
        let is_foreign =
            || memchr::memmem::find(&bytes[position..end], "\u{fffd}".as_bytes()).is_some();
        if continued.is_none_or(|line| line.last() >= Some(&0x80) && is_foreign()) {
            return end;
        }
        position = end + 1;
    }
    bytes.len()
}

impl Lexer {
    pub fn new(range: std::ops::Range<usize>) -> Self {
        Self { position: range.start, end: range.end, at_line_start: true, open_comment: None }
    }

    /// Passes over spaces and comments, and over line ends unless `stays_in_line`.
    #[inline]
    pub fn skip_space(&mut self, all: &str, stays_in_line: bool) {
        let bytes = &all.as_bytes()[..self.end];
        loop {
            self.position = skip(bytes, self.position, |byte| byte == b' ');
            self.position = match bytes[self.position..] {
                [b'\n', ..] if stays_in_line => return,
                [b'\n', ..] => {
                    self.at_line_start = true;
                    self.position + 1
                }
                [b'\t' | b'\r' | 0 | 0x0b | 0x0c | 0x1a, ..] => self.position + 1,
                [b'\\', b'\n', ..] => self.position + 2,
                [b'\\', b'\r', b'\n', ..] => self.position + 3,
                [b'/', b'/', ..] => comment_end(bytes, self.position),
                [b'/', b'*', ..] => self.block_comment_end(bytes),
                _ => return,
            };
        }
    }

    fn block_comment_end(&mut self, bytes: &[u8]) -> usize {
        let body = &bytes[self.position + 2..];
        let slash = memchr::memchr_iter(b'/', body).find(|&at| at > 0 && body[at - 1] == b'*');
        self.open_comment = slash.is_none().then_some(self.position as u32);
        slash.map_or(bytes.len(), |slash| self.position + slash + 3)
    }

    /// Passes over the rest of a line without making tokens.
    pub fn skip_line(&mut self, all: &str) {
        let bytes = &all.as_bytes()[..self.end];
        loop {
            self.position =
                skip(bytes, self.position, |byte| !matches!(byte, b'\n' | b'/' | b'"' | b'\\'));
            let before = self.position;
            self.skip_space(all, true);
            match bytes.get(self.position) {
                None | Some(b'\n') => return,
                Some(b'"') => {
                    self.position = quoted_end(bytes, self.position).unwrap_or(self.position + 1);
                }
                Some(_) if self.position == before => self.position += 1,
                Some(_) => {}
            }
        }
    }

    #[inline(always)]
    pub fn next(&mut self, all: &str, symbols: &mut Symbols, stays_in_line: bool) -> Token {
        let before = self.position;
        self.skip_space(all, stays_in_line);
        let bytes = &all.as_bytes()[..self.end];
        let start = self.position;
        let (kind, symbol, end) = match bytes[start..] {
            [] | [b'\n', ..] => (Kind::End, Symbol::NONE, start),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                (Kind::Number, Symbol::NONE, number_end(bytes, start))
            }
            [byte, ..] if WORD[usize::from(byte)] => {
                let end = skip(bytes, start, |byte| WORD[usize::from(byte)]);
                let last = path_end(bytes, end);
                (
                    if last == end { Kind::Word } else { Kind::Path },
                    symbols.intern(&all[start..last]),
                    last,
                )
            }
            [b':', b':', ..] if path_end(bytes, start) > start => {
                let end = path_end(bytes, start);
                (Kind::Path, symbols.intern(&all[start..end]), end)
            }
            [quote @ (b'"' | b'\''), ..] => match quoted_end(bytes, start) {
                Some(end) => {
                    (if quote == b'"' { Kind::String } else { Kind::Character }, Symbol::NONE, end)
                }
                None => (Kind::Stray, Symbol::NONE, start + 1),
            },
            _ => match punctuation(&bytes[start..]) {
                (_, 0) => (Kind::Stray, Symbol::NONE, all.ceil_char_boundary(start + 1)),
                (symbol, length) => (Kind::Punctuation, symbol, start + length),
            },
        };
        self.position = end;
        Token {
            kind,
            starts_line: std::mem::take(&mut self.at_line_start),
            follows_space: start > before,
            is_spent: false,
            symbol,
            offset: start as u32,
            spelled: start as u32,
            length: (end - start) as u32,
        }
    }
}
