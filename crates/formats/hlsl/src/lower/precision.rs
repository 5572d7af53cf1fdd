//! Which arithmetic may have 16 bits, and which must be `precise`.

use super::Lower;
use super::place::Place;
use crate::intrinsic::{Domain, Intrinsic};
use crate::layout::Packing;
use crate::syntax::{Modifiers, Operator};
use crate::types::{Base, Type};
use dxshift_ir::{Flags, Lane};

/// How much of a shader is `precise`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exactness {
    #[default]
    Nothing,
    /// What some variables and results depend on. All is lowered as precise, and then the rest is
    /// set free.
    Some,
    All,
}

/// Whether all steps of an intrinsic are plain arithmetic in the type of its first argument.
pub(super) fn computes_in_own_type(intrinsic: &Intrinsic, argument: Base, result: Base) -> bool {
    let is_arithmetic = matches!(intrinsic.domain, Domain::Number | Domain::Real | Domain::Float);
    match intrinsic.name {
        "sincos" => true,
        // These work on the bits, or on a power that 16 bits may not hold.
        "frexp" | "ldexp" => false,
        name => is_arithmetic && argument == result && !name.starts_with("Evaluate"),
    }
}

impl Lower<'_> {
    /// The flags of an instruction whose result is a `base`.
    #[inline]
    pub(super) fn narrowing(&self, base: Base) -> Flags {
        Flags::of_precision(base.min_precision().filter(|_| !self.is_legacy()))
    }

    /// Makes what `lower` computes have the minimum precision of `base`, if it has one. Nothing
    /// else has any, so an address or a conversion nearby keeps its 32 bits.
    #[inline]
    pub(super) fn computing_in<T>(&mut self, base: Base, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.b.precision & Flags::NARROW;
        self.b.precision = (self.b.precision - Flags::NARROW) | self.narrowing(base);
        let result = lower(self);
        self.b.precision = (self.b.precision - Flags::NARROW) | outer;
        result
    }

    /// The type whose precision is enough for an operator on `base`, with this second operand.
    pub(super) fn precision_of(&self, operator: Operator, base: Base, second: &[Lane]) -> Base {
        let is_short = |&count: &Lane| self.bits(count).is_some_and(|count| count < 16);
        match operator {
            // With 16 bits, a count would be taken modulo 16.
            Operator::ShiftLeft | Operator::ShiftRight if !second.iter().all(is_short) => Base::Int,
            Operator::Divide | Operator::Remainder if !base.is_float() && !base.is_unsigned() => {
                Base::Int
            }
            _ => base,
        }
    }

    /// Notes a declaration that may be `precise`, and how much that makes so.
    pub(super) fn note_precise(&mut self, modifiers: Modifiers, reach: Exactness) {
        if modifiers.contains(Modifiers::PRECISE) {
            self.frame.exactness = self.frame.exactness.max(reach);
        }
    }

    /// Notes lanes that go into a place, which may be `precise` or have members that are.
    #[inline]
    pub(super) fn note_content(&mut self, place: Place, parts: &[Lane]) {
        let mut modifiers = place.owner.map_or(Modifiers::empty(), |id| self.program[id].modifiers);
        if place.is_precise {
            modifiers |= Modifiers::PRECISE;
        }
        self.require_exact(modifiers, place.ty, parts);
    }

    #[inline]
    pub(super) fn has_precise_part(&self, modifiers: Modifiers, ty: Type) -> bool {
        modifiers.contains(Modifiers::PRECISE)
            || ty.numeric().is_none() && self.types.content(ty).has_precise_members
    }

    /// Keeps precise all that the lanes of a `precise` declaration depend on, and those of the
    /// `precise` members of any other.
    pub(super) fn require_exact(&mut self, modifiers: Modifiers, ty: Type, parts: &[Lane]) {
        if !self.has_precise_part(modifiers, ty) {
            return;
        }
        // If this is the first to be seen, the next attempt starts over with it.
        self.note_precise(Modifiers::PRECISE, Exactness::Some);
        if self.exactness != Exactness::Some {
            return;
        }
        let types = self.types;
        let element = types.innermost(ty).0;
        if modifiers.contains(Modifiers::PRECISE) {
            for run in parts.chunk_by(|a, b| a.value() == b.value()) {
                dxshift_ir::transform::require_precise(self.b, run[0].value());
            }
        } else if types.structure(element).is_some() {
            for parts in parts.chunks(types.components(element).max(1)) {
                for field in types.fields(element) {
                    let start = field.offsets[Packing::Components as usize] as usize;
                    let own = parts.get(start..start + types.components(field.ty));
                    self.require_exact(field.modifiers, field.ty, own.unwrap_or_default());
                }
            }
        }
    }
}
