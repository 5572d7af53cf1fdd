//! The rules on what one instruction may read: one register of each file but the temporaries, no
//! literal, and no index but the address register.

use super::constants::Constants;
use super::limits::Limits;
use super::{Instruction, file_of, fixed};
use crate::{ALL_LANES, ALPHA, File, Opcode};
use dxshift_interface::{Result, bail, ensure, lanes_of};
use dxshift_registers::{Cell, Code, Fixed, Home, Kind, Modifier, Source, Term, Vector};
use smallvec::SmallVec;

/// For how many instructions a copy of a constant is used again. Longer would take too many
/// registers.
const COPY_LIFE: usize = 12;

/// `ps_1_x` has so many ports for each file.
const MODEL_1_PORTS: usize = 2;

/// What each lane of `a0` holds.
#[derive(Default)]
struct Addresses {
    held: [Option<Cell>; 4],
    /// The lane to change next.
    next: usize,
}

/// Some lanes of a register, copied to a temporary.
struct Copy {
    original: Home,
    home: Home,
    mask: u8,
    place: usize,
}

struct Settler<'a> {
    code: &'a mut Code<Opcode>,
    limits: &'a Limits,
    constants: &'a mut Constants,
    /// The home of each register that holds literals.
    homes: Vec<Home>,
    addresses: Addresses,
    /// For each temporary, the lanes that are indices, and those that have been written so far.
    indices: Vec<u8>,
    written: Vec<u8>,
    copies: Vec<Copy>,
}

pub(super) fn settle(
    code: &mut Code<Opcode>,
    limits: &Limits,
    constants: &mut Constants,
) -> Result<()> {
    let instructions = std::mem::take(&mut code.instructions);
    let mut indices = vec![0; code.pinned.len()];
    for source in instructions.iter().flat_map(|instruction| code.sources(instruction)) {
        if let Home::Fixed(id) = source.home
            && let Some(index) = code.fixed[id as usize].relative[0]
        {
            indices[index.temp() as usize] |= 1 << index.lane();
        }
    }
    let mut settler = Settler {
        written: vec![0; indices.len()],
        indices,
        code,
        limits,
        constants,
        homes: Vec::new(),
        addresses: Default::default(),
        copies: Vec::new(),
    };
    for instruction in instructions.into_iter().filter(|it| it.kind != Kind::Removed) {
        settler.instruction(instruction).map_err(|error| error.at(instruction.origin as usize))?;
    }
    Ok(())
}

/// Puts the literals of a source in a register's lanes, and gives the source's new lanes.
///
/// With `in_place`, different literals have to be in the lanes of their positions. Before `ps_1_4`,
/// only alpha can be repeated.
fn lay_out(
    lanes: &mut [Option<u32>; 4],
    source: &Source,
    read: u8,
    in_place: bool,
    limits: &Limits,
) -> Option<[u32; 4]> {
    let first = source.lanes[read.trailing_zeros() as usize & 3];
    let in_place = in_place && lanes_of(read).any(|at| source.lanes[at] != first);
    let repeatable = if limits.version.has_texture_stages() { ALPHA } else { ALL_LANES };
    let mut swizzle = [0; 4];
    for at in lanes_of(read) {
        let wanted = Some(source.lanes[at]);
        let choices = if in_place { 1 << at } else { repeatable };
        let holding = |content| lanes_of(choices).find(|&lane| lanes[lane] == content);
        let lane = holding(wanted).or_else(|| holding(None))?;
        lanes[lane] = wanted;
        swizzle[at] = lane as u32;
    }
    Some(swizzle)
}

fn replace_home(sources: &mut [Source], old: Home, new: Home) {
    for source in sources.iter_mut().filter(|source| source.home == old) {
        source.home = new;
    }
}

