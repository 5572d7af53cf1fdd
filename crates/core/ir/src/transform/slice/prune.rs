//! Removes what cannot reach some results. Unlike the builder, it also drops loops and stores.

use crate::{Builder, Dependences, Function, Inst, Module, Op, Pass, Type, Value};
use dxshift_interface::Result;

/// Makes zeros of the probes that stand for dead values.
struct Zeros;

impl Pass for Zeros {
    fn visit(&mut self, b: &mut Builder, inst: &Inst, _: &[Value]) -> Option<Value> {
        (inst.op == Op::Probe).then(|| b.splat(inst.ty, 0))
    }
}

/// A jump or a vector that stays may name a dead value, so each of those becomes a probe.
fn blank(function: &mut Function, reaching: &[u8]) {
    let mut open = Vec::new();
    let mut is_closed_live = true;
    for (inst, &lanes) in function.insts.iter_mut().zip(reaching) {
        if inst.op.opens() {
            open.push(lanes != 0);
        }
        let is_inside_live = open.last().copied().unwrap_or(true);
        if inst.op == Op::End {
            is_closed_live = open.pop().unwrap_or(true);
        }
        let stays = match inst.op {
            Op::Merge => is_closed_live,
            Op::Param | Op::Else | Op::Case | Op::End | Op::Unreachable => is_inside_live,
            _ => lanes != 0 || inst.is_constant(),
        };
        if !stays {
            *inst = if [Type::VOID, Type::HANDLE].contains(&inst.ty) {
                Inst::NOP
            } else {
                Inst::new(Op::Probe, inst.ty, [])
            };
        }
    }
}

/// Keeps what reaches the instructions that `is_result` picks, and the resources which that uses.
pub(super) fn prune(
    b: &mut Builder,
    mut module: Module,
    is_result: impl Fn(&Inst) -> bool,
) -> Result<Module> {
    let results =
        module.main.iter().filter(|(_, inst)| is_result(inst)).map(|(value, _)| (value, 15));
    let reaching = Dependences::of(&module.main).reaching(results);
    blank(&mut module.main, &reaching);
    let mut module = b.rewrite(module, &mut Zeros)?;
    let handles = module.main.insts().iter().filter(|inst| inst.op == Op::Handle);
    let mut used: Vec<_> = handles.map(|handle| handle.resource()).collect();
    used.sort_unstable();
    used.dedup();
    module.reorder_resources(&used);
    Ok(module)
}
