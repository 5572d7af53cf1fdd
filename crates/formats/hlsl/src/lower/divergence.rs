//! What goes wrong where the threads of a group, or neighbouring pixels, do different things.

use super::Lower;
use super::range::Ranges;
use crate::fault::{Result, Spot, fail};
use dxshift_interface::{Interpolation, SystemValue};
use dxshift_ir::{
    Barrier, Effect, Function, Inst, Module, Op, Rejoin, Scalar, Space, Uniformity, Value, Varies,
    VaryingId,
};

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

/// Whether a comparison puts the threads' numbers against limits that lie between two groups.
fn parts_whole_groups(module: &Module, comparison: &Inst) -> bool {
    let code = &module.main;
    let sides = comparison.as_binary();
    (0..comparison.ty.lanes()).all(|index| {
        let number = code.lane(sides.left, index);
        let load = &code[number.value()];
        let is_number = load.op == Op::LoadVarying
            && module.varying(load.varying()).system_value == Some(SystemValue::DispatchThreadId);
        is_number
            && code.lane_bits(sides.right, index).is_some_and(|limit| {
                limit.is_multiple_of(module.interface.execution.thread_group[number.index()].into())
            })
    })
}

/// What certainly differs between the threads of a group. Only plain arithmetic on a thread's
/// number counts, so that no shader that FXC accepts is refused.
fn among_threads(module: &Module) -> Uniformity {
    use Op::*;
    let code = &module.main;
    let ranges = Ranges::of_finished(code, &module.interface);
    let varies = |value: Value, inst: &Inst| match inst.op {
        LoadVarying => Varies::InLanes(thread_lanes(module, inst.varying())),
        ULt | UGe | SLt | SGe
            if ranges.never_holds(value)
                || ranges.always_holds(value)
                || parts_whole_groups(module, inst) =>
        {
            Varies::Never
        }
        IEq | INe if ranges.are_apart(value) => Varies::Never,
        Compose | IAdd | IMad | IMul | Shl | Not | Any | All => Varies::LaneByLane,
        ULt | UGe | SLt | SGe | IEq | INe => Varies::LaneByLane,
        UintToFloat | SintToFloat | Bitcast => Varies::LaneByLane,
        And | Or if inst.ty.scalar() == Scalar::Bool => Varies::LaneByLane,
        _ => Varies::Never,
    };
    Uniformity::of(code, Rejoin::AtTarget, varies)
}

/// The value that an instruction stores, if all threads store it at one fixed place.
fn stored_at_one_place(module: &Module, inst: &Inst) -> Option<Value> {
    let code = &module.main;
    let is_fixed = |operand: Value| !operand.is_some() || code[operand].is_constant();
    let (is_one_place, value) = match inst.op {
        Op::Store if module.objects[inst.object()].space == Space::Shared => {
            let access = inst.as_object_access();
            (is_fixed(access.index), access.value)
        }
        Op::StoreBuffer => {
            let access = code.as_buffer_access(inst);
            (is_fixed(access.element) && is_fixed(access.offset), access.value)
        }
        Op::StoreTexel => (is_fixed(inst.as_store_texel().coordinate), inst.as_store_texel().value),
        _ => return None,
    };
    let names_one = inst.op == Op::Store || is_fixed(code[code.handle_of(inst)].as_handle().index);
    (is_one_place && names_one).then_some(value)
}

/// The instructions before the first construct, which every thread runs.
fn unconditional(code: &Function) -> impl Iterator<Item = &Inst> {
    code.insts().iter().take_while(|inst| !inst.op.opens())
}

/// What FXC takes to differ between neighbouring invocations.
pub(super) fn among_invocations(module: &Module) -> Uniformity {
    let varies = |_, inst: &Inst| match inst.op {
        Op::LoadVarying
            if module.varying(inst.varying()).interpolation == Interpolation::Constant =>
        {
            Varies::Never
        }
        Op::LoadVarying
            if module.varying(inst.varying()).system_value == Some(SystemValue::GroupId) =>
        {
            Varies::Never
        }
        Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset => Varies::ALWAYS,
        _ if inst.effect() == Effect::Write => Varies::ALWAYS,
        _ if inst.effect() == Effect::Pure => Varies::LaneByLane,
        _ => Varies::WithOperands,
    };
    Uniformity::of(&module.main, Rejoin::AtTarget, varies)
}

/// The origins of the loops that hold a gradient, and in which neighbouring pixels may part.
fn varying_gradient_loops(module: &Module) -> Vec<u32> {
    let code = &module.main;
    let uniformity = among_invocations(module);
    let mut found = Vec::new();
    let mut last_gradient = Value::NONE;
    for (value, inst) in code.iter() {
        if matches!(inst.op, Op::Sample | Op::DerivativeX | Op::DerivativeY | Op::QueryLevel) {
            last_gradient = value;
        } else if inst.op == Op::End
            && code[inst.partner()].op == Op::Loop
            && last_gradient > inst.partner()
        {
            let first_inside = Value(inst.partner().0 + 1);
            if uniformity.is_divergent(first_inside) {
                found.push(code[inst.partner()].origin);
            }
        }
    }
    found
}

impl Lower<'_> {
    /// Refuses a barrier that only some threads of a group reach, as it would wait for the others
    /// forever, and a store whose outcome depends on which thread comes last.
    pub(super) fn check_threads(&self) -> Result<()> {
        let module = &self.b.module;
        let code = &module.main;
        let stores = || {
            unconditional(code).filter_map(|inst| Some((inst, stored_at_one_place(module, inst)?)))
        };
        if self.t.barriers.is_empty() && stores().next().is_none() {
            return Ok(());
        }
        let uniformity = among_threads(module);
        let holds_threads =
            |inst: &Inst| inst.op == Op::Barrier && inst.barrier().contains(Barrier::THREADS);
        let mut barriers = code.iter().filter(|(_, inst)| holds_threads(inst));
        if let Some(place) = barriers.position(|(value, _)| uniformity.is_divergent(value)) {
            let at = self.t.barriers.get(place).copied().unwrap_or(self.at);
            fail!(
                at,
                DivergentBarrier,
                "a thread sync operation must be in flow control that all threads of the group share"
            );
        }
        let Some((store, _)) = stores().find(|&(_, value)| !uniformity.is_uniform(value)) else {
            return Ok(());
        };
        let spot = Spot::Text(store.origin, store.origin);
        if store.op == Op::Store {
            fail!(
                spot,
                SharedRace,
                "race condition writing to shared memory detected, consider making this write conditional"
            );
        }
        fail!(
            spot,
            ResourceRace,
            "race condition writing to shared resource detected, consider making this write conditional"
        )
    }

    /// Asks for another attempt that knows the loops in which a gradient would be undefined.
    pub(super) fn mark_varying_loops(&mut self) {
        let origins: foldhash::HashSet<u32> =
            varying_gradient_loops(&self.b.module).into_iter().collect();
        let varying = self.t.loops.iter().filter(|(origin, _)| origins.contains(origin));
        self.t.marks.varying.extend(varying.map(|&(_, id)| id));
    }
}
