//! One walk over a function before it is lifted.

use super::Lift;
use super::flow::{SHORT_PHI, instructions};
use crate::model::{Operation, ValueId, ValueKind};
use dxshift_interface::Result;
use dxshift_ir::structure::NONE;

impl Lift<'_> {
    /// Finds what has to be known before a value is lifted: the members that are used, and the
    /// loops that it leaves.
    pub(super) fn survey(&mut self) -> Result<()> {
        let module = self.module;
        self.tables.values.reset(module.values.len());
        self.tables.flow.forms.clear();
        self.tables.flow.incoming.clear();
        if self.graph.has_loops {
            self.tables.flow.loops.clear();
            self.tables.flow.loops.resize(module.instructions.len(), NONE);
            for &block in &self.graph.order {
                let range = module.blocks[(self.function.blocks.start + block) as usize].range();
                self.tables.flow.loops[range].fill(self.graph.loop_of(block));
            }
        }
        let mut is_past_loop = false;
        for &block in &self.graph.order {
            is_past_loop |= self.graph.has_loops && self.graph.loop_of(block) != NONE;
            for instruction in instructions(module, self.function, block) {
                let operands = module.operands(instruction.operands);
                // This notes the member that an extraction takes. A branch would be mispredicted,
                // so any other instruction adds no bits to slot 0.
                let is_extraction = matches!(instruction.operation, Operation::ExtractValue)
                    & (operands.len() == 2);
                if let Some(&[aggregate, member]) =
                    module.operands[instruction.operands.start as usize..].first_chunk()
                {
                    let slot = std::hint::select_unpredictable(is_extraction, aggregate.index(), 0);
                    self.tables.values.slots[slot].members |=
                        u8::from(is_extraction) << (member.0 & 7);
                }
                if instruction.operation == Operation::Phi && self.phi_type(instruction).lanes() > 1
                {
                    for &[value, _] in operands.as_chunks().0 {
                        self.tables.values.slots[value.index()].members |= 0b1111;
                    }
                }
                if operands.len() > SHORT_PHI && instruction.operation == Operation::Phi {
                    let pairs = operands.as_chunks().0.iter();
                    self.tables
                        .flow
                        .incoming
                        .extend(pairs.map(|&[value, from]| ((instruction.result, from.0), value)));
                } else if matches!(
                    instruction.operation,
                    Operation::Atomic(_) | Operation::CompareExchange
                ) {
                    self.note_atomic(operands[0])?;
                }
                // Before the first loop, nothing can use a value from one.
                if is_past_loop {
                    self.survey_uses(instruction.operation, operands, block);
                }
            }
        }
        self.tables.values.sort_escapes();
        Ok(())
    }

    #[inline]
    fn survey_uses(&mut self, operation: Operation, operands: &[ValueId], block: u32) {
        let here = self.graph.loop_of(block);
        let mut note = |value: ValueId, block: u32, here: u32| {
            if let Some(ValueKind::Result(index)) =
                self.module.values.get(value.index()).map(|value| value.kind)
            {
                let home = self.tables.flow.loops[index as usize];
                if home != NONE && home != here {
                    self.note_use(value, home, block);
                }
            }
        };
        let values = match operation {
            Operation::Phi => {
                // A phi uses each value at the end of the block that it comes from.
                for &[value, from] in operands.as_chunks().0 {
                    note(value, from.0, NONE);
                }
                return;
            }
            Operation::Branch if operands.len() == 1 => return,
            Operation::Branch | Operation::Switch | Operation::ExtractValue => &operands[..1],
            _ => operands,
        };
        for &value in values {
            note(value, block, here);
        }
    }
}
