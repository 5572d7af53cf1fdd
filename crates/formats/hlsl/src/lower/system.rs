//! The intrinsics that reach bits, memory or the pipeline.

mod tessellation;

pub(crate) use super::texture::legacy_texture as texture;
pub(crate) use tessellation::tessellation_factors;

use super::place::{Access, Root};
use super::{Call, Lower, Parts};
use crate::fault::{Result, fail, require};
use crate::types::{Base, Numeric};
use dxshift_interface::{Parameter, Stage, SystemValue};
use dxshift_ir::{Barrier, Combine, Fineness, Flags, Inst, Lane, Op, Scalar, Type, Value};

pub(crate) fn noise(lower: &mut Lower, _: &Call) -> Result<Parts> {
    fail!(lower.at, CannotMap, "only a texture shader has noise")
}

/// Only Microsoft's reference rasterizer prints messages.
pub(crate) fn message(_: &mut Lower, _: &Call) -> Result<Parts> {
    Ok(Parts::new())
}

pub(crate) fn abort(lower: &mut Lower, _: &Call) -> Result<Parts> {
    lower.b.ret();
    Ok(Parts::new())
}

pub(crate) fn reinterpret(lower: &mut Lower, call: &Call) -> Result<Parts> {
    lower.require_model(40, call.name)?;
    let to = lower.scalar(call.result.base);
    lower.lanewise(call.result, &[&call.parts[0]], &mut |lower, [value, ..]| {
        Ok(lower.b.reinterpret(value, to))
    })
}

pub(crate) fn split_double(lower: &mut Lower, call: &Call) -> Result<Parts> {
    lower.require_model(50, call.name)?;
    let halves: Vec<_> =
        call.parts[0].iter().map(|&lane| lower.stored(&[lane], Scalar::I32)).collect();
    for (half, &target) in call.arguments[1..].iter().enumerate() {
        let parts = halves.iter().map(|&both| lower.b.lane(both, half)).collect();
        lower.assign(target, parts, call.types[0].with_base(Base::Uint).into())?;
    }
    Ok(Parts::new())
}

pub(crate) fn join_double(lower: &mut Lower, call: &Call) -> Result<Parts> {
    lower.require_model(50, call.name)?;
    let join = |(&low, &high): (&Lane, &Lane)| {
        let halves = lower.operand(&[low, high], Base::Uint);
        let double = lower.b.bitcast(halves, Scalar::F64.times(1));
        lower.b.lane(double, 0)
    };
    Ok(call.parts[0].iter().zip(&call.parts[1]).map(join).collect())
}

pub(crate) fn pack_half(lower: &mut Lower, _: Base, [value, ..]: [Value; 4]) -> Result<Value> {
    lower.require_model(40, "f32tof16")?;
    Ok(lower.b.convert(Op::PackHalf, Flags::GUARDED, value, Scalar::I32))
}

pub(crate) fn unpack_half(lower: &mut Lower, _: Base, [value, ..]: [Value; 4]) -> Result<Value> {
    lower.require_model(40, "f16tof32")?;
    Ok(lower.b.convert(Op::UnpackHalf, Flags::empty(), value, Scalar::F32))
}

pub(crate) fn on_bits(lower: &mut Lower, call: &Call) -> Result<Parts> {
    lower.require_model(40, call.name)?;
    let op = match call.name {
        "countbits" => Op::CountBits,
        "reversebits" => Op::ReverseBits,
        "firstbitlow" => Op::LowestBit,
        _ if call.types[0].base.is_unsigned() => Op::HighestBit,
        _ => Op::HighestSignedBit,
    };
    lower.lanewise(call.result, &[&call.parts[0]], &mut |lower, [value, ..]| {
        Ok(lower.b.unary(op, value))
    })
}

/// Each pair of lanes is the low and the high word of a number.
pub(crate) fn add_wide(lower: &mut Lower, call: &Call) -> Result<Parts> {
    lower.require_model(50, call.name)?;
    require!(
        call.result.count().is_multiple_of(2),
        lower.at,
        NoOverload,
        "AddUint64 takes two or four components"
    );
    let [a, b] = [0, 1].map(|index| call.value(lower, index));
    let lanes = call.result.count();
    let sums = lower.b.binary(Op::IAdd, a, b);
    let [low_sums, lows] =
        [sums, a].map(|value| lower.b.swizzle(value, (0..lanes).map(|lane| lane & !1)));
    let wraps = lower.b.binary(Op::ULt, low_sums, lows);
    let zeros = lower.b.constants(Scalar::I32, &[0; 4][..lanes]);
    let ones = lower.b.constants(Scalar::I32, &[0, 1, 0, 1][..lanes]);
    let carries = lower.b.select(wraps, ones, zeros);
    let sums = lower.b.binary(Op::IAdd, sums, carries);
    Ok(lower.parts(sums))
}

