//! Loops, and when they are unrolled.

use super::Lower;

use super::place::{Place, Root};
use super::range::Ranges;
use super::statement::Tail;
use crate::fault::{At, Result, fail, fault, require};
use crate::syntax::Operator;
use crate::tree::{
    Event, ExpressionId, FunctionId, List, Loop, LoopId, Node, Storage, Unrolling, VariableId,
};
use crate::types::Base;
use dxshift_interface::{Stage, Variant, limits};
use dxshift_ir::{Hint, Label, Op, Value, Variable};

/// FXC gives up on a loop after this many iterations, unless `[unroll]` states more.
const ITERATIONS: u32 = 1024;
/// The most that an `i` register counts.
const LEGACY_ITERATIONS: u32 = 255;
/// Up to this many tokens in all its iterations, a loop is as short unrolled as rolled.
const SMALL_LOOP: u32 = 72;

/// With more tokens in all its iterations, a loop in Direct3D 9 is not unrolled for a gradient.
const LONG_LOOP: u32 = 1024;

/// A loop around the current code that is not unrolled.
pub(super) struct Rolled {
    id: LoopId,
    /// Its most iterations, if those are known.
    pub most: Option<u32>,
    /// Whether constants gave that number, and not the range of a computed limit.
    is_counted: bool,
    /// Whether an `i` register counts it.
    is_in_register: bool,
}

/// Where `break` and `continue` go.
#[derive(Clone, Copy)]
pub(super) struct Jumps {
    pub exit: Label,
    pub next: Option<Next>,
}

#[derive(Clone, Copy)]
pub(super) enum Next {
    /// The end of one unrolled iteration.
    Block(Label),
    /// The loop's step and test, which each `continue` has a copy of.
    Loop(LoopId),
}

