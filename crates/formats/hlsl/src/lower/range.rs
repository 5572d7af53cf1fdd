//! The numbers that a value can take. As in FXC, they end a loop whose limit is clamped.

use dxshift_interface::{ComponentType, Interface, SystemValue};
use dxshift_ir::{Builder, Function, Lane, Op, Scalar, Value, VaryingId};
use std::cell::Cell;

/// The most instructions that are followed back from a value.
const SEARCHED: u32 = 48;
/// The same for the end of an unrolled loop, whose counter may come through each iteration.
const SEARCHED_FOR_END: u32 = 320;
/// The most parts of a condition that are looked at.
const JOINED_CONDITIONS: u32 = 8;

/// Integers count as signed. A float may also be NaN, unless a bound is finite.
#[derive(Clone, Copy)]
struct Range {
    least: f64,
    most: f64,
}

impl Range {
    const FLOATS: Self = Self { least: f64::NEG_INFINITY, most: f64::INFINITY };
    const INTEGERS: Self = Self { least: i32::MIN as f64, most: i32::MAX as f64 };

    fn up_to(most: f64) -> Self {
        Self { least: 0.0, most }
    }

    fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self { least: rising(self.least), most: rising(self.most) }
    }

    fn join(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    /// For an operation that has its extremes where its operands have theirs.
    fn combine(self, other: Self, operation: impl Fn(f64, f64) -> f64) -> Self {
        let corners =
            [self.least, self.most].map(|a| [other.least, other.most].map(|b| operation(a, b)));
        let corners = corners.as_flattened().iter().copied();
        if corners.clone().any(f64::is_nan) {
            return Self::FLOATS;
        }
        Self {
            least: corners.clone().fold(f64::INFINITY, f64::min),
            most: corners.fold(f64::NEG_INFINITY, f64::max),
        }
    }
}

/// Answers questions about the values of one function.
#[derive(Clone, Copy)]
pub(super) struct Ranges<'a> {
    code: &'a Function,
    interface: &'a Interface,
    /// Only the function that is being built is followed through its merges.
    builder: Option<&'a Builder>,
    searched: u32,
}

impl<'a> Ranges<'a> {
    /// Of the function that is being built.
    pub fn of(b: &'a Builder) -> Self {
        Self { builder: Some(b), ..Self::of_finished(b.code(), &b.module.interface) }
    }

    pub fn of_finished(code: &'a Function, interface: &'a Interface) -> Self {
        Self { code, interface, builder: None, searched: SEARCHED }
    }

    /// Whether a float is just what the application or a texture gives. FXC knows more about signs
    /// than the ranges here, so a warning that goes by those might stop a build that FXC passes.
    pub fn has_either_sign(self, value: Value) -> bool {
        let inst = &self.code[self.code.lane(value, 0).value()];
        match inst.op {
            Op::LoadRow => true,
            Op::LoadVarying => {
                let id = inst.varying();
                let is_legacy = self.interface.model.major < 4;
                !is_legacy && self.interface.signature(id.side())[id.index()].system_value.is_none()
            }
            Op::Sample | Op::SampleLevel | Op::Fetch => {
                let resource = &self.interface.resources[self.code.resource_of(inst)];
                let is_plain = !self.code.as_texture(inst).reference.is_some();
                is_plain && resource.component == ComponentType::Float32
            }
            _ => false,
        }
    }

    fn thread_number(self, id: VaryingId, lane: usize) -> Option<Range> {
        let size = self.interface.execution.thread_group.map(f64::from);
        let count = match self.interface.signature(id.side())[id.index()].system_value? {
            SystemValue::GroupIndex => size.iter().product(),
            SystemValue::GroupThreadId => *size.get(lane)?,
            _ => return None,
        };
        Some(Range::up_to(count - 1.0))
    }

    fn lane(self, lane: Lane) -> Range {
        self.search(lane, &Cell::new(self.searched))
    }

    fn search(self, lane: Lane, budget: &Cell<u32>) -> Range {
        let code = self.code;
        let inst = &code[lane.value()];
        let (any, is_float) = match inst.ty.scalar() {
            Scalar::F32 => (Range::FLOATS, true),
            Scalar::I32 => (Range::INTEGERS, false),
            _ => return Range::FLOATS,
        };
        let operand = |index: usize| {
            self.search(code.lane(inst.arithmetic_operands()[index], lane.index()), budget)
        };
        let both = |operation: fn(f64, f64) -> f64| operand(0).combine(operand(1), operation);
        let natural = |index| Some(operand(index)).filter(|it| it.least >= 0.0).map(|it| it.most);
        let range = match inst.op {
            Op::Const if is_float => any.map(|_| f32::from_bits(inst.bits() as u32).into()),
            Op::Const => any.map(|_| (inst.bits() as i32).into()),
            _ if budget.replace(budget.get().saturating_sub(1)) == 0 => any,
            Op::LoadVarying => self.thread_number(inst.varying(), lane.index()).unwrap_or(any),
            Op::Saturate | Op::Fract => Range::up_to(1.0),
            Op::Select => operand(1).join(operand(2)),
            Op::Merge => {
                let ways = self.builder.map_or(&[][..], |b| b.merged_lanes(inst));
                let is_short = ways.len() <= budget.get() as usize;
                let ranges = ways.iter().map(|&way| self.search(way, budget));
                if is_short { ranges.reduce(Range::join).unwrap_or(any) } else { any }
            }
            Op::FMin | Op::SMin => both(f64::min),
            Op::FMax | Op::SMax => both(f64::max),
            Op::FAdd | Op::IAdd => both(|a, b| a + b),
            Op::FSub | Op::ISub => both(|a, b| a - b),
            Op::FMul | Op::IMul => both(|a, b| a * b),
            Op::FMad | Op::IMad => both(|a, b| a * b).combine(operand(2), |a, b| a + b),
            Op::FNeg | Op::INeg => operand(0).combine(any, |a, _| -a),
            Op::Floor => operand(0).map(f64::floor),
            Op::Ceil => operand(0).map(f64::ceil),
            Op::RoundEven => operand(0).map(f64::round_ties_even),
            Op::Trunc => operand(0).map(f64::trunc),
            Op::SintToFloat => operand(0),
            Op::UintToFloat => natural(0).map_or(any, Range::up_to),
            // What does not fit gives the nearest integer, and NaN gives 0.
            Op::FloatToSint => {
                operand(0).map(|it| it.trunc().clamp(any.least, any.most)).join(Range::up_to(0.0))
            }
            Op::FloatToUint => Range::up_to(operand(0).most.trunc().max(0.0)),
            Op::UMin | Op::And => {
                natural(0).into_iter().chain(natural(1)).reduce(f64::min).map_or(any, Range::up_to)
            }
            Op::Shl => natural(1).filter(|&most| most < 32.0).map_or(any, |most| {
                let shifts = Range {
                    least: if code[inst.as_binary().right].is_constant() { most } else { 0.0 },
                    most,
                };
                operand(0).combine(shifts, |a, b| a * b.exp2())
            }),
            Op::URem => Some(operand(1))
                .filter(|it| it.least > 0.0)
                .map_or(any, |it| Range::up_to(it.most - 1.0)),
            _ => any,
        };
        match is_float {
            true => range.map(|bound| f64::from(bound as f32)),
            false if range.least >= any.least && range.most <= any.most => range,
            false => any,
        }
    }

