//! Shows registers to a trace or a cut.

use super::Lift;
use crate::{Instruction, Opcode};
use dxshift_interface::{Result, ensure, lanes_of};

impl Lift<'_> {
    #[cold]
    pub(super) fn find_cut_registers(&mut self) {
        let files = [
            ('r', self.temps, self.program.temps as usize),
            ('o', self.outputs, self.output_registers()),
        ];
        self.b.find_cut_registers(|name| {
            files.into_iter().find_map(|(letter, first, count)| {
                let number: usize = name.strip_prefix(letter)?.parse().ok()?;
                (number < count).then(|| first.offset(4 * number))
            })
        });
    }

    #[cold]
    pub(super) fn watch_before(&mut self, instruction: &Instruction) {
        use Opcode::*;
        let opcode = instruction.opcode;
        if !opcode.is_declaration() && !matches!(opcode, Else | EndIf | Case | Default | EndSwitch)
        {
            self.b.watch_instruction();
        }
    }

    #[cold]
    pub(super) fn watch_after(&mut self, instruction: &Instruction) -> Result<()> {
        let is_cut = self.b.cut().is_some_and(|cut| cut.origin == instruction.offset);
        ensure!(
            !is_cut || instruction.opcode != Opcode::Switch,
            Options,
            "the cut lies before the first case"
        );
        for destination in &self.program.operands(instruction)[..instruction.opcode.destinations()]
        {
            if let (first, 1) = self.written_rows(destination) {
                let row = self.variable_row(first, 0);
                for lane in lanes_of(destination.mask()) {
                    self.b.watch_result(row[lane]);
                }
            }
        }
        self.b.cut_registers(instruction.offset);
        Ok(())
    }
}
