//! The one block of push constants.
//!
//! Its first members are the pushed constant buffers, each an array of words. After them come
//! single words, which hold the offsets of descriptors in their arrays.

use crate::Emit;
use crate::sections::{put, result};
use dxshift_interface::{PushConstants, ResourceKind, Result, ensure};
use dxshift_ir::{Scalar, Type, Value};
use spirv::{Decoration, Op as Spv, StorageClass};

/// A constant buffer that is a member of the block.
pub(crate) struct PushedBuffer {
    /// Its place in the interface.
    resource: usize,
    range: PushConstants,
    bytes: u32,
}

#[derive(Default)]
pub(crate) struct PushBlock {
    variable: u32,
    /// Both lists are in the order of their offsets.
    buffers: Vec<PushedBuffer>,
    word_offsets: Vec<u32>,
}

impl PushBlock {
    pub fn reset(&mut self) {
        self.buffers.clear();
        self.word_offsets.clear();
    }

    /// The member that holds a resource, if it is pushed.
    pub fn member_of(&self, resource: usize) -> Option<usize> {
        self.buffers.iter().position(|buffer| buffer.resource == resource)
    }
}

impl Emit<'_> {
    pub(crate) fn declare_push_constants(&mut self) -> Result<()> {
        if self.job.bindings.push_constants.is_empty() && self.job.bindings.remap.is_empty() {
            return Ok(());
        }
        let buffers = self.pushed_buffers()?;
        let word_offsets = self.pushed_word_offsets(&buffers)?;
        if buffers.is_empty() && word_offsets.is_empty() {
            return Ok(());
        }
        let out = &mut self.out;
        let block = out.id();
        let word = out.ty(Type::I32);
        let mut members = Vec::new();
        for buffer in &buffers {
            members.push(out.array(word, Some(buffer.bytes / 4), 4));
            let placed = PushConstants { size: Some(buffer.bytes), ..buffer.range };
            self.placements.push_constants.push(placed);
        }
        members.resize(buffers.len() + word_offsets.len(), word);
        let offsets = buffers.iter().map(|buffer| &buffer.range.offset).chain(&word_offsets);
        for (member, &offset) in offsets.enumerate() {
            put!(out.decorations, Spv::MemberDecorate, block, member, Decoration::Offset, offset);
        }
        out.put_global(Spv::TypeStruct, &[&[block], &members]);
        out.decorate(block, Decoration::Block);
        let variable = out.variable(StorageClass::PushConstant, block, None);
        self.descriptors.push_block = PushBlock { variable, buffers, word_offsets };
        Ok(())
    }

    /// The buffers that the code uses and the bindings push.
    fn pushed_buffers(&self) -> Result<Vec<PushedBuffer>> {
        let interface = &self.module.interface;
        let mut buffers = Vec::new();
        for (index, resource) in interface.resources.iter().enumerate() {
            if self.usage[index].is_empty() {
                continue;
            }
            let register = resource.register;
            let Some(&range) = self.job.bindings.push_range(interface.stage, register) else {
                continue;
            };
            let is_single =
                resource.kind == ResourceKind::ConstantBuffer && !resource.is_descriptor_array();
            ensure!(
                is_single,
                Options,
                "{register} is not a single constant buffer, so it cannot be pushed"
            );
            let bytes = range.size.unwrap_or(resource.size);
            let is_aligned = range.offset.is_multiple_of(4) && bytes.is_multiple_of(4);
            ensure!(
                is_aligned && bytes > 0 && range.offset.checked_add(bytes).is_some(),
                Options,
                "the push constants of {register} need an offset and a size in multiples of 4"
            );
            buffers.push(PushedBuffer { resource: index, range, bytes });
        }
        buffers.sort_by_key(|buffer| buffer.range.offset);
        for [first, second] in buffers.array_windows() {
            ensure!(
                first.range.offset + first.bytes <= second.range.offset,
                Options,
                "the push constants of {} and {} overlap",
                first.range.register,
                second.range.register
            );
        }
        Ok(buffers)
    }

    /// The byte offsets of the words that remaps name.
    fn pushed_word_offsets(&self, buffers: &[PushedBuffer]) -> Result<Vec<u32>> {
        let mut offsets: Vec<_> =
            self.job.bindings.remap.iter().filter_map(|remap| remap.pushed_offset).collect();
        offsets.sort_unstable();
        offsets.dedup();
        for offset in &offsets {
            let is_taken = buffers.iter().any(|buffer| {
                (buffer.range.offset..buffer.range.offset + buffer.bytes).contains(offset)
            });
            ensure!(
                offset.is_multiple_of(4) && !is_taken,
                Options,
                "the push constant at {offset} is not a word of its own"
            );
        }
        Ok(offsets)
    }

    /// The push constant at a byte offset that a remap names.
    pub(crate) fn load_pushed_offset(&mut self, offset: u32) -> u32 {
        let block = &self.descriptors.push_block;
        let member =
            block.buffers.len() + block.word_offsets.partition_point(|&known| known < offset);
        let variable = block.variable;
        let word = self.ty(Type::I32);
        let member = self.out.uint(member as u32);
        let pointer_type = self.out.pointer(StorageClass::PushConstant, word);
        let pointer = result!(self, Spv::AccessChain, pointer_type, variable, member);
        result!(self, Spv::Load, word, pointer)
    }

    /// Words past the pushed size read as zero.
    pub(crate) fn load_pushed_row(&mut self, member: usize, row: Value) -> u32 {
        let variable = self.descriptors.push_block.variable;
        let words = self.descriptors.push_block.buffers[member].bytes / 4;
        let word = self.ty(Type::I32);
        let zero = self.out.uint(0);
        let member = self.out.uint(member as u32);
        let pointer_type = self.out.pointer(StorageClass::PushConstant, word);
        let load = |emit: &mut Self, index: u32| {
            let pointer = result!(emit, Spv::AccessChain, pointer_type, variable, member, index);
            result!(emit, Spv::Load, word, pointer)
        };
        if let Some(row) = self.function.splat_bits(row) {
            return self.construct(Scalar::I32.times(4), |emit, lane| {
                let index = 4 * row + lane as u64;
                if index >= words.into() {
                    return zero;
                }
                let index = emit.out.uint(index as u32);
                load(emit, index)
            });
        }
        // The row is limited first, so that the product cannot wrap around.
        let row = self.id(row);
        let first = result!(self, Spv::IMul, word, self.at_most(row, words), self.out.uint(4));
        self.construct(Scalar::I32.times(4), |emit, lane| {
            let index = result!(emit, Spv::IAdd, word, first, emit.out.uint(lane as u32));
            let is_inside =
                result!(emit, Spv::ULessThan, emit.ty(Type::BOOL), index, emit.out.uint(words));
            let index = emit.at_most(index, words - 1);
            result!(emit, Spv::Select, word, is_inside, load(emit, index), zero)
        })
    }
}
