//! Times the driver's compiler on SPIR-V from any translator.

use super::Vulkan;
use anyhow::Result;
use ash::vk;
use spirv::{Decoration, Dim, ExecutionModel, Op, StorageClass};
use std::collections::HashMap;
use std::time::{Duration, Instant};

fn instructions(mut words: &[u32]) -> impl Iterator<Item = (Option<Op>, &[u32])> {
    std::iter::from_fn(move || {
        let (instruction, rest) = words.split_at_checked(*words.first()? as usize >> 16)?;
        words = rest;
        Some((Op::from_u32(instruction.first()? & 0xffff), &instruction[1..]))
    })
}

/// The set and the layout of each descriptor of a compute shader; `None` for another stage.
fn bindings(spirv: &[u32]) -> Option<Vec<(u32, vk::DescriptorSetLayoutBinding<'static>)>> {
    use vk::DescriptorType as Kind;
    let (mut decorations, mut kinds, mut found) = (HashMap::new(), HashMap::new(), Vec::new());
    for (op, operands) in instructions(spirv.get(5..)?) {
        match (op, operands) {
            (Some(Op::EntryPoint), &[model, ..]) if model != ExecutionModel::GLCompute as u32 => return None,
            (Some(Op::Decorate), &[id, decoration, value]) => drop(decorations.insert((id, decoration), value)),
            (Some(Op::TypeSampler), &[id]) => drop(kinds.insert(id, Kind::SAMPLER)),
            (Some(Op::TypeImage), &[id, _, dim, _, _, _, sampled, ..]) => {
                let by_use = if dim == Dim::DimBuffer as u32 {
                    [Kind::UNIFORM_TEXEL_BUFFER, Kind::STORAGE_TEXEL_BUFFER]
                } else {
                    [Kind::SAMPLED_IMAGE, Kind::STORAGE_IMAGE]
                };
                kinds.insert(id, by_use[usize::from(sampled == 2)]);
            }
            (Some(Op::TypeArray | Op::TypeRuntimeArray), &[id, inner, ..])
            | (Some(Op::TypePointer), &[id, _, inner]) => {
                kinds.extend(kinds.get(&inner).map(|&kind| (id, kind)));
            }
            (Some(Op::Variable), &[ty, id, class]) => {
                let [Some(&set), Some(&binding)] =
                    [Decoration::DescriptorSet, Decoration::Binding].map(|it| decorations.get(&(id, it as u32)))
                else {
                    continue;
                };
                let buffer =
                    if class == StorageClass::Uniform as u32 { Kind::UNIFORM_BUFFER } else { Kind::STORAGE_BUFFER };
                let layout = vk::DescriptorSetLayoutBinding::default()
                    .binding(binding)
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::ALL);
                found.push((set, layout.descriptor_type(kinds.get(&ty).copied().unwrap_or(buffer))));
            }
            _ => {}
        }
    }
    found.sort_by_key(|(set, layout)| (*set, layout.binding));
    found.dedup_by_key(|(set, layout)| (*set, layout.binding));
    Some(found)
}

impl Vulkan {
    /// The time to create a compute pipeline and dispatch no group with it, which makes a lazy driver
    /// compile it. Gives `None` for another stage.
    pub fn time_pipeline(&self, spirv: &[u32]) -> Result<Option<Duration>> {
        let (Some(bindings), raw) = (bindings(spirv), &self.device.raw) else { return Ok(None) };
        // SAFETY: the layout has every descriptor of the shader, and no invocation runs.
        unsafe {
            let layout_of = |set: u32| {
                let own: Vec<_> =
                    bindings.iter().filter(|(other, _)| *other == set).map(|&(_, layout)| layout).collect();
                raw.create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&own), None)
            };
            let sets =
                (0..bindings.last().map_or(0, |(set, _)| set + 1)).map(layout_of).collect::<Result<Vec<_>, _>>()?;
            let layout =
                raw.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&sets), None)?;
            let start = Instant::now();
            let module = raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(spirv), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(c"main");
            let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)];
            let pipeline =
                raw.create_compute_pipelines(Default::default(), &info, None).map_err(|(_, error)| error)?[0];
            self.device.submit(|raw, commands| {
                raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
                raw.cmd_dispatch(commands, 0, 0, 0);
            })?;
            Ok(Some(start.elapsed()))
        }
    }
}
