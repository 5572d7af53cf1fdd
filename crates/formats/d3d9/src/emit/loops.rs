//! Loops. Each one runs a number of times that an `i` register holds, unless it is left early.
//!
//! A loop whose first test counts its iterations loses that test. Any other runs up to 255 times,
//! so one of a later model must be known to end before that.

use super::conditions::{Compared, comparison};
use super::constants::register_of;
use super::flow::{Open, Pairs};
use super::limits::Limits;
use super::{Emit, Instruction};
use crate::declarations::Bank;
use crate::{Comparison, File, Opcode};
use dxshift_interface::{Result, bail, ensure};
use dxshift_ir::view::Binary;
use dxshift_ir::{Effect, Function, Inst, Lane, Op, Scalar, Value};
use dxshift_registers::{Kind, Source, Term, Vector};

const ITERATIONS: u32 = 255;
/// A counter is followed for so many rounds, so that a refusal can say how many it makes.
const FOLLOWED_ROUNDS: usize = 1 << 16;
/// The lanes of the `i` register of a loop.
const COUNT_LANE: usize = 0;
const START_LANE: usize = 1;
const STEP_LANE: usize = 2;

pub(super) struct Loop {
    pub closer: Opcode,
    /// The `If` that the count stands for, if there is one.
    pub count_test: Value,
    /// Lanes of merges that follow a lane of a parameter which another merge is already.
    shadows: Vec<(Term, Term)>,
}

/// The first thing that a loop does, if that is to leave on a condition.
struct Header<'a> {
    test: Value,
    leaves_if: bool,
    results: &'a [Value],
}

/// A lane of a parameter to which each iteration adds the same.
struct Induction {
    first: Lane,
    step: Lane,
    subtracts: bool,
}

#[derive(Clone, Copy)]
enum Count {
    Known(u32),
    Register(u32),
}

/// What some copies give to a target.
fn handed_to(pairs: &Pairs, target: Term) -> Option<Term> {
    pairs.iter().find(|(to, _)| *to == target).map(|&(_, from)| from)
}

fn header(function: &Function, opener: Value) -> Option<Header<'_>> {
    let is_idle = |inst: &Inst| {
        inst.op == Op::Param || matches!(inst.effect(), Effect::Pure | Effect::ReadOnly)
    };
    let mut body = (opener.0 + 1..).map(Value).zip(&function.insts()[opener.index() + 1..]);
    let (test, _) = body.find(|(_, inst)| !is_idle(inst))?;
    way_out(function, opener, test)
}

/// The same for any instruction of a loop, if it is an `If` that only leaves the loop.
fn way_out(function: &Function, opener: Value, test: Value) -> Option<Header<'_>> {
    if function[test].op != Op::If {
        return None;
    }
    let code = function.insts()[test.index() + 1..].iter();
    let mut code =
        code.filter(|inst| !inst.is_constant() && !matches!(inst.op, Op::Nop | Op::Compose));
    let first = code.next()?;
    let parting = code.next()?;
    let second = code.next()?;
    let is_exit = |inst: &Inst, target| inst.op == Op::Exit && inst.partner() == target;
    let (exit, other) = if is_exit(first, opener) { (first, second) } else { (second, first) };
    let fits = parting.op == Op::Else
        && is_exit(exit, opener)
        && is_exit(other, test)
        && function.operands(other).is_empty();
    if !fits {
        return None;
    }
    Some(Header { test, leaves_if: is_exit(first, opener), results: function.operands(exit) })
}

fn induction(function: &Function, opener: Value, lane: Lane) -> Option<Induction> {
    if function[lane.value()].op != Op::Param {
        return None;
    }
    // The parameters follow their loop directly.
    let column = lane.value().index().checked_sub(opener.index() + 1)?;
    let end = function[opener].partner().index();
    let next = function.insts()[..end]
        .iter()
        .rfind(|inst| inst.op != Op::Nop)
        .filter(|inst| inst.op == Op::Continue)?;
    let next = function.lane(*function.operands(next).get(column)?, lane.index());
    let sum = &function[next.value()];
    if !matches!(sum.op, Op::IAdd | Op::ISub | Op::FAdd | Op::FSub) {
        return None;
    }
    let [left, right] = sum.as_binary().to_list().map(|side| function.lane(side, next.index()));
    let subtracts = matches!(sum.op, Op::ISub | Op::FSub);
    let step = if left == lane {
        right
    } else if right == lane && !subtracts {
        left
    } else {
        return None;
    };
    Some(Induction {
        first: function.lane(function.operands(&function[opener])[column], lane.index()),
        step,
        subtracts,
    })
}

fn known(function: &Function, lane: Lane) -> Option<f32> {
    let inst = &function[lane.value()];
    if inst.op != Op::Const {
        return None;
    }
    let bits = inst.bits() as u32;
    Some(if inst.ty.scalar() == Scalar::F32 { f32::from_bits(bits) } else { bits as i32 as f32 })
}

