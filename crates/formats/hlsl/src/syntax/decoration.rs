//! Attributes, and what follows a name: a semantic, `register`, `packoffset` and annotations.

use super::{
    Attribute, Declaration, Decorations, Id, List, PackOffset, Parser, Register, Subscripted,
};
use crate::fault::{At, Result};
use crate::symbol::Symbol;

impl Parser<'_> {
    #[inline]
    pub(super) fn attributes(&mut self) -> Result<List<Attribute>> {
        if self.symbol() != Symbol::OPEN_SQUARE {
            return Ok(List::EMPTY);
        }
        self.list(|parser| {
            while parser.take(Symbol::OPEN_SQUARE) {
                if parser.take(Symbol::CLOSE_SQUARE) {
                    continue;
                }
                let name = parser.name()?;
                let mut arguments = List::EMPTY;
                if parser.take(Symbol::OPEN) {
                    arguments = parser.separated(Self::assignment)?;
                    parser.expect(Symbol::CLOSE)?;
                }
                parser.expect(Symbol::CLOSE_SQUARE)?;
                parser.push(Attribute { name, arguments });
            }
            Ok(())
        })
    }

    #[inline]
    pub(super) fn decorations(&mut self) -> Result<Option<Id<Decorations>>> {
        if !matches!(self.symbol(), Symbol::COLON | Symbol::LESS) {
            return Ok(None);
        }
        let mut semantic = None;
        let mut packed_at = None;
        let registers = self.list(|parser| {
            while parser.take(Symbol::COLON) {
                let keyword = parser.at();
                if parser.take(Symbol::REGISTER) {
                    let register = parser.register(keyword)?;
                    parser.push(register);
                } else if parser.take(Symbol::PACKOFFSET) {
                    packed_at = Some(parser.pack_offset(keyword)?);
                } else {
                    semantic = Some(parser.name()?);
                }
            }
            Ok(())
        })?;
        let annotations = self.annotations()?;
        Ok(Some(self.add(Decorations { semantic, registers, packed_at, annotations })))
    }

    fn subscripted(&mut self) -> Result<Subscripted> {
        let name = self.name()?;
        let has_offset = self.symbol() == Symbol::OPEN_SQUARE;
        Ok(Subscripted { name, offset: if has_offset { Some(self.subscript()?) } else { None } })
    }

    fn register(&mut self, keyword: At) -> Result<Register> {
        self.expect(Symbol::OPEN)?;
        let mut register = self.subscripted()?;
        let mut target = None;
        let next = self.ahead(1).text(&self.sources.text);
        if self.symbol() == Symbol::COMMA && crate::literal::space(next).is_none() {
            self.advance();
            target = Some(register);
            register = self.subscripted()?;
        }
        let space = if self.take(Symbol::COMMA) { Some(self.name()?) } else { None };
        self.expect(Symbol::CLOSE)?;
        Ok(Register { keyword, target, register, space })
    }

    fn pack_offset(&mut self, keyword: At) -> Result<PackOffset> {
        self.expect(Symbol::OPEN)?;
        let row = self.name()?;
        let lane = if self.take(Symbol::DOT) { Some(self.name()?) } else { None };
        self.expect(Symbol::CLOSE)?;
        Ok(PackOffset { keyword, row, lane })
    }

    /// The declarations between angle brackets, if those follow.
    pub(super) fn annotations(&mut self) -> Result<List<Declaration>> {
        if !self.take(Symbol::LESS) {
            return Ok(List::EMPTY);
        }
        self.scopes.open();
        let annotations = self.list(|parser| {
            while !parser.take(Symbol::GREATER) {
                let ty = parser.type_specifier()?;
                let declaration = parser.nested(|parser| parser.variables(ty))?;
                parser.push(declaration);
            }
            Ok(())
        })?;
        self.scopes.close();
        Ok(annotations)
    }
}
