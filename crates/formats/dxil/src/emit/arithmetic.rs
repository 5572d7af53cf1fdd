//! Operations on values, one lane at a time.

use super::assembly::{F16, F32, F64, I1, I16, I32, VOID, is_float, is_narrower, type_of};
use super::flags::Flags as ShaderFlags;
use super::{Emit, narrowing, unsupported};
use crate::model::{Binary, Cast, FAST, Operation, Predicate, TypeId, ValueId};
use crate::opcode::Opcode;
use dxshift_interface::{Result, lanes_of};
use dxshift_ir::{Flags, Inst, Op, Scalar, Shape, Value, eval};
use smallvec::SmallVec;

/// The magnitudes of the normal 16-bit floats.
const HALF_RANGE: std::ops::RangeInclusive<f32> = 6.2e-5..=65504.0;

/// The one instruction that an operation is.
#[derive(Clone, Copy)]
enum Form {
    Binary(Binary),
    Compare(Predicate),
    Cast(Cast),
    Call(Opcode),
    /// A call that takes the operands last to first.
    Reversed(Opcode),
    Other,
}

/// [`form_of`] as a table, which is faster than its `match`.
static FORMS: [Form; Op::ALL.len()] = {
    let mut forms = [Form::Other; Op::ALL.len()];
    let mut index = 0;
    while index < forms.len() {
        forms[index] = form_of(Op::ALL[index]);
        index += 1;
    }
    forms
};

const fn form_of(op: Op) -> Form {
    match op {
        Op::FAdd | Op::IAdd => Form::Binary(Binary::Add),
        Op::FSub | Op::ISub => Form::Binary(Binary::Sub),
        Op::FMul | Op::IMul => Form::Binary(Binary::Mul),
        Op::FDiv | Op::SDiv => Form::Binary(Binary::SDiv),
        Op::FRem | Op::SRem => Form::Binary(Binary::SRem),
        Op::UDiv => Form::Binary(Binary::UDiv),
        Op::URem => Form::Binary(Binary::URem),
        Op::Shl => Form::Binary(Binary::Shl),
        Op::UShr => Form::Binary(Binary::LShr),
        Op::SShr => Form::Binary(Binary::AShr),
        Op::And => Form::Binary(Binary::And),
        Op::Or => Form::Binary(Binary::Or),
        Op::Xor => Form::Binary(Binary::Xor),
        Op::FEq => Form::Compare(Predicate::FOeq),
        Op::FNe => Form::Compare(Predicate::FUne),
        Op::FLt => Form::Compare(Predicate::FOlt),
        Op::FGe => Form::Compare(Predicate::FOge),
        Op::IEq => Form::Compare(Predicate::Eq),
        Op::INe => Form::Compare(Predicate::Ne),
        Op::ULt => Form::Compare(Predicate::Ult),
        Op::UGe => Form::Compare(Predicate::Uge),
        Op::SLt => Form::Compare(Predicate::Slt),
        Op::SGe => Form::Compare(Predicate::Sge),
        Op::Mask => Form::Cast(Cast::SExt),
        Op::FloatToSint => Form::Cast(Cast::FpToSi),
        Op::FloatToUint => Form::Cast(Cast::FpToUi),
        Op::SintToFloat => Form::Cast(Cast::SiToFp),
        Op::UintToFloat => Form::Cast(Cast::UiToFp),
        Op::UExtractBits => Form::Reversed(Opcode::Ubfe),
        Op::SExtractBits => Form::Reversed(Opcode::Ibfe),
        Op::InsertBits => Form::Reversed(Opcode::Bfi),
        _ => {
            // The table of opcodes has the rest. A `const fn` has neither iterators nor `==` on
            // enums.
            let mut rest = Opcode::ALL;
            while let [opcode, others @ ..] = rest {
                if matches!(opcode.op(), Some(same) if same as u8 == op as u8) {
                    return Form::Call(*opcode);
                }
                rest = others;
            }
            Form::Other
        }
    }
}

