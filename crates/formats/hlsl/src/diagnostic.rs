//! Turns faults into messages with lines, ranges and notes.

use crate::fault::{At, Fault, Spot};
use crate::source::Sources;
use crate::syntax::Tree;
use crate::token::Token;
use dxshift_interface::{Diagnostic, Severity, SourcePlace};
use std::ops::Range;

/// How many of the includes that led to a place are shown.
const MOST_INCLUDES: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Reporter<'a> {
    pub sources: &'a Sources,
    pub syntax: &'a Tree,
}

impl Reporter<'_> {
    pub fn diagnostic(self, severity: Severity, fault: &Fault) -> Diagnostic {
        let diagnostic = Diagnostic::new(severity, fault.code.number(), fault.message.clone());
        let Some((offset, spelled)) = self.sources.offsets(fault.spot) else { return diagnostic };
        let mut notes = Vec::new();
        if spelled != offset {
            notes.extend(self.note("in this macro", spelled));
        }
        let includer = |&offset: &u32| {
            self.sources.files[self.sources.file_index(offset as usize)?].included_at
        };
        let includes = std::iter::successors(Some(offset), includer).skip(1).take(MOST_INCLUDES);
        notes.extend(includes.filter_map(|offset| self.note("included here", offset)));
        let range = match fault.spot {
            Spot::Token(at) => self.range_of(at),
            _ => self.range_at(offset),
        };
        diagnostic.with_place(self.place(offset, range)).with_notes(notes)
    }

    fn note(self, message: &str, offset: u32) -> Option<Diagnostic> {
        let place = self.place(offset, offset..self.end_of_word(offset))?;
        Some(Diagnostic::new(Severity::Note, 0, message.into()).with_place(Some(place)))
    }

    /// The end of the word at an offset, or of the one character there.
    fn end_of_word(self, offset: u32) -> u32 {
        let rest = self.sources.text.as_bytes().get(offset as usize..).unwrap_or_default();
        let length =
            rest.iter().take_while(|&&it| it.is_ascii_alphanumeric() || it == b'_').count();
        offset + length.max(1) as u32
    }

    /// Where a token ends. All that a macro gives ends with that macro's name.
    fn end_of(self, token: &Token) -> u32 {
        if token.offset == token.spelled {
            token.offset + token.length
        } else {
            self.end_of_word(token.offset)
        }
    }

    /// The text of the expression that a token stands for.
    fn range_of(self, at: At) -> Range<u32> {
        let span = self.syntax.span_of(at);
        let tokens = &self.sources.tokens;
        tokens[span.start.0 as usize].offset..self.end_of(&tokens[span.end.0 as usize - 1])
    }

    /// The same for the origin of an instruction, or for a place in a directive.
    fn range_at(self, offset: u32) -> Range<u32> {
        match self.sources.tokens.iter().position(|token| token.offset == offset) {
            Some(index) => self.range_of(At(index as u32)),
            None => offset..self.end_of_word(offset),
        }
    }

    /// Of the range, only what lies on the place's line counts.
    fn place(self, offset: u32, range: Range<u32>) -> Option<SourcePlace> {
        let mut place = self.sources.place(offset)?;
        let bytes_before = offset.saturating_sub(range.start) as usize;
        let bytes_after = range.end.saturating_sub(offset) as usize;
        // A range that goes on from an earlier line starts after this one's indentation.
        let before = place.before.trim_start();
        let first = before.len().saturating_sub(bytes_before);
        let leading = before.char_indices().filter(|&(index, _)| index >= first).count();
        let following =
            place.after.char_indices().filter(|&(index, _)| index < bytes_after).count();
        place.columns = place.column - leading as u32..place.column + following.max(1) as u32;
        Some(place)
    }
}
