//! A shift and a mask, as the one instruction that model 5 has for both.

use super::Emit;
use crate::Opcode;
use dxshift_ir::view::Binary;
use dxshift_ir::{Flags, Function, Inst, Lane, Op, Scalar};
use dxshift_registers::{Term, Vector};
use smallvec::SmallVec;

/// Neighbouring bits of a word.
struct Field {
    /// `UBfe` moves the field of `word` down, and `Bfi` moves its lowest bits up to the field.
    opcode: Opcode,
    word: Lane,
    offset: u32,
    width: u32,
}

/// The first operand of an instruction in one lane, and the second if that is constant.
fn with_constant(function: &Function, inst: &Inst, lane: usize) -> Option<(Lane, u32)> {
    let is_plain = matches!(inst.op, Op::And | Op::Shl | Op::UShr | Op::SShr)
        && inst.ty.scalar() == Scalar::I32
        && !inst.flags().contains(Flags::MIN_PRECISION);
    if !is_plain {
        return None;
    }
    let Binary { left, right } = inst.as_binary();
    Some((function.lane(left, lane), function.lane_bits(right, lane)? as u32))
}

/// The width of a mask of the lowest bits.
fn low_bits(mask: u32) -> Option<u32> {
    mask.wrapping_add(1).is_power_of_two().then(|| mask.count_ones())
}

fn field_of(function: &Function, outer: &Inst, lane: usize) -> Option<Field> {
    let (middle, last) = with_constant(function, outer, lane)?;
    let inner = &function[middle.value()];
    let (word, first) = with_constant(function, inner, middle.index())?;
    let (opcode, offset, width) = match (inner.op, outer.op) {
        (Op::UShr | Op::SShr, Op::And) => (Opcode::UBfe, first, low_bits(last)?),
        (Op::And, Op::Shl) => (Opcode::Bfi, last, low_bits(first)?),
        (Op::Shl, Op::And) => (Opcode::Bfi, first, low_bits(last.checked_shr(first)?)?),
        _ => return None,
    };
    (offset.saturating_add(width) <= u32::BITS).then_some(Field { opcode, word, offset, width })
}

impl Emit<'_> {
    /// The result of an `And` or a `Shl`, if each of its lanes is a field of the same kind.
    pub(super) fn field(&mut self, inst: &Inst) -> Option<Vector> {
        let count = inst.ty.lanes();
        let fields = (0..count).map(|lane| field_of(self.function, inst, lane));
        let fields = fields.collect::<Option<SmallVec<[Field; 4]>>>()?;
        let words = Vector::from_fn(count, |lane| self.term(fields[lane].word));
        let opcode = fields[0].opcode;
        if !words.is_uniform() || fields.iter().any(|field| field.opcode != opcode) {
            return None;
        }
        let widths = Vector::from_fn(count, |lane| Term::literal(fields[lane].width));
        let offsets = Vector::from_fn(count, |lane| Term::literal(fields[lane].offset));
        Some(if opcode == Opcode::UBfe {
            self.apply(opcode, [widths, offsets, words])
        } else {
            self.apply(opcode, [widths, offsets, words, Vector::splat(Term::literal(0), count)])
        })
    }
}
