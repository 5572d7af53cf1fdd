//! Operations on values.

use crate::Emit;
use crate::code::unsupported;
use crate::sections::{STANDARD, result};
use dxshift_interface::Result;
use dxshift_ir::view::Binary;
use dxshift_ir::{Flags, Inst, Op, Scalar};
use spirv::{Decoration, GlslStd450Op as Std, Op as Spv};

/// The one instruction that an operation is.
#[derive(Clone, Copy)]
enum Form {
    Core(Spv),
    /// Arithmetic that a driver may fuse unless it is precise.
    Fusable(Spv),
    /// The instruction for integers, and the one for booleans.
    Logic(Spv, Spv),
    /// A test that can show that the program expects NaN or infinity.
    Revealing(Spv),
    Standard(Std),
    /// In the standard set, but not for 64-bit operands.
    Narrow(Std),
    /// It takes several instructions, or the choice depends on its flags.
    Several,
}

/// [`form_of`] as a table, which is faster than its `match`.
static FORMS: [Form; Op::ALL.len()] = {
    let mut forms = [Form::Several; Op::ALL.len()];
    let mut index = 0;
    while index < forms.len() {
        forms[index] = form_of(Op::ALL[index]);
        index += 1;
    }
    forms
};

const fn form_of(op: Op) -> Form {
    use Form::*;
    match op {
        Op::Select => Core(Spv::Select),
        Op::Bitcast => Core(Spv::Bitcast),
        Op::FAdd => Fusable(Spv::FAdd),
        Op::FSub => Fusable(Spv::FSub),
        Op::FMul => Fusable(Spv::FMul),
        Op::FDiv => Fusable(Spv::FDiv),
        Op::FRem => Fusable(Spv::FRem),
        Op::FNeg => Core(Spv::FNegate),
        Op::Fma => Standard(Std::Fma),
        Op::FAbs => Standard(Std::FAbs),
        Op::FMin => Standard(Std::NMin),
        Op::FMax => Standard(Std::NMax),
        Op::Sqrt => Standard(Std::Sqrt),
        Op::InverseSqrt => Standard(Std::InverseSqrt),
        Op::Exp2 => Narrow(Std::Exp2),
        Op::Log2 => Narrow(Std::Log2),
        Op::Sin => Narrow(Std::Sin),
        Op::Cos => Narrow(Std::Cos),
        Op::Tan => Narrow(Std::Tan),
        Op::Asin => Narrow(Std::Asin),
        Op::Acos => Narrow(Std::Acos),
        Op::Atan => Narrow(Std::Atan),
        Op::Sinh => Narrow(Std::Sinh),
        Op::Cosh => Narrow(Std::Cosh),
        Op::Tanh => Narrow(Std::Tanh),
        Op::Floor => Standard(Std::Floor),
        Op::Ceil => Standard(Std::Ceil),
        Op::Trunc => Standard(Std::Trunc),
        Op::RoundEven => Standard(Std::RoundEven),
        Op::Fract => Standard(Std::Fract),
        Op::FEq => Revealing(Spv::FOrdEqual),
        Op::FNe => Revealing(Spv::FUnordNotEqual),
        Op::FLt => Core(Spv::FOrdLessThan),
        Op::FGe => Core(Spv::FOrdGreaterThanEqual),
        Op::IsNan => Revealing(Spv::IsNan),
        Op::IsInf => Revealing(Spv::IsInf),
        Op::IAdd => Core(Spv::IAdd),
        Op::ISub => Core(Spv::ISub),
        Op::IMul => Core(Spv::IMul),
        Op::INeg => Core(Spv::SNegate),
        Op::UDiv => Core(Spv::UDiv),
        Op::URem => Core(Spv::UMod),
        Op::SDiv => Core(Spv::SDiv),
        Op::UMin => Standard(Std::UMin),
        Op::UMax => Standard(Std::UMax),
        Op::SMin => Standard(Std::SMin),
        Op::SMax => Standard(Std::SMax),
        Op::Shl => Core(Spv::ShiftLeftLogical),
        Op::UShr => Core(Spv::ShiftRightLogical),
        Op::SShr => Core(Spv::ShiftRightArithmetic),
        Op::CountBits => Core(Spv::BitCount),
        Op::ReverseBits => Core(Spv::BitReverse),
        Op::LowestBit => Narrow(Std::FindILsb),
        Op::HighestBit => Narrow(Std::FindUMsb),
        Op::HighestSignedBit => Narrow(Std::FindSMsb),
        Op::And => Logic(Spv::BitwiseAnd, Spv::LogicalAnd),
        Op::Or => Logic(Spv::BitwiseOr, Spv::LogicalOr),
        Op::Xor => Logic(Spv::BitwiseXor, Spv::LogicalNotEqual),
        Op::Not => Logic(Spv::Not, Spv::LogicalNot),
        Op::Any => Core(Spv::Any),
        Op::All => Core(Spv::All),
        Op::IEq => Logic(Spv::IEqual, Spv::LogicalEqual),
        Op::INe => Logic(Spv::INotEqual, Spv::LogicalNotEqual),
        Op::ULt => Core(Spv::ULessThan),
        Op::UGe => Core(Spv::UGreaterThanEqual),
        Op::SLt => Core(Spv::SLessThan),
        Op::SGe => Core(Spv::SGreaterThanEqual),
        Op::FloatToSint => Core(Spv::ConvertFToS),
        Op::FloatToUint => Core(Spv::ConvertFToU),
        Op::SintToFloat => Core(Spv::ConvertSToF),
        Op::UintToFloat => Core(Spv::ConvertUToF),
        Op::SintResize => Core(Spv::SConvert),
        Op::UintResize => Core(Spv::UConvert),
        _ => Several,
    }
}

