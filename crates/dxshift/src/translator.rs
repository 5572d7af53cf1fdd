//! The pipeline: read, transform, write.

use crate::read::{Input, Readers};
use crate::write::{self, Writers};
use crate::{Bindings, Format, Interface, Interpolation, Model, Options, Placements, Result, SystemValue};
use dxshift_interface::ensure;
use dxshift_ir::{Builder, Module, transform};

/// A translated shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The content of its file. Text is UTF-8.
    pub bytes: Vec<u8>,
    /// Where its resources and varyings are.
    pub placements: Placements,
    /// The values that it reads and only the application knows, such as the sample count.
    pub supplied: Vec<crate::Supplied>,
    /// The warnings about an HLSL source.
    pub warnings: Vec<crate::Diagnostic>,
    /// The files that an HLSL source included.
    pub includes: Vec<String>,
}

impl Output {
    /// The content as 32-bit words, as Vulkan takes SPIR-V.
    pub fn words(&self) -> impl ExactSizeIterator<Item = u32> {
        self.bytes.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word))
    }
}

/// Translates many shaders. It keeps its allocations between them, and nothing else.
///
/// Use one for each thread.
///
/// ```
/// use dxshift::{Format, Options, Translator};
///
/// let (mut translator, options) = (Translator::new(), Options::default());
/// # let shaders = [include_bytes!("../examples/tint.dxbc")];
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
    pub(crate) writers: Writers,
    pub(crate) output: Output,
    pub(crate) slice: Option<crate::slice::Job>,
}

impl Translator {
    /// A translator that has allocated nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Translates one shader. The output lasts until the next call.
    ///
    /// # Errors
    /// As for [`translate`](crate::translate).
    pub fn translate(&mut self, input: &[u8], to: Format, options: &Options) -> Result<&Output> {
        let input = crate::bytecode(input, options.from)?;
        let input = Input::open(&input, options.from)?;
        #[cfg(feature = "hlsl")]
        if input.format == Format::Hlsl {
            return self.translate_hlsl(input.bytes, to, options).map(|()| &self.output);
        }
        #[cfg(feature = "effect")]
        if input.format == Format::Effect {
            let effect = crate::effect::read(input.bytes, options)?;
            if to != Format::Effect {
                return self.translate(crate::effect::chosen(&effect, options)?, to, options);
            }
            self.output = Output { bytes: effect.to_bytes(), ..Output::default() };
            return Ok(&self.output);
        }
        #[cfg(feature = "naga")]
        if crate::read::naga::reads(input.format) {
            return self.translate_naga(crate::read::naga::parse(&input, options)?.source(), to, options);
        }
        input.accept_checksum(options)?;
        input.root_signature().clone_into(&mut self.writers.root_signature);
        self.writers.is_from_dxbc = input.format == Format::Dxbc;
        let result = self.run(to, options, |readers, builder| readers.lift(&input, options, to, builder)).map(drop);
        self.writers.is_from_dxbc = false;
        result.map(|()| &self.output)
    }

    /// Translates one entry point of a naga module: see [`naga`](crate::naga).
    ///
    /// # Errors
    /// If the options do not fit the module, or it uses something that the target cannot express.
    #[cfg(feature = "naga")]
    pub fn translate_naga(&mut self, source: crate::naga::Source, to: Format, options: &Options) -> Result<&Output> {
        self.writers.root_signature.clear();
        self.run(to, options, |_, builder| crate::read::naga::lift(source, to, options, builder))
    }

    /// Translates bytecode to a naga module.
    ///
    /// ```
    /// let dxbc = include_bytes!("../examples/tint.dxbc");
    /// let shader = dxshift::Translator::new().to_naga(dxbc, &Default::default())?;
    /// assert_eq!(shader.module.entry_points[0].name, "main");
    /// # Ok::<(), dxshift::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`translate`](crate::translate).
    #[cfg(feature = "naga")]
    pub fn to_naga(&mut self, bytecode: &[u8], options: &Options) -> Result<crate::naga::Shader> {
        let bytecode = &crate::bytecode(bytecode, None)?;
        let (input, to) = (Input::open(bytecode, None)?, Format::Wgsl);
        input.accept_checksum(options)?;
        let module = self.lower(to, options, |readers, builder| readers.lift(&input, options, to, builder))?;
        crate::to_naga::shader(bytecode, module, options)
    }

