//! The signature tables, and the notes on a stage's state that follow them.

use super::{Comment, line};
use crate::names::SystemName;
use crate::{File, Opcode, Program};
use dxshift_container::{Container, signature};
use dxshift_interface::{Domain, Interpolation, Result, Side, Stage, SystemValue, Varying};

/// The title of each side's table.
pub(crate) const TITLES: [&str; 3] = ["Input", "Output", "Patch Constant"];

pub(super) fn tables(out: &mut String, container: &Container, program: &Program) -> Result<()> {
    let domain = Domain::from_code(setting(program, Opcode::DclTessDomain));
    for side in [Side::Patch, Side::Input, Side::Output] {
        let title = TITLES[side as usize];
        let Some(part) = signature::find(container, side) else { continue };
        let mut elements = Vec::new();
        signature::read(part, program.stage, side, &mut elements)?;
        line!(out, "// {title} signature:\n//");
        line!(out, "// Name                 Index   Mask Register SysValue  Format   Used");
        line!(out, "// -------------------- ----- ------ -------- -------- ------- ------");
        let has_streams = elements.iter().any(|element| element.stream != 0);
        for element in &elements {
            row(out, element, side, domain, has_streams);
        }
        if elements.is_empty() {
            line!(out, "// no {title}");
        } else {
            line!(out, "//");
        }
        if side != Side::Output {
            line!(out, "//");
        }
    }
    // FXC takes the notes below from the statistics, so a stripped file has none.
    if container.find(&[b"STAT"]).is_none() {
        return Ok(());
    }
    let runs_per_sample = program.instructions.iter().any(|instruction| {
        let opcode = instruction.opcode;
        let mode = Interpolation::from_code(instruction.declared_mode());
        let name = || SystemName::from_code(program.word(instruction, 0));
        opcode.declares_interpolation() && mode.is_some_and(Interpolation::is_per_sample)
            || opcode.declares_system_value() && name() == Some(SystemName::SampleIndex)
    });
    if runs_per_sample && program.stage == Stage::Pixel {
        line!(out, "// Pixel Shader runs at sample frequency\n//");
    }
    tessellation(out, program);
    Ok(())
}

/// The controls of a declaration, or 0 without one.
fn setting(program: &Program, opcode: Opcode) -> u32 {
    let declaration = program.instructions.iter().find(|instruction| instruction.opcode == opcode);
    declaration.map_or(0, |declaration| declaration.controls)
}

fn tessellation(out: &mut String, program: &Program) {
    let name = |names: &[&'static str], opcode| {
        names.get(setting(program, opcode) as usize).copied().unwrap_or("?")
    };
    if matches!(program.stage, Stage::Hull | Stage::Domain) {
        let points = if program.stage == Stage::Hull {
            Opcode::DclOutputControlPointCount
        } else {
            Opcode::DclInputControlPointCount
        };
        let domain = name(&["?", "Isoline", "Triangle", "Quadrilateral"], Opcode::DclTessDomain);
        line!(out, "// Tessellation Domain   # of control points");
        line!(out, "// -------------------- --------------------");
        line!(out, "// {domain:<20} {:>20}\n//", setting(program, points));
    }
    if program.stage == Stage::Hull {
        let outputs = ["?", "Point", "Line", "Clockwise Triangles", "Counter-Clockwise Triangles"];
        let spacings = ["?", "Integer", "Integer Power of 2", "Odd Fractional", "Even Fractional"];
        let output = name(&outputs, Opcode::DclTessOutputPrimitive);
        let spacing = name(&spacings, Opcode::DclTessPartitioning);
        line!(out, "// Tessellation Output Primitive  Partitioning Type ");
        line!(out, "// ------------------------------ ------------------");
        line!(out, "// {output:<30} {spacing:<18}\n//");
    }
}

fn row(out: &mut String, element: &Varying, side: Side, domain: Option<Domain>, has_streams: bool) {
    let columns = |mask: u8| -> String {
        "xyzw"
            .char_indices()
            .map(|(at, lane)| if mask >> at & 1 != 0 { lane } else { ' ' })
            .collect()
    };
    let stream = if has_streams { format!("m{}:", element.stream) } else { String::new() };
    let name = format!("{stream}{}", Comment(&element.semantic));
    let (mask, register, used) = match element.register {
        Some(register) => (columns(element.mask), register.to_string(), columns(element.used)),
        None => (
            "N/A".into(),
            special_register(element, side).into(),
            if element.used != 0 { "YES" } else { "NO" }.into(),
        ),
    };
    let format =
        element.min_precision.map_or(element.component.name(), |precision| precision.name());
    let index = element.index;
    let meaning = system_name(element.system_value, index, domain);
    let gap = if register.len() > 8 { "    " } else { " " };
    line!(
        out,
        "// {name:<20} {index:>5} {mask:>6}{gap}{register:>8} {meaning:>8} {format:>7} {used:>6}"
    );
}

fn special_register(element: &Varying, side: Side) -> &'static str {
    let is_it = |file: &&File| side == Side::Output && file.system_output() == element.system_value;
    match element.system_value {
        Some(SystemValue::PrimitiveId) => "primID",
        Some(_) => File::ALL.iter().find(is_it).map_or("special", |file| file.name()),
        None => "special",
    }
}

/// The SysValue column.
pub(crate) fn system_name(
    value: Option<SystemValue>,
    index: u32,
    domain: Option<Domain>,
) -> &'static str {
    let Some(value) = value else { return "NONE" };
    match (value, domain) {
        (SystemValue::Position, _) => "POS",
        (SystemValue::ClipDistance, _) => "CLIPDST",
        (SystemValue::CullDistance, _) => "CULLDST",
        (SystemValue::RenderTargetArrayIndex, _) => "RTINDEX",
        (SystemValue::ViewportArrayIndex, _) => "VPINDEX",
        (SystemValue::VertexId, _) => "VERTID",
        (SystemValue::PrimitiveId, _) => "PRIMID",
        (SystemValue::InstanceId, _) => "INSTID",
        (SystemValue::IsFrontFace, _) => "FFACE",
        (SystemValue::SampleIndex, _) => "SAMPLE",
        (SystemValue::TessFactor, Some(Domain::Isoline)) if index == 0 => "LINEDEN",
        (SystemValue::TessFactor, Some(Domain::Isoline)) => "LINEDET",
        (SystemValue::TessFactor, Some(Domain::Triangle)) => "TRIEDGE",
        (SystemValue::TessFactor, _) => "QUADEDGE",
        (SystemValue::InsideTessFactor, Some(Domain::Triangle)) => "TRIINT",
        (SystemValue::InsideTessFactor, _) => "QUADINT",
        (SystemValue::Target, _) => "TARGET",
        (SystemValue::Depth, _) => "DEPTH",
        (SystemValue::Coverage, _) => "COVERAGE",
        (SystemValue::DepthGreaterEqual, _) => "DEPTHGE",
        (SystemValue::DepthLessEqual, _) => "DEPTHLE",
        (SystemValue::StencilRef, _) => "STENCILREF",
        (SystemValue::InnerCoverage, _) => "INNERCOV",
        _ => value.name(),
    }
}
