//! The operands that name resources, and indices of all kinds.
//!
//! Until it is encoded, such an operand has the resource's place in the interface as its first
//! index, the element of a descriptor array as its second, and the row of a constant buffer as its
//! third.

use super::Emit;
use crate::File;
use dxshift_interface::{RegisterClass, Resource};
use dxshift_ir::{Flags, Inst, Lane, Value};
use dxshift_registers::{Cell, Fixed, Home, Source, Term, Vector, split_sum};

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
        self.s.words(lane.value())[lane.index()]
    }

    /// The two parts of a register's index.
    #[inline]
    pub(super) fn index(&mut self, index: Value) -> (u32, Option<Cell>) {
        let (computed, base) = split_sum(self.function, index);
        (base, computed.map(|lane| self.s.cell(self.term(lane))))
    }

    pub(super) fn resource(&self, handle: Value) -> &'a Resource {
        self.module.resource(self.function, handle)
    }

    fn descriptor(&mut self, handle: Value) -> Fixed {
        let (inst, file) = (&self.function[handle], file_of(self.resource(handle).register.class));
        let ((base, relative), is_non_uniform) =
            (self.index(inst.args[0]), inst.flags().contains(Flags::NON_UNIFORM));
        let fixed = Fixed {
            detail: if is_non_uniform { NON_UNIFORM } else { 0 },
            ..Fixed::new(file as u8)
        };
        fixed.indexed(inst.imm, None).indexed(base, relative)
    }

    pub(super) fn handle(&mut self, handle: Value) -> Home {
        let fixed = self.descriptor(handle);
        self.s.fixed(fixed)
    }

    /// A resource as the source whose swizzle picks the lanes of the result.
    pub(super) fn channels(&mut self, handle: Value) -> Source {
        Source::lanewise(Vector::register(self.handle(handle), 0, 4))
    }

    pub(super) fn load_row(&mut self, value: Value, inst: &Inst) {
        let (buffer, (base, relative)) = (self.descriptor(inst.args[0]), self.index(inst.args[1]));
        let row = Vector::register(self.s.fixed(buffer.indexed(base, relative)), 0, 4);
        self.s.define(value, &row);
    }
}
