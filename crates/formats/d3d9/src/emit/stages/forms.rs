//! The modifiers that save instructions, and other ways to do what these profiles have no
//! instruction for.

use super::{SCALE_SHIFT, is_stage, special};
use crate::emit::limits::Limits;
use crate::emit::{Instruction, file_of};
use crate::{ALL_LANES, ALPHA, COLOUR, File, Opcode};
use dxshift_interface::{Result, bail, ensure, lanes_of};
use dxshift_registers::{Code, Destination, Home, Kind, Modifier, Source, Term, Traits, Vector};
use smallvec::SmallVec;

/// The number that a source has in every lane that is read.
fn number(source: &Source, mask: u8) -> Option<f32> {
    if source.home != Home::Literal {
        return None;
    }
    let mut lanes = lanes_of(source.read(mask)).map(|at| source.lanes[at]);
    let first = lanes.next()?;
    lanes.all(|other| other == first).then(|| f32::from_bits(first))
}

/// The powers of two by which a result can be scaled.
fn scales(limits: &Limits) -> std::ops::RangeInclusive<i32> {
    if limits.version.has_texture_stages() { -1..=2 } else { -3..=3 }
}

fn scaled(instruction: Instruction, power: i32) -> Instruction {
    instruction.controlled((power as u32 & 0xf) << SCALE_SHIFT)
}

/// The source and the modifier that give what an instruction computes. They are exact only from 0
/// to 1.
fn as_modifier(
    code: &Code<Opcode>,
    instruction: &Instruction,
) -> Option<(Source, crate::Modifier)> {
    let mask = instruction.destination.mask;
    let sources = code.sources(instruction);
    let (varied, other) = match sources {
        [first, second, ..] if first.home != Home::Literal => (*first, second),
        [first, second, ..] if second.home != Home::Literal => (*second, first),
        _ => return None,
    };
    let other = number(other, mask)?;
    let last = number(sources.last()?, mask);
    let is_sampled =
        |it: &Instruction| it.opcode == Opcode::Tex && it.destination.home == varied.home;
    let is_colour =
        file_of(code, varied.home) == File::Input || code.instructions.iter().any(is_sampled);
    let modifier = match (instruction.opcode, varied.modifier.is_empty(), other, last) {
        (Opcode::Add, true, -0.5, _) => crate::Modifier::Bias,
        (Opcode::Add, false, 1.0, _) if varied.modifier == Modifier::NEGATE => {
            crate::Modifier::Complement
        }
        (Opcode::Mad, true, 2.0, Some(-1.0)) => crate::Modifier::Sign,
        _ => return None,
    };
    (is_colour && !instruction.traits.contains(Traits::SATURATE)).then_some((varied, modifier))
}

fn readers(code: &Code<Opcode>, home: Home) -> Vec<Instruction> {
    let reads = |it: &&Instruction| code.sources(it).iter().any(|source| source.home == home);
    code.instructions.iter().filter(reads).copied().collect()
}

fn has_one_writer(code: &Code<Opcode>, home: Home) -> bool {
    code.instructions.iter().filter(|it| it.destination.home == home).count() == 1
}

/// Replaces the instruction at `index` by a modifier on each source that reads it, if all can have
/// one.
fn fold_modifier(code: &mut Code<Opcode>, index: usize, varied: Source, modifier: crate::Modifier) {
    let home = code.instructions[index].destination.home;
    let readers = readers(code, home);
    let takes_it = |reader: &Instruction| {
        let is_free = |source: &Source| source.home != home || source.modifier.is_empty();
        !is_stage(reader) && code.sources(reader).iter().all(is_free)
    };
    if !readers.iter().all(takes_it) {
        return;
    }
    for reader in readers {
        for source in code.sources_mut(&reader).iter_mut().filter(|source| source.home == home) {
            source.home = varied.home;
            source.lanes = source.lanes.map(|lane| varied.lanes[lane as usize & 3]);
            source.modifier = special(modifier);
        }
    }
    code.instructions[index] = Instruction::new(Opcode::Nop, Kind::Removed);
}

