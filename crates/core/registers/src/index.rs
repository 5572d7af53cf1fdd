//! The parts of a computed index.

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
        Op::IAdd => match function
            .lane_bits(inst.args[1], lane.index())
            .and_then(|bits| u16::try_from(bits).ok())
        {
            Some(base) => (Some(function.lane(inst.args[0], lane.index())), base.into()),
            None => (Some(lane), 0),
        },
        _ => (Some(lane), 0),
    }
}

/// A lane as a factor times a constant.
pub fn split_product(function: &Function, lane: Lane) -> (Lane, u32) {
    let inst = &function[lane.value()];
    let constant = matches!(inst.op, Op::IMul | Op::Shl)
        .then(|| function.lane_bits(inst.args[1], lane.index()))
        .flatten();
    match constant.map(|bits| if inst.op == Op::Shl { 1 << (bits & 31) } else { bits as u32 }) {
        Some(scale @ 1..) => (function.lane(inst.args[0], lane.index()), scale),
        _ => (lane, 1),
    }
}
