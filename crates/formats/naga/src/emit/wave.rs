//! Wave operations, as subgroup operations.

use super::values::{scalar_of, signed_of};
use super::{Emit, Expr};
use dxshift_interface::{Result, Stage, SystemValue, Varying, bail};
use dxshift_ir::{Combine, Inst, Op, QuadDirection, Scalar, Type};
use naga::{
    BinaryOperator, CollectiveOperation, Direction, Expression, GatherMode, RelationalFunction,
    Statement, SubgroupOperation,
};

fn direction_of(direction: QuadDirection) -> Direction {
    match direction {
        QuadDirection::X => Direction::X,
        QuadDirection::Y => Direction::Y,
        QuadDirection::Diagonal => Direction::Diagonal,
    }
}

impl Emit<'_> {
    pub(super) fn wave(&mut self, inst: &Inst) -> Result<Expr> {
        // Direct3D leaves helper pixels out of a wave operation, and here no shader can tell which
        // they are.
        let stage = self.module.interface.stage;
        let is_quad = matches!(inst.op, Op::QuadReadLane | Op::QuadSwap);
        let exists = stage == Stage::Compute || is_quad && stage == Stage::Pixel;
        self.need(exists, format_args!("wave operations in {stage} shaders"))?;
        self.out.uses_waves = true;
        match inst.op {
            Op::WaveElect => {
                let lane = self.input(&Varying::system(SystemValue::WaveLaneIndex))?;
                let first = self.gather(GatherMode::BroadcastFirst, lane, Type::I32);
                Ok(self.binary(BinaryOperator::Equal, lane, first))
            }
            Op::WaveBallot => {
                let predicate = Some(self.value(inst.as_conditional().condition));
                let result = self.add_given(Expression::SubgroupBallotResult);
                self.push(Statement::SubgroupBallot { result, predicate });
                Ok(result)
            }
            Op::WaveAny | Op::WaveAll => {
                let condition = self.value(inst.as_conditional().condition);
                let op = if inst.op == Op::WaveAny {
                    SubgroupOperation::Any
                } else {
                    SubgroupOperation::All
                };
                Ok(self.vote(op, condition))
            }
            Op::WaveAllEqual => self.all_equal(inst),
            Op::WaveReduce | Op::WavePrefix => self.combine(inst),
            Op::WaveReadLane | Op::QuadReadLane => self.read_lane(inst),
            _ => {
                let value = self.value(inst.as_unary().operand);
                let mode = match inst.op {
                    Op::QuadSwap => GatherMode::QuadSwap(direction_of(inst.direction())),
                    _ => GatherMode::BroadcastFirst,
                };
                Ok(self.gather(mode, value, inst.ty))
            }
        }
    }

    fn vote(&mut self, op: SubgroupOperation, condition: Expr) -> Expr {
        self.collect(op, CollectiveOperation::Reduce, condition, Type::BOOL, false)
    }

    fn all_equal(&mut self, inst: &Inst) -> Result<Expr> {
        self.need(inst.ty.lanes() == 1, "test of each lane of a vector across a wave")?;
        let operand = inst.as_unary().operand;
        let ty = self.function[operand].ty;
        let value = self.value(operand);
        let first = self.gather(GatherMode::BroadcastFirst, value, ty);
        let mut argument = self.binary(BinaryOperator::Equal, value, first);
        if ty.lanes() > 1 {
            argument = self.add(Expression::Relational { fun: RelationalFunction::All, argument });
        }
        Ok(self.vote(SubgroupOperation::All, argument))
    }

    fn read_lane(&mut self, inst: &Inst) -> Result<Expr> {
        let read = inst.as_read_lane();
        let value = self.value(read.value);
        let mode = if inst.op == Op::WaveReadLane {
            GatherMode::Shuffle(self.value(read.lane))
        } else if let Some(lane) = self.function.splat_bits(read.lane) {
            GatherMode::QuadBroadcast(self.uint(lane as u32 & 3))
        } else {
            let dialect = self.job.dialect.name();
            bail!(Unsupported, "{dialect} has no reading of a computed lane of a quad")
        };
        Ok(self.gather(mode, value, inst.ty))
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
        let own = scalar_of(ty.scalar());
        let lanes = ty.lanes();
        let scalar = if is_signed { signed_of(ty.scalar()) } else { own };
        let argument = value;
        let ty = self.vector_type(scalar, lanes);
        let result = self.add_given(Expression::SubgroupOperationResult { ty });
        self.push(Statement::SubgroupCollectiveOperation { op, collective_op, argument, result });
        self.retype(result, scalar, own, lanes)
    }

    fn combine(&mut self, inst: &Inst) -> Result<Expr> {
        let operand = inst.as_unary().operand;
        let value = self.value(operand);
        let combine = inst.combine();
        let is_prefix = inst.op == Op::WavePrefix;
        let op = match combine {
            Combine::Mul => SubgroupOperation::Mul,
            Combine::And => SubgroupOperation::And,
            Combine::Or => SubgroupOperation::Or,
            Combine::Xor => SubgroupOperation::Xor,
            Combine::SMin | Combine::UMin => SubgroupOperation::Min,
            Combine::SMax | Combine::UMax => SubgroupOperation::Max,
            _ => SubgroupOperation::Add,
        };
        let is_plain_prefix = matches!(combine, Combine::Add | Combine::Mul);
        self.need(!is_prefix || is_plain_prefix, "partitioned or bitwise wave prefixes")?;
        let is_signed =
            matches!(combine, Combine::SMin | Combine::SMax) && inst.ty.scalar().is_integer();
        let value = if is_signed { self.signed(operand) } else { value };
        let collective = if is_prefix {
            CollectiveOperation::ExclusiveScan
        } else {
            CollectiveOperation::Reduce
        };
        Ok(self.collect(op, collective, value, inst.ty, is_signed))
    }
}
