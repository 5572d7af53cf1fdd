//! From a request to code.

use crate::abi::{Choice, Source, Target, option};
use crate::environment;
use crate::failure::{Code, Messages, Result, require};
use crate::parameters::Parameters;
use crate::request::Request;
use crate::scan::Scan;
use crate::signature::Signatures;
use crate::translation::Translation;
use dxshift::container::Parts;
use dxshift::effect::{self, Version};
use dxshift::hlsl::UnknownDirectives;
use dxshift::{Checksum, Format, Options, Output, Profile, Translator};
use dxshift_container::Container;
use std::borrow::Cow;

/// FXC's code for an implicit truncation.
const TRUNCATION: u16 = 3206;
/// FXC's code for what a profile lacks, which it answers with `E_NOTIMPL`.
const CANNOT_MAP: u16 = 4532;

pub struct Job<'a> {
    pub request: &'a Request<'a>,
    pub messages: &'a mut Messages,
    pub scan: Option<Scan>,
}

/// A container with the checksum that Direct3D demands.
pub fn signed(bytes: &[u8]) -> Result<Container<'_>> {
    let container = Container::parse(bytes).map_err(Code::InvalidArgument.from())?;
    require!(
        container.checksum() == Checksum::Correct,
        "the container's checksum is wrong or missing"
    );
    Ok(container)
}

impl<'a> Job<'a> {
    fn hlsl_options(&self) -> Options {
        let request = self.request;
        let mut options = Options::default();
        options.from = Some(Format::Hlsl);
        options.entry = request.hlsl.entry.clone();
        let hlsl = &mut options.hlsl;
        hlsl.defines = request.hlsl.defines.clone();
        hlsl.includer = request.hlsl.includer.clone();
        hlsl.file_name.clone_from(&self.messages.source_name);
        hlsl.unknown_directives = UnknownDirectives::Drop;
        hlsl.row_major = request.has(Choice::MatrixOrder, option::ROW_MAJOR);
        // Old semantics and `half` globals; doubles are floats before model 4 anyway.
        hlsl.backward_compatible = request.has(
            Choice::BackwardCompatibility,
            option::MAP_SEMANTIC_NAMES | option::ALLOW_HALF_GLOBALS,
        );
        hlsl.writable_globals =
            !request.has(Choice::BackwardCompatibility, option::CONST_GLOBAL_UNIFORMS);
        hlsl.child_effect = request.has(Choice::ChildEffect, option::ANY);
        hlsl.unbounded_descriptor_tables = true;
        options
    }

    fn note_warnings(&mut self, output: &Output) {
        let shows_truncation = self.request.choice(Choice::WarnTruncation) != Some(0);
        let shown =
            output.warnings.iter().filter(|warning| shows_truncation || warning.code != TRUNCATION);
        for warning in shown {
            self.messages.add(warning);
        }
    }

    pub fn preprocess(&mut self) -> Result<Vec<u8>> {
        let mut options = self.hlsl_options().hlsl;
        options.unknown_directives = UnknownDirectives::Keep;
        let output = dxshift::hlsl::preprocess(self.request.bytes, &options)?;
        self.note_warnings(&output);
        Ok(output.bytes)
    }

    /// The bytecode that the profile stands for.
    fn compile_hlsl(
        &mut self,
        translator: &mut Translator,
        is_written: bool,
    ) -> Result<(Source, Vec<u8>)> {
        let mut options = self.hlsl_options();
        let target = self.request.target;
        let Some(name) = &self.request.hlsl.profile else {
            return Err(Code::InvalidArgument
                .because("HLSL needs a vkd3d_shader_hlsl_source_info with a profile"));
        };
        options.hlsl.effect = Version::from_name(name);
        if options.hlsl.effect.is_none() {
            options.profile = Some(name.parse::<Profile>().map_err(Code::NotImplemented.from())?);
        }
        let (source, format, own_target) = match options.profile.map(|profile| profile.model.major)
        {
            None => (Source::Effect, Format::Effect, Target::Effect),
            Some(..4) => (Source::D3dbc, Format::D3dbc, Target::D3dbc),
            Some(..6) => (Source::Dxbc, Format::Dxbc, Target::Dxbc),
            Some(_) => {
                return Err(
                    Code::NotImplemented.because(format_args!("{name} is a profile of DXC"))
                );
            }
        };
        let fits =
            !is_written || target == own_target || source.targets().contains(&(target as u32));
        require!(fits, "the profile {name} does not go with the target {target}");
        let output =
            translator.translate(self.request.bytes, format, &options).map_err(|error| {
                let is_unmapped = error.diagnostics().iter().any(|it| it.code == CANNOT_MAP);
                (if is_unmapped { Code::NotImplemented } else { Code::InvalidShader }).from()(error)
            })?;
        self.note_warnings(output);
        match options.hlsl.effect {
            Some(Version::V4_0 | Version::V4_1) => Ok((source, self.bare_effect(&output.bytes)?)),
            _ => Ok((source, output.bytes.clone())),
        }
    }

