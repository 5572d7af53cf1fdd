//! Loops. Each one runs a number of times that an `i` register holds, unless it is left early.
//!
//! A loop whose first test counts its iterations loses that test. Any other runs up to 255 times,
//! so one of a later model must be known to end before that.

use super::conditions::comparison;
use super::constants::bank_of;
use super::flow::{Open, Pairs};
use super::{Emit, Instruction};
use crate::declarations::Bank;
use crate::{Comparison, File, Opcode};
use dxshift_interface::{Result, bail, ensure};
use dxshift_ir::{Effect, Function, Inst, Lane, Op, Scalar, Value};
use dxshift_registers::{Kind, Source, Term, Vector};

const ITERATIONS: u32 = 255;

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
    let (first, parting, second) = (code.next()?, code.next()?, code.next()?);
    let is_exit = |inst: &Inst, target| inst.op == Op::Exit && inst.partner() == target;
    let (exit, other) = if is_exit(first, opener) { (first, second) } else { (second, first) };
    let fits = parting.op == Op::Else
        && is_exit(exit, opener)
        && is_exit(other, test)
        && function.operands(other).is_empty();
    fits.then(|| Header {
        test,
        leaves_if: is_exit(first, opener),
        results: function.operands(exit),
    })
}

fn induction(function: &Function, opener: Value, lane: Lane) -> Option<Induction> {
    let column = lane
        .value()
        .index()
        .checked_sub(opener.index() + 1)
        .filter(|_| function[lane.value()].op == Op::Param)?;
    let end = function[opener].partner().index();
    let next = function.insts()[..end]
        .iter()
        .rfind(|inst| inst.op != Op::Nop)
        .filter(|inst| inst.op == Op::Continue)?;
    let next = function.lane(*function.operands(next).get(column)?, lane.index());
    let sum = &function[next.value()];
    let [a, b] = matches!(sum.op, Op::IAdd | Op::ISub | Op::FAdd | Op::FSub)
        .then(|| [0, 1].map(|at| function.lane(sum.args[at], next.index())))?;
    let subtracts = matches!(sum.op, Op::ISub | Op::FSub);
    let step = if a == lane { b } else { Some(a).filter(|_| b == lane && !subtracts)? };
    Some(Induction {
        first: function.lane(function.operands(&function[opener])[column], lane.index()),
        step,
        subtracts,
    })
}

fn known(function: &Function, lane: Lane) -> Option<f32> {
    let inst = &function[lane.value()];
    let bits = (inst.op == Op::Const).then(|| inst.bits() as u32)?;
    Some(if inst.ty.scalar() == Scalar::F32 { f32::from_bits(bits) } else { bits as i32 as f32 })
}

/// What a test compares a counter with; and for each value of that, the rounds that pass the test.
fn rounds(
    function: &Function,
    opener: Value,
    header: &Header,
) -> Option<(impl Fn(f32) -> Option<usize>, Lane)> {
    let (test, sides, is_opposite) = comparison(function, function[header.test].args[0])?;
    let (side, (first, step)) =
        (0..2).find_map(|side| Some((side, sequence(function, opener, sides[side])?)))?;
    let leaves_if = header.leaves_if;
    let leaves = move |counter: f32, limit: f32| {
        let (a, b) = if side == 0 { (counter, limit) } else { (limit, counter) };
        let holds = match test {
            Comparison::Less => a < b,
            Comparison::GreaterEqual => a >= b,
            other => (a == b) == (other == Comparison::Equal),
        };
        (holds != is_opposite) == leaves_if
    };
    let count = move |limit: f32| {
        std::iter::successors(Some(first), |at| Some(at + step))
            .take(1 << 16)
            .position(|at| leaves(at, limit))
    };
    Some((count, sides[1 - side]))
}

/// The first value and the step of a counter, or of a counter plus a constant.
fn sequence(function: &Function, opener: Value, lane: Lane) -> Option<(f32, f32)> {
    let sum = &function[lane.value()];
    let (mut counter, mut lead) = (lane, 0.0);
    if matches!(sum.op, Op::IAdd | Op::FAdd) {
        counter = function.lane(sum.args[0], lane.index());
        lead = known(function, function.lane(sum.args[1], lane.index()))?;
    }
    let Induction { first, step, subtracts } = induction(function, opener, counter)?;
    let step = known(function, step)?;
    Some((known(function, first)? + lead, if subtracts { -step } else { step }))
}

/// Whether a test that each round makes is sure to end the loop before the device does.
fn ends_in_time(function: &Function, opener: Value) -> bool {
    let mut at = Value(opener.0 + 1);
    while at < function[opener].partner() {
        let passed = way_out(function, opener, at).and_then(|test| {
            let (count, limit) = rounds(function, opener, &test)?;
            count(known(function, limit)?)
        });
        if passed.is_some_and(|passed| passed < ITERATIONS as usize) {
            return true;
        }
        let last = if function[at].op.opens() { function[at].partner() } else { at };
        at = Value(last.0 + 1);
    }
    false
}

