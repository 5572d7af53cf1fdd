//! Buffers and images.

use super::device::Device;
use crate::script::{Format, Kind, Number, Resource, Shape};
use anyhow::{Result, bail};
use ash::vk;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A buffer whose memory is mapped for as long as the process lives.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub raw: vk::Buffer,
    mapped: *mut u8,
    size: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Object {
    Buffer(Buffer),
    Image(vk::Image),
}

pub(super) struct Stored {
    pub description: Resource,
    pub object: Object,
}

pub(super) fn vulkan_format(format: Format) -> vk::Format {
    use vk::Format as F;
    let by_lanes = match format.number {
        Number::Depth => return F::D32_SFLOAT,
        Number::Wide => return F::R64_UINT,
        Number::Float => [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32A32_SFLOAT],
        Number::Sint => [F::R32_SINT, F::R32G32_SINT, F::R32G32B32A32_SINT],
        Number::Uint => [F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT],
    };
    by_lanes[format.lanes.ilog2() as usize]
}

/// `format` with lanes of the type that a shader uses, so that their bits arrive unchanged.
pub(crate) fn seen_as(format: Format, component: dxshift::ComponentType) -> Format {
    let number = match component {
        _ if format.number == Number::Depth => Number::Depth,
        dxshift::ComponentType::Uint64 | dxshift::ComponentType::Sint64 => Number::Wide,
        _ if component.is_float() => Number::Float,
        _ if component.is_signed_integer() => Number::Sint,
        _ => Number::Uint,
    };
    Format { number, ..format }
}

impl Resource {
    fn whole(&self) -> vk::ImageSubresourceRange {
        let aspect = if self.format.number == Number::Depth {
            vk::ImageAspectFlags::DEPTH
        } else {
            vk::ImageAspectFlags::COLOR
        };
        vk::ImageSubresourceRange::default()
            .aspect_mask(aspect)
            .level_count(self.levels)
            .layer_count(self.layers)
    }

    /// One mip level, its size, and its bytes.
    fn level(&self, level: u32) -> (vk::ImageSubresourceLayers, vk::Extent3D, usize) {
        let [width, height, depth] = self.extent.map(|extent| (extent >> level).max(1));
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(self.whole().aspect_mask)
            .layer_count(self.layers);
        (
            layers.mip_level(level),
            vk::Extent3D { width, height, depth },
            (4 * self.format.lanes * width * height * depth * self.layers) as usize,
        )
    }

    /// The first `levels` levels as they lie in a buffer, and their bytes.
    fn regions(&self, levels: u32) -> (Vec<vk::BufferImageCopy>, usize) {
        let mut end = 0;
        let mut regions = Vec::new();
        for level in 0..levels {
            let (layers, extent, bytes) = self.level(level);
            regions.push(
                vk::BufferImageCopy::default()
                    .buffer_offset(end as u64)
                    .image_subresource(layers)
                    .image_extent(extent),
            );
            end += bytes;
        }
        (regions, end)
    }
}

impl Buffer {
    fn content(&self) -> Vec<u8> {
        // SAFETY: `size` bytes are mapped, and the device is idle.
        unsafe { std::slice::from_raw_parts(self.mapped, self.size) }.to_vec()
    }
}

impl Device {
    /// A buffer of at least `size` bytes that starts with `data` and goes on with zeros.
    pub fn buffer(&self, data: &[u8], size: usize) -> Result<Buffer> {
        use vk::BufferUsageFlags as U;
        let size = size.max(data.len());
        let usage = U::TRANSFER_SRC
            | U::TRANSFER_DST
            | U::UNIFORM_TEXEL_BUFFER
            | U::STORAGE_TEXEL_BUFFER
            | U::UNIFORM_BUFFER
            | U::STORAGE_BUFFER
            | U::VERTEX_BUFFER
            | U::SHADER_DEVICE_ADDRESS
            | self.scene_usage
            | U::TRANSFORM_FEEDBACK_BUFFER_EXT;
        let visible =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the memory is the buffer's own, and at least `size` bytes of it are mapped.
        unsafe {
            let raw = self.raw.create_buffer(
                &vk::BufferCreateInfo::default().size(size as u64).usage(usage),
                None,
            )?;
            let memory = self.allocate(self.raw.get_buffer_memory_requirements(raw), visible)?;
            self.raw.bind_buffer_memory(raw, memory, 0)?;
            let mapped =
                self.raw.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>();
            mapped.write_bytes(0, size);
            mapped.copy_from(data.as_ptr(), data.len());
            Ok(Buffer { raw, mapped, size })
        }
    }

