//! The expressions that HLSL writes in a way of its own.

use super::{Emit, spelling};
use crate::operations::Form;
use crate::pieces::{Binding, Typed, any, put, uint};
use dxshift_ir::view::Binary;
use dxshift_ir::{Inst, Op, Scalar, Value};

/// An unsigned `a < b` where integers have a sign.
const IS_BELOW: Form = Form::Helper("is_below", "return a >= 0 && a < b;");

struct Power {
    base: Value,
    exponent: Value,
}

impl Emit<'_> {
    /// Writes such an expression, or gives false.
    #[inline]
    pub(super) fn idiom(&mut self, value: Value, inst: &Inst, binding: Binding) -> bool {
        match inst.op {
            Op::Exp2 if let Some(Power { base, exponent }) = self.as_power(inst) => {
                put!(self, "pow(", base, ", ", any(exponent).shrinking(), ")")
            }
            Op::Bitcast if self.casts_doubles(inst) => {
                let source = inst.as_unary().operand;
                let is_to_double = inst.ty.scalar().is_float();
                let form = if is_to_double { spelling::FROM_BITS } else { spelling::TO_BITS };
                let from = Typed::unsigned(self.function[source].ty);
                self.call(form, self.typed(value), from, 1, |p| put!(p, uint(source)));
            }
            Op::UMin if self.is_legacy() => {
                let Binary { left, right } = inst.as_binary();
                put!(self, "clamp(", left, ", 0, ", right, ")");
            }
            Op::ULt | Op::UGe if !self.has_operator_for_unsigned(inst) => {
                if inst.op == Op::UGe {
                    put!(self, "!");
                }
                self.apply(IS_BELOW, self.typed(value), &inst.as_binary().to_list(), true, binding);
            }
            _ => return false,
        }
        true
    }

    /// Whether a `Bitcast` is between doubles and 64-bit integers.
    fn casts_doubles(&self, cast: &Inst) -> bool {
        let from = self.function[cast.as_unary().operand].ty;
        from.lanes() == cast.ty.lanes() && cast.ty.scalar().bits() == 64
    }

    /// The instruction of a value, if it is this operation and is written in place.
    fn inlined(&self, value: Value, op: Op) -> Option<&Inst> {
        let inst = &self.function[value];
        (inst.op == op && self.is_inline(value)).then_some(inst)
    }

    /// Recognizes `exp2(log2(base) * exponent)`, which is what HLSL makes of `pow` unless the
    /// exponent is a whole number.
    fn as_power(&self, exp2: &Inst) -> Option<Power> {
        if exp2.ty.scalar() != Scalar::F32 {
            return None;
        }
        let Binary { left, right } = self.inlined(exp2.as_unary().operand, Op::FMul)?.as_binary();
        let (logarithm, exponent) = match self.inlined(left, Op::Log2) {
            Some(logarithm) => (logarithm, right),
            None => (self.inlined(right, Op::Log2)?, left),
        };
        let base = logarithm.as_unary().operand;
        let number = f32::from_bits(self.function.splat_bits(exponent)? as u32);
        let is_fraction = (2.0 * number).fract() != 0.0;
        (is_fraction && !self.function[base].is_constant()).then_some(Power { base, exponent })
    }
}
