//! Derivatives and the operations on waves.

use super::Emit;
use crate::pieces::put;
use dxshift_ir::{Combine, Fineness, Inst, Op, QuadDirection, Value};

fn combine_name(combine: Combine) -> &'static str {
    match combine {
        Combine::Mul => "Product",
        Combine::And => "BitAnd",
        Combine::Or => "BitOr",
        Combine::Xor => "BitXor",
        Combine::SMin | Combine::UMin => "Min",
        Combine::SMax | Combine::UMax => "Max",
        _ => "Sum",
    }
}

impl Emit<'_> {
    pub(super) fn derivative(&mut self, inst: &Inst) {
        let suffix = match inst.fineness() {
            // The choice came with Shader Model 5.
            _ if self.language.target.model.major < 5 => "",
            Fineness::Any => "",
            Fineness::Coarse => "_coarse",
            Fineness::Fine => "_fine",
        };
        let name = if inst.op == Op::DerivativeX { "ddx" } else { "ddy" };
        put!(self, name, suffix, "(", inst.as_unary().operand, ")");
    }

    pub(super) fn wave(&mut self, value: Value, inst: &Inst) {
        match inst.op {
            Op::WaveElect => put!(self, "WaveIsFirstLane"),
            Op::WaveAny => put!(self, "WaveActiveAnyTrue"),
            Op::WaveAll => put!(self, "WaveActiveAllTrue"),
            Op::WaveBallot => put!(self, "WaveActiveBallot"),
            Op::WaveAllEqual => put!(self, "WaveActiveAllEqual"),
            Op::WaveReadFirst => put!(self, "WaveReadLaneFirst"),
            Op::WaveReadLane => put!(self, "WaveReadLaneAt"),
            Op::WaveMatch => put!(self, "WaveMatch"),
            Op::WaveReduce => put!(self, "WaveActive", combine_name(inst.combine())),
            Op::WavePrefix => put!(self, "WavePrefix", combine_name(inst.combine())),
            Op::WaveMultiPrefix => put!(self, "WaveMultiPrefix", combine_name(inst.combine())),
            Op::QuadReadLane => put!(self, "QuadReadLaneAt"),
            Op::QuadSwap => match inst.direction() {
                QuadDirection::X => put!(self, "QuadReadAcrossX"),
                QuadDirection::Y => put!(self, "QuadReadAcrossY"),
                QuadDirection::Diagonal => put!(self, "QuadReadAcrossDiagonal"),
            },
            op => return self.lack(op.name()),
        }
        self.wave_arguments(value, inst);
    }
}
