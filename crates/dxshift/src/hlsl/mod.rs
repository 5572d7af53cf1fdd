//! HLSL input, as Microsoft's FXC compiles it.
//!
//! ```
//! use dxshift::{Format, Options, hlsl};
//!
//! let mut options = Options::default();
//! options.from = Some(Format::Hlsl);
//! options.profile = Some("ps_5_0".parse()?);
//! options.hlsl.defines.push(("GAIN".into(), "2".into()));
//! options.hlsl.includer = Some(hlsl::Includer::new(|include| {
//!     Ok(hlsl::IncludedFile { name: include.name.into(), content: b"float4 tint;".to_vec() })
//! }));
//! let source = "#include \"tint.h\"\n float4 main() : SV_Target { return GAIN * tint; }";
//! let output = dxshift::translate(source.as_bytes(), Format::Dxbc, &options)?;
//! assert_eq!(output.includes, ["tint.h"]);
//! # Ok::<(), dxshift::Error>(())
//! ```

mod command;

pub use command::{Command, Task, split_arguments};
pub use dxshift_hlsl::{Include, IncludedFile, Includer, Options, UnknownDirectives};

use crate::read::hlsl::{add_messages, stated_root_signature};
use crate::root_signature::Version;
use crate::{Output, Result};
use dxshift_hlsl::Compiler;

/// Does what `fxc /P` does.
///
/// # Errors
/// If a directive or a macro is faulty, or an included file is missing.
pub fn preprocess(source: &[u8], options: &Options) -> Result<Output> {
    let mut compiler = Compiler::default();
    let mut output =
        Output { bytes: compiler.preprocess(source, options)?.into_bytes(), ..Output::default() };
    add_messages(&compiler, &mut output);
    Ok(output)
}

/// Does what `fxc /T rootsig_1_1 /E NAME` does: the container of the root signature in the macro
/// `name`.
///
/// # Errors
/// As for [`preprocess`], and if the root signature is faulty.
pub fn root_signature(
    source: &[u8],
    name: &str,
    version: Version,
    options: &Options,
) -> Result<Output> {
    let mut compiler = Compiler::default();
    let mut options = options.clone();
    options.root_signature_macro = Some(name.into());
    compiler.preprocess(source, &options)?;
    let bytes = stated_root_signature(&compiler, version, None)?
        .iter()
        .flat_map(crate::root_signature::to_container)
        .collect();
    let mut output = Output { bytes, ..Output::default() };
    add_messages(&compiler, &mut output);
    Ok(output)
}
