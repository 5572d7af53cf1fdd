//! Instructions of a register machine with any number of temporaries.

use crate::{Home, Modifier, Term, Vector};
use dxshift_interface::lanes_of;

/// What the shared passes need to know about a target's instructions.
pub trait Opcode: Copy + Eq {
    /// The instruction that copies a source with this modifier.
    fn copying(modifier: Modifier) -> Self;
    /// The instruction that adds to the result of `product` as `self` would.
    fn fused(self, product: Self) -> Option<Self>;
    /// Whether its first two sources may change places.
    fn commutes(self) -> bool;
    /// Whether it can limit its result to 0..=1.
    fn saturates(self) -> bool;
    /// Whether it can write an output register.
    fn writes_outputs(self) -> bool;
    /// A number below 256 that sets it apart.
    fn index(self) -> usize;
}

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

/// A register that is not a temporary. The target gives the numbers their meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fixed {
    /// The register file.
    pub file: u8,
    /// The number of indices.
    pub count: u8,
    /// Anything else that its operands state.
    pub detail: u8,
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

/// The instructions of one function.
///
/// Until allocation, only the copies into a merged value write a lane that another instruction
/// writes.
#[derive(Clone, Debug)]
pub struct Code<O> {
    /// In program order.
    pub instructions: Vec<Instruction<O>>,
    /// The registers that [`Home::Fixed`] names.
    pub fixed: Vec<Fixed>,
    /// For each temporary, whether its lanes must keep their places.
    pub pinned: Vec<bool>,
    /// Whether the target has only some swizzles, so that copies keep the order of their lanes.
    pub is_rigid: bool,
    pub(crate) sources: Vec<Source>,
}

impl<O> Default for Code<O> {
    fn default() -> Self {
        Self {
            instructions: Vec::new(),
            fixed: Vec::new(),
            pinned: Vec::new(),
            is_rigid: false,
            sources: Vec::new(),
        }
    }
}

impl<O: Opcode> Code<O> {
    /// Makes a temporary.
    #[inline]
    pub fn temp(&mut self, is_pinned: bool) -> Home {
        self.pinned.push(is_pinned);
        Home::Temp(self.pinned.len() as u32 - 1)
    }

    /// One more than the highest index of a [`Cell`].
    #[inline]
    pub fn cell_count(&self) -> usize {
        4 * self.pinned.len()
    }

    /// Appends an instruction.
    #[inline]
    pub fn push(&mut self, instruction: Instruction<O>, sources: &[Source]) {
        let instruction = self.with_sources(instruction, sources);
        self.instructions.push(instruction);
    }

    #[inline]
    pub(crate) fn with_sources(
        &mut self,
        instruction: Instruction<O>,
        sources: &[Source],
    ) -> Instruction<O> {
        let first_source = self.sources.len() as u32;
        self.sources.extend_from_slice(sources);
        Instruction { first_source, source_count: sources.len() as u8, ..instruction }
    }

    /// Puts another instruction in the place of one, whose origin it keeps.
    pub fn replace(&mut self, index: usize, instruction: Instruction<O>, sources: &[Source]) {
        let origin = self.instructions[index].origin;
        self.instructions[index] =
            self.with_sources(Instruction { origin, ..instruction }, sources);
    }

    /// The sources of one of its instructions.
    #[inline]
    pub fn sources(&self, instruction: &Instruction<O>) -> &[Source] {
        &self.sources[instruction.source_range()]
    }

    /// The same, to change them.
    #[inline]
    pub fn sources_mut(&mut self, instruction: &Instruction<O>) -> &mut [Source] {
        &mut self.sources[instruction.source_range()]
    }

    #[inline]
    pub(crate) fn for_each_index(&self, home: Home, visit: &mut impl FnMut(Cell)) {
        if let Home::Fixed(id) = home {
            for cell in self.fixed[id as usize].relative.into_iter().flatten() {
                visit(cell);
            }
        }
    }

    /// Visits the lanes of temporaries that an instruction reads, once for each operand that does.
    #[inline]
    pub fn for_each_read(&self, instruction: &Instruction<O>, mut visit: impl FnMut(Cell)) {
        self.for_each_index(instruction.destination.home, &mut visit);
        for source in self.sources(instruction) {
            match source.home {
                Home::Temp(temp) => {
                    for lane in lanes_of(source.lanes_read(instruction.destination.mask)) {
                        visit(Cell::new(temp, lane));
                    }
                }
                home => self.for_each_index(home, &mut visit),
            }
        }
    }

    /// Makes the instruction at `index` write the lanes of `to`, each with what lane `from[lane]`
    /// got.
    pub fn redirect(&mut self, index: usize, to: Destination, from: [u32; 4]) {
        let instruction = &mut self.instructions[index];
        instruction.destination = to;
        for source in &mut self.sources[instruction.source_range()] {
            if source.positions == 0 {
                source.lanes = from.map(|lane| source.lanes[lane as usize & 3]);
            }
        }
    }

    /// An instruction that also does the work of `other`, whose operands are in the same registers.
    pub(crate) fn widened(
        &mut self,
        mut instruction: Instruction<O>,
        other: &Instruction<O>,
    ) -> Instruction<O> {
        for (to, from) in instruction.source_range().zip(other.source_range()) {
            for lane in lanes_of(other.destination.mask) {
                self.sources[to].lanes[lane] = self.sources[from].lanes[lane];
            }
        }
        instruction.destination.mask |= other.destination.mask;
        instruction
    }

    /// Moves the lanes that one instruction names. Those of one operand must end up in one
    /// register.
    #[inline]
    pub fn rename_at(&mut self, index: usize, place: &mut impl FnMut(Cell) -> Cell) {
        let instruction = &mut self.instructions[index];
        let Destination { home, mask } = instruction.destination;
        instruction.status = instruction.status.map(&mut *place);
        for source in &mut self.sources[instruction.source_range()] {
            let Home::Temp(temp) = source.home else { continue };
            for position in lanes_of(source.read(mask)) {
                let cell = place(Cell::new(temp, source.lanes[position] as usize));
                source.home = Home::Temp(cell.temp());
                source.lanes[position] = cell.lane() as u32;
            }
        }
        let Home::Temp(temp) = home else { return };
        let mut to = Destination { home, mask: 0 };
        let mut from = [0, 1, 2, 3];
        for lane in lanes_of(mask) {
            let cell = place(Cell::new(temp, lane));
            from[cell.lane()] = lane as u32;
            to.home = Home::Temp(cell.temp());
            to.mask |= 1 << cell.lane();
        }
        // Where a lane of the result moves, the positions of the sources move with it.
        if from == [0, 1, 2, 3] {
            instruction.destination = to;
        } else {
            self.redirect(index, to, from);
        }
    }

    /// Moves the lanes that all instructions name.
    pub fn rename(&mut self, mut place: impl FnMut(Cell) -> Cell) {
        for index in 0..self.instructions.len() {
            self.rename_at(index, &mut place);
        }
        self.rename_indices(place);
    }

    pub(crate) fn rename_indices(&mut self, mut place: impl FnMut(Cell) -> Cell) {
        for fixed in &mut self.fixed {
            for cell in fixed.relative.iter_mut().flatten() {
                *cell = place(*cell);
            }
        }
    }
}
