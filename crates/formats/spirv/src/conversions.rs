//! Conversions from float to integer that saturate, as Direct3D's do.

use crate::Emit;
use crate::sections::{STANDARD, put, result};
use dxshift_ir::{Inst, Op, Scalar, Type};
use spirv::{FunctionControl, GlslStd450Op as Std, Op as Spv};

/// So many are written out. The rest call a function, which takes a quarter of the words.
const WRITTEN_OUT: u32 = 4;

impl Emit<'_> {
    pub(crate) fn saturating_conversion(&mut self, inst: &Inst) -> u32 {
        let operand = inst.as_unary().operand;
        let from = self.function[operand].ty;
        let value = self.id(operand);
        self.conversions += 1;
        if self.conversions <= WRITTEN_OUT {
            return self.saturate(inst, from, value);
        }
        let ty = self.ty(inst.ty);
        let parameter = self.ty(from);
        let mut is_new = false;
        let function =
            self.out.intern(Spv::Function, inst.op as u32, &[ty, parameter], |_, _| is_new = true);
        if is_new {
            self.define_conversion(function, inst, from);
        }
        result!(self, Spv::FunctionCall, ty, function, value)
    }

    /// Writes the function at the end of the current code, and then moves it to the finished ones.
    fn define_conversion(&mut self, function: u32, inst: &Inst, from: Type) {
        let ty = self.ty(inst.ty);
        let parameter = self.ty(from);
        let signature = self.out.plain_type(Spv::TypeFunction, &[ty, parameter]);
        let start = self.out.code.len();
        put!(self.out.code, Spv::Function, ty, function, FunctionControl::INLINE.bits(), signature);
        let value = result!(self, Spv::FunctionParameter, parameter);
        put!(self.out.code, Spv::Label, self.out.id());
        put!(self.out.code, Spv::ReturnValue, self.saturate(inst, from, value));
        put!(self.out.code, Spv::FunctionEnd);
        self.out.functions.extend(self.out.code.drain(start..));
    }

    fn saturate(&mut self, inst: &Inst, from: Type, value: u32) -> u32 {
        let is_signed = inst.op == Op::FloatToSint;
        let ty = self.ty(inst.ty);
        let boolean = self.ty(from.with_scalar(Scalar::Bool));
        let all_ones = inst.ty.scalar().all_ones();
        let largest = if is_signed { all_ones >> 1 } else { all_ones };
        // The largest integer is not a float, so the upper limit cannot be applied before
        // converting.
        let limit = largest as f64 + 1.0;
        let least = self.out.float(from, if is_signed { -limit } else { 0.0 });
        let raised = result!(self, Spv::ExtInst, self.ty(from), STANDARD, Std::NMax, value, least);
        let converted =
            result!(self, if is_signed { Spv::ConvertFToS } else { Spv::ConvertFToU }, ty, raised);
        let is_too_large =
            result!(self, Spv::FOrdGreaterThanEqual, boolean, value, self.out.float(from, limit));
        let largest = self.out.splat(inst.ty, largest);
        let limited = result!(self, Spv::Select, ty, is_too_large, largest, converted);
        if !is_signed {
            return limited;
        }
        // `NMax` made NaN the least value, which is 0 only for an unsigned result.
        let is_nan = result!(self, Spv::IsNan, boolean, value);
        result!(self, Spv::Select, ty, is_nan, self.out.splat(inst.ty, 0), limited)
    }
}
