//! Signatures as DXBC wants them. An element that has a register keeps it, if the profile has that register.

use super::varyings::system_file;
use dxshift_container::Tag;
use dxshift_container::signature::{self, Form};
use dxshift_interface::{
    Interface, Interpolation, Model, Name, Profile, Result, Side, Stage, SystemValue, Varying, bail, ensure,
};
use dxshift_ir::Scalar;

/// A copy of the module's signatures, with their elements in the same places.
pub(super) struct Signatures {
    pub interface: Interface,
}

/// Whether a system value passes through a register of this signature.
fn takes_register(stage: Stage, side: Side, value: SystemValue) -> bool {
    use SystemValue::*;
    match value {
        PrimitiveId | IsFrontFace => {
            matches!((stage, side), (Stage::Pixel, Side::Input) | (Stage::Geometry, Side::Output))
        }
        _ => value <= InsideTessFactor || value == Target,
    }
}

/// Stages are translated apart and must agree, so each system value has a register of its own choice,
/// counted from the last.
fn preferred_register(value: Option<SystemValue>, registers: u32) -> u32 {
    registers
        - match value {
            Some(SystemValue::Position) => 1,
            Some(SystemValue::IsFrontFace) => 3,
            _ => 4,
        }
}

fn interpolation(varying: &Varying) -> Interpolation {
    use Interpolation::*;
    match (varying.interpolation, varying.system_value == Some(SystemValue::Position)) {
        _ if !varying.component.is_float() => Constant,
        (LinearCentroid, true) => NoPerspectiveCentroid,
        (LinearSample, true) => NoPerspectiveSample,
        (Undefined | Constant | Linear, true) => NoPerspective,
        (Undefined, false) => Linear,
        (mode, _) => mode,
    }
}

impl Signatures {
    pub fn arrange(source: &Interface, profile: Option<Profile>) -> Result<Self> {
        let (stage, model, execution) = (source.stage, source.model, source.execution.clone());
        let mut interface = Interface { stage, model, execution, ..Interface::default() };
        let registers = if profile.is_some_and(|profile| profile.model == Model::new(4, 0)) { 16 } else { 32 };
        for &side in Side::ALL {
            let mut elements = source.signature(side).to_vec();
            for index in 0..elements.len() {
                let element = &mut elements[index];
                let bits = Scalar::from(element.component).bits();
                ensure!(bits == 32, Unsupported, "Shader Model 5 has no {bits}-bit varyings, such as {element}");
                if element.system_value == Some(SystemValue::PointSize) {
                    (element.system_value, element.semantic) = (None, Name::const_new("PSIZE"));
                }
                (element.used, element.interpolation) = (0, interpolation(element));
                let value = element.system_value;
                if value.is_some_and(|value| !takes_register(stage, side, value)) {
                    element.register = None;
                    continue;
                }
                let (stream, is_foreign) = (element.stream, !matches!(model.major, 4 | 5));
                let wanted = match element.register {
                    None if value == Some(SystemValue::Target) => element.index,
                    None => preferred_register(value, registers),
                    Some(register) if is_foreign && value.is_some() && register >= registers => register % registers,
                    Some(_) => continue,
                };
                let is_free =
                    |register: &u32| elements.iter().all(|it| (it.register, it.stream) != (Some(*register), stream));
                let Some(register) = (0..=wanted).rev().chain(wanted..registers).find(is_free) else {
                    bail!(Unsupported, "no {side} register is left for {}", elements[index]);
                };
                elements[index].register = Some(register);
            }
            if let Some(last) = elements.iter().find(|element| element.register >= Some(32)) {
                bail!(Unsupported, "{last} is past Shader Model 5's 32 {side} registers");
            }
            *interface.signature_mut(side) = elements;
        }
        Ok(Self { interface })
    }

    pub fn part(&self, side: Side, profile: Profile) -> (Tag, Vec<u8>) {
        let (stage, is_foreign) = (self.interface.stage, !matches!(self.interface.model.major, 4 | 5));
        let is_listed = |element: &&Varying| match element.system_value {
            _ if element.register.is_some() => true,
            Some(SystemValue::PrimitiveId) => stage == Stage::Geometry,
            value => side == Side::Output && value.is_some_and(|value| system_file(value, true).is_some()),
        };
        let mut listed = Interface { stage, model: profile.model, ..Interface::default() };
        listed.execution.domain = self.interface.execution.domain;
        let elements = listed.signature_mut(side);
        elements.extend(self.interface.signature(side).iter().filter(is_listed).cloned());
        if is_foreign {
            elements.sort_by_key(|element| (element.stream, element.register.unwrap_or(u32::MAX), element.mask));
        }
        let form = Form::of(&listed, side);
        (form.tag(side), signature::write(listed.signature(side), &listed, side, form))
    }
}
