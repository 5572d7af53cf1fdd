//! Declarations of variables, types, functions, buffers and namespaces.

use super::names::Category;
use super::{
    Attribute, Buffer, Declaration, Declarator, Function, Id, Initializer, List, Modifiers,
    Parameter, Parser, TypeSpecifier,
};
use crate::fault::{Result, require};
use crate::symbol::Symbol;

impl Parser<'_> {
    /// Reads one declaration with `parse`, and appends it or an error node to the current list.
    #[inline]
    fn push_declaration(&mut self, parse: fn(&mut Self) -> Result<Declaration>) -> Result<()> {
        let skipped = self.recovering(|parser| {
            let declaration = parse(parser)?;
            parser.push(declaration);
            Ok(())
        })?;
        if let Some(span) = skipped {
            self.push(Declaration::Error(span));
        }
        Ok(())
    }

    /// A declaration outside all functions and structs.
    pub(super) fn global(&mut self) -> Result<()> {
        if self.take(Symbol::SEMICOLON) {
            return Ok(());
        }
        self.push_declaration(|parser| match parser.symbol() {
            Symbol::TYPEDEF => parser.typedef(),
            Symbol::NAMESPACE => parser.nested(Self::namespace),
            _ if parser.starts_buffer() => parser.nested(Self::buffer),
            _ if parser.starts_technique() => {
                let technique = parser.technique()?;
                Ok(Declaration::Technique(parser.add(technique)))
            }
            _ => parser.function_or_variables(),
        })
    }

    pub(super) fn member_declaration(&mut self) -> Result<()> {
        self.push_declaration(Self::function_or_variables)
    }

    fn function_or_variables(&mut self) -> Result<Declaration> {
        let has_brackets = self.symbol() == Symbol::OPEN_SQUARE;
        let attributes = self.attributes()?;
        let ty = self.type_specifier()?;
        let mut name = 0;
        while self.ahead(name + 1).symbol == Symbol::COLONS {
            name += 2;
        }
        if self.ahead(name + 1).symbol == Symbol::OPEN {
            return self.function(attributes, ty);
        }
        require!(
            !has_brackets,
            self.at(),
            Syntax,
            "syntax error: only a function can have attributes"
        );
        self.variables(ty)
    }

    /// Reads the names after a type, and the semicolon.
    pub(super) fn variables(&mut self, ty: Id<TypeSpecifier>) -> Result<Declaration> {
        let has_names = self.symbol() != Symbol::SEMICOLON;
        let declarators = if has_names { self.separated(Self::variable)? } else { List::EMPTY };
        self.expect(Symbol::SEMICOLON)?;
        Ok(Declaration::Variables(ty, declarators))
    }

    #[inline]
    fn variable(&mut self) -> Result<Declarator> {
        let qualifiers = self.qualifiers()?;
        let name = self.name()?;
        let dimensions = self.dimensions()?;
        let decorations = self.decorations()?;
        // The initializer sees the name.
        self.declare_value(name.symbol);
        let initializer = if self.take(Symbol::ASSIGN) {
            Some(Initializer::Value(self.initializer()?))
        } else if self.symbol() == Symbol::OPEN_CURLY {
            Some(Initializer::States(self.state_blocks()?))
        } else {
            None
        };
        Ok(Declarator { qualifiers, name, dimensions, decorations, initializer })
    }

    pub(super) fn typedef(&mut self) -> Result<Declaration> {
        self.advance();
        let (specifier, members) = self.type_with_members()?;
        let ty = self.add(specifier);
        let declarators = self.separated(|parser| {
            let name = parser.name()?;
            let dimensions = parser.dimensions()?;
            parser.scopes.declare(name.symbol, Category::Type(members));
            Ok(Declarator {
                qualifiers: List::EMPTY,
                name,
                dimensions,
                decorations: None,
                initializer: None,
            })
        })?;
        self.expect(Symbol::SEMICOLON)?;
        Ok(Declaration::Typedef(ty, declarators))
    }

    fn function(
        &mut self,
        attributes: List<Attribute>,
        result: Id<TypeSpecifier>,
    ) -> Result<Declaration> {
        let qualifiers = self.qualifiers()?;
        let name = self.name()?;
        let depth = self.scopes.depth();
        self.enter_qualifiers(qualifiers);
        self.declare_value(name.symbol);
        self.scopes.open();
        let parameters = self.parameters()?;
        let decorations = self.decorations()?;
        let mut body = None;
        if !self.take(Symbol::SEMICOLON) {
            let block = self.block()?;
            body = Some(self.add(block));
        }
        self.scopes.close_to(depth);
        let function =
            Function { attributes, result, qualifiers, name, parameters, decorations, body };
        Ok(Declaration::Function(self.add(function)))
    }

    fn parameters(&mut self) -> Result<List<Parameter>> {
        self.expect(Symbol::OPEN)?;
        if self.symbol() == Symbol::VOID && self.ahead(1).symbol == Symbol::CLOSE {
            self.advance();
        }
        if self.take(Symbol::CLOSE) {
            return Ok(List::EMPTY);
        }
        let parameters = self.separated(|parser| {
            let ty = parser.type_specifier()?;
            let name = parser.name()?;
            let dimensions = parser.dimensions()?;
            let decorations = parser.decorations()?;
            let mut initializer = None;
            if parser.take(Symbol::ASSIGN) {
                initializer = Some(Initializer::Value(parser.initializer()?));
            }
            parser.declare_value(name.symbol);
            let qualifiers = List::EMPTY;
            let declarator = Declarator { qualifiers, name, dimensions, decorations, initializer };
            Ok(Parameter { ty, declarator })
        })?;
        self.expect(Symbol::CLOSE)?;
        Ok(parameters)
    }

    fn globals_in_braces(&mut self) -> Result<List<Declaration>> {
        self.list(|parser| parser.in_braces(Self::global))
    }

    fn namespace(&mut self) -> Result<Declaration> {
        self.advance();
        let name = self.name()?;
        let scope = match self.scopes.own(name.symbol) {
            Some(Category::Namespace(known)) => known,
            _ => self.scopes.new_scope(None),
        };
        self.scopes.declare(name.symbol, Category::Namespace(scope));
        self.scopes.enter(scope);
        let members = self.globals_in_braces()?;
        self.scopes.close();
        Ok(Declaration::Namespace(name, members))
    }

    /// The word that may stand before `cbuffer` in an effect.
    fn buffer_modifier(&mut self) -> Modifiers {
        match self.symbol() {
            Symbol::SHARED => Modifiers::SHARED,
            Symbol::SINGLE if !self.category(Symbol::SINGLE).is_type() => Modifiers::SINGLE,
            _ => Modifiers::empty(),
        }
    }

    fn starts_buffer(&mut self) -> bool {
        let is_modified = !self.buffer_modifier().is_empty();
        let keyword = self.ahead(if is_modified { 1 } else { 0 });
        matches!(keyword.symbol, Symbol::CBUFFER | Symbol::TBUFFER)
    }

    fn buffer(&mut self) -> Result<Declaration> {
        let modifiers = self.buffer_modifier();
        if !modifiers.is_empty() {
            self.advance();
        }
        let is_texture = self.symbol() == Symbol::TBUFFER;
        self.advance();
        let name = self.name()?;
        let decorations = self.decorations()?;
        let members = self.globals_in_braces()?;
        let buffer = Buffer { modifiers, is_texture, name, decorations, members };
        Ok(Declaration::Buffer(self.add(buffer)))
    }
}
