//! The structures and numbers of `vkd3d_shader.h` 2.1. Enums are plain numbers, as C may pass any.

use dxshift::{RegisterClass, Stage};
use dxshift_interface::coded_enum;
use std::ffi::{c_char, c_int, c_void};

pub const VERSION: (u32, u32) = (2, 1);

coded_enum! {
    /// `vkd3d_shader_structure_type`.
    #[derive(PartialOrd, Ord)]
    pub enum Structure {
        Compile = 0, "compile";
        Interface = 1, "interface";
        Descriptors = 2, "scan descriptor";
        Domain = 3, "domain target";
        Spirv = 4, "SPIR-V target";
        Feedback = 5, "transform feedback";
        Hlsl = 6, "HLSL source";
        Preprocess = 7, "preprocess";
        Offsets = 8, "descriptor offset";
        Signatures = 9, "scan signature";
        VaryingMap = 10, "varying map";
        Pairs = 11, "scan combined resource sampler";
        Parameters = 12, "parameter";
        Tessellation = 13, "scan tessellation";
        ThreadGroup = 14, "scan thread group size";
        Legacy = 15, "d3dbc source";
        Denormals = 16, "scan denormal mode";
    }
}

coded_enum! {
    /// `vkd3d_shader_source_type`.
    #[derive(PartialOrd, Ord)]
    pub enum Source {
        Dxbc = 1, "dxbc-tpf";
        Hlsl = 2, "hlsl";
        D3dbc = 3, "d3dbc";
        Dxil = 4, "dxbc-dxil";
        Effect = 5, "fx";
        TextureShader = 6, "tx";
    }
}

coded_enum! {
    /// `vkd3d_shader_target_type`, without SPIR-V text.
    #[derive(PartialOrd, Ord)]
    pub enum Target {
        None = 0, "none";
        Spirv = 1, "spirv-binary";
        Assembly = 3, "d3d-asm";
        D3dbc = 4, "d3dbc";
        Dxbc = 5, "dxbc-tpf";
        Glsl = 6, "glsl";
        Effect = 7, "fx";
        Msl = 8, "msl";
    }
}

impl Source {
    pub fn targets(self) -> &'static [u32] {
        macro_rules! codes {
            ($($target:ident)*) => { &[$(Target::$target as u32),*] };
        }
        match self {
            Self::Dxbc | Self::Dxil | Self::D3dbc => codes!(Spirv Assembly Glsl Msl),
            Self::Hlsl => codes!(Spirv Assembly Glsl Msl D3dbc Dxbc Effect),
            Self::Effect | Self::TextureShader => codes!(Assembly),
        }
    }
}

/// `vkd3d_shader_compile_option_name`.
#[derive(Clone, Copy)]
pub enum Choice {
    StripDebug = 1,
    BufferUav = 2,
    ApiVersion = 4,
    TypedUav = 5,
    WritePointSize = 6,
    MatrixOrder = 7,
    BackwardCompatibility = 8,
    FragmentOrigin = 9,
    Feature = 10,
    ChildEffect = 11,
    WarnTruncation = 12,
    EmptyBuffers = 13,
    Denormals16 = 14,
    Denormals32 = 15,
    Denormals64 = 16,
}

/// `vkd3d_shader_api_version`.
pub mod api {
    pub const V1_2: u32 = 2;
    pub const V1_10: u32 = 10;
    pub const V1_15: u32 = 15;
    pub const V2_0: u32 = 20;
}

/// The classes, in the order of `vkd3d_shader_descriptor_type`.
pub const CLASSES: [RegisterClass; 4] = [
    RegisterClass::ShaderResource,
    RegisterClass::UnorderedAccess,
    RegisterClass::ConstantBuffer,
    RegisterClass::Sampler,
];

pub fn descriptor_type(class: RegisterClass) -> u32 {
    CLASSES.iter().position(|&known| known == class).unwrap_or(0) as u32
}

pub fn is_visible(visibility: u32, stage: Stage) -> bool {
    use Stage::*;
    matches!(
        (visibility, stage),
        (0, _)
            | (1, Vertex)
            | (2, Hull)
            | (3, Domain)
            | (4, Geometry)
            | (5, Pixel)
            | (1_000_000_000, Compute)
    )
}

macro_rules! structures {
    ($($name:ident $(<$item:ident>)? { $($field:ident: $ty:ty),* $(,)? })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name $(<$item>)? { $(pub $field: $ty),* }
    )*};
}

pub type OpenInclude =
    unsafe extern "C" fn(*const c_char, bool, *const c_void, *mut c_void, *mut Code) -> c_int;
pub type CloseInclude = unsafe extern "C" fn(*const Code, *mut c_void);

