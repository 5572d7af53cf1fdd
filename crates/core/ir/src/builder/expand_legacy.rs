//! Direct3D 9's products, in which zero times anything is zero.

use super::Builder;
use crate::{Flags, Inst, Op, Value};

impl Builder {
    /// Makes each factor zero where the other one is. Drivers know this shape, and fold it to one
    /// instruction.
    pub(super) fn expand_legacy(&mut self, inst: Inst) -> Value {
        let [a, b, addend, _] = inst.args;
        let left = self.zero_with(a, b);
        let right = self.zero_with(b, a);
        match inst.op {
            Op::LegacyMad => self.apply(Op::FMad, Flags::empty(), [left, right, addend]),
            Op::LegacyDot => self.binary(Op::Dot, left, right),
            _ => self.binary(Op::FMul, left, right),
        }
    }

    fn zero_with(&mut self, factor: Value, other: Value) -> Value {
        let ty = self.type_of(factor);
        // Zero times a finite constant is zero anyway.
        if self.code.is_finite_constant(factor) {
            return factor;
        }
        let zero = self.splat(ty, 0);
        let is_zero = self.binary(Op::FEq, other, zero);
        self.select(is_zero, zero, factor)
    }
}
