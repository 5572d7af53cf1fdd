//! Input and output registers, and the elements of the signatures that they hold.

use super::Declarations;
use crate::operand::special;
use crate::semantic::{COLOURS, COORDINATES};
use crate::{ALL_LANES, Dimension, File, Instruction, Operand, Semantic, Usage, Version, token};
use dxshift_interface::{
    Interface, Interpolation, Result, Stage, SystemValue, Varying, bail, ensure, error,
};

/// All inputs as one list of rows: the `v` registers, then these.
pub(crate) mod input {
    pub const TEXTURE: usize = 17;
    pub const POSITION: usize = TEXTURE + super::COORDINATES as usize;
    pub const FACE: usize = POSITION + 1;
    pub const ROWS: usize = FACE + 1;
}

/// All outputs as one list of rows: the `o`, `oT` or `oC` registers, then these.
pub(crate) mod output {
    pub const DEPTH: usize = 4;
    pub const COLOUR: usize = super::COORDINATES as usize;
    pub const POSITION: usize = COLOUR + super::COLOURS as usize;
    pub const FOG: usize = POSITION + 1;
    pub const POINT_SIZE: usize = FOG + 1;
    pub const ROWS: usize = 16;
}

/// Lanes of a row that belong to an element of a signature.
#[derive(Clone, Copy)]
pub(crate) struct Wire {
    pub row: usize,
    pub mask: u8,
    pub element: usize,
}

/// The row of an input register.
#[inline]
pub(crate) fn input_row(version: Version, operand: Operand) -> Result<usize> {
    let is_pixel = version.stage == Stage::Pixel;
    let is_classic = version.major < 3;
    let number = usize::from(operand.number);
    // Before model 3, a pixel shader's `v` registers are its colours.
    let registers = if is_pixel && is_classic { COLOURS as usize } else { input::TEXTURE };
    Ok(match operand.file {
        File::Input if number < registers => number,
        File::Texture if is_classic && input::TEXTURE + number < input::POSITION => {
            input::TEXTURE + number
        }
        File::Pixel if is_pixel && input::POSITION + number <= input::FACE => {
            input::POSITION + number
        }
        file => bail!(Invalid, "{version} has no input {file}{number}"),
    })
}

/// The row of an output register.
#[inline]
pub(crate) fn output_row(version: Version, operand: Operand) -> Result<usize> {
    let number = usize::from(operand.number);
    let is_classic = version.major < 3;
    let registers = if is_classic { output::COLOUR } else { output::ROWS };
    Ok(match (version.stage, operand.file) {
        (Stage::Vertex, File::Output) if number < registers => number,
        (Stage::Vertex, File::VertexColour) if is_classic && number < COLOURS as usize => {
            output::COLOUR + number
        }
        (Stage::Vertex, File::Rasterizer)
            if is_classic && number <= special::POINT_SIZE as usize =>
        {
            output::POSITION + number
        }
        (Stage::Pixel, File::Colour) if number < output::DEPTH && version.major > 1 => number,
        (Stage::Pixel, File::Depth) if number == 0 => output::DEPTH,
        (_, file) => bail!(Invalid, "{version} cannot write {file}{number}"),
    })
}

/// Wires lanes of a row to the element with the semantic of `varying`, which is added if there is
/// none.
fn connect(
    wires: &mut Vec<Wire>,
    signature: &mut Vec<Varying>,
    row: usize,
    mask: u8,
    varying: Varying,
) -> Result<()> {
    ensure!(wires.len() < 4 * input::ROWS, Invalid, "more registers are declared than there are");
    let is_same = |known: &Varying| {
        (known.register, known.index) == (varying.register, varying.index)
            && known.semantic == varying.semantic
    };
    let element = signature.iter().position(is_same).unwrap_or_else(|| {
        signature.push(varying);
        signature.len() - 1
    });
    if signature[element].system_value.is_none() {
        signature[element].used |= mask;
    }
    wires.push(Wire { row, mask, element });
    Ok(())
}

fn interpolated(semantic: Semantic, is_centroid: bool) -> Varying {
    let interpolation =
        if is_centroid { Interpolation::LinearCentroid } else { Interpolation::Linear };
    semantic.varying(semantic.location()).with_interpolation(interpolation)
}

fn vertex_output(semantic: Semantic) -> Varying {
    match semantic {
        Semantic(Usage::Position, 0) => Varying::system(SystemValue::Position),
        Semantic(Usage::PointSize, 0) => Varying::system(SystemValue::PointSize),
        _ => semantic.varying(semantic.location()),
    }
}

