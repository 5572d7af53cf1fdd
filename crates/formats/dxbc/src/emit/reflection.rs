//! What the `RDEF` part says of the resources that the code uses.

use super::Program;
use super::declarations::return_type_of;
use dxshift_container::definitions::{Binding, BufferKind, InputKind};
use dxshift_interface::{
    BaseType, DataType, Flavour, Layout, Member, Name, Register, RegisterClass, Resource,
    ResourceKind, TypeClass, format_name,
};
use std::borrow::Cow;

/// `D3D_SHADER_INPUT_FLAGS`.
const USER_PACKED: u32 = 1;
const COMPARISON: u32 = 2;
const LANES_SHIFT: u32 = 2;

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
    let order = [
        Texture1D,
        Texture1DArray,
        Texture2D,
        Texture2DArray,
        Texture2DMs,
        Texture2DMsArray,
        Texture3D,
        TextureCube,
        TextureCubeArray,
    ];
    order.iter().position(|&other| other == kind).map_or(1, |place| place as u32 + 2)
}

/// For a buffer whose source had no reflection: one array that fills it.
fn plain_layout(resource: &Resource, name: &str) -> Layout {
    let (name, class, base, columns) = match resource.kind {
        ResourceKind::ConstantBuffer => {
            (format_name!("{name}_rows"), TypeClass::Vector, BaseType::Float, 4)
        }
        _ => ("$Element".into(), TypeClass::Scalar, BaseType::Uint, 1),
    };
    let elements = resource.size.div_ceil(4 * columns);
    let (ty, size) = (
        DataType::default()
            .with_class(class)
            .with_base(base)
            .with_rows(1)
            .with_columns(columns)
            .with_elements(elements),
        4 * columns * elements,
    );
    Layout::default().with_size(size).with_members(vec![
        Member::default().with_name(name).with_size(size).with_ty(ty).with_used(true),
    ])
}

impl Program<'_> {
    fn binding(&self, resource: &Resource, name: Name, register: Register, id: u32) -> Binding {
        let kind = input_kind(resource);
        let has_type = !matches!(
            kind,
            InputKind::ConstantBuffer | InputKind::TextureBuffer | InputKind::Sampler
        );
        let has_texels = has_type && resource.kind.has_texels();
        let lanes =
            if has_texels { u32::from(resource.declared.lanes.wrapping_sub(1) & 3) } else { 0 };
        let is_packed = resource.declared.has_register
            && (!self.has_ranges() || kind == InputKind::ConstantBuffer);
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
            flags: lanes << LANES_SHIFT
                | (COMPARISON * u32::from(resource.comparison))
                | (USER_PACKED * u32::from(is_packed)),
            id,
        }
    }

    pub(super) fn reflection(&self) -> Vec<u8> {
        let (mut bindings, mut buffers) = (Vec::new(), Vec::new());
        for &place in &self.survey.order {
            let (resource, used) =
                (&self.module.interface.resources[place], &self.survey.resources[place]);
            // Before model 5.1, each element of an array is bound apart.
            for &element in if self.has_ranges() { &[0] } else { &used.elements[..] } {
                let register =
                    Register { index: resource.register.index + element, ..resource.register };
                let name = match &resource.name {
                    name if name.is_empty() && register.space == 0 => format_name!("{register}"),
                    name if name.is_empty() => {
                        format_name!("{}{}_space{}", register.class, register.index, register.space)
                    }
                    name if resource.is_descriptor_array() && !self.has_ranges() => {
                        format_name!("{name}[{element}]")
                    }
                    name => name.clone(),
                };
                let kind = match input_kind(resource) {
                    InputKind::ConstantBuffer => Some(BufferKind::Constant),
                    InputKind::TextureBuffer => {
                        resource.layout.as_ref().map(|_| BufferKind::Texture)
                    }
                    _ => (resource.kind == ResourceKind::StructuredBuffer)
                        .then_some(BufferKind::Element),
                };
                let layout = || {
                    resource
                        .layout
                        .as_ref()
                        .map_or_else(|| Cow::Owned(plain_layout(resource, &name)), Cow::Borrowed)
                };
                buffers.extend(kind.map(|kind| (name.clone(), kind, layout(), place)));
                bindings.push(self.binding(resource, name, register, used.id));
            }
        }
        // FXC lists constant buffers last among the bindings, and their layouts first and in the
        // source's order.
        bindings.sort_by_key(|binding| binding.register.class == RegisterClass::ConstantBuffer);
        buffers.sort_by_key(|buffer| {
            (
                buffer.1 == BufferKind::Element,
                if buffer.1 == BufferKind::Element { 0 } else { buffer.3 },
            )
        });
        let buffers: Vec<_> =
            buffers.iter().map(|(name, kind, layout, _)| (&name[..], *kind, &**layout)).collect();
        dxshift_container::describe::write(self.profile, &bindings, &buffers)
    }
}
