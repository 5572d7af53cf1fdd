//! How GLSL spells types and arithmetic.

use super::Feature;
use crate::language::{Abilities, Spelling};
use crate::operations::Form::{self, *};
use crate::operations::common_form;
use crate::pieces::Typed;
use crate::text::Word;
use dxshift_ir::{Op, Scalar, Type};

pub(super) const ABILITIES: Abilities = Abilities {
    has_integers: true,
    has_legacy_products: false,
    has_precise_mad: false,
    has_do_while: true,
    has_endless_loops: true,
    swizzles_scalars: false,
    constructors_spread: true,
    guards_local_arrays: false,
    indexes_across_members: false,
    qualifies_members: true,
    has_untyped_raw_buffers: false,
    has_plain_system_values: false,
    has_medium_precision: false,
};

pub(super) const SPELLING: Spelling = Spelling {
    float_suffix: "",
    double_suffix: "lf",
    uint64_suffix: "ul",
    shared_qualifier: "shared ",
    table_qualifier: "const ",
    table_end: ")",
    ray_query: None,
    heap_brackets: ["[", "]"],
    compare_exchange: "CompSwap",
    split_double: Call("unpackDouble2x32"),
    join_double: Call("packDouble2x32"),
};

/// The name of each type: without a sign, and with one.
pub(super) static TYPE_NAMES: [[Word; 2]; Type::COUNT] = {
    // The name of the scalar, and that of its vectors without their size.
    let rows = [
        (Scalar::Bool, [["bool", "bvec"]; 2]),
        (Scalar::I16, [["uint16_t", "u16vec"], ["int16_t", "i16vec"]]),
        (Scalar::I32, [["uint", "uvec"], ["int", "ivec"]]),
        (Scalar::I64, [["uint64_t", "u64vec"], ["int64_t", "i64vec"]]),
        (Scalar::F16, [["float16_t", "f16vec"]; 2]),
        (Scalar::F32, [["float", "vec"]; 2]),
        (Scalar::F64, [["double", "dvec"]; 2]),
    ];
    let mut table = [[Word::EMPTY; 2]; Type::COUNT];
    let mut at = 0;
    while at < rows.len() {
        let (scalar, [unsigned, signed]) = rows[at];
        let mut lanes = 1;
        while lanes <= 4 {
            table[scalar.times(lanes).index()] = [sized(unsigned, lanes), sized(signed, lanes)];
            lanes += 1;
        }
        at += 1;
    }
    table
};

const fn sized([scalar, vector]: [&str; 2], lanes: usize) -> Word {
    match lanes {
        1 => Word::EMPTY.then(scalar),
        _ => Word::EMPTY.then(vector).then(["2", "3", "4"][lanes - 2]),
    }
}

pub(super) fn bitcast_name(from: Typed, to: Typed) -> &'static str {
    match from.scalar() {
        Scalar::F16 if to.is_signed => "float16BitsToInt16",
        Scalar::F16 => "float16BitsToUint16",
        Scalar::F32 if to.is_signed => "floatBitsToInt",
        Scalar::F32 => "floatBitsToUint",
        Scalar::F64 if to.is_signed => "doubleBitsToInt64",
        Scalar::F64 => "doubleBitsToUint64",
        Scalar::I16 if from.is_signed => "int16BitsToFloat16",
        Scalar::I16 => "uint16BitsToFloat16",
        Scalar::I64 if from.is_signed => "int64BitsToDouble",
        Scalar::I64 => "uint64BitsToDouble",
        _ if from.is_signed => "intBitsToFloat",
        _ => "uintBitsToFloat",
    }
}

fn is_bit_function(op: Op) -> bool {
    use Op::*;
    matches!(op, CountBits | ReverseBits | LowestBit | HighestBit | HighestSignedBit)
}

/// The form of `op` on operands of type `ty`.
#[inline(always)]
pub(super) fn form(op: Op, ty: Type) -> Option<Form> {
    use Op::*;
    let is_vector = ty.lanes() > 1;
    let is_bool_vector = is_vector && ty.scalar() == Scalar::Bool;
    Some(match op {
        // `%` is undefined for negative operands, and takes no floats.
        SRem => Helper("signed_remainder", "return a - a / b * b;"),
        FRem => Helper("float_remainder", "return a - trunc(a / b) * b;"),
        LegacyMul if is_vector => Helper(
            "legacy_mul",
            "return mix(a, $A(0), equal(b, $A(0))) * mix(b, $A(0), equal(a, $A(0)));",
        ),
        LegacyDot => Helper(
            "legacy_dot",
            "return dot(mix(a, $A(0), equal(b, $A(0))), mix(b, $A(0), equal(a, $A(0))));",
        ),
        // GLSL leaves open what these do with a NaN.
        FMin => Helper("nmin", "return mix(mix(min(a, b), a, isnan(b)), b, isnan(a));"),
        FMax => Helper("nmax", "return mix(mix(max(a, b), a, isnan(b)), b, isnan(a));"),
        Saturate => Helper("saturate", "return mix(clamp(a, $T(0), $T(1)), $T(0), isnan(a));"),
        Reciprocal => Helper("rcp", "return $T(1) / a;"),
        InverseSqrt => Call("inversesqrt"),
        RoundEven => Call("roundEven"),
        Fract => Call("fract"),
        // The operators of comparison and logic do not work lane by lane.
        FEq | IEq if is_vector => Call("equal"),
        FNe | INe if is_vector => Call("notEqual"),
        FLt | ULt | SLt if is_vector => Call("lessThan"),
        FGe | UGe | SGe if is_vector => Call("greaterThanEqual"),
        And if is_bool_vector => Helper("both", "return $T($U(a) & $U(b));"),
        Or if is_bool_vector => Helper("either", "return $T($U(a) | $U(b));"),
        Xor if is_bool_vector => Call("notEqual"),
        Not if is_bool_vector => Call("not"),
        _ if is_bit_function(op) && ty.scalar() != Scalar::I32 => return None,
        CountBits => Converted("bitCount"),
        ReverseBits => Call("bitfieldReverse"),
        LowestBit => Converted("findLSB"),
        HighestBit | HighestSignedBit => Converted("findMSB"),
        Mask => Helper("to_mask", "return $T(0) - $T(a);"),
        PackHalf => EachLane("f32tof16", "return packHalf2x16(vec2(a, 0.0));"),
        UnpackHalf => EachLane("f16tof32", "return unpackHalf2x16(a).x;"),
        _ => return common_form(op, ty),
    })
}

/// What the form of an operation needs.
pub(super) fn feature(op: Op) -> Option<Feature> {
    match op {
        Op::Fma => Some(Feature::Precise),
        Op::PackHalf | Op::UnpackHalf => Some(Feature::Packing),
        _ if is_bit_function(op) => Some(Feature::BitFunctions),
        _ => None,
    }
}
