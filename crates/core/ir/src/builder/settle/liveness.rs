//! Dead code removal.

use super::{Fate, Settler};
use crate::{Function, Inst, Op, Value};

impl Settler {
    /// Marks all that the roots depend on. Cycles through loops that nothing else needs stay dead.
    pub(super) fn find_live(&mut self, roots: &[Value]) {
        self.fates.clear();
        self.fates.resize(self.draft.insts.len(), Fate::Dead);
        for root in roots {
            self.fates[root.index()] = Fate::Live;
        }
        self.dead.clear();
        let mut end = self.draft.insts.len();
        while let Some(value) = self.sweep_back(end) {
            let inst = &self.draft[value];
            if matches!(inst.op, Op::Param | Op::Merge) {
                self.mark_from_merge(value);
            } else {
                for operand in self.draft.operands(inst) {
                    self.fates[operand.index()] = Fate::Live;
                }
            }
            end = value.index();
        }
    }

    /// Marks the operands of the live instructions before `end`, until it meets one that keeps its
    /// operands elsewhere. It gives that one.
    #[inline]
    fn sweep_back(&mut self, end: usize) -> Option<Value> {
        let insts = &self.draft.insts[..end];
        let fates = &mut self.fates[..];
        for (index, inst) in insts.iter().enumerate().skip(1).rev() {
            let value = Value(index as u32);
            if fates[index] == Fate::Dead {
                self.dead.push(value);
            } else if (inst.count() == Inst::POOLED) | matches!(inst.op, Op::Param | Op::Merge) {
                return Some(value);
            } else {
                for operand in inst.inline_operands() {
                    fates[operand.index()] = Fate::Live;
                }
            }
        }
        None
    }

    /// Turns the dead instructions of straight code into `Nop`s, and drops what follows its end.
    pub(super) fn blank_dead(&mut self) {
        let insts = &mut self.draft.insts;
        for value in &self.dead {
            if matches!(insts[value.index()].op, Op::Return | Op::Unreachable) {
                insts.truncate(value.index() + 1);
            } else {
                insts[value.index()] = Inst::NOP;
            }
        }
    }

    /// A `Param` also uses later values, which the backward sweep has passed; those are walked
    /// here.
    fn mark_from_merge(&mut self, merge: Value) {
        self.stack.clear();
        self.stack.push(merge);
        while let Some(value) = self.stack.pop() {
            let inst = &self.draft[value];
            let mut mark = |used: Value| {
                if std::mem::replace(&mut self.fates[used.index()], Fate::Live) == Fate::Dead
                    && used > merge
                {
                    self.stack.push(used);
                }
            };
            if matches!(inst.op, Op::Param | Op::Merge) {
                // A merge of the draft holds its construct, which has to stay with it.
                mark(Value(inst.imm));
                for lane in &self.incoming[inst.args[0].index()..][..inst.args[1].index()] {
                    mark(lane.value());
                }
            } else {
                self.draft.operands(inst).iter().copied().for_each(mark);
            }
        }
    }
}

/// Turns what simplifying left unused in a finished function into `Nop`s.
pub(super) fn sweep(function: &mut Function, fates: &mut Vec<Fate>) {
    fates.clear();
    fates.resize(function.insts.len(), Fate::Dead);
    for index in (1..function.insts.len()).rev() {
        let inst = &function.insts[index];
        if (fates[index] == Fate::Dead) & !inst.op.effect().is_always_needed() {
            function.insts[index] = Inst::NOP;
        } else if inst.count() != Inst::POOLED {
            for operand in inst.inline_operands() {
                fates[operand.index()] = Fate::Live;
            }
        } else {
            for operand in function.operands(inst) {
                fates[operand.index()] = Fate::Live;
            }
        }
    }
}
