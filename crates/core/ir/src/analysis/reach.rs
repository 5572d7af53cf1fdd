//! Which lanes of which instructions can reach a result: through data, memory and control flow.

use crate::{Effect, Flags, Function, Inst, Op, Shape, Type, Value};
use dxshift_interface::lanes_of;
use std::collections::BTreeMap;

/// Something that many instructions can change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    /// Where a construct goes on, and with which values.
    Construct(Value),
    /// Whether the function goes on.
    Running,
    /// Which pixels are helpers.
    Discarded,
    Object(usize),
    Resource(u32),
}

/// What the instructions of one function depend on.
pub struct Dependences<'a> {
    function: &'a Function,
    /// The construct around each instruction; for a `Param` or `Merge`, the one that it belongs to.
    parents: Vec<Value>,
    changers: BTreeMap<State, Vec<Value>>,
}

struct Search<'a> {
    graph: &'a Dependences<'a>,
    lanes: Vec<u8>,
    states: BTreeMap<State, u8>,
    /// Values with the lanes that are new.
    pending: Vec<(Value, u8)>,
}

fn all_lanes(ty: Type) -> u8 {
    if ty == Type::VOID { 15 } else { (1 << ty.lanes()) - 1 }
}

/// The memory that an instruction reads or writes, if that can change.
fn memory(function: &Function, inst: &Inst) -> Option<State> {
    use Op::*;
    match inst.op {
        Load | Store | Atomic | RayStart | RayProceed | RayAbort | RayCommit | RayRead => {
            Some(State::Object(inst.object()))
        }
        op if op.shape() == Shape::Resource && inst.flags().contains(Flags::MUTABLE) => {
            Some(State::Resource(function[function.operands(inst)[0]].imm))
        }
        _ => None,
    }
}

impl<'a> Dependences<'a> {
    /// Looks at a function once, for any number of questions.
    pub fn of(function: &'a Function) -> Self {
        let (mut parents, mut changers) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let (mut open, mut closed) = (Vec::new(), Value::NONE);
        for (value, inst) in function.iter() {
            if inst.op == Op::End {
                closed = open.pop().unwrap_or_default();
            }
            parents.push(match inst.op {
                Op::Merge => closed,
                _ if inst.is_constant() => Value::NONE,
                _ => open.last().copied().unwrap_or_default(),
            });
            open.extend(inst.op.opens().then_some(value));
            let changed = match inst.op {
                Op::Exit | Op::Continue => Some(State::Construct(inst.partner())),
                Op::Return => Some(State::Running),
                Op::Discard => Some(State::Discarded),
                _ => memory(function, inst).filter(|_| inst.effect() == Effect::Write),
            };
            changed.into_iter().for_each(|state| changers.entry(state).or_default().push(value));
        }
        Self { function, parents, changers }
    }

    /// For each instruction, its lanes that can reach the lanes of `results`. Those of a store are
    /// the lanes of the stored value, and anything else without a result has all or none.
    pub fn reaching(&self, results: impl IntoIterator<Item = (Value, u8)>) -> Vec<u8> {
        let lanes = vec![0; self.parents.len()];
        let mut search =
            Search { graph: self, lanes, states: BTreeMap::new(), pending: Vec::new() };
        results.into_iter().for_each(|(value, lanes)| search.mark(value, lanes));
        search.mark_changers(State::Running, 15);
        while let Some((value, lanes)) = search.pending.pop() {
            search.follow(value, lanes);
        }
        search.lanes
    }

    fn changers(&self, state: State) -> &[Value] {
        self.changers.get(&state).map_or(&[], Vec::as_slice)
    }
}

impl Search<'_> {
    fn mark(&mut self, value: Value, lanes: u8) {
        let (function, inst) = (self.graph.function, &self.graph.function[value]);
        let ty = match inst.op {
            Op::StoreVarying => function[inst.args[0]].ty,
            Op::Store => function[inst.args[1]].ty,
            _ => inst.ty,
        };
        let new = lanes & all_lanes(ty) & !self.lanes[value.index()];
        if new != 0 && value.is_some() {
            self.lanes[value.index()] |= new;
            self.pending.push((value, new));
        }
    }

    fn mark_changers(&mut self, state: State, lanes: u8) {
        let known = self.states.entry(state).or_default();
        let (new, graph) = (lanes & !*known, self.graph);
        *known |= new;
        for &changer in if new == 0 { &[] } else { graph.changers(state) } {
            let inst = &graph.function[changer];
            self.mark(changer, if inst.op == Op::Store { new >> inst.first_lane() } else { 15 });
        }
    }

    fn follow(&mut self, value: Value, lanes: u8) {
        let (function, parent) = (self.graph.function, self.graph.parents[value.index()]);
        let (inst, operands) = (&function[value], function.operands(&function[value]));
        self.mark(parent, 15);
        match inst.op {
            Op::Compose => {
                lanes_of(lanes)
                    .map(|at| inst.composed(at))
                    .for_each(|it| self.mark(it.value(), 1 << it.index()));
            }
            Op::Param | Op::Merge => self.follow_edges(value, parent, lanes),
            Op::Exit | Op::Continue => {}
            op if op.opens() => {
                self.mark_changers(State::Construct(value), 15);
                operands
                    .iter()
                    .filter(|_| op != Op::Loop)
                    .for_each(|&condition| self.mark(condition, 15));
            }
            op => {
                let keeps_lanes = op.is_lanewise()
                    || matches!(op, Op::DerivativeX | Op::DerivativeY)
                    || op == Op::Bitcast && function[operands[0]].ty.lanes() == inst.ty.lanes();
                for (position, &operand) in operands.iter().enumerate() {
                    let is_stored =
                        matches!((op, position), (Op::StoreVarying, 0) | (Op::Store, 1));
                    self.mark(operand, if keeps_lanes || is_stored { lanes } else { 15 });
                }
                if let Some(state) = memory(function, inst).filter(|_| inst.ty != Type::VOID) {
                    self.mark_changers(state, if op == Op::Load { lanes } else { 15 });
                }
                if op.effect() == Effect::Convergent {
                    self.mark_changers(State::Discarded, 15);
                }
            }
        }
    }

    fn follow_edges(&mut self, result: Value, opener: Value, lanes: u8) {
        let (graph, function) = (self.graph, self.graph.function);
        let is_param = function[result].op == Op::Param;
        let (receiver, jump) =
            if is_param { (opener, Op::Continue) } else { (function[opener].partner(), Op::Exit) };
        let jumps =
            graph.changers(State::Construct(opener)).iter().filter(|&&it| function[it].op == jump);
        for &edge in jumps.chain(is_param.then_some(&opener)) {
            self.mark(
                function.operands(&function[edge])[result.index() - receiver.index() - 1],
                lanes,
            );
        }
    }
}
