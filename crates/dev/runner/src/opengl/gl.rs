//! Enumerants of OpenGL 4.6, named as in `glcorearb.h` but without `GL_`.

// Shader types.
pub(super) const FRAGMENT_SHADER: u32 = 0x8b30;
pub(super) const VERTEX_SHADER: u32 = 0x8b31;
pub(super) const GEOMETRY_SHADER: u32 = 0x8dd9;
pub(super) const TESS_CONTROL_SHADER: u32 = 0x8e88;
pub(super) const TESS_EVALUATION_SHADER: u32 = 0x8e87;
pub(super) const COMPUTE_SHADER: u32 = 0x91b9;

// Internal formats.
pub(super) const DEPTH_COMPONENT32F: u32 = 0x8cac;
pub(super) const R32F: u32 = 0x822e;
pub(super) const RG32F: u32 = 0x8230;
pub(super) const RGBA32F: u32 = 0x8814;
pub(super) const R32I: u32 = 0x8235;
pub(super) const RG32I: u32 = 0x823b;
pub(super) const RGBA32I: u32 = 0x8d82;
pub(super) const R32UI: u32 = 0x8236;
pub(super) const RG32UI: u32 = 0x823c;
pub(super) const RGBA32UI: u32 = 0x8d70;

// Formats and types of pixels.
pub(super) const DEPTH_COMPONENT: u32 = 0x1902;
pub(super) const RED: u32 = 0x1903;
pub(super) const RG: u32 = 0x8227;
pub(super) const RGBA: u32 = 0x1908;
pub(super) const RED_INTEGER: u32 = 0x8d94;
pub(super) const RG_INTEGER: u32 = 0x8228;
pub(super) const RGBA_INTEGER: u32 = 0x8d99;
pub(super) const INT: u32 = 0x1404;
pub(super) const UNSIGNED_INT: u32 = 0x1405;

// Texture targets.
pub(super) const TEXTURE_1D: u32 = 0x0de0;
pub(super) const TEXTURE_1D_ARRAY: u32 = 0x8c18;
pub(super) const TEXTURE_2D: u32 = 0x0de1;
pub(super) const TEXTURE_2D_ARRAY: u32 = 0x8c1a;
pub(super) const TEXTURE_2D_MULTISAMPLE: u32 = 0x9100;
pub(super) const TEXTURE_3D: u32 = 0x806f;
pub(super) const TEXTURE_CUBE_MAP: u32 = 0x8513;
pub(super) const TEXTURE_CUBE_MAP_ARRAY: u32 = 0x9009;

// Parameters of samplers.
pub(super) const TEXTURE_MAG_FILTER: u32 = 0x2800;
pub(super) const TEXTURE_MIN_FILTER: u32 = 0x2801;
pub(super) const TEXTURE_WRAP_S: u32 = 0x2802;
pub(super) const TEXTURE_WRAP_T: u32 = 0x2803;
pub(super) const TEXTURE_WRAP_R: u32 = 0x8072;
pub(super) const TEXTURE_COMPARE_MODE: u32 = 0x884c;
pub(super) const TEXTURE_COMPARE_FUNC: u32 = 0x884d;

// Their values.
pub(super) const REPEAT: u32 = 0x2901;
pub(super) const MIRRORED_REPEAT: u32 = 0x8370;
pub(super) const MIRROR_CLAMP_TO_EDGE: u32 = 0x8743;
pub(super) const CLAMP_TO_EDGE: u32 = 0x812f;
pub(super) const CLAMP_TO_BORDER: u32 = 0x812d;
pub(super) const COMPARE_REF_TO_TEXTURE: u32 = 0x884e;
pub(super) const NEAREST: u32 = 0x2600;
pub(super) const LINEAR: u32 = 0x2601;
pub(super) const NEAREST_MIPMAP_NEAREST: u32 = 0x2700;
pub(super) const LINEAR_MIPMAP_NEAREST: u32 = 0x2701;
pub(super) const NEAREST_MIPMAP_LINEAR: u32 = 0x2702;
pub(super) const LINEAR_MIPMAP_LINEAR: u32 = 0x2703;

// The state of a draw.
pub(super) const FIRST_VERTEX_CONVENTION: u32 = 0x8e4d;
pub(super) const SRC1_COLOR: u32 = 0x88f9;
pub(super) const SRC1_ALPHA: u32 = 0x8589;
pub(super) const ONE: u32 = 0x1;
pub(super) const TRIANGLE_STRIP: u32 = 0x5;
pub(super) const PATCHES: u32 = 0xe;

// The first comparison. The others follow it in the order of `Compare`.
pub(super) const NEVER: u32 = 0x200;
