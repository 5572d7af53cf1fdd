//! The flags for Direct3D 9 input and for fixed-function state.

use crate::one_of;
use dxshift::d3d9::{FloatMode, Sampler};
use dxshift::{AlphaTest, Fog, Options};
use std::error::Error;

const DIRECT3D_9: &str = "Direct3D 9 input";
const FIXED: &str = "Fixed-function state (its numbers come from --parameter)";

#[derive(clap::Args)]
pub struct LegacyFlags {
    /// How to get the rule that zero times anything is zero [default: strict]
    #[arg(long, help_heading = DIRECT3D_9, value_name = "MODE", value_parser = one_of(FloatMode::ALL, FloatMode::name))]
    float_mode: Option<FloatMode>,
    /// Say what a sampler reads: 2d, cube, volume or unbound; shadow; projected. As in s1=2d,shadow
    #[arg(long, help_heading = DIRECT3D_9, value_name = "REGISTER=STATE", value_parser = sampler)]
    sampler: Vec<(u32, Sampler)>,
    /// Let a vertex shader index 8192 float constants
    #[arg(long, help_heading = DIRECT3D_9)]
    software_vertex_processing: bool,
    /// Give rare semantics locations up to 30, for devices that have more than 16
    #[arg(long, help_heading = DIRECT3D_9)]
    pub(crate) wide_locations: bool,

    /// Keep the pixels whose alpha compares like this with alpha-reference [default: always]
    #[arg(long, help_heading = FIXED, value_name = "TEST", value_parser = one_of(AlphaTest::ALL, AlphaTest::name))]
    alpha_test: Option<AlphaTest>,
    /// Turn on user clip planes, as in 0,1
    #[arg(long, help_heading = FIXED, value_name = "PLANES", value_delimiter = ',', value_parser = clap::value_parser!(u8).range(0..8))]
    clip_planes: Vec<u8>,
    /// Write the shader's point size, or else point-size, limited to point-size-range
    #[arg(long, help_heading = FIXED)]
    point_size: bool,
    /// Make each TEXCOORD input the position within the point
    #[arg(long, help_heading = FIXED)]
    point_sprites: bool,
    /// Do not interpolate COLOR inputs
    #[arg(long, help_heading = FIXED)]
    flat_shading: bool,
    /// Blend colour output 0 with fog-colour
    #[arg(long, help_heading = FIXED, value_name = "MODE", value_parser = one_of(Fog::ALL, Fog::name))]
    fog: Option<Fog>,
    /// Measure pixel fog by depth, and not by w
    #[arg(long, help_heading = FIXED, requires = "fog")]
    fog_by_depth: bool,
    /// Move geometry half a pixel of viewport-size, to where Direct3D 9 draws it
    #[arg(long, help_heading = FIXED)]
    half_pixel_offset: bool,
}

impl LegacyFlags {
    /// Each flag for reading Direct3D 9, and whether it is given.
    pub fn given_for_input(&self) -> [(&'static str, bool); 4] {
        [
            ("--float-mode", self.float_mode.is_some()),
            ("--sampler", !self.sampler.is_empty()),
            ("--software-vertex-processing", self.software_vertex_processing),
            ("--wide-locations", self.wide_locations),
        ]
    }

    /// The same for the fixed-function state.
    pub fn given_fixed_function(&self) -> [(&'static str, bool); 7] {
        [
            ("--alpha-test", self.alpha_test.is_some()),
            ("--clip-planes", !self.clip_planes.is_empty()),
            ("--point-size", self.point_size),
            ("--point-sprites", self.point_sprites),
            ("--flat-shading", self.flat_shading),
            ("--fog", self.fog.is_some()),
            ("--half-pixel-offset", self.half_pixel_offset),
        ]
    }

    pub fn apply(&self, options: &mut Options) {
        options.d3d9.float_mode = self.float_mode.unwrap_or_default();
        options.d3d9.wide_locations = self.wide_locations;
        options.d3d9.samplers.extend(self.sampler.iter().copied());
        options.d3d9.software_vertex_processing = self.software_vertex_processing;
        let state = &mut options.fixed_function;
        state.alpha_test = self.alpha_test.unwrap_or_default();
        state.clip_planes = self.clip_planes.iter().fold(0, |planes, plane| planes | 1 << plane);
        state.point_size = self.point_size;
        state.point_sprites = self.point_sprites;
        state.flat_shading = self.flat_shading;
        state.half_pixel_offset = self.half_pixel_offset;
        state.fog = self.fog;
        state.fog_by_depth = self.fog_by_depth;
    }
}

fn sampler(text: &str) -> Result<(u32, Sampler), Box<dyn Error + Send + Sync>> {
    let (register, states) = text.split_once('=').ok_or("it has no =")?;
    let number = register
        .trim()
        .strip_prefix('s')
        .and_then(|number| number.parse().ok())
        .filter(|&number| number < 16);
    let mut sampler = Sampler::default();
    for state in states.split(',').map(str::trim) {
        match state {
            "shadow" => sampler.shadow = true,
            "projected" => sampler.projected = true,
            dimension => sampler.dimension = Some(dimension.parse()?),
        }
    }
    Ok((number.ok_or("the register is not one of s0 to s15")?, sampler))
}
