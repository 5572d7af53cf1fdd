//! `precise` arithmetic. Neither WGSL nor naga's MSL can forbid fusing and reordering, so each
//! result is hidden from the compiler: its bits are combined with a zero that is known only at run
//! time.

use super::{Emit, Expr};
use dxshift_interface::Result;
use dxshift_ir::{Flags, Inst, Op, Scalar, Type};
use naga::BinaryOperator as Binary;

/// Whether a compiler could change the result's bits by joining the operation with a neighbour.
pub(super) fn must_stand_alone(inst: &Inst) -> bool {
    let is_joinable = matches!(
        inst.op,
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FMad | Op::Dot | Op::Reciprocal
    );
    is_joinable && inst.flags().contains(Flags::PRECISE)
}

impl Emit<'_> {
    /// The same floats, as values of unknown origin.
    pub(super) fn hide(&mut self, value: Expr, ty: Type) -> Result<Expr> {
        self.need(ty.scalar() != Scalar::F64, "precise arithmetic on 64 bits")?;
        let lanes = ty.lanes();
        let bits = self.bitcast(value, naga::Scalar::U32, ty.lanes());
        let zero = match self.opaque_zero {
            Some(zero) => zero,
            None => self.make_opaque_zero(bits, lanes),
        };
        let zeros = self.swizzle(zero, 1, (0..lanes).map(|_| 0));
        let bits = self.binary(Binary::ExclusiveOr, bits, zeros);
        Ok(self.bitcast(bits, naga::Scalar::F32, lanes))
    }

    /// A fourth power is 0 or 1 modulo 16, which takes more number theory than compilers have.
    fn make_opaque_zero(&mut self, bits: Expr, lanes: usize) -> Expr {
        let any = self.swizzle(bits, lanes, 0..1);
        let square = self.binary(Binary::Multiply, any, any);
        let fourth = self.binary(Binary::Multiply, square, square);
        let zero = self.binary_bits(Binary::And, fourth, Type::I32, 0b1100);
        if self.open.is_empty() {
            self.opaque_zero = Some(zero);
        }
        zero
    }
}
