//! LLVM's own instructions.

use super::Lift;
use super::values::{Form, Lifted, Number, wrong_type};
use crate::model::{Binary, Cast, Operation, Predicate, Type as LlvmType, ValueId};
use crate::numbers::STATUS;
use dxshift_interface::{Result, bail, ensure};
use dxshift_ir::{Flags, Inst, Op, Scalar, Type, Value};

impl Lift<'_> {
    /// An instruction or constant expression that is not a call and not control flow.
    #[inline(never)]
    pub(super) fn compute(
        &mut self,
        operation: Operation,
        result: ValueId,
        operands: &[ValueId],
    ) -> Result<Lifted> {
        match (operation, operands) {
            (Operation::Binary(binary, flags), &[a, b]) => {
                self.binary(binary, flags, a, b).map(Lifted::from)
            }
            (Operation::ExtractValue, &[aggregate, member]) => {
                self.member(result, aggregate, member.0).map(Lifted::from)
            }
            (Operation::Compare(predicate, _), &[a, b]) => {
                self.compare(predicate, a, b).map(Lifted::from)
            }
            (Operation::Cast(cast), &[value]) => self.cast(cast, result, value),
            (Operation::Select, &[condition, a, b]) => self.select(condition, a, b),
            _ => self.access_memory(operation, result, operands),
        }
    }

    /// [`Flags::MIN_PRECISION`] if a float of this value's type needs only 16 bits.
    #[inline]
    pub(super) fn relaxed(&self, value: ValueId) -> Flags {
        if self.number_of(value).is_relaxed { Flags::MIN_PRECISION } else { Flags::empty() }
    }

    /// [`Flags::MIN_PRECISION`] if an integer of this value's type needs only 16 bits.
    ///
    /// The IR's integers have no sign, so nothing says how a narrow result is widened again. Only
    /// operations whose low bits follow from the low bits of their operands may take the flag, and
    /// only because [`cut_to_width`](Self::cut_to_width) then clears the others.
    #[inline]
    pub(super) fn relaxed_integer(&self, op: Op, value: ValueId) -> Flags {
        let is_relaxed = *self.module.type_of(value) == LlvmType::Integer(16)
            && !self.entry.is_native_16_bit
            && matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::IMad);
        if is_relaxed { Flags::MIN_PRECISION } else { Flags::empty() }
    }

    #[inline(always)]
    pub(super) fn binary(
        &mut self,
        binary: Binary,
        fast: u8,
        first: ValueId,
        second: ValueId,
    ) -> Result<Value> {
        let a = self.scalar(first)?;
        let ty = self.b.type_of(a);
        let b = self.typed(second, ty)?;
        if ty.scalar().is_float() {
            let op = float_operation(binary).ok_or_else(wrong_type)?;
            // `precise` in the source shows as the lack of fast-math flags.
            let mut flags = self.relaxed(first);
            flags.set(Flags::PRECISE, fast == 0);
            // LLVM 3.7 has no negation, and subtracts from negative zero.
            let left = &self.b.code()[a];
            // `&` in place of `&&` leaves one branch, which is seldom taken.
            if left.is_constant() & (op == Op::FSub) && left.bits() == 1 << (ty.scalar().bits() - 1)
            {
                return Ok(self.b.emit(Inst::new(Op::FNeg, ty, [b]).with_flags(flags)));
            }
            return Ok(self.b.emit_unique(Inst::new(op, ty, [a, b]).with_flags(flags)));
        }
        self.integer_binary(binary, a, b, first)
    }

    /// `first` is the source of `a`, and gives the width.
    #[inline(never)]
    fn integer_binary(
        &mut self,
        binary: Binary,
        a: Value,
        b: Value,
        first: ValueId,
    ) -> Result<Value> {
        let ty = self.b.type_of(a);
        let mut op = integer_operation(binary);
        if ty == Type::BOOL {
            op = match op {
                Op::And | Op::IMul => Op::And,
                Op::Or => Op::Or,
                Op::Xor | Op::IAdd | Op::ISub => Op::Xor,
                _ => return Err(wrong_type()),
            };
        }
        // LLVM leaves the edge cases open, but drivers give Direct3D's results and games rely on
        // them.
        let flags = if op.has_guard() { Flags::GUARDED } else { self.relaxed_integer(op, first) };
        let is_signed = matches!(op, Op::SDiv | Op::SRem | Op::SShr);
        // A 16-bit integer that is held in 32 bits still takes its count modulo 16.
        let is_short_shift =
            self.spare_bits(a, first) == 16 && matches!(op, Op::Shl | Op::UShr | Op::SShr);
        let b = if is_short_shift { self.b.binary_bits(Op::And, b, 15) } else { b };
        let operands = [self.with_sign(a, first, is_signed), self.with_sign(b, first, is_signed)];
        let value = self.b.emit(Inst::new(op, ty, operands).with_flags(flags));
        Ok(self.cut_to_width(value, first))
    }

    /// The bits that `value` has above the width of the integer `like`.
    #[inline]
    pub(super) fn spare_bits(&self, value: Value, like: ValueId) -> u32 {
        match self.number_of(like) {
            Number { spare_bits: 0, .. } => 0,
            // A file may claim any type for a call's result.
            Number { scalar, .. } if scalar != Some(self.b.type_of(value).scalar()) => 0,
            Number { spare_bits, .. } => spare_bits.into(),
        }
    }

    /// Clears the spare bits.
    #[inline(always)]
    pub(super) fn cut_to_width(&mut self, value: Value, like: ValueId) -> Value {
        match self.spare_bits(value, like) {
            0 => value,
            spare => self.clear_top(value, spare),
        }
    }

    #[cold]
    fn clear_top(&mut self, value: Value, bits: u32) -> Value {
        let mask = self.b.type_of(value).scalar().all_ones() >> bits;
        self.b.binary_bits(Op::And, value, mask)
    }

    /// Fills the spare bits with the sign, if `is_signed`.
    #[inline(always)]
    pub(super) fn with_sign(&mut self, value: Value, like: ValueId, is_signed: bool) -> Value {
        let spare = self.spare_bits(value, like);
        if spare == 0 || !is_signed { value } else { self.extend_sign(value, spare) }
    }

    #[cold]
    fn extend_sign(&mut self, value: Value, spare: u32) -> Value {
        let raised = self.b.binary_bits(Op::Shl, value, spare.into());
        self.b.binary_bits(Op::SShr, raised, spare.into())
    }

    fn test(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.b.binary(op, a, b)
    }

    fn compare(&mut self, predicate: Predicate, first: ValueId, b: ValueId) -> Result<Value> {
        let mut a = self.scalar(first)?;
        let ty = self.b.type_of(a);
        let mut b = self.typed(b, ty)?;
        if ty.scalar().is_float() != predicate.is_float() {
            return Err(wrong_type());
        }
        if ty == Type::BOOL && !matches!(predicate, Predicate::Eq | Predicate::Ne) {
            [a, b] = [a, b].map(|value| self.coerce(value, Scalar::I32, true));
        }
        [a, b] = [a, b].map(|value| self.with_sign(value, first, predicate.is_signed()));
        self.b.precision = self.relaxed(first);
        let holds = self.holds(predicate, a, b);
        self.b.precision = Flags::empty();
        Ok(holds)
    }

    fn holds(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        match predicate {
            Predicate::Eq => self.test(Op::IEq, a, b),
            Predicate::Ne => self.test(Op::INe, a, b),
            Predicate::Ugt => self.test(Op::ULt, b, a),
            Predicate::Uge => self.test(Op::UGe, a, b),
            Predicate::Ult => self.test(Op::ULt, a, b),
            Predicate::Ule => self.test(Op::UGe, b, a),
            Predicate::Sgt => self.test(Op::SLt, b, a),
            Predicate::Sge => self.test(Op::SGe, a, b),
            Predicate::Slt => self.test(Op::SLt, a, b),
            Predicate::Sle => self.test(Op::SGe, b, a),
            Predicate::FUne => self.test(Op::FNe, a, b),
            Predicate::FOeq => self.test(Op::FEq, a, b),
            Predicate::FOgt => self.test(Op::FLt, b, a),
            Predicate::FOge => self.test(Op::FGe, a, b),
            Predicate::FOlt => self.test(Op::FLt, a, b),
            Predicate::FOle => self.test(Op::FGe, b, a),
            Predicate::FOne => self.less_or(Predicate::FOgt, a, b),
            Predicate::FOrd => self.less_or(Predicate::FOge, a, b),
            Predicate::False => self.b.boolean(false),
            // One that holds for NaN is the opposite of one that does not.
            Predicate::FUno => self.opposite(Predicate::FOrd, a, b),
            Predicate::FUeq => self.opposite(Predicate::FOne, a, b),
            Predicate::FUgt => self.opposite(Predicate::FOle, a, b),
            Predicate::FUge => self.opposite(Predicate::FOlt, a, b),
            Predicate::FUlt => self.opposite(Predicate::FOge, a, b),
            Predicate::FUle => self.opposite(Predicate::FOgt, a, b),
            Predicate::True => self.opposite(Predicate::False, a, b),
        }
    }

    fn less_or(&mut self, other: Predicate, a: Value, b: Value) -> Value {
        let less = self.test(Op::FLt, a, b);
        let other = self.holds(other, a, b);
        self.b.emit(Inst::new(Op::Or, Type::BOOL, [less, other]))
    }

    fn opposite(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        let holds = self.holds(predicate, a, b);
        self.b.emit(Inst::new(Op::Not, Type::BOOL, [holds]))
    }

    fn cast(&mut self, cast: Cast, result: ValueId, operand: ValueId) -> Result<Lifted> {
        // A pointer is an index into its object, whatever type it claims to point to.
        if matches!(self.module.type_of(result), LlvmType::Pointer(..)) {
            let pointer = self.lifted(operand)?;
            return if matches!(pointer.form, Form::Pointer(_)) {
                Ok(pointer)
            } else {
                Err(wrong_type())
            };
        }
        let mut value = self.scalar(operand)?;
        let to = self.result_scalar(result)?;
        let from = self.b.type_of(value).scalar();
        let is_signed = matches!(cast, Cast::SExt | Cast::FpToSi | Cast::SiToFp);
        let convert = |lift: &mut Self, op, flags, value, to: Scalar| {
            lift.b.emit(Inst::new(op, to.times(1), [value]).with_flags(flags))
        };
        value = self.with_sign(value, operand, is_signed);
        let converted = match (cast, from.is_float(), to.is_float()) {
            (Cast::Trunc, false, false) if to == Scalar::Bool && from != to => {
                let lowest = self.b.binary_bits(Op::And, value, 1);
                self.coerce(lowest, to, false)
            }
            (Cast::Trunc | Cast::ZExt | Cast::SExt, false, false)
            | (Cast::FpTrunc | Cast::FpExt, true, true) => self.coerce(value, to, is_signed),
            (Cast::FpToUi | Cast::FpToSi, true, false) => {
                // A half cannot hold the limits that the guard compares with.
                if from == Scalar::F16 {
                    value = self.coerce(value, Scalar::F32, false);
                }
                let op = if is_signed { Op::FloatToSint } else { Op::FloatToUint };
                let integer = convert(self, op, Flags::GUARDED, value, to.as_integer());
                self.coerce(integer, to, is_signed)
            }
            (Cast::SiToFp, true, true) if *self.module.type_of(operand) == LlvmType::Float(128) => {
                self.coerce(value, to, false)
            }
            (Cast::UiToFp | Cast::SiToFp, false, true) if from == Scalar::Bool => {
                let [set, clear] = [if is_signed { -1.0 } else { 1.0 }, 0.0]
                    .map(|it| self.b.float(to.times(1), it));
                self.b.select(value, set, clear)
            }
            (Cast::UiToFp | Cast::SiToFp, false, true) => {
                let op = if is_signed { Op::SintToFloat } else { Op::UintToFloat };
                // The flag would also narrow the operand, which must therefore have no more bits.
                let is_short = *self.module.type_of(operand) == LlvmType::Integer(16);
                let flags = if is_short { self.relaxed(result) } else { Flags::empty() };
                convert(self, op, flags, value, to)
            }
            (Cast::Bitcast, ..) => self.same_bits(value, operand, result)?,
            _ => return Err(wrong_type()),
        };
        Ok(self.cut_to_width(converted, result).into())
    }

    /// The same bits as another type. A half of minimum precision is held as a float.
    pub(super) fn same_bits(
        &mut self,
        value: Value,
        operand: ValueId,
        result: ValueId,
    ) -> Result<Value> {
        let from = self.b.type_of(value).scalar();
        let to = self.result_scalar(result)?;
        let [from_half, to_half] = [operand, result].map(|it| !self.relaxed(it).is_empty());
        Ok(match (from, to) {
            (Scalar::F32, Scalar::I32) if from_half => {
                self.b.convert(Op::PackHalf, Flags::empty(), value, to)
            }
            (Scalar::I32, Scalar::F32) if to_half => {
                self.b.convert(Op::UnpackHalf, Flags::empty(), value, to)
            }
            _ if from.bits() == to.bits() => self.b.bitcast(value, to.times(1)),
            _ => return Err(wrong_type()),
        })
    }

    fn select(&mut self, condition: ValueId, a: ValueId, b: ValueId) -> Result<Lifted> {
        let condition = self.typed(condition, Type::BOOL)?;
        let flags = self.relaxed(a);
        let a = self.lifted(a)?;
        let b = self.lifted(b)?;
        if a.form != b.form || matches!(a.form, Form::Lanes | Form::Row | Form::Unset) {
            bail!(Unsupported, "a select chooses between structs, or different objects");
        }
        let ty = self.b.type_of(a.value);
        ensure!(ty == self.b.type_of(b.value), Invalid, "a select's operands differ in type");
        Ok(Lifted::new(
            a.form,
            self.b.emit(Inst::new(Op::Select, ty, [condition, a.value, b.value]).with_flags(flags)),
        ))
    }

    #[inline(always)]
    pub(super) fn member(
        &mut self,
        result: ValueId,
        aggregate: ValueId,
        member: u32,
    ) -> Result<Value> {
        let Lifted { form, value, flag } = self.lifted(aggregate)?;
        let to = self.result_scalar(result)?;
        let lanes = self.b.type_of(value).lanes();
        let index = member as usize;
        let lane = match form {
            // A row is lifted as four words, also where it has two wide members or eight narrow
            // ones.
            Form::Row if to.bits() == 64 && index < 2 => {
                let halves = self.b.swizzle(value, [2 * index, 2 * index + 1]);
                return Ok(self.b.bitcast(halves, to.times(1)));
            }
            Form::Row if to.bits() == 16 && self.entry.is_native_16_bit && index < 8 => {
                let word = self.b.extract(value, index / 2);
                let halves = self.b.bitcast(word, to.times(2));
                return Ok(self.b.extract(halves, index % 2));
            }
            Form::Lanes if flag.is_some() && (member == STATUS || to == Scalar::Bool) => flag,
            // A comparison has one lane, which stands for all.
            Form::Lanes | Form::Row if member < STATUS => {
                self.b.extract(value, index.min(lanes - 1))
            }
            _ => return Err(wrong_type()),
        };
        let member = self.coerce(lane, to, false);
        Ok(self.cut_to_width(member, result))
    }
}

/// A `match` that only maps constants becomes a table, and so costs no branch.
#[inline]
const fn float_operation(binary: Binary) -> Option<Op> {
    match binary {
        Binary::Add => Some(Op::FAdd),
        Binary::Sub => Some(Op::FSub),
        Binary::Mul => Some(Op::FMul),
        Binary::SDiv => Some(Op::FDiv),
        Binary::SRem => Some(Op::FRem),
        _ => None,
    }
}

#[inline]
const fn integer_operation(binary: Binary) -> Op {
    match binary {
        Binary::Add => Op::IAdd,
        Binary::Sub => Op::ISub,
        Binary::Mul => Op::IMul,
        Binary::UDiv => Op::UDiv,
        Binary::SDiv => Op::SDiv,
        Binary::URem => Op::URem,
        Binary::SRem => Op::SRem,
        Binary::Shl => Op::Shl,
        Binary::LShr => Op::UShr,
        Binary::AShr => Op::SShr,
        Binary::And => Op::And,
        Binary::Or => Op::Or,
        Binary::Xor => Op::Xor,
    }
}
