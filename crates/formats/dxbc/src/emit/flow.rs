//! Control flow. A value that leaves a construct is copied to its `Merge` before the jump.

use super::{Emit, Instruction};
use crate::Opcode;
use crate::limits::NESTING;
use dxshift_interface::{Result, ensure};
use dxshift_ir::{Inst, Linked, Op, Value};
use dxshift_registers::{Kind, Term, Traits};

impl Emit<'_> {
    fn mark(&mut self, opcode: Opcode, kind: Kind) {
        self.selector.push(Instruction::new(opcode, kind), &[]);
    }

    fn mark_with(&mut self, opcode: Opcode, kind: Kind, term: Term) {
        let source = self.scalar(term);
        self.selector.push(Instruction::new(opcode, kind), &[source]);
    }

    fn tested(&mut self, opcode: Opcode, kind: Kind, condition: Value) {
        let test = self.test(condition, 0);
        let source = self.scalar(test.term);
        let sense = if test.is_opposite { Traits::NOT } else { Traits::empty() };
        self.selector.push(Instruction::new(opcode, kind).with(sense), &[source]);
    }

    pub(super) fn flow(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let function = self.function;
        match inst.op {
            Op::Discard => {
                self.tested(Opcode::Discard, Kind::Effect, inst.as_conditional().condition)
            }
            Op::If | Op::Loop | Op::Block | Op::Switch => self.open_construct(value, inst)?,
            Op::Else | Op::Case => {
                self.selector.close_arm();
                self.selector.open_arm();
                if inst.op == Op::Else {
                    self.mark(Opcode::Else, Kind::Else);
                    return Ok(());
                }
                for literal in function.case_literals(inst) {
                    self.mark_with(Opcode::Case, Kind::Case, Term::literal(literal));
                }
                if inst.is_default_case() {
                    self.mark(Opcode::Default, Kind::Case);
                }
            }
            Op::End => {
                self.selector.close_arm();
                match self.open.pop() {
                    Some(Op::If) => self.mark(Opcode::EndIf, Kind::EndIf),
                    Some(Op::Loop) => self.mark(Opcode::EndLoop, Kind::EndLoop),
                    _ => self.mark(Opcode::EndSwitch, Kind::EndSwitch),
                }
            }
            Op::Exit => {
                let target = &function[inst.partner()];
                self.selector.hand_over(function, target.partner(), function.operands(inst));
                // An `if` is left only at the end of an arm, which takes no jump.
                if target.op != Op::If {
                    self.mark(Opcode::Break, Kind::Break);
                }
            }
            Op::Continue => {
                self.selector.hand_over(function, inst.partner(), function.operands(inst));
                let end = function[inst.partner()].partner();
                let is_last = end.index() == value.index() + 1;
                if !is_last {
                    self.mark(Opcode::Continue, Kind::Continue);
                }
            }
            // No run gets here, but a case may not fall through.
            Op::Unreachable if self.open.last() == Some(&Op::If) => {}
            Op::Unreachable if !self.open.is_empty() => self.mark(Opcode::Break, Kind::Break),
            Op::Return | Op::Unreachable => self.mark(Opcode::Ret, Kind::Return),
            _ => {}
        }
        Ok(())
    }

    fn open_construct(&mut self, opener: Value, inst: &Inst) -> Result<()> {
        ensure!(
            self.open.len() < NESTING,
            Unsupported,
            "Shader Model 5 nests control flow only {NESTING} deep"
        );
        let function = self.function;
        self.selector.declare_results(function, inst.partner());
        let leaves_loop = |inner: &Inst| inner.op == Op::Continue && inner.partner() < opener;
        // A block is a loop that runs once, unless it has to pass on a `continue`.
        let body = || &function.insts()[opener.index()..inst.partner().index()];
        let op = if inst.op == Op::Block && !body().iter().any(leaves_loop) {
            Op::Loop
        } else {
            inst.op
        };
        match op {
            Op::If => self.tested(Opcode::If, Kind::If, inst.as_conditional().condition),
            Op::Loop => {
                self.selector.declare_results(function, opener);
                self.selector.hand_over(function, opener, function.operands(inst));
                self.mark(Opcode::Loop, Kind::Loop);
            }
            Op::Block => {
                self.mark_with(Opcode::Switch, Kind::Switch, Term::literal(0));
                self.mark(Opcode::Default, Kind::Case);
            }
            _ => {
                let selector = inst.as_switch().selector;
                let load = &function[function.lane(selector, 0).value()];
                let is_call = load.op == Op::LoadRow
                    && matches!(
                        self.module.linked(function.resource_of(load)),
                        Some(Linked::Tables(_))
                    );
                let opcode = if is_call { Opcode::InterfaceCall } else { Opcode::Switch };
                self.mark_with(opcode, Kind::Switch, self.first_term(selector));
            }
        }
        self.open.push(op);
        self.selector.open_arm();
        Ok(())
    }
}
