//! How each language spells the arithmetic operations.

use crate::glsl::Feature;
use crate::pieces::Binding::{self, *};
use dxshift_ir::{Op, Scalar, Type};

#[derive(Clone, Copy)]
pub(crate) enum Form {
    Infix(&'static str, Binding),
    Unary(&'static str),
    Call(&'static str),
    /// A call whose result must be converted to the instruction's type.
    Converted(&'static str),
    /// The constructor of the instruction's type.
    Constructor,
    /// A function of ours with this name and body. Its parameters are `a`, `b` and `c`. `$T` is the
    /// result's type, `$A` that of `a`, and `$U` as many unsigned integers.
    Helper(&'static str, &'static str),
    /// The same for a body that takes scalars.
    EachLane(&'static str, &'static str),
}
use Form::*;

const HIGH_PRODUCT: &str =
    "uint al = uint(a) & 0xffffu, ah = uint(a) >> 16, bl = uint(b) & 0xffffu, bh = uint(b) >> 16;
    uint middle = ah * bl + (al * bl >> 16);
    uint high = ah * bh + (middle >> 16) + ((al * bh + (middle & 0xffffu)) >> 16);
    return $T(high - (a < $T(0) ? uint(b) : 0u) - (b < $T(0) ? uint(a) : 0u));";

/// The form of `op` on operands of type `ty`.
pub(crate) fn form(op: Op, ty: Type, is_glsl: bool) -> Option<Form> {
    let (is_bool, is_glsl_vector) = (ty.scalar() == Scalar::Bool, is_glsl && ty.lanes() > 1);
    let either = |hlsl, glsl| if is_glsl { glsl } else { hlsl };
    let compare =
        |symbol, function| if is_glsl_vector { Call(function) } else { Infix(symbol, Comparison) };
    Some(match op {
        Op::FAdd | Op::IAdd => Infix(" + ", Sum),
        Op::FSub | Op::ISub => Infix(" - ", Sum),
        Op::FMul | Op::IMul => Infix(" * ", Product),
        Op::FDiv | Op::UDiv | Op::SDiv => Infix(" / ", Product),
        Op::URem => Infix(" % ", Product),
        Op::SRem => {
            either(Infix(" % ", Product), Helper("signed_remainder", "return a - a / b * b;"))
        }
        Op::FRem => {
            either(Infix(" % ", Product), Helper("float_remainder", "return a - trunc(a / b) * b;"))
        }
        Op::FMad | Op::IMad => Call("mad"),
        Op::Fma => Call("fma"),
        Op::LegacyMul => either(
            Helper("legacy_mul", "return a == 0.0 || b == 0.0 ? 0.0 : a * b;"),
            EachLane("legacy_mul", "return a == 0.0 || b == 0.0 ? 0.0 : a * b;"),
        ),
        Op::LegacyMad => EachLane("legacy_mad", "return (a == 0.0 || b == 0.0 ? 0.0 : a * b) + c;"),
        Op::LegacyDot => either(
            Helper("legacy_dot", "return dot(b == 0.0 ? 0.0 : a, a == 0.0 ? 0.0 : b);"),
            Helper(
                "legacy_dot",
                "return dot(mix(a, $A(0), equal(b, $A(0))), mix(b, $A(0), equal(a, $A(0))));",
            ),
        ),
        Op::FNeg | Op::INeg => Unary("-"),
        Op::FAbs => Call("abs"),
        // GLSL leaves open what these do with a NaN.
        Op::FMin if is_glsl => {
            Helper("nmin", "return mix(mix(min(a, b), a, isnan(b)), b, isnan(a));")
        }
        Op::FMax if is_glsl => {
            Helper("nmax", "return mix(mix(max(a, b), a, isnan(b)), b, isnan(a));")
        }
        Op::FMin | Op::UMin | Op::SMin => Call("min"),
        Op::FMax | Op::UMax | Op::SMax => Call("max"),
        Op::Saturate => either(
            Call("saturate"),
            Helper("saturate", "return mix(clamp(a, $T(0), $T(1)), $T(0), isnan(a));"),
        ),
        Op::Reciprocal => either(Call("rcp"), Helper("rcp", "return $T(1) / a;")),
        Op::Sqrt => Call("sqrt"),
        Op::InverseSqrt => either(Call("rsqrt"), Call("inversesqrt")),
        Op::Exp2 => Call("exp2"),
        Op::Log2 => Call("log2"),
        Op::Sin
        | Op::Cos
        | Op::Tan
        | Op::Asin
        | Op::Acos
        | Op::Atan
        | Op::Sinh
        | Op::Cosh
        | Op::Tanh => Call(op.name()),
        Op::Floor | Op::Ceil | Op::Trunc | Op::Dot | Op::Any | Op::All => Call(op.name()),
        Op::RoundEven => either(Call("round"), Call("roundEven")),
        Op::Fract => either(Call("frac"), Call("fract")),
        Op::FEq | Op::IEq => compare(" == ", "equal"),
        Op::FNe | Op::INe => compare(" != ", "notEqual"),
        Op::FLt | Op::ULt | Op::SLt => compare(" < ", "lessThan"),
        Op::FGe | Op::UGe | Op::SGe => compare(" >= ", "greaterThanEqual"),
        Op::IsNan => Call("isnan"),
        Op::IsInf => Call("isinf"),
        Op::UMulHigh if ty.scalar() == Scalar::I32 => EachLane("high_product", HIGH_PRODUCT),
        Op::SMulHigh if ty.scalar() == Scalar::I32 => EachLane("high_signed_product", HIGH_PRODUCT),
        Op::Shl => Infix(" << ", Bits),
        Op::UShr | Op::SShr => Infix(" >> ", Bits),
        Op::CountBits | Op::ReverseBits | Op::LowestBit | Op::HighestBit | Op::HighestSignedBit
            if is_glsl && ty.scalar() != Scalar::I32 =>
        {
            return None;
        }
        Op::CountBits => either(Converted("countbits"), Converted("bitCount")),
        Op::ReverseBits => either(Call("reversebits"), Call("bitfieldReverse")),
        Op::LowestBit => either(Converted("firstbitlow"), Converted("findLSB")),
        Op::HighestBit | Op::HighestSignedBit => {
            either(Converted("firstbithigh"), Converted("findMSB"))
        }
        Op::And if is_bool && is_glsl_vector => Helper("both", "return $T($U(a) & $U(b));"),
        Op::Or if is_bool && is_glsl_vector => Helper("either", "return $T($U(a) | $U(b));"),
        Op::Not if is_bool && is_glsl_vector => Call("not"),
        Op::And if is_bool => Infix(" && ", Logic),
        Op::Or if is_bool => Infix(" || ", Logic),
        Op::Xor if is_bool => compare(" != ", "notEqual"),
        Op::Not if is_bool => Unary("!"),
        Op::And => Infix(" & ", Bits),
        Op::Or => Infix(" | ", Bits),
        Op::Xor => Infix(" ^ ", Bits),
        Op::Not => Unary("~"),
        Op::Mask => either(
            Helper("to_mask", "return a ? ~($T)0 : ($T)0;"),
            Helper("to_mask", "return $T(0) - $T(a);"),
        ),
        Op::FloatToSint | Op::FloatToUint | Op::SintToFloat | Op::UintToFloat => Constructor,
        Op::FloatResize | Op::SintResize | Op::UintResize => Constructor,
        Op::PackHalf => {
            either(Call("f32tof16"), EachLane("f32tof16", "return packHalf2x16(vec2(a, 0.0));"))
        }
        Op::UnpackHalf => {
            either(Call("f16tof32"), EachLane("f16tof32", "return unpackHalf2x16(a).x;"))
        }
        _ => return None,
    })
}

/// What the GLSL form of an operation needs.
pub(crate) fn feature(op: Op) -> Option<Feature> {
    match op {
        Op::CountBits | Op::ReverseBits | Op::LowestBit | Op::HighestBit | Op::HighestSignedBit => {
            Some(Feature::BitFunctions)
        }
        Op::Fma => Some(Feature::Precise),
        Op::PackHalf | Op::UnpackHalf => Some(Feature::Packing),
        _ => None,
    }
}

/// A function between a 64-bit or 32-bit scalar and its two unsigned halves.
pub(crate) fn halves(whole: Scalar, splits: bool, is_glsl: bool) -> Form {
    match (whole, splits, is_glsl) {
        (Scalar::F64, true, true) => Call("unpackDouble2x32"),
        (Scalar::F64, false, true) => Call("packDouble2x32"),
        (Scalar::F64, true, false) => {
            Helper("split_double", "uint2 r;\n    asuint(a, r.x, r.y);\n    return r;")
        }
        (Scalar::F64, false, false) => Helper("join_double", "return asdouble(a.x, a.y);"),
        (Scalar::I64, true, _) => Helper("split_bits", "return $T(a, a >> 32);"),
        (Scalar::I64, false, _) => Helper("join_bits", "return $T(a.x) | ($T(a.y) << 32);"),
        (_, true, _) => Helper("split_bits", "return $T(a, a >> 16);"),
        (_, false, _) => Helper("join_bits", "return $T(a.x) | ($T(a.y) << 16);"),
    }
}
