//! Reshapes control flow for a register machine.
//!
//! A jump that the target lacks sets a flag, and the code that it would skip goes into an `if` on
//! that flag. An `if` becomes selects where the target cannot branch, or where that is cheaper.
//! The function must have been built with [`Exits::Innermost`](dxshift_ir::Exits::Innermost).

mod branch;
mod memory;
mod numbers;
mod survey;

use dxshift_interface::{Resource, Result, ensure, limits};
use dxshift_ir::{Builder, Flags, Function, Inst, Label, Lane, Module, Op, Scalar, Type, Value, Variable};
use smallvec::SmallVec;
use std::ops::Range;
use survey::Survey;

/// Constructs and skipped stretches inside one another: as many as a source can have, and as fit a small stack.
const NESTING: usize = 2 * limits::SOURCE_NESTING;

/// What a target can do.
#[derive(Clone, Copy)]
pub struct Abilities {
    /// Whether it has `switch`, `continue` and an early `ret`.
    pub has_jumps: bool,
    /// How many branches on computed conditions may be inside one another.
    pub branch_nesting: usize,
    /// Whether it can always branch on this condition.
    pub is_static: fn(&Module, &Function, Value) -> bool,
    /// A branch with up to this many instructions becomes selects.
    pub flattened_cost: u32,
    /// Whether a derivative of a computed value may not be in a branch.
    pub flattens_gradients: bool,
    /// Whether outputs and local arrays have to be kept as values. Each output is then stored once, at the end.
    pub holds_memory: bool,
}

/// Reshapes functions, one after another, and keeps its allocations between them.
#[derive(Default)]
pub struct Structurer {
    b: Builder,
    survey: Survey,
    values: Vec<Value>,
}

/// Neighbouring variables that hold one value.
#[derive(Clone, Copy, PartialEq)]
struct Slot(Variable, Type);

type Slots = SmallVec<[Slot; 4]>;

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

struct Reshaper<'a> {
    b: &'a mut Builder,
    module: &'a Module,
    source: &'a Function,
    survey: &'a Survey,
    abilities: &'a Abilities,
    /// The new value for each old one.
    values: &'a mut [Value],
    goals: Vec<Goal>,
    /// The conditions of the flattened arms around the current place.
    conditions: Vec<Value>,
    /// What each slot held before it was written within those arms.
    log: Vec<(Slot, [Lane; 4])>,
    memory: memory::Memory,
    branches: usize,
    depth: usize,
}

impl Structurer {
    /// Gives the reshaped function, unless it is good as it is.
    pub fn run(&mut self, module: &Module, source: &Function, abilities: &Abilities) -> Result<Option<Function>> {
        self.survey.run(module, source, abilities);
        if !self.survey.has_work {
            return Ok(None);
        }
        let (b, count) = (&mut self.b, source.insts().len());
        b.begin_module();
        (b.module.denormals, b.module.interface.stage, b.module.interface.model) =
            (module.denormals, module.interface.stage, module.interface.model);
        let checked = |it: &Resource| Resource { component: it.component, ..Resource::new(it.kind, it.register) };
        b.module.interface.resources.extend(module.interface.resources.iter().map(checked));
        b.begin_function(count);
        crate::refill(&mut self.values, count, Value::NONE);
        let (goals, conditions, log, memory) = Default::default();
        let (survey, values) = (&self.survey, &mut self.values[..]);
        let mut reshaper = Reshaper {
            b,
            module,
            source,
            survey,
            abilities,
            values,
            goals,
            conditions,
            log,
            memory,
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

impl Reshaper<'_> {
    fn flag(&mut self) -> Way {
        let (slot, no) = (Slot(self.b.declare(Scalar::Bool, 1), Type::BOOL), self.b.boolean(false));
        self.b.write(slot.0, no);
        Way::Sets(slot)
    }

    fn declare_results(&mut self, after: Value) -> Slots {
        let types = self.source.results(after).map(|result| self.source[result].ty);
        types.map(|ty| Slot(self.b.declare(ty.scalar(), ty.lanes()), ty)).collect()
    }

    /// Gives the place after the results.
    fn read_results(&mut self, after: Value, slots: &[Slot]) -> usize {
        for (result, slot) in self.source.results(after).zip(slots) {
            self.values[result.index()] = self.b.read(slot.0, slot.1);
        }
        after.index() + 1 + slots.len()
    }

    /// The arm that starts after this place.
    fn arm_after(&self, start: usize) -> Range<usize> {
        start + 1..self.survey.arm_ends[start] as usize
    }

    fn arm(&mut self, stretch: Range<usize>) -> Result<()> {
        self.depth += 1;
        ensure!(self.depth < NESTING, Limit, "control flow and early exits nest deeper than {NESTING}");
        let mut at = stretch.start;
        while at < stretch.end {
            let inst = &self.source.insts()[at];
            self.b.origin = inst.origin;
            self.b.precision = inst.flags & (Flags::PRECISE | Flags::MIN_PRECISION);
            if !inst.op.opens() {
                self.values[at] = self.instruction(inst);
                at += 1;
                continue;
            }
            let merges = self.declare_results(inst.partner());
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
        let operands = self.source.operands(inst).iter().map(|operand| self.values[operand.index()]);
        let operands: SmallVec<[Value; 9]> = operands.collect();
        match inst.op {
            Op::Nop | Op::Unreachable => {}
            Op::Const => return self.b.constant(inst.ty.scalar(), inst.bits()),
            Op::Compose => {
                let lanes =
                    operands.iter().enumerate().map(|(at, &source)| self.b.lane(source, inst.composed(at).index()));
                return self.b.compose(&lanes.collect::<SmallVec<[Lane; 4]>>());
            }
            Op::Return if self.abilities.has_jumps => self.b.ret(),
            Op::Return => self.jump((0, Op::Return), &[]),
            Op::Exit | Op::Continue => self.jump((inst.partner().index(), inst.op), &operands),
            Op::FEq | Op::IEq if let Some(test) = self.test_numbers(inst) => return test,
            Op::Discard => {
                let condition =
                    self.conditions.iter().fold(operands[0], |all, &next| self.b.binary(Op::And, next, all));
                self.b.emit(Inst::new(Op::Discard, Type::VOID, [condition]));
            }
            _ => {
                return self.access_memory(inst, &operands).unwrap_or_else(|| {
                    let copy = self.b.with_operands(*inst, &operands);
                    self.b.emit(copy)
                });
            }
        }
        Value::NONE
    }

    /// The innermost loop within the goal at `place`, which a flagged jump to that goal has to break out of.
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
                self.loop_within(place).into_iter().for_each(|label| self.b.exit(label));
            }
        }
    }

