//! Reshapes control flow for a register machine.
//!
//! A jump that the target lacks sets a flag, and the code that it would skip goes into an `if` on
//! that flag. An `if` becomes selects where the target cannot branch, where its [`Hint`] asks for
//! that, or, without one, where that is cheaper.
//! The function must have been built with [`Exits::Innermost`](crate::Exits::Innermost).

mod branch;
mod memory;
mod numbers;
mod survey;

use crate::builder::copy::{Copier, Slot, Slots};
use crate::{Builder, Effect, Function, Hint, Inst, Label, Lane, Module, Op, Type, Value};
use dxshift_interface::{Resource, Result, ensure, limits};
use std::ops::Range;
use survey::{Survey, Totals};

/// Constructs and skipped stretches inside one another: as many as a source can have, and as fit a
/// small stack.
const NESTING: usize = 2 * limits::SOURCE_NESTING;

/// What a target can do.
#[derive(Clone, Copy)]
pub struct Abilities<'a> {
    /// Whether it has `switch`, `continue` and an early `ret`.
    pub has_jumps: bool,
    /// How many branches on computed conditions may be inside one another.
    pub branch_nesting: usize,
    /// Whether it can always branch on this condition.
    pub is_static: &'a dyn Fn(&Module, &Function, Value) -> bool,
    /// A branch with up to this many instructions becomes selects.
    pub flattened_cost: u32,
    /// For how many of those a loop counts, and reading a texture or a buffer.
    pub access_cost: u32,
    /// What becomes of a branch that holds a derivative of a computed value.
    pub gradients: Gradients,
    /// Whether outputs and local arrays have to be kept as values. Each output is then stored once,
    /// at the end.
    pub holds_memory: bool,
}

/// Which derivatives turn the branches around them into selects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gradients {
    /// None.
    MayBranch,
    /// `DerivativeX` and `DerivativeY`, unless the branch has [`Hint::Keep`].
    FlattenExplicit,
    /// All, those of samples too, whatever the hint.
    FlattenAll,
}

impl Gradients {
    fn concern(self, inst: &Inst) -> bool {
        match self {
            Self::MayBranch => false,
            Self::FlattenExplicit => matches!(inst.op, Op::DerivativeX | Op::DerivativeY),
            Self::FlattenAll => inst.effect() == Effect::Derivative,
        }
    }
}

impl Abilities<'_> {
    /// Whether selects are the form for a branch around code that allows them.
    fn wants_selects(&self, hint: Hint, within: Totals) -> bool {
        match hint {
            Hint::None => within.gradients > 0 || within.cost <= self.flattened_cost,
            Hint::Keep => within.gradients > 0 && self.gradients == Gradients::FlattenAll,
            Hint::Straighten => true,
        }
    }
}

/// Reshapes functions, one after another, and keeps its allocations between them.
#[derive(Default)]
pub struct Reshaper {
    b: Builder,
    survey: Survey,
    values: Vec<Value>,
}

/// How a jump to the end of a construct is made.
#[derive(Clone, Copy)]
enum Way {
    /// It is at the end already.
    Falls,
    Jumps(Label),
    Sets(Slot),
}

/// A place to which jumps go.
struct Goal {
    /// The opener and the operation of those jumps. The function's end has the place 0.
    target: (usize, Op),
    results: Slots,
    way: Way,
}

struct Reshaping<'a> {
    b: &'a mut Builder,
    module: &'a Module,
    source: &'a Function,
    survey: &'a Survey,
    abilities: &'a Abilities<'a>,
    copier: Copier<'a>,
    goals: Vec<Goal>,
    /// The conditions of the flattened arms around the current place.
    conditions: Vec<Value>,
    /// What each slot held before it was written within those arms.
    log: Vec<(Slot, [Lane; 4])>,
    memory: memory::Memory,
    branches: usize,
    depth: usize,
}

