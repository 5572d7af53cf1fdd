//! Effects: `fx_2_0`, `fx_4_0`, `fx_4_1` and `fx_5_0`.
//!
//! [`translate`](crate::translate) takes the shader that [`Options::entry`] names. To translate all, read the
//! effect once:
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

use crate::read::Input;
use crate::{Format, Options, Result};
pub use dxshift_effect::{
    Assignment, Buffer, Effect, Group, Instance, Kind, Member, NamedShader, Numeric, Object, Pass, Scalar, Shader,
    Shape, Source, Summary, SummaryItem, Technique, Type, Value, Variable, Version,
};
use dxshift_interface::{bail, ensure};

/// Reads a compiled effect, also after XNA's header.
///
/// # Errors
/// If the input is damaged or is no effect.
pub fn read(input: &[u8], options: &Options) -> Result<Effect> {
    let bytecode = crate::bytecode(input, None)?;
    let input = Input::open(&bytecode, None)?;
    ensure!(input.format == Format::Effect, UnknownFormat, "it is {}, not an effect", input.format);
    input.accept_checksum(options)?;
    Ok(Effect::read(&bytecode)?.0)
}

/// The code of the shader that the options name, or of the only one.
pub(crate) fn chosen<'a>(effect: &'a Effect, options: &Options) -> Result<&'a [u8]> {
    let shaders = effect.shaders()?;
    let names = || shaders.iter().take(32).map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ");
    let code = match (&options.entry, &shaders[..]) {
        (_, []) => bail!(Unsupported, "the effect has no shader"),
        (None, [only]) => &only.shader.code,
        (None, _) => bail!(Options, "choose one of the effect's shaders: {}", names()),
        (Some(name), _) => match shaders.iter().find(|it| it.name == *name) {
            Some(named) => &named.shader.code,
            None => bail!(Options, "the effect has no shader {name:?}, only: {}", names()),
        },
    };
    ensure!(
        matches!(Format::detect(code), Some(Format::D3dbc | Format::Dxbc)),
        Invalid,
        "a shader of the effect is damaged"
    );
    Ok(code)
}
