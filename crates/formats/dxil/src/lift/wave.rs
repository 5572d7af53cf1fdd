//! Wave and quad operations.

use super::Lift;
use super::values::{Form, Lifted};
use crate::numbers::{multi_prefix, wave_bit, wave_op};
use crate::opcode::Opcode;
use dxshift_interface::{Result, Stage, bail, error};
use dxshift_ir::{Combine, Flags, Inst, Op, QuadDirection, Scalar, Type, Value};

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
                let code = self.immediate(1)?;
                let direction = QuadDirection::from_code(code)
                    .ok_or_else(|| error!(Invalid, "a quad has no direction {code}"))?;
                return Ok(self.quad_swap(value, direction).into());
            }
            QuadVote => {
                let is_any = self.immediate(1)? == 0;
                // A swap along each axis brings together all four lanes.
                let mut vote = value;
                for direction in [QuadDirection::X, QuadDirection::Y] {
                    let other = self.quad_swap(vote, direction);
                    vote = self.b.binary(if is_any { Op::Or } else { Op::And }, vote, other);
                }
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

    fn quad_swap(&mut self, value: Value, direction: QuadDirection) -> Value {
        let ty = self.b.type_of(value);
        self.b.emit(Inst::new(Op::QuadSwap, ty, [value]).with_direction(direction))
    }

    fn combination(&mut self, opcode: Opcode, value: Value) -> Result<Inst> {
        use Opcode::*;
        let is_partitioned = matches!(opcode, WaveMultiPrefixOp | WaveMultiPrefixBitCount);
        // `next` is the argument that says how lanes combine. It follows the partition.
        let (partition, next) =
            if is_partitioned { (self.vector(1, BALLOT)?, 5) } else { (Value::NONE, 1) };
        let is_float = self.b.type_of(value).scalar().is_float();
        let is_signed =
            is_float || self.immediate(next + 1).is_ok_and(|sign| sign == wave_op::SIGNED);
        let combine = match (opcode, self.immediate(next).unwrap_or(u32::MAX)) {
            (WaveAllBitCount | WavePrefixBitCount | WaveMultiPrefixBitCount, _) => Combine::Add,
            (WaveActiveOp | WavePrefixOp, wave_op::SUM)
            | (WaveMultiPrefixOp, multi_prefix::SUM) => Combine::Add,
            (WaveActiveOp | WavePrefixOp, wave_op::PRODUCT)
            | (WaveMultiPrefixOp, multi_prefix::PRODUCT) => Combine::Mul,
            (WaveActiveOp, wave_op::MIN) if is_signed => Combine::SMin,
            (WaveActiveOp, wave_op::MIN) => Combine::UMin,
            (WaveActiveOp, wave_op::MAX) if is_signed => Combine::SMax,
            (WaveActiveOp, wave_op::MAX) => Combine::UMax,
            (WaveActiveBit, wave_bit::AND) | (WaveMultiPrefixOp, multi_prefix::AND)
                if !is_float =>
            {
                Combine::And
            }
            (WaveActiveBit, wave_bit::OR) | (WaveMultiPrefixOp, multi_prefix::OR) if !is_float => {
                Combine::Or
            }
            (WaveActiveBit, wave_bit::XOR) | (WaveMultiPrefixOp, multi_prefix::XOR)
                if !is_float =>
            {
                Combine::Xor
            }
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
            Inst::new(op, self.b.type_of(value), []).with_combine(combine),
            &[value, partition],
        ))
    }
}
