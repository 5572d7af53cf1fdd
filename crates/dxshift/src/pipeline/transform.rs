//! The passes between reading and writing. Each returns at once if it has nothing to do.

use crate::format::Format;
use crate::options::Options;
use crate::target::Target;
use dxshift_interface::{
    Bindings, FixedFunction, Interpolation, Model, Result, SystemValue, ensure,
};
use dxshift_ir::{Builder, Module, transform};

/// Runs the passes that the options ask for.
pub(super) fn as_asked(b: &mut Builder, mut module: Module, options: &Options) -> Result<Module> {
    // Capturing comes first, because it may need outputs that the next stage does not read.
    if !options.bindings.stream_output.entries.is_empty() {
        module = transform::capture(b, module, &options.bindings.stream_output)?;
    }
    // This may add varyings, which linking then has to match.
    if options.fixed_function != FixedFunction::default() {
        module = transform::fixed_function(b, module, &options.fixed_function)?;
    }
    if let Some(neighbour) = &options.link {
        // The neighbour gets the same state when it is translated.
        let mut neighbour = neighbour.clone();
        options.fixed_function.add_fog_varying(&mut neighbour);
        module = transform::link(b, module, &neighbour)?;
    }
    Ok(module)
}

/// Runs the passes that the target needs.
pub(super) fn for_target(
    b: &mut Builder,
    mut module: Module,
    target: &Target,
    options: &Options,
) -> Result<Module> {
    let format = target.format;
    if target.is_direct3d() {
        move_registers(&mut module, format, &options.bindings)?;
        move_position_to_centroid(&mut module);
    }
    if matches!(format, Format::Spirv | Format::Glsl | Format::Wgsl | Format::Msl) {
        module = transform::single_samples_as_plain(b, module)?;
        module = transform::emulate_centroid_position(b, module)?;
    }
    if matches!(format, Format::Wgsl | Format::Msl) {
        use SystemValue::*;
        let values = [VertexId, StartVertex, InstanceId, StartInstance, Position];
        module = transform::emulate_system_values(b, module, &values)?;
    }
    #[cfg(feature = "text")]
    if format == Format::Glsl && options.glsl != dxshift_text::glsl::Version::Vulkan {
        // `gl_VertexID` includes the base vertex. `gl_InstanceID` counts from 0, as in Direct3D.
        if options.glsl.has_base_vertex() {
            module = transform::complete_base_vertex(b, module)?;
        } else {
            let values = [SystemValue::VertexId, SystemValue::StartVertex];
            module = transform::emulate_system_values(b, module, &values)?;
        }
        module = transform::zero_unbound_textures(b, module)?;
    }
    Ok(module)
}

/// Section 16.9.3.2 of the Functional Specification allows a conservative depth only with a
/// position at the centroid. In a covered pixel that is the centre.
fn move_position_to_centroid(module: &mut Module) {
    if !module.interface.has_conservative_depth_at_centre() {
        return;
    }
    for input in &mut module.interface.inputs {
        if input.system_value == Some(SystemValue::Position) {
            input.interpolation = Interpolation::NoPerspectiveCentroid;
        }
    }
}

/// Applies the binding layer to a target that has registers itself.
fn move_registers(module: &mut Module, format: Format, bindings: &Bindings) -> Result<()> {
    if bindings.remap.is_empty() {
        return Ok(());
    }
    ensure!(
        module.linkage.is_none(),
        Options,
        "the registers of a shader with class linkage cannot move"
    );
    let is_fixed = format == Format::Hlsl && module.properties.has_constant_banks;
    let interface = &mut module.interface;
    for resource in interface.resources.iter_mut().filter(|resource| !resource.heap) {
        let old = resource.register;
        let new = bindings.resolve_register(interface.stage, old)?;
        ensure!(old == new || !is_fixed, Options, "in HLSL for Direct3D 9, {old} cannot move");
        let counter_moves = resource.counter && bindings.remaps(interface.stage, old.counter());
        ensure!(
            !counter_moves,
            Options,
            "in Direct3D the counter of {old} has no register of its own"
        );
        resource.register = new;
        // HLSL is written for the module's model, and only 5.1 has spaces and any number of slots.
        if format == Format::Hlsl && old != new && !new.fits_model_5_0(resource.count) {
            interface.model = interface.model.max(Model::new(5, 1));
        }
    }
    if format == Format::Hlsl && interface.has_view_in_target_slot() {
        interface.model = interface.model.max(Model::new(5, 1));
    }
    Ok(())
}
