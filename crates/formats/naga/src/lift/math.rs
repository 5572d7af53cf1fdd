//! Built-in functions on numbers.

use super::calc::calc;
use super::{Lift, Term};
use dxshift_interface::Result;
use dxshift_ir::{Flags, Op, Scalar, Value};
use naga::{Expression, Handle, MathFunction};
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

/// The functions that are one operation on one operand.
fn direct(function: MathFunction) -> Option<Op> {
    use MathFunction::*;
    Some(match function {
        Saturate => Op::Saturate,
        Cos => Op::Cos,
        Cosh => Op::Cosh,
        Sin => Op::Sin,
        Sinh => Op::Sinh,
        Tan => Op::Tan,
        Tanh => Op::Tanh,
        Acos => Op::Acos,
        Asin => Op::Asin,
        Atan => Op::Atan,
        Ceil => Op::Ceil,
        Floor => Op::Floor,
        Round => Op::RoundEven,
        Fract => Op::Fract,
        Trunc => Op::Trunc,
        Exp2 => Op::Exp2,
        Log2 => Op::Log2,
        Sqrt => Op::Sqrt,
        InverseSqrt => Op::InverseSqrt,
        CountOneBits => Op::CountBits,
        ReverseBits => Op::ReverseBits,
        FirstTrailingBit => Op::LowestBit,
        _ => return None,
    })
}

/// The bits of a float's fraction, and the bias of its exponent.
fn encoding(scalar: Scalar) -> (u32, i32) {
    match scalar {
        Scalar::F16 => (10, 15),
        Scalar::F32 => (23, 127),
        _ => (52, 1023),
    }
}

