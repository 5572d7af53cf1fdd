//! What follows a name: a semantic, `register`, `packoffset` and annotations.

use super::Parser;
use crate::fault::{At, Result, fail, require};
use crate::symbol::Symbol;
use crate::tree::{Decorations, Modifiers, Reservation, Semantic, Storage, VariableId};

/// The letter and the number of a register such as `t3`.
fn register(text: &str) -> Option<(u8, u32)> {
    let (letter, number) = text.split_at_checked(1)?;
    Some((letter.as_bytes()[0].to_ascii_lowercase(), if number.is_empty() { 0 } else { number.parse().ok()? }))
}

impl Parser<'_> {
    #[inline]
    pub(super) fn decorations(&mut self) -> Result<Option<Box<Decorations>>> {
        if !matches!(self.symbol(), Symbol::COLON | Symbol::LESS) {
            return Ok(None);
        }
        let mut decorations = Box::<Decorations>::default();
        while self.take(Symbol::COLON) {
            let at = self.at();
            if self.take(Symbol::REGISTER) {
                self.reservation(at, &mut decorations.reservations)?;
            } else if self.take(Symbol::PACKOFFSET) {
                decorations.packed_at = Some((at, self.packed_offset()?));
            } else {
                decorations.semantic = self.expect_name().map(|(name, at)| Some(Semantic { name, at }))?;
            }
        }
        decorations.annotations = self.annotations()?;
        Ok(Some(decorations))
    }

    fn reservation(&mut self, at: At, reservations: &mut Vec<Reservation>) -> Result<()> {
        self.expect(Symbol::OPEN)?;
        let space_of = |text: &str| {
            text.get(..5).filter(|it| it.eq_ignore_ascii_case("space")).and_then(|_| text[5..].parse().ok())
        };
        let mut reservation = Reservation { at, letter: None, index: 0, space: 0, rank: 0 };
        let (mut applies, mut word) = (true, self.expect_name().map(|(name, _)| self.name(name))?);
        if self.symbol() == Symbol::COMMA && space_of(self.name(self.ahead(1).symbol)).is_none() {
            let (prefix, version) = word.split_at_checked(2).unwrap_or_default();
            let is_known = ["vs", "ps", "gs", "hs", "ds", "cs"].contains(&prefix)
                && (version.is_empty() || word.parse::<dxshift_interface::Profile>().is_ok());
            require!(is_known, at, 3089, "'{word}': invalid shader target/usage");
            applies = self.program.profile.is_some_and(|it| it.stage.prefix() == word || it.to_string() == word);
            reservation.rank = 1 + u8::from(!version.is_empty());
            self.position += 1;
            word = self.expect_name().map(|(name, _)| self.name(name))?;
        }
        if let Some(space) = space_of(word) {
            reservation.space = space;
        } else {
            let Some((letter, index)) = register(word) else {
                fail!(at, 3530, "register or offset bind {word} not valid")
            };
            (reservation.letter, reservation.index) = (Some(letter), index);
            if self.take(Symbol::OPEN_SQUARE) {
                let offset = self.expression()?;
                let Some(offset) = self.integer(offset)? else {
                    fail!(at, 3530, "a register's offset must be a literal expression")
                };
                reservation.index = index.wrapping_add(offset as u32);
                self.expect(Symbol::CLOSE_SQUARE)?;
            }
            if self.take(Symbol::COMMA) {
                let Some(space) = self.expect_name().map(|(name, _)| space_of(self.name(name)))? else {
                    fail!(at, 3591, "incorrect bind semantic")
                };
                reservation.space = space;
            }
        }
        require!(self.function.is_none(), at, 3530, "only global variables can be bound to registers");
        reservations.extend(applies.then_some(reservation));
        self.expect(Symbol::CLOSE)
    }

    /// The offset in words.
    fn packed_offset(&mut self) -> Result<u32> {
        self.expect(Symbol::OPEN)?;
        let (name, at) = self.expect_name()?;
        let Some((b'c', row @ ..0x1000_0000)) = register(self.name(name)) else {
            fail!(at, 3541, "invalid packoffset location '{}'", self.name(name))
        };
        let mut lane = 0;
        if self.take(Symbol::DOT) {
            let letters = self.expect_name().map(|(name, _)| self.name(name))?;
            let Some(position) = "xyzwrgba".find(letters).filter(|_| letters.len() == 1) else {
                fail!(at, 3530, "register or offset bind {}.{letters} not valid", self.name(name))
            };
            lane = position as u32 % 4;
        }
        self.expect(Symbol::CLOSE).map(|()| 4 * row + lane)
    }

    pub(super) fn annotations(&mut self) -> Result<Vec<VariableId>> {
        let mut annotations = Vec::new();
        if !self.take(Symbol::LESS) {
            return Ok(annotations);
        }
        self.scopes.open();
        while !self.take(Symbol::GREATER) {
            let (at, (ty, modifiers)) = (self.at(), self.full_type()?);
            self.allow_only(modifiers, Modifiers::OF_TYPE, at, 3047, "annotations")?;
            loop {
                let id = self.nested(|this| this.variable(ty, Storage::Annotation, modifiers, false))?;
                require!(self.program[id].initializer.is_some(), at, 3012, "an annotation needs a value");
                annotations.push(id);
                if !self.take(Symbol::COMMA) {
                    break;
                }
            }
            self.expect(Symbol::SEMICOLON)?;
        }
        self.scopes.close();
        Ok(annotations)
    }
}
