//! `precise` arithmetic. Neither WGSL nor naga's MSL can forbid fusing and reordering, so each
//! result is hidden from the compiler: its bits are combined with a zero that is known only at run
//! time.

use super::{Emit, Expr};
use dxshift_interface::{Result, Stage, SystemValue, Varying};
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
            None => self.make_opaque_zero()?,
        };
        let zeros = self.swizzle(zero, 1, (0..lanes).map(|_| 0));
        let bits = self.binary(Binary::ExclusiveOr, bits, zeros);
        Ok(self.bitcast(bits, naga::Scalar::F32, lanes))
    }

    /// A word that no compiler knows. A result would not do: it may be made of overrides alone, or
    /// differ between threads, which would leave no precise value fit to steer a barrier.
    fn run_time_word(&mut self) -> Result<Expr> {
        match self.module.interface.stage {
            Stage::Vertex => self.input(&Varying::system(SystemValue::VertexId)),
            Stage::Pixel => {
                let position = self.input(&Varying::system(SystemValue::Position))?;
                let x = self.member(position, 0);
                Ok(self.bitcast(x, naga::Scalar::U32, 1))
            }
            // Section 15.2 of the WGSL specification takes the group's id as uniform.
            _ => {
                let group = self.input(&Varying::system(SystemValue::GroupId))?;
                Ok(self.member(group, 0))
            }
        }
    }

    /// A fourth power is 0 or 1 modulo 16, which takes more number theory than compilers have.
    fn make_opaque_zero(&mut self) -> Result<Expr> {
        let any = self.run_time_word()?;
        let square = self.binary(Binary::Multiply, any, any);
        let fourth = self.binary(Binary::Multiply, square, square);
        let zero = self.binary_bits(Binary::And, fourth, Type::I32, 0b1100);
        // Within a construct it would go out of scope.
        if self.open.is_empty() {
            self.opaque_zero = Some(zero);
        }
        Ok(zero)
    }
}
