//! The parts of a computed index.

use dxshift_ir::view::Binary;
use dxshift_ir::{Function, Lane, Op, Value};

/// An integer as something computed, if anything, and a constant that is added to it.
///
/// A negative constant stays in the computed part, as an index cannot hold one.
#[inline]
pub fn split_sum(function: &Function, index: Value) -> (Option<Lane>, u32) {
    let lane = function.lane(index, 0);
    let inst = &function[lane.value()];
    match inst.op {
        Op::Const | Op::Nop => (None, inst.bits() as u32),
        Op::IAdd => {
            let Binary { left, right } = inst.as_binary();
            match function.lane_bits(right, lane.index()).map(u16::try_from) {
                Some(Ok(base)) => (Some(function.lane(left, lane.index())), base.into()),
                _ => (Some(lane), 0),
            }
        }
        _ => (Some(lane), 0),
    }
}

/// A lane as a factor times a constant.
pub fn split_product(function: &Function, lane: Lane) -> (Lane, u32) {
    let inst = &function[lane.value()];
    if !matches!(inst.op, Op::IMul | Op::Shl) {
        return (lane, 1);
    }
    let Binary { left, right } = inst.as_binary();
    let Some(bits) = function.lane_bits(right, lane.index()) else { return (lane, 1) };
    let scale = if inst.op == Op::Shl { 1 << (bits & 31) } else { bits as u32 };
    if scale == 0 { (lane, 1) } else { (function.lane(left, lane.index()), scale) }
}
