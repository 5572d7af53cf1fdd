//! The variables of resources.

use crate::push_constants::PushBlock;
use crate::texture::SampledImage;
use crate::{Emit, Vulkan};
use dxshift_interface::{
    ComponentType, Descriptor, DescriptorKind as Kind, Placement, Register, RegisterClass,
    Resource, ResourceKind, Result, Slot, TexelFormat, ensure, format_name,
};
use dxshift_ir::{Module, Scalar, Type, Usage, Value};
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

/// The variable of one view of a resource.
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
    pub push_block: PushBlock,
    /// The variables of OpenGL's counters, by their resources.
    pub atomic_counters: HashMap<usize, u32>,
    /// Slots of samplers that further pairs of one texture have taken.
    spare_slots: u32,
    /// Textures whose own slot a pair has taken.
    paired: Vec<bool>,
    pub last_sampled: SampledImage,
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
        self.push_block.reset();
        self.atomic_counters.clear();
        self.residency.clear();
        self.spare_slots = 0;
        self.last_sampled = SampledImage::default();
    }
}

impl Emit<'_> {
    /// The variable for one view of the resource that a handle names.
    #[inline]
    pub(crate) fn declared(&mut self, handle: Value, view: View) -> Result<Declared> {
        let index = self.function[handle].resource();
        match self.descriptors.main[index] {
            Some(declared) if view == View::Main => Ok(declared),
            _ => self.find_or_declare(index, view),
        }
    }

    #[inline(never)]
    fn find_or_declare(&mut self, index: usize, view: View) -> Result<Declared> {
        if view == View::Main {
            let declared = self.declare(index, view)?;
            return Ok(*self.descriptors.main[index].insert(declared));
        }
        if let Some(&declared) = self.descriptors.others.get(&(index, view)) {
            return Ok(declared);
        }
        let declared = self.declare(index, view)?;
        self.descriptors.others.insert((index, view), declared);
        Ok(declared)
    }

    pub(crate) fn is_combined(&self, resource: &Resource) -> bool {
        resource.kind.is_texture()
            && !resource.is_writable()
            && !resource.heap
            && self.job.bindings.combines(resource.register)
    }

    pub(crate) fn descriptor_kind(&self, index: usize, view: View) -> Kind {
        let resource = &self.module.interface.resources[index];
        let buffers = self.job.bindings.buffers;
        // Only an image can report whether its tiles are mapped.
        let is_texel =
            buffers.is_texel(resource.register.class) || self.usage[index].contains(Usage::SPARSE);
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
            (_, kind, true) if kind.is_texture() => Kind::StorageImage,
            (_, _, true) => Kind::StorageTexelBuffer,
            (_, kind, false) if kind.is_texture() => Kind::SampledImage,
            (_, _, false) => Kind::UniformTexelBuffer,
        }
    }

    /// Where the bindings put one view of a resource.
    pub(crate) fn descriptor(&mut self, index: usize, view: View) -> Result<Descriptor> {
        let interface = &self.module.interface;
        let bindings = self.job.bindings;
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
        // A texture's first pair takes the texture's slot, and further ones take those of samplers.
        if !self.descriptors.paired[index] {
            self.descriptors.paired[index] = true;
            return bindings.resolve(interface.stage, register);
        }
        ensure!(
            bindings.combine_samplers,
            Options,
            "{register} needs a slot for each sampler that it is used with"
        );
        let spare = Register::new(RegisterClass::Sampler, self.descriptors.spare_slots);
        self.descriptors.spare_slots += 1;
        bindings.resolve(interface.stage, spare)
    }

    /// The format that a storage image or texel buffer is declared with.
    fn format(&self, index: usize, is_words: bool) -> Result<Option<TexelFormat>> {
        let interface = &self.module.interface;
        let usage = self.usage[index];
        let resource = &interface.resources[index];
        if is_words {
            return Ok(Some(TexelFormat::R32Uint));
        }
        // `image_type` gives an image of 64-bit integers its format.
        if Scalar::from(resource.component) == Scalar::I64 {
            return Ok(None);
        }
        // Atomics need a format of one 32-bit channel.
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
        let resource = &self.module.interface.resources[index];
        let usage = self.usage[index];
        let kind = self.descriptor_kind(index, view);
        let descriptor = self.descriptor(index, view)?;
        let mut declared = Declared {
            variable: 0,
            kind,
            class: StorageClass::UniformConstant,
            ty: 0,
            image: 0,
            element: Type::I32,
            element_pointer: 0,
            first_element: descriptor.element.or(resource.is_descriptor_array().then_some(0)),
            pushed_offset: descriptor.pushed_offset,
        };
        let mut format = None;
        match kind {
            Kind::UniformBuffer | Kind::StorageBuffer => {
                self.buffer_types(&mut declared, resource, usage, view)
            }
            Kind::AccelerationStructure => {
                declared.ty = self.out.ray_type(Op::TypeAccelerationStructureKHR)?
            }
            Kind::Sampler => declared.ty = self.out.plain_type(Op::TypeSampler, &[]),
            _ => format = self.image_types(&mut declared, index, view)?,
        }
        // Only the application knows the length of an array that the resource is placed into.
        let length = if descriptor.element.is_some() { None } else { resource.count };
        if length.is_none() {
            self.need_indexing(Capability::RuntimeDescriptorArray);
        }
        let held = if declared.first_element.is_some() {
            self.out.array(declared.ty, length, 0)
        } else {
            declared.ty
        };
        declared.variable = self.out.variable(declared.class, held, None);
        self.out.decorate_with(declared.variable, Decoration::DescriptorSet, descriptor.slot.set);
        self.out.decorate_with(declared.variable, Decoration::Binding, descriptor.slot.binding);
        self.decorate_resource(&declared, resource, usage, view);
        if resource.is_writable() && view != View::Counter {
            self.descriptors.written.push((descriptor.slot, declared.variable));
        }

        let register =
            if view == View::Counter { resource.register.counter() } else { resource.register };
        let mut placement = Placement::new(register, kind, descriptor.slot);
        placement.first_element = descriptor.element.unwrap_or(0);
        placement.count = resource.count;
        placement.format = format;
        if let View::Combined(Some(sampler)) = view {
            placement.sampler = Some(self.module.interface.resources[sampler].register);
        }
        self.placements.descriptors.push(placement);
        Ok(declared)
    }

    /// Sets the types of an image or texel buffer. Gives the format that its view must have, if
    /// any.
    fn image_types(
        &mut self,
        declared: &mut Declared,
        index: usize,
        view: View,
    ) -> Result<Option<TexelFormat>> {
        let resource = &self.module.interface.resources[index];
        let is_words = view == View::Counter || resource.kind.has_bytes();
        let is_storage = matches!(declared.kind, Kind::StorageImage | Kind::StorageTexelBuffer);
        let has_format = is_storage || is_words && declared.kind == Kind::UniformTexelBuffer;
        let format = if has_format { self.format(index, is_words)? } else { None };
        let (shape, component) = if is_words {
            (ResourceKind::TypedBuffer, ComponentType::Uint32)
        } else {
            (resource.kind, resource.component)
        };
        // Only the type of a storage image states its format.
        let stated = if is_storage { format } else { None };
        declared.image =
            self.out.image_type(shape, component, is_storage, stated, self.usage[index])?;
        declared.ty = if declared.kind == Kind::CombinedImageSampler {
            self.out.plain_type(Op::TypeSampledImage, &[declared.image])
        } else {
            declared.image
        };
        Ok(format)
    }

    fn buffer_types(
        &mut self,
        declared: &mut Declared,
        resource: &Resource,
        usage: Usage,
        view: View,
    ) {
        let out = &mut self.out;
        let mut length = None;
        let mut block = Decoration::Block;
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
            // SPIR-V 1.0 has no storage class for storage buffers.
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
        let stride = declared.element.scalar().bits() / 8 * declared.element.lanes() as u32;
        let array = out.array(element, length, stride);
        declared.ty = out.block(array, block);
        declared.element_pointer = out.pointer(declared.class, element);
    }

    fn decorate_resource(
        &mut self,
        declared: &Declared,
        resource: &Resource,
        usage: Usage,
        view: View,
    ) {
        let out = &mut self.out;
        let variable = declared.variable;
        if self.job.names {
            match (resource.name.as_str(), view) {
                ("", _) if resource.heap => out.name(variable, "heap"),
                ("", View::Counter) => {
                    out.name(variable, &format_name!("{}", resource.register.counter()))
                }
                ("", _) if resource.register.space == 0 => {
                    let Register { class, index, .. } = resource.register;
                    out.numbered_name(variable, class.name(), index)
                }
                ("", _) => out.name(variable, &format_name!("{}", resource.register)),
                (name, View::Counter) => out.name(variable, &format_name!("{name}_counter")),
                (name, _) => out.name(variable, name),
            }
        }
        let is_storage = matches!(
            declared.kind,
            Kind::StorageBuffer | Kind::StorageImage | Kind::StorageTexelBuffer
        );
        if view == View::Counter || !is_storage {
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
            self.descriptors.exchanged.push(variable);
        }
    }

    /// Adds the decorations that depend on the whole of the code.
    pub(crate) fn finish_descriptors(&mut self) {
        // A barrier orders only the accesses to coherent variables.
        if self.has_resource_barrier {
            for &variable in &self.descriptors.exchanged {
                self.out.decorate(variable, Decoration::Coherent);
            }
        }
        // A driver may take two variables for separate memory, even at one binding.
        self.descriptors.written.sort_unstable();
        for views in self
            .descriptors
            .written
            .chunk_by(|(first, _), (second, _)| first == second)
            .filter(|views| views.len() > 1)
        {
            for &(_, variable) in views {
                self.out.decorate(variable, Decoration::Aliased);
            }
        }
        self.placements
            .descriptors
            .sort_unstable_by_key(|placement| (placement.register, placement.sampler));
        // The views of one buffer share its binding.
        self.placements.descriptors.dedup();
    }
}
