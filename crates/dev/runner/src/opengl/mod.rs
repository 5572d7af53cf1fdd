//! The OpenGL backend, which runs GLSL. As with Vulkan, objects end with the process.
#![expect(unsafe_code, reason = "this is the OpenGL boundary")]

mod calls;
mod draw;
mod gl;
mod resources;

use crate::script::{Format, Key, Kind, Number, Resource, Shape, Work};
use crate::vulkan::seen_as;
use crate::{Backend, Call, Shader};
use anyhow::{Context, Result, bail, ensure};
use calls::{call, check};
use dxshift::{DescriptorKind, Placement, Stage};
use resources::{Stored, formats};
use std::collections::BTreeMap;
use std::ptr::null_mut;

const CONSTANT_BUFFER_BYTES: usize = 65536;
const UNIFORM_BUFFER: u32 = 0x8a11;
const SHADER_STORAGE_BUFFER: u32 = 0x90d2;
const READ_WRITE: u32 = 0x88ba;
const BUFFER_SIZE: u32 = 0x8764;

/// Runs GLSL in the first OpenGL context that EGL offers.
pub struct OpenGl {
    resources: BTreeMap<Key, Stored>,
}

fn shader_type(stage: Stage) -> Result<u32> {
    Ok(match stage {
        Stage::Pixel => gl::FRAGMENT_SHADER,
        Stage::Vertex => gl::VERTEX_SHADER,
        Stage::Geometry => gl::GEOMETRY_SHADER,
        Stage::Hull => gl::TESS_CONTROL_SHADER,
        Stage::Domain => gl::TESS_EVALUATION_SHADER,
        Stage::Compute => gl::COMPUTE_SHADER,
        _ => bail!("OpenGL has no such stage"),
    })
}

fn program(shaders: &[Shader]) -> Result<u32> {
    const LINK_STATUS: u32 = 0x8b82;
    let mut is_linked = 0_i32;
    let mut log = vec![0_u8; 1024];
    // SAFETY: each text and each log has the length that is passed.
    unsafe {
        let program = call!(glCreateProgram() -> u32);
        for shader in shaders {
            let kind = shader_type(shader.interface.stage)?;
            let name = call!(glCreateShader(kind) -> u32);
            let text = &shader.output.bytes;
            call!(glShaderSource(name, 1, [text.as_ptr()].as_ptr(), [text.len() as i32].as_ptr()));
            call!(glCompileShader(name));
            call!(glAttachShader(program, name));
            if log[0] == 0 {
                call!(glGetShaderInfoLog(
                    name,
                    log.len() as i32,
                    null_mut::<i32>(),
                    log.as_mut_ptr()
                ));
            }
        }
        call!(glLinkProgram(program));
        call!(glGetProgramiv(program, LINK_STATUS, &raw mut is_linked));
        if log[0] == 0 {
            call!(glGetProgramInfoLog(
                program,
                log.len() as i32,
                null_mut::<i32>(),
                log.as_mut_ptr()
            ));
        }
        let log = String::from_utf8_lossy(&log).replace('\0', "");
        if log.contains("error: extension `") {
            bail!(dxshift::Error::new(
                dxshift::ErrorKind::Unsupported,
                format_args!("the driver lacks an extension: {log}")
            ));
        }
        ensure!(is_linked != 0, "OpenGL rejects it: {log}");
        Ok(program)
    }
}

impl OpenGl {
    /// Opens the context.
    pub fn new() -> Result<Self> {
        calls::open()?;
        Ok(Self { resources: BTreeMap::new() })
    }

    fn stored(&self, key: Key) -> Result<&Stored> {
        self.resources.get(&key).with_context(|| format!("there is no resource {key:?}"))
    }

