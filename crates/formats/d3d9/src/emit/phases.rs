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
/// No profile has more temporaries.
const TEMPS: usize = 32;

fn reads_texture(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Tex | Opcode::TexKill)
}

/// The highest order of a read in allocated code.
fn depth(code: &Code<Opcode>) -> u8 {
    // For each register that is written, the highest order that has had a part in each lane.
    let mut registers = [None::<[u8; 4]>; TEMPS];
    let mut deepest = 0;
    for instruction in &code.instructions {
        let mut order = 0;
        code.for_each_read(instruction, |cell| {
            order = order.max(registers[cell.temp() as usize].map_or(0, |it| it[cell.lane()]))
        });
        if reads_texture(instruction) {
            let overwritten = match instruction.destination.home {
                Home::Temp(number) => registers[number as usize],
                _ => None,
            };
            order = overwritten.into_iter().flatten().fold(order, u8::max);
            let is_computed = file_of(code, code.sources(instruction)[0].home) == File::Temp;
            if overwritten.is_some() || is_computed {
                order = order.saturating_add(1);
            }
            deepest = deepest.max(order);
        }
        for cell in instruction.written() {
            registers[cell.temp() as usize].get_or_insert_default()[cell.lane()] = order;
        }
    }
    deepest
}

/// For each instruction, the places of those that write what it reads.
pub(super) fn needs(code: &Code<Opcode>) -> Vec<Vec<usize>> {
    let mut writers = vec![None; code.cell_count()];
    let mut all = Vec::with_capacity(code.instructions.len());
    for (index, instruction) in code.instructions.iter().enumerate() {
        let mut needs = Vec::new();
        code.for_each_read(instruction, |cell| needs.extend(writers[cell.index()]));
        for cell in instruction.written() {
            writers[cell.index()] = Some(index);
        }
        all.push(needs);
    }
    all
}

/// Reorders straight code so that reads come in batches of up to `most`.
fn batch(code: &mut Code<Opcode>, most: usize) {
    let instructions = code.instructions.clone();
    let needs = needs(code);
    let mut is_placed = vec![false; instructions.len()];
    let mut order = Vec::new();
    for round in 0.. {
        // Whether each instruction waits for a read, and whether it could use up what earlier reads
        // gave.
        let mut waits = vec![false; needs.len()];
        let mut consumes = vec![false; needs.len()];
        let mut batch = Vec::new();
        for (index, instruction) in
            instructions.iter().enumerate().filter(|(index, _)| !is_placed[*index])
        {
            let is_ready = needs[index].iter().all(|&need| !waits[need]);
            let is_direct = needs[index].is_empty();
            waits[index] = !is_ready || reads_texture(instruction);
            consumes[index] = !waits[index]
                && instruction.kind != Kind::Effect
                && needs[index].iter().any(|&need| consumes[need] || is_placed[need]);
            // The first batch has only the reads that depend on nothing.
            let may_join = (round > 0 || is_direct) && batch.len() < most;
            if is_ready && reads_texture(instruction) && may_join {
                batch.push(index);
            }
        }
        let is_last = round > 0 && batch.is_empty();
        let mut is_wanted: Vec<bool> =
            consumes.iter().map(|&consumes| consumes || is_last).collect();
        for &need in batch.iter().flat_map(|&index| &needs[index]) {
            is_wanted[need] = true;
        }
        for index in (0..needs.len()).rev() {
            for &need in &needs[index] {
                is_wanted[need] |= is_wanted[index];
            }
        }
        for index in (0..needs.len()).filter(|&index| is_wanted[index]).chain(batch) {
            if !is_placed[index] {
                is_placed[index] = true;
                order.push(instructions[index]);
            }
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
    let Limits { profile, temps: most, .. } = *limits;
    let original = (limits.is_rigid && code.instructions.len() <= LONGEST).then(|| code.clone());
    let count = optimizer.allocate(code, most)?;
    ensure!(
        count <= most,
        Unsupported,
        "the shader needs more than the {most} temporaries of {profile}"
    );
    let Some(original) = original else { return Ok(()) };
    if depth(code) <= DEEPEST {
        return Ok(());
    }
    for reads in BATCHES {
        code.clone_from(&original);
        batch(code, reads);
        if optimizer.allocate(code, most)? <= most && depth(code) <= DEEPEST {
            return Ok(());
        }
    }
    bail!(
        Unsupported,
        "reads of textures depend on one another more than the {DEEPEST} times \
         that {profile} allows"
    )
}
