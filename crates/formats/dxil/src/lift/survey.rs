//! What has to be known about a function before it is lifted.

use super::Lift;
use super::flow::{SHORT_PHI, instructions};
use crate::model::{Instruction, Operation, Span, Type, ValueId};
use dxshift_interface::Result;
use dxshift_ir::structure::NONE;

impl Lift<'_> {
    pub(super) fn survey(&mut self) -> Result<()> {
        self.tables.values.reset(self.module.values.len());
        self.survey_phis();
        if self.module.has_atomics {
            self.survey_atomics()?;
        }
        if self.graph.has_loops {
            self.find_escapes();
        }
        self.tables.values.sort_escapes();
        Ok(())
    }

    fn survey_phis(&mut self) {
        self.tables.flow.forms.clear();
        self.tables.flow.incoming.clear();
        self.tables.flow.merged_structs.clear();
        for &block in &self.graph.order {
            for phi in self.phis(block) {
                let flow = &mut self.tables.flow;
                let pairs = self.module.operands(phi.operands).as_chunks().0.iter();
                if matches!(self.module.type_of(phi.result), Type::Struct { .. }) {
                    flow.merged_structs.extend(pairs.clone().map(|&[value, _]| value));
                }
                if phi.operands.len() > SHORT_PHI {
                    flow.incoming.extend(pairs.map(|&[value, from]| ((phi.result, from.0), value)));
                }
            }
        }
        self.tables.flow.merged_structs.sort_unstable();
    }

    fn survey_atomics(&mut self) -> Result<()> {
        for &block in &self.graph.order {
            for instruction in instructions(self.module, self.function, block) {
                if matches!(
                    instruction.operation,
                    Operation::Atomic(_) | Operation::CompareExchange
                ) {
                    self.note_atomic(self.module.operands(instruction.operands)[0])?;
                }
            }
        }
        Ok(())
    }

    /// Finds the values that are used after the loop that computes them.
    fn find_escapes(&mut self) {
        let graph = self.graph;
        let loops = &mut self.tables.flow.loops;
        loops.clear();
        loops.resize(self.module.values.len(), NONE);
        for &block in graph.order.iter().filter(|&&block| graph.loop_of(block) != NONE) {
            // The results of a block are neighbours among the values.
            let code = instructions(self.module, self.function, block).iter();
            let mut results = code.map(|it| it.result).filter(|&it| it != ValueId::NONE);
            if let Some(first) = results.next() {
                let last = results.next_back().unwrap_or(first);
                loops[first.index()..=last.index()].fill(graph.loop_of(block));
            }
        }
        // Before the first loop, nothing can use a value from one.
        for &block in graph.order.iter().skip_while(|&&block| graph.loop_of(block) == NONE) {
            self.survey_uses(block);
        }
    }

    fn survey_uses(&mut self, block: u32) {
        let module = self.module;
        let mut code = instructions(module, self.function, block);
        while let [phi @ Instruction { operation: Operation::Phi, .. }, rest @ ..] = code {
            // A phi uses each value at the end of the block that it comes from.
            for &[value, from] in module.operands(phi.operands).as_chunks().0 {
                self.note_uses(&[value], from.0);
            }
            code = rest;
        }
        let (Some(first), Some(last)) = (code.first(), code.last()) else { return };
        // The operands of a block are neighbours too. Those that are no values, such as the number
        // of a member, can only make a value escape that need not.
        let has_selector = last.operands.len() > 1;
        let end = if has_selector { last.operands.start + 1 } else { last.operands.start };
        self.note_uses(module.operands(Span { start: first.operands.start, end }), block);
    }

    #[inline]
    fn note_uses(&mut self, values: &[ValueId], block: u32) {
        let here = self.graph.loop_of(block);
        for &value in values {
            let home = self.tables.flow.loops.get(value.index()).copied().unwrap_or(NONE);
            // `&` in place of `&&` leaves one branch, which is seldom taken.
            if (home != NONE) & (home != here) {
                self.note_use(value, home, block);
            }
        }
    }
}
