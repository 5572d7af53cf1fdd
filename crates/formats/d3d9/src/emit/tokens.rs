//! Encodes the declarations and the allocated instructions.

use super::constants::BY_LOOP_COUNTER;
use super::stages::{MODIFIER_SHIFT, SCALE_SHIFT};
use super::swizzles::{RIGID, matching};
use super::{Instruction, Registers, file_of};
use crate::encode::{Argument, Encoder};
use crate::{Comparison, File, Opcode, Semantic};
use dxshift_interface::Stage;
use dxshift_registers::{Code, Home, Kind, Modifier, Source, Traits};

pub(super) fn final_opcode(instruction: &Instruction) -> Opcode {
    match (instruction.opcode, instruction.kind) {
        (Opcode::IfCompare, Kind::Break) => Opcode::BreakCompare,
        (opcode, _) => opcode,
    }
}

pub(super) fn number_of(code: &Code<Opcode>, home: Home) -> u32 {
    match home {
        Home::Temp(number) => number,
        Home::Fixed(id) => code.fixed[id as usize].indices[0],
        Home::Literal => 0,
    }
}

fn source(code: &Code<Opcode>, instruction: &Instruction, source: &Source) -> Argument {
    let (file, read) =
        (file_of(code, source.home), source.read(instruction.destination.mask).max(1));
    // Every profile has these swizzles. An instruction that takes one lane wants that one repeated.
    let known = RIGID[usize::from(source.positions == 1)..]
        .iter()
        .find(|swizzle| matching(source, swizzle, read) == read);
    // Some translators look for an input by all four lanes of its swizzle, even those that are not
    // read.
    let lanes =
        known.filter(|_| file != File::Input || code.is_rigid).copied().unwrap_or_else(|| {
            let last = source.lanes[read.ilog2() as usize];
            std::array::from_fn(|at| if read >> at & 1 != 0 { source.lanes[at] } else { last })
        });
    let mut argument = Argument::source(file, number_of(code, source.home));
    let is_face = (file, number_of(code, source.home)) == (File::Pixel, 1);
    if file != File::Boolean && !is_face {
        argument = argument
            .swizzled(lanes.iter().rev().fold(0, |swizzle, &lane| swizzle << 2 | lane as u8 & 3));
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

fn opposite(test: u32) -> u32 {
    Comparison::Greater as u32 + Comparison::LessEqual as u32 - test
}

fn declare(out: &mut Encoder, code: &Code<Opcode>, registers: &Registers) {
    let (version, mut read) = (out.version, Vec::<(File, u32, u8)>::new());
    let mut is_read = vec![0; code.fixed.len()];
    for instruction in &code.instructions {
        for source in code.sources(instruction) {
            if let Home::Fixed(id) = source.home {
                is_read[id as usize] |= source.lanes_read(instruction.destination.mask);
            }
        }
    }
    let homes = (0..).map(Home::Fixed).zip(is_read).filter(|(_, lanes)| *lanes != 0);
    read.extend(homes.map(|(home, lanes)| (file_of(code, home), number_of(code, home), lanes)));
    let lanes_read = |file: File, number: u32| {
        read.iter().filter(|it| (it.0, it.1) == (file, number)).fold(0, |lanes, it| lanes | it.2)
    };
    for definition in &registers.constants.floats {
        out.define(
            File::Constant,
            definition.number,
            definition.lanes.map(Option::unwrap_or_default),
        );
    }
    registers
        .constants
        .counters
        .iter()
        .for_each(|&(number, count)| out.define(File::Integer, number, [count, 0, 0, 0]));
    if version.is_pixel_one() {
        return;
    }
    let mut declared = Vec::new();
    for port in registers.varyings.ports[0].iter().flatten() {
        let mask = match lanes_read(port.file, port.number) {
            // Direct3D 9 matches a vertex shader's inputs with the vertex declaration, even those
            // that it never reads.
            _ if version.stage == Stage::Vertex => 15,
            0 => continue,
            _ if port.file == File::Pixel => port.mask,
            lanes if version.major == 3 => lanes & port.mask,
            lanes => (2 << lanes.ilog2()) - 1,
        };
        if mask != 0
            && port.number < 16
            && (version.major == 3 || !declared.contains(&(port.file, port.number)))
        {
            declared.push((port.file, port.number));
            let register = Argument::destination(port.file, port.number, mask);
            let (usage, index) =
                port.semantic.map_or((0, 0), |Semantic(usage, index)| (usage as u32, index));
            out.declare(
                usage,
                index,
                if port.is_centroid { register.centroid() } else { register },
            );
        }
    }
    for (number, sampler) in (0..).zip(&registers.samplers) {
        sampler.inspect(|sampler| out.declare_sampler(sampler.dimension as u32, number));
    }
    for port in registers.varyings.ports[1].iter().flatten() {
        let writes = |it: &Instruction| {
            let home = it.destination.home;
            (file_of(code, home), number_of(code, home)) == (port.file, port.number)
                && it.destination.mask & port.mask != 0
        };
        if let Some(Semantic(usage, index)) =
            port.semantic.filter(|_| code.instructions.iter().any(writes))
        {
            out.declare(
                usage as u32,
                index,
                Argument::destination(port.file, port.number, port.mask),
            );
        }
    }
}

pub(super) fn encode(out: &mut Encoder, code: &Code<Opcode>, registers: &Registers) {
    declare(out, code, registers);
    let mut operands = Vec::with_capacity(5);
    for instruction in &code.instructions {
        let (opcode, mut sources, mut destination) =
            (final_opcode(instruction), code.sources(instruction), instruction.destination);
        if opcode == Opcode::TexKill {
            (destination.home, destination.mask, sources) = (sources[0].home, 15, &[]);
        }
        sources = &sources[..sources.len().min(opcode.sources(out.version))];
        operands.clear();
        if opcode.has_destination() {
            let register = Argument::destination(
                file_of(code, destination.home),
                number_of(code, destination.home),
                destination.mask,
            );
            let register = register.shifted((instruction.controls >> SCALE_SHIFT) as i32);
            operands.push(if instruction.traits.contains(Traits::SATURATE) {
                register.saturated()
            } else {
                register
            });
        }
        operands.extend(sources.iter().map(|it| source(code, instruction, it)));
        let is_opposite =
            instruction.opcode == Opcode::IfCompare && instruction.traits.contains(Traits::NOT);
        out.instruction(
            opcode,
            if is_opposite {
                opposite(instruction.controls)
            } else {
                instruction.controls & 0xffff
            },
            &operands,
        );
    }
}
