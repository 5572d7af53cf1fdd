//! Operators and conversions, with WGSL's results in the edge cases.

use super::calc::{apply, calc};
use super::{Lift, Term, types};
use dxshift_interface::Result;
use dxshift_ir::{Flags, Op, Scalar, Value};
use naga::{BinaryOperator, Expression, Handle, ScalarKind, UnaryOperator};
use smallvec::SmallVec;

impl Lift<'_> {
    /// Applies `operation` to a scalar or vector, or to each column of a matrix.
    pub(super) fn map_leaves(
        &mut self,
        term: Term,
        mut operation: impl FnMut(&mut Self, usize, Value) -> Value,
    ) -> Term {
        if let Term::Value(value) = term {
            return Term::Value(operation(self, 0, value));
        }
        let mut columns: SmallVec<[Value; 4]> = self.leaves_of(&term).into();
        for (index, column) in columns.iter_mut().enumerate() {
            *column = operation(self, index, *column);
        }
        self.composite(&columns)
    }

    pub(super) fn unary(
        &mut self,
        operator: UnaryOperator,
        operand: Handle<Expression>,
    ) -> Result<Term> {
        let op = match (operator, self.type_of(operand).scalar_kind()) {
            (UnaryOperator::Negate, Some(ScalarKind::Float)) => Op::FNeg,
            (UnaryOperator::Negate, _) => Op::INeg,
            _ => Op::Not,
        };
        let term = self.term(operand)?;
        Ok(self.map_leaves(term, |lift, _, value| lift.b.unary(op, value)))
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        left: Handle<Expression>,
        right: Handle<Expression>,
    ) -> Result<Term> {
        use BinaryOperator::*;
        let kind = self.type_of(left).scalar_kind();
        let left = self.term(left)?;
        let right = self.term(right)?;
        let [float, signed, unsigned] = match operator {
            Add => [Op::FAdd, Op::IAdd, Op::IAdd],
            Subtract => [Op::FSub, Op::ISub, Op::ISub],
            Multiply => [Op::FMul, Op::IMul, Op::IMul],
            Divide => [Op::FDiv, Op::SDiv, Op::UDiv],
            Modulo => [Op::FRem, Op::SRem, Op::URem],
            Equal => [Op::FEq, Op::IEq, Op::IEq],
            NotEqual => [Op::FNe, Op::INe, Op::INe],
            Less | Greater => [Op::FLt, Op::SLt, Op::ULt],
            GreaterEqual | LessEqual => [Op::FGe, Op::SGe, Op::UGe],
            And | LogicalAnd => [Op::And; 3],
            InclusiveOr | LogicalOr => [Op::Or; 3],
            ExclusiveOr => [Op::Xor; 3],
            ShiftLeft => [Op::Shl; 3],
            ShiftRight => [Op::SShr, Op::SShr, Op::UShr],
        };
        let op = match kind {
            Some(ScalarKind::Float) => float,
            Some(ScalarKind::Sint) => signed,
            _ => unsigned,
        };
        let (Term::Value(a), Term::Value(b)) = (left, right) else {
            return Ok(self.matrix_operator(op, left, right));
        };
        let (a, b) = if matches!(operator, Greater | LessEqual) { (b, a) } else { (a, b) };
        let ty = self.b.type_of(a);
        Ok(Term::Value(match op {
            Op::Shl | Op::SShr | Op::UShr => {
                let count = self.resize(b, ty.scalar(), false);
                let count = self.b.broadcast(count, ty.lanes());
                self.b.apply(op, Flags::GUARDED, [a, count])
            }
            Op::UDiv | Op::URem => {
                // In WGSL a divisor of 0 counts as 1.
                let divisor = calc!(self.b, (UMax b 1));
                apply(self.b, op, [a.into(), divisor.into()])
            }
            Op::SDiv | Op::SRem => self.signed_division(op, a, b),
            _ => apply(self.b, op, [a.into(), b.into()]),
        }))
    }

    /// Where the quotient does not exist or overflows, the divisor counts as 1.
    fn signed_division(&mut self, op: Op, dividend: Value, divisor: Value) -> Value {
        let ty = self.b.type_of(dividend);
        let divisor = self.b.broadcast(divisor, ty.lanes());
        let is_harmless = |bits: u64| bits != 0 && bits != ty.scalar().all_ones();
        let lanes = self.b.type_of(divisor).lanes();
        if (0..lanes).all(|lane| self.b.code().lane_bits(divisor, lane).is_some_and(is_harmless)) {
            return apply(self.b, op, [dividend.into(), divisor.into()]);
        }
        let lowest = self.b.splat(ty, 1 << (ty.scalar().bits() - 1));
        let is_zero = calc!(self.b, (IEq divisor 0));
        let overflows = calc!(self.b, (And (IEq dividend lowest) (IEq divisor {-1})));
        let divisor = calc!(self.b, (Select (Or is_zero overflows) 1 divisor));
        apply(self.b, op, [dividend.into(), divisor.into()])
    }

    pub(super) fn convert(
        &mut self,
        operand: Handle<Expression>,
        target: naga::Scalar,
    ) -> Result<Term> {
        let term = self.term(operand)?;
        let was_signed = self.is_signed(operand);
        let to = types::scalar(target);
        let is_signed = target.kind == ScalarKind::Sint;
        Ok(self.map_leaves(term, |lift, _, value| {
            let ty = lift.b.type_of(value);
            match ty.scalar() {
                from if from == to => value,
                Scalar::Bool => {
                    let zero = lift.b.splat(ty.with_scalar(to), 0);
                    calc!(lift.b, (Select value 1 zero))
                }
                from if to == Scalar::Bool && from.is_float() => calc!(lift.b, (FNe value 0)),
                _ if to == Scalar::Bool => calc!(lift.b, (INe value 0)),
                from if from.is_float() == to.is_float() => lift.resize(value, to, was_signed),
                from if from.is_float() => lift.float_to_integer(value, to, is_signed),
                _ => {
                    let op = if was_signed { Op::SintToFloat } else { Op::UintToFloat };
                    lift.b.convert(op, Flags::empty(), value, to)
                }
            }
        }))
    }

    /// Saturates to the numbers that both types hold.
    fn float_to_integer(&mut self, value: Value, to: Scalar, is_signed: bool) -> Value {
        let (digits, largest) = match self.b.type_of(value).scalar() {
            Scalar::F16 => (11, 65504.0),
            Scalar::F32 => (f32::MANTISSA_DIGITS, f64::MAX),
            _ => (f64::MANTISSA_DIGITS, f64::MAX),
        };
        let bits = if is_signed { to.bits() - 1 } else { to.bits() };
        let power = |exponent: u32| f64::from(exponent).exp2();
        let high = (power(bits) - power(bits.saturating_sub(digits))).min(largest);
        let low = if is_signed { -power(bits).min(largest) } else { 0.0 };
        let clamped = calc!(self.b, (FMin (FMax value low) high));
        let op = if is_signed { Op::FloatToSint } else { Op::FloatToUint };
        self.b.convert(op, Flags::empty(), clamped, to)
    }
}
