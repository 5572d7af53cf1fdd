//! Expressions, and what their names and literals stand for.

use super::Checker;
use super::names::Meaning;
use super::types::{Specified, allow_only};
use crate::code::Code;
use crate::fault::{At, Fault, Result, fail, require};
use crate::intrinsic::Intrinsic;
use crate::literal;
use crate::object::{ObjectKind, Role};
use crate::syntax::{self, ExpressionKind, Id, List, Modifiers, Name, Operand, TypeSpecifier};
use crate::token::Kind;
use crate::tree::{Expression, ExpressionId, Node, VariableId};
use crate::types::{Base, Numeric, Object, Type};

impl Checker<'_> {
    /// An error in it is reported at once.
    ///
    /// A chain such as `a + b + c` or `a.b[c].d` is as deep as it is long, so that way is walked
    /// without recursion.
    pub(super) fn expression(&mut self, mut operand: Operand) -> Result<ExpressionId> {
        self.faults.go_on()?;
        let mark = self.waiting.len();
        while let Some(first) = self.first_operand(operand) {
            self.waiting.push(operand);
            operand = first;
        }
        let value = self.innermost(&self.syntax[operand]);
        let mut value = self.reported(value);
        while self.waiting.len() > mark
            && let Some(outer) = self.waiting.pop()
        {
            let next = self.around_first(&self.syntax[outer], value, mark);
            value = self.reported(next);
        }
        value
    }

    /// The operand that an expression starts with, if it can be a link of a chain.
    #[inline]
    fn first_operand(&self, operand: Operand) -> Option<Operand> {
        use ExpressionKind::*;
        match self.syntax[operand].kind {
            Member(first, _)
            | QualifiedMember(first, _)
            | Index(first, _)
            | Postfix(_, first)
            | Binary(_, first, _)
            | Sequence(first, _) => Some(first),
            Call(called, _) => match self.syntax[called].kind {
                Member(object, _) | QualifiedMember(object, _) => Some(object),
                _ => None,
            },
            _ => None,
        }
    }

    /// A link of a chain, whose first operand has been checked. The links around it wait on the
    /// stack from `mark` on.
    #[inline]
    fn around_first(
        &mut self,
        stated: &syntax::Expression,
        first: Result<ExpressionId>,
        mark: usize,
    ) -> Result<ExpressionId> {
        let at = stated.at;
        match stated.kind {
            ExpressionKind::Binary(operator, _, right) => {
                let right = self.expression(right);
                self.operate(operator, first?, right?, at)
            }
            ExpressionKind::Index(_, index) => {
                let index = self.expression(index);
                self.index(first?, index?, at)
            }
            ExpressionKind::Sequence(_, next) => {
                let next = self.expression(next)?;
                let first = first?;
                Ok(self.node(Node::Sequence(first, next), self.ty(next), at, &[first, next]))
            }
            ExpressionKind::Postfix(symbol, _) => self.step(symbol, first?, true, at),
            ExpressionKind::Call(called, arguments) => {
                let arguments = self.push_arguments(arguments)?;
                let called = self.call_member(first, &self.syntax[called], arguments);
                self.operands.truncate(arguments);
                called
            }
            _ => self.member(first?, stated, mark),
        }
    }

    /// An expression that is no link of a chain.
    #[inline]
    fn innermost(&mut self, stated: &syntax::Expression) -> Result<ExpressionId> {
        let at = stated.at;
        match stated.kind {
            ExpressionKind::Name(_) | ExpressionKind::Path(_) => {
                let (name, meaning) = self.look_up(stated)?;
                self.named_value(name, meaning)
            }
            ExpressionKind::Number => {
                let (base, bits) =
                    literal::number(self.text(at)).ok_or_else(|| self.unexpected(at))?;
                let is_line = self.sources.tokens[at.0 as usize].kind == Kind::Line;
                Ok(self.literal(if is_line { Base::Uint } else { base }, bits, at))
            }
            ExpressionKind::Character => {
                let code = literal::character(self.text(at)).ok_or_else(|| self.unexpected(at))?;
                Ok(self.literal(Base::LiteralInt, code, at))
            }
            ExpressionKind::Boolean(value) => Ok(self.literal(Base::Bool, value.into(), at)),
            ExpressionKind::Strings => Ok(self.strings(stated.span)),
            ExpressionKind::Null => Ok(self.node(Node::Null, Type::Null, at, &[])),
            ExpressionKind::This => {
                let this = self.this().ok_or_else(|| self.unexpected(at))?;
                Ok(self.reference(this, at))
            }
            ExpressionKind::Call(called, arguments) => {
                self.call_named(&self.syntax[called], arguments)
            }
            ExpressionKind::Construct(ty, arguments) => self.constructor(ty, arguments, at),
            ExpressionKind::Cast(ty, operand) => self.cast(ty, operand, at),
            ExpressionKind::Prefix(symbol, operand) => {
                let operand = self.expression(operand)?;
                self.prefix(symbol, operand, at)
            }
            ExpressionKind::Assign(operator, target, value) => {
                let target = self.expression(target);
                let value = self.expression(value);
                match operator {
                    Some(operator) => self.update(operator, target?, value?, false, at),
                    None => self.assign(target?, value?, at),
                }
            }
            ExpressionKind::Choose(condition, first, second) => {
                let condition = self.expression(condition);
                let first = self.expression(first);
                let second = self.expression(second);
                self.choose(condition?, first?, second?, at)
            }
            ExpressionKind::StateBlock(_)
            | ExpressionKind::Assembly
            | ExpressionKind::Compile(..) => self.effect_literal(stated),
            _ => Err(self.unexpected(stated.span.start)),
        }
    }

    /// Puts arguments on the stack, and gives where they start. After an error none are there.
    #[inline]
    pub(super) fn push_arguments(&mut self, arguments: List<Operand>) -> Result<usize> {
        let mark = self.operands.len();
        let mut outcome = Ok(mark);
        for &argument in &self.syntax[arguments] {
            match self.expression(argument) {
                Ok(value) => self.operands.push(value),
                Err(fault) => outcome = Err(fault),
            }
        }
        if outcome.is_err() {
            self.operands.truncate(mark);
        }
        outcome
    }

    #[inline]
    pub(super) fn literal(&mut self, ty: impl Into<Type>, bits: u64, at: At) -> ExpressionId {
        self.program.add(Expression {
            node: Node::Literal(bits),
            ty: ty.into(),
            at,
            is_constant: true,
            writes: false,
        })
    }

    fn strings(&mut self, span: syntax::Span) -> ExpressionId {
        let text =
            ObjectKind::named("string").map(|kind| Object { kind, element: Type::Void, count: 0 });
        let ty = text.map_or(Type::Void, |text| self.program.types.object_of(text));
        self.program.add(Expression {
            node: Node::Text(span.end),
            ty,
            at: span.start,
            is_constant: true,
            writes: false,
        })
    }

    /// The object of the current method.
    pub(super) fn this(&self) -> Option<VariableId> {
        self.around.body?.this
    }

    /// The last name of a name or a path, and what that means if it is declared.
    #[inline]
    pub(super) fn look_up(
        &mut self,
        stated: &syntax::Expression,
    ) -> Result<(Name, Option<Meaning>)> {
        match stated.kind {
            ExpressionKind::Name(symbol) => {
                Ok((Name { symbol, at: stated.at }, self.meaning(symbol)))
            }
            ExpressionKind::Path(path) => {
                let path = &self.syntax[path];
                Ok((path.name, self.meaning_of_path(path)))
            }
            _ => Err(self.unexpected(stated.span.start)),
        }
    }

    #[inline]
    fn named_value(&mut self, name: Name, meaning: Option<Meaning>) -> Result<ExpressionId> {
        let at = name.at;
        match meaning {
            Some(Meaning::Variable(id)) => Ok(self.reference(id, at)),
            Some(Meaning::Field(index)) => {
                let has_field = |&this: &VariableId| {
                    self.program.types.fields(self.program[this].ty).len() > index as usize
                };
                let Some(this) = self.this().filter(has_field) else {
                    fail!(at, Undeclared, "'{}' needs an object", self.text(at))
                };
                let object = self.reference(this, at);
                Ok(self.field_of(object, index, at))
            }
            Some(Meaning::Function(_)) => fail!(
                at,
                WrongKindOfName,
                "'{}': identifier represents a function, not a variable",
                self.text(at)
            ),
            Some(Meaning::Faulty) => Err(Fault::follows()),
            _ if self.around.is_in_state => Ok(self.literal(Base::Int, 1, at)),
            _ => Err(self.undeclared(name)),
        }
    }

    fn call_named(
        &mut self,
        called: &syntax::Expression,
        arguments: List<Operand>,
    ) -> Result<ExpressionId> {
        let (name, meaning) = self.look_up(called)?;
        let text = self.name(name.symbol);
        let mut intrinsic = None;
        if meaning.is_none() {
            let is_global = match called.kind {
                ExpressionKind::Path(path) => self.syntax[path].qualifiers.is_empty(),
                _ => true,
            };
            intrinsic = if is_global { Intrinsic::named(text) } else { None };
            if intrinsic.is_none() && super::effect::is_shader_function(text) {
                return self.shader_function(name, &self.syntax[arguments]);
            }
        }
        let pushed = self.push_arguments(arguments);
        let mark = pushed.as_ref().ok().copied().unwrap_or(self.operands.len());
        let called = match (meaning, intrinsic) {
            (Some(Meaning::Function(latest)), _) => {
                pushed.and_then(|mark| self.call(latest, None, mark, name))
            }
            (_, Some(overloads)) => pushed.and_then(|mark| self.intrinsic(overloads, mark, name)),
            (Some(Meaning::Variable(_) | Meaning::Field(_)), _) => Err(crate::fault::fault!(
                name.at,
                WrongKindOfName,
                "'{text}': identifier represents a variable, not a function"
            )),
            (Some(Meaning::Faulty), _) => Err(Fault::follows()),
            _ => Err(self.undeclared(name)),
        };
        self.operands.truncate(mark);
        called
    }

    #[inline]
    pub(super) fn reference(&mut self, id: VariableId, at: At) -> ExpressionId {
        let variable = &mut self.program[id];
        variable.is_referenced = true;
        let ty = variable.ty;
        let is_constant = variable.is_constant;
        let mut node = Node::Variable(id);
        if is_constant
            && let Some(value) = variable.initializer
            && let literal @ Node::Literal(_) = self.program[value].node
        {
            node = literal;
        }
        let reference = self.program.add(Expression { node, ty, at, is_constant, writes: false });
        self.open_view(reference)
    }

    /// A `ConstantBuffer` stands for the struct in it.
    #[inline]
    pub(super) fn open_view(&mut self, value: ExpressionId) -> ExpressionId {
        match self.program.types.object(self.ty(value)) {
            Some(view) if matches!(view.kind.role, Role::Constants(_)) => {
                self.node(Node::Contents(value), view.element, self.program[value].at, &[])
            }
            _ => value,
        }
    }

    fn cast(&mut self, ty: Id<TypeSpecifier>, operand: Operand, at: At) -> Result<ExpressionId> {
        let specified = self.cast_type(ty);
        let specified = self.reported(specified);
        let operand = self.expression(operand)?;
        let Specified { ty, modifiers, .. } = specified?;
        let value = self.explicit(operand, ty, at)?;
        if modifiers.contains(Modifiers::PRECISE) {
            return Ok(self.node(Node::Precise(value), ty, at, &[value]));
        }
        Ok(value)
    }

    fn cast_type(&mut self, id: Id<TypeSpecifier>) -> Result<Specified> {
        let at = self.syntax[id].span.start;
        let element = self.stated_type(id)?;
        allow_only(element.modifiers, Modifiers::OF_ALIAS, at, Code::ForbiddenModifier, "casts")?;
        let ty = self.with_dimensions(element.ty, self.syntax[id].dimensions)?;
        require!(
            !self.is_open_array(ty),
            at,
            OpenDimension,
            "array dimensions of type must be explicit"
        );
        Ok(Specified { ty, ..element })
    }

    fn constructor(
        &mut self,
        ty: Id<TypeSpecifier>,
        arguments: List<Operand>,
        at: At,
    ) -> Result<ExpressionId> {
        let ty = self.stated_type(ty);
        let ty = self.reported(ty);
        let mark = self.push_arguments(arguments)?;
        let constructed = ty.and_then(|specified| self.construct(specified.ty, mark, at));
        self.operands.truncate(mark);
        constructed
    }

    fn construct(&mut self, ty: Type, mark: usize, at: At) -> Result<ExpressionId> {
        let Some(wanted) = ty.numeric().map(Numeric::count) else {
            fail!(at, ElementType, "constructors only defined for numeric base types")
        };
        if self.component_count(mark) != wanted {
            self.excuse(self.operand_types(mark))?;
            fail!(
                at,
                ConstructorCount,
                "incorrect number of arguments to numeric-type constructor"
            );
        }
        require!(
            self.components_convert(ty, mark),
            at,
            Conversion,
            "the arguments of a constructor must be numbers"
        );
        Ok(match self.operands[mark..] {
            [only] if matches!(self.program[only].node, Node::Literal(_)) => {
                self.converted(only, ty)
            }
            _ => self.node_of_list(Node::Construct, ty, at, mark),
        })
    }
}
