//! Statements.

use super::Parser;
use crate::fault::{At, Result, fail, require};
use crate::symbol::Symbol;
use crate::tree::{Action, Attribute, ExpressionId, List, Loop, Modifiers, Statement, StatementId};
use crate::types::{Base, Type};
use dxshift_ir::Hint;

impl Parser<'_> {
    pub(super) fn statement_of(&mut self, action: Action, at: At) -> StatementId {
        let program = &*self.program;
        let holds = |property: fn(&Statement) -> bool| match action {
            Action::Block { body, .. } => {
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

    /// A block of the statements on the stack from `mark` on.
    fn block_from(&mut self, mark: usize, at: At) -> StatementId {
        let body = List::of(&self.statements[mark..], &mut self.program.sequences);
        self.statements.truncate(mark);
        self.statement_of(Action::Block { body }, at)
    }

    /// Reads statements between braces, in the current scope.
    pub(super) fn block(&mut self) -> Result<StatementId> {
        let at = self.at();
        let mark = self.statements.len();
        self.expect(Symbol::OPEN_CURLY)?;
        while !self.take(Symbol::CLOSE_CURLY) {
            self.recovering(Self::statement)?;
        }
        Ok(self.block_from(mark, at))
    }

    /// Reads the body of a construct, which has a scope of its own.
    fn body(&mut self) -> Result<StatementId> {
        self.scopes.open();
        let at = self.at();
        let mark = self.statements.len();
        let body = self.nested(|this| match this.symbol() {
            Symbol::OPEN_CURLY => this.block(),
            _ => this.statement().map(|()| this.block_from(mark, at)),
        })?;
        self.scopes.close();
        Ok(body)
    }

    /// Reads one statement, and puts what it does on the stack.
    fn statement(&mut self) -> Result<()> {
        let attributes = self.attributes()?;
        let at = self.at();
        let statement = match self.symbol() {
            Symbol::OPEN_CURLY => self.body()?,
            Symbol::IF => self.branch(self.hint(&attributes))?,
            Symbol::FOR | Symbol::WHILE | Symbol::DO => self.repetition(&attributes)?,
            Symbol::SWITCH => self.nested(|this| this.switch(this.hint(&attributes)))?,
            Symbol::TYPEDEF => return self.typedef(),
            Symbol::BREAK | Symbol::CONTINUE | Symbol::DISCARD | Symbol::RETURN => {
                let action = self.jump()?;
                self.expect(Symbol::SEMICOLON)?;
                self.statement_of(action, at)
            }
            _ => return self.simple_statement(Modifiers::empty()),
        };
        self.statements.push(statement);
        Ok(())
    }

    /// A declaration, an expression or nothing, with its semicolon.
    fn simple_statement(&mut self, further: Modifiers) -> Result<()> {
        let at = self.at();
        if self.starts_type() {
            let (ty, modifiers) = self.full_type()?;
            if self.symbol() != Symbol::OPEN {
                return self
                    .variables(ty, modifiers | further, false)
                    .map(|declared| self.statements.extend(declared));
            }
            self.position = at.0 as usize;
        }
        if Self::is_name(self.token()) && Self::is_name(self.ahead(1)) {
            fail!(at, 3000, "unrecognized identifier '{}'", self.text(at));
        }
        if self.symbol() != Symbol::SEMICOLON {
            let action = Action::Evaluate(self.expression()?);
            let statement = self.statement_of(action, at);
            self.statements.push(statement);
        }
        self.expect(Symbol::SEMICOLON)
    }

    fn jump(&mut self) -> Result<Action> {
        let at = self.at();
        let keyword = self.symbol();
        self.position += 1;
        self.jumps += 1;
        match keyword {
            Symbol::BREAK if self.open_loops + self.open_switches == 0 => {
                fail!(at, 3518, "break must be inside loop or switch")
            }
            Symbol::CONTINUE if self.open_loops == 0 => {
                fail!(at, 3519, "continue must be inside loop")
            }
            Symbol::CONTINUE if self.open_switches > 0 => {
                fail!(at, 3708, "continue cannot be used in a switch")
            }
            Symbol::BREAK => return Ok(Action::Break),
            Symbol::CONTINUE => return Ok(Action::Continue),
            Symbol::DISCARD => return Ok(Action::Discard),
            _ => {}
        }
        let function = &self.program[self.function.unwrap_or_default()];
        let name = self.name(function.name);
        let result = function.result;
        if self.symbol() == Symbol::SEMICOLON {
            require!(result == Type::Void, at, 3080, "'{name}': function must return a value");
            return Ok(Action::Return(None));
        }
        let value = self.expression()?;
        require!(result != Type::Void, at, 3079, "'{name}': void functions cannot return a value");
        self.implicit(value, result).map(|value| Action::Return(Some(value)))
    }

    fn scalar(&mut self, value: ExpressionId, base: Base) -> Result<ExpressionId> {
        let is_scalar = self.ty(value).numeric().is_some_and(|numeric| numeric.count() == 1);
        require!(
            is_scalar,
            self.program[value].at,
            3019,
            "conditional expressions must evaluate to a scalar"
        );
        self.implicit(value, base.into())
    }

    fn condition(&mut self) -> Result<ExpressionId> {
        self.expect(Symbol::OPEN)?;
        let value = self.expression()?;
        self.expect(Symbol::CLOSE)?;
        self.scalar(value, Base::Bool)
    }

    /// Reads an `if` with its whole chain of `else if`. As in FXC, the hint is for the first.
    fn branch(&mut self, hint: Hint) -> Result<StatementId> {
        let mut arms = smallvec::SmallVec::<[_; 2]>::new();
        let mut otherwise = None;
        while self.take(Symbol::IF) {
            arms.push((At(self.at().0 - 1), self.condition()?, self.body()?));
            if !self.take(Symbol::ELSE) {
                break;
            } else if self.symbol() != Symbol::IF {
                otherwise = Some(self.body()?);
                break;
            }
        }
        for (index, (at, condition, then)) in arms.into_iter().enumerate().rev() {
            let hint = if index == 0 { hint } else { Hint::None };
            otherwise =
                Some(self.statement_of(Action::If { condition, then, otherwise, hint }, at));
        }
        Ok(otherwise.unwrap_or_default())
    }

    fn repetition(&mut self, attributes: &[Attribute]) -> Result<StatementId> {
        let at = self.at();
        let keyword = self.symbol();
        let unrolling = self.unrolling(attributes)?;
        let mut condition = None;
        let mut step = None;
        self.position += 1;
        if keyword == Symbol::FOR {
            self.expect(Symbol::OPEN)?;
            self.simple_statement(Modifiers::COUNTER)?;
        }
        let start = self.program.events.len() as u32;
        if keyword == Symbol::FOR {
            if self.symbol() != Symbol::SEMICOLON {
                condition =
                    Some(self.expression().and_then(|value| self.scalar(value, Base::Bool))?);
            }
            self.expect(Symbol::SEMICOLON)?;
            step = (self.symbol() != Symbol::CLOSE).then(|| self.expression()).transpose()?;
            self.expect(Symbol::CLOSE)?;
        } else if keyword == Symbol::WHILE {
            condition = Some(self.condition()?);
        }
        let body_start = self.program.events.len() as u32;
        let switches = std::mem::take(&mut self.open_switches);
        self.open_loops += 1;
        let first = self.at();
        let jumps = self.jumps;
        let body = self.body()?;
        let tokens = self.at().0 - first.0;
        self.open_loops -= 1;
        self.open_switches = switches;
        let body_events = List { start: body_start, end: self.program.events.len() as u32 };
        if keyword == Symbol::DO {
            self.expect(Symbol::WHILE)?;
            condition = Some(self.condition()?);
            self.expect(Symbol::SEMICOLON)?;
        }
        let events = List { start, end: self.program.events.len() as u32 };
        let id = self.program.add(Loop {
            condition,
            step,
            body,
            tests_first: keyword != Symbol::DO,
            unrolling,
            has_jumps: self.jumps > jumps,
            start: first,
            tokens,
            events,
            body_events,
        });
        Ok(self.statement_of(Action::Loop(id), at))
    }

    fn switch(&mut self, hint: Hint) -> Result<StatementId> {
        let at = self.at();
        let mark = self.statements.len();
        self.expect(Symbol::SWITCH)?;
        self.expect(Symbol::OPEN)?;
        let selector = self.expression().and_then(|value| self.scalar(value, Base::Int))?;
        self.expect(Symbol::CLOSE)?;
        self.expect(Symbol::OPEN_CURLY)?;
        self.scopes.open();
        self.open_switches += 1;
        let mut seen = foldhash::HashSet::default();
        let errors = self.faults.errors.len();
        let mut label_at = at;
        let mut arm = mark;
        loop {
            if !matches!(self.symbol(), Symbol::CASE | Symbol::DEFAULT | Symbol::CLOSE_CURLY) {
                require!(
                    !seen.is_empty(),
                    self.at(),
                    3000,
                    "syntax error: a switch starts with a case"
                );
                self.recovering(Self::statement)?;
                continue;
            }
            let statements = &self.statements[arm..];
            let is_closed = statements.iter().any(|&it| self.program[it].leaves)
                || self.faults.errors.len() > errors;
            let may_be_empty =
                statements.is_empty() && (self.symbol() != Symbol::CLOSE_CURLY || seen.is_empty());
            require!(
                is_closed || may_be_empty,
                label_at,
                3533,
                "non-empty case statements must have break or return"
            );
            if self.take(Symbol::CLOSE_CURLY) {
                break;
            }
            label_at = self.at();
            let label = self.case_label()?;
            require!(seen.insert(label), label_at, 3532, "duplicate case in switch statement");
            let case = self.statement_of(Action::Case(label), label_at);
            self.statements.push(case);
            arm = self.statements.len();
        }
        self.open_switches -= 1;
        self.scopes.close();
        let body = List::of(&self.statements[mark..], &mut self.program.sequences);
        self.statements.truncate(mark);
        Ok(self.statement_of(Action::Switch(selector, body, hint), at))
    }

    fn case_label(&mut self) -> Result<Option<u32>> {
        let at = self.at();
        let mut label = None;
        if !self.take(Symbol::DEFAULT) {
            self.position += 1;
            let value = self.conditional()?;
            let Some(number) = self.integer(value)? else {
                fail!(at, 3020, "a case must be a literal scalar expression")
            };
            label = Some(number as u32);
        }
        self.expect(Symbol::COLON).map(|()| label)
    }
}
