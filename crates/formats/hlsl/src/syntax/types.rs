//! Types, with the definitions of structs, and array dimensions.

use super::names::{Category, is_name};
use super::{
    Dimension, Id, List, Modifiers, Operator, Parser, Structure, TemplateArgument, TypeName,
    TypeSpecifier,
};
use crate::fault::{Result, fault};
use crate::scopes::ScopeId;
use crate::symbol::Symbol;
use crate::token::Kind;

/// A type, with the scope of its members if it is a struct.
type WithMembers<T> = (T, Option<ScopeId>);

impl Parser<'_> {
    /// The modifier at the current token. Those that are no keywords count only before another
    /// word.
    #[inline]
    fn peek_modifier(&self) -> Option<Modifiers> {
        let modifier = Modifiers::of(self.symbol())?;
        (self.symbol().is_keyword() || self.ahead(1).kind == Kind::Word).then_some(modifier)
    }

    #[inline]
    pub(super) fn starts_type(&mut self) -> bool {
        match self.symbol() {
            Symbol::STRUCT
            | Symbol::CLASS
            | Symbol::INTERFACE
            | Symbol::UNSIGNED
            | Symbol::VOID => true,
            _ => self.peek_modifier().is_some() || self.peek_path().0.is_type(),
        }
    }

    #[inline]
    fn modifiers(&mut self) -> Modifiers {
        let mut all = Modifiers::empty();
        while let Some(next) = self.peek_modifier() {
            if all.intersects(next) {
                self.faults.note(fault!(self.at(), DuplicateUsage, "duplicate usages specified"));
            }
            if all.intersects(Modifiers::RANGE) {
                // To FXC, `unorm` and `snorm` are the start of the type's name.
                self.faults.note(self.unexpected());
            }
            all |= next;
            self.advance();
        }
        all
    }

    #[inline]
    pub(super) fn type_specifier(&mut self) -> Result<Id<TypeSpecifier>> {
        let (specifier, _) = self.type_with_members()?;
        Ok(self.add(specifier))
    }

    pub(super) fn type_with_members(&mut self) -> Result<WithMembers<TypeSpecifier>> {
        let start = self.at();
        let modifiers = self.modifiers();
        let is_unsigned = self.take(Symbol::UNSIGNED);
        let (name, members) = self.type_name()?;
        let span = self.span_from(start);
        Ok((TypeSpecifier { modifiers, is_unsigned, name, dimensions: List::EMPTY, span }, members))
    }

    /// A name that is no type is read as one too. The checker reports it.
    #[inline]
    fn type_name(&mut self) -> Result<WithMembers<TypeName>> {
        match self.symbol() {
            Symbol::STRUCT | Symbol::CLASS | Symbol::INTERFACE => {
                return self.nested(Self::structure);
            }
            Symbol::VOID => {
                self.advance();
                return Ok((TypeName::Void, None));
            }
            _ => {}
        }
        let (category, length) = self.peek_path();
        if length == 0 {
            return Err(self.unexpected());
        }
        let path = self.path()?;
        let has_arguments = !matches!(category, Category::Type(_)) && self.take(Symbol::LESS);
        let arguments =
            if has_arguments { self.nested(Self::template_arguments)? } else { List::EMPTY };
        Ok((TypeName::Named(path, arguments), category.scope()))
    }

    fn template_arguments(&mut self) -> Result<List<TemplateArgument>> {
        let mut is_first = true;
        let arguments = self.separated(|parser| {
            if std::mem::take(&mut is_first) {
                parser.type_specifier().map(TemplateArgument::Type)
            } else {
                // A `>` would end the list, so only what binds more tightly can stand here.
                parser.binary(Operator::Add.precedence()).map(TemplateArgument::Value)
            }
        })?;
        if self.symbol() != Symbol::SHIFT_RIGHT {
            self.expect(Symbol::GREATER)?;
        } else if self.is_half_closed {
            self.advance();
            self.is_half_closed = false;
        } else {
            self.is_half_closed = true;
        }
        Ok(arguments)
    }

    /// Reads a definition, or `struct NAME`.
    fn structure(&mut self) -> Result<WithMembers<TypeName>> {
        let is_interface = self.symbol() == Symbol::INTERFACE;
        let keyword = self.advance();
        let name = self.optional_name(keyword)?;
        if !matches!(self.symbol(), Symbol::OPEN_CURLY | Symbol::COLON) {
            return Ok((TypeName::Elaborated(name), self.category(name.symbol).scope()));
        }
        let mut inherited = None;
        let mut bases = List::EMPTY;
        if self.take(Symbol::COLON) {
            bases = self.separated(|parser| {
                let (base, members) = parser.type_with_members()?;
                // An interface has no types for its members, so whichever base has some counts.
                inherited = inherited.filter(|&it| parser.scopes.has_members(it)).or(members);
                Ok(parser.add(base))
            })?;
        }
        let scope = self.scopes.new_scope(inherited);
        if name.symbol != Symbol::NONE {
            self.scopes.declare(name.symbol, Category::Type(Some(scope)));
        }
        self.scopes.enter(scope);
        let members = self.list(|parser| parser.in_braces(Self::member_declaration))?;
        self.scopes.close();
        let id = self.add(Structure { keyword, is_interface, name, bases, members });
        Ok((TypeName::Definition(id), Some(scope)))
    }

    /// Reads each `[N]` after a name or a type.
    #[inline]
    pub(super) fn dimensions(&mut self) -> Result<List<Dimension>> {
        if self.symbol() != Symbol::OPEN_SQUARE {
            return Ok(List::EMPTY);
        }
        self.list(|parser| {
            while parser.take(Symbol::OPEN_SQUARE) {
                let at = parser.at();
                let length = parser.expression_before(Symbol::CLOSE_SQUARE)?;
                parser.push(Dimension { at, length });
            }
            Ok(())
        })
    }

    /// Whether two names follow, of which the first is no type. Only a declaration starts so.
    #[inline]
    pub(super) fn starts_unknown_type(&self) -> bool {
        is_name(self.token()) && is_name(self.ahead(1))
    }
}