impl Lift<'_> {
    pub(super) fn math(
        &mut self,
        function: MathFunction,
        first: Handle<Expression>,
        rest: [Option<Handle<Expression>>; 3],
    ) -> Result<Term> {
        let term = self.term(first)?;
        let [x, y, z, w] = [
            self.leaf(term, 0)?,
            self.optional(rest[0])?,
            self.optional(rest[1])?,
            self.optional(rest[2])?,
        ];
        Ok(match function {
            MathFunction::Transpose => self.transpose(term),
            MathFunction::Inverse => self.inverse(term),
            MathFunction::Determinant => Term::Value(self.determinant(term)),
            MathFunction::Outer => self.outer_product(x, y),
            MathFunction::Frexp => self.split_exponent(x),
            MathFunction::Modf => {
                let parts = [calc!(self.b, (FSub x (Trunc x))), calc!(self.b, (Trunc x))];
                self.composite(&parts)
            }
            _ => {
                let computed = match direct(function) {
                    Some(op) => Some(self.b.unary(op, x)),
                    None if self.b.type_of(x).scalar().is_float() => {
                        self.float_math(function, x, y, z)
                    }
                    None => self.integer_math(function, self.is_signed(first), [x, y, z, w]),
                };
                match computed {
                    Some(value) => Term::Value(value),
                    None => Term::Value(self.packing(function, x, y)?),
                }
            }
        })
    }

    fn float_math(
        &mut self,
        function: MathFunction,
        x: Value,
        y: Value,
        z: Value,
    ) -> Option<Value> {
        use MathFunction::*;
        let b = &mut *self.b;
        let ty = b.type_of(x);
        Some(match function {
            Abs => calc!(b, (FAbs x)),
            Min => calc!(b, (FMin x y)),
            Max => calc!(b, (FMax x y)),
            Clamp => calc!(b, (FMin (FMax x y) z)),
            Atan2 => {
                let turn = calc!(b, (Select (FLt x 0) {-PI} {b.float(ty, PI)}));
                let angle = calc!(b, (Atan (FDiv x y)));
                let upright = calc!(b, (Select (FLt x 0) {-FRAC_PI_2} {b.float(ty, FRAC_PI_2)}));
                calc!(b, (Select (FEq y 0) upright (Select (FLt y 0) (FAdd angle turn) angle)))
            }
            Asinh => {
                let size = calc!(b, (FMul (Log2 (FAdd (FAbs x) (Sqrt (FMad x x 1)))) LN_2));
                calc!(b, (Select (FLt x 0) (FNeg size) size))
            }
            Acosh => calc!(b, (FMul (Log2 (FAdd x (Sqrt (FMad x x {-1})))) LN_2)),
            Atanh => calc!(b, (FMul (Log2 (FDiv (FAdd 1 x) (FSub 1 x))) {LN_2 / 2.0})),
            Radians => calc!(b, (FMul x {PI / 180.0})),
            Degrees => calc!(b, (FMul x {180.0 / PI})),
            Exp => calc!(b, (Exp2 (FMul x LOG2_E))),
            Log => calc!(b, (FMul (Log2 x) LN_2)),
            Pow => calc!(b, (Exp2 (FMul (Log2 x) y))),
            Ldexp => self.scale_by_power(x, y),
            Dot => calc!(b, (Dot x y)),
            Cross => {
                let [[x1, x2], [y1, y2]] =
                    [x, y].map(|it| [b.swizzle(it, [1, 2, 0]), b.swizzle(it, [2, 0, 1])]);
                calc!(b, (FSub (FMul x1 y2) (FMul x2 y1)))
            }
            Distance => {
                let difference = calc!(b, (FSub x y));
                return self.float_math(Length, difference, y, z);
            }
            Length if ty.lanes() == 1 => calc!(b, (FAbs x)),
            Length => calc!(b, (Sqrt (Dot x x))),
            Normalize => calc!(b, (FMul x (InverseSqrt (Dot x x)))),
            FaceForward => calc!(b, (Select (FLt (Dot y z) 0) x (FNeg x))),
            Reflect => calc!(b, (FSub x (FMul (FMul (Dot y x) 2) y))),
            Refract => {
                let cosine = calc!(b, (Dot y x));
                let square = calc!(b, (FSub 1 (FMul (FMul z z) (FSub 1 (FMul cosine cosine)))));
                let is_reflected = calc!(b, (FLt square 0));
                let bent = calc!(b, (FSub (FMul z x) (FMul (FMad z cosine (Sqrt square)) y)));
                calc!(b, (Select is_reflected 0 bent))
            }
            Sign => calc!(b, (Select (FLt 0 x) 1 (Select (FLt x 0) {-1} {b.float(ty, 0.0)}))),
            Fma if ty.scalar() == Scalar::F64 => calc!(b, (Fma x y z)),
            Fma => calc!(b, (FMad x y z)),
            Mix => calc!(b, (FMad (FSub y x) z x)),
            Step => calc!(b, (Select (FGe y x) 1 {b.float(b.type_of(y), 0.0)})),
            SmoothStep => {
                let t = calc!(b, (Saturate (FDiv (FSub z x) (FSub y x))));
                calc!(b, (FMul (FMul t t) (FMad t {-2} 3)))
            }
            _ => return None,
        })
    }

    fn integer_math(
        &mut self,
        function: MathFunction,
        is_signed: bool,
        operands: [Value; 4],
    ) -> Option<Value> {
        use MathFunction::*;
        let [x, y, z, w] = operands;
        let ty = self.b.type_of(x);
        let b = &mut *self.b;
        let width = ty.scalar().bits();
        Some(match (function, is_signed) {
            (Abs, true) => calc!(b, (SMax x (INeg x))),
            (Abs, false) => x,
            (Min, true) => calc!(b, (SMin x y)),
            (Min, false) => calc!(b, (UMin x y)),
            (Max, true) => calc!(b, (SMax x y)),
            (Max, false) => calc!(b, (UMax x y)),
            (Clamp, true) => calc!(b, (SMin (SMax x y) z)),
            (Clamp, false) => calc!(b, (UMin (UMax x y) z)),
            (Sign, _) => calc!(b, (SMin (SMax x {-1}) 1)),
            (Dot, _) => {
                let products = calc!(b, (IMul x y));
                self.reduce(Op::IAdd, products)
            }
            (CountTrailingZeros, _) => calc!(b, (UMin (LowestBit x) width)),
            (CountLeadingZeros, _) => calc!(b, (ISub {width - 1} (HighestBit x))),
            (FirstLeadingBit, true) => calc!(b, (HighestSignedBit x)),
            (FirstLeadingBit, false) => calc!(b, (HighestBit x)),
            (ExtractBits | InsertBits, _) => {
                let (offset, count) = if function == ExtractBits { (y, z) } else { (z, w) };
                // WGSL clamps both, where the IR takes them modulo the width.
                let offset = calc!(b, (UMin offset width));
                let count = calc!(b, (UMin count (ISub width offset)));
                let [offset, count] = [offset, count].map(|it| self.resize(it, ty.scalar(), false));
                let (whole, part) = match function {
                    InsertBits => (y, calc!(self.b, (InsertBits x y offset count))),
                    _ if is_signed => (x, calc!(self.b, (SExtractBits x offset count))),
                    _ => (x, calc!(self.b, (UExtractBits x offset count))),
                };
                calc!(self.b, (Select (IEq count width) whole part))
            }
            _ => return None,
        })
    }

    /// Combines the lanes of a vector.
    pub(super) fn reduce(&mut self, op: Op, vector: Value) -> Value {
        let first = self.b.extract(vector, 0);
        (1..self.b.type_of(vector).lanes()).fold(first, |sum, lane| {
            let next = self.b.extract(vector, lane);
            self.b.binary(op, sum, next)
        })
    }

    /// Multiplies by two exact powers of two, since one cannot span the range of exponents.
    fn scale_by_power(&mut self, value: Value, exponent: Value) -> Value {
        let scalar = self.b.type_of(value).scalar();
        let (fraction_bits, bias) = encoding(scalar);
        let exponent = calc!(self.b, (SMin (SMax exponent {2 - 2 * bias}) {2 * bias}));
        let half = calc!(self.b, (SShr exponent 1));
        [half, calc!(self.b, (ISub exponent half))].into_iter().fold(value, |product, part| {
            let part = self.resize(part, scalar.as_integer(), true);
            let bits = calc!(self.b, (Shl (IAdd part bias) fraction_bits));
            let factor = self.b.reinterpret(bits, scalar);
            let factor = self.b.broadcast(factor, self.b.type_of(value).lanes());
            self.b.apply(Op::FMul, Flags::PRECISE, [product, factor])
        })
    }

    fn split_exponent(&mut self, value: Value) -> Term {
        let scalar = self.b.type_of(value).scalar();
        let (fraction_bits, bias) = encoding(scalar);
        let bits = self.b.reinterpret(value, scalar.as_integer());
        let field = calc!(self.b, (And (UShr bits fraction_bits) {2 * bias + 1}));
        let exponent = calc!(self.b, (Select (IEq field 0) 0 (ISub field {bias - 1})));
        let fraction = calc!(self.b, (ISub bits (Shl exponent fraction_bits)));
        let parts =
            [self.b.reinterpret(fraction, scalar), self.resize(exponent, Scalar::I32, true)];
        self.composite(&parts)
    }
}
