//! Finds a barrier that only some threads of a group reach. It would wait for the others forever.
//!
//! Only plain arithmetic on a thread's number counts, so that no shader that FXC accepts is
//! refused.

use super::range::Ranges;
use dxshift_interface::SystemValue;
use dxshift_ir::{Barrier, Inst, Module, Op, Rejoin, Scalar, Uniformity, Value, Varies, VaryingId};

/// The lanes of an input that differ within a group.
fn thread_lanes(module: &Module, id: VaryingId) -> u8 {
    let size = module.interface.execution.thread_group;
    match module.varying(id).system_value {
        Some(SystemValue::GroupIndex) => (size != [1; 3]).into(),
        Some(SystemValue::GroupThreadId | SystemValue::DispatchThreadId) => {
            (0..3).map(|lane| u8::from(size[lane] > 1) << lane).sum()
        }
        _ => 0,
    }
}

/// How many barriers that hold threads come before the first such one.
pub(super) fn divergent_barrier(module: &Module) -> Option<usize> {
    use Op::*;
    let code = &module.main;
    let ranges = Ranges { code, interface: &module.interface };
    let varies = |value: Value, inst: &Inst| match inst.op {
        LoadVarying => Varies::InLanes(thread_lanes(module, inst.varying())),
        ULt | UGe | SLt | SGe if ranges.never_holds(value) || ranges.always_holds(value) => {
            Varies::Never
        }
        IEq | INe if ranges.are_apart(value) => Varies::Never,
        Compose | IAdd | IMad | IMul | Shl | Not | Any | All => Varies::LaneByLane,
        ULt | UGe | SLt | SGe | IEq | INe => Varies::LaneByLane,
        And | Or if inst.ty.scalar() == Scalar::Bool => Varies::LaneByLane,
        _ => Varies::Never,
    };
    let uniformity = Uniformity::of(code, Rejoin::AtTarget, varies);
    let holds_threads =
        |inst: &Inst| inst.op == Op::Barrier && inst.barrier().contains(self::Barrier::THREADS);
    code.iter()
        .filter(|(_, inst)| holds_threads(inst))
        .position(|(value, _)| uniformity.is_divergent(value))
}
