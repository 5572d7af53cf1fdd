//! The modifiers that save instructions, and other ways to do what these profiles have no
//! instruction for.

use super::{ALPHA, COLOUR, SCALE_SHIFT, is_stage, special};
use crate::emit::limits::Limits;
use crate::emit::{Instruction, file_of};
use crate::{File, Opcode};
use dxshift_interface::{Result, bail, ensure, lanes_of};
use dxshift_registers::{Code, Home, Kind, Modifier, Source, Term, Traits, Vector};
use smallvec::SmallVec;

/// The number that a source has in every lane that is read.
fn number(source: &Source, mask: u8) -> Option<f32> {
    let mut lanes = lanes_of(source.read(mask)).map(|at| source.lanes[at]);
    lanes
        .next()
        .filter(|&first| source.home == Home::Literal && lanes.all(|other| other == first))
        .map(f32::from_bits)
}

fn negated(source: Source) -> Source {
    let terms = [0, 1, 2, 3].map(|at| source.term(at).modified(Modifier::NEGATE));
    Source { lanes: terms.map(|term| term.lane), modifier: terms[0].modifier, ..source }
}

/// The powers of two by which a result can be scaled.
fn scales(limits: &Limits) -> std::ops::RangeInclusive<i32> {
    if limits.version.has_texture_stages() { -1..=2 } else { -3..=3 }
}

fn scaled(instruction: Instruction, power: i32) -> Instruction {
    instruction.controlled((power as u32 & 15) << SCALE_SHIFT)
}

