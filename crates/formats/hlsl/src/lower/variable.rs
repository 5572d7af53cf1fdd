//! Where variables live.

use super::Lower;
use super::place::{Access, Place, Root};
use super::precision::Exactness;
use crate::fault::{Result, fail, require};
use crate::layout::Packing;
use crate::tree::{Storage, VariableId};
use crate::types::Type;
use dxshift_ir::{Lane, Object, Scalar, Space, Variable};

impl Lower<'_> {
    pub(super) fn bind(&mut self, id: VariableId, place: Place) -> Place {
        if self.t.places[id.0 as usize].replace(place).is_none() {
            self.t.placed.push(id);
        }
        place
    }

    #[inline]
    pub(super) fn variable(&mut self, id: VariableId) -> Result<Place> {
        if self.is_wide {
            return self.wide_variable(id);
        }
        self.t.places[id.0 as usize].map_or_else(|| self.first_use(id), Ok)
    }

    /// Whether a variable has one value, which literals decide.
    pub(super) fn is_fixed(&self, id: VariableId) -> bool {
        let variable = &self.program[id];
        let is_literal = variable.initializer.is_some_and(|value| self.program[value].is_constant);
        variable.is_constant
            || variable.storage == Storage::Static
                && !variable.is_written
                && is_literal
                && self.program.is_complete
    }

    /// Gives a place to a variable that needs no code at the start.
    #[cold]
    pub(super) fn first_use(&mut self, id: VariableId) -> Result<Place> {
        let variable = &self.program[id];
        let place = match (variable.storage, variable.initializer) {
            (_, Some(value)) if self.is_fixed(id) => {
                let parts = self.nested(|lower| lower.expression(value))?;
                if !parts.iter().all(|&lane| self.bits(lane).is_some() || lane == Lane::UNDEFINED) {
                    return Ok(self.hold(&parts, variable.ty, None));
                }
                self.t.constants.extend_from_slice(&parts);
                Place::new(
                    Root::Constants((self.t.constants.len() - parts.len()) as u32),
                    variable.ty,
                    Some(id),
                )
            }
            (Storage::Uniform, _) if !self.is_folding() => {
                Place::new(Root::Uniform, variable.ty, Some(id))
            }
            (Storage::Shared, _) if !self.is_folding() => self.shared(id)?,
            _ => fail!(
                self.at,
                Uninitialized,
                "variable '{}' is used before it has a value",
                self.name(variable.name)
            ),
        };
        Ok(self.bind(id, place))
    }

    fn shared(&mut self, id: VariableId) -> Result<Place> {
        if let Some(&known) = self.t.shared.get(&id) {
            return Ok(known);
        }
        let variable = &self.program[id];
        if self.model() < 50 {
            let threads: u32 = self.b.module.interface.execution.thread_group.iter().product();
            let is_per_thread = self.types.array(variable.ty).is_some()
                && self.types.innermost(variable.ty).1 == threads;
            require!(
                is_per_thread,
                variable.at,
                SharedLayout,
                "group-shared data for {} must be an array with one element for each thread",
                self.profile
            );
            require!(
                self.t.shared.is_empty(),
                variable.at,
                SeveralShared,
                "{} allows only one group-shared variable",
                self.profile
            );
        }
        let place = self.memory(id, variable.ty, Space::Shared)?;
        self.t.shared.insert(id, place);
        Ok(place)
    }

    /// An array of the module for a variable, or for a part of it that has the type `ty`.
    pub(super) fn memory(&mut self, id: VariableId, ty: Type, space: Space) -> Result<Place> {
        let variable = &self.program[id];
        let Some(element) = self.memory_element(ty, self.t.marks.by_lane.contains(&id)) else {
            fail!(
                variable.at,
                Unsupported,
                "an array in memory cannot hold resources, or doubles beside other types"
            )
        };
        let length = (self.types.components(ty) / element.lanes()) as u32;
        let object =
            self.b.declare_object(Object::new(self.name(variable.name), space, element, length));
        Ok(Place::new(Root::Memory(object), ty, Some(id)))
    }

    /// New variables of the builder for a type.
    pub(super) fn temporary(&mut self, ty: Type) -> Result<Variable> {
        let first = self.b.variable_mark();
        self.spend(self.types.components(ty))?;
        self.types.each_placed(ty, Packing::Components, (0, 0), &mut |leaf, _, _| {
            let (scalar, count) =
                leaf.numeric().map_or((Scalar::I32, 1), |it| (self.scalar(it.base), it.count()));
            self.b.declare(scalar, count);
            self.b.check()
        })?;
        Ok(first)
    }

    /// Gives a variable room that can be written.
    pub(super) fn allocate(&mut self, id: VariableId) -> Result<Place> {
        let ty = self.program[id].ty;
        let place = if self.t.marks.in_memory.contains(&id) {
            self.memory(id, ty, Space::Local)?
        } else {
            self.spill_members(id)?;
            Place::new(Root::Variables(self.temporary(ty)?), ty, Some(id))
        };
        Ok(self.bind(id, place))
    }

    /// Whether a variable keeps its first value, and so needs no room.
    pub(super) fn keeps_value(&self, id: VariableId) -> bool {
        let marks = &self.t.marks;
        !self.program[id].is_written
            && !marks.in_memory.contains(&id)
            && !marks.members_in_memory.contains_key(&id)
    }

    pub(super) fn define(&mut self, id: VariableId, parts: &[Lane]) -> Result<()> {
        if !self.keeps_value(id) {
            return self.allocate(id).and_then(|place| self.store(place, parts));
        }
        let place = self.hold(parts, self.program[id].ty, Some(id));
        self.note_content(place, parts);
        self.bind(id, place);
        Ok(())
    }

    pub(super) fn declare(&mut self, id: VariableId) -> Result<()> {
        let variable = &self.program[id];
        self.note_precise(variable.modifiers, Exactness::Some);
        let Some(value) = variable.initializer else { return self.allocate(id).map(drop) };
        if self.types.is_interface(variable.ty) {
            let place = self.place(value, Access::Read)?;
            self.bind(id, place);
            return Ok(());
        }
        // The initializer may name the variable itself.
        if variable.is_written {
            let place = self.allocate(id)?;
            return self.expression(value).and_then(|parts| self.store(place, &parts));
        }
        self.t.places[id.0 as usize] = None;
        self.expression(value).and_then(|parts| self.define(id, &parts))
    }

    /// Gives the statics, and the uniforms that are written, their first values.
    pub(super) fn start_globals(&mut self) -> Result<()> {
        for &id in &self.program.writable {
            let variable = &self.program[id];
            // The initializer of one that nothing reads may still change others.
            if !variable.is_referenced && self.written(variable.events)?.is_empty() {
                continue;
            }
            self.at = variable.at;
            match variable.storage {
                Storage::Uniform if variable.is_written => {
                    let parts = self.load(Place::new(Root::Uniform, variable.ty, Some(id)))?;
                    self.define(id, &parts)?;
                }
                Storage::Static if self.is_fixed(id) => {}
                Storage::Shared if self.profile.stage.has_thread_groups() => {
                    // Every thread stores the value.
                    if let Some(value) = variable.initializer.filter(|_| !self.is_fixed(id)) {
                        let parts = self.expression(value)?;
                        let place = self.variable(id)?;
                        self.store(place, &parts)?;
                    }
                }
                // In the other stages, `groupshared` is no more than `static`.
                Storage::Static | Storage::Shared if variable.initializer.is_some() => {
                    self.declare(id)?;
                }
                Storage::Static | Storage::Shared => {
                    let zeros = self.load(Place::new(Root::Nowhere, variable.ty, None))?;
                    self.define(id, &zeros)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
