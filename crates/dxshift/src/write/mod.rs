//! Chooses the writer for a format.

#[cfg(feature = "naga")]
pub(crate) mod naga;
mod rules;

use crate::format::Format;
use crate::options::Options;
use crate::output::Output;
use crate::target::Target;
use dxshift_interface::{Parameter, Result, Supplied, SuppliedIn, ensure};
use dxshift_ir::{Function, Module, Op};

/// The writers that keep allocations between shaders, and nothing else.
#[derive(Default)]
pub(crate) struct Writers {
    #[cfg(feature = "spirv")]
    spirv: dxshift_spirv::Writer,
    #[cfg(feature = "dxil")]
    dxil: dxshift_dxil::Writer,
    #[cfg(feature = "dxbc")]
    dxbc: dxshift_dxbc::emit::Writer,
    #[cfg(feature = "d3d9")]
    d3d9: dxshift_d3d9::emit::Writer,
    #[cfg(feature = "text")]
    text: dxshift_text::Writer,
}

/// Whether the finished code still reads a value, in this format.
fn is_read(supplied: &Supplied, module: &Module, format: Format) -> bool {
    let SuppliedIn::Constant(first) = supplied.place else { return true };
    if format == Format::Hlsl && supplied.parameter == Parameter::SampleCount {
        return false;
    }
    let ids = first..first.saturating_add(supplied.parameter.default_bits().len() as u32);
    let mut insts = module.functions().flat_map(Function::insts);
    insts.any(|inst| inst.op == Op::SpecConstant && ids.contains(&inst.spec_id()))
}

impl Writers {
    /// Fills in all of `output` but the messages.
    pub fn write(
        &mut self,
        module: &Module,
        target: &Target,
        options: &Options,
        output: &mut Output,
    ) -> Result<()> {
        let format = target.format;
        let has_offsets = options.bindings.remap.iter().any(|remap| remap.pushed_offset.is_some());
        ensure!(
            !has_offsets || format == Format::Spirv,
            Options,
            "{format} cannot take descriptor offsets from push constants"
        );
        rules::check(module, format, &options.bindings)?;
        output.placements.clear();
        output.webgpu_features.clear();
        self.write_code(module, target, options, output)?;
        output.supplied.clear();
        output
            .supplied
            .extend(module.supplied.iter().filter(|it| is_read(it, module, format)).cloned());
        Ok(())
    }

    #[allow(unused_variables, reason = "a build may have no writer that takes options")]
    fn write_code(
        &mut self,
        module: &Module,
        target: &Target,
        options: &Options,
        output: &mut Output,
    ) -> Result<()> {
        let names = !options.strip_names;
        let profile = target.profile;
        match target.format {
            #[cfg(feature = "dxil")]
            Format::Dxil => {
                output.bytes =
                    self.dxil.write(dxshift_dxil::Job { module, model: options.model })?
            }
            #[cfg(feature = "dxbc")]
            Format::Dxbc => {
                output.bytes = self.dxbc.write(dxshift_dxbc::emit::Job {
                    module,
                    profile,
                    reflection: names,
                })?
            }
            #[cfg(feature = "d3d9")]
            Format::D3dbc => {
                let bounded_loops = options.bounded_loops;
                let job =
                    dxshift_d3d9::emit::Job { module, profile, reflection: names, bounded_loops };
                output.bytes =
                    self.d3d9.write(job)?.iter().flat_map(|word| word.to_le_bytes()).collect();
            }
            #[cfg(feature = "spirv")]
            Format::Spirv => {
                let has_reconvergence = options.spirv.vulkan >= dxshift_spirv::Vulkan::V1_3;
                let job = dxshift_spirv::Job {
                    module,
                    options: &options.spirv,
                    bindings: &options.bindings,
                    names,
                    guarantees: options.guarantees,
                    reconverges: options.reconvergence.unwrap_or(has_reconvergence),
                };
                self.spirv.write(job, &mut output.bytes, &mut output.placements)?;
            }
            #[cfg(feature = "naga")]
            Format::Wgsl | Format::Msl => naga::write(module, target.format, options, output)?,
            #[cfg(feature = "text")]
            Format::Hlsl => {
                let attribute = root_signature_attribute(module)?;
                self.text.write_hlsl(
                    text_job(module, attribute.as_deref(), options),
                    &mut output.bytes,
                )?;
            }
            #[cfg(feature = "text")]
            Format::Glsl => {
                let job = text_job(module, None, options);
                self.text.write_glsl(
                    job,
                    options.glsl,
                    &mut output.bytes,
                    &mut output.placements,
                )?;
            }
            // No other format makes a `Target`.
            _ => output.bytes = module.to_string().into_bytes(),
        }
        Ok(())
    }
}

#[cfg(feature = "text")]
fn text_job<'a>(
    module: &'a Module,
    root_signature: Option<&'a str>,
    options: &'a Options,
) -> dxshift_text::Job<'a> {
    let hull =
        options.link.as_ref().filter(|neighbour| neighbour.stage == dxshift_interface::Stage::Hull);
    dxshift_text::Job {
        module,
        bindings: &options.bindings,
        hull: hull.map(|hull| &hull.execution),
        names: !options.strip_names,
        root_signature,
        reconverges: options.reconvergence != Some(false),
        guarantees: options.guarantees,
        array_lengths: &options.array_lengths,
        repack_signatures: options.repack_signatures,
    }
}

/// The text of the attribute that gives the same bindings as the module's root signature.
#[cfg(feature = "text")]
fn root_signature_attribute(module: &Module) -> Result<Option<String>> {
    use dxshift_container::root_signature::{RootSignature, Version};
    if module.root_signature.is_empty() {
        return Ok(None);
    }
    let stored = RootSignature::from_bytes(&module.root_signature, 0)?;
    // An attribute is compiled as version 1.1.
    Ok(Some(stored.normalized().converted(Version::V1_1)?.to_string()))
}
