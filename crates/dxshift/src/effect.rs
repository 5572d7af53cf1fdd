//! Effects: `fx_2_0`, `fx_4_0`, `fx_4_1` and `fx_5_0`.
//!
//! [`translate`](crate::translate) takes the shader that [`Options::entry`] names. To translate
//! all, read the effect once:
//!
//! ```
//! use dxshift::{Format, Options};
//!
//! let options = Options::default();
//! let effect = dxshift::effect::read(include_bytes!("../examples/sprite.fxo"), &options)?;
//! for each in effect.shaders()? {
//!     let spirv = dxshift::translate(&each.shader.code, Format::Spirv, &options)?;
//!     println!("{}: {} bytes", each.name, spirv.bytes.len());
//! }
//! # Ok::<(), dxshift::Error>(())
//! ```
//!
//! To compile one, name its version:
//!
//! ```
//! # #[cfg(feature = "hlsl")] {
//! let mut options = dxshift::Options::default();
//! options.from = Some(dxshift::Format::Hlsl);
//! options.hlsl.effect = Some(dxshift::effect::Version::V2_0);
//! let compiled = dxshift::translate(include_bytes!("../examples/sprite.fx"), dxshift::Format::Effect, &options)?;
//! assert_eq!(dxshift::effect::read(&compiled.bytes, &options)?.shaders()?.len(), 3);
//! # }
//! # Ok::<(), dxshift::Error>(())
//! ```

use crate::input::Input;
use crate::{Format, Options, Result};
pub use dxshift_effect::{
    Assignment, Buffer, Effect, Group, Instance, Kind, Member, NamedShader, Numeric, Object, Pass,
    Scalar, Shader, Shape, Source, Summary, SummaryItem, Technique, Type, Value, Variable, Version,
};
use dxshift_interface::ensure;

/// Reads a compiled effect, also after XNA's header.
///
/// # Errors
/// If the input is damaged or is no effect.
pub fn read(input: &[u8], options: &Options) -> Result<Effect> {
    let bytecode = crate::bytecode(input, None)?;
    let input = Input::open(&bytecode, None)?;
    ensure!(input.format == Format::Effect, UnknownFormat, "it is {}, not an effect", input.format);
    if !options.ignore_checksum {
        input.accept_checksum()?;
    }
    Ok(Effect::read(&bytecode)?.0)
}