impl Reshaper {
    /// Gives the reshaped function, unless it is good as it is.
    pub fn run(
        &mut self,
        module: &Module,
        source: &Function,
        abilities: &Abilities,
    ) -> Result<Option<Function>> {
        self.survey.run(module, source, abilities);
        if !self.survey.has_work {
            return Ok(None);
        }
        // The builder checks each access against the stage and the resource, so it needs those.
        let b = &mut self.b;
        b.begin_module();
        b.module.denormals = module.denormals;
        b.module.interface.stage = module.interface.stage;
        b.module.interface.model = module.interface.model;
        let outline =
            |it: &Resource| Resource::new(it.kind, it.register).with_component(it.component);
        b.module.interface.resources.extend(module.interface.resources.iter().map(outline));
        let count = source.insts().len();
        b.begin_function(count);
        let mut reshaper = Reshaping {
            b,
            module,
            source,
            survey: &self.survey,
            abilities,
            copier: Copier::new(source, &mut self.values),
            goals: Vec::new(),
            conditions: Vec::new(),
            log: Vec::new(),
            memory: memory::Memory::default(),
            branches: 0,
            depth: 0,
        };
        if abilities.holds_memory {
            reshaper.declare_memory()?;
        }
        if !abilities.has_jumps {
            let way = reshaper.flag();
            reshaper.goals.push(Goal { target: (0, Op::Return), results: Slots::new(), way });
        }
        reshaper.arm(0..count)?;
        reshaper.store_outputs();
        self.b.finish_function().map(Some)
    }

    /// Takes back a function, so that the next one reuses its allocations.
    pub fn recycle(&mut self, function: Option<Function>) {
        self.b.module.main = function.unwrap_or_default();
    }
}

