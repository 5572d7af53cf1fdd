//! Derivatives and the operations on subgroups.

use super::{Emit, Feature};
use crate::pieces::{put, signed_if, uint};
use dxshift_ir::view::ReadLane;
use dxshift_ir::{Combine, Fineness, Inst, Op, QuadDirection, Scalar, Value};

fn combine_name(combine: Combine) -> &'static str {
    match combine {
        Combine::Mul => "Mul",
        Combine::And => "And",
        Combine::Or => "Or",
        Combine::Xor => "Xor",
        Combine::SMin | Combine::UMin => "Min",
        Combine::SMax | Combine::UMax => "Max",
        _ => "Add",
    }
}

impl Emit<'_> {
    pub(super) fn derivative(&mut self, inst: &Inst) {
        let suffix = match inst.fineness() {
            Fineness::Fine => "Fine",
            // A coarse derivative may always be as fine as the device likes.
            Fineness::Coarse if self.has(Feature::DerivativeControl) => "Coarse",
            _ => "",
        };
        if !suffix.is_empty() {
            self.need(Feature::DerivativeControl);
        }
        let name = if inst.op == Op::DerivativeX { "dFdx" } else { "dFdy" };
        put!(self, name, suffix, "(", inst.as_unary().operand, ")");
    }

    pub(super) fn wave(&mut self, value: Value, inst: &Inst) {
        // `subgroupQuadBroadcast` takes only a constant.
        if inst.op == Op::QuadReadLane && !self.function[inst.as_read_lane().lane].is_constant() {
            return self.shuffle_in_quad(value, inst.as_read_lane());
        }
        let name = match inst.op {
            Op::WaveElect => "Elect",
            Op::WaveAny => "Any",
            Op::WaveAll => "All",
            Op::WaveBallot => "Ballot",
            Op::WaveAllEqual => "AllEqual",
            Op::WaveReadFirst => "BroadcastFirst",
            Op::WaveReadLane => "Shuffle",
            Op::WaveReduce | Op::WavePrefix => combine_name(inst.combine()),
            Op::QuadReadLane => "QuadBroadcast",
            Op::QuadSwap => match inst.direction() {
                QuadDirection::X => "QuadSwapHorizontal",
                QuadDirection::Y => "QuadSwapVertical",
                QuadDirection::Diagonal => "QuadSwapDiagonal",
            },
            op => return self.lack(op.name()),
        };
        self.need(Feature::Subgroups);
        if let Some(&offered) = self.function.operands(inst).first()
            && matches!(self.function[offered].ty.scalar(), Scalar::I16 | Scalar::I64 | Scalar::F16)
        {
            self.need(Feature::SubgroupTypes);
        }
        put!(self, "subgroup", if inst.op == Op::WavePrefix { "Exclusive" } else { "" }, name);
        self.wave_arguments(value, inst);
    }

    fn shuffle_in_quad(&mut self, result: Value, read: ReadLane) {
        self.need(Feature::Subgroups);
        put!(self, "subgroupShuffle(", signed_if(self.typed(result).is_signed, read.value));
        put!(self, ", (gl_SubgroupInvocationID & ~3u) | ", uint(read.lane).tight(), ")");
    }
}
