//! The expression after `#if` and `#elif`. FXC computes it in unsigned 32-bit numbers.

use super::Preprocessor;
use crate::fault::{Result, fail, require};
use crate::literal;
use crate::symbol::Symbol;
use crate::syntax::Operator;
use crate::token::{Kind, Token};

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self) -> Result<bool> {
        let (value, end) = self.choice(true)?;
        require!(
            end.kind == Kind::End,
            end,
            DirectiveSyntax,
            "syntax error: unexpected token '{}'",
            self.text(end)
        );
        Ok(value != 0)
    }

    /// Each of these gives a value and the token after it. `counts` is false where `&&`, `||` or
    /// `?` skip.
    fn choice(&mut self, counts: bool) -> Result<(u32, Token)> {
        let (test, next) = self.operation(0, counts)?;
        if next.symbol != Symbol::QUESTION {
            return Ok((test, next));
        }
        let (first, colon) = self.nested(next, |this| this.choice(counts && test != 0))?;
        require!(
            colon.symbol == Symbol::COLON,
            colon,
            DirectiveSyntax,
            "syntax error: ':' is expected"
        );
        let (second, next) = self.nested(next, |this| this.choice(counts && test == 0))?;
        Ok((if test != 0 { first } else { second }, next))
    }

    fn operation(&mut self, least: u8, counts: bool) -> Result<(u32, Token)> {
        let mut left = self.operand(counts)?;
        let mut next = self.next_slowly()?;
        while let Some(operator) =
            Operator::of(next.symbol).filter(|operator| operator.precedence() >= least)
        {
            let is_decided =
                operator == if left == 0 { Operator::LogicalAnd } else { Operator::LogicalOr };
            let (right, after) = self.nested(next, |this| {
                this.operation(operator.precedence() + 1, counts && !is_decided)
            })?;
            left = match operator {
                Operator::Divide | Operator::Remainder if right == 0 && counts => {
                    fail!(
                        next,
                        DirectiveDividesByZero,
                        "division by zero in preprocessor expression"
                    )
                }
                Operator::Multiply => left.wrapping_mul(right),
                Operator::Divide => left.checked_div(right).unwrap_or(0),
                Operator::Remainder => left.checked_rem(right).unwrap_or(0),
                Operator::Add => left.wrapping_add(right),
                Operator::Subtract => left.wrapping_sub(right),
                Operator::ShiftLeft => left.wrapping_shl(right),
                Operator::ShiftRight => left.wrapping_shr(right),
                Operator::And => left & right,
                Operator::Xor => left ^ right,
                Operator::Or => left | right,
                Operator::Less => (left < right).into(),
                Operator::Greater => (left > right).into(),
                Operator::LessEqual => (left <= right).into(),
                Operator::GreaterEqual => (left >= right).into(),
                Operator::Equal => (left == right).into(),
                Operator::NotEqual => (left != right).into(),
                Operator::LogicalAnd => (left != 0 && right != 0).into(),
                Operator::LogicalOr => (left != 0 || right != 0).into(),
            };
            next = after;
        }
        Ok((left, next))
    }

    fn next_slowly(&mut self) -> Result<Token> {
        self.expanded()
    }

    fn operand(&mut self, counts: bool) -> Result<u32> {
        let token = self.next_slowly()?;
        let mut inner = || self.nested(token, |this| this.operand(counts));
        let value = match (token.kind, token.symbol) {
            (_, Symbol::PLUS) => Some(inner()?),
            (_, Symbol::MINUS) => Some(inner()?.wrapping_neg()),
            (_, Symbol::TILDE) => Some(!inner()?),
            (_, Symbol::NOT) => Some((inner()? == 0).into()),
            (_, Symbol::OPEN) => {
                let (value, close) = self.nested(token, |this| this.choice(counts))?;
                (close.symbol == Symbol::CLOSE).then_some(value)
            }
            (_, Symbol::DEFINED) => {
                let first = self.unexpanded_slowly()?;
                let name =
                    if first.symbol == Symbol::OPEN { self.unexpanded_slowly()? } else { first };
                let is_closed = first.symbol != Symbol::OPEN
                    || self.unexpanded_slowly()?.symbol == Symbol::CLOSE;
                let is_name = is_closed && matches!(name.kind, Kind::Word | Kind::Path);
                if is_name { Some(self.is_defined(name)?.into()) } else { None }
            }
            (Kind::Word | Kind::Path, _) => Some(0),
            (Kind::Number | Kind::Line, _) => {
                literal::integer(self.text(token)).map(|it| it.1 as u32)
            }
            (Kind::Character, _) => literal::character(self.text(token)).map(|code| code as u32),
            _ => None,
        };
        let Some(value) = value else {
            fail!(token, DirectiveExpression, "invalid or unsupported integer constant expression")
        };
        Ok(value)
    }
}
