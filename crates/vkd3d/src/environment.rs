//! What the target's API and device allow.

use crate::abi::{Choice, Target, api};
use crate::failure::{Code, Result, require};
use crate::request::Request;
use dxshift::spirv::{Denormals, Vulkan};
use dxshift::{
    BufferView, GlslVersion, Options, Partitioning, Stage, TessellatorOutput, TexelFormat,
};
use dxshift_ir::{Module, Usage};
use spirv::{Capability, Op};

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
    spirv.lower_left_origin = request.has(Choice::FragmentOrigin, 1);
    spirv.denormal_control =
        request.api_version() >= api::V2_0 && target.extensions.contains(&FLOAT_CONTROLS);
    spirv.denormals =
        [Choice::Denormals16, Choice::Denormals32, Choice::Denormals64].map(|choice| {
            [Denormals::Any, Denormals::Preserve, Denormals::Flush]
                .get(request.choice(choice)? as usize)
                .copied()
        });
    let has_storage = request.has(Choice::BufferUav, 1);
    if request.target == Target::Spirv {
        spirv.atomic_counters = (request.is_for_opengl() && !has_storage).then(Default::default);
        options.bindings.buffers =
            if has_storage { BufferView::TexelIfReadOnly } else { BufferView::Texel };
    }
    options.bindings.dual_source_blending = target.dual_source_blending;
    options.glsl = GlslVersion::V440;
    // The interface has no way to say which textures are bound.
    module.properties.unbound_reads_zero = false;
    if let Some(hull) =
        request.tessellation.filter(|_| interface.stage == Stage::Domain && request.is_for_opengl())
    {
        interface.execution.partitioning = Partitioning::from_code(hull.partitioning);
        interface.execution.tessellator_output = TessellatorOutput::from_code(hull.output);
    }
    if !request.has(Choice::TypedUav, 1) {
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
    let grants = |bit| request.has(Choice::Feature, bit);
    let mut words = module.as_chunks::<4>().0.get(5..).unwrap_or_default();
    while let Some(first) = words.first().map(|first| u32::from_ne_bytes(*first))
        && let Some(([_, operands @ ..], rest)) = words.split_at_checked(first as usize >> 16)
    {
        let name = operands.as_flattened().split(|&byte| byte == 0).next().unwrap_or_default();
        let lacking = match Op::from_u32(first & 0xffff) {
            Some(Op::Capability) => match Capability::from_u32(u32::from_ne_bytes(operands[0])) {
                Some(Capability::Int64) if !grants(1) => "64-bit integers".into(),
                Some(Capability::Float64) if !grants(2) && request.api_version() > api::V1_10 => {
                    "doubles".into()
                }
                Some(Capability::GroupNonUniform)
                    if !grants(4) || request.spirv.environment != VULKAN_1_1 =>
                {
                    "wave operations".into()
                }
                _ => "".into(),
            },
            Some(Op::Extension) => match EXTENSIONS.iter().position(|&known| known == name) {
                Some(code) if code == 0 || request.spirv.extensions.contains(&(code as u32)) => {
                    "".into()
                }
                _ => String::from_utf8_lossy(name),
            },
            _ => break,
        };
        if !lacking.is_empty() {
            return Err(Code::InvalidShader
                .because(format_args!("the shader needs {lacking}, which the target lacks")));
        }
        words = rest;
    }
    Ok(())
}
