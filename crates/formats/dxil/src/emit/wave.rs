//! Wave and quad operations.

use super::assembly::{I1, I32, VOID, type_of};
use super::{Emit, unsupported};
use crate::model::{Binary, Cast, ValueId};
use crate::numbers::{multi_prefix, wave_bit, wave_op};
use crate::opcode::Opcode;
use dxshift_interface::Result;
use dxshift_ir::{Combine, Inst, Op, Scalar, Value};

/// The operation that combines lanes in this way, and the numbers that it takes last.
fn combining(op: Op, combine: Combine) -> Option<(Opcode, &'static [u32])> {
    use Opcode::{WaveActiveBit, WaveActiveOp, WaveMultiPrefixOp, WavePrefixOp};
    use wave_op::{MAX, MIN, PRODUCT, SIGNED, SUM, UNSIGNED};
    Some(match (op, combine) {
        (Op::WaveReduce, Combine::Add) => (WaveActiveOp, &[SUM, SIGNED]),
        (Op::WaveReduce, Combine::Mul) => (WaveActiveOp, &[PRODUCT, SIGNED]),
        (Op::WaveReduce, Combine::SMin) => (WaveActiveOp, &[MIN, SIGNED]),
        (Op::WaveReduce, Combine::SMax) => (WaveActiveOp, &[MAX, SIGNED]),
        (Op::WaveReduce, Combine::UMin) => (WaveActiveOp, &[MIN, UNSIGNED]),
        (Op::WaveReduce, Combine::UMax) => (WaveActiveOp, &[MAX, UNSIGNED]),
        (Op::WaveReduce, Combine::And) => (WaveActiveBit, &[wave_bit::AND]),
        (Op::WaveReduce, Combine::Or) => (WaveActiveBit, &[wave_bit::OR]),
        (Op::WaveReduce, Combine::Xor) => (WaveActiveBit, &[wave_bit::XOR]),
        (Op::WavePrefix, Combine::Add) => (WavePrefixOp, &[SUM, SIGNED]),
        (Op::WavePrefix, Combine::Mul) => (WavePrefixOp, &[PRODUCT, SIGNED]),
        (Op::WaveMultiPrefix, Combine::Add) => (WaveMultiPrefixOp, &[multi_prefix::SUM, SIGNED]),
        (Op::WaveMultiPrefix, Combine::And) => (WaveMultiPrefixOp, &[multi_prefix::AND, SIGNED]),
        (Op::WaveMultiPrefix, Combine::Or) => (WaveMultiPrefixOp, &[multi_prefix::OR, SIGNED]),
        (Op::WaveMultiPrefix, Combine::Xor) => (WaveMultiPrefixOp, &[multi_prefix::XOR, SIGNED]),
        (Op::WaveMultiPrefix, Combine::Mul) => {
            (WaveMultiPrefixOp, &[multi_prefix::PRODUCT, SIGNED])
        }
        _ => return None,
    })
}

/// What each lane of the wave offers to an operation, if anything.
fn offered(inst: &Inst) -> Value {
    match inst.op {
        Op::IsHelper | Op::WaveElect => Value::NONE,
        Op::WaveAny | Op::WaveAll | Op::WaveBallot => inst.as_conditional().condition,
        Op::WaveReadLane | Op::QuadReadLane => inst.as_read_lane().value,
        Op::WaveMultiPrefix => inst.as_multi_prefix().value,
        _ => inst.as_unary().operand,
    }
}

impl Emit<'_> {
    pub(super) fn wave(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let source = offered(inst);
        if matches!(inst.op, Op::WaveBallot | Op::WaveMatch) {
            self.ballot(value, inst, source);
            return Ok(());
        }
        let source_type = self.function[source].ty;
        // These take no booleans, so they get them as integers.
        let is_widened = source_type.scalar() == Scalar::Bool
            && matches!(inst.op, Op::QuadSwap | Op::WaveReduce);
        let from = if is_widened { I32 } else { type_of(source_type.scalar()) };
        let to = if is_widened { I32 } else { type_of(inst.ty.scalar()) };
        let overload = match inst.op {
            Op::IsHelper => I1,
            Op::WaveElect | Op::WaveAny | Op::WaveAll => VOID,
            _ => from,
        };
        let (opcode, further) = self.wave_operation(inst)?;
        let call = |emit: &mut Self, lane: usize| {
            let mut arguments = Vec::new();
            if source.is_some() {
                let own = emit.lane(source, lane);
                arguments.push(emit.cast(Cast::ZExt, own, from));
            }
            arguments.extend(&further);
            let result = emit.out.call(opcode, overload, to, &arguments);
            if is_widened { emit.is_not_zero(result) } else { result }
        };
        if inst.ty.lanes() == source_type.lanes() {
            self.each_lane(value, call);
        } else {
            // A whole vector is equal across the wave if each of its lanes is.
            self.lanes[value.index()][0] = self.reduce(Binary::And, source_type.lanes(), call);
        }
        Ok(())
    }

    /// The operation, and its arguments after the offered value.
    fn wave_operation(&mut self, inst: &Inst) -> Result<(Opcode, Vec<ValueId>)> {
        Ok(match inst.op {
            Op::IsHelper => (Opcode::IsHelperLane, Vec::new()),
            Op::WaveElect => (Opcode::WaveIsFirstLane, Vec::new()),
            Op::WaveAny => (Opcode::WaveAnyTrue, Vec::new()),
            Op::WaveAll => (Opcode::WaveAllTrue, Vec::new()),
            Op::WaveAllEqual => (Opcode::WaveActiveAllEqual, Vec::new()),
            Op::WaveReadFirst => (Opcode::WaveReadLaneFirst, Vec::new()),
            Op::WaveReadLane => {
                (Opcode::WaveReadLaneAt, vec![self.lane(inst.as_read_lane().lane, 0)])
            }
            Op::QuadReadLane => {
                (Opcode::QuadReadLaneAt, vec![self.lane(inst.as_read_lane().lane, 0)])
            }
            Op::QuadSwap => (Opcode::QuadOp, vec![self.out.byte(inst.direction() as u8)]),
            _ => {
                let (opcode, numbers) =
                    combining(inst.op, inst.combine()).ok_or_else(|| unsupported(inst))?;
                let mut arguments: Vec<_> =
                    numbers.iter().map(|&number| self.out.byte(number as u8)).collect();
                if inst.op == Op::WaveMultiPrefix {
                    let partition = self.padded::<4>(inst.as_multi_prefix().partition, I32);
                    arguments = [&partition[..], &arguments].concat();
                }
                (opcode, arguments)
            }
        })
    }

    /// The operations that give four words, with one bit for each lane of the wave.
    fn ballot(&mut self, value: Value, inst: &Inst, source: Value) {
        let ty = self.function[source].ty;
        let (opcode, overload) = if inst.op == Op::WaveMatch {
            (Opcode::WaveMatch, type_of(ty.scalar()))
        } else {
            (Opcode::WaveActiveBallot, VOID)
        };
        let four = self.out.dx_struct("fouri32", VOID, &[I32; 4]);
        let scalars: Vec<_> = (0..ty.lanes()).map(|lane| self.lane(source, lane)).collect();
        let masks: Vec<_> = scalars
            .iter()
            .map(|&scalar| self.out.call(opcode, overload, four, &[scalar]))
            .collect();
        // A vector matches where all its lanes do.
        self.each_lane(value, |emit, word| {
            let words: Vec<_> =
                masks.iter().map(|&mask| emit.out.extract(mask, word, I32)).collect();
            emit.reduce(Binary::And, words.len(), |_, lane| words[lane])
        });
    }
}