    /// What the file does not provide is unbound.
    fn bind(&self, call: &Call, shader: &Shader, placement: &Placement, step: u32, uniforms: u32) {
        let register = placement.register;
        let point = placement.slot.binding + step;
        let stored = self
            .resources
            .get(&Key { kind: Kind::of(register.class), slot: register.index + step });
        let declared = shader
            .interface
            .resources
            .iter()
            .find(|it| it.register == register && it.kind.has_texels());
        let format = stored
            .zip(declared)
            .map(|(stored, declared)| seen_as(stored.description.format, declared.component));
        let name = stored.map(|it| it.name);
        let view = stored.zip(format).map_or(0, |(it, format)| it.view(format));
        // SAFETY: all arguments are integers.
        unsafe {
            match placement.descriptor {
                DescriptorKind::UniformBuffer => {
                    call!(glBindBufferBase(UNIFORM_BUFFER, point, name.unwrap_or(uniforms)));
                }
                DescriptorKind::StorageBuffer => {
                    call!(glBindBufferBase(SHADER_STORAGE_BUFFER, point, name.unwrap_or(0)));
                }
                DescriptorKind::StorageImage | DescriptorKind::StorageTexelBuffer => {
                    let [internal, ..] =
                        formats(format.unwrap_or(Format { lanes: 1, number: Number::Uint }));
                    call!(glBindImageTexture(point, view, 0, 1_u8, 0, READ_WRITE, internal));
                }
                _ => {
                    let sampler = placement
                        .sampler
                        .and_then(|sampler| call.state.samplers.get(&sampler.index));
                    call!(glBindTextureUnit(point, view));
                    call!(glBindSampler(
                        point,
                        resources::sampler(sampler.copied().unwrap_or_default())
                    ));
                }
            }
        }
    }
}

impl Backend for OpenGl {
    fn create(&mut self, key: Key, resource: &Resource) -> Result<()> {
        self.resources.insert(key, resources::store(resource)?);
        check()
    }

    fn forget(&mut self) {
        self.resources.clear();
    }

    fn clear(&mut self, key: Key, value: [f32; 4]) -> Result<()> {
        let stored = self.stored(key)?;
        let [_, format, ty] = formats(stored.description.format);
        let texel = value
            .map(|lane| if ty == resources::FLOAT { lane.to_bits() } else { lane as i32 as u32 });
        // SAFETY: a texel has at most four words.
        unsafe { call!(glClearTexImage(stored.name, 0, format, ty, texel.as_ptr())) };
        check()
    }

    fn copy(&mut self, from: Key, to: Key) -> Result<()> {
        let from = self.stored(from)?;
        let to = self.stored(to)?;
        let source = &from.description;
        let target = &to.description;
        if source.shape == Shape::Buffer {
            bail!("buffers are not copied in OpenGL");
        }
        for level in 0..source.levels.min(target.levels) {
            let ([width, height, depth], _) = source.size_of(level);
            // SAFETY: all arguments are integers.
            unsafe {
                call!(glCopyImageSubData(
                    from.name,
                    source.target(),
                    level,
                    0,
                    0,
                    0,
                    to.name,
                    target.target(),
                    level,
                    0,
                    0,
                    0,
                    width,
                    height,
                    depth
                ));
            };
        }
        check()
    }

    fn run(&mut self, call: &Call) -> Result<()> {
        let words: Vec<u8> =
            call.state.uniforms.iter().flat_map(|word| word.to_le_bytes()).collect();
        let program = program(call.shaders)?;
        let uniforms = resources::buffer(&words, CONSTANT_BUFFER_BYTES);
        for shader in call.shaders {
            for placement in &shader.output.placements.descriptors {
                for step in 0..placement.count.unwrap_or(1) {
                    self.bind(call, shader, placement, step, uniforms);
                }
            }
        }
        // SAFETY: all arguments are integers.
        unsafe {
            call!(glUseProgram(program));
            match call.work {
                Work::Dispatch([x, y, z]) if call.shaders[0].interface.stage == Stage::Compute => {
                    call!(glDispatchCompute(x, y, z));
                }
                Work::Dispatch(_) => bail!("OpenGL has no mesh shaders"),
                Work::Draw(draw) => self.draw(call, draw)?,
            }
            call!(glMemoryBarrier(u32::MAX));
        }
        check()
    }

    fn read(&mut self, key: Key) -> Result<Vec<u8>> {
        let stored = self.stored(key)?;
        let resource = &stored.description;
        let mut size = 0_i32;
        let [_, format, ty] = formats(resource.format);
        let (_, bytes) = resource.size_of(0);
        let mut content = vec![0_u8; bytes];
        // SAFETY: the content has the size that is passed.
        unsafe {
            if resource.shape == Shape::Buffer {
                call!(glGetNamedBufferParameteriv(stored.name, BUFFER_SIZE, &raw mut size));
                content.resize(size as usize, 0);
                call!(glGetNamedBufferSubData(
                    stored.name,
                    0_usize,
                    content.len(),
                    content.as_mut_ptr()
                ));
            } else {
                let name = if resource.samples > 1 { draw::resolve(stored)? } else { stored.name };
                call!(glGetTextureImage(
                    name,
                    0,
                    format,
                    ty,
                    content.len() as i32,
                    content.as_mut_ptr()
                ));
            }
        }
        check()?;
        Ok(content)
    }
}