impl Lower<'_> {
    /// The variables that some code writes, and the statics that its calls write.
    pub(super) fn written(&mut self, events: List) -> Result<Vec<VariableId>> {
        let mut written = Vec::new();
        for &event in &self.program.events[events.range()] {
            match event {
                Event::Write(variable) => written.push(variable),
                Event::Call(function) => written.extend_from_slice(self.written_statics(function)?),
            }
        }
        self.spend(events.range().len() + written.len())?;
        written.sort_unstable();
        written.dedup();
        Ok(written)
    }

    fn written_statics(&mut self, id: FunctionId) -> Result<&[VariableId]> {
        if !self.t.written_statics.contains_key(&id) {
            self.t.written_statics.insert(id, Vec::new());
            let mut written = self.nested(|lower| lower.written(lower.program[id].events))?;
            // Any class may stand behind the method of an interface.
            if self.program[id].body.is_none() {
                written.extend(
                    self.program.writable.iter().filter(|&&global| self.program[global].is_written),
                );
            }
            written.retain(|&variable| {
                matches!(
                    self.program[variable].storage,
                    Storage::Static | Storage::Uniform | Storage::Shared
                )
            });
            self.t.written_statics.insert(id, written);
        }
        Ok(&self.t.written_statics[&id])
    }

    /// The builder's variables behind those of the source.
    pub(super) fn lanes_of(&self, variables: &[VariableId]) -> Vec<Variable> {
        let lanes = |&id: &VariableId| match self.t.places[id.0 as usize] {
            Some(place @ Place { root: Root::Variables(first), .. }) => Some(
                place
                    .positions(self.types.components(place.ty))
                    .map(move |position| first.offset(position)),
            ),
            _ => None,
        };
        variables.iter().filter_map(lanes).flatten().collect()
    }

    /// Whether an expression is plain arithmetic that writes only variables, and reads none of
    /// `changing`.
    fn is_predictable(
        &self,
        id: ExpressionId,
        changing: &[VariableId],
        budget: &mut usize,
    ) -> bool {
        *budget = budget.saturating_sub(1);
        let is_open = *budget > 0;
        let mut holds = |operand| is_open && self.is_predictable(operand, changing, budget);
        match self.program[id].node {
            _ if self.program[id].is_constant => true,
            Node::Variable(variable) => {
                let root = self.t.places[variable.0 as usize].map(|place| place.root);
                changing.binary_search(&variable).is_err()
                    && (self.is_fixed(variable)
                        || matches!(
                            root,
                            Some(Root::Variables(_) | Root::Values(_) | Root::Constants(_))
                        ))
            }
            Node::Convert(a)
            | Node::Negate(a)
            | Node::Not(a)
            | Node::Swizzle(a, _)
            | Node::Field(a, _) => holds(a),
            Node::Binary(_, a, b)
            | Node::Assign(a, b)
            | Node::Sequence(a, b)
            | Node::Update { target: a, value: b, .. } => holds(a) && holds(b),
            _ => false,
        }
    }

    /// The iterations that the header allows, if constants decide them and they are at most `most`.
    fn count_iterations(&mut self, repetition: &Loop, most: u32) -> Result<Option<u32>> {
        let (Some(condition), true) = (repetition.condition, repetition.tests_first) else {
            return Ok(None);
        };
        let changing = self.written(repetition.body_events)?;
        if !repetition
            .step
            .into_iter()
            .chain([condition])
            .all(|part| self.is_predictable(part, &changing, &mut 32))
        {
            return Ok(None);
        }
        let counters =
            self.written(List { end: repetition.body_events.start, ..repetition.events })?;
        let saved: Vec<_> =
            self.lanes_of(&counters).into_iter().map(|lane| (lane, self.b.get(lane))).collect();
        let mut count = 0;
        let counted = loop {
            let test = self.value(condition)?;
            match self.b.code().splat_bits(test) {
                Some(0) => break Some(count),
                Some(_) if count < most => count += 1,
                _ => break None,
            }
            repetition.step.map(|step| self.expression(step)).transpose()?;
        };
        for (variable, lane) in saved {
            self.b.set(variable, lane);
        }
        Ok(counted)
    }

    /// Asks for another attempt with the loops around this code unrolled, if any can be.
    /// Unless that `is_needed`, only loops whose iterations have a known limit count.
    pub(super) fn unroll_enclosing(&mut self, is_needed: bool) -> bool {
        let open =
            || self.rolled.iter().filter(|it| self.program[it.id].unrolling != Unrolling::Never);
        let limited: Vec<_> = open().filter(|it| it.most.is_some()).collect();
        if is_needed && (limited.is_empty() || !self.is_legacy()) {
            let innermost = open().next_back().map(|it| it.id);
            self.t.marks.unrolled.extend(innermost);
            return innermost.is_some();
        }
        for rolled in &limited {
            if rolled.is_counted { &mut self.t.marks.counted } else { &mut self.t.marks.unrolled }
                .insert(rolled.id);
        }
        !limited.is_empty()
    }

    /// Asks for the loops around a gradient in Direct3D 9 to be unrolled, unless all are long, and
    /// all pixels make their rounds together.
    pub(super) fn unroll_for_gradient(&mut self) {
        let may_stay = |rolled: &Rolled| {
            let repetition = &self.program[rolled.id];
            let tokens = rolled.most.unwrap_or(0).saturating_mul(repetition.tokens);
            rolled.is_counted && tokens > LONG_LOOP && self.only_counts(repetition)
        };
        if self.model() < 30 || !self.rolled.iter().all(may_stay) {
            self.unroll_enclosing(false);
        }
        // Unrolling may find an end that the header does not show.
        for rolled in &self.rolled {
            let is_open = self.program[rolled.id].unrolling == Unrolling::Open;
            if is_open && rolled.most.is_none() && !rolled.is_in_register {
                self.t.marks.tried.insert(rolled.id);
            }
        }
    }

    /// Whether a loop ends only when a counter with a constant step meets a constant, so that it
    /// becomes a `rep` without a `break`.
    fn only_counts(&self, repetition: &Loop) -> bool {
        let node = |id: Option<ExpressionId>| id.map(|id| self.program[id].node);
        let (
            Some(Node::Binary(comparison, left, limit)),
            Some(Node::Update { operator, target, value, .. }),
        ) = (node(repetition.condition), node(repetition.step))
        else {
            return false;
        };
        use Operator::*;
        !repetition.has_jumps
            && matches!(comparison, Less | LessEqual | Greater | GreaterEqual)
            && matches!(operator, Add | Subtract)
            && self.program[limit].is_constant
            && self.program[value].is_constant
            && self.program[value].ty == self.program[target].ty
            && matches!([left, target].map(|it| self.program[it].node), [Node::Variable(a), Node::Variable(b)] if a == b)
    }

    #[inline(never)]
    pub(super) fn repeat(&mut self, id: LoopId, at: At) -> Result<()> {
        let repetition = &self.program[id];
        let has_no_loops = self.model() < 20
            || self.profile.variant != Variant::Software
                && self.profile.stage == Stage::Pixel
                && (self.model() == 20
                    || matches!(self.profile.variant, Variant::B | Variant::Level9(0 | 1)));
        match repetition.unrolling {
            Unrolling::Always(most) => return self.unroll(id, most, at),
            _ if has_no_loops || self.is_folding() || self.t.marks.unrolled.contains(&id) => {
                return self.unroll(id, None, at);
            }
            _ if self.t.marks.tried.contains(&id) && !self.t.marks.endless.contains(&id) => {
                let outcome = self.unroll(id, None, at);
                if outcome.is_err() {
                    self.t.marks.endless.insert(id);
                }
                return outcome;
            }
            Unrolling::Open if self.t.marks.varying.contains(&id) => {
                self.warn(fault!(at, UnrolledForGradient, "gradient instruction used in a loop with varying iteration, attempting to unroll the loop"));
                return self.unroll(id, None, at);
            }
            Unrolling::Never if self.t.marks.varying.contains(&id) => {
                self.warn(fault!(at, VaryingGradient, "gradient instruction used in a loop with varying iteration; partial derivatives may have undefined value"));
            }
            _ => {}
        }
        let unrolls_any = self.options.avoid_flow_control || self.model() < 30;
        let count = self.count_iterations(
            repetition,
            if self.is_legacy() || unrolls_any { ITERATIONS } else { 4 },
        )?;
        let is_small = |count: u32| {
            let is_short =
                count * repetition.tokens <= SMALL_LOOP && !self.options.prefer_flow_control;
            count <= 1 || unrolls_any || is_short
        };
        let is_too_long = |count: u32| self.is_legacy() && count > LEGACY_ITERATIONS;
        let is_chosen =
            |count| is_small(count) || is_too_long(count) || self.t.marks.counted.contains(&id);
        if repetition.unrolling == Unrolling::Open
            && let Some(count) = count
            && is_chosen(count)
        {
            if count <= 1 && !unrolls_any {
                self.warn(fault!(
                    at,
                    ShortLoop,
                    "loop only executes for {count} iteration(s), forcing loop to unroll"
                ));
            }
            return self.unroll(id, None, at);
        }
        let in_register = if self.is_legacy() { self.count_in_register(repetition)? } else { None };
        // Such a profile cannot leave a loop on a computed condition.
        if self.model() == 20 && repetition.unrolling == Unrolling::Open && in_register.is_none() {
            return self.unroll(id, None, at);
        }
        self.locate(at, Base::Int);
        self.t.loops.push((self.b.origin, id));
        self.frame.rolled_loops += 1;
        self.rolled.push(Rolled {
            id,
            most: count,
            is_counted: count.is_some(),
            is_in_register: in_register.is_some(),
        });
        let escapes = self.frame.escapes;
        let was_reachable = self.b.is_reachable();
        self.roll(id, in_register)?;
        let ends = self.b.is_reachable() || self.frame.escapes != escapes;
        require!(
            ends || !was_reachable,
            at,
            EndlessLoop,
            "infinite loop detected: the loop never exits"
        );
        self.rolled.pop();
        Ok(())
    }

    /// Leaves the loop unless the condition holds.
    fn test(&mut self, condition: Option<ExpressionId>, exit: Label) -> Result<()> {
        let Some(condition) = condition else { return Ok(()) };
        let outer = std::mem::replace(&mut self.frame.is_in_loop_test, true);
        let holds = self.value(condition)?;
        self.frame.is_in_loop_test = outer;
        if Ranges::of(self.b).always_holds(holds) {
            return Ok(());
        }
        if self.is_legacy()
            && let Some(Rolled { most: most @ None, .. }) = self.rolled.last_mut()
        {
            let limit = Ranges::of(self.b).computed_limit(holds);
            *most = limit.filter(|&limit| limit <= ITERATIONS.into()).map(|limit| limit as u32);
        }
        let ends = self.b.unary(Op::Not, holds);
        self.exit_if(ends, exit);
        Ok(())
    }

    fn exit_if(&mut self, ends: Value, exit: Label) {
        self.b.begin_if(ends);
        self.b.exit(exit);
        self.b.end();
    }

    /// `in_register` has the counter, and the `i` register that it is compared with.
    fn roll(&mut self, id: LoopId, in_register: Option<(ExpressionId, Value)>) -> Result<()> {
        let repetition = &self.program[id];
        let mut written = self.written(repetition.events)?;
        // What the loop itself declares may still have the place of an earlier call.
        written.retain(|&variable| {
            !(self.program[variable].storage == Storage::Local
                && self.program[variable].at > repetition.start)
        });

        let exit = self.b.begin_loop(self.lanes_of(&written));
        if repetition.unrolling == Unrolling::Never || self.options.prefer_flow_control {
            self.b.hint(Hint::Keep);
        }
        self.jumps.push(Jumps { exit, next: Some(Next::Loop(id)) });
        self.frame.conditions += 1;
        if let Some((counter, limit)) = in_register {
            let counter = self.value(counter)?;
            let holds = self.operate(Operator::Less, Base::Int, counter, limit)?;
            let ends = self.b.unary(Op::Not, holds);
            self.exit_if(ends, exit);
        } else if repetition.tests_first {
            self.test(repetition.condition, exit)?;
        }
        self.statement(repetition.body, Tail::Iteration)?;
        self.finish_iteration(id, exit)?;
        self.frame.conditions -= 1;
        self.jumps.pop();
        self.b.end();
        Ok(())
    }

    fn finish_iteration(&mut self, id: LoopId, exit: Label) -> Result<()> {
        let repetition = &self.program[id];
        if !self.b.is_reachable() {
            return Ok(());
        }
        repetition.step.map(|step| self.expression(step)).transpose()?;
        self.test(repetition.condition.filter(|_| !repetition.tests_first), exit)
    }

    pub(super) fn next_iteration(&mut self) -> Result<()> {
        match self.jumps.iter().rev().find_map(|jumps| Some((jumps.exit, jumps.next?))) {
            Some((_, Next::Block(iteration))) => self.b.exit(iteration),
            Some((exit, Next::Loop(id))) => {
                self.finish_iteration(id, exit)?;
                self.b.continue_loop(exit);
            }
            None => {}
        }
        Ok(())
    }

    fn unroll(&mut self, id: LoopId, stated: Option<u32>, at: At) -> Result<()> {
        let repetition = &self.program[id];
        let stated = stated.or(self.t.marks.cut_short.get(&id).copied());
        let mut first_overrun = None;
        let exit = self.b.begin_block();
        let conditions = self.frame.conditions;
        let outer = self.frame.open_ended;
        for iteration in 0.. {
            if stated == Some(iteration) {
                break;
            }
            if let Some(condition) =
                repetition.condition.filter(|_| repetition.tests_first || iteration > 0)
            {
                let holds = self.value(condition)?;
                match self.b.code().splat_bits(holds) {
                    Some(0) => break,
                    Some(_) => {}
                    None if Ranges::of(self.b).ends_loop(holds) => break,
                    None => {
                        let ends = self.b.unary(Op::Not, holds);
                        self.exit_if(ends, exit);
                        self.frame.conditions = conditions + 1;
                        self.frame.open_ended = Some((exit, conditions + 1));
                    }
                }
            }
            if iteration == limits::UNROLLED_ITERATIONS {
                fail!(at, Limit, "a loop is unrolled more than {iteration} times");
            } else if iteration == ITERATIONS && stated.is_none() {
                self.t.marks.cut_short.extend(first_overrun.map(|iterations| (id, iterations)));
                fail!(
                    at,
                    CannotUnroll,
                    "unable to unroll loop: it does not appear to end within {ITERATIONS} iterations"
                );
            }
            let next = self.b.begin_block();
            self.jumps.push(Jumps { exit, next: Some(Next::Block(next)) });
            self.frame.has_overrun = false;
            self.statement(repetition.body, Tail::Iteration)?;
            first_overrun = first_overrun.or(self.frame.has_overrun.then_some(iteration));
            self.jumps.pop();
            self.b.end();
            if !self.b.is_reachable() {
                break;
            }
            repetition.step.map(|step| self.expression(step)).transpose()?;
        }
        self.frame.conditions = conditions;
        self.frame.open_ended = outer;
        self.b.end();
        Ok(())
    }
}