    fn run(
        &mut self,
        to: Format,
        options: &Options,
        lift: impl FnOnce(&mut Readers, &mut Builder) -> Result<()>,
    ) -> Result<&Output> {
        let module = self.lower(to, options, lift)?;
        self.writers.write(&module, to, options, &mut self.output)?;
        self.builder.recycle(module);
        Ok(&self.output)
    }

    /// The module that a writer of `to` takes.
    pub(crate) fn lower(
        &mut self,
        to: Format,
        options: &Options,
        lift: impl FnOnce(&mut Readers, &mut Builder) -> Result<()>,
    ) -> Result<Module> {
        let module = self.build(to, options, lift)?;
        self.transform(module, options).and_then(|module| self.fit_target(module, to, options))
    }

    pub(crate) fn build(
        &mut self,
        to: Format,
        options: &Options,
        lift: impl FnOnce(&mut Readers, &mut Builder) -> Result<()>,
    ) -> Result<Module> {
        self.output.warnings.clear();
        self.output.includes.clear();
        // What the target lacks is expanded while the code is first built, which saves a pass.
        self.builder.set_target(write::lowering(to)?, &options.bindings.parameters);
        self.builder.begin_module();
        lift(&mut self.readers, &mut self.builder).map(|()| self.builder.finish_module())
    }

    /// Runs the passes that the target needs.
    pub(crate) fn fit_target(&mut self, mut module: Module, to: Format, options: &Options) -> Result<Module> {
        let b = &mut self.builder;
        if matches!(to, Format::Dxbc | Format::Dxil | Format::Hlsl) {
            move_registers(&mut module.interface, to, &options.bindings)?;
            move_position_to_centroid(&mut module.interface);
        }
        if matches!(to, Format::Spirv | Format::Glsl | Format::Wgsl | Format::Msl) {
            module = transform::single_samples_as_plain(b, module)?;
        }
        if matches!(to, Format::Wgsl | Format::Msl) {
            module = transform::emulate_system_values(b, module)?;
        }
        #[cfg(feature = "text")]
        if to == Format::Glsl && options.glsl != crate::GlslVersion::Vulkan {
            module = transform::zero_unbound_textures(b, module)?;
        }
        Ok(module)
    }

    /// Runs the passes that the options ask for.
    pub(crate) fn transform(&mut self, mut module: Module, options: &Options) -> Result<Module> {
        if let Some(slice) = &mut self.slice {
            module = slice.apply(&mut self.builder, module)?;
            self.writers.is_from_dxbc = false;
            if slice.changes_stage() {
                self.writers.root_signature.clear();
            }
        }
        // Capturing comes first, because it may need outputs that the next stage does not read.
        if !options.bindings.stream_output.entries.is_empty() {
            module = transform::capture(&mut self.builder, module, &options.bindings.stream_output)?;
        }
        if options.fixed_function != Default::default() {
            module = transform::fixed_function(&mut self.builder, module, &options.fixed_function)?;
        }
        if let Some(mut other) = options.link.clone() {
            options.fixed_function.add_fog_varying(&mut other);
            module = transform::link(&mut self.builder, module, &other)?;
        }
        Ok(module)
    }

    pub(crate) fn into_output(self) -> Output {
        self.output
    }
}

/// Functional Specification 16.9.3.2 allows a conservative depth only there. In a covered pixel it is the centre.
fn move_position_to_centroid(interface: &mut Interface) {
    if !interface.has_conservative_depth_at_centre() {
        return;
    }
    for input in interface.inputs.iter_mut().filter(|input| input.system_value == Some(SystemValue::Position)) {
        input.interpolation = Interpolation::NoPerspectiveCentroid;
    }
}

/// Applies the binding layer to a target that has registers itself.
fn move_registers(interface: &mut Interface, to: Format, bindings: &Bindings) -> Result<()> {
    if bindings.remap.is_empty() {
        return Ok(());
    }
    let has_banks = to == Format::Hlsl && interface.model.major < 4;
    for resource in interface.resources.iter_mut().filter(|resource| !resource.heap) {
        let (old, new) = (resource.register, bindings.resolve_register(interface.stage, resource.register)?);
        ensure!(old == new || !has_banks, Options, "in HLSL for Direct3D 9, {old} cannot move");
        let counter_moves = resource.counter && bindings.remaps(interface.stage, old.counter());
        ensure!(!counter_moves, Options, "in Direct3D the counter of {old} has no register of its own");
        resource.register = new;
        if new.space != 0 && to == Format::Hlsl {
            interface.model = interface.model.max(Model::new(5, 1));
        }
    }
    Ok(())
}

impl std::fmt::Debug for Translator {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Translator").finish_non_exhaustive()
    }
}
