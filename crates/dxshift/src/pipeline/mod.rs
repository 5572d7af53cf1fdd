//! The pipeline: open, read, transform, write. Every interface goes through [`Translator::run`].

mod open;
mod spare;
pub mod steps;
mod transform;

#[cfg(feature = "effect")]
pub(crate) use open::chosen_shader;

use crate::format::Format;
use crate::input::Input;
use crate::options::Options;
use crate::output::Output;
use crate::read::{Readers, Shader};
use crate::saved;
use crate::target::Target;
use crate::write::Writers;
use dxshift_interface::Result;
use dxshift_ir::{Builder, Module};
use steps::{Steps, Workbench};

/// Translates many shaders. It keeps its allocations between them, and nothing else.
///
/// Use one for each thread.
///
/// ```
/// use dxshift::{Format, Options, Translator};
///
/// let mut translator = Translator::new();
/// let options = Options::default();
/// # let shaders = [include_bytes!("../../examples/tint.dxbc")];
/// for shader in shaders {
///     let output = translator.translate(shader, Format::Spirv, &options)?;
///     println!("{} bytes", output.bytes.len());
/// }
/// # Ok::<(), dxshift::Error>(())
/// ```
#[derive(Default)]
pub struct Translator {
    pub(crate) readers: Readers,
    pub(crate) builder: Builder,
    writers: Writers,
    output: Output,
}

/// What takes the finished module, with the target that it was made for.
pub(crate) trait Finish<T>:
    FnOnce(&mut Translator, Module, &Target, &Options) -> Result<T>
{
}

impl<T, F: FnOnce(&mut Translator, Module, &Target, &Options) -> Result<T>> Finish<T> for F {}

impl Translator {
    /// A translator that has allocated nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Translates one shader. The output lasts until the next call.
    ///
    /// # Errors
    /// As for [`translate`](crate::translate).
    pub fn translate(
        &mut self,
        input: &[u8],
        to: Format,
        mut options: &Options,
    ) -> Result<&Output> {
        #[cfg(feature = "effect")]
        if to == Format::Effect && self.write_effect(input, options)? {
            return Ok(&self.output);
        }
        self.translate_with(input, to, &mut options)
    }

    /// Translates one entry point of a naga module: see [`naga`](crate::naga).
    ///
    /// # Errors
    /// If the options do not fit the module, or it uses something that the target cannot express.
    #[cfg(feature = "naga")]
    pub fn translate_naga(
        &mut self,
        source: dxshift_naga::lift::Source,
        to: Format,
        mut options: &Options,
    ) -> Result<&Output> {
        self.forget_messages();
        self.run_on(Shader::Naga(source), Target::of(to, options)?, &mut options, Self::write)?;
        Ok(&self.output)
    }

    /// Translates a shader to a naga module.
    ///
    /// ```
    /// let dxbc = include_bytes!("../../examples/tint.dxbc");
    /// let shader = dxshift::Translator::new().to_naga(dxbc, &Default::default())?;
    /// assert_eq!(shader.module.entry_points[0].name, "main");
    /// # Ok::<(), dxshift::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`translate`](crate::translate).
    #[cfg(feature = "naga")]
    pub fn to_naga(
        &mut self,
        bytecode: &[u8],
        mut options: &Options,
    ) -> Result<crate::write::naga::Shader> {
        // The hash is that of the bytecode, however it was saved.
        let bytecode = saved::bytecode(bytecode, options.from)?;
        self.run(
            &bytecode,
            Target::of(Format::Wgsl, options)?,
            &mut options,
            |_, module, _, options| crate::write::naga::shader(&bytecode, module, options),
        )
    }

    /// The whole pipeline, on the content of a file.
    pub(crate) fn run<S: Steps, T>(
        &mut self,
        file: &[u8],
        mut target: Target,
        steps: &mut S,
        finish: impl Finish<T>,
    ) -> Result<T, S::Error> {
        self.forget_messages();
        // A shader may have been saved as a listing, a C array or hex digits.
        let bytes = saved::bytecode(file, steps.options().from)?;
        let outer = Input::open(&bytes, steps.options().from)?;
        // An effect stands for one of its shaders, and early HLSL for its bytecode.
        let inner = self.inner_bytecode(&outer, &mut target, steps.options())?;
        let input = match &inner {
            Some(bytecode) => Input::open(bytecode, None)?,
            None => outer,
        };
        steps.before_reading(&mut self.builder, input.bytes, input.format)?;
        self.run_on(Shader::File(&input), target, steps, finish)
    }

    /// The pipeline from an opened shader on.
    fn run_on<S: Steps, T>(
        &mut self,
        shader: Shader,
        target: Target,
        steps: &mut S,
        finish: impl Finish<T>,
    ) -> Result<T, S::Error> {
        // Any stage may fail on an instruction of HLSL, and only the compiler knows its line.
        let locate = |translator: &Self, error| translator.readers.locate(shader, error);

        let module =
            self.read(shader, &target, steps.options()).map_err(|error| locate(self, error))?;
        let module = steps.after_reading(self.workbench(), module)?;

        let module = transform::as_asked(&mut self.builder, module, steps.options())
            .map_err(|error| locate(self, error))?;
        let module = steps.after_transforms(self.workbench(), module)?;

        let module = transform::for_target(&mut self.builder, module, &target, steps.options())
            .map_err(|error| locate(self, error))?;
        Ok(finish(self, module, &target, steps.options()).map_err(|error| locate(self, error))?)
    }

    fn read(&mut self, shader: Shader, target: &Target, options: &Options) -> Result<Module> {
        // What the target lacks is expanded while the code is first built, which saves a pass.
        self.builder.set_target(target.lowering, &options.bindings.parameters);
        if target.takes_guarantees() {
            self.builder.rely_on(options.guarantees);
        }
        self.builder.begin_module();
        self.readers.lift(shader, target, options, &mut self.builder)?;
        self.readers.add_messages(shader, &mut self.output);
        #[cfg(feature = "hlsl")]
        if self.builder.module.linkage.is_some()
            && target.format != Format::Dxbc
            && let Shader::File(source) = shader
        {
            // Only the reader of DXBC knows how to do without class linkage.
            let bytecode = self.compile_to_bytecode(source, Format::Dxbc, options)?;
            return self.read(Shader::File(&Input::open(&bytecode, None)?), target, options);
        }
        Ok(self.builder.finish_module())
    }

    pub(crate) fn write(
        &mut self,
        module: Module,
        target: &Target,
        options: &Options,
    ) -> Result<()> {
        self.writers.write(&module, target, options, &mut self.output)?;
        self.builder.recycle(module);
        Ok(())
    }

    /// The module of a shader, for what looks at it and writes none.
    pub(crate) fn inspect<S: Steps>(
        &mut self,
        file: &[u8],
        steps: &mut S,
    ) -> Result<Module, S::Error> {
        self.run(file, Target::INSPECTION, steps, |_, module, _, _| Ok(module))
    }

    fn workbench(&mut self) -> Workbench<'_> {
        Workbench { builder: &mut self.builder, readers: &self.readers }
    }

    fn forget_messages(&mut self) {
        self.output.warnings.clear();
        self.output.includes.clear();
    }

    pub(crate) fn take_output(&mut self) -> Output {
        std::mem::take(&mut self.output)
    }
}

impl std::fmt::Debug for Translator {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Translator").finish_non_exhaustive()
    }
}
