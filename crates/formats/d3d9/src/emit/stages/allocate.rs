//! Registers. A sample is in the register of its stage, and the result in `r0`.
//!
//! Before `ps_1_4` the registers are `r0`, `r1` and then `t0` to `t3`, and their colour lanes go
//! together.

use super::{ALPHA, COLOUR, is_stage};
use crate::emit::limits::Limits;
use crate::emit::swizzles::matching;
use crate::emit::tokens::number_of;
use crate::emit::{Instruction, file_of, fixed};
use crate::{File, Opcode};
use dxshift_interface::{Result, bail, ensure, lanes_of};
use dxshift_registers::{Cell, Code, Home, Traits};
use std::ops::Range;

const REGISTERS: u32 = 6;
/// The number that `t0` has here.
const FIRST_STAGE: u32 = 2;

/// A register, and for a temporary of one lane the lane.
type Place = (u32, Option<usize>);

struct Allocator<'a> {
    code: &'a Code<Opcode>,
    limits: &'a Limits,
    /// When each lane is live. An instruction reads at twice its place, and writes just after.
    lives: Vec<Range<usize>>,
    places: Vec<Option<Place>>,
    /// When `phase` forgets all alpha lanes.
    phase: usize,
}

impl Allocator<'_> {
    fn mask(&self, temp: u32) -> u8 {
        (0..4)
            .filter(|&lane| !self.lives[Cell::new(temp, lane).index()].is_empty())
            .fold(0, |mask, lane| mask | 1 << lane)
    }

    /// Each lane of the register that a temporary takes at a place, and when.
    fn taken(&self, temp: u32, place: Place) -> impl Iterator<Item = (u8, &Range<usize>)> {
        // There, `dp3` cannot write alpha alone, and `cmp` not the register of a source.
        let is_wide = |it: &Instruction| {
            matches!(it.opcode, Opcode::Dp3 | Opcode::Cmp)
                && it.destination.home == Home::Temp(temp)
        };
        let takes_all =
            self.limits.version.has_texture_stages() && self.code.instructions.iter().any(is_wide);
        lanes_of(self.mask(temp)).map(move |lane| {
            let lanes = 1 << place.1.unwrap_or(lane);
            let is_widened = self.limits.version.has_texture_stages() && lanes != ALPHA;
            (
                if takes_all {
                    15
                } else if is_widened {
                    COLOUR
                } else {
                    lanes
                },
                &self.lives[Cell::new(temp, lane).index()],
            )
        })
    }

    fn fits(&self, temp: u32, place: Place) -> bool {
        let others = (0..)
            .zip(&self.places)
            .filter_map(|(other, at)| Some((other, at.filter(|at| at.0 == place.0)?)));
        let others: Vec<_> = others.flat_map(|(other, at)| self.taken(other, at)).collect();
        self.taken(temp, place).all(|(lanes, life)| {
            let is_lost = lanes == ALPHA && life.contains(&self.phase);
            !is_lost
                && others.iter().all(|(theirs, other)| {
                    lanes & theirs == 0 || life.end <= other.start || other.end <= life.start
                })
        })
    }

    /// The places that make a copy vanish, and then all others.
    fn choices(&self, temp: u32) -> Vec<Place> {
        let is_free = self.mask(temp).is_power_of_two() && !self.code.pinned[temp as usize];
        let mut choices = Vec::new();
        for copy in self.code.instructions.iter().rev().filter(|it| it.opcode == Opcode::Mov) {
            let (Home::Temp(to), Home::Temp(from)) =
                (copy.destination.home, self.code.sources(copy)[0].home)
            else {
                continue;
            };
            let first = copy.destination.mask.trailing_zeros() as usize;
            let (other, lane) = if from == temp {
                (to, first)
            } else {
                (from, self.code.sources(copy)[0].lanes[first] as usize)
            };
            let known = self.places[other as usize].filter(|_| temp == from || temp == to);
            choices.extend(
                known.map(|(register, at)| (register, is_free.then_some(at.unwrap_or(lane)))),
            );
        }
        let has_stages = self.limits.version.has_texture_stages();
        choices.retain(|choice| !has_stages || choice.1.is_none_or(|lane| lane == 3));
        let lanes: &[Option<usize>] = match (is_free, has_stages) {
            (false, _) => &[None],
            (true, true) => &[Some(3)],
            (true, false) => &[Some(3), Some(2), Some(1), Some(0)],
        };
        choices.extend(
            lanes.iter().flat_map(|&lane| (0..REGISTERS).map(move |register| (register, lane))),
        );
        choices
    }

    fn place(&mut self, temp: u32, choices: Vec<Place>) -> Result<()> {
        let Some(place) = choices.into_iter().find(|&place| self.fits(temp, place)) else {
            bail!(
                Unsupported,
                "the shader's samples and values do not fit the registers of {}",
                self.limits.profile
            )
        };
        self.places[temp as usize] = Some(place);
        Ok(())
    }
}

