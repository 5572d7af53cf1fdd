//! Statements.

use super::Checker;
use crate::fault::{At, Fault, Result, fail, fault, require};
use crate::syntax::{self, Arm, Declaration, Declarator, Id, Modifiers, Operand, StatementKind};
use crate::tree::{Action, Attribute, ExpressionId, List, Loop, Statement, StatementId};
use crate::types::{Base, Type};
use dxshift_ir::Hint;
use smallvec::SmallVec;

/// The statements of a switch since its latest label.
struct Section {
    label: At,
    /// Its start on the stack.
    mark: usize,
    /// The failures before it.
    failures: usize,
}

impl Checker<'_> {
    #[inline]
    fn statement_of(&mut self, action: Action, at: At) -> StatementId {
        let program = &*self.program;
        let holds = |property: fn(&Statement) -> bool| match action {
            Action::Block { body } => {
                program.sequence(body).last().is_some_and(|&last| property(&program[last]))
            }
            Action::If { then, otherwise: Some(otherwise), .. } => {
                property(&program[then]) && property(&program[otherwise])
            }
            _ => matches!(action, Action::Return(_)),
        };
        let returns = holds(|it| it.returns);
        let leaves = holds(|it| it.leaves) || matches!(action, Action::Break | Action::Continue);
        self.program.add(Statement { action, at, returns, leaves })
    }

    #[inline]
    pub(super) fn push_statement(&mut self, action: Action, at: At) {
        let statement = self.statement_of(action, at);
        self.statements.push(statement);
    }

    /// Takes the statements on the stack from `mark` on.
    fn sequence_from(&mut self, mark: usize) -> List {
        let sequence = List::of(&self.statements[mark..], &mut self.program.sequences);
        self.statements.truncate(mark);
        sequence
    }

    /// Makes a block of any statement, in the current scope.
    pub(super) fn block(&mut self, stated: &syntax::Statement) -> Result<StatementId> {
        let mark = self.statements.len();
        let statements = match stated.kind {
            StatementKind::Block(statements) => &self.syntax[statements],
            _ => std::slice::from_ref(stated),
        };
        for statement in statements {
            self.recovering(|checker| checker.statement(statement, Modifiers::empty()))?;
        }
        let body = self.sequence_from(mark);
        Ok(self.statement_of(Action::Block { body }, stated.span.start))
    }

    /// The same in a scope of its own.
    fn scoped_block(&mut self, stated: &syntax::Statement) -> Result<StatementId> {
        if let StatementKind::Declaration(Declaration::Variables(_, declarators)) = stated.kind {
            self.refuse_hiding(&self.syntax[declarators]);
        }
        self.names.scopes.open();
        let block = self.block(stated)?;
        self.names.scopes.close();
        Ok(block)
    }

    /// To FXC, a body without braces is in the scope around it.
    fn refuse_hiding(&mut self, declarators: &[Declarator]) {
        for &Declarator { name, .. } in declarators {
            if self.own_meaning(name.symbol).is_some() {
                let text = self.name(name.symbol);
                self.note(fault!(name.at, Redefinition, "redefinition of '{text}'"));
            }
        }
    }

    /// Puts what a statement does on the stack. Variables get the `further` modifiers too.
    fn statement(&mut self, stated: &syntax::Statement, further: Modifiers) -> Result<()> {
        let syntax = self.syntax;
        let attributes = self.attributes(stated.attributes);
        if !attributes.is_empty() {
            self.warn_of_unknown(&attributes, &stated.kind);
        }
        let at = stated.span.start;
        let action = match stated.kind {
            StatementKind::Empty => return Ok(()),
            StatementKind::Declaration(declaration) => {
                return self.declaration(declaration, further);
            }
            StatementKind::Block(_) => {
                let block = self.scoped_block(stated)?;
                self.statements.push(block);
                return Ok(());
            }
            StatementKind::If(arms, otherwise) => {
                return self.branch(&syntax[arms], otherwise, self.hint(&attributes));
            }
            StatementKind::Expression(value) => Action::Evaluate(self.expression(value)?),
            StatementKind::Loop(repeated) => self.repetition(&syntax[repeated], &attributes)?,
            StatementKind::Switch(selector, body) => {
                self.switch(selector, &syntax[body], self.hint(&attributes))?
            }
            StatementKind::Case(_) => return Err(self.unexpected(at)),
            StatementKind::Break => self.jump(Action::Break, at)?,
            StatementKind::Continue => self.jump(Action::Continue, at)?,
            StatementKind::Discard => self.jump(Action::Discard, at)?,
            StatementKind::Return(value) => self.returned(value, at)?,
        };
        self.push_statement(action, at);
        Ok(())
    }

    fn jump(&mut self, action: Action, at: At) -> Result<Action> {
        self.counts.jumps += 1;
        let around = self.around;
        match action {
            Action::Break if !around.is_in_loop && !around.is_in_switch => {
                fail!(at, StrayBreak, "break must be inside loop or switch")
            }
            Action::Continue if !around.is_in_loop => {
                fail!(at, StrayContinue, "continue must be inside loop")
            }
            Action::Continue if around.is_in_switch => {
                fail!(at, ContinueInSwitch, "continue cannot be used in a switch")
            }
            _ => Ok(action),
        }
    }

    fn returned(&mut self, value: Option<Operand>, at: At) -> Result<Action> {
        self.counts.jumps += 1;

        let value = value.map(|value| self.expression(value)).transpose()?;
        let function =
            self.around.body.and_then(|body| body.function).ok_or_else(Fault::follows)?;
        let name = self.name(self.program[function].name);
        match (value, self.program[function].result) {
            (None, Type::Void) => Ok(Action::Return(None)),
            (None, _) => fail!(at, MissingReturnValue, "'{name}': function must return a value"),
            (Some(_), Type::Void) => {
                fail!(at, ValueFromVoid, "'{name}': void functions cannot return a value")
            }
            (Some(value), result) => Ok(Action::Return(Some(self.implicit(value, result)?))),
        }
    }

    /// A condition or a selector. An error in it is reported at once.
    fn scalar(&mut self, stated: Operand, base: Base) -> Result<ExpressionId> {
        let value = self.expression(stated)?;
        let converted = if self.ty(value).numeric().is_some_and(|numeric| numeric.count() == 1) {
            self.implicit(value, base.into())
        } else {
            let at = self.syntax[stated].at;
            Err(fault!(at, ConditionType, "conditional expressions must evaluate to a scalar"))
        };
        self.reported(converted)
    }

    /// An `if` with its whole chain of `else if`. As in FXC, the hint is for the first.
    fn branch(
        &mut self,
        stated: &[Arm],
        otherwise: Option<Id<syntax::Statement>>,
        hint: Hint,
    ) -> Result<()> {
        let syntax = self.syntax;
        let mut arms = SmallVec::<[_; 2]>::new();
        for arm in stated {
            let condition = self.scalar(arm.condition, Base::Bool);
            let first_event = self.program.events.len();
            let then = self.scoped_block(&syntax[arm.body])?;
            arms.push((arm.keyword, condition, then, self.events_from(first_event)));
        }
        let mut otherwise = otherwise.map(|body| self.scoped_block(&syntax[body])).transpose()?;
        for (index, (at, condition, then, events)) in arms.into_iter().enumerate().rev() {
            let hint = if index == 0 { hint } else { Hint::None };
            let action = Action::If { condition: condition?, then, otherwise, hint, events };
            otherwise = Some(self.statement_of(action, at));
        }
        self.statements.extend(otherwise);
        Ok(())
    }

    pub(super) fn events_from(&self, start: usize) -> List {
        List { start: start as u32, end: self.program.events.len() as u32 }
    }

    fn repetition(&mut self, stated: &syntax::Loop, attributes: &[Attribute]) -> Result<Action> {
        let syntax = self.syntax;
        let unrolling = self.unrolling(attributes);
        if let Some(start) = stated.start {
            self.recovering(|checker| checker.statement(&syntax[start], Modifiers::COUNTER))?;
        }
        let first_event = self.program.events.len();
        let test = |checker: &mut Self| stated.condition.map(|it| checker.scalar(it, Base::Bool));
        let mut condition = if stated.tests_first { test(self) } else { None };
        let step = stated.step.map(|step| self.expression(step));

        let first_body_event = self.program.events.len();
        let jumps = self.counts.jumps;
        let outer = self.around;
        self.around.is_in_loop = true;
        self.around.is_in_switch = false;
        let body = self.scoped_block(&syntax[stated.body])?;
        self.around = outer;
        let body_events = self.events_from(first_body_event);

        if !stated.tests_first {
            condition = test(self);
        }
        let span = syntax[stated.body].span;
        let checked = Loop {
            unrolling: unrolling?,
            condition: condition.transpose()?,
            step: step.transpose()?,
            body,
            tests_first: stated.tests_first,
            has_jumps: self.counts.jumps > jumps,
            start: span.start,
            tokens: span.len(),
            events: self.events_from(first_event),
            body_events,
        };
        Ok(Action::Loop(self.program.add(checked)))
    }

    fn switch(
        &mut self,
        selector: Operand,
        body: &[syntax::Statement],
        hint: Hint,
    ) -> Result<Action> {
        let selector = self.scalar(selector, Base::Int);
        let mark = self.statements.len();
        let outer = self.around;
        self.around.is_in_switch = true;
        self.names.scopes.open();
        let mut seen = foldhash::HashSet::default();
        let mut section = None;
        for statement in body {
            let StatementKind::Case(label) = statement.kind else {
                self.recovering(|checker| checker.statement(statement, Modifiers::empty()))?;
                continue;
            };
            self.end_section(section, true);
            let at = statement.span.start;
            self.recovering(|checker| {
                let label = label.map(|label| checker.case_label(label)).transpose()?;
                require!(
                    seen.insert(label),
                    at,
                    DuplicateCase,
                    "duplicate case in switch statement"
                );
                checker.push_statement(Action::Case(label), at);
                Ok(())
            })?;
            section = Some(Section {
                label: at,
                mark: self.statements.len(),
                failures: self.counts.failures,
            });
        }
        self.end_section(section, false);
        self.names.scopes.close();
        self.around = outer;
        let body = self.sequence_from(mark);
        Ok(Action::Switch(selector?, body, hint))
    }

    fn end_section(&mut self, section: Option<Section>, may_be_empty: bool) {
        let Some(Section { label, mark, failures }) = section else { return };
        let statements = &self.statements[mark..];
        let is_closed = statements.iter().any(|&it| self.program[it].leaves)
            || statements.is_empty() && may_be_empty
            || self.counts.failures > failures;
        if !is_closed {
            self.note(fault!(
                label,
                FallThrough,
                "non-empty case statements must have break or return"
            ));
        }
    }

    fn case_label(&mut self, label: Operand) -> Result<u32> {
        let Some(number) = self.stated_integer(label)? else {
            fail!(self.syntax[label].at, TypeMismatch, "a case must be a literal scalar expression")
        };
        Ok(number as u32)
    }
}
