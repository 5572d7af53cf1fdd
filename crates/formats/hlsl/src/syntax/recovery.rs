//! Going on after an error.

use super::{Parser, Span};
use crate::fault::{At, Result};
use crate::symbol::Symbol;
use crate::token::Kind;

impl Parser<'_> {
    /// Runs `parse` on a statement or declaration. After an error it notes that, passes over the
    /// tokens, and gives them.
    #[inline]
    pub(super) fn recovering(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Option<Span>> {
        let start = self.at();
        let depth = self.scopes.depth();
        let Err(fault) = parse(self) else { return Ok(None) };
        if !self.has_given_up {
            self.faults.note(fault);
        }
        self.faults.go_on()?;
        self.scopes.close_to(depth);
        self.is_half_closed = false;
        self.constructed = None;
        self.skip_statement(start);
        Ok(Some(self.span_from(start)))
    }

    /// With a brace too many or too few, what follows would be read in the wrong place.
    fn has_balanced_braces(&self) -> bool {
        let count = |symbol| self.tokens.iter().filter(|token| token.symbol == symbol).count();
        count(Symbol::OPEN_CURLY) == count(Symbol::CLOSE_CURLY)
    }

    /// Passes over the statement or declaration at `start`, and at least up to the current token.
    #[cold]
    fn skip_statement(&mut self, start: At) {
        let error = std::mem::replace(&mut self.position, start.0 as usize);
        if self.has_given_up || self.tokens[error].kind == Kind::End || !self.has_balanced_braces()
        {
            self.has_given_up = true;
            self.position = self.tokens.len() - 1;
            return;
        }
        // Words follow the last brace of these, and belong to them.
        let mut ends_with_brace = true;
        let mut braces = 0_usize;
        let mut header_brackets = 0_usize;
        loop {
            let symbol = self.symbol();
            let closes_outer = symbol == Symbol::CLOSE_CURLY && braces == 0;
            if self.token().kind == Kind::End || closes_outer && self.at() > start {
                return;
            }
            self.advance();
            match symbol {
                Symbol::OPEN_CURLY => braces += 1,
                Symbol::CLOSE_CURLY => {
                    braces = braces.saturating_sub(1);
                    header_brackets = 0;
                }
                _ if braces > 0 => continue,
                Symbol::DO
                | Symbol::STRUCT
                | Symbol::CLASS
                | Symbol::INTERFACE
                | Symbol::TYPEDEF => {
                    ends_with_brace = false;
                }
                // The header of a `for` has semicolons of its own.
                Symbol::FOR if self.take(Symbol::OPEN) => header_brackets += 1,
                Symbol::OPEN if header_brackets > 0 => header_brackets += 1,
                Symbol::CLOSE => header_brackets = header_brackets.saturating_sub(1),
                _ => {}
            }
            let is_end = match symbol {
                Symbol::SEMICOLON => header_brackets == 0,
                Symbol::CLOSE_CURLY => braces == 0 && ends_with_brace,
                _ => false,
            };
            let goes_on = matches!(self.symbol(), Symbol::ELSE | Symbol::COMMA);
            if is_end && !goes_on && self.position > error {
                return;
            }
        }
    }

    /// Passes over braces with all that is between them.
    pub(super) fn skip_braces(&mut self) -> Result<()> {
        self.expect(Symbol::OPEN_CURLY)?;
        let mut depth = 1_usize;
        while depth > 0 {
            match self.symbol() {
                _ if self.token().kind == Kind::End => return Err(self.unexpected()),
                Symbol::OPEN_CURLY => depth += 1,
                Symbol::CLOSE_CURLY => depth -= 1,
                _ => {}
            }
            self.advance();
        }
        Ok(())
    }

    /// Reads an opening brace, and runs `item` up to the closing one.
    #[inline]
    pub(super) fn in_braces(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(Symbol::OPEN_CURLY)?;
        while !self.take(Symbol::CLOSE_CURLY) && !self.has_given_up {
            item(self)?;
        }
        Ok(())
    }
}
