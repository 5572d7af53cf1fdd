//! What stands outside functions and structs.

use super::Checker;
use super::names::Meaning;
use crate::fault::{Result, require};
use crate::syntax::{self, Declaration, List, Modifiers, Name};
use crate::tree::{Buffer, Reservation, VariableId};

impl Checker<'_> {
    /// Checks the whole source. The errors are left in the faults.
    pub fn file(&mut self, declarations: List<Declaration>) -> Result<()> {
        self.globals(declarations)?;
        self.report_undefined_members();
        self.program.is_complete = true;
        Ok(())
    }

    fn globals(&mut self, declarations: List<Declaration>) -> Result<()> {
        for &declaration in &self.syntax[declarations] {
            self.recovering(|checker| checker.declaration(declaration, Modifiers::empty()))?;
        }
        Ok(())
    }

    /// Variables get the `further` modifiers too.
    pub(super) fn declaration(
        &mut self,
        declaration: Declaration,
        further: Modifiers,
    ) -> Result<()> {
        let syntax = self.syntax;
        match declaration {
            Declaration::Variables(ty, declarators) => self.variables(ty, declarators, further),
            Declaration::Typedef(ty, declarators) => self.typedef(ty, declarators),
            Declaration::Function(function) => self.function(&syntax[function]),
            Declaration::Buffer(buffer) => self.buffer(&syntax[buffer]),
            Declaration::Namespace(name, members) => self.namespace(name, members),
            Declaration::Technique(technique) => self.global_technique(&syntax[technique]),
            Declaration::Error(span) => {
                self.doubt_all(span);
                Ok(())
            }
        }
    }

    fn namespace(&mut self, name: Name, members: List<Declaration>) -> Result<()> {
        let scope = if let Some(Meaning::Namespace(known)) = self.own_meaning(name.symbol) {
            known
        } else {
            let new = self.new_scope(name.symbol, None);
            if let Err(fault) = self.declare(name, Meaning::Namespace(new)) {
                self.note(fault);
                self.declare_faulty(name.symbol);
            }
            new
        };
        self.names.scopes.enter(scope);
        self.globals(members)?;
        self.names.scopes.close();
        Ok(())
    }

    fn buffer(&mut self, buffer: &syntax::Buffer) -> Result<()> {
        let decorations = self.decorations_without_offset(buffer.decorations);
        let decorations = self.reported(decorations).unwrap_or_default();
        let id = self.program.add(Buffer {
            name: buffer.name.symbol,
            namespace: self.names.scopes.current(),
            at: buffer.name.at,
            is_texture: buffer.is_texture,
            modifiers: buffer.modifiers,
            decorations: *decorations.unwrap_or_default(),
            members: Vec::new(),
        });
        let outer = self.around.buffer.replace(id);
        self.globals(buffer.members)?;
        self.around.buffer = outer;

        let is_placed = |&member: &VariableId| {
            self.program[member].decorations.as_ref().is_some_and(|it| {
                let is_own = |it: &Reservation| {
                    matches!(it.letter, b't' | b's' | b'u') && it.applies && !it.names_another_stage
                };
                it.packed_at.is_some() || it.reservations.iter().any(is_own)
            })
        };
        let members = &self.program[id].members;
        require!(
            members.iter().all(is_placed) || !members.iter().any(is_placed),
            buffer.name.at,
            InvalidBinding,
            "cannot mix packoffset elements with nonpackoffset elements in a cbuffer"
        );
        Ok(())
    }
}
