//! Loops over whole planes, compiled for each width of vector unit.

use dxshift_ir::eval::{self, Context};
use dxshift_ir::{Denormals, Op, Scalar};
use multiversion::multiversion;

/// Fills a plane from up to three others with the evaluator, specialized for one common operation
/// so that its loop becomes vector code. Gives `false` for any other operation.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub(crate) fn compute(
    op: Op,
    context: Context,
    results: &mut [u32],
    a: &[u32],
    b: &[u32],
    c: &[u32],
) -> bool {
    macro_rules! each {
        ($op:ident, $operand:ident, $result:ident, $denormals:ident) => {{
            let context = Context {
                result: Scalar::$result,
                operand: Scalar::$operand,
                denormals: Denormals::$denormals,
            };
            for (((result, &a), &b), &c) in results.iter_mut().zip(a).zip(b).zip(c) {
                *result = eval::lane(Op::$op, context, [a.into(), b.into(), c.into(), 0]) as u32;
            }
        }};
    }
    macro_rules! kernels {
        ($($operand:ident -> $result:ident: $($op:ident)*;)*) => {
            match (op, context.operand, context.result, context.denormals == Denormals::Flush) {
                (Op::Select, _, result, _) if result.bits() <= 32 => each!(Select, Bool, I32, Any),
                $($(
                    (Op::$op, Scalar::$operand, Scalar::$result, true)
                        if Scalar::$operand == Scalar::F32 => each!($op, $operand, $result, Flush),
                    (Op::$op, Scalar::$operand, Scalar::$result, _) =>
                        each!($op, $operand, $result, Any),
                )*)*
                _ => return false,
            }
        };
    }
    kernels! {
        F32 -> F32: FAdd FSub FMul FDiv FMad LegacyMul LegacyMad FNeg FAbs FMin FMax Saturate;
        F32 -> F32: Reciprocal Sqrt InverseSqrt Exp2 Log2 Sin Cos Atan;
        F32 -> F32: Floor Ceil Trunc RoundEven Fract;
        F32 -> Bool: FEq FNe FLt FGe;
        F32 -> I32: FloatToSint FloatToUint;
        I32 -> F32: SintToFloat UintToFloat;
        I32 -> I32: IAdd ISub IMul IMad INeg And Or Xor Not Shl UShr SShr UMin UMax SMin SMax;
        I32 -> Bool: IEq INe ULt UGe SLt SGe;
        F32 -> Bool: IsNan IsInf;
        Bool -> Bool: IEq INe And Or Xor Not;
        Bool -> I32: Mask;
    }
    true
}

/// Copies the words of the active invocations.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub(crate) fn blend(to: &mut [u32], from: &[u32], active: &[bool]) {
    for ((old, &new), &is_active) in to.iter_mut().zip(from).zip(active) {
        // A mask in place of a branch lets the loop become vector code.
        let mask = u32::from(is_active).wrapping_neg();
        *old = new & mask | *old & !mask;
    }
}

/// The same into the lanes of an array.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub(crate) fn store(to: &mut [u64], from: &[u32], active: &[bool]) {
    for ((old, &new), &is_active) in to.iter_mut().zip(from).zip(active) {
        let mask = u64::from(is_active).wrapping_neg();
        *old = u64::from(new) & mask | *old & !mask;
    }
}

/// Reads an element for each invocation, or 0 past the end. Elements and invocations are so many
/// numbers apart.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub(crate) fn load(
    results: &mut [u32],
    elements: &[u32],
    numbers: &[u64],
    [stride, step]: [usize; 2],
) {
    // Where all invocations name one element, its numbers lie side by side.
    if let Some(own) = numbers.get((elements[0] as usize).saturating_mul(stride)..)
        && !own.is_empty()
        && is_uniform(elements)
    {
        if step == 0 {
            results.fill(own[0] as u32);
        } else {
            for (result, &number) in results.iter_mut().zip(own) {
                *result = number as u32;
            }
        }
        return;
    }
    for (at, (result, &element)) in results.iter_mut().zip(elements).enumerate() {
        let place = u64::from(element) * stride as u64 + (at * step) as u64;
        *result = if place < numbers.len() as u64 { numbers[place as usize] as u32 } else { 0 };
    }
}

/// Whether all invocations have the same word. Unlike `all`, it has no branch.
#[inline]
pub(crate) fn is_uniform(plane: &[u32]) -> bool {
    plane.iter().fold(0, |others, word| others | word ^ plane[0]) == 0
}

/// Unlike `contains`, it has no branch.
#[inline]
pub(crate) fn any(mask: &[bool]) -> bool {
    mask.iter().fold(false, |any, &it| any | it)
}