fn lives(code: &Code<Opcode>, has_stages: bool) -> Vec<Range<usize>> {
    let mut lives = vec![0..0; code.cell_count()];
    for (index, instruction) in code.instructions.iter().enumerate() {
        // No stage may read a register that another one of its phase has written.
        let ends_stages = code.instructions[index..]
            .iter()
            .take_while(|it| is_stage(it))
            .count()
            .saturating_sub(1);
        let is_apart = instruction.opcode == Opcode::Cmp && has_stages;
        code.for_each_read(instruction, |cell| lives[cell.index()].end = 2 * index + 1);
        instruction.written().for_each(|cell| {
            lives[cell.index()] = 2 * index + usize::from(!is_apart)..2 * (index + ends_stages) + 2
        });
    }
    lives
}

pub(super) fn run(code: &mut Code<Opcode>, limits: &Limits) -> Result<()> {
    let (has_stages, result) = (limits.version.has_texture_stages(), code.temp(true));
    let Some(last) =
        code.instructions.iter().rposition(|it| file_of(code, it.destination.home) == File::Colour)
    else {
        bail!(Unsupported, "a shader of {} has to give a colour", limits.profile)
    };
    for index in (0..=last)
        .filter(|&index| file_of(code, code.instructions[index].destination.home) == File::Colour)
        .collect::<Vec<_>>()
    {
        code.instructions[index].destination.home = result;
    }
    let phase = code
        .instructions
        .iter()
        .position(|it| it.opcode == Opcode::Phase)
        .map_or(usize::MAX, |index| 2 * index);
    let mut allocator = Allocator {
        code,
        limits,
        lives: lives(code, has_stages),
        places: vec![None; code.pinned.len()],
        phase,
    };
    let temp_of = |home| if let Home::Temp(temp) = home { Some(temp) } else { None };
    for instruction in code
        .instructions
        .iter()
        .filter(|it| it.opcode == Opcode::Tex || it.opcode == Opcode::TexCoord && has_stages)
    {
        let stage =
            code.sources(instruction).last().map_or(0, |source| number_of(code, source.home));
        ensure!(
            stage < REGISTERS - FIRST_STAGE * u32::from(has_stages),
            Unsupported,
            "{} has no stage {stage}",
            limits.profile
        );
        let is_own = file_of(code, code.sources(instruction)[0].home) == File::Texture
            && number_of(code, code.sources(instruction)[0].home) == stage;
        ensure!(
            is_own || !has_stages,
            Unsupported,
            "{} samples s{stage} only at TEXCOORD{stage}",
            limits.profile
        );
        temp_of(instruction.destination.home).map_or(Ok(()), |temp| {
            allocator.place(temp, vec![(stage + FIRST_STAGE * u32::from(has_stages), None)])
        })?;
    }
    for temp in (0..code.pinned.len() as u32).map(Home::Temp).filter(|_| has_stages) {
        let writers = code
            .instructions
            .iter()
            .filter(|it| it.destination.home == temp && it.destination.mask & COLOUR != 0);
        ensure!(
            writers.count() <= 1,
            Unsupported,
            "{} cannot write colour lanes one by one",
            limits.profile
        );
    }
    let last_temp = code.pinned.len() as u32 - 1;
    (0..4).for_each(|lane| allocator.lives[Cell::new(last_temp, lane).index()].end = usize::MAX);
    allocator.place(last_temp, vec![(0, None)])?;
    for temp in code.instructions.iter().rev().filter_map(|it| temp_of(it.destination.home)) {
        if allocator.places[temp as usize].is_none() {
            allocator.place(temp, allocator.choices(temp))?;
        }
    }
    let places = allocator.places;
    code.rename(|cell| {
        places[cell.temp() as usize]
            .map_or(cell, |(register, lane)| Cell::new(register, lane.unwrap_or(cell.lane())))
    });
    let does_nothing = |it: &Instruction| {
        let (mask, source) = (
            it.destination.mask,
            code.sources(it).first().filter(|_| it.opcode == Opcode::Mov && it.controls == 0),
        );
        let is_plain = |source: &&dxshift_registers::Source| {
            source.modifier.is_empty() && !it.traits.contains(Traits::SATURATE)
        };
        source.filter(is_plain).is_some_and(|source| {
            source.home == it.destination.home && matching(source, &[0, 1, 2, 3], mask) == mask
        })
    };
    code.instructions = code.instructions.iter().filter(|it| !does_nothing(it)).copied().collect();
    if has_stages { widen(code, limits) } else { Ok(()) }
}

