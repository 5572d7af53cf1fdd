//! Derivatives and the operations on waves.

use crate::glsl::Feature;
use crate::pieces::{Also, put, signed_if, uint};
use crate::{Language, Printer};
use dxshift_ir::{Combine, Fineness, Inst, Op, Scalar, Value};

impl<L: Language> Printer<'_, L> {
    /// Writes the expression of such an operation, or gives false.
    pub(crate) fn wave(&mut self, value: Value, inst: &Inst) -> bool {
        let ([a, b, ..], index) = (inst.args, inst.imm as usize % 3);
        let names = match inst.op {
            Op::DerivativeX | Op::DerivativeY => {
                let can_choose = L::has(self, Feature::DerivativeControl) && !self.is_legacy();
                // A coarse derivative may always be as fine as the device likes.
                let index = if can_choose || inst.imm == Fineness::Fine as u32 { index } else { 0 };
                if index != 0 {
                    L::need(self, Feature::DerivativeControl);
                }
                let (start, ends) = if L::IS_GLSL {
                    ("dFd", ["", "Coarse", "Fine"])
                } else {
                    ("dd", ["", "_coarse", "_fine"])
                };
                let has_ends = L::IS_GLSL || self.module.interface.model.major >= 5;
                put!(
                    self,
                    start,
                    if inst.op == Op::DerivativeX { "x" } else { "y" },
                    if has_ends { ends[index] } else { "" }
                );
                put!(self, "(", a, ")");
                return true;
            }
            Op::WaveElect => ["WaveIsFirstLane", "subgroupElect"],
            Op::WaveAny => ["WaveActiveAnyTrue", "subgroupAny"],
            Op::WaveAll => ["WaveActiveAllTrue", "subgroupAll"],
            Op::WaveBallot => ["WaveActiveBallot", "subgroupBallot"],
            Op::WaveAllEqual => ["WaveActiveAllEqual", "subgroupAllEqual"],
            Op::WaveReadFirst => ["WaveReadLaneFirst", "subgroupBroadcastFirst"],
            Op::WaveReadLane => ["WaveReadLaneAt", "subgroupShuffle"],
            Op::QuadReadLane if !L::IS_GLSL || self.function[b].is_constant() => {
                ["QuadReadLaneAt", "subgroupQuadBroadcast"]
            }
            Op::QuadReadLane => {
                L::need(self, Feature::Subgroups);
                put!(
                    self,
                    "subgroupShuffle(",
                    signed_if(self.typed(value).1, a),
                    ", (gl_SubgroupInvocationID & ~3u) | "
                );
                put!(self, uint(b).tight(), ")");
                return true;
            }
            Op::WaveMatch if !L::IS_GLSL => ["WaveMatch", ""],
            Op::QuadSwap => [
                ["QuadReadAcrossX", "subgroupQuadSwapHorizontal"],
                ["QuadReadAcrossY", "subgroupQuadSwapVertical"],
                ["QuadReadAcrossDiagonal", "subgroupQuadSwapDiagonal"],
            ][index],
            Op::WaveReduce => ["WaveActive", "subgroup"],
            Op::WavePrefix => ["WavePrefix", "subgroupExclusive"],
            Op::WaveMultiPrefix if !L::IS_GLSL => ["WaveMultiPrefix", ""],
            _ => return false,
        };
        let operation = match Combine::from_code(inst.imm)
            .filter(|_| matches!(inst.op, Op::WaveReduce | Op::WavePrefix | Op::WaveMultiPrefix))
        {
            None => ["", ""],
            Some(Combine::Mul) => ["Product", "Mul"],
            Some(Combine::And) => ["BitAnd", "And"],
            Some(Combine::Or) => ["BitOr", "Or"],
            Some(Combine::Xor) => ["BitXor", "Xor"],
            Some(Combine::SMin | Combine::UMin) => ["Min"; 2],
            Some(Combine::SMax | Combine::UMax) => ["Max"; 2],
            Some(_) => ["Sum", "Add"],
        };
        L::need(self, Feature::Subgroups);
        if !matches!(
            self.function[a].ty.scalar(),
            Scalar::Void | Scalar::Bool | Scalar::I32 | Scalar::F32 | Scalar::F64
        ) {
            L::need(self, Feature::SubgroupTypes);
        }
        put!(self, names[usize::from(L::IS_GLSL)], operation[usize::from(L::IS_GLSL)], "(");
        if a.is_some() {
            put!(self, signed_if(self.typed(value).1, a), Also(uint(b)));
        }
        put!(self, ")");
        true
    }
}
