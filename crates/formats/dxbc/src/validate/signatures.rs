//! The signature parts, by themselves.

use crate::limits::MODEL_4_0_REGISTERS;
use dxshift_interface::limits::{DISTANCE_LANES, DISTANCE_REGISTERS, REGISTERS, STREAMS, TARGETS};
use dxshift_interface::packing::Occupancy;
use dxshift_interface::{
    ComponentType, Interface, Model, Result, Side, Stage, SystemValue, Varying, ensure,
};

pub(super) fn check(interface: &Interface) -> Result<()> {
    for &side in Side::ALL {
        let signature = interface.signature(side);
        let mut taken = Occupancy::default();
        for varying in signature {
            check_type(varying)?;
            let Some(register) = varying.register else { continue };
            ensure!(
                register < registers_of(interface, side),
                Invalid,
                "the {side} {varying} is past the registers"
            );
            let is_free = taken.claim(varying.stream, register, varying.mask);
            ensure!(is_free, Invalid, "the {side} {varying} overlaps another");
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
    use ComponentType::{Float32, Sint32, Uint32};
    let fits = match varying.system_value.and_then(SystemValue::shape) {
        Some((component, lanes)) => {
            varying.component == component && varying.mask.count_ones() == u32::from(lanes)
        }
        None if is_distance(varying) => varying.component == Float32,
        None => matches!(varying.component, Float32 | Sint32 | Uint32),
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
        if is_distance(varying) {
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

fn is_distance(varying: &Varying) -> bool {
    varying.system_value.is_some_and(SystemValue::is_distance)
}
