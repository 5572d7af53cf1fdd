//! Arithmetic that a target lacks, in terms of simpler arithmetic. The results equal
//! [`crate::eval`]'s.

use super::Builder;
use crate::{Flags, Inst, Op, Scalar, Value, eval};
use dxshift_interface::error;
use std::f64::consts::TAU;

const BARE: Flags = Flags::empty();

impl Builder {
    #[inline(never)]
    pub(super) fn expand(&mut self, inst: Inst) -> Value {
        let outer = std::mem::replace(&mut self.precision, inst.flags() & Flags::PRECISION);
        let value = self.expand_arithmetic(inst);
        self.precision = outer;
        value
    }

    fn expand_arithmetic(&mut self, inst: Inst) -> Value {
        let Inst { op, ty, args: [a, b, c, d], .. } = inst;
        let top_bit = u64::from(ty.scalar().bits()).saturating_sub(1);
        match op {
            Op::Shl | Op::UShr | Op::SShr => {
                let count = self.binary_bits(Op::And, b, top_bit);
                self.binary(op, a, count)
            }
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => self.guarded_division(op, a, b),
            Op::FloatToSint | Op::FloatToUint => self.saturating_conversion(op, a, ty.scalar()),
            Op::Sin | Op::Cos => {
                // A target may be accurate only within one turn around zero.
                let turns = self.binary_float(Op::FMul, a, 1.0 / TAU);
                let turns = self.unary(Op::RoundEven, turns);
                let whole = self.binary_float(Op::FMul, turns, TAU);
                let angle = self.binary(Op::FSub, a, whole);
                self.unary(op, angle)
            }
            Op::Fract => {
                let fraction = self.unary(op, a);
                let rounded_up = self.binary_float(Op::FGe, fraction, 1.0);
                let below_one = self.splat(ty, eval::from_float(ty.scalar(), 1.0) - 1);
                self.select(rounded_up, below_one, fraction)
            }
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

    /// A mask of the lowest `width` bits.
    fn low_bits(&mut self, width: Value) -> Value {
        let one = self.splat(self.type_of(width), 1);
        let power = self.apply(Op::Shl, Flags::GUARDED, [one, width]);
        self.binary(Op::ISub, power, one)
    }

    fn guarded_division(&mut self, op: Op, dividend: Value, divisor: Value) -> Value {
        let ty = self.type_of(dividend);
        let by_zero = self.binary_bits(Op::IEq, divisor, 0);
        let all_ones = self.splat(ty, u64::MAX);
        // A division by zero may trap even if its result is not used.
        let divisor = self.binary_bits(Op::UMax, divisor, 1);
        let result = self.binary(op, dividend, divisor);
        self.select(by_zero, all_ones, result)
    }

    fn saturating_conversion(&mut self, op: Op, value: Value, to: Scalar) -> Value {
        let is_signed = op == Op::FloatToSint;
        let ty = self.type_of(value).with_scalar(to);
        let largest = if is_signed { to.all_ones() >> 1 } else { to.all_ones() };
        // The largest integer is not a float, so the upper limit cannot be applied before
        // converting.
        let limit = largest as f64 + 1.0;
        // For an unsigned result this also turns NaN into 0.
        let raised = self.binary_float(Op::FMax, value, if is_signed { -limit } else { 0.0 });
        let converted = self.convert(op, BARE, raised, to);
        let too_large = self.binary_float(Op::FGe, value, limit);
        let largest = self.splat(ty, largest);
        let result = self.select(too_large, largest, converted);
        if !is_signed {
            return result;
        }
        let is_nan = self.unary(Op::IsNan, value);
        let zero = self.splat(ty, 0);
        self.select(is_nan, zero, result)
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

    /// Works on the bits, because no target promises how its own packing rounds.
    fn pack_half_toward_zero(&mut self, value: Value) -> Value {
        const SMALLEST_STEP: f64 = 1.0 / (1 << 24) as f64;
        let ty = self.type_of(value);
        let bits = self.reinterpret(value, Scalar::I32);
        let magnitude = self.binary_bits(Op::And, bits, 0x7fff_ffff);
        let sign = self.binary(Op::Xor, bits, magnitude);

        // A half has 13 bits less of fraction, and its exponent has the bias 15 in place of 127.
        let finite = self.binary_bits(Op::UMin, magnitude, 65504_f32.to_bits().into());
        let normal = self.binary_bits(Op::UShr, finite, 13);
        let normal = self.binary_bits(Op::ISub, normal, (127 - 15) << 10);

        // Below 2^-14, a half counts steps of 2^-24.
        let small = self.bitcast(finite, ty);
        let steps = self.binary_float(Op::FMul, small, 1.0 / SMALLEST_STEP);
        let denormal = self.convert(Op::FloatToUint, BARE, steps, Scalar::I32);
        let is_denormal = self.binary_bits(Op::ULt, magnitude, (127 - 14) << 23);
        let half = self.select(is_denormal, denormal, normal);

        // Infinity is one step above the largest half, and a quiet NaN 0x200 above that.
        let is_finite = self.binary_bits(Op::ULt, magnitude, 0x7f80_0000);
        let special = self.binary_bits(Op::UMin, magnitude, 0x7f80_0001);
        let special = self.binary_bits(Op::Shl, special, 9);
        let special = self.binary_bits(Op::Or, special, 0x7c00);
        let half = self.select(is_finite, half, special);
        let sign = self.binary_bits(Op::UShr, sign, 16);
        self.binary(Op::Or, half, sign)
    }
}