impl Emit<'_> {
    /// The `i` register of which `lane` is the lane `index`.
    fn integer_register(&self, lane: Lane, index: usize) -> Option<u32> {
        let load = &self.function[lane.value()];
        let is_it = load.op == Op::LoadRow && lane.index() == index;
        let bank = is_it.then(|| bank_of(self.module, self.function, load.args[0]))??;
        self.function
            .splat_bits(load.args[1])
            .filter(|_| matches!(bank, Bank::Integer))
            .map(|row| row as u32)
    }

    fn count(&self, opener: Value, header: &Header) -> Option<Count> {
        let (count, limit) = rounds(self.function, opener, header)?;
        if let Some(limit) = known(self.function, limit) {
            return count(limit).map(|count| Count::Known(count as u32));
        }
        let register = self.integer_register(limit, 0)?;
        [0, 1, 255]
            .into_iter()
            .all(|limit: u8| count(limit.into()) == Some(limit.into()))
            .then_some(Count::Register(register))
    }

    /// Makes the lane of a parameter that counts as `aL` does that register. Gives whether there is
    /// one.
    fn find_loop_counter(&mut self, opener: Value, register: u32) -> bool {
        let mut has_counter = false;
        for param in self.function.results(opener) {
            let mut terms = self.s.vector(param).to_vec();
            for (at, term) in terms.iter_mut().enumerate() {
                let is_counter = |it: Induction| {
                    [self.integer_register(it.first, 1), self.integer_register(it.step, 2)]
                        == [Some(register); 2]
                        && !it.subtracts
                };
                if induction(self.function, opener, Lane::new(param, at)).is_some_and(is_counter) {
                    (*term, has_counter) =
                        (Term::new(self.register(File::LoopCounter, 0), 0), true);
                }
            }
            self.s.define(param, &terms);
        }
        has_counter
    }

    pub(super) fn open_loop(&mut self, opener: Value, inst: &Inst) -> Result<()> {
        let (function, profile, most) = (self.function, self.limits.profile, self.limits.loops);
        ensure!(most > 0, Unsupported, "{profile} has no loops");
        let depth = self.open.iter().filter(|open| matches!(open, Open::Loop(_))).count();
        ensure!(depth < most, Unsupported, "{profile} nests loops only {most} deep");
        self.s.declare_results(function, opener);
        self.s.declare_results(function, inst.partner());
        let header = header(function, opener);
        let is_at_hand = |lane: Lane| {
            lane.value() < opener || matches!(function[lane.value()].op, Op::Param | Op::Const)
        };
        let lanes_of = |&value: &Value| {
            (0..function[value].ty.lanes()).map(move |at| function.lane(value, at))
        };
        let count = header
            .as_ref()
            .filter(|it| it.results.iter().flat_map(lanes_of).all(is_at_hand))
            .and_then(|it| self.count(opener, it));
        let has_counter = matches!(count, Some(Count::Register(register)) if self.find_loop_counter(opener, register));
        if count.is_none() && !self.may_cut_loops && !ends_in_time(function, opener) {
            bail!(
                Unsupported,
                "{profile} ends a loop after {ITERATIONS} rounds, and this one may need more; --bounded-loops accepts that"
            );
        }
        let register = match count.unwrap_or(Count::Known(ITERATIONS)) {
            Count::Register(register) => register,
            Count::Known(count) => {
                ensure!(
                    count <= ITERATIONS,
                    Unsupported,
                    "a loop runs {count} times; {profile} allows {ITERATIONS}"
                );
                self.registers.constants.counter(count, self.limits)?
            }
        };
        let mut pairs = self.pairs(opener, function.operands(inst));
        let mut shadows = Pairs::new();
        if let Some(header) = &header {
            self.share_merges(
                opener,
                header,
                count.is_some().then_some((&mut pairs, &mut shadows)),
            );
        }
        pairs.retain(|(param, _)| param.cell().is_some());
        self.s.assign(&mut pairs);
        let [counter, control] =
            [(File::LoopCounter, 0), (File::Integer, register)].map(|(file, number)| {
                Source::whole(Vector::register(self.register(file, number), 0, 4))
            });
        let kind = if count.is_some() { Kind::CountedLoop } else { Kind::Loop };
        match has_counter {
            true => self.s.push(Instruction::new(Opcode::Loop, kind), &[counter, control]),
            false => self.s.push(Instruction::new(Opcode::Rep, kind), &[control]),
        }
        let count_test =
            header.filter(|_| count.is_some()).map_or(Value::NONE, |header| header.test);
        self.open.push(Open::Loop(Loop {
            closer: if has_counter { Opcode::EndLoop } else { Opcode::EndRep },
            count_test,
            shadows: shadows.into_vec(),
        }));
        self.s.open_arm();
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
        let (function, mut shared) = (self.function, Vec::new());
        for (merge, &result) in function.results(function[opener].partner()).zip(header.results) {
            let mut terms = self.s.vector(merge).to_vec();
            for (at, own) in terms.iter_mut().enumerate() {
                let lane = function.lane(result, at);
                let inst = &function[lane.value()];
                let term = match inst.op {
                    Op::Const => self.constant(inst),
                    _ if lane.value() > opener && inst.op != Op::Param => continue,
                    _ => self.s.words(lane.value())[lane.index()],
                };
                let is_param = inst.op == Op::Param && lane.value() > opener;
                if is_param && term.cell().is_some() && !shared.contains(&term) {
                    shared.push(term);
                    *own = term;
                } else if let Some((entry, shadows)) = &mut counted {
                    let first =
                        entry.iter().find(|pair| is_param && pair.0 == term).map(|pair| pair.1);
                    entry.push((*own, first.unwrap_or_else(|| self.plain(term.into())[0])));
                    shadows.extend(is_param.then_some((*own, term)));
                }
            }
            self.s.define(merge, &terms);
        }
    }

    pub(super) fn close_iteration(&mut self, inst: &Inst) {
        let mut pairs = self.pairs(inst.partner(), self.function.operands(inst));
        if let Some(Open::Loop(it)) = self.open.last() {
            let next = |&(shadow, param): &(Term, Term)| {
                Some((shadow, pairs.iter().find(|pair| pair.0 == param)?.1))
            };
            let shadows: Pairs = it.shadows.iter().filter_map(next).collect();
            pairs.extend(shadows);
        }
        pairs.retain(|(param, _)| param.cell().is_some());
        self.s.assign(&mut pairs);
    }
}
