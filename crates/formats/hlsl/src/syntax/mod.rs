//! Tokens to a syntax tree.
//!
//! As in C, the grammar depends on which names are types, and that is all that the parser knows of
//! any meaning. After an error it passes over the statement or declaration, and leaves an error
//! node in its place.

mod arena;
mod declaration;
mod decoration;
mod effect;
mod expression;
mod modifier;
mod names;
mod operator;
mod recovery;
mod statement;
mod strict;
mod tree;
mod types;

pub(crate) use arena::{Id, List};
pub(crate) use modifier::Modifiers;
pub(crate) use operator::Operator;
pub(crate) use tree::*;

use crate::built_in::BuiltInTypes;
use crate::dialect::Dialect;
use crate::fault::{At, Fault, Faults, Result, fault, require};
use crate::scopes::Scopes;
use crate::source::Sources;
use crate::symbol::Symbol;
use crate::token::{Kind, Token};
use dxshift_interface::limits;
use names::Category;

/// The syntax of the latest source, and what reading it needs.
#[derive(Default)]
pub(crate) struct Syntax {
    pub tree: Tree,
    scopes: Scopes<Category>,
}

impl Syntax {
    /// Gives the declarations of a source. Errors that it can go on from are left in `faults`.
    pub fn parse(
        &mut self,
        sources: &Sources,
        dialect: &Dialect,
        built_in: &mut BuiltInTypes,
        faults: &mut Faults,
    ) -> Result<List<Declaration>> {
        if !dialect.has_legacy_words {
            strict::refuse_legacy_words(sources, faults);
        }
        self.tree.clear();
        self.scopes.reset(sources.symbols.len());
        let mut parser = Parser {
            sources,
            tokens: &sources.tokens,
            dialect,
            built_in,
            faults,
            tree: &mut self.tree,
            scopes: &mut self.scopes,
            position: 0,
            is_half_closed: false,
            constructed: None,
            depth: 0,
            has_given_up: false,
        };
        parser.list(|parser| {
            while parser.token().kind != Kind::End {
                parser.global()?;
            }
            Ok(())
        })
    }
}

struct Parser<'a> {
    sources: &'a Sources,
    /// The last one is an end, and the position never passes it.
    tokens: &'a [Token],
    dialect: &'a Dialect,
    built_in: &'a mut BuiltInTypes,
    faults: &'a mut Faults,
    tree: &'a mut Tree,
    scopes: &'a mut Scopes<Category>,
    position: usize,
    /// Whether the first half of a `>>` has closed a template.
    is_half_closed: bool,
    /// A type that has been read for a cast or a declaration, and starts a constructor instead.
    constructed: Option<Id<TypeSpecifier>>,
    depth: usize,
    /// Whether an error has left no way to tell where the next declaration starts.
    has_given_up: bool,
}

impl<'a> Parser<'a> {
    #[inline]
    fn token(&self) -> &'a Token {
        &self.tokens[self.position]
    }

    #[inline]
    fn ahead(&self, steps: usize) -> &'a Token {
        &self.tokens[(self.position + steps).min(self.tokens.len() - 1)]
    }

    #[inline]
    fn symbol(&self) -> Symbol {
        self.token().symbol
    }

    #[inline]
    fn at(&self) -> At {
        At(self.position as u32)
    }

    /// The tokens from `start` to the last one that has been read.
    #[inline]
    fn span_from(&self, start: At) -> Span {
        Span { start, end: self.at() }
    }

    fn text(&self, at: At) -> &'a str {
        self.sources.text_at(at)
    }

    /// Whether the current token is this word, in any letter case.
    fn is_word(&self, word: &str) -> bool {
        self.token().length as usize == word.len()
            && self.text(self.at()).eq_ignore_ascii_case(word)
    }

    /// Passes over the current token, which is known not to be the end, and gives its place.
    #[inline]
    fn advance(&mut self) -> At {
        self.position += 1;
        At(self.position as u32 - 1)
    }

    #[inline]
    fn take(&mut self, symbol: Symbol) -> bool {
        let is_next = self.symbol() == symbol;
        if is_next {
            self.position += 1;
        }
        is_next
    }

    #[inline]
    fn expect(&mut self, symbol: Symbol) -> Result<()> {
        if self.take(symbol) { Ok(()) } else { Err(self.unexpected()) }
    }

    #[cold]
    fn unexpected(&self) -> Box<Fault> {
        let at = self.at();
        match self.token().kind {
            Kind::End => fault!(at, Syntax, "syntax error: unexpected end of file"),
            Kind::Stray => {
                fault!(at, Syntax, "illegal character {:?} in shader file", self.text(at))
            }
            _ => fault!(at, Syntax, "syntax error: unexpected token '{}'", self.text(at)),
        }
    }

    /// Runs `parse` one level deeper.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let most = limits::SOURCE_NESTING;
        require!(self.depth < most, self.at(), Limit, "the source nests deeper than {most}");
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    #[inline]
    fn add<T: Node>(&mut self, node: T) -> Id<T> {
        T::pool_mut(self.tree).add(node)
    }

    /// Appends to the innermost [`list`](Self::list) of its type.
    #[inline]
    fn push<T: Node>(&mut self, item: T) {
        T::pool_mut(self.tree).push(item);
    }

    /// The items that `fill` pushes.
    #[inline]
    fn list<T: Node>(&mut self, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<List<T>> {
        let mark = T::pool(self.tree).begin_list();
        let result = fill(self);
        // Even after an error, the items must not stay for an outer list.
        let list = T::pool_mut(self.tree).end_list(mark);
        result.map(|()| list)
    }

    /// One or more items with commas between them.
    #[inline]
    fn separated<T: Node>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<List<T>> {
        self.list(|parser| {
            loop {
                let item = item(parser)?;
                parser.push(item);
                if !parser.take(Symbol::COMMA) {
                    return Ok(());
                }
            }
        })
    }
}
