//! Passes. A pass is a copy of a module through the builder, with some instructions replaced.

use super::{Builder, Label, Variable};
use crate::{Flags, Function, Inst, Lane, Module, Op, Value};
use dxshift_interface::Result;
use smallvec::SmallVec;

/// The changes that a copy makes. `()` makes none, and so only applies the builder's lowering.
pub trait Pass {
    /// Runs at the start of each function. Every loop carries the variables that are declared here.
    fn begin(&mut self, _b: &mut Builder, _is_patch_function: bool) {}

    /// Sees each `Return`, and each instruction that is neither structure, a constant nor a `Compose`.
    /// `operands` are values of the new function. Giving a value, or [`Value::NONE`], replaces the instruction.
    fn visit(&mut self, _b: &mut Builder, _inst: &Inst, _operands: &[Value]) -> Option<Value> {
        None
    }
}

impl Pass for () {}

/// A construct of the old function that is open in the new one.
struct Open {
    opener: Value,
    label: Label,
    /// The variables that stand for its `Merge`s and, after those, for its `Param`s.
    merges: Variable,
    params: Variable,
}

struct Copy<'a> {
    source: &'a Function,
    /// The new value for each old one.
    values: Vec<Value>,
    open: Vec<Open>,
    /// The variables of the pass.
    carried: std::ops::Range<u32>,
}

impl Builder {
    /// Copies a module. The pass finds the declarations in [`module`](Self::module) and may add to them.
    pub fn rewrite(&mut self, mut module: Module, pass: &mut impl Pass) -> Result<Module> {
        let (main, patch) = (std::mem::take(&mut module.main), module.patch.take());
        (self.module, self.error) = (module, None);
        self.module.main = self.rewrite_function(&main, false, pass)?;
        self.module.patch = patch.as_ref().map(|patch| self.rewrite_function(patch, true, pass)).transpose()?;
        self.spare.push(main);
        self.spare.truncate(2);
        Ok(self.finish_module())
    }

    fn rewrite_function(&mut self, source: &Function, is_patch: bool, pass: &mut impl Pass) -> Result<Function> {
        self.begin_function(source.insts.len());
        let first = self.declare(crate::Scalar::Void, 0);
        pass.begin(self, is_patch);
        let carried = first.0..self.declare(crate::Scalar::Void, 0).0;
        let mut copy = Copy { source, values: vec![Value::NONE; source.insts.len()], open: Vec::new(), carried };
        for (value, inst) in source.iter() {
            self.origin = inst.origin;
            self.precision = inst.flags & (Flags::PRECISE | Flags::MIN_PRECISION);
            if let Some(new) = copy.instruction(self, value, inst, pass) {
                copy.values[value.index()] = new;
            }
            self.check()?;
        }
        self.finish_function()
    }
}

impl Copy<'_> {
    fn instruction(&mut self, b: &mut Builder, value: Value, inst: &Inst, pass: &mut impl Pass) -> Option<Value> {
        let operands = self.source.operands(inst).iter().map(|operand| self.values[operand.index()]);
        let operands: SmallVec<[Value; 9]> = operands.collect();
        match inst.op {
            Op::Nop | Op::Param | Op::Merge => {}
            Op::Const => return Some(b.constant(inst.ty.scalar(), inst.bits())),
            Op::Compose => {
                let lanes = operands.iter().enumerate().map(|(at, &source)| b.lane(source, inst.composed(at).index()));
                return Some(b.compose(&lanes.collect::<SmallVec<[Lane; 4]>>()));
            }
            Op::If | Op::Loop | Op::Block | Op::Switch => self.open(b, value, inst, &operands),
            Op::Else => b.begin_else(),
            Op::Case => b.begin_case(&self.source.case_literals(inst).collect::<SmallVec<[u32; 8]>>(), inst.imm == 1),
            Op::End => {
                let Open { merges, .. } = self.open.pop()?;
                b.end();
                self.read_results(b, value, merges);
                b.release(merges);
            }
            Op::Exit | Op::Continue => self.jump(b, inst, &operands),
            Op::Unreachable => b.unreachable(),
            _ => {
                return pass.visit(b, inst, &operands).or_else(|| {
                    if inst.op == Op::Return {
                        b.ret();
                        return None;
                    }
                    let copy = if inst.count == Inst::POOLED {
                        b.with_operands(*inst, &operands)
                    } else {
                        Inst { args: crate::padded(&operands), ..*inst }
                    };
                    Some(b.emit(copy))
                });
            }
        }
        None
    }

    fn declare_results(&self, b: &mut Builder, after: Value) -> Variable {
        let first = b.declare(crate::Scalar::Void, 0);
        for ty in self.source.results(after).map(|result| self.source[result].ty) {
            b.declare(ty.scalar(), ty.lanes());
        }
        first
    }

    fn read_results(&mut self, b: &mut Builder, after: Value, mut variable: Variable) {
        for result in self.source.results(after) {
            let ty = self.source[result].ty;
            self.values[result.index()] = b.read(variable, ty);
            variable = variable.offset(ty.lanes());
        }
    }

    /// Gives the variable after the last one written.
    fn write_results(b: &mut Builder, first: Variable, values: &[Value]) -> Variable {
        values.iter().fold(first, |variable, &value| {
            b.write(variable, value);
            variable.offset(b.type_of(value).lanes())
        })
    }

    fn open(&mut self, b: &mut Builder, opener: Value, inst: &Inst, operands: &[Value]) {
        let merges = self.declare_results(b, inst.partner());
        let params = self.declare_results(b, opener);
        let label = match inst.op {
            Op::If => {
                b.begin_if(operands[0]);
                Label::default()
            }
            Op::Loop => {
                let end = Self::write_results(b, params, operands);
                let label = b.begin_loop(self.carried.clone().chain(params.0..end.0).map(Variable));
                self.read_results(b, opener, params);
                label
            }
            Op::Switch => b.begin_switch(operands[0]),
            _ => b.begin_block(),
        };
        self.open.push(Open { opener, label, merges, params });
    }

    fn jump(&self, b: &mut Builder, inst: &Inst, operands: &[Value]) {
        let depth = self.open.partition_point(|open| open.opener < inst.partner());
        let target = &self.open[depth];
        if inst.op == Op::Continue {
            Self::write_results(b, target.params, operands);
            return b.continue_loop(target.label);
        }
        Self::write_results(b, target.merges, operands);
        // Falling off an arm leaves any construct but a loop.
        if depth + 1 < self.open.len() || self.source[target.opener].op == Op::Loop {
            b.exit(target.label);
        }
    }
}
