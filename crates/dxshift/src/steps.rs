//! A translation of bytecode step by step, for callers that choose options by what the code uses,
//! or run passes of their own. `docs/ir.md` describes the IR, which may change in any release.
//!
//! ```
//! use dxshift::{Format, Options, Translator, steps::Steps};
//!
//! let (mut translator, options) = (Translator::new(), Options::default());
//! let mut steps = Steps::new(&mut translator, Format::Spirv);
//! let module = steps.read(include_bytes!("../examples/tint.dxbc"), &options)?;
//! assert_eq!(module.interface.stage, dxshift::Stage::Pixel);
//! let module = steps.transform(module, &options)?;
//! assert!(!steps.write(module, &options)?.bytes.is_empty());
//! # Ok::<(), dxshift::Error>(())
//! ```

use crate::read::Input;
use crate::{Format, Options, Output, Result, Translator};
use dxshift_ir::{Builder, Module};

/// A translation to one format.
#[derive(Debug)]
pub struct Steps<'a> {
    translator: &'a mut Translator,
    to: Format,
}

impl<'a> Steps<'a> {
    /// Starts a translation.
    pub fn new(translator: &'a mut Translator, to: Format) -> Self {
        Self { translator, to }
    }

    /// Lifts Direct3D 9 bytecode, DXBC or DXIL. Parameters get their sources here.
    ///
    /// # Errors
    /// As for [`translate`](crate::translate), here and in the other steps.
    pub fn read(&mut self, bytecode: &[u8], options: &Options) -> Result<Module> {
        let (input, to) = (Input::open(bytecode, None)?, self.to);
        input.accept_checksum(options)?;
        input.root_signature().clone_into(&mut self.translator.writers.root_signature);
        self.translator.build(to, options, |readers, builder| readers.lift(&input, options, to, builder))
    }

    /// The instructions of the Direct3D 9 bytecode that was read last.
    #[cfg(feature = "d3d9")]
    pub fn d3d9_program(&self) -> &dxshift_d3d9::Program {
        self.translator.readers.d3d9.program()
    }

    /// Applies stream output, fixed-function state and linking.
    pub fn transform(&mut self, module: Module, options: &Options) -> Result<Module> {
        self.translator.transform(module, options)
    }

    /// The builder for a pass. It expands what the target lacks.
    pub fn builder(&mut self) -> &mut Builder {
        &mut self.translator.builder
    }

    /// Writes the module.
    pub fn write(self, module: Module, options: &Options) -> Result<&'a Output> {
        let Self { translator, to } = self;
        let module = translator.fit_target(module, to, options)?;
        translator.writers.write(&module, to, options, &mut translator.output)?;
        translator.builder.recycle(module);
        Ok(&translator.output)
    }
}
