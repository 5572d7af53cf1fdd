//! Branches, and the jumps that reshaping has left: to the end of an `if`, and out of a loop.

use super::conditions::{Compared, boolean_register, comparison};
use super::limits::BRANCHES;
use super::loops::Loop;
use super::{Emit, Instruction};
use crate::{Comparison, File, Opcode};
use dxshift_interface::{Result, ensure};
use dxshift_ir::{Inst, Op, Scalar, Value};
use dxshift_registers::{Kind, Modifier, Source, Term, Traits};
use smallvec::SmallVec;

pub(super) type Pairs = SmallVec<[(Term, Term); 16]>;

pub(super) enum Open {
    If,
    /// The test of a counted loop, which is left out.
    Count,
    Loop(Loop),
}

impl Emit<'_> {
    pub(super) fn mark(&mut self, opcode: Opcode, kind: Kind) {
        self.selector.push(Instruction::new(opcode, kind), &[]);
    }

    /// The lanes of the results after an instruction, each with what it is handed.
    pub(super) fn pairs(&mut self, after: Value, values: &[Value]) -> Pairs {
        let mut pairs = Pairs::new();
        for (result, &value) in self.function.results(after).zip(values) {
            let mut terms = self.selector.vector(value);
            if self.function[value].ty.scalar() == Scalar::Bool {
                terms = self.plain(terms);
            }
            pairs.extend(self.selector.words(result).iter().copied().zip(terms.iter().copied()));
        }
        pairs
    }

    pub(super) fn flow(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let function = self.function;
        let is_count = matches!(self.open.last(), Some(Open::Count));
        let count_test = match self.open.last() {
            Some(Open::Loop(innermost)) => innermost.count_test,
            _ => Value::NONE,
        };
        match inst.op {
            // The loop's own count stands for this test, so all of it is left out.
            Op::If if value == count_test => self.open.push(Open::Count),
            Op::End if is_count => {
                self.open.pop();
            }
            _ if is_count => {}
            Op::If => {
                self.selector.declare_results(function, inst.partner());
                self.test(inst.as_conditional().condition)?;
                self.open.push(Open::If);
                self.selector.open_arm();
            }
            Op::Loop => self.open_loop(value, inst)?,
            Op::Else => {
                self.selector.close_arm();
                self.selector.open_arm();
                self.mark(Opcode::Else, Kind::Else);
            }
            Op::End => {
                self.selector.close_arm();
                match self.open.pop() {
                    Some(Open::Loop(it)) => self.mark(it.closer, Kind::EndLoop),
                    _ => self.mark(Opcode::EndIf, Kind::EndIf),
                }
            }
            Op::Exit => {
                let target = &function[inst.partner()];
                let mut pairs = self.pairs(target.partner(), function.operands(inst));
                self.selector.assign(&mut pairs);
                if target.op == Op::Loop {
                    let profile = self.limits.profile;
                    ensure!(
                        self.limits.branches > 0,
                        Unsupported,
                        "{profile} has only loops that run a known number of times"
                    );
                    self.mark(Opcode::Break, Kind::Break);
                }
            }
            Op::Continue => self.close_iteration(inst),
            _ => {}
        }
        Ok(())
    }

    /// Opens a branch on a `b` register.
    pub(super) fn test_register(&mut self, number: u32, traits: Traits) {
        let source = Source::whole(Term::new(self.register(File::Boolean, number), 0).into());
        self.selector.push(Instruction::new(Opcode::If, Kind::If).with(traits), &[source]);
    }

    fn test(&mut self, condition: Value) -> Result<()> {
        let profile = self.limits.profile;
        let sense = |is_opposite| if is_opposite { Traits::NOT } else { Traits::empty() };
        let depth = self.open.iter().filter(|open| matches!(open, Open::If)).count();
        ensure!(depth < BRANCHES, Unsupported, "{profile} nests branches only {BRANCHES} deep");
        if let Some((number, is_opposite)) = boolean_register(self.module, self.function, condition)
        {
            // `if` on a `b` register can be negated only by a modifier of its source.
            self.test_register(number, sense(is_opposite) | Traits::ONE_WAY);
            return Ok(());
        }
        ensure!(
            self.limits.branches > 0,
            Unsupported,
            "{profile} cannot branch on a computed condition"
        );
        let (test, sides, is_opposite) = match comparison(self.function, condition) {
            Some(Compared { test, sides, is_opposite }) => {
                (test, sides.map(|lane| self.term(lane)), is_opposite)
            }
            None => {
                // Any other boolean is compared with its own negation, which needs no constant.
                let term = self.selector.words(condition)[0];
                let bare = Term { modifier: term.modifier - Modifier::NOT, ..term };
                let test = if self.limits.is_pixel() {
                    Comparison::GreaterEqual
                } else {
                    Comparison::NotEqual
                };
                (test, [bare, bare.modified(Modifier::NEGATE)], bare != term)
            }
        };
        let instruction = Instruction::new(Opcode::IfCompare, Kind::If)
            .controlled(test as u32)
            .with(sense(is_opposite));
        self.selector.push(instruction, &sides.map(|term| Source::whole(term.into())));
        Ok(())
    }
}
