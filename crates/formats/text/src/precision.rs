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
            let moves = matches!(inst.op, Op::StoreVarying | Op::Exit | Op::Continue)
                || inst.op == Op::Compose
                    && function.operands(inst).iter().all(|&it| self.keeps_bits(it));
            // An expression passes its precision on to the one that it is written in.
            let passes_on = self.is_inline(value) && self.feeds_full_precision[value.index()];
            if passes_on || !(moves || is_relaxed(inst)) {
                for operand in function.operands(inst) {
                    self.feeds_full_precision[operand.index()] = true;
                }
            }
        }
    }

    /// Whether an operand of a constructor loses nothing if the others are `mediump`. A literal
    /// has no precision of its own, and an expression of literals has none either.
    fn keeps_bits(&self, value: Value) -> bool {
        let inst = &self.function[value];
        if !inst.is_constant() {
            return is_relaxed(inst) || !self.is_inline(value);
        }
        let exact = [0.0_f32, 0.5, 1.0, -1.0].map(|number| Some(u64::from(number.to_bits())));
        (0..inst.ty.lanes()).all(|lane| exact.contains(&self.function.lane_bits(value, lane)))
    }

    pub(crate) fn is_medium(&self, value: Value, inst: &Inst) -> bool {
        is_relaxed(inst)
            && inst.ty.scalar() == Scalar::F32
            && self.feeds_full_precision.get(value.index()) == Some(&false)
    }
}
