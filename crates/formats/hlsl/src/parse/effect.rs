//! Techniques, passes and state blocks. Outside an effect only their syntax counts.

use super::scope::Meaning;
use super::{Parser, SYNTAX};
use crate::fault::{Result, fail, require};
use crate::symbol::Symbol;
use crate::token::Kind;
use crate::tree::{
    ExpressionId, FunctionId, Modifiers, Node, Operator, State, Technique, VariableId,
};
use crate::types::Type;
use dxshift_interface::Profile;
use std::ops::Range;

/// The functions of a pass, with the fewest and the most arguments.
const PASS_FUNCTIONS: [(&str, usize, usize); 10] = [
    ("SetBlendState", 3, 3),
    ("SetDepthStencilState", 2, 2),
    ("SetRasterizerState", 1, 1),
    ("SetVertexShader", 1, 1),
    ("SetHullShader", 1, 1),
    ("SetDomainShader", 1, 1),
    ("SetGeometryShader", 1, 1),
    ("SetPixelShader", 1, 1),
    ("SetComputeShader", 1, 1),
    ("OMSetRenderTargets", 2, 9),
];

impl Parser<'_> {
    fn is_word(&self, word: &str) -> bool {
        self.name(self.symbol()).eq_ignore_ascii_case(word)
    }

    pub(super) fn starts_technique(&self) -> bool {
        matches!(self.symbol(), Symbol::TECHNIQUE10 | Symbol::TECHNIQUE11 | Symbol::FXGROUP)
            || self.is_word("technique")
    }

    /// Reads a group, a technique or a pass.
    pub(super) fn technique(&mut self) -> Result<Technique> {
        let keyword = self.at();
        let is_group = self.symbol() == Symbol::FXGROUP;
        let is_pass = self.is_word("pass");
        self.position += 1;
        let name = if is_group || Self::is_name(self.token()) {
            self.expect_name()?.0
        } else {
            Symbol::NONE
        };
        let mut technique = Technique {
            keyword,
            name,
            annotations: self.annotations()?,
            children: Vec::new(),
            states: Vec::new(),
        };
        if is_pass {
            technique.states = self.state_block()?;
            return Ok(technique);
        }
        self.expect(Symbol::OPEN_CURLY)?;
        let mut names = foldhash::HashSet::default();
        while !self.take(Symbol::CLOSE_CURLY) {
            let fits = if is_group {
                matches!(self.symbol(), Symbol::TECHNIQUE10 | Symbol::TECHNIQUE11)
            } else {
                self.is_word("pass")
            };
            if !fits {
                return Err(self.unexpected());
            }
            let child = self.technique()?;
            require!(
                child.name == Symbol::NONE || names.insert(child.name),
                child.keyword,
                3003,
                "redefinition of '{}'",
                self.name(child.name)
            );
            technique.children.push(child);
        }
        if name != Symbol::NONE && self.scopes.depth() == 0 && self.technique_names.contains(&name)
        {
            fail!(keyword, 3003, "redefinition of '{}'", self.name(name));
        }
        Ok(technique)
    }

    /// Reads the state blocks or shaders that an object starts with.
    pub(super) fn effect_initializer(&mut self, id: VariableId) -> Result<()> {
        let mut decorations = self.program[id].decorations.take().unwrap_or_default();
        let is_assigned = self.take(Symbol::ASSIGN);
        let is_list = self.symbol() == Symbol::OPEN_CURLY
            && (is_assigned || self.ahead(1).symbol == Symbol::OPEN_CURLY);
        if is_list {
            self.position += 1;
        }
        loop {
            if self.take(Symbol::SAMPLER_STATE)
                || self.take(Symbol::STATEBLOCK_STATE)
                || !is_assigned
            {
                decorations.states.push(self.state_block()?);
            } else {
                let start = self.at();
                let value = self.assignment()?;
                let is_literal = self.ty(value) == Type::Null || is_list;
                require!(
                    is_literal,
                    start,
                    3011,
                    "the initial value of a shader must be a literal expression"
                );
                decorations.values.push(start.0..self.at().0);
            }
            if !is_list
                || !self.take(Symbol::COMMA)
                || is_assigned && self.symbol() == Symbol::CLOSE_CURLY
            {
                break;
            }
        }
        if let Some(array) =
            self.program.types.array(self.program[id].ty).filter(|array| array.length == 0)
        {
            let length = decorations.states.len() + decorations.values.len();
            self.program[id].ty = self.program.types.array_of(array.element, length as u32);
        }
        let ty = self.program[id].ty;
        let count = decorations.states.len() + decorations.values.len();
        // In Shader Model 5.1 an array of resources is also one object.
        let is_range =
            self.program.profile.is_some_and(|it| it.model >= dxshift_interface::Model::new(5, 1))
                && self.program.types.object(self.program.types.innermost(ty).0).is_some();
        let fits = !(is_assigned || is_list)
            || self.program.types.components(ty) == count
            || is_range && count == 1;
        require!(
            fits,
            self.program[id].at,
            3017,
            "'{}': initializer does not match type",
            self.name(self.program[id].name)
        );
        self.program[id].decorations = Some(decorations);
        if is_list { self.expect(Symbol::CLOSE_CURLY) } else { Ok(()) }
    }

    fn state_block(&mut self) -> Result<Vec<State>> {
        self.expect(Symbol::OPEN_CURLY)?;
        let was_in_state = std::mem::replace(&mut self.in_state, true);
        let mut states = Vec::new();
        while !self.take(Symbol::CLOSE_CURLY) {
            if !Self::is_name(self.token()) {
                return Err(self.unexpected());
            }
            let name = self.symbol();
            let at = self.at();
            self.position += 1;
            let mut state = State {
                name,
                at,
                index: None,
                is_call: self.symbol() == Symbol::OPEN,
                values: Vec::new(),
            };
            if state.is_call {
                state.values = self.state_values(Symbol::CLOSE)?;
                let name = self.name(name);
                let count = state.values.len();
                let Some(&(_, fewest, most)) = PASS_FUNCTIONS.iter().find(|known| known.0 == name)
                else {
                    fail!(at, SYNTAX, "unrecognized FX function call ({name})")
                };

                require!(
                    (fewest..=most).contains(&count),
                    at,
                    SYNTAX,
                    "parameter count mismatch ({name})"
                );
            } else {
                if self.take(Symbol::OPEN_SQUARE) {
                    let number = crate::literal::number(self.text(self.at()))
                        .filter(|it| self.token().kind == Kind::Number && !it.0.is_float());
                    state.index = Some(number.ok_or_else(|| self.unexpected())?.1 as u32);
                    self.position += 1;
                    self.expect(Symbol::CLOSE_SQUARE)?;
                }
                self.expect(Symbol::ASSIGN)?;
                state.values.push(self.state_value()?);
            }
            self.expect(Symbol::SEMICOLON)?;
            states.push(state);
        }
        self.in_state = was_in_state;
        Ok(states)
    }

    /// Reads values from an opening bracket to `close`.
    fn state_values(&mut self, close: Symbol) -> Result<Vec<Range<u32>>> {
        self.position += 1;
        let mut values = Vec::new();
        while !self.take(close) {
            values.push(self.state_value()?);
            if self.symbol() != close {
                self.expect(Symbol::COMMA)?;
            }
        }
        Ok(values)
    }

    /// Checks a value, in which each name that is not declared counts as an integer.
    fn state_value(&mut self) -> Result<Range<u32>> {
        let start = self.at();
        // Some names of values, such as `2WEIGHTS` and `TEXTURE`, are none in an expression.
        let words = self.tokens[self.position..].iter().take_while(|it| {
            matches!(it.kind, Kind::Word | Kind::Number) || it.symbol == Symbol::BAR
        });
        let is_odd = |text: &str| {
            text.eq_ignore_ascii_case("texture")
                || text.get(1..).is_some_and(|it| it.eq_ignore_ascii_case("weights"))
        };
        if words.clone().any(|it| is_odd(it.text(&self.sources.text)))
            && self.ahead(words.clone().count()).symbol == Symbol::SEMICOLON
        {
            self.position += words.count();
        } else if self.symbol() == Symbol::OPEN_CURLY {
            self.nested(|this| this.state_values(Symbol::CLOSE_CURLY))?;
        } else if self.take(Symbol::LESS) {
            self.binary(Operator::Add.precedence())?;
            self.expect(Symbol::GREATER)?;
        } else {
            self.assignment()?;
        }
        Ok(start.0..self.at().0)
    }

    /// Checks a shader or a state block within an expression. Outside an effect it is `NULL`.
    pub(super) fn effect_literal(&mut self) -> Result<ExpressionId> {
        let at = self.at();
        let word = self.symbol();
        require!(
            self.function.is_none() || self.in_state,
            at,
            3064,
            "object literals are not allowed inside functions"
        );
        self.position += 1;
        match word {
            Symbol::SAMPLER_STATE | Symbol::STATEBLOCK_STATE => self.state_block().map(drop)?,
            Symbol::ASM | Symbol::ASM_FRAGMENT => self.skip_group()?,
            Symbol::COMPILE | Symbol::COMPILE_FRAGMENT => self.compiled_call(false)?,
            _ if self.name(word) == "CompileShader" => {
                self.expect(Symbol::OPEN)?;
                self.compiled_call(true)?;
                self.expect(Symbol::CLOSE)?;
            }
            _ => {
                let mark = self.operands.len();
                self.arguments()?;
                let count = self.operands.drain(mark..).count();
                let fits = if self.name(word) == "BindInterfaces" {
                    count > 0
                } else {
                    matches!(count, 2 | 6)
                };
                require!(fits, at, SYNTAX, "parameter count mismatch ({})", self.name(word));
            }
        }
        Ok(self.node(Node::Null, Type::Null, at, &[]))
    }

    /// Checks the profile and the `name(arguments)` of a shader that an effect compiles.
    fn compiled_call(&mut self, has_comma: bool) -> Result<()> {
        let (target, at) = self.expect_name().map(|(name, at)| (self.name(name), at))?;
        let is_known = target.parse::<Profile>().is_ok_and(|it| it.model.major < 6)
            || matches!(target, "tx_1_0" | "vs_1_0" | "ps_1_0");
        require!(is_known, at, 3041, "unsupported compiler target '{target}'");
        if has_comma {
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
        let count = self.operands.drain(mark..).count();
        let program = &*self.program;
        let takes = |id: FunctionId| {
            let uniforms = program[id]
                .parameters
                .iter()
                .map(|&it| &program[it])
                .filter(|it| it.modifiers.contains(Modifiers::UNIFORM));
            (uniforms.clone().filter(|it| it.initializer.is_none()).count()..=uniforms.count())
                .contains(&count)
        };
        let fits = std::iter::successors(Some(latest), |&id| program[id].earlier).any(takes);
        require!(fits, at, 3013, "'{}': no matching {count} parameter function", self.text(at));
        Ok(())
    }
}