/// Makes each write mask and swizzle one that the profiles before `ps_1_4` have, and names their
/// `t` registers.
fn widen(code: &mut Code<Opcode>, limits: &Limits) -> Result<()> {
    let first = code.fixed.len() as u32;
    code.fixed.extend((0..REGISTERS - FIRST_STAGE).map(|number| fixed(File::Texture, number)));
    let named = |home| {
        if let Home::Temp(number @ FIRST_STAGE..) = home {
            Home::Fixed(first + number - FIRST_STAGE)
        } else {
            home
        }
    };
    for index in 0..code.instructions.len() {
        let mut instruction = code.instructions[index];
        let (mask, is_arithmetic) = (instruction.destination.mask, !is_stage(&instruction));
        let wide = if instruction.opcode == Opcode::TexCoord
            || instruction.opcode == Opcode::Dp3 && mask & ALPHA != 0
        {
            15
        } else {
            mask & ALPHA | if mask & COLOUR != 0 { COLOUR } else { 0 }
        };
        for source in code.sources_mut(&instruction).iter_mut().filter(|_| is_arithmetic) {
            let read = source.read(mask);
            let choices =
                [[0, 1, 2, 3], [3; 4], [2; 4]].into_iter().take(2 + usize::from(read == ALPHA));
            let Some(lanes) = { choices }.find(|swizzle| matching(source, swizzle, read) == read)
            else {
                bail!(Unsupported, "{} cannot move colour lanes to other places", limits.profile)
            };
            (source.home, source.lanes) = (named(source.home), lanes);
        }
        (instruction.destination.home, instruction.destination.mask) =
            (named(instruction.destination.home), wide);
        let mut stages: Vec<_> = code
            .sources(&instruction)
            .iter()
            .map(|it| it.home)
            .filter(|&home| file_of(code, home) == File::Texture)
            .collect();
        stages.sort_unstable();
        stages.dedup();
        ensure!(
            stages.len() < 3 || limits.version.minor > 1,
            Unsupported,
            "{} cannot read three samples at once",
            limits.profile
        );
        code.instructions[index] = instruction;
    }
    Ok(())
}
