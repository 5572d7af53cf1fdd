//! Folds an instruction into the only one that reads it: products into sums, and results into the
//! copies that saturate them or write them to outputs.

use crate::prune::Definitions;
use crate::{Cell, Code, Home, Instruction, Kind, Modifier, Opcode, Source, Traits};
use dxshift_interface::lanes_of;

struct Fuser<'a, O> {
    code: &'a mut Code<O>,
    definitions: &'a mut Definitions,
    /// The place of the first instruction of the current stretch of straight code.
    stretch: usize,
    /// The place after the last instruction that handed over the outputs.
    emitted: usize,
    /// For each lane of each fixed register, the place after the last write to it.
    written: Vec<[usize; 4]>,
    /// How many constructs are open.
    depth: usize,
}

pub(crate) fn run<O: Opcode>(code: &mut Code<O>, definitions: &mut Definitions) {
    let written = vec![[0; 4]; code.fixed.len()];
    let mut fuser = Fuser { code, definitions, stretch: 0, emitted: 0, written, depth: 0 };
    for index in 0..fuser.code.instructions.len() {
        let instruction = fuser.code.instructions[index];
        match instruction.kind {
            // A plain copy is `Lanewise` only where it saturates.
            Kind::Lanewise if instruction.opcode == O::copying(Modifier::empty()) => {
                fuser.saturate(index)
            }
            Kind::Lanewise if instruction.source_count == 2 => fuser.add_product(index),
            Kind::Output => fuser.write_output(index),
            Kind::Emit => fuser.emitted = index + 1,
            kind if kind.opens() => fuser.depth += 1,
            kind if kind.closes() => fuser.depth -= 1,
            _ => {}
        }
        if instruction.kind.is_flow() {
            fuser.stretch = index + 1;
        }
    }
}

impl<O: Opcode> Fuser<'_, O> {
    /// The instruction whose whole result is what this source reads, if nothing else reads that.
    fn sole_writer(&self, source: &Source, mask: u8) -> Option<usize> {
        let Home::Temp(temp) = source.home else { return None };
        let lanes = source.lanes_read(mask);
        let writer = self.definitions.writer(Cell::new(temp, lanes.trailing_zeros() as usize))?;
        let is_sole = |cell: Cell| {
            self.definitions.readers[cell.index()] == 1
                && self.definitions.writer(cell) == Some(writer)
        };
        let destination = self.code.instructions[writer].destination;
        let is_whole = destination.home == source.home && destination.mask == lanes;
        (is_whole && destination.cells().all(is_sole)).then_some(writer)
    }

    fn add_product(&mut self, index: usize) {
        let sum = self.code.instructions[index];
        for side in 0..2 {
            let read = self.code.sources(&sum)[side];
            let addend = self.code.sources(&sum)[1 - side];
            let Some(writer) = self.sole_writer(&read, sum.destination.mask) else { continue };
            let product = self.code.instructions[writer];
            let Some(opcode) = sum.opcode.fused(product.opcode) else { continue };
            let is_plain = product.traits.is_empty()
                && sum.traits.is_empty()
                && product.kind == Kind::Lanewise
                && self.code.is_precise_enough(sum.destination.home, product.destination.home);
            if !is_plain || writer < self.stretch || read.modifier.contains(Modifier::ABSOLUTE) {
                continue;
            }
            // The sum's swizzle moves to both factors, and its negation to the first.
            let [mut left, right] = [0, 1].map(|at| {
                let factor = self.code.sources(&product)[at];
                Source { lanes: read.lanes.map(|lane| factor.lanes[lane as usize & 3]), ..factor }
            });
            if !read.modifier.is_empty() {
                let terms = [0, 1, 2, 3].map(|at| left.term(at).modified(read.modifier));
                left.lanes = terms.map(|term| term.lane);
                left.modifier = terms[0].modifier;
            }
            self.code.replace(index, Instruction { opcode, ..sum }, &[left, right, addend]);
            for cell in product.written() {
                self.definitions.forget(cell);
            }
            self.code.instructions[writer] = Instruction::new(product.opcode, Kind::Removed);
            return;
        }
    }

    /// The instruction that could write the destination of the copy at `index` itself.
    fn forwarding_writer(&self, index: usize) -> Option<usize> {
        let copy = &self.code.instructions[index];
        let source = &self.code.sources(copy)[0];
        let mask = copy.destination.mask;
        if !source.modifier.is_empty()
            || !self.code.is_precise_enough(copy.destination.home, source.home)
        {
            return None;
        }
        let writer = self.sole_writer(source, mask)?;
        let Home::Temp(temp) = source.home else { return None };
        let keeps_lanes = lanes_of(mask).all(|lane| source.lanes[lane] as usize == lane);
        (keeps_lanes || !self.code.pinned[temp as usize]).then_some(writer)
    }

    /// Lets the instruction at `writer` do the work of the copy at `index`.
    fn forward(&mut self, writer: usize, index: usize) {
        let copy = self.code.instructions[index];
        let original = self.code.instructions[writer].destination;
        for cell in original.cells() {
            self.definitions.forget(cell);
        }
        self.code.redirect(writer, copy.destination, self.code.sources(&copy)[0].lanes);
        self.code.instructions[writer].traits |= copy.traits & Traits::SATURATE;
        for cell in copy.written() {
            self.definitions.writers[cell.index()] = writer as u32;
        }
        if let (Home::Temp(from), Home::Temp(to)) = (original.home, copy.destination.home) {
            self.code.pinned[to as usize] = self.code.pinned[from as usize];
        }
        self.code.instructions[index] = Instruction::new(copy.opcode, Kind::Removed);
    }

    fn saturate(&mut self, index: usize) {
        let Some(writer) = self.forwarding_writer(index) else { return };
        let Instruction { kind, opcode, .. } = self.code.instructions[writer];
        if matches!(kind, Kind::Lanewise | Kind::Pure) && opcode.saturates() {
            self.forward(writer, index);
        }
    }

    fn write_output(&mut self, index: usize) {
        let destination = self.code.instructions[index].destination;
        let Home::Fixed(id) = destination.home else { return };
        let written = &mut self.written[id as usize];
        let mut last = self.emitted;
        for lane in lanes_of(destination.mask) {
            last = last.max(written[lane]);
            written[lane] = index + 1;
        }
        // An earlier write may be in a branch that returns, and so has to stay the last one there.
        let earliest = if last == 0 && self.depth == 0 { 0 } else { last.max(self.stretch) };
        let Some(writer) = self.forwarding_writer(index) else { return };
        let instruction = &mut self.code.instructions[writer];
        // Elsewhere a copy may vanish, and leave a jump that needs no `if`.
        let earliest =
            if instruction.kind == Kind::Copy { earliest.max(self.stretch) } else { earliest };
        if writer >= earliest
            && instruction.opcode.writes_outputs()
            && instruction.kind.only_computes()
        {
            instruction.kind = Kind::Output;
            self.forward(writer, index);
        }
    }
}
