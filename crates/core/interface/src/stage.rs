//! Stages and shader models.

use serde::{Deserialize, Serialize};
use std::fmt;

crate::coded_enum! {
    /// A pipeline stage. The codes are those of the DXBC and DXIL version token.
    #[derive(Default)]
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
    pub enum Stage {
        #[default]
        Pixel = 0, "pixel";
        Vertex = 1, "vertex";
        Geometry = 2, "geometry";
        Hull = 3, "hull";
        Domain = 4, "domain";
        Compute = 5, "compute";
        /// A collection of functions, which can be listed and inspected but not translated.
        Library = 6, "library";
        Mesh = 13, "mesh";
        Amplification = 14, "amplification";
    }
}

impl Stage {
    /// The first part of a profile's name, such as `ps` in `ps_5_0`.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Pixel => "ps",
            Self::Vertex => "vs",
            Self::Geometry => "gs",
            Self::Hull => "hs",
            Self::Domain => "ds",
            Self::Compute => "cs",
            Self::Library => "lib",
            Self::Mesh => "ms",
            Self::Amplification => "as",
        }
    }

    /// Whether the stage runs in thread groups.
    pub fn has_thread_groups(self) -> bool {
        matches!(self, Self::Compute | Self::Mesh | Self::Amplification)
    }

    /// Whether Direct3D 9 has the stage.
    pub fn is_in_direct3d_9(self) -> bool {
        matches!(self, Self::Pixel | Self::Vertex)
    }

    /// Whether it is one of the six stages of Direct3D 11.
    pub fn is_in_direct3d_11(self) -> bool {
        self != Self::Library && !self.needs_model_6()
    }

    /// Whether only Shader Model 6 has the stage.
    pub fn needs_model_6(self) -> bool {
        matches!(self, Self::Mesh | Self::Amplification)
    }

    /// The position in a graphics pipeline: a stage feeds those with a higher one.
    pub fn pipeline_order(self) -> Option<u8> {
        match self {
            Self::Vertex | Self::Amplification => Some(0),
            Self::Hull | Self::Mesh => Some(1),
            Self::Domain => Some(2),
            Self::Geometry => Some(3),
            Self::Pixel => Some(4),
            Self::Compute | Self::Library => None,
        }
    }
}

/// A shader model, such as 5.1.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Model {
    /// The number before the dot.
    pub major: u8,
    /// The number after the dot.
    pub minor: u8,
}

impl Model {
    /// The model `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}
