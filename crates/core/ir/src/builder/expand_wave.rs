//! Wave operations that a target lacks, or in which it lets helper lanes take part.

use super::Builder;
use crate::view::MultiPrefix;
use crate::{Combine, Flags, Inst, Op, Scalar, Type, Value, eval};

const BALLOT: Type = Scalar::I32.times(4);

impl Builder {
    pub(super) fn expand_wave(&mut self, inst: Inst) -> Value {
        // The other wave operations have the first of these operands, or none.
        let MultiPrefix { value, partition } = MultiPrefix::from_list(&inst.args);
        let is_guarded = inst.flags().contains(Flags::GUARDED);
        let is_helper = if is_guarded {
            self.emit(Inst::new(Op::IsHelper, Type::BOOL, []))
        } else {
            self.boolean(false)
        };
        let takes_part = self.unary(Op::Not, is_helper);
        let bare = |op, operand| Inst::new(op, inst.ty, [operand]).with_immediate_of(&inst);
        match inst.op {
            Op::WaveElect => {
                let own = self.system_value(dxshift_interface::SystemValue::WaveLaneIndex);
                let first = self.first_lane(takes_part);
                let is_first = self.binary(Op::IEq, own, first);
                self.binary(Op::And, is_first, takes_part)
            }
            Op::WaveAny | Op::WaveBallot => {
                let condition = self.binary(Op::And, value, takes_part);
                self.emit(bare(inst.op, condition))
            }
            Op::WaveAll => {
                let condition = self.binary(Op::Or, value, is_helper);
                self.emit(bare(inst.op, condition))
            }
            Op::WaveReadFirst => {
                let first = self.first_lane(takes_part);
                self.emit(Inst::new(Op::WaveReadLane, inst.ty, [value, first]))
            }
            Op::WaveAllEqual => {
                let first = self.emit(
                    Inst::new(Op::WaveReadFirst, self.type_of(value), [value])
                        .with_flags(inst.flags()),
                );
                let is_float = self.type_of(value).scalar().is_float();
                let is_equal = self.binary(if is_float { Op::FEq } else { Op::IEq }, value, first);
                self.emit(Inst::new(Op::WaveAll, inst.ty, [is_equal]).with_flags(inst.flags()))
            }
            Op::WaveMatch => self.for_each_partition(value, BALLOT, |b, belongs| {
                let counts = b.binary(Op::And, belongs, takes_part);
                b.emit(Inst::new(Op::WaveBallot, BALLOT, [counts]))
            }),
            _ => {
                let neutral = self.neutral(inst.ty, inst.combine());
                let value = self.select(is_helper, neutral, value);
                if inst.op != Op::WaveMultiPrefix {
                    return self.emit(bare(inst.op, value));
                }
                // The bits of lanes that take no part may differ within one partition.
                let active = self.emit(Inst::new(Op::WaveBallot, BALLOT, [takes_part]));
                let partition = self.binary(Op::And, partition, active);
                self.for_each_partition(partition, inst.ty, |b, belongs| {
                    let value = b.select(belongs, value, neutral);
                    b.emit(bare(Op::WavePrefix, value))
                })
            }
        }
    }

    /// The first lane that takes part. If none does, it is the first helper: a loop that serves the
    /// first lane until all are served has to end for helpers too.
    fn first_lane(&mut self, takes_part: Value) -> Value {
        // A wave has at most 128 lanes, so this puts each helper after all others.
        const HELPER_BIT: u64 = 128;
        let own = self.system_value(dxshift_interface::SystemValue::WaveLaneIndex);
        let late = self.binary_bits(Op::Or, own, HELPER_BIT);
        let rank = self.select(takes_part, own, late);
        let least =
            self.emit(Inst::new(Op::WaveReduce, Type::I32, [rank]).with_combine(Combine::UMin));
        self.binary_bits(Op::And, least, HELPER_BIT - 1)
    }

    /// Runs `body` for one set of lanes with equal keys after another. Each lane keeps the result
    /// for its own set.
    fn for_each_partition(
        &mut self,
        key: Value,
        ty: Type,
        body: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let key = self.reinterpret(key, self.type_of(key).scalar().as_integer());
        let result = self.declare(ty.scalar(), ty.lanes());
        let repeat = self.begin_loop([]);
        let first = self.emit(Inst::new(Op::WaveReadFirst, self.type_of(key), [key]));
        let is_equal = self.binary(Op::IEq, key, first);
        let belongs = self.unary(Op::All, is_equal);
        let value = body(self, belongs);
        self.write(result, value);
        self.begin_if(belongs);
        self.exit(repeat);
        self.end();
        self.end();
        let value = self.read(result, ty);
        self.release(result);
        value
    }

    /// The value that leaves another as it is.
    fn neutral(&mut self, ty: Type, combine: Combine) -> Value {
        let scalar = ty.scalar();
        let (number, bits) = match combine {
            Combine::Mul => (1.0, 1),
            Combine::And | Combine::UMin => (0.0, u64::MAX),
            Combine::SMin => (f64::INFINITY, scalar.all_ones() >> 1),
            Combine::SMax => (f64::NEG_INFINITY, !(scalar.all_ones() >> 1)),
            _ => (0.0, 0),
        };
        self.splat(ty, if scalar.is_float() { eval::from_float(scalar, number) } else { bits })
    }
}
