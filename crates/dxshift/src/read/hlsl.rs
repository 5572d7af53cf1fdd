//! HLSL input.

use crate::options::Options;
use crate::output::Output;
use dxshift_container::root_signature::{RootSignature, Version};
use dxshift_hlsl::{Compiler, Job};
use dxshift_interface::{Error, Interface, Profile, Result, error};
use dxshift_ir::Builder;

fn profile(options: &Options) -> Result<Profile> {
    options.profile.ok_or_else(|| error!(Options, "HLSL needs a profile, such as -T ps_5_0"))
}

/// Whether the source is compiled for one of the models 1 to 3.
pub(crate) fn is_early(options: &Options) -> Result<bool> {
    Ok(profile(options)?.model.major < 4)
}

pub(crate) fn compile(
    compiler: &mut Compiler,
    source: &[u8],
    options: &Options,
    b: &mut Builder,
) -> Result<()> {
    let entry = options.entry.as_deref().unwrap_or("main");
    compiler.compile(Job { source, entry, profile: profile(options)?, options: &options.hlsl }, b)
}

pub(super) fn lift(
    compiler: &mut Compiler,
    source: &[u8],
    options: &Options,
    b: &mut Builder,
) -> Result<()> {
    compile(compiler, source, options, b)?;
    let version = if options.hlsl.root_signature_1_0 { Version::V1_0 } else { Version::V1_1 };
    let signature = stated_root_signature(compiler, version, Some(&b.module.interface))?;
    // FXC checks the attribute in every model, and stores it from model 5 on.
    if let Some(signature) = signature
        && profile(options)?.model.major >= 5
    {
        b.module.root_signature = signature.to_bytes();
    }
    Ok(())
}

/// The root signature that the last source states. It must bind the resources of `shader`.
pub(crate) fn stated_root_signature(
    compiler: &Compiler,
    version: Version,
    shader: Option<&Interface>,
) -> Result<Option<RootSignature>> {
    let Some((text, offset)) = compiler.root_signature() else { return Ok(None) };
    // A place within the text means nothing in the source, so the error gets that of the attribute.
    let in_source = |error: Error| {
        let error = Error::new(error.kind(), format_args!("root signature: {}", error.message()));
        compiler.locate(match offset {
            Some(offset) => error.at(offset),
            None => error,
        })
    };
    let signature = RootSignature::compile(text, Some(version)).map_err(in_source)?;
    if let Some(shader) = shader {
        signature.check_shader(shader).map_err(in_source)?;
    }
    Ok(Some(signature))
}

pub(crate) fn add_messages(compiler: &Compiler, output: &mut Output) {
    let mut seen = std::collections::HashSet::new();
    output.warnings = compiler.warnings().collect();
    output.includes =
        compiler.includes().filter(|&name| seen.insert(name)).map(str::to_owned).collect();
}
