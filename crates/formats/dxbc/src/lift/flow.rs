//! Control flow and subroutines.

use super::Lift;
use crate::names::controls;
use crate::{File, Instruction, Opcode, Operand};
use dxshift_interface::{Result, bail, ensure, error};
use dxshift_ir::{EarlyReturn, Inst, Label, Op, Scalar, Type, Value, Variable};
use smallvec::SmallVec;

/// Direct3D's limit on calls inside one another.
const CALL_NESTING: usize = 32;

/// A construct of the bytecode that has not ended yet.
#[derive(Clone, Copy)]
pub(super) struct Open {
    kind: Kind,
    /// What `break` and `continue` go to inside it.
    break_to: Option<Label>,
    continue_to: Option<Label>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The main code or a subroutine: nothing outside it can be ended from inside.
    Body,
    Then,
    Else,
    Loop,
    Switch,
    /// A switch in which a case runs on into the next. It is a block with one `if` for each case.
    FallingSwitch {
        selector: Value,
        matches_none: Value,
        has_entered: Variable,
        in_case: bool,
    },
}

/// What a scan of one switch finds.
#[derive(Default)]
struct Cases {
    literals: Vec<u32>,
    defaults: usize,
    falls_through: bool,
}

impl<'a> Lift<'a> {
    /// Lifts code up to the next label or phase.
    pub(super) fn run(&mut self, mut position: usize) -> Result<()> {
        self.tables.open.push(Open { kind: Kind::Body, break_to: None, continue_to: None });
        let is_watching = self.b.is_watching();
        while let Some(instruction) = self.program.instructions.get(position) {
            let opcode = instruction.opcode;
            let operands = self.program.operands(instruction);
            if opcode == Opcode::Label || opcode.is_phase() {
                break;
            }
            self.enter(instruction, operands);
            self.budget.spend(1)?;
            if is_watching {
                self.watch_before(instruction);
            }
            if opcode.destinations() > 0 {
                self.operation(instruction, operands)?;
            } else if !opcode.is_declaration() {
                position = self.control(position)?;
            }
            if is_watching {
                self.watch_after(instruction)?;
            }
            self.b.check()?;
            position += 1;
        }
        let innermost = self.tables.open.pop();
        ensure!(
            innermost.is_some_and(|open| open.kind == Kind::Body),
            Invalid,
            "an if, loop or switch never ends"
        );
        Ok(())
    }

    /// Lifts the subroutine or phase whose code starts at `position`.
    pub(super) fn inline(&mut self, position: usize) -> Result<()> {
        ensure!(
            self.b.call_depth() < CALL_NESTING,
            Invalid,
            "calls nest deeper than {CALL_NESTING}"
        );
        self.b.begin_call(position, EarlyReturn::ToCaller)?;
        self.run(position)?;
        self.b.end_call();
        Ok(())
    }

    pub(super) fn call(&mut self, file: File, id: u32) -> Result<()> {
        let Some(&label) = self.tables.named.get(&(file, id)) else {
            bail!(Invalid, "{file}{id} is called but has no code")
        };
        self.inline(label + 1)
    }

    fn test(&mut self, instruction: &Instruction, operand: &Operand) -> Result<Value> {
        let is_set = self.source(operand, 1, Scalar::Bool)?;
        Ok(if instruction.controls & controls::NOT_ZERO != 0 {
            is_set
        } else {
            self.b.emit(Inst::new(Op::Not, Type::BOOL, [is_set]))
        })
    }

    fn innermost(&mut self) -> &mut Open {
        // `run` has pushed the body, and nothing else pops that.
        let last = self.tables.open.len() - 1;
        &mut self.tables.open[last]
    }

    /// Gives the position of the last instruction that it dealt with.
    fn control(&mut self, position: usize) -> Result<usize> {
        let instruction: &'a Instruction = &self.program.instructions[position];
        let opcode = instruction.opcode;
        let operands = self.program.operands(instruction);
        let outer = *self.innermost();
        let condition =
            if opcode.has_test() { self.test(instruction, &operands[0])? } else { Value::NONE };
        // `breakc` and its kin are the plain jump inside an `if` of their own.
        let is_conditional = opcode.has_test() && !matches!(opcode, Opcode::If | Opcode::Discard);
        if is_conditional {
            self.b.begin_if(condition);
        }
        let misplaced = || error!(Invalid, "{opcode} is outside the construct that it belongs to");
        match (opcode, outer.kind) {
            (Opcode::If, _) => {
                self.b.begin_if(condition);
                self.tables.open.push(Open { kind: Kind::Then, ..outer });
            }
            (Opcode::Else, Kind::Then) => {
                self.b.begin_else();
                self.innermost().kind = Kind::Else;
            }
            (Opcode::Loop, _) => {
                let label = Some(self.b.begin_loop(self.tables.carried.of(position)));
                self.tables.open.push(Open {
                    kind: Kind::Loop,
                    break_to: label,
                    continue_to: label,
                });
            }
            (Opcode::Switch, _) => self.begin_switch(position, &operands[0])?,
            (Opcode::Case | Opcode::Default, Kind::Switch | Kind::FallingSwitch { .. }) => {
                return self.begin_case(position);
            }
            (Opcode::EndIf, Kind::Then | Kind::Else)
            | (Opcode::EndLoop, Kind::Loop)
            | (Opcode::EndSwitch, Kind::Switch | Kind::FallingSwitch { .. }) => {
                if matches!(outer.kind, Kind::FallingSwitch { in_case: true, .. }) {
                    self.b.end();
                }
                self.b.end();
                self.tables.open.pop();
            }
            (
                Opcode::Else
                | Opcode::Case
                | Opcode::Default
                | Opcode::EndIf
                | Opcode::EndLoop
                | Opcode::EndSwitch,
                _,
            ) => {
                return Err(misplaced());
            }
            (Opcode::Break | Opcode::BreakC, _) => {
                self.b.exit(outer.break_to.ok_or_else(misplaced)?)
            }
            (Opcode::Continue | Opcode::ContinueC, _) => {
                self.b.continue_loop(outer.continue_to.ok_or_else(misplaced)?)
            }
            (Opcode::Ret | Opcode::RetC, _) => match self.b.call_exit() {
                Some(block) => self.b.exit(block),
                None => self.finish_invocation(),
            },
            (Opcode::Abort, _) => self.finish_invocation(),
            (Opcode::Call | Opcode::CallC, _) => {
                let label = &operands[operands.len() - 1];
                self.call(label.file, label.values[0])?;
            }
            (Opcode::InterfaceCall, _) => self.call_interface(instruction, &operands[0])?,
            (Opcode::Discard, _) if self.b.code().splat_bits(condition) == Some(0) => {}
            (Opcode::Discard, _) => {
                self.b.emit(Inst::new(Op::Discard, Type::VOID, [condition]));
            }
            _ => self.operation(instruction, operands)?,
        }
        if is_conditional {
            self.b.end();
        }
        Ok(position)
    }

