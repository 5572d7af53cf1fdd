//! Encodes the declarations and the allocated instructions.

use super::constants::BY_LOOP_COUNTER;
use super::stages::{MODIFIER_SHIFT, SCALE_SHIFT};
use super::swizzles::{RIGID, matching};
use super::varyings::{INPUT_REGISTERS, Port};
use super::{Instruction, Registers, file_of, register_at};
use crate::encode::{Argument, Encoder};
use crate::operand::special;
use crate::{ALL_LANES, Comparison, File, Opcode, Semantic, first_lanes};
use dxshift_interface::Stage;
use dxshift_registers::{Code, Destination, Home, Kind, Modifier, Source, Traits};

/// The part of an instruction's controls that the bytecode has too.
const OWN_CONTROLS: u32 = 0xffff;

pub(super) fn final_opcode(instruction: &Instruction) -> Opcode {
    match (instruction.opcode, instruction.kind) {
        (Opcode::IfCompare, Kind::Break) => Opcode::BreakCompare,
        (opcode, _) => opcode,
    }
}

/// All four lanes of a source's swizzle, of which only those in `read` matter.
fn swizzle(code: &Code<Opcode>, source: &Source, read: u8) -> u8 {
    // Every profile has these swizzles. An instruction that takes one lane wants that one repeated.
    let common = if source.positions == 1 { &RIGID[1..] } else { &RIGID[..] };
    // Some translators look for an input by all four lanes of its swizzle, even those that are not
    // read.
    let may_name_any = file_of(code, source.home) != File::Input || code.is_rigid;
    let lanes = match common.iter().find(|swizzle| matching(source, swizzle, read) == read) {
        Some(&known) if may_name_any => known,
        _ => {
            let last = source.lanes[read.ilog2() as usize];
            std::array::from_fn(|at| if read >> at & 1 != 0 { source.lanes[at] } else { last })
        }
    };
    lanes.iter().rev().fold(0, |swizzle, &lane| swizzle << 2 | (lane as u8 & 3))
}

fn source(code: &Code<Opcode>, instruction: &Instruction, source: &Source) -> Argument {
    let (file, number) = register_at(code, source.home);
    let mut argument = Argument::source(file, number);
    let is_face = file == File::Pixel && number == special::FACE;
    if file != File::Boolean && !is_face {
        let read = source.read(instruction.destination.mask).max(1);
        argument = argument.swizzled(swizzle(code, source, read));
    }
    if let Home::Fixed(id) = source.home {
        argument = match code.fixed[id as usize].detail {
            0 => argument,
            BY_LOOP_COUNTER => argument.indexed_by(File::LoopCounter, 0),
            lane => argument.indexed_by(File::Address, lane - 1),
        };
    }
    argument.modified(match source.modifier {
        _ if file == File::Boolean && instruction.traits.contains(Traits::NOT) => {
            crate::Modifier::Not
        }
        Modifier::NEGATE => crate::Modifier::Negate,
        Modifier::ABSOLUTE => crate::Modifier::Abs,
        Modifier::FLOAT => crate::Modifier::NegateAbs,
        other => {
            crate::Modifier::from_code((other.bits() >> MODIFIER_SHIFT).into()).unwrap_or_default()
        }
    })
}

fn declare(out: &mut Encoder, code: &Code<Opcode>, registers: &Registers) {
    for definition in &registers.constants.floats {
        let lanes = definition.lanes.map(Option::unwrap_or_default);
        out.define(File::Constant, definition.number, lanes);
    }
    for counter in &registers.constants.counters {
        out.define(File::Integer, counter.number, [counter.count, 0, 0, 0]);
    }
    if out.version.is_pixel_one() {
        return;
    }
    declare_inputs(out, code, &registers.varyings.inputs);
    for (number, sampler) in (0..).zip(&registers.samplers) {
        if let Some(sampler) = sampler {
            out.declare_sampler(sampler.dimension as u32, number);
        }
    }
    declare_outputs(out, code, &registers.varyings.outputs);
}

fn declare_inputs(out: &mut Encoder, code: &Code<Opcode>, ports: &[Option<Port>]) {
    let version = out.version;
    let mut is_read = vec![0; code.fixed.len()];
    for instruction in &code.instructions {
        for source in code.sources(instruction) {
            if let Home::Fixed(id) = source.home {
                is_read[id as usize] |= source.lanes_read(instruction.destination.mask);
            }
        }
    }
    let lanes_read = |port: &Port| {
        let mut lanes = 0;
        for (id, &read) in (0..).zip(&is_read) {
            if read != 0 && register_at(code, Home::Fixed(id)) == (port.file, port.number) {
                lanes |= read;
            }
        }
        lanes
    };
    let mut declared = Vec::new();
    for port in ports.iter().flatten() {
        let mask = match lanes_read(port) {
            // Direct3D 9 matches a vertex shader's inputs with the vertex declaration, even those
            // that it never reads.
            _ if version.stage == Stage::Vertex => ALL_LANES,
            0 => continue,
            _ if port.file == File::Pixel => port.mask,
            lanes if version.major == 3 => lanes & port.mask,
            // Before model 3, a mask starts at `x` and has no gaps.
            lanes => first_lanes(lanes.ilog2() as usize + 1),
        };
        if mask != 0
            && port.number < INPUT_REGISTERS
            && (version.major == 3 || !declared.contains(&(port.file, port.number)))
        {
            declared.push((port.file, port.number));
            let mut register = Argument::destination(port.file, port.number, mask);
            if port.is_centroid {
                register = register.centroid();
            }
            let (usage, index) =
                port.semantic.map_or((0, 0), |Semantic(usage, index)| (usage as u32, index));
            out.declare(usage, index, register);
        }
    }
}

fn declare_outputs(out: &mut Encoder, code: &Code<Opcode>, ports: &[Option<Port>]) {
    for port in ports.iter().flatten() {
        let writes = |instruction: &Instruction| {
            let Destination { home, mask } = instruction.destination;
            register_at(code, home) == (port.file, port.number) && mask & port.mask != 0
        };
        if let Some(Semantic(usage, index)) = port.semantic
            && code.instructions.iter().any(writes)
        {
            let register = Argument::destination(port.file, port.number, port.mask);
            out.declare(usage as u32, index, register);
        }
    }
}

pub(super) fn encode(out: &mut Encoder, code: &Code<Opcode>, registers: &Registers) {
    declare(out, code, registers);
    let mut operands = Vec::with_capacity(5);
    for instruction in &code.instructions {
        let opcode = final_opcode(instruction);
        let mut sources = code.sources(instruction);
        let mut destination = instruction.destination;
        // The operand of `texkill` has the form of a destination.
        if opcode == Opcode::TexKill {
            destination = Destination { home: sources[0].home, mask: ALL_LANES };
            sources = &[];
        }
        sources = &sources[..sources.len().min(opcode.sources(out.version))];
        operands.clear();
        if opcode.has_destination() {
            let (file, number) = register_at(code, destination.home);
            let scale = (instruction.controls >> SCALE_SHIFT) as i32;
            let mut register = Argument::destination(file, number, destination.mask).shifted(scale);
            if instruction.traits.contains(Traits::SATURATE) {
                register = register.saturated();
            }
            operands.push(register);
        }
        operands.extend(sources.iter().map(|it| source(code, instruction, it)));
        let mut controls = instruction.controls & OWN_CONTROLS;
        if instruction.opcode == Opcode::IfCompare
            && instruction.traits.contains(Traits::NOT)
            && let Some(test) = Comparison::from_code(controls)
        {
            controls = test.opposite() as u32;
        }
        out.instruction(opcode, controls, &operands);
    }
}
