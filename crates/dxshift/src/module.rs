//! The IR of an input, for what looks at a shader and writes none.

use crate::{Format, Options, Result, Translator};
use dxshift_ir::Module;
use std::borrow::Cow;

/// The input that says what a shader means, with the options that read it: for an effect its chosen
/// shader, and for HLSL of the models 1 to 3 its bytecode.
pub(crate) fn settled<'a>(input: &'a [u8], options: &Options) -> Result<(Cow<'a, [u8]>, Options)> {
    let input = crate::bytecode(input, options.from)?;
    match crate::read::Input::open(&input, options.from)?.format {
        #[cfg(feature = "hlsl")]
        Format::Hlsl if options.hlsl.effect.is_some() => {
            let effect = crate::translate(&input, Format::Effect, options)?.bytes;
            settled(&effect, options).map(|(shader, options)| (shader.into_owned().into(), options))
        }
        #[cfg(feature = "hlsl")]
        Format::Hlsl if options.profile.is_some_and(|profile| profile.model.major < 4) => {
            let [compiling, reading] = crate::hlsl::split(options);
            Ok((crate::translate(&input, Format::D3dbc, &compiling)?.bytes.into(), reading))
        }
        #[cfg(feature = "effect")]
        Format::Effect => {
            let effect = crate::effect::read(&input, options)?;
            Ok((crate::effect::chosen(&effect, options)?.to_vec().into(), options.clone()))
        }
        _ => Ok((input, options.clone())),
    }
}

impl Translator {
    /// The module with nothing expanded, and with the names and layouts of its resources.
    pub(crate) fn module(&mut self, input: &[u8], options: &Options) -> Result<Module> {
        let (input, options) = settled(input, options)?;
        // A translation leaves its module with the builder.
        self.translate(&input, Format::Ir, &options)?;
        let mut module = self.builder.finish_module();
        // Direct3D never reads reflection to run a shader, so damage to it costs only the names.
        for reflected in crate::reflect(&input, &options).into_iter().flat_map(|it| it.interface.resources) {
            if let Some(own) = module.interface.resources.iter_mut().find(|it| it.register == reflected.register) {
                (own.name, own.layout) = (reflected.name, reflected.layout);
            }
        }
        Ok(module)
    }
}
