//! The `dx.op` operations that only compute.

use super::Lift;
use super::values::{Form, Lifted, wrong_type};
use crate::model::ValueId;
use crate::opcode::Opcode;
use dxshift_interface::{Result, bail};
use dxshift_ir::{Fineness, Flags, Inst, Op, Scalar, Shape, Type, Value, eval};

const BARE: Flags = Flags::empty();

impl Lift<'_> {
    /// An operation that the IR has as it is.
    #[inline(always)]
    pub(super) fn plain_operation(&mut self, op: Op, index: u32, result: ValueId) -> Result<Value> {
        let first = self.argument(0)?;
        let ty = self.b.type_of(first);
        let (count, result_type) = match op.shape() {
            Shape::Float(count) if ty.scalar().is_float() => (count, ty),
            Shape::FloatTest(count) if ty.scalar().is_float() => (count, Type::BOOL),
            Shape::Integer(count) if ty.scalar().is_integer() => {
                let value = self.integer_operation(op, first, count.into())?;
                return Ok(self.cut_result(value, result));
            }
            _ => return Err(wrong_type()),
        };
        // An operation on floats has at most three operands.
        let second = if count > 1 { self.argument_as(1, ty)? } else { Value::NONE };
        let third = if count > 2 { self.argument_as(2, ty)? } else { Value::NONE };
        let mut flags = self.relaxed(self.arguments[0]);
        flags.set(Flags::GUARDED, op.has_guard());
        if op == Op::FMad {
            flags |= self.precision(index);
        }
        let operands = [first, second, third, Value::NONE];
        let inst = Inst::from_array(op, result_type, operands, count.into());
        Ok(self.b.emit_unique(inst.with_flags(flags)))
    }

    #[inline(never)]
    fn integer_operation(&mut self, op: Op, first: Value, count: usize) -> Result<Value> {
        let ty = self.b.type_of(first);
        let like = self.arguments[0];
        if count == 1 && (ty != Type::I32 || self.spare_bits(first, like) != 0) {
            return Ok(self.bits(op, first));
        }
        let mut operands = [Value::NONE; 4];
        for (position, operand) in operands[..count].iter_mut().enumerate() {
            *operand = self.argument_as(position, ty)?;
        }
        for operand in &mut operands[..count] {
            *operand = self.with_sign(*operand, like, matches!(op, Op::SMin | Op::SMax));
        }
        let flags = if op.has_guard() { Flags::GUARDED } else { self.relaxed_integer(op, like) };
        Ok(self.b.emit_unique(Inst::from_array(op, ty, operands, count).with_flags(flags)))
    }

    /// Counts, searches or reverses 16 or 64 bits with operations on 32, which is all that most
    /// targets have.
    fn bits(&mut self, op: Op, mut value: Value) -> Value {
        let ty = self.b.type_of(value);
        // A negative number is inverted, so that the first bit which differs from the sign is set.
        let op = if op == Op::LeadingSignedBit {
            value = self.with_sign(value, self.arguments[0], true);
            let sign = self.b.binary_bits(Op::SShr, value, u64::from(ty.scalar().bits() - 1));
            value = self.b.binary(Op::Xor, value, sign);
            Op::LeadingBit
        } else {
            op
        };
        if ty.scalar() != Scalar::I64 {
            let word = self.coerce(value, Scalar::I32, false);
            let from_top = matches!(op, Op::LeadingBit | Op::ReverseBits);
            let word = self.b.binary_bits(Op::Shl, word, if from_top { 16 } else { 0 });
            let result = self.b.unary(op, word);
            return if op == Op::ReverseBits {
                self.coerce(result, ty.scalar(), false)
            } else {
                result
            };
        }
        let halves = self.b.bitcast(value, Scalar::I32.times(2));
        let results = self.b.unary(op, halves);
        let [low, high] = [0, 1].map(|lane| self.b.extract(results, lane));
        match op {
            Op::CountBits => self.b.binary(Op::IAdd, low, high),
            Op::ReverseBits => {
                let swapped = self.b.concatenate(&[high, low]);
                self.b.bitcast(swapped, ty)
            }
            _ => {
                // A search that finds nothing gives all ones, which loses against any find.
                let (near, far) = if op == Op::LowestBit { (low, high) } else { (high, low) };
                let far = self.b.binary_bits(Op::Or, far, 32);
                self.b.binary(Op::UMin, near, far)
            }
        }
    }

    fn float_argument(&mut self, position: usize) -> Result<Value> {
        let value = self.argument(position)?;
        if self.b.type_of(value).scalar().is_float() { Ok(value) } else { Err(wrong_type()) }
    }

    fn integers<const N: usize>(&mut self) -> Result<[Value; N]> {
        let mut values = [Value::NONE; N];
        for (position, value) in values.iter_mut().enumerate() {
            *value = self.integer(position)?;
        }
        Ok(values)
    }

    pub(super) fn intrinsic(
        &mut self,
        opcode: Opcode,
        index: u32,
        result: ValueId,
    ) -> Result<Lifted> {
        use Opcode::*;
        let pair = Scalar::I32.times(2);
        Ok(Lifted::from(match opcode {
            Dot2 | Dot3 | Dot4 => {
                let first = self.float_argument(0)?;
                let lanes = match opcode {
                    Dot2 => 2,
                    Dot3 => 3,
                    _ => 4,
                };
                let ty = self.b.type_of(first).scalar().times(lanes);
                let operands = [self.vector(0, ty)?, self.vector(lanes, ty)?];
                let flags = self.precision(index) | self.relaxed(self.arguments[0]);
                self.b.apply(Op::Dot, flags, operands)
            }
            IsFinite | IsNormal => {
                let value = self.float_argument(0)?;
                self.classify(value, opcode == IsNormal)
            }
            DerivCoarseX | DerivCoarseY | DerivFineX | DerivFineY => {
                let (op, fineness) = match opcode {
                    DerivCoarseX => (Op::DerivativeX, Fineness::Coarse),
                    DerivCoarseY => (Op::DerivativeY, Fineness::Coarse),
                    DerivFineX => (Op::DerivativeX, Fineness::Fine),
                    _ => (Op::DerivativeY, Fineness::Fine),
                };
                let value = self.float_argument(0)?;
                let wide = self.coerce(value, Scalar::F32, false);
                let inst = Inst::new(op, Type::F32, [wide]).with_fineness(fineness);
                let derivative = self.b.emit(inst.with_flags(self.relaxed(self.arguments[0])));
                self.coerce(derivative, self.b.type_of(value).scalar(), false)
            }
            Ibfe | Ubfe => {
                let [width, offset, value] = self.integers()?;
                let op = if opcode == Ibfe { Op::SExtractBits } else { Op::UExtractBits };
                self.b.apply(op, BARE, [value, offset, width])
            }
            Bfi => {
                let [width, offset, field, base] = self.integers()?;
                self.b.apply(Op::InsertBits, BARE, [base, field, offset, width])
            }
            IMul | UMul | UDiv => {
                let ops = match opcode {
                    IMul => [Op::SMulHigh, Op::IMul],
                    UMul => [Op::UMulHigh, Op::IMul],
                    _ => [Op::UDiv, Op::URem],
                };
                let operands = self.integers::<2>()?;
                let flags = if opcode == UDiv { Flags::GUARDED } else { BARE };
                let results = ops.map(|op| self.b.apply(op, flags, operands));
                return Ok(Lifted::new(Form::Lanes, self.b.concatenate(&results)));
            }
            UAddc | USubb => {
                let [a, b] = self.integers()?;
                let value = self.b.binary(if opcode == UAddc { Op::IAdd } else { Op::ISub }, a, b);
                // A sum that carried is below its operands. A difference borrows if `a` is below
                // `b`.
                let flag = self.b.binary(Op::ULt, if opcode == UAddc { value } else { a }, b);
                return Ok(Lifted { form: Form::Lanes, value, flag });
            }
            MakeDouble => {
                let halves = self.vector(0, pair)?;
                self.b.bitcast(halves, Scalar::F64.times(1))
            }
            SplitDouble => {
                let value = self.argument_as(0, Scalar::F64.times(1))?;
                return Ok(Lifted::new(Form::Lanes, self.b.bitcast(value, pair)));
            }
            CycleCounterLegacy => {
                return Ok(Lifted::new(Form::Lanes, self.b.emit(Inst::new(Op::Clock, pair, []))));
            }
            BitcastI16toF16 | BitcastF16toI16 | BitcastI32toF32 | BitcastF32toI32
            | BitcastI64toF64 | BitcastF64toI64 => {
                let value = self.argument(0)?;
                self.same_bits(value, self.arguments[0], result)?
            }
            LegacyF32ToF16 => self.converted(Op::PackHalf, Scalar::F32, Scalar::I32)?,
            LegacyF16ToF32 => self.converted(Op::UnpackHalf, Scalar::I32, Scalar::F32)?,
            LegacyDoubleToFloat => self.converted(Op::FloatResize, Scalar::F64, Scalar::F32)?,
            LegacyDoubleToSInt32 => self.converted(Op::FloatToSint, Scalar::F64, Scalar::I32)?,
            LegacyDoubleToUInt32 => self.converted(Op::FloatToUint, Scalar::F64, Scalar::I32)?,
            Dot2AddHalf => {
                let sum = self.argument_as(0, Type::F32)?;
                let first = self.float_argument(1)?;
                let ty = self.b.type_of(first).scalar().times(2);
                let [a, b] = [self.vector(1, ty)?, self.vector(3, ty)?]
                    .map(|it| self.coerce(it, Scalar::F32, false));
                let product = self.b.binary(Op::Dot, a, b);
                self.b.binary(Op::FAdd, sum, product)
            }
            Dot4AddI8Packed | Dot4AddU8Packed => {
                let [sum, a, b] = self.integers()?;
                let [a, b] = [a, b].map(|word| self.unpack_bytes(word, opcode == Dot4AddI8Packed));
                let products = self.b.binary(Op::IMul, a, b);
                self.fold_lanes(Op::IAdd, sum, products)
            }
            Unpack4x8 => {
                let word = self.integer(1)?;
                let is_signed = self.immediate(0)? == 1;
                return Ok(Lifted::new(Form::Lanes, self.unpack_bytes(word, is_signed)));
            }
            Pack4x8 => self.pack_bytes()?,
            _ => bail!(Unsupported, "the operation {} cannot be translated", opcode.name()),
        }))
    }

    fn converted(&mut self, op: Op, from: Scalar, to: Scalar) -> Result<Value> {
        let value = self.argument_as(0, from.times(1))?;
        Ok(self.b.convert(op, if op.has_guard() { Flags::GUARDED } else { BARE }, value, to))
    }

    /// Works on the bits, which a flushed denormal cannot disturb.
    fn classify(&mut self, value: Value, must_be_normal: bool) -> Value {
        let scalar = self.b.type_of(value).scalar();
        let exponent_bits = eval::from_float(scalar, f64::INFINITY);
        let bits = self.b.reinterpret(value, scalar.as_integer());
        let exponent = self.b.binary_bits(Op::And, bits, exponent_bits);
        let is_finite = self.b.binary_bits(Op::INe, exponent, exponent_bits);
        if !must_be_normal {
            return is_finite;
        }
        let is_large = self.b.binary_bits(Op::INe, exponent, 0);
        self.b.binary(Op::And, is_finite, is_large)
    }

    fn fold_lanes(&mut self, op: Op, first: Value, vector: Value) -> Value {
        let mut total = first;
        for lane in 0..4 {
            let lane = self.b.extract(vector, lane);
            total = self.b.binary(op, total, lane);
        }
        total
    }

    fn unpack_bytes(&mut self, word: Value, is_signed: bool) -> Value {
        let words = self.b.broadcast(word, 4);
        let counts = self.b.constants(Scalar::I32, &[24, 16, 8, 0]);
        let raised = self.b.binary(Op::Shl, words, counts);
        self.b.binary_bits(if is_signed { Op::SShr } else { Op::UShr }, raised, 24)
    }

    fn pack_bytes(&mut self) -> Result<Value> {
        let first = self.argument(1)?;
        let lanes = self.vector(1, self.b.type_of(first).scalar().times(4))?;
        let mut lanes = self.coerce(lanes, Scalar::I32, true);
        // The modes are to truncate, to clamp as unsigned and to clamp as signed.
        if let mode @ 1.. = self.immediate(0)? {
            let [least, most] = if mode == 1 { [0, 255] } else { [-128_i64, 127] };
            lanes = self.b.binary_bits(Op::SMax, lanes, least as u64);
            lanes = self.b.binary_bits(Op::SMin, lanes, most as u64);
        }
        let bytes = self.b.binary_bits(Op::And, lanes, 0xff);
        let counts = self.b.constants(Scalar::I32, &[0, 8, 16, 24]);
        let placed = self.b.binary(Op::Shl, bytes, counts);
        let zero = self.b.uint(0);
        Ok(self.fold_lanes(Op::Or, zero, placed))
    }
}
