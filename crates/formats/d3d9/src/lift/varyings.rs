//! Inputs and outputs. Inputs are loaded at the start, and outputs stored at the end.

use super::{Lift, Neighbour, Row, Target};
use crate::declarations::{input, output};
use crate::{Semantic, Usage};
use dxshift_interface::{Result, Side, Stage, SystemValue, Varying, bail, lanes_of};
use dxshift_ir::{Lane, Op, Scalar, Value, VaryingId};

fn is(varying: &Varying, Semantic(usage, index): Semantic) -> bool {
    varying.index == index && varying.semantic == usage.name()
}

impl Lift<'_> {
    pub(super) fn meet(
        &mut self,
        Target { neighbour, has_few_locations, .. }: Target,
    ) -> Result<()> {
        let side = if self.version.stage == Stage::Vertex { Side::Output } else { Side::Input };
        let signature = self.b.module.interface.signature_mut(side);
        let mut taken = 0_u32;
        let is_crowded = has_few_locations && neighbour == Neighbour::Unknown;
        for varying in signature.iter_mut() {
            let Some(mut location) = varying.register else { continue };
            if is_crowded && let Some(usage) = Usage::from_name(&varying.semantic) {
                location = Semantic(usage, varying.index).low_location();
                varying.register = Some(location);
            }
            if taken & 1 << location != 0 && neighbour == Neighbour::Unknown {
                let advice =
                    if is_crowded { "give --link, or --wide-locations" } else { "give --link" };
                bail!(
                    Unsupported,
                    "{varying} shares its default location with another {side}; {advice}"
                );
            }
            taken |= 1 << location;
        }
        if side == Side::Output && neighbour != Neighbour::BySemantic {
            let missing =
                Semantic::classic().filter(|semantic| taken & 1 << semantic.location() == 0);
            signature.extend(
                missing.map(|semantic| semantic.varying(semantic.location()).with_used(15)),
            );
        }
        Ok(())
    }

    pub(super) fn load_inputs(&mut self) {
        for wire in &self.declarations.inputs {
            let mut value =
                self.b.load_varying(VaryingId::new(Side::Input, wire.element), Value::NONE);
            value = match wire.row {
                input::POSITION => {
                    let half = 0.5_f32.to_bits().into();
                    let centre = self.b.constants(Scalar::F32, &[half, half, 0, 0]);
                    self.b.binary(Op::FSub, value, centre)
                }
                input::FACE => {
                    let is_front = self.b.reinterpret(value, Scalar::Bool);
                    self.choose(is_front, 1.0, -1.0)
                }
                ..input::TEXTURE if self.version.is_pixel_one() => {
                    self.b.unary(Op::Saturate, value)
                }
                _ => value,
            };
            let row = self.row_of(value);
            lanes_of(wire.mask).for_each(|lane| self.inputs[wire.row][lane] = row[lane]);
            if let Some(stage) = wire.row.checked_sub(input::TEXTURE).filter(|&stage| stage < 8)
                && self.version.has_texture_stages()
            {
                self.b.write(self.textures.offset(4 * stage), value);
            }
        }
    }

    pub(super) fn store_outputs(&mut self) {
        if self.version.is_pixel_one() {
            let colour = self.floats(self.variable_row(self.temps, 0), 15);
            let colour = self.b.unary(Op::Saturate, colour);
            self.b.write(self.outputs, colour);
        }
        for element in 0..self.b.module.interface.outputs.len() {
            let value = self.output_value(element);
            self.b.store_varying(VaryingId::new(Side::Output, element), 0, value, Value::NONE);
        }
    }

    fn output_value(&mut self, element: usize) -> Value {
        let (mut row, is_scalar) =
            (self.unwritten(element), self.b.module.interface.outputs[element].lanes() == 1);
        let mut saturates =
            self.b.module.interface.outputs[element].system_value == Some(SystemValue::Depth);
        for wire in self.declarations.outputs.iter().filter(|wire| wire.element == element) {
            let written = self.variable_row(self.outputs, wire.row);
            lanes_of(wire.mask).for_each(|lane| row[lane] = written[lane]);
            row[0] = lanes_of(wire.mask)
                .next()
                .filter(|_| is_scalar)
                .map_or(row[0], |lane| written[lane]);
            saturates |=
                self.version.major < 3 && (output::COLOUR..output::POSITION).contains(&wire.row);
        }
        let value = self.floats(row, if is_scalar { 1 } else { 15 });
        if saturates { self.b.unary(Op::Saturate, value) } else { value }
    }

    /// What the lanes of an output hold that the shader does not write.
    fn unwritten(&mut self, element: usize) -> Row {
        let outputs = &self.b.module.interface.outputs;
        let (varying, zero) = (&outputs[element], Lane::UNDEFINED);
        if varying.semantic == Usage::Colour.name() {
            let (is_diffuse, one) = (varying.index == 0, self.number(1.0));
            return if is_diffuse { [one; 4] } else { [zero, zero, zero, one] };
        }
        if !is(varying, Semantic(Usage::Fog, 0)) {
            return [zero; 4];
        }
        // The fixed pipeline keeps the fog factor in the specular colour's alpha.
        let specular = outputs.iter().position(|output| is(output, Semantic(Usage::Colour, 1)));
        let factor = match specular.map(|specular| self.output_value(specular)) {
            Some(colour) => self.b.lane(colour, 3),
            None => self.number(1.0),
        };
        [factor, zero, zero, zero]
    }
}
