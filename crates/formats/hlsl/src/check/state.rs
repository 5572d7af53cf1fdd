//! The values of an effect's states, which get their meaning once the whole source is known.

use super::Checker;
use super::effect::{CompiledCall, is_shader_function};
use super::names::Meaning;
use crate::fault::{At, Result, fail};
use crate::symbol::Symbol;
use crate::syntax::{ExpressionKind, Modifiers, Operand, Span};
use crate::token::Kind;
use crate::tree::{ExpressionId, FunctionId, Node, VariableId};
use crate::types::{Base, Numeric, Type};
use dxshift_interface::Profile;

/// What a state or an element of a shader variable is set to.
pub(crate) enum Stated {
    Null,
    /// Names of the state's values, joined by `|`.
    Code(u32),
    Expression(ExpressionId),
    Compile {
        function: FunctionId,
        profile: Profile,
        arguments: Vec<ExpressionId>,
        /// The profile and the call.
        tokens: Span,
    },
    /// The tokens between the braces of `asm`.
    Assembly(Span),
    /// `ConstructGSWithSO` or `BindInterfaces`, with the shader and the other arguments.
    Streaming(Box<Stated>, Vec<ExpressionId>),
    Bound(Box<Stated>, Vec<ExpressionId>),
}

impl Checker<'_> {
    /// `code` knows the names of the state's values.
    pub fn stated(&mut self, value: Operand, code: &dyn Fn(&str) -> Option<u32>) -> Result<Stated> {
        if let Some(code) = self.codes(self.syntax[value].span, code) {
            return Ok(Stated::Code(code));
        }
        match self.syntax[value].kind {
            ExpressionKind::Angled(inner) => self.stated_value(inner),
            _ => self.stated_value(value),
        }
    }

    fn is_variable(&mut self, name: Symbol) -> bool {
        matches!(self.meaning(name), Some(Meaning::Variable(_)))
    }

    /// A variable hides a value of the same name.
    fn codes(&mut self, tokens: Span, code: &dyn Fn(&str) -> Option<u32>) -> Option<u32> {
        let mut bits = 0;
        let mut has_name = false;
        for at in tokens.tokens() {
            let token = &self.sources.tokens[at.0 as usize];
            let text = self.text(at);
            if matches!(token.symbol, Symbol::TRUE | Symbol::FALSE)
                || token.kind == Kind::Word && self.is_variable(token.symbol)
            {
                return None;
            } else if let Some(known) = code(text) {
                bits |= known;
                has_name = true;
            } else if !matches!(text, "(" | ")" | "<" | ">" | "|") {
                let (base, number) = crate::literal::number(text)?;
                if token.kind != Kind::Number || !base.is_integer() {
                    return None;
                }
                bits |= number as u32;
            }
        }
        has_name.then_some(bits)
    }

    fn stated_value(&mut self, value: Operand) -> Result<Stated> {
        let syntax = self.syntax;
        let Span { start, end } = syntax[value].span;
        match syntax[value].kind {
            ExpressionKind::Null => Ok(Stated::Null),
            ExpressionKind::Name(name)
                if self.name(name).eq_ignore_ascii_case("null") && !self.is_variable(name) =>
            {
                Ok(Stated::Null)
            }
            ExpressionKind::Braces(_) => self.number_list(value).map(Stated::Expression),
            ExpressionKind::Compile(profile, call) => self.compilation(profile, call),
            ExpressionKind::Assembly => {
                Ok(Stated::Assembly(Span { start: At(start.0 + 2), end: At(end.0 - 1) }))
            }
            ExpressionKind::Call(called, arguments)
                if let ExpressionKind::Name(name) = syntax[called].kind
                    && is_shader_function(self.name(name)) =>
            {
                self.made_shader(self.name(name), &syntax[arguments], start)
            }
            _ => self.expression(value).map(Stated::Expression),
        }
    }

    fn made_shader(&mut self, function: &str, arguments: &[Operand], at: At) -> Result<Stated> {
        match (function, arguments) {
            ("CompileShader", &[profile, call]) => {
                self.compilation(self.profile_token(profile)?, call)
            }
            ("BindInterfaces" | "ConstructGSWithSO", [shader, rest @ ..]) => {
                let shader = Box::new(self.stated_value(*shader)?);
                let rest = rest.iter().map(|&it| self.expression(it)).collect::<Result<_>>()?;
                let is_bound = function == "BindInterfaces";
                Ok(if is_bound {
                    Stated::Bound(shader, rest)
                } else {
                    Stated::Streaming(shader, rest)
                })
            }
            _ => fail!(at, Syntax, "parameter count mismatch ({function})"),
        }
    }

    /// Numbers in braces, as a vector or as a matrix of four columns.
    fn number_list(&mut self, braces: Operand) -> Result<ExpressionId> {
        let at = self.syntax[braces].at;
        let mark = self.operands.len();
        self.push_values(braces)?;
        let mut base = Base::Bool;
        for ty in self.operand_types(mark) {
            let Some(numeric) = ty.numeric() else {
                fail!(at, Conversion, "a state's list can hold only numbers")
            };
            base = base.common(numeric.base);
        }
        let base = base.concrete();
        let ty = match self.component_count(mark) {
            count @ 1..=4 => Numeric::lanes(base, count).into(),
            count @ (8 | 12 | 16) => Numeric::matrix(base, count as u8 / 4, 4).into(),
            count => self.program.types.array_of(base.into(), count as u32),
        };
        Ok(self.node_of_list(Node::Construct, ty, at, mark))
    }

    /// The parameters that `compile` gives values to.
    fn uniform_parameters(&self, function: FunctionId) -> impl Iterator<Item = VariableId> {
        self.program[function].parameters.iter().copied().filter(|&id| {
            let object = self.program.types.innermost_object(self.program[id].ty);
            self.program[id].modifiers.contains(Modifiers::UNIFORM)
                || object.is_some_and(|it| it.kind.resource().is_some())
        })
    }

    fn takes_uniforms(&self, function: FunctionId, arguments: &[ExpressionId]) -> bool {
        let mut rest = arguments.iter();
        let is_met = |id: VariableId| match rest.next() {
            Some(&argument) => self.converts(self.ty(argument), self.program[id].ty),
            None => self.program[id].initializer.is_some(),
        };
        self.program[function].body.is_some()
            && self.uniform_parameters(function).all(is_met)
            && rest.next().is_none()
    }

    fn compilation(&mut self, target: At, call: Operand) -> Result<Stated> {
        let text = self.text(target);
        let Some(profile) = text.parse::<Profile>().ok().filter(|it| it.model.major < 6) else {
            fail!(target, UnknownTarget, "unsupported compiler target '{text}'")
        };
        let CompiledCall { name, latest, arguments } = self.compiled_call(call)?;
        let found =
            self.program.overloads(Some(latest)).find(|&id| self.takes_uniforms(id, &arguments));
        let Some(function) = found else {
            fail!(
                name.at,
                NoOverload,
                "'{}': no matching function with {} uniform parameters",
                self.name(name.symbol),
                arguments.len()
            )
        };
        let types: Vec<Type> =
            self.uniform_parameters(function).map(|id| self.program[id].ty).collect();
        let converted =
            arguments.into_iter().zip(types).map(|(value, ty)| self.implicit(value, ty));
        let arguments = converted.collect::<Result<_>>()?;
        let tokens = Span { start: target, end: self.syntax[call].span.end };
        Ok(Stated::Compile { function, profile, arguments, tokens })
    }

    /// A number or vector with another type of numbers.
    pub fn with_base(&mut self, value: ExpressionId, base: Base) -> ExpressionId {
        match self.ty(value).numeric() {
            Some(numeric) => self.converted(value, numeric.with_base(base).into()),
            None => value,
        }
    }
}