/// A test of a counter whose first value and step are known.
struct CounterTest {
    first: f32,
    step: f32,
    /// What the counter is compared with.
    limit: Lane,
    test: Comparison,
    counter_is_left: bool,
    /// The outcome of the test on which the loop is left.
    leaves_if: bool,
}

impl CounterTest {
    fn of(function: &Function, opener: Value, header: &Header) -> Option<Self> {
        let condition = function[header.test].as_conditional().condition;
        let Compared { test, sides: [left, right], is_opposite } = comparison(function, condition)?;
        let on_left = sequence(function, opener, left);
        let (first, step) = on_left.or_else(|| sequence(function, opener, right))?;
        let counter_is_left = on_left.is_some();
        let limit = if counter_is_left { right } else { left };
        Some(Self {
            first,
            step,
            limit,
            test,
            counter_is_left,
            leaves_if: header.leaves_if != is_opposite,
        })
    }

    /// The rounds that pass the test if the limit has this value.
    fn rounds(&self, limit: f32) -> Option<usize> {
        let mut counter = self.first;
        for round in 0..FOLLOWED_ROUNDS {
            let (left, right) =
                if self.counter_is_left { (counter, limit) } else { (limit, counter) };
            let holds = match self.test {
                Comparison::Less => left < right,
                Comparison::GreaterEqual => left >= right,
                Comparison::Equal => left == right,
                _ => left != right,
            };
            if holds == self.leaves_if {
                return Some(round);
            }
            counter += self.step;
        }
        None
    }
}

/// The first value and the step of a counter, or of a counter plus a constant.
fn sequence(function: &Function, opener: Value, lane: Lane) -> Option<(f32, f32)> {
    let sum = &function[lane.value()];
    let mut counter = lane;
    let mut lead = 0.0;
    if matches!(sum.op, Op::IAdd | Op::FAdd) {
        let Binary { left, right } = sum.as_binary();
        counter = function.lane(left, lane.index());
        lead = known(function, function.lane(right, lane.index()))?;
    }
    let Induction { first, step, subtracts } = induction(function, opener, counter)?;
    let step = known(function, step)?;
    Some((known(function, first)? + lead, if subtracts { -step } else { step }))
}

/// Whether a test that each round makes is sure to end the loop before the device does.
fn ends_in_time(function: &Function, opener: Value) -> bool {
    let mut at = Value(opener.0 + 1);
    while at < function[opener].partner() {
        let passed = way_out(function, opener, at).and_then(|header| {
            let test = CounterTest::of(function, opener, &header)?;
            test.rounds(known(function, test.limit)?)
        });
        if passed.is_some_and(|passed| passed < ITERATIONS as usize) {
            return true;
        }
        // A test inside another construct is not made in every round.
        let last = if function[at].op.opens() { function[at].partner() } else { at };
        at = Value(last.0 + 1);
    }
    false
}

