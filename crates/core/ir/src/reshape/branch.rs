//! Branches, which stay or become selects.

use super::{Goal, Reshaping, Slot, Slots, Way};
use crate::{Hint, Inst, Lane, Op, Value};
use dxshift_interface::Result;
use smallvec::SmallVec;
use std::ops::Range;

type Row = [Lane; 4];

/// What a branch becomes.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Branch(Hint),
    Selects,
}

impl Reshaping<'_> {
    fn row(&self, slot: Slot) -> Row {
        std::array::from_fn(|lane| {
            if lane < slot.ty.lanes() {
                self.b.get(slot.first.offset(lane))
            } else {
                Lane::UNDEFINED
            }
        })
    }

    fn set_row(&mut self, slot: Slot, row: Row) {
        for (lane, &value) in row[..slot.ty.lanes()].iter().enumerate() {
            self.b.set(slot.first.offset(lane), value);
        }
    }

    /// Remembers what a slot holds before it changes.
    pub(super) fn note(&mut self, slot: Slot) {
        if !self.conditions.is_empty() {
            self.log.push((slot, self.row(slot)));
        }
    }

    pub(super) fn write(&mut self, slot: Slot, first_lane: usize, value: Value) {
        self.note(slot);
        self.b.write(slot.first.offset(first_lane), value);
    }

    pub(super) fn set_flag(&mut self, flag: Slot, is_set: bool) {
        let value = self.b.boolean(is_set);
        self.write(flag, 0, value);
    }

    /// The form of a branch around `stretch`, which stands for `opener` unless it tests a flag.
    pub(super) fn form(&self, opener: Option<&Inst>, stretch: Range<usize>) -> Form {
        let totals = self.survey.within(stretch);
        let abilities = self.abilities;
        let hint = opener.map_or(Hint::None, Inst::hint);
        let is_static = opener.is_some_and(|test| {
            test.op == Op::If
                && (abilities.is_static)(self.module, self.source, test.as_conditional().condition)
        });
        let can_flatten = totals.barriers == 0 && !is_static;
        let cannot_branch = self.branches >= abilities.branch_nesting;
        if can_flatten && (cannot_branch || abilities.wants_selects(hint, totals)) {
            Form::Selects
        } else {
            Form::Branch(hint)
        }
    }

    /// Runs `arm` with 0 for the side on which `condition` holds, and with 1 for the other.
    pub(super) fn branch(
        &mut self,
        condition: Value,
        form: Form,
        mut arm: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        if let Form::Branch(hint) = form {
            self.branches += 1;
            self.b.begin_if(condition);
            self.b.hint(hint);
            arm(self, 0)?;
            self.b.begin_else();
            arm(self, 1)?;
            self.b.end();
            self.branches -= 1;
            return Ok(());
        }
        let start = self.log.len();
        let first_inner = self.b.variable_mark();
        // Each slot that an arm changes, with what it holds before the branch and after each arm.
        let mut changes = Vec::<(Slot, Row, [Row; 2])>::new();
        for side in 0..2 {
            let holds = if side == 0 { condition } else { self.b.unary(Op::Not, condition) };
            self.conditions.push(holds);
            arm(self, side)?;
            self.conditions.pop();
            let logged = self.log.drain(start..).filter(|(slot, _)| slot.first < first_inner);
            changes.extend(logged.map(|(slot, before)| (slot, before, [before; 2])));
            changes.sort_by_key(|change| change.0.first);
            changes.dedup_by_key(|change| change.0.first);
            for (slot, before, after) in &mut changes {
                after[side] = self.row(*slot);
                self.set_row(*slot, *before);
            }
        }
        for (slot, _, [first, second]) in changes {
            let row = self.choose(condition, first, second);
            self.note(slot);
            self.set_row(slot, row);
        }
        Ok(())
    }

    /// A lane that one side leaves undefined needs no select.
    fn choose(&mut self, condition: Value, first: Row, second: Row) -> Row {
        let mut row: Row =
            std::array::from_fn(
                |at| if first[at] == Lane::UNDEFINED { second[at] } else { first[at] },
            );
        let differing: SmallVec<[usize; 4]> =
            (0..4).filter(|&at| second[at] != row[at] && second[at] != Lane::UNDEFINED).collect();
        if !differing.is_empty() {
            let [a, b] = [first, second].map(|side| {
                self.b.compose(&differing.iter().map(|&at| side[at]).collect::<SmallVec<Row>>())
            });
            let chosen = self.b.select(condition, a, b);
            for (index, at) in differing.into_iter().enumerate() {
                row[at] = self.b.lane(chosen, index);
            }
        }
        row
    }

    /// Whether an arm never gets to the end of its `If`, and yet does not jump.
    fn leaves_by_flag(&self, arm: &Range<usize>) -> bool {
        let last = &self.source.insts()[arm.end - 1];
        let target = match last.op {
            Op::Exit | Op::Continue => (last.partner().index(), last.op),
            _ => (0, last.op),
        };
        let place = self
            .goals
            .iter()
            .rposition(|goal| goal.target == target && matches!(goal.way, Way::Sets(_)));
        place.is_some_and(|place| self.loop_within(place).is_none())
    }

    /// If one arm of the `If` at `at` leaves by a flag, copies it with all up to `end` in its other
    /// arm.
    pub(super) fn if_with_rest(&mut self, at: usize, merges: &Slots, end: usize) -> Result<bool> {
        let inst = &self.source.insts()[at];
        let first = self.arm_after(at);
        let arms = [first.clone(), self.arm_after(first.end)];
        let Some(leaving) = arms.iter().position(|arm| self.leaves_by_flag(arm)) else {
            return Ok(false);
        };
        self.branch(
            self.copier.value(inst.as_conditional().condition),
            self.form(Some(inst), at..end),
            |this, side| {
                this.arm_towards(
                    Goal { target: (at, Op::Exit), results: merges.clone(), way: Way::Falls },
                    arms[side].clone(),
                )?;
                if side != leaving {
                    let rest = this.read_results(inst.partner(), merges)..end;
                    if !this.guard_rest(rest.clone())? {
                        this.arm(rest)?;
                    }
                }
                Ok(())
            },
        )?;
        Ok(true)
    }

    /// If a flagged jump may have been made, copies the rest of an arm so that it is skipped then.
    pub(super) fn guard_rest(&mut self, rest: Range<usize>) -> Result<bool> {
        let mut skips = self.b.boolean(false);
        let mut flags = Slots::new();
        if !self.b.is_reachable() {
            return Ok(false);
        }
        for place in (0..self.goals.len()).rev() {
            let Way::Sets(flag) = self.goals[place].way else { continue };
            let is_set = flag.read(self.b);
            if self.b.code().splat_bits(is_set) == Some(0) {
                continue;
            }
            // A flag whose goal lies outside a loop has to break out of that first.
            if let Some(label) = self.loop_within(place) {
                self.b.begin_if(is_set);
                self.b.exit(label);
                self.b.end();
                self.set_flag(flag, false);
            } else {
                skips = self.b.binary(Op::Or, skips, is_set);
                flags.push(flag);
            }
        }
        if flags.is_empty() {
            return Ok(false);
        }
        self.branch(skips, self.form(None, rest.clone()), |this, side| {
            // Each side knows what the flags hold, and saying so lets later tests fold.
            if side == 1 || flags.len() == 1 {
                for &flag in &flags {
                    this.set_flag(flag, side == 0);
                }
            }
            if side == 1 { this.arm(rest.clone()) } else { Ok(()) }
        })?;
        Ok(true)
    }

    /// One branch after another, as their conditions exclude each other.
    pub(super) fn switch_as_ifs(
        &mut self,
        at: usize,
        selector: Value,
        goal: impl Fn(Way) -> Goal,
    ) -> Result<()> {
        let switch = &self.source.insts()[at];
        let mut cases = self.cases(at);
        let mut matches_any = self.b.boolean(false);
        // The default comes last, when all the other tests are known.
        cases.sort_by_key(|(case, _)| case.is_default_case());
        for (case, arm) in cases {
            let mut matches = self.b.boolean(false);
            if case.is_default_case() {
                matches = self.b.unary(Op::Not, matches_any);
            } else {
                for literal in self.source.case_literals(&case) {
                    let is_equal = self.b.binary_bits(Op::IEq, selector, literal.into());
                    matches = self.b.binary(Op::Or, matches, is_equal);
                }
            }
            matches_any = self.b.binary(Op::Or, matches_any, matches);
            // An earlier case may have left by a flag, but then it is not this one's turn.
            let flags: Slots = self
                .goals
                .iter()
                .filter_map(|goal| if let Way::Sets(flag) = goal.way { Some(flag) } else { None })
                .collect();
            self.branch(matches, self.form(Some(switch), arm.clone()), |this, side| {
                if side == 1 {
                    return Ok(());
                }
                for &flag in &flags {
                    this.set_flag(flag, false);
                }
                let way = this.flag();
                this.arm_towards(goal(way), arm.clone())
            })?;
        }
        Ok(())
    }
}
