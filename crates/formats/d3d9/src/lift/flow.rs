//! Control flow and subroutines.

use super::Lift;
use super::registers::SCALAR;
use crate::declarations::Bank;
use crate::{File, Instruction, Opcode, Operand};
use dxshift_interface::{Result, bail, ensure, error, lanes_of};
use dxshift_ir::{EarlyReturn, Label, Op, Scalar, Type, Value, Variable};
use smallvec::SmallVec;

/// Constructs and calls inside one another. Direct3D allows 24 branches, 4 loops and 4 calls.
const NESTING: usize = 128;

/// A construct of the bytecode that has not ended yet.
#[derive(Clone, Copy, Default)]
pub(super) struct Open {
    /// The opcode that may come next to end it, or its first arm. The main code and a subroutine
    /// have none.
    closer: Option<Opcode>,
    break_to: Option<Label>,
    /// The value of `aL` inside it.
    counter: Value,
    /// A loop's two variables, which hold the iterations so far and `aL`.
    variables: Variable,
    /// What each iteration adds to `aL`.
    step: Value,
}

impl Lift<'_> {
    fn innermost(&self) -> Open {
        self.open.last().copied().unwrap_or_default()
    }

    pub(super) fn loop_counter(&self) -> Option<Value> {
        self.innermost().counter.some()
    }

    fn enter(&mut self, open: Open) -> Result<()> {
        ensure!(self.open.len() < NESTING, Limit, "control flow nests deeper than {NESTING}");
        self.open.push(open);
        Ok(())
    }

    /// Lifts code up to its last `ret` or the next label.
    pub(super) fn run(&mut self, start: usize) -> Result<()> {
        let instructions = self.instructions;
        let depth = self.open.len();
        let has_pairs = self.version.is_pixel_one();
        let is_watching = self.b.is_watching();
        for (position, instruction) in instructions.iter().enumerate().skip(start) {
            self.b.origin = instruction.offset;
            self.budget.spend(1)?;
            // Both instructions of a pair read their sources before either writes.
            if has_pairs {
                if !instruction.is_co_issued() {
                    self.commit_delayed()?;
                }
                self.delays_write =
                    instructions.get(position + 1).is_some_and(Instruction::is_co_issued);
            }
            if is_watching {
                self.watch_before(instruction);
            }
            match instruction.opcode {
                opcode if opcode.has_destination() => self.operation(instruction)?,
                Opcode::Label => break,
                Opcode::Ret if self.open.len() == depth => break,
                _ => self.control(position, instruction)?,
            }
            if is_watching {
                self.watch_after(instruction)?;
            }
            self.b.check()?;
        }
        ensure!(self.open.len() == depth, Invalid, "an if, loop or rep never ends");
        self.commit_delayed()
    }

    fn control(&mut self, position: usize, instruction: &Instruction) -> Result<()> {
        use Opcode::*;
        let Instruction { opcode, sources: [first, second, ..], .. } = *instruction;
        let outer = self.innermost();
        ensure!(!instruction.is_predicated(), Invalid, "{opcode} cannot have a predicate");
        let misplaced = || error!(Invalid, "{opcode} is outside the construct that it belongs to");
        let condition = match opcode {
            If | BreakP => self.condition(first, 1)?,
            CallNz => self.condition(second, 1)?,
            IfCompare | BreakCompare => self.test(instruction, SCALAR)?,
            _ => Value::NONE,
        };
        if condition.is_some() {
            self.b.begin_if(condition);
        }
        match (opcode, outer.closer) {
            (Nop | Phase, _) => {}
            // An `if` stays open; a conditional jump or call is closed below.
            (If | IfCompare, _) => return self.enter(Open { closer: Some(Else), ..outer }),
            (Else, Some(Else)) => {
                self.b.begin_else();
                self.open.pop();
                self.enter(Open { closer: Some(EndIf), ..outer })?;
            }
            (EndIf, Some(Else | EndIf)) => {
                self.b.end();
                self.open.pop();
            }
            (Loop, _) => self.begin_loop(position, EndLoop, second)?,
            (Rep, _) => self.begin_loop(position, EndRep, first)?,
            (EndLoop, Some(EndLoop)) | (EndRep, Some(EndRep)) => self.end_loop(outer),
            (Break | BreakP | BreakCompare, _) => {
                self.b.exit(outer.break_to.ok_or_else(misplaced)?)
            }
            (Call | CallNz, _) => self.call(first.number)?,
            (Ret, _) => match self.b.call_exit() {
                Some(subroutine) => self.b.exit(subroutine),
                None => {
                    self.store_outputs();
                    self.b.ret();
                }
            },
            _ => return Err(misplaced()),
        }
        if condition.is_some() {
            self.b.end();
        }
        Ok(())
    }

    fn call(&mut self, label: u16) -> Result<()> {
        let labels = &self.declarations.labels;
        let Ok(place) = labels.binary_search_by_key(&label, |&(number, _)| number) else {
            bail!(Invalid, "l{label} is called but has no code")
        };
        self.b.begin_call(place, EarlyReturn::ToCaller)?;
        self.enter(Open { counter: self.innermost().counter, ..Open::default() })?;
        let (_, position) = labels[place];
        self.run(position + 1)?;
        self.open.pop();
        self.b.end_call();
        Ok(())
    }

    /// The variables that the loop at `position` may write.
    fn written_in_loop(&mut self, position: usize) -> Result<SmallVec<[Variable; 32]>> {
        let mut depth = 0;
        let mut is_written = SmallVec::<[bool; 256]>::new();
        is_written.resize(self.end_of_registers.index() - self.temps.index(), false);
        for instruction in &self.instructions[position..] {
            self.budget.spend(1)?;
            match instruction.opcode {
                Opcode::Loop | Opcode::Rep => depth += 1,
                Opcode::EndLoop | Opcode::EndRep if depth == 1 => break,
                Opcode::EndLoop | Opcode::EndRep => depth -= 1,
                Opcode::Call | Opcode::CallNz => is_written.fill(true),
                opcode if !opcode.writes() => {}
                _ if instruction.destination.relative.is_some() => is_written.fill(true),
                _ => {
                    let first =
                        self.variable(instruction.destination)?.index() - self.temps.index();
                    for lane in lanes_of(instruction.destination.mask()) {
                        is_written[first + lane] = true;
                    }
                }
            }
        }
        Ok((0..is_written.len())
            .filter(|&step| is_written[step])
            .map(|step| self.temps.offset(step))
            .collect())
    }

    fn begin_loop(&mut self, position: usize, closer: Opcode, control: Operand) -> Result<()> {
        ensure!(
            control.file == File::Integer,
            Invalid,
            "{}{} cannot control a loop",
            control.file,
            control.number
        );
        let row = self.constant(Bank::Integer, control.number);
        let [count, start, step] =
            [0, 1, 2].map(|position| self.b.cast(&[row[control.lane(position)]], Scalar::I32));
        let variables = self.b.declare(Scalar::I32, 2);
        let mut carried = self.written_in_loop(position)?;
        let zero = self.b.uint(0);
        self.b.write(variables, zero);
        self.b.write(variables.offset(1), start);
        carried.extend([variables, variables.offset(1)]);
        let label = self.b.begin_loop(carried);
        let iterations = self.b.read(variables, Type::I32);
        let is_done = self.b.binary(Op::UGe, iterations, count);
        self.b.begin_if(is_done);
        self.b.exit(label);
        self.b.end();
        let outer = self.innermost();
        // Inside `rep`, `aL` is still that of the `loop` around it.
        let counter = if closer == Opcode::EndLoop {
            self.b.read(variables.offset(1), Type::I32)
        } else {
            outer.counter
        };
        self.enter(Open { closer: Some(closer), break_to: Some(label), counter, variables, step })
    }

    fn end_loop(&mut self, Open { variables, step, .. }: Open) {
        for (variable, step) in [(variables, self.b.uint(1)), (variables.offset(1), step)] {
            let value = self.b.read(variable, Type::I32);
            let next = self.b.binary(Op::IAdd, value, step);
            self.b.write(variable, next);
        }
        self.b.end();
        self.b.release(variables);
        self.open.pop();
    }
}
