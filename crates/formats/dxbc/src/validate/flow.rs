//! The nesting of control flow.

use crate::limits::NESTING;
use crate::{File, Instruction, Opcode, Program};
use dxshift_interface::{Result, bail, ensure};

enum Construct {
    If { has_else: bool },
    Loop,
    Switch { cases: Vec<u32>, has_default: bool },
}

#[derive(Default)]
pub(super) struct Flow {
    open: Vec<Construct>,
    previous: Option<Opcode>,
    /// Whether the code so far cannot run on into the next instruction.
    has_left: bool,
    /// For each open `if`, whether its first arm had left.
    first_arms: Vec<bool>,
    is_in_subroutine: bool,
}

impl Flow {
    pub fn step(&mut self, program: &Program, instruction: &Instruction) -> Result<()> {
        use Opcode::*;
        let opcode = instruction.opcode;
        match self.previous {
            Some(Switch) => ensure!(
                matches!(opcode, Case | Default | EndSwitch),
                Invalid,
                "{opcode} follows switch"
            ),
            Some(jump @ (Break | Continue)) => {
                let ends_arm =
                    matches!(opcode, Case | Default | EndSwitch | EndLoop | Else | EndIf);
                ensure!(ends_arm, Invalid, "{opcode} follows {jump}, and can never run");
            }
            _ => {}
        }
        let mut has_left = matches!(opcode, Break | Continue | Ret);
        match (opcode, self.open.last_mut()) {
            (If, _) => {
                self.open.push(Construct::If { has_else: false });
                self.first_arms.push(false);
            }
            (Loop, _) => self.open.push(Construct::Loop),
            (Switch, _) => {
                self.open.push(Construct::Switch { cases: Vec::new(), has_default: false })
            }
            (Else, Some(Construct::If { has_else })) if !*has_else => {
                *has_else = true;
                self.first_arms.pop();
                self.first_arms.push(self.has_left);
            }
            (EndIf, Some(Construct::If { .. })) => {
                self.open.pop();
                // The code after an `if` is out of reach only if both arms have left.
                has_left = self.first_arms.pop() == Some(true) && self.has_left;
            }
            (EndLoop, Some(Construct::Loop)) | (EndSwitch, Some(Construct::Switch { .. })) => {
                self.open.pop();
            }
            (Case, Some(Construct::Switch { cases, .. })) => {
                let literal = &program.operands(instruction)[0];
                ensure!(literal.file == File::Immediate32, Invalid, "a case is not a literal");
                ensure!(
                    !cases.contains(&literal.values[0]),
                    Invalid,
                    "the case {} stands twice",
                    literal.values[0]
                );
                cases.push(literal.values[0]);
            }
            (Default, Some(Construct::Switch { has_default, .. })) if !*has_default => {
                *has_default = true
            }
            (Else | EndIf | EndLoop | EndSwitch | Case | Default, _) => {
                bail!(Invalid, "{opcode} is out of place")
            }
            (Label, innermost) => {
                ensure!(
                    innermost.is_none() && self.has_left,
                    Invalid,
                    "the code before a label does not return"
                );
                self.is_in_subroutine = true;
            }
            _ => {}
        }
        self.check_jump(opcode)?;
        ensure!(self.open.len() <= NESTING, Invalid, "control flow nests deeper than {NESTING}");
        self.previous = Some(opcode);
        self.has_left = has_left;
        Ok(())
    }

    fn check_jump(&self, opcode: Opcode) -> Result<()> {
        use Opcode::*;
        match opcode {
            Break | BreakC => {
                let has_target = self.open.iter().any(|open| !matches!(open, Construct::If { .. }));
                ensure!(has_target, Invalid, "{opcode} is outside every loop and switch");
            }
            Continue | ContinueC => {
                let has_target = self.open.iter().any(|open| matches!(open, Construct::Loop));
                ensure!(has_target, Invalid, "{opcode} is outside every loop");
            }
            Case | Default => {
                let follows_label = matches!(self.previous, Some(Switch | Case | Default));
                ensure!(follows_label || self.has_left, Invalid, "a case with code falls through");
            }
            _ => {}
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.open.is_empty(), Invalid, "the program ends inside a construct");
        ensure!(
            !self.is_in_subroutine || self.has_left,
            Invalid,
            "the last subroutine does not return"
        );
        Ok(())
    }
}
