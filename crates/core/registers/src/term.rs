//! Where the lanes of a value are.

use crate::Cell;
use std::ops::Deref;

const SIGN: u32 = 1 << 31;

/// A register, or the lack of one.
///
/// The order has no meaning: terms are sorted only to find the equal ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Home {
    /// As a source, numbers in the instruction. As a destination, none.
    #[default]
    Literal,
    /// A temporary.
    Temp(u32),
    /// An entry of [`Code::fixed`](crate::Code::fixed).
    Fixed(u32),
}

bitflags::bitflags! {
    /// What is done to a lane when it is read.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct Modifier: u8 {
        /// The float is negated, after its magnitude is taken.
        const NEGATE = 1;
        /// The float's magnitude is taken.
        const ABSOLUTE = 2;
        /// The integer is negated.
        const NEGATE_INTEGER = 4;
        /// The lane is a condition with the opposite sense. No instruction can read it like this.
        const NOT = 8;
        /// Both modifiers of floats.
const FLOAT = Self::NEGATE.bits() | Self::ABSOLUTE.bits();
    }
}

/// Thirty-two bits that an instruction can read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    /// The register.
    pub home: Home,
    /// The lane of the register, or the bits of a literal.
    pub lane: u32,
    /// Always empty for a literal.
    pub modifier: Modifier,
}

impl Term {
    /// A lane of a register.
    #[inline]
    pub const fn new(home: Home, lane: u32) -> Self {
        Self { home, lane, modifier: Modifier::empty() }
    }

    /// A literal.
    #[inline]
    pub const fn literal(bits: u32) -> Self {
        Self::new(Home::Literal, bits)
    }

    /// A literal float.
    #[inline]
    pub const fn float(number: f32) -> Self {
        Self::literal(number.to_bits())
    }

    /// The bits, if it is a literal.
    #[inline]
    pub fn bits(self) -> Option<u32> {
        (self.home == Home::Literal).then_some(self.lane)
    }

    /// The lane of a temporary that it is, if it is one without a modifier.
    #[inline]
    pub fn cell(self) -> Option<Cell> {
        match self.home {
            Home::Temp(temp) if self.modifier.is_empty() => {
                Some(Cell::new(temp, self.lane as usize))
            }
            _ => None,
        }
    }

    /// With one more modifier applied after its own, which are of the same type.
    #[inline]
    #[must_use]
    pub fn modified(self, modifier: Modifier) -> Self {
        match (self.home, modifier) {
            (Home::Literal, Modifier::NEGATE) => Self::literal(self.lane ^ SIGN),
            (Home::Literal, Modifier::ABSOLUTE) => Self::literal(self.lane & !SIGN),
            (Home::Literal, Modifier::NEGATE_INTEGER) => Self::literal(self.lane.wrapping_neg()),
            // The magnitude forgets an earlier negation; two negations cancel.
            (_, Modifier::ABSOLUTE) => Self { modifier, ..self },
            _ => Self { modifier: self.modifier ^ modifier, ..self },
        }
    }
}

/// One to four terms. The last one fills the unused places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vector {
    pub(crate) terms: [Term; 4],
    count: u8,
}

impl Vector {
    /// The first `count` terms that `term_at` gives. It may be asked for the last one repeatedly.
    #[inline]
    pub fn from_fn(count: usize, term_at: impl Fn(usize) -> Term) -> Self {
        let last = count.clamp(1, 4) - 1;
        Self {
            terms: [term_at(0), term_at(last.min(1)), term_at(last.min(2)), term_at(last)],
            count: last as u8 + 1,
        }
    }

    /// `count` neighbouring lanes of a register.
    #[inline]
    pub fn register(home: Home, first: usize, count: usize) -> Self {
        Self::from_fn(count, |at| Term::new(home, (first + at) as u32 & 3))
    }

    /// One term `count` times.
    #[inline]
    pub fn splat(term: Term, count: usize) -> Self {
        Self { terms: [term; 4], count: count as u8 }
    }

    /// Each term changed.
    #[inline]
    #[must_use]
    pub fn map(self, change: impl FnMut(Term) -> Term) -> Self {
        Self { terms: self.terms.map(change), ..self }
    }

    /// With the floats negated.
    #[inline]
    #[must_use]
    pub fn negated(self) -> Self {
        self.map(|term| term.modified(Modifier::NEGATE))
    }

    /// Its first terms, or all of them and then the last one again.
    #[inline]
    #[must_use]
    pub fn resized(self, count: usize) -> Self {
        Self::from_fn(count, |at| self.terms[at])
    }

    /// Whether one operand can read all its terms.
    #[inline]
    pub fn is_uniform(&self) -> bool {
        let [first, rest @ ..] = &self.terms;
        rest.iter().all(|term| (term.home, term.modifier) == (first.home, first.modifier))
    }

    /// Whether each term is a literal with these bits.
    #[inline]
    pub fn is_all(&self, bits: u32) -> bool {
        self.terms.iter().all(|term| term.bits() == Some(bits))
    }
}

impl From<Term> for Vector {
    #[inline]
    fn from(term: Term) -> Self {
        Self::splat(term, 1)
    }
}

impl From<&[Term]> for Vector {
    /// Takes one to four terms.
    #[inline]
    fn from(terms: &[Term]) -> Self {
        Self::from_fn(terms.len(), |at| terms[at])
    }
}

impl Deref for Vector {
    type Target = [Term];

    #[inline]
    fn deref(&self) -> &[Term] {
        &self.terms[..usize::from(self.count)]
    }
}
