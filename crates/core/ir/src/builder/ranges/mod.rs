//! What a value of the draft can be: its bounds, its known bits, and whether it can be NaN.
//!
//! Guards are rare, so nothing is computed ahead. Each question walks back through the operands,
//! and takes whatever lies beyond a fixed number of steps as unknown.

mod floats;
mod integers;

pub use floats::FloatRange;
pub use integers::IntegerRange;

use super::Builder;
use crate::{Flags, Inst, Lane, Op, Scalar, Value};

/// The instructions that the question about one lane may visit.
const STEPS: u32 = 48;
/// No device has a texture or render target that is larger along any axis.
const PIXELS: u32 = 1 << 17;

/// One question.
struct Walk<'a> {
    b: &'a Builder,
    steps_left: u32,
}

/// What both kinds of range can do.
trait Range: Copy + PartialEq {
    /// The type that it describes.
    const SCALAR: Scalar;
    const UNKNOWN: Self;

    fn of_constant(bits: u32) -> Self;

    /// The smallest range that holds both.
    fn join(self, other: Self) -> Self;

    /// One lane of an instruction that computes.
    fn of_result(walk: &mut Walk, inst: &Inst, lane: usize) -> Self;
}

impl Builder {
    /// The range that holds every lane of a float.
    pub fn float_range(&self, value: Value) -> FloatRange {
        self.range(value)
    }

    /// The range that holds every lane of an integer.
    pub fn integer_range(&self, value: Value) -> IntegerRange {
        self.range(value)
    }

    /// What each way into a `Merge` of the draft brings.
    pub fn merged_lanes(&self, merge: &Inst) -> &[Lane] {
        // Such a merge holds where its lanes start, and their number.
        let (start, count) = (merge.args[0].index(), merge.args[1].index());
        self.draft.incoming.get(start..start + count).unwrap_or_default()
    }

    fn range<R: Range>(&self, value: Value) -> R {
        let ty = self.type_of(value);
        if ty.scalar() != R::SCALAR {
            return R::UNKNOWN;
        }
        (0..ty.lanes())
            .map(|index| Walk { b: self, steps_left: STEPS }.lane(Lane::new(value, index)))
            .reduce(R::join)
            .unwrap_or(R::UNKNOWN)
    }
}

impl Walk<'_> {
    /// Lane `lane` of the operand at `position`.
    fn operand<R: Range>(&mut self, inst: &Inst, position: usize, lane: usize) -> R {
        self.lane(Lane::new(inst.args[position], lane))
    }

    fn lane<R: Range>(&mut self, lane: Lane) -> R {
        let inst = &self.b.code[lane.value()];
        let scalar = inst.ty.scalar();
        // The bits of a constant are the same whichever 32-bit type it has.
        if inst.op == Op::Nop || inst.op == Op::Const && scalar.bits() == 32 {
            return R::of_constant(inst.bits() as u32);
        }
        let is_suited = scalar == R::SCALAR || scalar == Scalar::Untyped;
        // With 16 bits, a sum may overflow where these bounds say that it cannot.
        if !is_suited || self.steps_left == 0 || inst.flags().contains(Flags::MIN_PRECISION) {
            return R::UNKNOWN;
        }
        self.steps_left -= 1;
        let index = lane.index();
        match inst.op {
            Op::Compose | Op::Cast => self.lane(inst.composed(index)),
            Op::Select => self.joined([1, 2].map(|arm| Lane::new(inst.args[arm], index))),
            Op::Merge => self.merged(inst),
            _ if scalar == Scalar::Untyped => R::UNKNOWN,
            _ => R::of_result(self, inst, index),
        }
    }

    fn merged<R: Range>(&mut self, merge: &Inst) -> R {
        let edges = self.b.merged_lanes(merge);
        if edges.len() > self.steps_left as usize {
            return R::UNKNOWN;
        }
        self.joined(edges.iter().copied())
    }

    fn joined<R: Range>(&mut self, lanes: impl IntoIterator<Item = Lane>) -> R {
        let mut all: Option<R> = None;
        for lane in lanes {
            let range: R = self.lane(lane);
            if range == R::UNKNOWN {
                return range;
            }
            all = Some(all.map_or(range, |all| all.join(range)));
        }
        all.unwrap_or(R::UNKNOWN)
    }

    /// The first `N` operands, unless one is unknown. That spares the walk through the others.
    fn known_operands<R: Range, const N: usize>(
        &mut self,
        inst: &Inst,
        lane: usize,
    ) -> Option<[R; N]> {
        let mut ranges = [R::UNKNOWN; N];
        for (position, range) in ranges.iter_mut().enumerate() {
            *range = self.operand(inst, position, lane);
            if *range == R::UNKNOWN {
                return None;
            }
        }
        Some(ranges)
    }
}
