//! Times the driver's compiler on SPIR-V from any translator.

use super::Vulkan;
use crate::foreign;
use anyhow::Result;
use ash::vk;
use std::time::{Duration, Instant};

/// The set and the layout of each descriptor of a compute shader; `None` for another stage.
fn bindings(spirv: &[u32]) -> Option<Vec<(u32, vk::DescriptorSetLayoutBinding<'static>)>> {
    let mut found = foreign::variables(spirv);
    found.sort_by_key(|variable| variable.slot);
    found.dedup_by_key(|variable| variable.slot);
    let layout = |variable: &foreign::Variable| {
        let layout = vk::DescriptorSetLayoutBinding::default()
            .binding(variable.slot.binding)
            .descriptor_count(1);
        let kind = vk::DescriptorType::from_raw(variable.kind as i32);
        (variable.slot.set, layout.descriptor_type(kind).stage_flags(vk::ShaderStageFlags::ALL))
    };
    foreign::is_compute(spirv).then(|| found.iter().map(layout).collect())
}

impl Vulkan {
    /// The time to create a compute pipeline and dispatch no group with it, which makes a lazy
    /// driver compile it. Gives `None` for another stage.
    pub fn time_pipeline(&self, spirv: &[u32]) -> Result<Option<Duration>> {
        let Some(bindings) = bindings(spirv) else { return Ok(None) };
        let raw = &self.device.raw;
        // SAFETY: the layout has every descriptor of the shader, and no invocation runs.
        unsafe {
            let layout_of = |set: u32| {
                let own: Vec<_> = bindings
                    .iter()
                    .filter(|(other, _)| *other == set)
                    .map(|&(_, layout)| layout)
                    .collect();
                raw.create_descriptor_set_layout(
                    &vk::DescriptorSetLayoutCreateInfo::default().bindings(&own),
                    None,
                )
            };
            let sets = (0..bindings.last().map_or(0, |(set, _)| set + 1))
                .map(layout_of)
                .collect::<Result<Vec<_>, _>>()?;
            let layout = raw.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().set_layouts(&sets),
                None,
            )?;
            let start = Instant::now();
            let module =
                raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(spirv), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(c"main");
            let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)];
            let pipeline = raw
                .create_compute_pipelines(Default::default(), &info, None)
                .map_err(|(_, error)| error)?[0];
            self.device.submit(|raw, commands| {
                raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
                raw.cmd_dispatch(commands, 0, 0, 0);
            })?;
            Ok(Some(start.elapsed()))
        }
    }
}
