//! The intrinsics that are arithmetic.

mod linear;

pub(crate) use linear::*;

use super::range::Ranges;
use super::{Call, Lower, Parts};
use crate::fault::{Result, fault};
use crate::syntax::Operator;
use crate::types::Base;
use dxshift_ir::{Flags, Op, Value};
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, LOG10_2, PI};

/// A whole power up to this one is a chain of products, which also takes a negative base.
const MULTIPLIED_POWER: f64 = 16.0;
/// The same in `vs_1_1`, where a logarithm takes ten slots for each lane.
const MULTIPLIED_POWER_OF_MODEL_1: f64 = 1024.0;

fn by_type(
    lower: &mut Lower,
    base: Base,
    [float, signed, unsigned]: [Op; 3],
    a: Value,
    b: Value,
) -> Value {
    let base = lower.working_base(base);
    lower.b.binary(
        if base.is_float() {
            float
        } else if base.is_unsigned() {
            unsigned
        } else {
            signed
        },
        a,
        b,
    )
}

pub(crate) fn min(lower: &mut Lower, base: Base, [a, b, ..]: [Value; 4]) -> Result<Value> {
    let inner = lower.b.code()[a];
    if inner.op == Op::FMax
        && lower.number_of(inner.as_binary().right) == Some(0.0)
        && lower.number_of(b) == Some(1.0)
    {
        return Ok(lower.b.unary(Op::Saturate, inner.as_binary().left));
    }
    Ok(by_type(lower, base, [Op::FMin, Op::SMin, Op::UMin], a, b))
}

pub(crate) fn max(lower: &mut Lower, base: Base, [a, b, ..]: [Value; 4]) -> Result<Value> {
    let (a, b) = if lower.b.code()[a].is_constant() { (b, a) } else { (a, b) };
    Ok(by_type(lower, base, [Op::FMax, Op::SMax, Op::UMax], a, b))
}

pub(crate) fn clamp(
    lower: &mut Lower,
    base: Base,
    [value, least, most, _]: [Value; 4],
) -> Result<Value> {
    let raised = max(lower, base, [value, least, value, value])?;
    min(lower, base, [raised, most, value, value])
}

pub(crate) fn abs(lower: &mut Lower, base: Base, [a, ..]: [Value; 4]) -> Result<Value> {
    if lower.working_base(base).is_float() {
        return Ok(lower.b.unary(Op::FAbs, a));
    }
    let negated = lower.negate(a);
    Ok(if base.is_unsigned() { a } else { lower.b.binary(Op::SMax, a, negated) })
}

pub(crate) fn sign(lower: &mut Lower, base: Base, [a, ..]: [Value; 4]) -> Result<Value> {
    let zero = lower.b.splat(lower.b.type_of(a), 0);
    let tests = [
        lower.operate(Operator::Greater, base, a, zero)?,
        lower.operate(Operator::Less, base, a, zero)?,
    ];
    let [above, below] = match lower.working_base(Base::Int) {
        Base::Int => tests.map(|test| lower.b.reinterpret(test, dxshift_ir::Scalar::I32)),
        _ => [1, 0].map(|index| lower.convert_value(tests[index], Base::Bool, Base::Int)),
    };
    // A mask is -1, so the operands change places with it.
    lower.operate(Operator::Subtract, Base::Int, below, above)
}

pub(crate) fn mad(lower: &mut Lower, base: Base, [a, b, c, _]: [Value; 4]) -> Result<Value> {
    Ok(lower.b.apply(
        if lower.working_base(base).is_float() { Op::FMad } else { Op::IMad },
        Flags::empty(),
        [a, b, c],
    ))
}

pub(crate) fn fma(lower: &mut Lower, _: Base, [a, b, c, _]: [Value; 4]) -> Result<Value> {
    Ok(lower.b.apply(Op::Fma, Flags::empty(), [a, b, c]))
}

pub(crate) fn lerp(lower: &mut Lower, _: Base, [a, b, weight, _]: [Value; 4]) -> Result<Value> {
    if lower.number_of(weight) == Some(1.0) && !lower.is_precise() {
        return Ok(b);
    }
    let span = lower.subtract(b, a);
    Ok(lower.multiply_add(weight, span, a))
}

pub(crate) fn step(lower: &mut Lower, base: Base, [edge, value, ..]: [Value; 4]) -> Result<Value> {
    let is_past = lower.b.binary(Op::FGe, value, edge);
    Ok(lower.convert_value(is_past, Base::Bool, base))
}

