//! Preprocessed tokens as text, with `#line` so that messages about it name the original lines.

use super::expand::quoted;
use crate::source::Sources;
use crate::token::Token;
use std::fmt::Write;

/// A gap of up to this many lines is filled with empty ones.
const BLANK_LINES: u32 = 8;

impl Sources {
    pub fn print(&self) -> String {
        let mut text = String::new();
        let mut pragmas = self.pragmas.iter().peekable();
        let mut file = None;
        let mut line = 0;
        let mut previous = Token::default();
        for (position, token) in self.tokens.iter().enumerate() {
            while let Some((_, pragma)) = pragmas.next_if(|pragma| pragma.0 <= position) {
                let _ = write!(text, "\n#pragma{}", self.text[pragma.clone()].trim_end());
                file = None;
            }
            let (name, number, _) = self.line_of(token.offset as usize).unwrap_or_default();
            if token.length == 0 {
                break;
            } else if file != Some(name) || number > line + BLANK_LINES {
                let _ = writeln!(text, "\n#line {number} {}", quoted(name));
                file = Some(name);
                line = number;
            } else if number > line {
                text.extend((line..number).map(|_| '\n'));
                line = number;
            } else if token.follows_space || previous.spelled + previous.length != token.spelled {
                text.push(' ');
            }
            text.push_str(token.text(&self.text));
            previous = *token;
        }
        text.trim_start_matches('\n').to_owned() + "\n"
    }
}
