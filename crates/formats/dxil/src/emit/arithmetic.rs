//! Operations on values, one lane at a time.

use super::assembly::{F16, F32, F64, I1, I16, I32, VOID, type_of};
use super::flags::Flags as ShaderFlags;
use super::{Emit, unsupported};
use crate::model::{Binary, Cast, FAST, Operation, Predicate, TypeId, ValueId, ValueKind};
use crate::opcode::Opcode;
use dxshift_interface::{Result, lanes_of};
use dxshift_ir::{Fineness, Flags, Inst, Op, Scalar, Shape, Value, eval};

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
        let ty = self.w.a.module[a].ty;
        self.w.a.push(Operation::Binary(binary, 0), ty, &[a, b])
    }

    /// An integer operation with a constant, folded where that is plain.
    pub(super) fn with_constant(&mut self, binary: Binary, a: ValueId, bits: u64) -> ValueId {
        let ty = self.w.a.module[a].ty;
        match (binary, self.w.a.module.bits(a), bits) {
            (Binary::Add | Binary::Shl | Binary::LShr, _, 0) | (Binary::Mul, _, 1) => a,
            (Binary::Add, Some(known), _) if ty == I32 => self.w.a.int((known + bits) as u32),
            (Binary::Mul, Some(known), _) if ty == I32 => self.w.a.int((known * bits) as u32),
            _ => {
                let b = self.w.a.constant(ty, bits);
                self.binary(binary, a, b)
            }
        }
    }

    pub(super) fn cast(&mut self, cast: Cast, value: ValueId, to: TypeId) -> ValueId {
        let from = self.w.a.module[value].ty;
        self.w.a.used_types |= 1 << from.0;
        if from == to { value } else { self.w.a.push(Operation::Cast(cast), to, &[value]) }
    }

    pub(super) fn is_not_zero(&mut self, word: ValueId) -> ValueId {
        let zero = self.w.a.int(0);
        self.w.a.push(Operation::Compare(Predicate::Ne, 0), I1, &[word, zero])
    }

    /// A 32-bit float as a minimum-precision one.
    pub(super) fn narrow(&mut self, value: ValueId) -> ValueId {
        let module = &self.w.a.module;
        if let ValueKind::Result(made) = module[value].kind
            && let widening = module.instructions[made as usize]
            && widening.operation == Operation::Cast(Cast::FpExt)
        {
            return module.operands(widening.operands)[0];
        }
        match module.bits(value) {
            Some(bits) => self
                .w
                .a
                .constant(F16, eval::from_float(Scalar::F16, eval::to_float(Scalar::F32, bits))),
            None => self.cast(Cast::FpTrunc, value, F16),
        }
    }

    /// Whether to compute with DXIL's minimum-precision floats. A constant that they cannot hold
    /// rules that out.
    fn is_narrowed(&self, inst: &Inst) -> bool {
        let is_marked =
            inst.flags() & (Flags::MIN_PRECISION | Flags::PRECISE) == Flags::MIN_PRECISION;
        let fits = |&operand: &Value| {
            let magnitudes = (0..inst.ty.lanes())
                .filter_map(|lane| self.function.lane_bits(operand, lane))
                .map(|bits| f32::from_bits(bits as u32).abs());
            { magnitudes }
                .all(|magnitude| magnitude == 0.0 || (6.2e-5..=65504.0).contains(&magnitude))
        };
        is_marked
            && !self.survey.has_native_16_bit
            && matches!((inst.op.shape(), inst.ty.scalar()), (Shape::Float(_), Scalar::F32))
            && self.function.operands(inst).iter().all(fits)
    }

    #[inline]
    pub(super) fn lanewise(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let (operands, is_narrowed) = (self.function.operands(inst), self.is_narrowed(inst));
        let mut previous = ([ValueId::NONE; 4], ValueId::NONE);
        for lane in lanes_of(self.w.used[value.index()]) {
            let mut scalars = [ValueId::NONE; 4];
            scalars
                .iter_mut()
                .zip(operands)
                .for_each(|(scalar, &operand)| *scalar = self.lane(operand, lane));
            if scalars != previous.0 {
                previous.0 = scalars;
                previous.1 = if is_narrowed {
                    scalars[..operands.len()]
                        .iter_mut()
                        .for_each(|scalar| *scalar = self.narrow(*scalar));
                    let narrow = self.scalar(inst, F16, &scalars[..operands.len()])?;
                    self.cast(Cast::FpExt, narrow, F32)
                } else {
                    self.scalar(inst, type_of(inst.ty.scalar()), &scalars[..operands.len()])?
                };
            }
            self.w.lanes[value.index()][lane] = previous.1;
        }
        Ok(())
    }

    pub(super) fn float_call(
        &mut self,
        inst: &Inst,
        opcode: Opcode,
        overload: TypeId,
        result: TypeId,
        arguments: &[ValueId],
    ) -> ValueId {
        let called = self.w.a.call(opcode, overload, result, arguments);
        if inst.flags().contains(Flags::PRECISE) && overload >= F16 {
            self.w.a.mark_precise();
        }
        called
    }

    #[inline]
    fn scalar(&mut self, inst: &Inst, ty: TypeId, operands: &[ValueId]) -> Result<ValueId> {
        let (first, from) = (operands[0], self.w.a.module[operands[0]].ty);
        let fast = if from >= F16 && !inst.flags().contains(Flags::PRECISE) { FAST } else { 0 };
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
            self.flags |= ShaderFlags::DOUBLES
                | if is_extended { ShaderFlags::DOUBLE_EXTENSIONS } else { ShaderFlags::empty() };
        }
        Ok(match FORMS[inst.op as usize] {
            // The validator refuses a division by a literal zero, whose result may be anything.
            Form::Binary(Binary::UDiv | Binary::URem | Binary::SDiv | Binary::SRem)
                if ty < F16 && self.w.a.module.bits(operands[1]) == Some(0) =>
            {
                first
            }
            Form::Binary(binary) => self.w.a.push(Operation::Binary(binary, fast), ty, operands),
            Form::Compare(predicate) => {
                self.w.a.used_types |= 1 << from.0;
                self.w.a.push(Operation::Compare(predicate, fast), I1, operands)
            }
            Form::Cast(cast) => self.cast(cast, first, ty),
            Form::Reversed(opcode) if ty == I32 => {
                let mut reversed = smallvec::SmallVec::<[ValueId; 4]>::from_slice(operands);
                reversed.reverse();
                self.w.a.call(opcode, ty, ty, &reversed)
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
        let from = self.w.a.module[operands[0]].ty;
        Ok(match opcode {
            Opcode::Fma if ty != F64 => self.float_call(inst, Opcode::FMad, ty, ty, operands),
            Opcode::Countbits | Opcode::FirstbitLo | Opcode::FirstbitHi | Opcode::FirstbitSHi => {
                let count = self.w.a.call(opcode, from, I32, operands);
                self.cast(if ty == I16 { Cast::Trunc } else { Cast::SExt }, count, ty)
            }
            Opcode::IsNaN if from == F64 => {
                self.w.a.push(Operation::Compare(Predicate::FUno, 0), I1, &[operands[0]; 2])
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
        let (first, from, a) = (operands[0], self.w.a.module[operands[0]].ty, &mut self.w.a);
        let scalar = if ty == F16 { Scalar::F16 } else { inst.ty.scalar() };
        let mut with_left = |binary: Binary, bits: u64| {
            let left = a.constant(ty, bits);
            a.push(Operation::Binary(binary, fast), ty, &[left, first])
        };
        Ok(match inst.op {
            Op::FNeg => with_left(Binary::Sub, eval::from_float(scalar, -0.0)),
            Op::Reciprocal => with_left(Binary::SDiv, eval::from_float(scalar, 1.0)),
            Op::INeg => with_left(Binary::Sub, 0),
            Op::Not => self.with_constant(Binary::Xor, first, scalar.all_ones()),
            Op::Select => a.push(Operation::Select, ty, operands),
            Op::FloatResize => {
                self.cast(if ty < from { Cast::FpTrunc } else { Cast::FpExt }, first, ty)
            }
            Op::SintResize | Op::UintResize if ty < from => self.cast(Cast::Trunc, first, ty),
            Op::SintResize => self.cast(Cast::SExt, first, ty),
            Op::UintResize => self.cast(Cast::ZExt, first, ty),
            Op::PackHalf => a.call(Opcode::LegacyF32ToF16, VOID, I32, operands),
            Op::UnpackHalf => a.call(Opcode::LegacyF16ToF32, VOID, F32, operands),
            Op::UMulHigh | Op::SMulHigh if ty == I32 => {
                let pair = a.dx_struct("twoi32", VOID, &[I32; 2]);
                let halves = a.call(
                    if inst.op == Op::UMulHigh { Opcode::UMul } else { Opcode::IMul },
                    I32,
                    pair,
                    operands,
                );
                a.extract(halves, 0, I32)
            }
            _ => return Err(unsupported(inst)),
        })
    }

    /// Operations on values whose lanes do not stand alone.
    pub(super) fn across_lanes(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let ([a, b, ..], ty) = (inst.args, type_of(inst.ty.scalar()));
        let lanes = self.function[a].ty.lanes();
        match inst.op {
            Op::Bitcast => {
                self.each_lane(value, |emit, lane| emit.bitcast_lane(a, inst.ty.scalar(), lane))
            }
            Op::Dot if ty != F64 => {
                let operands: smallvec::SmallVec<[_; 8]> = [a, b]
                    .into_iter()
                    .flat_map(|it| (0..lanes).map(move |lane| (it, lane)))
                    .map(|(it, lane)| self.lane(it, lane))
                    .collect();
                self.each_lane(value, |emit, _| {
                    emit.float_call(
                        inst,
                        [Opcode::Dot2, Opcode::Dot3, Opcode::Dot4][lanes - 2],
                        ty,
                        ty,
                        &operands,
                    )
                });
            }
            Op::Dot | Op::Any | Op::All => {
                let combine = [(Op::Any, Binary::Or), (Op::All, Binary::And)]
                    .into_iter()
                    .find(|(op, _)| *op == inst.op)
                    .map_or(Binary::Add, |row| row.1);
                let term = |emit: &mut Self, lane: usize| {
                    let first = emit.lane(a, lane);
                    if !b.is_some() {
                        first
                    } else {
                        let second = emit.lane(b, lane);
                        emit.binary(Binary::Mul, first, second)
                    }
                };
                let first = term(self, 0);
                self.w.lanes[value.index()][0] = (1..lanes).fold(first, |total, lane| {
                    let next = term(self, lane);
                    self.binary(combine, total, next)
                });
            }
            _ => {
                let forms = if inst.imm == Fineness::Fine as u32 {
                    [Opcode::DerivFineX, Opcode::DerivFineY]
                } else {
                    [Opcode::DerivCoarseX, Opcode::DerivCoarseY]
                };
                self.each_lane(value, |emit, lane| match emit.lane(a, lane) {
                    constant if emit.w.a.module.bits(constant).is_some() => {
                        emit.w.a.constant(ty, 0)
                    }
                    varying => emit.w.a.call(
                        forms[usize::from(inst.op == Op::DerivativeY)],
                        ty,
                        ty,
                        &[varying],
                    ),
                });
            }
        }
        Ok(())
    }

    /// One lane of `source` seen as lanes of `to`.
    pub(super) fn bitcast_lane(&mut self, source: Value, to: Scalar, lane: usize) -> ValueId {
        let from = self.function[source].ty.scalar();
        let (from_bits, to_bits, integer) =
            (from.bits() as usize, to.bits() as usize, type_of(to.as_integer()));
        let bits = |emit: &mut Self, lane: usize| {
            let scalar = emit.lane(source, lane);
            emit.cast(Cast::Bitcast, scalar, type_of(from.as_integer()))
        };
        let result = match (from, to) {
            _ if from_bits == to_bits => self.lane(source, lane),
            (Scalar::F64, _) if to_bits == 32 => {
                let (double, pair) = (
                    self.lane(source, lane / 2),
                    self.w.a.dx_struct("splitdouble", VOID, &[I32; 2]),
                );
                let halves = self.w.a.call(Opcode::SplitDouble, F64, pair, &[double]);
                self.w.a.extract(halves, lane % 2, I32)
            }
            (_, Scalar::F64) if from_bits == 32 => {
                let halves = [bits(self, 2 * lane), bits(self, 2 * lane + 1)];
                self.w.a.call(Opcode::MakeDouble, F64, F64, &halves)
            }
            _ if from_bits > to_bits => {
                let whole = bits(self, lane * to_bits / from_bits);
                let shifted =
                    self.with_constant(Binary::LShr, whole, (lane * to_bits % from_bits) as u64);
                self.cast(Cast::Trunc, shifted, integer)
            }
            _ => {
                let parts = to_bits / from_bits;
                let part = |emit: &mut Self, index: usize| {
                    let narrow = bits(emit, lane * parts + index);
                    let wide = emit.cast(Cast::ZExt, narrow, integer);
                    emit.with_constant(Binary::Shl, wide, (index * from_bits) as u64)
                };
                let lowest = part(self, 0);
                (1..parts).fold(lowest, |whole, index| {
                    let next = part(self, index);
                    self.binary(Binary::Or, whole, next)
                })
            }
        };
        self.cast(Cast::Bitcast, result, type_of(to))
    }
}
