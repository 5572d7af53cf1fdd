//! Gives each lane of each value a plane. Planes are used again, so that those of a batch stay in
//! the cache.

use dxshift_ir::{Function, Inst, Op, Scalar, Value};

/// The first and the last instruction during which each value needs its planes.
fn lifetimes(function: &Function) -> Vec<[Value; 2]> {
    let (mut lifetimes, mut loops, mut closed) =
        (Vec::<[Value; 2]>::new(), Vec::<Value>::new(), Value::NONE);
    for (value, inst) in function.iter() {
        let mut operands = function.operands(inst).to_vec();
        while let Some(used) = operands.pop() {
            // What only names the planes of others is used with them.
            if matches!(function[used].op, Op::Compose | Op::SpecConstant | Op::Handle) {
                operands.extend(function.operands(&function[used]));
            }
            // A loop uses what comes from outside it in every iteration, and a switch its selector
            // at every case.
            let outermost = loops.get(loops.partition_point(|&opener| opener < used));
            let outermost = outermost.or((inst.op == Op::Switch).then_some(&value));
            if let Some([_, last]) = lifetimes.get_mut(used.index()) {
                *last = outermost.map_or(value, |&opener| function[opener].partner()).max(*last);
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
            (Op::Const, _) => [Value::NONE, Value(u32::MAX)],
            (Op::Merge, _) => [closed, value],
            (Op::Param, Some(&opener)) => [opener, function[opener].partner()],
            _ => [value; 2],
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
    let owners = function.iter().filter(|(_, inst)| has_own_planes(inst));
    // A result gets its planes before the operands give up theirs.
    let mut events: Vec<_> = owners
        .flat_map(|(value, _)| {
            [false, true].map(|ends| (lifetimes[value.index()][usize::from(ends)], ends, value))
        })
        .collect();
    events.sort_unstable();
    let (mut places, mut free) = (vec![[0; 4]; lifetimes.len()], [Vec::new(), Vec::new()]);
    for (_, ends, value) in events {
        let (ty, place) = (function[value].ty, &mut places[value.index()]);
        let width = ty.scalar().bits().div_ceil(32) as usize;
        if ends {
            free[width - 1].extend(&place[..ty.lanes()]);
            continue;
        }
        for lane in 0..4 {
            place[lane] = match lane < ty.lanes() {
                true => free[width - 1]
                    .pop()
                    .unwrap_or_else(|| std::mem::replace(planes, *planes + width) as u32),
                false => place[lane - 1],
            };
        }
    }
    places
}
