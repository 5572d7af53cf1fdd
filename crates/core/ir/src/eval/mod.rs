//! What each operation computes. Constant folding and execution both come here.
//!
//! A lane is a `u64` that holds the value's bits, with zeros above its width. An operation without
//! its guard may give anything in the edge cases; here it gives what the guarded one does.

mod elementary;

use crate::{Denormals, Op, Scalar, Shape};
use half::f16;

/// The types and the mode that an operation works in.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// The type of the result.
    pub result: Scalar,
    /// The type of the first operand.
    pub operand: Scalar,
    /// The module's mode.
    pub denormals: Denormals,
}

/// A float lane's value.
#[inline(always)]
pub fn to_float(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64(),
        Scalar::F64 => f64::from_bits(bits),
        _ => f32::from_bits(bits as u32).into(),
    }
}

/// The float lane nearest to `value`.
#[inline(always)]
pub fn from_float(scalar: Scalar, value: f64) -> u64 {
    // Processors differ in the NaN that they make, and output must not.
    match scalar {
        Scalar::F16 if value.is_nan() => f16::NAN.to_bits().into(),
        Scalar::F16 => f16::from_f64(value).to_bits().into(),
        Scalar::F64 if value.is_nan() => 0x7ff8 << 48,
        Scalar::F64 => value.to_bits(),
        // Narrowing before the test lets the compiler do the arithmetic in 32 bits.
        _ => {
            u64::from(if (value as f32).is_nan() { 0x7fc0_0000 } else { (value as f32).to_bits() })
        }
    }
}

/// An integer lane's value, taken as signed.
#[inline(always)]
pub fn to_signed(scalar: Scalar, bits: u64) -> i64 {
    let spare = 64 - scalar.bits();
    (bits << spare) as i64 >> spare
}

impl Context {
    #[inline(always)]
    fn flush(self, scalar: Scalar, bits: u64) -> u64 {
        let flushes = scalar == Scalar::F32 && self.denormals == Denormals::Flush;
        let word = bits as u32;
        if flushes {
            // A denormal has no bit of the exponent, and keeps only its sign.
            let kept = if word & 0x7f80_0000 == 0 { 1 << 31 } else { u32::MAX };
            (word & kept).into()
        } else {
            bits
        }
    }

    #[inline(always)]
    fn read(self, bits: u64) -> f64 {
        to_float(self.operand, self.flush(self.operand, bits))
    }

    #[inline(always)]
    fn write(self, value: f64) -> u64 {
        self.flush(self.result, from_float(self.result, value))
    }

    #[inline(always)]
    fn rounded(self, value: f64) -> f64 {
        self.read(self.write(value))
    }
}

/// One lane of an operation for which [`Op::is_lanewise`] holds. Other operations give 0.
#[inline(always)]
pub fn lane(op: Op, context: Context, operands: [u64; 4]) -> u64 {
    let [a, b, c, _] = operands;
    match op.shape() {
        Shape::Float(_) => float(op, context, [a, b, c]),
        Shape::FloatTest(_) => float_test(op, context.read(a), context.read(b)).into(),
        Shape::Integer(_) | Shape::Logic(_) | Shape::IntegerTest => {
            integer(op, context.operand, operands) & context.result.all_ones()
        }
        Shape::Conversion => convert(op, context, a) & context.result.all_ones(),
        _ if op == Op::Select => {
            if a & 1 != 0 {
                b
            } else {
                c
            }
        }
        _ => 0,
    }
}

/// An operation of [`Shape::Reduction`]. `b` is empty if there is one operand.
#[inline]
pub fn reduce(op: Op, context: Context, a: &[u64], b: &[u64]) -> u64 {
    let multiply = match op {
        Op::Any => return a.contains(&1).into(),
        Op::All => return (!a.contains(&0)).into(),
        Op::LegacyDot => Op::LegacyMul,
        _ => Op::FMul,
    };
    let products = a.iter().zip(b).map(|(&a, &b)| float(multiply, context, [a, b, 0]));
    products.reduce(|sum, product| float(Op::FAdd, context, [sum, product, 0])).unwrap_or(0)
}

/// Doubles hold sums, products, quotients and roots of narrower floats closely enough to round
/// right.
#[inline(always)]
fn float(op: Op, context: Context, operands: [u64; 3]) -> u64 {
    let sign = 1 << (context.result.bits() - 1);
    // No closure here: unless all is inlined, the CPU's loops do not become vector code.
    let [a, b, c] =
        [context.read(operands[0]), context.read(operands[1]), context.read(operands[2])];
    let is_legacy_zero = (a == 0.0) | (b == 0.0);
    context.write(match op {
        Op::FNeg => return operands[0] ^ sign,
        Op::FAbs => return operands[0] & !sign,
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::FDiv => a / b,
        Op::FRem => a % b,
        Op::FMad => context.rounded(a * b) + c,
        Op::Fma if context.result == Scalar::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
        Op::Fma => a.mul_add(b, c),
        Op::LegacyMul => return if is_legacy_zero { 0 } else { context.write(a * b) },
        Op::LegacyMad => context.read(if is_legacy_zero { 0 } else { context.write(a * b) }) + c,
        Op::FMin if b < a || a.is_nan() => b,
        Op::FMax if b > a || a.is_nan() => b,
        Op::FMin | Op::FMax => a,
        Op::Saturate if a > 0.0 => a.min(1.0),
        Op::Saturate => 0.0,
        Op::Reciprocal => 1.0 / a,
        Op::Sqrt => a.sqrt(),
        Op::InverseSqrt => 1.0 / a.sqrt(),
        Op::Exp2 if context.result != Scalar::F64 => elementary::exp2(a),
        Op::Log2 if context.result != Scalar::F64 => elementary::log2(a),
        Op::Sin if context.result != Scalar::F64 => elementary::sine(a, 0.0),
        Op::Cos if context.result != Scalar::F64 => elementary::sine(a, 0.5),
        Op::Exp2 => a.exp2(),
        Op::Log2 => a.log2(),
        Op::Sin => a.sin(),
        Op::Cos => a.cos(),
        Op::Tan => a.tan(),
        Op::Asin => a.asin(),
        Op::Acos => a.acos(),
        Op::Atan => a.atan(),
        Op::Sinh => a.sinh(),
        Op::Cosh => a.cosh(),
        Op::Tanh => a.tanh(),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Trunc => a.trunc(),
        Op::RoundEven => a.round_ties_even(),
        Op::Fract if context.rounded(a - a.floor()) == 1.0 => return context.write(1.0) - 1,
        Op::Fract => a - a.floor(),
        _ => 0.0,
    })
}

