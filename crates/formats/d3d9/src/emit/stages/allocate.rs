//! Registers. A sample is in the register of its stage, and the result in `r0`.
//!
//! Before `ps_1_4` the registers are `r0`, `r1` and then `t0` to `t3`, and their colour lanes go
//! together.

use super::is_stage;
use crate::emit::limits::Limits;
use crate::emit::swizzles::{IN_ORDER, matching};
use crate::emit::{Instruction, file_of, fixed, number_of, register_at};
use crate::{ALL_LANES, ALPHA, COLOUR, File, Opcode};
use dxshift_interface::{Result, bail, ensure, lanes_of};
use dxshift_registers::{Cell, Code, Destination, Home, Source, Traits};
use std::ops::Range;

const REGISTERS: u32 = 6;
/// The number that `t0` has here.
const FIRST_STAGE: u32 = 2;
const ALPHA_LANE: usize = 3;

/// Where a temporary is.
#[derive(Clone, Copy)]
struct Place {
    register: u32,
    /// Only a temporary of one lane may move to another.
    lane: Option<usize>,
}

impl Place {
    fn whole(register: u32) -> Self {
        Self { register, lane: None }
    }
}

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
            let mut lanes = 1 << place.lane.unwrap_or(lane);
            if takes_all {
                lanes = ALL_LANES;
            } else if self.limits.version.has_texture_stages() && lanes != ALPHA {
                lanes = COLOUR;
            }
            (lanes, &self.lives[Cell::new(temp, lane).index()])
        })
    }

    fn fits(&self, temp: u32, place: Place) -> bool {
        let mut others = Vec::new();
        for (other, &known) in (0..).zip(&self.places) {
            if let Some(known) = known
                && known.register == place.register
            {
                others.extend(self.taken(other, known));
            }
        }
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
            } else if to == temp {
                (from, self.code.sources(copy)[0].lanes[first] as usize)
            } else {
                continue;
            };
            if let Some(known) = self.places[other as usize] {
                choices
                    .push(Place { lane: is_free.then_some(known.lane.unwrap_or(lane)), ..known });
            }
        }
        let has_stages = self.limits.version.has_texture_stages();
        choices.retain(|choice| !has_stages || choice.lane.is_none_or(|lane| lane == ALPHA_LANE));
        let lanes: &[Option<usize>] = match (is_free, has_stages) {
            (false, _) => &[None],
            (true, true) => &[Some(ALPHA_LANE)],
            (true, false) => &[Some(ALPHA_LANE), Some(2), Some(1), Some(0)],
        };
        for &lane in lanes {
            choices.extend((0..REGISTERS).map(|register| Place { register, lane }));
        }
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

    /// Puts the result of each read of a texture in the register of its stage.
    fn place_samples(&mut self) -> Result<()> {
        let code = self.code;
        let profile = self.limits.profile;
        let has_stages = self.limits.version.has_texture_stages();
        let first = if has_stages { FIRST_STAGE } else { 0 };
        for instruction in &code.instructions {
            let is_bound = instruction.opcode == Opcode::Tex
                || (instruction.opcode == Opcode::TexCoord && has_stages);
            if !is_bound {
                continue;
            }
            // The last source is the sampler, or the coordinates if there is none.
            let sources = code.sources(instruction);
            let stage = sources.last().map_or(0, |source| number_of(code, source.home));
            ensure!(stage < REGISTERS - first, Unsupported, "{profile} has no stage {stage}");
            let is_own = register_at(code, sources[0].home) == (File::Texture, stage);
            ensure!(
                is_own || !has_stages,
                Unsupported,
                "{profile} samples s{stage} only at TEXCOORD{stage}"
            );
            if let Home::Temp(temp) = instruction.destination.home {
                self.place(temp, vec![Place::whole(first + stage)])?;
            }
        }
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
        // A result that starts to live as the sources are read cannot share their register.
        let is_apart = instruction.opcode == Opcode::Cmp && has_stages;
        let start = if is_apart { 2 * index } else { 2 * index + 1 };
        code.for_each_read(instruction, |cell| lives[cell.index()].end = 2 * index + 1);
        for cell in instruction.written() {
            lives[cell.index()] = start..2 * (index + ends_stages) + 2;
        }
    }
    lives
}

