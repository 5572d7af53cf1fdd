//! The way from a handle to its descriptor, which may be one of an array.

use crate::descriptors::{Declared, View};
use crate::sections::result;
use crate::{Emit, Vulkan};
use dxshift_interface::{DescriptorKind as Kind, Result};
use dxshift_ir::{Flags, Type, Usage, Value};
use spirv::{Capability, Decoration, Op};

impl Emit<'_> {
    pub(crate) fn need_indexing(&mut self, capability: Capability) {
        self.out.need_extended(capability, "SPV_EXT_descriptor_indexing", Some(Vulkan::V1_2));
    }

    /// Marks the result `id` as differing between invocations, if the handle does.
    #[inline]
    pub(crate) fn propagate_non_uniform(&mut self, handle: Value, id: u32) -> u32 {
        if self.function[handle].flags().contains(Flags::NON_UNIFORM) {
            self.out.decorate(id, Decoration::NonUniform);
        }
        id
    }

    /// The index of a handle's descriptor, if its variable is an array.
    #[inline]
    pub(crate) fn descriptor_index(&mut self, handle: Value, declared: &Declared) -> Option<u32> {
        declared.first_element.map(|first| self.index_descriptor_array(handle, declared, first))
    }

    fn index_descriptor_array(&mut self, handle: Value, declared: &Declared, first: u32) -> u32 {
        let inst = &self.function[handle];
        let index = inst.as_handle().index;
        let known = if index.is_some() { self.function.splat_bits(index) } else { Some(0) };
        if let Some(known) = known
            && declared.pushed_offset.is_none()
        {
            return self.out.uint(first.wrapping_add(known as u32));
        }
        self.need_computed_index(declared.kind, inst.flags().contains(Flags::NON_UNIFORM));
        let mut index = self.id_or_zero(index);
        let first = if first != 0 { Some(self.out.uint(first)) } else { None };
        let pushed = declared.pushed_offset.map(|offset| self.load_pushed_offset(offset));
        for term in [first, pushed].into_iter().flatten() {
            index = result!(self, Op::IAdd, self.ty(Type::I32), index, term);
        }
        index
    }

    /// Vulkan has a capability for each kind of descriptor whose array takes a computed index.
    fn need_computed_index(&mut self, kind: Kind, is_non_uniform: bool) {
        use Capability::*;
        let (dynamic, non_uniform) = match kind {
            Kind::UniformBuffer => {
                (UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing)
            }
            Kind::StorageBuffer => {
                (StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing)
            }
            Kind::StorageImage => {
                (StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing)
            }
            Kind::UniformTexelBuffer => {
                (UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing)
            }
            Kind::StorageTexelBuffer => {
                (StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing)
            }
            _ => (SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing),
        };
        match kind {
            Kind::AccelerationStructure => {}
            Kind::UniformTexelBuffer | Kind::StorageTexelBuffer => self.need_indexing(dynamic),
            _ => self.out.need(dynamic),
        }
        if is_non_uniform {
            self.need_indexing(ShaderNonUniform);
            self.need_indexing(non_uniform);
        }
    }

    /// A pointer to a handle's descriptor.
    pub(crate) fn descriptor_pointer(&mut self, handle: Value, declared: &Declared) -> u32 {
        let Some(index) = self.descriptor_index(handle, declared) else { return declared.variable };
        let pointer_type = self.out.pointer(declared.class, declared.ty);
        let pointer = result!(self, Op::AccessChain, pointer_type, declared.variable, index);
        self.propagate_non_uniform(handle, pointer)
    }

    /// The image or sampler that a handle names in one view.
    pub(crate) fn load_view(&mut self, handle: Value, declared: &Declared) -> u32 {
        let loaded =
            result!(self, Op::Load, declared.ty, self.descriptor_pointer(handle, declared));
        self.propagate_non_uniform(handle, loaded)
    }

    /// Loads an image or sampler once for all uses of its handle. Other handles need no code.
    pub(crate) fn load_descriptor(&mut self, handle: Value) -> Result<u32> {
        let index = self.function[handle].resource();
        let resource = self.module.resource(self.function, handle);
        let is_loaded = match self.descriptor_kind(index, View::Main) {
            Kind::UniformBuffer | Kind::StorageBuffer => false,
            // Whether a sampler is combined depends on the texture of each use.
            Kind::Sampler => {
                !self.job.bindings.combine_samplers && self.job.bindings.combined.is_empty()
            }
            _ => !self.is_combined(resource) && self.usage[index] != Usage::COUNTER,
        };
        if !is_loaded {
            return Ok(0);
        }
        let declared = self.declared(handle, View::Main)?;
        Ok(self.load_view(handle, &declared))
    }
}