/// Replaces a product with a power of two by a scaled result: that of the other factor's own
/// instruction if nothing else needs it, and else that of a `mov`.
fn fold_scale(code: &mut Code<Opcode>, index: usize, limits: &Limits) {
    let product = code.instructions[index];
    let (Opcode::Mul, &[a, b]) = (product.opcode, code.sources(&product)) else { return };
    let Destination { home, mask } = product.destination;
    let (varied, factor) = if a.home == Home::Literal { (b, a) } else { (a, b) };
    let is_factor = |&power: &i32| number(&factor, mask) == Some(2_f32.powi(power));
    let Some(power) = scales(limits).find(is_factor) else { return };
    let can_scale = |it: &Instruction| {
        !is_stage(it)
            && it.controls == 0
            && !it.traits.contains(Traits::SATURATE)
            && it.kind != Kind::Copy
    };
    let writer =
        code.instructions.iter().position(|it| it.destination.home == varied.home && can_scale(it));
    let is_only_use = varied.home != Home::Literal
        && varied.modifier.is_empty()
        && readers(code, varied.home).len() == 1
        && has_one_writer(code, varied.home);
    if is_only_use && let Some(writer) = writer {
        code.redirect(writer, product.destination, varied.lanes);
        code.instructions[writer] =
            scaled(code.instructions[writer], power).with(product.traits & Traits::SATURATE);
        code.instructions[index] = Instruction::new(Opcode::Nop, Kind::Removed);
    } else {
        let copy = scaled(Instruction::new(Opcode::Mov, Kind::Pure), power);
        code.replace(index, copy.with(product.traits).to(home, mask), &[varied]);
    }
}

pub(super) fn fold(code: &mut Code<Opcode>, limits: &Limits) {
    for index in 0..code.instructions.len() {
        let instruction = code.instructions[index];
        match as_modifier(code, &instruction) {
            Some((varied, modifier)) if has_one_writer(code, instruction.destination.home) => {
                fold_modifier(code, index, varied, modifier)
            }
            _ => fold_scale(code, index, limits),
        }
    }
    code.instructions.retain(|instruction| instruction.kind != Kind::Removed);
}

struct Rewriter<'a> {
    code: &'a mut Code<Opcode>,
    limits: &'a Limits,
}