pub(crate) fn smoothstep(
    lower: &mut Lower,
    _: Base,
    [start, end, value, _]: [Value; 4],
) -> Result<Value> {
    let offset = lower.subtract(value, start);
    let span = lower.subtract(end, start);
    let ratio = lower.divide(offset, span);
    let ratio = lower.b.unary(Op::Saturate, ratio);
    let slope = lower.float_like(ratio, -2.0);
    let three = lower.float_like(ratio, 3.0);
    let line = lower.multiply_add(ratio, slope, three);
    let square = lower.multiply(ratio, ratio);
    Ok(lower.multiply(square, line))
}

/// The base and the constant exponent of a power that a further one may join, as in FXC.
fn as_power(lower: &Lower, value: Value) -> Option<[Value; 2]> {
    let code = lower.b.code();
    let inside = |op: Op, value: Value| {
        let is_plain = (code[value].flags() & Flags::PRECISION).is_empty();
        (code[value].op == op && is_plain).then_some(&code[value])
    };
    let product = inside(Op::FMul, inside(Op::Exp2, value)?.as_unary().operand)?.as_binary();
    let base = inside(Op::Log2, product.left)?.as_unary().operand;
    let may_join = code[product.right].is_constant() && lower.b.precision.is_empty();
    may_join.then_some([base, product.right])
}

/// Whether a whole power is a chain of products. Direct3D 9's own `pow` drops the sign of its base,
/// so there the choice is just FXC's: whatever takes fewer slots.
fn is_multiplied(lower: &Lower, exponent: f64, lanes: u32) -> bool {
    let whole = exponent.abs() as u32;
    let products = whole.ilog2() + whole.count_ones() - 1;
    let reciprocals = if exponent < 0.0 { lanes } else { 0 };
    match lower.model() {
        ..20 => exponent.abs() <= MULTIPLIED_POWER_OF_MODEL_1,
        20..40 => products + reciprocals <= 2 * lanes + 1,
        _ => exponent.abs() <= MULTIPLIED_POWER,
    }
}

/// A whole power, from the highest bit of the exponent down.
fn multiplied(lower: &mut Lower, base: Value, exponent: u32) -> Value {
    let mut power = base;
    for bit in (0..exponent.ilog2()).rev() {
        power = lower.multiply(power, power);
        if exponent >> bit & 1 == 1 {
            power = lower.multiply(power, base);
        }
    }
    power
}

/// The intrinsic itself, which warns where [`pow`] is silent.
pub(crate) fn stated_pow(lower: &mut Lower, base: Base, operands: [Value; 4]) -> Result<Value> {
    let [root, exponent, ..] = operands;
    let is_whole = lower.number_of(exponent).is_some_and(|number| number.fract() == 0.0);
    if !is_whole && Ranges::of(lower.b).has_either_sign(root) {
        lower.warn(fault!(
            lower.at,
            NegativePower,
            "pow(f, e) will not work for negative f, use abs(f) or conditionally handle negative values if you expect them"
        ));
    }
    pow(lower, base, operands)
}

pub(crate) fn pow(
    lower: &mut Lower,
    _: Base,
    [mut base, mut exponent, ..]: [Value; 4],
) -> Result<Value> {
    while let Some([root, inner]) = as_power(lower, base)
        && lower.b.code()[exponent].is_constant()
    {
        base = root;
        exponent = lower.multiply(inner, exponent);
    }
    let lanes = lower.b.type_of(base).lanes() as u32;
    match lower.number_of(exponent) {
        Some(0.0) => return Ok(lower.float_like(base, 1.0)),
        Some(0.5) => return Ok(lower.b.unary(Op::Sqrt, base)),
        Some(-0.5) => return Ok(lower.b.unary(Op::InverseSqrt, base)),
        Some(whole) if whole.fract() == 0.0 && is_multiplied(lower, whole, lanes) => {
            let power = multiplied(lower, base, whole.abs() as u32);
            return Ok(if whole < 0.0 { lower.b.unary(Op::Reciprocal, power) } else { power });
        }
        None if lower.number_of(base) == Some(0.0) && !lower.is_precise() => return Ok(base),
        _ => {}
    }
    let ty = lower.b.type_of(base);
    let code = lower.b.code();
    let lane = |value, index| {
        code.lane_bits(value, index).map(|bits| dxshift_ir::eval::to_float(ty.scalar(), bits))
    };
    // Rounding the logarithm would cost a constant its last bits.
    let exact = |index| {
        Some(dxshift_ir::eval::from_float(
            ty.scalar(),
            lane(base, index)?.powf(lane(exponent, index)?),
        ))
    };
    if let Some(bits) = (0..ty.lanes()).map(exact).collect::<Option<smallvec::SmallVec<[u64; 4]>>>()
    {
        return Ok(lower.b.constants(ty.scalar(), &bits));
    }
    let logarithm = lower.b.unary(Op::Log2, base);
    let scaled = lower.multiply(logarithm, exponent);
    Ok(lower.b.unary(Op::Exp2, scaled))
}

