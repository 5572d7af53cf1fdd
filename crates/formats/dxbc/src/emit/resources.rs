//! The operands that name resources, and indices of all kinds.
//!
//! Until it is encoded, such an operand has the resource's place in the interface as its first
//! index, the element of a descriptor array as its second, and the row of a constant buffer as its
//! third.

use super::Emit;
use crate::File;
use dxshift_interface::{RegisterClass, Resource};
use dxshift_ir::view::LoadRow;
use dxshift_ir::{Flags, Inst, Lane, Value};
use dxshift_registers::{Cell, Fixed, Home, Source, Term, Vector, split_sum};

/// The positions of those three indices.
pub(super) const PLACE: usize = 0;
pub(super) const ELEMENT: usize = 1;
pub(super) const ROW: usize = 2;

/// The [`Fixed::detail`] of an element of a descriptor array that may differ between invocations.
pub(super) const NON_UNIFORM: u8 = 0x80;

pub(super) fn file_of(class: RegisterClass) -> File {
    match class {
        RegisterClass::ConstantBuffer => File::ConstantBuffer,
        RegisterClass::Sampler => File::Sampler,
        RegisterClass::ShaderResource => File::Resource,
        _ => File::UnorderedAccess,
    }
}

impl<'a> Emit<'a> {
    pub(super) fn term(&self, lane: Lane) -> Term {
        self.selector.words(lane.value())[lane.index()]
    }

    /// Where a scalar is. An absent one reads as zero.
    pub(super) fn first_term(&self, value: Value) -> Term {
        self.selector.words(value)[0]
    }

    /// The two parts of a register's index.
    #[inline]
    pub(super) fn index(&mut self, index: Value) -> (u32, Option<Cell>) {
        let (computed, base) = split_sum(self.function, index);
        (base, computed.map(|lane| self.selector.cell(self.term(lane))))
    }

    pub(super) fn resource(&self, handle: Value) -> &'a Resource {
        self.module.resource(self.function, handle)
    }

    fn descriptor(&mut self, handle: Value) -> Fixed {
        let inst = &self.function[handle];
        let mut fixed = Fixed::new(file_of(self.resource(handle).register.class) as u8);
        if inst.flags().contains(Flags::NON_UNIFORM) {
            fixed.detail = NON_UNIFORM;
        }
        let (base, relative) = self.index(inst.as_handle().index);
        fixed.indexed(inst.resource() as u32, None).indexed(base, relative)
    }

    pub(super) fn handle(&mut self, handle: Value) -> Home {
        let fixed = self.descriptor(handle);
        self.selector.fixed(fixed)
    }

    /// A resource as the source whose swizzle picks the lanes of the result.
    pub(super) fn channels(&mut self, handle: Value) -> Source {
        Source::lanewise(Vector::register(self.handle(handle), 0, 4))
    }

    pub(super) fn load_row(&mut self, value: Value, inst: &Inst) {
        let LoadRow { handle, row } = inst.as_load_row();
        let buffer = self.descriptor(handle);
        let (base, relative) = self.index(row);
        let row = Vector::register(self.selector.fixed(buffer.indexed(base, relative)), 0, 4);
        self.selector.define(value, &row);
    }
}
