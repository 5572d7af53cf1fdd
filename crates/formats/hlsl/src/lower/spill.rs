//! Structs of which only the arrays that a computed index reaches are in memory.
//!
//! Such a struct has variables for all its components, but those of the arrays count for nothing.

use super::place::{Place, Root};
use super::{Lower, Parts};
use crate::fault::Result;
use crate::tree::VariableId;
use crate::types::Type;
use dxshift_ir::{Lane, Space};
use std::ops::Range;

/// A struct with more such arrays goes to memory as a whole, which keeps the searches here short.
const MOST_ARRAYS: usize = 16;

/// An array within a struct.
#[derive(Clone, Copy)]
pub(super) struct Member {
    /// The components of the struct before it, and its own.
    start: usize,
    count: usize,
    ty: Type,
}

impl Member {
    fn components(&self) -> Range<usize> {
        self.start..self.start + self.count
    }

    fn holds(&self, other: &Self) -> bool {
        self.start <= other.start && other.components().end <= self.components().end
    }
}

impl Lower<'_> {
    /// Asks for another attempt in which `array`, a part of `owner`, is in memory.
    pub(super) fn mark_for_memory(&mut self, owner: VariableId, array: Place) {
        let is_struct = self.types.structure(self.program[owner].ty).is_some();
        let whole = self.t.places[owner.0 as usize];
        let start = whole.and_then(|whole| array.component.checked_sub(whole.component));
        // If the struct has its arrays in memory already, they were not enough.
        if let Some(start) = start
            && is_struct
            && !self.t.spills.contains_key(&owner)
        {
            let count = self.types.components(array.ty);
            let member = Member { start: start as usize, count, ty: array.ty };
            let members = self.t.marks.members_in_memory.entry(owner).or_default();
            if members.iter().any(|known| known.holds(&member)) {
                return;
            } else if members.len() < MOST_ARRAYS {
                return members.push(member);
            }
        }
        self.t.marks.in_memory.insert(owner);
    }

    /// Gives memory to the marked arrays of a struct.
    pub(super) fn spill_members(&mut self, id: VariableId) -> Result<()> {
        let Some(members) = self.t.marks.members_in_memory.get(&id).cloned() else { return Ok(()) };
        let mut spills = Vec::new();
        for (index, member) in members.iter().enumerate() {
            // No member is within an earlier one.
            if !members[index + 1..].iter().any(|later| later.holds(member)) {
                spills.push((*member, self.memory(id, member.ty, Space::Local)?));
            }
        }
        self.t.spills.insert(id, spills);
        Ok(())
    }

    fn spills_of(&self, place: &Place) -> &[(Member, Place)] {
        match (place.root, place.owner) {
            (Root::Variables(_), Some(owner)) => self.t.spills.get(&owner).map_or(&[], |it| it),
            _ => &[],
        }
    }

    /// The place in memory, if it lies within such an array.
    pub(super) fn spilled(&self, place: Place) -> Place {
        if self.t.spills.is_empty() || place.picks.is_some() {
            return place;
        }
        let count = self.types.components(place.ty);
        let own = Member { start: place.component as usize, count, ty: place.ty };
        match self.spills_of(&place).iter().find(|(member, _)| member.holds(&own)) {
            Some(&(member, memory)) => {
                let component = (own.start - member.start) as u32;
                Place { component, offset: component, ty: place.ty, ..memory }
            }
            None => place,
        }
    }

    /// Replaces those lanes of a place that are in memory.
    #[cold]
    pub(super) fn load_spilled(&mut self, place: Place, mut parts: Parts) -> Result<Parts> {
        for (member, memory) in self.spills_of(&place).to_vec() {
            if !place.positions(parts.len()).any(|at| member.components().contains(&at)) {
                continue;
            }
            let content = self.load(memory)?;
            for (position, lane) in place.positions(parts.len()).zip(&mut parts) {
                if member.components().contains(&position) {
                    *lane = content[position - member.start];
                }
            }
        }
        Ok(parts)
    }

    /// Stores those lanes of a place that are in memory.
    #[cold]
    pub(super) fn store_spilled(&mut self, place: Place, parts: &[Lane]) -> Result<()> {
        for (member, memory) in self.spills_of(&place).to_vec() {
            let within = || {
                let lanes = place.positions(parts.len()).zip(parts);
                lanes.filter(|(position, _)| member.components().contains(position))
            };
            let mut content = match within().count() {
                0 => continue,
                count if count < member.count => self.load(memory)?,
                count => Parts::from_elem(Lane::UNDEFINED, count),
            };
            for (position, &lane) in within() {
                content[position - member.start] = lane;
            }
            self.store(memory, &content)?;
        }
        Ok(())
    }
}
