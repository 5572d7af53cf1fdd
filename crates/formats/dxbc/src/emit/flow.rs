//! Control flow. A value that leaves a construct is copied to its `Merge` before the jump.

use super::{Emit, Instruction};
use crate::Opcode;
use dxshift_interface::{Result, ensure};
use dxshift_ir::{Inst, Op, Value};
use dxshift_registers::{Kind, Modifier, Source, Term, Traits};

/// Direct3D's limit on constructs inside one another.
pub(super) const NESTING: usize = 64;

impl Emit<'_> {
    fn mark(&mut self, opcode: Opcode, kind: Kind) {
        self.s.push(Instruction::new(opcode, kind), &[]);
    }

    fn mark_with(&mut self, opcode: Opcode, kind: Kind, term: Term) {
        let source: Source = self.s.whole(term.into(), Modifier::empty());
        self.s.push(Instruction::new(opcode, kind), &[source]);
    }

    fn tested(&mut self, opcode: Opcode, kind: Kind, condition: Value) {
        let (term, is_opposite) = self.test(condition, 0);
        let (source, sense) = (
            self.s.whole(term.into(), Modifier::empty()),
            if is_opposite { Traits::NOT } else { Traits::empty() },
        );
        self.s.push(Instruction::new(opcode, kind).with(sense), &[source]);
    }

    pub(super) fn flow(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let function = self.function;
        match inst.op {
            Op::Discard => self.tested(Opcode::Discard, Kind::Effect, inst.args[0]),
            Op::If | Op::Loop | Op::Block | Op::Switch => self.open_construct(value, inst)?,
            Op::Else | Op::Case => {
                self.s.close_arm();
                self.s.open_arm();
                if inst.op == Op::Else {
                    self.mark(Opcode::Else, Kind::Else);
                    return Ok(());
                }
                function.case_literals(inst).for_each(|literal| {
                    self.mark_with(Opcode::Case, Kind::Case, Term::literal(literal))
                });
                (inst.imm == 1).then(|| self.mark(Opcode::Default, Kind::Case));
            }
            Op::End => {
                self.s.close_arm();
                match self.open.pop() {
                    Some(Op::If) => self.mark(Opcode::EndIf, Kind::EndIf),
                    Some(Op::Loop) => self.mark(Opcode::EndLoop, Kind::EndLoop),
                    _ => self.mark(Opcode::EndSwitch, Kind::EndSwitch),
                }
            }
            Op::Exit => {
                let target = &function[inst.partner()];
                self.s.hand_over(function, target.partner(), function.operands(inst));
                (target.op != Op::If).then(|| self.mark(Opcode::Break, Kind::Break));
            }
            Op::Continue => {
                self.s.hand_over(function, inst.partner(), function.operands(inst));
                let is_last = function[inst.partner()].partner().0 == value.0 + 1;
                (!is_last).then(|| self.mark(Opcode::Continue, Kind::Continue));
            }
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
        self.s.declare_results(function, inst.partner());
        let leaves_loop = |inner: &Inst| inner.op == Op::Continue && inner.partner() < opener;
        // A block is a loop that runs once, unless it has to pass on a `continue`.
        let op = match inst.op {
            Op::Block
                if !function.insts()[opener.index()..inst.partner().index()]
                    .iter()
                    .any(leaves_loop) =>
            {
                Op::Loop
            }
            op => op,
        };
        match op {
            Op::If => self.tested(Opcode::If, Kind::If, inst.args[0]),
            Op::Loop => {
                self.s.declare_results(function, opener);
                self.s.hand_over(function, opener, function.operands(inst));
                self.mark(Opcode::Loop, Kind::Loop);
            }
            _ => {
                self.mark_with(Opcode::Switch, Kind::Switch, self.s.words(inst.args[0])[0]);
                (op == Op::Block).then(|| self.mark(Opcode::Default, Kind::Case));
            }
        }
        self.open.push(op);
        self.s.open_arm();
        Ok(())
    }
}
