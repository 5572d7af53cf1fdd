//! Flattens the branches that hold `ddx` or `ddy`, because neighbouring pixels may not take them.
//! FXC does so with small branches, and shaders rely on it. Around a sample it keeps the branch.

use crate::reshape::{Abilities, Gradients, Reshaper};
use crate::{
    Builder, Effect, Exits, Inst, Lowering, Module, Op, Rejoin, Uniformity, Value, Varies,
};
use dxshift_interface::Result;

const SHORT_JUMPS: Lowering = Lowering::new(Exits::Innermost, &[], &[]);

/// Only what is computed from constant buffers is the same in all pixels.
fn varies(_: Value, inst: &Inst) -> Varies {
    if inst.effect() == Effect::Pure || inst.op == Op::LoadRow {
        Varies::WithOperands
    } else {
        Varies::ALWAYS
    }
}

/// Turns each such branch into selects, unless all pixels agree on its condition.
pub fn flatten_gradient_branches(b: &mut Builder, module: Module) -> Result<Module> {
    let mut plain = Builder::default();
    plain.set_target(&SHORT_JUMPS, &Default::default());
    let mut module = plain.rewrite(module, &mut ())?;
    let uniformity = Uniformity::of(&module.main, Rejoin::AtTarget, varies);
    let abilities = Abilities {
        has_jumps: true,
        branch_nesting: usize::MAX,
        is_static: &|_, _, condition| uniformity.is_uniform(condition),
        flattened_cost: 0,
        access_cost: 1,
        gradients: Gradients::FlattenExplicit,
        holds_memory: false,
    };
    if let Some(flat) = Reshaper::default().run(&module, &module.main, &abilities)? {
        module.main = flat;
    }
    b.rewrite(module, &mut ())
}
