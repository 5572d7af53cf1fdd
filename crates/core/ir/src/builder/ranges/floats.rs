//! Interval arithmetic on 32-bit floats.

use super::{IntegerRange, PIXELS, Range, Walk};
use crate::{Inst, Op, Scalar};
use dxshift_interface::{Side, Stage, SystemValue};

/// How far a result may be off, as a part of the numbers that went into it. A driver may reorder
/// and approximate, so this is far more than one rounding.
const SLACK: f64 = 1.0 / 4096.0;
/// A smaller divisor may be flushed to zero, and the reciprocal of a larger one may be.
const DIVISORS: std::ops::RangeInclusive<f64> = 1e-30..=1e30;

/// The numbers that a float can be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatRange {
    /// It is never less. This may be minus infinity.
    pub low: f64,
    /// It is never more. This may be infinity.
    pub high: f64,
    /// Whether it may also be NaN.
    pub may_be_nan: bool,
}

impl FloatRange {
    const fn between(low: f64, high: f64) -> Self {
        Self { low, high, may_be_nan: false }
    }

    /// Whether it is neither infinite nor NaN.
    pub fn is_finite(self) -> bool {
        !self.may_be_nan && self.is_bounded()
    }

    fn is_bounded(self) -> bool {
        self.magnitude().is_finite()
    }

    /// The largest distance from zero.
    pub fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    fn is_not_negative(self) -> bool {
        self.low >= 0.0
    }

    fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    /// Makes room for the errors of an operation on finite numbers of this size, and for overflow.
    fn rounded(self, size: f64, keeps_sign: bool) -> Self {
        let slack = size * SLACK + f64::from(f32::MIN_POSITIVE);
        let low = if keeps_sign { (self.low - slack).max(0.0) } else { self.low - slack };
        let high = self.high + slack;
        let largest = f64::from(f32::MAX);
        Self {
            low: if low < -largest { f64::NEG_INFINITY } else { low.min(largest) },
            high: if high > largest { f64::INFINITY } else { high.max(-largest) },
            ..self
        }
    }

    /// The result of arithmetic on an operand that may be infinite.
    fn unbounded(is_not_negative: bool) -> Self {
        if is_not_negative { Self { low: 0.0, ..Self::UNKNOWN } } else { Self::UNKNOWN }
    }

    fn plus(self, other: Self) -> Self {
        let keeps_sign = self.is_not_negative() && other.is_not_negative();
        if !self.is_bounded() || !other.is_bounded() {
            return Self::unbounded(keeps_sign);
        }
        let may_be_nan = self.may_be_nan || other.may_be_nan;
        Self { low: self.low + other.low, high: self.high + other.high, may_be_nan }
            .rounded(self.magnitude() + other.magnitude(), keeps_sign)
    }

    fn times(self, other: Self) -> Self {
        let keeps_sign = self.is_not_negative() && other.is_not_negative();
        if !self.is_bounded() || !other.is_bounded() {
            return Self::unbounded(keeps_sign);
        }
        let corners = [
            self.low * other.low,
            self.low * other.high,
            self.high * other.low,
            self.high * other.high,
        ];
        let low = corners.into_iter().fold(f64::INFINITY, f64::min);
        let high = corners.into_iter().fold(f64::NEG_INFINITY, f64::max);
        let exact = Self { low, high, may_be_nan: self.may_be_nan || other.may_be_nan };
        exact.rounded(exact.magnitude(), keeps_sign)
    }

    fn reciprocal(self) -> Self {
        if self.may_be_nan || !DIVISORS.contains(&self.low) || !DIVISORS.contains(&self.high) {
            return Self::UNKNOWN;
        }
        Self::between(1.0 / self.high, 1.0 / self.low).rounded(1.0 / self.low, true)
    }

    /// A NaN operand gives the other one.
    fn maximum(self, other: Self) -> Self {
        let mut low = self.low.max(other.low);
        if self.may_be_nan {
            low = low.min(other.low);
        }
        if other.may_be_nan {
            low = low.min(self.low);
        }
        Self {
            low,
            high: self.high.max(other.high),
            may_be_nan: self.may_be_nan && other.may_be_nan,
        }
    }

