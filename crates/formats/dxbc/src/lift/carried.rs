//! Finds the lanes that each loop writes, in one scan.

use super::{Indexable, Lift};
use crate::{File, Opcode, Operand};
use dxshift_interface::{Result, ensure, lanes_of, limits};
use dxshift_ir::Variable;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Carried {
    /// The position of a `loop` and a variable that it writes; sorted.
    pairs: Vec<(usize, Variable)>,
    /// For each variable, the position of the last write that has been scanned.
    last_written: Vec<usize>,
    /// The positions of the loops around the instruction being scanned.
    loops: Vec<usize>,
}

impl Carried {
    /// The variables that the loop at `position` writes.
    pub fn of(&self, position: usize) -> impl Iterator<Item = Variable> {
        let later = &self.pairs[self.pairs.partition_point(|&(at, _)| at < position)..];
        later.iter().take_while(move |&&(at, _)| at == position).map(|&(_, variable)| variable)
    }

    /// A write is news only to the loops that began after the variable's last one.
    fn note(&mut self, position: usize, variable: Variable) {
        let last = std::mem::replace(&mut self.last_written[variable.index()], position);
        for &start in self.loops.iter().rev().take_while(|&&start| start >= last) {
            self.pairs.push((start, variable));
        }
    }
}

impl Lift<'_> {
    pub(super) fn find_carried(&mut self, code: Range<usize>) -> Result<()> {
        let mut carried = std::mem::take(&mut self.tables.carried);
        carried.pairs.clear();
        let instructions = &self.program.instructions[code.clone()];
        if let Some(first_loop) =
            instructions.iter().position(|instruction| instruction.opcode == Opcode::Loop)
        {
            self.scan_loops(code.start + first_loop..code.end, &mut carried)?;
        }
        self.tables.carried = carried;
        Ok(())
    }

    fn scan_loops(&self, code: Range<usize>, carried: &mut Carried) -> Result<()> {
        let variables = self.b.variable_mark().index();
        carried.loops.clear();
        carried.last_written.clear();
        carried.last_written.resize(variables, 0);
        let mut last_call = 0;
        for (position, instruction) in code.clone().zip(&self.program.instructions[code]) {
            match instruction.opcode {
                Opcode::Loop => carried.loops.push(position),
                Opcode::EndLoop => {
                    carried.loops.pop();
                }
                _ if carried.loops.is_empty() => {}
                Opcode::Call | Opcode::CallC | Opcode::InterfaceCall => {
                    // A subroutine may write anything, so only a loop's first call is news.
                    if carried.loops.last().is_some_and(|&start| start >= last_call) {
                        for step in 0..variables - self.temps.index() {
                            carried.note(position, self.temps.offset(step));
                        }
                    }
                    last_call = position;
                }
                opcode => {
                    for destination in &self.program.operands(instruction)[..opcode.destinations()]
                    {
                        let (first, rows) = self.written_rows(destination);
                        for row in 0..rows {
                            for lane in lanes_of(destination.mask()) {
                                carried.note(position, first.offset(4 * row + lane));
                            }
                        }
                    }
                }
            }
            ensure!(
                carried.pairs.len() <= limits::INSTRUCTIONS,
                Limit,
                "loops carry more than {} values",
                limits::INSTRUCTIONS
            );
        }
        carried.pairs.sort_unstable();
        Ok(())
    }

    /// The rows of variables that a destination may write. Lifting reports one that is invalid.
    pub(super) fn written_rows(&self, destination: &Operand) -> (Variable, usize) {
        let row = destination.values[1];
        match destination.file {
            File::Temp => (self.temp(destination), 1),
            File::Output if destination.is_relative(0) => (self.outputs, self.output_registers()),
            File::IndexableTemp => match self.indexable(destination) {
                Ok(Indexable::Variables(first, rows)) if row < rows => {
                    (first.offset(4 * row as usize), 1)
                }
                _ => (self.temps, 0),
            },
            _ => self
                .output_register(destination)
                .map_or((self.temps, 0), |register| (self.outputs.offset(4 * register), 1)),
        }
    }
}
