//! Buffers, textures and samplers.

use super::calls::call;
use super::gl;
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
    // The lists below are for one, two and four lanes.
    let lanes = format.lanes.ilog2() as usize;
    let integers = [gl::RED_INTEGER, gl::RG_INTEGER, gl::RGBA_INTEGER][lanes];
    match format.number {
        Number::Depth => [gl::DEPTH_COMPONENT32F, gl::DEPTH_COMPONENT, FLOAT],
        Number::Float => {
            [[gl::R32F, gl::RG32F, gl::RGBA32F][lanes], [gl::RED, gl::RG, gl::RGBA][lanes], FLOAT]
        }
        Number::Sint => [[gl::R32I, gl::RG32I, gl::RGBA32I][lanes], integers, gl::INT],
        Number::Uint | Number::Wide => {
            [[gl::R32UI, gl::RG32UI, gl::RGBA32UI][lanes], integers, gl::UNSIGNED_INT]
        }
    }
}

impl Resource {
    pub(super) fn target(&self) -> u32 {
        match self.shape {
            Shape::Plain if self.samples > 1 => gl::TEXTURE_2D_MULTISAMPLE,
            Shape::Plain => gl::TEXTURE_2D,
            Shape::Array => gl::TEXTURE_2D_ARRAY,
            Shape::Volume => gl::TEXTURE_3D,
            Shape::Cube => gl::TEXTURE_CUBE_MAP,
            Shape::CubeArray => gl::TEXTURE_CUBE_MAP_ARRAY,
            Shape::Line => gl::TEXTURE_1D,
            Shape::LineArray => gl::TEXTURE_1D_ARRAY,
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
        // Nothing can be copied into a multisampled texture.
        let levels = if resource.samples == 1 { resource.levels } else { 0 };
        for level in 0..levels {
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
    let [min_is_linear, mag_is_linear, mip_is_linear] = sampler.linear;
    let min_filter = match (min_is_linear, mip_is_linear) {
        (false, false) => gl::NEAREST_MIPMAP_NEAREST,
        (true, false) => gl::LINEAR_MIPMAP_NEAREST,
        (false, true) => gl::NEAREST_MIPMAP_LINEAR,
        (true, true) => gl::LINEAR_MIPMAP_LINEAR,
    };
    let mag_filter = if mag_is_linear { gl::LINEAR } else { gl::NEAREST };
    let [u, v, w] = sampler.address.map(|address| match address {
        Address::Wrap => gl::REPEAT,
        Address::Mirror => gl::MIRRORED_REPEAT,
        Address::MirrorOnce => gl::MIRROR_CLAMP_TO_EDGE,
        Address::Clamp => gl::CLAMP_TO_EDGE,
        Address::Border => gl::CLAMP_TO_BORDER,
    });
    let mut parameters = vec![
        (gl::TEXTURE_MIN_FILTER, min_filter),
        (gl::TEXTURE_MAG_FILTER, mag_filter),
        (gl::TEXTURE_WRAP_S, u),
        (gl::TEXTURE_WRAP_T, v),
        (gl::TEXTURE_WRAP_R, w),
    ];
    if let Some(compare) = sampler.comparison {
        parameters.push((gl::TEXTURE_COMPARE_MODE, gl::COMPARE_REF_TO_TEXTURE));
        parameters.push((gl::TEXTURE_COMPARE_FUNC, gl::NEVER + compare as u32));
    }
    let mut name = 0_u32;
    // SAFETY: each key takes one integer.
    unsafe {
        call!(glCreateSamplers(1, &raw mut name));
        for (key, value) in parameters {
            call!(glSamplerParameteri(name, key, value));
        }
    }
    name
}
