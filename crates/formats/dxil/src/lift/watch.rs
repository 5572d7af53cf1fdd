//! Shows values to a trace or a cut.

use super::Lift;
use super::values::{Form, Lifted};
use crate::model::{Instruction, Operation};
use dxshift_interface::{Result, ensure};

impl Lift<'_> {
    #[cold]
    pub(super) fn define_watched(
        &mut self,
        instruction: &Instruction,
        lifted: Lifted,
    ) -> Result<()> {
        let lifted = self.watch_result(instruction, lifted)?;
        self.define(instruction.result, lifted)?;
        self.watch_after(instruction)
    }

    /// Gives what the instruction's result stands for from now on.
    fn watch_result(&mut self, instruction: &Instruction, mut lifted: Lifted) -> Result<Lifted> {
        self.b.origin = instruction.offset;
        self.b.watch_instruction();
        let is_number =
            matches!(lifted.form, Form::Scalar | Form::Lanes | Form::Row) && lifted.value.is_some();
        let has_result = self.module.values.get(instruction.result.index()).is_some();
        if is_number && has_result {
            for lane in 0..self.b.type_of(lifted.value).lanes() {
                self.b.watch_result(self.b.lane(lifted.value, lane));
            }
        }
        let Some(cut) = self.b.cut().cloned() else { return Ok(lifted) };
        for (position, named) in
            cut.lanes.iter().enumerate().filter(|(_, it)| it.origin == instruction.offset)
        {
            ensure!(
                is_number && lifted.form == Form::Scalar,
                Options,
                "{} is no number; name what is extracted from it",
                named.register
            );
            lifted.value = self.b.cut_lane(position, lifted.value);
        }
        Ok(lifted)
    }

    /// Marks the cut, if it lies after this instruction.
    fn watch_after(&mut self, instruction: &Instruction) -> Result<()> {
        let Some(cut) = self.b.cut().filter(|cut| cut.origin == instruction.offset).cloned() else {
            return Ok(());
        };
        for named in &cut.lanes {
            let defines =
                |it: &&Instruction| it.offset == named.origin && it.operation != Operation::Return;
            let definition = self.module.instructions.iter().rfind(defines);
            let is_written = definition.is_some_and(|it| self.lifted(it.result).is_ok());
            ensure!(is_written, Options, "{} is not written before the cut", named.register);
        }
        self.b.end_cut();
        Ok(())
    }
}
