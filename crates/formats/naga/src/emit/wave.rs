//! Wave operations, as subgroup operations.

use super::values::{scalar_of, signed_of};
use super::{Emit, Expr};
use dxshift_interface::{Result, Stage, SystemValue, Varying, bail};
use dxshift_ir::{Combine, Inst, Op, Scalar, Type};
use naga::{
    BinaryOperator, CollectiveOperation, Direction, Expression, GatherMode, RelationalFunction,
    Statement, SubgroupOperation,
};

impl Emit<'_> {
    pub(super) fn wave(&mut self, inst: &Inst) -> Result<Expr> {
        // Direct3D leaves helper pixels out of a wave operation, and here no shader can tell which
        // they are.
        let (stage, is_quad) =
            (self.module.interface.stage, matches!(inst.op, Op::QuadReadLane | Op::QuadSwap));
        let exists = stage == Stage::Compute || is_quad && stage == Stage::Pixel;
        self.need(exists, format_args!("wave operations in {stage} shaders"))?;
        self.out.uses_waves = true;
        if inst.op == Op::WaveElect {
            let lane = self.input(&Varying::system(SystemValue::WaveLaneIndex))?;
            let first = self.gather(GatherMode::BroadcastFirst, lane, Type::I32);
            return Ok(self.binary(BinaryOperator::Equal, lane, first));
        }
        let (ty, value) = (self.function[inst.args[0]].ty, self.value(inst.args[0]));
        let mode = match inst.op {
            Op::WaveBallot => {
                let result = self.add_given(Expression::SubgroupBallotResult);
                self.push(Statement::SubgroupBallot { result, predicate: Some(value) });
                return Ok(result);
            }
            Op::WaveAny => {
                return Ok(self.collect(
                    SubgroupOperation::Any,
                    CollectiveOperation::Reduce,
                    value,
                    ty,
                    false,
                ));
            }
            Op::WaveAll => {
                return Ok(self.collect(
                    SubgroupOperation::All,
                    CollectiveOperation::Reduce,
                    value,
                    ty,
                    false,
                ));
            }
            Op::WaveAllEqual => {
                let first = self.gather(GatherMode::BroadcastFirst, value, ty);
                let mut argument = self.binary(BinaryOperator::Equal, value, first);
                self.need(inst.ty.lanes() == 1, "test of each lane of a vector across a wave")?;
                if ty.lanes() > 1 {
                    argument =
                        self.add(Expression::Relational { fun: RelationalFunction::All, argument });
                }
                return Ok(self.collect(
                    SubgroupOperation::All,
                    CollectiveOperation::Reduce,
                    argument,
                    Type::BOOL,
                    false,
                ));
            }
            Op::WaveReduce | Op::WavePrefix => return self.combine(inst, value),
            Op::WaveReadFirst => GatherMode::BroadcastFirst,
            Op::WaveReadLane => GatherMode::Shuffle(self.value(inst.args[1])),
            Op::QuadReadLane => match self.function.splat_bits(inst.args[1]) {
                Some(lane) => GatherMode::QuadBroadcast(self.uint(lane as u32 & 3)),
                None => bail!(
                    Unsupported,
                    "{} has no reading of a computed lane of a quad",
                    self.job.dialect.name()
                ),
            },
            _ => GatherMode::QuadSwap(
                [Direction::X, Direction::Y, Direction::Diagonal][inst.imm as usize % 3],
            ),
        };
        Ok(self.gather(mode, value, ty))
    }

    /// Booleans travel as integers.
    fn gather(&mut self, mode: GatherMode, argument: Expr, ty: Type) -> Expr {
        if ty.scalar() == Scalar::Bool {
            let number = self.convert(argument, naga::Scalar::U32);
            let number = self.gather(mode, number, ty.with_scalar(Scalar::I32));
            return self.convert(number, naga::Scalar::BOOL);
        }
        let ty = self.ty(ty);
        let result = self.add_given(Expression::SubgroupOperationResult { ty });
        self.push(Statement::SubgroupGather { mode, argument, result });
        result
    }

    fn collect(
        &mut self,
        op: SubgroupOperation,
        collective_op: CollectiveOperation,
        value: Expr,
        ty: Type,
        is_signed: bool,
    ) -> Expr {
        let (own, lanes) = (scalar_of(ty.scalar()), ty.lanes());
        let scalar = if is_signed { signed_of(ty.scalar()) } else { own };
        let (argument, ty) = (value, self.vector_type(scalar, lanes));
        let result = self.add_given(Expression::SubgroupOperationResult { ty });
        self.push(Statement::SubgroupCollectiveOperation { op, collective_op, argument, result });
        self.retype(result, scalar, own, lanes)
    }

    fn combine(&mut self, inst: &Inst, value: Expr) -> Result<Expr> {
        let (combine, is_prefix) =
            (Combine::from_code(inst.imm).unwrap_or(Combine::Add), inst.op == Op::WavePrefix);
        let op = match combine {
            Combine::Mul => SubgroupOperation::Mul,
            Combine::And => SubgroupOperation::And,
            Combine::Or => SubgroupOperation::Or,
            Combine::Xor => SubgroupOperation::Xor,
            Combine::SMin | Combine::UMin => SubgroupOperation::Min,
            Combine::SMax | Combine::UMax => SubgroupOperation::Max,
            _ => SubgroupOperation::Add,
        };
        let is_plain_prefix =
            matches!(combine, Combine::Add | Combine::Mul) && !inst.args[1].is_some();
        self.need(!is_prefix || is_plain_prefix, "partitioned or bitwise wave prefixes")?;
        let is_signed =
            matches!(combine, Combine::SMin | Combine::SMax) && inst.ty.scalar().is_integer();
        let value = if is_signed { self.signed(inst.args[0]) } else { value };
        let collective = if is_prefix {
            CollectiveOperation::ExclusiveScan
        } else {
            CollectiveOperation::Reduce
        };
        Ok(self.collect(op, collective, value, inst.ty, is_signed))
    }
}