    fn image(&self, kind: Kind, resource: &Resource) -> Result<vk::Image> {
        use vk::ImageUsageFlags as U;
        let usage = match kind {
            Kind::Writable => U::STORAGE,
            Kind::Target => U::COLOR_ATTACHMENT,
            Kind::Depth => U::DEPTH_STENCIL_ATTACHMENT,
            _ => U::SAMPLED,
        };
        let cube = if matches!(resource.shape, Shape::Cube | Shape::CubeArray) {
            vk::ImageCreateFlags::CUBE_COMPATIBLE
        } else {
            Default::default()
        };
        let (_, extent, _) = resource.level(0);
        let info = vk::ImageCreateInfo::default()
            .flags(cube | vk::ImageCreateFlags::MUTABLE_FORMAT)
            .image_type(match resource.shape {
                Shape::Volume => vk::ImageType::TYPE_3D,
                Shape::Line | Shape::LineArray => vk::ImageType::TYPE_1D,
                _ => vk::ImageType::TYPE_2D,
            })
            .format(vulkan_format(resource.format))
            .extent(extent)
            .mip_levels(resource.levels)
            .array_layers(resource.layers)
            .samples(vk::SampleCountFlags::from_raw(resource.samples))
            .usage(usage | U::TRANSFER_SRC | U::TRANSFER_DST);
        // SAFETY: the memory is the image's own, and the barrier covers exactly the image.
        unsafe {
            let image = self.raw.create_image(&info, None)?;
            let memory =
                self.allocate(self.raw.get_image_memory_requirements(image), Default::default())?;
            self.raw.bind_image_memory(image, memory, 0)?;
            let barrier = [vk::ImageMemoryBarrier::default()
                .image(image)
                .new_layout(GENERAL)
                .subresource_range(resource.whole())];
            let all = vk::PipelineStageFlags::ALL_COMMANDS;
            self.submit(|raw, commands| {
                raw.cmd_pipeline_barrier(
                    commands,
                    all,
                    all,
                    Default::default(),
                    &[],
                    &[],
                    &barrier,
                );
            })?;
            Ok(image)
        }
    }

    pub fn store(&self, kind: Kind, resource: &Resource) -> Result<Stored> {
        let description = resource.clone();
        if resource.shape == Shape::Buffer {
            let size = if resource.data.is_empty() {
                4 * resource.format.lanes * resource.extent[0]
            } else {
                0
            };
            return Ok(Stored {
                description,
                object: Object::Buffer(self.buffer(&resource.data, size as usize)?),
            });
        }
        let image = self.image(kind, resource)?;
        if !resource.data.is_empty() {
            let (regions, size) = resource.regions(resource.levels);
            let staging = self.buffer(&resource.data, size)?;
            // SAFETY: the staging buffer holds all regions.
            self.submit(|raw, commands| unsafe {
                raw.cmd_copy_buffer_to_image(commands, staging.raw, image, GENERAL, &regions);
            })?;
        }
        Ok(Stored { description, object: Object::Image(image) })
    }

