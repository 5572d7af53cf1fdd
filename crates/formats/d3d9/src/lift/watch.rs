//! Shows registers to a trace or a cut.

use super::Lift;
use crate::{Instruction, Opcode};
use dxshift_interface::{Result, ensure, lanes_of};

impl Lift<'_> {
    #[cold]
    pub(super) fn find_cut_registers(&mut self) {
        let destinations =
            self.instructions.iter().filter(|it| it.opcode.writes()).map(|it| it.destination);
        let named = destinations.filter_map(|operand| {
            let mut name = String::new();
            crate::listing::register(&mut name, self.version, operand);
            Some((name, self.variable(operand).ok()?))
        });
        let variables: std::collections::BTreeMap<_, _> = named.collect();
        self.b.find_cut_registers(|name| variables.get(name).copied());
    }

    #[cold]
    pub(super) fn watch_before(&mut self, instruction: &Instruction) {
        use Opcode::*;
        if !instruction.opcode.is_declaration()
            && !matches!(instruction.opcode, Else | EndIf | Label)
        {
            self.b.watch_instruction();
        }
    }

    #[cold]
    pub(super) fn watch_after(&mut self, instruction: &Instruction) -> Result<()> {
        let is_cut = self.b.cut().is_some_and(|cut| cut.origin == instruction.offset);
        ensure!(
            !(is_cut && self.delays_write),
            Options,
            "the cut lies inside a pair of co-issued instructions"
        );
        let destination = instruction.destination;
        if self.delays_write
            && let Some((_, lanes)) = self.delayed
        {
            lanes.spread(destination.mask(), |_, lane| self.b.watch_result(lane));
        } else if instruction.opcode.writes()
            && destination.relative.is_none()
            && destination.mask() != 0
        {
            let row = self.variable_row(self.variable(destination)?, 0);
            for lane in lanes_of(destination.mask()) {
                self.b.watch_result(row[lane]);
            }
        }
        self.b.cut_registers(instruction.offset);
        Ok(())
    }
}
