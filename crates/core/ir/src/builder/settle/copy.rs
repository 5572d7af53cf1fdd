//! Copies the live part of the draft, with its types settled and its merges joined into vectors.

use super::{Fate, Settler};
use crate::builder::Builder;
use crate::{Effect, Flags, Inst, Lane, Op, Scalar, Value};
use smallvec::SmallVec;

/// Merges of the draft that become the lanes of one.
type Group = SmallVec<[Value; 4]>;

impl Settler {
    /// The next group of live merges at or after `cursor`, which moves past it.
    fn next_group(&self, cursor: &mut Value) -> Option<Group> {
        let mut group = Group::new();
        while matches!(self.draft[*cursor].op, Op::Merge | Op::Param) {
            if self.fates[cursor.index()] != Fate::Dead {
                if group.len() == 4 || !group.is_empty() && !self.joins_previous[cursor.index()] {
                    break;
                }
                group.push(*cursor);
            }
            cursor.0 += 1;
        }
        (!group.is_empty()).then_some(group)
    }

    /// Copies the live instructions from `start` on that need only new operands, and gives the
    /// first that needs more.
    #[inline]
    fn copy_plain(&mut self, start: Value, code: &mut Vec<Inst>) -> Value {
        let draft = &self.draft.insts[..];
        let fates = &self.fates[..draft.len()];
        let moved = &mut self.moved[..draft.len()];
        for (index, inst) in draft.iter().enumerate().skip(start.index()) {
            if inst.op.effect() == Effect::Control {
                return Value(index as u32);
            }
            if (fates[index] == Fate::Dead) | inst.is_constant() {
                continue;
            }
            let operands = inst.inline_operands();
            let is_changed = |operand: Value| fates[operand.index()] > Fate::Live;
            let has_changed_operand =
                operands.into_iter().fold(false, |any, it| any | is_changed(it));
            if has_changed_operand | !inst.has_inline_operands() | (inst.op == Op::Cast) {
                return Value(index as u32);
            }
            let args = operands.map(|operand| moved[operand.index()].value());
            moved[index] = Lane::new(Value(code.len() as u32), 0);
            code.push(Inst { args, ..*inst });
        }
        Value(draft.len() as u32)
    }

    #[inline]
    fn new_value(&self, old: Value) -> Value {
        self.moved[old.index()].value()
    }
}

impl Builder {
    pub(super) fn copy_live(&mut self, s: &mut Settler, rebuilds: bool) {
        s.moved.clear();
        s.moved.resize(s.draft.insts.len(), Lane::UNDEFINED);
        // Constants go first, because they may lie in code that is dropped.
        for index in 0..self.draft.constants.len() {
            let old = self.draft.constants[index];
            if s.fates[old.index()] != Fate::Dead {
                let inst = self.renumber(s, old).0;
                let new = match inst.op {
                    _ if !rebuilds => self.push(inst),
                    Op::Const => self.constant(inst.ty.scalar(), inst.bits()),
                    _ => self.number(inst),
                };
                s.moved[old.index()] = Lane::new(new, 0);
                s.fates[old.index()] = Fate::Live;
            }
        }
        let mut old = s.copy_plain(Value(1), &mut self.code.insts);
        while let Some(inst) = s.draft.insts.get(old.index()) {
            self.origin = inst.origin;
            if inst.op.effect() == Effect::Control {
                old = self.copy_control(s, old);
            } else {
                self.copy_instruction(s, old);
            }
            old = s.copy_plain(Value(old.0 + 1), &mut self.code.insts);
        }
    }

    /// The instruction with its new operands, and the most that happened to one of them.
    #[inline(always)]
    fn renumber(&mut self, s: &Settler, old: Value) -> (Inst, Fate) {
        let inst = s.draft[old];
        if inst.has_inline_operands() {
            let [a, b, c, d] = inst.args;
            let fate = |operand: Value| s.fates[operand.index()];
            let args = [s.new_value(a), s.new_value(b), s.new_value(c), s.new_value(d)];
            return (Inst { args, ..inst }, fate(a).max(fate(b)).max(fate(c).max(fate(d))));
        }
        // What has a pool is not pure, so it is never simplified.
        let pooled = s.draft.operands(&s.draft[old]).iter().map(|&operand| s.new_value(operand));
        (
            if inst.count() == 0 { inst } else { Inst { args: self.pool(pooled), ..inst } },
            Fate::Live,
        )
    }

