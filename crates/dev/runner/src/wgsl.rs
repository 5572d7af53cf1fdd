//! The way through WGSL, which has groups and locations where the tests have registers and
//! semantics.

use crate::Shader;
use crate::script::{Key, Kind, Number, Resource, State};
use anyhow::{Context, Result};
use dxshift::{Format, Interface, Options, RegisterClass, Side, TexelFormat};
use std::collections::BTreeMap;

/// States what only the application knows: the formats of its views, and the draw's bases.
fn describe(
    options: &mut Options,
    interface: &Interface,
    state: &State,
    bound: &BTreeMap<Key, Resource>,
) -> Result<()> {
    for resource in interface.resources.iter().filter(|resource| resource.kind.has_texels()) {
        let kind = if resource.register.class == RegisterClass::ShaderResource {
            Kind::ReadOnly
        } else {
            Kind::Writable
        };
        let Some(format) =
            bound.get(&Key { kind, slot: resource.register.index }).map(|view| view.format)
        else {
            continue;
        };
        let lanes = ["r", "rg", "", "rgba"][format.lanes as usize - 1];
        let number = &TexelFormat::single(resource.component).name()[1..];
        options.bindings.formats.insert(resource.register, format!("{lanes}{number}").parse()?);
        if format.number == Number::Depth {
            options.naga_output.depth_textures.extend([resource.register]);
        }
    }
    crate::translate::set_draw_bases(options, state);
    Ok(())
}

/// Translates to WGSL and on to SPIR-V, and traces each placement back to the bytecode's interface.
pub(crate) fn round_trip(
    code: &[u8],
    interface: &Interface,
    mut options: Options,
    state: &State,
    bound: &BTreeMap<Key, Resource>,
) -> Result<Shader> {
    // The tests read past the declared size, as games do, and bind 64 KiB.
    options.naga_output.declared_buffer_sizes = false;
    describe(&mut options, interface, state, bound)?;
    let wgsl = dxshift::translate(code, Format::Wgsl, &options)?;

    let mut back = Options::default();
    back.from = Some(Format::Wgsl);
    back.bindings.dual_source_blending = state.dual_source;
    for placement in &wgsl.placements.descriptors {
        let target =
            dxshift::naga::BindTarget { register: placement.slot.binding, ..Default::default() };
        back.naga.binding_map.insert((placement.slot.set, placement.slot.binding), target);
    }
    // Whatever goes wrong from here on is a fault, and no missing feature.
    let mut output = dxshift::translate(&wgsl.bytes, Format::Spirv, &back)
        .map_err(|error| anyhow::anyhow!("{error}"))?;
    for placement in &mut output.placements.descriptors {
        let original = wgsl
            .placements
            .descriptors
            .iter()
            .find(|at| at.slot.binding == placement.register.index);
        placement.register = original.context("a binding has no register")?.register;
    }
    output.placements.varyings =
        wgsl.placements.varyings.into_iter().filter(|at| at.side == Side::Input).collect();
    Ok(Shader { interface: interface.clone(), output })
}
