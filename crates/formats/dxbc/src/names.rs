//! The enumerations in declarations, with their names in listings.

use dxshift_interface::{ComponentType, ResourceKind, SystemValue, coded_enum};

coded_enum! {
    /// The shape of a resource (`D3D10_SB_RESOURCE_DIMENSION`).
    #[derive(PartialOrd, Ord)]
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
        match self {
            Self::Buffer => Some(ResourceKind::TypedBuffer),
            Self::Unknown => None,
            Self::RawBuffer | Self::StructuredBuffer => ResourceKind::from_code(self as u32),
            texture => ResourceKind::from_code(texture as u32 - 1),
        }
    }
}

coded_enum! {
    /// What one lane of a texel reads as (`D3D10_SB_RESOURCE_RETURN_TYPE`).
    #[derive(PartialOrd, Ord)]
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
    #[derive(PartialOrd, Ord)]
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
        match self as u32 {
            code @ 11..=14 => Some((SystemValue::TessFactor, code - 11)),
            code @ 15..=16 => Some((SystemValue::InsideTessFactor, code - 15)),
            code @ 17..=19 => Some((SystemValue::TessFactor, code - 17)),
            20 => Some((SystemValue::InsideTessFactor, 0)),
            code @ 21..=22 => Some((SystemValue::TessFactor, 22 - code)),
            code => SystemValue::from_code(code).map(|value| (value, 0)),
        }
    }
}

coded_enum! {
    /// A flag of `dcl_globalFlags`. The codes are bit numbers of the instruction's controls.
    #[derive(PartialOrd, Ord)]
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

coded_enum! {
    /// How a sampler was declared.
    #[derive(PartialOrd, Ord)]
    pub enum SamplerMode {
        Default = 0, "mode_default";
        Comparison = 1, "mode_comparison";
        Mono = 2, "mode_mono";
    }
}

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
    /// The class of custom data that is the immediate constant buffer.
    pub const IMMEDIATE_BUFFER: u32 = 3;
    /// The class of custom data that is a `printf` or `errorf`.
    pub const MESSAGE: u32 = 4;
}
