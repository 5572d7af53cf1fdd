//! The options of a translation.

use crate::{
    Bindings, FixedFunction, Format, Guarantees, Interface, Model, Profile, Register, Stage,
};
use std::collections::BTreeMap;

/// How to translate. The default is right for every shader.
///
/// ```
/// let mut options = dxshift::Options::default();
/// options.spirv.vulkan = dxshift::spirv::Vulkan::V1_1;
/// options.bindings.combine_samplers = true;
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The format of an input that is text. A binary input is told by its content.
    pub from: Option<Format>,
    /// The entry point of a source that has several.
    pub entry: Option<String>,
    /// The stage of a source that does not tell it.
    pub stage: Option<Stage>,
    /// The profile that HLSL is compiled for, and that of DXBC or Direct3D 9 output: by default the
    /// lowest that the shader fits.
    pub profile: Option<Profile>,
    /// The shader model of DXIL output, from 6.0 to 6.8; by default the lowest that the shader
    /// needs.
    pub model: Option<Model>,
    /// Whether to translate a container whose checksum is wrong.
    pub ignore_checksum: bool,
    /// Whether to leave out the names of resources and varyings.
    pub strip_names: bool,
    /// Where resources and varyings land.
    pub bindings: Bindings,
    /// The stage before or after this one, from [`reflect`](crate::reflect), if their signatures
    /// differ.
    ///
    /// The earlier stage takes on the later one's inputs: extra outputs are dropped, and missing
    /// ones are zero. The later stage only stops reading what the earlier one does not write.
    pub link: Option<Interface>,
    /// The fixed-function state that the shader takes over.
    pub fixed_function: FixedFunction,
    /// What the driver of SPIR-V or GLSL output does by itself, so that the shader need not.
    pub guarantees: Guarantees,
    /// Whether wave code in SPIR-V and Vulkan GLSL asks for maximal reconvergence and full quads.
    /// By default it does from Vulkan 1.3 on. Without them, a device may choose where lanes meet
    /// again.
    pub reconvergence: Option<bool>,
    /// The lengths of unbounded arrays of resources in GLSL for OpenGL, which has no such arrays.
    pub array_lengths: BTreeMap<Register, u32>,
    /// Whether a loop of a later model may end after 255 rounds in Direct3D 9 output, which has no
    /// longer ones.
    pub bounded_loops: bool,
    /// Whether HLSL output may have a signature that its compiler will pack into other registers
    /// than the source's.
    pub repack_signatures: bool,
    /// Choices for Direct3D 9 input.
    #[cfg(feature = "d3d9")]
    pub d3d9: dxshift_d3d9::Options,
    /// Choices for HLSL input.
    #[cfg(feature = "hlsl")]
    pub hlsl: dxshift_hlsl::Options,
    /// Choices for WGSL, SPIR-V and GLSL input.
    #[cfg(feature = "naga")]
    pub naga: dxshift_naga::lift::Options,
    /// Choices for WGSL and MSL output, and for naga modules.
    #[cfg(feature = "naga")]
    pub naga_output: dxshift_naga::emit::Options,
    /// The version of GLSL output.
    #[cfg(feature = "text")]
    pub glsl: dxshift_text::glsl::Version,
    /// Choices for SPIR-V output.
    #[cfg(feature = "spirv")]
    pub spirv: dxshift_spirv::Options,
}
