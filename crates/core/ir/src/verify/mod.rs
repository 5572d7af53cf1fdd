//! Checks the rules that the builder promises and the writers rely on: structure and scopes here,
//! and every operand in [`types`]. It is for tests and debug builds.

#[cfg(test)]
mod tests;
mod types;

use crate::{Function, Inst, Module, Op, Scalar, Type, Value};
use types::Typing;

/// Checks structure, scopes, immediates and types.
///
/// # Errors
/// Describes the first broken rule, which is a fault of dxshift and not of its input.
pub fn verify(module: &Module) -> Result<(), String> {
    for function in module.functions() {
        let mut verifier = Verifier {
            module,
            function,
            visible: vec![false; function.insts().len()],
            defined: Vec::new(),
            open: Vec::new(),
            ended: false,
        };
        for (value, inst) in function.iter() {
            let checked = verifier.instruction(value, inst);
            checked.map_err(|rule| format!("{value:?} ({}): {rule}", inst.op.name()))?;
        }
        let is_complete = verifier.ended && verifier.open.is_empty();
        require(is_complete, "the function does not end with a terminator")?;
    }
    Ok(())
}

type Check = Result<(), &'static str>;

fn require(condition: bool, rule: &'static str) -> Check {
    if condition { Ok(()) } else { Err(rule) }
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    visible: Vec<bool>,
    /// The visible values that have a scope, in order.
    defined: Vec<Value>,
    /// The openers of the enclosing constructs.
    open: Vec<Value>,
    /// Whether the current arm has had its terminator.
    ended: bool,
}

impl Verifier<'_> {
    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<(), String> {
        if inst.op == Op::Nop {
            return Ok(());
        }
        let is_visible = |operand: &Value| {
            !operand.is_some() || self.visible.get(operand.index()) == Some(&true)
        };
        require(self.function.operands(inst).iter().all(is_visible), "an operand is out of scope")?;
        let is_settled = inst.op != Op::Cast && inst.ty.scalar() != Scalar::Untyped;
        require(is_settled, "a type is not settled")?;
        require(inst.has_valid_immediate(self.module), "its immediate is not valid")?;
        self.structure(value, inst)?;
        Typing { module: self.module, function: self.function, value, inst }.check()?;
        self.visible[value.index()] = inst.ty != Type::VOID;
        if !inst.is_constant() {
            self.defined.push(value);
        }
        Ok(())
    }

    fn structure(&mut self, value: Value, inst: &Inst) -> Check {
        let function = self.function;
        // Every function starts with a `Nop`, so there is an instruction before this one.
        let previous = function.insts()[value.index() - 1].op;
        let innermost = self.open.last().copied().unwrap_or_default();
        let closes_arm = matches!(inst.op, Op::Else | Op::Case | Op::End);
        let arm_is_over = self.ended || previous == Op::Switch;
        require(closes_arm == arm_is_over, "an arm does not end with its one terminator")?;
        self.ended = inst.op.terminates();
        if closes_arm {
            while let Some(hidden) = self.defined.pop_if(|defined| *defined > innermost) {
                self.visible[hidden.index()] = false;
            }
        }
        match inst.op {
            Op::Else => require(function[innermost].op == Op::If, "it is not in an if"),
            Op::Case => require(function[innermost].op == Op::Switch, "it is not in a switch"),
            Op::End => {
                let is_paired = self.open.pop() == Some(inst.partner())
                    && function[innermost].partner() == value;
                require(is_paired, "it does not match its opener")
            }
            Op::Param => {
                require(matches!(previous, Op::Loop | Op::Param), "it does not follow a loop")
            }
            Op::Merge => {
                require(matches!(previous, Op::End | Op::Merge), "it does not follow an end")
            }
            Op::Exit | Op::Continue => {
                let is_enclosed = self.open.binary_search(&inst.partner()).is_ok();
                require(is_enclosed, "its target does not enclose it")?;
                let target = function[inst.partner()].op;
                require(inst.op == Op::Exit || target == Op::Loop, "its target is not a loop")?;
                require(target != Op::If || inst.partner() == innermost, "it leaves an outer if")
            }
            op => {
                if op.opens() {
                    self.open.push(value);
                }
                Ok(())
            }
        }
    }
}
