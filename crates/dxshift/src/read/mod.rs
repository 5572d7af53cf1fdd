//! Chooses the reader for a format. Each file here fits one format's crate to the pipeline.

#[cfg(feature = "d3d9")]
pub(crate) mod d3d9;
#[cfg(feature = "dxbc-in")]
pub(crate) mod dxbc;
#[cfg(feature = "dxil")]
pub(crate) mod dxil;
#[cfg(feature = "hlsl")]
pub(crate) mod hlsl;
#[cfg(feature = "naga")]
pub(crate) mod naga;
#[cfg(any(feature = "dxbc-in", feature = "dxil"))]
mod rules;

use crate::format::Format;
use crate::input::Input;
use crate::options::Options;
use crate::output::Output;
use crate::target::Target;
use dxshift_interface::{Error, Result};
use dxshift_ir::Builder;

/// What a module is read from.
#[derive(Clone, Copy)]
pub(crate) enum Shader<'a> {
    File(&'a Input<'a>),
    #[cfg(feature = "naga")]
    Naga(dxshift_naga::lift::Source<'a>),
}

impl Shader<'_> {
    fn is_hlsl(self) -> bool {
        matches!(self, Self::File(input) if input.format == Format::Hlsl)
    }
}

/// The readers that keep allocations between shaders.
#[derive(Default)]
pub(crate) struct Readers {
    #[cfg(feature = "hlsl")]
    pub hlsl: dxshift_hlsl::Compiler,
    #[cfg(feature = "d3d9")]
    pub d3d9: dxshift_d3d9::Lifter,
    #[cfg(feature = "dxbc-in")]
    dxbc: dxshift_dxbc::Lifter,
    #[cfg(feature = "dxil")]
    dxil: dxshift_dxil::Lifter,
}

impl Readers {
    /// Fills the builder's module.
    pub fn lift(
        &mut self,
        shader: Shader,
        target: &Target,
        options: &Options,
        b: &mut Builder,
    ) -> Result<()> {
        match shader {
            Shader::File(input) => self.lift_file(input, target, options, b),
            #[cfg(feature = "naga")]
            Shader::Naga(source) => naga::lift(source, target, options, b),
        }
    }

    fn lift_file(
        &mut self,
        input: &Input,
        target: &Target,
        options: &Options,
        b: &mut Builder,
    ) -> Result<()> {
        if !options.ignore_checksum {
            input.accept_checksum()?;
        }
        if let Some(part) = input.container.and_then(|container| container.find(&[b"RTS0"])) {
            b.module.root_signature.extend_from_slice(part.data);
        }
        match (input.format, &input.container) {
            #[cfg(feature = "d3d9")]
            (Format::D3dbc, _) => d3d9::lift(&mut self.d3d9, input.bytes, target, options, b),
            #[cfg(feature = "d3d9")]
            (Format::TextureShader, _) => {
                dxshift_d3d9::expression::lift_texture_shader(input.bytes, &options.d3d9, b)
            }
            #[cfg(feature = "dxbc-in")]
            (Format::Dxbc, Some(container)) => {
                dxbc::lift(&mut self.dxbc, container, target.detail, b)
            }
            #[cfg(feature = "dxil")]
            (Format::Dxil, Some(container)) => {
                dxil::lift(&mut self.dxil, container, target.detail, b)
            }
            #[cfg(feature = "hlsl")]
            (Format::Hlsl, _) => hlsl::lift(&mut self.hlsl, input.bytes, options, b),
            #[cfg(feature = "naga")]
            (format, _) if naga::reads(format) => {
                naga::lift(naga::parse(input, options)?.source(), target, options, b)
            }
            _ => Err(input.unreadable()),
        }
    }

    /// Adds the warnings and the included files of a shader that has just been read.
    pub fn add_messages(&self, shader: Shader, output: &mut Output) {
        #[cfg(feature = "hlsl")]
        if shader.is_hlsl() {
            hlsl::add_messages(&self.hlsl, output);
        }
    }

    /// Gives an error in the shader that was read last its file and line, if it has those.
    pub fn locate(&self, shader: Shader, error: Error) -> Error {
        #[cfg(feature = "hlsl")]
        if shader.is_hlsl() && error.diagnostics().is_empty() {
            return self.hlsl.locate(error);
        }
        error
    }
}
