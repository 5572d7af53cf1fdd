//! Which values may differ between invocations, and which code only some of them run.
//!
//! As in section 15.2 of the WGSL specification, this is reachability in a graph whose edges go
//! from what differs to what depends on it. Its nodes are the values and the points of control
//! flow. Languages disagree on what differs and on where invocations meet again, so the caller
//! says both.

use crate::{Function, Inst, Op, Value};

/// How the result of one instruction may differ between invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Varies {
    /// It counts as the same in all.
    Never,
    /// The lanes in this mask differ, whatever the operands.
    InLanes(u8),
    /// All of it differs if any lane of an operand does. A `Param` or `Merge` also differs if the
    /// way to it does.
    WithOperands,
    /// A lane differs if the lanes that it is computed from do.
    LaneByLane,
}

impl Varies {
    /// All of it differs.
    pub const ALWAYS: Self = Self::InLanes(ALL_LANES);
}

/// Where invocations that have gone different ways run together again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejoin {
    /// At the target of each jump, the start of a loop included. This is what Direct3D promises.
    AtTarget,
    /// Only after a construct that no jump can leave for an outer one. This is WGSL's rule.
    AfterClosedConstruct,
}

/// The result of the analysis for one function.
#[derive(Debug)]
pub struct Uniformity {
    /// For each node, its lanes that may differ.
    differing: Vec<u8>,
    /// For each instruction, the node of the control flow at it.
    flows: Vec<Node>,
}

/// A value, or after those a point of control flow.
type Node = u32;

const ALL_LANES: u8 = 0b1111;

/// Which lanes of its goal an edge makes differ.
#[derive(Clone, Copy)]
enum Lanes {
    All,
    Same,
    One { from: u8, to: u8 },
}

#[derive(Clone, Copy)]
struct Edge {
    from: Node,
    to: Node,
    lanes: Lanes,
}

/// All jumps of one kind to one construct, from within another.
#[derive(Clone, Copy)]
struct Jumps {
    /// The depth of the target, counted from 1; 0 for leaving the function.
    depth: usize,
    repeats: bool,
    /// The control flow at any of them.
    flow: Node,
}

/// A construct whose `End` is still to come.
struct Open {
    opener: Value,
    /// The control flow before it.
    before: Node,
    /// The control flow at the start of each arm.
    inside: Node,
    /// The control flow at the end of any arm.
    ends: Node,
    jumps: Vec<Jumps>,
}

struct Graph<'a, F> {
    function: &'a Function,
    rejoin: Rejoin,
    varies: F,
    edges: Vec<Edge>,
    differing: Vec<u8>,
    open: Vec<Open>,
    /// The control flow at the current instruction.
    flow: Node,
}

impl Uniformity {
    /// Analyzes a function. `varies` is asked about each instruction that has a result.
    pub fn of(
        function: &Function,
        rejoin: Rejoin,
        varies: impl Fn(Value, &Inst) -> Varies,
    ) -> Self {
        let count = function.insts().len();
        let mut graph = Graph {
            function,
            rejoin,
            varies,
            edges: Vec::new(),
            differing: vec![0; count],
            open: Vec::new(),
            flow: 0,
        };
        graph.flow = graph.node(&[]);
        let mut flows = Vec::with_capacity(count);
        for (value, inst) in function.iter() {
            flows.push(graph.flow);
            graph.add(value, inst);
        }
        Self { differing: graph.spread(), flows }
    }

    /// Whether a value is the same in all invocations.
    pub fn is_uniform(&self, value: Value) -> bool {
        self.differing[value.index()] == 0
    }

    /// Whether only some invocations may get to an instruction together.
    pub fn is_divergent(&self, instruction: Value) -> bool {
        self.differing[self.flows[instruction.index()] as usize] != 0
    }
}

