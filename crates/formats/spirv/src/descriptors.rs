//! The variables of resources, and the choice of one element from an array of them.

use crate::sections::result;
use crate::{Emit, Vulkan};
use dxshift_interface::{
    ComponentType, Descriptor, DescriptorKind as Kind, Placement, Register, RegisterClass,
    Resource, ResourceKind, Result, Slot, TexelFormat, ensure, format_name,
};
use dxshift_ir::{Flags, Module, Scalar, Type, Usage, Value};
use foldhash::HashMap;
use spirv::{Capability, Decoration, Op, StorageClass};

/// The rows of the largest constant buffer.
const BUFFER_ROWS: u32 = 4096;

/// One of the variables that a resource can have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum View {
    Main,
    Counter,
    /// The same buffer as an array of integers that are not 32 bits wide.
    Words(Scalar),
    /// The texture combined with the sampler at this place in the interface, or with none.
    Combined(Option<usize>),
}

#[derive(Clone, Copy)]
pub(crate) struct Declared {
    pub variable: u32,
    pub kind: Kind,
    pub class: StorageClass,
    /// The type of one descriptor, and the image type within it if it has one.
    pub ty: u32,
    pub image: u32,
    /// The element of a buffer's array, and the type of a pointer to it.
    pub element: Type,
    pub element_pointer: u32,
    /// What to add to a handle's index, if the variable is an array of descriptors.
    pub first_element: Option<u32>,
    /// The byte offset of a push constant to add too.
    pub pushed_offset: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Descriptors {
    main: Vec<Option<Declared>>,
    others: HashMap<(usize, View), Declared>,
    /// The variables that the shader both reads and writes.
    exchanged: Vec<u32>,
    /// The variables of the writable resources, each with its slot.
    written: Vec<(Slot, u32)>,
    /// For each constant buffer in push constants: its place in the interface and its words.
    pub pushed: Vec<(usize, u32)>,
    pub push_block: u32,
    /// The byte offsets of the further members of that block, which hold the offsets of
    /// descriptors.
    pub pushed_offsets: Vec<u32>,
    /// OpenGL's counters, by their resources.
    pub atomic_counters: Vec<(usize, u32)>,
    /// Slots of samplers that further pairs of one texture have taken.
    spare_slots: u32,
    /// Textures whose own slot a pair has taken.
    paired: Vec<bool>,
    /// The last `OpSampledImage`: its block, its two handles and its id.
    pub last_sampled: (u32, Value, Value, u32),
    /// The residency code of each sparse access.
    pub residency: Vec<(Value, u32)>,
}

impl Descriptors {
    pub fn reset(&mut self, module: &Module) {
        self.main.clear();
        self.main.resize(module.interface.resources.len(), None);
        self.paired.clear();
        self.paired.resize(module.interface.resources.len(), false);
        self.others.clear();
        self.exchanged.clear();
        self.written.clear();
        self.pushed.clear();
        self.pushed_offsets.clear();
        self.atomic_counters.clear();
        self.residency.clear();
        (self.spare_slots, self.last_sampled) = Default::default();
    }
}

impl Emit<'_> {
    /// The variable for one view of the resource that a handle names.
    #[inline]
    pub(crate) fn declared(&mut self, handle: Value, view: View) -> Result<Declared> {
        let index = self.function[handle].imm as usize;
        match self.w.descriptors.main[index] {
            Some(declared) if view == View::Main => Ok(declared),
            _ => self.find_or_declare(index, view),
        }
    }

    #[inline(never)]
    fn find_or_declare(&mut self, index: usize, view: View) -> Result<Declared> {
        if view == View::Main {
            let declared = self.declare(index, view)?;
            return Ok(*self.w.descriptors.main[index].insert(declared));
        }
        if let Some(&declared) = self.w.descriptors.others.get(&(index, view)) {
            return Ok(declared);
        }
        let declared = self.declare(index, view)?;
        self.w.descriptors.others.insert((index, view), declared);
        Ok(declared)
    }

    pub(crate) fn is_combined(&self, resource: &Resource) -> bool {
        resource.kind.is_texture()
            && !resource.is_writable()
            && !resource.heap
            && self.job.bindings.combines(resource.register)
    }

