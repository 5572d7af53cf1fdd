//! Attributes of functions and statements.

use super::Checker;
use crate::fault::{Result, fault, require};
use crate::syntax::{self, Name, StatementKind};
use crate::tree::{Attribute, List, Unrolling};
use dxshift_ir::Hint;

const MOST_ATTRIBUTES: usize = 64;

/// Pairs that contradict each other.
const OPPOSITES: [[&str; 2]; 6] = [
    ["loop", "unroll"],
    ["fastopt", "unroll"],
    ["branch", "flatten"],
    ["call", "flatten"],
    ["forcecase", "flatten"],
    ["forcecase", "branch"],
];

impl Checker<'_> {
    /// Nothing depends on an attribute here, so after an error there are none.
    #[inline]
    pub(super) fn attributes(&mut self, stated: syntax::List<syntax::Attribute>) -> Vec<Attribute> {
        if stated.is_empty() {
            return Vec::new();
        }
        let mark = self.operands.len();
        let attributes = self.checked_attributes(&self.syntax[stated]);
        self.operands.truncate(mark);
        self.reported(attributes).unwrap_or_default()
    }

    fn checked_attributes(&mut self, stated: &[syntax::Attribute]) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::<Attribute>::new();
        for &syntax::Attribute { name: Name { symbol: name, at }, arguments } in stated {
            let mark = self.push_arguments(arguments)?;
            let is_new = attributes.iter().all(|known| known.name != name);
            require!(
                is_new && attributes.len() < MOST_ATTRIBUTES,
                at,
                ConflictingAttributes,
                "duplicate attribute {}",
                self.name(name)
            );
            let arguments = List::of(&self.operands[mark..], &mut self.program.operands);
            attributes.push(Attribute { name, at, arguments });
        }
        if attributes.len() > 1 {
            for [a, b] in OPPOSITES {
                let has_both =
                    self.has_attribute(&attributes, a) && self.has_attribute(&attributes, b);
                require!(
                    !has_both,
                    attributes[0].at,
                    ConflictingAttributes,
                    "can't use {a} and {b} attributes together"
                );
            }
        }
        Ok(attributes)
    }

    fn find_attribute<'b>(&self, attributes: &'b [Attribute], name: &str) -> Option<&'b Attribute> {
        attributes.iter().find(|attribute| self.name(attribute.name).eq_ignore_ascii_case(name))
    }

    fn has_attribute(&self, attributes: &[Attribute], name: &str) -> bool {
        self.find_attribute(attributes, name).is_some()
    }

    /// Warns of the attributes that mean nothing before a statement of this kind.
    pub(super) fn warn_of_unknown(&mut self, attributes: &[Attribute], kind: &StatementKind) {
        let known: &[&str] = match kind {
            StatementKind::If(..) => &["branch", "flatten"],
            StatementKind::Switch(..) => &["branch", "flatten", "forcecase", "call"],
            StatementKind::Loop(_) => &["loop", "unroll", "fastopt", "allow_uav_condition"],
            _ => &[],
        };
        for attribute in attributes {
            let name = self.name(attribute.name);
            if !known.iter().any(|known| known.eq_ignore_ascii_case(name)) {
                self.faults.warn(fault!(
                    attribute.at,
                    UnknownAttribute,
                    "unknown attribute {name}, or attribute invalid for this statement"
                ));
            }
        }
    }

    /// The wish for an `if` or a `switch`.
    pub(super) fn hint(&self, attributes: &[Attribute]) -> Hint {
        let has = |name| self.has_attribute(attributes, name);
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
            let keeps =
                self.has_attribute(attributes, "loop") || self.has_attribute(attributes, "fastopt");
            return Ok(if keeps { Unrolling::Never } else { Unrolling::Open });
        };
        let &[most] = self.program.operands(unroll.arguments) else {
            return Ok(Unrolling::Always(None));
        };
        let most = self.integer(most)?.and_then(|most| u32::try_from(most).ok());
        Ok(Unrolling::Always(most.filter(|&most| most > 0)))
    }
}
