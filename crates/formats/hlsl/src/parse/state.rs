//! The values of an effect's states, which are read once the whole source is known.

use super::scope::Meaning;
use super::{Parser, SYNTAX};
use crate::fault::{At, Result, fail, require};
use crate::symbol::Symbol;
use crate::token::Kind;
use crate::tree::{ExpressionId, FunctionId, Modifiers, Node, Operator, VariableId};
use crate::types::{Base, Numeric, Type};
use dxshift_interface::Profile;
use std::ops::Range;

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
        tokens: Range<u32>,
    },
    /// The tokens between the braces of `asm`.
    Assembly(Range<u32>),
    /// `ConstructGSWithSO` or `BindInterfaces`, with the shader and the other arguments.
    Streaming(Box<Stated>, Vec<ExpressionId>),
    Bound(Box<Stated>, Vec<ExpressionId>),
}

impl Parser<'_> {
    /// Reads the tokens of one value. `code` knows the names of the state's values.
    pub fn stated(
        &mut self,
        tokens: Range<u32>,
        code: &dyn Fn(&str) -> Option<u32>,
    ) -> Result<Stated> {
        if let Some(code) = self.codes(tokens.clone(), code) {
            return Ok(Stated::Code(code));
        }
        self.position = tokens.start as usize;
        let is_angled = self.take(Symbol::LESS);
        let stated = self.stated_value(is_angled)?;
        if is_angled {
            self.expect(Symbol::GREATER)?;
        }
        if self.position == tokens.end as usize { Ok(stated) } else { Err(self.unexpected()) }
    }

    /// A variable hides a value of the same name.
    fn codes(&mut self, tokens: Range<u32>, code: &dyn Fn(&str) -> Option<u32>) -> Option<u32> {
        let mut bits = 0;
        let mut has_name = false;
        for at in tokens.map(At) {
            let token = &self.tokens[at.0 as usize];
            let text = self.text(at);
            if matches!(token.symbol, Symbol::TRUE | Symbol::FALSE)
                || Self::is_name(token)
                    && matches!(self.meaning(token.symbol), Meaning::Variable(_))
            {
                return None;
            } else if let Some(known) = code(text) {
                bits |= known;
                has_name = true;
            } else if !matches!(text, "(" | ")" | "<" | ">" | "|") {
                bits |= crate::literal::number(text)
                    .filter(|it| token.kind == Kind::Number && it.0.is_integer())?
                    .1 as u32;
            }
        }
        has_name.then_some(bits)
    }

    fn stated_value(&mut self, is_angled: bool) -> Result<Stated> {
        let at = self.at();
        let is_call = self.ahead(1).symbol == Symbol::OPEN;
        let starts_shader =
            matches!(self.ahead(1).symbol, Symbol::COMPILE | Symbol::ASM | Symbol::NULL);
        match (self.symbol(), self.text(at)) {
            (Symbol::OPEN, _) if starts_shader => {
                self.position += 1;
                let inner = self.nested(|this| this.stated_value(false))?;
                self.expect(Symbol::CLOSE).map(|()| inner)
            }
            (Symbol::OPEN_CURLY, _) => self.number_list().map(Stated::Expression),
            (Symbol::COMPILE, _) => self.compilation(false),
            (_, "CompileShader") if is_call => self.compilation(true),
            (_, name @ ("ConstructGSWithSO" | "BindInterfaces")) if is_call => {
                self.position += 2;
                let shader = Box::new(self.nested(|this| this.stated_value(false))?);
                let mut rest = Vec::new();
                while self.take(Symbol::COMMA) {
                    rest.push(self.assignment()?);
                }
                self.expect(Symbol::CLOSE)?;
                Ok(if name == "BindInterfaces" {
                    Stated::Bound(shader, rest)
                } else {
                    Stated::Streaming(shader, rest)
                })
            }
            (Symbol::ASM, _) => {
                self.position += 1;
                self.skip_group().map(|()| Stated::Assembly(at.0 + 2..self.at().0 - 1))
            }
            (symbol, word)
                if word.eq_ignore_ascii_case("null")
                    && !matches!(self.meaning(symbol), Meaning::Variable(_)) =>
            {
                self.position += 1;
                Ok(Stated::Null)
            }
            _ if is_angled => self.binary(Operator::Add.precedence()).map(Stated::Expression),
            _ => self.conditional().map(Stated::Expression),
        }
    }

    /// Numbers in braces, as a vector or as a matrix of four columns.
    fn number_list(&mut self) -> Result<ExpressionId> {
        let at = self.at();
        let mark = self.operands.len();
        self.braced_values()?;
        let numerics: Option<Vec<Numeric>> =
            self.operands[mark..].iter().map(|&value| self.ty(value).numeric()).collect();
        let Some(numerics) = numerics else {
            fail!(at, 3017, "a state's list can hold only numbers")
        };
        let base =
            numerics.iter().fold(Base::Bool, |base, numeric| base.common(numeric.base)).concrete();
        let ty = match numerics.iter().map(|numeric| numeric.count()).sum() {
            count @ 1..=4 => Numeric::lanes(base, count).into(),
            count @ (8 | 12 | 16) => Numeric::matrix(base, count as u8 / 4, 4).into(),
            count => self.program.types.array_of(base.into(), count as u32),
        };
        Ok(self.node_of_list(Node::Construct, ty, at, mark))
    }

    /// The parameters that `compile` gives values to.
    fn uniform_parameters(&self, function: FunctionId) -> impl Iterator<Item = VariableId> {
        self.program[function].parameters.iter().copied().filter(|&id| {
            let object =
                self.program.types.object(self.program.types.innermost(self.program[id].ty).0);
            self.program[id].modifiers.contains(Modifiers::UNIFORM)
                || object.is_some_and(|it| it.kind.resource().is_some())
        })
    }

    fn compilation(&mut self, is_call: bool) -> Result<Stated> {
        self.position += if is_call { 2 } else { 1 };
        let (name, start) = self.expect_name()?;
        let Some(profile) =
            self.name(name).parse::<Profile>().ok().filter(|profile| profile.model.major < 6)
        else {
            fail!(start, 3041, "unsupported compiler target '{}'", self.name(name))
        };
        if is_call {
            self.expect(Symbol::COMMA)?;
        }
        let at = self.at();
        let (meaning, length) = self.peek_meaning();
        let mark = self.operands.len();
        let Meaning::Function(latest) = meaning else {
            fail!(at, 3004, "undeclared identifier '{}'", self.text(at))
        };
        self.position += length;
        self.arguments()?;
        let given = self.operands.split_off(mark);
        let tokens = start.0..self.at().0;
        let fits = |&id: &FunctionId| {
            let mut rest = given.iter();
            let is_met = |id: VariableId| {
                rest.next().map_or(self.program[id].initializer.is_some(), |&it| {
                    self.converts(self.ty(it), self.program[id].ty)
                })
            };
            self.program[id].body.is_some()
                && self.uniform_parameters(id).all(is_met)
                && rest.next().is_none()
        };
        let Some(function) =
            std::iter::successors(Some(latest), |&id| self.program[id].earlier).find(fits)
        else {
            fail!(
                at,
                3013,
                "'{}': no matching function with {} uniform parameters",
                self.text(at),
                given.len()
            )
        };
        let types: Vec<Type> =
            self.uniform_parameters(function).map(|id| self.program[id].ty).collect();
        let arguments = given
            .into_iter()
            .zip(types)
            .map(|(value, ty)| self.implicit(value, ty))
            .collect::<Result<_>>()?;
        require!(
            !is_call || self.take(Symbol::CLOSE),
            self.at(),
            SYNTAX,
            "CompileShader takes a profile and a call"
        );
        Ok(Stated::Compile { function, profile, arguments, tokens })
    }

    /// A number or vector with another type of numbers.
    pub fn with_base(&mut self, value: ExpressionId, base: Base) -> ExpressionId {
        self.ty(value)
            .numeric()
            .map_or(value, |numeric| self.converted(value, numeric.with_base(base).into()))
    }
}
