//! Input through naga: WGSL, SPIR-V, GLSL, or a module that the caller has. `docs/wgpu.md` is the
//! guide. [`Translator::to_naga`](crate::Translator::to_naga) goes the other way.
//!
//! ```
//! use dxshift::naga::{Source, naga};
//! use dxshift::{Format, Options, Translator};
//!
//! let module = naga::front::wgsl::parse_str("@fragment fn main() -> @location(0) vec4f { return vec4f(1); }")?;
//! let info = naga::valid::Validator::new(Default::default(), Default::default()).validate(&module)?;
//! let mut translator = Translator::new();
//! let output = translator.translate_naga(Source::new(&module, &info), Format::Spirv, &Options::default())?;
//! assert_eq!(output.words().next(), Some(0x0723_0203));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use crate::Result;
use crate::input::Input;
use crate::read;
pub use crate::write::naga::Shader;
pub use dxshift_naga::emit::Options as OutputOptions;
pub use dxshift_naga::lift::{BindTarget, Options, Parsed, SamplerHeap, Source};
pub use dxshift_naga::naga;

/// Reads an input once for all its entry points, if it is in a format that naga reads.
///
/// # Errors
/// If the input is not a valid shader.
pub fn parse(input: &[u8], options: &crate::Options) -> Result<Option<Parsed>> {
    if input.starts_with(b"DXBC") {
        return Ok(None);
    }
    let input = Input::open(input, options.from)?;
    if !read::naga::reads(input.format) {
        return Ok(None);
    }
    Ok(Some(read::naga::parse(&input, options)?))
}