    /// The ranges of the lesser and the greater side of a comparison, and whether it also holds
    /// when they are equal.
    fn sides(self, condition: Value) -> Option<(Range, Range, bool)> {
        let code = self.code;
        let (lane, is_inverted) = match code[condition].op {
            Op::Not => (code.lane(code[condition].as_unary().operand, 0), true),
            _ => (code.lane(condition, 0), false),
        };
        let inst = &code[lane.value()];
        let is_less = matches!(inst.op, Op::FLt | Op::SLt | Op::ULt);
        (is_less || matches!(inst.op, Op::FGe | Op::SGe | Op::UGe)).then_some(())?;
        let [a, b] =
            inst.as_binary().to_list().map(|side| self.lane(code.lane(side, lane.index())));
        let unsigned =
            |range: Range| if range.least < 0.0 { Range::up_to(u32::MAX.into()) } else { range };
        let [a, b] =
            if matches!(inst.op, Op::ULt | Op::UGe) { [a, b].map(unsigned) } else { [a, b] };
        Some(if is_less == is_inverted { (b, a, true) } else { (a, b, false) })
    }

    /// Whether the condition of an unrolled loop, or a part that it needs, never holds.
    pub fn ends_loop(self, mut condition: Value) -> bool {
        let deep = Self { searched: SEARCHED_FOR_END, ..self };
        for _ in 0..JOINED_CONDITIONS {
            if self.code[condition].op != Op::And {
                break;
            }
            let parts = self.code[condition].as_binary();
            if deep.never_holds(parts.right) {
                return true;
            }
            condition = parts.left;
        }
        deep.never_holds(condition)
    }

    /// Whether a comparison fails, whatever the inputs of the shader are.
    pub fn never_holds(self, condition: Value) -> bool {
        self.sides(condition).is_some_and(|(lesser, greater, or_equal)| {
            if or_equal { lesser.least > greater.most } else { lesser.least >= greater.most }
        })
    }

    /// Whether a comparison of integers holds, whatever the inputs of the shader are.
    pub fn always_holds(self, condition: Value) -> bool {
        matches!(self.code[condition].op, Op::SLt | Op::ULt | Op::SGe | Op::UGe)
            && self.sides(condition).is_some_and(|(lesser, greater, or_equal)| {
                lesser.most < greater.least + f64::from(or_equal)
            })
    }

    /// What a comparison of two integers gives, if their ranges decide that.
    pub fn outcome(self, comparison: Value) -> Option<bool> {
        let (lesser, greater, or_equal) = self.sides(comparison)?;
        let slack = f64::from(or_equal);
        if lesser.least >= greater.most + slack {
            Some(false)
        } else {
            (lesser.most < greater.least + slack).then_some(true)
        }
    }

    /// Whether the two sides of a comparison are never equal.
    pub fn are_apart(self, comparison: Value) -> bool {
        let [a, b] = self.code[comparison]
            .as_binary()
            .to_list()
            .map(|side| self.lane(self.code.lane(side, 0)));
        a.most < b.least || b.most < a.least
    }

    /// Whether the labels of a switch, which all differ and have no default, cover a selector.
    pub fn is_among(self, selector: Value, labels: impl Iterator<Item = Option<u32>>) -> bool {
        let range = self.lane(self.code.lane(selector, 0));
        let mut within = 0_u32;
        for label in labels {
            let Some(label) = label else { return false };
            if (range.least..=range.most).contains(&label.cast_signed().into()) {
                within += 1;
            }
        }
        f64::from(within) > range.most - range.least
    }

    /// How many elements an index can reach.
    pub fn count_up_to(self, index: Value) -> u32 {
        (self.lane(self.code.lane(index, 0)).most + 1.0).max(1.0) as u32
    }

    /// The most that a counter can be while a comparison with a computed limit holds.
    pub fn computed_limit(self, condition: Value) -> Option<f64> {
        self.sides(condition)
            .filter(|(_, limit, _)| limit.least < limit.most)
            .map(|(_, limit, _)| limit.most)
    }
}
