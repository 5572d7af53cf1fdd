//! What follows a name: a semantic, `register`, `packoffset` and annotations.

use super::Parser;
use crate::fault::{At, Result, fail, require};
use crate::symbol::Symbol;
use crate::tree::{Decorations, Modifiers, Reservation, Semantic, Storage, VariableId};
use dxshift_interface::{Profile, Stage};

/// The letter and the number of a register such as `t3`.
fn register(text: &str) -> Option<(u8, u32)> {
    let (letter, number) = text.split_at_checked(1)?;
    Some((
        letter.as_bytes()[0].to_ascii_lowercase(),
        if number.is_empty() { 0 } else { number.parse().ok()? },
    ))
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
                decorations.semantic =
                    self.expect_name().map(|(name, at)| Some(Semantic { name, at }))?;
            }
        }
        decorations.annotations = self.annotations()?;
        Ok(Some(decorations))
    }

    fn reservation(&mut self, at: At, reservations: &mut Vec<Reservation>) -> Result<()> {
        self.expect(Symbol::OPEN)?;
        let space_of = |text: &str| {
            text.get(..5)
                .filter(|it| it.eq_ignore_ascii_case("space"))
                .and_then(|_| text[5..].parse().ok())
        };
        let mut reservation = Reservation {
            at,
            letter: 0,
            index: 0,
            space: 0,
            target: Symbol::NONE,
            applies: true,
            is_exact: false,
        };
        let mut word = self.expect_name()?.0;
        let mut offset = self.register_offset()?;
        if self.symbol() == Symbol::COMMA && space_of(self.name(self.ahead(1).symbol)).is_none() {
            let target = self.name(word);
            let profile = self.name(word).parse::<Profile>().ok();
            let is_known = Stage::ALL[..6].iter().any(|it| it.prefix() == target)
                || profile.is_some_and(|it| it.model.major < 6);
            require!(is_known, at, 3089, "'{target}': invalid shader target/usage");
            reservation.applies = offset == 0
                && self
                    .program
                    .profile
                    .is_some_and(|it| it.stage.prefix() == target || Some(it) == profile);
            reservation.is_exact = profile.is_some();
            reservation.target = word;
            self.position += 1;
            word = self.expect_name()?.0;
            offset = self.register_offset()?;
        }
        let Some((letter, index)) = register(self.name(word)) else {
            fail!(at, 3591, "incorrect bind semantic '{}'", self.name(word))
        };
        reservation.letter = letter;
        reservation.index = index.wrapping_add(offset);
        if self.take(Symbol::COMMA) {
            let Some(space) = self.expect_name().map(|(name, _)| space_of(self.name(name)))? else {
                fail!(at, 3591, "incorrect bind semantic")
            };
            reservation.space = space;
        }
        if self.program.profile.is_some_and(|it| it.model.minor == 1 && it.model.major == 5) {
            // There, FXC takes the first register whatever stage it names.
            reservation.applies = reservations.iter().all(|it| it.letter != letter);
        }
        require!(
            self.function.is_none(),
            at,
            3530,
            "only global variables can be bound to registers"
        );
        let conflicts = |it: &Reservation| {
            (it.target, it.letter) == (reservation.target, letter) && it.index != reservation.index
        };
        require!(
            !reservations.iter().any(conflicts) && reservations.len() < 64,
            at,
            3115,
            "conflicting register semantics"
        );
        reservations.push(reservation);
        self.expect(Symbol::CLOSE)
    }

    fn register_offset(&mut self) -> Result<u32> {
        if self.symbol() != Symbol::OPEN_SQUARE {
            return Ok(0);
        }
        let at = self.at();
        let offset = self.subscript()?;
        let Some(offset) = self.integer(offset)? else {
            fail!(at, 3530, "a register's offset must be a literal expression")
        };
        Ok(offset as u32)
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
            let at = self.at();
            let structs = self.program.types.structs.len();
            let (ty, modifiers) = self.full_type()?;
            require!(
                self.function.is_none(),
                at,
                3000,
                "syntax error: a local variable cannot have annotations"
            );
            require!(
                structs == self.program.types.structs.len(),
                at,
                3000,
                "syntax error: an annotation cannot declare a type"
            );
            self.allow_only(modifiers, Modifiers::OF_TYPE, at, 3047, "annotations")?;
            loop {
                let id =
                    self.nested(|this| this.variable(ty, Storage::Annotation, modifiers, false))?;
                require!(
                    self.program[id].initializer.is_some(),
                    at,
                    3012,
                    "an annotation needs a value"
                );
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
