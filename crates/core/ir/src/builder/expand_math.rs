//! Functions that a target lacks. The polynomials are 4.4.45 and 4.4.49 of Abramowitz and Stegun's
//! handbook, the second in its form with five terms, and are within 0.0001 of the true angle.

use super::Builder;
use crate::{Flags, Inst, Op, Value};
use std::f64::consts::{FRAC_PI_2, LOG2_E, PI};

const ARC_COSINE: [f64; 4] = [-0.018_729_3, 0.074_261, -0.212_114_4, 1.570_728_8];
const ARC_TANGENT: [f64; 5] = [0.020_835_1, -0.085_133, 0.180_141, -0.330_299_5, 0.999_866];

impl Builder {
    pub(super) fn expand_math(&mut self, inst: Inst) -> Value {
        let Inst { op, ty, args: [x, y, ..], .. } = inst;
        match op {
            Op::FRem => {
                let quotient = self.binary(Op::FDiv, x, y);
                let whole = self.unary(Op::Trunc, quotient);
                let whole = self.unary(Op::FNeg, whole);
                self.apply(Op::FMad, Flags::empty(), [whole, y, x])
            }
            Op::Tan => {
                let [sine, cosine] =
                    [Op::Sin, Op::Cos].map(|op| self.apply(op, Flags::GUARDED, [x]));
                self.binary(Op::FDiv, sine, cosine)
            }
            Op::Acos => self.arc_cosine(x),
            Op::Asin => {
                let right_angle = self.float(ty, FRAC_PI_2);
                let rest = self.arc_cosine(x);
                self.binary(Op::FSub, right_angle, rest)
            }
            Op::Atan => self.arc_tangent(x),
            Op::Tanh => {
                // In this form a large operand gives 1, and not infinity over infinity.
                let scaled = self.binary_float(Op::FMul, x, 2.0 * LOG2_E);
                let power = self.unary(Op::Exp2, scaled);
                let sum = self.binary_float(Op::FAdd, power, 1.0);
                let one = self.float(ty, 1.0);
                let two = self.float(ty, 2.0);
                let rest = self.binary(Op::FDiv, two, sum);
                self.binary(Op::FSub, one, rest)
            }
            _ => {
                let scaled = self.binary_float(Op::FMul, x, LOG2_E);
                let negated = self.unary(Op::FNeg, scaled);
                let [rising, falling] =
                    [scaled, negated].map(|exponent| self.unary(Op::Exp2, exponent));
                let twice =
                    self.binary(if op == Op::Sinh { Op::FSub } else { Op::FAdd }, rising, falling);
                self.binary_float(Op::FMul, twice, 0.5)
            }
        }
    }

    fn polynomial(&mut self, x: Value, factors: &[f64]) -> Value {
        let ty = self.type_of(x);
        factors[1..].iter().fold(self.float(ty, factors[0]), |sum, &factor| {
            let factor = self.float(ty, factor);
            self.apply(Op::FMad, Flags::empty(), [x, sum, factor])
        })
    }

    fn arc_cosine(&mut self, x: Value) -> Value {
        let ty = self.type_of(x);
        let magnitude = self.unary(Op::FAbs, x);
        let one = self.float(ty, 1.0);
        let half_turn = self.float(ty, PI);
        let rest = self.binary(Op::FSub, one, magnitude);
        let root = self.unary(Op::Sqrt, rest);
        let factor = self.polynomial(magnitude, &ARC_COSINE);
        let angle = self.binary(Op::FMul, factor, root);
        let is_negative = self.binary_float(Op::FLt, x, 0.0);
        let mirrored = self.binary(Op::FSub, half_turn, angle);
        self.select(is_negative, mirrored, angle)
    }

    fn arc_tangent(&mut self, x: Value) -> Value {
        let ty = self.type_of(x);
        let magnitude = self.unary(Op::FAbs, x);
        let one = self.float(ty, 1.0);
        let right_angle = self.float(ty, FRAC_PI_2);
        let inverse = self.binary(Op::FDiv, one, magnitude);
        let small = self.binary(Op::FMin, magnitude, inverse);
        let square = self.binary(Op::FMul, small, small);
        let factor = self.polynomial(square, &ARC_TANGENT);
        let angle = self.binary(Op::FMul, small, factor);
        let is_steep = self.binary(Op::FLt, one, magnitude);
        let rest = self.binary(Op::FSub, right_angle, angle);
        let angle = self.select(is_steep, rest, angle);
        let is_negative = self.binary_float(Op::FLt, x, 0.0);
        let negated = self.unary(Op::FNeg, angle);
        self.select(is_negative, negated, angle)
    }
}