    fn descriptor_kind(&self, index: usize, view: View) -> Kind {
        let (resource, buffers) =
            (&self.module.interface.resources[index], self.job.bindings.buffers);
        // Only an image can report whether its tiles are mapped.
        let is_texel = buffers.is_texel(resource.register.class)
            || self.w.usage[index].contains(Usage::SPARSE);
        match (view, resource.kind, resource.is_writable()) {
            (View::Counter, ..) if buffers.is_texel(RegisterClass::Counter) => {
                Kind::StorageTexelBuffer
            }
            (View::Counter | View::Words(_), ..) => Kind::StorageBuffer,
            (View::Combined(_), ..) => Kind::CombinedImageSampler,
            (_, ResourceKind::ConstantBuffer, _) => Kind::UniformBuffer,
            (_, ResourceKind::Sampler, _) => Kind::Sampler,
            (_, ResourceKind::AccelerationStructure, _) => Kind::AccelerationStructure,
            (_, kind, _) if kind.has_bytes() && !is_texel => Kind::StorageBuffer,
            (_, kind, true) => {
                if kind.is_texture() {
                    Kind::StorageImage
                } else {
                    Kind::StorageTexelBuffer
                }
            }
            (_, kind, false) => {
                if kind.is_texture() {
                    Kind::SampledImage
                } else {
                    Kind::UniformTexelBuffer
                }
            }
        }
    }

    pub(crate) fn descriptor(&mut self, index: usize, view: View) -> Result<Descriptor> {
        let (interface, bindings) = (&self.module.interface, self.job.bindings);
        let register = interface.resources[index].register;
        let View::Combined(sampler) = view else {
            let register = if view == View::Counter { register.counter() } else { register };
            if interface.resources[index].heap {
                return Ok(bindings.resolve_heap(
                    interface.stage,
                    register,
                    self.descriptor_kind(index, view),
                ));
            }
            return bindings.resolve(interface.stage, register);
        };
        let sampler = sampler.map(|sampler| interface.resources[sampler].register);
        if let Some(pair) = bindings
            .combined
            .iter()
            .find(|pair| (pair.texture, pair.sampler) == (register, sampler))
        {
            return Ok(Slot { set: pair.set, binding: pair.binding }.into());
        }
        if !std::mem::replace(&mut self.w.descriptors.paired[index], true) {
            return bindings.resolve(interface.stage, register);
        }
        ensure!(
            bindings.combine_samplers,
            Options,
            "{register} needs a slot for each sampler that it is used with"
        );
        self.w.descriptors.spare_slots += 1;
        bindings.resolve(
            interface.stage,
            Register::new(RegisterClass::Sampler, self.w.descriptors.spare_slots - 1),
        )
    }

    /// The format that a storage image or texel buffer is declared with.
    fn format(&self, index: usize, is_words: bool) -> Result<Option<TexelFormat>> {
        let (interface, usage) = (&self.module.interface, self.w.usage[index]);
        let resource = &interface.resources[index];
        if is_words {
            return Ok(Some(TexelFormat::R32Uint));
        }
        if Scalar::from(resource.component) == Scalar::I64 {
            return Ok(None);
        }
        let single = TexelFormat::single(resource.component);
        if let Some(format) =
            self.job.bindings.formats.get(&resource.register).copied().or(resource.format)
        {
            let fits = format.component() == single.component()
                && (format == single || !usage.contains(Usage::ATOMIC));
            ensure!(
                fits,
                Options,
                "the format {format} does not fit how {} is declared and used",
                resource.register
            );
            return Ok(Some(format));
        }
        Ok(usage.contains(Usage::ATOMIC).then_some(single))
    }

