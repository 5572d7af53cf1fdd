//! FXC flattens a branch that holds a gradient, because neighbouring pixels may not take it. Shaders rely on that.

use dxshift_interface::Result;
use dxshift_ir::{Builder, Effect, Exits, Function, Lowering, Module, Op, Value};
use dxshift_registers::{Abilities, Structurer};

const SHORT_JUMPS: Lowering = Lowering::new(Exits::Innermost, &[], &[]);

const ABILITIES: Abilities = Abilities {
    has_jumps: true,
    branch_nesting: usize::MAX,
    is_static,
    flattened_cost: 0,
    flattens_gradients: true,
    holds_memory: false,
};

/// The instructions that are searched to tell that all pixels agree on a condition.
const SEARCHED: usize = 64;

fn is_static(_: &Module, function: &Function, condition: Value) -> bool {
    let mut pending = vec![condition];
    for _ in 0..SEARCHED {
        let Some(inst) = pending.pop().map(|value| &function[value]) else { return true };
        if inst.effect() != Effect::Pure && inst.op != Op::LoadRow {
            return false;
        }
        pending.extend(function.operands(inst));
    }
    false
}

/// Replaces the builder's module.
pub(super) fn flatten_branches(b: &mut Builder) -> Result<()> {
    let mut plain = Builder::default();
    plain.set_target(&SHORT_JUMPS, &Default::default());
    let mut module = plain.rewrite(b.finish_module(), &mut ())?;
    if let Some(flat) = Structurer::default().run(&module, &module.main, &ABILITIES)? {
        module.main = flat;
    }
    b.module = b.rewrite(module, &mut ())?;
    Ok(())
}
