//! Minimum precision. Integers have no sign, so flags say how their 16 bits are widened again.

use crate::{Flags, Inst, Scalar};
use dxshift_interface::MinPrecision;

impl Flags {
    /// Those that say that 16 bits are enough, and what they hold.
    pub const NARROW: Self = Self::MIN_PRECISION.union(Self::MIN_SIGNED).union(Self::MIN_UNSIGNED);

    /// The flags of an instruction that computes in this precision.
    #[inline]
    pub const fn of_precision(precision: Option<MinPrecision>) -> Self {
        match precision {
            None => Self::empty(),
            Some(MinPrecision::Sint16) => Self::MIN_PRECISION.union(Self::MIN_SIGNED),
            Some(MinPrecision::Uint16) => Self::MIN_PRECISION.union(Self::MIN_UNSIGNED),
            Some(_) => Self::MIN_PRECISION,
        }
    }
}

impl Inst {
    /// The least that its result needs, if that is less than 32 bits.
    ///
    /// The flags must agree with the type: a select that only moves floats may have settled on
    /// integers, whose low half would be of no use.
    #[inline]
    pub fn min_precision(&self) -> Option<MinPrecision> {
        let flags = self.flags();
        if !flags.contains(Flags::MIN_PRECISION) {
            return None;
        }
        let is_signed = flags.contains(Flags::MIN_SIGNED);
        let is_unsigned = flags.contains(Flags::MIN_UNSIGNED);
        match self.ty.scalar() {
            Scalar::F32 if !is_signed && !is_unsigned => Some(MinPrecision::Float16),
            Scalar::I32 if is_signed => Some(MinPrecision::Sint16),
            Scalar::I32 if is_unsigned => Some(MinPrecision::Uint16),
            _ => None,
        }
    }
}
