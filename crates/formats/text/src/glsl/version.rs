//! Versions of GLSL, and what each has.

use dxshift_interface::coded_enum;

coded_enum! {
    /// A version of GLSL.
    #[derive(Default)]
    #[derive(PartialOrd, Ord)]
    pub enum Version {
        /// 4.50, raised if the shader needs that.
        #[default]
        Automatic = 0, "auto";
        /// 4.60 with `GL_KHR_vulkan_glsl`.
        Vulkan = 1, "vulkan";
        Es300 = 300, "300es";
        Es310 = 310, "310es";
        Es320 = 320, "320es";
        V330 = 330, "330";
        V400 = 400, "400";
        V410 = 410, "410";
        V420 = 420, "420";
        V430 = 430, "430";
        V440 = 440, "440";
        V450 = 450, "450";
        V460 = 460, "460";
    }
}

const NEVER: u32 = u32::MAX;

struct Row {
    /// What a refusal calls the feature.
    name: &'static str,
    /// The first desktop version that has it.
    desktop: u32,
    /// The first ES version that has it.
    es: u32,
    /// The desktop extensions that add it, parted by spaces.
    extensions: &'static str,
}

macro_rules! features {
    ($($feature:ident, $name:literal, $desktop:expr, $es:expr, $extensions:literal;)*) => {
        /// Something that not every version has.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Feature { $($feature,)* }

        /// One row for each, in the same order.
        const FEATURES: &[Row] =
            &[$(Row { name: $name, desktop: $desktop, es: $es, extensions: $extensions },)*];
    };
}

features! {
    Desktop,           "this built-in or resource",  330,   NEVER, "";
    Vulkan,            "a descriptor heap",         NEVER, NEVER, "";
    Demote,            "demoting",                   NEVER, NEVER,
        "GL_EXT_demote_to_helper_invocation";
    Bits16,            "a 16-bit type",              NEVER, NEVER,
        "GL_EXT_shader_explicit_arithmetic_types GL_EXT_shader_16bit_storage";
    Int64,             "a 64-bit integer",           NEVER, NEVER, "GL_ARB_gpu_shader_int64";
    Atomics64,         "a 64-bit atomic",            NEVER, NEVER, "GL_EXT_shader_atomic_int64";
    Doubles,           "a double",                   400,   NEVER, "GL_ARB_gpu_shader_fp64";
    Precise,           "precise arithmetic",         400,   320,   "GL_ARB_gpu_shader5";
    BitFunctions,      "counting bits",              400,   310,   "GL_ARB_gpu_shader5";
    Packing,           "packing halves",             420,   300,
        "GL_ARB_shading_language_packing";
    IntegerMix,        "selecting integer lanes",    450,   310,   "GL_EXT_shader_integer_mix";
    DerivativeControl, "a fine derivative",          450,   NEVER, "GL_ARB_derivative_control";
    NonUniform,        "a non-uniform index",        NEVER, NEVER, "GL_EXT_nonuniform_qualifier";
    Subgroups,         "a wave operation",           NEVER, NEVER,
        "GL_KHR_shader_subgroup_vote GL_KHR_shader_subgroup_ballot \
         GL_KHR_shader_subgroup_shuffle GL_KHR_shader_subgroup_arithmetic \
         GL_KHR_shader_subgroup_quad";
    SubgroupTypes,     "a wave operation",           NEVER, NEVER,
        "GL_EXT_shader_subgroup_extended_types_int16 \
         GL_EXT_shader_subgroup_extended_types_int64 \
         GL_EXT_shader_subgroup_extended_types_float16";
    Reconvergence,     "maximal reconvergence",      NEVER, NEVER, "GL_EXT_maximal_reconvergence";
    Hints,             "a hint",                     NEVER, NEVER,
        "GL_EXT_control_flow_attributes";
    FullQuads,         "full quads",                 NEVER, NEVER, "GL_EXT_shader_quad_control";
    Geometry,          "a geometry shader",          330,   320,   "";
    Tessellation,      "tessellation",               400,   320,   "";
    Compute,           "a compute shader",           430,   310,   "";
    StorageBuffers,    "a storage buffer",           430,   310,   "";
    Images,            "a writable texture",         420,   310,   "";
    FormatlessLoads,   "a load without a format",    NEVER, NEVER,
        "GL_EXT_shader_image_load_formatted";
    Samplerless,       "a load without a sampler",   NEVER, NEVER,
        "GL_EXT_samplerless_texture_functions";
    Bindings,          "a binding",                  420,   310,   "";
    Locations,         "a location between stages",  410,   310,   "GL_ARB_separate_shader_objects";
    Layouts,           "a packed varying",           440,   NEVER,
        "GL_ARB_enhanced_layouts GL_ARB_separate_shader_objects";
    Model5,            "this Shader Model 5 feature", 400,  320,   "";
    Coverage,          "the coverage or a centroid position", 400, 320, "";
    Gather,            "gathering",                  400,   310,   "";
    QueryLevel,        "querying the level",         400,   NEVER, "";
    LevelCount,        "counting levels",            430,   NEVER, "GL_ARB_texture_query_levels";
    SampleCount,       "counting samples",           450,   NEVER,
        "GL_ARB_shader_texture_image_samples";
    ShadowLevel,       "comparing at a level",       NEVER, NEVER, "GL_EXT_texture_shadow_lod";
    Sparse,            "a sparse access",            NEVER, NEVER,
        "GL_ARB_sparse_texture2 GL_ARB_sparse_texture_clamp";
    CullDistance,      "a cull distance",            450,   NEVER, "GL_ARB_cull_distance";
    HelperInvocation,  "asking for a helper",        450,   310,   "";
    DrawParameters,    "the base of a draw",         460,   NEVER, "GL_ARB_shader_draw_parameters";
    EarlyLayer,        "an early layer or viewport", NEVER, NEVER,
        "GL_ARB_shader_viewport_layer_array";
    Viewports,         "a viewport or layer index",  430,   NEVER, "";
    StencilExport,     "a stencil reference",        NEVER, NEVER, "GL_ARB_shader_stencil_export";
    Interlock,         "an ordered view",            NEVER, NEVER,
        "GL_ARB_fragment_shader_interlock";
    Multiview,         "a view index",               NEVER, NEVER, "GL_EXT_multiview";
    ViewId,            "a view id",                  NEVER, NEVER, "GL_OVR_multiview2";
    Barycentrics,      "barycentrics",               NEVER, NEVER,
        "GL_EXT_fragment_shader_barycentric";
    ComputeDerivatives, "a derivative in compute",   NEVER, NEVER,
        "GL_KHR_compute_shader_derivatives";
}

