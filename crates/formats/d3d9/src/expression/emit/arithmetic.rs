//! The steps for one lane of an operation of the IR.

use super::{Emit, unsupported};
use crate::expression::{Operation, Place};
use dxshift_interface::Result;
use dxshift_ir::{Op, Scalar};

/// The step that an operation is in every expression.
fn common_step(op: Op) -> Option<Operation> {
    use Operation::*;
    Some(match op {
        Op::FAdd => Add,
        Op::FMul => Mul,
        Op::FNeg => Neg,
        Op::FMin => Min,
        Op::FMax => Max,
        Op::FLt => Lt,
        Op::FGe => Ge,
        Op::Reciprocal => Rcp,
        Op::InverseSqrt => Rsq,
        Op::Fract => Frc,
        Op::Exp2 => Exp,
        Op::Log2 => Log,
        Op::Sin => Sin,
        Op::Cos => Cos,
        Op::Asin => Asin,
        Op::Acos => Acos,
        Op::Atan => Atan,
        _ => return None,
    })
}

/// The same where integers and truths are floats.
fn untyped_step(op: Op) -> Option<Operation> {
    use Operation::*;
    Some(match op {
        Op::IAdd => Add,
        Op::IMul => Mul,
        Op::INeg => Neg,
        Op::SMin | Op::UMin | Op::And => Min,
        Op::SMax | Op::UMax | Op::Or => Max,
        Op::SLt | Op::ULt => Lt,
        Op::SGe | Op::UGe => Ge,
        _ => return common_step(op),
    })
}

/// The same in a typed expression.
fn typed_step(op: Op) -> Option<Operation> {
    use Operation::*;
    Some(match op {
        Op::IAdd => IAdd,
        Op::IMul => IMul,
        Op::INeg => INeg,
        Op::SMin => IMin,
        Op::SMax => IMax,
        Op::UMin => UMin,
        Op::UMax => UMax,
        Op::SLt => BiLt,
        Op::SGe => BiGe,
        Op::ULt => BuLt,
        Op::UGe => BuGe,
        Op::And => And,
        Op::Or => Or,
        Op::FDiv => Div,
        Op::Sqrt => Sqrt,
        Op::Floor => Floor,
        Op::Ceil => Ceil,
        Op::RoundEven => Round,
        Op::IEq => BiEq,
        Op::INe => BiNe,
        Op::UDiv => UDiv,
        Op::URem => UMod,
        Op::SDiv => IDiv,
        Op::Xor => Xor,
        Op::Not => Not,
        Op::Shl => IShl,
        Op::SShr => IShr,
        Op::UShr => UShr,
        Op::Select => MovC,
        Op::FloatToSint => FtoI,
        Op::FloatToUint => FtoU,
        Op::SintToFloat => ItoF,
        Op::UintToFloat => UtoF,
        _ => return common_step(op),
    })
}

impl Emit<'_> {
    /// One lane of an operation.
    pub(super) fn apply(&mut self, op: Op, sources: &[Place]) -> Result<Place> {
        let direct = if self.is_typed { typed_step(op) } else { untyped_step(op) };
        let Some(operation) = direct else { return self.expand(op, sources) };
        let result = self.step(operation, sources);
        // Whether these give a mask or 1.0 is not known, as FXC does not write them; both count as
        // true.
        if self.is_typed && matches!(op, Op::FLt | Op::FGe) {
            let yes = self.literal(Scalar::Bool, 1);
            let no = self.literal(Scalar::Bool, 0);
            return Ok(self.step(Operation::MovC, &[result, yes, no]));
        }
        Ok(result)
    }

    /// One lane of an operation that takes several steps, or none.
    fn expand(&mut self, op: Op, sources: &[Place]) -> Result<Place> {
        use Op::*;
        match (op, sources) {
            (Mask, &[x]) if !self.is_typed => self.apply(FNeg, &[x]),
            (Bitcast | Mask, &[x]) if self.is_typed => Ok(x),
            // Integers are whole floats already, and the runtime rounds an index.
            (FloatToSint | FloatToUint | SintToFloat | UintToFloat, &[x]) => Ok(x),
            (FSub, &[x, y]) => self.combine(FAdd, x, FNeg, &[y]),
            (ISub, &[x, y]) => self.combine(IAdd, x, INeg, &[y]),
            (FDiv, &[x, y]) => self.combine(FMul, x, Reciprocal, &[y]),
            (FAbs, &[x]) => self.combine(FMax, x, FNeg, &[x]),
            (Floor, &[x]) => self.combine(FSub, x, Fract, &[x]),
            (FMad | Fma, &[x, y, z]) => {
                let product = self.apply(FMul, &[x, y])?;
                self.apply(FAdd, &[product, z])
            }
            (IMad, &[x, y, z]) => {
                let product = self.apply(IMul, &[x, y])?;
                self.apply(IAdd, &[product, z])
            }
            (SRem, &[x, y]) if self.is_typed => {
                let quotient = self.apply(SDiv, &[x, y])?;
                self.combine(ISub, x, IMul, &[quotient, y])
            }
            (Sqrt, &[x]) => {
                let inverse = self.apply(InverseSqrt, &[x])?;
                self.apply(Reciprocal, &[inverse])
            }
            (Saturate, &[x]) => {
                let one = self.float(1.0);
                let zero = self.float(0.0);
                self.combine(FMin, one, FMax, &[x, zero])
            }
            (Ceil, &[x]) => {
                let opposite = self.apply(FNeg, &[x])?;
                self.combine(FAdd, x, Fract, &[opposite])
            }
            (Trunc, &[x]) => {
                let zero = self.float(0.0);
                let is_negative = self.apply(FLt, &[x, zero])?;
                let up = self.apply(Ceil, &[x])?;
                let down = self.apply(Floor, &[x])?;
                self.apply(Select, &[is_negative, up, down])
            }
            (RoundEven, &[x]) => {
                let half = self.float(0.5);
                let raised = self.apply(FAdd, &[x, half])?;
                self.apply(Floor, &[raised])
            }
            (FEq | IEq, &[x, y]) => {
                let is_at_least = self.apply(FGe, &[x, y])?;
                self.combine(And, is_at_least, FGe, &[y, x])
            }
            (FNe | INe | Xor, &[x, y]) => {
                let is_equal = self.apply(FEq, &[x, y])?;
                self.apply(Not, &[is_equal])
            }
            (Not, &[x]) => {
                let one = self.float(1.0);
                self.apply(FSub, &[one, x])
            }
            (Select, &[condition, if_true, if_false]) => {
                // `cmp` takes its second source unless the first is negative.
                let negated = self.apply(FNeg, &[condition])?;
                Ok(self.step(Operation::Cmp, &[negated, if_false, if_true]))
            }
            _ => Err(unsupported(op)),
        }
    }

    /// `outer(left, inner(sources))`.
    pub(super) fn combine(
        &mut self,
        outer: Op,
        left: Place,
        inner: Op,
        sources: &[Place],
    ) -> Result<Place> {
        let right = self.apply(inner, sources)?;
        self.apply(outer, &[left, right])
    }
}
