//! One instruction of a register machine, and what the passes may do with it.

use crate::{Cell, Destination, Home, Modifier};

/// What the shared passes need to know about a target's instructions.
pub trait Opcode: Copy + Eq {
    /// The instruction that copies a source with this modifier.
    fn copying(modifier: Modifier) -> Self;
    /// The instruction that adds to the result of `product` as `self` would.
    fn fused(self, product: Self) -> Option<Self>;
    /// Whether its first two sources may change places.
    fn commutes(self) -> bool;
    /// Whether it is a dot product, which every lane of its destination gets.
    fn is_dot(self) -> bool;
    /// Whether it can limit its result to 0..=1.
    fn saturates(self) -> bool;
    /// Whether it can write an output register.
    fn writes_outputs(self) -> bool;
    /// A number below 256 that sets it apart.
    fn index(self) -> usize;
}

/// What may be done with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Copies lanes to a temporary as they are.
    Copy,
    /// Computes each lane from the same lane of each source, so it can merge with its like.
    Lanewise,
    /// Depends on its sources alone.
    Pure,
    /// Reads memory that can change.
    Load,
    /// Copies lanes to an output.
    Output,
    /// Changes something else.
    Effect,
    /// Hands over the outputs.
    Emit,
    /// Opens a branch on its sources.
    If,
    /// Parts the arms of an `If`.
    Else,
    /// Closes an `If`.
    EndIf,
    /// Opens a loop that only a jump leaves.
    Loop,
    /// Opens a loop that may also end before each iteration.
    CountedLoop,
    /// Starts the next iteration.
    EndLoop,
    /// Opens a switch, in which no case falls through.
    Switch,
    /// A label of a `Switch`.
    Case,
    /// Closes a `Switch`.
    EndSwitch,
    /// Leaves the innermost loop or switch. After allocation, a jump may have the sources of an
    /// `If`.
    Break,
    /// Starts the next iteration of the innermost loop.
    Continue,
    /// Ends the code.
    Return,
    /// A hole.
    Removed,
}

impl Kind {
    /// Whether it ends a stretch of straight code.
    #[inline]
    pub fn is_flow(self) -> bool {
        self.opens() || self.closes() || self.is_jump() || matches!(self, Self::Else | Self::Case)
    }

    /// Whether it starts a construct.
    #[inline]
    pub(crate) fn opens(self) -> bool {
        matches!(self, Self::If | Self::Loop | Self::CountedLoop | Self::Switch)
    }

    /// Whether it ends a construct.
    #[inline]
    pub(crate) fn closes(self) -> bool {
        matches!(self, Self::EndIf | Self::EndLoop | Self::EndSwitch)
    }

    #[inline]
    pub(crate) fn is_jump(self) -> bool {
        matches!(self, Self::Break | Self::Continue | Self::Return)
    }

    /// Whether it may run anywhere after the instructions that it reads.
    #[inline]
    pub(crate) fn can_move(self) -> bool {
        matches!(self, Self::Copy | Self::Lanewise | Self::Pure)
    }

    /// Whether it does nothing but give a result, so that it can go if nothing reads that.
    #[inline]
    pub(crate) fn only_computes(self) -> bool {
        self.can_move() || self == Self::Load
    }
}

bitflags::bitflags! {
    /// Refinements of an instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// The result is limited to 0..=1.
        const SATURATE = 1;
        /// It may not be fused.
        const PRECISE = 2;
        /// Its test has the opposite sense.
        const NOT = 4;
        /// Its test cannot be given the opposite sense.
        const ONE_WAY = 8;
        /// Its write mask may not shrink.
        const WHOLE = 16;
        /// Its destination, which is pinned, may not be the register of a source.
        const APART = 32;
        /// It has an effect, but can do without a destination.
        const OPTIONAL = 64;
    }
}

/// One instruction.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<O> {
    /// What it does.
    pub opcode: O,
    /// What may be done with it.
    pub kind: Kind,
    /// Refinements.
    pub traits: Traits,
    /// Anything else that the target states in it.
    pub controls: u32,
    /// Where the result goes.
    pub destination: Destination,
    /// Where a second result of one lane goes.
    pub status: Option<Cell>,
    /// The byte of the input that it came from.
    pub origin: u32,
    pub(crate) first_source: u32,
    pub(crate) source_count: u8,
}

impl<O> Instruction<O> {
    /// An instruction without operands.
    #[inline]
    pub fn new(opcode: O, kind: Kind) -> Self {
        Self {
            opcode,
            kind,
            traits: Traits::empty(),
            controls: 0,
            destination: Destination::default(),
            status: None,
            origin: 0,
            first_source: 0,
            source_count: 0,
        }
    }

    /// Sets the destination.
    #[inline]
    #[must_use]
    pub fn to(self, home: Home, mask: u8) -> Self {
        Self { destination: Destination { home, mask }, ..self }
    }

    /// Adds traits.
    #[inline]
    #[must_use]
    pub fn with(self, traits: Traits) -> Self {
        Self { traits: self.traits | traits, ..self }
    }

    /// Sets the controls.
    #[inline]
    #[must_use]
    pub fn controlled(self, controls: u32) -> Self {
        Self { controls, ..self }
    }

    #[inline]
    pub(crate) fn source_range(&self) -> std::ops::Range<usize> {
        self.first_source as usize..self.first_source as usize + usize::from(self.source_count)
    }

    /// The lanes of temporaries that it writes.
    #[inline]
    pub fn written(&self) -> impl Iterator<Item = Cell> + use<O> {
        self.destination.cells().chain(self.status)
    }
}