/// Lane `n` compares the reference with the four bytes of the source from byte `n` on.
pub(crate) fn msad(lower: &mut Lower, call: &Call) -> Result<Parts> {
    lower.require_model(40, call.name)?;
    let [reference, source, sums] = [0, 1, 2].map(|index| call.value(lower, index));
    let low = lower.b.swizzle(source, [0; 3]);
    let high = lower.b.swizzle(source, [1; 3]);
    let down = lower.b.constants(Scalar::I32, &[8, 16, 24]);
    let up = lower.b.constants(Scalar::I32, &[24, 16, 8]);
    let low = lower.b.binary(Op::UShr, low, down);
    let high = lower.b.binary(Op::Shl, high, up);
    let first = lower.b.extract(source, 0);
    let rest = lower.b.binary(Op::Or, low, high);
    let reference = lower.b.broadcast(reference, 4);
    let windows = lower.b.concatenate(&[first, rest]);
    let sums = lower.b.apply(Op::Msad, Flags::empty(), [reference, windows, sums]);
    Ok(lower.parts(sums))
}

pub(crate) fn clip(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let tests =
        lower.lanewise(call.types[0].with_base(Base::Bool), &[&call.parts[0]], &mut |lower,
                                                                                      [
            value,
            ..,
        ]| {
            Ok(lower.b.binary_float(Op::FLt, value, 0.0))
        })?;
    let any = super::math::reduced(lower, &tests, Op::Any, Op::Or);
    lower.discard(any).map(|()| Parts::new())
}

pub(crate) fn derivative(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let fineness = match call.name.split_once('_') {
        Some((_, "fine")) => Fineness::Fine,
        None if lower.model() < 50 => Fineness::Any,
        _ => Fineness::Coarse,
    };
    lower.lanewise(call.result, &[&call.parts[0]], &mut |lower, [value, ..]| {
        if lower.b.code()[value].is_constant() {
            return Ok(lower.float_like(value, 0.0));
        }
        lower.note_gradient()?;
        lower.frame.has_branched_gradient |= lower.frame.conditions > 0 || lower.frame.has_jumped;
        let mut along = |op| lower.b.derivative(op, fineness, value);
        Ok(match call.name.as_bytes()[2] {
            b'x' => along(Op::DerivativeX),
            b'y' => along(Op::DerivativeY),
            _ => {
                let [x, y] = [Op::DerivativeX, Op::DerivativeY]
                    .map(along)
                    .map(|slope| lower.b.unary(Op::FAbs, slope));
                lower.add(x, y)
            }
        })
    })
}

pub(crate) fn evaluate(lower: &mut Lower, call: &Call) -> Result<Parts> {
    require!(
        lower.profile.stage == Stage::Pixel,
        lower.at,
        CannotMap,
        "only a pixel shader has {}",
        call.name
    );
    let (op, place) = match call.types.get(1).map(|place| place.count()) {
        None => (Op::AtCentroid, Value::NONE),
        Some(1) => (Op::AtSample, call.value(lower, 1)),
        Some(_) => (Op::AtOffset, call.value(lower, 1)),
    };
    let place = if op == Op::AtOffset { lower.sign_extend(place, 4) } else { place };
    call.parts[0].iter().map(|&lane| evaluate_lane(lower, lane, op, place)).collect()
}

fn evaluate_lane(lower: &mut Lower, lane: Lane, op: Op, place: Value) -> Result<Lane> {
    let input = lower.b.code()[lane.value()];
    if input.op == Op::Select {
        // A computed index chose among inputs.
        let [test, a, b] =
            input.as_select().to_list().map(|operand| lower.b.lane(operand, lane.index()));
        let [a, b] = [a, b].map(|lane| lower.nested(|lower| evaluate_lane(lower, lane, op, place)));
        let [test, a, b] = [test, a?, b?].map(|lane| lower.b.compose(&[lane]));
        let chosen = lower.b.select(test, a, b);
        return Ok(lower.b.lane(chosen, 0));
    }
    require!(
        input.op == Op::LoadVarying,
        lower.at,
        EvaluatedNonInput,
        "only an input itself can be evaluated at another place"
    );
    let is_position =
        lower.b.module.varying(input.varying()).system_value == Some(SystemValue::Position);
    require!(
        !is_position,
        lower.at,
        EvaluatedPosition,
        "the position cannot be evaluated at another place"
    );
    let value = lower.b.emit(Inst::new(op, input.ty, [place]).with_varying(input.varying()));
    Ok(lower.b.lane(value, lane.index()))
}

