//! Instructions and operands.

use super::put;
use crate::{Dimension, File, Instruction, Opcode, Operand, Program, Semantic, Version};
use dxshift_interface::{Stage, lane_letters};

const LANES: [char; 4] = ['x', 'y', 'z', 'w'];
/// Deeper code is indented no further, so that a listing grows in step with its shader.
const DEEPEST_INDENT: usize = 64;

pub(super) fn program(out: &mut String, program: &Program, starts: &mut Vec<(u32, usize)>) {
    use Opcode::*;
    let version = program.version;
    put!(out, "    {version}\n");
    let (mut depth, mut slots, mut texture_slots) = (0_usize, 0, 0);
    for instruction in &program.instructions {
        let opcode = instruction.opcode;
        depth = depth.saturating_sub(matches!(opcode, Else | EndIf | EndLoop | EndRep).into());
        let indent = 2 * depth.min(DEEPEST_INDENT);
        put!(out, "{:indent$}{}", "", if instruction.is_co_issued() { "  + " } else { "    " });
        starts.push((instruction.offset, out.len()));
        line(out, version, instruction);
        if matches!(opcode, If | IfCompare | Else | Loop | Rep) {
            depth += 1;
        }
        if !instruction.is_co_issued() {
            let (all, texture) = opcode.slots(version);
            (slots, texture_slots) =
                (slots + all + u32::from(instruction.is_predicated()), texture_slots + texture);
        }
    }
    put!(
        out,
        "\n// approximately {slots} instruction slot{} used",
        if slots == 1 { "" } else { "s" }
    );
    if texture_slots > 0 {
        put!(out, " ({texture_slots} texture, {} arithmetic)", slots.saturating_sub(texture_slots));
    }
    out.push('\n');
}

fn line(out: &mut String, version: Version, instruction: &Instruction) {
    let opcode = instruction.opcode;
    if instruction.is_predicated() {
        out.push('(');
        source(out, version, instruction.predicate);
        out.push_str(") ");
    }
    mnemonic(out, version, instruction);
    let mut separator = " ";
    if opcode.has_destination() {
        destination(out, version, instruction.destination);
        separator = ", ";
    }
    for operand in
        instruction.sources[..opcode.sources(version)].iter().filter(|_| opcode != Opcode::Dcl)
    {
        out.push_str(std::mem::replace(&mut separator, ", "));
        match opcode {
            Opcode::Def => float(out, f32::from_bits(operand.token)),
            Opcode::DefI => put!(out, "{}", operand.token as i32),
            Opcode::DefB => put!(out, "{}", operand.token != 0),
            _ => source(out, version, *operand),
        }
    }
    out.push('\n');
}

fn mnemonic(out: &mut String, version: Version, instruction: &Instruction) {
    let (opcode, word) = (instruction.opcode, instruction.words()[0]);
    out.push_str(match (opcode, instruction.controls()) {
        _ if version.has_texture_stages() => opcode.name(),
        (Opcode::TexCoord, _) => "texcrd",
        (Opcode::Tex, 1) => "texldp",
        (Opcode::Tex, 2) => "texldb",
        (Opcode::Tex, _) => "texld",
        _ => opcode.name(),
    });
    match (opcode, instruction.destination.file) {
        (Opcode::IfCompare | Opcode::BreakCompare | Opcode::SetP, _) => {
            instruction.comparison().iter().for_each(|test| put!(out, "_{test}"));
        }
        (Opcode::Dcl, File::Sampler) => {
            Dimension::from_code(word >> 27 & 15).iter().for_each(|kind| put!(out, "_{kind}"))
        }
        (Opcode::Dcl, File::Input | File::Output)
            if version.stage == Stage::Vertex || version.major == 3 =>
        {
            if let Some(Semantic(usage, index)) = Semantic::from_word(word) {
                put!(out, "_{}", usage.name().to_ascii_lowercase());
                (index > 0).then(|| put!(out, "{index}"));
            }
        }
        _ => {}
    }
}

fn destination(out: &mut String, version: Version, operand: Operand) {
    match operand.shift() {
        0 => {}
        shift => put!(out, "_{}{}", if shift > 0 { 'x' } else { 'd' }, 1 << shift.abs()),
    }
    let suffixes = [
        (operand.saturates(), "_sat"),
        (operand.is_partial_precision(), "_pp"),
        (operand.is_centroid(), "_centroid"),
    ];
    out.extend(suffixes.into_iter().filter(|(applies, _)| *applies).map(|(_, suffix)| suffix));
    out.push(' ');
    register(out, version, operand);
    index(out, operand);
    if operand.mask() != 15 {
        put!(out, ".{}", lane_letters(operand.mask()));
    }
}

fn source(out: &mut String, version: Version, operand: Operand) {
    let modifier = operand.modifier().name();
    let (prefix, suffix) = modifier.split_at(modifier.find('_').unwrap_or(modifier.len()));
    out.push_str(prefix);
    register(out, version, operand);
    out.push_str(suffix);
    index(out, operand);
    let lanes = [0, 1, 2, 3].map(|position| LANES[operand.lane(position)]);
    if lanes != LANES {
        out.push('.');
        out.extend(&lanes[..if lanes == [lanes[0]; 4] { 1 } else { 4 }]);
    }
}

pub(crate) fn register(out: &mut String, version: Version, Operand { file, number, .. }: Operand) {
    match (file, usize::from(number)) {
        (File::Rasterizer, number @ 0..3) => out.push_str(["oPos", "oFog", "oPts"][number]),
        (File::Pixel, number @ 0..2) => out.push_str(["vPos", "vFace"][number]),
        (File::Depth | File::LoopCounter, 0) => out.push_str(file.name()),
        (File::Output, _) if version.major < 3 => put!(out, "oT{number}"),
        _ => put!(out, "{file}{number}"),
    }
}

fn index(out: &mut String, operand: Operand) {
    match operand.relative {
        Some((File::Address, lane)) => put!(out, "[a0.{}]", LANES[usize::from(lane)]),
        Some(_) => out.push_str("[aL]"),
        None => {}
    }
}

/// Nine significant digits always read back to the same bits.
fn float(out: &mut String, value: f32) {
    match value.to_bits() {
        bits if value.is_nan() && bits << 1 != 0xff80_0000 => put!(out, "{bits:#010x}"),
        0xffc0_0000 => out.push_str("-1.#IND"),
        _ => general(out, value.into(), 9),
    }
}

/// Appends a number as Microsoft's `%.*g` prints it.
pub fn general(out: &mut String, value: f64, digits: usize) {
    if !value.is_finite() {
        return out.push_str(if value.is_nan() {
            "1.#QNAN"
        } else if value < 0.0 {
            "-1.#INF"
        } else {
            "1.#INF"
        });
    }
    let scientific = format!("{value:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: i32 = exponent.parse().unwrap_or_default();
    let trim = |digits: &str| {
        if digits.contains('.') {
            digits.trim_end_matches('0').trim_end_matches('.')
        } else {
            digits
        }
        .len()
    };
    if (-4..digits as i32).contains(&exponent) {
        let plain = format!("{value:.*}", (digits as i32 - 1 - exponent) as usize);
        out.push_str(&plain[..trim(&plain)]);
    } else {
        put!(out, "{}e{exponent:+04}", &mantissa[..trim(mantissa)]);
    }
}
