//! Inputs and outputs. Inputs are loaded at the start, and outputs stored at the end.

use super::{Lift, Neighbour, Row, STAGES, Target};
use crate::declarations::{input, output};
use crate::{ALL_LANES, Semantic, Usage};
use dxshift_interface::{Result, Side, Stage, SystemValue, Varying, bail, lanes_of};
use dxshift_ir::{Lane, Op, Scalar, Value, VaryingId};

fn is(varying: &Varying, Semantic(usage, index): Semantic) -> bool {
    varying.index == index && varying.semantic == usage.name()
}

impl Lift<'_> {
    /// Settles the locations at which the other stage is met.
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
            if taken & (1 << location) != 0 && neighbour == Neighbour::Unknown {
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
            for semantic in Semantic::classic() {
                let location = semantic.location();
                if taken & (1 << location) == 0 {
                    signature.push(semantic.varying(location).with_used(ALL_LANES));
                }
            }
        }
        Ok(())
    }

    pub(super) fn load_inputs(&mut self) {
        for wire in &self.declarations.inputs {
            let mut value =
                self.b.load_varying(VaryingId::new(Side::Input, wire.element), Value::NONE);
            value = match wire.row {
                input::POSITION => {
                    // `vPos` is the pixel's corner, and the position its centre.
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
            for lane in lanes_of(wire.mask) {
                self.inputs[wire.row][lane] = row[lane];
            }
            // A `t` register holds its coordinates until its stage writes it.
            if let Some(stage) = wire.row.checked_sub(input::TEXTURE)
                && stage < STAGES
                && self.version.has_texture_stages()
            {
                self.b.write(self.textures.offset(4 * stage), value);
            }
        }
    }

    pub(super) fn store_outputs(&mut self) {
        if self.version.is_pixel_one() {
            // There, the colour is what `r0` holds at the end.
            let colour = self.floats(self.variable_row(self.temps, 0), ALL_LANES);
            let colour = self.b.unary(Op::Saturate, colour);
            self.b.write(self.outputs, colour);
        }
        for element in 0..self.b.module.interface.outputs.len() {
            let value = self.output_value(element);
            self.b.store_varying(VaryingId::new(Side::Output, element), 0, value, Value::NONE);
        }
    }

    fn output_value(&mut self, element: usize) -> Value {
        let mut row = self.unwritten(element);
        let output = &self.b.module.interface.outputs[element];
        let is_scalar = output.lanes() == 1;
        let mut saturates = output.system_value == Some(SystemValue::Depth);
        for wire in self.declarations.outputs.iter().filter(|wire| wire.element == element) {
            let written = self.variable_row(self.outputs, wire.row);
            for lane in lanes_of(wire.mask) {
                row[lane] = written[lane];
            }
            if is_scalar && let Some(lane) = lanes_of(wire.mask).next() {
                row[0] = written[lane];
            }
            // Before model 3, a vertex's colours are limited to 0..=1.
            saturates |=
                self.version.major < 3 && (output::COLOUR..output::POSITION).contains(&wire.row);
        }
        let value = self.floats(row, if is_scalar { 1 } else { ALL_LANES });
        if saturates { self.b.unary(Op::Saturate, value) } else { value }
    }

    /// What the lanes of an output hold that the shader does not write.
    fn unwritten(&mut self, element: usize) -> Row {
        let outputs = &self.b.module.interface.outputs;
        let varying = &outputs[element];
        let zero = Lane::UNDEFINED;
        if varying.semantic == Usage::Colour.name() {
            let is_diffuse = varying.index == 0;
            let one = self.number(1.0);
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
