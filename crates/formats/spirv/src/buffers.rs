//! Constant buffers, push constants, raw and structured buffers, and counters.

use crate::Emit;

use crate::descriptors::{Declared, View};
use crate::objects::AtomicTarget;
use crate::sections::{put, result};
use dxshift_interface::{
    DescriptorKind, PushConstants, Register, ResourceKind, Result, bail, ensure,
};
use dxshift_ir::{Flags, Inst, Op, Scalar, Type, Value};
use spirv::{Capability, Decoration, Op as Spv, Scope, StorageClass};
use std::collections::BTreeMap;

impl Emit<'_> {
    /// Makes each pushed constant buffer an array of words in the one push constant block.
    pub(crate) fn declare_push_constants(&mut self) -> Result<()> {
        if self.job.bindings.push_constants.is_empty() && self.job.bindings.remap.is_empty() {
            return Ok(());
        }
        let interface = &self.module.interface;
        let mut ranges = Vec::new();
        for (index, resource) in interface
            .resources
            .iter()
            .enumerate()
            .filter(|&(index, _)| !self.w.usage[index].is_empty())
        {
            let Some(&range) = self.job.bindings.push_range(interface.stage, resource.register)
            else {
                continue;
            };
            let (register, size) = (resource.register, range.size.unwrap_or(resource.size));
            let is_single =
                resource.kind == ResourceKind::ConstantBuffer && !resource.is_descriptor_array();
            ensure!(
                is_single,
                Options,
                "{register} is not a single constant buffer, so it cannot be pushed"
            );
            let is_aligned = size > 0
                && (range.offset | size).is_multiple_of(4)
                && range.offset.checked_add(size).is_some();
            ensure!(
                is_aligned,
                Options,
                "the push constants of {register} need an offset and a size in multiples of 4"
            );
            ranges.push((range.offset, size, index, PushConstants { size: Some(size), ..range }));
        }
        ranges.sort_by_key(|&(offset, ..)| offset);
        for [(offset, size, _, first), (next, _, _, second)] in ranges.array_windows() {
            ensure!(
                offset + size <= *next,
                Options,
                "the push constants of {} and {} overlap",
                first.register,
                second.register
            );
        }
        let mut offsets: Vec<_> =
            self.job.bindings.remap.iter().filter_map(|remap| remap.pushed_offset).collect();
        offsets.sort_unstable();
        offsets.dedup();
        for &offset in &offsets {
            let is_free = offset.is_multiple_of(4)
                && ranges.iter().all(|&(start, size, ..)| offset.wrapping_sub(start) >= size);
            ensure!(is_free, Options, "the push constant at {offset} is not a word of its own");
        }
        if ranges.is_empty() && offsets.is_empty() {
            return Ok(());
        }
        let out = &mut self.w.out;
        let (block, word, mut members) = (out.id(), out.ty(Type::I32), Vec::new());
        for (offset, size, index, range) in ranges {
            put!(
                out.decorations,
                Spv::MemberDecorate,
                block,
                members.len(),
                Decoration::Offset,
                offset
            );
            members.push(out.array(word, Some(size / 4), 4));
            self.w.descriptors.pushed.push((index, size / 4));
            self.placements.push_constants.push(range);
        }
        for &offset in &offsets {
            put!(
                out.decorations,
                Spv::MemberDecorate,
                block,
                members.len(),
                Decoration::Offset,
                offset
            );
            members.push(word);
        }
        self.w.descriptors.pushed_offsets = offsets;
        out.put_global(Spv::TypeStruct, &[&[block], &members]);
        out.decorate(block, Decoration::Block);
        self.w.descriptors.push_block = out.variable(StorageClass::PushConstant, block, None);
        Ok(())
    }

    /// The push constant at a byte offset that a remap names.
    pub(crate) fn load_pushed_offset(&mut self, offset: u32) -> u32 {
        let descriptors = &self.w.descriptors;
        let member = descriptors.pushed.len()
            + descriptors.pushed_offsets.partition_point(|&known| known < offset);
        let (block, word, member) =
            (descriptors.push_block, self.ty(Type::I32), self.w.out.uint(member as u32));
        let pointer_type = self.w.out.pointer(StorageClass::PushConstant, word);
        result!(self, Spv::Load, word, result!(self, Spv::AccessChain, pointer_type, block, member))
    }

    /// Words past the pushed size read as zero.
    fn load_pushed_row(&mut self, member: usize, row: Value) -> u32 {
        let (words, block) = (self.w.descriptors.pushed[member].1, self.w.descriptors.push_block);
        let (word, zero, member) =
            (self.ty(Type::I32), self.w.out.uint(0), self.w.out.uint(member as u32));
        let pointer_type = self.w.out.pointer(StorageClass::PushConstant, word);
        let load = |emit: &mut Self, index: u32| {
            result!(
                emit,
                Spv::Load,
                word,
                result!(emit, Spv::AccessChain, pointer_type, block, member, index)
            )
        };
        if let Some(row) = self.function.splat_bits(row) {
            return self.construct(Scalar::I32.times(4), |emit, lane| {
                match 4 * row + lane as u64 {
                    index if index < words.into() => {
                        let index = emit.w.out.uint(index as u32);
                        load(emit, index)
                    }
                    _ => zero,
                }
            });
        }
        let row = self.id(row);
        let first = result!(self, Spv::IMul, word, self.at_most(row, words), self.w.out.uint(4));
        self.construct(Scalar::I32.times(4), |emit, lane| {
            let index = result!(emit, Spv::IAdd, word, first, emit.w.out.uint(lane as u32));
            let is_inside =
                result!(emit, Spv::ULessThan, emit.ty(Type::BOOL), index, emit.w.out.uint(words));
            let index = emit.at_most(index, words - 1);
            result!(emit, Spv::Select, word, is_inside, load(emit, index), zero)
        })
    }

    /// A pointer to element `index` of a buffer.
    #[inline]
    fn element_pointer(&mut self, handle: Value, declared: &Declared, index: u32) -> u32 {
        let (pointer_type, member) = (declared.element_pointer, self.w.out.uint(0));
        match self.descriptor_index(handle, declared) {
            None => result!(self, Spv::AccessChain, pointer_type, declared.variable, member, index),
            Some(descriptor) => {
                let pointer = result!(
                    self,
                    Spv::AccessChain,
                    pointer_type,
                    declared.variable,
                    descriptor,
                    member,
                    index
                );
                self.propagate_non_uniform(handle, pointer)
            }
        }
    }

    pub(crate) fn load_row(&mut self, inst: &Inst) -> Result<u32> {
        let [handle, row, ..] = inst.args;
        let resource = self.function[handle].imm as usize;
        let (loaded, held) = match self
            .w
            .descriptors
            .pushed
            .iter()
            .position(|&(pushed, _)| pushed == resource)
        {
            Some(member) => (self.load_pushed_row(member, row), self.ty(Scalar::I32.times(4))),
            None => {
                let (declared, row) = (self.declared(handle, View::Main)?, self.id(row));
                let held = self.ty(declared.element);
                (result!(self, Spv::Load, held, self.element_pointer(handle, &declared, row)), held)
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
        let [handle, index, stored, comparand] = inst.args;
        let word = if inst.op == Op::StoreWord { self.function[stored].ty } else { inst.ty };
        let is_texel = self.w.ids[handle.index()] != 0;
        if is_texel && word != Type::I32 {
            return self.access_texel_pair(value, inst, word);
        }
        let declared = self.declared(
            handle,
            if word == Type::I32 { View::Main } else { View::Words(word.scalar()) },
        )?;
        let ty = self.ty(word);
        if inst.op == Op::BufferWords && !is_texel {
            return Ok(result!(
                self,
                Spv::ArrayLength,
                ty,
                self.descriptor_pointer(handle, &declared),
                0
            ));
        }
        let index = if index.is_some() { self.id(index) } else { 0 };
        match inst.op {
            Op::AtomicWord => {
                let pointer = self.word_pointer(handle, &declared, index);
                return self.atomic(
                    inst,
                    AtomicTarget { pointer, scope: Scope::Device, is_signed: false },
                    stored,
                    comparand,
                );
            }
            _ if is_texel => {
                let stored = if inst.op == Op::StoreWord { self.id(stored) } else { 0 };
                return Ok(self.access_texel_word(value, inst, index, stored));
            }
            Op::LoadWord => {
                return Ok(result!(
                    self,
                    Spv::Load,
                    ty,
                    self.element_pointer(handle, &declared, index)
                ));
            }
            _ => put!(
                self.w.out.code,
                Spv::Store,
                self.element_pointer(handle, &declared, index),
                self.id(stored)
            ),
        }
        Ok(0)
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
        let (single, pair, index) =
            (self.ty(Type::I32), Scalar::I32.times(2), self.id(inst.args[1]));
        let low = result!(self, Spv::IAdd, single, index, index);
        let indices = [low, result!(self, Spv::IAdd, single, low, self.w.out.uint(1))];
        if inst.op == Op::LoadWord {
            let halves = self.construct(pair, |emit, half| {
                emit.access_texel_word(value, inst, indices[half], 0)
            });
            return Ok(result!(self, Spv::Bitcast, self.ty(word), halves));
        }
        let halves = result!(self, Spv::Bitcast, self.ty(pair), self.id(inst.args[2]));
        for (half, index) in indices.into_iter().enumerate() {
            let stored = self.extract(halves, pair, half);
            self.access_texel_word(value, inst, index, stored);
        }
        Ok(0)
    }

    fn access_texel_word(&mut self, value: Value, inst: &Inst, index: u32, stored: u32) -> u32 {
        let (image, texel) = (self.id(inst.args[0]), Scalar::I32.times(4));
        match inst.op {
            Op::LoadWord => {
                let is_writable = self.module.resource(self.function, inst.args[0]).is_writable();
                let (op, ty) =
                    (if is_writable { Spv::ImageRead } else { Spv::ImageFetch }, self.ty(texel));
                let loaded = self.read_image(value, op, ty, &[image, index]);
                self.extract(loaded, texel, 0)
            }
            Op::StoreWord => {
                put!(self.w.out.code, Spv::ImageWrite, image, index, stored);
                0
            }
            _ => {
                self.w.out.need(Capability::ImageQuery);
                result!(self, Spv::ImageQuerySize, self.ty(Type::I32), image)
            }
        }
    }

    fn atomic_counter(&mut self, index: usize, offsets: &BTreeMap<Register, u32>) -> Result<u32> {
        if let Some(&(_, variable)) =
            self.w.descriptors.atomic_counters.iter().find(|known| known.0 == index)
        {
            return Ok(variable);
        }
        let (resource, descriptor) =
            (&self.module.interface.resources[index], self.descriptor(index, View::Counter)?);
        let is_single = !resource.is_descriptor_array() && descriptor.element.is_none();
        ensure!(
            is_single,
            Unsupported,
            "the atomic counter of {} cannot be in an array",
            resource.register
        );
        let (word, out) = (self.ty(Type::I32), &mut self.w.out);
        let variable = out.variable(StorageClass::AtomicCounter, word, None);
        out.need(Capability::AtomicStorage);
        out.decorate_with(variable, Decoration::Binding, descriptor.slot.binding);
        out.decorate_with(
            variable,
            Decoration::Offset,
            offsets.get(&resource.register).copied().unwrap_or(0),
        );
        self.w.descriptors.atomic_counters.push((index, variable));
        Ok(variable)
    }

    pub(crate) fn count(&mut self, inst: &Inst) -> Result<u32> {
        let (handle, ty, zero) = (inst.args[0], self.ty(Type::I32), self.w.out.uint(0));
        let pointer = match &self.job.options.atomic_counters {
            Some(offsets) => self.atomic_counter(self.function[handle].imm as usize, offsets)?,
            None => self
                .declared(handle, View::Counter)
                .map(|declared| self.word_pointer(handle, &declared, zero))?,
        };
        let scope = self.w.out.uint(Scope::Device as u32);
        if inst.op == Op::IncrementCounter {
            return Ok(result!(self, Spv::AtomicIIncrement, ty, pointer, scope, zero));
        }
        let old = result!(self, Spv::AtomicIDecrement, ty, pointer, scope, zero);
        Ok(result!(self, Spv::ISub, ty, old, self.w.out.uint(1)))
    }
}
