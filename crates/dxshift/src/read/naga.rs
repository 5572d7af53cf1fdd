//! WGSL, SPIR-V and GLSL input, through naga.

use super::Input;
use crate::{EntryPoint, Format, Options, Reflection, Result};
use dxshift_ir::Builder;
use dxshift_naga::lift::{DrawBases, Job, Parsed, Source};

/// Whether naga reads this format.
pub(crate) fn reads(format: Format) -> bool {
    matches!(format, Format::Wgsl | Format::Spirv | Format::Glsl)
}

pub(crate) fn parse(input: &Input, options: &Options) -> Result<Parsed> {
    match input.format {
        Format::Spirv => Parsed::spirv(input.bytes),
        Format::Glsl => Parsed::glsl(input.bytes, options.stage),
        _ => Parsed::wgsl(input.bytes),
    }
}

pub(crate) fn lift(source: Source, to: Format, options: &Options, b: &mut Builder) -> Result<()> {
    let has_group_count = !matches!(to, Format::Dxil | Format::Dxbc | Format::Hlsl);
    let draw_bases = match to {
        Format::Dxbc if options.bindings.parameters.contains_key(&crate::Parameter::FirstVertex) => {
            DrawBases::Parameters
        }
        Format::Dxbc => DrawBases::Buffer,
        _ => DrawBases::SystemValues,
    };
    dxshift_naga::lift::lift(
        Job { source, entry: options.entry.as_deref(), options: &options.naga, has_group_count, draw_bases },
        b,
    )
}

/// Describes the chosen entry point, or the first.
pub(super) fn reflect(input: &Input, options: &Options, reflection: &mut Reflection) -> Result<()> {
    let (parsed, mut b) = (parse(input, options)?, Builder::default());
    let source = parsed.source();
    reflection.entry_points =
        source.entry_points().map(|(name, stage)| EntryPoint { name: name.into(), stage }).collect();
    let entry = options.entry.as_deref().or(source.entry_points().next().map(|(name, _)| name));
    // An override that has no value yet changes nothing outside, unless it sizes a group.
    let (mut naga, module) = (options.naga.clone(), source.module);
    if module.entry_points.iter().all(|entry| entry.workgroup_size_overrides.is_none()) {
        let open = module.overrides.iter().filter(|(_, it)| it.init.is_none());
        for key in open.filter_map(|(_, it)| it.id.map(|id| id.to_string()).or(it.name.clone())) {
            naga.overrides.entry(key).or_insert(1.0);
        }
    }
    dxshift_naga::lift::lift(
        Job { source, entry, options: &naga, has_group_count: false, draw_bases: DrawBases::SystemValues },
        &mut b,
    )?;
    reflection.interface = b.finish_module().interface;
    Ok(())
}