pub(crate) fn exp(lower: &mut Lower, _: Base, [a, ..]: [Value; 4]) -> Result<Value> {
    let scaled = lower.scale(a, LOG2_E);
    Ok(lower.b.unary(Op::Exp2, scaled))
}

pub(crate) fn ldexp(lower: &mut Lower, _: Base, [a, exponent, ..]: [Value; 4]) -> Result<Value> {
    let power = lower.b.unary(Op::Exp2, exponent);
    Ok(lower.multiply(a, power))
}

pub(crate) fn log(lower: &mut Lower, _: Base, [a, ..]: [Value; 4]) -> Result<Value> {
    let logarithm = lower.b.unary(Op::Log2, a);
    Ok(lower.scale(logarithm, LN_2))
}

pub(crate) fn log10(lower: &mut Lower, _: Base, [a, ..]: [Value; 4]) -> Result<Value> {
    let logarithm = lower.b.unary(Op::Log2, a);
    Ok(lower.scale(logarithm, LOG10_2))
}

/// Direct3D 9 rounds a tie up, and so does FXC in a constant expression.
pub(crate) fn round(lower: &mut Lower, _: Base, [a, ..]: [Value; 4]) -> Result<Value> {
    if lower.model() >= 40 {
        let even = lower.b.unary(Op::RoundEven, a);
        if !lower.is_wide {
            return Ok(even);
        }
        // Adding a half could round by itself.
        let rest = lower.b.binary(Op::FSub, a, even);
        let is_tie = lower.b.binary_float(Op::FEq, rest, 0.5);
        let above = lower.b.unary(Op::Ceil, a);
        return Ok(lower.b.select(is_tie, above, even));
    }
    let raised = lower.b.binary_float(Op::FAdd, a, 0.5);
    Ok(lower.b.unary(Op::Floor, raised))
}

pub(crate) fn frac(lower: &mut Lower, _: Base, [a, ..]: [Value; 4]) -> Result<Value> {
    Ok(lower.b.apply(Op::Fract, Flags::GUARDED, [a]))
}

pub(crate) fn fmod(lower: &mut Lower, _: Base, [a, b, ..]: [Value; 4]) -> Result<Value> {
    Ok(lower.remainder(a, b))
}

pub(crate) fn sin(lower: &mut Lower, _: Base, [a, ..]: [Value; 4]) -> Result<Value> {
    Ok(lower.b.apply(Op::Sin, Flags::GUARDED, [a]))
}

pub(crate) fn cos(lower: &mut Lower, _: Base, [a, ..]: [Value; 4]) -> Result<Value> {
    Ok(lower.b.apply(Op::Cos, Flags::GUARDED, [a]))
}

/// Works in the first octant, so that no quotient passes 1.
pub(crate) fn atan2(lower: &mut Lower, _: Base, [y, x, ..]: [Value; 4]) -> Result<Value> {
    let [height, width] = [y, x].map(|side| lower.b.unary(Op::FAbs, side));
    let [short, long] = [Op::FMin, Op::FMax].map(|op| lower.b.binary(op, height, width));
    // At the origin the quotient would be NaN.
    let long = lower.b.binary_float(Op::FMax, long, f32::MIN_POSITIVE.into());
    let ratio = lower.b.binary(Op::FDiv, short, long);
    let mut angle = lower.b.unary(Op::Atan, ratio);
    let zero = lower.float_like(x, 0.0);
    for (less, more, mirror) in [(width, height, FRAC_PI_2), (x, zero, PI), (y, zero, 0.0)] {
        let is_mirrored = lower.b.binary(Op::FLt, less, more);
        let mirror = lower.float_like(x, mirror);
        let mirrored = lower.subtract(mirror, angle);
        angle = lower.b.select(is_mirrored, mirrored, angle);
    }
    Ok(angle)
}

pub(crate) fn degrees(lower: &mut Lower, _: Base, [a, ..]: [Value; 4]) -> Result<Value> {
    Ok(lower.scale(a, 180.0 / PI))
}

pub(crate) fn radians(lower: &mut Lower, _: Base, [a, ..]: [Value; 4]) -> Result<Value> {
    Ok(lower.scale(a, PI / 180.0))
}

pub(crate) fn is_finite(lower: &mut Lower, _: Base, [a, ..]: [Value; 4]) -> Result<Value> {
    let magnitude = lower.b.unary(Op::FAbs, a);
    let largest = lower.float_like(a, f32::MAX.into());
    Ok(lower.b.binary(Op::FGe, largest, magnitude))
}

