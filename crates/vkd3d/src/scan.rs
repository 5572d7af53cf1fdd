//! What a scan reports.

use crate::abi::{
    self, NO_SAMPLER, api, data_type, denormal_mode, descriptor_flag, descriptor_type, shape,
};
use crate::parameters::SPACE;
use crate::signature::Signatures;
use dxshift::{ComponentType, Feature, Interface, Register, RegisterClass, Resource, ResourceKind};
use dxshift_interface::Flavour;
use dxshift_ir::{Denormals, Flags, Function, Inst, Module, Op, Scalar, Usage, Value};

pub struct Scan {
    pub descriptors: Vec<abi::Descriptor>,
    pub pairs: Vec<abi::Pair>,
    pub signatures: Signatures,
    pub tessellation: abi::Tessellation,
    pub thread_group: [u32; 3],
    /// For 16, 32 and 64 bits.
    pub denormals: [u32; 3],
}

/// The shader's own resources with their places, in the order of a scan.
pub fn declared(interface: &Interface) -> impl Iterator<Item = (usize, &Resource)> {
    // vkd3d lists Direct3D 9's constant buffers last, DXBC as it is declared, and DXIL by class.
    let rank = |resource: &Resource| match interface.model.major {
        ..4 if resource.kind == ResourceKind::ConstantBuffer => 1,
        ..6 => 0,
        _ => descriptor_type(resource.register.class),
    };
    let own = interface.resources.iter().enumerate().filter(|(_, it)| it.register.space != SPACE);
    (0..4).flat_map(move |wanted| own.clone().filter(move |(_, it)| rank(it) == wanted))
}

fn shape_of(kind: ResourceKind) -> u32 {
    match kind {
        ResourceKind::Sampler => shape::NONE,
        _ if kind.is_texture() => kind as u32 + 1,
        _ => shape::BUFFER,
    }
}

/// Later versions of the interface have more types.
fn data_type_of(resource: &Resource, version: u32, is_dxil: bool) -> u32 {
    let is_texture_buffer = resource.declared.flavour == Flavour::TextureBuffer;
    match resource.component {
        _ if resource.kind == ResourceKind::Sampler && version > api::V1_15 => data_type::NONE,
        _ if !resource.kind.has_texels() => data_type::UINT,
        _ if is_texture_buffer && version > api::V1_2 && !is_dxil => data_type::MIXED,
        ComponentType::Unorm => data_type::UNORM,
        ComponentType::Snorm => data_type::SNORM,
        ComponentType::Float64 if version > api::V1_2 => data_type::DOUBLE,
        component if component.is_float() => data_type::FLOAT,
        component if component.is_signed_integer() => data_type::INT,
        _ => data_type::UINT,
    }
}

fn flags_of(resource: &Resource, usage: Usage) -> u32 {
    let compares = resource.comparison || usage.contains(Usage::COMPARE);
    let flags = [
        (descriptor_flag::UAV_COUNTER, usage.contains(Usage::COUNTER)),
        (
            descriptor_flag::UAV_READ,
            resource.is_writable() && usage.intersects(Usage::READ | Usage::COUNTER),
        ),
        (
            descriptor_flag::SAMPLER_COMPARISON_MODE,
            resource.kind == ResourceKind::Sampler && compares,
        ),
        (descriptor_flag::UAV_ATOMICS, usage.contains(Usage::ATOMIC)),
        (descriptor_flag::RAW_BUFFER, resource.kind == ResourceKind::RawBuffer),
    ];
    flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum()
}

fn describe(resource: &Resource, usage: Usage, version: u32, is_dxil: bool) -> abi::Descriptor {
    let register = resource.register;
    abi::Descriptor {
        kind: descriptor_type(register.class),
        space: register.space,
        index: register.index,
        shape: shape_of(resource.kind),
        data_type: data_type_of(resource, version, is_dxil),
        flags: flags_of(resource, usage),
        count: resource.count.unwrap_or(u32::MAX),
    }
}

/// The register that a handle names, unless it is chosen at run time.
fn register_of(module: &Module, function: &Function, handle: Value) -> Option<Register> {
    let first = module.resource(function, handle).register;
    let index = function[handle].as_handle().index;
    let step = if index.is_some() { function.splat_bits(index)? } else { 0 };
    Some(Register { index: first.index.wrapping_add(step as u32), ..first })
}

/// The view that an instruction reads, and its sampler if it takes one.
fn pair_of(
    module: &Module,
    function: &Function,
    inst: &Inst,
) -> Option<(Register, Option<Register>)> {
    let sampler = match inst.op {
        Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Gather | Op::QueryLevel => {
            Some(register_of(module, function, function.as_texture(inst).sampler)?)
        }
        Op::Fetch | Op::LoadBuffer | Op::LoadWord | Op::BufferWords => None,
        Op::TextureSize | Op::TextureLevels | Op::TextureSamples => None,
        _ => return None,
    };
    Some((register_of(module, function, function.handle_of(inst))?, sampler))
}

/// Each pair of a readable view and its sampler, in the order of first use.
fn pairs(module: &Module) -> Vec<abi::Pair> {
    let mut pairs = Vec::new();
    let mut seen = std::collections::HashSet::new();
    for function in module.functions() {
        for (texture, sampler) in
            function.insts().iter().filter_map(|inst| pair_of(module, function, inst))
        {
            if texture.class == RegisterClass::ShaderResource && seen.insert((texture, sampler)) {
                pairs.push(abi::Pair {
                    texture_space: texture.space,
                    texture: texture.index,
                    sampler_space: sampler.map_or(0, |sampler| sampler.space),
                    sampler: sampler.map_or(NO_SAMPLER, |sampler| sampler.index),
                });
            }
        }
    }
    pairs
}

impl Scan {
    pub fn of(module: &Module, signatures: Signatures, version: u32) -> Self {
        let interface = &module.interface;
        let execution = &module.interface.execution;
        let mut usage = Vec::new();
        module.find_usage(&mut usage);
        let uses = |scalar| {
            module.functions().flat_map(|it| it.insts()).any(|inst| inst.ty.scalar() == scalar)
        };
        let is_dxil = interface.model.major >= 6;
        let single = if module.denormals == Denormals::Preserve {
            denormal_mode::PRESERVE
        } else {
            denormal_mode::FLUSH_TO_ZERO
        };
        // Halves and doubles keep their denormals, if there are any.
        let kept_if = |is_used| if is_used { denormal_mode::PRESERVE } else { denormal_mode::ANY };
        let is_half = |inst: &Inst| {
            inst.flags().contains(Flags::MIN_PRECISION) && inst.ty.scalar() == Scalar::F32
        };
        let has_halves = is_dxil
            && (uses(Scalar::F16) || module.functions().flat_map(|it| it.insts()).any(is_half));
        let has_doubles = interface.features.contains(Feature::Doubles) || uses(Scalar::F64);
        Self {
            descriptors: declared(interface)
                .map(|(place, it)| describe(it, usage[place], version, is_dxil))
                .collect(),
            pairs: pairs(module),
            signatures,
            tessellation: abi::Tessellation {
                output: execution.tessellator_output.map_or(0, |it| it as u32),
                partitioning: execution.partitioning.map_or(0, |it| it as u32),
            },
            thread_group: execution.thread_group,
            denormals: [kept_if(has_halves), single, kept_if(has_doubles)],
        }
    }
}
