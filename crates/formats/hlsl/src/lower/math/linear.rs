//! The intrinsics on whole vectors and matrices.

use crate::fault::Result;
use crate::lower::{Call, Lower, Parts};
use crate::syntax::Operator;
use crate::types::{Base, Form, Numeric};
use dxshift_ir::{Lane, Op, Value};
use smallvec::SmallVec;

fn sum(lower: &mut Lower, base: Base, terms: &[Value]) -> Result<Value> {
    terms[1..]
        .iter()
        .try_fold(terms[0], |total, &term| lower.operate(Operator::Add, base, total, term))
}

fn inner_product(lower: &mut Lower, base: Base, a: &[Lane], b: &[Lane]) -> Result<Value> {
    let is_zero = |lane: Lane| !lower.is_precise() && lower.bits(lane) == Some(0);
    let (mut left, mut right): (Parts, Parts) = a
        .iter()
        .copied()
        .zip(b.iter().copied())
        .filter(|&(a, b)| !is_zero(a) && !is_zero(b))
        .unzip();
    // In Direct3D 9 a zero costs nothing, and a gap would cost a second copy of the other vector.
    let has_gap = || left.len() > 1 && (!a.starts_with(&left) || !b.starts_with(&right));
    let is_scattered = |lanes: &[Lane]| {
        lanes.iter().any(|lane| lane.value() != lanes[0].value() && lower.bits(*lane).is_none())
    };
    let keeps_zeros =
        lower.is_legacy() && has_gap() && (is_scattered(&left) || is_scattered(&right));
    if left.is_empty() || keeps_zeros {
        left = Parts::from_slice(a);
        right = Parts::from_slice(b);
    }
    let a = lower.operand(&left, base);
    let b = lower.operand(&right, base);
    if lower.scalar(base) == dxshift_ir::Scalar::F32 && left.len() > 1 {
        return Ok(lower.b.binary(Op::Dot, a, b));
    }
    let products = lower.operate(Operator::Multiply, base, a, b)?;
    let terms: SmallVec<[Value; 4]> =
        (0..left.len()).map(|lane| lower.b.extract(products, lane)).collect();
    sum(lower, base, &terms)
}

fn dot_of(lower: &mut Lower, a: Value, b: Value) -> Result<Value> {
    let a = lower.parts(a);
    let b = lower.parts(b);
    inner_product(lower, Base::Float, &a, &b)
}

/// A vector times a scalar.
fn times(lower: &mut Lower, vector: Value, factor: Value) -> Value {
    let factor = lower.b.broadcast(factor, lower.b.type_of(vector).lanes());
    lower.multiply(vector, factor)
}

pub(crate) fn dot(lower: &mut Lower, call: &Call) -> Result<Parts> {
    inner_product(lower, call.result.base, &call.parts[0], &call.parts[1])
        .map(|value| lower.parts(value))
}

fn transposed(parts: &[Lane], columns: usize) -> Parts {
    (0..columns).flat_map(|column| parts[column..].iter().step_by(columns)).copied().collect()
}

pub(crate) fn transpose(_: &mut Lower, call: &Call) -> Result<Parts> {
    Ok(transposed(&call.parts[0], call.types[0].columns.into()))
}

/// A row times a matrix: dot products if its columns are whole values, and otherwise a sum of its
/// rows.
fn row_times(lower: &mut Lower, row: &[Lane], matrix: &[Lane], base: Base) -> Result<Parts> {
    let columns = matrix.len() / row.len();
    let is_constant = matrix.iter().all(|&lane| lower.bits(lane).is_some());
    if is_constant && columns <= row.len()
        || Lower::is_by_column(matrix, Numeric::matrix(base, row.len() as u8, columns as u8))
    {
        let by_column = transposed(matrix, columns);
        return by_column
            .chunks(row.len())
            .map(|column| inner_product(lower, base, row, column).map(|it| lower.b.lane(it, 0)))
            .collect();
    }
    let mut terms = SmallVec::<[Value; 4]>::new();
    for (&factor, lanes) in row.iter().zip(matrix.chunks(columns)) {
        let factor = lower.operand(&[factor; 4][..columns], base);
        let lanes = lower.operand(lanes, base);
        terms.push(lower.operate(Operator::Multiply, base, factor, lanes)?);
    }
    sum(lower, base, &terms).map(|value| lower.parts(value))
}

pub(crate) fn product(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let [a, b] = [call.types[0], call.types[1]];
    let [left, right] = [&call.parts[0], &call.parts[1]];
    let base = call.result.base;
    match (a.form, b.form) {
        (Form::Scalar, _) | (_, Form::Scalar) => {
            let [left, right]: [Parts; 2] = [left, right]
                .map(|it| it.iter().copied().cycle().take(call.result.count()).collect());
            lower.binary(Operator::Multiply, base, call.result, &left, &right)
        }
        (Form::Matrix, Form::Vector) => {
            row_times(lower, right, &transposed(left, a.columns.into()), base)
        }
        // The columns of the result are then made of whole values too.
        (Form::Matrix, Form::Matrix) if a.columns > 1 && Lower::is_by_column(left, a) => {
            let left = transposed(left, a.columns.into());
            let mut by_column = Parts::new();
            for column in transposed(right, b.columns.into()).chunks(b.rows.into()) {
                by_column.extend(row_times(lower, column, &left, base)?);
            }
            Ok(transposed(&by_column, a.rows.into()))
        }
        _ => {
            let rows = left.chunks(a.columns.into()).map(|row| row_times(lower, row, right, base));
            rows.collect::<Result<SmallVec<[Parts; 4]>>>()
                .map(|rows| rows.into_iter().flatten().collect())
        }
    }
}

