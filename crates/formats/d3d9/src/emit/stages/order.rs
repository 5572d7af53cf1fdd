//! Phases, in which all reads of textures come before all arithmetic, and pairs of instructions
//! that share a slot.

use super::{ALPHA, COLOUR, is_stage};
use crate::emit::limits::Limits;
use crate::emit::phases::needs;
use crate::emit::tokens::number_of;
use crate::emit::{Instruction, file_of};
use crate::encode::CO_ISSUED;
use crate::{File, Opcode};
use dxshift_interface::{Result, ensure};
use dxshift_registers::{Code, Kind};

/// The slots for arithmetic in one phase.
pub(super) const SLOTS: usize = 8;

pub(super) fn arrange(code: &mut Code<Opcode>, limits: &Limits) -> Result<()> {
    let (profile, needs, instructions) = (limits.profile, needs(code), code.instructions.clone());
    let is_dependent = |index: usize| is_stage(&instructions[index]) && !needs[index].is_empty();
    let reads_colour = |it: &Instruction| {
        code.sources(it).iter().any(|source| file_of(code, source.home) == File::Input)
    };
    let mut is_early = vec![false; needs.len()];
    for index in (0..needs.len()).rev() {
        let is_needed_early = is_early[index] || is_dependent(index);
        needs[index].iter().for_each(|&need| is_early[need] |= is_needed_early);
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
    for index in (0..needs.len()).filter(counts).filter(|_| !limits.version.has_texture_stages()) {
        let [early, late] = [true, false].map(|phase| {
            (0..needs.len()).filter(counts).filter(|&it| is_early[it] == phase).count()
        });
        let (instruction, is_free) = (&instructions[index], |need: &usize| {
            is_stage(&instructions[*need]) && !is_dependent(*need)
        });
        let can_move = needs[index].iter().all(|need| is_early[*need] || is_free(need))
            && !reads_colour(instruction);
        if late > SLOTS && early < SLOTS && can_move && instruction.destination.mask & ALPHA == 0 {
            needs[index].iter().chain([&index]).for_each(|&moved| is_early[moved] = true);
        }
    }
    let stage_of = |it: &Instruction| {
        code.sources(it)
            .last()
            .filter(|_| is_stage(it))
            .map_or(0, |source| number_of(code, source.home))
    };
    let mut order: Vec<_> = instructions
        .iter()
        .zip(&is_early)
        .map(|(it, is_early)| ((!is_early, !is_stage(it), stage_of(it)), *it))
        .collect();
    order.sort_by_key(|it| it.0);
    code.instructions = order.into_iter().map(|it| it.1).collect();
    if let early @ 1.. = is_early.iter().filter(|is_early| **is_early).count() {
        code.instructions.insert(early, Instruction::new(Opcode::Phase, Kind::Effect));
    }
    Ok(())
}

/// Pairs neighbours in allocated code of which one writes colour and the other alpha, and counts
/// the slots.
pub(super) fn pair(code: &mut Code<Opcode>, limits: &Limits) -> Result<()> {
    let (mut slots, mut open) = (0, None::<Instruction>);
    for index in 0..code.instructions.len() {
        let instruction = code.instructions[index];
        if instruction.opcode == Opcode::Phase || is_stage(&instruction) {
            (slots, open) = (0, None);
            continue;
        }
        let is_double = limits.version.has_texture_stages()
            && matches!(instruction.opcode, Opcode::Cmp | Opcode::Dp4);
        let can_pair = !is_double
            && instruction.opcode != Opcode::Dp4
            && (instruction.opcode != Opcode::Dp3 || instruction.destination.mask != ALPHA);
        let fits = |first: &Instruction| {
            let (written, mut masks) =
                (first.destination, [first, &instruction].map(|it| it.destination.mask));
            let is_it = |home| {
                (file_of(code, home), number_of(code, home))
                    == (file_of(code, written.home), number_of(code, written.home))
            };
            let depends = code
                .sources(&instruction)
                .iter()
                .any(|it| is_it(it.home) && it.lanes_read(masks[1]) & written.mask != 0);
            // A pair has only three ports for each file.
            let mut read: Vec<_> = [first, &instruction]
                .iter()
                .flat_map(|it| code.sources(it))
                .map(|it| (file_of(code, it.home), number_of(code, it.home)))
                .collect();
            read.sort_unstable();
            read.dedup();
            masks.sort_unstable();
            masks[0] & !COLOUR == 0
                && masks[1] == ALPHA
                && !depends
                && read.chunk_by(|a, b| a.0 == b.0).all(|file| file.len() <= 3)
        };
        if open.take().is_some_and(|first| can_pair && fits(&first)) {
            code.instructions[index].controls |= CO_ISSUED;
            continue;
        }
        (slots, open) = (slots + 1 + usize::from(is_double), can_pair.then_some(instruction));
        ensure!(
            slots <= SLOTS,
            Unsupported,
            "the shader takes more than the {SLOTS} slots for arithmetic that {} has at a time",
            limits.profile
        );
    }
    Ok(())
}
