//! Techniques, passes and state blocks. Outside an effect only their syntax counts.

use super::{Parser, SYNTAX};
use crate::fault::{Result, fail, require};
use crate::symbol::Symbol;
use crate::token::Kind;
use crate::tree::{Operator, State, Technique, VariableId};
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
        let (keyword, is_group, is_pass) = (self.at(), self.symbol() == Symbol::FXGROUP, self.is_word("pass"));
        self.position += 1;
        let name = if is_group || Self::is_name(self.token()) { self.expect_name()?.0 } else { Symbol::NONE };
        let mut technique =
            Technique { keyword, name, annotations: self.annotations()?, children: Vec::new(), states: Vec::new() };
        if is_pass {
            technique.states = self.state_block(true)?;
            return Ok(technique);
        }
        self.expect(Symbol::OPEN_CURLY)?;
        let mut names = foldhash::HashSet::default();
        while !self.take(Symbol::CLOSE_CURLY) {
            let fits = if is_group {
                self.starts_technique() && self.symbol() != Symbol::FXGROUP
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
        if name != Symbol::NONE
            && self.scopes.depth() == 0
            && self.program.techniques.iter().any(|known| known.name == name)
        {
            fail!(keyword, 3003, "redefinition of '{}'", self.name(name));
        }
        Ok(technique)
    }

    /// Reads the state blocks or shaders that an object starts with.
    pub(super) fn effect_initializer(&mut self, id: VariableId) -> Result<()> {
        let mut decorations = self.program[id].decorations.take().unwrap_or_default();
        let is_assigned = self.take(Symbol::ASSIGN);
        let is_list =
            self.symbol() == Symbol::OPEN_CURLY && (is_assigned || self.ahead(1).symbol == Symbol::OPEN_CURLY);
        self.position += usize::from(is_list);
        loop {
            if self.take(Symbol::SAMPLER_STATE) || self.take(Symbol::STATEBLOCK_STATE) || !is_assigned {
                decorations.states.push(self.state_block(false)?);
            } else {
                decorations.values.push(self.state_value()?);
            }
            if !is_list || !self.take(Symbol::COMMA) || self.symbol() == Symbol::CLOSE_CURLY {
                break;
            }
        }
        if let Some(array) = self.program.types.array(self.program[id].ty).filter(|array| array.length == 0) {
            let length = decorations.states.len() + decorations.values.len();
            self.program[id].ty = self.program.types.array_of(array.element, length as u32);
        }
        self.program[id].decorations = Some(decorations);
        if is_list { self.expect(Symbol::CLOSE_CURLY) } else { Ok(()) }
    }

    fn state_block(&mut self, is_pass: bool) -> Result<Vec<State>> {
        self.expect(Symbol::OPEN_CURLY)?;
        let mut states = Vec::new();
        while !self.take(Symbol::CLOSE_CURLY) {
            let (name, at) = self.expect_name()?;
            let mut state = State { name, at, index: None, is_call: self.symbol() == Symbol::OPEN, values: Vec::new() };
            if state.is_call {
                state.values = self.state_values(Symbol::CLOSE)?;
                let (name, count) = (self.name(name), state.values.len());
                let Some(&(_, fewest, most)) = PASS_FUNCTIONS.iter().find(|known| known.0 == name) else {
                    fail!(at, SYNTAX, "unrecognized FX function call ({name})")
                };
                require!(is_pass, at, SYNTAX, "{name} is only available in a pass");
                require!((fewest..=most).contains(&count), at, SYNTAX, "parameter count mismatch ({name})");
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

    /// Passes over an expression whose names need not be declared.
    fn state_value(&mut self) -> Result<Range<u32>> {
        let start = self.position as u32;
        self.nested(|this| {
            loop {
                this.state_operand()?;
                let symbol = this.symbol();
                let joins = Operator::of(symbol).or(Operator::of_assignment(symbol)).is_some()
                    || matches!(symbol, Symbol::QUESTION | Symbol::COLON | Symbol::ASSIGN);
                if !joins {
                    return Ok(start..this.position as u32);
                }
                this.position += 1;
            }
        })
    }

    fn state_operand(&mut self) -> Result<()> {
        while matches!(
            self.symbol(),
            Symbol::PLUS | Symbol::MINUS | Symbol::NOT | Symbol::TILDE | Symbol::INCREMENT | Symbol::DECREMENT
        ) {
            self.position += 1;
        }
        let (at, word) = (self.at(), self.name(self.symbol()));
        match self.symbol() {
            Symbol::OPEN_CURLY => return self.state_values(Symbol::CLOSE_CURLY).map(drop),
            Symbol::OPEN => {
                self.position += 1;
                let is_cast = self.starts_type() && self.ahead(1).symbol == Symbol::CLOSE;
                self.position -= 1;
                self.state_values(Symbol::CLOSE)?;
                if is_cast {
                    return self.nested(Self::state_operand);
                }
            }
            Symbol::LESS => {
                self.position += 1;
                self.nested(Self::state_operand)?;
                return self.expect(Symbol::GREATER);
            }
            Symbol::ASM | Symbol::ASM_FRAGMENT => {
                self.position += 1;
                return self.skip_group();
            }
            Symbol::COMPILE | Symbol::COMPILE_FRAGMENT => {
                self.position += 1;
                self.expect_name()?;
                return self.compiled_call();
            }
            _ if word == "CompileShader" && self.ahead(1).symbol == Symbol::OPEN => {
                self.position += 2;
                self.expect_name()?;
                self.expect(Symbol::COMMA)?;
                self.compiled_call()?;
                return self.expect(Symbol::CLOSE);
            }
            _ if word == "ConstructGSWithSO" && self.ahead(1).symbol == Symbol::OPEN => {
                self.position += 1;
                let count = self.state_values(Symbol::CLOSE)?.len();
                require!(matches!(count, 2 | 6), at, SYNTAX, "parameter count mismatch (ConstructGSWithSO)");
            }
            _ if matches!(self.token().kind, Kind::Word | Kind::Number | Kind::String | Kind::Character) => {
                self.position += 1
            }
            _ => return Err(self.unexpected()),
        }
        loop {
            match self.symbol() {
                Symbol::OPEN => self.state_values(Symbol::CLOSE).map(drop)?,
                Symbol::OPEN_SQUARE => self.state_values(Symbol::CLOSE_SQUARE).map(drop)?,
                Symbol::DOT | Symbol::COLONS => {
                    self.position += 1;
                    self.expect_name()?;
                }
                Symbol::INCREMENT | Symbol::DECREMENT => self.position += 1,
                _ if self.token().kind == Kind::String => self.position += 1,
                _ => return Ok(()),
            }
        }
    }

    /// Passes over the `name(arguments)` of a shader that an effect compiles.
    fn compiled_call(&mut self) -> Result<()> {
        self.position += self.peek_meaning().1.min(self.tokens.len() - 1 - self.position);
        if self.symbol() != Symbol::OPEN {
            return Err(self.unexpected());
        }
        self.state_values(Symbol::CLOSE).map(drop)
    }
}
