//! Products and dot products, also those of Direct3D 9, in which zero times anything is zero.

use crate::Emit;
use crate::sections::result;
use dxshift_ir::{Inst, Op, Scalar, Type, Value};
use spirv::Op as Spv;

/// The last comparison with zero. The rows of a matrix all meet the same vector.
#[derive(Clone, Copy, Default)]
pub(crate) struct ZeroTest {
    block: u32,
    tested: u32,
    id: u32,
}

/// Whether an operation multiplies as Direct3D 9 does.
pub(crate) fn is_legacy(op: Op) -> bool {
    matches!(op, Op::LegacyMul | Op::LegacyMad | Op::LegacyDot)
}

impl Emit<'_> {
    /// The ids of an instruction's first two operands, ready to be multiplied.
    #[inline]
    pub(crate) fn factors(&mut self, inst: &Inst) -> [u32; 2] {
        let [left, right, ..] = inst.arithmetic_operands();
        let ids = [self.id(left), self.id(right)];
        if !is_legacy(inst.op) {
            return ids;
        }
        self.legacy_factors(self.function[left].ty, [left, right], ids)
    }

    /// Makes each factor zero where the other one is. Drivers know this shape, and fold it and the
    /// product into one instruction. The factors have the type `ty`, and come from `sources`.
    pub(crate) fn legacy_factors(
        &mut self,
        ty: Type,
        sources: [Value; 2],
        [left, right]: [u32; 2],
    ) -> [u32; 2] {
        let float = self.ty(ty);
        let zero = self.out.zero(ty);
        let mut factors = [left, right];
        // Zero times a finite constant is zero anyway.
        if !self.function.is_finite_constant(sources[1]) {
            let ZeroTest { block, tested, .. } = self.zero_test;
            if block != self.flow.block || tested != left {
                let id = self.is_zero(ty, left, zero);
                self.zero_test = ZeroTest { block: self.flow.block, tested: left, id };
            }
            factors[1] = result!(self, Spv::Select, float, self.zero_test.id, zero, right);
        }
        if !self.function.is_finite_constant(sources[0]) {
            let is_zero = self.is_zero(ty, right, zero);
            factors[0] = result!(self, Spv::Select, float, is_zero, zero, left);
        }
        factors
    }

    #[inline]
    fn is_zero(&mut self, ty: Type, value: u32, zero: u32) -> u32 {
        result!(self, Spv::FOrdEqual, self.ty(ty.with_scalar(Scalar::Bool)), value, zero)
    }

    /// The product of an instruction's first two operands, whose type has the id `ty`.
    #[inline]
    pub(crate) fn product(&mut self, inst: &Inst, ty: u32) -> u32 {
        let [left, right] = self.factors(inst);
        self.fusable(inst, Spv::FMul, ty, left, right)
    }

    pub(crate) fn dot(&mut self, inst: &Inst, ty: u32) -> u32 {
        if !self.module.properties.has_agreeing_sums {
            let [left, right] = self.factors(inst);
            return self.fusable(inst, Spv::Dot, ty, left, right);
        }
        // SPIR-V's own dot product may add in any order.
        let vector = self.function[inst.as_binary().left].ty;
        let vector_type = self.ty(vector);
        let products = self.product(inst, vector_type);
        let mut sum = result!(self, Spv::CompositeExtract, ty, products, 0);
        for lane in 1..vector.lanes() {
            let product = result!(self, Spv::CompositeExtract, ty, products, lane);
            sum = self.fusable(inst, Spv::FAdd, ty, sum, product);
        }
        sum
    }
}
