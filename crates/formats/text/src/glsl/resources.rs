//! The declarations of resources, each at its first use.

use super::{Emit, Feature};
use crate::pieces::{Typed, put};
use dxshift_interface::{
    DescriptorKind, Name, Placement, Register, RegisterClass, Resource, ResourceKind, Slot, Stage,
    TexelFormat, error, format_name,
};
use dxshift_ir::{Barrier, Op, Scalar, Usage, Value};

/// One way in which a resource is declared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum View {
    Main,
    /// A texture with a sampler, if any, and whether they compare.
    Combined(Option<usize>, bool),
    /// A buffer as an array of this type.
    Words(Scalar),
    Counter,
}

pub(super) fn shape(kind: ResourceKind) -> &'static str {
    if kind == ResourceKind::TypedBuffer {
        "Buffer"
    } else {
        kind.name().trim_start_matches("Texture")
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
    /// OpenGL's stages share their binding points, so each has a range of blocks and of texture
    /// units.
    fn binding_point(&mut self, register: Register, kind: DescriptorKind, count: u32) -> u32 {
        let stage = if self.stage() == Stage::Compute { 0 } else { self.stage() as u32 };
        let is_own = register.class == RegisterClass::UnorderedAccess;
        let (file, first, spare) = match kind {
            DescriptorKind::UniformBuffer => (0, 14 * stage, 0),
            DescriptorKind::StorageBuffer => (1, 0, if is_own { 0 } else { 8 }),
            DescriptorKind::StorageImage | DescriptorKind::StorageTexelBuffer => (2, 0, 0),
            _ => (3, 16 * stage, 0),
        };
        let wish =
            (register.space == 0 && register.index < 16 - spare).then_some(spare + register.index);
        let (taken, count) = (&mut self.language.taken, count.min(256));
        let is_free = |start: &u32| (0..count).all(|step| !taken.contains(&(file, start + step)));
        let next = self.language.searched.entry((file, spare)).or_insert(spare);
        let start = wish.filter(is_free).unwrap_or_else(|| {
            *next = (*next..).find(is_free).unwrap_or(0);
            *next
        });
        taken.extend((0..count).map(|step| (file, start + step)));
        first + start
    }

    /// Writes the layout, with `more` in it, and reports the place.
    fn place(&mut self, mut placement: Placement, more: &str, is_heap: bool) {
        let (bindings, stage, register) = (self.job.bindings, self.stage(), placement.register);
        let known =
            self.language.slots.get(&(register, placement.sampler)).copied().filter(|_| !is_heap);
        let pair = bindings
            .combined
            .iter()
            .find(|pair| (pair.texture, pair.sampler) == (register, placement.sampler));

        placement.slot = match (known, pair, bindings.resolve(stage, register)) {
            _ if is_heap => bindings.resolve_heap(stage, register, placement.descriptor).slot,
            (Some(slot), ..) => slot,
            (_, Some(pair), _) => Slot { set: pair.set, binding: pair.binding },
            _ if !self.is_vulkan() && !bindings.remaps(stage, register) => Slot {
                set: 0,
                binding: self.binding_point(
                    register,
                    placement.descriptor,
                    placement.count.unwrap_or(1),
                ),
            },
            (_, _, Ok(descriptor)) if descriptor.element.is_none() => descriptor.slot,
            (_, _, Ok(_)) => return self.lack("a register within a shared descriptor array"),
            (_, _, Err(error)) => return self.error = self.error.take().or(Some(error)),
        };
        self.language.slots.insert((register, placement.sampler), placement.slot);
        let Slot { set, binding } = placement.slot;
        let numbers = [
            ("set = ", set, self.is_vulkan()),
            ("binding = ", binding, self.has(Feature::Bindings)),
        ];
        let parts =
            numbers.into_iter().filter(|part| part.2).map(|(key, number, _)| (key, Some(number)));
        let parts = parts.chain((!more.is_empty()).then_some((more, None)));
        if parts.clone().next().is_some() {
            put!(self, "layout(");
            self.list(parts, |p, (key, number)| {
                put!(p, key);
                number.into_iter().for_each(|number| put!(p, number));
            });
            put!(self, ") ");
        }
        self.language.placements.descriptors.extend(known.is_none().then_some(placement));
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
            for (handle, inst) in
                function.iter().filter(|(_, inst)| inst.op == Op::Handle && inst.args[0].is_some())
            {
                if self.module.resource(function, handle).register != register {
                    continue;
                }
                match function.splat_bits(inst.args[0]) {
                    Some(index) => length = length.max((index as u32).saturating_add(1)),
                    None if stated.is_some() => {}
                    None => self.refuse(error!(
                        Unsupported,
                        "OpenGL has no unbounded arrays; give the length of {register} with --array-length"
                    )),
                }
            }
        }
        Some(length)
    }

    fn placement(&mut self, resource: &Resource, descriptor: DescriptorKind) -> Placement {
        let (register, count) = (resource.register, self.length(resource));
        Placement::new(register, descriptor, Slot::default())
            .with_first_element(0)
            .with_count(count)
    }

    fn end_declaration(&mut self, name: &str, resource: &Resource) {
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

    fn begin_block(&mut self, keyword: &str, name: &str) {
        let block = self.names.unique(&Name::from_iter([self.stage().prefix(), "_", name]));
        put!(self, keyword, " ", block, " {");
    }

    pub(super) fn declare_buffers(&mut self) {
        let has_offsets = self.has(Feature::Layouts);
        self.lay_out_buffers(|previous, field| {
            let is_array = |it: &crate::constants::Field| it.elements > 0 || it.matrix.is_some();
            let is_clear =
                previous.is_none_or(|it| !is_array(it) || it.word + 4 * it.rows() <= field.word);
            has_offsets
                && is_clear
                && field.word % (field.ty.0.lanes() as u32).next_power_of_two() == 0
        });
        for (index, resource) in self.module.interface.resources.iter().enumerate() {
            if resource.kind != ResourceKind::ConstantBuffer || self.usage[index].is_empty() {
                continue;
            }
            let (name, buffer) = (self.resources[index].name.clone(), self.buffers[index].clone());
            let placement = self.placement(resource, DescriptorKind::UniformBuffer);
            self.place(placement, "std140", resource.heap);
            self.begin_block("uniform", &name);
            for field in &buffer.fields {
                put!(
                    self,
                    "\n    layout(offset = ",
                    4 * field.word,
                    ") ",
                    field.ty,
                    " ",
                    field.name.as_str()
                );
                if field.elements > 0 || field.matrix.is_some() {
                    put!(self, "[", field.rows(), "];")
                } else {
                    put!(self, ";")
                }
            }
            if buffer.fields.is_empty() {
                put!(self, "\n    ", buffer.row_type(), " rows[", buffer.rows, "];");
            }
            put!(self, "\n}");
            self.end_declaration(&name, resource);
        }
    }

    /// Writes the descriptor that a handle names.
    pub(super) fn view(&mut self, handle: Value, view: View) {
        let (inst, index) = (&self.function[handle], self.function[handle].imm as usize);
        let name = self.language.views.get(&(index, view)).cloned().unwrap_or_else(|| {
            let own = self.resources[index].name.clone();
            let is_first = self.language.viewed.insert(index);
            let name = match view {
                View::Counter => self.names.unique(&format_name!("{own}_counter")),
                _ if is_first => own,
                _ => self.names.unique(&own),
            };
            self.declare(|p| p.declare_view(index, view, &name));
            self.language.views.insert((index, view), name.clone());
            name
        });
        put!(self, name);
        self.descriptor_index(inst);
    }

    fn is_coherent(&self, resource: &Resource) -> bool {
        let orders = (Barrier::DEVICE_MEMORY | Barrier::GROUP_MEMORY).bits();
        let has_barrier = || {
            self.module
                .main
                .insts()
                .iter()
                .any(|inst| inst.op == Op::Barrier && inst.imm & orders != 0)
        };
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
                    Op::StoreWord => function[inst.args[2]].ty,
                    Op::LoadWord | Op::AtomicWord => inst.ty,
                    _ => continue,
                };
                if function[inst.args[0]].imm as usize == index {
                    widths |= word.scalar().bits();
                }
            }
        }
        widths.count_ones() > 1
    }

    fn declare_view(&mut self, index: usize, view: View, name: &Name) {
        let resource = &self.module.interface.resources[index];
        match view {
            View::Words(_) | View::Counter => {
                let mut placement = self.placement(resource, DescriptorKind::StorageBuffer);
                placement.register = if view == View::Counter {
                    resource.register.counter()
                } else {
                    resource.register
                };
                self.need(Feature::StorageBuffers);
                self.place(placement, "std430", resource.heap);
                // glslang does not tell a driver that two blocks are one memory.
                if view != View::Counter && resource.is_writable() && self.has_several_widths(index)
                {
                    put!(self, "volatile ");
                }
                put!(
                    self,
                    if self.is_coherent(resource) {
                        "coherent "
                    } else if resource.is_writable() {
                        ""
                    } else {
                        "readonly "
                    }
                );
                self.begin_block("buffer", name);
                match view {
                    View::Words(scalar) => {
                        put!(
                            self,
                            " ",
                            Typed(scalar.times(1), self.resources[index].is_signed),
                            " words[]; }"
                        )
                    }
                    _ => put!(self, " uint count; }"),
                }
            }
            _ if resource.kind == ResourceKind::Sampler => {
                let placement = self.placement(resource, DescriptorKind::Sampler);
                self.place(placement, "", resource.heap);
                put!(
                    self,
                    if self.usage[index].contains(Usage::COMPARE) {
                        "uniform samplerShadow"
                    } else {
                        "uniform sampler"
                    }
                );
            }
            _ if resource.kind.has_texels() => self.declare_texture(index, view),
            _ => self.lack(resource.kind),
        }
        self.end_declaration(name, resource);
    }

    fn declare_texture(&mut self, index: usize, view: View) {
        let (interface, usage) = (&self.module.interface, self.usage[index]);
        let resource = &interface.resources[index];
        let (kind, is_buffer) = (resource.kind, resource.kind == ResourceKind::TypedBuffer);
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
        if let View::Combined(sampler, _) = view {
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
        let is_read = usage.contains(Usage::READ);
        if resource.is_writable() {
            let single =
                usage.contains(Usage::ATOMIC).then(|| TexelFormat::single(resource.component));
            placement.format = self
                .job
                .bindings
                .formats
                .get(&resource.register)
                .copied()
                .or(resource.format)
                .or(single);
            self.need(Feature::Images);
            match placement.format {
                Some(format) if format.lanes() == 3 && format != TexelFormat::Rg11B10Float => {
                    self.lack(format_args!("an image of the format {format}"));
                }
                None if !self.has(Feature::Desktop) => {
                    let register = resource.register;
                    self.refuse(error!(
                        Unsupported,
                        "OpenGL ES needs the format of {register}; give --texel-format"
                    ));
                }
                None if is_read => self.need(Feature::FormatlessLoads),
                _ => {}
            }
        }
        let format = placement.format.map(format_qualifier).unwrap_or_default();
        self.place(placement, &format, resource.heap);
        put!(self, if self.is_coherent(resource) { "coherent " } else { "" });
        put!(
            self,
            if resource.is_writable() && !is_read { "writeonly uniform " } else { "uniform " }
        );
        put!(
            self,
            if self.has(Feature::Desktop) { "" } else { "highp " },
            texel_prefix(resource),
            keyword,
            shape(kind)
        );
        put!(self, if matches!(view, View::Combined(_, true)) { "Shadow" } else { "" });
    }
}
