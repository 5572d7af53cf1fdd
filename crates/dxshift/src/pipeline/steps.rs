//! A caller's own steps between the stages of the pipeline.
//!
//! Slices, traces and the stand-in for libvkd3d-shader use this. It shows the IR, so it is no part
//! of the API, and may change in any release.

use super::Translator;
use crate::format::Format;
use crate::options::Options;
use crate::output::Output;
use crate::read::Readers;
use crate::target::Target;
use dxshift_interface::{Error, Result};
use dxshift_ir::{Builder, Module};

/// The options of a translation, and what is done between its stages. `&Options` does nothing.
pub trait Steps {
    /// What the steps can fail with.
    type Error: From<Error>;

    /// Each stage asks anew, so that a step can choose options by what the code uses.
    fn options(&self) -> &Options;

    /// Sees the bytecode or source that is about to be read.
    fn before_reading(
        &mut self,
        _b: &mut Builder,
        _input: &[u8],
        _format: Format,
    ) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Runs before stream output, fixed-function state and linking.
    fn after_reading(&mut self, _bench: Workbench, module: Module) -> Result<Module, Self::Error> {
        Ok(module)
    }

    /// Runs after those, and before the passes that the target needs.
    fn after_transforms(
        &mut self,
        _bench: Workbench,
        module: Module,
    ) -> Result<Module, Self::Error> {
        Ok(module)
    }
}

impl Steps for &Options {
    type Error = Error;

    fn options(&self) -> &Options {
        self
    }
}

/// What a step works with.
pub struct Workbench<'a> {
    /// The builder for a pass. It expands what the target lacks.
    pub builder: &'a mut Builder,
    #[cfg_attr(
        not(feature = "d3d9"),
        expect(dead_code, reason = "only that reader has more to show")
    )]
    pub(super) readers: &'a Readers,
}

#[cfg(feature = "d3d9")]
impl Workbench<'_> {
    /// The instructions of the Direct3D 9 bytecode that was read last.
    pub fn d3d9_program(&self) -> &dxshift_d3d9::Program {
        self.readers.d3d9.program()
    }
}

#[doc(hidden)]
impl Translator {
    /// [`translate`](Self::translate) with steps of the caller's own.
    pub fn translate_with<S: Steps>(
        &mut self,
        input: &[u8],
        to: Format,
        steps: &mut S,
    ) -> Result<&Output, S::Error> {
        self.run(input, Target::of(to, steps.options())?, steps, Self::write)?;
        Ok(&self.output)
    }

    /// Runs the steps for their own sake, and writes nothing.
    pub fn survey_with<S: Steps>(&mut self, input: &[u8], steps: &mut S) -> Result<(), S::Error> {
        self.run(
            input,
            Target::of(Format::Ir, steps.options())?,
            steps,
            |translator, module, _, _| {
                translator.builder.recycle(module);
                Ok(())
            },
        )
    }
}
