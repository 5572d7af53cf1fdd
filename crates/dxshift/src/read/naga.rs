//! WGSL, SPIR-V and GLSL input, through naga.

use crate::input::Input;
use crate::target::Target;
use crate::{EntryPoint, Format, Model, Options, Reflection, Result};
use dxshift_ir::Builder;
use dxshift_naga::lift::{Job, Parsed, Source, Spaces};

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

pub(super) fn lift(
    source: Source,
    target: &Target,
    options: &Options,
    b: &mut Builder,
) -> Result<()> {
    let is_direct3d = target.is_direct3d();
    let is_dxil_6_8 = target.format == Format::Dxil && options.model >= Some(Model::new(6, 8));
    let job = Job {
        source,
        entry: options.entry.as_deref(),
        options: &options.naga,
        has_group_count: !is_direct3d,
        has_draw_bases: !is_direct3d || is_dxil_6_8,
        spaces: match target.profile {
            _ if target.format != Format::Dxbc => Spaces::Free,
            None => Spaces::Avoided,
            Some(profile) if profile.model < Model::new(5, 1) => Spaces::Lacking,
            Some(_) => Spaces::Free,
        },
    };
    dxshift_naga::lift::lift(job, b)
}

/// Describes the chosen entry point, or the first.
pub(crate) fn reflect(input: &Input, options: &Options, reflection: &mut Reflection) -> Result<()> {
    let parsed = parse(input, options)?;
    let mut b = Builder::default();
    let source = parsed.source();
    reflection.entry_points = source
        .entry_points()
        .map(|(name, stage)| EntryPoint { name: name.into(), stage })
        .collect();
    let entry = options.entry.as_deref().or(source.entry_points().next().map(|(name, _)| name));
    // An override that has no value yet changes nothing outside, unless it sizes a group.
    let mut naga = options.naga.clone();
    let module = source.module;
    if module.entry_points.iter().all(|entry| entry.workgroup_size_overrides.is_none()) {
        let open = module.overrides.iter().filter(|(_, it)| it.init.is_none());
        for key in open.filter_map(|(_, it)| it.id.map(|id| id.to_string()).or(it.name.clone())) {
            naga.overrides.entry(key).or_insert(1.0);
        }
    }
    dxshift_naga::lift::lift(
        Job {
            source,
            entry,
            options: &naga,
            has_group_count: false,
            has_draw_bases: true,
            spaces: Spaces::Free,
        },
        &mut b,
    )?;
    reflection.interface = b.finish_module().interface;
    Ok(())
}
