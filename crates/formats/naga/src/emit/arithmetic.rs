//! Arithmetic, comparisons and conversions.

use super::narrow::widened;
use super::precise::must_stand_alone;
use super::values::{scalar_of, signed_of};
use super::{Emit, Expr};
use dxshift_interface::Result;
use dxshift_ir::{Inst, Op, Scalar, Type, Value, eval};
use naga::{
    BinaryOperator as Binary, Expression, MathFunction as Math, RelationalFunction, UnaryOperator,
};

/// What an operation is in naga, if it is one thing.
#[derive(Clone, Copy)]
enum Form {
    Unary(UnaryOperator),
    Binary(Binary),
    Math(Math),
}

/// The form of an operation, and whether its operands are signed.
fn form_of(op: Op, is_boolean: bool) -> Option<(Form, bool)> {
    use Op::*;
    let form = match op {
        FNeg => Form::Unary(UnaryOperator::Negate),
        Not => Form::Unary(if is_boolean {
            UnaryOperator::LogicalNot
        } else {
            UnaryOperator::BitwiseNot
        }),
        FAdd | IAdd => Form::Binary(Binary::Add),
        FSub | ISub => Form::Binary(Binary::Subtract),
        FMul | IMul => Form::Binary(Binary::Multiply),
        FDiv | UDiv | SDiv => Form::Binary(Binary::Divide),
        FRem | URem | SRem => Form::Binary(Binary::Modulo),
        FEq | IEq => Form::Binary(Binary::Equal),
        FNe | INe => Form::Binary(Binary::NotEqual),
        FLt | ULt | SLt => Form::Binary(Binary::Less),
        FGe | UGe | SGe => Form::Binary(Binary::GreaterEqual),
        And => Form::Binary(Binary::And),
        Or => Form::Binary(Binary::InclusiveOr),
        Xor => Form::Binary(if is_boolean { Binary::NotEqual } else { Binary::ExclusiveOr }),
        _ => Form::Math(match op {
            Fma => Math::Fma,
            FAbs => Math::Abs,
            FMin | UMin | SMin => Math::Min,
            FMax | UMax | SMax => Math::Max,
            Saturate => Math::Saturate,
            Sqrt => Math::Sqrt,
            InverseSqrt => Math::InverseSqrt,
            Exp2 => Math::Exp2,
            Log2 => Math::Log2,
            Sin => Math::Sin,
            Cos => Math::Cos,
            Tan => Math::Tan,
            Asin => Math::Asin,
            Acos => Math::Acos,
            Atan => Math::Atan,
            Sinh => Math::Sinh,
            Cosh => Math::Cosh,
            Tanh => Math::Tanh,
            Floor => Math::Floor,
            Ceil => Math::Ceil,
            Trunc => Math::Trunc,
            RoundEven => Math::Round,
            Fract => Math::Fract,
            Dot => Math::Dot,
            CountBits => Math::CountOneBits,
            ReverseBits => Math::ReverseBits,
            LowestBit => Math::FirstTrailingBit,
            HighestBit | HighestSignedBit => Math::FirstLeadingBit,
            _ => return None,
        }),
    };
    Some((form, matches!(op, SDiv | SRem | SLt | SGe | SMin | SMax | HighestSignedBit)))
}

