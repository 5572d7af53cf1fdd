//! What the bytecode does not say.

use dxshift_interface::coded_enum;
use std::collections::BTreeMap;

/// Choices for Direct3D 9 input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// How zeros and infinities meet.
    pub float_mode: FloatMode,
    /// What is bound to each `s` register.
    pub samplers: BTreeMap<u32, Sampler>,
    /// Whether a vertex shader runs with software vertex processing, and so can index 8192 float
    /// constants.
    pub software_vertex_processing: bool,
    /// Whether the caller gives the varyings of model 3 their locations, so that only the declared
    /// ones exist.
    pub is_located_later: bool,
    /// Whether rare semantics may take locations up to 30. Vulkan, OpenGL and WebGPU promise only
    /// 16.
    pub wide_locations: bool,
}

coded_enum! {
    /// How to get Direct3D 9's rule that zero times anything is zero.
    #[derive(Default)]
    #[derive(PartialOrd, Ord)]
    pub enum FloatMode {
        /// Every product follows the rule.
        #[default]
        Strict = 0, "strict";
        /// Products are plain, but `rcp`, `rsq`, `exp`, `log`, `pow` and `nrm` never give infinity.
        Fast = 1, "fast";
        /// IEEE 754 arithmetic.
        Off = 2, "off";
    }
}

/// The device state of one sampler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// The kind of texture, if not the declared one. `ps_1_x` declares none.
    pub dimension: Option<Dimension>,
    /// Whether the texture has a depth format, so that sampling compares it with the coordinate's
    /// `z`.
    pub shadow: bool,
    /// Whether the stage divides its coordinates by `w`. It affects only `ps_1_1` to `ps_1_3`.
    pub projected: bool,
}

coded_enum! {
    /// The kind of texture that a sampler reads. The codes are those of `dcl`.
    #[derive(PartialOrd, Ord)]
    pub enum Dimension {
        Flat = 2, "2d";
        Cube = 3, "cube";
        Volume = 4, "volume";
        /// No texture: every sample is (0, 0, 0, 1).
        Unbound = 16, "unbound";
    }
}
