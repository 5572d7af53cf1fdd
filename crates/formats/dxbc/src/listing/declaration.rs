//! Declarations.

use super::code::{Printer, return_types};
use super::{literal, put};
use crate::names::{Dimension, GlobalFlag, SamplerMode, SystemName, VIEW_SUFFIXES, controls};
use crate::{File, Instruction, Kind, Opcode, Program, token};
use dxshift_interface::{
    Domain, InputPrimitive, Interpolation, Partitioning, TessellatorOutput, Topology,
};
use std::fmt::Display;

/// The name for a code, or the number if it has none.
fn named<T: Display>(decode: fn(u32) -> Option<T>, code: u32) -> String {
    decode(code).map_or_else(|| code.to_string(), |known| known.to_string())
}

fn list(prefix: &str, ids: &[u32]) -> String {
    ids.iter().map(|id| format!("{prefix}{id}")).collect::<Vec<_>>().join(", ")
}

pub(super) fn print(out: &mut String, program: &Program, instruction: &Instruction) {
    let Instruction { opcode, controls, .. } = *instruction;
    let words = program.words(instruction);
    let word = |position| program.word(instruction, position);
    if opcode == Opcode::CustomData {
        return custom_data(out, controls, words);
    }
    out.push_str(opcode.name());
    if let [operand] = program.operands(instruction) {
        if operand.file.class().is_some() {
            return resource(out, program, instruction);
        }
        if opcode.declares_interpolation() && instruction.declared_mode() != 0 {
            put!(out, " {}", named(Interpolation::from_code, instruction.declared_mode()));
        }
        out.push(' ');
        Printer { program, kind: Kind::Object, computed: None }.operand(out, operand);
    }
    match opcode {
        _ if opcode.declares_system_value() => {
            put!(out, ", {}", named(SystemName::from_code, word(0)))
        }
        Opcode::DclTgsmRaw | Opcode::DclTgsmStructured => put!(out, ", {}", list("", words)),
        Opcode::DclIndexableTemp => put!(out, " x{}[{}], {}", word(0), word(1), word(2)),
        Opcode::DclGlobalFlags => {
            let set = GlobalFlag::ALL.iter().filter(|flag| flag.is_in(controls));
            put!(out, " {}", set.map(|flag| flag.name()).collect::<Vec<_>>().join(" | "));
        }
        Opcode::DclOutputTopology => put!(out, " {} ", named(Topology::from_code, controls)),
        Opcode::DclInputPrimitive => match InputPrimitive::with_vertex_count(controls) {
            Some((InputPrimitive::Patch, points)) => put!(out, " patch{points} "),
            _ => put!(out, " {} ", named(InputPrimitive::from_code, controls)),
        },
        Opcode::DclInputControlPointCount | Opcode::DclOutputControlPointCount => {
            put!(out, " {controls}")
        }
        Opcode::DclTessDomain => put!(out, " domain_{}", named(Domain::from_code, controls)),
        Opcode::DclTessPartitioning => {
            put!(out, " partitioning_{}", named(Partitioning::from_code, controls))
        }
        Opcode::DclTessOutputPrimitive => {
            put!(out, " output_{}", named(TessellatorOutput::from_code, controls))
        }
        Opcode::DclMaxTessFactor => {
            out.push_str(" l(");
            literal::float(out, word(0));
            out.push(')');
        }
        Opcode::DclFunctionBody => put!(out, " fb{}", word(0)),
        Opcode::DclFunctionTable => {
            put!(out, " ft{} = {{{}}}", word(0), list("fb", words.get(2..).unwrap_or_default()))
        }
        Opcode::DclInterface => {
            if controls & controls::DYNAMIC != 0 {
                out.push_str("_dynamicindexed");
            }
            let length = token::INTERFACE_LENGTH.get(word(2));
            let tables = list("ft", words.get(3..).unwrap_or_default());
            put!(out, " fp{}[{length}][{}] = {{{tables}}}", word(0), word(1));
        }
        _ if !words.is_empty() => put!(out, " {}", list("", words)),
        _ => {}
    }
}

fn resource(out: &mut String, program: &Program, instruction: &Instruction) {
    let Instruction { opcode, controls, .. } = *instruction;
    let first_word = program.word(instruction, 0);
    let operand = &program.operands(instruction)[0];
    let is_typed = matches!(opcode, Opcode::DclResource | Opcode::DclUavTyped);
    if is_typed {
        let dimension = token::DECLARED_DIMENSION.get(controls);
        put!(out, "_{}", named(Dimension::from_code, dimension));
        if Dimension::typed_kind(dimension).is_some_and(|kind| kind.is_multisampled()) {
            put!(out, "({})", token::DECLARED_SAMPLES.get(controls));
        }
    }
    if opcode.declared_file() == Some(File::UnorderedAccess) {
        for (suffix, bit) in VIEW_SUFFIXES {
            if controls & bit != 0 {
                put!(out, "_{suffix}");
            }
        }
    }
    out.push(' ');
    if is_typed {
        return_types(out, first_word);
        out.push(' ');
    }
    let [id, first, last, _] = operand.values;
    let start = out.len();
    put!(out, "{}{id}", operand.file);
    if program.has_ranges() || opcode == Opcode::DclConstantBuffer {
        out[start..].make_ascii_uppercase();
    }
    match last {
        _ if !program.has_ranges() => {}
        u32::MAX => put!(out, "[{first}:*]"),
        _ => put!(out, "[{first}:{last}]"),
    }
    match opcode {
        Opcode::DclConstantBuffer => {
            let access = if controls & controls::DYNAMIC != 0 {
                "dynamicIndexed"
            } else {
                "immediateIndexed"
            };
            put!(out, "[{}], {access}", if program.has_ranges() { first_word } else { first });
        }
        Opcode::DclSampler => {
            put!(out, ", {}", named(SamplerMode::from_code, instruction.declared_mode()))
        }
        Opcode::DclResourceStructured | Opcode::DclUavStructured => put!(out, ", {first_word}"),
        _ => {}
    }
    if program.has_ranges() {
        put!(out, ", space={}", program.words(instruction).last().unwrap_or(&0));
    }
}

fn custom_data(out: &mut String, class: u32, words: &[u32]) {
    if class != controls::IMMEDIATE_BUFFER {
        // Debug messages and the like do nothing on a device; their words let an assembler keep
        // them.
        put!(out, "customdata {class}");
        for word in words {
            put!(out, ", {word:#010x}");
        }
        return;
    }
    out.push_str("dcl_immediateConstantBuffer { ");
    for (index, row) in words.chunks(4).enumerate() {
        out.push_str(if index == 0 { "{ " } else { ",\n                              { " });
        for (lane, &bits) in row.iter().enumerate() {
            if lane > 0 {
                out.push_str(", ");
            }
            literal::word(out, bits, Kind::Any);
        }
        out.push('}');
    }
    out.push_str(" }");
}