    #[inline(always)]
    fn copy_instruction(&mut self, s: &mut Settler, old: Value) {
        let (inst, operands) = self.renumber(s, old);
        let is_swizzle = inst.op == Op::Compose && operands > Fate::Live;
        let new = if inst.op == Op::Cast || is_swizzle {
            let lanes = (0..inst.ty.lanes()).map(|index| s.draft[old].composed(index));
            self.cast_moved(s, lanes, inst.ty.scalar())
        } else if operands == Fate::Rebuilt && inst.op.effect() == Effect::Pure {
            self.emit(inst)
        } else {
            s.moved[old.index()] = Lane::new(self.push(inst), 0);
            return;
        };
        s.has_leftovers = true;
        s.moved[old.index()] = Lane::new(new, 0);
        s.fates[old.index()] = match self.code[new].op {
            Op::Mask | Op::Not | Op::Bitcast | Op::Const => Fate::Rebuilt,
            Op::Compose => Fate::Recomposed,
            _ => Fate::Live,
        };
    }

    /// [`cast`](Self::cast) of what lanes of the draft have become.
    fn cast_moved(&mut self, s: &Settler, old: impl Iterator<Item = Lane>, to: Scalar) -> Value {
        let mut lanes = [Lane::UNDEFINED; 4];
        let mut count = 0;
        for (lane, old) in lanes.iter_mut().zip(old) {
            let moved = s.moved[old.value().index()];
            *lane = self.untyped_lane(moved.value(), moved.index() + old.index());
            count += 1;
        }
        self.cast(&lanes[..count], to)
    }

    /// Gives the last instruction of the draft that it dealt with.
    fn copy_control(&mut self, s: &mut Settler, old: Value) -> Value {
        let inst = s.draft[old];
        match inst.op {
            _ if inst.op.opens() && s.fates[old.index()] == Fate::Dead => return inst.partner(),
            Op::If | Op::Block | Op::Switch | Op::Loop => {
                let is_loop = inst.op == Op::Loop;
                let opener =
                    if is_loop { self.with_edge(s, inst, old, 0) } else { self.renumber(s, old).0 };
                s.moved[old.index()] = Lane::new(self.push(opener), 0);
                self.numbering.open_scope();
                return self.copy_merges(s, old);
            }
            Op::Else | Op::Case => {
                self.numbering.close_scope();
                self.numbering.open_scope();
                let args = self.pool(s.draft.case_literals(&inst).map(Value));
                self.push(if inst.op == Op::Case { Inst { args, ..inst } } else { inst });
            }
            Op::End => {
                self.numbering.close_scope();
                let opener = s.new_value(inst.partner());
                self.code.insts[opener.index()].imm = self.push(inst.with_imm(opener.0)).0;
                return self.copy_merges(s, old);
            }
            Op::Exit | Op::Continue => {
                let opener = inst.partner();
                let receiver = if inst.op == Op::Exit { s.draft[opener].partner() } else { opener };
                let jump = self.with_edge(
                    s,
                    inst.with_imm(s.new_value(opener).0),
                    receiver,
                    inst.args[0].index(),
                );
                self.push(jump);
            }
            Op::Return | Op::Unreachable => {
                self.push(inst);
            }
            // The merges of a dead construct.
            _ => {}
        }
        old
    }

    /// Gives `inst` the values that the merges after `receiver` take on one edge.
    fn with_edge(&mut self, s: &mut Settler, inst: Inst, receiver: Value, edge: usize) -> Inst {
        let mut cursor = Value(receiver.0 + 1);
        s.stack.clear();
        while let Some(group) = s.next_group(&mut cursor) {
            let first = &s.draft[group[0]];
            let source = s.new_value(s.edges(first)[edge].value());
            // Most merges are scalars, and meet scalars of their own type.
            if group.len() == 1 && self.type_of(source) == first.ty {
                s.stack.push(source);
                continue;
            }
            let lanes = group.iter().map(|&merge| s.edges(&s.draft[merge])[edge]);
            let value = self.cast_moved(s, lanes, first.ty.scalar());
            s.has_leftovers = true;
            s.stack.push(value);
        }
        self.with_operands(inst, &s.stack)
    }

    /// Copies the merges after `receiver` and gives the last.
    fn copy_merges(&mut self, s: &mut Settler, receiver: Value) -> Value {
        let mut cursor = Value(receiver.0 + 1);
        while let Some(group) = s.next_group(&mut cursor) {
            let first = &s.draft[group[0]];
            let merge = self.push(Inst::new(first.op, first.ty.scalar().times(group.len()), []));
            for (index, old) in group.iter().enumerate() {
                s.moved[old.index()] = Lane::new(merge, index);
            }
        }
        // A merge that had a type all along is used as a scalar, so as a lane of a vector it needs
        // an instruction of its own.
        for old in (receiver.0 + 1..cursor.0).map(|old| old as usize) {
            let is_typed = !s.draft.insts[old].flags().contains(Flags::INFERRED);
            if s.fates[old] != Fate::Dead
                && is_typed
                && self.type_of(s.moved[old].value()).lanes() > 1
            {
                s.has_leftovers = true;
                s.moved[old] = Lane::new(self.compose(&[s.moved[old]]), 0);
                s.fates[old] = Fate::Recomposed;
            }
        }
        Value(cursor.0 - 1)
    }
}
