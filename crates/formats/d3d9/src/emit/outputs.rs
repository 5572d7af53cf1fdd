//! Writes the lanes of an output with one `mad`, where each is a literal, or a lane of the same
//! register times a literal plus a literal.
//!
//! That is exact for `float4(position, 1)` too, as zero times anything is zero in Direct3D 9.

use super::{Instruction, file_of};
use crate::{File, Opcode};
use dxshift_interface::lanes_of;
use dxshift_registers::{Code, Destination, Home, Kind, Modifier, Source, Term, Vector};
use smallvec::SmallVec;

/// `term * factor + addend`, with the bits of both numbers.
#[derive(Clone, Copy)]
struct Line {
    term: Option<Term>,
    factor: u32,
    addend: u32,
}

const ONE: u32 = 1_f32.to_bits();

/// What an instruction writes to one lane.
fn line(code: &Code<Opcode>, instruction: &Instruction, lane: usize) -> Option<Line> {
    let mut terms: SmallVec<[Term; 3]> =
        code.sources(instruction).iter().map(|source| source.term(lane)).collect();
    if terms.len() > 1 && terms[0].bits().is_some() {
        terms.swap(0, 1);
    }
    let (term, factor, addend) = match (instruction.opcode, &terms[..]) {
        (Opcode::Mov, &[term]) if let Some(addend) = term.bits() => {
            return Some(Line { term: None, factor: 0, addend });
        }
        (Opcode::Mov, &[term]) => (term, ONE, 0),
        (Opcode::Add, &[term, addend]) => (term, ONE, addend.bits()?),
        (Opcode::Mul, &[term, factor]) => (term, factor.bits()?, 0),
        (Opcode::Mad, &[term, factor, addend]) => (term, factor.bits()?, addend.bits()?),
        _ => return None,
    };
    // Beside literals a constant needs a copy, which only a `mov` would not have needed anyway.
    let is_free = match file_of(code, term.home) {
        File::Temp | File::Input => true,
        file => {
            file == File::Constant
                && term.home != Home::Literal
                && instruction.opcode != Opcode::Mov
        }
    };
    if !is_free {
        return None;
    }
    let sign = term.modifier & Modifier::NEGATE;
    let factor = if sign.is_empty() { factor } else { (-f32::from_bits(factor)).to_bits() };
    Some(Line { term: Some(Term { modifier: term.modifier - sign, ..term }), factor, addend })
}

/// The lanes that one `mad` can write.
#[derive(Clone, Copy, Default)]
struct Lines([Option<Line>; 4]);

impl Lines {
    fn first_term(&self) -> Option<Term> {
        self.0.iter().flatten().find_map(|line| line.term)
    }

    /// With the lanes of one more instruction.
    fn with(mut self, code: &Code<Opcode>, instruction: &Instruction) -> Option<Self> {
        for lane in lanes_of(instruction.destination.mask) {
            self.0[lane] = Some(line(code, instruction, lane)?);
        }
        let lines = self.0.iter().flatten();
        let terms: SmallVec<[Term; 4]> = lines.clone().filter_map(|line| line.term).collect();
        let mut literals: SmallVec<[u32; 8]> =
            lines.flat_map(|line| [line.factor, line.addend]).collect();
        literals.sort_unstable();
        literals.dedup();
        let is_uniform = terms.is_empty() || Vector::from(&terms[..]).is_uniform();
        (is_uniform && literals.len() <= 4).then_some(self)
    }

    fn sources(&self) -> Option<[Source; 3]> {
        let first = self.first_term()?;
        let filler = Line { term: None, factor: 0, addend: 0 };
        let line = |lane: usize| self.0[lane].unwrap_or(filler);
        let operands = [
            Vector::from_fn(4, |lane| line(lane).term.unwrap_or(first)),
            Vector::from_fn(4, |lane| Term::literal(line(lane).factor)),
            Vector::from_fn(4, |lane| Term::literal(line(lane).addend)),
        ];
        Some(operands.map(Source::lanewise))
    }
}

/// Reshaping has left one store for each output, outside all branches.
pub(super) fn join(code: &mut Code<Opcode>) {
    let is_plain = |it: &Instruction| it.kind == Kind::Output && it.traits.is_empty();
    let mut writes: Vec<(Home, usize)> = (code.instructions.iter().zip(0..))
        .filter(|(instruction, _)| is_plain(instruction))
        .map(|(instruction, place)| (instruction.destination.home, place))
        .collect();
    writes.sort_unstable();
    for output in writes.chunk_by(|a, b| a.0 == b.0).filter(|output| output.len() > 1) {
        let mut lines = Lines::default();
        let mut joined = SmallVec::<[usize; 4]>::new();
        for &(_, place) in output {
            if let Some(more) = lines.with(code, &code.instructions[place]) {
                lines = more;
                joined.push(place);
            }
        }
        if let ([_, .., last], Some(sources)) = (&joined[..], lines.sources()) {
            let Destination { home, mut mask } = code.instructions[*last].destination;
            for &place in &joined {
                mask |= code.instructions[place].destination.mask;
                code.replace(place, Instruction::new(Opcode::Nop, Kind::Removed), &[]);
            }
            code.replace(
                *last,
                Instruction::new(Opcode::Mad, Kind::Output).to(home, mask),
                &sources,
            );
        }
    }
}
