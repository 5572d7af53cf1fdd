//! The lines that start with `#`.

use super::{Conditional, Macro, Preprocessor};
use crate::fault::{Result, fail, fault, require};
use crate::symbol::Symbol;
use crate::token::{Kind, Lexer, Token};
use crate::{Include, UnknownDirectives};
use dxshift_interface::limits;

impl Preprocessor<'_> {
    #[inline(never)]
    pub(super) fn directive(&mut self, hash: Token) -> Result<()> {
        self.in_directive = true;
        let name = self.in_line();
        match self.text(name) {
            "" => {}
            "define" => self.define()?,
            "undef" => {
                let name = self.macro_name()?;
                if let Some(place) = self.tables.defined.get_mut(name.symbol.index()) {
                    *place = 0;
                    self.edition += 1;
                }
            }
            "if" | "ifdef" | "ifndef" => {
                let was_taken = self.test(name)?;
                self.conditionals.push(Conditional {
                    opener: hash,
                    was_taken,
                    has_else: false,
                    takes_else: false,
                });
                if !was_taken {
                    self.skip_arms()?;
                }
            }
            "elif" | "else" | "endif" => {
                if !self.next_arm(name)? {
                    self.skip_arms()?;
                }
            }
            "include" => return self.include(name),
            "line" => self.renumber()?,
            "error" => {
                let text = self.rest_of_line();
                fail!(hash, Effect, "{}", self.sources.text[text].trim())
            }
            "pragma" => self.pragma(),
            other if self.options.unknown_directives != UnknownDirectives::Refuse => {
                self.faults.warn(fault!(
                    name,
                    UnknownDirective,
                    "ignoring the unknown preprocessor command '{other}'"
                ));
                if self.options.unknown_directives == UnknownDirectives::Keep {
                    self.in_directive = false;
                    self.tables.pending.extend([name, hash]);
                    return Ok(());
                }
            }
            other => {
                self.faults.note(fault!(
                    name,
                    UnknownDirective,
                    "invalid preprocessor command '{other}'"
                ));
            }
        }
        self.end_directive();
        Ok(())
    }

    fn end_directive(&mut self) {
        self.in_directive = false;
        self.lexer.skip_line(&self.sources.text);
    }

    fn rest_of_line(&mut self) -> std::ops::Range<usize> {
        let start = self.lexer.position;
        self.lexer.skip_line(&self.sources.text);
        start..self.lexer.position
    }

    pub(super) fn macro_name(&mut self) -> Result<Token> {
        let name = self.in_line();
        require!(
            matches!(name.kind, Kind::Word | Kind::Path),
            name,
            DirectiveSyntax,
            "syntax error: a macro's name is expected"
        );
        Ok(name)
    }

    pub(super) fn define(&mut self) -> Result<()> {
        let name = self.macro_name()?;
        let mut token = self.in_line();
        let is_function = token.symbol == Symbol::OPEN && !token.follows_space;
        let mut parameters = foldhash::HashMap::default();
        let mut count = 0;
        while is_function && token.symbol != Symbol::CLOSE {
            token = self.in_line();
            if token.symbol == Symbol::CLOSE && parameters.is_empty() {
                break;
            }
            require!(
                matches!(token.kind, Kind::Word | Kind::Path),
                token,
                DirectiveSyntax,
                "syntax error: a parameter's name is expected"
            );
            parameters.entry(token.symbol).or_insert(Symbol(count));
            count += 1;
            token = self.in_line();
            require!(
                matches!(token.symbol, Symbol::COMMA | Symbol::CLOSE),
                token,
                DirectiveSyntax,
                "syntax error: ',' or ')' is expected"
            );
        }
        token = if is_function { self.in_line() } else { token };
        let start = self.tables.bodies.len();
        while token.kind != Kind::End {
            let parameter = parameters.get(&token.symbol).map(|&symbol| Token {
                kind: Kind::Parameter,
                symbol,
                ..token
            });
            self.tables.bodies.push(parameter.unwrap_or(token));
            token = self.in_line();
        }
        let body = start..self.tables.bodies.len();
        self.spend(body.len(), name)?;
        if let Some(earlier) = self.macro_of(name.symbol) {
            let texts = |body: &std::ops::Range<usize>| {
                self.tables.bodies[body.clone()].iter().map(|&token| self.text(token))
            };
            if !texts(&self.tables.macros[earlier].body).eq(texts(&body)) {
                self.faults.warn(fault!(
                    name,
                    MacroRedefined,
                    "'{}': macro redefinition",
                    self.text(name)
                ));
            }
        }
        self.set_macro(
            name.symbol,
            Macro { parameters: is_function.then_some(count as usize), body, ..Macro::default() },
        );
        Ok(())
    }

    fn test(&mut self, directive: Token) -> Result<bool> {
        match self.text(directive) {
            "ifdef" => self.macro_name().and_then(|name| self.is_defined(name)),
            "ifndef" => self.macro_name().and_then(|name| Ok(!self.is_defined(name)?)),
            _ => self.condition(),
        }
    }

    /// Takes `#elif`, `#else` or `#endif`, and tells whether the lines after it count.
    fn next_arm(&mut self, directive: Token) -> Result<bool> {
        let name = directive.text(&self.sources.text);
        let of_outer_files = self.outer.last().map_or(0, |outer| outer.1);
        let Some(open) = self.conditionals[of_outer_files..].last_mut() else {
            self.faults.note(fault!(directive, StrayDirective, "unexpected #{name}"));
            return Ok(true);
        };
        if name == "endif" {
            self.conditionals.pop();
            return Ok(true);
        }
        if open.has_else {
            self.faults.note(fault!(
                directive,
                DirectiveAfterElse,
                "unexpected #{name} following #else"
            ));
            return Ok(open.takes_else);
        }
        open.has_else = name == "else";
        open.takes_else = !open.was_taken;
        let is_taken = !open.was_taken && (open.has_else || self.condition()?);
        if let Some(open) = self.conditionals.last_mut() {
            open.was_taken |= is_taken;
        }
        Ok(is_taken)
    }

    /// Passes over lines up to an arm that is taken, or to the `#endif`.
    fn skip_arms(&mut self) -> Result<()> {
        let mut depth = 0_usize;
        loop {
            self.lexer.skip_line(&self.sources.text);
            self.lexer.skip_space(&self.sources.text, false);
            match self.sources.text.as_bytes()[..self.lexer.end].get(self.lexer.position) {
                None => return Ok(()),
                Some(b'#') => self.lexer.position += 1,
                Some(_) => continue,
            }
            let name = self.in_line();
            match self.text(name) {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                "elif" | "else" | "endif" if depth == 0 => {
                    if self.next_arm(name)? {
                        return Ok(());
                    } else {
                        continue;
                    }
                }
                _ => {}
            }
        }
    }

    /// The name after `#include`, in which a backslash is no escape, and whether it is in angle
    /// brackets.
    fn included_name(&mut self) -> Result<(String, bool)> {
        self.lexer.skip_space(&self.sources.text, true);
        let line = self.sources.text[self.lexer.position..self.lexer.end]
            .lines()
            .next()
            .unwrap_or_default();
        if let Some((name, _)) = line.strip_prefix('<').and_then(|rest| rest.split_once('>')) {
            self.lexer.position += name.len() + 2;
            return Ok((name.into(), true));
        }
        let token = self.expanded()?;
        require!(
            token.kind == Kind::String,
            token,
            DirectiveSyntax,
            "syntax error: a file's name is expected"
        );
        while self.expanded()?.kind != Kind::End {}
        Ok((self.text(token).trim_matches('"').into(), false))
    }

    fn include(&mut self, at: Token) -> Result<()> {
        let (name, is_system) = self.included_name()?;
        self.end_directive();
        self.open_file(&name, is_system, at)
    }

    /// Goes on in another file, and then where this one is now.
    pub(super) fn open_file(&mut self, name: &str, is_system: bool, at: Token) -> Result<()> {
        let Some(includer) = &self.options.includer else {
            fail!(at, NoIncluder, "no include handler is set, so '{name}' cannot be included")
        };
        let most = limits::INCLUDE_NESTING;
        require!(self.outer.len() < most, at, Limit, "includes nest deeper than {most}");
        if self.names.is_empty() {
            self.names.push(self.options.file_name.clone());
        }
        let file = includer.open(Include { name, is_system, parents: &self.names });
        let file = file.map_err(|error| {
            fault!(at, IncludeNotFound, "failed to open source file '{name}': {error}")
        })?;
        // Opening a file costs as much as many tokens.
        self.spend(256, at)?;
        if self.read_once.contains(&file.name) {
            return Ok(());
        }
        let most = limits::INPUT_BYTES;
        require!(
            self.sources.text.len() + file.content.len() <= most,
            at,
            Limit,
            "the files have more than {most} bytes"
        );
        self.names.push(file.name.clone());
        let inner = Lexer::new(self.sources.add_file(file.name, &file.content, Some(at.offset)));
        self.outer.push((std::mem::replace(&mut self.lexer, inner), self.conditionals.len()));
        Ok(())
    }

    fn renumber(&mut self) -> Result<()> {
        let number = self.expanded()?;
        let name = self.expanded()?;
        let Ok(line) = self.text(number).parse() else {
            fail!(number, DirectiveSyntax, "syntax error: a line's number is expected")
        };
        let mut file_name = String::new();
        match name.kind {
            Kind::String => crate::literal::unquote(self.text(name), &mut file_name),
            _ => file_name
                .push_str(self.sources.line_of(number.offset as usize).map_or("", |line| line.0)),
        }
        while name.kind != Kind::End && self.expanded()?.kind != Kind::End {}
        if let Some(file) = self.sources.file_index(number.offset as usize) {
            self.sources.files[file].renamings.push((self.lexer.position + 1, line, file_name));
        }
        Ok(())
    }

    fn pragma(&mut self) {
        let text = self.rest_of_line();
        if self.sources.text[text.clone()]
            .split([' ', '\t', '\r', '/'])
            .find(|word| !word.is_empty())
            == Some("once")
        {
            self.read_once.insert(self.names.last().unwrap_or(&self.options.file_name).clone());
        } else {
            self.sources.pragmas.push((self.sources.tokens.len(), text));
        }
    }
}
