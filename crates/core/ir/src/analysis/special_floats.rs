//! Whether a program relies on NaN, infinity or the sign of zero.

use crate::{Flags, Function, Inst, Module, Op, Shape, eval};

impl Module {
    /// Whether a driver must be told to keep them.
    pub fn needs_special_floats(&self) -> bool {
        !self.properties.has_loose_floats
            || self.functions().any(|function: &Function| function.insts().iter().any(names_them))
    }
}

#[inline]
fn names_them(inst: &Inst) -> bool {
    let scalar = inst.ty.scalar();
    match inst.op {
        Op::IsNan | Op::IsInf => true,
        // Only a NaN differs from itself.
        Op::FEq | Op::FNe => inst.args[0] == inst.args[1],
        Op::Const => scalar.is_float() && !eval::to_float(scalar, inst.bits()).is_finite(),
        op => {
            inst.flags().contains(Flags::PRECISE)
                && matches!(op.shape(), Shape::Float(_) | Shape::Reduction(_))
        }
    }
}