    fn declare(&mut self, index: usize, view: View) -> Result<Declared> {
        let (resource, usage) = (&self.module.interface.resources[index], self.w.usage[index]);
        let (kind, descriptor) = (self.descriptor_kind(index, view), self.descriptor(index, view)?);
        let (class, first_element) = (
            StorageClass::UniformConstant,
            descriptor.element.or(resource.is_descriptor_array().then_some(0)),
        );
        let mut declared = Declared {
            variable: 0,
            kind,
            class,
            ty: 0,
            image: 0,
            element: Type::I32,
            element_pointer: 0,
            first_element,
            pushed_offset: descriptor.pushed_offset,
        };
        let is_words = view == View::Counter || resource.kind.has_bytes();
        let is_storage_image = matches!(kind, Kind::StorageImage | Kind::StorageTexelBuffer);
        let format = if is_storage_image || is_words && kind == Kind::UniformTexelBuffer {
            self.format(index, is_words)?
        } else {
            None
        };
        match kind {
            Kind::UniformBuffer | Kind::StorageBuffer => {
                self.buffer_types(&mut declared, resource, usage, view)
            }
            Kind::AccelerationStructure => {
                declared.ty = self.w.out.ray_type(Op::TypeAccelerationStructureKHR)?
            }
            Kind::Sampler => declared.ty = self.w.out.plain_type(Op::TypeSampler, &[]),
            _ => {
                let (shape, component) = if is_words {
                    (ResourceKind::TypedBuffer, ComponentType::Uint32)
                } else {
                    (resource.kind, resource.component)
                };
                declared.image = self.w.out.image_type(
                    shape,
                    component,
                    is_storage_image,
                    format.filter(|_| is_storage_image),
                    usage,
                )?;
                let is_combined = kind == Kind::CombinedImageSampler;
                declared.ty = if is_combined {
                    self.w.out.plain_type(Op::TypeSampledImage, &[declared.image])
                } else {
                    declared.image
                };
            }
        }
        let length = resource.count.filter(|_| descriptor.element.is_none());
        if length.is_none() {
            self.need_indexing(Capability::RuntimeDescriptorArray);
        }
        let held = if first_element.is_some() {
            self.w.out.array(declared.ty, length, 0)
        } else {
            declared.ty
        };
        declared.variable = self.w.out.variable(declared.class, held, None);
        self.w.out.decorate_with(declared.variable, Decoration::DescriptorSet, descriptor.slot.set);
        self.w.out.decorate_with(declared.variable, Decoration::Binding, descriptor.slot.binding);
        self.decorate_resource(&declared, resource, usage, view);
        if resource.is_writable() && view != View::Counter {
            self.w.descriptors.written.push((descriptor.slot, declared.variable));
        }

        let register =
            if view == View::Counter { resource.register.counter() } else { resource.register };
        let sampler = if let View::Combined(Some(sampler)) = view {
            Some(self.module.interface.resources[sampler].register)
        } else {
            None
        };
        let (slot, first_element, count) =
            (descriptor.slot, descriptor.element.unwrap_or(0), resource.count);
        self.placements.descriptors.push(
            Placement::new(register, kind, slot)
                .with_sampler(sampler)
                .with_first_element(first_element)
                .with_count(count)
                .with_format(format),
        );
        Ok(declared)
    }

    fn buffer_types(
        &mut self,
        declared: &mut Declared,
        resource: &Resource,
        usage: Usage,
        view: View,
    ) {
        let out = &mut self.w.out;
        let (mut length, mut block) = (None, Decoration::Block);
        declared.class = StorageClass::Uniform;
        if declared.kind == Kind::UniformBuffer {
            // Games index past the declared size, and get what is bound there.
            length = Some(if usage.contains(Usage::DYNAMIC_ROW) {
                BUFFER_ROWS
            } else {
                resource.size.div_ceil(16).max(1)
            });
            declared.element =
                if usage.contains(Usage::INTEGER_ROW) { Scalar::I32 } else { Scalar::F32 }.times(4);
        } else if out.vulkan == Vulkan::V1_0 {
            block = Decoration::BufferBlock;
        } else {
            declared.class = StorageClass::StorageBuffer;
        }
        if let View::Words(scalar) = view {
            declared.element = scalar.times(1);
            if scalar.bits() == 16 {
                out.need_extended(
                    Capability::StorageBuffer16BitAccess,
                    "SPV_KHR_16bit_storage",
                    Some(Vulkan::V1_1),
                );
            }
        }
        let element = out.ty(declared.element);
        let array = out.array(
            element,
            length,
            declared.element.scalar().bits() / 8 * declared.element.lanes() as u32,
        );
        (declared.ty, declared.element_pointer) =
            (out.block(array, block), out.pointer(declared.class, element));
    }

    fn decorate_resource(
        &mut self,
        declared: &Declared,
        resource: &Resource,
        usage: Usage,
        view: View,
    ) {
        let (out, variable) = (&mut self.w.out, declared.variable);
        if self.job.names {
            match (resource.name.as_str(), view) {
                ("", _) if resource.heap => out.name(variable, "heap"),
                ("", View::Counter) => {
                    out.name(variable, &format_name!("{}", resource.register.counter()))
                }
                ("", _) => out.name(variable, &format_name!("{}", resource.register)),
                (name, View::Counter) => out.name(variable, &format_name!("{name}_counter")),
                (name, _) => out.name(variable, name),
            }
        }
        if view == View::Counter
            || !matches!(
                declared.kind,
                Kind::StorageBuffer | Kind::StorageImage | Kind::StorageTexelBuffer
            )
        {
            return;
        }
        if !usage.contains(Usage::WRITE) {
            out.decorate(variable, Decoration::NonWritable);
        } else if !usage.contains(Usage::READ) {
            out.decorate(variable, Decoration::NonReadable);
        }
        if resource.globally_coherent || resource.rasterizer_ordered {
            out.decorate(variable, Decoration::Coherent);
        } else if usage.contains(Usage::READ | Usage::WRITE) {
            self.w.descriptors.exchanged.push(variable);
        }
    }

