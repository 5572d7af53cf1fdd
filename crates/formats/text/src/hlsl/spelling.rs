//! How HLSL spells types and arithmetic.

use super::target::Target;
use crate::language::{Abilities, Spelling};
use crate::operations::Form::{self, *};
use crate::operations::common_form;
use crate::pieces::{Binding, Typed};
use dxshift_ir::{Op, Scalar, Type};

pub(super) fn abilities(target: Target) -> Abilities {
    Abilities {
        has_integers: !target.is_legacy(),
        has_legacy_products: target.is_legacy(),
        has_precise_mad: true,
        has_do_while: !target.is_legacy(),
        has_endless_loops: false,
        swizzles_scalars: true,
        constructors_spread: false,
        guards_local_arrays: !target.is_for_dxc(),
        // Only FXC is known to let an index do that.
        indexes_across_members: !target.is_legacy() && !target.is_for_dxc(),
        qualifies_members: false,
        has_untyped_raw_buffers: true,
        has_plain_system_values: true,
        has_medium_precision: false,
    }
}

pub(super) fn spelling(target: Target) -> Spelling {
    Spelling {
        // DXC gives a bare literal a type of its own, which is wider than a float.
        float_suffix: if target.is_for_dxc() { "f" } else { "" },
        double_suffix: "L",
        uint64_suffix: "ull",
        shared_qualifier: "groupshared ",
        table_qualifier: "static const ",
        table_end: "}",
        ray_query: Some("RayQuery<RAY_FLAG_NONE>"),
        // Each heap is declared as a function.
        heap_brackets: ["(", ")"],
        compare_exchange: "CompareExchange",
        split_double: Helper("split_double", "uint2 r;\n    asuint(a, r.x, r.y);\n    return r;"),
        join_double: Helper("join_double", "return asdouble(a.x, a.y);"),
    }
}

/// A vector is this name followed by its size.
pub(super) fn scalar_name(scalar: Scalar, is_signed: bool) -> &'static str {
    match (scalar, is_signed) {
        (Scalar::Bool, _) => "bool",
        (Scalar::I16, true) => "int16_t",
        (Scalar::I16, false) => "uint16_t",
        (Scalar::I64, true) => "int64_t",
        (Scalar::I64, false) => "uint64_t",
        (Scalar::F16, _) => "float16_t",
        (Scalar::F32, _) => "float",
        (Scalar::F64, _) => "double",
        (_, true) => "int",
        (_, false) => "uint",
    }
}

/// What follows a name to make it one for this many lanes.
pub(super) fn lanes_suffix(lanes: usize) -> &'static str {
    ["", "2", "3", "4"][(lanes - 1) & 3]
}

/// The function that casts bits to this type. Those of 64 bits are [`FROM_BITS`] and [`TO_BITS`].
pub(super) fn bitcast_name(to: Typed) -> &'static str {
    match to.scalar() {
        Scalar::F16 => "asfloat16",
        Scalar::F32 => "asfloat",
        Scalar::I16 if to.is_signed => "asint16",
        Scalar::I16 => "asuint16",
        _ if to.is_signed => "asint",
        _ => "asuint",
    }
}

/// From 64-bit integers to doubles, and back. HLSL casts a double only as two halves.
pub(super) const FROM_BITS: Form =
    EachLane("from_bits", "return asdouble(uint(a), uint(a >> 32));");
pub(super) const TO_BITS: Form =
    EachLane("to_bits", "uint2 r;\n    asuint(a, r.x, r.y);\n    return r.x | ($T(r.y) << 32);");

/// The form of `op` on operands of type `ty`.
pub(super) fn form(target: Target, op: Op, ty: Type) -> Option<Form> {
    use Op::*;
    Some(match op {
        SRem | FRem => Infix(" % ", Binding::Product),
        FMad | IMad => Call("mad"),
        LegacyDot => Helper("legacy_dot", "return dot(b == 0.0 ? 0.0 : a, a == 0.0 ? 0.0 : b);"),
        Saturate => Call("saturate"),
        Reciprocal => Call("rcp"),
        InverseSqrt => Call("rsqrt"),
        // There `round` takes a tie upwards.
        RoundEven if target.is_legacy() => Helper(
            "round_even",
            "$T r = floor(a + 0.5);\n    return r - (r - a == 0.5 ? 2.0 * frac(0.5 * r) : 0.0);",
        ),
        RoundEven => Call("round"),
        Fract => Call("frac"),
        CountBits => Converted("countbits"),
        ReverseBits => Call("reversebits"),
        LowestBit => Converted("firstbitlow"),
        HighestBit | HighestSignedBit => Converted("firstbithigh"),
        Mask => Helper("to_mask", "return a ? ~($T)0 : ($T)0;"),
        PackHalf => Call("f32tof16"),
        UnpackHalf => Call("f16tof32"),
        _ => return common_form(op, ty),
    })
}