/// Computes on the first argument, lane by lane.
fn map(
    lower: &mut Lower,
    call: &Call,
    mut compute: impl FnMut(&mut Lower, Value) -> Value,
) -> Result<Parts> {
    lower.lanewise(call.types[0], &[&call.parts[0]], &mut |lower, [value, ..]| {
        Ok(compute(lower, value))
    })
}

pub(crate) fn sincos(lower: &mut Lower, call: &Call) -> Result<Parts> {
    for (op, &target) in [Op::Sin, Op::Cos].into_iter().zip(&call.arguments[1..]) {
        let parts = map(lower, call, |lower, angle| lower.b.apply(op, Flags::GUARDED, [angle]))?;
        lower.assign(target, parts, call.types[0].into())?;
    }
    Ok(Parts::new())
}

pub(crate) fn modf(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let ty = call.types[0];
    let whole = map(lower, call, |lower, value| lower.b.unary(Op::Trunc, value))?;
    lower.assign(call.arguments[1], whole.clone(), ty.into())?;
    lower.binary(Operator::Subtract, ty.base, ty, &call.parts[0], &whole)
}

/// The mantissa, from a half up to 1, has no sign.
pub(crate) fn frexp(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let part = |lower: &mut Lower, value: Value, is_exponent: bool| {
        let found = if !lower.has_bits() {
            estimated_part(lower, value, is_exponent)
        } else {
            exact_part(lower, value, is_exponent)
        };
        let is_zero = lower.b.binary_bits(Op::FEq, value, 0);
        let zero = lower.float_like(value, 0.0);
        lower.b.select(is_zero, zero, found)
    };
    let exponent = map(lower, call, |lower, value| part(lower, value, true))?;
    lower.assign(call.arguments[1], exponent, call.types[0].into())?;
    map(lower, call, |lower, value| part(lower, value, false))
}

fn exact_part(lower: &mut Lower, value: Value, is_exponent: bool) -> Value {
    use dxshift_ir::Scalar::{F32, I32};
    let bits = lower.b.reinterpret(value, I32);
    if is_exponent {
        let field = lower.b.binary_bits(Op::And, bits, 0x7f80_0000);
        let field = lower.b.binary_bits(Op::ISub, field, 0x3f00_0000);
        let exponent = lower.b.binary_bits(Op::SShr, field, 23);
        return lower.b.convert(Op::SintToFloat, Flags::empty(), exponent, F32);
    }
    let fraction = lower.b.binary_bits(Op::And, bits, 0x007f_ffff);
    let mantissa = lower.b.binary_bits(Op::Or, fraction, 0x3f00_0000);
    lower.b.reinterpret(mantissa, F32)
}

/// As with FXC, the mantissa keeps its sign here, and that of a power of two is 1.
fn estimated_part(lower: &mut Lower, value: Value, is_exponent: bool) -> Value {
    let magnitude = lower.b.unary(Op::FAbs, value);
    let exponent =
        [Op::Log2, Op::Ceil].into_iter().fold(magnitude, |value, op| lower.b.unary(op, value));
    let factor =
        [Op::FNeg, Op::Exp2].into_iter().fold(exponent, |value, op| lower.b.unary(op, value));
    if is_exponent { exponent } else { lower.multiply(value, factor) }
}

pub(crate) fn any_or_all(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let (reduce, join) = if call.name == "any" { (Op::Any, Op::Or) } else { (Op::All, Op::And) };
    let whole = reduced(lower, &call.parts[0], reduce, join);
    Ok(lower.parts(whole))
}

pub(super) fn reduced(
    lower: &mut Lower,
    tests: &[dxshift_ir::Lane],
    reduce: Op,
    join: Op,
) -> Value {
    let neutral = lower.b.boolean(join == Op::And);
    tests.chunks(4).fold(neutral, |all, lanes| {
        let vector = lower.operand(lanes, Base::Bool);
        let own = lower.b.unary(reduce, vector);
        lower.b.binary(join, own, all)
    })
}

pub(crate) fn colour_to_bytes(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let colour = call.value(lower, 0);
    let colour = lower.b.swizzle(colour, [2, 1, 0, 3]);
    let scaled = lower.scale(colour, 255.0 + 1.0 / 512.0);
    // In Direct3D 9, FXC trusts that the colour was made of bytes, and cuts off no fraction.
    let bytes = if lower.is_legacy() {
        scaled
    } else {
        lower.convert_value(scaled, Base::Float, Base::Int)
    };
    Ok(lower.parts(bytes))
}
