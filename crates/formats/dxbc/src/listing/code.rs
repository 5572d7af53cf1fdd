//! Instructions and their operands.

use super::{declaration, line, literal, put};
use crate::names::{ReturnType, SYNC_FLAGS, controls};
use crate::{ALL_LANES, File, Instruction, Kind, Opcode, Operand, Program, Selection, token};
use dxshift_interface::{MinPrecision, lane_letters};

/// Deeper constructs are not indented further, so that the listing grows in step with the code.
const MOST_INDENTS: usize = 64;

/// It starts the comment that lists the words after an instruction, if they are not the usual ones.
pub(crate) const PADDING_NOTE: &str = " // padding:";

pub(super) fn program(out: &mut String, program: &Program, starts: &mut Vec<(u32, usize)>) {
    line!(out, "{}_{}_{}", program.stage.prefix(), program.model.major, program.model.minor);
    let mut depth = 0_usize;
    for instruction in &program.instructions {
        let opcode = instruction.opcode;
        if matches!(opcode, Opcode::Else | Opcode::EndIf | Opcode::EndLoop | Opcode::EndSwitch) {
            depth = depth.saturating_sub(1);
        }
        for _ in 0..depth.min(MOST_INDENTS) {
            out.push_str("  ");
        }
        starts.push((instruction.offset, out.len()));
        if opcode.is_declaration() {
            declaration::print(out, program, instruction)
        } else {
            operation(out, program, instruction)
        }
        line!(out);
        if matches!(opcode, Opcode::If | Opcode::Else | Opcode::Loop | Opcode::Switch) {
            depth += 1;
        }
    }
}

pub(super) fn return_types(out: &mut String, types: u32) {
    let [x, y, z, w] = std::array::from_fn(|lane| {
        ReturnType::from_code(token::return_type(lane).get(types)).map_or("?", ReturnType::name)
    });
    put!(out, "({x},{y},{z},{w})");
}

fn mnemonic(out: &mut String, instruction: &Instruction) {
    let Instruction { opcode, controls, .. } = *instruction;
    out.push_str(opcode.name());
    if opcode.has_test() {
        out.push_str(if controls & controls::NOT_ZERO != 0 { "_nz" } else { "_z" });
    }
    // For `sync` this bit means `ugroup`, and FXC prints both.
    if instruction.saturates() {
        out.push_str("_sat");
    }
    let offsets = instruction.texel_offsets();
    let shape = instruction.resource_shape();
    if offsets.is_some() {
        out.push_str("_aoffimmi");
    }
    if shape.is_some() {
        out.push_str("_indexable");
    }
    match instruction.precise_lanes() {
        0 => {}
        ALL_LANES => out.push_str(" [precise]"),
        lanes => put!(out, " [precise({})]", lane_letters(lanes)),
    }
    if let Some([u, v, w]) = offsets {
        put!(out, "({u},{v},{w})");
    }
    match shape {
        Some((dimension, 0)) => put!(out, "({dimension})"),
        Some((dimension, stride)) => put!(out, "({dimension}, stride={stride})"),
        None => {}
    }
    if let Some(types) = instruction.return_types() {
        return_types(out, types);
    }
    match opcode {
        Opcode::ResInfo => match controls & controls::SIZE_FORM {
            controls::SIZE_AS_RECIPROCAL => out.push_str("_rcpfloat"),
            controls::SIZE_AS_INTEGER => out.push_str("_uint"),
            _ => {}
        },
        Opcode::SampleInfo if controls & controls::SAMPLES_AS_INTEGER != 0 => out.push_str("_uint"),
        Opcode::Sync => {
            for (bit, suffix, _) in SYNC_FLAGS {
                if controls & bit != 0 {
                    put!(out, "_{suffix}");
                }
            }
        }
        _ => {}
    }
}

