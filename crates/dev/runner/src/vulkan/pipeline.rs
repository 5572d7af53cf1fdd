//! Draws and dispatches.

use super::Vulkan;
use super::descriptors::Bound;
use super::resources::{Object, seen_as, vulkan_format};
use crate::script::{Draw, Key, Kind, Topology, Work};
use crate::{Call, Shader};
use anyhow::{Result, bail};
use ash::vk;
use dxshift::{Side, Stage, SystemValue};
use std::time::Duration;

#[derive(Clone, Copy, Default)]
struct Attachment {
    format: vk::Format,
    view: vk::ImageView,
}

/// The targets of a draw.
#[derive(Default)]
struct Targets {
    /// By slot; a gap has no format and no view.
    colours: Vec<Attachment>,
    depth: Attachment,
    area: vk::Rect2D,
    layers: u32,
    samples: u32,
}

#[derive(Default)]
struct VertexInput {
    bindings: Vec<vk::VertexInputBindingDescription>,
    attributes: Vec<vk::VertexInputAttributeDescription>,
}

fn vertex_input(call: &Call) -> Result<VertexInput> {
    let shader = &call.shaders[0];
    let VertexInput { mut bindings, mut attributes } = VertexInput::default();
    let placed = || shader.output.placements.varyings.iter().filter(|at| at.side == Side::Input);
    for element in &call.state.layout {
        let index = match bindings.iter().position(|binding| binding.binding == element.slot) {
            Some(index) => index,
            None => {
                bindings.push(vk::VertexInputBindingDescription::default().binding(element.slot));
                bindings.len() - 1
            }
        };
        let mut inputs = placed().map(|at| (at.location, &shader.interface.inputs[at.element]));
        if let Some((location, input)) =
            inputs.find(|(_, input)| input.has_semantic(&element.semantic, element.index))
        {
            let format = vulkan_format(seen_as(element.format, input.component));
            attributes.push(vk::VertexInputAttributeDescription {
                location,
                binding: element.slot,
                format,
                offset: bindings[index].stride,
            });
        }
        bindings[index].stride += 4 * element.format.lanes;
    }
    anyhow::ensure!(
        attributes.len() == placed().count(),
        "the input layout lacks an input of the vertex shader"
    );
    bindings
        .retain(|binding| attributes.iter().any(|attribute| attribute.binding == binding.binding));
    Ok(VertexInput { bindings, attributes })
}

/// Direct3D's clip space has y up, so each viewport is turned upside down.
fn viewports(call: &Call, area: vk::Extent2D) -> Vec<vk::Viewport> {
    let count = call.state.viewports.keys().last().map_or(1, |last| last + 1);
    // Direct3D 9 has the centres of its pixels at whole coordinates.
    let centre = if call.model.major < 4 { 0.5 } else { 0.0 };
    let viewport = |index| {
        let [x, y, width, height] = call.state.viewports.get(&index).copied().unwrap_or([
            0.0,
            0.0,
            area.width as f32,
            area.height as f32,
        ]);
        vk::Viewport {
            x: x + centre,
            y: y + centre + height,
            width,
            height: -height,
            min_depth: 0.0,
            max_depth: 1.0,
        }
    };
    (0..count).map(viewport).collect()
}

/// The pixel shader's output for one target.
pub(crate) fn colour_output<'a>(call: &Call<'a>, slot: u32) -> Option<&'a dxshift::Varying> {
    let outputs = &call.shaders.last()?.interface.outputs;
    outputs.iter().find(|output| {
        output.system_value == Some(SystemValue::Target) && output.index == slot && output.used != 0
    })
}