/// The source and the modifier that give what an instruction computes. They are exact only from 0
/// to 1.
fn as_modifier(
    code: &Code<Opcode>,
    instruction: &Instruction,
) -> Option<(Source, crate::Modifier)> {
    let (sources, mask) = (code.sources(instruction), instruction.destination.mask);
    let place = sources
        .iter()
        .take(2)
        .position(|source| source.home != Home::Literal)
        .filter(|_| sources.len() > 1)?;
    let (varied, other, last) = (
        sources[place],
        number(&sources[1 - place], mask)?,
        number(&sources[sources.len() - 1], mask),
    );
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

pub(super) fn fold(code: &mut Code<Opcode>, limits: &Limits) {
    for index in 0..code.instructions.len() {
        let instruction = code.instructions[index];
        let (home, mask) = (instruction.destination.home, instruction.destination.mask);
        let readers = |code: &Code<Opcode>, home: Home| -> Vec<Instruction> {
            code.instructions
                .iter()
                .filter(|it| code.sources(it).iter().any(|source| source.home == home))
                .copied()
                .collect()
        };
        let is_sole_writer = |code: &Code<Opcode>, home: Home| {
            code.instructions.iter().filter(|it| it.destination.home == home).count() == 1
        };
        if let Some((varied, modifier)) =
            as_modifier(code, &instruction).filter(|_| is_sole_writer(code, home))
        {
            let readers = readers(code, home);
            let takes_it = |it: &Instruction| {
                !is_stage(it)
                    && code
                        .sources(it)
                        .iter()
                        .all(|read| read.home != home || read.modifier.is_empty())
            };
            if readers.iter().all(takes_it) {
                for reader in readers {
                    for source in
                        code.sources_mut(&reader).iter_mut().filter(|source| source.home == home)
                    {
                        let lanes = source.lanes.map(|lane| varied.lanes[lane as usize & 3]);
                        *source = Source {
                            home: varied.home,
                            lanes,
                            modifier: special(modifier),
                            ..*source
                        };
                    }
                }
                code.instructions[index] = Instruction::new(Opcode::Nop, Kind::Removed);
            }
        } else if let (Opcode::Mul, &[a, b]) = (instruction.opcode, code.sources(&instruction)) {
            let (varied, factor) = if a.home == Home::Literal { (b, a) } else { (a, b) };
            let Some(power) =
                scales(limits).find(|&power| number(&factor, mask) == Some(2_f32.powi(power)))
            else {
                continue;
            };
            let can_scale = |it: &Instruction| {
                !is_stage(it)
                    && it.controls == 0
                    && !it.traits.contains(Traits::SATURATE)
                    && it.kind != Kind::Copy
            };
            let writer = code
                .instructions
                .iter()
                .position(|it| it.destination.home == varied.home && can_scale(it));
            let is_only_use = varied.modifier.is_empty()
                && readers(code, varied.home).len() == 1
                && is_sole_writer(code, varied.home);
            if let Some(writer) = writer.filter(|_| is_only_use && varied.home != Home::Literal) {
                code.redirect(writer, instruction.destination, varied.lanes);
                code.instructions[writer] = scaled(code.instructions[writer], power)
                    .with(instruction.traits & Traits::SATURATE);
                code.instructions[index] = Instruction::new(Opcode::Nop, Kind::Removed);
            } else {
                code.replace(
                    index,
                    scaled(Instruction::new(Opcode::Mov, Kind::Pure), power)
                        .with(instruction.traits)
                        .to(home, mask),
                    &[varied],
                );
            }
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
            let (source, is_constant) =
                (sources[at], |source: &Source| file_of(self.code, source.home) == File::Constant);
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
            sources[at] = negated(source);
            if instruction.opcode == Opcode::Add
                && (at == 1 || !is_constant(&sources[1]) || sources[1].modifier.is_empty())
            {
                instruction.opcode = Opcode::Sub;
                sources.swap(at, 1);
            } else if is_factor && can_negate(&sources[1 - at]) {
                sources[1 - at] = negated(sources[1 - at]);
            } else {
                let (read, copy) = (
                    source.read(instruction.destination.mask),
                    Source { positions: 0, ..sources[at] },
                );
                let copy = self.result(Instruction::new(Opcode::Mov, Kind::Pure), read, &[copy])?;
                sources[at] = Source { positions: source.positions, ..negated(copy) };
            }
        }
        Ok(())
    }

    fn push(&mut self, instruction: Instruction, sources: &[Source]) -> Result<()> {
        let (version, profile, mask) =
            (self.limits.version, self.limits.profile, instruction.destination.mask);
        let (pure, mut changed) = (|opcode| Instruction::new(opcode, Kind::Pure), instruction);
        let mut sources: SmallVec<[Source; 3]> = sources.into();
        match (instruction.opcode, &sources[..]) {
            (Opcode::Min | Opcode::Max, &[a, b]) => {
                let difference = self.result(pure(Opcode::Add), mask, &[a, negated(b)])?;
                changed.opcode = Opcode::Cmp;
                return self.push(
                    changed,
                    &if instruction.opcode == Opcode::Max {
                        [difference, a, b]
                    } else {
                        [difference, b, a]
                    },
                );
            }
            (Opcode::Cmp | Opcode::Dp4, _) if version.minor > 1 => {}
            (
                Opcode::Mov | Opcode::Add | Opcode::Mul | Opcode::Mad | Opcode::Lrp | Opcode::Dp3,
                _,
            ) => {}
            _ if is_stage(&instruction) => {}
            (opcode, _) => bail!(Unsupported, "{profile} has no instruction {opcode}"),
        }
        for source in sources.iter_mut().filter(|_| !is_stage(&instruction)) {
            ensure!(
                file_of(self.code, source.home) != File::Texture,
                Unsupported,
                "{profile} cannot compute with the w of a TEXCOORD"
            );
            let lane = source.lanes_read(mask);
            let is_in_place = lanes_of(source.read(mask)).all(|at| source.lanes[at] as usize == at);
            let is_vector = |temp: u32| {
                self.code
                    .instructions
                    .iter()
                    .filter(|it| it.destination.home == Home::Temp(temp))
                    .map(|it| it.destination.mask.count_ones())
                    .sum::<u32>()
                    > 1
            };
            let is_fixed_lane = match source.home {
                Home::Temp(temp) => is_vector(temp),
                home => home != Home::Literal,
            };
            let needs_help =
                !is_in_place || mask.is_power_of_two() && instruction.kind != Kind::Copy;
            // Before `ps_1_4`, only a dot product gets a colour lane to the others.
            if version.has_texture_stages()
                && is_fixed_lane
                && needs_help
                && lane.is_power_of_two()
                && lane != ALPHA
            {
                let unit = Vector::from_fn(3, |at| Term::float(f32::from(lane >> at & 1)));
                let whole = Source { lanes: [0, 1, 2, 3], positions: COLOUR, ..*source };
                let spread = self.result(
                    pure(Opcode::Dp3).with(Traits::WHOLE),
                    15,
                    &[whole, Source::whole(unit)],
                )?;
                *source = Source { lanes: [3; 4], positions: source.positions, ..spread };
            }
        }
        if !version.has_texture_stages() {
            self.bare_constants(&mut changed, &mut sources)?;
        }
        self.code.push(changed, &sources);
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
            let (read, numbers) =
                (source.read(instruction.destination.mask), source.lanes.map(f32::from_bits));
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
                let (home, lanes) =
                    (code.temp(true), numbers.map(|number| (number / 2_f32.powi(power)).to_bits()));
                code.push(
                    scaled(Instruction::new(Opcode::Mov, Kind::Pure), power).to(home, read),
                    &[Source { lanes, positions: 0, ..*source }],
                );
                *source = Source { home, lanes: [0, 1, 2, 3], ..*source };
            }
        }
        code.push(instruction, &sources);
    }
    Ok(())
}