impl Reshaping<'_> {
    fn flag(&mut self) -> Way {
        let slot = Slot::declare(self.b, Type::BOOL);
        let no = self.b.boolean(false);
        self.b.write(slot.first, no);
        Way::Sets(slot)
    }

    /// Gives the place after the results.
    fn read_results(&mut self, after: Value, slots: &[Slot]) -> usize {
        self.copier.read_results(self.b, after, slots);
        after.index() + 1 + slots.len()
    }

    /// The arm that starts after this place.
    fn arm_after(&self, start: usize) -> Range<usize> {
        start + 1..self.survey.arm_ends[start] as usize
    }

    fn arm(&mut self, stretch: Range<usize>) -> Result<()> {
        self.depth += 1;
        ensure!(
            self.depth < NESTING,
            Limit,
            "control flow and early exits nest deeper than {NESTING}"
        );
        let mut at = stretch.start;
        while at < stretch.end {
            let inst = &self.source.insts()[at];
            self.b.stand_in_for(inst);
            if !inst.op.opens() {
                let new = self.instruction(inst);
                self.copier.define(Value(at as u32), new);
                at += 1;
                continue;
            }
            let merges = self.copier.declare_results(self.b, inst.partner());
            if inst.op == Op::If && self.if_with_rest(at, &merges, stretch.end)? {
                break;
            }
            self.construct(at, &merges)?;
            at = self.read_results(inst.partner(), &merges);
            if self.guard_rest(at..stretch.end)? {
                break;
            }
        }
        self.depth -= 1;
        self.b.check()
    }

    fn arm_towards(&mut self, goal: Goal, stretch: Range<usize>) -> Result<()> {
        self.goals.push(goal);
        self.arm(stretch)?;
        self.goals.pop();
        Ok(())
    }

    fn instruction(&mut self, inst: &Inst) -> Value {
        let operands = self.copier.operands(inst);
        match inst.op {
            Op::Nop | Op::Unreachable => {}
            Op::Return if self.abilities.has_jumps => self.b.ret(),
            Op::Return => self.jump((0, Op::Return), &[]),
            Op::Exit | Op::Continue => self.jump((inst.partner().index(), inst.op), &operands),
            Op::IEq | Op::INe if let Some(test) = self.test_choice(inst, &operands) => return test,
            Op::FEq | Op::IEq if let Some(test) = self.test_numbers(inst) => return test,
            Op::Discard => {
                let condition = self
                    .conditions
                    .iter()
                    .fold(operands[0], |all, &next| self.b.binary(Op::And, next, all));
                self.b.emit(Inst::new(Op::Discard, Type::VOID, [condition]));
            }
            _ if let Some(held) = self.access_memory(inst, &operands) => return held,
            _ => return self.b.copy(inst, &operands),
        }
        Value::NONE
    }

    /// The innermost loop within the goal at `place`, which a flagged jump to that goal has to
    /// break out of.
    fn loop_within(&self, place: usize) -> Option<Label> {
        self.goals[place..]
            .iter()
            .rev()
            .find_map(|goal| if let Way::Jumps(label) = goal.way { Some(label) } else { None })
    }

    fn jump(&mut self, target: (usize, Op), operands: &[Value]) {
        let Some(place) = self.goals.iter().rposition(|goal| goal.target == target) else { return };
        for (at, &operand) in operands.iter().enumerate() {
            self.write(self.goals[place].results[at], 0, operand);
        }
        match self.goals[place].way {
            Way::Falls => {}
            Way::Jumps(label) if target.1 == Op::Continue => self.b.continue_loop(label),
            Way::Jumps(label) => self.b.exit(label),
            Way::Sets(flag) => {
                self.set_flag(flag, true);
                if let Some(label) = self.loop_within(place) {
                    self.b.exit(label);
                }
            }
        }
    }

    fn construct(&mut self, at: usize, merges: &Slots) -> Result<()> {
        let inst = &self.source.insts()[at];
        let operand = self.copier.value(inst.args[0]);
        let stays = self.survey.stays(self.source, at, self.abilities);
        let goal = |way| Goal { target: (at, Op::Exit), results: merges.clone(), way };
        match inst.op {
            Op::If => {
                let first = self.arm_after(at);
                let arms = [first.clone(), self.arm_after(first.end)];
                let form = self.form(Some(inst), at..inst.partner().index());
                return self.branch(operand, form, |this, side| {
                    this.arm_towards(goal(Way::Falls), arms[side].clone())
                });
            }
            Op::Switch if !stays => return self.switch_as_ifs(at, operand, goal),
            Op::Block if !stays => {
                let way = self.flag();
                return self.arm_towards(goal(way), self.arm_after(at));
            }
            Op::Block => {
                let label = self.b.begin_block();
                self.arm_towards(goal(Way::Jumps(label)), self.arm_after(at))?;
            }
            Op::Switch => {
                let label = self.b.begin_switch(operand);
                self.b.hint(inst.hint());
                for (case, arm) in self.cases(at) {
                    self.b.copy_case(self.source, &case);
                    self.arm_towards(goal(Way::Jumps(label)), arm)?;
                }
            }
            _ => self.loop_body(at, goal)?,
        }
        self.b.end();
        Ok(())
    }

    fn cases(&self, switch: usize) -> Vec<(Inst, Range<usize>)> {
        let places = std::iter::successors(Some(self.arm_after(switch).end), |&case| {
            Some(self.arm_after(case).end)
        });
        let cases = places.take_while(|&place| self.source.insts()[place].op == Op::Case);
        cases.map(|place| (self.source.insts()[place], self.arm_after(place))).collect()
    }

    fn loop_body(&mut self, at: usize, exit: impl Fn(Way) -> Goal) -> Result<()> {
        let opener = Value(at as u32);
        let params = self.copier.declare_results(self.b, Value(at as u32));
        for (slot, first) in params.iter().zip(self.source.operands(&self.source[opener])) {
            self.b.write(slot.first, self.copier.value(*first));
        }
        let held = if self.abilities.holds_memory {
            self.memory.changed_by(&self.source.insts()[self.arm_after(at)])
        } else {
            Vec::new()
        };
        for &slot in &held {
            self.note(slot);
        }
        let carried = params.iter().chain(&held).flat_map(|slot| slot.variables());
        let label = self.b.begin_loop(carried);
        self.b.hint(self.source[opener].hint());
        let body = self.read_results(opener, &params)..self.arm_after(at).end;
        self.goals.push(exit(Way::Jumps(label)));
        let way = if self.abilities.has_jumps { Way::Jumps(label) } else { self.flag() };
        self.arm_towards(Goal { target: (at, Op::Continue), results: params, way }, body)?;
        self.goals.pop();
        Ok(())
    }
}
