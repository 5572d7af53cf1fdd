//! The grammar of expressions.

use super::scope::Meaning;
use super::{Parser, SYNTAX};
use crate::fault::{At, Result, fail, require};
use crate::literal;
use crate::object::{ObjectKind, Role};
use crate::symbol::Symbol;
use crate::token::Kind;
use crate::tree::{Expression, ExpressionId, Node, Operator, VariableId};
use crate::types::{Base, Numeric, Object, Type};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<ExpressionId> {
        let mut value = self.assignment()?;
        while self.take(Symbol::COMMA) {
            let at = self.at();
            let next = self.assignment()?;
            value = self.node(Node::Sequence(value, next), self.ty(next), at, &[value, next]);
        }
        Ok(value)
    }

    pub(super) fn assignment(&mut self) -> Result<ExpressionId> {
        self.nested(|this| {
            let target = this.conditional()?;
            let at = this.at();
            let operator = Operator::of_assignment(this.symbol());
            if operator.is_none() && this.symbol() != Symbol::ASSIGN {
                return Ok(target);
            }
            this.position += 1;
            let value = this.assignment()?;
            match operator {
                Some(operator) => this.update(operator, target, value, false, at),
                None => this.assign(target, value, at),
            }
        })
    }

    #[inline]
    pub(super) fn conditional(&mut self) -> Result<ExpressionId> {
        let condition = self.binary(0)?;
        let at = self.at();
        if !self.take(Symbol::QUESTION) {
            return Ok(condition);
        }
        let first = self.expression()?;
        self.expect(Symbol::COLON)?;
        let second = self.assignment()?;
        self.choose(condition, first, second, at)
    }

    /// Operators of at least this precedence.
    pub(super) fn binary(&mut self, least: u8) -> Result<ExpressionId> {
        let mut left = self.unary()?;
        while let Some(operator) =
            Operator::of(self.symbol()).filter(|operator| operator.precedence() >= least)
        {
            let at = self.at();
            self.position += 1;
            let right = self.nested(|this| this.binary(operator.precedence() + 1))?;
            left = self.operate(operator, left, right, at)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<ExpressionId> {
        let at = self.at();
        let symbol = self.symbol();
        match symbol {
            Symbol::PLUS
            | Symbol::MINUS
            | Symbol::NOT
            | Symbol::TILDE
            | Symbol::INCREMENT
            | Symbol::DECREMENT => {
                self.position += 1;
                let operand = self.nested(Self::unary)?;
                self.prefix(symbol, operand, at)
            }
            Symbol::OPEN => {
                self.position += 1;
                if let Some(ty) = self.cast_type()? {
                    let operand = self.nested(Self::unary)?;
                    return self.explicit(operand, ty, at);
                }
                let inner = self.expression()?;
                self.expect(Symbol::CLOSE)?;
                self.postfix(inner)
            }
            _ => self.primary().and_then(|value| self.postfix(value)),
        }
    }

    /// The type and the closing bracket of a cast, if one follows.
    fn cast_type(&mut self) -> Result<Option<Type>> {
        let at = self.at();
        if !self.starts_type() {
            return Ok(None);
        }
        let (element, modifiers) = self.stated_type()?;
        if self.symbol() == Symbol::OPEN {
            self.position = at.0 as usize;
            return Ok(None);
        }
        self.allow_only(modifiers, crate::tree::Modifiers::OF_TYPE, at, 3047, "casts")?;
        let ty = self.dimensions(element)?;
        require!(!self.is_open_array(ty), at, 3072, "array dimensions of type must be explicit");
        self.expect(Symbol::CLOSE).map(|()| Some(ty))
    }

    #[inline]
    fn postfix(&mut self, mut value: ExpressionId) -> Result<ExpressionId> {
        loop {
            let at = self.at();
            let symbol = self.symbol();
            value = match symbol {
                Symbol::DOT => self.member(value)?,
                Symbol::OPEN_SQUARE => {
                    self.subscript().and_then(|index| self.index(value, index, at))?
                }
                Symbol::INCREMENT | Symbol::DECREMENT => {
                    self.position += 1;
                    self.step(symbol, value, true, at)?
                }
                _ => return Ok(value),
            };
        }
    }

    pub(super) fn subscript(&mut self) -> Result<ExpressionId> {
        self.expect(Symbol::OPEN_SQUARE)?;
        let index = self.expression()?;
        self.expect(Symbol::CLOSE_SQUARE).map(|()| index)
    }

    /// Puts the arguments between brackets on the stack.
    pub(super) fn arguments(&mut self) -> Result<()> {
        self.expect(Symbol::OPEN)?;
        let mut has_more = self.symbol() != Symbol::CLOSE;
        while has_more {
            self.assignment().map(|argument| self.operands.push(argument))?;
            has_more = self.take(Symbol::COMMA);
        }
        self.expect(Symbol::CLOSE)
    }

    #[inline]
    pub(super) fn literal(&mut self, ty: impl Into<Type>, bits: u64, at: At) -> ExpressionId {
        self.program.add(Expression {
            node: Node::Literal(bits),
            ty: ty.into(),
            at,
            is_constant: true,
        })
    }

    fn primary(&mut self) -> Result<ExpressionId> {
        let at = self.at();
        let token = self.token();
        let (base, bits) = match (token.kind, token.symbol) {
            (Kind::Number, _) => literal::number(self.text(at)).ok_or_else(|| self.unexpected())?,
            (Kind::Character, _) => (
                Base::LiteralInt,
                literal::character(self.text(at)).ok_or_else(|| self.unexpected())?,
            ),
            (_, Symbol::TRUE | Symbol::FALSE) => {
                (Base::Bool, u64::from(token.symbol == Symbol::TRUE))
            }
            (Kind::String, _) => return Ok(self.strings()),
            (_, Symbol::NULL) => {
                return self
                    .expect(Symbol::NULL)
                    .map(|()| self.node(Node::Null, Type::Null, at, &[]));
            }
            (_, Symbol::THIS) => {
                let this = self.this.ok_or_else(|| self.unexpected())?;
                self.position += 1;
                return Ok(self.reference(this, at));
            }
            (
                _,
                Symbol::COMPILE
                | Symbol::COMPILE_FRAGMENT
                | Symbol::SAMPLER_STATE
                | Symbol::STATEBLOCK_STATE
                | Symbol::ASM
                | Symbol::ASM_FRAGMENT,
            ) => return self.effect_literal(),
            _ => return self.named(),
        };
        self.position += 1;
        Ok(self.literal(base, bits, at))
    }

    fn strings(&mut self) -> ExpressionId {
        let at = self.at();
        self.position += self.tokens[self.position..]
            .iter()
            .take_while(|token| token.kind == Kind::String)
            .count();
        let text =
            ObjectKind::named("string").map(|kind| Object { kind, element: Type::Void, count: 0 });
        let ty = text.map_or(Type::Void, |text| self.program.types.object_of(text));
        self.program.add(Expression { node: Node::Text(self.at()), ty, at, is_constant: true })
    }

    fn named(&mut self) -> Result<ExpressionId> {
        let start = self.at();
        let (meaning, length) = self.peek_meaning();
        if matches!(meaning, Meaning::Type(..) | Meaning::Template(_) | Meaning::Object(_))
            || self.symbol() == Symbol::UNSIGNED
        {
            return self.constructor();
        } else if length == 0 || self.ahead(length - 1).kind != Kind::Word {
            return Err(self.unexpected());
        }
        let at = At(start.0 + length as u32 - 1);
        self.position += length;
        match meaning {
            Meaning::Variable(_) | Meaning::Field(_) if self.symbol() == Symbol::OPEN => {
                fail!(
                    at,
                    3005,
                    "'{}': identifier represents a variable, not a function",
                    self.text(at)
                )
            }
            Meaning::Variable(id) => Ok(self.reference(id, at)),
            Meaning::Field(index) => {
                let this = self.this.filter(|&this| {
                    self.program.types.fields(self.program[this].ty).len() > index as usize
                });
                let Some(this) = this else {
                    fail!(at, 3004, "'{}' needs an object", self.text(at))
                };
                let object = self.reference(this, at);
                Ok(self.field_of(object, index, at))
            }
            Meaning::Function(_) | Meaning::Intrinsic(_) if self.symbol() == Symbol::OPEN => {
                self.call(meaning, None, at)
            }
            Meaning::Function(_) => {
                fail!(
                    at,
                    3005,
                    "'{}': identifier represents a function, not a variable",
                    self.text(at)
                )
            }
            _ if matches!(
                self.text(at),
                "CompileShader" | "ConstructGSWithSO" | "BindInterfaces"
            ) =>
            {
                self.position -= 1;
                self.effect_literal()
            }
            _ if self.in_state && self.symbol() != Symbol::OPEN => {
                Ok(self.literal(Base::Int, 1, at))
            }
            _ => fail!(at, 3004, "undeclared identifier '{}'", self.text(at)),
        }
    }

    pub(super) fn reference(&mut self, id: VariableId, at: At) -> ExpressionId {
        let variable = &mut self.program[id];
        variable.is_referenced = true;
        let ty = variable.ty;
        let is_constant = variable.is_constant;
        let initializer = variable.initializer;
        let node = match initializer.filter(|_| is_constant).map(|value| self.program[value].node) {
            Some(literal @ Node::Literal(_)) => literal,
            _ => Node::Variable(id),
        };
        let reference = self.program.add(Expression { node, ty, at, is_constant });
        self.open_view(reference)
    }

    /// A `ConstantBuffer` stands for the struct in it.
    #[inline]
    pub(super) fn open_view(&mut self, value: ExpressionId) -> ExpressionId {
        match self
            .program
            .types
            .object(self.ty(value))
            .filter(|object| matches!(object.kind.role, Role::Constants(_)))
        {
            Some(view) => {
                self.node(Node::Contents(value), view.element, self.program[value].at, &[])
            }
            None => value,
        }
    }

    fn constructor(&mut self) -> Result<ExpressionId> {
        let at = self.at();
        let mark = self.operands.len();
        let ty = self.stated_type()?.0;
        require!(
            self.symbol() == Symbol::OPEN,
            at,
            SYNTAX,
            "syntax error: unexpected token '{}'",
            self.text(at)
        );
        self.arguments()?;
        let Some(wanted) = ty.numeric().map(Numeric::count) else {
            fail!(at, 3037, "constructors only defined for numeric base types")
        };
        let given: usize = self.operands[mark..]
            .iter()
            .map(|&value| self.program.types.components(self.ty(value)))
            .sum();
        require!(
            given == wanted,
            at,
            3014,
            "incorrect number of arguments to numeric-type constructor"
        );
        require!(
            self.components_convert(ty, mark),
            at,
            3017,
            "the arguments of a constructor must be numbers"
        );
        match self.operands[mark..] {
            [only] if matches!(self.program[only].node, Node::Literal(_)) => {
                self.operands.truncate(mark);
                Ok(self.converted(only, ty))
            }
            _ => Ok(self.node_of_list(Node::Construct, ty, at, mark)),
        }
    }
}
