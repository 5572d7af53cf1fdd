//! The sums that a vertex's position is made of.
//!
//! Games draw one mesh with several shaders and test its depth for equality, so the position is
//! invariant. A driver then fuses nothing in it by itself, which nearly doubles the cost of a
//! matrix. So the fusing is done here, by a rule that does not ask whether the source said `mad`,
//! or `mul` and `add`:
//!
//! - A product and a plain term are fused.
//! - Two products are both rounded, since a sum does not say which of them came first. Only a `mad`
//!   does, and is fused as on Direct3D's own drivers, unless the module's sums must all agree.

use crate::Emit;
use crate::products::is_legacy;
use crate::sections::{STANDARD, result};
use dxshift_ir::{Flags, Inst, Lane, Op, Type, Value};
use spirv::{Decoration, GlslStd450Op as Std, Op as Spv};

/// One lane of one side of a sum.
#[derive(Clone, Copy)]
struct Term {
    /// The lane itself, or that of the instruction whose first two operands are its factors.
    lane: Lane,
    is_product: bool,
    is_negated: bool,
}

impl Emit<'_> {
    /// Whether a sum is written by the rule above. A precise one is never fused.
    #[inline]
    pub(crate) fn is_invariant(&self, value: Value, inst: &Inst) -> bool {
        self.feeds_position.get(value.index()) == Some(&true)
            && !inst.flags().contains(Flags::PRECISE)
            && (self.module.properties.has_agreeing_sums || inst.op != Op::Dot)
    }

    pub(crate) fn invariant_sum(&mut self, value: Value, inst: &Inst) -> u32 {
        match inst.op {
            Op::Dot | Op::LegacyDot => self.invariant_dot(inst),
            Op::FMad | Op::LegacyMad => self.invariant_mad(value, inst),
            _ => self.invariant_addition(inst),
        }
    }

    /// The first two products are rounded, and each further one is fused.
    fn invariant_dot(&mut self, inst: &Inst) -> u32 {
        let vector = self.function[inst.as_binary().left].ty;
        let ty = self.ty(inst.ty);
        let [left, right] = self.factors(inst);
        let products = result!(self, Spv::FMul, self.ty(vector), left, right);
        let [first, second] = [0, 1].map(|lane| self.extract(products, vector, lane));
        let mut sum = self.unfused(Spv::FAdd, ty, first, second);
        for lane in 2..vector.lanes() {
            let factors = [left, right].map(|factor| self.extract(factor, vector, lane));
            sum = self.fused(ty, factors, sum);
        }
        sum
    }

    fn invariant_mad(&mut self, value: Value, inst: &Inst) -> u32 {
        let [_, _, addend, _] = inst.arithmetic_operands();
        let ty = self.ty(inst.ty);
        let lanes = inst.ty.lanes();
        let mut added_products = 0;
        if self.module.properties.has_agreeing_sums {
            added_products = (0..lanes).filter(|&lane| self.term(addend, lane).is_product).count();
        }
        if added_products == 0 {
            let factors = self.factors(inst);
            let addend = self.id(addend);
            return self.fused(ty, factors, addend);
        }
        if added_products == lanes {
            let product = self.product(inst, ty);
            let addend = self.id(addend);
            return self.unfused(Spv::FAdd, ty, product, addend);
        }
        self.construct(inst.ty, |emit, lane| {
            let own = Term { lane: Lane::new(value, lane), is_product: true, is_negated: false };
            emit.sum_of_terms(inst.ty.lane(), own, emit.term(addend, lane))
        })
    }

    fn invariant_addition(&mut self, inst: &Inst) -> u32 {
        let [left, right, ..] = inst.arithmetic_operands();
        let fuses = |lane| self.term(left, lane).is_product != self.term(right, lane).is_product;
        if !(0..inst.ty.lanes()).any(fuses) {
            let op = if inst.op == Op::FSub { Spv::FSub } else { Spv::FAdd };
            let ty = self.ty(inst.ty);
            let [left, right] = [self.id(left), self.id(right)];
            return self.unfused(op, ty, left, right);
        }
        self.construct(inst.ty, |emit, lane| {
            let mut second = emit.term(right, lane);
            second.is_negated ^= inst.op == Op::FSub;
            emit.sum_of_terms(inst.ty.lane(), emit.term(left, lane), second)
        })
    }

    /// Looks through swizzles and a negation, which compilers place as they like.
    fn term(&self, value: Value, index: usize) -> Term {
        let function = self.function;
        let mut lane = function.lane(value, index);
        let is_negated = function[lane.value()].op == Op::FNeg;
        if is_negated {
            lane = function.lane(function[lane.value()].as_unary().operand, lane.index());
        }
        let source = &function[lane.value()];
        let is_product = matches!(source.op, Op::FMul | Op::LegacyMul)
            && !source.flags().contains(Flags::PRECISE);
        Term { lane, is_product, is_negated }
    }

    fn sum_of_terms(&mut self, scalar: Type, first: Term, second: Term) -> u32 {
        let ty = self.ty(scalar);
        if first.is_product == second.is_product {
            let [first, second] = [first, second].map(|term| self.term_value(scalar, term));
            return self.unfused(Spv::FAdd, ty, first, second);
        }
        let (product, addend) = if first.is_product { (first, second) } else { (second, first) };
        let factors = self.term_factors(scalar, product);
        let addend = self.term_value(scalar, addend);
        self.fused(ty, factors, addend)
    }

    fn term_value(&mut self, scalar: Type, term: Term) -> u32 {
        let ty = self.ty(scalar);
        if term.is_product {
            let [left, right] = self.term_factors(scalar, term);
            return result!(self, Spv::FMul, ty, left, right);
        }
        let id = self.lane_id(term.lane);
        if term.is_negated { result!(self, Spv::FNegate, ty, id) } else { id }
    }

    fn term_factors(&mut self, scalar: Type, term: Term) -> [u32; 2] {
        let product = &self.function[term.lane.value()];
        let [left, right, ..] = product.arithmetic_operands();
        let mut factors =
            [left, right].map(|factor| self.lane_id(self.function.lane(factor, term.lane.index())));
        if term.is_negated {
            factors[0] = result!(self, Spv::FNegate, self.ty(scalar), factors[0]);
        }
        if is_legacy(product.op) {
            return self.legacy_factors(scalar, [left, right], factors);
        }
        factors
    }

    fn lane_id(&mut self, lane: Lane) -> u32 {
        let id = self.id(lane.value());
        self.extract(id, self.function[lane.value()].ty, lane.index())
    }

    fn fused(&mut self, ty: u32, [left, right]: [u32; 2], addend: u32) -> u32 {
        result!(self, Spv::ExtInst, ty, STANDARD, Std::Fma, left, right, addend)
    }

    fn unfused(&mut self, op: Spv, ty: u32, left: u32, right: u32) -> u32 {
        let sum = result!(self, op, ty, left, right);
        self.out.decorate(sum, Decoration::NoContraction);
        sum
    }
}
