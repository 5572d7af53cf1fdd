//! The enumerations in declarations, with their names in listings.

use crate::token;
use dxshift_interface::{ComponentType, ResourceKind, SystemValue, coded_enum};
#[cfg(feature = "write")]
use dxshift_interface::{Domain, Feature};
use dxshift_ir::Barrier;

coded_enum! {
    /// The shape of a resource (`D3D10_SB_RESOURCE_DIMENSION`).
    pub enum Dimension {
        Unknown = 0, "unknown";
        Buffer = 1, "buffer";
        Texture1D = 2, "texture1d";
        Texture2D = 3, "texture2d";
        Texture2DMs = 4, "texture2dms";
        Texture3D = 5, "texture3d";
        TextureCube = 6, "texturecube";
        Texture1DArray = 7, "texture1darray";
        Texture2DArray = 8, "texture2darray";
        Texture2DMsArray = 9, "texture2dmsarray";
        TextureCubeArray = 10, "texturecubearray";
        RawBuffer = 11, "raw_buffer";
        StructuredBuffer = 12, "structured_buffer";
    }
}

impl Dimension {
    /// The kind of resource that has this shape.
    pub fn kind(self) -> Option<ResourceKind> {
        Some(match self {
            Self::Unknown => return None,
            Self::Buffer => ResourceKind::TypedBuffer,
            Self::Texture1D => ResourceKind::Texture1D,
            Self::Texture2D => ResourceKind::Texture2D,
            Self::Texture2DMs => ResourceKind::Texture2DMs,
            Self::Texture3D => ResourceKind::Texture3D,
            Self::TextureCube => ResourceKind::TextureCube,
            Self::Texture1DArray => ResourceKind::Texture1DArray,
            Self::Texture2DArray => ResourceKind::Texture2DArray,
            Self::Texture2DMsArray => ResourceKind::Texture2DMsArray,
            Self::TextureCubeArray => ResourceKind::TextureCubeArray,
            Self::RawBuffer => ResourceKind::RawBuffer,
            Self::StructuredBuffer => ResourceKind::StructuredBuffer,
        })
    }

    /// The kind of a texture or typed buffer whose declaration has this code.
    pub(crate) fn typed_kind(code: u32) -> Option<ResourceKind> {
        Self::from_code(code)?.kind().filter(|kind| kind.has_texels())
    }
}

coded_enum! {
    /// What one lane of a texel reads as (`D3D10_SB_RESOURCE_RETURN_TYPE`).
    pub enum ReturnType {
        Unorm = 1, "unorm";
        Snorm = 2, "snorm";
        Sint = 3, "sint";
        Uint = 4, "uint";
        Float = 5, "float";
        Mixed = 6, "mixed";
        Double = 7, "double";
        Continued = 8, "<continued>";
        Unused = 9, "<unused>";
    }
}

impl ReturnType {
    /// That of the first lane, among the return types of all four.
    pub(crate) fn of_first_lane(types: u32) -> Option<Self> {
        Self::from_code(token::return_type(0).get(types))
    }

    /// The return types of a resource that has this one in all lanes.
    #[cfg(feature = "write")]
    pub(crate) fn in_all_lanes(self) -> u32 {
        0x1111 * self as u32
    }

    /// The 32-bit type that the lanes read as. A double is a pair of integers.
    pub fn component(self) -> ComponentType {
        match self {
            Self::Unorm => ComponentType::Unorm,
            Self::Snorm => ComponentType::Snorm,
            Self::Sint => ComponentType::Sint32,
            Self::Float => ComponentType::Float32,
            _ => ComponentType::Uint32,
        }
    }
}

