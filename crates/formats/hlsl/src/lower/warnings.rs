//! What FXC says about `[branch]`, `[flatten]` and divisions.
//!
//! A warning that FXC does not give would stop a build with `/WX`, so each is given only in the
//! cases in which FXC's is certain.

use super::Lower;
use crate::fault::{At, Result, fault, require};
use crate::syntax::Operator;
use crate::tree::{Action, StatementId, Storage, VariableId};
use crate::types::{Base, Type};
use dxshift_ir::{Hint, Inst, Lane, Op, Space, Value, Variable};

/// An `if` with an attribute, while its arms are lowered.
pub(super) struct Attributed {
    hint: Hint,
    at: At,
    /// Its first instruction.
    start: usize,
    /// The lanes of variables that have no value unless its first arm runs.
    unwritten: Vec<(VariableId, Variable)>,
}

impl Lower<'_> {
    pub(super) fn begin_attributed(&mut self, id: StatementId, hint: Hint) -> Result<Attributed> {
        let mut unwritten = Vec::new();
        if let (Hint::Keep, Action::If { events, otherwise: None, .. }) =
            (hint, self.program[id].action)
        {
            for variable in self.written(events)? {
                let declared = &self.program[variable];
                if declared.storage == Storage::Local
                    && declared.at < self.program[id].at
                    && declared.ty.numeric().is_some()
                {
                    let lanes = self.lanes_of(&[variable]).into_iter();
                    unwritten.extend(
                        lanes
                            .filter(|&lane| self.b.get(lane) == Lane::UNDEFINED)
                            .map(|lane| (variable, lane)),
                    );
                }
            }
        }
        Ok(Attributed {
            hint,
            at: self.program[id].at,
            start: self.b.code().insts().len(),
            unwritten,
        })
    }

    /// Looks at the end of the first arm of a `[branch]`.
    pub(super) fn note_first_arm(
        &mut self,
        branch: &mut Attributed,
        then: StatementId,
        otherwise: Option<StatementId>,
    ) {
        let goes_on = !self.program[then].leaves;
        branch.unwritten.retain(|&(_, lane)| goes_on && self.b.get(lane) != Lane::UNDEFINED);
        // FXC keeps a function's result in a variable, which the other side has not written yet.
        let has_result = self.frame.result.is_some_and(|result| result.ty != Type::Void);
        if self.program[then].returns
            && otherwise.is_none()
            && has_result
            && self.b.call_depth() > 1
        {
            self.warn(fault!(
                branch.at,
                Uninitialized,
                "use of potentially uninitialized variable (the function's result)"
            ));
        }
    }

    pub(super) fn end_attributed(&mut self, branch: Attributed) -> Result<()> {
        for (variable, lane) in branch.unwritten {
            let merged = self.b.get(lane);
            if self.b.code()[merged.value()].op == Op::Merge {
                self.t.half_written.insert(merged, variable);
            }
        }
        let has_effect = |inst: &Inst| match inst.op {
            Op::Store | Op::Atomic => self.b.module.objects[inst.object()].space == Space::Shared,
            Op::StoreBuffer | Op::StoreTexel | Op::AtomicBuffer | Op::AtomicTexel => true,
            _ => false,
        };
        let is_refused = branch.hint == Hint::Straighten
            && self.b.code().insts()[branch.start..].iter().any(has_effect);
        require!(
            !is_refused,
            branch.at,
            FlattenedEffect,
            "can't flatten if statements that contain side effects"
        );
        Ok(())
    }

    /// Warns of an output that is just what only one side of a `[branch]` has written, or is
    /// computed from that.
    pub(super) fn warn_of_half_written(&mut self, outputs: &[Lane]) {
        let mut pending: Vec<Lane> =
            if self.t.half_written.is_empty() { Vec::new() } else { outputs.into() };
        let mut seen = foldhash::HashSet::default();
        while let Some(lane) = pending.pop() {
            let code = self.b.code();
            let inst = &code[lane.value()];
            if let Some(&variable) = self.t.half_written.get(&lane) {
                let declared = &self.program[variable];
                let name = self.name(declared.name);
                self.warn(fault!(
                    declared.at,
                    Uninitialized,
                    "use of potentially uninitialized variable ({name})"
                ));
            } else if inst.op.is_lanewise() && seen.insert(lane) {
                let operands = code.operands(inst).iter().filter(|operand| operand.is_some());
                pending.extend(operands.map(|&operand| code.lane(operand, lane.index())));
            }
        }
    }

    pub(super) fn warn_of_division(
        &mut self,
        operator: Operator,
        base: Base,
        dividend: Value,
        divisor: Value,
    ) {
        let code = self.b.code();
        if base.is_float() {
            if operator == Operator::Divide
                && self.number_of(divisor) == Some(0.0)
                && self.frame.conditions == 0
            {
                self.warn(fault!(self.at, FloatDivisionByZero, "floating point division by zero"));
            }
            return;
        }
        // FXC may unroll a loop that stays one here, and then knows more constants.
        let is_computed = self.rolled.is_empty()
            && !(code[dividend].is_constant() && code[divisor].is_constant());
        if is_computed
            && base == Base::Int
            && !self.is_legacy()
            && code.splat_bits(divisor) != Some(1)
        {
            let what = if operator == Operator::Divide { "divides" } else { "modulus" };
            self.warn(fault!(
                self.at,
                SignedDivision,
                "integer {what} may be much slower, try using uints if possible"
            ));
        }
    }
}
