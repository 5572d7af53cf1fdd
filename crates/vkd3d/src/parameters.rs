//! Pipeline state that the caller hands in.

use crate::abi;
use crate::failure::{Code, Result, require};
use crate::request::Request;
use dxshift::d3d9::Dimension;
use dxshift::{
    AlphaTest, Interface, Options, Parameter, ParameterSource, Register, RegisterClass, Slot,
    Stage, SystemValue,
};

/// `vkd3d_shader_parameter_name`.
pub mod name {
    pub const SAMPLE_COUNT: u32 = 1;
    pub const ALPHA_FUNCTION: u32 = 2;
    pub const ALPHA_REFERENCE: u32 = 3;
    pub const FLAT: u32 = 4;
    pub const CLIP_MASK: u32 = 5;
    pub const CLIP_PLANES: u32 = 6;
    pub const POINT_SIZE: u32 = 14;
    pub const POINT_SIZE_MIN: u32 = 15;
    pub const POINT_SIZE_MAX: u32 = 16;
    pub const POINT_SPRITE: u32 = 17;
    pub const FOG_MODE: u32 = 18;
    pub const FOG_COLOUR: u32 = 19;
    pub const FOG_END: u32 = 20;
    pub const FOG_SCALE: u32 = 21;
    pub const FOG_SOURCE: u32 = 22;
    pub const BUMP_MATRICES: u32 = 23;
    pub const BUMP_SCALES: u32 = 29;
    pub const BUMP_OFFSETS: u32 = 35;
    pub const PROJECTED: u32 = 41;
}

/// Those of Direct3D 9.
const SAMPLERS: u32 = 16;
// Where a parameter comes from.
const IMMEDIATE: u32 = 1;
const SPECIALIZATION: u32 = 2;
const BUFFER: u32 = 3;
// Its type.
const UINT: u32 = 1;
const VECTOR: u32 = 3;
/// Direct3D reserves it, so the buffers of parameters meet none of the shader's.
pub const SPACE: u32 = 0xffff_fffe;

pub struct Parameters<'a> {
    request: &'a Request<'a>,
    /// The slot of each `b` register in [`SPACE`].
    pub buffers: Vec<Slot>,
}

fn slot_of(parameter: &abi::Parameter) -> Slot {
    Slot { set: parameter.value[0], binding: parameter.value[1] }
}

impl<'a> Parameters<'a> {
    pub fn new(request: &'a Request<'a>) -> Result<Self> {
        let is_known = |it: &abi::Parameter| (IMMEDIATE..=BUFFER).contains(&it.source);
        require!(request.parameters.iter().all(is_known), "a parameter has an unknown type");
        let mut buffers: Vec<_> =
            request.parameters.iter().filter(|it| it.source == BUFFER).map(slot_of).collect();
        buffers.sort_unstable();
        buffers.dedup();
        Ok(Self { request, buffers })
    }

    fn find(&self, name: u32) -> Option<&abi::Parameter> {
        self.request.parameters.iter().find(|parameter| parameter.name == name)
    }

    pub fn has_fog(&self) -> bool {
        self.find(name::FOG_MODE).or(self.find(name::FOG_SOURCE)).is_some()
    }

    /// A parameter that decides what code is made.
    pub fn known(&self, name: u32) -> Result<Option<u32>> {
        let Some(parameter) = self.find(name) else { return Ok(None) };
        require!(parameter.data_type == UINT, "the parameter {name} must be an integer");
        match parameter.source {
            IMMEDIATE => Ok(Some(parameter.value[0])),
            _ => Err(Code::NotImplemented
                .because(format_args!("the parameter {name} must be an immediate constant"))),
        }
    }

    /// Where a parameter with these defaults comes from.
    pub fn source(&self, name: u32, defaults: &[f64]) -> Result<ParameterSource> {
        let Some(parameter) = self.find(name) else {
            return Ok(ParameterSource::Literal(defaults.into()));
        };
        let lanes = defaults.len();
        let is_integer = parameter.data_type == UINT;
        let is_convertible =
            is_integer == (name == name::SAMPLE_COUNT) || parameter.source == IMMEDIATE;
        require!(
            is_convertible && (parameter.data_type == VECTOR) == (lanes > 1),
            "the parameter {name} has the wrong data type"
        );
        let number =
            |&bits: &u32| if is_integer { f64::from(bits) } else { f32::from_bits(bits).into() };
        Ok(match parameter.source {
            IMMEDIATE => {
                ParameterSource::Literal(parameter.value[..lanes].iter().map(number).collect())
            }
            SPECIALIZATION => ParameterSource::Specialization(parameter.value[0]),
            _ => {
                let index = self.buffers.partition_point(|&slot| slot < slot_of(parameter)) as u32;
                let register =
                    Register { class: RegisterClass::ConstantBuffer, space: SPACE, index };
                ParameterSource::Buffer { register, offset: parameter.value[2] }
            }
        })
    }