    fn absolute(self) -> Self {
        Self { low: self.low.max(-self.high).max(0.0), high: self.magnitude(), ..self }
    }

    /// The result of a function that is bounded, but NaN for an infinite operand.
    fn bounded(self, low: f64, high: f64) -> Self {
        Self { low, high, may_be_nan: !self.is_finite() }
    }

    fn of_integers(low: i64, high: i64) -> Self {
        let exact = Self::between(low as f64, high as f64);
        exact.rounded(exact.magnitude(), low >= 0)
    }
}

impl Range for FloatRange {
    const SCALAR: Scalar = Scalar::F32;
    const UNKNOWN: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, may_be_nan: true };

    fn of_constant(bits: u32) -> Self {
        let number = f32::from_bits(bits);
        let exact = f64::from(number);
        if number.is_nan() {
            Self::UNKNOWN
        } else if number.is_subnormal() {
            Self::between(exact.min(0.0), exact.max(0.0))
        } else {
            Self::between(exact, exact)
        }
    }

    fn join(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            may_be_nan: self.may_be_nan || other.may_be_nan,
        }
    }

    fn of_result(walk: &mut Walk, inst: &Inst, lane: usize) -> Self {
        use Op::{FAdd, FDiv, FMad, FMul, FSub, Fma, LegacyMad, LegacyMul};
        if matches!(inst.op, FAdd | FSub | FMul | LegacyMul | FMad | LegacyMad | Fma | FDiv) {
            let Some([left, right]) = walk.known_operands::<Self, 2>(inst, lane) else {
                return Self::UNKNOWN;
            };
            return match inst.op {
                FAdd => left.plus(right),
                FSub => left.plus(right.negated()),
                FMul | LegacyMul => left.times(right),
                FDiv => left.times(right.reciprocal()),
                _ => left.times(right).plus(walk.operand(inst, 2, lane)),
            };
        }
        let mut operand = |position: usize| -> Self { walk.operand(inst, position, lane) };
        match inst.op {
            Op::Saturate => Self::between(0.0, 1.0),
            Op::FNeg => operand(0).negated(),
            Op::FAbs => operand(0).absolute(),
            Op::Reciprocal => operand(0).reciprocal(),
            Op::FMax => operand(0).maximum(operand(1)),
            Op::FMin => operand(0).negated().maximum(operand(1).negated()).negated(),
            Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven => {
                let range = operand(0);
                Self { low: range.low.floor(), high: range.high.ceil(), ..range }
            }
            Op::Fract => operand(0).bounded(0.0, 1.0),
            Op::Sqrt => match operand(0) {
                range if range.is_finite() && range.is_not_negative() => {
                    Self::between(0.0, range.high.sqrt()).rounded(range.high.sqrt(), true)
                }
                _ => Self::unbounded(true),
            },
            Op::Exp2 => Self::unbounded(true),
            Op::Dot | Op::LegacyDot => (0..walk.b.type_of(inst.args[0]).lanes())
                .map(|lane| walk.operand::<Self>(inst, 0, lane).times(walk.operand(inst, 1, lane)))
                .reduce(Self::plus)
                .unwrap_or(Self::UNKNOWN),
            Op::SintToFloat | Op::UintToFloat
                if walk.b.type_of(inst.args[0]).scalar() == Scalar::I32 =>
            {
                let integer: IntegerRange = walk.operand(inst, 0, lane);
                if inst.op == Op::UintToFloat && integer.low < 0 {
                    Self::of_integers(0, u32::MAX.into())
                } else {
                    Self::of_integers(integer.low, integer.high)
                }
            }
            Op::LoadVarying if is_pixel_coordinate(walk, inst, lane) => {
                Self::between(0.0, PIXELS.into())
            }
            _ => Self::UNKNOWN,
        }
    }
}

fn is_pixel_coordinate(walk: &Walk, load: &Inst, lane: usize) -> bool {
    let module = &walk.b.module;
    let id = load.varying();
    // A builder that only reshapes code has no signatures.
    let Some(varying) = module.interface.signature(id.side()).get(id.index()) else { return false };
    (module.interface.stage, id.side()) == (Stage::Pixel, Side::Input)
        && varying.system_value == Some(SystemValue::Position)
        && varying.first_lane() + lane < 2
}