impl Settler<'_> {
    fn home(&mut self, register: Fixed) -> Home {
        self.code.fixed.push(register);
        Home::Fixed(self.code.fixed.len() as u32 - 1)
    }

    /// Gives the literals among `sources` one register. Fails if they are too many.
    fn pool(&mut self, sources: &mut [Source], mask: u8, in_place: bool) -> Result<bool> {
        // How many free lanes of a register they would take.
        let fit = |mut lanes: [Option<u32>; 4]| {
            let before = lanes.iter().flatten().count();
            for source in sources.iter().filter(|source| source.home == Home::Literal) {
                lay_out(&mut lanes, source, source.read(mask), in_place, self.limits)?;
            }
            Some(lanes.iter().flatten().count() - before)
        };
        if fit([None; 4]).is_none() {
            return Ok(false);
        }
        let wanted = sources
            .iter()
            .find(|source| source.home == Home::Literal)
            .map(|it| it.lanes[it.read(mask).trailing_zeros() as usize]);
        let may_fit =
            |lanes: &[Option<u32>; 4]| lanes.iter().any(|lane| lane.is_none() || *lane == wanted);
        let known = self.constants.floats.iter().enumerate().filter(|(_, it)| may_fit(&it.lanes));
        let place = match known.filter_map(|(place, it)| Some((fit(it.lanes)?, place))).min() {
            Some((_, place)) => place,
            None => self.constants.define(self.limits)?,
        };
        while self.homes.len() <= place {
            let home =
                self.home(fixed(File::Constant, self.constants.floats[self.homes.len()].number));
            self.homes.push(home);
        }
        for source in sources.iter_mut().filter(|source| source.home == Home::Literal) {
            let lanes = &mut self.constants.floats[place].lanes;
            // `fit` has shown that there is room.
            source.lanes = lay_out(lanes, source, source.read(mask), in_place, self.limits)
                .unwrap_or_default();
            source.home = self.homes[place];
        }
        Ok(true)
    }

    /// The file whose port a register is read through. After model 1, colours and texture
    /// coordinates share one.
    fn port_of(&self, home: Home) -> File {
        match file_of(self.code, home) {
            File::Texture if !self.limits.version.is_pixel_one() => File::Input,
            file => file,
        }
    }

    /// Whether the register of the source at `at` has to be copied, so that the instruction can
    /// read it.
    fn lacks_port(&self, sources: &[Source], ruled: usize, at: usize, mask: u8) -> bool {
        let source = sources[at];
        let file = file_of(self.code, source.home);
        let homes = sources[..ruled].iter().map(|other| other.home);
        let count = |home: Home| homes.clone().filter(|&other| other == home).count();
        let is_copied = |home: Home| self.copy_of(home, sources, mask).is_some();
        // The register that is read most keeps the port, unless there is a copy of it anyway.
        let port = self.port_of(source.home);
        let rivals = homes.clone().filter(|&home| self.port_of(home) == port);
        let keeper = rivals.max_by_key(|&home| (!is_copied(home), count(home)));
        let has_port = keeper == Some(source.home)
            || (self.limits.version.is_pixel_one()
                && Self::distinct(self.code, sources, file) <= MODEL_1_PORTS);
        if !has_port {
            return true;
        }
        // A constant can be read only twice, and both reads must agree on `_abs`.
        let is_absolute = |source: &Source| source.modifier.contains(Modifier::ABSOLUTE);
        let differs = |other: &Source| {
            other.home == source.home && is_absolute(other) != is_absolute(&source)
        };
        file == File::Constant && (count(source.home) > 2 || sources[..ruled].iter().any(differs))
    }

    fn instruction(&mut self, instruction: Instruction) -> Result<()> {
        let mask = instruction.destination.mask;
        let profile = self.limits.profile;
        let mut sources: SmallVec<[Source; 4]> = self.code.sources(&instruction).into();
        // The constants of `sincos` are outside the rules.
        let is_sincos = instruction.opcode == Opcode::SinCos;
        let ruled = if is_sincos { 1 } else { sources.len() };
        // The literals share one register if they can, and else get one each.
        let has_literal = sources.iter().any(|source| source.home == Home::Literal);
        if has_literal && (is_sincos || !self.pool(&mut sources, mask, self.limits.is_rigid)?) {
            for source in sources.chunks_mut(1).filter(|source| source[0].home == Home::Literal) {
                self.pool(source, mask, self.limits.is_rigid || is_sincos)?;
            }
        }
        for at in 0..ruled {
            let source = sources[at];
            match file_of(self.code, source.home) {
                File::Temp | File::Sampler => continue,
                File::Integer | File::Boolean | File::LoopCounter
                    if instruction.kind.is_flow() && instruction.opcode != Opcode::IfCompare =>
                {
                    continue;
                }
                File::Integer | File::LoopCounter => {
                    bail!(Unsupported, "{profile} cannot compute with what controls a loop")
                }
                File::Pixel => ensure!(
                    source.lanes_read(mask) & !0b0011 == 0,
                    Unsupported,
                    "{profile} has only x and y of a pixel's position"
                ),
                _ => {}
            }
            if self.lacks_port(&sources, ruled, at, mask) {
                let copy = self.copied(&instruction, source.home, &sources);
                replace_home(&mut sources, source.home, copy);
            }
        }
        self.push(instruction, &mut sources);
        if let Home::Temp(temp) = instruction.destination.home {
            self.written[temp as usize] |= mask;
        }
        // Neither need be there on another way to the next instruction.
        if instruction.kind.is_flow() {
            self.addresses = Default::default();
            self.copies.clear();
        }
        Ok(())
    }

    /// How many registers of a file the sources read.
    fn distinct(code: &Code<Opcode>, sources: &[Source], file: File) -> usize {
        let is_first = |at: usize| sources[..at].iter().all(|other| other.home != sources[at].home);
        (0..sources.len())
            .filter(|&at| file_of(code, sources[at].home) == file && is_first(at))
            .count()
    }

    fn lanes_read(home: Home, sources: &[Source], mask: u8) -> u8 {
        sources
            .iter()
            .filter(|source| source.home == home)
            .fold(0, |lanes, source| lanes | source.lanes_read(mask))
    }

    fn copy_of(&self, original: Home, sources: &[Source], mask: u8) -> Option<Home> {
        let lanes = Self::lanes_read(original, sources, mask);
        let mut recent = self
            .copies
            .iter()
            .rev()
            .take_while(|copy| copy.place + COPY_LIFE > self.code.instructions.len());
        recent
            .find(|copy| copy.original == original && copy.mask & lanes == lanes)
            .map(|copy| copy.home)
    }

    fn copied(&mut self, reader: &Instruction, original: Home, sources: &[Source]) -> Home {
        if let Some(known) = self.copy_of(original, sources, reader.destination.mask) {
            return known;
        }
        let mask = Self::lanes_read(original, sources, reader.destination.mask);
        let home = self.code.temp(self.limits.is_rigid && !mask.is_power_of_two());
        let mut copy = Instruction::new(Opcode::Mov, Kind::Copy).to(home, mask);
        copy.origin = reader.origin;
        self.push(copy, &mut [Source::lanewise(Vector::register(original, 0, 4))]);
        self.copies.push(Copy { original, home, mask, place: self.code.instructions.len() });
        home
    }

    /// Appends an instruction that reads at most one constant, after loading that one's index.
    fn push(&mut self, instruction: Instruction, sources: &mut [Source]) {
        for at in 0..sources.len() {
            let original = sources[at].home;
            let Home::Fixed(id) = original else { continue };
            let register = self.code.fixed[id as usize];
            let Some(index) = register.relative[0] else { continue };
            let known = self.addresses.held.iter().position(|held| *held == Some(index));
            let lane = known.unwrap_or_else(|| self.load_address(index));
            let home = self.home(Fixed { detail: lane as u8 + 1, relative: [None; 3], ..register });
            replace_home(sources, original, home);
        }
        self.code.push(instruction, sources);
    }

    /// Gives the lane of `a0`. The other indices in the same temporary come along.
    fn load_address(&mut self, index: Cell) -> usize {
        let (opcode, room) =
            if self.limits.version.major == 1 { (Opcode::Mov, 1) } else { (Opcode::MovA, 4) };
        let temp = index.temp();
        let ready = self.indices[temp as usize] & self.written[temp as usize];
        let others = lanes_of(ready).map(|lane| Cell::new(temp, lane));
        let held = self.addresses.held;
        let others = others.filter(|&other| other != index && !held.contains(&Some(other)));
        let first = self.addresses.next;
        let mut mask = 0;
        let mut source = Source::lanewise(Term::new(Home::Temp(temp), index.lane() as u32).into());
        for cell in std::iter::once(index).chain(others).take(room) {
            let lane = self.addresses.next;
            self.addresses.held[lane] = Some(cell);
            self.addresses.next = (lane + 1) % room;
            source.lanes[lane] = cell.lane() as u32;
            mask |= 1 << lane;
        }
        let home = self.home(fixed(File::Address, 0));
        self.code.push(Instruction::new(opcode, Kind::Effect).to(home, mask), &[source]);
        first
    }
}