    fn pair(&self, lanes: [(u32, f64); 2]) -> Result<ParameterSource> {
        lanes
            .iter()
            .map(|&(name, default)| self.source(name, &[default]))
            .collect::<Result<_>>()
            .map(ParameterSource::Lanes)
    }

    /// Sets what has to be known before the shader is read.
    pub fn apply_to_reader(&self, bytecode: &[u8], options: &mut Options) -> Result<()> {
        let sources = &mut options.bindings.parameters;
        if self.find(name::SAMPLE_COUNT).is_some() || self.request.target != abi::Target::Spirv {
            sources.insert(Parameter::SampleCount, self.source(name::SAMPLE_COUNT, &[1.0])?);
        } else if let Some(highest) = self
            .request
            .parameters
            .iter()
            .filter(|it| it.source == SPECIALIZATION)
            .map(|it| it.value[0].saturating_add(if it.data_type == VECTOR { 4 } else { 1 }))
            .max()
        {
            // The first id after the caller's own.
            sources.insert(Parameter::SampleCount, ParameterSource::Specialization(highest));
        }
        // The version token of a pixel shader of model 1.
        let is_model_1 = matches!(bytecode, [_, 1, _, 0xff, ..]);
        // No other code asks for these.
        if !self.request.parameters.is_empty() || is_model_1 {
            self.add_sources(options)?;
        }
        let legacy = self.request.legacy;
        let projected = self.known(name::PROJECTED)?.unwrap_or(0);
        options.d3d9.is_located_later = true;
        if legacy.is_none() && projected == 0 {
            return Ok(());
        }
        for number in 0..SAMPLERS {
            let sampler = options.d3d9.samplers.entry(number).or_default();
            sampler.projected = projected >> number & 1 != 0;
            let Some(legacy) = legacy else { continue };
            sampler.shadow = legacy.shadow_samplers >> number & 1 != 0;
            // Later models declare the dimension themselves.
            if is_model_1 {
                sampler.dimension =
                    legacy.dimensions.get(number as usize).map(|&shape| match shape {
                        abi::shape::TEXTURE_3D => Dimension::Volume,
                        abi::shape::TEXTURE_CUBE => Dimension::Cube,
                        _ => Dimension::Flat,
                    });
            }
        }
        Ok(())
    }

    fn add_sources(&self, options: &mut Options) -> Result<()> {
        let sources = &mut options.bindings.parameters;
        let vectors = Parameter::CLIP_PLANES
            .into_iter()
            .zip(name::CLIP_PLANES..)
            .chain(Parameter::BUMP_MATRICES.into_iter().zip(name::BUMP_MATRICES..));
        for (parameter, name) in vectors {
            sources.insert(parameter, self.source(name, &[0.0; 4])?);
        }
        for (parameter, stage) in Parameter::BUMP_LUMINANCES.into_iter().zip(0..) {
            sources.insert(
                parameter,
                self.pair([(name::BUMP_SCALES + stage, 0.0), (name::BUMP_OFFSETS + stage, 0.0)])?,
            );
        }
        sources.insert(Parameter::AlphaReference, self.source(name::ALPHA_REFERENCE, &[0.0])?);
        sources.insert(Parameter::PointSize, self.source(name::POINT_SIZE, &[1.0])?);
        let range = [(name::POINT_SIZE_MIN, 0.0), (name::POINT_SIZE_MAX, f32::MAX.into())];
        sources.insert(Parameter::PointSizeRange, self.pair(range)?);
        Ok(())
    }

    /// Sets the fixed-function state that applies to a stage.
    pub fn apply_to_stage(&self, interface: &Interface, options: &mut Options) -> Result<()> {
        let state = &mut options.fixed_function;
        let stage = interface.stage;
        if stage == Stage::Pixel {
            let test = self.known(name::ALPHA_FUNCTION)?.unwrap_or(AlphaTest::Always as u32);
            require!((1..=8).contains(&test), "the alpha test {test} is unknown");
            state.alpha_test = AlphaTest::from_code(test).unwrap_or_default();
            state.flat_shading =
                interface.links_by_semantic() && self.known(name::FLAT)?.unwrap_or(0) != 0;
            state.point_sprites = self.known(name::POINT_SPRITE)?.unwrap_or(0) != 0;
            return Ok(());
        }
        state.clip_planes = self.known(name::CLIP_MASK)?.unwrap_or(0) as u8;
        let writes_size =
            interface.outputs.iter().any(|it| it.system_value == Some(SystemValue::PointSize));
        let has_size = writes_size || self.find(name::POINT_SIZE).is_some();
        let is_asked = has_size
            && (name::POINT_SIZE..=name::POINT_SIZE_MAX).any(|name| self.find(name).is_some());
        state.point_size =
            is_asked && (stage == Stage::Vertex || self.request.allows_late_point_size());
        Ok(())
    }
}
