//! The signature parts, by themselves.

use crate::ALL_LANES;
use crate::limits::MODEL_4_0_REGISTERS;
use dxshift_interface::limits::{REGISTERS, STREAMS, TARGETS};
use dxshift_interface::{
    ComponentType, Interface, Model, Result, Side, Stage, SystemValue, Varying, ensure,
};

/// Clip and cull distances together.
const DISTANCE_LANES: usize = 8;
const DISTANCE_REGISTERS: usize = 2;

pub(super) fn check(interface: &Interface) -> Result<()> {
    for &side in Side::ALL {
        let signature = interface.signature(side);
        for (position, varying) in signature.iter().enumerate() {
            check_type(varying)?;
            let Some(register) = varying.register else { continue };
            ensure!(
                register < registers_of(interface, side),
                Invalid,
                "the {side} {varying} is past the registers"
            );
            let overlaps = |other: &Varying| {
                other.stream == varying.stream
                    && other.register == varying.register
                    && other.mask & varying.mask != 0
            };
            ensure!(
                !signature[..position].iter().any(overlaps),
                Invalid,
                "the {side} {varying} overlaps another"
            );
        }
        for stream in 0..STREAMS as u8 {
            check_distances(signature, stream)?;
        }
    }
    Ok(())
}

fn registers_of(interface: &Interface, side: Side) -> u32 {
    let is_model_4_0 = interface.model == Model::new(4, 0);
    match (interface.stage, side) {
        (Stage::Pixel, Side::Output) => TARGETS,
        (Stage::Vertex, _) | (Stage::Geometry, Side::Input) if is_model_4_0 => MODEL_4_0_REGISTERS,
        _ => REGISTERS as u32,
    }
}

fn check_type(varying: &Varying) -> Result<()> {
    use SystemValue::*;
    let is_float = varying.component == ComponentType::Float32;
    let is_scalar = varying.mask.count_ones() == 1;
    let fits = match varying.system_value {
        Some(Position) => is_float && varying.mask == ALL_LANES,
        Some(ClipDistance | CullDistance) => is_float,
        Some(Depth | DepthGreaterEqual | DepthLessEqual | TessFactor | InsideTessFactor) => {
            is_float && is_scalar
        }
        Some(
            RenderTargetArrayIndex
            | ViewportArrayIndex
            | VertexId
            | PrimitiveId
            | InstanceId
            | IsFrontFace,
        )
        | Some(SampleIndex | Coverage | StencilRef) => {
            varying.component == ComponentType::Uint32 && is_scalar
        }
        _ => matches!(
            varying.component,
            ComponentType::Float32 | ComponentType::Sint32 | ComponentType::Uint32
        ),
    };
    ensure!(
        fits,
        Invalid,
        "{varying} cannot be {} lanes of {}",
        varying.lanes(),
        varying.component
    );
    Ok(())
}

fn check_distances(signature: &[Varying], stream: u8) -> Result<()> {
    let mut lanes = 0;
    let mut registers = Vec::new();
    for varying in signature.iter().filter(|varying| varying.stream == stream) {
        if matches!(
            varying.system_value,
            Some(SystemValue::ClipDistance | SystemValue::CullDistance)
        ) {
            lanes += varying.lanes();
            if !registers.contains(&varying.register) {
                registers.push(varying.register);
            }
        }
    }
    let fits = lanes <= DISTANCE_LANES && registers.len() <= DISTANCE_REGISTERS;
    ensure!(
        fits,
        Invalid,
        "clip and cull distances take {lanes} lanes of {} registers",
        registers.len()
    );
    Ok(())
}
