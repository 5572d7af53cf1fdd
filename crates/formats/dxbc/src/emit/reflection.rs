//! What the `RDEF` part says of the resources that the code uses.

use super::Program;
use super::declarations::return_type_of;
use crate::names::input_flags;
use dxshift_container::definitions::{Binding, BufferKind, InputKind};
use dxshift_interface::{
    BaseType, Flavour, Layout, Member, Name, Register, RegisterClass, Resource, ResourceKind,
    TypeClass, format_name,
};
use std::borrow::Cow;

/// The layout of a buffer, as the part lists it.
struct Buffer<'a> {
    name: Name,
    kind: BufferKind,
    layout: Cow<'a, Layout>,
    /// The resource's place in the interface.
    place: usize,
}

/// The kind of layout that a resource has, if any.
fn buffer_kind(resource: &Resource) -> Option<BufferKind> {
    match input_kind(resource) {
        InputKind::ConstantBuffer => Some(BufferKind::Constant),
        InputKind::TextureBuffer => resource.layout.is_some().then_some(BufferKind::Texture),
        _ => (resource.kind == ResourceKind::StructuredBuffer).then_some(BufferKind::Element),
    }
}

fn input_kind(resource: &Resource) -> InputKind {
    match (resource.kind, resource.declared.flavour, resource.is_writable()) {
        (ResourceKind::ConstantBuffer, ..) => InputKind::ConstantBuffer,
        (ResourceKind::Sampler, ..) => InputKind::Sampler,
        (_, Flavour::TextureBuffer, _) => InputKind::TextureBuffer,
        (_, Flavour::Append, _) => InputKind::Append,
        (_, Flavour::Consume, _) => InputKind::Consume,
        (ResourceKind::RawBuffer, _, false) => InputKind::Raw,
        (ResourceKind::RawBuffer, _, true) => InputKind::WritableRaw,
        (ResourceKind::StructuredBuffer, _, false) => InputKind::Structured,
        (ResourceKind::StructuredBuffer, _, true) if resource.counter => {
            InputKind::StructuredWithCounter
        }
        (ResourceKind::StructuredBuffer, _, true) => InputKind::WritableStructured,
        (.., false) => InputKind::Texture,
        (.., true) => InputKind::WritableTyped,
    }
}

/// The `D3D_SRV_DIMENSION`.
fn dimension(kind: ResourceKind) -> u32 {
    use ResourceKind::*;
    match kind {
        Texture1D => 2,
        Texture1DArray => 3,
        Texture2D => 4,
        Texture2DArray => 5,
        Texture2DMs => 6,
        Texture2DMsArray => 7,
        Texture3D => 8,
        TextureCube => 9,
        TextureCubeArray => 10,
        // All buffers.
        _ => 1,
    }
}

/// For a buffer whose source had no reflection: one array that fills it.
fn plain_layout(resource: &Resource, name: &str) -> Layout {
    let (name, class, base, columns) = match resource.kind {
        ResourceKind::ConstantBuffer => {
            (format_name!("{name}_rows"), TypeClass::Vector, BaseType::Float, 4)
        }
        _ => ("$Element".into(), TypeClass::Scalar, BaseType::Uint, 1),
    };
    let mut member = Member::default();
    member.name = name;
    member.used = true;
    member.ty.class = class;
    member.ty.base = base;
    member.ty.rows = 1;
    member.ty.columns = columns;
    member.ty.elements = resource.size.div_ceil(4 * columns);
    member.size = 4 * columns * member.ty.elements;
    Layout::default().with_size(member.size).with_members(vec![member])
}

