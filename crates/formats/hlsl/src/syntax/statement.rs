//! Statements.

use super::{Arm, Declaration, Id, List, Loop, Operand, Parser, Statement, StatementKind};
use crate::fault::{At, Result, require};
use crate::symbol::Symbol;

impl Parser<'_> {
    #[inline]
    fn statement_from(&self, kind: StatementKind, start: At) -> Statement {
        Statement { kind, attributes: List::EMPTY, span: self.span_from(start) }
    }

    /// Reads one statement with `parse`, and appends it or an error node to the current list.
    #[inline]
    fn push_statement(&mut self, parse: impl FnOnce(&mut Self) -> Result<Statement>) -> Result<()> {
        let skipped = self.recovering(|parser| {
            let statement = parse(parser)?;
            parser.push(statement);
            Ok(())
        })?;
        if let Some(span) = skipped {
            let kind = StatementKind::Declaration(Declaration::Error(span));
            self.push(self.statement_from(kind, span.start));
        }
        Ok(())
    }

    /// Reads statements between braces, in the current scope.
    pub(super) fn block(&mut self) -> Result<Statement> {
        let start = self.at();
        let body =
            self.list(|parser| parser.in_braces(|parser| parser.push_statement(Self::statement)))?;
        Ok(self.statement_from(StatementKind::Block(body), start))
    }

    /// Runs `parse` one level deeper, in a scope of its own.
    #[inline]
    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.open();
        let parsed = self.nested(parse)?;
        self.scopes.close();
        Ok(parsed)
    }

    /// Reads the body of a construct.
    fn body(&mut self) -> Result<Id<Statement>> {
        let is_block = self.symbol() == Symbol::OPEN_CURLY;
        let body = self.scoped(if is_block { Self::block } else { Self::statement })?;
        Ok(self.add(body))
    }

    fn statement(&mut self) -> Result<Statement> {
        let attributes = self.attributes()?;
        let start = self.at();
        let kind = match self.symbol() {
            Symbol::OPEN_CURLY => self.scoped(Self::block)?.kind,
            Symbol::IF => self.branch()?,
            Symbol::FOR | Symbol::WHILE | Symbol::DO => self.repetition()?,
            Symbol::SWITCH => self.switch()?,
            Symbol::TYPEDEF => StatementKind::Declaration(self.typedef()?),
            Symbol::BREAK => self.jump(StatementKind::Break)?,
            Symbol::CONTINUE => self.jump(StatementKind::Continue)?,
            Symbol::DISCARD => self.jump(StatementKind::Discard)?,
            Symbol::RETURN => {
                self.advance();
                StatementKind::Return(self.expression_before(Symbol::SEMICOLON)?)
            }
            _ => self.simple_statement()?,
        };
        Ok(Statement { kind, attributes, span: self.span_from(start) })
    }

    fn jump(&mut self, kind: StatementKind) -> Result<StatementKind> {
        self.advance();
        self.expect(Symbol::SEMICOLON)?;
        Ok(kind)
    }

    /// A declaration, an expression or nothing, with its semicolon.
    fn simple_statement(&mut self) -> Result<StatementKind> {
        if (self.starts_type() || self.starts_unknown_type())
            && let Some(specifier) = self.type_unless_constructed()?
        {
            let ty = self.add(specifier);
            return self.variables(ty).map(StatementKind::Declaration);
        }
        let value = self.expression_before(Symbol::SEMICOLON)?;
        Ok(value.map_or(StatementKind::Empty, StatementKind::Expression))
    }

    fn condition(&mut self) -> Result<Operand> {
        self.expect(Symbol::OPEN)?;
        let value = self.expression()?;
        self.expect(Symbol::CLOSE)?;
        Ok(value)
    }

    fn branch(&mut self) -> Result<StatementKind> {
        let mut otherwise = None;
        let arms = self.list(|parser| {
            loop {
                let keyword = parser.advance();
                let condition = parser.condition()?;
                let body = parser.body()?;
                parser.push(Arm { keyword, condition, body });
                if !parser.take(Symbol::ELSE) {
                    return Ok(());
                } else if parser.symbol() != Symbol::IF {
                    otherwise = Some(parser.body()?);
                    return Ok(());
                }
            }
        })?;
        Ok(StatementKind::If(arms, otherwise))
    }

    fn repetition(&mut self) -> Result<StatementKind> {
        let keyword = self.symbol();
        self.advance();
        let mut start = None;
        let mut condition = None;
        let mut step = None;
        if keyword == Symbol::FOR {
            self.expect(Symbol::OPEN)?;
            let first_token = self.at();
            let kind = self.simple_statement()?;
            start = Some(self.add(self.statement_from(kind, first_token)));
            condition = self.expression_before(Symbol::SEMICOLON)?;
            step = self.expression_before(Symbol::CLOSE)?;
        } else if keyword == Symbol::WHILE {
            condition = Some(self.condition()?);
        }
        let body = self.body()?;
        if keyword == Symbol::DO {
            self.expect(Symbol::WHILE)?;
            condition = Some(self.condition()?);
            self.expect(Symbol::SEMICOLON)?;
        }
        let tests_first = keyword != Symbol::DO;
        Ok(StatementKind::Loop(self.add(Loop { start, condition, step, body, tests_first })))
    }

    fn switch(&mut self) -> Result<StatementKind> {
        self.advance();
        let selector = self.condition()?;
        let first = self.ahead(1).symbol;
        require!(
            self.symbol() != Symbol::OPEN_CURLY
                || matches!(first, Symbol::CASE | Symbol::DEFAULT | Symbol::CLOSE_CURLY),
            At(self.at().0 + 1),
            Syntax,
            "syntax error: a switch starts with a case"
        );
        let body = self.scoped(|parser| {
            parser.list(|parser| parser.in_braces(|parser| parser.push_statement(Self::in_switch)))
        })?;
        Ok(StatementKind::Switch(selector, body))
    }

    /// A label, or a statement.
    fn in_switch(&mut self) -> Result<Statement> {
        let start = self.at();
        let label = if self.take(Symbol::CASE) {
            Some(self.conditional()?)
        } else if self.take(Symbol::DEFAULT) {
            None
        } else {
            return self.statement();
        };
        self.expect(Symbol::COLON)?;
        Ok(self.statement_from(StatementKind::Case(label), start))
    }
}
