//! The forms that arithmetic takes, and those that all languages share.

use crate::pieces::Binding::{self, *};
use dxshift_ir::{Op, Scalar, Type};

/// How an operation is written.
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

/// [`Op::LegacyMul`] where `?:` takes the operands. It makes each factor zero where the other one
/// is. Drivers know this shape, and fold it into one instruction.
const LEGACY_PRODUCT: Form =
    Helper("legacy_mul", "return (b == 0.0 ? 0.0 : a) * (a == 0.0 ? 0.0 : b);");

/// Long multiplication with 16-bit digits. The last line corrects for negative factors.
const HIGH_PRODUCT: &str =
    "uint al = uint(a) & 0xffffu, ah = uint(a) >> 16, bl = uint(b) & 0xffffu, bh = uint(b) >> 16;
    uint middle = ah * bl + (al * bl >> 16);
    uint high = ah * bh + (middle >> 16) + ((al * bh + (middle & 0xffffu)) >> 16);
    return $T(high - (a < $T(0) ? uint(b) : 0u) - (b < $T(0) ? uint(a) : 0u));";

/// The form of `op` on operands of type `ty`, unless a language's own table has another.
#[inline(always)]
pub(crate) fn common_form(op: Op, ty: Type) -> Option<Form> {
    use Op::*;
    let is_bool = ty.scalar() == Scalar::Bool;
    Some(match op {
        FSub | ISub => Infix(" - ", Sum),
        FMul | IMul => Infix(" * ", Product),
        FDiv | UDiv | SDiv => Infix(" / ", Product),
        URem => Infix(" % ", Product),
        FNeg | INeg => Unary("-"),
        Fma => Call("fma"),
        LegacyMul => LEGACY_PRODUCT,
        FAbs => Call("abs"),
        FMin | UMin | SMin => Call("min"),
        FMax | UMax | SMax => Call("max"),
        // The IR has the usual names for these.
        Sqrt | Exp2 | Log2 | Floor | Ceil | Trunc | Dot | Any | All => Call(op.name()),
        Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh => Call(op.name()),
        FEq | IEq => Infix(" == ", Comparison),
        FNe | INe => Infix(" != ", Comparison),
        FLt | ULt | SLt => Infix(" < ", Comparison),
        FGe | UGe | SGe => Infix(" >= ", Comparison),
        IsNan => Call("isnan"),
        IsInf => Call("isinf"),
        UMulHigh if ty.scalar() == Scalar::I32 => EachLane("high_product", HIGH_PRODUCT),
        SMulHigh if ty.scalar() == Scalar::I32 => EachLane("high_signed_product", HIGH_PRODUCT),
        Shl => Infix(" << ", Bits),
        UShr | SShr => Infix(" >> ", Bits),
        And if is_bool => Infix(" && ", Logic),
        Or if is_bool => Infix(" || ", Logic),
        Xor if is_bool => Infix(" != ", Comparison),
        Not if is_bool => Unary("!"),
        And => Infix(" & ", Bits),
        Or => Infix(" | ", Bits),
        Xor => Infix(" ^ ", Bits),
        Not => Unary("~"),
        FloatToSint | FloatToUint | SintToFloat | UintToFloat => Constructor,
        FloatResize | SintResize | UintResize => Constructor,
        _ => return None,
    })
}