impl Emit<'_> {
    #[inline]
    pub(crate) fn arithmetic(&mut self, inst: &Inst) -> Result<u32> {
        let ty = self.ty(inst.ty);
        let op = match FORMS[inst.op as usize] {
            Form::Several => return self.several(inst, ty),
            Form::Narrow(_) if inst.ty.scalar().bits() == 64 => return Err(unsupported(inst)),
            Form::Standard(op) | Form::Narrow(op) => return Ok(self.standard(inst, op, ty)),
            Form::Fusable(op) => {
                let Binary { left, right } = inst.as_binary();
                let left = self.id(left);
                let right = self.id(right);
                return Ok(self.fusable(inst, op, ty, left, right));
            }
            Form::Logic(for_integers, for_booleans) => {
                let [first, ..] = inst.arithmetic_operands();
                if self.function[first].ty.scalar() == Scalar::Bool {
                    for_booleans
                } else {
                    for_integers
                }
            }
            Form::Revealing(op) => {
                self.note_special_floats(inst);
                op
            }
            Form::Core(op) => op,
        };
        let [a, b, c, _] = inst.arithmetic_operands();
        Ok(match self.function.operands(inst).len() {
            1 => result!(self, op, ty, self.id(a)),
            2 => result!(self, op, ty, self.id(a), self.id(b)),
            _ => result!(self, op, ty, self.id(a), self.id(b), self.id(c)),
        })
    }

    /// An instruction of the `GLSL.std.450` set.
    #[inline]
    fn standard(&mut self, inst: &Inst, op: Std, ty: u32) -> u32 {
        let [a, b, c, _] = inst.arithmetic_operands();
        let a = self.id(a);
        match self.function.operands(inst).len() {
            1 => result!(self, Spv::ExtInst, ty, STANDARD, op, a),
            2 => result!(self, Spv::ExtInst, ty, STANDARD, op, a, self.id(b)),
            _ => {
                // Only `Fma` has three operands. Unless it is marked, a driver may split it.
                let fused =
                    result!(self, Spv::ExtInst, ty, STANDARD, op, a, self.id(b), self.id(c));
                self.out.decorate(fused, Decoration::NoContraction);
                fused
            }
        }
    }

    #[inline]
    pub(crate) fn fusable(&mut self, inst: &Inst, op: Spv, ty: u32, a: u32, b: u32) -> u32 {
        let id = result!(self, op, ty, a, b);
        if inst.flags().contains(Flags::PRECISE) {
            self.out.decorate(id, Decoration::NoContraction);
        }
        id
    }

    fn several(&mut self, inst: &Inst, ty: u32) -> Result<u32> {
        Ok(match inst.op {
            // Games rely on `mad` agreeing with a multiplication and an addition.
            Op::FMad | Op::LegacyMad => {
                let product = self.product(inst, ty);
                if inst.flags().contains(Flags::MIN_PRECISION) {
                    self.relax(inst, product);
                }
                let [_, _, addend, _] = inst.arithmetic_operands();
                let addend = self.id(addend);
                self.fusable(inst, Spv::FAdd, ty, product, addend)
            }
            Op::LegacyMul => self.product(inst, ty),
            Op::Dot | Op::LegacyDot => self.dot(inst, ty),
            _ => return self.rare_sequence(inst, ty),
        })
    }

    #[inline(never)]
    fn rare_sequence(&mut self, inst: &Inst, ty: u32) -> Result<u32> {
        let [a, b, c, _] = inst.arithmetic_operands();
        let [a, b, c] = [a, b, c].map(|operand| self.optional_id(operand));
        Ok(match inst.op {
            Op::FloatResize => {
                let resized = result!(self, Spv::FConvert, ty, a);
                if inst.flags().contains(Flags::PRECISE) {
                    self.out.decorate(resized, Decoration::NoContraction);
                }
                resized
            }
            Op::IMad => result!(self, Spv::IAdd, ty, result!(self, Spv::IMul, ty, a, b), c),
            // Vulkan leaves its own remainder undefined for negative operands.
            Op::SRem => {
                let quotient = result!(self, Spv::SDiv, ty, a, b);
                let multiple = result!(self, Spv::IMul, ty, quotient, b);
                result!(self, Spv::ISub, ty, a, multiple)
            }
            Op::Reciprocal => {
                let one = self.out.float(inst.ty, 1.0);
                self.fusable(inst, Spv::FDiv, ty, one, a)
            }
            Op::Saturate => {
                let [zero, one] = [0.0, 1.0].map(|limit| self.out.float(inst.ty, limit));
                result!(self, Spv::ExtInst, ty, STANDARD, Std::NClamp, a, zero, one)
            }
            Op::Mask => {
                let [ones, zero] =
                    [inst.ty.scalar().all_ones(), 0].map(|bits| self.out.splat(inst.ty, bits));
                result!(self, Spv::Select, ty, a, ones, zero)
            }
            Op::UMulHigh | Op::SMulHigh => {
                let op =
                    if inst.op == Op::UMulHigh { Spv::UMulExtended } else { Spv::SMulExtended };
                let halves =
                    result!(self, op, self.out.plain_type(Spv::TypeStruct, &[ty, ty]), a, b);
                result!(self, Spv::CompositeExtract, ty, halves, 1)
            }
            Op::UnpackHalf => self.construct(inst.ty, |emit, lane| {
                let word = emit.extract(a, inst.ty.with_scalar(Scalar::I32), lane);
                emit.unpack_half(word)
            }),
            Op::PackHalf => self.construct(inst.ty, |emit, lane| {
                let value = emit.extract(a, inst.ty.with_scalar(Scalar::F32), lane);
                emit.pack_half(inst, value)
            }),
            _ => return Err(unsupported(inst)),
        })
    }
}
