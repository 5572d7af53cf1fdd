//! The texture instructions of `ps_1_x`, in which the destination's number picks the stage.

use super::{Lift, Row, STAGES};
use crate::declarations::{input, output};
use crate::{ALL_LANES, COLOUR, Instruction, Opcode, Operand};
use dxshift_interface::{Parameter, Result, bail, ensure, error};
use dxshift_ir::{Lane, Op, Value};

impl Lift<'_> {
    pub(super) fn stage_operation(&mut self, instruction: &Instruction) -> Result<()> {
        use Opcode::*;
        let Instruction { opcode, sources: [first, second, ..], .. } = *instruction;
        let stage = usize::from(instruction.destination.number);
        ensure!(stage < STAGES, Invalid, "there is no texture stage {stage}");
        let has_source = opcode.sources(self.version) > 0;
        let source = if has_source { self.source_row(first)? } else { Row::default() };
        let zero = Lane::UNDEFINED;
        let position = match opcode {
            TexCoord if has_source => return self.write_row(instruction, source),
            TexCoord => {
                let value = self.floats(self.coordinates(stage), COLOUR);
                let value = self.b.unary(Op::Saturate, value);
                return self.write_opaque(instruction, value);
            }
            Tex if has_source => source,
            Tex => self.projected_coordinates(stage),
            TexReg2Ar => [source[3], source[0], zero, zero],
            TexReg2Gb => [source[1], source[2], zero, zero],
            TexReg2Rgb => [source[0], source[1], source[2], zero],
            TexBem | TexBemL => {
                let coordinates = self.projected_coordinates(stage);
                self.bump(stage, coordinates, source)?
            }
            Bem => {
                let slope = self.source_row(second)?;
                let moved = self.bump(stage, source, slope)?;
                return self.write_row(instruction, moved);
            }
            TexDepth => {
                let row = self.row(instruction.destination)?;
                self.write_depth(row);
                return Ok(());
            }
            TexM3x2Pad | TexM3x3Pad => {
                self.pads[stage] = self.matrix_product(instruction, source, 1)?;
                return Ok(());
            }
            TexDp3 => {
                let dot = self.matrix_product(instruction, source, 1)?;
                return self.write(instruction, dot);
            }
            TexDp3Tex => {
                let dot = self.matrix_product(instruction, source, 1)?;
                [self.b.lane(dot, 0), zero, zero, zero]
            }
            TexM3x2Tex | TexM3x2Depth => {
                let product = self.matrix_product(instruction, source, 2)?;
                let [u, v, ..] = self.row_of(product);
                if opcode == TexM3x2Depth {
                    self.write_depth([u, v, zero, zero]);
                    return Ok(());
                }
                [u, v, zero, zero]
            }
            _ => {
                let normal = self.matrix_product(instruction, source, 3)?;
                let eye = match opcode {
                    TexM3x3 => return self.write_opaque(instruction, normal),
                    TexM3x3Spec => self.source(second, COLOUR)?,
                    TexM3x3VSpec => {
                        // The eye is in the `w` of the three rows. There are two stages before this
                        // one, or the product had failed.
                        let eye = [2, 1, 0, 0].map(|back| self.coordinates(stage - back)[3]);
                        self.floats(eye, COLOUR)
                    }
                    _ => Value::NONE,
                };
                let direction = if eye.is_some() { self.reflect(eye, normal) } else { normal };
                self.row_of(direction)
            }
        };
        let mut texel = self.sample(Op::Sample, stage as u16, position, Default::default());
        if opcode == TexBemL {
            texel = self.apply_luminance(stage, texel, source)?;
        }
        self.write_row(instruction, texel)
    }

    /// All four positions of a source.
    pub(super) fn source_row(&mut self, source: Operand) -> Result<Row> {
        let value = self.source(source, ALL_LANES)?;
        Ok(self.row_of(value))
    }

    fn coordinates(&self, stage: usize) -> Row {
        self.inputs[input::TEXTURE + stage]
    }

    fn projected_coordinates(&mut self, stage: usize) -> Row {
        let coordinates = self.coordinates(stage);
        if self.sampler_state(stage as u16).projected {
            self.project(coordinates)
        } else {
            coordinates
        }
    }

    /// Writes three lanes and an alpha of 1.
    fn write_opaque(&mut self, instruction: &Instruction, colour: Value) -> Result<()> {
        let mut row = self.row_of(colour);
        row[3] = self.number(1.0);
        self.write_row(instruction, row)
    }

    fn write_depth(&mut self, row: Row) {
        let z = self.floats(row, 0b01);
        let w = self.floats(row, 0b10);
        let depth = self.quotient_or_one(z, w);
        self.b.write(self.outputs.offset(4 * output::DEPTH), depth);
    }

    /// The dot products of the last `rows` stages: those of the pads, and this instruction's own.
    fn matrix_product(
        &mut self,
        instruction: &Instruction,
        source: Row,
        rows: usize,
    ) -> Result<Value> {
        let stage = usize::from(instruction.destination.number);
        let coordinates = self.floats(self.coordinates(stage), COLOUR);
        let vector = self.floats(source, COLOUR);
        let mut dots = self.pads;
        dots[stage] = self.dot(coordinates, vector);
        let dots = (stage + 1).checked_sub(rows).map(|first| &dots[first..=stage]);
        match dots {
            Some(dots) if dots.iter().all(|dot| dot.is_some()) => Ok(self.b.concatenate(dots)),
            _ => bail!(Invalid, "{} lacks a pad before it", instruction.opcode),
        }
    }

    /// `2 (N.E / N.N) N - E`.
    fn reflect(&mut self, eye: Value, normal: Value) -> Value {
        let along = self.dot(normal, eye);
        let square = self.dot(normal, normal);
        let ratio = self.b.binary(Op::FDiv, along, square);
        let twice = self.b.binary(Op::FAdd, ratio, ratio);
        let twice = self.b.broadcast(twice, 3);
        let scaled = self.multiply(twice, normal);
        self.b.binary(Op::FSub, scaled, eye)
    }

    fn stage_parameter(&mut self, parameters: &[Parameter], stage: usize) -> Result<Value> {
        let parameter = parameters
            .get(stage)
            .ok_or_else(|| error!(Invalid, "stage {stage} has no bump mapping"))?;
        Ok(self.b.parameter(*parameter))
    }

    /// Moves a position by the stage's matrix times the slope.
    fn bump(&mut self, stage: usize, mut position: Row, slope: Row) -> Result<Row> {
        let matrix = self.stage_parameter(&Parameter::BUMP_MATRICES, stage)?;
        let mut moved = self.floats(position, 0b0011);
        for (row, lane) in slope.into_iter().take(2).enumerate() {
            let factors = self.b.swizzle(matrix, [2 * row, 2 * row + 1]);
            let amount = self.floats([lane; 4], 0b0011);
            moved = self.multiply_add(factors, amount, moved);
        }
        position[..2].copy_from_slice(&self.row_of(moved)[..2]);
        Ok(position)
    }

    fn apply_luminance(&mut self, stage: usize, texel: Row, slope: Row) -> Result<Row> {
        let state = self.stage_parameter(&Parameter::BUMP_LUMINANCES, stage)?;
        let blue = self.floats(slope, 0b0100);
        let scale = self.b.extract(state, 0);
        let offset = self.b.extract(state, 1);
        let luminance = self.multiply_add(blue, scale, offset);
        let texel = self.floats(texel, ALL_LANES);
        let luminance = self.b.broadcast(luminance, 4);
        let lit = self.multiply(texel, luminance);
        Ok(self.row_of(lit))
    }
}
