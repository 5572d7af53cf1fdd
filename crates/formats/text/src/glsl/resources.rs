//! The declarations of resources, each at its first use.

use super::{Emit, Feature};
use crate::names::Identifier;
use crate::pieces::{Typed, put};
use dxshift_interface::{
    DescriptorKind, Placement, Resource, ResourceKind, Slot, TexelFormat, error,
};
use dxshift_ir::{Barrier, Op, Scalar, Usage, Value};

/// One way in which a resource is declared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum View {
    Main,
    /// A texture together with a sampler, if any.
    Combined {
        sampler: Option<usize>,
        compares: bool,
    },
    /// A buffer as an array of this type.
    Words(Scalar),
    Counter,
}

pub(super) fn shape(kind: ResourceKind) -> &'static str {
    if kind == ResourceKind::TypedBuffer {
        "Buffer"
    } else {
        kind.name().strip_prefix("Texture").unwrap_or(kind.name())
    }
}

/// The start of the name of a texture's type.
pub(super) fn texel_prefix(resource: &Resource) -> &'static str {
    match resource.component {
        component if component.is_float() => "",
        component if component.is_signed_integer() => "i",
        _ => "u",
    }
}

fn format_qualifier(format: TexelFormat) -> String {
    let endings =
        [("unorm", ""), ("snorm", "_snorm"), ("uint", "ui"), ("sint", "i"), ("float", "f")];
    let name = format.name().replace("rg11b10u", "r11f_g11f_b10").replace("rgb10a2", "rgb10_a2");
    endings
        .iter()
        .find_map(|(from, to)| Some(format!("{}{to}", name.strip_suffix(from)?)))
        .unwrap_or(name)
}

