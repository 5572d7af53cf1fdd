//! Finds the descriptors in SPIR-V from another translator.

use anyhow::{Context, Result};
use dxshift::{
    DescriptorKind, Interface, Output, Placement, Register, RegisterClass, Resource, ResourceKind,
    Side, Slot, Stage, TexelFormat, VaryingPlacement,
};
use spirv::{Decoration, Dim, ExecutionModel, ImageFormat, Op, StorageClass};
use std::collections::HashMap;

/// `tools/peers` has dxil-spirv put the counters of a space this many sets further.
const COUNTER_SETS: u32 = 7;
const HEADER_WORDS: usize = 5;
/// The `Sampled` operand of an image type that is used without a sampler.
const STORAGE_IMAGE: u32 = 2;

/// A variable that has a set and a binding.
pub(crate) struct Variable {
    pub slot: Slot,
    pub kind: DescriptorKind,
    format: Option<TexelFormat>,
    /// The words that hold its set and its binding.
    decorations: [usize; 2],
}

/// Each instruction's operation, its operands, and the position of its last word.
fn instructions(spirv: &[u32]) -> impl Iterator<Item = (Option<Op>, &[u32], usize)> {
    let mut end = HEADER_WORDS;
    std::iter::from_fn(move || {
        // The first word holds the length in its high half, and the opcode in its low half.
        let length = *spirv.get(end)? as usize >> 16;
        let (head, operands) = spirv.get(end..end + length)?.split_first()?;
        end += 1 + operands.len();
        Some((Op::from_u32(head & 0xffff), operands, end - 1))
    })
}

pub(crate) fn is_compute(spirv: &[u32]) -> bool {
    let compute = ExecutionModel::GLCompute as u32;
    instructions(spirv)
        .any(|(op, operands, _)| op == Some(Op::EntryPoint) && operands.first() == Some(&compute))
}

/// The descriptors, in the order of their declarations.
pub(crate) fn variables(spirv: &[u32]) -> Vec<Variable> {
    use DescriptorKind::*;
    let mut decorations = HashMap::new();
    let mut types = HashMap::new();
    let mut found = Vec::new();
    for (op, operands, last) in instructions(spirv) {
        match (op, operands) {
            (Some(Op::Decorate), &[id, decoration, _]) => {
                decorations.insert((id, decoration), last);
            }
            (Some(Op::TypeSampler), &[id]) => {
                types.insert(id, (Sampler, None));
            }
            (Some(Op::TypeAccelerationStructureKHR), &[id]) => {
                types.insert(id, (AccelerationStructure, None));
            }
            (Some(Op::TypeImage), &[id, _, dim, _, _, _, sampled, format, ..]) => {
                let is_buffer = dim == Dim::DimBuffer as u32;
                let kind = match (is_buffer, sampled) {
                    (true, STORAGE_IMAGE) => StorageTexelBuffer,
                    (true, _) => UniformTexelBuffer,
                    (false, STORAGE_IMAGE) => StorageImage,
                    (false, _) => SampledImage,
                };
                let format = match ImageFormat::from_u32(format) {
                    Some(ImageFormat::R32f) => Some(TexelFormat::R32Float),
                    Some(ImageFormat::R32i) => Some(TexelFormat::R32Sint),
                    Some(ImageFormat::R32ui) => Some(TexelFormat::R32Uint),
                    _ => None,
                };
                types.insert(id, (kind, format));
            }
            (Some(Op::TypeArray | Op::TypeRuntimeArray), &[id, inner, ..])
            | (Some(Op::TypePointer), &[id, _, inner]) => {
                if let Some(&known) = types.get(&inner) {
                    types.insert(id, known);
                }
            }
            (Some(Op::Variable), &[ty, id, class]) => {
                let places = [Decoration::DescriptorSet, Decoration::Binding]
                    .map(|it| decorations.get(&(id, it as u32)));
                let [Some(&set), Some(&binding)] = places else { continue };
                let buffer = if class == StorageClass::Uniform as u32 {
                    UniformBuffer
                } else {
                    StorageBuffer
                };
                let (kind, format) = types.get(&ty).copied().unwrap_or((buffer, None));
                let slot = Slot { set: spirv[set], binding: spirv[binding] };
                found.push(Variable { slot, kind, format, decorations: [set, binding] });
            }
            _ => {}
        }
    }
    found
}

