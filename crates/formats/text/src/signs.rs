//! Decides which integers are signed. In the IR they have no sign.

use crate::{Language, Printer};
use dxshift_ir::{Combine, Inst, Op, Value};

/// Whether an operation reads its operands as signed, if it cares.
#[inline]
pub(crate) fn operand_sign(inst: &Inst) -> Option<bool> {
    use Op::*;
    match inst.op {
        SDiv | SRem | SMin | SMax | SShr | SMulHigh | SLt | SGe | SintToFloat | SintResize
        | HighestSignedBit | INeg => Some(true),
        UDiv | URem | UMin | UMax | UShr | UMulHigh | ULt | UGe | UintToFloat | UintResize
        | HighestBit => Some(false),
        CountBits | ReverseBits | LowestBit | UnpackHalf => Some(false),
        WaveReduce | WavePrefix => Some(matches!(inst.combine(), Combine::SMin | Combine::SMax)),
        _ => None,
    }
}

/// Whether the result is as signed as the operands.
pub(crate) fn passes_sign(op: Op) -> bool {
    use Op::*;
    matches!(op, IAdd | ISub | IMul | IMad | And | Or | Xor | Not | Shl | Select | Compose)
}

impl<L: Language> Printer<'_, L> {
    pub(crate) fn choose_signs(&mut self) {
        for (value, inst) in self.function.iter() {
            if inst.ty.scalar().is_integer() {
                self.plan[value.index()].is_signed = self.is_result_signed(value, inst);
            }
        }
    }

    /// The signs of the operands are settled. The value's own entry holds what its users wish.
    fn is_result_signed(&self, value: Value, inst: &Inst) -> bool {
        let function = self.function;
        let is_signed = |value: Value| self.plan[value.index()].is_signed;
        let first_variable_is_signed = |operands: &[Value]| {
            let variable = operands.iter().find(|operand| !function[**operand].is_constant());
            variable.is_some_and(|&operand| is_signed(operand))
        };
        match inst.op {
            Op::Const => false,
            Op::Merge => is_signed(self.alias(value).unwrap_or(value)),
            Op::Param | Op::LoadRow => is_signed(value),
            // The helpers that split, join or cast 64 bits give unsigned integers.
            Op::Bitcast => {
                is_signed(value)
                    && function[inst.as_unary().operand].ty.lanes() == inst.ty.lanes()
                    && inst.ty.scalar().bits() < 64
            }
            Op::FloatToSint => true,
            Op::LoadVarying => self.module.varying(inst.varying()).component.is_signed_integer(),
            Op::Load | Op::Atomic => self.objects[inst.object()].is_signed,
            Op::TextureSize | Op::TextureLevels | Op::TextureSamples | Op::BufferWords => false,
            Op::IncrementCounter | Op::DecrementCounter => false,
            Op::LoadBuffer if let Some(member) = L::member_type(self, inst) => member.is_signed,
            op if op.accesses_resource() => self.resources[function.resource_of(inst)].is_signed,
            Op::Select => {
                let select = inst.as_select();
                first_variable_is_signed(&[select.if_true, select.if_false])
            }
            op if passes_sign(op) => first_variable_is_signed(function.operands(inst)),
            _ => operand_sign(inst).unwrap_or(false),
        }
    }
}