impl Emit<'_> {
    /// The `i` register of which `lane` is the lane `index`.
    fn integer_register(&self, lane: Lane, index: usize) -> Option<u32> {
        if lane.index() != index {
            return None;
        }
        register_of(self.module, self.function, lane.value(), Bank::Integer)
    }

    fn count(&self, opener: Value, header: &Header) -> Option<Count> {
        let test = CounterTest::of(self.function, opener, header)?;
        if let Some(limit) = known(self.function, test.limit) {
            return test.rounds(limit).map(|count| Count::Known(count as u32));
        }
        let register = self.integer_register(test.limit, COUNT_LANE)?;
        // The loop has to make as many rounds as the register says, at both ends of its range.
        let obeys = |limit: u32| test.rounds(limit as f32) == Some(limit as usize);
        [0, 1, ITERATIONS].into_iter().all(obeys).then_some(Count::Register(register))
    }

    /// Makes the lane of a parameter that counts as `aL` does that register. Gives whether there is
    /// one.
    fn find_loop_counter(&mut self, opener: Value, register: u32) -> bool {
        let mut has_counter = false;
        for param in self.function.results(opener) {
            let mut terms = self.selector.vector(param).to_vec();
            for (at, term) in terms.iter_mut().enumerate() {
                let is_counter = |induction: Induction| {
                    !induction.subtracts
                        && self.integer_register(induction.first, START_LANE) == Some(register)
                        && self.integer_register(induction.step, STEP_LANE) == Some(register)
                };
                if induction(self.function, opener, Lane::new(param, at)).is_some_and(is_counter) {
                    *term = Term::new(self.register(File::LoopCounter, 0), 0);
                    has_counter = true;
                }
            }
            self.selector.define(param, &terms);
        }
        has_counter
    }

    /// Whether all that a loop hands out at its first test is there before an iteration starts.
    fn has_results_at_hand(&self, opener: Value, header: &Header) -> bool {
        let function = self.function;
        header.results.iter().all(|&result| {
            (0..function[result].ty.lanes()).all(|at| {
                let value = function.lane(result, at).value();
                value < opener || matches!(function[value].op, Op::Param | Op::Const)
            })
        })
    }

    /// The `i` register that ends a loop.
    fn control_register(&mut self, opener: Value, count: Option<Count>) -> Result<u32> {
        let profile = self.limits.profile;
        if count.is_none() && !self.may_cut_loops && !ends_in_time(self.function, opener) {
            bail!(
                Unsupported,
                "{profile} ends a loop after {ITERATIONS} rounds, and this one may need more; \
                 --bounded-loops accepts that"
            );
        }
        match count.unwrap_or(Count::Known(ITERATIONS)) {
            Count::Register(register) => Ok(register),
            Count::Known(count) => {
                ensure!(
                    count <= ITERATIONS,
                    Unsupported,
                    "a loop runs {count} times; {profile} allows {ITERATIONS}"
                );
                self.registers.constants.counter(count, self.limits)
            }
        }
    }

    pub(super) fn open_loop(&mut self, opener: Value, inst: &Inst) -> Result<()> {
        let function = self.function;
        let Limits { profile, loops: most, .. } = *self.limits;
        ensure!(most > 0, Unsupported, "{profile} has no loops");
        let depth = self.open.iter().filter(|open| matches!(open, Open::Loop(_))).count();
        ensure!(depth < most, Unsupported, "{profile} nests loops only {most} deep");
        self.selector.declare_results(function, opener);
        self.selector.declare_results(function, inst.partner());
        let header = header(function, opener);
        let count = match &header {
            Some(header) if self.has_results_at_hand(opener, header) => self.count(opener, header),
            _ => None,
        };
        let has_counter = match count {
            Some(Count::Register(register)) => self.find_loop_counter(opener, register),
            _ => false,
        };
        let register = self.control_register(opener, count)?;
        let mut pairs = self.pairs(opener, function.operands(inst));
        let mut shadows = Pairs::new();
        if let Some(header) = &header {
            let copies = count.is_some().then_some((&mut pairs, &mut shadows));
            self.share_merges(opener, header, copies);
        }
        // A lane that has become `aL` is not written.
        pairs.retain(|(param, _)| param.cell().is_some());
        self.selector.assign(&mut pairs);
        let [counter, control] =
            [(File::LoopCounter, 0), (File::Integer, register)].map(|(file, number)| {
                Source::whole(Vector::register(self.register(file, number), 0, 4))
            });
        let kind = if count.is_some() { Kind::CountedLoop } else { Kind::Loop };
        if has_counter {
            self.selector.push(Instruction::new(Opcode::Loop, kind), &[counter, control]);
        } else {
            self.selector.push(Instruction::new(Opcode::Rep, kind), &[control]);
        }
        let count_test = match header {
            Some(header) if count.is_some() => header.test,
            _ => Value::NONE,
        };
        self.open.push(Open::Loop(Loop {
            closer: if has_counter { Opcode::EndLoop } else { Opcode::EndRep },
            count_test,
            shadows: shadows.into_vec(),
        }));
        self.selector.open_arm();
        Ok(())
    }

    /// A loop that runs out makes no copies, so each merge has to hold its value all along: it is
    /// the parameter itself. `counted` takes the copies for the other merges, before the loop and
    /// at its end.
    fn share_merges(
        &mut self,
        opener: Value,
        header: &Header,
        mut counted: Option<(&mut Pairs, &mut Pairs)>,
    ) {
        let function = self.function;
        let mut shared = Vec::new();
        for (merge, &result) in function.results(function[opener].partner()).zip(header.results) {
            let mut terms = self.selector.vector(merge).to_vec();
            for (at, own) in terms.iter_mut().enumerate() {
                let lane = function.lane(result, at);
                let inst = &function[lane.value()];
                let term = match inst.op {
                    Op::Const => self.constant(inst),
                    _ if lane.value() > opener && inst.op != Op::Param => continue,
                    _ => self.term(lane),
                };
                let is_param = inst.op == Op::Param && lane.value() > opener;
                if is_param && term.cell().is_some() && !shared.contains(&term) {
                    shared.push(term);
                    *own = term;
                } else if let Some((entry, shadows)) = &mut counted {
                    let first = if is_param { handed_to(entry, term) } else { None };
                    entry.push((*own, first.unwrap_or_else(|| self.plain(term.into())[0])));
                    if is_param {
                        shadows.push((*own, term));
                    }
                }
            }
            self.selector.define(merge, &terms);
        }
    }

    pub(super) fn close_iteration(&mut self, inst: &Inst) {
        let mut pairs = self.pairs(inst.partner(), self.function.operands(inst));
        if let Some(Open::Loop(Loop { shadows, .. })) = self.open.last() {
            let next = |&(shadow, param): &(Term, Term)| Some((shadow, handed_to(&pairs, param)?));
            let copies: Pairs = shadows.iter().filter_map(next).collect();
            pairs.extend(copies);
        }
        pairs.retain(|(param, _)| param.cell().is_some());
        self.selector.assign(&mut pairs);
    }
}
