//! HLSL that is an effect.

use crate::effect::{Effect, Version};
use crate::{Format, Options, Output, Result, Translator};
use dxshift_hlsl::EffectJob;

impl Translator {
    fn compile_effect(&mut self, source: &[u8], version: Version, options: &Options) -> Result<Effect> {
        let format = if version == Version::V2_0 { Format::D3dbc } else { Format::Dxbc };
        // The runtime finds each shader's parameters by their names.
        let (mut writing, mut output, writers) = (Options::default(), Output::default(), &mut self.writers);
        writers.root_signature.clear();
        let write = &mut |module: &_, profile| {
            writing.profile = Some(profile);
            writers.write(module, format, &writing, &mut output).map(|()| std::mem::take(&mut output.bytes))
        };
        let job =
            EffectJob { source, version, options: &options.hlsl, lowering: crate::write::lowering(format)?, write };
        self.readers.hlsl.compile_effect(job, &mut self.builder)
    }

    /// Gives the compiled effect, or the one shader of it that the options choose.
    pub(super) fn translate_effect(
        &mut self,
        source: &[u8],
        version: Version,
        to: Format,
        options: &Options,
    ) -> Result<()> {
        let effect = self.compile_effect(source, version, options)?;
        if to == Format::Effect {
            self.output = Output { bytes: effect.to_bytes(), ..Output::default() };
        } else {
            self.translate(crate::effect::chosen(&effect, options)?, to, options)?;
        }
        super::add_messages(&self.readers.hlsl, &mut self.output);
        Ok(())
    }
}