fn operation(out: &mut String, program: &Program, instruction: &Instruction) {
    let opcode = instruction.opcode;
    let operands = program.operands(instruction);
    mnemonic(out, instruction);
    if opcode != Opcode::Sync {
        out.push(' ');
    }
    // Where the precision of a source differs from the result's, FXC notes the conversion.
    let result = operands[..opcode.destinations()]
        .iter()
        .find(|destination| destination.file != File::Null || opcode == Opcode::IMul);
    let is_arithmetic = !opcode.operands().contains(&Kind::Object) && result.is_some();
    for (position, (operand, &kind)) in operands.iter().zip(opcode.operands()).enumerate() {
        if position > 0 {
            out.push_str(", ");
        }
        let is_converted =
            is_arithmetic && position >= opcode.destinations() && kind == opcode.operands()[0];
        let is_condition = opcode == Opcode::MovC && position == 1;
        let computed =
            if is_converted && !is_condition { result.map(Operand::min_precision) } else { None };
        Printer { program, kind: opcode.listed_kind(position), computed }.operand(out, operand);
    }
    if opcode == Opcode::InterfaceCall {
        return put!(out, "[{}]", program.word(instruction, 0));
    }
    let words = program.words(instruction);
    let first_source = operands.get(opcode.destinations()).map(|source| source.file);
    if words != crate::encode::padding(opcode, instruction.extensions, first_source) {
        out.push_str(PADDING_NOTE);
        for word in words {
            put!(out, " {word:#x}");
        }
    }
}

/// Prints the operands of one kind.
#[derive(Clone, Copy)]
pub(super) struct Printer<'a> {
    pub program: &'a Program,
    pub kind: Kind,
    /// The precision that the instruction computes in, if it converts this operand to that.
    pub computed: Option<Option<MinPrecision>>,
}

impl Printer<'_> {
    pub fn operand(self, out: &mut String, operand: &Operand) {
        if operand.is_negated() {
            out.push('-');
        }
        if operand.is_absolute() {
            out.push('|');
        }
        match operand.file {
            File::Immediate32 | File::Immediate64 => self.literal(out, operand),
            _ => self.register(out, operand),
        }
        if operand.is_absolute() {
            out.push('|');
        }
        let name = |precision: Option<MinPrecision>| precision.map_or("def32", MinPrecision::name);
        match (operand.min_precision(), self.computed) {
            (own, Some(computed)) if own != computed => {
                put!(out, " {{{} as {}}}", name(own), name(computed))
            }
            (Some(own), _) => put!(out, " {{{own}}}"),
            _ => {}
        }
        if operand.is_non_uniform() {
            out.push_str(" { nonuniform }");
        }
    }

    fn literal(self, out: &mut String, operand: &Operand) {
        let is_scalar = matches!(operand.selection(), Selection::None | Selection::Scalar);
        let separator = if self.kind == Kind::Any { "," } else { ", " };
        put!(out, "{}(", operand.file);
        if operand.file == File::Immediate64 {
            let (pairs, _) = operand.values.as_chunks();
            let count = if is_scalar { 1 } else { 2 };
            for (at, &[low, high]) in pairs[..count].iter().enumerate() {
                if at > 0 {
                    out.push_str(", ");
                }
                literal::double(out, u64::from(high) << 32 | u64::from(low));
            }
        } else {
            let count = if is_scalar { 1 } else { 4 };
            for (at, &bits) in operand.values[..count].iter().enumerate() {
                if at > 0 {
                    out.push_str(separator);
                }
                literal::word(out, bits, self.kind);
            }
        }
        out.push(')');
    }

    fn register(self, out: &mut String, operand: &Operand) {
        let file = operand.file;
        let start = out.len();
        out.push_str(file.name());
        // From model 5.1 on, capitals mark a range of registers.
        if self.program.has_ranges() && file.class().is_some() {
            out[start..].make_ascii_uppercase();
        }
        let is_vertex =
            matches!(file, File::Input | File::InputControlPoint | File::OutputControlPoint)
                && operand.index_count() == 2;
        // The first index joins the name, as in `cb0[1]`, unless it picks a vertex or a row.
        let has_number = !is_vertex && !matches!(file, File::ImmediateBuffer | File::This);
        for position in 0..operand.index_count() {
            let index = self.program.index(operand, position);
            match index.relative {
                None if position == 0 && has_number => put!(out, "{}", index.base),
                None => put!(out, "[{}]", index.base),
                Some(relative) => {
                    out.push('[');
                    Self { kind: Kind::Int, computed: None, ..self }.operand(out, relative);
                    put!(out, " + {}]", index.base as i32);
                }
            }
        }
        let lanes = match operand.selection() {
            Selection::None | Selection::Scalar | Selection::Mask(0) => return,
            Selection::Mask(mask) => return put!(out, ".{}", lane_letters(mask)),
            Selection::One(_) => 1,
            Selection::Swizzle(_) => 4,
        };
        out.push('.');
        out.extend((0..lanes).map(|position| lane_letters(1 << operand.lane(position))));
    }
}
