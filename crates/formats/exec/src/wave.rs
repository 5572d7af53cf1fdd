//! Wave and quad operations. Helper lanes take part: the builder has kept them out where they must
//! not.

use crate::Machine;
use dxshift_ir::{Combine, Inst, Op, QuadDirection, Scalar, Value, eval};

/// What a prefix gives in the first active lane.
fn neutral(combine: Combine, scalar: Scalar) -> u64 {
    match combine {
        Combine::Mul if scalar.is_float() => eval::from_float(scalar, 1.0),
        Combine::Mul => 1,
        Combine::And => scalar.all_ones(),
        _ => 0,
    }
}

impl Machine<'_> {
    pub(crate) fn wave(&mut self, value: Value, inst: &Inst) {
        let size = self.program.wave_size();
        self.fill(value, |machine, at| machine.wave_result(inst, size, at));
    }

    /// The result of one invocation, in waves of `size` lanes.
    #[inline]
    fn wave_result(&self, inst: &Inst, size: usize, at: usize) -> [u64; 4] {
        let first = at - at % size;
        let mut peers = (first..self.width.min(first + size)).filter(|&other| self.active[other]);
        let holds = |other| self.word(inst.as_conditional().condition, 0, other) != 0;
        // The last wave of a batch may lack some lanes.
        let read = |source, other: usize| self.lanes(source, other.min(self.width - 1));
        match inst.op {
            Op::WaveElect => [(peers.next() == Some(at)).into(); 4],
            Op::WaveAny => [peers.any(holds).into(); 4],
            Op::WaveAll => [peers.all(holds).into(); 4],
            Op::WaveBallot => {
                let mut words = [0; 4];
                for other in peers.filter(|&other| holds(other)) {
                    let lane = other - first;
                    words[lane / 32] |= 1 << (lane % 32);
                }
                words
            }
            Op::WaveAllEqual => self.all_equal(inst, at, peers),
            Op::WaveReadFirst => read(inst.as_unary().operand, peers.next().unwrap_or(at)),
            Op::WaveReadLane | Op::QuadReadLane => {
                let access = inst.as_read_lane();
                let lane = self.word(access.lane, 0, at) as usize;
                let among = if inst.op == Op::QuadReadLane { 4 } else { size };
                read(access.value, at - at % among + lane % among)
            }
            Op::QuadSwap => {
                // Bit 0 of an invocation is its column in its quad, and bit 1 its row.
                let flipped = match inst.direction() {
                    QuadDirection::X => 0b01,
                    QuadDirection::Y => 0b10,
                    QuadDirection::Diagonal => 0b11,
                };
                read(inst.as_unary().operand, at ^ flipped)
            }
            Op::WaveReduce => self.combine_lanes(inst, peers),
            _ => self.combine_lanes(inst, peers.filter(|&other| other < at)),
        }
    }

    fn all_equal(
        &self,
        inst: &Inst,
        at: usize,
        peers: impl Iterator<Item = usize> + Clone,
    ) -> [u64; 4] {
        let source = inst.as_unary().operand;
        let ty = self.function[source].ty;
        let op = if ty.scalar().is_float() { Op::FEq } else { Op::IEq };
        let context = self.context(inst.ty.scalar(), ty.scalar());
        let own = self.lanes(source, at);
        let is_equal = |lane: usize| {
            peers.clone().all(|other| {
                eval::lane(op, context, [own[lane], self.lanes(source, other)[lane], 0, 0]) != 0
            })
        };
        if inst.ty.lanes() == 1 {
            [(0..ty.lanes()).all(is_equal).into(); 4]
        } else {
            [0, 1, 2, 3].map(|lane| is_equal(lane).into())
        }
    }

    fn combine_lanes(&self, inst: &Inst, peers: impl Iterator<Item = usize>) -> [u64; 4] {
        let source = inst.as_unary().operand;
        let scalar = self.function[source].ty.scalar();
        let combine = inst.combine();
        let join = |a: [u64; 4], b: [u64; 4]| {
            [0, 1, 2, 3].map(|lane| self.combine(combine, scalar, [a[lane], b[lane], 0]))
        };
        let combined = peers.map(|other| self.lanes(source, other)).reduce(join);
        combined.unwrap_or_else(|| [neutral(combine, scalar); 4])
    }
}
