//! Instructions and the names of their results.

use crate::{Effect, Op, Scalar, Type};
use std::fmt;

/// The result of an instruction, and its position in its function.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

impl Value {
    /// An absent operand. Every function starts with a `Nop`, so tables need no special case for
    /// it.
    pub const NONE: Self = Self(0);

    /// The position, for indexing tables.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether it is not [`NONE`](Self::NONE).
    #[inline]
    pub const fn is_some(self) -> bool {
        self.0 != 0
    }

    /// The value, unless it is [`NONE`](Self::NONE).
    #[inline]
    pub fn some(self) -> Option<Self> {
        self.is_some().then_some(self)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_some() { write!(formatter, "%{}", self.0) } else { formatter.write_str("_") }
    }
}

/// One lane of a value.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Lane(u32);

impl Lane {
    /// What a variable holds before it is written. It reads as zero.
    pub const UNDEFINED: Self = Self(0);

    /// Lane `index` of `value`.
    #[inline]
    pub const fn new(value: Value, index: usize) -> Self {
        Self(value.0 << 2 | index as u32 & 3)
    }

    /// The value that it is a lane of.
    #[inline]
    pub const fn value(self) -> Value {
        Value(self.0 >> 2)
    }

    /// Its position in that value.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize & 3
    }
}

impl fmt::Debug for Lane {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}.{}", self.value(), ['x', 'y', 'z', 'w'][self.index()])
    }
}

bitflags::bitflags! {
    /// Refinements of an operation. An instruction has room for thirteen.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// May not be fused, split or reordered.
        const PRECISE = 1;
        /// May be computed with 16 bits.
        const MIN_PRECISION = 1 << 1;
        /// The edge cases that the operation names have Direct3D's result. Without it they have
        /// any.
        const GUARDED = 1 << 2;
        /// On a handle: the index may differ between invocations.
        const NON_UNIFORM = 1 << 3;
        /// On a handle or a load: the memory can be written.
        const MUTABLE = 1 << 4;
        /// On a load: `IsResident` asks about it.
        const SPARSE = 1 << 5;
        /// A `Const`, or a `Compose` of them.
        const CONSTANT = 1 << 6;
        /// On a merge of the builder's draft: it was untyped, so only casts use it.
        const INFERRED = 1 << 7;
        /// On an opener: [`Hint::Keep`].
        const KEEP = 1 << 8;
        /// On an opener: [`Hint::Straighten`].
        const STRAIGHTEN = 1 << 9;
        /// On a `Load` or `Store`: the index needs no test against the length.
        const INSIDE = 1 << 10;
        /// With [`MIN_PRECISION`](Self::MIN_PRECISION): the 16 bits are a signed integer.
        const MIN_SIGNED = 1 << 11;
        /// With [`MIN_PRECISION`](Self::MIN_PRECISION): they are an unsigned integer.
        const MIN_UNSIGNED = 1 << 12;
    }
}

impl Flags {
    /// Those that say how exactly arithmetic is done.
    pub const PRECISION: Self = Self::PRECISE.union(Self::NARROW);
}

/// What the author of a shader wishes for an `If`, `Switch` or `Loop`. It changes no result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    /// The next compiler chooses.
    #[default]
    None,
    /// It should stay control flow: `[branch]` or `[loop]`.
    Keep,
    /// It should become straight code: `[flatten]` or `[unroll]`.
    Straighten,
}

impl Hint {
    pub(crate) const fn flags(self) -> Flags {
        match self {
            Self::None => Flags::empty(),
            Self::Keep => Flags::KEEP,
            Self::Straighten => Flags::STRAIGHTEN,
        }
    }
}

/// The number of operands lies above the flags, so that an instruction stays at 28 bytes.
const COUNT_SHIFT: u32 = 13;
const FLAG_MASK: u16 = (1 << COUNT_SHIFT) - 1;
const _: () = assert!(Flags::all().bits() <= FLAG_MASK && size_of::<Inst>() == 28);

/// One instruction. Its [views](crate::view) name its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of its result.
    pub ty: Type,
    /// The flags; above them, how many of `args` are operands, or [`POOLED`](Self::POOLED).
    pub(crate) flags_and_count: u16,
    /// A number whose meaning the table of operations gives.
    pub(crate) imm: u32,
    /// The operands if there are at most four.
    pub(crate) args: [Value; 4],
    /// The byte of the input that it came from.
    pub origin: u32,
}

/// An instruction without its origin, as three words.
///
/// The hot functions of the builder take these in registers. Passing an `Inst` through memory,
/// written by field and read by word, stalls the processor for longer than numbering it takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Packed(pub u64, pub u64, pub u64);

