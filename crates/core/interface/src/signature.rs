//! The values that pass between stages.

use crate::Name;
use serde::{Deserialize, Serialize};
use std::fmt;

crate::coded_enum! {
    /// One of a shader's three signatures.
    #[derive(PartialOrd, Ord)]
    pub enum Side {
        Input = 0, "input";
        Output = 1, "output";
        /// Patch constants, or a mesh shader's per-primitive outputs.
        Patch = 2, "patch";
    }
}

crate::coded_enum! {
    /// A value that the pipeline produces or consumes. Each has Direct3D's meaning in the IR.
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
    pub enum SystemValue {
        /// In a pixel shader, `w` is the clip-space `w` and not its reciprocal.
        Position = 1, "SV_Position";
        ClipDistance = 2, "SV_ClipDistance";
        CullDistance = 3, "SV_CullDistance";
        RenderTargetArrayIndex = 4, "SV_RenderTargetArrayIndex";
        ViewportArrayIndex = 5, "SV_ViewportArrayIndex";
        /// Excludes the draw's base vertex.
        VertexId = 6, "SV_VertexID";
        PrimitiveId = 7, "SV_PrimitiveID";
        /// Excludes the draw's first instance.
        InstanceId = 8, "SV_InstanceID";
        /// All ones or zero.
        IsFrontFace = 9, "SV_IsFrontFace";
        SampleIndex = 10, "SV_SampleIndex";
        /// The semantic index picks the edge. For isolines, 0 is the density and 1 the detail.
        TessFactor = 11, "SV_TessFactor";
        InsideTessFactor = 12, "SV_InsideTessFactor";
        Barycentrics = 23, "SV_Barycentrics";
        ShadingRate = 24, "SV_ShadingRate";
        CullPrimitive = 25, "SV_CullPrimitive";
        Target = 64, "SV_Target";
        Depth = 65, "SV_Depth";
        Coverage = 66, "SV_Coverage";
        DepthGreaterEqual = 67, "SV_DepthGreaterEqual";
        DepthLessEqual = 68, "SV_DepthLessEqual";
        StencilRef = 69, "SV_StencilRef";
        InnerCoverage = 70, "SV_InnerCoverage";
        DispatchThreadId = 128, "SV_DispatchThreadID";
        GroupId = 129, "SV_GroupID";
        GroupThreadId = 130, "SV_GroupThreadID";
        GroupIndex = 131, "SV_GroupIndex";
        OutputControlPointId = 132, "SV_OutputControlPointID";
        DomainLocation = 133, "SV_DomainLocation";
        GsInstanceId = 134, "SV_GSInstanceID";
        ViewId = 135, "SV_ViewID";
        StartVertex = 136, "SV_StartVertexLocation";
        StartInstance = 137, "SV_StartInstanceLocation";
        PointSize = 138, "PointSize";
        PointCoordinate = 139, "PointCoordinate";
        GroupCount = 140, "GroupCount";
        WaveLaneIndex = 141, "WaveLaneIndex";
        WaveLaneCount = 142, "WaveLaneCount";
    }
}

impl SystemValue {
    /// Whether its code is a `D3D_NAME`. The others, from 128 on, stand in no signature part.
    pub fn has_d3d_name(self) -> bool {
        (self as u32) < 128
    }

    /// Whether it is one of the tessellator's factors.
    pub fn is_tessellation_factor(self) -> bool {
        matches!(self, Self::TessFactor | Self::InsideTessFactor)
    }

    /// Whether it is a clip or cull distance.
    pub fn is_distance(self) -> bool {
        matches!(self, Self::ClipDistance | Self::CullDistance)
    }

    /// Whether it is a pixel's depth, with or without a promise about it.
    pub fn is_depth(self) -> bool {
        matches!(self, Self::Depth | Self::DepthGreaterEqual | Self::DepthLessEqual)
    }

