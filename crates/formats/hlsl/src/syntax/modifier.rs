//! The words before a type.

use crate::symbol::Symbol;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Modifiers: u32 {
        const CONST = 1;
        const STATIC = 1 << 1;
        const EXTERN = 1 << 2;
        const UNIFORM = 1 << 3;
        const SHARED = 1 << 4;
        const GROUPSHARED = 1 << 5;
        const VOLATILE = 1 << 6;
        const PRECISE = 1 << 7;
        const INLINE = 1 << 8;
        const EXPORT = 1 << 9;
        const IN = 1 << 10;
        const OUT = 1 << 11;
        const ROW_MAJOR = 1 << 12;
        const COLUMN_MAJOR = 1 << 13;
        const UNORM = 1 << 14;
        const SNORM = 1 << 15;
        const GLOBALLY_COHERENT = 1 << 16;
        const LINEAR = 1 << 17;
        const CENTROID = 1 << 18;
        const NOINTERPOLATION = 1 << 19;
        const NOPERSPECTIVE = 1 << 20;
        const SAMPLE = 1 << 21;
        const POINT = 1 << 22;
        const LINE = 1 << 23;
        const TRIANGLE = 1 << 24;
        const LINEADJ = 1 << 25;
        const TRIANGLEADJ = 1 << 26;
        /// No word: it marks a variable that the header of a `for` declares.
        const COUNTER = 1 << 27;
        const SINGLE = 1 << 28;
    }
}

impl Modifiers {
    pub const MATRIX_ORDER: Self = Self::ROW_MAJOR.union(Self::COLUMN_MAJOR);
    pub const RANGE: Self = Self::UNORM.union(Self::SNORM);
    /// Those that are part of a type.
    pub const OF_TYPE: Self = Self::MATRIX_ORDER.union(Self::RANGE).union(Self::CONST);
    /// Those that a cast or a `typedef` can have.
    pub const OF_ALIAS: Self = Self::OF_TYPE.union(Self::PRECISE).union(Self::VOLATILE);
    pub const INTERPOLATION: Self = Self::LINEAR
        .union(Self::CENTROID)
        .union(Self::NOINTERPOLATION)
        .union(Self::NOPERSPECTIVE)
        .union(Self::SAMPLE);
    pub const PRIMITIVE: Self = Self::POINT
        .union(Self::LINE)
        .union(Self::TRIANGLE)
        .union(Self::LINEADJ)
        .union(Self::TRIANGLEADJ);

    /// What a word says, if it is a modifier.
    #[inline]
    pub fn of(symbol: Symbol) -> Option<Self> {
        Some(match symbol {
            Symbol::CONST => Self::CONST,
            Symbol::STATIC => Self::STATIC,
            Symbol::EXTERN => Self::EXTERN,
            Symbol::UNIFORM => Self::UNIFORM,
            Symbol::SHARED => Self::SHARED,
            Symbol::GROUPSHARED => Self::GROUPSHARED,
            Symbol::VOLATILE => Self::VOLATILE,
            Symbol::PRECISE => Self::PRECISE,
            Symbol::INLINE => Self::INLINE,
            Symbol::EXPORT => Self::EXPORT,
            Symbol::IN => Self::IN,
            Symbol::OUT => Self::OUT,
            Symbol::INOUT => Self::IN | Self::OUT,
            Symbol::ROW_MAJOR => Self::ROW_MAJOR,
            Symbol::COLUMN_MAJOR => Self::COLUMN_MAJOR,
            Symbol::UNORM => Self::UNORM,
            Symbol::SNORM => Self::SNORM,
            Symbol::GLOBALLY_COHERENT => Self::GLOBALLY_COHERENT,
            Symbol::LINEAR => Self::LINEAR,
            Symbol::CENTER => Self::empty(),
            Symbol::CENTROID => Self::CENTROID,
            Symbol::NOINTERPOLATION => Self::NOINTERPOLATION,
            Symbol::NOPERSPECTIVE => Self::NOPERSPECTIVE,
            Symbol::SAMPLE => Self::SAMPLE,
            Symbol::POINT => Self::POINT,
            Symbol::LINE => Self::LINE,
            Symbol::TRIANGLE => Self::TRIANGLE,
            Symbol::LINEADJ => Self::LINEADJ,
            Symbol::TRIANGLEADJ => Self::TRIANGLEADJ,
            _ => return None,
        })
    }
}
