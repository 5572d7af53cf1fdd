//! Operations lane by lane, with the identities that FXC applies unless a value is `precise`.

use super::range::Ranges;
use super::{Lower, Parts};
use crate::fault::{Result, require};
use crate::syntax::Operator;
use crate::types::{Base, Numeric};
use dxshift_ir::{Flags, Inst, Lane, Op, Scalar, Value, eval};
use smallvec::{SmallVec, smallvec};

/// The magnitudes that every device holds in a `min16float`.
const MIN_FLOATS: std::ops::RangeInclusive<f64> = 1.0 / 16384.0..=16384.0;

/// Computes on vectors of up to four lanes.
pub(crate) type Operation<'f> = &'f mut dyn FnMut(&mut Lower, [Value; 4]) -> Result<Value>;

impl Lower<'_> {
    /// The lanes of a value.
    #[inline]
    pub fn parts(&self, value: Value) -> Parts {
        Parts::from_buf_and_len(
            std::array::from_fn(|index| self.b.lane(value, index)),
            self.b.type_of(value).lanes(),
        )
    }

    /// Up to four lanes as a value. One that was never written reads as 0.
    #[inline]
    pub fn vector(&mut self, lanes: &[Lane], base: Base) -> Value {
        self.b.cast(lanes, self.scalar(base))
    }

    /// The same for a computation, in which a lane that was never written is an error.
    pub fn operand(&mut self, lanes: &[Lane], base: Base) -> Value {
        if !lanes.contains(&Lane::UNDEFINED) {
            return self.b.compose(lanes);
        }
        let poison = self.poison(base);
        let lanes: Parts =
            lanes.iter().map(|&lane| if lane == Lane::UNDEFINED { poison } else { lane }).collect();
        self.vector(&lanes, base)
    }

    /// Whether the columns of a matrix are whole values, and its rows are not.
    pub fn is_by_column(parts: &[Lane], shape: Numeric) -> bool {
        let below = parts.get(usize::from(shape.columns));
        below.is_some_and(|below| {
            shape.columns == 1
                || below.value() == parts[0].value() && parts[1].value() != parts[0].value()
        })
    }

    /// Applies an operation to operands of the shape of `result`.
    #[inline]
    pub fn lanewise(
        &mut self,
        result: Numeric,
        operands: &[&[Lane]],
        operation: Operation,
    ) -> Result<Parts> {
        if result.count() > 4
            || operands.iter().flat_map(|lanes| *lanes).any(|&lane| self.is_unwritten(lane))
        {
            return self.lanewise_in_groups(result, operands, operation);
        }
        let mut values = [Value::NONE; 4];
        for (value, lanes) in values.iter_mut().zip(operands) {
            *value = self.b.compose(lanes);
        }
        operation(self, values).map(|value| self.parts(value))
    }

    fn lanewise_in_groups(
        &mut self,
        result: Numeric,
        operands: &[&[Lane]],
        operation: Operation,
    ) -> Result<Parts> {
        let rows = usize::from(result.rows);
        let columns = usize::from(result.columns);
        let by_column = operands.iter().any(|lanes| Self::is_by_column(lanes, result));
        let (groups, lanes, steps) =
            if by_column { (columns, rows, (1, columns)) } else { (rows, columns, (columns, 1)) };
        let mut parts: Parts = smallvec![Lane::UNDEFINED; result.count()];
        for group in 0..groups {
            let mut written = smallvec::SmallVec::<[usize; 4]>::new();
            for index in (0..lanes).map(|lane| group * steps.0 + lane * steps.1) {
                if operands.iter().any(|lanes| self.is_unwritten(lanes[index])) {
                    parts[index] = self.poison(result.base)
                } else {
                    written.push(index)
                }
            }
            if written.is_empty() {
                continue;
            }
            let mut values = [Value::NONE; 4];
            for (value, lanes) in values.iter_mut().zip(operands) {
                *value =
                    self.b.compose(&written.iter().map(|&index| lanes[index]).collect::<Parts>());
            }
            let value = operation(self, values)?;
            for (lane, &index) in written.iter().enumerate() {
                parts[index] = self.b.lane(value, lane);
            }
        }
        Ok(parts)
    }

    /// The number in every lane of a float constant.
    #[inline]
    pub fn number_of(&self, value: Value) -> Option<f64> {
        self.b
            .code()
            .splat_bits(value)
            .map(|bits| eval::to_float(self.b.type_of(value).scalar(), bits))
    }

    pub fn float_like(&mut self, like: Value, number: f64) -> Value {
        self.b.float(self.b.type_of(like), number)
    }

    fn is_constant(&self, value: Value) -> bool {
        self.b.code()[value].is_constant()
    }

    /// `op` on two floats, with a constant second and joined to a constant within the first.
    fn commutative(&mut self, op: Op, neutral: f64, a: Value, b: Value) -> Value {
        let (a, b) = if self.is_constant(a) { (b, a) } else { (a, b) };
        if self.is_precise() || !self.is_constant(b) || self.is_constant(a) {
            return self.b.binary(op, a, b);
        }
        let inner = self.b.code()[a];
        match self.number_of(b) {
            Some(number) if number == neutral => a,
            Some(0.0) => b,
            Some(-1.0) if op == Op::FMul => self.b.unary(Op::FNeg, a),
            _ if inner.op == op
                && self.is_constant(inner.as_binary().right)
                && inner.flags() & Flags::PRECISION == self.b.precision =>
            {
                let joined = self.b.binary(op, inner.as_binary().right, b);
                if self.is_ordinary(joined) {
                    self.commutative(op, neutral, inner.as_binary().left, joined)
                } else {
                    self.b.binary(op, a, b)
                }
            }
            _ => self.b.binary(op, a, b),
        }
    }

    /// Whether no lane of a constant has overflowed or vanished, or would in the current precision.
    fn is_ordinary(&self, constant: Value) -> bool {
        let ty = self.b.type_of(constant);
        let lane = |index| {
            self.b.code().lane_bits(constant, index).map(|bits| eval::to_float(ty.scalar(), bits))
        };
        let is_narrow = self.b.precision.contains(Flags::MIN_PRECISION);
        let fits = |number: f64| {
            if is_narrow { MIN_FLOATS.contains(&number.abs()) } else { number.is_normal() }
        };
        (0..ty.lanes()).all(|index| lane(index).is_some_and(fits))
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        if let Some(product) = self.one_more_time(a, b).or_else(|| self.one_more_time(b, a)) {
            return product;
        }
        self.commutative(Op::FAdd, 0.0, a, b)
    }

    /// `value * constant + value` as one product.
    fn one_more_time(&mut self, product: Value, value: Value) -> Option<Value> {
        let inst = self.b.code()[product];
        if inst.op != Op::FMul || !(inst.flags() | self.b.precision).is_empty() {
            return None;
        }
        let factors = inst.as_binary();
        if factors.left != value || !self.is_constant(factors.right) {
            return None;
        }
        let factor = self.b.binary_float(Op::FAdd, factors.right, 1.0);
        Some(self.multiply(value, factor))
    }

    pub fn multiply(&mut self, a: Value, b: Value) -> Value {
        if let Some(product) = self.product_with_mask(a, b).or_else(|| self.product_with_mask(b, a))
        {
            return product;
        }
        if let Some(product) =
            self.product_of_some_lanes(a, b).or_else(|| self.product_of_some_lanes(b, a))
        {
            return product;
        }
        self.commutative(Op::FMul, 1.0, a, b)
    }

    /// A product with a vector such as `float4(0, 1, 0, 0)`, which only picks lanes.
    fn product_with_mask(&mut self, other: Value, mask: Value) -> Option<Value> {
        let Inst { op, ty, .. } = self.b.code()[mask];
        if op != Op::Compose
            || !self.is_constant(mask)
            || self.is_constant(other)
            || self.is_precise()
        {
            return None;
        }
        let mut lanes = self.parts(other);
        for (index, lane) in lanes.iter_mut().enumerate() {
            match self.b.code().lane_bits(mask, index)? {
                0 => *lane = self.b.lane(mask, index),
                bits if bits == eval::from_float(ty.scalar(), 1.0) => {}
                _ => return None,
            }
        }
        Some(self.b.compose(&lanes))
    }

    /// A product with a factor such as `float4(colour, 1)`, which then need not be put together.
    fn product_of_some_lanes(&mut self, other: Value, factor: Value) -> Option<Value> {
        let Inst { op, ty, .. } = self.b.code()[factor];
        if op != Op::Compose || self.is_constant(factor) || self.is_precise() {
            return None;
        }
        let one = Some(eval::from_float(ty.scalar(), 1.0));
        let is_scaled = |&lane: &usize| self.b.code().lane_bits(factor, lane) != one;
        let scaled: SmallVec<[usize; 4]> = (0..ty.lanes()).filter(is_scaled).collect();
        if scaled.len() == ty.lanes() {
            return None;
        }
        let [a, b] = [other, factor].map(|it| self.b.swizzle(it, scaled.iter().copied()));
        let product = self.multiply(a, b);
        let mut lanes = self.parts(other);
        for (index, lane) in scaled.into_iter().enumerate() {
            lanes[lane] = self.b.lane(product, index);
        }
        Some(self.b.compose(&lanes))
    }

    pub fn subtract(&mut self, a: Value, b: Value) -> Value {
        if self.is_constant(b) {
            let negated = self.b.unary(Op::FNeg, b);
            return self.add(a, negated);
        }
        if self.number_of(a) == Some(0.0) && !self.is_precise() {
            self.b.unary(Op::FNeg, b)
        } else {
            self.b.binary(Op::FSub, a, b)
        }
    }

    pub fn divide(&mut self, a: Value, b: Value) -> Value {
        if !self.is_precise()
            && self.is_constant(b)
            && !self.is_constant(a)
            && self.b.type_of(a).scalar() == Scalar::F32
        {
            let inverse = self.b.unary(Op::Reciprocal, b);
            if self.is_ordinary(inverse) {
                return self.multiply(a, inverse);
            }
        }
        self.b.binary(Op::FDiv, a, b)
    }

    pub fn scale(&mut self, a: Value, factor: f64) -> Value {
        let factor = self.float_like(a, factor);
        self.multiply(a, factor)
    }

    pub fn multiply_add(&mut self, a: Value, b: Value, addend: Value) -> Value {
        let product = self.multiply(a, b);
        self.add(product, addend)
    }

    pub fn negate(&mut self, value: Value) -> Value {
        self.b.unary(
            if self.b.type_of(value).scalar().is_float() { Op::FNeg } else { Op::INeg },
            value,
        )
    }

    /// FXC turns a comparison of floats round, which fails for NaN where the plain `!` would hold.
    /// The `!` of a loop's condition stays, as FXC cancels it against that of the loop's exit.
    pub fn not(&mut self, value: Value) -> Value {
        let test = self.b.code()[value];
        let may_turn = !self.is_precise() && !self.is_legacy() && !self.frame.is_in_loop_test;
        match test.op {
            Op::FLt if may_turn => self.b.apply(Op::FGe, test.flags(), test.as_binary().to_list()),
            Op::FGe if may_turn => self.b.apply(Op::FLt, test.flags(), test.as_binary().to_list()),
            _ => self.b.unary(Op::Not, value),
        }
    }

    /// FXC's remainder: the fraction of the quotient, times the divisor.
    pub fn remainder(&mut self, a: Value, b: Value) -> Value {
        let quotient = self.divide(a, b);
        let magnitude = self.b.unary(Op::FAbs, quotient);
        let opposite = self.b.unary(Op::FNeg, quotient);
        let fraction = self.b.apply(Op::Fract, Flags::GUARDED, [magnitude]);
        let is_positive = self.b.binary(Op::FGe, quotient, opposite);
        let negated = self.b.unary(Op::FNeg, fraction);
        let signed = self.b.select(is_positive, fraction, negated);
        self.multiply(signed, b)
    }

    /// `a & b`, with one constant for two masks in a row.
    fn masked(&mut self, a: Value, b: Value) -> Value {
        let inner = self.b.code()[a];
        if inner.op == Op::And && self.is_constant(b) && self.is_constant(inner.as_binary().right) {
            let both = self.b.binary(Op::And, inner.as_binary().right, b);
            return self.b.binary(Op::And, inner.as_binary().left, both);
        }
        self.b.binary(Op::And, a, b)
    }

    /// Compares integers. A thread's number, for one, is never past the size of its group.
    pub(super) fn order(&mut self, op: Op, [a, b]: [Value; 2]) -> Value {
        let test = self.b.binary(op, a, b);
        let has_limit = self.is_constant(a) != self.is_constant(b);
        if has_limit
            && self.b.type_of(test).lanes() == 1
            && let Some(holds) = Ranges::of(self.b).outcome(test)
        {
            return self.b.boolean(holds);
        }
        test
    }

    /// The type that operations on `base` are done in.
    pub fn working_base(&self, base: Base) -> Base {
        if self.is_legacy() && base != Base::Bool { Base::Float } else { base }
    }

    pub fn operate(&mut self, operator: Operator, base: Base, a: Value, b: Value) -> Result<Value> {
        let divides = matches!(operator, Operator::Divide | Operator::Remainder);
        if divides {
            self.warn_of_division(operator, base, a, b);
        }
        if divides && base.is_integer() {
            let is_zero = (0..self.b.type_of(b).lanes())
                .any(|lane| self.b.code().lane_bits(b, lane) == Some(0));
            require!(!is_zero, self.at, DivisionByZero, "integer divide by zero");
        }
        if self.is_legacy()
            && base.is_integer()
            && (divides || operator.is_bitwise() || base.is_unsigned())
        {
            return self.operate_on_whole_floats(operator, base, a, b);
        }
        let (op, flags, swaps) = operator.op(self.working_base(base));
        let power = self.b.code().splat_bits(b).filter(|bits| bits.is_power_of_two());
        Ok(match (op, power) {
            (Op::FAdd, _) => self.add(a, b),
            (Op::FSub, _) => self.subtract(a, b),
            (Op::FMul, _) => self.multiply(a, b),
            (Op::FDiv, _) => self.divide(a, b),
            // A pixel shader has one instruction for both.
            (Op::FGe, _)
                if self.is_legacy()
                    && self.profile.stage == dxshift_interface::Stage::Pixel
                    && !self.is_constant(a) =>
            {
                let is_less = self.b.apply(Op::FLt, flags, if swaps { [b, a] } else { [a, b] });
                self.b.unary(Op::Not, is_less)
            }
            (Op::FRem, _) => self.remainder(a, b),
            // Before Shader Model 3 there is no absolute value to test, and FXC tests the square.
            (Op::FEq | Op::FNe, _)
                if self.model() < 30
                    && self.profile.stage == dxshift_interface::Stage::Pixel
                    && base.is_float()
                    && !self.is_constant(b) =>
            {
                let difference = self.subtract(a, b);
                let square = self.b.binary(Op::FMul, difference, difference);
                let zero = self.float_like(a, 0.0);
                self.b.binary(if op == Op::FEq { Op::FGe } else { Op::FLt }, zero, square)
            }
            (Op::UDiv, Some(power)) => self.b.binary_bits(Op::UShr, a, power.ilog2().into()),
            (Op::URem, Some(power)) => self.b.binary_bits(Op::And, a, power - 1),
            (Op::ISub, _) if self.is_constant(b) => {
                let negated = self.b.unary(Op::INeg, b);
                self.b.binary(Op::IAdd, a, negated)
            }
            (Op::And, _) => self.masked(a, b),
            // In one order, `a + b` and `b + a` are one instruction.
            (Op::IAdd | Op::IMul, _) if a > b && !self.is_constant(a) && !self.is_constant(b) => {
                self.b.binary(op, b, a)
            }
            (Op::SLt | Op::SGe | Op::ULt | Op::UGe, _) => {
                self.order(op, if swaps { [b, a] } else { [a, b] })
            }
            _ => self.b.apply(op, flags, if swaps { [b, a] } else { [a, b] }),
        })
    }
}