    /// The caller wraps an effect of model 4 in its container.
    fn bare_effect(&self, container: &[u8]) -> Result<Vec<u8>> {
        let mut effect = effect::read(container, &Options::default())?;
        if !self.request.has(Choice::EmptyBuffers, option::ANY) {
            effect.buffers.retain(|buffer| !buffer.variables.is_empty());
        }
        Ok(Parts::of(&effect.to_bytes())?.get(b"FX10").unwrap_or_default().to_vec())
    }

    /// Fills `scan` if it is wanted, and gives the code if that `is_written`.
    pub fn run<'t>(
        &mut self,
        translator: &'t mut Translator,
        is_written: bool,
    ) -> Result<Cow<'t, [u8]>> {
        let request = self.request;
        let (source, bytes) = match request.source {
            Source::Hlsl => self
                .compile_hlsl(translator, is_written)
                .map(|(source, bytes)| (source, Cow::Owned(bytes)))?,
            source => (source, Cow::Borrowed(request.bytes)),
        };
        let container = check(source, &bytes)?;
        let format = match request.target {
            Target::Spirv if is_written => Some(Format::Spirv),
            Target::Glsl if is_written => Some(Format::Glsl),
            Target::Msl if is_written => Some(Format::Msl),
            _ => None,
        };
        let is_shader = !matches!(source, Source::Effect | Source::TextureShader);
        if is_shader && (format.is_some() || request.wants_scan || !is_written) {
            let code = self.translate(translator, &bytes, container, format)?;
            if format.is_some() {
                return Ok(code.into());
            }
        }
        Ok(match request.target {
            Target::Assembly if is_written => dxshift::disassemble(&bytes)?.into_bytes().into(),
            _ => bytes.into_owned().into(),
        })
    }

    fn translate<'t>(
        &mut self,
        translator: &'t mut Translator,
        bytes: &[u8],
        container: Option<Container>,
        format: Option<Format>,
    ) -> Result<&'t [u8]> {
        let request = self.request;
        let parameters = Parameters::new(request)?;
        let mut options = Options::default();
        // The caller's container has been checked already.
        options.ignore_checksum = true;
        options.strip_names = request.has(Choice::StripDebug, option::ANY);
        parameters.apply_to_reader(bytes, &mut options)?;
        let mut steps = Translation {
            request,
            parameters,
            container,
            is_written: format.is_some(),
            options,
            signatures: Signatures::default(),
            scan: &mut self.scan,
        };
        let Some(format) = format else {
            translator.survey_with(bytes, &mut steps)?;
            return Ok(&[]);
        };
        let code = &translator.translate_with(bytes, format, &mut steps)?.bytes;
        if format == Format::Spirv {
            environment::check(request, code)?;
        }
        Ok(code)
    }
}

/// Makes sure that the bytes are what the caller says, and gives the container of a shader.
fn check(source: Source, bytes: &[u8]) -> Result<Option<Container<'_>>> {
    let code: &[_] = match (source, bytes) {
        (Source::Dxbc, _) => &[b"SHDR", b"SHEX"],
        (Source::Dxil, _) => &[b"DXIL"],
        (Source::D3dbc, [_, 1..=3, 0xfe | 0xff, 0xff, ..])
        | (Source::Effect, [_, 0x09..=0x20, 0xff, 0xfe, ..] | [b'D', b'X', b'B', b'C', ..])
        | (Source::TextureShader, [_, _, b'X', b'T', ..]) => return Ok(None),
        _ => {
            return Err(Code::InvalidShader
                .because(format_args!("the source does not start as {source} does")));
        }
    };
    let container = signed(bytes)?;
    require!(container.find(code).is_some(), "the container has no code of the type {source}");
    Ok(Some(container))
}