    /// The type and the number of lanes that the value has, unless the shader chooses them.
    pub fn shape(self) -> Option<(ComponentType, u8)> {
        use SystemValue::*;
        Some(match self {
            Target | ClipDistance | CullDistance => return None,
            Position => (ComponentType::Float32, 4),
            DomainLocation | Barycentrics => (ComponentType::Float32, 3),
            PointCoordinate => (ComponentType::Float32, 2),
            TessFactor | InsideTessFactor | PointSize => (ComponentType::Float32, 1),
            Depth | DepthGreaterEqual | DepthLessEqual => (ComponentType::Float32, 1),
            DispatchThreadId | GroupId | GroupThreadId | GroupCount => (ComponentType::Uint32, 3),
            _ => (ComponentType::Uint32, 1),
        })
    }
}

crate::coded_enum! {
    /// The type of one lane of a varying or texel. Codes 1 to 9 are those of signatures.
    #[derive(Default)]
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
    pub enum ComponentType {
        Uint32 = 1, "uint";
        Sint32 = 2, "int";
        #[default]
        Float32 = 3, "float";
        Uint16 = 4, "uint16_t";
        Sint16 = 5, "int16_t";
        Float16 = 6, "float16_t";
        Uint64 = 7, "uint64_t";
        Sint64 = 8, "int64_t";
        Float64 = 9, "double";
        /// A texel that reads as a float from 0 to 1.
        Unorm = 10, "unorm";
        /// A texel that reads as a float from -1 to 1.
        Snorm = 11, "snorm";
    }
}

impl ComponentType {
    /// Whether it reads as a float.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float16 | Self::Float32 | Self::Float64 | Self::Unorm | Self::Snorm)
    }

    /// The bits that a shader holds it in.
    pub fn bits(self) -> u32 {
        match self {
            Self::Uint16 | Self::Sint16 | Self::Float16 => 16,
            Self::Uint64 | Self::Sint64 | Self::Float64 => 64,
            Self::Uint32 | Self::Sint32 | Self::Float32 | Self::Unorm | Self::Snorm => 32,
        }
    }

    /// Whether it is a signed integer.
    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::Sint16 | Self::Sint32 | Self::Sint64)
    }
}

crate::coded_enum! {
    /// A lower bound on precision. Computing in 32 bits is always right.
    #[derive(PartialOrd, Ord)]
    pub enum MinPrecision {
        Float16 = 1, "min16f";
        Float10 = 2, "min2_8f";
        Sint16 = 4, "min16i";
        Uint16 = 5, "min16u";
    }
}

crate::coded_enum! {
    /// How a pixel shader's input varies over a primitive.
    #[derive(Default, PartialOrd, Ord)]
    pub enum Interpolation {
        #[default]
        Undefined = 0, "undefined";
        Constant = 1, "constant";
        Linear = 2, "linear";
        LinearCentroid = 3, "linear centroid";
        NoPerspective = 4, "linear noperspective";
        NoPerspectiveCentroid = 5, "linear noperspective centroid";
        LinearSample = 6, "linear sample";
        NoPerspectiveSample = 7, "linear noperspective sample";
    }
}

impl Interpolation {
    /// Whether the value changes over a primitive.
    pub fn is_interpolated(self) -> bool {
        !matches!(self, Self::Undefined | Self::Constant)
    }

    /// Whether it is linear in screen space.
    pub fn is_no_perspective(self) -> bool {
        matches!(
            self,
            Self::NoPerspective | Self::NoPerspectiveCentroid | Self::NoPerspectiveSample
        )
    }

    /// The mode that is evaluated at the same place, and is linear in screen space, as that of
    /// `SV_Position` always is.
    #[must_use]
    pub fn without_perspective(self) -> Self {
        match self {
            Self::LinearCentroid | Self::NoPerspectiveCentroid => Self::NoPerspectiveCentroid,
            Self::LinearSample | Self::NoPerspectiveSample => Self::NoPerspectiveSample,
            Self::Undefined | Self::Constant | Self::Linear | Self::NoPerspective => {
                Self::NoPerspective
            }
        }
    }

    /// Whether it is evaluated inside the covered part of the pixel.
    pub fn is_centroid(self) -> bool {
        matches!(self, Self::LinearCentroid | Self::NoPerspectiveCentroid)
    }

