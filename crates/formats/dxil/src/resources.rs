//! The records that declare resources.

use crate::entry::component_of;
use crate::metadata::Node;
use crate::model::{Type, TypeId};
use crate::numbers::resource_tag;
use dxshift_interface::{
    ComponentType, Register, RegisterClass, Resource, ResourceKind, Result, ensure, error, limits,
};

/// The fields of a resource's record. From `KIND` on they depend on its class.
pub(crate) mod resource_field {
    pub const SYMBOL: usize = 1;
    pub const NAME: usize = 2;
    pub const SPACE: usize = 3;
    pub const REGISTER: usize = 4;
    pub const COUNT: usize = 5;
    pub const KIND: usize = 6;
    pub const BYTES: usize = 6;
    pub const SAMPLER_MODE: usize = 6;
    pub const SAMPLES: usize = 7;
    pub const GLOBALLY_COHERENT: usize = 7;
    pub const COUNTER: usize = 8;
    pub const RASTERIZER_ORDERED: usize = 9;
}

/// A resource of DXIL's `kind`. `detail` is its component type, stride or size.
pub(crate) fn resource_of(register: Register, kind: u32, detail: u32) -> Result<Resource> {
    const TEXTURE_BUFFER: u32 = 15;
    if kind == TEXTURE_BUFFER {
        return Ok(Resource::new(ResourceKind::TypedBuffer, register)
            .with_component(ComponentType::Uint32));
    }
    let kind = ResourceKind::from_code(kind)
        .ok_or_else(|| error!(Invalid, "{kind} is not a kind of resource"))?;
    let is_consistent = (kind == ResourceKind::Sampler)
        == (register.class == RegisterClass::Sampler)
        && (kind == ResourceKind::ConstantBuffer)
            == (register.class == RegisterClass::ConstantBuffer);
    ensure!(is_consistent, Invalid, "{register} cannot hold a {kind}");
    let mut resource = Resource::new(kind, register);
    if kind.has_texels() {
        // Texels are read as 32-bit lanes, which the code narrows or pairs up.
        resource.component = match component_of(detail & 0xff)? {
            ComponentType::Float16 => ComponentType::Float32,
            ComponentType::Sint16 => ComponentType::Sint32,
            ComponentType::Uint16
            | ComponentType::Uint64
            | ComponentType::Sint64
            | ComponentType::Float64 => ComponentType::Uint32,
            component => component,
        };
    } else if matches!(kind, ResourceKind::StructuredBuffer | ResourceKind::ConstantBuffer) {
        resource.size = detail;
    }
    Ok(resource)
}

pub(crate) fn read_resource(record: Node<'_>, class: RegisterClass) -> Result<Resource> {
    const COMPARISON_MODE: u32 = 1;
    let register = register_of(record, class)?;
    let tags = record.node(record.len() - 1);
    let tagged = |tag| tags.tagged_bits(tag).map(|bits| bits as u32);
    let mut resource = match class {
        RegisterClass::ConstantBuffer => {
            let bytes = record.uint(resource_field::BYTES)?;
            resource_of(register, ResourceKind::ConstantBuffer as u32, bytes)?
        }
        RegisterClass::Sampler => {
            let compares = record.uint(resource_field::SAMPLER_MODE)? == COMPARISON_MODE;
            Resource::new(ResourceKind::Sampler, register).with_comparison(compares)
        }
        _ => {
            let detail = tagged(resource_tag::COMPONENT).or(tagged(resource_tag::STRIDE));
            resource_of(register, record.uint(resource_field::KIND)?, detail.unwrap_or(0))?
        }
    };
    resource.name = record.name(resource_field::NAME)?;
    if resource.kind.has_texels() {
        resource.declared.lanes = texel_lanes(record);
    }
    resource.count = match record.uint(resource_field::COUNT)? {
        0 | u32::MAX => None,
        count => Some(count),
    };
    if class == RegisterClass::ShaderResource && resource.kind.is_multisampled() {
        resource.samples = record.uint(resource_field::SAMPLES)?;
    } else if class == RegisterClass::UnorderedAccess {
        let is_set = |field| record.bits(field) == Some(1);
        resource.globally_coherent = is_set(resource_field::GLOBALLY_COHERENT);
        resource.counter = is_set(resource_field::COUNTER);
        resource.rasterizer_ordered = is_set(resource_field::RASTERIZER_ORDERED);
        if resource.kind.has_texels() && tagged(resource_tag::WIDE_ATOMICS) == Some(1) {
            resource.component = widened(resource.component);
        }
    }
    Ok(resource)
}

pub(crate) fn register_of(record: Node<'_>, class: RegisterClass) -> Result<Register> {
    let space = record.uint(resource_field::SPACE)?;
    Ok(Register { class, space, index: record.uint(resource_field::REGISTER)? })
}

/// The type of the variable that a resource's record names.
pub(crate) fn symbol_type(record: Node<'_>) -> Option<TypeId> {
    let (ty, _) = record.module.pointee(record.value(resource_field::SYMBOL)?)?;
    Some(ty)
}

/// The lanes of the first member of a resource's class, or 0 if its type is another.
fn texel_lanes(record: Node<'_>) -> u8 {
    let module = record.module;
    let Some(mut ty) = symbol_type(record) else { return 0 };
    for _ in 0..limits::LAYOUT_NESTING {
        let Type::Array(element, _) = module[ty] else { break };
        ty = element;
    }
    let words =
        |scalar| if matches!(module[scalar], Type::Integer(64) | Type::Float(64)) { 2 } else { 1 };
    match module.member_type(ty, 0).map(|member| (member, module[member])) {
        Some((_, Type::Vector(scalar, lanes))) => lanes.saturating_mul(words(scalar)).min(4) as u8,
        Some((scalar, Type::Integer(_) | Type::Float(_))) => words(scalar) as u8,
        _ => 0,
    }
}

/// The component of a texture that takes 64-bit atomics, whose metadata names the halves.
pub(crate) fn widened(component: ComponentType) -> ComponentType {
    if component.is_signed_integer() { ComponentType::Sint64 } else { ComponentType::Uint64 }
}
