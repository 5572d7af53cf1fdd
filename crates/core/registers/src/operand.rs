//! What an instruction reads and writes.

use crate::{Home, Modifier, Term, Vector};
use dxshift_interface::{MinPrecision, lanes_of};

/// One lane of one temporary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cell(pub(crate) u32);

impl Cell {
    /// Lane `lane` of `temp`.
    #[inline]
    pub const fn new(temp: u32, lane: usize) -> Self {
        Self(temp << 2 | lane as u32 & 3)
    }

    /// The temporary.
    #[inline]
    pub const fn temp(self) -> u32 {
        self.0 >> 2
    }

    /// The lane.
    #[inline]
    pub const fn lane(self) -> usize {
        self.0 as usize & 3
    }

    /// A number for indexing tables.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A temporary that no instruction names. It stands for all elements of an array, so that a store
/// writes it and a load reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Content {
    /// The temporary.
    pub temp: u32,
    /// Whether a lane of an operand is always the same lane of an element.
    pub keeps_lanes: bool,
}

/// A register that is not a temporary. The target gives the numbers their meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fixed {
    /// The register file.
    pub file: u8,
    /// The number of indices.
    pub count: u8,
    /// Anything else that its operands state.
    pub detail: u8,
    /// What it holds, if that is less than 32 bits.
    pub precision: Option<MinPrecision>,
    /// For an array that only this code reads: what stands for its content when pruning.
    pub content: Option<Content>,
    /// The constant part of each index.
    pub indices: [u32; 3],
    /// The computed part of each index.
    pub relative: [Option<Cell>; 3],
}

impl Fixed {
    /// A file without an index.
    #[inline]
    pub fn new(file: u8) -> Self {
        Self { file, ..Self::default() }
    }

    /// Adds an index.
    #[inline]
    #[must_use]
    pub fn indexed(mut self, base: u32, relative: Option<Cell>) -> Self {
        let at = usize::from(self.count);
        self.indices[at] = base;
        self.relative[at] = relative;
        self.count += 1;
        self
    }
}

/// An operand that is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    /// The register.
    pub home: Home,
    /// For each position, the lane of the register or the bits of the literal.
    pub lanes: [u32; 4],
    /// What is done to each lane.
    pub modifier: Modifier,
    /// The mask of the positions that are read; 0 if those are the lanes of the destination.
    pub positions: u8,
}

impl Source {
    /// A source whose positions follow the destination. The vector must be
    /// [uniform](Vector::is_uniform).
    #[inline]
    pub fn lanewise(vector: Vector) -> Self {
        debug_assert!(vector.is_uniform());
        let Term { home, modifier, .. } = vector.terms[0];
        Self { home, lanes: vector.terms.map(|term| term.lane), modifier, positions: 0 }
    }

    /// A source of which each term is read, whatever the destination.
    #[inline]
    pub fn whole(vector: Vector) -> Self {
        Self { positions: (1 << vector.len()) - 1, ..Self::lanewise(vector) }
    }

    /// The positions that an instruction with this write mask reads.
    #[inline]
    pub fn read(&self, mask: u8) -> u8 {
        if self.positions == 0 { mask } else { self.positions }
    }

    /// The lanes of the register that an instruction with this write mask reads.
    #[inline]
    pub fn lanes_read(&self, mask: u8) -> u8 {
        let read = self.read(mask);
        // Most code is scalar.
        if read.is_power_of_two() {
            return 1 << (self.lanes[read.trailing_zeros() as usize & 3] & 3);
        }
        (0..4).fold(0, |lanes, at| lanes | (read >> at & 1) << (self.lanes[at] & 3))
    }

    /// With the floats negated.
    #[inline]
    #[must_use]
    pub fn negated(self) -> Self {
        let terms = [0, 1, 2, 3].map(|at| self.term(at).modified(Modifier::NEGATE));
        Self { lanes: terms.map(|term| term.lane), modifier: terms[0].modifier, ..self }
    }

    /// What it reads at a position.
    #[inline]
    pub fn term(&self, position: usize) -> Term {
        Term { home: self.home, lane: self.lanes[position], modifier: self.modifier }
    }
}

/// An operand that is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Destination {
    /// The register.
    pub home: Home,
    /// Its lanes.
    pub mask: u8,
}

impl Destination {
    /// The lanes of a temporary that it writes.
    #[inline]
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let (temp, mask) = match self.home {
            Home::Temp(temp) => (temp, self.mask),
            Home::Literal | Home::Fixed(_) => (0, 0),
        };
        lanes_of(mask).map(move |lane| Cell::new(temp, lane))
    }
}