pub(crate) fn target_samples(lower: &mut Lower, call: &Call) -> Result<Parts> {
    require!(
        lower.profile.stage == Stage::Pixel,
        lower.at,
        CannotMap,
        "only a pixel shader has {}",
        call.name
    );
    lower.require_model(41, call.name)?;
    let value = if call.parts.is_empty() {
        lower.b.parameter(Parameter::SampleCount)
    } else {
        let sample = call.value(lower, 0);
        lower.b.emit(Inst::new(Op::SamplePosition, Scalar::F32.times(2), [Value::NONE, sample]))
    };
    Ok(lower.parts(value))
}

/// A status is all ones if the access met only mapped tiles.
pub(crate) fn is_mapped(lower: &mut Lower, base: Base, [status, ..]: [Value; 4]) -> Result<Value> {
    Ok(lower.convert_value(status, base, Base::Bool))
}

pub(crate) fn non_uniform(lower: &mut Lower, call: &Call) -> Result<Parts> {
    lower.t.resources.non_uniform.extend(call.parts[0].iter().map(|lane| lane.value()));
    Ok(call.parts[0].clone())
}

pub(crate) fn barrier(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let mut barrier = match call.name.as_bytes()[0] {
        b'G' => Barrier::SHARED_MEMORY,
        b'D' => Barrier::DEVICE_MEMORY,
        _ => Barrier::SHARED_MEMORY | Barrier::DEVICE_MEMORY,
    };
    barrier.set(Barrier::THREADS, call.name.ends_with("Sync"));
    let is_allowed = lower.profile.stage == Stage::Compute || barrier == Barrier::DEVICE_MEMORY;
    require!(
        is_allowed,
        lower.at,
        FeatureInProfile,
        "{} does not support {}",
        lower.profile,
        call.name
    );
    lower
        .t
        .barriers
        .extend((barrier.contains(Barrier::THREADS) && lower.b.is_reachable()).then_some(lower.at));
    lower.b.emit(Inst::new(Op::Barrier, Type::VOID, []).with_barrier(barrier));
    Ok(Parts::new())
}

pub(crate) fn atomic(lower: &mut Lower, call: &Call) -> Result<Parts> {
    let at = lower.at;
    let target = call.types[0];
    require!(
        lower.model() >= 50,
        at,
        AtomicInProfile,
        "{} does not support interlocked operations",
        lower.profile
    );
    let unsigned = crate::method::named(call.name).first().map(|method| method.does);
    let Some(crate::method::Does::Atomic(combine)) = unsigned else { return Ok(Parts::new()) };
    let count = 1 + usize::from(combine == Combine::CompareExchange);
    let place = lower.place(call.arguments[0], Access::Write)?;
    let mut operands = [Value::NONE; 2];
    for (operand, index) in operands.iter_mut().zip((1..=count).rev()) {
        let parts = lower.convert(
            call.parts[index].clone(),
            call.types[index].into(),
            Numeric::scalar(target.base).into(),
        )?;
        *operand = lower.b.cast(&parts, Scalar::I32);
    }
    let combine = with_sign(combine, call.types[1].base);
    let [value, comparand] = operands;
    let address = lower.word_address(&place, target);
    let old = match place.root {
        Root::Buffer { handle, element } => {
            lower.atomic(Op::AtomicBuffer, combine, &[handle, element, address, value, comparand])
        }
        Root::Texel { handle, coordinate } => {
            let is_word = lower.b.resource(handle).declared.lanes == 1
                && !lower.b.resource(handle).component.is_float();
            require!(
                is_word,
                at,
                AtomicType,
                "interlocked operations work only on resources of scalar int or uint data"
            );
            lower.atomic(Op::AtomicTexel, combine, &[handle, coordinate, value, comparand])
        }
        Root::Memory(object)
            if lower.b.module.objects[object].space == dxshift_ir::Space::Shared =>
        {
            if lower.b.module.objects[object].element != Type::I32 {
                lower.t.marks.by_lane.extend(place.owner);
                value
            } else {
                lower.b.atomic(object, address, combine, value, comparand)
            }
        }
        Root::Nowhere => value,
        _ => fail!(at, AtomicTarget, "interlocked targets must be groupshared or UAV elements"),
    };
    if let Some(&original) = call.arguments.get(count + 1) {
        let old = lower.b.reinterpret(old, lower.scalar(target.base));
        lower.assign(original, lower.parts(old), Numeric::scalar(target.base).into())?;
    }
    Ok(Parts::new())
}

pub(super) fn with_sign(combine: Combine, base: Base) -> Combine {
    match combine {
        Combine::UMin if !base.is_unsigned() => Combine::SMin,
        Combine::UMax if !base.is_unsigned() => Combine::SMax,
        _ => combine,
    }
}