impl Rewriter<'_> {
    fn result(&mut self, instruction: Instruction, mask: u8, sources: &[Source]) -> Result<Source> {
        let home = self.code.temp(instruction.traits.contains(Traits::WHOLE));
        self.push(instruction.to(home, mask), sources)?;
        Ok(Source::lanewise(Vector::register(home, 0, 4)))
    }

    /// `ps_1_4` cannot negate a constant.
    fn bare_constants(
        &mut self,
        instruction: &mut Instruction,
        sources: &mut [Source],
    ) -> Result<()> {
        for at in 0..sources.len() {
            let source = sources[at];
            let is_constant = |source: &Source| file_of(self.code, source.home) == File::Constant;
            if !is_constant(&source) || source.modifier.is_empty() {
                continue;
            }
            let is_factor =
                matches!(instruction.opcode, Opcode::Mul | Opcode::Mad | Opcode::Dp3 | Opcode::Dp4)
                    && at < 2;
            let can_negate = |other: &Source| {
                (other.home == Home::Literal || !is_constant(other))
                    && Modifier::NEGATE.contains(other.modifier)
            };
            // The negation goes into a `sub`, to the other factor, or onto a copy.
            sources[at] = source.negated();
            if instruction.opcode == Opcode::Add
                && (at == 1 || !is_constant(&sources[1]) || sources[1].modifier.is_empty())
            {
                instruction.opcode = Opcode::Sub;
                sources.swap(at, 1);
            } else if is_factor && can_negate(&sources[1 - at]) {
                sources[1 - at] = sources[1 - at].negated();
            } else {
                let read = source.read(instruction.destination.mask);
                let copy = Source { positions: 0, ..sources[at] };
                let copy = self.result(Instruction::new(Opcode::Mov, Kind::Pure), read, &[copy])?;
                sources[at] = Source { positions: source.positions, ..copy.negated() };
            }
        }
        Ok(())
    }

    /// Whether a source's lanes are where they have to stay, as those of an input or a vector are.
    fn has_fixed_lanes(&self, source: &Source) -> bool {
        let Home::Temp(_) = source.home else { return source.home != Home::Literal };
        let writers = self.code.instructions.iter().filter(|it| it.destination.home == source.home);
        writers.map(|writer| writer.destination.mask.count_ones()).sum::<u32>() > 1
    }

    /// Makes a source of arithmetic one that the profile can read.
    fn settle_source(&mut self, instruction: &Instruction, source: &mut Source) -> Result<()> {
        ensure!(
            file_of(self.code, source.home) != File::Texture,
            Unsupported,
            "{} cannot compute with the w of a TEXCOORD",
            self.limits.profile
        );
        let mask = instruction.destination.mask;
        let lane = source.lanes_read(mask);
        let is_one_colour = lane.is_power_of_two() && lane != ALPHA;
        let is_in_place = lanes_of(source.read(mask)).all(|at| source.lanes[at] as usize == at);
        let needs_help = !is_in_place || (mask.is_power_of_two() && instruction.kind != Kind::Copy);
        // Before `ps_1_4`, only a dot product gets a colour lane to the others.
        if self.limits.version.has_texture_stages()
            && is_one_colour
            && needs_help
            && self.has_fixed_lanes(source)
        {
            let unit =
                Vector::from_fn(3, |at| Term::float(if lane == 1 << at { 1.0 } else { 0.0 }));
            let whole = Source { lanes: [0, 1, 2, 3], positions: COLOUR, ..*source };
            let dot = Instruction::new(Opcode::Dp3, Kind::Pure).with(Traits::WHOLE);
            let spread = self.result(dot, ALL_LANES, &[whole, Source::whole(unit)])?;
            *source = Source { lanes: [3; 4], positions: source.positions, ..spread };
        }
        Ok(())
    }

    fn push(&mut self, mut instruction: Instruction, sources: &[Source]) -> Result<()> {
        let Limits { version, profile, .. } = *self.limits;
        let mut sources: SmallVec<[Source; 3]> = sources.into();
        match (instruction.opcode, &sources[..]) {
            (opcode @ (Opcode::Min | Opcode::Max), &[a, b]) => {
                let add = Instruction::new(Opcode::Add, Kind::Pure);
                let difference =
                    self.result(add, instruction.destination.mask, &[a, b.negated()])?;
                let sources =
                    if opcode == Opcode::Max { [difference, a, b] } else { [difference, b, a] };
                instruction.opcode = Opcode::Cmp;
                return self.push(instruction, &sources);
            }
            (Opcode::Cmp | Opcode::Dp4, _) if version.minor > 1 => {}
            (
                Opcode::Mov | Opcode::Add | Opcode::Mul | Opcode::Mad | Opcode::Lrp | Opcode::Dp3,
                _,
            ) => {}
            _ if is_stage(&instruction) => {}
            (opcode, _) => bail!(Unsupported, "{profile} has no instruction {opcode}"),
        }
        if !is_stage(&instruction) {
            for source in &mut sources {
                self.settle_source(&instruction, source)?;
            }
        }
        if !version.has_texture_stages() {
            self.bare_constants(&mut instruction, &mut sources)?;
        }
        self.code.push(instruction, &sources);
        Ok(())
    }
}

pub(super) fn rewrite(code: &mut Code<Opcode>, limits: &Limits) -> Result<()> {
    for instruction in std::mem::take(&mut code.instructions) {
        let sources: SmallVec<[Source; 3]> = code.sources(&instruction).into();
        Rewriter { code, limits }
            .push(instruction, &sources)
            .map_err(|error| error.at(instruction.origin as usize))?;
    }
    Ok(())
}

/// A constant register holds only -1 to 1, so a larger literal is a smaller one scaled.
pub(super) fn limit_literals(code: &mut Code<Opcode>, limits: &Limits) -> Result<()> {
    for instruction in std::mem::take(&mut code.instructions) {
        let mut sources: SmallVec<[Source; 3]> = code.sources(&instruction).into();
        for source in sources.iter_mut().filter(|source| source.home == Home::Literal) {
            let read = source.read(instruction.destination.mask);
            let numbers = source.lanes.map(f32::from_bits);
            let fits =
                |power: &i32| lanes_of(read).all(|at| numbers[at].abs() <= 2_f32.powi(*power));
            let Some(power) = (0..=*scales(limits).end()).find(fits) else {
                bail!(
                    Unsupported,
                    "{} cannot hold a number beyond {}",
                    limits.profile,
                    1 << scales(limits).end()
                )
            };
            if power > 0 {
                let home = code.temp(true);
                let lanes = numbers.map(|number| (number / 2_f32.powi(power)).to_bits());
                let copy = scaled(Instruction::new(Opcode::Mov, Kind::Pure), power).to(home, read);
                code.push(copy, &[Source { lanes, positions: 0, ..*source }]);
                *source = Source { home, lanes: [0, 1, 2, 3], ..*source };
            }
        }
        code.push(instruction, &sources);
    }
    Ok(())
}
