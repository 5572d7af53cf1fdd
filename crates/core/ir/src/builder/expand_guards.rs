//! The code that gives edge cases Direct3D's result. A test that cannot fire is left out.

use super::Builder;
use crate::{Flags, Op, Scalar, Type, Value, eval};
use std::f64::consts::{PI, TAU};

const BARE: Flags = Flags::empty();

impl Builder {
    pub(super) fn guarded_shift(&mut self, op: Op, value: Value, mut count: Value) -> Value {
        let top_bit = self.type_of(value).scalar().bits() - 1;
        if self.integer_range(count).unsigned_high() > top_bit {
            count = self.binary_bits(Op::And, count, top_bit.into());
        }
        self.binary(op, value, count)
    }

    pub(super) fn guarded_division(&mut self, op: Op, dividend: Value, divisor: Value) -> Value {
        if !self.integer_range(divisor).contains(0) {
            return self.binary(op, dividend, divisor);
        }
        let ty = self.type_of(dividend);
        let by_zero = self.binary_bits(Op::IEq, divisor, 0);
        let all_ones = self.splat(ty, u64::MAX);
        // A division by zero may trap even if its result is not used.
        let divisor = self.binary_bits(Op::UMax, divisor, 1);
        let result = self.binary(op, dividend, divisor);
        self.select(by_zero, all_ones, result)
    }

    /// A target may be accurate only within half a turn of zero.
    pub(super) fn reduced_angle(&mut self, op: Op, angle: Value) -> Value {
        if self.float_range(angle).magnitude() <= PI {
            return self.unary(op, angle);
        }
        // Hardware takes turns, so its driver cancels the last product against its own.
        let turns = self.binary_float(Op::FMul, angle, 1.0 / TAU);
        let whole = self.unary(Op::RoundEven, turns);
        let rest = self.binary(Op::FSub, turns, whole);
        let angle = self.binary_float(Op::FMul, rest, TAU);
        self.unary(op, angle)
    }

    /// Only the fraction of a tiny negative number rounds up to 1.
    pub(super) fn fraction_below_one(&mut self, value: Value) -> Value {
        let range = self.float_range(value);
        let fraction = self.unary(Op::Fract, value);
        if range.low >= 0.0 {
            return fraction;
        }
        let ty = self.type_of(value);
        let below_one = self.splat(ty, eval::from_float(ty.scalar(), 1.0) - 1);
        // A minimum would turn the NaN that infinity and NaN give into a number.
        if range.is_finite() {
            return self.binary(Op::FMin, fraction, below_one);
        }
        let rounded_up = self.binary_float(Op::FGe, fraction, 1.0);
        self.select(rounded_up, below_one, fraction)
    }

    pub(super) fn saturating_conversion(&mut self, op: Op, value: Value, to: Scalar) -> Value {
        let is_signed = op == Op::FloatToSint;
        let range = self.float_range(value);
        let ty = self.type_of(value).with_scalar(to);
        let largest = if is_signed { to.all_ones() >> 1 } else { to.all_ones() };
        let limit = largest as f64 + 1.0;
        let least = if is_signed { -limit } else { 0.0 };
        // GLSL leaves even -0.5 as an unsigned integer undefined.
        let may_be_low = range.low < least;
        // A maximum turns NaN into its other operand, which therefore has to be 0 for a NaN.
        let raised = if range.may_be_nan && is_signed {
            let mut floor = self.binary_float(Op::FMin, value, 0.0);
            if may_be_low {
                floor = self.binary_float(Op::FMax, floor, least);
            }
            self.binary(Op::FMax, value, floor)
        } else if range.may_be_nan || may_be_low {
            self.binary_float(Op::FMax, value, least)
        } else {
            value
        };
        let mut result = self.convert(op, BARE, raised, to);
        // The largest integer is not a float, so the upper limit cannot be applied before
        // converting. The test sees no NaN, which a GLSL compiler may take for large.
        if range.high >= limit {
            let too_large = self.binary_float(Op::FGe, raised, limit);
            let largest = self.splat(ty, largest);
            result = self.select(too_large, largest, result);
        }
        result
    }

    /// An index that is `most`, or a little less, wherever this one is more than `most`.
    pub(super) fn at_most(&mut self, index: Value, most: u32) -> Value {
        let Some(raised) = self.saturated_operand(index) else {
            return self.binary_bits(Op::UMin, index, most.into());
        };
        // One limit before a conversion serves for its own upper guard too. With 24 bits, the
        // limit is a float.
        let dropped = (most | 1).ilog2().saturating_sub(f32::MANTISSA_DIGITS - 1);
        let limited = self.binary_float(Op::FMin, raised, (most >> dropped << dropped).into());
        self.convert(Op::FloatToUint, BARE, limited, Scalar::I32)
    }

    /// The float that is converted, if a value is [`saturating_conversion`]'s choice between the
    /// largest unsigned integer and that conversion.
    ///
    /// [`saturating_conversion`]: Self::saturating_conversion
    fn saturated_operand(&self, value: Value) -> Option<Value> {
        let code = &self.code;
        let [too_large, largest, converted, _] = code[value].args;
        let is_shaped = code[value].op == Op::Select
            && code[too_large].op == Op::FGe
            && code[converted].op == Op::FloatToUint
            && code.splat_bits(largest) == Some(u32::MAX.into());
        if !is_shaped {
            return None;
        }
        let [raised, limit, ..] = code[too_large].args;
        let is_same = code[raised].ty == Type::F32 && code[converted].args[0] == raised;
        let has_limit = code.splat_bits(limit) == Some(4_294_967_296_f32.to_bits().into());
        let range = self.float_range(raised);
        (is_same && has_limit && !range.may_be_nan && range.low > -1.0).then_some(raised)
    }

    /// Works on the bits, because no target promises how its own packing rounds.
    pub fn pack_half_toward_zero(&mut self, value: Value) -> Value {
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
