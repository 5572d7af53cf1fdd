//! State that a shader sets for its own stage.

use serde::{Deserialize, Serialize};

crate::coded_enum! {
    /// The shape that the tessellator subdivides.
    #[derive(PartialOrd, Ord)]
    pub enum Domain {
        Isoline = 1, "isoline";
        Triangle = 2, "tri";
        Quad = 3, "quad";
    }
}

impl Domain {
    /// How many values of `SV_TessFactor` a patch has.
    pub fn edge_factors(self) -> u32 {
        match self {
            Self::Isoline => 2,
            Self::Triangle => 3,
            Self::Quad => 4,
        }
    }

    /// How many values of `SV_InsideTessFactor` a patch has.
    pub fn inside_factors(self) -> u32 {
        match self {
            Self::Isoline => 0,
            Self::Triangle => 1,
            Self::Quad => 2,
        }
    }
}

crate::coded_enum! {
    /// How the tessellator spaces the points of an edge.
    #[derive(PartialOrd, Ord)]
    pub enum Partitioning {
        Integer = 1, "integer";
        PowerOfTwo = 2, "pow2";
        FractionalOdd = 3, "fractional_odd";
        FractionalEven = 4, "fractional_even";
    }
}

crate::coded_enum! {
    /// What the tessellator produces.
    #[derive(PartialOrd, Ord)]
    pub enum TessellatorOutput {
        Point = 1, "point";
        Line = 2, "line";
        TriangleClockwise = 3, "triangle_cw";
        TriangleCounterclockwise = 4, "triangle_ccw";
    }
}

crate::coded_enum! {
    /// What one geometry shader invocation receives.
    #[derive(PartialOrd, Ord)]
    pub enum InputPrimitive {
        Point = 1, "point";
        Line = 2, "line";
        Triangle = 3, "triangle";
        LineAdjacency = 6, "lineadj";
        TriangleAdjacency = 7, "triangleadj";
        /// A patch of [`Execution::input_vertices`] control points.
        Patch = 8, "patch";
    }
}

impl InputPrimitive {
    /// The primitive and its number of vertices, from a `D3D_PRIMITIVE` value.
    pub fn with_vertex_count(code: u32) -> Option<(Self, u32)> {
        // The patches of 1 to 32 control points have consecutive codes.
        const FIRST_PATCH: u32 = InputPrimitive::Patch as u32;
        if (FIRST_PATCH..FIRST_PATCH + 32).contains(&code) {
            return Some((Self::Patch, code - FIRST_PATCH + 1));
        }
        let primitive = Self::from_code(code)?;
        let vertices = match primitive {
            Self::Point | Self::Patch => 1,
            Self::Line => 2,
            Self::Triangle => 3,
            Self::LineAdjacency => 4,
            Self::TriangleAdjacency => 6,
        };
        Some((primitive, vertices))
    }
}

crate::coded_enum! {
    /// What a geometry or mesh shader produces.
    #[derive(PartialOrd, Ord)]
    pub enum Topology {
        PointList = 1, "pointlist";
        LineList = 2, "linelist";
        LineStrip = 3, "linestrip";
        TriangleList = 4, "trianglelist";
        TriangleStrip = 5, "trianglestrip";
    }
}

/// The arguments of `[WaveSize(least, most, preferred)]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaveSizeRange {
    /// The smallest size.
    pub least: u32,
    /// The largest size.
    pub most: u32,
    /// The size to choose if the device has it.
    pub preferred: Option<u32>,
}

/// State that a shader sets for its own stage. Fields of other stages are zero or `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Execution {
    /// Threads in a group of a compute, mesh or amplification shader.
    pub thread_group: [u32; 3],
    /// The wave size that the shader demands; of a range, the preferred size or else the least.
    pub wave_size: Option<u32>,
    /// The wave sizes that the shader accepts, if there are several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wave_size_range: Option<WaveSizeRange>,
    /// Whether the helper lanes of a pixel shader must take part in its wave operations.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waves_include_helpers: bool,
    /// Whether the depth and stencil tests run before the pixel shader.
    pub early_depth_stencil: bool,
    /// Vertices or control points that one invocation can read.
    pub input_vertices: u32,
    /// Control points of a hull shader; the most vertices that a geometry or mesh shader produces.
    pub output_vertices: u32,
    /// The most primitives that a mesh shader produces.
    pub output_primitives: u32,
    /// The input registers of a pixel shader that a mesh shader writes for each primitive; bit 0 is
    /// register 0.
    #[serde(default)]
    pub per_primitive_inputs: u64,
    /// Geometry shader invocations for each primitive, if the shader is instanced.
    pub instances: u32,
    /// What a geometry shader receives.
    pub input_primitive: Option<InputPrimitive>,
    /// What a geometry or mesh shader produces.
    pub topology: Option<Topology>,
    /// The tessellation domain.
    pub domain: Option<Domain>,
    /// The tessellator's spacing.
    pub partitioning: Option<Partitioning>,
    /// What the tessellator produces.
    pub tessellator_output: Option<TessellatorOutput>,
    /// The largest tessellation factor that the hull shader promises to write.
    pub max_tess_factor: Option<f32>,
}