impl Version {
    /// Whether the text asks a built-in for the draw's base vertex. Otherwise `gl_VertexID` is
    /// written as it is, and the module has to subtract that base itself.
    pub fn has_base_vertex(self) -> bool {
        !self.is_es() && self.number() >= 450
    }

    pub(super) fn is_es(self) -> bool {
        matches!(self, Self::Es300 | Self::Es310 | Self::Es320)
    }

    /// Its number, where that is not up to the shader.
    pub(super) fn number(self) -> u32 {
        match self {
            Self::Automatic => 450,
            Self::Vulkan => 460,
            _ => self as u32,
        }
    }
}

impl Feature {
    pub(super) fn name(self) -> &'static str {
        FEATURES[self as usize].name
    }

    pub(super) fn extensions(self) -> impl Iterator<Item = &'static str> + Clone {
        FEATURES[self as usize].extensions.split_whitespace()
    }
}

/// A set of features, with a bit for each.
#[derive(Clone, Copy, Default)]
pub(super) struct Features(u64);

const _: () = assert!(FEATURES.len() <= u64::BITS as usize);

impl Features {
    /// Those that a version has without extensions.
    pub fn of(version: Version) -> Self {
        let mut bits = 0;
        for (index, row) in FEATURES.iter().enumerate() {
            let first = if version.is_es() { row.es } else { row.desktop };
            if version.number() >= first {
                bits |= 1 << index;
            }
        }
        if version == Version::Vulkan {
            bits |= 1 << Feature::Vulkan as u32 | 1 << Feature::Demote as u32;
        }
        Self(bits)
    }

    pub fn contains(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }
}
