//! Output through naga: a module, WGSL or MSL.

use crate::{Format, Interface, Options, Output, Placements, Result};
use dxshift_ir::Module;
use dxshift_naga::emit::{self, Dialect, Job};

/// A shader as a naga module, which wgpu takes as it is.
#[derive(Debug)]
#[non_exhaustive]
pub struct Shader {
    /// The module. It is valid, and has one entry point, `main`.
    pub module: dxshift_naga::naga::Module,
    /// What the shader shows outside.
    pub interface: Interface,
    /// Where its resources and varyings are in the module.
    pub placements: Placements,
    /// The values that it reads and only the application knows.
    pub supplied: Vec<crate::Supplied>,
    /// The MD5 of the input, as a key for caches.
    pub source_hash: [u8; 16],
    /// What it takes on trust, such as a format that was not stated.
    pub notes: Vec<&'static str>,
}

fn job<'a>(module: &'a Module, dialect: Dialect, options: &'a Options) -> Job<'a> {
    let bindings = &options.bindings;
    let neighbour = options.link.as_ref();
    Job {
        module,
        dialect,
        options: &options.naga_output,
        bindings,
        neighbour,
        names: !options.strip_names,
    }
}

pub(super) fn write(
    module: &Module,
    format: Format,
    options: &Options,
    output: &mut Output,
) -> Result<()> {
    let dialect = if format == Format::Msl { Dialect::Msl } else { Dialect::Wgsl };
    emit::write(job(module, dialect, options), &mut output.bytes, &mut output.placements)?;
    if format == Format::Wgsl {
        output.webgpu_features = emit::webgpu_features(module, &output.placements);
    }
    Ok(())
}

pub(crate) fn shader(input: &[u8], module: Module, options: &Options) -> Result<Shader> {
    let mut placements = Placements::default();
    let converted = emit::convert(job(&module, Dialect::Native, options), &mut placements)?;
    converted.validate(Dialect::Native)?;
    let source_hash = <md5::Md5 as md5::Digest>::digest(input).into();
    Ok(Shader {
        module: converted.module,
        interface: module.interface,
        placements,
        supplied: module.supplied,
        source_hash,
        notes: converted.notes,
    })
}
