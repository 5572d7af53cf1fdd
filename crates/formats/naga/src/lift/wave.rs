//! Barriers and subgroup operations.

use super::calc::calc;
use super::{Lift, Term};
use dxshift_interface::{Result, SystemValue, bail};
use dxshift_ir::{Barrier, Combine, Inst, Op, QuadDirection, Scalar, Type, Value};
use naga::{
    BallotFindBitOrder, CollectiveOperation, Direction, GatherMode, ScalarKind, Statement,
    SubgroupOperation,
};

fn memory(barrier: naga::Barrier) -> Barrier {
    let mut memory = Barrier::empty();
    memory.set(
        Barrier::DEVICE_MEMORY,
        barrier.intersects(naga::Barrier::STORAGE | naga::Barrier::TEXTURE),
    );
    memory.set(Barrier::SHARED_MEMORY, barrier.contains(naga::Barrier::WORK_GROUP));
    memory
}

impl Lift<'_> {
    pub(super) fn barrier(&mut self, barrier: Barrier) {
        if !barrier.is_empty() {
            self.b.emit(Inst::new(Op::Barrier, Type::VOID, []).with_barrier(barrier));
        }
    }

    /// The statements in which invocations work together.
    pub(super) fn collective(&mut self, statement: &Statement) -> Result<()> {
        let (result, value) = match *statement {
            Statement::ControlBarrier(barrier) | Statement::MemoryBarrier(barrier) => {
                let waits = matches!(statement, Statement::ControlBarrier(_));
                self.barrier(match memory(barrier) {
                    // The lanes of a wave need not wait for each other, only for their writes.
                    _ if barrier == naga::Barrier::SUB_GROUP
                        && !self.b.module.interface.stage.has_thread_groups() =>
                    {
                        Barrier::empty()
                    }
                    _ if barrier == naga::Barrier::SUB_GROUP => Barrier::SHARED_MEMORY,
                    memory if waits && memory.is_empty() => {
                        Barrier::THREADS | Barrier::SHARED_MEMORY
                    }
                    memory if waits => memory | Barrier::THREADS,
                    memory => memory,
                });
                return Ok(());
            }
            Statement::WorkGroupUniformLoad { pointer, result } => {
                self.barrier(Barrier::THREADS | Barrier::SHARED_MEMORY);
                let place = self.place(pointer)?;
                let term = self.load(place)?;
                self.barrier(Barrier::THREADS | Barrier::SHARED_MEMORY);
                self.define(result, term);
                return Ok(());
            }
            Statement::SubgroupBallot { result, predicate } => {
                let vote = self.optional(predicate)?.some().unwrap_or_else(|| self.b.boolean(true));
                (result, self.b.emit(Inst::new(Op::WaveBallot, Scalar::I32.times(4), [vote])))
            }
            Statement::SubgroupGather { mode, argument, result } => {
                let value = self.value(argument)?;
                (result, self.gather(mode, value)?)
            }
            Statement::SubgroupCollectiveOperation { op, collective_op, argument, result } => {
                let is_unsigned = self.type_of(argument).scalar_kind() == Some(ScalarKind::Uint);
                let value = self.value(argument)?;
                (result, self.combine(op, collective_op, value, is_unsigned)?)
            }
            Statement::SubgroupBallotFindBit { order, argument, result } => {
                let ballot = self.value(argument)?;
                (result, self.find_bit(order, ballot))
            }
            _ => bail!(Unsupported, "the statement {statement:?} cannot be translated"),
        };
        self.define(result, Term::Value(value));
        Ok(())
    }

    fn gather(&mut self, mode: GatherMode, value: Value) -> Result<Value> {
        let ty = self.b.type_of(value);
        let relative = |lift: &mut Self, op, distance| {
            let own = lift.b.system_value(SystemValue::WaveLaneIndex);
            let distance = lift.index(distance)?;
            Result::<_>::Ok(lift.b.binary(op, own, distance))
        };
        let (op, lane) = match mode {
            GatherMode::BroadcastFirst => {
                return Ok(self.b.emit(Inst::new(Op::WaveReadFirst, ty, [value])));
            }
            GatherMode::QuadSwap(across) => {
                let direction = match across {
                    Direction::X => QuadDirection::X,
                    Direction::Y => QuadDirection::Y,
                    Direction::Diagonal => QuadDirection::Diagonal,
                };
                let swap = Inst::new(Op::QuadSwap, ty, [value]).with_direction(direction);
                return Ok(self.b.emit(swap));
            }
            GatherMode::QuadBroadcast(lane) => (Op::QuadReadLane, self.index(lane)?),
            GatherMode::Broadcast(lane) | GatherMode::Shuffle(lane) => {
                (Op::WaveReadLane, self.index(lane)?)
            }
            GatherMode::ShuffleDown(distance) => {
                (Op::WaveReadLane, relative(self, Op::IAdd, distance)?)
            }
            GatherMode::ShuffleUp(distance) => {
                (Op::WaveReadLane, relative(self, Op::ISub, distance)?)
            }
            GatherMode::ShuffleXor(mask) => (Op::WaveReadLane, relative(self, Op::Xor, mask)?),
        };
        Ok(self.b.emit(Inst::new(op, ty, [value, lane])))
    }

    fn combine(
        &mut self,
        op: SubgroupOperation,
        span: CollectiveOperation,
        value: Value,
        is_unsigned: bool,
    ) -> Result<Value> {
        let ty = self.b.type_of(value);
        let combine = match op {
            SubgroupOperation::All => return Ok(self.b.emit(Inst::new(Op::WaveAll, ty, [value]))),
            SubgroupOperation::Any => return Ok(self.b.emit(Inst::new(Op::WaveAny, ty, [value]))),
            SubgroupOperation::Add => Combine::Add,
            SubgroupOperation::Mul => Combine::Mul,
            SubgroupOperation::Min if is_unsigned => Combine::UMin,
            SubgroupOperation::Max if is_unsigned => Combine::UMax,
            SubgroupOperation::Min => Combine::SMin,
            SubgroupOperation::Max => Combine::SMax,
            SubgroupOperation::And => Combine::And,
            SubgroupOperation::Or => Combine::Or,
            SubgroupOperation::Xor => Combine::Xor,
        };
        let op = if span == CollectiveOperation::Reduce { Op::WaveReduce } else { Op::WavePrefix };
        let combined = self.b.emit(Inst::new(op, ty, [value]).with_combine(combine));
        let own = match (combine, ty.scalar().is_float()) {
            _ if span != CollectiveOperation::InclusiveScan => return Ok(combined),
            (Combine::Add, true) => Op::FAdd,
            (Combine::Add, false) => Op::IAdd,
            (Combine::Mul, true) => Op::FMul,
            (Combine::Mul, false) => Op::IMul,
            _ => bail!(Unsupported, "a subgroup scan cannot use {combine}"),
        };
        Ok(self.b.binary(own, combined, value))
    }

    /// Only the bits of lanes that exist count.
    fn find_bit(&mut self, order: BallotFindBitOrder, ballot: Value) -> Value {
        let starts = self.b.constants(Scalar::I32, &[0, 32, 64, 96]);
        let count = self.b.system_value(SystemValue::WaveLaneCount);
        let kept = calc!(self.b, (SMax (ISub count starts) 0));
        let ballot = calc!(self.b, (Select (UGe kept 32) ballot (UExtractBits ballot 0 kept)));
        let (search, best) = if order == BallotFindBitOrder::Lsb {
            (Op::LowestBit, Op::UMin)
        } else {
            (Op::HighestBit, Op::SMax)
        };
        let found = calc!(self.b, (Or {self.b.unary(search, ballot)} starts));
        self.reduce(best, found)
    }
}
