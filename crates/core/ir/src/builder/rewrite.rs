//! Passes. A pass is a copy of a module through the builder, with some instructions replaced.

use super::copy::{Copier, Slot, Slots};
use super::{Builder, Label, Variable};
use crate::{Function, Inst, Module, Op, Value};
use dxshift_interface::Result;

/// The changes that a copy makes. `()` makes none, and so only applies the builder's lowering.
pub trait Pass {
    /// Runs at the start of each function. Every loop carries the variables that are declared here.
    fn begin(&mut self, _b: &mut Builder, _is_patch_function: bool) {}

    /// Learns which value of the old function comes next.
    fn enter(&mut self, _value: Value) {}

    /// Sees each `Return`, and each instruction that is neither structure, a constant nor a
    /// `Compose`. `operands` are values of the new function. Giving a value, or [`Value::NONE`],
    /// replaces the instruction.
    fn visit(&mut self, _b: &mut Builder, _inst: &Inst, _operands: &[Value]) -> Option<Value> {
        None
    }
}

impl Pass for () {}

/// A construct of the old function that is open in the new one.
struct Open {
    opener: Value,
    label: Label,
    /// The first variable that it declared.
    mark: Variable,
    merges: Slots,
    params: Slots,
}

struct Rewriter<'a> {
    copier: Copier<'a>,
    open: Vec<Open>,
    /// The variables of the pass.
    carried: std::ops::Range<u32>,
}

impl Builder {
    /// Copies a module. The pass finds the declarations in [`module`](Self::module) and may add to
    /// them.
    pub fn rewrite(&mut self, mut module: Module, pass: &mut impl Pass) -> Result<Module> {
        let main = std::mem::take(&mut module.main);
        let patch = module.patch.take();
        self.module = module;
        self.error = None;
        self.module.main = self.rewrite_function(&main, false, pass)?;
        if let Some(patch) = &patch {
            self.module.patch = Some(self.rewrite_function(patch, true, pass)?);
        }
        self.keep_allocations(main);
        Ok(self.finish_module())
    }

    fn rewrite_function(
        &mut self,
        source: &Function,
        is_patch: bool,
        pass: &mut impl Pass,
    ) -> Result<Function> {
        self.begin_function(source.insts.len());
        let first = self.variable_mark();
        pass.begin(self, is_patch);
        let carried = first.0..self.variable_mark().0;
        let mut values = Vec::new();
        let mut rewriter =
            Rewriter { copier: Copier::new(source, &mut values), open: Vec::new(), carried };
        for (value, inst) in source.iter() {
            self.stand_in_for(inst);
            pass.enter(value);
            rewriter.instruction(self, value, inst, pass);
            self.check()?;
        }
        self.finish_function()
    }
}

fn write_results(b: &mut Builder, slots: &[Slot], values: &[Value]) {
    for (slot, &value) in slots.iter().zip(values) {
        b.write(slot.first, value);
    }
}

impl Rewriter<'_> {
    fn instruction(&mut self, b: &mut Builder, value: Value, inst: &Inst, pass: &mut impl Pass) {
        let operands = self.copier.operands(inst);
        match inst.op {
            // A `Param` or `Merge` is defined together with its construct.
            Op::Nop | Op::Param | Op::Merge => {}
            Op::If | Op::Loop | Op::Block | Op::Switch => self.open(b, value, inst, &operands),
            Op::Else => b.begin_else(),
            Op::Case => b.copy_case(self.copier.source, inst),
            Op::End => self.close(b, value),
            Op::Exit | Op::Continue => self.jump(b, inst, &operands),
            Op::Unreachable => b.unreachable(),
            Op::Return => {
                if pass.visit(b, inst, &operands).is_none() {
                    b.ret();
                }
            }
            Op::Const | Op::Compose => self.copier.define(value, b.copy(inst, &operands)),
            _ => {
                let new = pass.visit(b, inst, &operands).unwrap_or_else(|| b.copy(inst, &operands));
                self.copier.define(value, new);
            }
        }
    }

    fn open(&mut self, b: &mut Builder, opener: Value, inst: &Inst, operands: &[Value]) {
        let mark = b.variable_mark();
        let merges = self.copier.declare_results(b, inst.partner());
        let params = self.copier.declare_results(b, opener);
        let label = match inst.op {
            Op::If => {
                b.begin_if(operands[0]);
                // Only falling off an arm leaves an `If`, so it needs no label.
                Label::default()
            }
            Op::Loop => {
                write_results(b, &params, operands);
                let own = params.iter().flat_map(|slot| slot.variables());
                let label = b.begin_loop(self.carried.clone().map(Variable).chain(own));
                self.copier.read_results(b, opener, &params);
                label
            }
            Op::Switch => b.begin_switch(operands[0]),
            _ => b.begin_block(),
        };
        b.hint(inst.hint());
        self.open.push(Open { opener, label, mark, merges, params });
    }

    fn close(&mut self, b: &mut Builder, end: Value) {
        let Some(closed) = self.open.pop() else { return };
        b.end();
        self.copier.read_results(b, end, &closed.merges);
        b.release(closed.mark);
    }

    fn jump(&self, b: &mut Builder, inst: &Inst, operands: &[Value]) {
        // The openers are in order, and the verifier makes sure that the target is among them.
        let depth = self.open.partition_point(|open| open.opener < inst.partner());
        let target = &self.open[depth];
        if inst.op == Op::Continue {
            write_results(b, &target.params, operands);
            return b.continue_loop(target.label);
        }
        write_results(b, &target.merges, operands);
        // Falling off an arm leaves any construct but a loop.
        if depth + 1 < self.open.len() || self.copier.source[target.opener].op == Op::Loop {
            b.exit(target.label);
        }
    }
}
