//! Sources that may have no swizzle, and the profiles that have only some.

use super::limits::Limits;
use super::{Instruction, file_of};
use crate::{File, Opcode};
use dxshift_interface::lanes_of;
use dxshift_registers::{Cell, Code, Home, Kind, Modifier, Source, Traits};
use smallvec::SmallVec;

const IN_ORDER: [u32; 4] = [0, 1, 2, 3];
/// All swizzles of `ps_2_0`.
pub(super) const RIGID: [[u32; 4]; 8] =
    [IN_ORDER, [0; 4], [1; 4], [2; 4], [3; 4], [1, 2, 0, 3], [2, 0, 1, 3], [3, 2, 1, 0]];

/// The positions among `read` at which a source has the lanes of `swizzle`.
pub(super) fn matching(source: &Source, swizzle: &[u32; 4], read: u8) -> u8 {
    read & (0..4).fold(0, |mask, at| mask | u8::from(source.lanes[at] == swizzle[at]) << at)
}

/// The most positions among `read`, the first among them, that one swizzle serves. Literals are
/// laid out to fit.
fn served(source: &Source, read: u8, limits: &Limits) -> u8 {
    let first = read & read.wrapping_neg();
    let masks = limits
        .swizzles()
        .iter()
        .map(|swizzle| matching(source, swizzle, read))
        .filter(|mask| mask & first != 0);
    masks
        .max_by_key(|mask| mask.count_ones())
        .filter(|_| source.home != Home::Literal)
        .unwrap_or(read)
}

/// The parts into which a write mask has to be split for all sources to have a swizzle.
fn parts(sources: &[Source], mut mask: u8, limits: &Limits) -> SmallVec<[u8; 4]> {
    let mut parts = SmallVec::new();
    while mask != 0 {
        let part = sources
            .iter()
            .filter(|source| source.positions == 0)
            .fold(mask, |part, source| served(source, part, limits));
        parts.push(part);
        mask &= !part;
    }
    parts
}

/// Whether a source is one that an instruction takes only as it is, and only from some files.
pub(super) fn is_demanding(instruction: &Instruction, at: usize, limits: &Limits) -> bool {
    match instruction.opcode {
        Opcode::TexKill => true,
        Opcode::Tex | Opcode::TexLdD => !limits.is_model_3() && at != 1,
        Opcode::Mov => instruction.kind == Kind::Effect && limits.version.major == 2,
        _ => false,
    }
}

struct Settler<'a> {
    code: &'a mut Code<Opcode>,
    limits: &'a Limits,
    /// For each temporary, the number of instructions that write it, and where its lanes have
    /// moved.
    temps: Vec<(u32, [u8; 4])>,
}

pub(super) fn settle(code: &mut Code<Opcode>, limits: &Limits) {
    if !limits.is_pixel() {
        return;
    }
    let mut temps = vec![(0, [0, 1, 2, 3]); code.pinned.len()];
    for instruction in &code.instructions {
        if let Home::Temp(temp) = instruction.destination.home {
            temps[temp as usize].0 += 1;
        }
    }
    let (instructions, mut settler) =
        (std::mem::take(&mut code.instructions), Settler { code, limits, temps });
    instructions
        .into_iter()
        .filter(|it| it.kind != Kind::Removed)
        .for_each(|instruction| settler.instruction(instruction));
}