impl Emit<'_> {
    /// The slot of a resource that has none yet.
    fn new_slot(&mut self, placement: &Placement) -> Option<Slot> {
        let bindings = self.job.bindings;
        let stage = self.stage();
        let Placement { register, sampler, descriptor, count, .. } = *placement;
        let mut pairs = bindings.combined.iter();
        if let Some(pair) = pairs.find(|it| it.texture == register && it.sampler == sampler) {
            return Some(Slot { set: pair.set, binding: pair.binding });
        }
        if !self.is_vulkan() && !bindings.remaps(stage, register) {
            let points = &mut self.language.binding_points;
            let binding = points.take(stage, register, descriptor, count.unwrap_or(1));
            return Some(Slot { set: 0, binding });
        }
        match bindings.resolve(stage, register) {
            Ok(place) if place.element.is_none() => return Some(place.slot),
            Ok(_) => self.lack("a register within a shared descriptor array"),
            Err(error) => {
                self.error.get_or_insert(error);
            }
        }
        None
    }

    /// Writes the layout, with `more` in it, and reports the place.
    fn place_descriptor(&mut self, mut placement: Placement, more: &str, is_heap: bool) {
        let register = placement.register;
        let key = (register, placement.sampler);
        // The views of one register share a slot. A heap has one for each kind of descriptor.
        if !is_heap && let Some(&known) = self.language.slots.get(&key) {
            return self.binding_layout(known, more);
        }
        placement.slot = if is_heap {
            self.job.bindings.resolve_heap(self.stage(), register, placement.descriptor).slot
        } else {
            let Some(slot) = self.new_slot(&placement) else { return };
            slot
        };
        self.language.slots.insert(key, placement.slot);
        self.binding_layout(placement.slot, more);
        self.language.placements.descriptors.push(placement);
    }

    fn binding_layout(&mut self, slot: Slot, more: &str) {
        if self.has(Feature::Bindings) {
            put!(self, "layout(");
            if self.is_vulkan() {
                put!(self, "set = ", slot.set, ", ");
            }
            put!(
                self,
                "binding = ",
                slot.binding,
                if more.is_empty() { "" } else { ", " },
                more,
                ") "
            );
        } else if !more.is_empty() {
            put!(self, "layout(", more, ") ");
        }
    }

    /// The descriptors of a resource. OpenGL has few binding points, so no array is unbounded
    /// there.
    fn length(&mut self, resource: &Resource) -> Option<u32> {
        if resource.count.is_some() || resource.heap || self.is_vulkan() {
            return resource.count;
        }
        let register = resource.register;
        let remapped = self
            .job
            .bindings
            .remap
            .iter()
            .find(|remap| remap.register == register && remap.count > 1);
        let stated =
            self.job.array_lengths.get(&register).copied().or(remapped.map(|remap| remap.count));
        // A length of 1 would not be an array.
        let mut length = stated.unwrap_or(0).max(2);
        for function in self.module.functions() {
            for (handle, inst) in function.iter().filter(|(_, inst)| inst.op == Op::Handle) {
                let index = inst.as_handle().index;
                if !index.is_some() || self.module.resource(function, handle).register != register {
                    continue;
                }
                match function.splat_bits(index) {
                    Some(index) => length = length.max((index as u32).saturating_add(1)),
                    None if stated.is_some() => {}
                    None => self.refuse(error!(
                        Unsupported,
                        "OpenGL has no unbounded arrays; \
                         give the length of {register} with --array-length"
                    )),
                }
            }
        }
        Some(length)
    }

    fn placement(&mut self, resource: &Resource, descriptor: DescriptorKind) -> Placement {
        let mut placement = Placement::new(resource.register, descriptor, Slot::default());
        placement.first_element = 0;
        placement.count = self.length(resource);
        placement
    }

    fn end_declaration(&mut self, name: Identifier, resource: &Resource) {
        put!(self, " ", name);
        match self.length(resource) {
            Some(1) => {}
            Some(count) => put!(self, "[", count, "]"),
            None => {
                self.need(Feature::Vulkan);
                self.need(Feature::NonUniform);
                put!(self, "[]");
            }
        }
        put!(self, ";\n");
    }

    fn begin_block(&mut self, keyword: &str, name: Identifier) {
        let block = self.new_name(|p| put!(p, p.stage().prefix(), "_", name));
        put!(self, keyword, " ", block, " {");
    }

    pub(super) fn declare_buffers(&mut self) {
        let has_offsets = self.has(Feature::Layouts);
        self.lay_out_buffers(|previous, field| {
            // In `std140` an array owns all of its last row, and a vector is aligned to its size.
            let is_clear =
                previous.is_none_or(|it| !it.has_rows() || it.word + 4 * it.rows() <= field.word);
            has_offsets
                && is_clear
                && field.word % (field.ty.lanes() as u32).next_power_of_two() == 0
        });
        for (index, resource) in self.module.interface.resources.iter().enumerate() {
            if resource.kind != ResourceKind::ConstantBuffer || self.usage[index].is_empty() {
                continue;
            }
            let name = self.resources[index].name;
            let buffer = std::mem::take(&mut self.buffers[index]);
            let placement = self.placement(resource, DescriptorKind::UniformBuffer);
            self.place_descriptor(placement, "std140", resource.heap);
            self.begin_block("uniform", name);
            for field in &buffer.fields {
                put!(self, "\n    layout(offset = ", 4 * field.word, ") ");
                put!(self, field.ty, " ", field.name);
                if field.has_rows() {
                    put!(self, "[", field.rows(), "]");
                }
                put!(self, ";");
            }
            if buffer.fields.is_empty() {
                put!(self, "\n    ", buffer.row_type(), " rows[", buffer.rows, "];");
            }
            put!(self, "\n}");
            self.end_declaration(name, resource);
            self.buffers[index] = buffer;
        }
    }

    /// Writes the descriptor that a handle names.
    pub(super) fn view(&mut self, handle: Value, view: View) {
        let inst = &self.function[handle];
        let index = inst.resource();
        let known = match self.language.first_views[index] {
            Some((first, name)) if first == view => Some(name),
            Some(_) => self.language.further_views.get(&(index, view)).copied(),
            None => None,
        };
        let name = known.unwrap_or_else(|| self.add_view(index, view));
        put!(self, name);
        self.descriptor_index(inst);
    }

    fn add_view(&mut self, index: usize, view: View) -> Identifier {
        let own = self.resources[index].name;
        let is_first = self.language.first_views[index].is_none();
        let name = match view {
            View::Counter => self.new_name(|p| put!(p, own, "_counter")),
            _ if is_first => own,
            _ => self.new_name(|p| put!(p, own)),
        };
        self.declare(|p| p.declare_view(index, view, name));
        if is_first {
            self.language.first_views[index] = Some((view, name));
        } else {
            self.language.further_views.insert((index, view), name);
        }
        name
    }

    /// GLSL's barriers order only the memory that is declared as coherent.
    fn is_coherent(&self, resource: &Resource) -> bool {
        let orders_resources = |inst: &dxshift_ir::Inst| {
            inst.op == Op::Barrier
                && inst.barrier().intersects(Barrier::DEVICE_MEMORY | Barrier::GROUP_MEMORY)
        };
        let has_barrier = || self.module.main.insts().iter().any(orders_resources);
        resource.is_writable()
            && (resource.globally_coherent || resource.rasterizer_ordered || has_barrier())
    }

    /// Whether a buffer is accessed in words of more than one width, and so is declared more than
    /// once.
    fn has_several_widths(&self, index: usize) -> bool {
        let mut widths = 0_u32;
        for function in self.module.functions() {
            for inst in function.insts() {
                let word = match inst.op {
                    Op::StoreWord => function[inst.as_word_access().value].ty,
                    Op::LoadWord | Op::AtomicWord => inst.ty,
                    _ => continue,
                };
                if function.resource_of(inst) == index {
                    widths |= word.scalar().bits();
                }
            }
        }
        widths.count_ones() > 1
    }

    fn declare_view(&mut self, index: usize, view: View, name: Identifier) {
        let resource = &self.module.interface.resources[index];
        match view {
            View::Words(_) | View::Counter => self.declare_storage(index, view, name),
            _ if resource.kind == ResourceKind::Sampler => {
                let placement = self.placement(resource, DescriptorKind::Sampler);
                let compares = self.usage[index].contains(Usage::COMPARE);
                self.place_descriptor(placement, "", resource.heap);
                put!(self, "uniform sampler", if compares { "Shadow" } else { "" });
            }
            _ if resource.kind.has_texels() => self.declare_texture(index, view),
            _ => self.lack(resource.kind),
        }
        self.end_declaration(name, resource);
    }

    fn declare_storage(&mut self, index: usize, view: View, name: Identifier) {
        let resource = &self.module.interface.resources[index];
        let mut placement = self.placement(resource, DescriptorKind::StorageBuffer);
        if view == View::Counter {
            placement.register = resource.register.counter();
        }
        self.need(Feature::StorageBuffers);
        self.place_descriptor(placement, "std430", resource.heap);
        // glslang does not tell a driver that two blocks are one memory.
        if view != View::Counter && resource.is_writable() && self.has_several_widths(index) {
            put!(self, "volatile ");
        }
        if !resource.is_writable() {
            put!(self, "readonly ");
        } else if self.is_coherent(resource) {
            put!(self, "coherent ");
        }
        self.begin_block("buffer", name);
        if let View::Words(scalar) = view {
            let word = Typed::new(scalar.times(1), self.resources[index].is_signed);
            put!(self, " ", word, " words[]; }");
        } else {
            put!(self, " uint count; }");
        }
    }

    /// The format of a writable texture, if it is known. An atomic implies a single lane.
    fn image_format(&mut self, resource: &Resource, usage: Usage) -> Option<TexelFormat> {
        let register = resource.register;
        let implied =
            usage.contains(Usage::ATOMIC).then(|| TexelFormat::single(resource.component));
        let stated = self.job.bindings.formats.get(&register).copied().or(resource.format);
        let format = stated.or(implied);
        self.need(Feature::Images);
        match format {
            Some(format) if format.lanes() == 3 && format != TexelFormat::Rg11B10Float => {
                self.lack(format_args!("an image of the format {format}"));
            }
            None if !self.has(Feature::Desktop) => self.refuse(error!(
                Unsupported,
                "OpenGL ES needs the format of {register}; give --texel-format"
            )),
            None if usage.contains(Usage::READ) => self.need(Feature::FormatlessLoads),
            _ => {}
        }
        format
    }

    fn declare_texture(&mut self, index: usize, view: View) {
        let interface = &self.module.interface;
        let usage = self.usage[index];
        let resource = &interface.resources[index];
        let kind = resource.kind;
        let is_buffer = resource.kind == ResourceKind::TypedBuffer;
        let (descriptor, keyword) = match view {
            _ if resource.is_writable() && is_buffer => {
                (DescriptorKind::StorageTexelBuffer, "image")
            }
            _ if resource.is_writable() => (DescriptorKind::StorageImage, "image"),
            _ if is_buffer => (
                DescriptorKind::UniformTexelBuffer,
                if self.is_vulkan() { "texture" } else { "sampler" },
            ),
            View::Main => (DescriptorKind::SampledImage, "texture"),
            _ => (DescriptorKind::CombinedImageSampler, "sampler"),
        };
        let mut placement = self.placement(resource, descriptor);
        if let View::Combined { sampler, .. } = view {
            placement.sampler = sampler.map(|sampler| interface.resources[sampler].register);
        }
        if Scalar::from(resource.component).bits() != 32 {
            self.lack(format_args!("a {kind} of {}", resource.component));
        }
        if kind.is_texture() && kind.dimensions() == 1 {
            self.need(Feature::Desktop);
        } else if kind == ResourceKind::TextureCubeArray {
            self.need(Feature::Model5);
        }
        if resource.is_writable() {
            placement.format = self.image_format(resource, usage);
        }
        let format = placement.format.map(format_qualifier).unwrap_or_default();
        self.place_descriptor(placement, &format, resource.heap);
        if self.is_coherent(resource) {
            put!(self, "coherent ");
        }
        if resource.is_writable() && !usage.contains(Usage::READ) {
            put!(self, "writeonly ");
        }
        put!(self, if self.has(Feature::Desktop) { "uniform " } else { "uniform highp " });
        put!(self, texel_prefix(resource), keyword, shape(kind));
        if matches!(view, View::Combined { compares: true, .. }) {
            put!(self, "Shadow");
        }
    }
}
