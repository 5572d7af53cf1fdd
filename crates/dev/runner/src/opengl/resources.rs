//! Buffers, textures and samplers.

use super::calls::call;
use crate::script::{Address, Format, Number, Resource, Sampler, Shape};
use anyhow::{Result, bail};

pub(super) const FLOAT: u32 = 0x1406;
pub(super) const TEXTURE_BUFFER: u32 = 0x8c2a;
const DYNAMIC_STORAGE: u32 = 0x100;

pub(super) struct Stored {
    pub description: Resource,
    pub name: u32,
}

/// The internal format, and the format and the type of its pixels.
pub(super) fn formats(format: Format) -> [u32; 3] {
    let lanes = format.lanes.ilog2() as usize;
    let integers = [0x8d94, 0x8228, 0x8d99][lanes];
    match format.number {
        Number::Depth => [0x8cac, 0x1902, FLOAT],
        Number::Float => [[0x822e, 0x8230, 0x8814][lanes], [0x1903, 0x8227, 0x1908][lanes], FLOAT],
        Number::Sint => [[0x8235, 0x823b, 0x8d82][lanes], integers, 0x1404],
        Number::Uint | Number::Wide => [[0x8236, 0x823c, 0x8d70][lanes], integers, 0x1405],
    }
}

impl Resource {
    pub(super) fn target(&self) -> u32 {
        match self.shape {
            Shape::Plain if self.samples > 1 => 0x9100,
            Shape::Plain => 0x0de1,
            Shape::Array => 0x8c1a,
            Shape::Volume => 0x806f,
            Shape::Cube => 0x8513,
            Shape::CubeArray => 0x9009,
            Shape::Line => 0x0de0,
            Shape::LineArray => 0x8c18,
            Shape::Buffer => TEXTURE_BUFFER,
        }
    }

    /// The size of a level, whose layers count as depth, and its bytes.
    pub(super) fn size_of(&self, level: u32) -> ([u32; 3], usize) {
        let [width, height, depth] = self.extent.map(|extent| (extent >> level).max(1));
        (
            [width, height, depth * self.layers],
            (4 * self.format.lanes * width * height * depth * self.layers) as usize,
        )
    }
}

/// A buffer of at least `size` bytes that starts with `data` and goes on with zeros.
pub(super) fn buffer(data: &[u8], size: usize) -> u32 {
    let mut name = 0;
    let mut content = data.to_vec();
    content.resize(size.max(data.len()), 0);
    // SAFETY: the content has the size that is passed.
    unsafe {
        call!(glCreateBuffers(1, &raw mut name));
        call!(glNamedBufferStorage(name, content.len(), content.as_ptr(), DYNAMIC_STORAGE));
    }
    name
}

pub(super) fn store(resource: &Resource) -> Result<Stored> {
    let description = resource.clone();
    let [internal, format, ty] = formats(resource.format);
    let mut name = 0_u32;
    let ([width, height, depth], bytes) = resource.size_of(0);
    if resource.shape == Shape::Buffer {
        return Ok(Stored {
            description,
            name: buffer(&resource.data, if resource.data.is_empty() { bytes } else { 0 }),
        });
    }
    // SAFETY: each level's content has the size of that level.
    unsafe {
        call!(glCreateTextures(resource.target(), 1, &raw mut name));
        match resource.shape {
            Shape::Plain if resource.samples > 1 => {
                call!(glTextureStorage2DMultisample(
                    name,
                    resource.samples,
                    internal,
                    width,
                    height,
                    1_u8
                ));
            }
            Shape::Plain | Shape::Cube => {
                call!(glTextureStorage2D(name, resource.levels, internal, width, height));
            }
            Shape::Array | Shape::Volume | Shape::CubeArray => {
                call!(glTextureStorage3D(name, resource.levels, internal, width, height, depth));
            }
            shape => bail!("a {shape:?} texture is not made for OpenGL"),
        }
        let mut rest = resource.data.iter().copied().chain(std::iter::repeat(0));
        for level in (0..resource.levels).filter(|_| resource.samples == 1) {
            let ([width, height, depth], bytes) = resource.size_of(level);
            let content: Vec<u8> = rest.by_ref().take(bytes).collect();
            match resource.shape {
                Shape::Plain => {
                    call!(glTextureSubImage2D(
                        name,
                        level,
                        0,
                        0,
                        width,
                        height,
                        format,
                        ty,
                        content.as_ptr()
                    ));
                }
                _ => {
                    call!(glTextureSubImage3D(
                        name,
                        level,
                        0,
                        0,
                        0,
                        width,
                        height,
                        depth,
                        format,
                        ty,
                        content.as_ptr()
                    ));
                }
            }
        }
    }
    Ok(Stored { description, name })
}

impl Stored {
    /// A texture that shows the same bits in this format.
    pub fn view(&self, format: Format) -> u32 {
        let resource = &self.description;
        let [internal, ..] = formats(format);
        let mut view = 0_u32;
        // SAFETY: the levels and layers are the texture's own.
        unsafe {
            if resource.shape == Shape::Buffer {
                call!(glCreateTextures(TEXTURE_BUFFER, 1, &raw mut view));
                call!(glTextureBuffer(view, internal, self.name));
            } else {
                call!(glGenTextures(1, &raw mut view));
                call!(glTextureView(
                    view,
                    resource.target(),
                    self.name,
                    internal,
                    0,
                    resource.levels,
                    0,
                    resource.layers
                ));
            }
        }
        view
    }
}

pub(super) fn sampler(sampler: Sampler) -> u32 {
    let [min, mag, mip] = sampler.linear.map(u32::from);
    let [u, v, w] = sampler.address.map(|address| match address {
        Address::Wrap => 0x2901,
        Address::Mirror => 0x8370,
        Address::MirrorOnce => 0x8743,
        Address::Clamp => 0x812f,
        Address::Border => 0x812d,
    });
    let filters = [(0x2801, 0x2700 + min + 2 * mip), (0x2800, 0x2600 + mag)];
    let comparison =
        sampler.comparison.map(|compare| [(0x884c, 0x884e), (0x884d, 0x200 + compare as u32)]);
    let mut name = 0_u32;
    // SAFETY: each key takes one integer.
    unsafe {
        call!(glCreateSamplers(1, &raw mut name));
        for (key, value) in filters
            .into_iter()
            .chain([(0x2802, u), (0x2803, v), (0x8072, w)])
            .chain(comparison.into_iter().flatten())
        {
            call!(glSamplerParameteri(name, key, value));
        }
    }
    name
}
