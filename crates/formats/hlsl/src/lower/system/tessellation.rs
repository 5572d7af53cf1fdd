//! `ProcessTriTessFactorsAvg` and its kin, which clamp and round as the partitioning does.

use crate::fault::{Result, fail};
use crate::lower::{Call, Lower, Parts};
use crate::types::{Base, Numeric};
use dxshift_interface::Partitioning;
use dxshift_ir::{Op, Scalar, Value};

fn clamp(lower: &mut Lower, partitioning: Partitioning, factors: Value) -> Value {
    let raised = lower.b.binary_float(
        Op::FMax,
        factors,
        if partitioning == Partitioning::FractionalEven { 2.0 } else { 1.0 },
    );
    lower.b.binary_float(
        Op::FMin,
        raised,
        if partitioning == Partitioning::FractionalOdd { 63.0 } else { 64.0 },
    )
}

fn round(lower: &mut Lower, partitioning: Partitioning, factors: Value) -> Value {
    match partitioning {
        Partitioning::Integer => lower.b.unary(Op::Ceil, factors),
        Partitioning::PowerOfTwo => {
            let bits = lower.b.reinterpret(factors, Scalar::I32);
            let carried = lower.b.binary_bits(Op::IAdd, bits, 0x007f_ffff);
            let power = lower.b.binary_bits(Op::And, carried, 0x7f80_0000);
            lower.b.reinterpret(power, Scalar::F32)
        }
        _ => factors,
    }
}

/// Joins the edges that belong to each inner factor. A sum becomes an average.
fn join(lower: &mut Lower, edges: Value, axes: usize, op: Op) -> Value {
    let count = lower.b.type_of(edges).lanes() / axes;
    let first = lower.b.swizzle(edges, 0..axes);
    let joined = (1..count).fold(first, |all, edge| {
        let next = lower.b.swizzle(edges, edge * axes..(edge + 1) * axes);
        lower.b.binary(op, all, next)
    });
    if op == Op::FAdd { lower.scale(joined, 1.0 / count as f64) } else { joined }
}

/// Below 3, odd partitioning has no inner ring, so an inner factor follows the edges there.
fn raise_small(lower: &mut Lower, factors: Value, substitute: Value) -> Value {
    let is_small = lower.b.binary_float(Op::FLt, factors, 3.0);
    let substitute = lower.b.binary_float(Op::FMin, substitute, 3.0);
    lower.b.select(is_small, substitute, factors)
}

fn inner_factors(lower: &mut Lower, call: &Call, partitioning: Partitioning) -> Value {
    let raw = call.value(lower, 0);
    let scale = call.value(lower, 1);
    let axes = call.parts[1].len();
    let edges = lower.b.binary_float(Op::FMax, raw, 1.0);
    let scale = lower.b.unary(Op::Saturate, scale);
    let op = match &call.name[call.name.len() - 3..] {
        "Max" => Op::FMax,
        // FXC takes the least edge of a triangle even for the average.
        "Avg" if call.parts[0].len() == 4 => Op::FAdd,
        _ => Op::FMin,
    };
    let joined = join(lower, edges, axes, op);
    let scaled = lower.multiply(joined, scale);
    let inner = clamp(lower, partitioning, scaled);
    if partitioning != Partitioning::FractionalOdd {
        return inner;
    }
    let typical = join(lower, edges, axes, if op == Op::FMax { op } else { Op::FAdd });
    let inner = raise_small(lower, inner, typical);
    let largest = join(lower, inner, 1, Op::FMax);
    let largest = lower.b.broadcast(largest, axes);
    if axes == 2 { raise_small(lower, inner, largest) } else { inner }
}

pub(crate) fn tessellation_factors(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let Some(partitioning) = lower.b.module.interface.execution.partitioning else {
        fail!(lower.at, CannotMap, "only a hull shader has {}", call.name)
    };
    let raw = call.value(lower, 0);
    let edges = clamp(lower, partitioning, raw);
    let results = if call.arguments.len() == 4 {
        let density = call.value(lower, 1);
        let density = clamp(lower, Partitioning::Integer, density);
        vec![round(lower, partitioning, edges), round(lower, Partitioning::Integer, density)]
    } else {
        let inner = inner_factors(lower, call, partitioning);
        vec![round(lower, partitioning, edges), round(lower, partitioning, inner), inner]
    };
    for (value, &target) in results.into_iter().zip(&call.arguments[2..]) {
        let parts = lower.parts(value);
        let ty = Numeric::lanes(Base::Float, parts.len());
        lower.assign(target, parts, ty.into())?;
    }
    Ok(Parts::new())
}