    fn construct(&mut self, at: usize, merges: &Slots) -> Result<()> {
        let inst = &self.source.insts()[at];
        let (operand, stays) = (self.values[inst.args[0].index()], self.survey.stays(self.source, at, self.abilities));
        let goal = |way| Goal { target: (at, Op::Exit), results: merges.clone(), way };
        match inst.op {
            Op::If => {
                let first = self.arm_after(at);
                let (arms, is_flat) =
                    ([first.clone(), self.arm_after(first.end)], self.flattens(at, at..inst.partner().index()));
                return self
                    .branch(operand, is_flat, |this, side| this.arm_towards(goal(Way::Falls), arms[side].clone()));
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
                for (case, arm) in self.cases(at) {
                    self.b.begin_case(&self.source.case_literals(&case).collect::<SmallVec<[u32; 8]>>(), case.imm == 1);
                    self.arm_towards(goal(Way::Jumps(label)), arm)?;
                }
            }
            _ => self.loop_body(at, goal)?,
        }
        self.b.end();
        Ok(())
    }

    fn cases(&self, switch: usize) -> Vec<(Inst, Range<usize>)> {
        let places = std::iter::successors(Some(self.arm_after(switch).end), |&case| Some(self.arm_after(case).end));
        let cases = places.take_while(|&place| self.source.insts()[place].op == Op::Case);
        cases.map(|place| (self.source.insts()[place], self.arm_after(place))).collect()
    }

    fn loop_body(&mut self, at: usize, exit: impl Fn(Way) -> Goal) -> Result<()> {
        let (opener, params) = (Value(at as u32), self.declare_results(Value(at as u32)));
        for (slot, first) in params.iter().zip(self.source.operands(&self.source[opener])) {
            self.b.write(slot.0, self.values[first.index()]);
        }
        let held = if self.abilities.holds_memory {
            self.memory.changed_by(&self.source.insts()[self.arm_after(at)])
        } else {
            Vec::new()
        };
        held.iter().for_each(|&slot| self.note(slot));
        let carried = params.iter().chain(&held).flat_map(|slot| (0..slot.1.lanes()).map(|lane| slot.0.offset(lane)));
        let label = self.b.begin_loop(carried);
        let body = self.read_results(opener, &params)..self.arm_after(at).end;
        self.goals.push(exit(Way::Jumps(label)));
        let way = if self.abilities.has_jumps { Way::Jumps(label) } else { self.flag() };
        self.arm_towards(Goal { target: (at, Op::Continue), results: params, way }, body)?;
        self.goals.pop();
        Ok(())
    }
}
