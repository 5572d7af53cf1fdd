//! Wave and quad operations.

use super::Lift;
use super::values::{Form, Lifted};
use crate::opcode::Opcode;
use dxshift_interface::{Result, Stage, bail, ensure};
use dxshift_ir::{Combine, Flags, Inst, Op, Scalar, Type, Value};

const BALLOT: Type = Scalar::I32.times(4);

impl Lift<'_> {
    pub(super) fn is_helper(&mut self) -> Value {
        match self.b.module.interface.stage {
            Stage::Pixel => self.b.emit(Inst::new(Op::IsHelper, Type::BOOL, [])),
            _ => self.b.boolean(false),
        }
    }

    pub(super) fn wave(&mut self, opcode: Opcode) -> Result<Lifted> {
        use Opcode::*;
        let flags = if self.masks_helpers { Flags::GUARDED } else { Flags::empty() };
        if opcode == WaveIsFirstLane {
            return Ok(self
                .b
                .emit(Inst::new(Op::WaveElect, Type::BOOL, []).with_flags(flags))
                .into());
        }
        let takes_condition =
            matches!(opcode, WaveAnyTrue | WaveAllTrue | WaveActiveBallot | QuadVote)
                || matches!(opcode, WaveAllBitCount | WavePrefixBitCount | WaveMultiPrefixBitCount);
        let value =
            if takes_condition { self.argument_as(0, Type::BOOL)? } else { self.argument(0)? };
        let ty = self.b.type_of(value);
        let inst = match opcode {
            WaveAnyTrue => Inst::new(Op::WaveAny, ty, [value]),
            WaveAllTrue => Inst::new(Op::WaveAll, ty, [value]),
            WaveActiveAllEqual => Inst::new(Op::WaveAllEqual, Type::BOOL, [value]),
            WaveActiveBallot => Inst::new(Op::WaveBallot, BALLOT, [value]),
            WaveMatch => Inst::new(Op::WaveMatch, BALLOT, [value]),
            WaveReadLaneFirst => Inst::new(Op::WaveReadFirst, ty, [value]),
            WaveReadLaneAt | QuadReadLaneAt => {
                let op = if opcode == WaveReadLaneAt { Op::WaveReadLane } else { Op::QuadReadLane };
                let lane = self.integer(1)?;
                return Ok(self.b.emit(Inst::new(op, ty, [value, lane])).into());
            }
            QuadOp => {
                let direction = self.immediate(1)?;
                ensure!(direction < 3, Invalid, "a quad has no direction {direction}");
                return Ok(self
                    .b
                    .emit(Inst::new(Op::QuadSwap, ty, [value]).with_imm(direction))
                    .into());
            }
            QuadVote => {
                let op = if self.immediate(1)? == 0 { Op::Or } else { Op::And };
                let vote = (0..2).fold(value, |so_far, direction| {
                    let other =
                        self.b.emit(Inst::new(Op::QuadSwap, ty, [so_far]).with_imm(direction));
                    self.b.binary(op, so_far, other)
                });
                return Ok(vote.into());
            }
            _ => self.combination(opcode, value)?,
        };
        let result = self.b.emit(inst.with_flags(flags));
        Ok(match inst.ty {
            BALLOT => Lifted::new(Form::Lanes, result),
            _ if takes_condition || opcode == WaveActiveAllEqual => result.into(),
            _ => self.coerce(result, ty.scalar(), false).into(),
        })
    }

    fn combination(&mut self, opcode: Opcode, value: Value) -> Result<Inst> {
        use Opcode::*;
        let is_partitioned = matches!(opcode, WaveMultiPrefixOp | WaveMultiPrefixBitCount);
        let (partition, next) =
            if is_partitioned { (self.vector(1, BALLOT)?, 5) } else { (Value::NONE, 1) };
        let is_float = self.b.type_of(value).scalar().is_float();
        let is_signed = is_float || self.immediate(next + 1).is_ok_and(|sign| sign == 0);
        let combine = match (opcode, self.immediate(next).unwrap_or(u32::MAX)) {
            (WaveAllBitCount | WavePrefixBitCount | WaveMultiPrefixBitCount, _) => Combine::Add,
            (WaveActiveOp | WavePrefixOp | WaveMultiPrefixOp, 0) => Combine::Add,
            (WaveActiveOp | WavePrefixOp, 1) | (WaveMultiPrefixOp, 4) => Combine::Mul,
            (WaveActiveOp, 2) => [Combine::UMin, Combine::SMin][usize::from(is_signed)],
            (WaveActiveOp, 3) => [Combine::UMax, Combine::SMax][usize::from(is_signed)],
            (WaveActiveBit, 0) | (WaveMultiPrefixOp, 1) if !is_float => Combine::And,
            (WaveActiveBit, 1) | (WaveMultiPrefixOp, 2) if !is_float => Combine::Or,
            (WaveActiveBit, 2) | (WaveMultiPrefixOp, 3) if !is_float => Combine::Xor,
            _ => bail!(Invalid, "{} cannot combine values that way", opcode.name()),
        };
        let value = if self.b.type_of(value) == Type::BOOL {
            self.coerce(value, Scalar::I32, false)
        } else {
            value
        };
        let value = self.with_sign(
            value,
            self.arguments[0],
            matches!(combine, Combine::SMin | Combine::SMax),
        );
        let op = if is_partitioned {
            Op::WaveMultiPrefix
        } else if matches!(opcode, WaveActiveOp | WaveActiveBit | WaveAllBitCount) {
            Op::WaveReduce
        } else {
            Op::WavePrefix
        };
        Ok(self.b.with_operands(
            Inst::new(op, self.b.type_of(value), []).with_imm(combine as u32),
            &[value, partition],
        ))
    }
}