    /// Adds the decorations that depend on the whole of the code.
    pub(crate) fn finish_descriptors(&mut self) {
        // A barrier orders only the accesses to coherent variables.
        for &variable in self.w.descriptors.exchanged.iter().filter(|_| self.has_resource_barrier) {
            self.w.out.decorate(variable, Decoration::Coherent);
        }
        // A driver may take two variables for separate memory, even at one binding.
        self.w.descriptors.written.sort_unstable();
        for views in
            self.w.descriptors.written.chunk_by(|a, b| a.0 == b.0).filter(|views| views.len() > 1)
        {
            for &(_, variable) in views {
                self.w.out.decorate(variable, Decoration::Aliased);
            }
        }
        self.placements
            .descriptors
            .sort_unstable_by_key(|placement| (placement.register, placement.sampler));
        // The views of one buffer share its binding.
        self.placements.descriptors.dedup();
    }

    fn need_indexing(&mut self, capability: Capability) {
        self.w.out.need_extended(capability, "SPV_EXT_descriptor_indexing", Some(Vulkan::V1_2));
    }

    /// Marks the result `id` as differing between invocations, if the handle does.
    #[inline]
    pub(crate) fn propagate_non_uniform(&mut self, handle: Value, id: u32) -> u32 {
        if self.function[handle].flags().contains(Flags::NON_UNIFORM) {
            self.w.out.decorate(id, Decoration::NonUniform);
        }
        id
    }

    /// The index of a handle's descriptor, if its variable is an array.
    #[inline]
    pub(crate) fn descriptor_index(&mut self, handle: Value, declared: &Declared) -> Option<u32> {
        declared.first_element.map(|first| self.index_descriptor_array(handle, declared, first))
    }

    fn index_descriptor_array(&mut self, handle: Value, declared: &Declared, first: u32) -> u32 {
        use Capability::*;
        let inst = &self.function[handle];
        let (index, kind) = (inst.args[0], declared.kind);
        let known = if index.is_some() { self.function.splat_bits(index) } else { Some(0) };
        if let Some(known) = known.filter(|_| declared.pushed_offset.is_none()) {
            return self.w.out.uint(first.wrapping_add(known as u32));
        }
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
            _ => self.w.out.need(dynamic),
        }
        if inst.flags().contains(Flags::NON_UNIFORM) {
            self.need_indexing(ShaderNonUniform);
            self.need_indexing(non_uniform);
        }
        let mut index = if index.is_some() { self.id(index) } else { self.w.out.uint(0) };
        let (first, pushed) = (
            (first != 0).then(|| self.w.out.uint(first)),
            declared.pushed_offset.map(|offset| self.load_pushed_offset(offset)),
        );
        for term in first.into_iter().chain(pushed) {
            index = result!(self, Op::IAdd, self.ty(Type::I32), index, term);
        }
        index
    }

    /// A pointer to a handle's descriptor.
    pub(crate) fn descriptor_pointer(&mut self, handle: Value, declared: &Declared) -> u32 {
        let Some(index) = self.descriptor_index(handle, declared) else { return declared.variable };
        let pointer = result!(
            self,
            Op::AccessChain,
            self.w.out.pointer(declared.class, declared.ty),
            declared.variable,
            index
        );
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
        let (index, resource) =
            (self.function[handle].imm as usize, self.module.resource(self.function, handle));
        let is_loaded = match self.descriptor_kind(index, View::Main) {
            Kind::UniformBuffer | Kind::StorageBuffer => false,
            // Whether a sampler is combined depends on the texture of each use.
            Kind::Sampler => {
                !self.job.bindings.combine_samplers && self.job.bindings.combined.is_empty()
            }
            _ => !self.is_combined(resource) && self.w.usage[index] != Usage::COUNTER,
        };
        if !is_loaded {
            return Ok(0);
        }
        let declared = self.declared(handle, View::Main)?;
        Ok(self.load_view(handle, &declared))
    }
}
