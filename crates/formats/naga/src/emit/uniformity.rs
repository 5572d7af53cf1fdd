//! WGSL's rule that all threads of a group provably reach each barrier together. Browsers check it and naga does not.
//!
//! As in section 15.2 of the WGSL specification, this is reachability in a graph whose edges go from
//! what may differ between threads to what depends on it. Its nodes are values and points of control flow.

use dxshift_interface::{Result, SystemValue, error};
use dxshift_ir::{Effect, Flags, Inst, Module, Op, Shape, Value};

/// The node that stands for everything that differs between threads. No value has its number.
const VARYING: u32 = 0;

struct Open {
    opener: Value,
    /// The control flow before it, and at the start of each arm.
    before: u32,
    inside: u32,
    /// The control flow at all the places that end an arm.
    ends: u32,
    /// The outermost construct that something within jumps to, counted from 1; 0 for a return.
    reach: usize,
}

struct Graph {
    edges: Vec<(u32, u32)>,
    nodes: u32,
}

impl Graph {
    fn node(&mut self, sources: &[u32]) -> u32 {
        self.edges.extend(sources.iter().map(|&source| (source, self.nodes)));
        self.nodes += 1;
        self.nodes - 1
    }

    fn reached(mut self) -> Vec<bool> {
        self.edges.sort_unstable();
        let (mut reached, mut work) = (vec![false; self.nodes as usize], vec![VARYING]);
        while let Some(node) = work.pop() {
            let outgoing =
                self.edges[self.edges.partition_point(|edge| edge.0 < node)..].iter().take_while(|edge| edge.0 == node);
            work.extend(
                outgoing.map(|edge| edge.1).filter(|&next| !std::mem::replace(&mut reached[next as usize], true)),
            );
        }
        reached
    }
}

fn differs(module: &Module, inst: &Inst) -> bool {
    match inst.op {
        Op::LoadVarying => {
            !matches!(module.varying(inst.varying()).system_value, Some(SystemValue::GroupId | SystemValue::GroupCount))
        }
        // A constant table is a private variable.
        Op::Load => true,
        Op::BufferWords | Op::TextureSize if inst.flags.contains(Flags::MUTABLE) => true,
        _ if inst.op.shape() == Shape::Resource => inst.effect() != Effect::ReadOnly,
        _ => !matches!(inst.effect(), Effect::Pure | Effect::Control),
    }
}

pub(super) fn check_barriers(module: &Module) -> Result<()> {
    let function = &module.main;
    if function.insts().iter().all(|inst| inst.op != Op::Barrier) {
        return Ok(());
    }
    let mut graph = Graph { edges: Vec::new(), nodes: function.insts().len() as u32 };
    let (mut flow, mut open, mut barriers) = (graph.node(&[]), Vec::<Open>::new(), Vec::new());
    for (value, inst) in function.iter().filter(|(_, inst)| !inst.is_constant()) {
        let operands = function.operands(inst).iter().filter(|operand| operand.is_some());
        let hand_over = |graph: &mut Graph, after: Value| {
            for (result, operand) in function.results(after).zip(function.operands(inst)) {
                graph.edges.extend([(operand.0, result.0), (flow, result.0)]);
            }
        };
        match inst.op {
            Op::Nop | Op::Param | Op::Merge => {}
            Op::Barrier => barriers.push((flow, inst.origin)),
            Op::If | Op::Switch | Op::Block | Op::Loop => {
                let inside = graph.node(&[flow]);
                if inst.op == Op::Loop {
                    hand_over(&mut graph, value);
                } else {
                    graph.edges.extend(operands.map(|operand| (operand.0, inside)));
                }
                open.push(Open { opener: value, before: flow, inside, ends: graph.node(&[]), reach: usize::MAX });
                flow = inside;
            }
            Op::Else | Op::Case => flow = open.last().map_or(flow, |open| open.inside),
            Op::End => {
                let Some(closed) = open.pop() else { continue };
                // The threads meet again only if none of them can jump past the end.
                let is_escaped = closed.reach <= open.len();
                flow = if is_escaped { graph.node(&[closed.inside, closed.ends]) } else { closed.before };
                open.last_mut().into_iter().for_each(|outer| outer.reach = outer.reach.min(closed.reach));
            }
            Op::Exit | Op::Continue | Op::Return | Op::Unreachable => {
                let jumps = matches!(inst.op, Op::Exit | Op::Continue);
                let target = if jumps { open.partition_point(|open| open.opener <= inst.partner()) } else { 0 };
                match inst.op {
                    Op::Exit => hand_over(&mut graph, function[inst.partner()].partner()),
                    Op::Continue => {
                        hand_over(&mut graph, inst.partner());
                        graph.edges.push((flow, open[target - 1].inside));
                    }
                    _ => {}
                }
                if let Some(innermost) = open.last_mut() {
                    innermost.reach = innermost.reach.min(target);
                    graph.edges.push((flow, innermost.ends));
                }
            }
            _ if differs(module, inst) => graph.edges.push((VARYING, value.0)),
            _ => graph.edges.extend(operands.map(|operand| (operand.0, value.0))),
        }
    }
    let reached = graph.reached();
    barriers.into_iter().find(|&(flow, _)| reached[flow as usize]).map_or(Ok(()), |(_, origin)| {
        Err(error!(Unsupported, "WGSL has no barriers under a condition that may differ between threads")
            .at(origin as usize))
    })
}
