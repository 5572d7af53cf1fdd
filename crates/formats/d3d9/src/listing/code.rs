//! Instructions and operands.

use super::put;
use crate::operand::SPECIAL_NAMES;
use crate::{
    ALL_LANES, Dimension, File, Instruction, Opcode, Operand, Program, Semantic, Version, encode,
    token,
};
use dxshift_interface::{Stage, lane_letters};

const LANES: [char; 4] = ['x', 'y', 'z', 'w'];
/// Deeper code is indented no further, so that a listing grows in step with its shader.
const DEEPEST_INDENT: usize = 64;

pub(super) fn program(out: &mut String, program: &Program, starts: &mut Vec<(u32, usize)>) {
    use Opcode::*;
    let version = program.version;
    put!(out, "    {version}\n");
    let mut depth = 0_usize;
    let mut slots = 0;
    let mut texture_slots = 0;
    for instruction in &program.instructions {
        let opcode = instruction.opcode;
        if matches!(opcode, Else | EndIf | EndLoop | EndRep) {
            depth = depth.saturating_sub(1);
        }
        let indent = 2 * depth.min(DEEPEST_INDENT);
        put!(out, "{:indent$}{}", "", if instruction.is_co_issued() { "  + " } else { "    " });
        starts.push((instruction.offset, out.len()));
        line(out, version, instruction);
        if matches!(opcode, If | IfCompare | Else | Loop | Rep) {
            depth += 1;
        }
        if !instruction.is_co_issued() {
            let predicate_slots = if instruction.is_predicated() { 1 } else { 0 };
            slots += opcode.instruction_slots(version) + predicate_slots;
            texture_slots += opcode.texture_slots();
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
    // The word of a `dcl` is in its mnemonic.
    let count = if opcode == Opcode::Dcl { 0 } else { opcode.sources(version) };
    for operand in &instruction.sources[..count] {
        out.push_str(separator);
        separator = ", ";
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
    let opcode = instruction.opcode;
    let [word, ..] = instruction.words();
    out.push_str(match (opcode, instruction.controls()) {
        _ if version.has_texture_stages() => opcode.name(),
        (Opcode::TexCoord, _) => "texcrd",
        (Opcode::Tex, encode::PROJECT) => "texldp",
        (Opcode::Tex, encode::BIAS) => "texldb",
        (Opcode::Tex, _) => "texld",
        _ => opcode.name(),
    });
    match (opcode, instruction.destination.file) {
        (Opcode::IfCompare | Opcode::BreakCompare | Opcode::SetP, _) => {
            if let Ok(test) = instruction.comparison() {
                put!(out, "_{test}");
            }
        }
        (Opcode::Dcl, File::Sampler) => {
            if let Some(kind) = Dimension::from_code(token::dimension_code(word)) {
                put!(out, "_{kind}");
            }
        }
        (Opcode::Dcl, File::Input | File::Output)
            if version.stage == Stage::Vertex || version.major == 3 =>
        {
            if let Some(Semantic(usage, index)) = Semantic::from_word(word) {
                put!(out, "_{}", usage.name().to_ascii_lowercase());
                if index > 0 {
                    put!(out, "{index}");
                }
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
    if operand.saturates() {
        out.push_str("_sat");
    }
    if operand.is_partial_precision() {
        out.push_str("_pp");
    }
    if operand.is_centroid() {
        out.push_str("_centroid");
    }
    out.push(' ');
    register(out, version, operand);
    index(out, operand);
    if operand.mask() != ALL_LANES {
        put!(out, ".{}", lane_letters(operand.mask()));
    }
}

fn source(out: &mut String, version: Version, operand: Operand) {
    // A modifier's name has what stands before the register, and from `_` on what follows it.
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
    for &(name, named_file, named_number) in &SPECIAL_NAMES {
        if file == named_file && u32::from(number) == named_number {
            return out.push_str(name);
        }
    }
    match (file, number) {
        (File::Depth | File::LoopCounter, 0) => out.push_str(file.name()),
        (File::Output, _) if version.major < 3 => put!(out, "oT{number}"),
        _ => {
            out.push_str(file.name());
            put!(out, "{number}");
        }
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
    // Microsoft's C library has names for two NaNs. Any other is printed as its bits.
    const INDEFINITE_NAN: u32 = 0xffc0_0000;
    const QUIET_NAN: u32 = 0x7fc0_0000;
    match value.to_bits() {
        INDEFINITE_NAN => out.push_str("-1.#IND"),
        bits if value.is_nan() && bits != QUIET_NAN => put!(out, "{bits:#010x}"),
        _ => general(out, value.into(), 9),
    }
}

fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// Appends a number as Microsoft's `%.*g` prints it.
pub fn general(out: &mut String, value: f64, digits: usize) {
    if value.is_nan() {
        return out.push_str("1.#QNAN");
    }
    if value.is_infinite() {
        return out.push_str(if value < 0.0 { "-1.#INF" } else { "1.#INF" });
    }
    // Rust's scientific form of a finite number always has an `e` and an exponent.
    let scientific = format!("{value:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: i32 = exponent.parse().unwrap_or_default();
    if (-4..digits as i32).contains(&exponent) {
        let plain = format!("{value:.*}", (digits as i32 - 1 - exponent) as usize);
        out.push_str(without_trailing_zeros(&plain));
    } else {
        put!(out, "{}e{exponent:+04}", without_trailing_zeros(mantissa));
    }
}
