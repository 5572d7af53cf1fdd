//! Arrays that are copies of what a constant buffer or a read-only buffer holds.
//!
//! A computed index into such a copy reads the buffer itself, so the copy needs no memory, and only
//! the parts that are used are loaded. It is the lanes that know where they came from, so it does
//! not matter through which variables, arguments and results they went.

use super::Lower;
use super::memory::Cell;
use super::place::{Place, Root};
use crate::fault::Result;
use crate::tree::VariableId;
use dxshift_ir::{Flags, Lane, Op, Value};

/// Where a lane was loaded from: the fields of a [`Place`] that decide that.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Original {
    root: Root,
    owner: Option<VariableId>,
    dynamic: Value,
    offset: u32,
}

impl Lower<'_> {
    /// Notes where the lanes of a struct or an array came from, if that cannot change.
    pub(super) fn note_copy(&mut self, place: &Place, cells: &[Cell], parts: &[Lane]) {
        let Place { root, owner, dynamic, .. } = *place;
        let is_constant = match root {
            Root::Uniform | Root::View(_) => true,
            Root::Buffer { handle, .. } => !self.b.code()[handle].flags().contains(Flags::MUTABLE),
            _ => false,
        };
        if is_constant {
            for &Cell { offset, position, .. } in cells {
                self.t.originals.insert(parts[position], Original { root, owner, dynamic, offset });
            }
        }
    }

    /// The array in a buffer that this one equals, lane for lane.
    pub(super) fn original_of(&mut self, array: Place) -> Result<Option<Place>> {
        let is_copy = matches!(array.root, Root::Values(_) | Root::Variables(_));
        if !is_copy || self.t.originals.is_empty() || self.types.content(array.ty).has_objects {
            return Ok(None);
        }
        let parts = self.load(array)?;
        let Some(&first) = parts.first().and_then(|lane| self.t.originals.get(lane)) else {
            return Ok(None);
        };
        let original = Place {
            offset: first.offset,
            dynamic: first.dynamic,
            ..Place::new(first.root, array.ty, first.owner)
        };
        let is_same = self.cells(&original, |_, _| Ok(()))?.iter().all(|cell| {
            let expected = Original { offset: cell.offset, ..first };
            self.t.originals.get(&parts[cell.position]) == Some(&expected)
        });
        Ok(is_same.then_some(original))
    }

    /// Changes an array in a structured buffer, and gives an index for it, such that an index past
    /// its end reads zeros as it would in the copy, and not the next member.
    pub(super) fn within_length(&mut self, array: &mut Place, index: Value, length: u32) -> Value {
        let Root::Buffer { element, .. } = &mut array.root else { return index };
        if !element.is_some() {
            return index;
        }
        let length = self.b.uint(length);
        let is_inside = self.order(Op::ULt, [index, length]);
        let missing = self.b.uint(u32::MAX);
        *element = self.b.select(is_inside, *element, missing);
        // An offset beyond the missing element could wrap around into the buffer.
        let first = self.b.uint(0);
        self.b.select(is_inside, index, first)
    }
}
