//! The way from a test's sources to what a backend runs.

use crate::script::{Code, Key, Kind, Resource, Source, State};
use crate::{Compiler, Shader, legacy};
use anyhow::{Context, Result};
use dxshift::spirv::Vulkan;
use dxshift::{
    BufferView, Format, Interface, Options, Parameter, ParameterSource, Profile, PushConstants,
    Stage,
};
use std::collections::BTreeMap;

/// The bytes of push constants that each device has.
const PUSH_BYTES: u32 = 128;

/// Options other than the default ones, to run the same tests with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// Vulkan 1.0, texel buffers, combined samplers, push constants and linked stages.
    Alternative,
    /// GLSL stays text, for OpenGL.
    OpenGl,
    /// Nothing is translated: the shaders run on the CPU.
    Cpu,
}

/// How sources become SPIR-V.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    /// Who compiles HLSL.
    pub compiler: Compiler,
    /// A format to translate to and back from on the way.
    pub via: Option<Format>,
    /// The profile for which dxshift compiles the HLSL of one stage, in place of the test's own. Of
    /// a level 9 profile, the Direct3D 9 program runs.
    pub profile: Option<Profile>,
    /// Other options than the default ones.
    pub variant: Option<Variant>,
}

/// The options that reading a source needs.
fn reading(source: &Source, state: &State) -> Options {
    let mut options = Options::default();
    legacy::set_input(&mut options, state);
    if let Code::Text(format, _) = source.code {
        options.from = Some(format);
        options.stage = Some(source.stage);
        options.profile =
            (format == Format::Hlsl).then(|| Profile::new(source.stage, source.model));
    }
    options
}

/// States the draw's first vertex and instance, for the formats that cannot ask for them.
pub(crate) fn set_draw_bases(options: &mut Options, state: &State) {
    let parameters = [Parameter::FirstVertex, Parameter::FirstInstance];
    for (parameter, first) in parameters.into_iter().zip(state.first) {
        options.bindings.parameters.insert(parameter, ParameterSource::Literal(vec![first.into()]));
    }
}

/// States what OpenGL cannot find out: which textures are not bound, and how long an unbounded
/// array is.
fn describe_to_opengl(
    options: &mut Options,
    interface: &Interface,
    bound: &BTreeMap<Key, Resource>,
) {
    let mut unbound = [u32::MAX; 4];
    for key in bound.keys().filter(|key| key.kind == Kind::ReadOnly && key.slot < 128) {
        unbound[key.slot as usize / 32] &= !(1 << (key.slot % 32));
    }
    options.bindings.parameters.insert(
        Parameter::UnboundTextures,
        ParameterSource::Literal(unbound.map(f64::from).into()),
    );
    for array in interface.resources.iter().filter(|resource| resource.count.is_none()) {
        let slots = bound
            .keys()
            .filter(|key| key.kind == Kind::of(array.register.class))
            .map(|key| key.slot + 1);
        options
            .array_lengths
            .insert(array.register, slots.max().unwrap_or(0).saturating_sub(array.register.index));
    }
}

impl Route {
    /// Translates the shaders of one draw or dispatch, which are in pipeline order.
    pub(crate) fn translate(
        &self,
        sources: &[Source],
        state: &State,
        samples: u32,
        bound: &BTreeMap<Key, Resource>,
    ) -> Result<Vec<Shader>> {
        let mut stages = Vec::new();
        for source in sources {
            let code = self
                .bytecode(source, state)
                .with_context(|| format!("the {} shader", source.stage))?;
            stages.push((dxshift::reflect(&code, &reading(source, state))?.interface, code));
        }
        let translate = |(index, (interface, code)): (usize, &(Interface, Vec<u8>))| {
            let next = stages.get(index + 1).map(|(next, _)| next);
            let previous = stages[..index].last().map(|(previous, _)| previous);
            let mut options = self.options(&sources[index], state, samples)?;
            if state.link || self.variant.is_some() {
                options.link = next.or(previous).cloned();
            }
            // GLSL takes the tessellator's modes from the hull shader.
            if self.via == Some(Format::Glsl) && interface.stage == Stage::Domain && !state.link {
                options.link = previous.cloned();
            }
            if interface.stage != Stage::Pixel && next.is_none_or(|next| next.stage == Stage::Pixel)
            {
                options.bindings.stream_output.entries.clone_from(&state.captures);
            }
            if interface.stage != Stage::Compute
                && next.is_none_or(|next| next.stage == Stage::Pixel)
            {
                legacy::set_fixed_function(&mut options, state);
                // DXBC has no point size, so it passes one on as a plain output.
                let has_size =
                    interface.outputs.iter().any(|output| output.has_semantic("PSIZE", 0));
                options.fixed_function.point_size |=
                    has_size && self.via == Some(Format::Dxbc) && sources[index].model.major < 4;
                if self.via.is_some() && state.fog.is_some() {
                    // A `ps_3_0` is never fogged, and only the original tells its model.
                    let original =
                        dxshift::reflect(&self.compiler.compile(&sources[index])?, &options)?
                            .interface;
                    options.fixed_function.fog = options.fixed_function.fog_in(&original);
                }
            }
            self.finish(code, interface, options, state, bound)
        };
        stages.iter().enumerate().map(translate).collect()
    }

