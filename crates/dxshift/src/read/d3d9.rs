//! Direct3D 9 input.

use super::Detail;
use crate::{Format, Options, Reflection, Result};
use dxshift_container::Reader;
use dxshift_d3d9::expression::{Expression, lift_texture_shader};
use dxshift_d3d9::{ConstantTable, Instruction, Lifter, Neighbour, Program, Target};
use dxshift_interface::{ResourceKind, error};
use dxshift_ir::Builder;

/// Other data has few marks to be told from a shader by, so this also asks for the bits that Direct3D ignores.
pub(super) fn decoded_length(file: &[u8]) -> Result<usize> {
    let (mut program, code) = (Program::default(), Reader::new(file, 0));
    program.decode(code)?;
    let is_plausible = |it: &Instruction| {
        let sources = if it.opcode.is_declaration() { 0 } else { it.opcode.sources(program.version) };
        let operands = it.sources[..sources].iter().chain(it.opcode.has_destination().then_some(&it.destination));
        it.token >> 31 == 0 && operands.into_iter().all(|operand| operand.token >> 31 == 1)
    };
    let has_operand = |it: &Instruction| it.opcode.has_destination() || it.opcode.sources(program.version) > 0;
    let has_content = program.instructions.iter().any(has_operand) || ConstantTable::find(code, &program).is_some();
    match has_content && program.instructions.iter().all(is_plausible) && file[..program.end].ends_with(&[0, 0]) {
        true => Ok(program.end),
        false => Err(error!(Invalid, "the tokens are no shader's").at(program.end)),
    }
}

pub(super) fn texture_shader(file: &[u8]) -> Result<(Expression, Option<ConstantTable<'_>>)> {
    Expression::decode(Reader::new(file, 0))
}

pub(super) fn reflect_texture_shader(file: &[u8], options: &Options, reflection: &mut Reflection) -> Result<()> {
    reflection.creator = texture_shader(file)?.1.map(|table| table.creator()).transpose()?;
    let mut b = Builder::default();
    match lift_texture_shader(file, &options.d3d9, &mut b) {
        // The interface is complete before the code is lifted.
        Err(error) if error.kind() != crate::ErrorKind::Unsupported => return Err(error),
        _ => reflection.interface = b.module.interface,
    }
    Ok(())
}

pub(super) fn listing(file: &[u8], starts: &mut Vec<(u32, usize)>) -> Result<String> {
    dxshift_d3d9::listing_with_starts(Reader::new(file, 0), starts)
}

pub(super) fn lift(lifter: &mut Lifter, file: &[u8], options: &Options, to: Format, b: &mut Builder) -> Result<()> {
    let neighbour = match to {
        _ if options.link.is_some() => Neighbour::Linked,
        Format::Hlsl | Format::D3dbc | Format::Ir => Neighbour::BySemantic,
        _ if options.d3d9.is_located_later && file.get(1) == Some(&3) => Neighbour::BySemantic,
        _ => Neighbour::Unknown,
    };
    let is_bytecode = matches!(to, Format::Spirv | Format::Dxil | Format::Dxbc);
    let has_registers = to == Format::D3dbc;
    let has_few_locations = !options.d3d9.wide_locations && !matches!(to, Format::Dxbc | Format::Dxil);
    lifter.lift(file, &options.d3d9, Target { neighbour, is_bytecode, has_registers, has_few_locations }, b)?;
    let (resources, detail) = (&mut b.module.interface.resources, crate::write::detail(to, options));
    let has_samplers = resources.last().is_some_and(|resource| resource.kind == ResourceKind::Sampler);
    if let Some(table) = ConstantTable::find(Reader::new(file, 0), lifter.program()).filter(|_| detail != Detail::None)
    {
        // Direct3D never reads the table to run a shader, so damage to it costs only the names.
        let _ = has_samplers.then(|| table.name_samplers(resources));
        let _ = (detail == Detail::Layouts).then(|| table.lay_out(resources, !has_registers));
        let _ = has_registers.then(|| table.describe_samplers(resources));
        let _ = (detail == Detail::Layouts).then(|| lifter.lay_out_preshader(file, resources, !has_registers));
    }
    Ok(())
}

pub(super) fn reflect(lifter: &mut Lifter, file: &[u8], options: &Options, reflection: &mut Reflection) -> Result<()> {
    lifter.read_interface(file, &options.d3d9, &mut reflection.interface)?;
    if let Some(table) = ConstantTable::find(Reader::new(file, 0), lifter.program()) {
        reflection.creator = Some(table.creator()?);
        table.name_samplers(&mut reflection.interface.resources)?;
        table.lay_out(&mut reflection.interface.resources, true)?;
    }
    lifter.lay_out_preshader(file, &mut reflection.interface.resources, true)
}