impl Packed {
    #[inline(always)]
    pub fn unpack(self, origin: u32) -> Inst {
        let Self(head, first, second) = self;
        Inst {
            op: Op::ALL[usize::from(head as u8)],
            ty: Type::from_index((head >> 8) as u8),
            flags_and_count: (head >> 16) as u16,
            imm: (head >> 32) as u32,
            args: [first, first >> 32, second, second >> 32].map(|half| Value(half as u32)),
            origin,
        }
    }
}

impl Inst {
    /// The count of operands that are in the function's pool: `args` holds their start and number.
    pub(crate) const POOLED: usize = 7;
    /// An instruction that does nothing.
    pub const NOP: Self = Self::new(Op::Nop, Type::VOID, []);

    /// An instruction with up to four operands.
    #[inline]
    pub const fn new<const N: usize>(op: Op, ty: Type, operands: [Value; N]) -> Self {
        let mut args = [Value::NONE; 4];
        args.split_at_mut(N).0.copy_from_slice(&operands);
        Self::from_array(op, ty, args, N)
    }

    /// An instruction whose operands are the first `count` of `args`. The others are absent, or
    /// repeat one.
    #[inline]
    pub const fn from_array(op: Op, ty: Type, args: [Value; 4], count: usize) -> Self {
        Self { op, ty, flags_and_count: (count as u16) << COUNT_SHIFT, imm: 0, args, origin: 0 }
    }

    /// The bits lie where operands would, so that equal constants are equal instructions.
    #[inline(always)]
    pub(crate) const fn constant(scalar: Scalar, bits: u64) -> Self {
        let args = [Value(bits as u32), Value((bits >> 32) as u32), Value::NONE, Value::NONE];
        Self::from_array(Op::Const, scalar.times(1), args, 0).with_flags(Flags::CONSTANT)
    }

    #[inline(always)]
    pub(crate) fn pack(&self) -> Packed {
        let head =
            self.op as u32 | (self.ty.index() as u32) << 8 | u32::from(self.flags_and_count) << 16;
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let [a, b, c, d] = self.args;
        Packed(pair(head, self.imm), pair(a.0, b.0), pair(c.0, d.0))
    }

    /// How many of `args` are operands, or [`POOLED`](Self::POOLED).
    #[inline(always)]
    pub(crate) const fn count(&self) -> usize {
        (self.flags_and_count >> COUNT_SHIFT) as usize
    }

    #[inline(always)]
    pub(crate) const fn set_count(&mut self, count: usize) {
        self.flags_and_count = self.flags_and_count & FLAG_MASK | (count as u16) << COUNT_SHIFT;
    }

    /// Whether all four `args` are values. Those past the operands are then absent, or repeat one.
    #[inline]
    pub(crate) const fn has_inline_operands(&self) -> bool {
        matches!(self.count(), 1..=4)
    }

    /// Its `args` if they are values, and otherwise four absent ones. Constants and operations
    /// alternate too irregularly for a branch between them.
    #[inline(always)]
    pub(crate) fn inline_operands(&self) -> [Value; 4] {
        let kept_bits = std::hint::select_unpredictable(self.has_inline_operands(), u32::MAX, 0);
        self.args.map(|arg| Value(arg.0 & kept_bits))
    }

    /// Its refinements.
    #[inline(always)]
    pub const fn flags(&self) -> Flags {
        Flags::from_bits_retain(self.flags_and_count & FLAG_MASK)
    }

    /// Adds flags.
    #[inline(always)]
    #[must_use]
    pub const fn with_flags(self, flags: Flags) -> Self {
        Self { flags_and_count: self.flags_and_count | flags.bits(), ..self }
    }

    /// Removes flags.
    #[inline]
    #[must_use]
    pub const fn without_flags(self, flags: Flags) -> Self {
        Self { flags_and_count: self.flags_and_count & !flags.bits(), ..self }
    }

    /// What may be done with it.
    #[inline]
    pub fn effect(&self) -> Effect {
        match self.op.effect() {
            Effect::ReadOnly if self.flags().contains(Flags::MUTABLE) => Effect::Mutable,
            effect => effect,
        }
    }

    /// The wish for the construct that it opens.
    #[inline]
    pub const fn hint(&self) -> Hint {
        if self.flags().contains(Flags::KEEP) {
            Hint::Keep
        } else if self.flags().contains(Flags::STRAIGHTEN) {
            Hint::Straighten
        } else {
            Hint::None
        }
    }

    /// Whether it is a scalar or vector constant.
    #[inline]
    pub const fn is_constant(&self) -> bool {
        self.flags().contains(Flags::CONSTANT)
    }

    /// The bits of a `Const`, with zeros above its width. They lie where its operands would.
    #[inline]
    pub const fn bits(&self) -> u64 {
        self.args[0].0 as u64 | (self.args[1].0 as u64) << 32
    }

    /// Whether it reads a varying.
    #[inline]
    pub const fn loads_varying(&self) -> bool {
        matches!(self.op, Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset)
    }
}
