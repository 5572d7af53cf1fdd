//! The instructions of a register machine with any number of temporaries.

use crate::{Cell, Destination, Fixed, Home, Instruction, Opcode, Source};
use dxshift_interface::{MinPrecision, lanes_of};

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
    /// For the first temporaries, their minimum precision. Most code has none.
    pub(crate) precisions: Vec<Option<MinPrecision>>,
    /// The temporaries that may have no minimum precision.
    pub(crate) full: Vec<u32>,
}

impl<O> Default for Code<O> {
    fn default() -> Self {
        Self {
            instructions: Vec::new(),
            fixed: Vec::new(),
            pinned: Vec::new(),
            is_rigid: false,
            sources: Vec::new(),
            precisions: Vec::new(),
            full: Vec::new(),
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

    /// Makes a temporary that is known only by its number.
    pub fn temp_number(&mut self) -> u32 {
        self.pinned.push(false);
        self.pinned.len() as u32 - 1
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