fn descriptor_of(resource: &Resource) -> DescriptorKind {
    match (resource.kind, resource.is_writable()) {
        (ResourceKind::ConstantBuffer, _) => DescriptorKind::UniformBuffer,
        (ResourceKind::Sampler, _) => DescriptorKind::Sampler,
        (ResourceKind::AccelerationStructure, _) => DescriptorKind::AccelerationStructure,
        (ResourceKind::RawBuffer | ResourceKind::StructuredBuffer, _) => {
            DescriptorKind::StorageBuffer
        }
        (ResourceKind::TypedBuffer, true) => DescriptorKind::StorageTexelBuffer,
        (ResourceKind::TypedBuffer, false) => DescriptorKind::UniformTexelBuffer,
        (_, true) => DescriptorKind::StorageImage,
        (_, false) => DescriptorKind::SampledImage,
    }
}

/// Moves the descriptors of dxil-spirv's output, where all register classes share one numbering, to
/// the default layout.
pub(crate) fn place(interface: &Interface, spirv: &[u8]) -> Result<Output> {
    let mut words = crate::words_of(spirv);
    let mut output = Output::default();
    let variables = variables(&words);
    let is_at = |resource: &Resource, Slot { set, binding }| {
        (resource.register.space, resource.register.index) == (set, binding)
    };
    for (at, variable) in variables.iter().enumerate() {
        let Variable { slot, kind, format, decorations: [set, binding] } = *variable;
        let is_alike = |other: &&Variable| (other.slot, other.kind) == (slot, kind);
        let mut fitting: Vec<_> = interface
            .resources
            .iter()
            .filter(|it| is_at(it, slot) && descriptor_of(it) == kind)
            .collect();
        fitting.sort_by_key(|resource| resource.register.class);
        // A buffer may be declared several times, with other types, and `t` registers come before
        // `u` registers.
        let repeats = variables.iter().filter(is_alike).count();
        anyhow::ensure!(
            fitting.len() <= 1 || fitting.len() == repeats,
            "several registers could be at {slot:?}"
        );
        let own = fitting.get(variables[..at].iter().filter(is_alike).count()).or(fitting.first());
        let counted = |it: &&Resource| {
            it.counter && is_at(it, Slot { set: slot.set.wrapping_sub(COUNTER_SETS), ..slot })
        };
        let counter =
            || interface.resources.iter().find(counted).map(|it| (it.register.counter(), it.count));
        let found = own.map(|it| (it.register, it.count)).or_else(counter);
        let (register, count): (Register, _) =
            found.with_context(|| format!("no register is at {slot:?}"))?;
        let slot = Slot::default_for(interface.stage, register)?;
        words[set] = slot.set;
        words[binding] = slot.binding;
        let placed = &mut output.placements.descriptors;
        if placed.iter().all(|placement| placement.register != register) {
            let mut placement = Placement::new(register, kind, slot).with_first_element(0);
            placement.count = count;
            if register.class != RegisterClass::ShaderResource {
                placement.format = format;
            }
            placed.push(placement);
        }
    }
    let plain = interface
        .inputs
        .iter()
        .enumerate()
        .filter(|(_, it)| interface.stage == Stage::Pixel && it.system_value.is_none());
    let placed = plain.filter_map(|(element, it)| {
        Some(VaryingPlacement { side: Side::Input, element, location: it.register? })
    });
    output.placements.varyings = placed.collect();
    output.bytes = words.into_iter().flat_map(u32::to_ne_bytes).collect();
    Ok(output)
}