coded_enum! {
    /// The system value of a declared register (`D3D10_SB_NAME`).
    pub enum SystemName {
        Undefined = 0, "undefined";
        Position = 1, "position";
        ClipDistance = 2, "clip_distance";
        CullDistance = 3, "cull_distance";
        RenderTargetArrayIndex = 4, "rendertarget_array_index";
        ViewportArrayIndex = 5, "viewport_array_index";
        VertexId = 6, "vertex_id";
        PrimitiveId = 7, "primitive_id";
        InstanceId = 8, "instance_id";
        IsFrontFace = 9, "is_front_face";
        SampleIndex = 10, "sampleIndex";
        QuadEdgeU0 = 11, "finalQuadUeq0EdgeTessFactor";
        QuadEdgeV0 = 12, "finalQuadVeq0EdgeTessFactor";
        QuadEdgeU1 = 13, "finalQuadUeq1EdgeTessFactor";
        QuadEdgeV1 = 14, "finalQuadVeq1EdgeTessFactor";
        QuadInsideU = 15, "finalQuadUInsideTessFactor";
        QuadInsideV = 16, "finalQuadVInsideTessFactor";
        TriangleEdgeU = 17, "finalTriUeq0EdgeTessFactor";
        TriangleEdgeV = 18, "finalTriVeq0EdgeTessFactor";
        TriangleEdgeW = 19, "finalTriWeq0EdgeTessFactor";
        TriangleInside = 20, "finalTriInsideTessFactor";
        LineDetail = 21, "finalLineDetailTessFactor";
        LineDensity = 22, "finalLineDensityTessFactor";
    }
}

impl SystemName {
    /// The system value and its semantic index.
    pub fn system_value(self) -> Option<(SystemValue, u32)> {
        use SystemValue::{InsideTessFactor, TessFactor};
        Some(match self {
            Self::QuadEdgeU0 | Self::TriangleEdgeU | Self::LineDensity => (TessFactor, 0),
            Self::QuadEdgeV0 | Self::TriangleEdgeV | Self::LineDetail => (TessFactor, 1),
            Self::QuadEdgeU1 | Self::TriangleEdgeW => (TessFactor, 2),
            Self::QuadEdgeV1 => (TessFactor, 3),
            Self::QuadInsideU | Self::TriangleInside => (InsideTessFactor, 0),
            Self::QuadInsideV => (InsideTessFactor, 1),
            // The others have the same code in `D3D_NAME`.
            other => (SystemValue::from_code(other as u32)?, 0),
        })
    }

    /// The name of a system value with this semantic index.
    #[cfg(feature = "write")]
    pub(crate) fn of(value: SystemValue, index: u32, domain: Option<Domain>) -> Option<Self> {
        use SystemName::*;
        let factors: &[Self] = match (value, domain) {
            (SystemValue::TessFactor, Some(Domain::Isoline)) => &[LineDensity, LineDetail],
            (SystemValue::TessFactor, Some(Domain::Triangle)) => {
                &[TriangleEdgeU, TriangleEdgeV, TriangleEdgeW]
            }
            (SystemValue::TessFactor, _) => &[QuadEdgeU0, QuadEdgeV0, QuadEdgeU1, QuadEdgeV1],
            (SystemValue::InsideTessFactor, Some(Domain::Triangle)) => &[TriangleInside],
            (SystemValue::InsideTessFactor, _) => &[QuadInsideU, QuadInsideV],
            _ => return Self::from_code(value as u32),
        };
        factors.get(index as usize).or(factors.last()).copied()
    }

    /// Whether the pipeline makes the value, so that an `_sgv` form declares it.
    #[cfg(feature = "write")]
    pub(crate) fn is_generated(self) -> bool {
        use SystemName::*;
        matches!(self, VertexId | PrimitiveId | InstanceId | IsFrontFace | SampleIndex)
    }
}

coded_enum! {
    /// A flag of `dcl_globalFlags`. The codes are bit numbers of the instruction's controls.
    pub enum GlobalFlag {
        RefactoringAllowed = 0, "refactoringAllowed";
        Doubles = 1, "enableDoublePrecisionFloatOps";
        EarlyDepthStencil = 2, "forceEarlyDepthStencil";
        RawAndStructuredBuffers = 3, "enableRawAndStructuredBuffers";
        SkipOptimization = 4, "skipOptimization";
        MinimumPrecision = 5, "enableMinimumPrecision";
        DoubleExtensions = 6, "enable11_1DoubleExtensions";
        ShaderExtensions = 7, "enable11_1ShaderExtensions";
        AllResourcesBound = 8, "allResourcesBound";
    }
}

impl GlobalFlag {
    /// Each flag that the `SFI0` part repeats, with its feature there.
    #[cfg(feature = "write")]
    pub(crate) const FEATURES: [(Self, Feature); 5] = [
        (Self::Doubles, Feature::Doubles),
        (Self::DoubleExtensions, Feature::DoubleExtensions),
        (Self::ShaderExtensions, Feature::ShaderExtensions),
        (Self::MinimumPrecision, Feature::MinimumPrecision),
        (Self::RawAndStructuredBuffers, Feature::RawBuffersInModel4),
    ];