pub(crate) fn determinant(lower: &mut Lower, call: &Call) -> Result<Parts> {
    fn expand(lower: &mut Lower, parts: &[Lane], size: usize) -> Value {
        if size == 1 {
            return lower.operand(parts, Base::Float);
        }
        let zero = lower.b.float(lower.scalar(Base::Float).times(1), 0.0);
        (0..size).fold(zero, |total, column| {
            let minor: Parts = (size..parts.len())
                .filter(|index| index % size != column)
                .map(|index| parts[index])
                .collect();
            let factor = lower.operand(&parts[column..=column], Base::Float);
            let minor = expand(lower, &minor, size - 1);
            let term = lower.multiply(factor, minor);
            if column % 2 == 0 { lower.add(total, term) } else { lower.subtract(total, term) }
        })
    }
    let ty = call.types[0];
    let size = usize::from(call.types[0].rows.min(call.types[0].columns));
    let square: Parts = call.parts[0]
        .chunks(ty.columns.into())
        .take(size)
        .flat_map(|row| &row[..size])
        .copied()
        .collect();
    let value = expand(lower, &square, size);
    Ok(lower.parts(value))
}

/// `length`, and `distance` with its two arguments.
pub(crate) fn length(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let mut vector = call.value(lower, 0);
    if call.parts.len() == 2 {
        let other = call.value(lower, 1);
        vector = lower.subtract(vector, other);
    }
    let (op, operand) = if call.parts[0].len() == 1 {
        (Op::FAbs, vector)
    } else {
        (Op::Sqrt, dot_of(lower, vector, vector)?)
    };
    let length = lower.b.unary(op, operand);
    Ok(lower.parts(length))
}

pub(crate) fn normalize(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let vector = call.value(lower, 0);
    let square = dot_of(lower, vector, vector)?;
    let inverse = lower.b.unary(Op::InverseSqrt, square);
    let unit = times(lower, vector, inverse);
    Ok(lower.parts(unit))
}

pub(crate) fn cross(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let a = call.value(lower, 0);
    let b = call.value(lower, 1);
    let [first, second] = [(a, b), (b, a)].map(|(a, b)| {
        let a = lower.b.swizzle(a, [1, 2, 0]);
        let b = lower.b.swizzle(b, [2, 0, 1]);
        lower.multiply(a, b)
    });
    let normal = lower.subtract(first, second);
    Ok(lower.parts(normal))
}

pub(crate) fn reflect(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let incident = call.value(lower, 0);
    let normal = call.value(lower, 1);
    let cosine = dot_of(lower, incident, normal)?;
    let twice = lower.add(cosine, cosine);
    let step = times(lower, normal, twice);
    let reflected = lower.subtract(incident, step);
    Ok(lower.parts(reflected))
}

pub(crate) fn refract(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let [incident, normal, ratio] = [0, 1, 2].map(|index| call.value(lower, index));
    let cosine = dot_of(lower, incident, normal)?;
    let one = lower.float_like(ratio, 1.0);
    let square = lower.multiply(cosine, cosine);
    let ratio_square = lower.multiply(ratio, ratio);
    let sine_square = lower.subtract(one, square);
    let bent = lower.multiply(ratio_square, sine_square);
    let rest = lower.subtract(one, bent);
    let root = lower.b.unary(Op::Sqrt, rest);
    let along = lower.multiply_add(ratio, cosine, root);
    let scaled = times(lower, incident, ratio);
    let step = times(lower, normal, along);
    let refracted = lower.subtract(scaled, step);
    let zero = lower.float_like(incident, 0.0);
    let passes = lower.b.binary_float(Op::FGe, rest, 0.0);
    let result = lower.b.select(passes, refracted, zero);
    Ok(lower.parts(result))
}

pub(crate) fn faceforward(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let [normal, incident, reference] = [0, 1, 2].map(|index| call.value(lower, index));
    let cosine = dot_of(lower, incident, reference)?;
    let faces = lower.b.binary_float(Op::FLt, cosine, 0.0);
    let flipped = lower.negate(normal);
    let result = lower.b.select(faces, normal, flipped);
    Ok(lower.parts(result))
}

pub(crate) fn lit(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let [light, half, exponent] = [0, 1, 2].map(|index| call.value(lower, index));
    let [zero, one] = [0.0, 1.0].map(|number| lower.float_like(light, number));
    let diffuse = lower.b.binary(Op::FMax, light, zero);
    let specular = super::pow(lower, Base::Float, [half, exponent, half, half])?;
    let [is_lit, shines] = [light, half].map(|cosine| {
        // FXC counts a cosine of 0 only after Direct3D 9.
        if lower.is_legacy() {
            lower.b.binary(Op::FLt, zero, cosine)
        } else {
            lower.b.binary(Op::FGe, cosine, zero)
        }
    });
    let counts = lower.b.binary(Op::And, is_lit, shines);
    let specular = lower.b.select(counts, specular, zero);
    Ok([one, diffuse, specular, one].into_iter().map(|value| lower.b.lane(value, 0)).collect())
}

pub(crate) fn dst(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let a = &call.parts[0];
    let b = &call.parts[1];
    let base = call.result.base;
    let product =
        lower.binary(Operator::Multiply, base, Numeric::scalar(base), &a[1..2], &b[1..2])?;
    let one = lower.literal(crate::check::convert_literal(1, Base::Int, base), base);
    Ok(Parts::from_buf([one, product[0], a[2], b[3]]))
}
