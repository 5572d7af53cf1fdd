//! Statements other than loops.

use super::Lower;
use super::control_registers::Test;
use super::loops::Jumps;
use super::range::Ranges;
use crate::fault::{Result, require};
use crate::tree::{Action, ExpressionId, Statement, StatementId};
use crate::types::Base;
use dxshift_interface::Stage;
use dxshift_ir::{Hint, Inst, Op, Type, Value};
use smallvec::SmallVec;

/// Up to this many early returns make the code after them an `else`. Later ones jump.
const NESTED_RETURNS: usize = 24;

/// What comes right after a statement. A jump to there needs no code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tail {
    More,
    Function,
    Iteration,
}

impl Lower<'_> {
    pub(super) fn statement(&mut self, id: StatementId, tail: Tail) -> Result<()> {
        let Statement { action, at, .. } = self.program[id];
        self.locate(at, Base::Int);
        self.frame.has_jumped |= self.frame.conditions > 0
            && matches!(action, Action::Break | Action::Continue | Action::Return(_))
            && tail == Tail::More;
        match action {
            Action::Evaluate(value) => self.expression(value).map(drop)?,
            Action::Declare(variable) => self.declare(variable)?,
            Action::Block { body, .. } => {
                self.nested(|lower| lower.block(lower.program.sequence(body), tail))?;
            }
            Action::If { .. } => self.branch(id, &[], tail)?,
            Action::Loop(id) => self.repeat(id, at)?,
            Action::Switch(selector, body, hint) => {
                self.switch(selector, self.program.sequence(body), hint)?
            }
            Action::Case(_) => {}
            Action::Break => {
                if let Some(jumps) = self.jumps.last().copied() {
                    self.b.exit(jumps.exit);
                }
            }
            Action::Continue if tail == Tail::Iteration => {}
            Action::Continue => self.next_iteration()?,
            Action::Return(value) => self.leave(value, tail)?,
            Action::Discard => {
                let always = self.b.boolean(true);
                self.discard(always)?;
            }
        }
        Ok(self.b.check()?)
    }

    pub fn discard(&mut self, condition: Value) -> Result<()> {
        require!(
            self.profile.stage == Stage::Pixel,
            self.at,
            CannotMap,
            "only a pixel shader can discard"
        );
        if self.b.code().splat_bits(condition) != Some(0) {
            self.frame.escapes += 1;
            self.b.emit(Inst::new(Op::Discard, Type::VOID, [condition]));
        }
        Ok(())
    }

    fn leave(&mut self, value: Option<ExpressionId>, tail: Tail) -> Result<()> {
        let Some(result) = self.frame.result else { return Ok(()) };
        let label = self.b.call_exit();
        if let Some(value) = value {
            self.expression(value).and_then(|parts| self.store(result, &parts))?;
        }
        self.frame.escapes += 1;
        self.frame.has_returned.inspect(|&(flag, yes)| self.b.set(flag, yes));
        match label {
            _ if tail == Tail::Function => {}
            Some(label) => self.b.exit(label),
            None => self.b.ret(),
        }
        Ok(())
    }

    /// Whether a statement always ends with the jump to `tail`.
    fn ends_at(&self, id: StatementId, tail: Tail) -> bool {
        match (tail, self.program[id].action) {
            (Tail::Function, _) => self.program[id].returns,
            (Tail::Iteration, Action::Block { body, .. }) => self
                .program
                .sequence(body)
                .last()
                .is_some_and(|&last| matches!(self.program[last].action, Action::Continue)),
            (_, action) => tail == Tail::Iteration && matches!(action, Action::Continue),
        }
    }

    fn block(&mut self, statements: &[StatementId], tail: Tail) -> Result<()> {
        let variables = self.b.variable_mark();
        let values = self.t.values.len();
        for (index, &id) in statements.iter().enumerate() {
            let rest = &statements[index + 1..];
            if rest.is_empty() || self.ends_at(id, tail) {
                self.statement(id, tail)?;
                break;
            } else if self.frame.conditions < NESTED_RETURNS && self.arms_end_at(id, tail) {
                self.branch(id, rest, tail)?;
                break;
            }
            self.statement(id, Tail::More)?;
            if !self.b.is_reachable() {
                break;
            }
        }
        self.b.release(variables);
        self.t.values.truncate(values);
        Ok(())
    }

    /// Whether this is a chain of `if`s without an `else` whose arms all jump to `tail`.
    fn arms_end_at(&self, mut id: StatementId, tail: Tail) -> bool {
        while let Action::If { then, otherwise, .. } = self.program[id].action
            && self.ends_at(then, tail)
        {
            let Some(next) = otherwise else { return true };
            id = next;
        }
        false
    }

    /// Lowers a chain of `if`s. `rest` stands for the `else` that it lacks.
    #[inline(never)]
    fn branch(&mut self, first: StatementId, rest: &[StatementId], tail: Tail) -> Result<()> {
        let mut next = Some(first);
        let mut open = 0;
        let mut unweighed = Vec::new();
        // Only the first `if` of a chain can have an attribute.
        let mut attributed = None;
        let last = loop {
            let Some(Action::If { condition, then, otherwise, hint: stated, .. }) =
                next.map(|id| self.program[id].action)
            else {
                break next;
            };
            let hint = self.branch_hint(stated);
            let test = self.value(condition)?;
            match self.b.code().splat_bits(test) {
                Some(0) => {}
                Some(_) => break Some(then),
                None if self.only_discards(then) && otherwise.is_none() => self.discard(test)?,
                None => {
                    let start = self.b.code().insts().len();
                    let test = match self.branch_test(condition, test, hint)? {
                        Test::Settled(test) => test,
                        Test::Open(test) => {
                            unweighed.push((condition, start));
                            test
                        }
                    };
                    if stated != Hint::None && !self.is_legacy() {
                        attributed = Some(self.begin_attributed(first, stated)?);
                    }
                    self.b.begin_if(test);
                    self.b.hint(hint);
                    self.frame.conditions += 1;
                    open += 1;
                    self.statement(then, tail)?;
                    if stated == Hint::Keep
                        && let Some(attributed) = &mut attributed
                    {
                        self.note_first_arm(attributed, then, otherwise);
                    }
                    self.b.begin_else();
                }
            }
            next = otherwise;
        };
        match last {
            Some(last) => self.statement(last, tail)?,
            None => self.nested(|lower| lower.block(rest, tail))?,
        }
        for _ in 0..open {
            self.b.end();
        }
        self.frame.conditions -= open;
        for (condition, start) in unweighed {
            self.weigh_branch(condition, start);
        }
        attributed.map_or(Ok(()), |attributed| self.end_attributed(attributed))
    }

    /// The hint of an `if`, from its attribute or else from the options.
    fn branch_hint(&self, stated: Hint) -> Hint {
        match stated {
            Hint::None if self.options.prefer_flow_control => Hint::Keep,
            Hint::None if self.options.avoid_flow_control => Hint::Straighten,
            _ => stated,
        }
    }

    fn only_discards(&self, id: StatementId) -> bool {
        let Action::Block { body, .. } = self.program[id].action else { return false };
        matches!(*self.program.sequence(body), [only] if matches!(self.program[only].action, Action::Discard))
    }

    #[inline(never)]
    fn switch(&mut self, selector: ExpressionId, body: &[StatementId], hint: Hint) -> Result<()> {
        let selector = self.value(selector)?;
        let selector = self.as_integer(selector);
        let label_of = |id: &StatementId| {
            if let Action::Case(label) = self.program[*id].action { Some(label) } else { None }
        };
        let runs: SmallVec<[&[StatementId]; 16]> =
            body.chunk_by(|a, b| label_of(a).is_some() == label_of(b).is_some()).collect();
        let arms = runs.chunks(2).map(|arm| {
            (arm[0].iter().filter_map(label_of), arm.get(1).copied().unwrap_or_default())
        });
        // A variable of one case can be used in the later ones.
        for &id in body {
            if let Action::Declare(variable) = self.program[id].action {
                self.allocate(variable)?;
            }
        }
        let known = self.b.code().splat_bits(selector).map(|bits| Some(bits as u32));
        let taken =
            known.map(|known| known.filter(|_| body.iter().any(|id| label_of(id) == Some(known))));
        let exit = if taken.is_some() {
            self.b.begin_block()
        } else {
            let exit = self.b.begin_switch(selector);
            self.b.hint(hint);
            exit
        };
        // Where the labels cover all that the selector can be, the last case is the default.
        let last_label = body.iter().rev().find_map(label_of).flatten();
        let is_covered = taken.is_none()
            && Ranges::of(self.b).is_among(selector, body.iter().filter_map(label_of));
        self.jumps.push(Jumps { exit, next: None });
        self.frame.conditions += 1;
        for (labels, statements) in
            arms.filter(|arm| taken.is_none_or(|taken| arm.0.clone().any(|label| label == taken)))
        {
            if taken.is_none() {
                let literals: SmallVec<[u32; 4]> = labels.clone().flatten().collect();
                self.b.begin_case(
                    &literals,
                    labels
                        .clone()
                        .any(|label| label.is_none() || is_covered && label == last_label),
                );
            }
            self.case(statements)?;
        }
        self.frame.conditions -= 1;
        self.jumps.pop();
        self.b.end();
        Ok(())
    }

    fn case(&mut self, statements: &[StatementId]) -> Result<()> {
        for &id in statements {
            match self.program[id].action {
                // The end of an arm leaves the switch anyway.
                Action::Break => break,
                _ if !self.b.is_reachable() => break,
                Action::Declare(variable) => {
                    if let Some(value) = self.program[variable].initializer {
                        let parts = self.expression(value)?;
                        let place = self.variable(variable)?;
                        self.store(place, &parts)?;
                    }
                }
                _ => self.nested(|lower| lower.statement(id, Tail::More))?,
            }
        }
        Ok(())
    }
}