impl<F: Fn(Value, &Inst) -> Varies> Graph<'_, F> {
    /// A new point of control flow, which diverges if one of `sources` does.
    fn node(&mut self, sources: &[Node]) -> Node {
        let node = self.differing.len() as Node;
        self.differing.push(0);
        for &source in sources {
            self.connect(source, node);
        }
        node
    }

    fn connect(&mut self, from: Node, to: Node) {
        self.edges.push(Edge { from, to, lanes: Lanes::All });
    }

    fn add(&mut self, value: Value, inst: &Inst) {
        match inst.op {
            Op::If | Op::Switch | Op::Block | Op::Loop => self.open(value, inst),
            Op::Else | Op::Case => {
                if let Some(innermost) = self.open.last() {
                    self.flow = innermost.inside;
                }
            }
            Op::End => self.close(),
            Op::Exit | Op::Continue | Op::Return | Op::Unreachable => self.jump(inst),
            _ if inst.is_constant() || inst.ty == crate::Type::VOID => {}
            _ => self.compute(value, inst),
        }
    }

    fn compute(&mut self, value: Value, inst: &Inst) {
        let varies = (self.varies)(value, inst);
        match varies {
            Varies::Never => return,
            Varies::InLanes(mask) => {
                self.differing[value.index()] = mask;
                return;
            }
            Varies::WithOperands | Varies::LaneByLane => {}
        }
        for (position, operand) in self.function.operands(inst).iter().enumerate() {
            let lanes = match inst.op {
                _ if varies == Varies::WithOperands => Lanes::All,
                Op::Compose => {
                    Lanes::One { from: inst.composed(position).index() as u8, to: position as u8 }
                }
                op if op.is_lanewise() => Lanes::Same,
                _ => Lanes::All,
            };
            if operand.is_some() {
                self.edges.push(Edge { from: operand.0, to: value.0, lanes });
            }
        }
    }

    /// Connects the operands of `sender` with the `Param`s or `Merge`s after `receiver`.
    fn hand_over(&mut self, sender: &Inst, receiver: Value) {
        let function = self.function;
        for (result, operand) in function.results(receiver).zip(function.operands(sender)) {
            if (self.varies)(result, &function[result]) != Varies::Never {
                self.connect(operand.0, result.0);
                self.connect(self.flow, result.0);
            }
        }
    }

    fn open(&mut self, opener: Value, inst: &Inst) {
        let inside = self.node(&[self.flow]);
        if inst.op == Op::Loop {
            self.hand_over(inst, opener);
        } else if let Some(condition) = self.function.operands(inst).first() {
            self.connect(condition.0, inside);
        }
        let ends = self.node(&[]);
        self.open.push(Open { opener, before: self.flow, inside, ends, jumps: Vec::new() });
        self.flow = inside;
    }

    fn jump(&mut self, inst: &Inst) {
        let mut depth = 0;
        if matches!(inst.op, Op::Exit | Op::Continue) {
            let opener = inst.partner();
            depth = self.open.partition_point(|open| open.opener <= opener);
            let receiver =
                if inst.op == Op::Exit { self.function[opener].partner() } else { opener };
            self.hand_over(inst, receiver);
        }
        if let Some(innermost) = self.open.last() {
            self.connect(self.flow, innermost.ends);
        }
        self.note(Jumps { depth, repeats: inst.op == Op::Continue, flow: self.flow });
    }

    /// Adds jumps to those of the innermost construct.
    fn note(&mut self, jumps: Jumps) {
        let Some(innermost) = self.open.len().checked_sub(1) else { return };
        let has_same_goal =
            |known: &&Jumps| (known.depth, known.repeats) == (jumps.depth, jumps.repeats);
        match self.open[innermost].jumps.iter().find(has_same_goal) {
            Some(known) => self.connect(jumps.flow, known.flow),
            None => {
                let flow = self.node(&[jumps.flow]);
                self.open[innermost].jumps.push(Jumps { flow, ..jumps });
            }
        }
    }

    fn close(&mut self) {
        let depth = self.open.len();
        let Some(closed) = self.open.pop() else { return };
        let is_loop = self.function[closed.opener].op == Op::Loop;
        self.flow = self.node(&[closed.before]);
        for jumps in closed.jumps {
            let goes_past = jumps.depth < depth;
            let starts_next_round = jumps.repeats && !goes_past;
            let splits_next_round = match self.rejoin {
                // Those that leave a loop miss its next round.
                Rejoin::AtTarget => !starts_next_round,
                Rejoin::AfterClosedConstruct => starts_next_round,
            };
            if is_loop && splits_next_round {
                self.connect(jumps.flow, closed.inside);
            }
            if !goes_past {
                continue;
            }
            match self.rejoin {
                Rejoin::AtTarget => self.connect(jumps.flow, self.flow),
                Rejoin::AfterClosedConstruct => {
                    self.connect(closed.inside, self.flow);
                    self.connect(closed.ends, self.flow);
                }
            }
            self.note(jumps);
        }
    }

    /// Follows the edges from all that differs. A node comes up at most once for each lane.
    fn spread(self) -> Vec<u8> {
        let Self { mut edges, mut differing, .. } = self;
        edges.sort_unstable_by_key(|edge| edge.from);
        let nodes = 0..differing.len() as Node;
        let mut pending: Vec<Node> = nodes.filter(|&node| differing[node as usize] != 0).collect();
        while let Some(node) = pending.pop() {
            let first = edges.partition_point(|edge| edge.from < node);
            for edge in edges[first..].iter().take_while(|edge| edge.from == node) {
                let own = differing[node as usize];
                let lanes = match edge.lanes {
                    Lanes::All => ALL_LANES,
                    Lanes::Same => own,
                    Lanes::One { from, to } => (own >> from & 1) << to,
                };
                let goal = &mut differing[edge.to as usize];
                if lanes & !*goal != 0 {
                    *goal |= lanes;
                    pending.push(edge.to);
                }
            }
        }
        differing
    }
}