    /// Whether it makes the shader run once for each sample.
    pub fn is_per_sample(self) -> bool {
        matches!(self, Self::LinearSample | Self::NoPerspectiveSample)
    }
}

/// One element of a signature: one to four lanes of one register. A matrix or array is several.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Varying {
    /// The semantic's name, without its index.
    pub semantic: Name,
    /// The semantic's index.
    pub index: u32,
    /// What the pipeline does with it, if anything but passing it on.
    pub system_value: Option<SystemValue>,
    /// The register. Values such as `SV_Depth` have none.
    pub register: Option<u32>,
    /// The lanes of the register that it occupies; bit 0 is `x`.
    pub mask: u8,
    /// The lanes of the register that the shader reads or writes.
    pub used: u8,
    /// The type of each lane.
    pub component: ComponentType,
    /// The precision that suffices, if less than the type's.
    pub min_precision: Option<MinPrecision>,
    /// The geometry shader stream.
    pub stream: u8,
    /// The interpolation of a pixel shader's input.
    pub interpolation: Interpolation,
}

impl Varying {
    /// Whether it is an `SV_SampleIndex` that makes the shader run for each sample. One that only
    /// stands in the signature is not used, and has no interpolation.
    pub fn declares_sample_index(&self) -> bool {
        self.system_value == Some(SystemValue::SampleIndex)
            && (self.used != 0 || self.interpolation != Interpolation::Undefined)
    }

    /// A system value that has no register.
    pub fn system(value: SystemValue) -> Self {
        let (component, lanes) = value.shape().unwrap_or((ComponentType::Float32, 4));
        let mask = (1 << lanes) - 1;
        let semantic = Name::const_new(value.name());
        Self { semantic, system_value: Some(value), mask, used: mask, component, ..Self::default() }
    }

    /// The first lane of the register that it occupies.
    #[inline]
    pub fn first_lane(&self) -> usize {
        (self.mask.trailing_zeros() & 3) as usize
    }

    /// The number of lanes from the first that it occupies to the last.
    #[inline]
    pub fn lanes(&self) -> usize {
        // An empty mask counts as one lane, so that every element has a type.
        let from_first = (self.mask & 15) >> self.first_lane() | 1;
        from_first.ilog2() as usize + 1
    }

    /// The lanes from the first that it occupies to the last, as a mask.
    #[inline]
    pub fn span(&self) -> u8 {
        ((1 << self.lanes()) - 1) << self.first_lane()
    }

    /// Whether it has this semantic. Letter case does not matter.
    pub fn has_semantic(&self, name: &str, index: u32) -> bool {
        self.index == index && self.semantic.eq_ignore_ascii_case(name)
    }
}

impl fmt::Display for Varying {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.semantic.escape_debug(), self.index)
    }
}

/// The letters of the lanes in `mask`, such as `xz`.
pub fn lane_letters(mask: u8) -> &'static str {
    ["", "x", "y", "xy", "z", "xz", "yz", "xyz", "w", "xw", "yw", "xyw", "zw", "xzw", "yzw", "xyzw"]
        [mask as usize & 15]
}

/// The lanes in `mask`, in order.
#[inline]
pub fn lanes_of(mask: u8) -> impl Iterator<Item = usize> + Clone {
    let mut rest = mask & 15;
    std::iter::from_fn(move || {
        if rest == 0 {
            return None;
        }
        let lane = rest.trailing_zeros() as usize & 3;
        // This clears the lowest bit that is set.
        rest &= rest - 1;
        Some(lane)
    })
}

/// The runs of neighbouring lanes in `mask`, in order.
pub fn lane_runs(mask: u8) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut rest = mask & 15;
    std::iter::from_fn(move || {
        if rest == 0 {
            return None;
        }
        let start = rest.trailing_zeros() as usize;
        let end = start + (rest >> start).trailing_ones() as usize;
        rest &= !((1 << end) - 1);
        Some(start..end)
    })
}