// Each `…Info` is what follows a `Header`. A `List` stands only where its padding does no harm.
structures! {
    Header { kind: u32, next: *const Header }
    Chained<T> { header: Header, body: T }
    Code { bytes: *const u8, size: usize }
    List<T> { items: *const T, count: u32 }

    CompileInfo {
        source: Code, source_type: u32, target_type: u32, options: *const [u32; 2], option_count: u32,
        log_level: u32, source_name: *const c_char,
    }

    Slot { set: u32, binding: u32, count: u32 }
    Binding { kind: u32, space: u32, index: u32, visibility: u32, flags: u32, slot: Slot }
    Pair { texture_space: u32, texture: u32, sampler_space: u32, sampler: u32 }
    PairBinding { pair: Pair, visibility: u32, flags: u32, slot: Slot }
    CounterBinding { space: u32, index: u32, visibility: u32, slot: Slot, offset: u32 }
    PushBinding { space: u32, index: u32, visibility: u32, offset: u32, size: u32 }
    InterfaceInfo {
        bindings: List<Binding>, pushed: List<PushBinding>, pairs: List<PairBinding>, counters: List<CounterBinding>,
    }
    Offset { fixed: u32, dynamic: u32 }
    OffsetInfo { table_offset: u32, table_count: u32, bindings: *const Offset, counters: *const Offset }

    Captured { stream: u32, semantic: *const c_char, index: u32, first_lane: u8, lanes: u8, buffer: u8 }
    FeedbackInfo { elements: List<Captured>, strides: List<u32> }

    OldParameter { name: u32, source: u32, data_type: u32, value: u32 }
    Parameter { name: u32, source: u32, data_type: u32, alignment: [usize; 0], value: [u32; 4] }
    SpirvInfo {
        entry: *const c_char, environment: u32, extensions: List<u32>, parameters: *const OldParameter,
        parameter_count: u32, dual_source_blending: u8, swizzles: List<u32>,
    }
    Tessellation { output: u32, partitioning: u32 }
    MappedVarying { output: u32, register: u32, mask: u32 }

    Macro { name: *const c_char, text: *const c_char }
    PreprocessInfo {
        macros: List<Macro>, open: Option<OpenInclude>, close: Option<CloseInclude>, context: *mut c_void,
    }
    HlslInfo { entry: *const c_char, secondary: Code, profile: *const c_char }
    LegacyInfo { dimensions: [u32; 6], shadow_samplers: u32 }

    Descriptor { kind: u32, space: u32, index: u32, shape: u32, data_type: u32, flags: u32, count: u32 }
    Element {
        semantic: *const c_char, index: u32, stream: u32, system_value: u32, component: u32, register: u32,
        mask: u32, used: u32, precision: u32,
    }

    Section { tag: [u8; 4], data: Code }
    ContainerInfo {
        tag: [u8; 4], checksum: [u32; 4], version: u32, size: usize, section_count: usize, sections: *const Section,
    }

    RootSignature { version: u32, description: RootDescription }
    RootDescription {
        parameter_count: u32, parameters: *const RootParameter, sampler_count: u32, samplers: *const StaticSampler,
        flags: u32,
    }
    RootParameter { kind: u32, content: RootContent, visibility: u32 }
    StaticSampler {
        filter: u32, address: [u32; 3], lod_bias: f32, max_anisotropy: u32, comparison: u32, border_colour: u32,
        min_lod: f32, max_lod: f32, index: u32, space: u32, visibility: u32,
    }
    RootTable { count: u32, ranges: *const u32 }
}

/// Both versions have this layout.
#[repr(C)]
#[derive(Clone, Copy)]
pub union RootContent {
    pub table: RootTable,
    /// The register, its space, and the number of constants or the flags.
    pub words: [u32; 3],
}

/// The sampler of a pair that is only loaded from or measured.
/// The values of compile options.
pub mod option {
    /// For an option that is only on or off.
    pub const ANY: u32 = u32::MAX;
    pub const ROW_MAJOR: u32 = 1;
    pub const MAP_SEMANTIC_NAMES: u32 = 1;
    pub const CONST_GLOBAL_UNIFORMS: u32 = 4;
    pub const ALLOW_HALF_GLOBALS: u32 = 8;
    pub const LOWER_LEFT: u32 = 1;
    pub const STORAGE_BUFFER: u32 = 1;
    pub const READ_FORMAT_UNKNOWN: u32 = 1;
    pub const FEATURE_INT64: u32 = 1;
    pub const FEATURE_FLOAT64: u32 = 2;
    pub const FEATURE_WAVE_OPS: u32 = 4;
}

/// `vkd3d_shader_resource_type`. A texture's code is one more than its kind's in DXIL.
pub mod shape {
    pub const NONE: u32 = 0;
    pub const BUFFER: u32 = 1;
    pub const TEXTURE_3D: u32 = 5;
    pub const TEXTURE_CUBE: u32 = 6;
}

/// `vkd3d_shader_resource_data_type`.
pub mod data_type {
    pub const NONE: u32 = 0;
    pub const UNORM: u32 = 1;
    pub const SNORM: u32 = 2;
    pub const INT: u32 = 3;
    pub const UINT: u32 = 4;
    pub const FLOAT: u32 = 5;
    pub const MIXED: u32 = 6;
    pub const DOUBLE: u32 = 7;
}

/// `vkd3d_shader_descriptor_info_flag`.
pub mod descriptor_flag {
    pub const UAV_COUNTER: u32 = 1;
    pub const UAV_READ: u32 = 2;
    pub const SAMPLER_COMPARISON_MODE: u32 = 4;
    pub const UAV_ATOMICS: u32 = 8;
    pub const RAW_BUFFER: u32 = 0x10;
}

/// `vkd3d_shader_denormal_mode`.
pub mod denormal_mode {
    pub const ANY: u32 = 0;
    pub const PRESERVE: u32 = 1;
    pub const FLUSH_TO_ZERO: u32 = 2;
}

/// In a pair: the texture is read without a sampler.
pub const NO_SAMPLER: u32 = u32::MAX;
