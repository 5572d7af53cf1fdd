//! Constants.

use crate::pieces::{Binding, Typed, put};
use crate::{Language, Printer};
use dxshift_ir::{Scalar, eval};

/// Unsigned numbers from here on are likely masks, and are written in hexadecimal.
const FIRST_HEXADECIMAL: u64 = 1 << 16;

impl<L: Language> Printer<'_, L> {
    #[inline(never)]
    pub(crate) fn literal(&mut self, ty: Typed, bits: u64, binding: Binding) {
        // Most literals are plain floats, which need no parentheses.
        let single = f32::from_bits(bits as u32);
        let is_plain =
            bits == 0 || single.is_normal() && (single > 0.0 || binding < Binding::Postfix);
        if ty.scalar() != Scalar::F32 || !is_plain {
            return self.any_literal(ty, bits, binding);
        }
        put!(self, single);
        if !self.spelling.float_suffix.is_empty() {
            put!(self, self.spelling.float_suffix);
        }
    }

    #[inline(never)]
    fn any_literal(&mut self, ty: Typed, bits: u64, binding: Binding) {
        let scalar = ty.scalar();
        let has_sign = scalar.is_float() || ty.is_signed && scalar != Scalar::Bool;
        let is_negative = has_sign && bits >> (scalar.bits() - 1) == 1;
        let own = if is_negative { Binding::Prefix } else { Binding::Postfix };
        L::need_scalar(self, scalar);
        self.parenthesized(own, binding, |p| match scalar {
            Scalar::Bool => put!(p, if bits == 0 { "false" } else { "true" }),
            _ if scalar.is_float() => p.float(scalar, bits),
            _ => p.integer(ty.with_lanes(1), bits),
        });
    }

    fn integer(&mut self, ty: Typed, bits: u64) {
        let has_integers = self.abilities.has_integers;
        // The lowest number has no literal, because its magnitude is too large.
        let is_lowest = bits as i32 == i32::MIN;
        match ty.scalar() {
            Scalar::I32 if !ty.is_signed && bits < FIRST_HEXADECIMAL => {
                put!(self, bits as u32, if has_integers { "u" } else { "" })
            }
            Scalar::I32 if ty.is_signed && !is_lowest || !has_integers => {
                put!(self, format_args!("{}", bits as i32))
            }
            Scalar::I32 if !ty.is_signed => put!(self, format_args!("{bits:#x}u")),
            Scalar::I16 if ty.is_signed => put!(self, ty, format_args!("({})", bits as i16)),
            Scalar::I64 => {
                put!(self, ty, format_args!("({bits:#x}"), self.spelling.uint64_suffix, ")")
            }
            _ => put!(self, ty, format_args!("({bits:#x}u)")),
        }
    }

    fn float(&mut self, scalar: Scalar, bits: u64) {
        let number = eval::to_float(scalar, bits);
        let is_normal =
            if scalar == Scalar::F32 { (number as f32).is_normal() } else { number.is_normal() };
        // Compilers disagree on the literals of the rest.
        if bits != 0 && !is_normal {
            return L::special_float(self, scalar, bits);
        }
        match scalar {
            Scalar::F32 => put!(self, number as f32, self.spelling.float_suffix),
            Scalar::F16 => {
                let half = Typed::unsigned(scalar.times(1));
                put!(self, half, format_args!("({:?})", number as f32));
            }
            _ => put!(self, format_args!("{number:?}"), self.spelling.double_suffix),
        }
    }

    /// A float as a cast of the integer that has its bits.
    pub(crate) fn float_from_bits(&mut self, scalar: Scalar, bits: u64) {
        let integer = Typed::unsigned(scalar.as_integer().times(1));
        let float = Typed::unsigned(scalar.times(1));
        self.reinterpret(integer, float, |p| p.literal(integer, bits, Binding::Choice));
    }

    /// A scalar or vector from the bits of its lanes.
    pub(crate) fn literals(&mut self, ty: Typed, bits: &[u64], binding: Binding) {
        if let [only] = bits {
            return self.literal(ty, *only, binding);
        }
        let spreads = self.abilities.constructors_spread && bits.iter().all(|it| *it == bits[0]);
        let written = if spreads { &bits[..1] } else { bits };
        put!(self, ty, "(");
        self.list(written, |p, lane| p.literal(ty, *lane, Binding::Choice));
        put!(self, ")");
    }
}
