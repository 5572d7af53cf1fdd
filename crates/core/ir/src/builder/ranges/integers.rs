//! Interval arithmetic on 32-bit integers, which are taken as signed.

use super::{FloatRange, PIXELS, Range, Walk};
use crate::{Inst, Op, Scalar, Space};
use dxshift_interface::SystemValue;

const LEAST: i64 = i32::MIN as i64;
const MOST: i64 = i32::MAX as i64;
/// A larger table is not searched for its bounds, so that a question stays cheap.
const SEARCHED_WORDS: usize = 64;
/// Direct3D's limit on the groups of a dispatch, along each axis.
const GROUPS: i64 = 65535;

/// The numbers that an integer can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerRange {
    /// As a signed number, it is never less.
    pub low: i64,
    /// As a signed number, it is never more.
    pub high: i64,
}

impl IntegerRange {
    /// Bounds beyond 32 bits mean that the result may wrap around.
    fn between(low: i64, high: i64) -> Self {
        if low < LEAST || high > MOST { Self::UNKNOWN } else { Self { low, high } }
    }

    fn up_to(most: u32) -> Self {
        Self::between(0, most.into())
    }

    /// As an unsigned number, it is never more.
    pub fn unsigned_high(self) -> u32 {
        if self.low >= 0 { self.high as u32 } else { u32::MAX }
    }

    /// Whether it may be this number.
    pub fn contains(self, number: i64) -> bool {
        (self.low..=self.high).contains(&number)
    }

    /// The mask of the bits that may be set.
    fn possible_bits(self) -> u32 {
        u32::MAX.unbounded_shr(self.unsigned_high().leading_zeros())
    }

    /// The count of a shift, if it is known and within the width.
    fn shift_count(self) -> Option<u32> {
        (self.low == self.high && self.unsigned_high() < 32).then_some(self.low as u32)
    }

    fn plus(self, other: Self) -> Self {
        Self::between(self.low + other.low, self.high + other.high)
    }

    fn times(self, other: Self) -> Self {
        let [a, b] = [self.low * other.low, self.low * other.high];
        let [c, d] = [self.high * other.low, self.high * other.high];
        Self::between(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    fn shifted(self, op: Op, count: Self) -> Self {
        match (op, count.shift_count()) {
            (Op::Shl, Some(count)) => Self::between(self.low << count, self.high << count),
            (Op::SShr, Some(count)) => Self::between(self.low >> count, self.high >> count),
            (Op::UShr, Some(count)) => Self::up_to(self.unsigned_high() >> count),
            _ => Self::UNKNOWN,
        }
    }

    /// Only what every device converts alike has bounds.
    fn truncated(float: FloatRange, is_signed: bool) -> Self {
        if !float.is_finite() || !is_signed && float.low <= -1.0 {
            return Self::UNKNOWN;
        }
        Self::between(float.low as i64, float.high as i64)
    }
}

impl Range for IntegerRange {
    const SCALAR: Scalar = Scalar::I32;
    const UNKNOWN: Self = Self { low: LEAST, high: MOST };

    fn of_constant(bits: u32) -> Self {
        let number = i64::from(bits as i32);
        Self { low: number, high: number }
    }

    fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn of_result(walk: &mut Walk, inst: &Inst, lane: usize) -> Self {
        if matches!(inst.op, Op::IAdd | Op::ISub | Op::IMul | Op::IMad | Op::Or | Op::Xor) {
            let Some([left, right]) = walk.known_operands::<Self, 2>(inst, lane) else {
                return Self::UNKNOWN;
            };
            return match inst.op {
                Op::IAdd => left.plus(right),
                Op::ISub => Self::between(left.low - right.high, left.high - right.low),
                Op::IMul => left.times(right),
                Op::IMad => left.times(right).plus(walk.operand(inst, 2, lane)),
                _ => Self::up_to(left.possible_bits() | right.possible_bits()),
            };
        }
        let mut operand = |position: usize| -> Self { walk.operand(inst, position, lane) };
        match inst.op {
            Op::Mask => Self::between(-1, 0),
            Op::Shl | Op::UShr | Op::SShr => operand(0).shifted(inst.op, operand(1)),
            // The second operand is often a constant, and so must not find the steps used up.
            Op::And | Op::UMin => {
                Self::up_to(operand(1).unsigned_high().min(operand(0).unsigned_high()))
            }
            Op::SMin => {
                let (left, right) = (operand(0), operand(1));
                Self::between(left.low.min(right.low), left.high.min(right.high))
            }
            Op::SMax | Op::UMax => {
                let (left, right) = (operand(0), operand(1));
                if inst.op == Op::UMax && (left.low < 0 || right.low < 0) {
                    return Self::UNKNOWN;
                }
                Self::between(left.low.max(right.low), left.high.max(right.high))
            }
            Op::UDiv | Op::URem => match operand(1) {
                divisor if divisor.low <= 0 => Self::UNKNOWN,
                divisor if inst.op == Op::URem => Self::between(0, divisor.high - 1),
                divisor => Self::up_to(operand(0).unsigned_high() / divisor.low as u32),
            },
            Op::CountBits => Self::up_to(32),
            Op::PackHalf => Self::up_to(u16::MAX.into()),
            Op::FloatToSint | Op::FloatToUint
                if walk.b.type_of(inst.args[0]).scalar() == Scalar::F32 =>
            {
                Self::truncated(walk.operand(inst, 0, lane), inst.op == Op::FloatToSint)
            }
            Op::TextureSize if walk.b.resource(inst.args[0]).kind.is_texture() => {
                Self::up_to(PIXELS)
            }
            Op::TextureLevels | Op::TextureSamples => Self::up_to(PIXELS),
            Op::Load => table_range(walk, inst),
            Op::LoadVarying => thread_range(walk, inst, lane),
            _ => Self::UNKNOWN,
        }
    }
}

fn table_range(walk: &Walk, load: &Inst) -> IntegerRange {
    match walk.b.module.objects.get(load.object()) {
        Some(table) if table.space == Space::Constant && table.data.len() <= SEARCHED_WORDS => {
            let words = table.data.iter().map(|&bits| IntegerRange::of_constant(bits as u32));
            // Past its end a table reads as zero.
            words.fold(IntegerRange::up_to(0), IntegerRange::join)
        }
        _ => IntegerRange::UNKNOWN,
    }
}

/// The ids of threads and groups.
fn thread_range(walk: &Walk, load: &Inst, lane: usize) -> IntegerRange {
    let interface = &walk.b.module.interface;
    let id = load.varying();
    let sizes = interface.execution.thread_group.map(i64::from);
    let Some(varying) = interface.signature(id.side()).get(id.index()) else {
        return IntegerRange::UNKNOWN;
    };
    let Some(&size) = sizes.get(varying.first_lane() + lane) else { return IntegerRange::UNKNOWN };
    // Only Direct3D limits the groups; a Vulkan device may take two thousand million.
    let has_few_groups = walk.b.module.properties.has_few_groups;
    let count = match varying.system_value {
        Some(SystemValue::GroupThreadId) => size,
        Some(SystemValue::GroupIndex) => sizes.into_iter().fold(1, i64::saturating_mul),
        Some(SystemValue::GroupId) if has_few_groups => GROUPS,
        Some(SystemValue::DispatchThreadId) if has_few_groups => GROUPS * size,
        _ => 0,
    };
    if count == 0 { IntegerRange::UNKNOWN } else { IntegerRange::between(0, count - 1) }
}
