//! The expressions that GLSL writes in a way of its own.

use super::{Emit, Feature, spelling};
use crate::pieces::{put, signed_if, swizzle};
use dxshift_interface::Stage;
use dxshift_ir::view::{Binary, Select};
use dxshift_ir::{Inst, Op, Value};

impl Emit<'_> {
    /// Writes such an expression, or gives false.
    #[inline(always)]
    pub(super) fn idiom(&mut self, value: Value, inst: &Inst) -> bool {
        match inst.op {
            Op::Select if inst.ty.lanes() > 1 && !self.is_splat(inst.as_select().condition) => {
                self.mix(value, inst.as_select())
            }
            Op::Dot | Op::LegacyDot if self.orders_sums() => self.ordered_dot(value, inst),
            _ => return false,
        }
        true
    }

    /// `?:` takes one condition, so a choice for each lane is `mix`.
    #[inline(never)]
    fn mix(&mut self, value: Value, select: Select) {
        let Select { condition, if_true, if_false } = select;
        let ty = self.typed(value);
        if !ty.scalar().is_float() {
            self.need(Feature::IntegerMix);
        }
        put!(self, "mix(", signed_if(ty.is_signed, if_false), ", ");
        put!(self, signed_if(ty.is_signed, if_true), ", ", condition, ")");
    }

    fn orders_sums(&self) -> bool {
        self.stage() == Stage::Vertex && self.module.properties.has_agreeing_sums
    }

    /// GLSL's `dot` may add in any order, so it need not agree with a chain of `mad`.
    #[inline(never)]
    fn ordered_dot(&mut self, value: Value, inst: &Inst) {
        let Binary { left, right } = inst.as_binary();
        let result = self.typed(value);
        let vector = self.typed(left);
        let is_legacy = inst.op == Op::LegacyDot;
        let name = if is_legacy { "legacy_dot" } else { "ordered_dot" };
        self.define(name, result, vector, 2, |p| {
            put!(p, vector, " products = ");
            match spelling::form(Op::LegacyMul, vector.ty) {
                Some(form) if is_legacy => p.call(form, vector, vector, 2, |p| put!(p, "a, b")),
                _ => put!(p, "a * b"),
            }
            put!(p, ";\n    ");
            // That an output is precise says nothing of the functions that it calls.
            if p.has_precise_outputs() {
                put!(p, "precise ");
            }
            put!(p, result, " sum = products.x");
            for lane in 1..vector.lanes() {
                put!(p, " + products", swizzle(lane, 1, 4));
            }
            put!(p, ";\n    return sum;");
        });
        put!(self, name, "(", left, ", ", right, ")");
    }
}