impl Emit<'_> {
    pub(super) fn binary(&mut self, binary: Binary, a: ValueId, b: ValueId) -> ValueId {
        let ty = self.out.module[a].ty;
        self.out.push(Operation::Binary(binary, 0), ty, &[a, b])
    }

    /// An integer operation with a constant, folded where that is plain.
    pub(super) fn with_constant(&mut self, binary: Binary, a: ValueId, bits: u64) -> ValueId {
        let ty = self.out.module[a].ty;
        match (binary, self.out.module.bits(a), bits) {
            (Binary::Add | Binary::Shl | Binary::LShr, _, 0) | (Binary::Mul, _, 1) => a,
            (Binary::Add, Some(known), _) if ty == I32 => self.out.int((known + bits) as u32),
            (Binary::Mul, Some(known), _) if ty == I32 => self.out.int((known * bits) as u32),
            _ => {
                let b = self.out.constant(ty, bits);
                self.binary(binary, a, b)
            }
        }
    }

    pub(super) fn cast(&mut self, cast: Cast, value: ValueId, to: TypeId) -> ValueId {
        let from = self.out.module[value].ty;
        self.out.note_type(from);
        if from == to { value } else { self.out.push(Operation::Cast(cast), to, &[value]) }
    }

    pub(super) fn is_not_zero(&mut self, word: ValueId) -> ValueId {
        let zero = self.out.int(0);
        self.out.push(Operation::Compare(Predicate::Ne, 0), I1, &[word, zero])
    }

    /// A 32-bit float as a minimum-precision one.
    pub(super) fn narrow(&mut self, value: ValueId) -> ValueId {
        if let Some(half) = narrowing::widened_half(&self.out.module, value) {
            return half;
        }
        match self.out.module.bits(value) {
            Some(bits) => self.out.constant(F16, narrowing::half_bits(bits)),
            None => self.cast(Cast::FpTrunc, value, F16),
        }
    }

    /// Whether an instruction may give DXIL's minimum-precision floats.
    #[inline]
    pub(super) fn may_give_halves(&self, inst: &Inst) -> bool {
        inst.flags() & Flags::PRECISION == Flags::MIN_PRECISION
            && inst.ty.scalar() == Scalar::F32
            && !self.survey.has_native_16_bit
    }

    /// Whether it may also take them. A constant that they cannot hold rules that out.
    #[inline]
    pub(super) fn may_compute_in_halves(&self, inst: &Inst) -> bool {
        let fits = |&operand: &Value| {
            (0..self.function[operand].ty.lanes())
                .filter_map(|lane| self.function.lane_bits(operand, lane))
                .map(|bits| f32::from_bits(bits as u32).abs())
                .all(|magnitude| magnitude == 0.0 || HALF_RANGE.contains(&magnitude))
        };
        self.may_give_halves(inst) && self.function.operands(inst).iter().all(fits)
    }

    fn is_narrowed(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::SintToFloat | Op::UintToFloat => self.may_give_halves(inst),
            op => self.may_compute_in_halves(inst) && matches!(op.shape(), Shape::Float(_)),
        }
    }

    #[inline]
    pub(super) fn lanewise(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let operands = self.function.operands(inst);
        let is_narrowed = self.is_narrowed(inst);
        // A lane with the same operands as the one before shares its result.
        let mut previous = [ValueId::NONE; 4];
        let mut result = ValueId::NONE;
        for lane in lanes_of(self.used[value.index()]) {
            let mut scalars = [ValueId::NONE; 4];
            for (scalar, &operand) in scalars.iter_mut().zip(operands) {
                *scalar = self.lane(operand, lane);
            }
            if scalars != previous {
                previous = scalars;
                let scalars = &mut scalars[..operands.len()];
                result = if is_narrowed {
                    self.narrowed_scalar(inst, scalars)?
                } else {
                    self.scalar(inst, type_of(inst.ty.scalar()), scalars)?
                };
            }
            self.lanes[value.index()][lane] = result;
        }
        Ok(())
    }

    /// Computes one lane with minimum precision, and widens the result again.
    fn narrowed_scalar(&mut self, inst: &Inst, operands: &mut [ValueId]) -> Result<ValueId> {
        for operand in operands.iter_mut() {
            if self.out.module[*operand].ty == F32 {
                *operand = self.narrow(*operand);
            }
        }
        let narrow = self.scalar(inst, F16, operands)?;
        Ok(self.cast(Cast::FpExt, narrow, F32))
    }

    pub(super) fn float_call(
        &mut self,
        inst: &Inst,
        opcode: Opcode,
        overload: TypeId,
        result: TypeId,
        arguments: &[ValueId],
    ) -> ValueId {
        let called = self.out.call(opcode, overload, result, arguments);
        if inst.flags().contains(Flags::PRECISE) && is_float(overload) {
            self.out.mark_precise();
        }
        called
    }

    #[inline]
    fn scalar(&mut self, inst: &Inst, ty: TypeId, operands: &[ValueId]) -> Result<ValueId> {
        let first = operands[0];
        let from = self.out.module[operands[0]].ty;
        let fast = if is_float(from) && !inst.flags().contains(Flags::PRECISE) { FAST } else { 0 };
        if from == F64 || ty == F64 {
            let is_extended = matches!(
                inst.op,
                Op::FDiv
                    | Op::Reciprocal
                    | Op::Fma
                    | Op::FloatToSint
                    | Op::FloatToUint
                    | Op::SintToFloat
                    | Op::UintToFloat
            );
            self.flags |= ShaderFlags::DOUBLES;
            if is_extended {
                self.flags |= ShaderFlags::DOUBLE_EXTENSIONS;
            }
        }
        Ok(match FORMS[inst.op as usize] {
            // The validator refuses a division by a literal zero, whose result may be anything.
            Form::Binary(Binary::UDiv | Binary::URem | Binary::SDiv | Binary::SRem)
                if !is_float(ty) && self.out.module.bits(operands[1]) == Some(0) =>
            {
                first
            }
            Form::Binary(binary) => {
                let result = self.out.push(Operation::Binary(binary, fast), ty, operands);
                let wraps = matches!(inst.op, Op::IAdd | Op::ISub | Op::IMul);
                if inst.flags().contains(Flags::MIN_PRECISION) && wraps && ty == I32 {
                    self.short_integers.push(result);
                }
                result
            }
            Form::Compare(predicate) => {
                self.out.note_type(from);
                self.out.push(Operation::Compare(predicate, fast), I1, operands)
            }
            Form::Cast(cast) => self.cast(cast, first, ty),
            Form::Reversed(opcode) if ty == I32 => {
                let mut reversed = SmallVec::<[ValueId; 4]>::from_slice(operands);
                reversed.reverse();
                self.out.call(opcode, ty, ty, &reversed)
            }
            Form::Call(opcode) => self.intrinsic(inst, opcode, ty, operands)?,
            _ => self.several(inst, ty, operands, fast)?,
        })
    }

    fn intrinsic(
        &mut self,
        inst: &Inst,
        opcode: Opcode,
        ty: TypeId,
        operands: &[ValueId],
    ) -> Result<ValueId> {
        let from = self.out.module[operands[0]].ty;
        Ok(match opcode {
            // DXIL has `Fma` only for doubles.
            Opcode::Fma if ty != F64 => self.float_call(inst, Opcode::FMad, ty, ty, operands),
            Opcode::Countbits | Opcode::FirstbitLo | Opcode::FirstbitHi | Opcode::FirstbitSHi => {
                // These give 32 bits for any width. The sign keeps the all ones of a failed search.
                let count = self.out.call(opcode, from, I32, operands);
                self.cast(if ty == I16 { Cast::Trunc } else { Cast::SExt }, count, ty)
            }
            Opcode::IsNaN if from == F64 => {
                self.out.push(Operation::Compare(Predicate::FUno, 0), I1, &[operands[0]; 2])
            }
            _ if from == F64
                && !matches!(
                    inst.op,
                    Op::FAbs | Op::Saturate | Op::FMin | Op::FMax | Op::FMad | Op::Fma
                ) =>
            {
                return Err(unsupported(inst));
            }
            _ => self.float_call(inst, opcode, from, ty, operands),
        })
    }

    fn several(
        &mut self,
        inst: &Inst,
        ty: TypeId,
        operands: &[ValueId],
        fast: u8,
    ) -> Result<ValueId> {
        let first = operands[0];
        let from = self.out.module[operands[0]].ty;
        let out = &mut *self.out;
        let scalar = if ty == F16 { Scalar::F16 } else { inst.ty.scalar() };
        let mut with_left = |binary: Binary, bits: u64| {
            let left = out.constant(ty, bits);
            out.push(Operation::Binary(binary, fast), ty, &[left, first])
        };
        Ok(match inst.op {
            // LLVM 3.7 has no negation, and subtracts from negative zero.
            Op::FNeg => with_left(Binary::Sub, eval::from_float(scalar, -0.0)),
            Op::Reciprocal => with_left(Binary::SDiv, eval::from_float(scalar, 1.0)),
            Op::INeg => with_left(Binary::Sub, 0),
            Op::Not => self.with_constant(Binary::Xor, first, scalar.all_ones()),
            Op::Select => out.push(Operation::Select, ty, operands),
            Op::FloatResize => self.cast(
                if is_narrower(ty, from) { Cast::FpTrunc } else { Cast::FpExt },
                first,
                ty,
            ),
            Op::SintResize | Op::UintResize if is_narrower(ty, from) => {
                self.cast(Cast::Trunc, first, ty)
            }
            Op::SintResize => self.cast(Cast::SExt, first, ty),
            Op::UintResize => self.cast(Cast::ZExt, first, ty),
            Op::PackHalf => out.call(Opcode::LegacyF32ToF16, VOID, I32, operands),
            Op::UnpackHalf => out.call(Opcode::LegacyF16ToF32, VOID, F32, operands),
            Op::UMulHigh | Op::SMulHigh if ty == I32 => {
                let pair = out.dx_struct("twoi32", VOID, &[I32; 2]);
                let opcode = if inst.op == Op::UMulHigh { Opcode::UMul } else { Opcode::IMul };
                let halves = out.call(opcode, I32, pair, operands);
                out.extract(halves, 0, I32)
            }
            _ => return Err(unsupported(inst)),
        })
    }
}
