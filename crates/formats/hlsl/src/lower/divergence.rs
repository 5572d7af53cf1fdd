//! Finds a barrier that only some threads of a group reach. It would wait for the others forever.
//!
//! Only plain arithmetic on a thread's number counts, so that no shader that FXC accepts is refused.

use super::range::Ranges;
use dxshift_interface::SystemValue;
use dxshift_ir::{Barrier as Fence, Module, Op, Value, VaryingId};

#[derive(Default)]
struct Construct {
    opener: Value,
    diverges: bool,
    /// The barriers before it.
    barriers: usize,
}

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
    let (code, ranges) = (&module.main, Ranges { code: &module.main, interface: &module.interface });
    let (mut differing, mut open, mut barriers) = (vec![0_u8; code.insts().len()], vec![Construct::default()], 0);
    for (value, inst) in code.iter() {
        let operands = || code.operands(inst).iter().fold(0, |lanes, operand| lanes | differing[operand.index()]);
        let diverges = open.last()?.diverges;
        match inst.op {
            LoadVarying => differing[value.index()] = thread_lanes(module, VaryingId(inst.imm)),
            Compose => {
                let lanes = (0..inst.ty.lanes()).map(|at| (at, inst.composed(at)));
                differing[value.index()] =
                    lanes.map(|(at, lane)| (differing[lane.value().index()] >> lane.index() & 1) << at).sum();
            }
            ULt | UGe | SLt | SGe if ranges.never_holds(value) || ranges.always_holds(value) => {}
            IEq | INe if ranges.are_apart(value) => {}
            IAdd | IMad | IMul | Shl | ULt | UGe | SLt | SGe | IEq | INe | Not | Any | All => {
                differing[value.index()] = operands();
            }
            And | Or if inst.ty.scalar() == dxshift_ir::Scalar::Bool => differing[value.index()] = operands(),
            If | Switch => open.push(Construct { opener: value, diverges: diverges || operands() != 0, barriers }),
            Loop | Block => open.push(Construct { opener: value, diverges, barriers }),
            End => drop(open.pop()),
            Exit | Continue | Return if diverges => {
                let target = if inst.op == Return { Value::NONE } else { inst.partner() };
                let position = open.iter().rposition(|it| it.opener == target)?;
                // Threads that leave a loop also miss the start of its next iteration.
                if inst.op == Exit && code[target].op == Loop && open[position].barriers < barriers {
                    return Some(open[position].barriers);
                }
                open[position..].iter_mut().for_each(|it| it.diverges = true);
            }
            Barrier if Fence::from_bits_retain(inst.imm).contains(Fence::THREADS) => match diverges {
                true => return Some(barriers),
                false => barriers += 1,
            },
            _ => {}
        }
    }
    None
}
