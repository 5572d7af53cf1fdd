//! Decides which values get a variable.

use crate::pieces::Typed;
use crate::signs::{operand_sign, passes_sign};
use crate::{Language, Printer};
use dxshift_ir::{Effect, Flags, Inst, Op, Shape, Type, Value};
use smallvec::SmallVec;

/// Expressions nest no deeper than this.
const DEEPEST: u8 = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// In a statement of its own.
    Statement,
    /// Within its one user.
    Inline,
    /// Anew at each use, because it is as short as a name.
    Repeated,
}

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// The instruction's operation and type, so that an operand takes one lookup.
    pub op: Op,
    pub ty: Type,
    pub placement: Placement,
    pub is_signed: bool,
    /// Whether it is the variable of a `for`.
    pub is_counter: bool,
    /// For a construct: whether a `Continue` leaves it. For a loop: whether one leaves a construct
    /// inside it.
    pub is_crossed: bool,
    /// How deep it would lie in the expression of its first user.
    depth: u8,
    uses: u8,
    /// The number in its variable's name.
    pub number: u32,
    /// The statement in which its first user is written.
    site: Value,
    /// The instruction that opened its arm.
    arm: Value,
    /// The writes and jumps before it.
    epoch: u32,
    /// For an `If`, its `Else`. For a loop, its `Continue` if it has only one. For a `Merge`, the
    /// value that all exits give.
    pub link: Option<Value>,
}

impl Entry {
    fn new(inst: &Inst, epoch: u32) -> Self {
        Self {
            op: inst.op,
            ty: inst.ty,
            placement: Placement::Repeated,
            is_signed: false,
            is_counter: false,
            is_crossed: false,
            depth: 0,
            uses: 0,
            number: 0,
            site: Value::NONE,
            arm: Value::NONE,
            epoch,
            link: None,
        }
    }
}

/// What a user tells the entries of its operands.
#[derive(Clone, Copy)]
struct Use {
    /// How often its text holds the operand. Any number above 1 has the same effect.
    times: u8,
    site: Value,
    depth: u8,
    is_signed: bool,
}

impl Use {
    #[inline(always)]
    fn note_in(self, operand: &mut Entry) {
        operand.uses = operand.uses.saturating_add(self.times);
        operand.site = self.site;
        operand.depth = self.depth;
        operand.is_signed |= self.is_signed;
    }
}

/// A construct around the instruction that is being surveyed.
struct Open {
    opener: Value,
    /// The instruction that opened the arm which it is in.
    outer_arm: Value,
}

