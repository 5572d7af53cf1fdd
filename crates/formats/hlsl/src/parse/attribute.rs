//! Attributes of functions and statements.

use super::Parser;
use crate::fault::{Result, require};
use crate::symbol::Symbol;
use crate::tree::{Attribute, List, Unrolling};
use dxshift_ir::Hint;

/// Pairs that contradict each other.
const OPPOSITES: [[&str; 2]; 6] = [
    ["loop", "unroll"],
    ["fastopt", "unroll"],
    ["branch", "flatten"],
    ["call", "flatten"],
    ["forcecase", "flatten"],
    ["forcecase", "branch"],
];

impl Parser<'_> {
    #[inline]
    pub(super) fn attributes(&mut self) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.take(Symbol::OPEN_SQUARE) {
            let (name, at) = self.expect_name()?;
            let mark = self.operands.len();
            if self.symbol() == Symbol::OPEN {
                require!(
                    self.ahead(1).symbol != Symbol::CLOSE,
                    self.at(),
                    3000,
                    "syntax error: unexpected token ')'"
                );
                self.arguments()?;
            }
            let is_new = attributes.iter().all(|known: &Attribute| known.name != name);
            require!(
                is_new && attributes.len() < 64,
                at,
                3524,
                "duplicate attribute {}",
                self.name(name)
            );
            attributes.push(Attribute {
                name,
                at,
                arguments: List::of(&self.operands[mark..], &mut self.program.operands),
            });
            self.operands.truncate(mark);
            self.expect(Symbol::CLOSE_SQUARE)?;
        }
        for [a, b] in OPPOSITES.into_iter().filter(|_| attributes.len() > 1) {
            let has_both = self
                .find_attribute(&attributes, a)
                .and(self.find_attribute(&attributes, b))
                .is_some();
            require!(
                !has_both,
                attributes[0].at,
                3524,
                "can't use {a} and {b} attributes together"
            );
        }
        Ok(attributes)
    }

    pub(super) fn find_attribute<'b>(
        &self,
        attributes: &'b [Attribute],
        name: &str,
    ) -> Option<&'b Attribute> {
        attributes.iter().find(|attribute| self.name(attribute.name).eq_ignore_ascii_case(name))
    }

    /// The wish for an `if` or a `switch`.
    pub(super) fn hint(&self, attributes: &[Attribute]) -> Hint {
        let has = |name| self.find_attribute(attributes, name).is_some();
        if has("flatten") {
            Hint::Straighten
        } else if has("branch") || has("forcecase") || has("call") {
            Hint::Keep
        } else {
            Hint::None
        }
    }

    pub(super) fn unrolling(&mut self, attributes: &[Attribute]) -> Result<Unrolling> {
        let Some(unroll) = self.find_attribute(attributes, "unroll") else {
            let keeps = self
                .find_attribute(attributes, "loop")
                .or(self.find_attribute(attributes, "fastopt"))
                .is_some();
            return Ok(if keeps { Unrolling::Never } else { Unrolling::Open });
        };
        let most = match *self.program.operands(unroll.arguments) {
            [most] => self
                .integer(most)?
                .and_then(|most| u32::try_from(most).ok())
                .filter(|&most| most > 0),
            _ => None,
        };
        Ok(Unrolling::Always(most))
    }
}
