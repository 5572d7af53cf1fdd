//! What a scan reports.

use crate::abi::{self, NO_SAMPLER, api, descriptor_type};
use crate::parameters::SPACE;
use crate::signature::Signatures;
use dxshift::{ComponentType, Feature, Interface, Register, RegisterClass, Resource, ResourceKind};
use dxshift_interface::Flavour;
use dxshift_ir::{Denormals, Flags, Module, Op, Scalar, TextureOperands, Usage, Value};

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
    let rank = |resource: &Resource| match interface.model.major {
        ..4 => u32::from(resource.kind == ResourceKind::ConstantBuffer),
        4 | 5 => 0,
        _ => descriptor_type(resource.register.class),
    };
    let own = interface.resources.iter().enumerate().filter(|(_, it)| it.register.space != SPACE);
    (0..4).flat_map(move |wanted| own.clone().filter(move |(_, it)| rank(it) == wanted))
}

fn describe(resource: &Resource, usage: Usage, version: u32, is_dxil: bool) -> abi::Descriptor {
    let register = resource.register;
    let (shape, data_type) = match resource.kind {
        ResourceKind::Sampler => (0, if version <= api::V1_15 { 4 } else { 0 }),
        kind if !kind.has_texels() => (1, 4),
        _ if resource.declared.flavour == Flavour::TextureBuffer
            && version > api::V1_2
            && !is_dxil =>
        {
            (1, 6)
        }
        kind => {
            let data_type = match resource.component {
                ComponentType::Unorm => 1,
                ComponentType::Snorm => 2,
                ComponentType::Float64 if version > api::V1_2 => 7,
                component if component.is_float() => 5,
                component => {
                    if component.is_signed_integer() {
                        3
                    } else {
                        4
                    }
                }
            };
            (if kind.is_texture() { kind as u32 + 1 } else { 1 }, data_type)
        }
    };
    let is_view = register.class == RegisterClass::UnorderedAccess;
    let flags = [
        usage.contains(Usage::COUNTER),
        is_view && usage.intersects(Usage::READ | Usage::COUNTER),
        resource.kind == ResourceKind::Sampler
            && (resource.comparison || usage.contains(Usage::COMPARE)),
        usage.contains(Usage::ATOMIC),
        resource.kind == ResourceKind::RawBuffer,
    ];
    abi::Descriptor {
        kind: descriptor_type(register.class),
        space: register.space,
        index: register.index,
        shape,
        data_type,
        flags: flags.iter().rev().fold(0, |all, &flag| all << 1 | u32::from(flag)),
        count: resource.count.unwrap_or(u32::MAX),
    }
}

/// Each pair of a readable view and its sampler, in the order of first use.
fn pairs(module: &Module) -> Vec<abi::Pair> {
    let mut pairs = Vec::new();
    let mut seen = std::collections::HashSet::new();
    for (function, inst) in module
        .functions()
        .flat_map(|function| function.insts().iter().map(move |inst| (function, inst)))
    {
        let operands = function.operands(inst);
        let sampler = match inst.op {
            Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Gather | Op::QueryLevel => {
                Some(TextureOperands::from_list(operands).sampler)
            }
            Op::Fetch
            | Op::LoadBuffer
            | Op::LoadWord
            | Op::BufferWords
            | Op::TextureSize
            | Op::TextureLevels
            | Op::TextureSamples => None,
            _ => continue,
        };
        // An element that is chosen at run time has no pair.
        let register = |handle: Value| {
            let first = module.resource(function, handle).register;
            let index = function[handle].as_handle().index;
            let step = if index.is_some() { function.splat_bits(index)? } else { 0 };
            Some(Register { index: first.index.wrapping_add(step as u32), ..first })
        };
        let (Some(texture), sampler @ (None | Some(Some(_)))) =
            (register(operands[0]), sampler.map(register))
        else {
            continue;
        };
        let sampler = sampler.flatten();
        if texture.class == RegisterClass::ShaderResource && seen.insert((texture, sampler)) {
            let (sampler_space, sampler) =
                sampler.map_or((0, NO_SAMPLER), |it| (it.space, it.index));
            pairs.push(abi::Pair {
                texture_space: texture.space,
                texture: texture.index,
                sampler_space,
                sampler,
            });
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
        let single = if module.denormals == Denormals::Preserve { 1 } else { 2 };
        let is_half = |inst: &dxshift_ir::Inst| {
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
            denormals: [has_halves.into(), single, has_doubles.into()],
        }
    }
}
