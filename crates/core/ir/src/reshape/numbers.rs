//! The few whole numbers that an index can be.
//!
//! Where nothing can be indexed, reading an array compares the index with each place. Knowing the
//! numbers drops most of those tests, and lets reads at different distances from one index share
//! the rest.

use super::Reshaping;
use crate::view::Select;
use crate::{Function, Inst, Lane, Op, Scalar, Value};
use smallvec::SmallVec;

/// Sums of numbers up to this are exact as floats.
const LARGEST: f32 = 65536.0;

/// How many constants in a row are taken off an index.
const SUMS_FOLLOWED: usize = 4;

/// The number `least + n` for each bit `n`. Without bits, nothing is known.
#[derive(Clone, Copy, Default)]
pub(super) struct Numbers {
    least: i32,
    bits: u64,
}

impl Numbers {
    fn union(self, other: Self) -> Self {
        let least = self.least.min(other.least);
        // Nothing is known of the union if nothing is of a part, or if the bits do not reach.
        let shifted = |part: Self| {
            let step = part.least.abs_diff(least);
            (part.bits != 0 && step <= part.bits.leading_zeros()).then(|| part.bits << step)
        };
        match (shifted(self), shifted(other)) {
            (Some(a), Some(b)) => Self { least, bits: a | b },
            _ => Self::default(),
        }
    }

    fn contains(self, number: i32) -> bool {
        u32::try_from(number - self.least)
            .is_ok_and(|step| step < u64::BITS && self.bits >> step & 1 != 0)
    }
}

fn whole(function: &Function, lane: Lane) -> Option<i32> {
    let inst = &function[lane.value()];
    let number = match inst.ty.scalar() {
        Scalar::F32 if inst.op == Op::Const => f32::from_bits(inst.bits() as u32),
        Scalar::I32 if inst.op == Op::Const => inst.bits() as i32 as f32,
        _ => return None,
    };
    (number.abs() <= LARGEST && number.fract() == 0.0).then_some(number as i32)
}

/// A scalar as another and the constant that is added to that.
fn as_sum(function: &Function, inst: &Inst) -> Option<(Value, i32)> {
    let constant = |at: usize| whole(function, Lane::new(inst.args[at], 0));
    match inst.op {
        Op::FAdd | Op::IAdd => constant(1)
            .map(|step| (inst.args[0], step))
            .or_else(|| Some((inst.args[1], constant(0)?))),
        Op::FSub | Op::ISub => constant(1).map(|step| (inst.args[0], -step)),
        Op::Trunc | Op::Floor => Some((inst.args[0], 0)),
        _ => None,
    }
}

/// Fills `numbers` with an entry for each value.
pub(super) fn find(function: &Function, numbers: &mut Vec<Numbers>) {
    numbers.clear();
    numbers.resize(function.insts().len(), Numbers::default());
    let mut is_reached = vec![false; numbers.len()];
    for (value, inst) in function.iter() {
        if inst.op == Op::Exit {
            for (merge, operand) in
                function.results(function[inst.partner()].partner()).zip(function.operands(inst))
            {
                let known = numbers[merge.index()];
                let own = numbers[operand.index()];
                numbers[merge.index()] =
                    if is_reached[merge.index()] { known.union(own) } else { own };
                is_reached[merge.index()] = true;
            }
        } else if inst.ty.lanes() == 1 && inst.op != Op::Merge {
            numbers[value.index()] = match (inst.op, as_sum(function, inst)) {
                (Op::Const, _) => whole(function, Lane::new(value, 0))
                    .map_or_else(Numbers::default, |least| Numbers { least, bits: 1 }),
                (Op::Select, _) => {
                    numbers[inst.args[1].index()].union(numbers[inst.args[2].index()])
                }
                (Op::FloatToSint | Op::SintToFloat, _) => numbers[inst.args[0].index()],
                (_, Some((other, step)))
                    if (numbers[other.index()].least + step).abs() <= LARGEST as i32 =>
                {
                    Numbers { least: numbers[other.index()].least + step, ..numbers[other.index()] }
                }
                _ => Numbers::default(),
            };
        }
    }
}

impl Reshaping<'_> {
    /// A test of which of two constants a select has chosen, as the select's own condition. The
    /// flattened selectors of far jumps are such.
    pub(super) fn test_choice(&mut self, inst: &Inst, operands: &[Value]) -> Option<Value> {
        let code = self.b.code();
        let wanted = code.splat_bits(operands[1]).filter(|_| inst.ty.lanes() == 1)?;
        let lane = code.lane(operands[0], 0);
        let choice = &code[lane.value()];
        if choice.op != Op::Select {
            return None;
        }
        let Select { condition, if_true, if_false } = choice.as_select();
        let holds =
            |side| Some((code.lane_bits(side, lane.index())? == wanted) == (inst.op == Op::IEq));
        let outcomes = [holds(if_true)?, holds(if_false)?];
        let [yes, no] = outcomes.map(|outcome| self.b.boolean(outcome));
        let condition = self.b.extract(condition, lane.index());
        Some(self.b.select(condition, yes, no))
    }

    /// A test of such numbers for being equal to constants, if `inst` is one.
    pub(super) fn test_numbers(&mut self, inst: &Inst) -> Option<Value> {
        let function = self.source;
        let numbers = &self.survey.numbers;
        let side = |at: usize| {
            let mut tested = function.lane(inst.args[0], at).value();
            let mut wanted = whole(function, function.lane(inst.args[1], at))?;
            numbers.get(tested.index()).filter(|known| known.bits != 0)?;
            // `x + 1 == 3` is `x == 2`, which other reads of the array may test too.
            for _ in 0..SUMS_FOLLOWED {
                let Some((other, step)) = as_sum(function, &function[tested]) else { break };
                tested = other;
                wanted -= step;
            }
            Some((tested, wanted))
        };
        let sides = (0..inst.ty.lanes()).map(side).collect::<Option<SmallVec<[_; 4]>>>()?;
        let test = |(tested, wanted): (Value, i32)| match inst.op {
            _ if !numbers[tested.index()].contains(wanted) => self.b.boolean(false),
            Op::FEq => self.b.binary_float(Op::FEq, self.copier.value(tested), wanted.into()),
            _ => self.b.binary_bits(Op::IEq, self.copier.value(tested), wanted as u64),
        };
        let tests: SmallVec<[Value; 4]> = sides.into_iter().map(test).collect();
        Some(self.b.concatenate(&tests))
    }
}
