//! Jumps that go further than the target allows.
//!
//! Such a jump puts its goal in a selector variable and leaves the innermost construct. After each
//! construct that was left this way comes a test of the selector, which jumps on.

use super::{Builder, Label, Variable};
use crate::{Exits, Lane, Op, Type};

/// The first variable of every function. It is 0 except on the way down a ladder.
const SELECTOR: Variable = Variable(0);

/// What one construct has to do with ladders.
#[derive(Clone, Copy, Default)]
pub(super) struct Rungs {
    /// The outermost goal of the ladders that pass through this construct's exit.
    farthest: Option<Label>,
    /// Whether a ladder ends by leaving this construct.
    is_left: bool,
    /// Whether a ladder ends by continuing this loop.
    is_continued: bool,
}

#[derive(Clone, Copy)]
struct Jump {
    goal: Label,
    continues: bool,
}

impl Jump {
    /// What the selector holds on the way. No construct has the depth 0, so it is never 0.
    fn code(self) -> u32 {
        let leaving = 2 * self.goal.0 as u32;
        if self.continues { leaving + 1 } else { leaving }
    }
}

impl Rungs {
    /// Whether a ladder ends at this construct with a jump of that kind.
    fn is_goal_of(&mut self, jump: Jump) -> &mut bool {
        if jump.continues { &mut self.is_continued } else { &mut self.is_left }
    }
}

impl Builder {
    pub(super) fn declare_ladder(&mut self) {
        self.declare(crate::Scalar::I32, 1);
    }

    /// Leaves an enclosing loop, block or switch.
    pub fn exit(&mut self, label: Label) {
        self.travel(Jump { goal: label, continues: false });
    }

    /// Starts the next iteration of an enclosing loop.
    pub fn continue_loop(&mut self, label: Label) {
        self.travel(Jump { goal: label, continues: true });
    }

    fn is_direct(&mut self, jump: Jump) -> bool {
        let state = self.frames.top();
        let reaches_loop = jump.continues || self.lowering.exits == Exits::ThroughSwitches;
        self.lowering.exits == Exits::Any
            || jump.goal == state.innermost_breakable
            || jump.goal == state.innermost_loop && reaches_loop
    }

    fn travel(&mut self, jump: Jump) {
        if !self.reachable {
            return;
        }
        if !self.is_direct(jump) {
            let code = self.uint(jump.code());
            self.write(SELECTOR, code);
            *self.frames.at(jump.goal).ladder.is_goal_of(jump) = true;
            self.step_down(jump.goal);
        } else if jump.continues {
            self.continue_directly(jump.goal);
        } else {
            self.exit_directly(jump.goal);
        }
    }

    fn step_down(&mut self, goal: Label) {
        let rung = self.frames.top().innermost_breakable;
        let farthest = &mut self.frames.at(rung).ladder.farthest;
        *farthest = Some(farthest.map_or(goal, |known| known.min(goal)));
        self.exit_directly(rung);
    }

    /// Sends on the ladders that passed through the construct that has just been closed.
    pub(super) fn climb_ladder(&mut self, closed: Rungs) {
        let Some(farthest) = closed.farthest else { return };
        let state = *self.frames.top();
        let nearest = state.innermost_breakable;
        let nearest_loop = state.innermost_loop;
        let selector = self.read(SELECTOR, Type::I32);
        // Only these jumps can be made from here in one step.
        let jumps = [
            Jump { goal: nearest, continues: false },
            Jump { goal: nearest_loop, continues: true },
            Jump { goal: nearest_loop, continues: false },
        ];
        let distinct = if nearest == nearest_loop { 2 } else { 3 };
        for jump in jumps.into_iter().take(distinct) {
            let is_wanted =
                jump.goal >= farthest && *self.frames.at(jump.goal).ladder.is_goal_of(jump);
            if is_wanted && self.is_direct(jump) {
                let arrived = self.binary_bits(Op::IEq, selector, jump.code().into());
                self.begin_if(arrived);
                self.set(SELECTOR, Lane::UNDEFINED);
                self.travel(jump);
                self.end();
            }
        }
        // The rest go one construct further.
        if farthest < nearest {
            let goes_on = self.binary_bits(Op::INe, selector, 0);
            self.begin_if(goes_on);
            self.step_down(farthest);
            self.end();
        }
        self.set(SELECTOR, Lane::UNDEFINED);
    }
}
