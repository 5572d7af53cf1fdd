//! Inputs that stand for other bytecode: effects, and HLSL of the models 1 to 3.

use super::Translator;
use crate::input::Input;
use crate::options::Options;
use crate::target::Target;
use dxshift_interface::Result;
#[cfg(feature = "effect")]
use {
    crate::format::Format,
    dxshift_effect::Effect,
    dxshift_interface::{bail, ensure},
};

impl Translator {
    /// The bytecode to read in place of `input`, if there is any.
    #[cfg_attr(
        not(feature = "hlsl"),
        expect(unused_variables, reason = "only HLSL changes the target")
    )]
    pub(crate) fn inner_bytecode(
        &mut self,
        input: &Input,
        target: &mut Target,
        options: &Options,
    ) -> Result<Option<Vec<u8>>> {
        #[cfg(feature = "effect")]
        if let Some(effect) = self.effect_of(input, options)? {
            return Ok(Some(chosen_shader(&effect, options)?.to_vec()));
        }
        // These models mean what their bytecode does, with all the rules of Direct3D 9 that its
        // reader knows.
        #[cfg(feature = "hlsl")]
        if input.format == Format::Hlsl
            && !target.takes_early_hlsl
            && crate::read::hlsl::is_early(options)?
        {
            // The profile is that of the source, and says nothing of the output.
            target.profile = None;
            return Ok(Some(self.compile_to_bytecode(input, Format::D3dbc, options)?));
        }
        Ok(None)
    }

    /// Only the options for the compiler count here. The others apply to the bytecode.
    #[cfg(feature = "hlsl")]
    pub(crate) fn compile_to_bytecode(
        &mut self,
        input: &Input,
        format: Format,
        options: &Options,
    ) -> Result<Vec<u8>> {
        let compiling = Options {
            entry: options.entry.clone(),
            profile: options.profile,
            hlsl: options.hlsl.clone(),
            ..Options::default()
        };
        let target = Target::of(format, &compiling)?;
        self.run_on(crate::read::Shader::File(input), target, &mut &compiling, Self::write)?;
        Ok(std::mem::take(&mut self.output.bytes))
    }

    /// The effect that an input is, or compiles to.
    #[cfg(feature = "effect")]
    pub(crate) fn effect_of(&mut self, input: &Input, options: &Options) -> Result<Option<Effect>> {
        #[cfg(feature = "hlsl")]
        if let (Format::Hlsl, Some(version)) = (input.format, options.hlsl.effect) {
            return Ok(Some(self.compile_effect(input.bytes, version, options)?));
        }
        if input.format != Format::Effect {
            return Ok(None);
        }
        if !options.ignore_checksum {
            input.accept_checksum()?;
        }
        Ok(Some(Effect::read(input.bytes)?.0))
    }

    /// Writes the input as a compiled effect, and tells whether it is one.
    #[cfg(feature = "effect")]
    pub(super) fn write_effect(&mut self, file: &[u8], options: &Options) -> Result<bool> {
        self.output = crate::output::Output::default();
        let bytes = crate::saved::bytecode(file, options.from)?;
        let Some(effect) = self.effect_of(&Input::open(&bytes, options.from)?, options)? else {
            return Ok(false);
        };
        self.output.bytes = effect.to_bytes();
        Ok(true)
    }

    #[cfg(feature = "hlsl")]
    fn compile_effect(
        &mut self,
        source: &[u8],
        version: dxshift_effect::Version,
        options: &Options,
    ) -> Result<Effect> {
        let format =
            if version == dxshift_effect::Version::V2_0 { Format::D3dbc } else { Format::Dxbc };
        // The runtime finds each shader's parameters by their names, so no option may drop or move
        // them.
        let writing = Options::default();
        let target = Target::of(format, &writing)?;
        let writers = &mut self.writers;
        // The compiler reads each shader. This is the rest of the pipeline.
        let write = &mut |b: &mut dxshift_ir::Builder, module, profile| {
            let target = Target { profile: Some(profile), ..target };
            let module = super::transform::for_target(b, module, &target, &writing)?;
            let mut output = crate::output::Output::default();
            writers.write(&module, &target, &writing, &mut output)?;
            b.recycle(module);
            Ok(output.bytes)
        };
        let job = dxshift_hlsl::EffectJob {
            source,
            version,
            options: &options.hlsl,
            lowering: target.lowering,
            write,
        };
        let effect = self.readers.hlsl.compile_effect(job, &mut self.builder)?;
        crate::read::hlsl::add_messages(&self.readers.hlsl, &mut self.output);
        Ok(effect)
    }
}

/// The code of the shader that the options name, or of the only one.
#[cfg(feature = "effect")]
pub(crate) fn chosen_shader<'a>(effect: &'a Effect, options: &Options) -> Result<&'a [u8]> {
    /// The shaders that an error lists.
    const LISTED: usize = 32;
    let shaders = effect.shaders()?;
    let names =
        || shaders.iter().take(LISTED).map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ");
    let code = match (&options.entry, &shaders[..]) {
        (_, []) => bail!(Unsupported, "the effect has no shader"),
        (None, [only]) => &only.shader.code,
        (None, _) => bail!(Options, "choose one of the effect's shaders: {}", names()),
        (Some(name), _) => match shaders.iter().find(|it| it.name == *name) {
            Some(named) => &named.shader.code,
            None => bail!(Options, "the effect has no shader {name:?}, only: {}", names()),
        },
    };
    let is_shader = matches!(Format::detect(code), Some(Format::D3dbc | Format::Dxbc));
    ensure!(is_shader, Invalid, "a shader of the effect is damaged");
    Ok(code)
}
