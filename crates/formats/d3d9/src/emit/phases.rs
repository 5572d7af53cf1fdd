//! Allocation, and the limit of `ps_2_0` and `ps_2_b` on reads of textures that depend on one
//! another.
//!
//! A read also depends on what its destination held before. So if the order of the source fails,
//! the reads go in batches: each batch writes registers that only earlier batches have had a part
//! in.

use super::limits::Limits;
use super::{Instruction, file_of};
use crate::{File, Opcode};
use dxshift_interface::{Result, bail, ensure};
use dxshift_registers::{Code, Home, Kind, Optimizer};

const DEEPEST: u8 = 3;
/// The most reads in one batch, for one attempt after another.
const BATCHES: [usize; 5] = [32, 10, 8, 6, 4];
/// No profile with the limit has this many slots.
const LONGEST: usize = 1024;

fn reads_texture(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Tex | Opcode::TexKill)
}

/// The highest order of a read in allocated code.
fn depth(code: &Code<Opcode>) -> u8 {
    // For each register that is written, the highest order that has had a part in each lane.
    let (mut registers, mut deepest) = ([None::<[u8; 4]>; 32], 0);
    for instruction in &code.instructions {
        let mut order = 0;
        code.for_each_read(instruction, |cell| {
            order = order.max(registers[cell.temp() as usize].map_or(0, |it| it[cell.lane()]))
        });
        let written = if let Home::Temp(number) = instruction.destination.home {
            Some(number as usize)
        } else {
            None
        };
        if reads_texture(instruction) {
            let before = written
                .and_then(|number| registers[number])
                .and_then(|lanes| lanes.into_iter().max());
            let is_dependent =
                before.is_some() || file_of(code, code.sources(instruction)[0].home) == File::Temp;
            order = order.max(before.unwrap_or(0)).saturating_add(is_dependent.into());
            deepest = deepest.max(order);
        }
        instruction.written().for_each(|cell| {
            registers[cell.temp() as usize].get_or_insert_default()[cell.lane()] = order
        });
    }
    deepest
}

/// For each instruction, the places of those that write what it reads.
pub(super) fn needs(code: &Code<Opcode>) -> Vec<Vec<usize>> {
    let mut writers = vec![usize::MAX; code.cell_count()];
    let needs = |(index, instruction): (usize, &Instruction)| {
        let mut needs = Vec::new();
        code.for_each_read(instruction, |cell| {
            needs.extend(Some(writers[cell.index()]).filter(|&writer| writer < index))
        });
        instruction.written().for_each(|cell| writers[cell.index()] = index);
        needs
    };
    code.instructions.iter().enumerate().map(needs).collect()
}

/// Reorders straight code so that reads come in batches of up to `most`.
fn batch(code: &mut Code<Opcode>, most: usize) {
    let instructions = code.instructions.clone();
    let needs = needs(code);
    let (mut is_placed, mut order) = (vec![false; instructions.len()], Vec::new());
    for round in 0.. {
        // Whether each instruction waits for a read, and whether it could use up what earlier reads
        // gave.
        let (mut waits, mut consumes, mut batch) =
            (vec![false; needs.len()], vec![false; needs.len()], Vec::new());
        for (index, instruction) in
            instructions.iter().enumerate().filter(|(index, _)| !is_placed[*index])
        {
            let is_ready = needs[index].iter().all(|&need| !waits[need]);
            let is_direct = needs[index].is_empty();
            waits[index] = !is_ready || reads_texture(instruction);
            consumes[index] = !waits[index]
                && instruction.kind != Kind::Effect
                && needs[index].iter().any(|&need| consumes[need] || is_placed[need]);
            batch.extend(
                (is_ready
                    && reads_texture(instruction)
                    && (round > 0 || is_direct)
                    && batch.len() < most)
                    .then_some(index),
            );
        }
        let is_last = round > 0 && batch.is_empty();
        let mut is_wanted: Vec<bool> =
            consumes.iter().map(|&consumes| consumes || is_last).collect();
        batch.iter().flat_map(|&index| &needs[index]).for_each(|&need| is_wanted[need] = true);
        for index in (0..needs.len()).rev() {
            needs[index].iter().for_each(|&need| is_wanted[need] |= is_wanted[index]);
        }
        for index in (0..needs.len()).filter(|&index| is_wanted[index]).chain(batch) {
            order.extend(
                (!std::mem::replace(&mut is_placed[index], true)).then_some(instructions[index]),
            );
        }
        if is_last {
            break;
        }
    }
    code.instructions = order;
}

pub(super) fn allocate(
    optimizer: &mut Optimizer,
    code: &mut Code<Opcode>,
    limits: &Limits,
) -> Result<()> {
    let (profile, most) = (limits.profile, limits.temps);
    let original = (limits.is_rigid && code.instructions.len() <= LONGEST).then(|| code.clone());
    let count = optimizer.allocate(code, most)?;
    ensure!(
        count <= most,
        Unsupported,
        "the shader needs more than the {most} temporaries of {profile}"
    );
    let Some(original) = original.filter(|_| depth(code) > DEEPEST) else { return Ok(()) };
    for reads in BATCHES {
        code.clone_from(&original);
        batch(code, reads);
        if optimizer.allocate(code, most)? <= most && depth(code) <= DEEPEST {
            return Ok(());
        }
    }
    bail!(
        Unsupported,
        "reads of textures depend on one another more than the {DEEPEST} times that {profile} allows"
    )
}
