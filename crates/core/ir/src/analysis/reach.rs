//! Which lanes of which instructions can reach a result: through data, memory and control flow.

use crate::{Effect, Flags, Function, Inst, Op, Type, Value};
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
    Resource(usize),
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

/// The mask for all of a value, whatever its lanes.
const WHOLE: u8 = 0b1111;

fn all_lanes(ty: Type) -> u8 {
    if ty == Type::VOID { WHOLE } else { (1 << ty.lanes()) - 1 }
}

/// The memory that an instruction reads or writes, if that can change.
fn memory(function: &Function, inst: &Inst) -> Option<State> {
    match inst.op {
        Op::Load | Op::Store | Op::Atomic => Some(State::Object(inst.object())),
        op if op.is_ray_query() => Some(State::Object(inst.object())),
        op if op.accesses_resource() && inst.flags().contains(Flags::MUTABLE) => {
            Some(State::Resource(function.resource_of(inst)))
        }
        _ => None,
    }
}

impl<'a> Dependences<'a> {
    /// Looks at a function once, for any number of questions.
    pub fn of(function: &'a Function) -> Self {
        let mut parents = Vec::new();
        let mut changers = BTreeMap::<_, Vec<_>>::new();
        let mut open = Vec::new();
        let mut closed = Value::NONE;
        for (value, inst) in function.iter() {
            if inst.op == Op::End {
                closed = open.pop().unwrap_or_default();
            }
            parents.push(match inst.op {
                Op::Merge => closed,
                _ if inst.is_constant() => Value::NONE,
                _ => open.last().copied().unwrap_or_default(),
            });
            if inst.op.opens() {
                open.push(value);
            }
            let changed = match inst.op {
                Op::Exit | Op::Continue => Some(State::Construct(inst.partner())),
                Op::Return => Some(State::Running),
                Op::Discard => Some(State::Discarded),
                _ if inst.effect() == Effect::Write => memory(function, inst),
                _ => None,
            };
            if let Some(state) = changed {
                changers.entry(state).or_default().push(value);
            }
        }
        Self { function, parents, changers }
    }

    /// For each instruction, its lanes that can reach the lanes of `results`. Those of a store are
    /// the lanes of the stored value, and anything else without a result has all or none.
    pub fn reaching(&self, results: impl IntoIterator<Item = (Value, u8)>) -> Vec<u8> {
        let lanes = vec![0; self.parents.len()];
        let mut search =
            Search { graph: self, lanes, states: BTreeMap::new(), pending: Vec::new() };
        for (value, lanes) in results {
            search.mark(value, lanes);
        }
        search.mark_changers(State::Running, WHOLE);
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
        let function = self.graph.function;
        let inst = &self.graph.function[value];
        let ty = match inst.op {
            Op::StoreVarying => function[inst.as_store_varying().value].ty,
            Op::Store => function[inst.as_object_access().value].ty,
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
        let new = lanes & !*known;
        let graph = self.graph;
        *known |= new;
        for &changer in if new == 0 { &[] } else { graph.changers(state) } {
            let inst = &graph.function[changer];
            self.mark(changer, if inst.op == Op::Store { new >> inst.first_lane() } else { WHOLE });
        }
    }

    fn follow(&mut self, value: Value, lanes: u8) {
        let function = self.graph.function;
        let parent = self.graph.parents[value.index()];
        let inst = &function[value];
        let operands = function.operands(&function[value]);
        self.mark(parent, WHOLE);
        match inst.op {
            Op::Compose => {
                for it in lanes_of(lanes).map(|at| inst.composed(at)) {
                    self.mark(it.value(), 1 << it.index());
                }
            }
            Op::Param | Op::Merge => self.follow_edges(value, parent, lanes),
            Op::Exit | Op::Continue => {}
            op if op.opens() => {
                self.mark_changers(State::Construct(value), WHOLE);
                // The operands of a loop count only for the `Param`s that are reached.
                if op != Op::Loop
                    && let Some(&condition) = operands.first()
                {
                    self.mark(condition, WHOLE);
                }
            }
            op => {
                let keeps_lanes = op.is_lanewise()
                    || matches!(op, Op::DerivativeX | Op::DerivativeY)
                    || op == Op::Bitcast && function[operands[0]].ty.lanes() == inst.ty.lanes();
                for (position, &operand) in operands.iter().enumerate() {
                    let is_stored =
                        matches!((op, position), (Op::StoreVarying, 0) | (Op::Store, 1));
                    self.mark(operand, if keeps_lanes || is_stored { lanes } else { WHOLE });
                }
                if inst.ty != Type::VOID
                    && let Some(state) = memory(function, inst)
                {
                    self.mark_changers(state, if op == Op::Load { lanes } else { WHOLE });
                }
                // A discard changes which lanes take part.
                if op.effect() == Effect::Convergent {
                    self.mark_changers(State::Discarded, WHOLE);
                }
            }
        }
    }

    fn follow_edges(&mut self, result: Value, opener: Value, lanes: u8) {
        let graph = self.graph;
        let function = self.graph.function;
        let is_param = function[result].op == Op::Param;
        let receiver = if is_param { opener } else { function[opener].partner() };
        let position = result.index() - receiver.index() - 1;
        let jump = if is_param { Op::Continue } else { Op::Exit };
        for &edge in graph.changers(State::Construct(opener)) {
            if function[edge].op == jump {
                self.mark(function.operands(&function[edge])[position], lanes);
            }
        }
        // A `Param` also takes its first value from the loop itself.
        if is_param {
            self.mark(function.operands(&function[opener])[position], lanes);
        }
    }
}
