//! Phases, in which all reads of textures come before all arithmetic, and pairs of instructions
//! that share a slot.

use super::is_stage;
use crate::emit::limits::Limits;
use crate::emit::phases::needs;
use crate::emit::{Instruction, file_of, number_of, register_at};
use crate::encode::CO_ISSUED;
use crate::{ALPHA, COLOUR, File, Opcode};
use dxshift_interface::{Result, ensure};
use dxshift_registers::{Code, Kind};

/// The slots for arithmetic in one phase.
pub(super) const SLOTS: usize = 8;
/// The registers of one file that a pair may read.
const PAIR_PORTS: usize = 3;

pub(super) fn arrange(code: &mut Code<Opcode>, limits: &Limits) -> Result<()> {
    let profile = limits.profile;
    let needs = needs(code);
    let instructions = code.instructions.clone();
    let is_dependent = |index: usize| is_stage(&instructions[index]) && !needs[index].is_empty();
    let reads_colour = |it: &Instruction| {
        code.sources(it).iter().any(|source| file_of(code, source.home) == File::Input)
    };
    // The first phase has all that the place of a sample depends on.
    let mut is_early = vec![false; needs.len()];
    for index in (0..needs.len()).rev() {
        let is_needed_early = is_early[index] || is_dependent(index);
        for &need in &needs[index] {
            is_early[need] |= is_needed_early;
        }
        let is_late = is_dependent(index) || reads_colour(&instructions[index]);
        ensure!(
            !is_early[index] || !is_late,
            Unsupported,
            "{profile} cannot compute a place to sample from a colour or from such a sample"
        );
    }
    ensure!(
        !limits.version.has_texture_stages() || !is_early.contains(&true),
        Unsupported,
        "{profile} samples only at a TEXCOORD as it is"
    );
    // What does not fit the last phase moves to the first, unless it leaves an alpha, which that
    // would lose.
    let counts =
        |index: &usize| !is_stage(&instructions[*index]) && instructions[*index].kind != Kind::Copy;
    if !limits.version.has_texture_stages() {
        let is_free = |need: usize| is_stage(&instructions[need]) && !is_dependent(need);
        let total = (0..needs.len()).filter(counts).count();
        for index in (0..needs.len()).filter(counts) {
            let early = (0..needs.len()).filter(counts).filter(|&other| is_early[other]).count();
            let late = total - early;
            let instruction = &instructions[index];
            let can_move = needs[index].iter().all(|&need| is_early[need] || is_free(need))
                && !reads_colour(instruction)
                && instruction.destination.mask & ALPHA == 0;
            if late > SLOTS && early < SLOTS && can_move {
                for &moved in needs[index].iter().chain([&index]) {
                    is_early[moved] = true;
                }
            }
        }
    }
    // Within a phase the reads come first, by stage, and the arithmetic keeps its order.
    let mut order: Vec<usize> = (0..instructions.len()).collect();
    order.sort_by_key(|&index| {
        let instruction = &instructions[index];
        let stage = match code.sources(instruction).last() {
            Some(source) if is_stage(instruction) => number_of(code, source.home),
            _ => 0,
        };
        (!is_early[index], !is_stage(instruction), stage)
    });
    code.instructions = order.into_iter().map(|index| instructions[index]).collect();
    let early = is_early.iter().filter(|is_early| **is_early).count();
    if early > 0 {
        code.instructions.insert(early, Instruction::new(Opcode::Phase, Kind::Effect));
    }
    Ok(())
}

/// Whether two neighbours can run at the same time.
fn can_share_slot(code: &Code<Opcode>, first: &Instruction, second: &Instruction) -> bool {
    let written = first.destination;
    let mask = second.destination.mask;
    let is_colour_and_alpha = |colour: u8, alpha: u8| colour & !COLOUR == 0 && alpha == ALPHA;
    if !is_colour_and_alpha(written.mask, mask) && !is_colour_and_alpha(mask, written.mask) {
        return false;
    }
    let depends = code.sources(second).iter().any(|source| {
        register_at(code, source.home) == register_at(code, written.home)
            && source.lanes_read(mask) & written.mask != 0
    });
    let sources = code.sources(first).iter().chain(code.sources(second));
    let mut read: Vec<_> = sources.map(|source| register_at(code, source.home)).collect();
    read.sort_unstable();
    read.dedup();
    !depends && read.chunk_by(|(a, _), (b, _)| a == b).all(|file| file.len() <= PAIR_PORTS)
}

/// Pairs neighbours in allocated code of which one writes colour and the other alpha, and counts
/// the slots.
pub(super) fn pair(code: &mut Code<Opcode>, limits: &Limits) -> Result<()> {
    let mut slots = 0;
    // The instruction before, if it still has room for a partner.
    let mut open = None::<Instruction>;
    for index in 0..code.instructions.len() {
        let instruction = code.instructions[index];
        if instruction.opcode == Opcode::Phase || is_stage(&instruction) {
            slots = 0;
            open = None;
            continue;
        }
        let is_double = limits.version.has_texture_stages()
            && matches!(instruction.opcode, Opcode::Cmp | Opcode::Dp4);
        let can_pair = !is_double
            && instruction.opcode != Opcode::Dp4
            && (instruction.opcode != Opcode::Dp3 || instruction.destination.mask != ALPHA);
        if can_pair && open.is_some_and(|first| can_share_slot(code, &first, &instruction)) {
            code.instructions[index].controls |= CO_ISSUED;
            open = None;
            continue;
        }
        slots += if is_double { 2 } else { 1 };
        open = can_pair.then_some(instruction);
        ensure!(
            slots <= SLOTS,
            Unsupported,
            "the shader takes more than the {SLOTS} slots for arithmetic that {} has at a time",
            limits.profile
        );
    }
    Ok(())
}
