//! Constant buffers, raw and structured buffers, and counters.

use crate::Emit;
use crate::descriptors::{Declared, View};
use crate::objects::AtomicTarget;
use crate::sections::{put, result};
use dxshift_interface::{DescriptorKind, Register, Result, bail, ensure};
use dxshift_ir::view::{LoadRow, WordAccess};
use dxshift_ir::{Flags, Inst, Op, Scalar, Type, Value};
use spirv::{Capability, Decoration, Op as Spv, Scope, StorageClass};
use std::collections::BTreeMap;

impl Emit<'_> {
    /// A pointer to element `index` of a buffer.
    #[inline]
    fn element_pointer(&mut self, handle: Value, declared: &Declared, index: u32) -> u32 {
        let Declared { variable, element_pointer: ty, .. } = *declared;
        // The array is the only member of its block.
        let member = self.out.uint(0);
        let Some(descriptor) = self.descriptor_index(handle, declared) else {
            return result!(self, Spv::AccessChain, ty, variable, member, index);
        };
        let pointer = result!(self, Spv::AccessChain, ty, variable, descriptor, member, index);
        self.propagate_non_uniform(handle, pointer)
    }

    pub(crate) fn load_row(&mut self, inst: &Inst) -> Result<u32> {
        let LoadRow { handle, row } = inst.as_load_row();
        let resource = self.function[handle].resource();
        let (loaded, held) = match self.descriptors.push_block.member_of(resource) {
            Some(member) => (self.load_pushed_row(member, row), self.ty(Scalar::I32.times(4))),
            None => {
                let declared = self.declared(handle, View::Main)?;
                let row = self.id(row);
                let held = self.ty(declared.element);
                let pointer = self.element_pointer(handle, &declared, row);
                (result!(self, Spv::Load, held, pointer), held)
            }
        };
        let wanted = self.ty(inst.ty);
        Ok(self.retype(loaded, held, wanted))
    }

    /// A pointer to one word of a storage buffer or storage texel buffer, for an atomic.
    fn word_pointer(&mut self, handle: Value, declared: &Declared, index: u32) -> u32 {
        match declared.kind {
            DescriptorKind::StorageBuffer => self.element_pointer(handle, declared, index),
            _ => {
                let word = self.ty(Type::I32);
                self.texel_pointer(handle, declared, word, index)
            }
        }
    }

    #[inline]
    pub(crate) fn access_word(&mut self, value: Value, inst: &Inst) -> Result<u32> {
        let WordAccess { handle, index, value: stored, comparand } = inst.as_word_access();
        let word = if inst.op == Op::StoreWord { self.function[stored].ty } else { inst.ty };
        let is_texel = self.is_texel_buffer(handle);
        if is_texel && word != Type::I32 {
            return self.access_texel_pair(value, inst, word);
        }
        let view = if word == Type::I32 { View::Main } else { View::Words(word.scalar()) };
        let declared = self.declared(handle, view)?;
        let ty = self.ty(word);
        let index = self.id(index);
        match inst.op {
            Op::AtomicWord => {
                let pointer = self.word_pointer(handle, &declared, index);
                let target = AtomicTarget { pointer, scope: Scope::Device, is_signed: false };
                self.atomic(inst, target, stored, comparand)
            }
            Op::LoadWord if is_texel => Ok(self.load_texel_word(value, handle, index)),
            Op::LoadWord => {
                let pointer = self.element_pointer(handle, &declared, index);
                Ok(result!(self, Spv::Load, ty, pointer))
            }
            _ if is_texel => {
                put!(self.out.code, Spv::ImageWrite, self.id(handle), index, self.id(stored));
                Ok(0)
            }
            _ => {
                let pointer = self.element_pointer(handle, &declared, index);
                put!(self.out.code, Spv::Store, pointer, self.id(stored));
                Ok(0)
            }
        }
    }

    /// Of the handles of buffers, only those of texel buffers are loaded, and so have an id.
    #[inline]
    fn is_texel_buffer(&self, handle: Value) -> bool {
        self.ids[handle.index()] != 0
    }

    /// The size of a raw or structured buffer, in words.
    pub(crate) fn buffer_words(&mut self, handle: Value) -> Result<u32> {
        let declared = self.declared(handle, View::Main)?;
        let ty = self.ty(Type::I32);
        if self.is_texel_buffer(handle) {
            self.out.need(Capability::ImageQuery);
            return Ok(result!(self, Spv::ImageQuerySize, ty, self.id(handle)));
        }
        let block = self.descriptor_pointer(handle, &declared);
        Ok(result!(self, Spv::ArrayLength, ty, block, 0))
    }

    /// A 64-bit word of a texel buffer is two texels.
    fn access_texel_pair(&mut self, value: Value, inst: &Inst, word: Type) -> Result<u32> {
        if word.scalar() != Scalar::I64
            || inst.op == Op::AtomicWord
            || inst.flags().contains(Flags::SPARSE)
        {
            bail!(
                Unsupported,
                "a texel buffer of 32-bit words has no {} of {} bits",
                inst.op.name(),
                word.scalar().bits()
            );
        }
        let access = inst.as_word_access();
        let single = self.ty(Type::I32);
        let pair = Scalar::I32.times(2);
        let index = self.id(access.index);
        let low = result!(self, Spv::IAdd, single, index, index);
        let indices = [low, result!(self, Spv::IAdd, single, low, self.out.uint(1))];
        if inst.op == Op::LoadWord {
            let halves = self.construct(pair, |emit, half| {
                emit.load_texel_word(value, access.handle, indices[half])
            });
            return Ok(result!(self, Spv::Bitcast, self.ty(word), halves));
        }
        let halves = result!(self, Spv::Bitcast, self.ty(pair), self.id(access.value));
        for (half, index) in indices.into_iter().enumerate() {
            let stored = self.extract(halves, pair, half);
            put!(self.out.code, Spv::ImageWrite, self.id(access.handle), index, stored);
        }
        Ok(0)
    }

    fn load_texel_word(&mut self, access: Value, handle: Value, index: u32) -> u32 {
        let image = self.id(handle);
        let is_writable = self.module.resource(self.function, handle).is_writable();
        let op = if is_writable { Spv::ImageRead } else { Spv::ImageFetch };
        let texel = Scalar::I32.times(4);
        let ty = self.ty(texel);
        let loaded = self.read_image(access, op, ty, &[image, index]);
        self.extract(loaded, texel, 0)
    }

    /// The variable of a resource's counter, as one of OpenGL's atomic counters.
    fn atomic_counter(&mut self, index: usize, offsets: &BTreeMap<Register, u32>) -> Result<u32> {
        if let Some(&variable) = self.descriptors.atomic_counters.get(&index) {
            return Ok(variable);
        }
        let resource = &self.module.interface.resources[index];
        let descriptor = self.descriptor(index, View::Counter)?;
        let is_single = !resource.is_descriptor_array() && descriptor.element.is_none();
        ensure!(
            is_single,
            Unsupported,
            "the atomic counter of {} cannot be in an array",
            resource.register
        );
        let word = self.ty(Type::I32);
        let out = &mut self.out;
        let variable = out.variable(StorageClass::AtomicCounter, word, None);
        out.need(Capability::AtomicStorage);
        out.decorate_with(variable, Decoration::Binding, descriptor.slot.binding);
        out.decorate_with(
            variable,
            Decoration::Offset,
            offsets.get(&resource.register).copied().unwrap_or(0),
        );
        self.descriptors.atomic_counters.insert(index, variable);
        Ok(variable)
    }

    pub(crate) fn count(&mut self, inst: &Inst) -> Result<u32> {
        let handle = inst.as_on_resource().handle;
        let ty = self.ty(Type::I32);
        let zero = self.out.uint(0);
        let pointer = match &self.job.options.atomic_counters {
            Some(offsets) => self.atomic_counter(self.function[handle].resource(), offsets)?,
            None => {
                let declared = self.declared(handle, View::Counter)?;
                self.word_pointer(handle, &declared, zero)
            }
        };
        let scope = self.out.uint(Scope::Device as u32);
        if inst.op == Op::IncrementCounter {
            return Ok(result!(self, Spv::AtomicIIncrement, ty, pointer, scope, zero));
        }
        // SPIR-V gives the old value, but Direct3D's decrement gives the new one.
        let old = result!(self, Spv::AtomicIDecrement, ty, pointer, scope, zero);
        Ok(result!(self, Spv::ISub, ty, old, self.out.uint(1)))
    }
}
