//! What follows a name: a semantic, `register`, `packoffset` and annotations.

use super::Checker;
use super::types::allow_only;
use crate::code::Code;
use crate::fault::{Result, fail, require};
use crate::layout::{ROW, WORD};
use crate::literal;
use crate::symbol::Symbol;
use crate::syntax::{self, Declaration, Id, List, Modifiers, PackOffset, Subscripted, TypeName};
use crate::tree::{Decorations, Reservation, Semantic, Storage, VariableId};
use dxshift_interface::{Profile, Stage};

const MOST_RESERVATIONS: usize = 64;

/// The letter and the number of a register such as `t3`.
fn register(text: &str) -> Option<(u8, u32)> {
    let (letter, number) = text.split_at_checked(1)?;
    let number = if number.is_empty() { 0 } else { number.parse().ok()? };
    Some((letter.as_bytes()[0].to_ascii_lowercase(), number))
}

impl Checker<'_> {
    #[inline]
    pub(super) fn decorations(
        &mut self,
        stated: Option<Id<syntax::Decorations>>,
    ) -> Result<Option<Box<Decorations>>> {
        let Some(id) = stated else { return Ok(None) };
        let stated = &self.syntax[id];
        let mut decorations = Box::<Decorations>::default();
        decorations.semantic =
            stated.semantic.map(|name| Semantic { name: name.symbol, at: name.at });
        for register in &self.syntax[stated.registers] {
            let reservation = self.reservation(register, &decorations.reservations)?;
            decorations.reservations.push(reservation);
        }
        if let Some(offset) = stated.packed_at {
            decorations.packed_at = Some((offset.keyword, self.packed_offset(offset)?));
        }
        decorations.annotations = self.annotations(stated.annotations)?;
        Ok(Some(decorations))
    }

    /// For what is no member of a constant buffer.
    #[inline]
    pub(super) fn decorations_without_offset(
        &mut self,
        stated: Option<Id<syntax::Decorations>>,
    ) -> Result<Option<Box<Decorations>>> {
        if let Some(offset) = stated.and_then(|id| self.syntax[id].packed_at) {
            fail!(
                offset.keyword,
                StrayPackOffset,
                "packoffset is only allowed in a constant buffer"
            );
        }
        self.decorations(stated)
    }

    fn reservation(
        &mut self,
        stated: &syntax::Register,
        earlier: &[Reservation],
    ) -> Result<Reservation> {
        let at = stated.keyword;
        let mut reservation = Reservation {
            at,
            letter: 0,
            index: 0,
            space: 0,
            target: Symbol::NONE,
            applies: true,
            names_another_stage: false,
            is_exact: false,
        };
        if let Some(target) = stated.target {
            let text = self.name(target.name.symbol);
            let profile = text.parse::<Profile>().ok();
            let is_known = Stage::ALL[..6].iter().any(|stage| stage.prefix() == text)
                || profile.is_some_and(|profile| profile.model.major < 6);
            require!(is_known, at, RegisterTarget, "'{text}': invalid shader target/usage");
            let is_named = |own: Profile| own.stage.prefix() == text || Some(own) == profile;
            reservation.applies =
                self.register_offset(target)? == 0 && self.dialect.profile.is_some_and(is_named);
            reservation.names_another_stage =
                self.dialect.profile.is_some_and(|own| !text.starts_with(own.stage.prefix()));
            reservation.is_exact = profile.is_some();
            reservation.target = target.name.symbol;
        }
        let offset = self.register_offset(stated.register)?;
        let text = self.name(stated.register.name.symbol);
        let Some((letter, index)) = register(text) else {
            fail!(at, RegisterSyntax, "incorrect bind semantic '{text}'")
        };
        reservation.letter = letter;
        reservation.index = index.wrapping_add(offset);
        if let Some(space) = stated.space {
            let Some(space) = literal::space(self.name(space.symbol)) else {
                fail!(at, RegisterSyntax, "incorrect bind semantic")
            };
            reservation.space = space;
        }
        if self.dialect.has_resource_ranges {
            // There, FXC takes the first register whatever stage it names.
            reservation.applies = earlier.iter().all(|it| it.letter != letter);
        }
        require!(
            !self.is_in_function(),
            at,
            InvalidBinding,
            "only global variables can be bound to registers"
        );
        let conflicts = |it: &Reservation| {
            it.target == reservation.target && it.letter == letter && it.index != reservation.index
        };
        require!(
            !earlier.iter().any(conflicts) && earlier.len() < MOST_RESERVATIONS,
            at,
            ConflictingRegisters,
            "conflicting register semantics"
        );
        Ok(reservation)
    }

    fn register_offset(&mut self, word: Subscripted) -> Result<u32> {
        let Some(operand) = word.offset else { return Ok(0) };
        let Some(offset) = self.stated_integer(operand)? else {
            fail!(
                self.syntax[operand].at,
                InvalidBinding,
                "a register's offset must be a literal expression"
            )
        };
        Ok(offset as u32)
    }

    /// The offset in bytes.
    fn packed_offset(&mut self, stated: PackOffset) -> Result<u32> {
        let at = stated.row.at;
        let text = self.name(stated.row.symbol);
        let Some((b'c', row @ ..0x400_0000)) = register(text) else {
            fail!(at, PackOffsetPlace, "invalid packoffset location '{text}'")
        };
        let lane = match stated.lane.map(|lane| self.name(lane.symbol)) {
            None | Some("x" | "r") => 0,
            Some("y" | "g") => 1,
            Some("z" | "b") => 2,
            Some("w" | "a") => 3,
            Some(other) => {
                fail!(at, InvalidBinding, "register or offset bind {text}.{other} not valid")
            }
        };
        Ok(ROW * row + WORD * lane)
    }

    pub(super) fn annotations(&mut self, stated: List<Declaration>) -> Result<Vec<VariableId>> {
        let mut annotations = Vec::new();
        if stated.is_empty() {
            return Ok(annotations);
        }
        let depth = self.names.scopes.depth();
        self.names.scopes.open();
        let checked =
            self.syntax[stated].iter().try_for_each(|&it| self.annotation(it, &mut annotations));
        self.names.scopes.close_to(depth);
        checked.map(|()| annotations)
    }

    fn annotation(
        &mut self,
        declaration: Declaration,
        annotations: &mut Vec<VariableId>,
    ) -> Result<()> {
        let Declaration::Variables(ty, declarators) = declaration else { return Ok(()) };
        let at = self.syntax[ty].span.start;
        require!(
            !self.is_in_function(),
            at,
            Syntax,
            "syntax error: a local variable cannot have annotations"
        );
        let defines_type = matches!(self.syntax[ty].name, TypeName::Definition(_));
        require!(!defines_type, at, Syntax, "syntax error: an annotation cannot declare a type");
        let specified = self.full_type(ty)?;
        allow_only(
            specified.modifiers,
            Modifiers::OF_TYPE,
            at,
            Code::ForbiddenModifier,
            "annotations",
        )?;
        for declarator in &self.syntax[declarators] {
            let id = self.variable(specified, Storage::Annotation, declarator)?;
            require!(
                self.program[id].initializer.is_some(),
                at,
                MissingInitializer,
                "an annotation needs a value"
            );
            annotations.push(id);
        }
        Ok(())
    }
}
