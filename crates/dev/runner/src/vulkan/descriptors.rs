//! Binds resources where the translation's placements say that they are.

use super::Vulkan;
use super::resources::{Object, seen_as, vulkan_format};
use crate::script::{Address, Format, Key, Kind, Sampler};
use crate::{Call, Shader};
use anyhow::{Result, bail};
use ash::vk;
use dxshift::{ComponentType, DescriptorKind, Placement, RegisterClass};

/// How many descriptors an unbounded array gets.
const UNBOUNDED: u32 = 16;
const CONSTANT_BUFFER_BYTES: usize = 65536;
const PUSH_BYTES: u32 = 128;

pub(super) struct Bound {
    pub layout: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSet>,
    pushed: Vec<u8>,
}

impl Bound {
    pub unsafe fn record(
        &self,
        raw: &ash::Device,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
    ) {
        // SAFETY: the caller is recording `commands`, and the sets were made for the layout.
        unsafe {
            raw.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &self.sets, &[]);
            raw.cmd_push_constants(
                commands,
                self.layout,
                vk::ShaderStageFlags::ALL,
                0,
                &self.pushed,
            );
        }
    }
}

fn binding(placement: &Placement) -> vk::DescriptorSetLayoutBinding<'static> {
    vk::DescriptorSetLayoutBinding::default()
        .binding(placement.slot.binding)
        .descriptor_type(vk::DescriptorType::from_raw(placement.descriptor as i32))
        .descriptor_count(placement.count.unwrap_or(UNBOUNDED))
        .stage_flags(vk::ShaderStageFlags::ALL)
}