    /// Its bit in the controls.
    pub(crate) const fn bit(self) -> u32 {
        1 << self as u32
    }

    pub(crate) const fn is_in(self, controls: u32) -> bool {
        controls & self.bit() != 0
    }
}

coded_enum! {
    /// How a sampler was declared.
    pub enum SamplerMode {
        Default = 0, "mode_default";
        Comparison = 1, "mode_comparison";
        Mono = 2, "mode_mono";
    }
}

/// The bits of `sync` in the order of a listing, each with its suffix and its meaning.
pub(crate) const SYNC_FLAGS: [(u32, &str, Barrier); 4] = [
    (controls::SYNC_VIEWS_GLOBALLY, "uglobal", Barrier::DEVICE_MEMORY),
    (controls::SYNC_VIEWS_IN_GROUP, "ugroup", Barrier::GROUP_MEMORY),
    (controls::SYNC_SHARED_MEMORY, "g", Barrier::SHARED_MEMORY),
    (controls::SYNC_THREADS, "t", Barrier::THREADS),
];

/// The suffixes of a writable view's declaration, with their bits.
pub(crate) const VIEW_SUFFIXES: [(&str, u32); 3] =
    [("glc", controls::COHERENT), ("rov", controls::ORDERED), ("opc", controls::COUNTER)];

/// The bits of an instruction's controls, which are bits 11 to 23 of its first token.
pub mod controls {
    /// The result is limited to 0..=1.
    pub const SATURATE: u32 = 1 << 2;
    /// A test passes if its operand is not zero.
    pub const NOT_ZERO: u32 = 1 << 7;
    /// Where the mask of precise lanes starts.
    pub const PRECISE_SHIFT: u32 = 8;
    /// On a constant buffer or an interface: it is indexed at run time.
    pub const DYNAMIC: u32 = 1;
    /// On a writable view: `globallycoherent`.
    pub const COHERENT: u32 = 1 << 5;
    /// On a writable view: it is rasterizer-ordered.
    pub const ORDERED: u32 = 1 << 6;
    /// On a writable structured buffer: it has a counter.
    pub const COUNTER: u32 = 1 << 12;
    /// On `sync`: all threads of the group arrive.
    pub const SYNC_THREADS: u32 = 1;
    /// On `sync`: it orders group-shared memory.
    pub const SYNC_SHARED_MEMORY: u32 = 1 << 1;
    /// On `sync`: it orders writable views within the group.
    pub const SYNC_VIEWS_IN_GROUP: u32 = 1 << 2;
    /// On `sync`: it orders writable views for the whole device.
    pub const SYNC_VIEWS_GLOBALLY: u32 = 1 << 3;
    /// On `resinfo`: the bits that hold the form of its result. With neither, that is floats.
    pub const SIZE_FORM: u32 = 3;
    /// On `resinfo`: the extents are reciprocal floats.
    pub const SIZE_AS_RECIPROCAL: u32 = 1;
    /// On `resinfo`: the result is integers.
    pub const SIZE_AS_INTEGER: u32 = 2;
    /// On `sampleinfo`: the result is an integer.
    pub const SAMPLES_AS_INTEGER: u32 = 1;
    /// The class of custom data that is the immediate constant buffer.
    pub const IMMEDIATE_BUFFER: u32 = 3;
    /// The class of custom data that is a `printf` or `errorf`.
    pub const MESSAGE: u32 = 4;
}

/// The `D3D_PRIMITIVE` of a patch. Those for 1 to 32 control points follow one another.
#[cfg(feature = "write")]
pub(crate) fn patch_code(control_points: u32) -> u32 {
    const ONE_POINT: u32 = dxshift_interface::InputPrimitive::Patch as u32;
    ONE_POINT - 1 + control_points
}

/// `D3D_SHADER_INPUT_FLAGS`, which a binding of the `RDEF` part has.
pub(crate) mod input_flags {
    use crate::token::Field;

    /// The source names its register.
    #[cfg(feature = "write")]
    pub const USER_PACKED: u32 = 1;
    pub const COMPARISON: u32 = 2;
    /// One less than the lanes of a texel.
    pub const LAST_LANE: Field = Field::new(2, 2);
}
