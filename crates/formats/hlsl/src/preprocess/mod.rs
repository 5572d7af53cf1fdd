//! The preprocessor: from files to one list of tokens.

mod condition;
mod directive;
mod expand;
mod print;

use crate::Options;
use crate::fault::{Faults, Result, Spot, fail, fault, require};
use crate::source::Sources;
use crate::symbol::Symbol;
use crate::token::{Kind, Lexer, Token};
use dxshift_interface::limits;
use std::ops::Range;

/// FXC's own macros, beside `__FILE__` and `__LINE__`.
const PREDEFINED: [(&str, &str); 3] = [("D3DX", ""), ("DIRECT3D", ""), ("D3DX_VERSION", "0xa2f")];

#[derive(Clone, Default)]
struct Macro {
    /// The number of parameters, if it is called like a function.
    parameters: Option<usize>,
    /// Its tokens in `bodies`.
    body: Range<usize>,
    is_expanding: bool,
    /// Whether its body leads into a circle of macros, and the `Preprocessor::edition` that this holds for.
    circularity: (bool, u32),
}

/// An open `#if`.
struct Conditional {
    opener: Token,
    was_taken: bool,
    has_else: bool,
    takes_else: bool,
}

/// What is kept between runs for its allocations.
#[derive(Default)]
pub(crate) struct Tables {
    /// For each symbol, one more than its place in `macros`.
    defined: Vec<u32>,
    macros: Vec<Macro>,
    bodies: Vec<Token>,
    /// Tokens that come before those of the file, the next one last.
    pending: Vec<Token>,
    /// A stack of the arguments and the results of the macros that are being expanded.
    scratch: Vec<Token>,
}

struct Preprocessor<'a> {
    sources: &'a mut Sources,
    tables: &'a mut Tables,
    options: &'a Options,
    faults: &'a mut Faults,
    lexer: Lexer,
    /// The files that include the current one, each with the number of conditionals that it has
    /// open.
    outer: Vec<(Lexer, usize)>,
    /// The names of all open files.
    names: Vec<String>,
    read_once: foldhash::HashSet<String>,
    conditionals: Vec<Conditional>,
    /// Whether the file's tokens end with the current line.
    in_directive: bool,
    /// Tokens that macros may still make.
    budget: usize,
    depth: usize,
    /// Counts the changes to the set of macros.
    edition: u32,
}

/// Fills `sources`, and gives the text of the root signature's macro if the options name one.
pub(crate) fn run(
    input: &[u8],
    options: &Options,
    sources: &mut Sources,
    tables: &mut Tables,
    faults: &mut Faults,
) -> Result<Option<String>> {
    sources.reset();
    tables.defined.clear();
    tables.macros.clear();
    tables.bodies.clear();
    tables.pending.clear();
    tables.scratch.clear();
    let main = sources.add_file(options.file_name.clone(), input, None);
    let mut preprocessor = Preprocessor {
        sources,
        tables,
        options,
        faults,
        lexer: Lexer::default(),
        outer: Vec::new(),
        names: Vec::new(),
        read_once: Default::default(),
        conditionals: Vec::new(),
        in_directive: false,
        budget: limits::SOURCE_TOKENS,
        depth: 0,
        edition: 1,
    };
    preprocessor.predefine()?;
    let start = Token { offset: main.start as u32, spelled: main.start as u32, ..Token::default() };
    preprocessor.lexer = Lexer::new(main);
    // Each file is read before the one that was open, so the first is opened last.
    for name in options.first_includes.iter().rev() {
        preprocessor.open_file(name, false, start)?;
    }
    loop {
        let token = preprocessor.expanded()?;
        match token.kind {
            Kind::Path => preprocessor.split_path(token),
            _ => preprocessor.sources.tokens.push(token),
        }
        if token.kind == Kind::End {
            break;
        }
        let most = limits::SOURCE_TOKENS;
        require!(
            preprocessor.sources.tokens.len() < most,
            token,
            Limit,
            "the source has more than {most} tokens"
        );
    }
    let packings = preprocessor.sources.pragmas_named("pack_matrix");
    preprocessor.sources.packings = packings
        .map(|(position, mut words)| (position, words.next() == Some("row_major")))
        .collect();
    options.root_signature_macro.as_deref().map(|name| preprocessor.macro_text(name)).transpose()
}

