//! Direct3D 9 input.

use crate::target::{Detail, Target};
use crate::{Format, Options, Reflection, Result};
use dxshift_container::Reader;
use dxshift_d3d9::expression::{Expression, lift_texture_shader};
use dxshift_d3d9::{ConstantTable, Instruction, Lifter, Neighbour, Program, Sums};
use dxshift_interface::{ResourceKind, error};
use dxshift_ir::Builder;

/// Other data has few marks to be told from a shader by, so this also asks for the bits that
/// Direct3D ignores.
pub(crate) fn decoded_length(file: &[u8]) -> Result<usize> {
    let mut program = Program::default();
    let code = Reader::new(file, 0);
    program.decode(code)?;
    // The top bit is clear in an instruction token, and set in an operand token.
    let is_plausible = |instruction: &Instruction| {
        let opcode = instruction.opcode;
        let sources = if opcode.is_declaration() { 0 } else { opcode.sources(program.version) };
        instruction.token >> 31 == 0
            && instruction.sources[..sources].iter().all(|source| source.token >> 31 == 1)
            && (!opcode.has_destination() || instruction.destination.token >> 31 == 1)
    };
    let has_operand =
        |it: &Instruction| it.opcode.has_destination() || it.opcode.sources(program.version) > 0;
    let has_content = program.instructions.iter().any(has_operand)
        || ConstantTable::find(code, &program).is_some();
    let has_plain_end = file[..program.end].ends_with(&[0, 0]);
    if !has_content || !has_plain_end || !program.instructions.iter().all(is_plausible) {
        return Err(error!(Invalid, "the tokens are no shader's").at(program.end));
    }
    Ok(program.end)
}

pub(crate) fn texture_shader(file: &[u8]) -> Result<(Expression, Option<ConstantTable<'_>>)> {
    Expression::decode(Reader::new(file, 0))
}

pub(crate) fn reflect_texture_shader(
    file: &[u8],
    options: &Options,
    reflection: &mut Reflection,
) -> Result<()> {
    reflection.creator = texture_shader(file)?.1.map(|table| table.creator()).transpose()?;
    let mut b = Builder::default();
    match lift_texture_shader(file, &options.d3d9, &mut b) {
        // The interface is complete before the code is lifted.
        Err(error) if error.kind() != crate::ErrorKind::Unsupported => return Err(error),
        _ => reflection.interface = b.module.interface,
    }
    Ok(())
}

pub(crate) fn listing(file: &[u8], starts: &mut Vec<(u32, usize)>) -> Result<String> {
    dxshift_d3d9::listing_with_starts(Reader::new(file, 0), starts)
}

pub(super) fn lift(
    lifter: &mut Lifter,
    file: &[u8],
    target: &Target,
    options: &Options,
    b: &mut Builder,
) -> Result<()> {
    let format = target.format;
    // The second byte of the version token is the major version.
    let is_model_3 = file.get(1) == Some(&3);
    let neighbour = match format {
        _ if options.link.is_some() => Neighbour::Linked,
        Format::Hlsl | Format::D3dbc | Format::Ir => Neighbour::BySemantic,
        _ if options.d3d9.is_located_later && is_model_3 => Neighbour::BySemantic,
        _ => Neighbour::Unknown,
    };
    let has_registers = format == Format::D3dbc;
    let needs = dxshift_d3d9::Target {
        neighbour,
        sums: match format {
            Format::Spirv | Format::Glsl => Sums::Written,
            Format::Dxil | Format::Dxbc => Sums::Precise,
            _ => Sums::Readable,
        },
        has_registers,
        has_few_locations: !options.d3d9.wide_locations
            && !matches!(format, Format::Dxbc | Format::Dxil),
    };
    lifter.lift(file, &options.d3d9, needs, b)?;
    if target.detail == Detail::None {
        return Ok(());
    }
    let Some(table) = ConstantTable::find(Reader::new(file, 0), lifter.program()) else {
        return Ok(());
    };
    // Direct3D never reads the table to run a shader, so damage to it costs only the names.
    let resources = &mut b.module.interface.resources;
    // Samplers are declared last.
    if resources.last().is_some_and(|resource| resource.kind == ResourceKind::Sampler) {
        let _ = table.name_samplers(resources);
    }
    if target.detail == Detail::Layouts {
        let _ = table.lay_out(resources, !has_registers);
    }
    if has_registers {
        let _ = table.describe_samplers(resources);
    }
    if target.detail == Detail::Layouts {
        let _ = lifter.lay_out_preshader(file, resources, !has_registers);
    }
    Ok(())
}

pub(crate) fn reflect(file: &[u8], options: &Options, reflection: &mut Reflection) -> Result<()> {
    let lifter = &mut Lifter::default();
    lifter.read_interface(file, &options.d3d9, &mut reflection.interface)?;
    if let Some(table) = ConstantTable::find(Reader::new(file, 0), lifter.program()) {
        reflection.creator = Some(table.creator()?);
        table.name_samplers(&mut reflection.interface.resources)?;
        table.lay_out(&mut reflection.interface.resources, true)?;
    }
    lifter.lay_out_preshader(file, &mut reflection.interface.resources, true)
}
