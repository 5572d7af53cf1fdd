//! Sources that may have no swizzle, and the profiles that have only some.

use super::limits::Limits;
use super::{Instruction, file_of};
use crate::{File, Opcode};
use dxshift_interface::lanes_of;
use dxshift_registers::{
    Cell, Code, Destination, Home, Kind, Modifier, Source, Traits, mask_where,
};
use smallvec::SmallVec;

pub(super) const IN_ORDER: [u32; 4] = [0, 1, 2, 3];
/// `ps_1_x` has only the first of these: none, and each lane repeated.
pub(super) const MODEL_1_SWIZZLES: usize = 5;
/// All swizzles of `ps_2_0`.
pub(super) const RIGID: [[u32; 4]; 8] =
    [IN_ORDER, [0; 4], [1; 4], [2; 4], [3; 4], [1, 2, 0, 3], [2, 0, 1, 3], [3, 2, 1, 0]];

/// The positions among `read` at which a source has the lanes of `swizzle`.
pub(super) fn matching(source: &Source, swizzle: &[u32; 4], read: u8) -> u8 {
    read & mask_where(|at| source.lanes[at] == swizzle[at])
}

/// The most positions among `read`, the first among them, that one swizzle serves. Literals are
/// laid out to fit.
fn served(source: &Source, read: u8, limits: &Limits) -> u8 {
    if source.home == Home::Literal {
        return read;
    }
    let first = read & read.wrapping_neg();
    let masks = limits
        .swizzles()
        .iter()
        .map(|swizzle| matching(source, swizzle, read))
        .filter(|mask| mask & first != 0);
    masks.max_by_key(|mask| mask.count_ones()).unwrap_or(read)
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

#[derive(Clone, Copy)]
struct Temp {
    /// How many instructions write it.
    writers: u32,
    /// Where each of its lanes has moved.
    places: [u8; 4],
}

/// One way to move the lanes of a result.
struct Move {
    /// For each lane, the one that it goes to.
    places: [u32; 4],
    /// For each lane, the one that it comes from.
    from: [u32; 4],
    mask: u8,
    /// Into how many instructions the moved one has to be split.
    parts: usize,
}

impl Move {
    /// Nothing, if two lanes would go to one place.
    fn new(places: [u32; 4], written: u8, sources: &[Source], limits: &Limits) -> Option<Self> {
        let mut from = IN_ORDER;
        let mut mask = 0_u8;
        for lane in lanes_of(written) {
            let place = places[lane] as usize & 3;
            from[place] = lane as u32;
            mask |= 1 << place;
        }
        if mask.count_ones() != written.count_ones() {
            return None;
        }
        let follow = |source: &Source| Source {
            lanes: from.map(|lane| source.lanes[lane as usize]),
            ..*source
        };
        let moved: SmallVec<[Source; 3]> = sources.iter().map(follow).collect();
        Some(Self { places, from, mask, parts: parts(&moved, mask, limits).len() })
    }
}

struct Settler<'a> {
    code: &'a mut Code<Opcode>,
    limits: &'a Limits,
    temps: Vec<Temp>,
}

pub(super) fn settle(code: &mut Code<Opcode>, limits: &Limits) {
    if !limits.is_pixel() {
        return;
    }
    let mut temps = vec![Temp { writers: 0, places: [0, 1, 2, 3] }; code.pinned.len()];
    for instruction in &code.instructions {
        if let Home::Temp(temp) = instruction.destination.home {
            temps[temp as usize].writers += 1;
        }
    }
    let instructions = std::mem::take(&mut code.instructions);
    let mut settler = Settler { code, limits, temps };
    for instruction in instructions.into_iter().filter(|it| it.kind != Kind::Removed) {
        settler.instruction(instruction);
    }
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
            let read = source.positions;
            let file = file_of(self.code, source.home);
            let is_depth = file_of(self.code, instruction.destination.home) == File::Depth;
            if is_demanding(&instruction, at, self.limits) && !is_depth {
                let is_allowed = match file {
                    File::Temp | File::Texture => true,
                    File::Input => self.limits.is_model_3() || instruction.opcode == Opcode::Mov,
                    _ => instruction.opcode == Opcode::Mov,
                };
                let is_in_order = match source.home {
                    // Literals are laid out in order, but equal ones as one lane that is repeated.
                    Home::Literal => self.limits.is_rigid && source.lanes != [source.lanes[0]; 4],
                    _ => matching(source, &IN_ORDER, read) == read,
                };
                if !is_allowed || !source.modifier.is_empty() || !is_in_order {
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
        // Renaming works on the instructions of the code, so it goes there for a moment.
        let index = self.code.instructions.len();
        self.code.instructions.push(instruction);
        let temps = &self.temps;
        self.code.rename_at(index, &mut |cell| {
            Cell::new(cell.temp(), temps[cell.temp() as usize].places[cell.lane()].into())
        });
        self.move_result(index);
        self.code.instructions.pop().unwrap_or(instruction)
    }

    fn move_result(&mut self, index: usize) {
        let instruction = self.code.instructions[index];
        let Destination { home, mask } = instruction.destination;
        let Home::Temp(temp) = home else { return };
        let writers = self.temps[temp as usize].writers;
        // One lane can be read with any profile's swizzles, so allocation may put it anywhere.
        if writers <= 1 && mask.is_power_of_two() {
            return;
        }
        let was_pinned = self.code.pinned[temp as usize];
        self.pin(home);
        if was_pinned || writers != 1 || instruction.traits.contains(Traits::WHOLE) {
            return;
        }
        let sources = self.code.sources(&instruction);
        let swizzles = sources
            .iter()
            .filter(|source| source.positions == 0 && source.home != Home::Literal)
            .map(|source| source.lanes);
        let choices = [IN_ORDER].into_iter().chain(swizzles);
        let moves = choices.filter_map(|places| Move::new(places, mask, sources, self.limits));
        if let Some(best) = moves.min_by_key(|choice| choice.parts) {
            self.temps[temp as usize].places = best.places.map(|lane| lane as u8 & 3);
            self.code.redirect(index, Destination { home, mask: best.mask }, best.from);
        }
    }

    /// A copy of a source that has each lane at its position.
    fn copied(&mut self, reader: &Instruction, source: &Source) -> Source {
        let home = self.code.temp(true);
        let kind = if source.modifier.is_empty() { Kind::Copy } else { Kind::Pure };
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
