//! Operations on values.

use crate::Emit;
use crate::code::unsupported;
use crate::sections::{STANDARD, result};
use dxshift_interface::Result;
use dxshift_ir::{Flags, Inst, Op, Scalar, Type};
use spirv::{Decoration, GlslStd450Op as Std, Op as Spv};

/// The one instruction that an operation is.
#[derive(Clone, Copy)]
enum Form {
    Core(Spv),
    /// Arithmetic that a driver may fuse unless it is precise.
    Fusable(Spv),
    /// The instruction for integers, and the one for booleans.
    Logic(Spv, Spv),
    Standard(Std),
    /// In the standard set, but not for 64-bit operands.
    Narrow(Std),
    Several,
}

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
        Op::Dot => Fusable(Spv::Dot),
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
        Op::FEq => Core(Spv::FOrdEqual),
        Op::FNe => Core(Spv::FUnordNotEqual),
        Op::FLt => Core(Spv::FOrdLessThan),
        Op::FGe => Core(Spv::FOrdGreaterThanEqual),
        Op::IsNan => Core(Spv::IsNan),
        Op::IsInf => Core(Spv::IsInf),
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
        let (ty, [a, b, c, _]) = (self.ty(inst.ty), inst.args);
        let count = self.function.operands(inst).len();
        let op = match FORMS[inst.op as usize] {
            Form::Core(op) => op,
            Form::Logic(_, op) if self.function[a].ty.scalar() == Scalar::Bool => op,
            Form::Logic(op, _) => op,
            Form::Fusable(op) => {
                let (a, b) = (self.id(a), self.id(b));
                return Ok(self.fusable(inst, op, ty, a, b));
            }
            Form::Narrow(_) if inst.ty.scalar().bits() == 64 => return Err(unsupported(inst)),
            Form::Standard(op) | Form::Narrow(op) => {
                return Ok(match count {
                    1 => result!(self, Spv::ExtInst, ty, STANDARD, op, self.id(a)),
                    2 => result!(self, Spv::ExtInst, ty, STANDARD, op, self.id(a), self.id(b)),
                    _ => {
                        let fused = result!(
                            self,
                            Spv::ExtInst,
                            ty,
                            STANDARD,
                            op,
                            self.id(a),
                            self.id(b),
                            self.id(c)
                        );
                        self.w.out.decorate(fused, Decoration::NoContraction);
                        fused
                    }
                });
            }
            Form::Several => return self.several(inst, ty),
        };
        Ok(match count {
            1 => result!(self, op, ty, self.id(a)),
            2 => result!(self, op, ty, self.id(a), self.id(b)),
            _ => result!(self, op, ty, self.id(a), self.id(b), self.id(c)),
        })
    }

    #[inline]
    fn fusable(&mut self, inst: &Inst, op: Spv, ty: u32, a: u32, b: u32) -> u32 {
        let id = result!(self, op, ty, a, b);
        if inst.flags().contains(Flags::PRECISE) {
            self.w.out.decorate(id, Decoration::NoContraction);
        }
        id
    }

    fn several(&mut self, inst: &Inst, ty: u32) -> Result<u32> {
        let [a, b, c] =
            [0, 1, 2].map(|at| inst.args[at].some().map_or(0, |operand| self.id(operand)));
        Ok(match inst.op {
            // Games rely on `mad` agreeing with a multiplication and an addition.
            Op::FMad => {
                let product = self.fusable(inst, Spv::FMul, ty, a, b);
                self.fusable(inst, Spv::FAdd, ty, product, c)
            }
            Op::FloatToSint | Op::FloatToUint if inst.flags().contains(Flags::GUARDED) => {
                self.saturating_conversion(inst)
            }
            Op::FloatToSint => result!(self, Spv::ConvertFToS, ty, a),
            Op::FloatToUint => result!(self, Spv::ConvertFToU, ty, a),
            Op::FloatResize => {
                let resized = result!(self, Spv::FConvert, ty, a);
                if inst.flags().contains(Flags::PRECISE) {
                    self.w.out.decorate(resized, Decoration::NoContraction);
                }
                resized
            }
            Op::IMad => result!(self, Spv::IAdd, ty, result!(self, Spv::IMul, ty, a, b), c),
            // Vulkan leaves its own remainder undefined for negative operands.
            Op::SRem => {
                result!(
                    self,
                    Spv::ISub,
                    ty,
                    a,
                    result!(self, Spv::IMul, ty, result!(self, Spv::SDiv, ty, a, b), b)
                )
            }
            Op::Reciprocal => {
                let one = self.w.out.float(inst.ty, 1.0);
                self.fusable(inst, Spv::FDiv, ty, one, a)
            }
            Op::Saturate => {
                let [zero, one] = [0.0, 1.0].map(|limit| self.w.out.float(inst.ty, limit));
                result!(self, Spv::ExtInst, ty, STANDARD, Std::NClamp, a, zero, one)
            }
            Op::Mask => {
                let [ones, zero] =
                    [inst.ty.scalar().all_ones(), 0].map(|bits| self.w.out.splat(inst.ty, bits));
                result!(self, Spv::Select, ty, a, ones, zero)
            }
            Op::UMulHigh | Op::SMulHigh => {
                let op =
                    if inst.op == Op::UMulHigh { Spv::UMulExtended } else { Spv::SMulExtended };
                let halves =
                    result!(self, op, self.w.out.plain_type(Spv::TypeStruct, &[ty, ty]), a, b);
                result!(self, Spv::CompositeExtract, ty, halves, 1)
            }
            Op::UnpackHalf => self.construct(inst.ty, |emit, lane| {
                let (pair, word) =
                    (Scalar::F32.times(2), emit.extract(a, inst.ty.with_scalar(Scalar::I32), lane));
                let both =
                    result!(emit, Spv::ExtInst, emit.ty(pair), STANDARD, Std::UnpackHalf2x16, word);
                emit.extract(both, pair, 0)
            }),
            Op::PackHalf => self.construct(inst.ty, |emit, lane| {
                let (value, zero) = (
                    emit.extract(a, inst.ty.with_scalar(Scalar::F32), lane),
                    emit.w.out.float(Type::F32, 0.0),
                );
                let pair = result!(
                    emit,
                    Spv::CompositeConstruct,
                    emit.ty(Scalar::F32.times(2)),
                    value,
                    zero
                );
                result!(emit, Spv::ExtInst, emit.ty(Type::I32), STANDARD, Std::PackHalf2x16, pair)
            }),
            _ => return Err(unsupported(inst)),
        })
    }
}
