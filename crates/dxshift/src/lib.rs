//! Translates Direct3D shaders.
//!
//! One call does the common job:
//!
//! ```
//! use dxshift::{Format, Options};
//!
//! let dxbc = include_bytes!("../examples/tint.dxbc");
//! let output = dxshift::translate(dxbc, Format::Spirv, &Options::default())?;
//! assert_eq!(output.words().next(), Some(0x0723_0203));
//! for placement in &output.placements.descriptors {
//!     println!("{} is a {} at {:?}", placement.register, placement.descriptor, placement.slot);
//! }
//! # Ok::<(), dxshift::Error>(())
//! ```
//!
//! A [`Translator`] does the same without allocating anew for each shader. [`reflect`] tells what a
//! shader shows outside, and [`disassemble`] lists its code.
//!
//! Every input is untrusted: a bad one gives an [`Error`] that says what is wrong and at which
//! byte.
//!
//! # Features
//!
//! All are on by default. With only `dxbc-in` and `spirv`, nothing is built but DXBC to SPIR-V.
//!
//! | feature | gives |
//! | --- | --- |
//! | `d3d9`, `dxbc`, `dxil` | That bytecode, in and out |
//! | `dxbc-in` | DXBC in, without its writer, its assembler and the listings of level 9 profiles |
//! | `effect`, `hlsl` | Effects; HLSL in. Both need `d3d9` and `dxbc`. |
//! | `naga` | WGSL, SPIR-V and GLSL in; WGSL and MSL out |
//! | `spirv`, `text` | SPIR-V out; GLSL and HLSL out |
//! | `cpu` | Running shaders without a GPU |

// A module uses only those of its own group and of the groups above it.
mod format;
mod options;
mod output;
mod reflection;

mod input;
mod target;

#[cfg_attr(not(feature = "hlsl"), allow(unused, reason = "some of it serves only some readers"))]
mod read;
mod write;

#[cfg_attr(not(feature = "d3d9"), allow(unused, reason = "some of it serves only some readers"))]
mod listing;
#[cfg_attr(not(feature = "d3d9"), allow(unused, reason = "some of it serves only some readers"))]
mod saved;

mod pipeline;

#[cfg_attr(not(feature = "d3d9"), allow(unused, reason = "some of it serves only some readers"))]
mod reflect;

pub mod container;
#[cfg(feature = "cpu")]
pub mod cpu;
#[cfg(feature = "effect")]
pub mod effect;
#[cfg(feature = "hlsl")]
pub mod hlsl;
#[cfg(feature = "naga")]
pub mod naga;
pub mod root_signature;
pub mod slice;

pub use dxshift_container::Checksum;
pub use dxshift_interface::{
    AlphaTest, BaseType, Bindings, BufferView, Capture, CombinedSampler, ComponentType, DataType,
    Declared, Descriptor, DescriptorKind, Diagnostic, Domain, Error, ErrorKind, Execution, Feature,
    Features, FixedFunction, Flavour, Fog, Guarantees, InputPrimitive, Interface, Interpolation,
    Layout, Location, Member, MinPrecision, Model, Name, Parameter, ParameterSource, Partitioning,
    Placement, Placements, Profile, PushConstants, Register, RegisterClass, Remap, Resource,
    ResourceKind, Result, Severity, Side, Slot, SourcePlace, Stage, StreamOutput, Supplied,
    SuppliedIn, SystemValue, TessellatorOutput, TexelFormat, Topology, TypeClass, Variant, Varying,
    VaryingPlacement, WaveSizeRange, limits,
};
#[doc(hidden)] // For the front doors of this workspace.
pub use dxshift_interface::{lane_letters, printable};
#[cfg(feature = "text")]
pub use dxshift_text::glsl::Version as GlslVersion;
pub use format::Format;
pub use options::Options;
pub use output::Output;
pub use pipeline::Translator;
#[doc(hidden)]
pub use pipeline::steps;
pub use reflect::reflect;
pub use reflection::{EntryPoint, PartInfo, Reflection, SourceFile};
pub use saved::{Found, Scanner, assemble, bytecode};

/// What only Direct3D 9 input has.
#[cfg(feature = "d3d9")]
pub mod d3d9 {
    pub use dxshift_d3d9::{Dimension, FloatMode, Options, Sampler};
}

/// What only SPIR-V output has.
#[cfg(feature = "spirv")]
pub mod spirv {
    pub use dxshift_ir::Denormals;
    pub use dxshift_spirv::{Options, Requirements, Vulkan};
}

/// Translates one shader.
///
/// ```
/// use dxshift::{Format, Options, Remap};
///
/// let mut options = Options::default();
/// options.bindings.remap.push(Remap::new("t0".parse()?, 2, 7));
/// let output = dxshift::translate(include_bytes!("../examples/tint.dxbc"), Format::Spirv, &options)?;
/// assert!(output.placements.descriptors.iter().any(|at| (at.slot.set, at.slot.binding) == (2, 7)));
/// # Ok::<(), dxshift::Error>(())
/// ```
///
/// # Errors
/// If the input is damaged, is not a shader, or uses something that the target cannot express.
pub fn translate(input: &[u8], to: Format, options: &Options) -> Result<Output> {
    Translator::with_spare(|translator| {
        translator.translate(input, to, options)?;
        Ok(translator.take_output())
    })
}

/// Lists a shader's code as Microsoft's compiler does. It does not look at the [`checksum`].
///
/// ```
/// let listing = dxshift::disassemble(include_bytes!("../examples/tint.dxbc"))?;
/// assert!(listing.contains("dcl_sampler s0, mode_default"));
/// # Ok::<(), dxshift::Error>(())
/// ```
///
/// # Errors
/// If the input is damaged or is not bytecode.
pub fn disassemble(input: &[u8]) -> Result<String> {
    let bytecode = bytecode(input, None)?;
    let (text, _) = listing::listing(&input::Input::open(&bytecode, None)?)?;
    Ok(text)
}

/// Checks a container's checksum. Other inputs have none.
///
/// ```
/// let mut dxbc = include_bytes!("../examples/tint.dxbc").to_vec();
/// *dxbc.last_mut().unwrap() ^= 1;
/// assert_eq!(dxshift::checksum(&dxbc), Some(dxshift::Checksum::Wrong));
/// ```
pub fn checksum(input: &[u8]) -> Option<Checksum> {
    dxshift_container::Container::parse(input).ok().map(|container| container.checksum())
}