impl Emit<'_> {
    pub(super) fn arithmetic(&mut self, inst: &Inst) -> Result<Expr> {
        let result = self.operation(inst)?;
        if must_stand_alone(inst) { self.hide(result, inst.ty) } else { Ok(result) }
    }

    fn operation(&mut self, inst: &Inst) -> Result<Expr> {
        let ty = inst.ty;
        let operands = self.function.operands(inst);
        let Some((form, is_signed)) = form_of(inst.op, ty.scalar() == Scalar::Bool) else {
            return self.compound(inst);
        };
        let is_division = matches!(inst.op, Op::UDiv | Op::URem | Op::SDiv | Op::SRem);
        let mut operand = |value| if is_signed { self.signed(value) } else { self.value(value) };
        // No form has more than three operands. The first fills the unused places.
        let mut values = [operand(operands[0]); 3];
        for (value, &later) in values.iter_mut().zip(operands).skip(1) {
            *value = operand(later);
        }
        if is_division
            && (0..ty.lanes())
                .any(|lane| self.function.lane_bits(inst.as_binary().right, lane) == Some(0))
        {
            // Any result is right, but a constant divisor of zero is an error in WGSL.
            let scalar = if is_signed { signed_of(ty.scalar()) } else { scalar_of(ty.scalar()) };
            let held = self.vector_type(scalar, ty.lanes());
            let divisor = self.variable("divisor", held, None);
            self.store(divisor, values[1]);
            values[1] = self.load(divisor);
        }
        let result = match form {
            Form::Unary(op) => self.add(Expression::Unary { op, expr: values[0] }),
            Form::Binary(op) => self.binary(op, values[0], values[1]),
            Form::Math(function) => self.math(function, &values[..operands.len()]),
        };
        // The 16 bits are held in 32, so reversing has moved them to the top.
        if (inst.op, ty.scalar()) == (Op::ReverseBits, Scalar::I16) {
            return Ok(self.binary_bits(Binary::ShiftRight, result, ty, 16));
        }
        Ok(if is_signed && ty.scalar().is_integer() { self.unsigned(result, ty) } else { result })
    }

    fn unsigned(&mut self, signed: Expr, ty: Type) -> Expr {
        self.bitcast(signed, scalar_of(ty.scalar()), ty.lanes())
    }

    fn choice(&mut self, inst: &Inst) -> Expr {
        let select = inst.as_select();
        // A scalar condition picks whole vectors.
        let lane = self.function.lane(select.condition, 0);
        let is_spread = self.function[lane.value()].ty.lanes() == 1
            && (1..inst.ty.lanes())
                .all(|index| self.function.lane(select.condition, index) == lane);
        let condition = self.value(if is_spread { lane.value() } else { select.condition });
        let accept = self.value(select.if_true);
        let reject = self.value(select.if_false);
        self.select(condition, accept, reject)
    }

    /// The operations that take several of naga's.
    fn compound(&mut self, inst: &Inst) -> Result<Expr> {
        use Op::*;
        let Inst { op, ty, .. } = *inst;
        if !op.is_lanewise() && !matches!(op, Bitcast | Any | All) {
            return Err(self.no_equivalent(op));
        }
        let [first, second, third, _] = inst.arithmetic_operands();
        let from = self.function[first].ty;
        let to = scalar_of(ty.scalar());
        Ok(match op {
            Select => self.choice(inst),
            FMad | IMad => {
                let [a, b, addend] = [first, second, third].map(|operand| self.value(operand));
                let mut product = self.binary(Binary::Multiply, a, b);
                if must_stand_alone(inst) {
                    product = self.hide(product, ty)?;
                }
                self.binary(Binary::Add, product, addend)
            }
            Reciprocal | INeg => {
                let (op, bits) = if op == INeg {
                    (Binary::Subtract, 0)
                } else {
                    (Binary::Divide, eval::from_float(ty.scalar(), 1.0))
                };
                let left = self.constant(ty, bits);
                let right = self.value(first);
                self.binary(op, left, right)
            }
            Shl | UShr | SShr => self.shift(inst),
            UMulHigh | SMulHigh if ty.scalar() == Scalar::I32 => self.high_product(inst),
            IsNan | IsInf => self.classify(op, first),
            Any | All => {
                let fun = if op == Any { RelationalFunction::Any } else { RelationalFunction::All };
                let argument = self.value(first);
                self.add(Expression::Relational { fun, argument })
            }
            Mask => {
                let condition = self.value(first);
                let ones = self.constant(ty, ty.scalar().all_ones());
                let zero = self.constant(ty, 0);
                self.select(condition, ones, zero)
            }
            Bitcast
                if from.lanes() != ty.lanes()
                    && from.scalar().bits().min(ty.scalar().bits()) == 32 =>
            {
                self.split_or_join(first, ty)
            }
            Bitcast if from.scalar().bits().min(ty.scalar().bits()) == 16 => {
                let value = self.value(first);
                self.regroup(value, from, ty)?
            }
            Bitcast => {
                let value = self.value(first);
                self.bitcast(value, to, ty.lanes())
            }
            FloatToUint | UintToFloat | FloatResize | UintResize => {
                let value = self.value(first);
                self.convert(value, to)
            }
            SintToFloat => {
                let value = self.signed(first);
                self.convert(value, to)
            }
            FloatToSint | SintResize => {
                let value = if op == SintResize { self.signed(first) } else { self.value(first) };
                let signed = self.convert(value, signed_of(ty.scalar()));
                self.unsigned(signed, ty)
            }
            PackHalf | UnpackHalf => {
                let value = self.value(first);
                let lanes = (0..ty.lanes()).map(|lane| {
                    let lane = self.swizzle(value, from.lanes(), lane..lane + 1);
                    if op == UnpackHalf { self.unpack_half(lane) } else { self.pack_half(lane) }
                });
                let lanes = lanes.collect();
                self.construct(ty, lanes)
            }
            _ => return Err(self.no_equivalent(op)),
        })
    }

    /// A bit cast between 32-bit and 64-bit lanes.
    fn split_or_join(&mut self, operand: Value, to: Type) -> Expr {
        let from = self.function[operand].ty;
        let value = self.value(operand);
        let own = from.scalar().as_integer();
        let wanted = to.scalar().as_integer();
        let bits = self.retype(value, scalar_of(from.scalar()), scalar_of(own), from.lanes());
        let lane = |lane: usize| {
            if own == Scalar::I64 {
                let whole = self.swizzle(bits, from.lanes(), lane / 2..lane / 2 + 1);
                let part =
                    self.binary_bits(Binary::ShiftRight, whole, Type::I32, 32 * (lane as u64 % 2));
                return self.convert(part, naga::Scalar::U32);
            }
            let [low, high] = [0, 1].map(|half| {
                let part = self.member(bits, 2 * lane + half);
                self.convert(part, naga::Scalar::U64)
            });
            let high = self.binary_bits(Binary::ShiftLeft, high, Type::I32, 32);
            self.binary(Binary::InclusiveOr, low, high)
        };
        let lanes = (0..to.lanes()).map(lane).collect();
        let bits = self.construct(to.with_scalar(wanted), lanes);
        self.retype(bits, scalar_of(wanted), scalar_of(to.scalar()), to.lanes())
    }

    fn shift(&mut self, inst: &Inst) -> Expr {
        let operands = inst.as_binary();
        let value = if inst.op == Op::SShr {
            self.signed(operands.left)
        } else {
            self.value(operands.left)
        };
        let mut count = self.value(operands.right);
        // A count is always 32 bits wide.
        if inst.ty.scalar() == Scalar::I64 {
            count = self.convert(count, naga::Scalar::U32);
        }
        let direction = if inst.op == Op::Shl { Binary::ShiftLeft } else { Binary::ShiftRight };
        let shifted = self.binary(direction, value, count);
        if inst.op == Op::SShr { self.unsigned(shifted, inst.ty) } else { shifted }
    }

    /// Tests the bits, because both languages may assume that floats are finite.
    fn classify(&mut self, op: Op, operand: Value) -> Expr {
        let own = self.function[operand].ty;
        let value = self.value(operand);
        let ty = own.with_scalar(widened(own.scalar()));
        let integer = ty.with_scalar(ty.scalar().as_integer());
        let bits = self.unsigned(value, integer);
        let magnitude =
            self.binary_bits(Binary::And, bits, integer, integer.scalar().all_ones() >> 1);
        let test = if op == Op::IsNan { Binary::Greater } else { Binary::Equal };
        self.binary_bits(test, magnitude, integer, eval::from_float(ty.scalar(), f64::INFINITY))
    }

    /// Long multiplication with 16-bit digits.
    fn high_product(&mut self, inst: &Inst) -> Expr {
        let ty = inst.ty;
        let [a, b] = inst.as_binary().to_list().map(|operand| self.value(operand));
        let digits = |emit: &mut Self, value| {
            (
                emit.binary_bits(Binary::And, value, ty, 0xffff),
                emit.binary_bits(Binary::ShiftRight, value, ty, 16),
            )
        };
        let step = |emit: &mut Self, a, b, carry| {
            let product = emit.binary(Binary::Multiply, a, b);
            emit.binary(Binary::Add, product, carry)
        };
        let (a_low, a_high) = digits(self, a);
        let (b_low, b_high) = digits(self, b);
        let lowest = self.binary(Binary::Multiply, a_low, b_low);
        let carry = self.binary_bits(Binary::ShiftRight, lowest, ty, 16);
        let middle = step(self, a_high, b_low, carry);
        let (middle, carry) = digits(self, middle);
        let middle = step(self, a_low, b_high, middle);
        let top = step(self, a_high, b_high, carry);
        let carry = self.binary_bits(Binary::ShiftRight, middle, ty, 16);
        let mut high = self.binary(Binary::Add, top, carry);
        // Read as unsigned, a negative factor is 2^32 too large.
        if inst.op == Op::SMulHigh {
            for (factor, other) in [(a, b), (b, a)] {
                let sign = self.binary_bits(Binary::ShiftRight, factor, ty, 31);
                let excess = self.binary(Binary::Multiply, sign, other);
                high = self.binary(Binary::Subtract, high, excess);
            }
        }
        high
    }
}
