//! Chooses the writer for a format.

mod rules;

use crate::read::Detail;
use crate::{Format, Options, Output, Parameter, Result, Supplied, SuppliedIn};
use dxshift_interface::{bail, ensure};
use dxshift_ir::{Function, Lowering, Module, Op};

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
    /// The `RTS0` part of the input, which a Direct3D output keeps.
    pub root_signature: Vec<u8>,
    /// Whether the input that is being translated is DXBC.
    pub is_from_dxbc: bool,
}

/// What a format lacks, if this build writes it.
pub(crate) fn lowering(format: Format) -> Result<&'static Lowering> {
    match format {
        #[cfg(feature = "dxil")]
        Format::Dxil => Ok(&dxshift_dxil::LOWERING),
        #[cfg(feature = "dxbc")]
        Format::Dxbc => Ok(&dxshift_dxbc::emit::LOWERING),
        #[cfg(feature = "d3d9")]
        Format::D3dbc => Ok(&dxshift_d3d9::emit::LOWERING),
        #[cfg(feature = "spirv")]
        Format::Spirv => Ok(&dxshift_spirv::LOWERING),
        #[cfg(feature = "naga")]
        Format::Wgsl | Format::Msl => Ok(&dxshift_naga::emit::LOWERING),
        #[cfg(feature = "text")]
        Format::Hlsl => Ok(&dxshift_text::hlsl::LOWERING),
        #[cfg(feature = "text")]
        Format::Glsl => Ok(&dxshift_text::glsl::LOWERING),
        Format::Ir => Ok(&Lowering::NONE),
        Format::Effect => bail!(Options, "only an effect gives an effect; HLSL needs a profile such as fx_2_0"),
        _ => bail!(Unsupported, "this build of dxshift does not write {format}"),
    }
}

/// How much of the source's reflection a format has a use for.
pub(crate) fn detail(format: Format, options: &Options) -> Detail {
    match format {
        // The declared lanes of a texel choose its format, and come with the names.
        Format::Wgsl | Format::Msl => Detail::Names,
        _ if options.strip_names => Detail::None,
        Format::Spirv | Format::Ir => Detail::Names,
        _ => Detail::Layouts,
    }
}

/// Whether the finished code still reads a value, in this format.
fn is_read(supplied: &Supplied, module: &Module, format: Format) -> bool {
    let SuppliedIn::Constant(first) = supplied.place else { return true };
    if format == Format::Hlsl && supplied.parameter == Parameter::SampleCount {
        return false;
    }
    let ids = first..first.saturating_add(supplied.parameter.default_bits().len() as u32);
    let mut insts = module.functions().flat_map(Function::insts);
    insts.any(|inst| inst.op == Op::SpecConstant && ids.contains(&inst.imm))
}

impl Writers {
    pub fn write(&mut self, module: &Module, format: Format, options: &Options, output: &mut Output) -> Result<()> {
        self.write_code(module, format, options, output)?;
        output.supplied.clear();
        output.supplied.extend(module.supplied.iter().filter(|it| is_read(it, module, format)).cloned());
        Ok(())
    }

    #[allow(unused_variables, reason = "a build may have no writer that takes options")]
    fn write_code(&mut self, module: &Module, format: Format, options: &Options, output: &mut Output) -> Result<()> {
        let has_offsets = options.bindings.remap.iter().any(|remap| remap.pushed_offset.is_some());
        ensure!(
            !has_offsets || format == Format::Spirv,
            Options,
            "{format} cannot take descriptor offsets from push constants"
        );
        rules::check(module, format, &self.root_signature)?;
        if format == Format::Dxbc && !options.bindings.remap.is_empty() {
            rules::check_moved_registers(&module.interface, &self.root_signature)?;
        }
        match format {
            #[cfg(feature = "dxil")]
            Format::Dxil => {
                let root_signature = Some(&self.root_signature[..]).filter(|part| !part.is_empty());
                let job = dxshift_dxil::Job { module, model: options.model, root_signature };
                *output = Output { bytes: self.dxil.write(job)?, ..Output::default() };
                Ok(())
            }
            #[cfg(feature = "dxbc")]
            Format::Dxbc => {
                let root_signature = [(dxshift_container::Tag(*b"RTS0"), &self.root_signature[..])];
                let parts = &root_signature[..usize::from(!self.root_signature.is_empty())];
                let job = dxshift_dxbc::emit::Job {
                    module,
                    profile: options.profile,
                    reflection: !options.strip_names,
                    is_arranged: self.is_from_dxbc,
                    parts,
                };
                *output = Output { bytes: self.dxbc.write(job)?, ..Output::default() };
                Ok(())
            }
            #[cfg(feature = "d3d9")]
            Format::D3dbc => {
                let job = dxshift_d3d9::emit::Job {
                    module,
                    profile: options.profile,
                    reflection: !options.strip_names,
                    bounded_loops: options.bounded_loops,
                };
                let bytes = self.d3d9.write(job)?.iter().flat_map(|word| word.to_le_bytes()).collect();
                *output = Output { bytes, ..Output::default() };
                Ok(())
            }
            #[cfg(feature = "spirv")]
            Format::Spirv => {
                let job = dxshift_spirv::Job {
                    module,
                    options: &options.spirv,
                    bindings: &options.bindings,
                    names: !options.strip_names,
                    reconverges: options.reconvergence.unwrap_or(options.spirv.vulkan >= dxshift_spirv::Vulkan::V1_3),
                };
                self.spirv.write(job, &mut output.bytes, &mut output.placements)
            }
            #[cfg(feature = "naga")]
            Format::Wgsl | Format::Msl => crate::to_naga::write(module, format, options, output),
            #[cfg(feature = "text")]
            Format::Hlsl | Format::Glsl => {
                let hull = options.link.as_ref().filter(|it| it.stage == crate::Stage::Hull).map(|it| &it.execution);
                let root =
                    crate::root_signature::attribute(if format == Format::Hlsl { &self.root_signature } else { &[] })?;
                let job = dxshift_text::Job {
                    module,
                    bindings: &options.bindings,
                    hull,
                    names: !options.strip_names,
                    root_signature: root.as_deref(),
                    reconverges: options.reconvergence != Some(false),
                    array_lengths: &options.array_lengths,
                    repack_signatures: options.repack_signatures,
                };
                output.placements.clear();
                match format {
                    Format::Hlsl => dxshift_text::hlsl::write(job, &mut output.bytes),
                    _ => dxshift_text::glsl::write(job, options.glsl, &mut output.bytes, &mut output.placements),
                }
            }
            _ => {
                *output = Output { bytes: module.to_string().into_bytes(), ..Output::default() };
                Ok(())
            }
        }
    }
}
