//! Variables, which readers keep their registers in. Each is one lane, and holds an SSA value.
//!
//! This follows Brandis and Mössenböck, "Single-Pass Generation of Static Single-Assignment Form
//! for Structured Languages" (1994). An undo log holds what each open arm changed, so the work at
//! a merge depends on those changes and not on the number of variables.

use super::Builder;
use crate::{Lane, Lanes, Scalar, Type, Value};
use dxshift_interface::{error, limits};

/// One lane of mutable state. It ends with the arm in which it was declared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variable(pub(super) u32);

impl Variable {
    /// The variable `step` places after this one in the same declaration.
    #[inline]
    #[must_use]
    pub const fn offset(self, step: usize) -> Self {
        Self(self.0 + step as u32)
    }

    /// A small number for indexing tables.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub lane: Lane,
    /// The arm whose part of the log holds this variable.
    logged_in: u32,
    pub scalar: Scalar,
    /// Scratch for the construct that is closing: one more than the variable's place among its
    /// merges.
    pub column: u32,
}

/// What to go back to when an arm ends.
#[derive(Clone, Copy, Default)]
pub(super) struct Checkpoint {
    log: usize,
    count: u32,
    arm: u32,
}

#[derive(Default)]
pub(super) struct Variables {
    /// Those from `count` on are not in use, but the log may still name them.
    pub slots: Vec<Slot>,
    count: u32,
    /// Each variable that an open arm changed, with its state before that.
    log: Vec<(Variable, Lane, u32)>,
    /// The current arm; 0 is the function's body, which needs no log.
    arm: u32,
    arms_opened: u32,
}

impl Variables {
    pub fn reset(&mut self) {
        self.slots.clear();
        self.log.clear();
        self.count = 0;
        self.arm = 0;
        self.arms_opened = 0;
    }

    pub fn open_arm(&mut self) -> Checkpoint {
        let checkpoint = Checkpoint { log: self.log.len(), count: self.count, arm: self.arm };
        self.arms_opened += 1;
        self.arm = self.arms_opened;
        checkpoint
    }

    /// Takes back everything that the innermost arm did.
    pub fn roll_back(&mut self, checkpoint: Checkpoint) {
        for (variable, lane, logged_in) in self.log.drain(checkpoint.log..).rev() {
            let slot = &mut self.slots[variable.index()];
            slot.lane = lane;
            slot.logged_in = logged_in;
        }
        self.count = checkpoint.count;
        self.arm = checkpoint.arm;
    }

    /// Makes what the innermost arm did part of the arm around it.
    pub fn dissolve_arm(&mut self, checkpoint: Checkpoint) {
        let mut kept = checkpoint.log;
        for index in checkpoint.log..self.log.len() {
            let entry @ (variable, _, logged_in) = self.log[index];
            self.slots[variable.index()].logged_in = checkpoint.arm;
            if logged_in != checkpoint.arm {
                self.log[kept] = entry;
                kept += 1;
            }
        }
        self.log.truncate(kept);
        self.count = checkpoint.count;
        self.arm = checkpoint.arm;
    }

    /// The variables that existed at the checkpoint and were set since; some come more than once.
    pub fn changed_since(&self, checkpoint: Checkpoint) -> impl Iterator<Item = (Variable, Lane)> {
        let changed = self.log[checkpoint.log..].iter().map(|&(variable, ..)| variable);
        changed
            .filter(move |variable| variable.0 < checkpoint.count)
            .map(|v| (v, self.slots[v.index()].lane))
    }

    /// The number of log entries since the checkpoint.
    pub fn log_length_since(&self, checkpoint: Checkpoint) -> usize {
        self.log.len() - checkpoint.log
    }
}

impl Builder {
    /// Declares `count` undefined variables and gives the first.
    ///
    /// [`Scalar::Untyped`] ones hold any 32-bit or boolean lane.
    pub fn declare(&mut self, scalar: Scalar, count: usize) -> Variable {
        let first = Variable(self.variables.count);
        let end = first.index() + count;
        if end > limits::VARIABLES {
            self.refuse(error!(
                Limit,
                "more than {} lanes of variables exist at once",
                limits::VARIABLES
            ));
        }
        for index in first.index()..end.min(self.variables.slots.len()) {
            self.set(Variable(index as u32), Lane::UNDEFINED);
            self.variables.slots[index].scalar = scalar;
        }
        let fresh = Slot { lane: Lane::UNDEFINED, logged_in: 0, scalar, column: 0 };
        self.variables.slots.resize(end.max(self.variables.slots.len()), fresh);
        self.variables.count = end as u32;
        first
    }

    /// The variable that will be declared next, for [`release`](Self::release).
    pub fn variable_mark(&self) -> Variable {
        Variable(self.variables.count)
    }

    /// Ends `first` and all later variables early. They must have been declared in the current arm.
    pub fn release(&mut self, first: Variable) {
        self.variables.count = first.0;
    }

    /// What a variable holds.
    #[inline]
    pub fn get(&self, variable: Variable) -> Lane {
        self.variables.slots[variable.index()].lane
    }

    /// What four neighbouring variables hold.
    #[inline(always)]
    pub fn get_row(&self, first: Variable) -> [Lane; 4] {
        let slots = &self.variables.slots[first.index()..first.index() + 4];
        std::array::from_fn(|index| slots[index].lane)
    }

    /// Changes those of four neighbouring variables that are in `mask`, as [`Lanes::spread`] says.
    #[inline(always)]
    pub fn set_row(&mut self, first: Variable, mask: u8, lanes: Lanes) {
        if self.variables.arm != 0 {
            return lanes.spread(mask, |position, lane| self.set(first.offset(position), lane));
        }
        let slots = &mut self.variables.slots[first.index()..first.index() + 4];
        lanes.spread(mask, |position, lane| slots[position].lane = lane);
    }

    /// Changes a variable.
    #[inline(always)]
    pub fn set(&mut self, variable: Variable, lane: Lane) {
        let variables = &mut self.variables;
        let slot = &mut variables.slots[variable.index()];
        if slot.logged_in != variables.arm {
            variables.log.push((variable, slot.lane, slot.logged_in));
            slot.logged_in = variables.arm;
        }
        slot.lane = lane;
    }

    /// Reads neighbouring variables as one value.
    #[inline]
    pub fn read(&mut self, first: Variable, ty: Type) -> Value {
        let mut lanes = [Lane::UNDEFINED; 4];
        for (index, lane) in lanes[..ty.lanes()].iter_mut().enumerate() {
            *lane = self.get(first.offset(index));
        }
        self.cast(&lanes[..ty.lanes()], ty.scalar())
    }

    /// [`write`](Self::write) to variables that take on the value's type, and never hold another.
    pub fn write_typed(&mut self, first: Variable, value: Value) {
        let ty = self.type_of(value);
        for slot in &mut self.variables.slots[first.index()..][..ty.lanes()] {
            slot.scalar = ty.scalar();
        }
        self.write(first, value);
    }

    /// Writes each lane of a value to neighbouring variables.
    #[inline]
    pub fn write(&mut self, first: Variable, value: Value) {
        let is_untyped = self.variables.slots[first.index()].scalar == Scalar::Untyped;
        for index in 0..self.type_of(value).lanes() {
            let lane =
                if is_untyped { self.untyped_lane(value, index) } else { self.lane(value, index) };
            self.set(first.offset(index), lane);
        }
    }
}