    /// Takes one stage from its bytecode to what the backend runs.
    fn finish(
        &self,
        code: &[u8],
        interface: &Interface,
        mut options: Options,
        state: &State,
        bound: &BTreeMap<Key, Resource>,
    ) -> Result<Shader> {
        if self.via == Some(Format::Wgsl) {
            return crate::wgsl::round_trip(code, interface, options, state, bound);
        }
        if self.variant == Some(Variant::Cpu) {
            return crate::Cpu::load(code, &options);
        }
        let output = if self.variant == Some(Variant::OpenGl) {
            describe_to_opengl(&mut options, interface, bound);
            dxshift::translate(code, Format::Glsl, &options)?
        } else if self.via == Some(Format::Glsl) {
            options.glsl = dxshift::GlslVersion::Vulkan;
            let mut output = dxshift::translate(code, Format::Glsl, &options)?;
            output.bytes = crate::compile::glslang(&output.bytes, interface.stage)?;
            output
        } else {
            dxshift::translate(code, Format::Spirv, &options)
                .with_context(|| format!("the {} shader", interface.stage))?
        };
        Ok(Shader { interface: interface.clone(), output })
    }

    fn bytecode(&self, source: &Source, state: &State) -> Result<Vec<u8>> {
        let mut options = reading(source, state);
        set_draw_bases(&mut options, state);
        let code =
            match (&source.code, self.profile.filter(|profile| profile.stage == source.stage)) {
                (Code::Hlsl(hlsl), Some(profile)) => {
                    crate::compile::for_profile(source, hlsl, profile, state)?
                }
                _ => self.compiler.compile(source)?,
            };
        Ok(match self.via.filter(|&format| !matches!(format, Format::Wgsl | Format::Glsl)) {
            Some(Format::Hlsl) => {
                crate::compile::recompile(dxshift::translate(&code, Format::Hlsl, &options)?.bytes)?
            }
            Some(Format::Dxbc) => {
                let dxbc = dxshift::translate(&code, Format::Dxbc, &options)?.bytes;
                crate::validate_dxbc(&dxbc)?;
                dxbc
            }
            Some(format) => dxshift::translate(&code, format, &options)?.bytes,
            None => code,
        })
    }

    fn options(&self, source: &Source, state: &State, samples: u32) -> Result<Options> {
        let mut options = reading(source, state);
        let bindings = &mut options.bindings;
        bindings
            .parameters
            .insert(Parameter::SampleCount, ParameterSource::Literal(vec![samples.into()]));
        bindings.dual_source_blending = state.dual_source;
        if self.variant == Some(Variant::Alternative) {
            options.spirv.vulkan = Vulkan::V1_0;
            bindings.buffers = BufferView::Texel;
            bindings.combine_samplers = true;
            let size = 4 * state.uniforms.len() as u32;
            let range =
                PushConstants { register: "b0".parse()?, stage: None, offset: 0, size: Some(size) };
            if (1..=PUSH_BYTES).contains(&size) {
                bindings.push_constants.push(range);
            }
        }
        Ok(options)
    }
}
