//! Drops the lanes and instructions whose results nothing reads, and the stores that nothing loads.

use crate::{ALL_LANES, Cell, Code, Content, Destination, Home, Opcode, Traits};

const NONE: u32 = u32::MAX;
/// Stands for the writer of a lane that several instructions write.
const SEVERAL: u32 = NONE - 1;

/// Who writes each lane of each temporary, and how many operands read it.
#[derive(Default)]
pub(crate) struct Definitions {
    pub writers: Vec<u32>,
    pub readers: Vec<u32>,
}

impl Definitions {
    /// The place of the only instruction that writes a lane.
    #[inline]
    pub fn writer(&self, cell: Cell) -> Option<usize> {
        let writer = self.writers[cell.index()];
        (writer < SEVERAL).then_some(writer as usize)
    }

    /// The lanes of a temporary that something writes.
    #[inline]
    pub fn occupied(&self, temp: u32) -> u8 {
        crate::mask_where(|lane| self.writers[Cell::new(temp, lane).index()] != NONE)
    }

    #[inline]
    pub fn move_lane(&mut self, from: Cell, to: Cell) {
        self.writers[to.index()] = std::mem::replace(&mut self.writers[from.index()], NONE);
    }

    #[inline]
    pub fn forget(&mut self, cell: Cell) {
        self.writers[cell.index()] = NONE;
    }
}

#[derive(Default)]
pub(crate) struct Pruner {
    is_needed: Vec<bool>,
    /// Whether any register has a [`Content`].
    has_arrays: bool,
    /// For each instruction, the lanes of its destination that are needed, and `KEPT`.
    masks: Vec<u8>,
    /// For each lane, the start of its list in `writes`.
    last_write: Vec<u32>,
    writes: Vec<Write>,
    /// Lanes that turned out to be needed after the walk passed some of their writers, as in a
    /// loop.
    late: Vec<Cell>,
}

/// A write that the walk has passed without knowing it to be needed.
#[derive(Clone, Copy)]
struct Write {
    /// The instruction.
    place: u32,
    /// The next entry for the same lane, or `NONE`.
    next: u32,
}

/// The bit above the four lanes: the instruction stays, even if it writes none of them.
const KEPT: u8 = 1 << 4;

/// The cells that stand for some lanes of an operand, if that is an array with a [`Content`].
#[inline]
fn content_of<O>(code: &Code<O>, home: Home, lanes: impl FnOnce() -> u8) -> Option<Destination> {
    let Home::Fixed(id) = home else { return None };
    let Content { temp, keeps_lanes } = code.fixed[id as usize].content?;
    Some(Destination {
        home: Home::Temp(temp),
        mask: if keeps_lanes { lanes() } else { ALL_LANES },
    })
}

impl Pruner {
    pub fn run<O: Opcode>(&mut self, code: &mut Code<O>, definitions: &mut Definitions) {
        crate::refill(&mut self.is_needed, code.cell_count(), false);
        crate::refill(&mut self.last_write, code.cell_count(), NONE);
        crate::refill(&mut self.masks, code.instructions.len(), 0);
        crate::refill(&mut definitions.readers, code.cell_count(), 0);
        self.writes.clear();
        self.has_arrays = code.fixed.iter().any(|fixed| fixed.content.is_some());
        for (index, instruction) in code.instructions.iter().enumerate().rev() {
            let destination = instruction.destination;
            let stored = content_of(code, destination.home, || destination.mask);
            let mut mask = if instruction.kind.only_computes() || stored.is_some() {
                0
            } else if instruction.traits.contains(Traits::OPTIONAL) {
                KEPT
            } else {
                KEPT | instruction.destination.mask
            };
            for cell in stored.unwrap_or(destination).cells().chain(instruction.status) {
                if self.is_needed[cell.index()] {
                    mask |= KEPT | 1 << cell.lane();
                } else {
                    let next = self.last_write[cell.index()];
                    self.last_write[cell.index()] = self.writes.len() as u32;
                    self.writes.push(Write { place: index as u32, next });
                }
            }
            self.keep(code, index, mask, definitions);
        }
        while let Some(cell) = self.late.pop() {
            let mut entry = self.last_write[cell.index()];
            while let Some(&Write { place, next }) = self.writes.get(entry as usize) {
                self.keep(code, place as usize, KEPT | 1 << cell.lane(), definitions);
                entry = next;
            }
        }
        self.sweep(code, definitions);
    }

    /// Notes that `mask` of an instruction is needed, and so all that it reads for those lanes.
    #[inline(always)]
    fn keep<O: Opcode>(
        &mut self,
        code: &Code<O>,
        index: usize,
        mut mask: u8,
        definitions: &mut Definitions,
    ) {
        if mask == 0 {
            return;
        }
        let mut instruction = code.instructions[index];
        if instruction.traits.contains(Traits::WHOLE) {
            mask |= instruction.destination.mask;
        }
        let before = self.masks[index];
        if mask & !before == 0 {
            return;
        }
        self.masks[index] |= mask;
        let whole = instruction.destination.mask;
        // Its reads are counted anew.
        if before != 0 {
            instruction.destination.mask = whole & before;
            code.for_each_read(&instruction, |cell| definitions.readers[cell.index()] -= 1);
        }
        instruction.destination.mask = whole & (mask | before);
        code.for_each_read(&instruction, |cell| {
            definitions.readers[cell.index()] += 1;
            self.need(cell);
        });
        if self.has_arrays {
            for source in code.sources(&instruction) {
                let loaded = content_of(code, source.home, || {
                    source.lanes_read(instruction.destination.mask)
                });
                for cell in loaded.into_iter().flat_map(Destination::cells) {
                    self.need(cell);
                }
            }
        }
    }

    #[inline(always)]
    fn need(&mut self, cell: Cell) {
        let was_needed = self.is_needed[cell.index()];
        self.is_needed[cell.index()] = true;
        if !was_needed && self.last_write[cell.index()] != NONE {
            self.late.push(cell);
        }
    }

    fn sweep<O: Opcode>(&mut self, code: &mut Code<O>, definitions: &mut Definitions) {
        crate::refill(&mut definitions.writers, code.cell_count(), NONE);
        let mut kept = 0;
        for (index, &mask) in self.masks.iter().enumerate().filter(|(_, mask)| **mask != 0) {
            let mut instruction = code.instructions[index];
            instruction.destination.mask &= mask;
            for cell in instruction.written() {
                let writer = &mut definitions.writers[cell.index()];
                *writer = if *writer == NONE { kept as u32 } else { SEVERAL };
            }
            code.instructions[kept] = instruction;
            kept += 1;
        }
        code.instructions.truncate(kept);
    }
}