impl Program<'_> {
    fn binding(&self, resource: &Resource, name: Name, register: Register, id: u32) -> Binding {
        let kind = input_kind(resource);
        let has_type = !matches!(
            kind,
            InputKind::ConstantBuffer | InputKind::TextureBuffer | InputKind::Sampler
        );
        let has_texels = has_type && resource.kind.has_texels();
        let mut flags = 0;
        if has_texels {
            flags |= input_flags::LAST_LANE.put(resource.declared.lanes.wrapping_sub(1).into());
        }
        if resource.comparison {
            flags |= input_flags::COMPARISON;
        }
        if resource.declared.has_register
            && (!self.has_ranges() || kind == InputKind::ConstantBuffer)
        {
            flags |= input_flags::USER_PACKED;
        }
        Binding {
            name,
            kind,
            return_type: if has_type { return_type_of(resource) as u32 } else { 0 },
            dimension: if has_type { dimension(resource.kind) } else { 0 },
            samples: match resource.kind {
                ResourceKind::StructuredBuffer => resource.size,
                kind if has_texels && !kind.is_multisampled() => u32::MAX,
                _ => resource.samples,
            },
            register,
            count: if self.has_ranges() { resource.count.unwrap_or(0) } else { 1 },
            flags,
            id,
        }
    }

    /// The name of one binding. A resource without a name is called after its register.
    fn binding_name(&self, resource: &Resource, register: Register, element: u32) -> Name {
        let name = &resource.name;
        if name.is_empty() && register.space == 0 {
            format_name!("{register}")
        } else if name.is_empty() {
            format_name!("{}{}_space{}", register.class, register.index, register.space)
        } else if resource.is_descriptor_array() && !self.has_ranges() {
            format_name!("{name}[{element}]")
        } else {
            name.clone()
        }
    }

    pub(super) fn reflection(&self) -> Vec<u8> {
        let mut bindings = Vec::new();
        let mut buffers = Vec::new();
        for &place in &self.survey.order {
            let resource = &self.module.interface.resources[place];
            let used = &self.survey.resources[place];
            // Before model 5.1, each element of an array is bound apart.
            for &element in if self.has_ranges() { &[0] } else { &used.elements[..] } {
                let register =
                    Register { index: resource.register.index + element, ..resource.register };
                let name = self.binding_name(resource, register, element);
                if let Some(kind) = buffer_kind(resource) {
                    let layout = match &resource.layout {
                        Some(layout) => Cow::Borrowed(layout),
                        None => Cow::Owned(plain_layout(resource, &name)),
                    };
                    // The element of an array of buffers goes by the name of the first buffer.
                    let indices =
                        if kind == BufferKind::Element { resource.declared.dimensions } else { 0 };
                    let name = format_name!("{name}{}", "[0]".repeat(indices.into()));
                    buffers.push(Buffer { name, kind, layout, place });
                }
                bindings.push(self.binding(resource, name, register, used.id));
            }
        }
        if let Some(linkage) = &self.module.linkage {
            let layout = Cow::Borrowed(&linkage.variables);
            // The sort below keeps it before the resource that has this place.
            buffers.insert(
                0,
                Buffer {
                    name: "$ThisPointer".into(),
                    kind: BufferKind::Interfaces,
                    layout,
                    place: linkage.declared_after,
                },
            );
        }
        if self.profile.model.major < 5 {
            bindings = joined_arrays(bindings);
        }
        // FXC lists constant buffers last among the bindings, and their layouts first and in the
        // source's order.
        bindings.sort_by_key(|binding| binding.register.class == RegisterClass::ConstantBuffer);
        buffers.sort_by_key(|buffer| match buffer.kind {
            BufferKind::Element => usize::MAX,
            _ => buffer.place,
        });
        let buffers: Vec<_> =
            buffers.iter().map(|buffer| (&buffer.name[..], buffer.kind, &*buffer.layout)).collect();
        dxshift_container::describe::write(self.profile, &bindings, &buffers)
    }
}

/// The name of an array and an index, from a name such as `lights[2]`.
fn element_of(name: &str) -> Option<(&str, u32)> {
    let (array, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((array, index.parse().ok()?))
}

/// Model 4 binds an array as one, from its first element to the last that is used.
fn joined_arrays(elements: Vec<Binding>) -> Vec<Binding> {
    let mut joined = Vec::<Binding>::new();
    for element in elements {
        let Some((array, index)) =
            element_of(&element.name).filter(|it| it.1 <= element.register.index)
        else {
            joined.push(element);
            continue;
        };
        let register = Register { index: element.register.index - index, ..element.register };
        match joined.last_mut() {
            Some(last) if last.name == array && last.register == register => last.count = index + 1,
            _ => joined.push(Binding { name: array.into(), register, count: index + 1, ..element }),
        }
    }
    joined
}
