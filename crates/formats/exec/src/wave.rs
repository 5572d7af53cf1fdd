//! Wave and quad operations. Helper lanes take part: the builder has kept them out where they must
//! not.

use crate::Machine;
use dxshift_ir::{Combine, Inst, Op, Value, eval};

impl Machine<'_> {
    pub(crate) fn wave(&mut self, value: Value, inst: &Inst) {
        let ([source, second, ..], size) = (inst.args, self.program.wave_size());
        let (ty, combine) =
            (self.function[source].ty, Combine::from_code(inst.imm).unwrap_or(Combine::Add));
        self.fill(value, |m, at| {
            let (m, first) = (&*m, at - at % size);
            let mut peers = (first..m.width.min(first + size)).filter(|&other| m.active[other]);
            let (holds, read) = (
                |other| m.word(source, 0, other) != 0,
                |other: usize| m.lanes(source, other.min(m.width - 1)),
            );
            let join = |a: [u64; 4], b: [u64; 4]| {
                [0, 1, 2, 3].map(|lane| m.combine(combine, ty.scalar(), [a[lane], b[lane], 0]))
            };
            match inst.op {
                Op::WaveElect => [(peers.next() == Some(at)).into(); 4],
                Op::WaveAny => [peers.any(holds).into(); 4],
                Op::WaveAll => [peers.all(holds).into(); 4],
                Op::WaveBallot => {
                    peers.filter(|&other| holds(other)).fold([0; 4], |mut words, other| {
                        words[other % size / 32] |= 1 << (other % size % 32);
                        words
                    })
                }
                Op::WaveAllEqual => {
                    let (op, own) =
                        (if ty.scalar().is_float() { Op::FEq } else { Op::IEq }, read(at));
                    let context = m.context(inst.ty.scalar(), ty.scalar());
                    let is_equal = |lane: usize| {
                        peers.clone().all(|other| {
                            eval::lane(op, context, [own[lane], read(other)[lane], 0, 0]) != 0
                        })
                    };
                    if inst.ty.lanes() == 1 {
                        [(0..ty.lanes()).all(is_equal).into(); 4]
                    } else {
                        [0, 1, 2, 3].map(|lane| is_equal(lane).into())
                    }
                }
                Op::WaveReadFirst => read(peers.next().unwrap_or(at)),
                Op::WaveReadLane => read(first + m.word(second, 0, at) as usize % size),
                Op::QuadReadLane => read(at & !3 | m.word(second, 0, at) as usize & 3),
                Op::QuadSwap => read(at ^ (inst.imm as usize % 3 + 1)),
                _ => {
                    let one =
                        if ty.scalar().is_float() { eval::from_float(ty.scalar(), 1.0) } else { 1 };
                    let neutral = match combine {
                        Combine::Mul => one,
                        Combine::And => ty.scalar().all_ones(),
                        _ => 0,
                    };
                    peers
                        .filter(|&other| inst.op == Op::WaveReduce || other < at)
                        .map(read)
                        .reduce(join)
                        .unwrap_or([neutral; 4])
                }
            }
        });
    }
}