    pub fn image_view(&self, stored: &Stored, format: Format) -> Result<vk::ImageView> {
        let Object::Image(image) = stored.object else {
            bail!("a buffer is bound where a texture is needed")
        };
        let shape = match stored.description.shape {
            Shape::Array => vk::ImageViewType::TYPE_2D_ARRAY,
            Shape::Volume => vk::ImageViewType::TYPE_3D,
            Shape::Cube => vk::ImageViewType::CUBE,
            Shape::CubeArray => vk::ImageViewType::CUBE_ARRAY,
            Shape::Line => vk::ImageViewType::TYPE_1D,
            Shape::LineArray => vk::ImageViewType::TYPE_1D_ARRAY,
            _ => vk::ImageViewType::TYPE_2D,
        };
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(shape)
            .format(vulkan_format(format));
        // SAFETY: the image is mutable in format, and the range is its own.
        Ok(unsafe {
            self.raw.create_image_view(&info.subresource_range(stored.description.whole()), None)
        }?)
    }

    pub fn clear(&self, stored: &Stored, value: [f32; 4]) -> Result<()> {
        let Object::Image(image) = stored.object else { bail!("a buffer cannot be cleared") };
        let range = [stored.description.whole()];
        let depth = vk::ClearDepthStencilValue { depth: value[0], stencil: 0 };
        let colour = match stored.description.format.number {
            Number::Sint | Number::Uint => {
                vk::ClearColorValue { int32: value.map(|lane| lane as i32) }
            }
            _ => vk::ClearColorValue { float32: value },
        };
        // SAFETY: the range is the image's own.
        self.submit(|raw, commands| unsafe {
            match stored.description.format.number {
                Number::Depth => {
                    raw.cmd_clear_depth_stencil_image(commands, image, GENERAL, &depth, &range);
                }
                _ => raw.cmd_clear_color_image(commands, image, GENERAL, &colour, &range),
            }
        })
    }

    pub fn copy(&self, from: &Stored, to: &Stored) -> Result<()> {
        let source = &from.description;
        let target = &to.description;
        let is_alike = (source.extent, source.layers, source.samples, source.format.lanes)
            == (target.extent, target.layers, target.samples, target.format.lanes);
        // SAFETY: each region lies within both resources.
        match (from.object, to.object) {
            (Object::Buffer(from), Object::Buffer(to)) => self.submit(|raw, commands| unsafe {
                raw.cmd_copy_buffer(
                    commands,
                    from.raw,
                    to.raw,
                    &[vk::BufferCopy::default().size(from.size.min(to.size) as u64)],
                );
            }),
            (Object::Image(from), Object::Image(to)) if is_alike => {
                self.submit(|raw, commands| unsafe {
                    for level in 0..source.levels.min(target.levels) {
                        let (layers, extent, _) = source.level(level);
                        let (target_layers, ..) = target.level(level);
                        let region = vk::ImageCopy::default()
                            .src_subresource(layers)
                            .dst_subresource(target_layers);
                        raw.cmd_copy_image(
                            commands,
                            from,
                            GENERAL,
                            to,
                            GENERAL,
                            &[region.extent(extent)],
                        );
                    }
                })
            }
            _ => bail!("only resources of one shape can be copied"),
        }
    }

    pub fn read(&self, stored: &Stored) -> Result<Vec<u8>> {
        let resource = &stored.description;
        let mut image = match stored.object {
            Object::Buffer(buffer) => return Ok(buffer.content()),
            Object::Image(image) => image,
        };
        if resource.samples > 1 {
            let resolved =
                self.image(Kind::Target, &Resource { samples: 1, ..resource.clone() })?;
            let (layers, extent, _) = resource.level(0);
            let region = [vk::ImageResolve::default()
                .src_subresource(layers)
                .dst_subresource(layers)
                .extent(extent)];
            // SAFETY: both images have this region.
            self.submit(|raw, commands| unsafe {
                raw.cmd_resolve_image(commands, image, GENERAL, resolved, GENERAL, &region);
            })?;
            image = resolved;
        }
        let (regions, size) = resource.regions(1);
        let staging = match self.readback.get() {
            Some(staging) if staging.size == size => staging,
            _ => self.buffer(&[], size)?,
        };
        self.readback.set(Some(staging));
        // SAFETY: the staging buffer holds the region.
        self.submit(|raw, commands| unsafe {
            raw.cmd_copy_image_to_buffer(commands, image, GENERAL, staging.raw, &regions);
        })?;
        Ok(staging.content())
    }
}
