//! Conversions from float to integer that saturate, as Direct3D's do.

use crate::Emit;
use crate::sections::{STANDARD, put, result};
use dxshift_ir::{Inst, Op, Type};
use spirv::{FunctionControl, GlslStd450Op as Std, Op as Spv};

/// So many are written out. The rest call a function, which takes a quarter of the words.
const WRITTEN_OUT: u32 = 4;

impl Emit<'_> {
    pub(crate) fn saturating_conversion(&mut self, inst: &Inst) -> u32 {
        let (from, value) = (self.function[inst.args[0]].ty, self.id(inst.args[0]));
        self.conversions += 1;
        if self.conversions <= WRITTEN_OUT {
            return self.saturate(inst, from, value);
        }
        let (ty, parameter, mut is_new) = (self.ty(inst.ty), self.ty(from), false);
        let function =
            self.w
                .out
                .intern(Spv::Function, inst.op as u32, &[ty, parameter], |_, _| is_new = true);
        if is_new {
            let (signature, out) =
                (self.w.out.plain_type(Spv::TypeFunction, &[ty, parameter]), &mut self.w.out);
            let start = out.code.len();
            put!(out.code, Spv::Function, ty, function, FunctionControl::INLINE.bits(), signature);
            let value = result!(self, Spv::FunctionParameter, parameter);
            put!(self.w.out.code, Spv::Label, self.w.out.id());
            put!(self.w.out.code, Spv::ReturnValue, self.saturate(inst, from, value));
            let out = &mut self.w.out;
            put!(out.code, Spv::FunctionEnd);
            out.functions.extend(out.code.drain(start..));
        }
        result!(self, Spv::FunctionCall, ty, function, value)
    }

    fn saturate(&mut self, inst: &Inst, from: Type, value: u32) -> u32 {
        let (is_signed, ty) = (inst.op == Op::FloatToSint, self.ty(inst.ty));
        let (largest, boolean) = (
            inst.ty.scalar().all_ones() >> u32::from(is_signed),
            self.ty(from.with_scalar(dxshift_ir::Scalar::Bool)),
        );
        // The largest integer is not a float, so the upper limit cannot be applied before
        // converting.
        let limit = largest as f64 + 1.0;
        let least = self.w.out.float(from, if is_signed { -limit } else { 0.0 });
        let raised = result!(self, Spv::ExtInst, self.ty(from), STANDARD, Std::NMax, value, least);
        let converted =
            result!(self, if is_signed { Spv::ConvertFToS } else { Spv::ConvertFToU }, ty, raised);
        let is_too_large =
            result!(self, Spv::FOrdGreaterThanEqual, boolean, value, self.w.out.float(from, limit));
        let limited = result!(
            self,
            Spv::Select,
            ty,
            is_too_large,
            self.w.out.splat(inst.ty, largest),
            converted
        );
        if !is_signed {
            return limited;
        }
        result!(
            self,
            Spv::Select,
            ty,
            result!(self, Spv::IsNan, boolean, value),
            self.w.out.splat(inst.ty, 0),
            limited
        )
    }
}
