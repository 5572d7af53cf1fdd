//! What the target's API and device allow.

use crate::abi::{Choice, Target, api, denormal_mode, option};
use crate::failure::{Code, Result, require};
use crate::request::Request;
use dxshift::spirv::{Denormals, Vulkan};
use dxshift::{
    BufferView, GlslVersion, Options, Partitioning, Stage, TessellatorOutput, TexelFormat,
};
use dxshift_ir::{Module, Usage};
use spirv::{Capability, Op};
use std::borrow::Cow;

const OPENGL: u32 = 1;
const VULKAN_1_1: u32 = 3;
const DEMOTE: u32 = 1;
const FLOAT_CONTROLS: u32 = 6;
/// By `vkd3d_shader_spirv_extension`. The first needs no leave.
const EXTENSIONS: [&[u8]; 7] = [
    b"SPV_KHR_shader_draw_parameters",
    b"SPV_EXT_demote_to_helper_invocation",
    b"SPV_EXT_descriptor_indexing",
    b"SPV_EXT_shader_stencil_export",
    b"SPV_EXT_shader_viewport_index_layer",
    b"SPV_EXT_fragment_shader_interlock",
    b"SPV_KHR_float_controls",
];

impl Request<'_> {
    pub fn is_for_opengl(&self) -> bool {
        self.target == Target::Glsl
            || self.target == Target::Spirv && self.spirv.environment == OPENGL
    }

    /// Whether a stage after the vertex shader may give points their size.
    pub fn allows_late_point_size(&self) -> bool {
        self.choice(Choice::WritePointSize) != Some(0)
    }
}

pub fn choose(request: &Request, module: &mut Module, options: &mut Options) -> Result<()> {
    let target = &request.spirv;
    let spirv = &mut options.spirv;
    let interface = &mut module.interface;
    require!(target.environment <= VULKAN_1_1, "the environment {} is unknown", target.environment);
    spirv.vulkan = if target.environment == VULKAN_1_1 { Vulkan::V1_1 } else { Vulkan::V1_0 };
    spirv.entry_name.clone_from(&target.entry);
    spirv.discard_terminates = !target.extensions.contains(&DEMOTE);
    spirv.late_point_size = Some(request.allows_late_point_size() && !request.is_for_opengl());
    spirv.lower_left_origin = request.has(Choice::FragmentOrigin, option::LOWER_LEFT);
    spirv.denormal_control =
        request.api_version() >= api::V2_0 && target.extensions.contains(&FLOAT_CONTROLS);
    spirv.denormals =
        [Choice::Denormals16, Choice::Denormals32, Choice::Denormals64].map(|choice| match request
            .choice(
            choice,
        )? {
            denormal_mode::ANY => Some(Denormals::Any),
            denormal_mode::PRESERVE => Some(Denormals::Preserve),
            denormal_mode::FLUSH_TO_ZERO => Some(Denormals::Flush),
            _ => None,
        });
    let has_storage = request.has(Choice::BufferUav, option::STORAGE_BUFFER);
    if request.target == Target::Spirv {
        spirv.atomic_counters = (request.is_for_opengl() && !has_storage).then(Default::default);
        options.bindings.buffers =
            if has_storage { BufferView::TexelIfReadOnly } else { BufferView::Texel };
    }
    options.bindings.dual_source_blending = target.dual_source_blending;
    options.glsl = GlslVersion::V440;
    // The interface has no way to say which textures are bound.
    module.properties.unbound_reads_zero = false;
    // OpenGL states these in the domain shader, and Direct3D in the hull shader.
    if interface.stage == Stage::Domain
        && request.is_for_opengl()
        && let Some(hull) = request.tessellation
    {
        interface.execution.partitioning = Partitioning::from_code(hull.partitioning);
        interface.execution.tessellator_output = TessellatorOutput::from_code(hull.output);
    }
    if !request.has(Choice::TypedUav, option::READ_FORMAT_UNKNOWN) {
        state_read_formats(module);
    }
    Ok(())
}

/// Unless the caller allows loads without a format, each view that is read has one lane of 32 bits.
fn state_read_formats(module: &mut Module) {
    let mut usage = Vec::new();
    module.find_usage(&mut usage);
    for (resource, usage) in module.interface.resources.iter_mut().zip(usage) {
        if resource.is_writable() && resource.kind.has_texels() && usage.contains(Usage::READ) {
            resource.format = Some(TexelFormat::single(resource.component));
        }
    }
}

/// Refuses SPIR-V that declares what the caller has not granted.
pub fn check(request: &Request, module: &[u8]) -> Result<()> {
    const HEADER_WORDS: usize = 5;
    let mut words = module.as_chunks::<4>().0.get(HEADER_WORDS..).unwrap_or_default();
    // An instruction's first word holds its length above its opcode.
    while let Some(first) = words.first().map(|first| u32::from_ne_bytes(*first))
        && let Some(([_, operands @ ..], rest)) = words.split_at_checked(first as usize >> 16)
    {
        let lacking = match Op::from_u32(first & 0xffff) {
            Some(Op::Capability) => {
                lacking_capability(request, u32::from_ne_bytes(operands[0])).map(Cow::Borrowed)
            }
            Some(Op::Extension) => lacking_extension(request, operands.as_flattened()),
            // Capabilities and extensions come before all else.
            _ => break,
        };
        if let Some(lacking) = lacking {
            return Err(Code::InvalidShader
                .because(format_args!("the shader needs {lacking}, which the target lacks")));
        }
        words = rest;
    }
    Ok(())
}

fn lacking_capability(request: &Request, code: u32) -> Option<&'static str> {
    let grants = |feature| request.has(Choice::Feature, feature);
    // Earlier versions of the interface had no way to grant doubles.
    let has_doubles = || grants(option::FEATURE_FLOAT64) || request.api_version() <= api::V1_10;
    let has_waves = || grants(option::FEATURE_WAVE_OPS) && request.spirv.environment == VULKAN_1_1;
    match Capability::from_u32(code)? {
        Capability::Int64 if !grants(option::FEATURE_INT64) => Some("64-bit integers"),
        Capability::Float64 if !has_doubles() => Some("doubles"),
        Capability::GroupNonUniform if !has_waves() => Some("wave operations"),
        _ => None,
    }
}

fn lacking_extension<'a>(request: &Request, operand: &'a [u8]) -> Option<Cow<'a, str>> {
    let name = operand.split(|&byte| byte == 0).next().unwrap_or_default();
    match EXTENSIONS.iter().position(|&known| known == name) {
        Some(0) => None,
        Some(code) if request.spirv.extensions.contains(&(code as u32)) => None,
        _ => Some(String::from_utf8_lossy(name)),
    }
}