    /// The literal of a `case`, or `None` for `default`.
    fn case_literal(&self, instruction: &Instruction) -> Result<Option<u32>> {
        let operand = self.program.operands(instruction).first();
        ensure!(
            operand.is_none_or(|operand| operand.file == File::Immediate32),
            Invalid,
            "a case is not a literal"
        );
        Ok(operand.map(|operand| operand.values[0]))
    }

    fn scan_cases(&mut self, switch: usize) -> Result<Cases> {
        let mut cases = Cases::default();
        let mut depth = 0;
        let mut previous = Opcode::Switch;
        for instruction in &self.program.instructions[switch + 1..] {
            // Each switch is scanned again for every one around it, so that counts as work.
            if depth > 0 && instruction.opcode == Opcode::Switch {
                self.budget.spend(1)?;
            }
            match instruction.opcode {
                Opcode::Case | Opcode::Default if depth == 0 => {
                    let ends_case =
                        matches!(previous, Opcode::Break | Opcode::Continue | Opcode::Ret);
                    cases.falls_through |= !ends_case
                        && !matches!(previous, Opcode::Switch | Opcode::Case | Opcode::Default);
                    match self.case_literal(instruction)? {
                        Some(literal) => cases.literals.push(literal),
                        None => cases.defaults += 1,
                    }
                }
                Opcode::EndSwitch if depth == 0 => break,
                opcode => {
                    ensure!(
                        previous != Opcode::Switch || depth > 0,
                        Invalid,
                        "{opcode} comes before the first case"
                    );
                    match opcode {
                        Opcode::Switch => depth += 1,
                        Opcode::EndSwitch => depth -= 1,
                        _ => {}
                    }
                }
            }
            previous = instruction.opcode;
        }
        cases.literals.sort_unstable();
        let is_unique = cases.defaults <= 1 && cases.literals.array_windows().all(|[a, b]| a != b);
        ensure!(is_unique, Invalid, "a switch has the same case twice");
        Ok(cases)
    }

    fn begin_switch(&mut self, position: usize, operand: &Operand) -> Result<()> {
        let selector = self.source(operand, 1, Scalar::I32)?;
        let cases = self.scan_cases(position)?;
        let (kind, label) = if cases.falls_through {
            let label = self.b.begin_block();
            let mut matches_none = self.b.boolean(true);
            for literal in cases.literals {
                let differs = self.b.binary_bits(Op::INe, selector, literal.into());
                matches_none = self.b.binary(Op::And, matches_none, differs);
            }
            let has_entered = self.b.declare(Scalar::Bool, 1);
            (Kind::FallingSwitch { selector, matches_none, has_entered, in_case: false }, label)
        } else {
            (Kind::Switch, self.b.begin_switch(selector))
        };
        let outer = *self.innermost();
        self.tables.open.push(Open { kind, break_to: Some(label), ..outer });
        Ok(())
    }

    /// Opens one arm for a run of `case`s, and gives the position of the last.
    fn begin_case(&mut self, position: usize) -> Result<usize> {
        let is_case = |instruction: &&Instruction| {
            matches!(instruction.opcode, Opcode::Case | Opcode::Default)
        };
        let mut literals = SmallVec::<[u32; 8]>::new();
        let mut is_default = false;
        let mut count = 0;
        for instruction in self.program.instructions[position..].iter().take_while(is_case) {
            count += 1;
            match self.case_literal(instruction)? {
                Some(literal) => literals.push(literal),
                None => is_default = true,
            }
        }
        if let Kind::FallingSwitch { selector, matches_none, has_entered, ref mut in_case } =
            self.innermost().kind
        {
            let ends_case = *in_case;
            *in_case = true;
            if ends_case {
                self.b.end();
            }
            // Once a case has been entered, each later one is too, until a `break`.
            let mut enters = self.b.read(has_entered, Type::BOOL);
            for &literal in &literals {
                let matches = self.b.binary_bits(Op::IEq, selector, literal.into());
                enters = self.b.binary(Op::Or, enters, matches);
            }
            if is_default {
                enters = self.b.binary(Op::Or, enters, matches_none);
            }
            self.b.write(has_entered, enters);
            self.b.begin_if(enters);
        } else {
            self.b.begin_case(&literals, is_default);
        }
        Ok(position + count - 1)
    }
}
