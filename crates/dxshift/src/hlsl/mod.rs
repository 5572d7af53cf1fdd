//! HLSL input, as Microsoft's FXC compiles it.
//!
//! ```
//! use dxshift::{Format, Options, hlsl};
//!
//! let mut options = Options::default();
//! (options.from, options.profile) = (Some(Format::Hlsl), Some("ps_5_0".parse()?));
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
mod effect;

pub use command::{Command, Task, split_arguments};
pub use dxshift_hlsl::{Include, IncludedFile, Includer, Options, UnknownDirectives};

use crate::root_signature::{RootSignature, Version};
use crate::{Format, Interface, Output, Profile, Result, Translator};
use dxshift_hlsl::{Compiler, Job};
use dxshift_interface::error;
use dxshift_ir::Builder;

/// Does what `fxc /P` does.
///
/// # Errors
/// If a directive or a macro is faulty, or an included file is missing.
pub fn preprocess(source: &[u8], options: &Options) -> Result<Output> {
    let mut compiler = Compiler::default();
    let mut output = Output { bytes: compiler.preprocess(source, options)?.into_bytes(), ..Output::default() };
    add_messages(&compiler, &mut output);
    Ok(output)
}

/// Does what `fxc /T rootsig_1_1 /E NAME` does: the container of the root signature in the macro `name`.
///
/// # Errors
/// As for [`preprocess`], and if the root signature is faulty.
pub fn root_signature(source: &[u8], name: &str, version: Version, options: &Options) -> Result<Output> {
    let (mut compiler, mut options) = (Compiler::default(), options.clone());
    options.root_signature_macro = Some(name.into());
    compiler.preprocess(source, &options)?;
    let bytes =
        stated_root_signature(&compiler, version, None)?.iter().flat_map(crate::root_signature::to_container).collect();
    let mut output = Output { bytes, ..Output::default() };
    add_messages(&compiler, &mut output);
    Ok(output)
}

fn add_messages(compiler: &Compiler, output: &mut Output) {
    let mut seen = std::collections::HashSet::new();
    output.warnings = compiler.warnings().collect();
    output.includes = compiler.includes().filter(|&name| seen.insert(name)).map(str::to_owned).collect();
}

fn stated_root_signature(
    compiler: &Compiler,
    version: Version,
    shader: Option<&Interface>,
) -> Result<Option<RootSignature>> {
    let Some((text, offset)) = compiler.root_signature() else { return Ok(None) };
    let signature = RootSignature::compile(text, Some(version));
    let checked = signature.and_then(|it| shader.map_or(Ok(()), |shader| it.check_shader(shader)).map(|()| it));
    checked.map(Some).map_err(|error| {
        let error = crate::Error::new(error.kind(), format_args!("root signature: {}", error.message()));
        compiler.locate(offset.into_iter().fold(error, crate::Error::at))
    })
}

fn profile_of(options: &crate::Options) -> Result<Profile> {
    options.profile.ok_or_else(|| error!(Options, "HLSL needs a profile, such as -T ps_5_0"))
}

fn compile(compiler: &mut Compiler, source: &[u8], options: &crate::Options, b: &mut Builder) -> Result<()> {
    let entry = options.entry.as_deref().unwrap_or("main");
    let profile = profile_of(options)?;
    b.module.unbound_reads_zero = profile.model.major >= 4;
    compiler.compile(Job { source, entry, profile, options: &options.hlsl }, b)
}

/// The options that make the bytecode of a source, and those that translate that bytecode.
pub(crate) fn split(options: &crate::Options) -> [crate::Options; 2] {
    let (from, entry, hlsl) = (options.from, options.entry.clone(), options.hlsl.clone());
    let compiling = crate::Options { from, entry, hlsl, profile: options.profile, ..Default::default() };
    [compiling, crate::Options { from: None, entry: None, profile: None, ..options.clone() }]
}

pub(crate) fn reflect(source: &[u8], options: &crate::Options) -> Result<Interface> {
    if profile_of(options)?.model.major < 4 {
        let [compiling, reading] = split(options);
        return Ok(crate::reflect(&crate::translate(source, Format::D3dbc, &compiling)?.bytes, &reading)?.interface);
    }
    let mut b = Builder::default();
    compile(&mut Compiler::default(), source, options, &mut b).map(|()| b.finish_module().interface)
}

impl Translator {
    pub(crate) fn translate_hlsl(&mut self, source: &[u8], to: Format, options: &crate::Options) -> Result<()> {
        if let Some(version) = options.hlsl.effect {
            return self.translate_effect(source, version, to, options);
        }
        // Shader Models 1 to 3 mean what their bytecode does, with all the rules of Direct3D 9 that its reader knows.
        if profile_of(options)?.model.major < 4 && !matches!(to, Format::D3dbc | Format::Ir) {
            let [compiling, reading] = split(options);
            self.translate_hlsl(source, Format::D3dbc, &compiling)?;
            let bytecode = std::mem::take(&mut self.output.bytes);
            self.translate(&bytecode, to, &reading)?;
        } else {
            self.compile_and_write(source, to, options).map_err(|error| match error.diagnostics() {
                [] => self.readers.hlsl.locate(error),
                _ => error,
            })?;
        }
        add_messages(&self.readers.hlsl, &mut self.output);
        Ok(())
    }

    fn compile_and_write(&mut self, source: &[u8], to: Format, options: &crate::Options) -> Result<()> {
        let module = self.lower(to, options, |readers, b| compile(&mut readers.hlsl, source, options, b))?;
        let version = if options.hlsl.root_signature_1_0 { Version::V1_0 } else { Version::V1_1 };
        let signature = stated_root_signature(&self.readers.hlsl, version, Some(&module.interface))?;
        self.writers.root_signature =
            signature.filter(|_| module.interface.model.major >= 5).map(|it| it.to_bytes()).unwrap_or_default();
        self.writers.write(&module, to, options, &mut self.output)?;
        self.builder.recycle(module);
        Ok(())
    }
}