impl Preprocessor<'_> {
    fn predefine(&mut self) -> Result<()> {
        self.set_macro(Symbol::FILE_MACRO, Macro::default());
        self.set_macro(Symbol::LINE_MACRO, Macro::default());
        let own = self.options.defines.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        let is_free = |&(name, _): &(&str, &str)| own.clone().all(|it| it.0 != name);
        for (name, text) in PREDEFINED.into_iter().filter(is_free).chain(own.clone()) {
            self.lexer =
                Lexer::new(self.sources.append(&format!("{name} {}", text.replace('\n', " "))));
            self.define()?;
        }
        Ok(())
    }

    /// To the preprocessor `a::b` is one name, and to the parser it is three tokens.
    fn split_path(&mut self, path: Token) {
        let mut start = path.spelled;
        let end = path.spelled + path.length;
        while start < end {
            let rest = &self.sources.text[start as usize..end as usize];
            let text =
                if rest.starts_with("::") { "::" } else { rest.split("::").next().unwrap_or(rest) };
            let kind = if text == "::" { Kind::Punctuation } else { Kind::Word };
            let length = text.len() as u32;
            let offset = if path.offset == path.spelled { start } else { path.offset };
            let symbol = self.sources.symbols.intern(text);
            let follows_space = path.follows_space && start == path.spelled;
            self.sources.tokens.push(Token {
                kind,
                symbol,
                follows_space,
                offset,
                spelled: start,
                length,
                ..path
            });
            start += length;
        }
    }

    /// The strings that a macro expands to.
    fn macro_text(&mut self, name: &str) -> Result<String> {
        let range = self.sources.append(name);
        let mut text = String::new();
        self.lexer = Lexer::new(range);
        loop {
            match self.expanded()? {
                Token { kind: Kind::End, .. } => return Ok(text),
                token @ Token { kind: Kind::String, .. } => {
                    crate::literal::unquote(self.text(token), &mut text);
                }
                _ => fail!(
                    Spot::Nowhere,
                    Syntax,
                    "{name:?} is not a macro that holds a root signature as a string"
                ),
            }
        }
    }

    fn text(&self, token: Token) -> &str {
        token.text(&self.sources.text)
    }

    fn set_macro(&mut self, name: Symbol, definition: Macro) {
        let Tables { defined, macros, .. } = self.tables;
        macros.push(definition);
        self.edition += 1;
        defined.resize(defined.len().max(name.index() + 1), 0);
        defined[name.index()] = macros.len() as u32;
    }

    #[inline]
    fn macro_of(&self, name: Symbol) -> Option<usize> {
        (*self.tables.defined.get(name.index())? as usize).checked_sub(1)
    }

    /// FXC's `defined` knows neither the two macros that change by themselves, nor one that leads into a circle.
    fn is_defined(&mut self, name: Token) -> Result<bool> {
        let Some(index) = self.macro_of(name.symbol) else { return Ok(false) };
        let is_built_in = matches!(name.symbol, Symbol::FILE_MACRO | Symbol::LINE_MACRO)
            && self.tables.macros[index].body.is_empty();
        Ok(!is_built_in && !self.is_circular(name, index)?)
    }

    /// The next token of a directive, as it is written.
    fn in_line(&mut self) -> Token {
        self.lexer.next(&self.sources.text, &mut self.sources.symbols, true)
    }

    /// The next token, with directives carried out and macros left alone.
    #[inline(always)]
    fn unexpanded(&mut self) -> Result<Token> {
        loop {
            if let Some(token) = self.tables.pending.pop() {
                if token.kind != Kind::MacroEnd {
                    return Ok(token);
                }
                self.tables.macros[token.symbol.index()].is_expanding = false;
                continue;
            }
            let token =
                self.lexer.next(&self.sources.text, &mut self.sources.symbols, self.in_directive);
            if token.symbol == Symbol::HASH && token.starts_line && !self.in_directive {
                self.directive(token)?;
            } else if token.kind != Kind::End || self.in_directive || !self.close_file() {
                return Ok(token);
            }
        }
    }

    /// Goes back to the file that included the current one, if there is one.
    fn close_file(&mut self) -> bool {
        let outer = self.outer.pop();
        if let Some(open) = self.conditionals.drain(outer.map_or(0, |(_, open)| open)..).next() {
            self.faults.note(fault!(open.opener, OpenCondition, "this #if has no #endif"));
        }
        if let Some(start) = self.lexer.open_comment.take() {
            self.faults.note(fault!(
                Spot::Text(start, start),
                OpenComment,
                "the comment does not end"
            ));
        }
        self.lexer = outer.map_or(self.lexer, |(lexer, _)| lexer);
        self.names.pop();
        outer.is_some()
    }

    fn spend(&mut self, tokens: usize, at: Token) -> Result<()> {
        require!(
            tokens < self.budget,
            at,
            Limit,
            "macros and includes make more than {} tokens",
            limits::SOURCE_TOKENS
        );
        self.budget -= tokens;
        Ok(())
    }

    /// Runs `inner` one level deeper.
    fn nested<T>(&mut self, at: Token, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let most = limits::SOURCE_NESTING;
        require!(self.depth < most, at, Limit, "macros or conditions nest deeper than {most}");
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }
}
