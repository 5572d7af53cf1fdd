//! Decides which variables are `mediump`.
//!
//! In GLSL an operation is as precise as its most precise operand, while in the IR each operation
//! has its own precision. A variable that feeds an operation of full precision would lower that
//! too, so it stays as it is.

use crate::{Language, Printer};
use dxshift_ir::{Flags, Inst, Op, Scalar, Value};

fn is_relaxed(inst: &Inst) -> bool {
    inst.flags().contains(Flags::MIN_PRECISION)
}

impl<L: Language> Printer<'_, L> {
    /// Goes backwards, so that all users of a value are known.
    pub(crate) fn choose_precisions(&mut self) {
        let function = self.function;
        self.feeds_full_precision.clear();
        if !self.abilities.has_medium_precision || !function.insts().iter().any(is_relaxed) {
            return;
        }
        self.feeds_full_precision.resize(function.insts().len(), false);
        for (value, inst) in function.iter().rev() {
            // These only move their operands.
            let moves = matches!(inst.op, Op::Compose | Op::StoreVarying | Op::Exit | Op::Continue);
            // An expression passes its precision on to the one that it is written in.
            let passes_on = self.is_inline(value) && self.feeds_full_precision[value.index()];
            if passes_on || !(moves || is_relaxed(inst)) {
                for operand in function.operands(inst) {
                    self.feeds_full_precision[operand.index()] = true;
                }
            }
        }
    }

    pub(crate) fn is_medium(&self, value: Value, inst: &Inst) -> bool {
        is_relaxed(inst)
            && inst.ty.scalar() == Scalar::F32
            && self.feeds_full_precision.get(value.index()) == Some(&false)
    }
}
