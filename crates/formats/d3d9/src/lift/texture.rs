//! Sampling and `texkill`.

use super::{Lift, Row};
use crate::declarations::input_row;
use crate::encode::{BIAS, PROJECT};
use crate::{COLOUR, File, Instruction, Opcode, Sampler, first_lanes};
use dxshift_interface::{Result, ensure};
use dxshift_ir::{Flags, Inst, Op, TextureOperands, Type, Value};

impl Lift<'_> {
    pub(super) fn sampler_state(&self, number: u16) -> Sampler {
        self.options.samplers.get(&number.into()).copied().unwrap_or_default()
    }

    /// Divides the first three lanes by the fourth.
    pub(super) fn project(&mut self, position: Row) -> Row {
        let dividend = self.floats(position, 0b0111);
        let divisor = self.floats(position, 0b1000);
        let quotient = self.divide(dividend, divisor);
        self.row_of(quotient)
    }

    /// `access` holds the level, or gradients of three lanes.
    pub(super) fn sample(
        &mut self,
        op: Op,
        number: u16,
        position: Row,
        mut access: TextureOperands,
    ) -> Row {
        let Some(texture) = self.declarations.textures[usize::from(number)] else {
            return [0.0, 0.0, 0.0, 1.0].map(|number| self.number(number));
        };
        access.texture = self.b.handle(texture, Value::NONE, false);
        access.sampler = self.b.handle(texture + 1, Value::NONE, false);
        let lanes = self.b.resource(access.texture).kind.dimensions();
        access.coordinate = self.floats(position, first_lanes(lanes));
        if op == Op::SampleGradient {
            access.set_gradients(
                access.gradients().map(|gradient| self.b.swizzle(gradient, 0..lanes)),
            );
        }
        if self.b.resource(access.sampler).comparison {
            // The depth formats of Direct3D 9 are normalized, but a float format may stand in for
            // them.
            let reference = self.floats(position, 1 << lanes);
            access.reference = self.b.unary(Op::Saturate, reference);
        }
        let texel = self.b.texture(op, Flags::empty(), 0, &access);
        self.row_of(texel)
    }

    /// `texld` and its kin from Shader Model 2 on.
    pub(super) fn load_texture(&mut self, instruction: &Instruction) -> Result<()> {
        let [coordinate, sampler, along_x, along_y] = instruction.sources;
        ensure!(
            sampler.file == File::Sampler,
            Invalid,
            "{}{} is not a sampler",
            sampler.file,
            sampler.number
        );
        let mut position = self.source_row(coordinate)?;
        let mut access = TextureOperands::default();
        match (instruction.opcode, instruction.controls()) {
            (Opcode::TexLdD, _) => {
                access.set_gradients([self.source(along_x, 0b0111)?, self.source(along_y, 0b0111)?])
            }
            (Opcode::TexLdL, _) | (_, BIAS) => access.level = self.floats(position, 0b1000),
            (_, PROJECT) => position = self.project(position),
            _ => {}
        }
        let op = match instruction.opcode {
            Opcode::TexLdD => Op::SampleGradient,
            Opcode::TexLdL => Op::SampleLevel,
            _ => Op::Sample,
        };
        let texel = self.sample(op, sampler.number, position, access);
        // The sampler's swizzle picks the channels of the result.
        self.write_row(instruction, std::array::from_fn(|position| texel[sampler.lane(position)]))
    }

    pub(super) fn kill(&mut self, instruction: &Instruction) -> Result<()> {
        let operand = instruction.destination;
        // Before ps_1_4 it tests the coordinates, and not what the register holds by now.
        let row = if operand.file == File::Texture {
            self.inputs[input_row(self.version, operand)?]
        } else {
            self.row(operand)?
        };
        let mask = if self.version.major == 1 { COLOUR } else { operand.mask() };
        if mask == 0 {
            return Ok(());
        }
        let tested = self.floats(row, mask);
        let mut is_negative = self.b.binary_float(Op::FLt, tested, 0.0);
        if instruction.is_predicated() {
            let holds = self.condition(instruction.predicate, mask)?;
            let holds = self.b.broadcast(holds, mask.count_ones() as usize);
            is_negative = self.b.binary(Op::And, is_negative, holds);
        }
        let kills = self.b.unary(Op::Any, is_negative);
        if self.b.code().splat_bits(kills) != Some(0) {
            self.b.emit(Inst::new(Op::Discard, Type::VOID, [kills]));
        }
        Ok(())
    }
}
