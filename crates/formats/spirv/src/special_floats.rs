//! Whether a program relies on NaN, infinity or the sign of zero.

use crate::Emit;
use dxshift_ir::{Flags, Inst, Op, Shape, eval};

impl Emit<'_> {
    /// Must see every constant, every precise instruction, and every test for NaN or equality.
    #[inline]
    pub(crate) fn note_special_floats(&mut self, inst: &Inst) {
        if !self.needs_special_floats {
            self.needs_special_floats = names_special_floats(inst);
        }
    }
}

#[inline]
fn names_special_floats(inst: &Inst) -> bool {
    let scalar = inst.ty.scalar();
    match inst.op {
        Op::IsNan | Op::IsInf => true,
        // Only a NaN differs from itself.
        Op::FEq | Op::FNe => inst.as_binary().left == inst.as_binary().right,
        Op::Const => scalar.is_float() && !eval::to_float(scalar, inst.bits()).is_finite(),
        op => {
            inst.flags().contains(Flags::PRECISE)
                && matches!(op.shape(), Shape::Float(_) | Shape::Reduction(_))
        }
    }
}