impl Vulkan {
    pub(super) fn bind(&self, call: &Call) -> Result<Bound> {
        let raw = &self.device.raw;
        let placed = || {
            call.shaders.iter().flat_map(|shader| {
                shader.output.placements.descriptors.iter().map(move |at| (shader, at))
            })
        };
        let set_count = placed().map(|(_, at)| at.slot.set + 1).max().unwrap_or(1);
        let sizes = placed().map(|(_, at)| binding(at)).map(|it| vk::DescriptorPoolSize {
            ty: it.descriptor_type,
            descriptor_count: it.descriptor_count,
        });
        let sizes: Vec<_> = sizes.collect();
        let push_range = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::ALL)
            .size(PUSH_BYTES)];
        let mut pushed: Vec<u8> =
            call.state.uniforms.iter().flat_map(|word| word.to_le_bytes()).collect();
        let uniforms = self.device.buffer(&pushed, CONSTANT_BUFFER_BYTES)?.raw;
        pushed.resize(PUSH_BYTES as usize, 0);
        // SAFETY: the pool is sized for exactly these layouts.
        let bound = unsafe {
            let layout_of = |set| {
                let bindings: Vec<_> = placed()
                    .filter(|(_, at)| at.slot.set == set)
                    .map(|(_, at)| binding(at))
                    .collect();
                raw.create_descriptor_set_layout(
                    &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                    None,
                )
            };
            let layouts = (0..set_count).map(layout_of).collect::<Result<Vec<_>, _>>()?;
            let pool = raw.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(set_count).pool_sizes(&sizes),
                None,
            )?;
            let layout = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&layouts)
                .push_constant_ranges(&push_range);
            let sets = raw.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default()
                    .descriptor_pool(pool)
                    .set_layouts(&layouts),
            )?;
            Bound { layout: raw.create_pipeline_layout(&layout, None)?, sets, pushed }
        };
        for (shader, placement) in placed() {
            let own = binding(placement);
            let write = vk::WriteDescriptorSet::default()
                .dst_set(bound.sets[placement.slot.set as usize])
                .dst_binding(own.binding);
            for element in 0..own.descriptor_count {
                self.write_descriptor(
                    call,
                    shader,
                    placement,
                    uniforms,
                    write.descriptor_type(own.descriptor_type).dst_array_element(element),
                )?;
            }
        }
        Ok(bound)
    }

    /// What the file does not provide stays a null descriptor.
    fn write_descriptor(
        &self,
        call: &Call,
        shader: &Shader,
        placement: &Placement,
        uniforms: vk::Buffer,
        write: vk::WriteDescriptorSet,
    ) -> Result<()> {
        let register = placement.register;
        let raw = &self.device.raw;
        let slot = register.index + write.dst_array_element;
        let stored = self.resources.get(&Key { kind: Kind::of(register.class), slot });
        let declared = shader.interface.resources.iter().find(|resource| {
            let step = register.index.checked_sub(resource.register.index);
            resource.register.class == register.class
                && resource.kind.has_texels()
                && step.is_some_and(|step| step < resource.count.unwrap_or(u32::MAX))
        });
        let format = stored.map(|stored| match declared {
            Some(declared) => seen_as(stored.description.format, declared.component),
            None if placement.format.is_some() => {
                seen_as(Format { lanes: 1, ..stored.description.format }, ComponentType::Uint32)
            }
            None => stored.description.format,
        });
        let buffer = || match stored.map(|stored| stored.object) {
            Some(Object::Buffer(buffer)) => Ok(buffer.raw),
            Some(Object::Image(_)) => bail!("a texture is bound to {register}, which is a buffer"),
            None => Ok(vk::Buffer::null()),
        };
        let whole =
            |buffer| [vk::DescriptorBufferInfo::default().buffer(buffer).range(vk::WHOLE_SIZE)];
        // SAFETY: each write has the kind of info that its descriptor type takes.
        unsafe {
            let update = |write: vk::WriteDescriptorSet| raw.update_descriptor_sets(&[write], &[]);
            match placement.descriptor {
                DescriptorKind::UniformBuffer if stored.is_none() => {
                    update(write.buffer_info(&whole(uniforms)));
                }
                DescriptorKind::AccelerationStructure => {
                    let scene = stored
                        .map(|stored| self.device.scene(&self.device.read(stored)?))
                        .transpose()?;
                    let scenes = [scene.unwrap_or_default()];
                    let mut info = vk::WriteDescriptorSetAccelerationStructureKHR::default()
                        .acceleration_structures(&scenes);
                    update(write.descriptor_count(1).push_next(&mut info));
                }
                DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer => {
                    update(write.buffer_info(&whole(buffer()?)));
                }
                DescriptorKind::UniformTexelBuffer | DescriptorKind::StorageTexelBuffer => {
                    let info =
                        vk::BufferViewCreateInfo::default().buffer(buffer()?).range(vk::WHOLE_SIZE);
                    let view = format.map(|format| {
                        raw.create_buffer_view(&info.format(vulkan_format(format)), None)
                    });
                    update(write.texel_buffer_view(&[view.transpose()?.unwrap_or_default()]));
                }
                _ => {
                    let is_sampler = register.class == RegisterClass::Sampler;
                    let sampler = if is_sampler {
                        Some(slot)
                    } else {
                        placement.sampler.map(|sampler| sampler.index)
                    };
                    let sampler = self.sampler(
                        sampler
                            .and_then(|slot| call.state.samplers.get(&slot).copied())
                            .unwrap_or_default(),
                    )?;
                    let image_view = match stored.zip(format) {
                        Some((stored, format)) if !is_sampler => {
                            self.device.image_view(stored, format)?
                        }
                        _ => vk::ImageView::null(),
                    };
                    update(write.image_info(&[vk::DescriptorImageInfo {
                        sampler,
                        image_view,
                        image_layout: vk::ImageLayout::GENERAL,
                    }]));
                }
            }
        }
        Ok(())
    }

    fn sampler(&self, sampler: Sampler) -> Result<vk::Sampler> {
        let [min_is_linear, mag_is_linear, mip_is_linear] = sampler.linear;
        let filter = |is_linear| if is_linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        let mipmap_mode = if mip_is_linear {
            vk::SamplerMipmapMode::LINEAR
        } else {
            vk::SamplerMipmapMode::NEAREST
        };
        let [u, v, w] = sampler.address.map(|address| match address {
            Address::Wrap => vk::SamplerAddressMode::REPEAT,
            Address::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
            Address::MirrorOnce => vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE,
            Address::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Address::Border => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        });
        let info = vk::SamplerCreateInfo::default()
            .min_filter(filter(min_is_linear))
            .mag_filter(filter(mag_is_linear))
            .mipmap_mode(mipmap_mode)
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .compare_enable(sampler.comparison.is_some())
            .compare_op(vk::CompareOp::from_raw(sampler.comparison.unwrap_or_default() as i32))
            .max_lod(vk::LOD_CLAMP_NONE);
        // SAFETY: every field holds a valid value.
        Ok(unsafe { self.device.raw.create_sampler(&info, None) }?)
    }
}
