//! Expressions.

use super::names::is_name;
use super::{
    Expression, ExpressionKind, Id, List, Operand, Operator, Parser, TypeName, TypeSpecifier,
};
use crate::fault::{At, Result, fail};
use crate::symbol::Symbol;
use crate::token::Kind;

impl Parser<'_> {
    /// Adds an expression that starts at `start` and has just ended.
    #[inline]
    pub(super) fn finish(&mut self, kind: ExpressionKind, at: At, start: At) -> Operand {
        let span = self.span_from(start);
        self.add(Expression { kind, at, span })
    }

    /// The first token of the next operand. That of a constructor may have been read.
    #[inline]
    fn operand_start(&self) -> At {
        self.constructed.map_or(self.at(), |ty| self.tree[ty].span.start)
    }

    pub(super) fn expression(&mut self) -> Result<Operand> {
        let start = self.operand_start();
        let mut value = self.assignment()?;
        while self.symbol() == Symbol::COMMA {
            let at = self.advance();
            let next = self.assignment()?;
            value = self.finish(ExpressionKind::Sequence(value, next), at, start);
        }
        Ok(value)
    }

    /// Reads an expression or nothing, and then `closer`.
    pub(super) fn expression_before(&mut self, closer: Symbol) -> Result<Option<Operand>> {
        let value = if self.symbol() == closer { None } else { Some(self.expression()?) };
        self.expect(closer)?;
        Ok(value)
    }

    /// An expression without a comma.
    pub(super) fn assignment(&mut self) -> Result<Operand> {
        self.nested(|parser| {
            let start = parser.operand_start();
            let target = parser.conditional()?;
            let operator = Operator::of_assignment(parser.symbol());
            if operator.is_none() && parser.symbol() != Symbol::ASSIGN {
                return Ok(target);
            }
            let at = parser.advance();
            let value = parser.assignment()?;
            Ok(parser.finish(ExpressionKind::Assign(operator, target, value), at, start))
        })
    }

    #[inline]
    pub(super) fn conditional(&mut self) -> Result<Operand> {
        let start = self.operand_start();
        let condition = self.binary(0)?;
        if self.symbol() != Symbol::QUESTION {
            return Ok(condition);
        }
        let at = self.advance();
        let first = self.expression()?;
        self.expect(Symbol::COLON)?;
        let second = self.assignment()?;
        Ok(self.finish(ExpressionKind::Choose(condition, first, second), at, start))
    }

    /// Operators of at least this precedence.
    pub(super) fn binary(&mut self, least: u8) -> Result<Operand> {
        let start = self.operand_start();
        let mut left = self.unary()?;
        while let Some(operator) = Operator::of(self.symbol())
            && operator.precedence() >= least
        {
            let at = self.advance();
            let right = self.nested(|parser| parser.binary(operator.precedence() + 1))?;
            left = self.finish(ExpressionKind::Binary(operator, left, right), at, start);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Operand> {
        let start = self.operand_start();
        let symbol = self.symbol();
        let primary = match symbol {
            _ if let Some(ty) = self.constructed.take() => self.constructor(ty)?,
            Symbol::PLUS
            | Symbol::MINUS
            | Symbol::NOT
            | Symbol::TILDE
            | Symbol::INCREMENT
            | Symbol::DECREMENT => {
                self.advance();
                let operand = self.nested(Self::unary)?;
                return Ok(self.finish(ExpressionKind::Prefix(symbol, operand), start, start));
            }
            Symbol::OPEN => {
                self.advance();
                if let Some(ty) = self.cast_type()? {
                    let operand = self.nested(Self::unary)?;
                    return Ok(self.finish(ExpressionKind::Cast(ty, operand), start, start));
                }
                let inner = self.expression()?;
                self.expect(Symbol::CLOSE)?;
                inner
            }
            _ => self.primary()?,
        };
        self.postfix(primary, start)
    }

    /// Reads a type, unless it starts a constructor: that one is left for the next operand.
    #[inline]
    pub(super) fn type_unless_constructed(&mut self) -> Result<Option<TypeSpecifier>> {
        let (specifier, _) = self.type_with_members()?;
        if self.symbol() != Symbol::OPEN {
            return Ok(Some(specifier));
        }
        self.constructed = Some(self.add(specifier));
        Ok(None)
    }

    /// The type and the closing bracket of a cast, if one follows.
    #[inline]
    fn cast_type(&mut self) -> Result<Option<Id<TypeSpecifier>>> {
        if !self.starts_type() {
            return Ok(None);
        }
        let Some(mut specifier) = self.type_unless_constructed()? else { return Ok(None) };
        specifier.dimensions = self.dimensions()?;
        self.expect(Symbol::CLOSE)?;
        Ok(Some(self.add(specifier)))
    }

    fn constructor(&mut self, ty: Id<TypeSpecifier>) -> Result<Operand> {
        let TypeSpecifier { modifiers, name, span, .. } = self.tree[ty];
        let is_plain = modifiers.is_empty() && matches!(name, TypeName::Named(..));
        if !is_plain || self.symbol() != Symbol::OPEN {
            fail!(span.start, Syntax, "syntax error: unexpected token '{}'", self.text(span.start));
        }
        let arguments = self.arguments()?;
        Ok(self.finish(ExpressionKind::Construct(ty, arguments), span.start, span.start))
    }

    #[inline]
    fn postfix(&mut self, mut value: Operand, start: At) -> Result<Operand> {
        loop {
            let at = self.at();
            value = match self.symbol() {
                Symbol::DOT => self.member(value, start)?,
                Symbol::OPEN_SQUARE => {
                    let index = self.subscript()?;
                    self.finish(ExpressionKind::Index(value, index), at, start)
                }
                symbol @ (Symbol::INCREMENT | Symbol::DECREMENT) => {
                    self.advance();
                    self.finish(ExpressionKind::Postfix(symbol, value), at, start)
                }
                _ => return Ok(value),
            };
        }
    }

    /// Reads the dot and what follows it.
    fn member(&mut self, object: Operand, start: At) -> Result<Operand> {
        self.advance();
        let at = self.at();
        let kind = if self.ahead(1).symbol == Symbol::COLONS {
            let path = self.path()?;
            ExpressionKind::QualifiedMember(object, self.add(path))
        } else {
            ExpressionKind::Member(object, self.word()?.symbol)
        };
        self.perhaps_called(kind, at, start)
    }

    /// Adds a name or a member, and the call of it if one follows.
    #[inline]
    fn perhaps_called(&mut self, kind: ExpressionKind, at: At, start: At) -> Result<Operand> {
        let named = self.finish(kind, at, start);
        if self.symbol() != Symbol::OPEN {
            return Ok(named);
        }
        let arguments = self.arguments()?;
        Ok(self.finish(ExpressionKind::Call(named, arguments), at, start))
    }

    pub(super) fn subscript(&mut self) -> Result<Operand> {
        self.expect(Symbol::OPEN_SQUARE)?;
        let index = self.expression()?;
        self.expect(Symbol::CLOSE_SQUARE)?;
        Ok(index)
    }

    fn arguments(&mut self) -> Result<List<Operand>> {
        self.expect(Symbol::OPEN)?;
        if self.take(Symbol::CLOSE) {
            return Ok(List::EMPTY);
        }
        let arguments = self.separated(Self::assignment)?;
        self.expect(Symbol::CLOSE)?;
        Ok(arguments)
    }

    fn primary(&mut self) -> Result<Operand> {
        let at = self.at();
        let token = self.token();
        let kind = match (token.kind, token.symbol) {
            _ if is_name(token) => return self.named(),
            (Kind::Number | Kind::Line, _) => ExpressionKind::Number,
            (Kind::Character, _) => ExpressionKind::Character,
            (Kind::String, _) => {
                while self.ahead(1).kind == Kind::String {
                    self.advance();
                }
                ExpressionKind::Strings
            }
            (_, Symbol::TRUE) => ExpressionKind::Boolean(true),
            (_, Symbol::FALSE) => ExpressionKind::Boolean(false),
            (_, Symbol::NULL) => ExpressionKind::Null,
            (_, Symbol::THIS) => ExpressionKind::This,
            (_, Symbol::COLONS) => return self.named(),
            (_, Symbol::UNSIGNED) => {
                let ty = self.type_specifier()?;
                return self.constructor(ty);
            }
            _ => return self.effect_literal(),
        };
        self.advance();
        Ok(self.finish(kind, at, at))
    }

    /// What starts with a name or a path.
    #[inline]
    pub(super) fn named(&mut self) -> Result<Operand> {
        let start = self.at();
        let (category, length) = self.peek_path();
        if category.is_type() {
            let ty = self.type_specifier()?;
            return self.constructor(ty);
        }
        if length == 1 {
            let kind = ExpressionKind::Name(self.symbol());
            self.advance();
            return self.perhaps_called(kind, start, start);
        }
        let path = self.path()?;
        let kind = ExpressionKind::Path(self.add(path));
        self.perhaps_called(kind, path.name.at, start)
    }

    /// What follows the `=` of a declaration.
    pub(super) fn initializer(&mut self) -> Result<Operand> {
        if self.symbol() == Symbol::OPEN_CURLY {
            self.braces(Self::initializer)
        } else {
            self.assignment()
        }
    }

    /// Values between braces. A comma may follow the last.
    pub(super) fn braces(&mut self, value: fn(&mut Self) -> Result<Operand>) -> Result<Operand> {
        let start = self.advance();
        let values = self.nested(|parser| parser.values_before(Symbol::CLOSE_CURLY, value))?;
        Ok(self.finish(ExpressionKind::Braces(values), start, start))
    }

    pub(super) fn values_before(
        &mut self,
        closer: Symbol,
        value: fn(&mut Self) -> Result<Operand>,
    ) -> Result<List<Operand>> {
        self.list(|parser| {
            while !parser.take(closer) {
                let value = value(parser)?;
                parser.push(value);
                if parser.symbol() != closer {
                    parser.expect(Symbol::COMMA)?;
                }
            }
            Ok(())
        })
    }
}
