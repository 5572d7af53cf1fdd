//! Wave and quad operations.

use super::assembly::{I1, I32, VOID, type_of};
use super::{Emit, unsupported};
use crate::model::{Binary, Cast, ValueId};
use crate::opcode::Opcode;
use dxshift_interface::Result;
use dxshift_ir::{Combine, Inst, Op, Value};

/// DXIL's numbers for how `WaveActiveOp` combines, and for whether it takes integers as unsigned.
fn arithmetic(combine: Combine) -> Option<[u8; 2]> {
    Some(match combine {
        Combine::Add => [0, 0],
        Combine::Mul => [1, 0],
        Combine::SMin => [2, 0],
        Combine::SMax => [3, 0],
        Combine::UMin => [2, 1],
        Combine::UMax => [3, 1],
        _ => return None,
    })
}

impl Emit<'_> {
    pub(super) fn wave(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let [source, second, ..] = inst.args;
        let (from, lanes) =
            (type_of(self.function[source].ty.scalar()), self.function[source].ty.lanes());
        if matches!(inst.op, Op::WaveBallot | Op::WaveMatch) {
            let (opcode, overload) = if inst.op == Op::WaveMatch {
                (Opcode::WaveMatch, from)
            } else {
                (Opcode::WaveActiveBallot, VOID)
            };
            let four = self.w.a.dx_struct("fouri32", VOID, &[I32; 4]);
            let masks: Vec<_> =
                (0..lanes).map(|lane| [self.lane(source, lane)]).collect::<Vec<_>>();
            let masks: Vec<_> = masks
                .iter()
                .map(|arguments| self.w.a.call(opcode, overload, four, arguments))
                .collect();
            // A vector matches where all its lanes do.
            self.each_lane(value, |emit, word| {
                let words: Vec<_> =
                    masks.iter().map(|&mask| emit.w.a.extract(mask, word, I32)).collect();
                words[1..].iter().fold(words[0], |all, &next| emit.binary(Binary::And, all, next))
            });
            return Ok(());
        }
        // These take no booleans, so they get them as integers.
        let is_widened = from == I1 && matches!(inst.op, Op::QuadSwap | Op::WaveReduce);
        let from = if is_widened { I32 } else { from };
        let combine = Combine::from_code(inst.imm).unwrap_or(Combine::Add);
        let bytes = |emit: &mut Self, bytes: &[u8]| {
            bytes.iter().map(|&byte| emit.w.a.byte(byte)).collect::<Vec<_>>()
        };
        let (opcode, overload, further): (_, _, Vec<ValueId>) = match (inst.op, arithmetic(combine))
        {
            (Op::IsHelper, _) => (Opcode::IsHelperLane, I1, Vec::new()),
            (Op::WaveElect, _) => (Opcode::WaveIsFirstLane, VOID, Vec::new()),
            (Op::WaveAny, _) => (Opcode::WaveAnyTrue, VOID, Vec::new()),
            (Op::WaveAll, _) => (Opcode::WaveAllTrue, VOID, Vec::new()),
            (Op::WaveAllEqual, _) => (Opcode::WaveActiveAllEqual, from, Vec::new()),
            (Op::WaveReadFirst, _) => (Opcode::WaveReadLaneFirst, from, Vec::new()),
            (Op::WaveReadLane, _) => (Opcode::WaveReadLaneAt, from, vec![self.lane(second, 0)]),
            (Op::QuadReadLane, _) => (Opcode::QuadReadLaneAt, from, vec![self.lane(second, 0)]),
            (Op::QuadSwap, _) => (Opcode::QuadOp, from, bytes(self, &[inst.imm as u8])),
            (Op::WaveReduce, Some(kind)) => (Opcode::WaveActiveOp, from, bytes(self, &kind)),
            (Op::WaveReduce, None) => {
                (Opcode::WaveActiveBit, from, bytes(self, &[combine as u8 - Combine::And as u8]))
            }
            (Op::WaveMultiPrefix, _)
                if matches!(
                    combine,
                    Combine::Add | Combine::And | Combine::Or | Combine::Xor | Combine::Mul
                ) =>
            {
                let kind = bytes(self, &[(combine as u8).min(4), 0]);
                (
                    Opcode::WaveMultiPrefixOp,
                    from,
                    [&self.padded::<4>(second, I32)[..], &kind].concat(),
                )
            }
            (Op::WavePrefix, Some(kind @ [0 | 1, _])) => {
                (Opcode::WavePrefixOp, from, bytes(self, &kind))
            }
            _ => return Err(unsupported(inst)),
        };
        let call = |emit: &mut Self, lane: usize| {
            let own = source
                .some()
                .map(|source| emit.lane(source, lane))
                .map(|own| emit.cast(Cast::ZExt, own, from));
            let arguments: Vec<_> = own.into_iter().chain(further.iter().copied()).collect();
            let result = emit.w.a.call(
                opcode,
                overload,
                if is_widened { I32 } else { type_of(inst.ty.scalar()) },
                &arguments,
            );
            if is_widened { emit.is_not_zero(result) } else { result }
        };
        if inst.ty.lanes() == lanes {
            self.each_lane(value, call);
        } else {
            let first = call(self, 0);
            self.w.lanes[value.index()][0] = (1..lanes).fold(first, |all, lane| {
                let next = call(self, lane);
                self.binary(Binary::And, all, next)
            });
        }
        Ok(())
    }
}
