//! Limits [`Flags::PRECISE`] to the arithmetic that some values depend on.
//!
//! A compiler learns that a value must be precise only after it has made the value. So it makes
//! all arithmetic precise, names such values, and then sets the rest free.

use crate::{Builder, Effect, Flags, Function, Inst, Module, Op, Type, Value};
use dxshift_interface::Result;

/// Each walk follows values once round the loops. If more are needed, all stays precise.
const WALKS: usize = 8;

/// Names a value for [`relax_precise`], which must run before anything else reads the module.
pub fn require_precise(b: &mut Builder, value: Value) {
    if value.is_some() && !b.code()[value].is_constant() {
        b.emit(Inst::new(Op::Probe, Type::VOID, [value]));
    }
}

/// Takes the flag from all that neither a named value nor a branch depends on.
pub fn relax_precise(b: &mut Builder, mut module: Module) -> Result<Module> {
    for function in std::iter::once(&mut module.main).chain(&mut module.patch) {
        let is_needed = dependences(function);
        for (index, inst) in function.insts.iter_mut().enumerate() {
            if inst.op == Op::Probe {
                *inst = Inst::NOP;
            } else if is_needed.as_ref().is_some_and(|is_needed| !is_needed[index]) {
                *inst = inst.without_flags(Flags::PRECISE);
            }
        }
    }
    // This drops what only the names had kept.
    b.rewrite(module, &mut ())
}

fn dependences(function: &Function) -> Option<Vec<bool>> {
    let mut is_needed = vec![false; function.insts.len()];
    let mut reads_memory = false;
    for _ in 0..WALKS {
        let before = is_needed.clone();
        let read_memory = reads_memory;
        for (value, inst) in function.iter().rev() {
            let operands = function.operands(inst);
            let results_follow = match inst.op {
                Op::Loop => value,
                Op::Continue => inst.partner(),
                Op::Exit => function[inst.partner()].partner(),
                _ => Value::NONE,
            };
            if results_follow.is_some() {
                for (result, operand) in function.results(results_follow).zip(operands) {
                    is_needed[operand.index()] |= is_needed[result.index()];
                }
                continue;
            }
            let is_root = matches!(inst.op, Op::Probe | Op::If | Op::Switch);
            // A function does not read its own outputs.
            let may_be_read =
                reads_memory && inst.effect() == Effect::Write && inst.op != Op::StoreVarying;
            if is_needed[value.index()] || is_root || may_be_read {
                let is_memory = matches!(inst.effect(), Effect::Mutable | Effect::Write);
                reads_memory |= is_memory && !is_root;
                for operand in operands {
                    is_needed[operand.index()] = true;
                }
            }
        }
        if is_needed == before && reads_memory == read_memory {
            return Some(is_needed);
        }
    }
    None
}