impl Settler<'_> {
    fn pin(&mut self, home: Home) {
        if let Home::Temp(temp) = home {
            self.code.pinned[temp as usize] = true;
        }
    }

    fn instruction(&mut self, mut instruction: Instruction) {
        if self.limits.is_rigid {
            instruction = self.placed(instruction);
        }
        let mut sources: SmallVec<[Source; 4]> = self.code.sources(&instruction).into();
        for (at, source) in
            sources.iter_mut().enumerate().filter(|(_, source)| source.positions != 0)
        {
            let (read, file) = (source.positions, file_of(self.code, source.home));
            let is_depth = file_of(self.code, instruction.destination.home) == File::Depth;
            if is_demanding(&instruction, at, self.limits) && !is_depth {
                let is_allowed = match file {
                    File::Temp | File::Texture => true,
                    File::Input => self.limits.is_model_3() || instruction.opcode == Opcode::Mov,
                    _ => instruction.opcode == Opcode::Mov && source.home != Home::Literal,
                };
                if !is_allowed
                    || !source.modifier.is_empty()
                    || matching(source, &IN_ORDER, read) != read
                {
                    *source = self.copied(&instruction, source);
                }
                self.pin(source.home);
            } else if self.limits.is_rigid && served(source, read, self.limits) != read {
                *source = self.copied(&instruction, source);
            }
        }
        self.push(instruction, &sources);
    }

    /// Follows the lanes that have moved, and moves those of the result to where its sources suit
    /// best.
    fn placed(&mut self, instruction: Instruction) -> Instruction {
        self.code.instructions.push(instruction);
        let (index, temps) = (self.code.instructions.len() - 1, &self.temps);
        self.code.rename_at(index, &mut |cell| {
            Cell::new(cell.temp(), temps[cell.temp() as usize].1[cell.lane()].into())
        });
        let (instruction, mask) =
            (self.code.instructions[index], self.code.instructions[index].destination.mask);
        if let Home::Temp(temp) = instruction.destination.home
            && (self.temps[temp as usize].0 > 1 || !mask.is_power_of_two())
            && !std::mem::replace(&mut self.code.pinned[temp as usize], true)
            && self.temps[temp as usize].0 == 1
            && !instruction.traits.contains(Traits::WHOLE)
        {
            let sources = self.code.sources(&instruction);
            let cost = |places: &[u32; 4]| {
                let (mut from, mut to) = (IN_ORDER, 0_u8);
                lanes_of(mask).for_each(|lane| {
                    (from[places[lane] as usize & 3], to) =
                        (lane as u32, to | 1 << (places[lane] & 3))
                });
                let moved: SmallVec<[Source; 3]> = sources
                    .iter()
                    .map(|source| Source {
                        lanes: from.map(|lane| source.lanes[lane as usize]),
                        ..*source
                    })
                    .collect();
                (to.count_ones() == mask.count_ones())
                    .then(|| (parts(&moved, to, self.limits).len(), from, to))
            };
            let own = sources
                .iter()
                .filter(|source| source.positions == 0 && source.home != Home::Literal)
                .map(|source| source.lanes);
            let best = [IN_ORDER]
                .into_iter()
                .chain(own)
                .filter_map(|places| Some((places, cost(&places)?)))
                .min_by_key(|it| it.1.0);
            if let Some((places, (_, from, to))) = best {
                self.temps[temp as usize].1 = places.map(|lane| lane as u8 & 3);
                self.code.redirect(index, instruction.to(Home::Temp(temp), to).destination, from);
            }
        }
        self.code.instructions.pop().unwrap_or(instruction)
    }

    /// A copy of a source that has each lane at its position.
    fn copied(&mut self, reader: &Instruction, source: &Source) -> Source {
        let (home, kind) = (
            self.code.temp(true),
            if source.modifier.is_empty() { Kind::Copy } else { Kind::Pure },
        );
        let mut copy = Instruction::new(Opcode::Mov, kind).to(home, source.positions);
        copy.origin = reader.origin;
        self.push(copy, &[Source { positions: 0, ..*source }]);
        Source { home, lanes: IN_ORDER, modifier: Modifier::empty(), positions: source.positions }
    }

    fn push(&mut self, instruction: Instruction, sources: &[Source]) {
        let destination = instruction.destination;
        if !self.limits.is_rigid || destination.mask == 0 {
            return self.code.push(instruction, sources);
        }
        for part in parts(sources, destination.mask, self.limits) {
            self.code.push(instruction.to(destination.home, part), sources);
        }
    }
}
