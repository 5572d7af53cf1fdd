//! WGSL's rule that all threads of a group provably reach each barrier together. Browsers check it
//! and naga does not.

use dxshift_interface::{Result, SystemValue, error};
use dxshift_ir::{Effect, Flags, Inst, Module, Op, Rejoin, Uniformity, Varies};

/// What section 15.2 of the WGSL specification takes as differing between threads.
fn differs(module: &Module, inst: &Inst) -> bool {
    match inst.op {
        Op::LoadVarying => !matches!(
            module.varying(inst.varying()).system_value,
            Some(SystemValue::GroupId | SystemValue::GroupCount)
        ),
        // A constant table is a private variable.
        Op::Load => true,
        Op::BufferWords | Op::TextureSize if inst.flags().contains(Flags::MUTABLE) => true,
        op if op.accesses_resource() => inst.effect() != Effect::ReadOnly,
        _ => !matches!(inst.effect(), Effect::Pure | Effect::Control),
    }
}

pub(super) fn check_barriers(module: &Module) -> Result<()> {
    let mut barriers = module.main.iter().filter(|(_, inst)| inst.op == Op::Barrier).peekable();
    if barriers.peek().is_none() {
        return Ok(());
    }
    let varies =
        |_, inst: &Inst| if differs(module, inst) { Varies::ALWAYS } else { Varies::WithOperands };
    let uniformity = Uniformity::of(&module.main, Rejoin::AfterClosedConstruct, varies);
    let Some((_, barrier)) = barriers.find(|&(value, _)| uniformity.is_divergent(value)) else {
        return Ok(());
    };
    let error = error!(
        Unsupported,
        "WGSL has no barriers under a condition that may differ between threads"
    );
    Err(error.at(barrier.origin as usize))
}