/// Makes what writes the colour write a new temporary, and gives that.
fn redirect_colour(code: &mut Code<Opcode>, limits: &Limits) -> Result<u32> {
    let result = code.temp(true);
    let mut has_colour = false;
    for index in 0..code.instructions.len() {
        if file_of(code, code.instructions[index].destination.home) == File::Colour {
            code.instructions[index].destination.home = result;
            has_colour = true;
        }
    }
    ensure!(has_colour, Unsupported, "a shader of {} has to give a colour", limits.profile);
    Ok(number_of(code, result))
}

/// Before `ps_1_4`, an instruction writes all three colour lanes or none.
fn check_colour_writes(code: &Code<Opcode>, limits: &Limits) -> Result<()> {
    for temp in (0..code.pinned.len() as u32).map(Home::Temp) {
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
    Ok(())
}

/// Whether an allocated instruction only copies lanes onto themselves.
fn does_nothing(code: &Code<Opcode>, instruction: &Instruction) -> bool {
    let (Opcode::Mov, [source]) = (instruction.opcode, code.sources(instruction)) else {
        return false;
    };
    let Destination { home, mask } = instruction.destination;
    let is_plain = instruction.controls == 0
        && source.modifier.is_empty()
        && !instruction.traits.contains(Traits::SATURATE);
    is_plain && source.home == home && matching(source, &IN_ORDER, mask) == mask
}

pub(super) fn run(code: &mut Code<Opcode>, limits: &Limits) -> Result<()> {
    let has_stages = limits.version.has_texture_stages();
    let result = redirect_colour(code, limits)?;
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
    allocator.place_samples()?;
    if has_stages {
        check_colour_writes(code, limits)?;
    }
    // The result is in `r0`, and lives past the end.
    for lane in 0..4 {
        allocator.lives[Cell::new(result, lane).index()].end = usize::MAX;
    }
    allocator.place(result, vec![Place::whole(0)])?;
    // From the end, so that each temporary can follow the one that it is copied to.
    for instruction in code.instructions.iter().rev() {
        if let Home::Temp(temp) = instruction.destination.home
            && allocator.places[temp as usize].is_none()
        {
            allocator.place(temp, allocator.choices(temp))?;
        }
    }
    let places = allocator.places;
    code.rename(|cell| match places[cell.temp() as usize] {
        Some(Place { register, lane }) => Cell::new(register, lane.unwrap_or(cell.lane())),
        None => cell,
    });
    code.instructions =
        code.instructions.iter().filter(|it| !does_nothing(code, it)).copied().collect();
    if has_stages { widen(code, limits) } else { Ok(()) }
}

/// The mask with which the profiles before `ps_1_4` can write an instruction's lanes.
fn widened_mask(instruction: &Instruction) -> u8 {
    let mask = instruction.destination.mask;
    match instruction.opcode {
        Opcode::TexCoord => ALL_LANES,
        Opcode::Dp3 if mask & ALPHA != 0 => ALL_LANES,
        _ if mask & COLOUR != 0 => mask | COLOUR,
        _ => mask,
    }
}

/// Their swizzle that reads the same as a source. Blue can be repeated only into alpha.
fn allowed_swizzle(source: &Source, mask: u8) -> Option<[u32; 4]> {
    const SWIZZLES: [[u32; 4]; 3] = [IN_ORDER, [3; 4], [2; 4]];
    let read = source.read(mask);
    let choices = if read == ALPHA { &SWIZZLES[..] } else { &SWIZZLES[..2] };
    choices.iter().copied().find(|swizzle| matching(source, swizzle, read) == read)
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
        if !is_stage(&instruction) {
            for source in code.sources_mut(&instruction) {
                let Some(lanes) = allowed_swizzle(source, instruction.destination.mask) else {
                    let profile = limits.profile;
                    bail!(Unsupported, "{profile} cannot move colour lanes to other places")
                };
                source.home = named(source.home);
                source.lanes = lanes;
            }
        }
        instruction =
            instruction.to(named(instruction.destination.home), widened_mask(&instruction));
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
