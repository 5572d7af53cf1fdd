//! Macro expansion. A macro's tokens go before the rest of the input, with a mark at their end.

use super::{Macro, Preprocessor};
use crate::fault::{Result, fault};
use crate::symbol::Symbol;
use crate::token::{Kind, Lexer, Token};
use dxshift_interface::limits;
use smallvec::SmallVec;
use std::ops::Range;

/// One argument as it is written and, once that is needed, as it expands. Both are in the scratch
/// stack.
struct Argument {
    written: Range<usize>,
    expanded: Option<Range<usize>>,
}

type Arguments = SmallVec<[Argument; 4]>;

impl Preprocessor<'_> {
    /// The next token that is not a macro.
    #[inline(always)]
    pub(super) fn expanded(&mut self) -> Result<Token> {
        loop {
            let token = self.unexpanded()?;
            let Some(index) = self.macro_of(token.symbol).filter(|_| !token.is_spent) else {
                return Ok(token);
            };
            if let Some(kept) = self.expand(token, index)? {
                return Ok(kept);
            }
        }
    }

    pub(super) fn unexpanded_slowly(&mut self) -> Result<Token> {
        self.unexpanded()
    }

    /// Puts a macro's tokens in front of the input, or gives the token that stands for itself.
    #[inline(never)]
    fn expand(&mut self, name: Token, index: usize) -> Result<Option<Token>> {
        let definition = self.tables.macros[index].clone();
        if definition.is_expanding || self.is_circular(name, index)? {
            return Ok(Some(Token { is_spent: true, ..name }));
        }
        if definition.body.is_empty()
            && matches!(name.symbol, Symbol::FILE_MACRO | Symbol::LINE_MACRO)
        {
            let (file, line, _) = self.sources.line_of(name.offset as usize).unwrap_or_default();
            let text =
                if name.symbol == Symbol::LINE_MACRO { line.to_string() } else { quoted(file) };
            let mut lexer = self.made_text(&text, name)?;
            let mut token = self.made_token(&mut lexer, name);
            if name.symbol == Symbol::LINE_MACRO {
                token.kind = Kind::Line;
            }
            return Ok(Some(token));
        }
        let mark = self.tables.scratch.len();
        let mut arguments = Arguments::new();
        if let Some(count) = definition.parameters {
            let next = self.unexpanded_slowly()?;
            // FXC wants the bracket on the line of the name.
            if next.symbol != Symbol::OPEN || next.starts_line {
                self.tables.pending.push(next);
                return Ok(Some(name));
            }
            if !self.read_arguments(name, count, &mut arguments)? {
                self.tables.scratch.truncate(mark);
                return Ok(Some(name));
            }
        }
        let start = self.substitute(name, &definition, &mut arguments)?;
        let tables = &mut *self.tables;
        if let Some(first) = tables.scratch.get_mut(start) {
            first.follows_space = name.follows_space;
        }
        tables.macros[index].is_expanding = true;

        tables.pending.push(Token { kind: Kind::MacroEnd, symbol: Symbol(index as u32), ..name });
        tables.pending.extend(tables.scratch[start..].iter().rev());
        let made = tables.scratch.len() - mark;
        tables.scratch.truncate(mark);
        self.spend(made + 1, name).map(|()| None)
    }

    /// Whether the names in a macro's body lead into a circle. Unlike C, FXC then does not expand it at all.
    pub(super) fn is_circular(&mut self, name: Token, index: usize) -> Result<bool> {
        let (is_circular, edition) = self.tables.macros[index].circularity;
        if edition == self.edition {
            return Ok(is_circular);
        }
        // That is the answer for a search that comes back here.
        self.tables.macros[index].circularity = (true, self.edition);
        let body = self.tables.macros[index].body.clone();
        self.spend(body.len(), name)?;
        for position in body {
            let token = self.tables.bodies[position];
            if token.kind != Kind::Parameter
                && let Some(inner) = self.macro_of(token.symbol)
                && self.nested(name, |this| this.is_circular(name, inner))?
            {
                return Ok(true);
            }
        }
        self.tables.macros[index].circularity.0 = false;
        Ok(false)
    }

    /// Tells whether the macro can be expanded with them.
    fn read_arguments(
        &mut self,
        name: Token,
        count: usize,
        arguments: &mut Arguments,
    ) -> Result<bool> {
        let mut start = self.tables.scratch.len();
        let mut depth = 0_usize;
        loop {
            let mut token = self.unexpanded_slowly()?;
            if token.kind == Kind::End {
                self.faults.note(fault!(
                    name,
                    OpenMacroCall,
                    "unexpected end of file in macro expansion"
                ));
                self.tables.pending.push(token);
                return Ok(false);
            }
            match token.symbol {
                Symbol::COMMA | Symbol::CLOSE if depth == 0 => {
                    let end = self.tables.scratch.len();
                    arguments.push(Argument {
                        written: std::mem::replace(&mut start, end)..end,
                        expanded: None,
                    });
                    if token.symbol == Symbol::CLOSE {
                        break;
                    }
                    continue;
                }
                Symbol::OPEN | Symbol::OPEN_SQUARE | Symbol::OPEN_CURLY => depth += 1,
                Symbol::CLOSE | Symbol::CLOSE_SQUARE | Symbol::CLOSE_CURLY => {
                    depth = depth.saturating_sub(1);
                }
                symbol => {
                    token.is_spent |=
                        self.macro_of(symbol).is_some_and(|it| self.tables.macros[it].is_expanding);
                }
            }
            self.push_scratch(token)?;
        }
        // Unlike C, FXC does not count an empty argument.
        let given = arguments.iter().filter(|argument| !argument.written.is_empty()).count();
        let fits = given == count && arguments.len() == count.max(1);
        if !fits {
            self.faults.note(fault!(
                name,
                MacroArguments,
                "the macro '{}' takes {count} arguments, not {given}",
                self.text(name)
            ));
        }
        // With a place for each argument it can still be expanded, which spares further errors.
        Ok(arguments.len() == count.max(1))
    }

    fn push_scratch(&mut self, token: Token) -> Result<()> {
        self.tables.scratch.push(token);
        if self.tables.scratch.len() < self.budget { Ok(()) } else { self.spend(usize::MAX, token) }
    }

    fn expand_argument(&mut self, name: Token, written: Range<usize>) -> Result<Range<usize>> {
        if self.tables.scratch[written.clone()]
            .iter()
            .all(|token| self.macro_of(token.symbol).is_none())
        {
            return Ok(written);
        }
        let tables = &mut *self.tables;
        tables.pending.push(Token {
            offset: name.offset,
            spelled: name.offset,
            ..Token::default()
        });
        tables.pending.extend(tables.scratch[written].iter().rev());
        let start = tables.scratch.len();
        self.nested(name, |this| {
            loop {
                match this.expanded()? {
                    Token { kind: Kind::End, .. } => return Ok(start..this.tables.scratch.len()),
                    token => this.push_scratch(token)?,
                }
            }
        })
    }

    /// Leaves the macro's tokens at the top of the scratch stack, and gives their start.
    fn substitute(
        &mut self,
        name: Token,
        definition: &Macro,
        arguments: &mut Arguments,
    ) -> Result<usize> {
        let body = definition.body.clone();
        let symbol_at = |this: &Self, position: usize| {
            let token = body.contains(&position).then(|| this.tables.bodies[position]);
            token
                .filter(|token| token.kind == Kind::Punctuation)
                .map_or(Symbol::NONE, |token| token.symbol)
        };
        for position in body.clone() {
            let token = self.tables.bodies[position];
            // Unlike C, FXC also expands the operands of `#` and `##` first.
            if token.kind == Kind::Parameter {
                let argument = &mut arguments[token.symbol.index()];
                if argument.expanded.is_none() {
                    argument.expanded = Some(self.expand_argument(name, argument.written.clone())?);
                }
            }
        }
        let start = self.tables.scratch.len();
        for position in body.clone() {
            let token = self.tables.bodies[position];
            let first = self.tables.scratch.len();
            if token.kind != Kind::Parameter {
                let quotes = token.symbol == Symbol::HASH
                    && body.contains(&(position + 1))
                    && self.tables.bodies[position + 1].kind == Kind::Parameter;
                self.tables
                    .scratch
                    .extend((!quotes).then_some(Token { offset: name.offset, ..token }));
                continue;
            }
            let tokens = arguments[token.symbol.index()].expanded.clone().unwrap_or_default();
            if symbol_at(self, position.wrapping_sub(1)) == Symbol::HASH {
                let mut lexer = self.made_text(&self.stringify(tokens), name)?;
                let text = self.made_token(&mut lexer, name);
                self.tables.scratch.push(text);
                continue;
            }
            self.spend(tokens.len(), name)?;
            // An empty argument beside `##` leaves a token without text.
            let is_pasted = [position.wrapping_sub(1), position + 1]
                .iter()
                .any(|&it| symbol_at(self, it) == Symbol::PASTE);
            self.tables.scratch.extend((tokens.is_empty() && is_pasted).then(Token::default));
            self.tables.scratch.extend_from_within(tokens);
            if let Some(it) = self.tables.scratch.get_mut(first) {
                it.follows_space = token.follows_space;
            }
        }
        if definition.parameters.is_some()
            && self.tables.scratch[start..].iter().any(|token| token.symbol == Symbol::PASTE)
        {
            self.paste(start, name)?;
        }
        Ok(start)
    }

    /// Carries out each `##` in the scratch stack from `start` on. FXC does that only for macros
    /// with parameters.
    fn paste(&mut self, start: usize, name: Token) -> Result<()> {
        let mut rest = self.tables.scratch.split_off(start).into_iter();
        while let Some(token) = rest.next() {
            let joins = token.symbol == Symbol::PASTE && self.tables.scratch.len() > start;
            let Some((second, first)) = joins
                .then(|| rest.next())
                .flatten()
                .and_then(|second| Some((second, self.tables.scratch.pop()?)))
            else {
                self.tables.scratch.push(token);
                continue;
            };
            let mut lexer =
                self.made_text(&[self.text(first), self.text(second)].concat(), name)?;
            while let token = self.made_token(&mut lexer, Token { offset: name.offset, ..first })
                && token.kind != Kind::End
            {
                self.tables.scratch.push(token);
            }
        }
        self.tables.scratch.extract_if(start.., |token| token.kind == Kind::End).for_each(drop);
        Ok(())
    }

    fn stringify(&self, tokens: Range<usize>) -> String {
        let mut text = String::new();
        for &token in &self.tables.scratch[tokens] {
            text.extend((token.follows_space && !text.is_empty()).then_some(' '));
            text.push_str(self.text(token));
            if text.len() > limits::INPUT_BYTES {
                break;
            }
        }
        quoted(&text)
    }

    fn made_text(&mut self, text: &str, name: Token) -> Result<Lexer> {
        self.spend(text.len(), name)?;
        Ok(Lexer::new(self.sources.append(text)))
    }

    fn made_token(&mut self, lexer: &mut Lexer, like: Token) -> Token {
        let token = lexer.next(&self.sources.text, &mut self.sources.symbols, true);
        Token {
            offset: like.offset,
            follows_space: like.follows_space,
            starts_line: false,
            ..token
        }
    }
}

pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
