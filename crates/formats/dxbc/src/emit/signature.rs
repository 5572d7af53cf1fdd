//! Signatures as DXBC wants them. An element that has a register keeps it, if the profile has that
//! register.

use super::varyings::system_file;
use crate::limits::MODEL_4_0_REGISTERS;
use dxshift_container::Tag;
use dxshift_container::signature::{self, Form};
use dxshift_interface::limits::REGISTERS;
use dxshift_interface::packing::spare_register;
use dxshift_interface::system_values::Reading;
use dxshift_interface::{
    Interface, Interpolation, Model, Name, Profile, Result, Side, Stage, SystemValue, Varying,
    bail, ensure,
};
use dxshift_ir::Module;

/// A copy of the module's signatures, with their elements in the same places.
pub(super) struct Signatures {
    pub interface: Interface,
    /// Whether the elements are in the order in which a part lists them.
    is_in_order: bool,
}

fn interpolation(varying: &Varying) -> Interpolation {
    let is_idle_sample_index =
        varying.system_value == Some(SystemValue::SampleIndex) && varying.used == 0;
    match varying.interpolation {
        // A sample's number that nothing reads must not make the shader run for each sample.
        Interpolation::Undefined if is_idle_sample_index => Interpolation::Undefined,
        _ if !varying.component.is_float() => Interpolation::Constant,
        mode if varying.system_value == Some(SystemValue::Position) => mode.without_perspective(),
        Interpolation::Undefined => Interpolation::Linear,
        mode => mode,
    }
}

impl Signatures {
    pub fn arrange(module: &Module, profile: Option<Profile>) -> Result<Self> {
        let source = &module.interface;
        let is_packed = module.properties.has_dxbc_signatures;
        let stage = source.stage;
        let mut interface =
            Interface::default().with_stage(stage).with_execution(source.execution.clone());
        let is_model_4_0 = profile.is_some_and(|profile| profile.model == Model::new(4, 0));
        let registers = if is_model_4_0 { MODEL_4_0_REGISTERS } else { REGISTERS as u32 };
        for &side in Side::ALL {
            let mut elements = source.signature(side).to_vec();
            for index in 0..elements.len() {
                let element = &mut elements[index];
                let bits = element.component.bits();
                ensure!(
                    bits == 32,
                    Unsupported,
                    "Shader Model 5 has no {bits}-bit varyings, such as {element}"
                );
                // Direct3D 10 has no size of points, so it becomes a plain element.
                if element.system_value == Some(SystemValue::PointSize) {
                    element.system_value = None;
                    element.semantic = Name::const_new("PSIZE");
                }
                element.interpolation = interpolation(element);
                // Selection and the survey fill this in from the code that is left.
                element.used = 0;
                let reading = match element.system_value {
                    Some(value) => Reading::of(stage, side, value),
                    None => Some(Reading::Plain),
                };
                if !matches!(reading, Some(Reading::Plain | Reading::InRegister)) {
                    element.register = None;
                    continue;
                }
                let may_move = !is_packed && element.system_value.is_some();
                if element.register.is_some_and(|register| register < registers || !may_move) {
                    continue;
                }
                let Some(register) = spare_register(&elements, &elements[index], registers) else {
                    bail!(Unsupported, "no {side} register is left for {}", elements[index]);
                };
                elements[index].register = Some(register);
            }
            if let Some(last) =
                elements.iter().find(|element| element.register >= Some(REGISTERS as u32))
            {
                bail!(Unsupported, "{last} is past Shader Model 5's {REGISTERS} {side} registers");
            }
            *interface.signature_mut(side) = elements;
        }
        Ok(Self { interface, is_in_order: is_packed })
    }

    pub fn part(&self, side: Side, profile: Profile) -> (Tag, Vec<u8>) {
        let stage = self.interface.stage;
        let is_listed = |element: &&Varying| match element.system_value {
            _ if element.register.is_some() => true,
            Some(SystemValue::PrimitiveId) => stage == Stage::Geometry,
            value => {
                side == Side::Output
                    && value.is_some_and(|value| system_file(value, true).is_some())
            }
        };
        let mut listed = Interface::default().with_stage(stage).with_model(profile.model);
        listed.execution.domain = self.interface.execution.domain;
        let elements = listed.signature_mut(side);
        elements.extend(self.interface.signature(side).iter().filter(is_listed).cloned());
        if !self.is_in_order {
            elements.sort_by_key(|element| {
                (element.stream, element.register.unwrap_or(u32::MAX), element.mask)
            });
        }
        let form = Form::of(&listed, side);
        (form.tag(side), signature::write(listed.signature(side), &listed, side, form))
    }
}
