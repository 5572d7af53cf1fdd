//! Instructions and the names of their results.

use crate::{Combine, Effect, Op, Type, VaryingId};
use std::fmt;

/// The result of an instruction, and its position in its function.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

impl Value {
    /// An absent operand. Every function starts with a `Nop`, so tables need no special case for it.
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
    /// Refinements of an operation.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// May not be fused, split or reordered.
        const PRECISE = 1;
        /// May be computed with 16 bits.
        const MIN_PRECISION = 2;
        /// The edge cases that the operation names have Direct3D's result. Without it they have any.
        const GUARDED = 4;
        /// On a handle: the index may differ between invocations.
        const NON_UNIFORM = 8;
        /// On a handle or a load: the memory can be written.
        const MUTABLE = 16;
        /// On a load: `IsResident` asks about it.
        const SPARSE = 32;
        /// A `Const`, or a `Compose` of them.
        const CONSTANT = 64;
        /// On a merge of the builder's draft: it was untyped, so only casts use it.
        const INFERRED = 128;
    }
}

/// One instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of its result.
    pub ty: Type,
    /// Refinements.
    pub flags: Flags,
    /// How many of `args` are operands, or [`POOLED`](Self::POOLED).
    pub(crate) count: u8,
    /// A number whose meaning the operation gives.
    pub imm: u32,
    /// The operands if there are at most four; otherwise see [`Function::operands`](crate::Function::operands).
    pub args: [Value; 4],
    /// The byte of the input that it came from.
    pub origin: u32,
}

/// An instruction without its origin, as three words.
///
/// The hot functions of the builder take these in registers. Passing an `Inst` through memory, written
/// by field and read by word, stalls the processor for longer than numbering it takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Packed(pub u64, pub u64, pub u64);

impl Packed {
    #[inline(always)]
    pub fn unpack(self, origin: u32) -> Inst {
        let [op, ty, flags, count] = (self.0 as u32).to_le_bytes();
        let args = [self.1, self.1 >> 32, self.2, self.2 >> 32].map(|half| Value(half as u32));
        let (op, ty, flags) = (Op::ALL[usize::from(op)], Type::from_index(ty), Flags::from_bits_retain(flags));
        Inst { op, ty, flags, count, imm: (self.0 >> 32) as u32, args, origin }
    }
}

impl Inst {
    /// Marks operands that are in the function's pool: `args` holds their start and number.
    pub(crate) const POOLED: u8 = u8::MAX;
    /// Stores and atomics keep a second number above this bit of `imm`.
    const DETAIL_SHIFT: u32 = 24;
    /// An instruction that does nothing.
    pub const NOP: Self = Self::new(Op::Nop, Type::VOID, []);

    /// An instruction with up to four operands.
    #[inline]
    pub const fn new<const N: usize>(op: Op, ty: Type, operands: [Value; N]) -> Self {
        let mut args = [Value::NONE; 4];
        args.split_at_mut(N).0.copy_from_slice(&operands);
        Self { op, ty, flags: Flags::empty(), count: N as u8, imm: 0, args, origin: 0 }
    }

    /// An instruction whose operands are the first `count` of `args`. The others are absent, or repeat one.
    #[inline]
    pub const fn from_array(op: Op, ty: Type, args: [Value; 4], count: usize) -> Self {
        Self { args, count: count as u8, ..Self::new(op, ty, []) }
    }

    #[inline(always)]
    pub(crate) fn pack(&self) -> Packed {
        let head = u32::from_le_bytes([self.op as u8, self.ty.index() as u8, self.flags.bits(), self.count]);
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        Packed(pair(head, self.imm), pair(self.args[0].0, self.args[1].0), pair(self.args[2].0, self.args[3].0))
    }

    /// Whether all four `args` are values. Those past the operands are then absent, or repeat one.
    #[inline]
    pub(crate) const fn has_inline_operands(&self) -> bool {
        matches!(self.count, 1..=4)
    }

    /// Sets `imm`.
    #[inline]
    #[must_use]
    pub const fn with_imm(self, imm: u32) -> Self {
        Self { imm, ..self }
    }

    /// Sets `imm` to a varying or object, with the first lane of a store or the operation of an atomic.
    #[inline]
    #[must_use]
    pub const fn with_target(self, target: u32, detail: u32) -> Self {
        self.with_imm(target | detail << Self::DETAIL_SHIFT)
    }

    /// Adds flags.
    #[inline]
    #[must_use]
    pub const fn with_flags(self, flags: Flags) -> Self {
        Self { flags: self.flags.union(flags), ..self }
    }

    /// What may be done with it.
    #[inline]
    pub fn effect(&self) -> Effect {
        match self.op.effect() {
            Effect::ReadOnly if self.flags.contains(Flags::MUTABLE) => Effect::Mutable,
            effect => effect,
        }
    }

    /// Whether it is a scalar or vector constant.
    #[inline]
    pub const fn is_constant(&self) -> bool {
        self.flags.contains(Flags::CONSTANT)
    }

    /// The bits of a `Const`, with zeros above its width.
    #[inline]
    pub const fn bits(&self) -> u64 {
        self.args[0].0 as u64 | (self.args[1].0 as u64) << 32
    }

    /// What a `Compose` puts in lane `index`.
    #[inline]
    pub const fn composed(&self, index: usize) -> Lane {
        Lane::new(self.args[index & 3], (self.imm >> (2 * (index & 3))) as usize)
    }

    /// The opener that an `End`, `Exit` or `Continue` names, or the `End` of an opener.
    #[inline]
    pub const fn partner(&self) -> Value {
        Value(self.imm)
    }

    /// The index of the object that it accesses.
    #[inline]
    pub const fn object(&self) -> usize {
        (self.imm & ((1 << Self::DETAIL_SHIFT) - 1)) as usize
    }

    /// The varying that it accesses.
    #[inline]
    pub const fn varying(&self) -> VaryingId {
        VaryingId(self.object() as u32)
    }

    /// Whether it reads a varying.
    #[inline]
    pub const fn loads_varying(&self) -> bool {
        matches!(self.op, Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset)
    }

    /// The first lane that a store writes.
    #[inline]
    pub const fn first_lane(&self) -> usize {
        (self.imm >> Self::DETAIL_SHIFT) as usize
    }

    /// What an atomic does.
    pub fn atomic(&self) -> Combine {
        Combine::from_code(self.imm >> Self::DETAIL_SHIFT).unwrap_or(Combine::Add)
    }
}
