//! 16-bit types, which many browsers lack. Each lane is held in 32 bits and brought back into range
//! after each step.

use super::values::scalar_of;
use super::{Emit, Expr};
use dxshift_interface::Result;
use dxshift_ir::{Scalar, Type, Value};
use naga::{BinaryOperator as Binary, MathFunction};

/// The scalar that a lane is held in.
pub(super) fn widened(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::I16 => Scalar::I32,
        Scalar::F16 => Scalar::F32,
        _ => scalar,
    }
}

/// The bits of a constant as it is held.
pub(super) fn widened_bits(scalar: Scalar, bits: u64) -> u64 {
    if scalar == Scalar::F16 {
        half::f16::from_bits(bits as u16).to_f32().to_bits().into()
    } else {
        bits
    }
}

impl Emit<'_> {
    /// Rounds or cuts a 32-bit result to `ty`.
    #[inline]
    pub(super) fn narrow(&mut self, value: Expr, ty: Type) -> Expr {
        match ty.scalar() {
            Scalar::I16 => self.binary_bits(Binary::And, value, ty, 0xffff),
            Scalar::F16 => self.math(MathFunction::QuantizeToF16, &[value]),
            _ => value,
        }
    }

    pub(super) fn sign_extend(&mut self, value: Expr, ty: Type) -> Expr {
        let raised = self.binary_bits(Binary::ShiftLeft, value, ty, 16);
        let signed = self.bitcast(raised, naga::Scalar::I32, ty.lanes());
        self.binary_bits(Binary::ShiftRight, signed, ty, 16)
    }

    /// A value as the 32-bit lanes of a texel or an output.
    pub(super) fn stored_as(&mut self, value: Value, scalar: naga::Scalar) -> Expr {
        let ty = self.function[value].ty;
        if scalar == naga::Scalar::I32 && ty.scalar().is_integer() {
            return self.signed(value);
        }
        let value = self.value(value);
        self.retype(value, scalar_of(ty.scalar()), scalar, ty.lanes())
    }

    pub(super) fn unpack_half(&mut self, bits: Expr) -> Expr {
        let pair = self.math(MathFunction::Unpack2x16float, &[bits]);
        self.member(pair, 0)
    }

    pub(super) fn pack_half(&mut self, value: Expr) -> Expr {
        let pair = vec![value, self.constant(Type::F32, 0)];
        let pair = self.construct(Scalar::F32.times(2), pair);
        self.math(MathFunction::Pack2x16float, &[pair])
    }

    /// A bit cast from or to 16-bit lanes.
    pub(super) fn regroup(&mut self, value: Expr, from: Type, to: Type) -> Result<Expr> {
        self.need(
            from.scalar().bits().max(to.scalar().bits()) <= 32,
            "bit casts between 16 and 64 bits",
        )?;
        let mut halves = Vec::new();
        for lane in 0..from.lanes() {
            let lane = self.swizzle(value, from.lanes(), lane..lane + 1);
            match from.scalar() {
                Scalar::I16 => halves.push(lane),
                Scalar::F16 => halves.push(self.pack_half(lane)),
                scalar => {
                    let word = self.retype(lane, scalar_of(scalar), naga::Scalar::U32, 1);
                    halves.push(self.binary_bits(Binary::And, word, Type::I32, 0xffff));
                    halves.push(self.binary_bits(Binary::ShiftRight, word, Type::I32, 16));
                }
            }
        }
        let lane = |parts: &[Expr]| match *parts {
            [low, high] => {
                let high = self.binary_bits(Binary::ShiftLeft, high, Type::I32, 16);
                let word = self.binary(Binary::InclusiveOr, low, high);
                self.retype(word, naga::Scalar::U32, scalar_of(to.scalar()), 1)
            }
            _ if to.scalar() == Scalar::F16 => self.unpack_half(parts[0]),
            _ => parts[0],
        };
        let lanes = halves.chunks(to.scalar().bits() as usize / 16).map(lane).collect();
        Ok(self.construct(to, lanes))
    }
}
