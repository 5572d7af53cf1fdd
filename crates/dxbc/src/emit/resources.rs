//! The operands that name resources, and indices of all kinds.
//!
//! Until it is encoded, such an operand has the resource's place in the interface as its first index,
//! the element of a descriptor array as its second, and the row of a constant buffer as its third.

use super::Emit;
use crate::File;
use dxshift_interface::{RegisterClass, Resource};
use dxshift_ir::{Flags, Inst, Lane, Op, Value};
use dxshift_registers::{Cell, Fixed, Home, Source, Term, Vector};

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
    /// An integer as something computed, if anything, and a constant that is added to it.
    pub(super) fn split_sum(&self, index: Value) -> (Option<Lane>, u32) {
        split_sum(self.function, index)
    }

    pub(super) fn term(&self, lane: Lane) -> Term {
        self.s.words(lane.value())[lane.index()]
    }

    /// The two parts of a register's index.
    #[inline]
    pub(super) fn index(&mut self, index: Value) -> (u32, Option<Cell>) {
        let (computed, base) = self.split_sum(index);
        (base, computed.map(|lane| self.s.cell(self.term(lane))))
    }

    pub(super) fn resource(&self, handle: Value) -> &'a Resource {
        self.module.resource(self.function, handle)
    }

    fn descriptor(&mut self, handle: Value) -> Fixed {
        let (inst, file) = (&self.function[handle], file_of(self.resource(handle).register.class));
        let ((base, relative), is_non_uniform) = (self.index(inst.args[0]), inst.flags.contains(Flags::NON_UNIFORM));
        let fixed = Fixed { detail: if is_non_uniform { NON_UNIFORM } else { 0 }, ..Fixed::new(file as u8) };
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

/// See [`Emit::split_sum`]. A negative constant stays in the computed part, as an index cannot hold one.
#[inline]
pub(super) fn split_sum(function: &dxshift_ir::Function, index: Value) -> (Option<Lane>, u32) {
    let lane = function.lane(index, 0);
    let inst = &function[lane.value()];
    match inst.op {
        Op::Const | Op::Nop => (None, inst.bits() as u32),
        Op::IAdd => match function.lane_bits(inst.args[1], lane.index()).and_then(|bits| u16::try_from(bits).ok()) {
            Some(base) => (Some(function.lane(inst.args[0], lane.index())), base.into()),
            None => (Some(lane), 0),
        },
        _ => (Some(lane), 0),
    }
}