impl Declarations {
    pub(super) fn declare(
        &mut self,
        instruction: &Instruction,
        interface: &mut Interface,
    ) -> Result<()> {
        let register = instruction.destination;
        let [word, ..] = instruction.words();
        let version = self.version;
        let semantic = || {
            Semantic::from_word(word)
                .ok_or_else(|| error!(Invalid, "the usage {} is unknown", word & token::USAGE_MASK))
        };
        let varying = match (version.stage, register.file) {
            (_, File::Sampler) => {
                *self.sampler(register)? = Some(
                    Dimension::from_code(token::dimension_code(word)).unwrap_or(Dimension::Flat),
                );
                return Ok(());
            }
            (Stage::Vertex, File::Output) if version.major == 3 => {
                let row = output_row(version, register)?;
                let varying = vertex_output(semantic()?);
                let mask = register.mask();
                return connect(&mut self.outputs, &mut interface.outputs, row, mask, varying);
            }
            (Stage::Vertex, _) => {
                let row = input_row(version, register)?;
                let varying = semantic()?.varying(register.number.into());
                let is_other = |wire: &Wire| {
                    wire.row == row
                        && !interface.inputs[wire.element]
                            .has_semantic(&varying.semantic, varying.index)
                };
                ensure!(
                    !self.inputs.iter().any(is_other),
                    Invalid,
                    "v{row} is declared with two usages"
                );
                return connect(&mut self.inputs, &mut interface.inputs, row, ALL_LANES, varying);
            }
            (_, File::Input) if version.major == 3 => {
                interpolated(semantic()?, register.is_centroid())
            }
            _ => self.implied_input(input_row(version, register)?, register.is_centroid()),
        };
        // Only in model 3 can several elements share a register.
        let is_shared = version.major == 3 && register.file == File::Input;
        let mask = if is_shared { register.mask() } else { ALL_LANES };
        let row = input_row(version, register)?;
        connect(&mut self.inputs, &mut interface.inputs, row, mask, varying)?;
        if version.major < 3
            && let Some(element) = interface.inputs.last_mut()
        {
            element.used = register.mask();
        }
        Ok(())
    }

    fn implied_input(&self, row: usize, is_centroid: bool) -> Varying {
        let number = row as u32;
        match row {
            input::POSITION => Varying::system(SystemValue::Position)
                .with_interpolation(Interpolation::NoPerspective),
            input::FACE => Varying::system(SystemValue::IsFrontFace)
                .with_interpolation(Interpolation::Constant),
            input::TEXTURE.. => {
                interpolated(Semantic(Usage::TexCoord, number - input::TEXTURE as u32), is_centroid)
            }
            _ if self.version.stage == Stage::Vertex => {
                Semantic::of_vertex_input(number).varying(number)
            }
            _ => interpolated(Semantic(Usage::Colour, number), is_centroid),
        }
    }

    pub(super) fn imply_inputs(&mut self, interface: &mut Interface) -> Result<()> {
        for row in (0..input::ROWS).filter(|&row| self.uses.read[row]) {
            if self.inputs.iter().all(|wire| wire.row != row) {
                let varying = self.implied_input(row, false);
                connect(&mut self.inputs, &mut interface.inputs, row, ALL_LANES, varying)?;
            }
        }
        Ok(())
    }

    pub(super) fn imply_outputs(&mut self, interface: &mut Interface) -> Result<()> {
        let version = self.version;
        let mut written = self.uses.written;
        // Model 3 declares a vertex's outputs. Before it, a position always exists, as does the
        // colour of `ps_1_x`.
        match version.stage {
            Stage::Vertex if version.major == 3 => return Ok(()),
            Stage::Vertex => written[output::POSITION] = ALL_LANES,
            _ if version.major == 1 => written[0] = ALL_LANES,
            _ => {}
        }
        for (row, mask) in written.into_iter().enumerate().filter(|&(_, mask)| mask != 0) {
            let index = row as u32;
            let (varying, mask) = match (version.stage, row) {
                (Stage::Pixel, output::DEPTH) => (Varying::system(SystemValue::Depth), 1),
                (Stage::Pixel, _) => {
                    let target = Varying::system(SystemValue::Target);
                    (target.with_index(index).with_register(Some(index)), ALL_LANES)
                }
                (_, output::POSITION) => (vertex_output(Semantic(Usage::Position, 0)), ALL_LANES),
                (_, output::FOG) => (vertex_output(Semantic(Usage::Fog, 0)), 1),
                (_, output::POINT_SIZE) => (vertex_output(Semantic(Usage::PointSize, 0)), 1),
                (_, output::COLOUR..) => {
                    (vertex_output(Semantic(Usage::Colour, index - output::COLOUR as u32)), mask)
                }
                _ => (vertex_output(Semantic(Usage::TexCoord, index)), mask),
            };
            connect(&mut self.outputs, &mut interface.outputs, row, mask, varying)?;
        }
        Ok(())
    }
}
