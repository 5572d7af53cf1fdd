//! Names, and which of them are types.

use super::{List, Name, Parser, Path};
use crate::built_in::BuiltInType;
use crate::fault::{Result, require};
use crate::scopes::ScopeId;
use crate::symbol::Symbol;
use crate::token::{Kind, Token};
use dxshift_interface::limits;

/// What the grammar needs to know about a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Category {
    /// A variable, a function, or nothing that is known.
    Other,
    /// With the scope of its members, if it is a struct.
    Type(Option<ScopeId>),
    /// A type that arguments in angle brackets may follow.
    Template,
    Namespace(ScopeId),
}

impl Category {
    pub fn is_type(self) -> bool {
        matches!(self, Self::Type(_) | Self::Template)
    }

    pub fn scope(self) -> Option<ScopeId> {
        match self {
            Self::Type(scope) => scope,
            Self::Namespace(scope) => Some(scope),
            Self::Other | Self::Template => None,
        }
    }
}

#[inline]
pub(super) fn is_name(token: &Token) -> bool {
    token.kind == Kind::Word && !token.symbol.is_keyword()
}

impl Parser<'_> {
    /// Reads a name that is being declared.
    #[inline]
    pub(super) fn name(&mut self) -> Result<Name> {
        let token = self.token();
        if !is_name(token) || token.symbol.is_reserved() || self.is_word("technique") {
            return Err(self.unexpected());
        }
        let most = limits::NAME_BYTES;
        require!(
            token.length as usize <= most,
            self.at(),
            Limit,
            "a name has more than {most} bytes"
        );
        Ok(Name { symbol: token.symbol, at: self.advance() })
    }

    /// Reads a name if one follows. Otherwise the keyword before it stands for it.
    pub(super) fn optional_name(&mut self, keyword: crate::fault::At) -> Result<Name> {
        if is_name(self.token()) {
            self.name()
        } else {
            Ok(Name { symbol: Symbol::NONE, at: keyword })
        }
    }

    /// Reads any word, as may follow a dot or `::`.
    #[inline]
    pub(super) fn word(&mut self) -> Result<Name> {
        if self.token().kind != Kind::Word {
            return Err(self.unexpected());
        }
        Ok(Name { symbol: self.symbol(), at: self.advance() })
    }

    /// Reads each `NAME::` before a name.
    #[inline]
    pub(super) fn qualifiers(&mut self) -> Result<List<Name>> {
        if self.ahead(1).symbol != Symbol::COLONS {
            return Ok(List::EMPTY);
        }
        self.list(|parser| {
            while parser.ahead(1).symbol == Symbol::COLONS {
                let name = parser.name()?;
                parser.push(name);
                parser.advance();
            }
            Ok(())
        })
    }

    #[inline]
    pub(super) fn path(&mut self) -> Result<Path> {
        let is_global = self.take(Symbol::COLONS);
        let qualifiers = self.qualifiers()?;
        Ok(Path { is_global, qualifiers, name: self.word()? })
    }

    #[inline]
    fn built_in_category(&mut self, name: Symbol) -> Category {
        match self.built_in.named(name, &self.sources.symbols, self.dialect) {
            None => Category::Other,
            Some(BuiltInType::Numeric(_)) => Category::Type(None),
            Some(BuiltInType::Shape(_)) => Category::Template,
            Some(BuiltInType::Object(kind)) if kind.needs_element().is_some() => Category::Template,
            Some(BuiltInType::Object(_)) => Category::Type(None),
        }
    }

    #[inline]
    pub(super) fn category(&mut self, name: Symbol) -> Category {
        match self.scopes.find(name) {
            Some(declared) => declared,
            None => self.built_in_category(name),
        }
    }

    /// The category of the path at the current token, and the number of its tokens.
    #[inline]
    pub(super) fn peek_path(&mut self) -> (Category, usize) {
        let (mut category, mut length) = if is_name(self.token()) {
            (self.category(self.symbol()), 1)
        } else if self.symbol() == Symbol::COLONS {
            let name = self.ahead(1).symbol;
            (self.scopes.global(name).unwrap_or_else(|| self.built_in_category(name)), 2)
        } else {
            return (Category::Other, 0);
        };
        while self.ahead(length).symbol == Symbol::COLONS {
            let name = self.ahead(length + 1).symbol;
            let member = category.scope().and_then(|scope| self.scopes.member(scope, name));
            category = member.unwrap_or(Category::Other);
            length += 2;
        }
        (category, length)
    }

    /// Notes a variable or a function. That matters only where it hides a type.
    #[inline]
    pub(super) fn declare_value(&mut self, name: Symbol) {
        if self.category(name) != Category::Other {
            self.scopes.declare(name, Category::Other);
        }
    }

    /// Enters the namespaces and classes before the name in a definition, as far as they exist.
    pub(super) fn enter_qualifiers(&mut self, qualifiers: List<Name>) {
        for index in 0..self.tree[qualifiers].len() {
            let name = self.tree[qualifiers][index].symbol;
            if let Some(scope) = self.category(name).scope() {
                self.scopes.enter(scope);
            }
        }
    }
}