impl Vulkan {
    fn stage(&self, shader: &Shader) -> Result<vk::PipelineShaderStageCreateInfo<'static>> {
        let stage = match shader.interface.stage {
            Stage::Vertex => vk::ShaderStageFlags::VERTEX,
            Stage::Hull => vk::ShaderStageFlags::TESSELLATION_CONTROL,
            Stage::Domain => vk::ShaderStageFlags::TESSELLATION_EVALUATION,
            Stage::Geometry => vk::ShaderStageFlags::GEOMETRY,
            Stage::Pixel => vk::ShaderStageFlags::FRAGMENT,
            Stage::Compute => vk::ShaderStageFlags::COMPUTE,
            Stage::Mesh => vk::ShaderStageFlags::MESH_EXT,
            Stage::Amplification => vk::ShaderStageFlags::TASK_EXT,
            other => bail!("a {other} shader cannot be run"),
        };
        let words: Vec<_> = shader.output.words().collect();
        // SAFETY: the words outlive the call.
        let module = unsafe {
            self.device
                .raw
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)
        }?;
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"))
    }

    pub(super) fn dispatch(&self, call: &Call, bound: &Bound, [x, y, z]: [u32; 3]) -> Result<()> {
        let info = [vk::ComputePipelineCreateInfo::default()
            .stage(self.stage(&call.shaders[0])?)
            .layout(bound.layout)];
        // SAFETY: the pipeline and the sets have one layout.
        unsafe {
            let pipeline = self
                .device
                .raw
                .create_compute_pipelines(Default::default(), &info, None)
                .map_err(|(_, error)| error)?[0];
            self.device.submit(|raw, commands| {
                raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
                bound.record(raw, commands, vk::PipelineBindPoint::COMPUTE);
                raw.cmd_dispatch(commands, x, y, z);
            })
        }
    }

    fn targets(&self, call: &Call) -> Result<Targets> {
        let mut targets = Targets {
            layers: u32::MAX,
            area: vk::Extent2D { width: u32::MAX, height: u32::MAX }.into(),
            ..Targets::default()
        };
        for (key, stored) in
            self.resources.iter().filter(|(key, _)| matches!(key.kind, Kind::Target | Kind::Depth))
        {
            let resource = &stored.description;
            let extent = &mut targets.area.extent;
            extent.width = extent.width.min(resource.extent[0]);
            extent.height = extent.height.min(resource.extent[1]);
            targets.layers = targets.layers.min(resource.layers);
            targets.samples = targets.samples.max(resource.samples);
            let format = colour_output(call, key.slot)
                .map_or(resource.format, |output| seen_as(resource.format, output.component));
            let target = Attachment {
                format: vulkan_format(format),
                view: self.device.image_view(stored, format)?,
            };
            if key.kind == Kind::Depth {
                targets.depth = target;
            } else {
                targets.colours.resize(key.slot as usize, Default::default());
                targets.colours.push(target);
            }
        }
        Ok(targets)
    }

    fn graphics_pipeline(
        &self,
        call: &Call,
        bound: &Bound,
        draw: Draw,
        targets: &Targets,
        input: &VertexInput,
    ) -> Result<vk::Pipeline> {
        let state = call.state;
        let stages =
            call.shaders.iter().map(|shader| self.stage(shader)).collect::<Result<Vec<_>>>()?;
        let (topology, points) = match draw.topology {
            Topology::Points => (vk::PrimitiveTopology::POINT_LIST, 1),
            Topology::Triangles => (vk::PrimitiveTopology::TRIANGLE_LIST, 1),
            Topology::TriangleStrip => (vk::PrimitiveTopology::TRIANGLE_STRIP, 1),
            Topology::Patches(points) => (vk::PrimitiveTopology::PATCH_LIST, points),
        };
        let viewports = viewports(call, targets.area.extent);
        let scissors = vec![targets.area; viewports.len()];
        let mask = [state.sample_mask.unwrap_or(u32::MAX)];
        let formats: Vec<_> = targets.colours.iter().map(|colour| colour.format).collect();
        let blend = |slot| {
            vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(vk::ColorComponentFlags::from_raw(
                    colour_output(call, slot).map_or(0, |output| output.mask.into()),
                ))
                .blend_enable(state.dual_source)
                .src_color_blend_factor(if state.dual_source {
                    vk::BlendFactor::SRC1_COLOR
                } else {
                    vk::BlendFactor::ONE
                })
                .src_alpha_blend_factor(if state.dual_source {
                    vk::BlendFactor::SRC1_ALPHA
                } else {
                    vk::BlendFactor::ONE
                })
        };
        let blends: Vec<_> = (0..formats.len() as u32).map(blend).collect();
        let [least, most] = state.depth_bounds.unwrap_or_default();
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::from_raw(state.depth as i32))
            .depth_bounds_test_enable(state.depth_bounds.is_some())
            .min_depth_bounds(least)
            .max_depth_bounds(most);
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&input.bindings)
            .vertex_attribute_descriptions(&input.attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let tessellation =
            vk::PipelineTessellationStateCreateInfo::default().patch_control_points(points);
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .front_face(vk::FrontFace::CLOCKWISE)
            .line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(targets.samples))
            .sample_mask(&mask);
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .view_mask(state.views)
            .color_attachment_formats(&formats)
            .depth_attachment_format(targets.depth.format);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(bound.layout)
            .push_next(&mut rendering);
        // SAFETY: all state outlives the call.
        Ok(unsafe { self.device.raw.create_graphics_pipelines(Default::default(), &[info], None) }
            .map_err(|(_, error)| error)?[0])
    }

    fn buffers(
        &self,
        kind: Kind,
        slots: impl Iterator<Item = u32>,
    ) -> Result<Vec<(u32, vk::Buffer)>> {
        let mut buffers = Vec::new();
        for slot in slots {
            let Object::Buffer(buffer) = self.stored(Key { kind, slot })?.object else {
                bail!("a texture is used as a buffer")
            };
            buffers.push((slot, buffer.raw));
        }
        Ok(buffers)
    }

    /// Draws `runs` times with one pipeline, and gives the shortest time.
    pub(super) fn draw(
        &self,
        call: &Call,
        bound: &Bound,
        draw: Draw,
        runs: usize,
    ) -> Result<Duration> {
        let targets = self.targets(call)?;
        let input = vertex_input(call)?;
        let pipeline = self.graphics_pipeline(call, bound, draw, &targets, &input)?;
        let vertices =
            self.buffers(Kind::Vertices, input.bindings.iter().map(|binding| binding.binding))?;
        let captured = self.buffers(
            Kind::Writable,
            call.state.captures.iter().map(|capture| capture.buffer.into()),
        )?;
        let attachment = |target: &Attachment| {
            vk::RenderingAttachmentInfo::default()
                .image_view(target.view)
                .image_layout(vk::ImageLayout::GENERAL)
        };
        let colours = targets.colours.iter().map(attachment).collect::<Vec<_>>();
        let depth = attachment(&targets.depth);
        let rendering = vk::RenderingInfo::default()
            .render_area(targets.area)
            .layer_count(targets.layers)
            .view_mask(call.state.views)
            .color_attachments(&colours);
        let feedback = self.device.feedback.fp();
        let [first_vertex, first_instance] = call.state.first;
        let none = std::ptr::null();
        // SAFETY: the pipeline was made for these targets, buffers and sets.
        let record = |raw: &ash::Device, commands| unsafe {
            raw.cmd_begin_rendering(commands, &rendering.depth_attachment(&depth));
            raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            bound.record(raw, commands, vk::PipelineBindPoint::GRAPHICS);
            for &(slot, buffer) in &vertices {
                raw.cmd_bind_vertex_buffers(commands, slot, &[buffer], &[0]);
            }
            for (slot, buffer) in &captured {
                (feedback.cmd_bind_transform_feedback_buffers_ext)(
                    commands, *slot, 1, buffer, &0, none,
                );
            }
            if !captured.is_empty() {
                (feedback.cmd_begin_transform_feedback_ext)(commands, 0, 0, std::ptr::null(), none);
            }
            match call.work {
                Work::Dispatch([x, y, z]) => {
                    self.device.mesh.cmd_draw_mesh_tasks(commands, x, y, z);
                }
                Work::Draw(_) => raw.cmd_draw(
                    commands,
                    draw.vertices,
                    draw.instances,
                    first_vertex,
                    first_instance,
                ),
            }
            if !captured.is_empty() {
                (feedback.cmd_end_transform_feedback_ext)(commands, 0, 0, std::ptr::null(), none);
            }
            raw.cmd_end_rendering(commands);
        };
        crate::shortest_time(runs, || self.device.submit(record))
    }
}
