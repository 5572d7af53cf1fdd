//! What names mean.

use super::Checker;
use super::types::Specified;
use crate::built_in::{self, BuiltInType};
use crate::fault::{Fault, Result, fault, require};
use crate::scopes::{ScopeId, Scopes};
use crate::symbol::Symbol;
use crate::syntax::{List, Name, Path, Span};
use crate::token::Kind;
use crate::tree::{FunctionId, VariableId};
use crate::types::Type;
use foldhash::HashSet;

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Variable(VariableId),
    /// A field of the object of the current method.
    Field(u32),
    /// The latest overload.
    Function(FunctionId),
    Type(Specified),
    BuiltInType(BuiltInType),
    Namespace(ScopeId),
    /// Its declaration has an error, so no use of it is another.
    Faulty,
}

/// The names of one source. An effect looks its states up in them after all has been checked.
#[derive(Default)]
pub(crate) struct Names {
    pub(super) scopes: Scopes<Meaning>,
    /// Those that something faulty may have declared.
    doubted: HashSet<Symbol>,
    pub(super) techniques: HashSet<Symbol>,
}

impl Names {
    pub fn reset(&mut self, symbols: usize) {
        self.scopes.reset(symbols);
        self.doubted.clear();
        self.techniques.clear();
    }

    /// The latest function at a path of namespaces.
    pub fn function_at(&self, path: &[Symbol]) -> Option<FunctionId> {
        let (&first, rest) = path.split_first()?;
        let mut meaning = self.scopes.global(first)?;
        for &name in rest {
            let Meaning::Namespace(scope) = meaning else { return None };
            meaning = self.scopes.member(scope, name)?;
        }
        if let Meaning::Function(id) = meaning { Some(id) } else { None }
    }
}

impl Checker<'_> {
    #[inline]
    fn built_in_meaning(&mut self, name: Symbol) -> Option<Meaning> {
        self.built_in.named(name, &self.sources.symbols, self.dialect).map(Meaning::BuiltInType)
    }

    #[inline]
    pub(super) fn meaning(&mut self, name: Symbol) -> Option<Meaning> {
        self.names.scopes.find(name).or_else(|| self.built_in_meaning(name))
    }

    #[inline]
    pub(super) fn meaning_of_path(&mut self, path: &Path) -> Option<Meaning> {
        let mut names = self.syntax[path.qualifiers].iter().chain([&path.name]);
        let first = names.next()?.symbol;
        let mut meaning = if path.is_global {
            self.names.scopes.global(first).or_else(|| self.built_in_meaning(first))?
        } else {
            self.meaning(first)?
        };
        for name in names {
            if let Meaning::Faulty = meaning {
                break;
            }
            meaning = self.names.scopes.member(self.scope_of(meaning)?, name.symbol)?;
        }
        Some(meaning)
    }

    pub(super) fn new_scope(&mut self, name: Symbol, base: Option<ScopeId>) -> ScopeId {
        self.program.namespaces.push((name, self.names.scopes.current()));
        self.names.scopes.new_scope(base)
    }

    fn scope_of(&self, meaning: Meaning) -> Option<ScopeId> {
        match meaning {
            Meaning::Namespace(scope) => Some(scope),
            Meaning::Type(Specified { ty, .. }) => Some(self.program.types.structure(ty)?.scope),
            _ => None,
        }
    }

    /// Enters the namespaces before the name in a definition, and gives the last if it is a struct.
    pub(super) fn enter_qualifiers(&mut self, qualifiers: List<Name>) -> Result<Option<Type>> {
        let mut owner = None;
        for &name in &self.syntax[qualifiers] {
            let meaning = self.meaning(name.symbol);
            let scope = meaning.and_then(|meaning| self.scope_of(meaning));
            self.names.scopes.enter(scope.ok_or_else(|| self.undeclared(name))?);
            owner = if let Some(Meaning::Type(Specified { ty, .. })) = meaning {
                Some(ty)
            } else {
                None
            };
        }
        Ok(owner)
    }

    /// What the innermost scope has declared under a name, without an error.
    #[inline]
    pub(super) fn own_meaning(&self, name: Symbol) -> Option<Meaning> {
        self.names.scopes.own(name).filter(|meaning| !matches!(meaning, Meaning::Faulty))
    }

    /// Declares a name that the current scope must not have yet.
    pub(super) fn declare(&mut self, name: Name, meaning: Meaning) -> Result<()> {
        let text = self.name(name.symbol);
        let is_new = !self.is_reserved(name.symbol) && self.own_meaning(name.symbol).is_none();
        require!(is_new, name.at, Redefinition, "redefinition of '{text}'");
        self.names.scopes.declare(name.symbol, meaning);
        Ok(())
    }

    /// Whether a built-in type has this name, which only an inner scope can hide.
    #[inline]
    pub(super) fn is_reserved(&mut self, name: Symbol) -> bool {
        self.names.scopes.depth() == 0
            && self.built_in_meaning(name).is_some()
            && built_in::exact(self.name(name), self.dialect).is_some()
    }

    /// Takes the place of a declaration that has an error. A built-in type keeps its name.
    #[cold]
    pub(super) fn declare_faulty(&mut self, name: Symbol) {
        if built_in::exact(self.name(name), self.dialect).is_none() {
            self.names.scopes.declare(name, Meaning::Faulty);
        }
        self.doubt(name);
    }

    /// Notes that a function or a member of this name may be missing.
    #[cold]
    pub(super) fn doubt(&mut self, name: Symbol) {
        self.names.doubted.insert(name);
    }

    /// Doubts each word that tokens with a syntax error might have declared.
    #[cold]
    pub(super) fn doubt_all(&mut self, span: Span) {
        self.counts.failures += 1;
        let tokens = &self.sources.tokens[span.start.0 as usize..span.end.0 as usize];
        for (before, word) in tokens.iter().zip(tokens.iter().skip(1)) {
            let may_end_type = before.kind == Kind::Word && before.symbol != Symbol::RETURN
                || matches!(
                    before.symbol,
                    Symbol::GREATER | Symbol::CLOSE_CURLY | Symbol::CLOSE_SQUARE | Symbol::COMMA
                );
            if may_end_type && word.kind == Kind::Word {
                self.doubt(word.symbol);
            }
        }
    }

    /// An error about something that a name lacks, unless an earlier error may be the cause.
    #[cold]
    pub(super) fn unless_doubted(&self, name: Symbol, fault: Box<Fault>) -> Box<Fault> {
        if self.names.doubted.contains(&name) { Fault::follows() } else { fault }
    }

    #[cold]
    pub(super) fn undeclared(&self, Name { symbol, at }: Name) -> Box<Fault> {
        let fault = fault!(at, Undeclared, "undeclared identifier '{}'", self.name(symbol));
        self.unless_doubted(symbol, fault)
    }
}