impl<L: Language> Printer<'_, L> {
    pub(crate) fn typed(&self, value: Value) -> Typed {
        let entry = &self.plan[value.index()];
        Typed::new(entry.ty, entry.is_signed)
    }

    pub(crate) fn is_inline(&self, value: Value) -> bool {
        self.plan[value.index()].placement != Placement::Statement
    }

    pub(crate) fn make_plan(&mut self) {
        let has_constructs = self.start_plan();
        if has_constructs {
            self.survey_structure();
        }
        let has_integers = self.place_values();
        if has_integers {
            self.choose_signs();
        }
        self.choose_precisions();
    }

    /// Gives each value its entry, as if all were in one arm. It tells whether there are others.
    fn start_plan(&mut self) -> bool {
        let mut epoch = 0;
        let mut has_constructs = false;
        self.plan.clear();
        self.plan.extend(self.function.insts().iter().map(|inst| {
            let entry = Entry::new(inst, epoch);
            if inst.op.effect().is_always_needed() {
                epoch += 1;
                has_constructs |= inst.op == Op::End;
            }
            entry
        }));
        has_constructs
    }

    fn survey_structure(&mut self) {
        let mut open: SmallVec<[Open; 16]> = SmallVec::new();
        let mut arm = Value::NONE;
        for (value, inst) in self.function.iter() {
            self.plan[value.index()].arm = arm;
            if inst.op.effect() != Effect::Control {
                continue;
            }
            match inst.op {
                op if op.opens() => {
                    open.push(Open { opener: value, outer_arm: arm });
                    arm = value;
                }
                Op::Else | Op::Case if let Some(construct) = open.last() => {
                    self.plan[construct.opener.index()].link = Some(value);
                    arm = value;
                }
                Op::End if let Some(construct) = open.pop() => arm = construct.outer_arm,
                Op::Continue => self.survey_continue(value, inst.partner(), &open),
                Op::Exit => self.survey_exit(inst),
                _ => {}
            }
        }
    }

    /// Links a value to an instruction. A second, different one leaves the link absent.
    fn link(&mut self, value: Value, to: Value) {
        let link = &mut self.plan[value.index()].link;
        let agrees = link.is_none_or(|known| known == to);
        *link = Some(if agrees { to } else { Value::NONE });
    }

    fn survey_continue(&mut self, jump: Value, target: Value, open: &[Open]) {
        self.link(target, jump);
        for inner in open.iter().rev().take_while(|construct| construct.opener != target) {
            if self.function[inner.opener].op != Op::If {
                self.plan[inner.opener.index()].is_crossed = true;
                self.plan[target.index()].is_crossed = true;
            }
        }
    }

    fn survey_exit(&mut self, exit: &Inst) {
        let function = self.function;
        let end = function[exit.partner()].partner();
        for (merge, &given) in function.results(end).zip(function.operands(exit)) {
            self.link(merge, given);
        }
    }

    /// Whether the text of an access is about as short as the name of a variable.
    fn is_short(&self, inst: &Inst) -> bool {
        let is_fixed = |value: Value| !value.is_some() || self.function[value].is_constant();
        match inst.op {
            Op::Nop | Op::Handle | Op::SpecConstant => true,
            Op::LoadRow => is_fixed(inst.as_load_row().row) || self.has_members(inst),
            Op::LoadBuffer => L::is_split(self, inst),
            Op::LoadVarying => {
                let is_plain = self.abilities.has_plain_system_values
                    || self.module.varying(inst.varying()).system_value.is_none();
                is_plain
                    && is_fixed(inst.as_load_varying().vertex)
                    && inst.effect() == Effect::ReadOnly
            }
            _ => false,
        }
    }

    /// Whether a value that can move has one user, and may be written within it.
    #[inline(always)]
    fn fits_in_user(&self, entry: &Entry, inst: &Inst) -> bool {
        // Only a variable can be marked as precise.
        let keeps_precise = || {
            !inst.flags().contains(Flags::PRECISE)
                || self.function[entry.site].flags().contains(Flags::PRECISE)
        };
        entry.uses == 1
            && entry.depth <= DEEPEST
            && entry.arm == self.plan[entry.site.index()].arm
            && keeps_precise()
    }

    /// Goes backwards, so that all uses of a value are known. It also notes which values are read
    /// as signed, and tells whether any computed value is an integer.
    fn place_values(&mut self) -> bool {
        let mut has_integers = false;
        for (value, inst) in self.function.iter().rev() {
            if inst.is_constant() {
                // It is written with whichever sign each user wants.
                self.plan[value.index()].is_signed = false;
                continue;
            }
            has_integers |= inst.ty.scalar().is_integer();
            match inst.op.shape() {
                _ if inst.op == Op::Compose => self.place_vector(value, inst),
                Shape::Resource | Shape::Other => self.place_access(value, inst),
                _ => self.place_arithmetic(value, inst),
            }
        }
        has_integers
    }

    #[inline(always)]
    fn place_vector(&mut self, value: Value, inst: &Inst) {
        let operands = self.function.operands(inst);
        let entry = &self.plan[value.index()];
        let is_signed = entry.is_signed;
        let (placement, used) = if self.fits_in_user(entry, inst) {
            (Placement::Inline, Use { times: 1, site: entry.site, depth: entry.depth, is_signed })
        } else if operands.windows(2).all(|pair| pair[0] == pair[1]) {
            // A swizzle is as short as a name.
            (Placement::Repeated, Use { times: 2, site: value, depth: 1, is_signed })
        } else {
            (Placement::Statement, Use { times: 1, site: value, depth: 1, is_signed })
        };
        self.plan[value.index()].placement = placement;
        let mut previous = Value::NONE;
        for &operand in operands {
            // Neighbouring lanes of one value are one swizzle.
            if operand != previous {
                used.note_in(&mut self.plan[operand.index()]);
            }
            previous = operand;
        }
    }

    #[inline(always)]
    fn place_arithmetic(&mut self, value: Value, inst: &Inst) {
        let entry = &self.plan[value.index()];
        let placement = if self.fits_in_user(entry, inst) {
            Placement::Inline
        } else if entry.uses == 0 && inst.op == Op::IAdd {
            // It was the index of a row, which is written as a member instead.
            Placement::Repeated
        } else {
            Placement::Statement
        };
        let used = self.place(value, inst, placement);
        for &operand in self.function.operands(inst) {
            used.note_in(&mut self.plan[operand.index()]);
        }
    }

    /// Places what is neither arithmetic nor a vector.
    fn place_access(&mut self, value: Value, inst: &Inst) {
        let entry = &self.plan[value.index()];
        let can_move = || match inst.effect() {
            Effect::Pure | Effect::ReadOnly => {
                !matches!(inst.op, Op::SampleLevel | Op::SampleGradient | Op::Gather)
            }
            // Nothing may be written between the load and its user.
            Effect::Mutable => entry.epoch == self.plan[entry.site.index()].epoch,
            _ => false,
        };
        let placement = if self.is_short(inst) {
            Placement::Repeated
        } else if self.fits_in_user(entry, inst) && can_move() && !L::is_statement(inst) {
            Placement::Inline
        } else {
            Placement::Statement
        };
        let mut used = self.place(value, inst, placement);
        if L::repeats_operands(self, inst) {
            used.times = 2;
        }
        let is_indexed_member = inst.op == Op::LoadRow
            && !self.function[inst.as_load_row().row].is_constant()
            && self.has_members(inst);
        let operands = if is_indexed_member {
            &[inst.as_load_row().handle, self.row_index(inst)]
        } else {
            self.function.operands(inst)
        };
        for &operand in operands {
            used.note_in(&mut self.plan[operand.index()]);
        }
    }

    /// Gives a value its placement, and tells what that means for its operands.
    #[inline(always)]
    fn place(&mut self, value: Value, inst: &Inst, placement: Placement) -> Use {
        let entry = &mut self.plan[value.index()];
        entry.placement = placement;
        let is_signed = operand_sign(inst).unwrap_or(entry.is_signed && passes_sign(inst.op));
        match placement {
            Placement::Inline => {
                Use { times: 1, site: entry.site, depth: entry.depth + 1, is_signed }
            }
            Placement::Repeated => Use { times: 2, site: value, depth: 1, is_signed },
            Placement::Statement => Use { times: 1, site: value, depth: 1, is_signed },
        }
    }

    /// The `Param` whose variable still holds a loop's `Merge` after the loop.
    pub(crate) fn alias(&self, merge: Value) -> Option<Value> {
        let param =
            self.plan[merge.index()].link.filter(|given| self.function[*given].op == Op::Param)?;
        // The variable of an inner loop has gone out of scope, and that of an outer loop will
        // change.
        let opener = self.plan[param.index()].arm;
        let is_beside = self.plan[opener.index()].arm == self.plan[merge.index()].arm;
        (is_beside && self.function[opener].partner() < merge).then_some(param)
    }
}
