//! The types of values.

use crate::Op;
use dxshift_interface::{ComponentType, Parameter};
use std::fmt;

/// The type of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// No value.
    Void = 0,
    /// True or false.
    Bool = 1,
    /// A 16-bit integer.
    I16 = 2,
    /// A 32-bit integer.
    I32 = 3,
    /// A 64-bit integer.
    I64 = 4,
    /// A 16-bit float.
    F16 = 5,
    /// A 32-bit float.
    F32 = 6,
    /// A 64-bit float.
    F64 = 7,
    /// A resource.
    Handle = 8,
    /// 32 bits that the builder has yet to settle as `Bool`, `I32` or `F32`. No finished function
    /// has it.
    Untyped = 9,
}

impl Scalar {
    /// The width in bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Void | Self::Handle => 0,
            Self::Bool => 1,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 | Self::Untyped => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    /// The constant with every bit set.
    #[inline]
    pub const fn all_ones(self) -> u64 {
        if self.bits() == 64 { u64::MAX } else { (1 << self.bits()) - 1 }
    }

    /// Whether it is a float.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether it is an integer.
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::I16 | Self::I32 | Self::I64)
    }

    /// The integer of the same width.
    #[inline]
    pub const fn as_integer(self) -> Self {
        match self.bits() {
            16 => Self::I16,
            64 => Self::I64,
            _ => Self::I32,
        }
    }

    /// The vector with `lanes` lanes of this type.
    #[inline]
    pub const fn times(self, lanes: usize) -> Type {
        debug_assert!(lanes >= 1 && lanes <= 4);
        Type((self as u8) << 2 | (lanes as u8).wrapping_sub(1) & 3)
    }
}

impl From<ComponentType> for Scalar {
    fn from(component: ComponentType) -> Self {
        match (component.is_float(), component.bits()) {
            (true, 16) => Self::F16,
            (true, 64) => Self::F64,
            (true, _) => Self::F32,
            (false, 16) => Self::I16,
            (false, 64) => Self::I64,
            (false, _) => Self::I32,
        }
    }
}

/// One to four lanes of a [`Scalar`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(
    /// The scalar's code, above two bits that hold one less than the lanes.
    u8,
);

impl Type {
    /// The type of an instruction without a result.
    pub const VOID: Self = Scalar::Void.times(1);
    /// One boolean.
    pub const BOOL: Self = Scalar::Bool.times(1);
    /// One 32-bit integer.
    pub const I32: Self = Scalar::I32.times(1);
    /// One 32-bit float.
    pub const F32: Self = Scalar::F32.times(1);
    /// A resource.
    pub const HANDLE: Self = Scalar::Handle.times(1);
    /// One more than the highest [`index`](Self::index).
    pub const COUNT: usize = 40;

    /// The type that reading a piece of pipeline state gives.
    pub fn of_parameter(parameter: Parameter) -> Self {
        Scalar::from(parameter.component()).times(parameter.default_bits().len())
    }

    /// The type that a texture operation gives, on texels that read as `component`.
    #[inline]
    pub fn of_texel(op: Op, component: ComponentType, compares: bool) -> Self {
        match op {
            Op::QueryLevel => Scalar::F32.times(2),
            Op::Gather if compares => Scalar::F32.times(4),
            _ if compares => Self::F32,
            _ => Scalar::from(component).times(4),
        }
    }

    /// The type of each lane.
    #[inline]
    pub const fn scalar(self) -> Scalar {
        match self.0 >> 2 {
            0 => Scalar::Void,
            1 => Scalar::Bool,
            2 => Scalar::I16,
            3 => Scalar::I32,
            4 => Scalar::I64,
            5 => Scalar::F16,
            6 => Scalar::F32,
            7 => Scalar::F64,
            8 => Scalar::Handle,
            _ => Scalar::Untyped,
        }
    }

    /// The number of lanes.
    #[inline]
    pub const fn lanes(self) -> usize {
        (self.0 & 3) as usize + 1
    }

    /// The same number of lanes of another scalar.
    #[inline]
    pub const fn with_scalar(self, scalar: Scalar) -> Self {
        Self((scalar as u8) << 2 | self.0 & 3)
    }

    /// One lane of this type.
    #[inline]
    pub const fn lane(self) -> Self {
        Self(self.0 & !3)
    }

    #[inline]
    pub(crate) const fn from_index(index: u8) -> Self {
        Self(index)
    }

    /// A small number for indexing tables.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = ["void", "bool", "i16", "i32", "i64", "f16", "f32", "f64", "handle", "untyped"];
        formatter.write_str(names[self.scalar() as usize])?;
        if self.lanes() > 1 { write!(formatter, "x{}", self.lanes()) } else { Ok(()) }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
