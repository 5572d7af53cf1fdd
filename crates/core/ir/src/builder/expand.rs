//! Arithmetic that a target lacks, in terms of simpler arithmetic. The results equal
//! [`crate::eval`]'s.

use super::Builder;
use crate::{Flags, Inst, Op, Value};
use dxshift_interface::error;

impl Builder {
    #[inline(never)]
    pub(super) fn expand(&mut self, inst: Inst) -> Value {
        // The steps of an expansion need all 32 bits, even where its result does not.
        let outer = std::mem::replace(&mut self.precision, inst.flags() & Flags::PRECISE);
        let value = self.expand_arithmetic(inst);
        self.precision = outer;
        value
    }

    fn expand_arithmetic(&mut self, inst: Inst) -> Value {
        let Inst { op, ty, args: [a, b, c, d], .. } = inst;
        let top_bit = u64::from(ty.scalar().bits()).saturating_sub(1);
        match op {
            Op::Shl | Op::UShr | Op::SShr => self.guarded_shift(op, a, b),
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => self.guarded_division(op, a, b),
            Op::FloatToSint | Op::FloatToUint => self.saturating_conversion(op, a, ty.scalar()),
            Op::Sin | Op::Cos => self.reduced_angle(op, a),
            Op::Fract => self.fraction_below_one(a),
            Op::LeadingBit | Op::LeadingSignedBit | Op::HighestBit | Op::HighestSignedBit => {
                let from_other_end = match op {
                    Op::LeadingBit => Op::HighestBit,
                    Op::LeadingSignedBit => Op::HighestSignedBit,
                    Op::HighestBit => Op::LeadingBit,
                    _ => Op::LeadingSignedBit,
                };
                // "Not found" is all ones from either end.
                let bit = self.unary(from_other_end, a);
                let found = self.binary_bits(Op::SGe, bit, 0);
                let mirrored = self.binary_bits(Op::Xor, bit, top_bit);
                self.select(found, mirrored, bit)
            }
            Op::UExtractBits => {
                let shifted = self.apply(Op::UShr, Flags::GUARDED, [a, b]);
                let mask = self.low_bits(c);
                self.binary(Op::And, shifted, mask)
            }
            Op::SExtractBits if let Some(field) = self.fixed_signed_field(a, b, c) => field,
            Op::SExtractBits => {
                // A field that runs past the top is filled with the sign by the first shift.
                let shifted = self.apply(Op::SShr, Flags::GUARDED, [a, b]);
                let spare = self.unary(Op::INeg, c);
                let spare = self.binary_bits(Op::And, spare, top_bit);
                let raised = self.binary(Op::Shl, shifted, spare);
                let field = self.binary(Op::SShr, raised, spare);
                let is_empty = self.binary_bits(Op::IEq, spare, 0);
                let zero = self.splat(ty, 0);
                self.select(is_empty, zero, field)
            }
            Op::InsertBits => {
                let mask = self.low_bits(d);
                let mask = self.apply(Op::Shl, Flags::GUARDED, [mask, c]);
                let field = self.apply(Op::Shl, Flags::GUARDED, [b, c]);
                let field = self.binary(Op::And, field, mask);
                let outside = self.unary(Op::Not, mask);
                let kept = self.binary(Op::And, a, outside);
                self.binary(Op::Or, field, kept)
            }
            Op::LegacyMul | Op::LegacyMad | Op::LegacyDot => self.expand_legacy(inst),
            Op::FRem
            | Op::Tan
            | Op::Asin
            | Op::Acos
            | Op::Atan
            | Op::Sinh
            | Op::Cosh
            | Op::Tanh => self.expand_math(inst),
            Op::Msad => self.masked_distance(a, b, c),
            Op::PackHalf => self.pack_half_toward_zero(a),
            Op::Parameter => self.resolve_parameter(inst),
            _ => self.no_expansion(inst),
        }
    }

    pub(super) fn no_expansion(&mut self, inst: Inst) -> Value {
        self.refuse(error!(
            Internal,
            "the target lacks {}, and it has no expansion",
            inst.op.name()
        ));
        self.append(inst)
    }

    /// A field at a constant place takes only two shifts.
    fn fixed_signed_field(&mut self, value: Value, offset: Value, width: Value) -> Option<Value> {
        let bits = u64::from(self.type_of(value).scalar().bits());
        let offset = self.code.splat_bits(offset)? % bits;
        let width = self.code.splat_bits(width)? % bits;
        if width == 0 || offset + width > bits {
            return None;
        }
        let raised = self.binary_bits(Op::Shl, value, bits - offset - width);
        Some(self.binary_bits(Op::SShr, raised, bits - width))
    }

    /// A mask of the lowest `width` bits.
    fn low_bits(&mut self, width: Value) -> Value {
        let one = self.splat(self.type_of(width), 1);
        let power = self.apply(Op::Shl, Flags::GUARDED, [one, width]);
        self.binary(Op::ISub, power, one)
    }

    fn masked_distance(&mut self, reference: Value, source: Value, sum: Value) -> Value {
        let mut sum = sum;
        for shift in [0, 8, 16, 24] {
            let [a, b] = [reference, source].map(|word| {
                let shifted = self.binary_bits(Op::UShr, word, shift);
                self.binary_bits(Op::And, shifted, 0xff)
            });
            let larger = self.binary(Op::UMax, a, b);
            let smaller = self.binary(Op::UMin, a, b);
            let distance = self.binary(Op::ISub, larger, smaller);
            let counts = self.binary_bits(Op::INe, a, 0);
            let total = self.binary(Op::IAdd, sum, distance);
            sum = self.select(counts, total, sum);
        }
        sum
    }
}
