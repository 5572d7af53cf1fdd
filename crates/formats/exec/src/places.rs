//! Gives each lane of each value a plane. Planes are used again, so that those of a batch stay in
//! the cache.

use dxshift_ir::{Function, Inst, Op, Scalar, Value};

/// The first and the last instruction during which a value needs its planes.
#[derive(Clone, Copy)]
struct Lifetime {
    first: Value,
    last: Value,
}

/// A result gets its planes before the operands give up theirs, so `Take` sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Take,
    Release,
}

fn lifetimes(function: &Function) -> Vec<Lifetime> {
    let mut lifetimes: Vec<Lifetime> = Vec::new();
    let mut loops: Vec<Value> = Vec::new();
    // The opener of the construct that ended last.
    let mut closed = Value::NONE;
    for (value, inst) in function.iter() {
        let mut operands = function.operands(inst).to_vec();
        while let Some(used) = operands.pop() {
            // What only names the planes of others is used with them.
            if matches!(function[used].op, Op::Compose | Op::SpecConstant | Op::Handle) {
                operands.extend(function.operands(&function[used]));
            }
            // A loop uses what comes from outside it in every iteration, and a switch its selector
            // at every case.
            let last = match loops.get(loops.partition_point(|&opener| opener < used)) {
                Some(&outermost) => function[outermost].partner(),
                None if inst.op == Op::Switch => inst.partner(),
                None => value,
            };
            if let Some(lifetime) = lifetimes.get_mut(used.index()) {
                lifetime.last = lifetime.last.max(last);
            }
        }
        match inst.op {
            Op::Loop => loops.push(value),
            Op::End => {
                closed = inst.partner();
                loops.pop_if(|opener| *opener == closed);
            }
            _ => {}
        }
        lifetimes.push(match (inst.op, loops.last()) {
            (Op::Const, _) => Lifetime { first: Value::NONE, last: Value(u32::MAX) },
            // Jumps write these, anywhere in their construct.
            (Op::Merge, _) => Lifetime { first: closed, last: value },
            (Op::Param, Some(&opener)) => {
                Lifetime { first: opener, last: function[opener].partner() }
            }
            _ => Lifetime { first: value, last: value },
        });
    }
    lifetimes
}

fn has_own_planes(inst: &Inst) -> bool {
    use Op::*;
    inst.ty.scalar() != Scalar::Void
        && !matches!(inst.op, Compose | SpecConstant | Handle | LoadVarying | AtCentroid | AtSample)
}

/// The planes of the values that have their own. A 64-bit lane has its high half in the next one.
/// `planes` counts those that are taken.
pub(crate) fn allocate(function: &Function, planes: &mut usize) -> Vec<[u32; 4]> {
    let lifetimes = lifetimes(function);
    let mut events = Vec::new();
    for (value, _) in function.iter().filter(|(_, inst)| has_own_planes(inst)) {
        let Lifetime { first, last } = lifetimes[value.index()];
        events.extend([(first, Event::Take, value), (last, Event::Release, value)]);
    }
    events.sort_unstable();
    let mut places = vec![[0; 4]; lifetimes.len()];
    let mut free_singles = Vec::new();
    let mut free_pairs = Vec::new();
    for (_, event, value) in events {
        let ty = function[value].ty;
        let (free, size) =
            if ty.scalar().bits() == 64 { (&mut free_pairs, 2) } else { (&mut free_singles, 1) };
        let (own, beyond) = places[value.index()].split_at_mut(ty.lanes());
        if event == Event::Release {
            free.extend_from_slice(own);
            continue;
        }
        for place in own.iter_mut() {
            if free.is_empty() {
                free.push(*planes as u32);
                *planes += size;
            }
            *place = free.pop().unwrap_or_default();
        }
        // Any lane of a value can be read, so those that it lacks repeat its last.
        beyond.fill(own[ty.lanes() - 1]);
    }
    places
}
