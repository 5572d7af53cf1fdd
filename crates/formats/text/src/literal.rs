//! Constants.

use crate::pieces::{Binding, Typed, put};
use crate::{Language, Printer};
use dxshift_ir::{Scalar, eval};

impl<L: Language> Printer<'_, L> {
    pub(crate) fn literal(&mut self, ty: Typed, bits: u64, binding: Binding) {
        let scalar = ty.0.scalar();
        let is_negative = (ty.1 || scalar.is_float())
            && scalar != Scalar::Bool
            && bits >> (scalar.bits() - 1) == 1;
        let is_wrapped = is_negative && binding > Binding::Prefix;
        self.need_scalar(scalar);
        put!(self, if is_wrapped { "(" } else { "" });
        match scalar {
            Scalar::Bool => put!(self, if bits == 0 { "false" } else { "true" }),
            _ if scalar.is_float() => self.float(scalar, bits),
            Scalar::I32 if !ty.1 && bits < 1 << 16 => {
                put!(self, bits as u32, if self.is_legacy() { "" } else { "u" })
            }
            Scalar::I32 if ty.1 && bits != 1 << 31 || self.is_legacy() => {
                put!(self, format_args!("{}", bits as i32))
            }
            Scalar::I32 if !ty.1 => put!(self, format_args!("{bits:#x}u")),
            Scalar::I16 if ty.1 => put!(self, ty.lanes(1), format_args!("({})", bits as i16)),
            Scalar::I64 => {
                put!(
                    self,
                    ty.lanes(1),
                    format_args!("({bits:#x}{})", if L::IS_GLSL { "ul" } else { "ull" })
                )
            }
            _ => put!(self, ty.lanes(1), format_args!("({bits:#x}u)")),
        }
        put!(self, if is_wrapped { ")" } else { "" });
    }

    /// Whether this is HLSL for Direct3D 9, which has no integers.
    pub(crate) fn is_legacy(&self) -> bool {
        !L::IS_GLSL && self.module.interface.model.major < 4
    }

    fn float(&mut self, scalar: Scalar, bits: u64) {
        let number = eval::to_float(scalar, bits);
        // Compilers disagree on the rest, so those are given by their bits.
        let is_plain = bits == 0
            || if scalar == Scalar::F32 { (number as f32).is_normal() } else { number.is_normal() };
        let (high, low) = (bits >> 32, bits as u32);
        match (scalar, L::IS_GLSL) {
            (Scalar::F32, _) if self.is_legacy() && !is_plain => match number {
                _ if number.is_finite() => put!(self, "0.0"),
                _ if number.is_nan() => self.lack("a NaN in Shader Model 3"),
                _ => put!(self, if number < 0.0 { "-1.#INF" } else { "1.#INF" }),
            },
            (Scalar::F32, false) if is_plain && self.module.interface.model.major >= 6 => {
                put!(self, number as f32, "f");
            }
            (Scalar::F32, _) if is_plain => put!(self, number as f32),
            (Scalar::F16, _) if is_plain => {
                put!(self, format_args!("float16_t({:?})", number as f32))
            }
            (_, true) if is_plain => put!(self, format_args!("{number:?}lf")),
            (_, false) if is_plain => put!(self, format_args!("{number:?}L")),
            (Scalar::F64, true) => {
                put!(self, format_args!("packDouble2x32(uvec2({low:#x}u, {high:#x}u))"))
            }
            (Scalar::F64, false) => put!(self, format_args!("asdouble({low:#x}u, {high:#x}u)")),
            _ => {
                let integer = Typed(scalar.as_integer().times(1), false);
                self.reinterpret(integer, Typed(scalar.times(1), false), |p| {
                    p.literal(integer, bits, Binding::Choice)
                });
            }
        }
    }

    /// A scalar or vector from the bits of its lanes.
    pub(crate) fn literals(&mut self, ty: Typed, bits: &[u64], binding: Binding) {
        if let [only] = bits {
            return self.literal(ty, *only, binding);
        }
        let is_splat = L::IS_GLSL && bits.iter().all(|lane| *lane == bits[0]);
        put!(self, ty, "(");
        self.list(&bits[..if is_splat { 1 } else { bits.len() }], |p, lane| {
            p.literal(ty, *lane, Binding::Choice)
        });
        put!(self, ")");
    }
}