#[inline(always)]
fn float_test(op: Op, a: f64, b: f64) -> bool {
    match op {
        Op::FEq => a == b,
        Op::FNe => a != b,
        Op::FLt => a < b,
        Op::FGe => a >= b,
        Op::IsNan => a.is_nan(),
        _ => a.is_infinite(),
    }
}

#[inline(always)]
fn integer(op: Op, scalar: Scalar, [a, b, c, d]: [u64; 4]) -> u64 {
    let width = scalar.bits();
    let signed_a = to_signed(scalar, a);
    let signed_b = to_signed(scalar, b);
    let count = |bits: u64| bits as u32 & (width - 1);
    let low_bits = |bits: u64| (1_u64 << count(bits)) - 1;
    // The bits that differ from the sign.
    let magnitude_bits = (signed_a ^ signed_a >> 63) as u64;
    let highest = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    let leading = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, |bit| (width - 1 - bit).into());
    match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::IMad => a.wrapping_mul(b).wrapping_add(c),
        Op::INeg => a.wrapping_neg(),
        Op::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem if b == 0 => u64::MAX,
        Op::UDiv => a / b,
        Op::URem => a % b,
        Op::SDiv => signed_a.wrapping_div(signed_b) as u64,
        Op::SRem => signed_a.wrapping_rem(signed_b) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMin => signed_a.min(signed_b) as u64,
        Op::SMax => signed_a.max(signed_b) as u64,
        Op::Shl => a << count(b),
        Op::UShr => a >> count(b),
        Op::SShr => (signed_a >> count(b)) as u64,
        Op::CountBits => a.count_ones().into(),
        Op::ReverseBits => a.reverse_bits() >> (64 - width),
        Op::LowestBit => highest(a & a.wrapping_neg()),
        Op::HighestBit => highest(a),
        Op::HighestSignedBit => highest(magnitude_bits),
        Op::LeadingBit => leading(a),
        Op::LeadingSignedBit => leading(magnitude_bits),
        Op::UExtractBits => a >> count(b) & low_bits(c),
        Op::SExtractBits if count(c) == 0 => 0,
        Op::SExtractBits => (signed_a >> count(b) << (64 - count(c)) >> (64 - count(c))) as u64,
        Op::InsertBits => (b & low_bits(d)) << count(c) | a & !(low_bits(d) << count(c)),
        Op::Msad => {
            let bytes = (a as u32).to_le_bytes().into_iter().zip((b as u32).to_le_bytes());
            let distances = bytes
                .filter(|&(reference, _)| reference != 0)
                .map(|(a, b)| u64::from(a.abs_diff(b)));
            c.wrapping_add(distances.sum())
        }
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::IEq => (a == b).into(),
        Op::INe => (a != b).into(),
        Op::ULt => (a < b).into(),
        Op::UGe => (a >= b).into(),
        Op::SLt => (signed_a < signed_b).into(),
        Op::SGe => (signed_a >= signed_b).into(),
        _ => 0,
    }
}

#[inline(always)]
fn convert(op: Op, context: Context, a: u64) -> u64 {
    let most = context.result.all_ones();
    let single = context.result == Scalar::F32;
    match op {
        Op::Mask => a.wrapping_neg(),
        Op::FloatToSint if context.result == Scalar::I32 => (context.read(a) as i32 as u32).into(),
        Op::FloatToSint => {
            (context.read(a) as i64).clamp(!(most >> 1) as i64, (most >> 1) as i64) as u64
        }
        Op::FloatToUint => (context.read(a) as u64).min(most),
        // Going through a double would round a 64-bit integer twice.
        Op::SintToFloat if single => (to_signed(context.operand, a) as f32).to_bits().into(),
        Op::UintToFloat if single => (a as f32).to_bits().into(),
        Op::SintToFloat => context.write(to_signed(context.operand, a) as f64),
        Op::UintToFloat => context.write(a as f64),
        Op::FloatResize => context.write(context.read(a)),
        Op::SintResize => to_signed(context.operand, a) as u64,
        Op::PackHalf => {
            let value = context.read(a);
            let nearest = from_float(Scalar::F16, value);
            // One step less in the bits is the next half toward zero.
            let is_rounded_up = to_float(Scalar::F16, nearest).abs() > value.abs();
            if is_rounded_up { nearest - 1 } else { nearest }
        }
        Op::UnpackHalf => from_float(Scalar::F32, to_float(Scalar::F16, a)),
        _ => a,
    }
}
