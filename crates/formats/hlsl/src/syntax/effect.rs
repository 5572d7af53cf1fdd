//! Techniques, passes, state blocks and the shaders that they compile.

use super::names::is_name;
use super::{ExpressionKind, List, Name, Operand, Operator, Parser, State, Technique};
use crate::fault::Result;
use crate::symbol::Symbol;
use crate::token::Kind;

impl Parser<'_> {
    pub(super) fn starts_technique(&self) -> bool {
        matches!(self.symbol(), Symbol::TECHNIQUE10 | Symbol::TECHNIQUE11 | Symbol::FXGROUP)
            || self.is_word("technique")
    }

    /// Reads a group, a technique or a pass.
    pub(super) fn technique(&mut self) -> Result<Technique> {
        let is_group = self.symbol() == Symbol::FXGROUP;
        let is_pass = self.is_word("pass");
        let keyword = self.advance();
        let name = if is_group { self.name()? } else { self.optional_name(keyword)? };
        let annotations = self.annotations()?;
        let mut technique =
            Technique { keyword, name, annotations, children: List::EMPTY, states: List::EMPTY };
        if is_pass {
            technique.states = self.states()?;
            return Ok(technique);
        }
        let child = |parser: &mut Self| {
            let fits = if is_group {
                matches!(parser.symbol(), Symbol::TECHNIQUE10 | Symbol::TECHNIQUE11)
            } else {
                parser.is_word("pass")
            };
            if !fits {
                return Err(parser.unexpected());
            }
            let child = parser.technique()?;
            parser.push(child);
            Ok(())
        };
        technique.children = self.list(|parser| parser.in_braces(child))?;
        Ok(technique)
    }

    /// What follows the name of a state object: one block, or braces around several.
    pub(super) fn state_blocks(&mut self) -> Result<Operand> {
        if self.ahead(1).symbol != Symbol::OPEN_CURLY {
            return self.state_block();
        }
        let start = self.advance();
        let blocks = self.separated(Self::state_block)?;
        self.expect(Symbol::CLOSE_CURLY)?;
        Ok(self.finish(ExpressionKind::Braces(blocks), start, start))
    }

    /// A block, with the keyword before it if it has one.
    fn state_block(&mut self) -> Result<Operand> {
        let start = self.at();
        if matches!(self.symbol(), Symbol::SAMPLER_STATE | Symbol::STATEBLOCK_STATE) {
            self.advance();
        }
        let states = self.nested(Self::states)?;
        Ok(self.finish(ExpressionKind::StateBlock(states), start, start))
    }

    fn states(&mut self) -> Result<List<State>> {
        self.list(|parser| {
            parser.in_braces(|parser| {
                let state = parser.state()?;
                parser.push(state);
                parser.expect(Symbol::SEMICOLON)
            })
        })
    }

    fn state(&mut self) -> Result<State> {
        if !is_name(self.token()) {
            return Err(self.unexpected());
        }
        let name = Name { symbol: self.symbol(), at: self.advance() };
        if self.take(Symbol::OPEN) {
            let values = self.values_before(Symbol::CLOSE, Self::state_value)?;
            return Ok(State { name, index: None, is_call: true, values });
        }
        let mut index = None;
        if self.take(Symbol::OPEN_SQUARE) {
            match crate::literal::number(self.text(self.at())) {
                Some((base, bits)) if self.token().kind == Kind::Number && !base.is_float() => {
                    index = Some(bits as u32);
                }
                _ => return Err(self.unexpected()),
            }
            self.advance();
            self.expect(Symbol::CLOSE_SQUARE)?;
        }
        self.expect(Symbol::ASSIGN)?;
        let values = self.list(|parser| {
            let value = parser.state_value()?;
            parser.push(value);
            Ok(())
        })?;
        Ok(State { name, index, is_call: false, values })
    }

    /// The number of tokens in a value that has a name which no expression can have, such as
    /// `2WEIGHTS` or `TEXTURE`.
    fn odd_words(&self) -> Option<usize> {
        let words = self.tokens[self.position..].iter().take_while(|token| {
            matches!(token.kind, Kind::Word | Kind::Number) || token.symbol == Symbol::BAR
        });
        let is_odd = |text: &str| {
            text.eq_ignore_ascii_case("texture")
                || text.get(1..).is_some_and(|rest| rest.eq_ignore_ascii_case("weights"))
        };
        let count = words.clone().count();
        let has_odd_word = words.map(|token| token.text(&self.sources.text)).any(is_odd);
        (has_odd_word && self.ahead(count).symbol == Symbol::SEMICOLON).then_some(count)
    }

    fn state_value(&mut self) -> Result<Operand> {
        let start = self.at();
        if let Some(count) = self.odd_words() {
            self.position += count;
            Ok(self.finish(ExpressionKind::Words, start, start))
        } else if self.symbol() == Symbol::OPEN_CURLY {
            self.braces(Self::state_value)
        } else if self.take(Symbol::LESS) {
            let value = self.binary(Operator::Add.precedence())?;
            self.expect(Symbol::GREATER)?;
            Ok(self.finish(ExpressionKind::Angled(value), start, start))
        } else {
            self.assignment()
        }
    }

    /// A shader or a state block within an expression. Anything else is an error here.
    pub(super) fn effect_literal(&mut self) -> Result<Operand> {
        let start = self.at();
        let kind = match self.symbol() {
            Symbol::SAMPLER_STATE | Symbol::STATEBLOCK_STATE => return self.state_block(),
            Symbol::ASM | Symbol::ASM_FRAGMENT => {
                self.advance();
                self.skip_braces()?;
                ExpressionKind::Assembly
            }
            Symbol::COMPILE | Symbol::COMPILE_FRAGMENT => {
                self.advance();
                let profile = self.name()?.at;
                if !is_name(self.token()) && self.symbol() != Symbol::COLONS {
                    return Err(self.unexpected());
                }
                ExpressionKind::Compile(profile, self.named()?)
            }
            _ => return Err(self.unexpected()),
        };
        Ok(self.finish(kind, start, start))
    }
}
