//! Pipeline state that a translated shader needs and its source did not hold.

use crate::{ComponentType, Register};
use serde::{Deserialize, Serialize};

crate::coded_enum! {
    /// A piece of pipeline state. Its code is its default specialization constant; each lane takes
    /// one.
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
    pub enum Parameter {
        /// Samples for each pixel of the render targets.
        SampleCount = 0, "sample-count";
        /// From 0 to 1.
        AlphaReference = 1, "alpha-reference";
        /// The code of an [`AlphaTest`](crate::AlphaTest).
        AlphaFunction = 2, "alpha-function";
        /// For shaders that write none.
        PointSize = 3, "point-size";
        /// The least and the largest size.
        PointSizeRange = 4, "point-size-range";
        /// Width and height in pixels.
        ViewportSize = 6, "viewport-size";
        /// Red, green and blue.
        FogColour = 8, "fog-colour";
        /// The start and the end of linear fog.
        FogRange = 12, "fog-range";
        FogDensity = 14, "fog-density";
        /// In clip space. A point is kept if its dot product with the plane is not negative.
        ClipPlane0 = 16, "clip-plane0";
        ClipPlane1 = 20, "clip-plane1";
        ClipPlane2 = 24, "clip-plane2";
        ClipPlane3 = 28, "clip-plane3";
        ClipPlane4 = 32, "clip-plane4";
        ClipPlane5 = 36, "clip-plane5";
        ClipPlane6 = 40, "clip-plane6";
        ClipPlane7 = 44, "clip-plane7";
        /// A texture stage's `BUMPENVMAT00`, `01`, `10` and `11`.
        BumpMatrix0 = 48, "bump-matrix0";
        BumpMatrix1 = 52, "bump-matrix1";
        BumpMatrix2 = 56, "bump-matrix2";
        BumpMatrix3 = 60, "bump-matrix3";
        BumpMatrix4 = 64, "bump-matrix4";
        BumpMatrix5 = 68, "bump-matrix5";
        /// A texture stage's `BUMPENVLSCALE` and `BUMPENVLOFFSET`.
        BumpLuminance0 = 72, "bump-luminance0";
        BumpLuminance1 = 74, "bump-luminance1";
        BumpLuminance2 = 76, "bump-luminance2";
        BumpLuminance3 = 78, "bump-luminance3";
        /// The draw's base vertex, for targets that cannot ask for it.
        FirstVertex = 80, "first-vertex";
        FirstInstance = 81, "first-instance";
        /// For OpenGL, which cannot tell: bit N of these 128 is set while nothing is bound to `tN`.
        UnboundTextures = 84, "unbound-textures";
        /// The groups of the dispatch, for targets that cannot ask for them.
        GroupCount = 88, "group-count";
    }
}

impl Parameter {
    /// The user clip planes, by number.
    pub const CLIP_PLANES: [Self; 8] = [
        Self::ClipPlane0,
        Self::ClipPlane1,
        Self::ClipPlane2,
        Self::ClipPlane3,
        Self::ClipPlane4,
        Self::ClipPlane5,
        Self::ClipPlane6,
        Self::ClipPlane7,
    ];
    /// The bump matrices, by texture stage.
    pub const BUMP_MATRICES: [Self; 6] = [
        Self::BumpMatrix0,
        Self::BumpMatrix1,
        Self::BumpMatrix2,
        Self::BumpMatrix3,
        Self::BumpMatrix4,
        Self::BumpMatrix5,
    ];
    /// The scales and offsets of bump luminance, by texture stage.
    pub const BUMP_LUMINANCES: [Self; 4] =
        [Self::BumpLuminance0, Self::BumpLuminance1, Self::BumpLuminance2, Self::BumpLuminance3];

    /// The type of each lane.
    pub fn component(self) -> ComponentType {
        match self {
            Self::SampleCount
            | Self::AlphaFunction
            | Self::FirstVertex
            | Self::FirstInstance
            | Self::UnboundTextures
            | Self::GroupCount => ComponentType::Uint32,
            _ => ComponentType::Float32,
        }
    }

    /// The bits of each lane while the application leaves the specialization constant unset.
    pub fn default_bits(self) -> &'static [u32] {
        const ONE: u32 = 1_f32.to_bits();
        const LARGEST: u32 = f32::MAX.to_bits();
        match self {
            Self::SampleCount => &[1],
            Self::AlphaReference | Self::FirstVertex | Self::FirstInstance => &[0],
            Self::AlphaFunction => &[crate::AlphaTest::Always as u32],
            Self::PointSize | Self::FogDensity => &[ONE],
            Self::PointSizeRange => &[ONE, LARGEST],
            Self::ViewportSize => &[LARGEST; 2],
            Self::FogColour => &[0; 3],
            Self::GroupCount => &[1; 3],
            Self::FogRange => &[0, ONE],
            _ if Self::BUMP_LUMINANCES.contains(&self) => &[0; 2],
            _ => &[0; 4],
        }
    }
}

/// Where the value of a [`Parameter`] comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum ParameterSource {
    /// These numbers, one for each lane.
    Literal(Vec<f64>),
    /// Specialization constants from this id on, one for each lane.
    Specialization(u32),
    /// A constant buffer, which is bound like one that the shader declares.
    Buffer {
        /// The buffer's `b` register.
        register: Register,
        /// The byte offset of the first lane.
        offset: u32,
    },
    /// A source of its own for each lane.
    Lanes(Vec<ParameterSource>),
}

/// A value that the shader reads and only the application knows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Supplied {
    /// What it is.
    pub parameter: Parameter,
    /// Where the application puts it.
    pub place: SuppliedIn,
}

impl Supplied {
    /// `parameter` at `place`.
    pub fn new(parameter: Parameter, place: SuppliedIn) -> Self {
        Self { parameter, place }
    }
}

/// Where the application puts the first lane of a value. The others follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SuppliedIn {
    /// The specialization constant with this id, or what stands for one in the target.
    Constant(u32),
    /// A constant buffer.
    Buffer {
        /// The buffer's `b` register.
        register: Register,
        /// The byte offset.
        offset: u32,
    },
}
