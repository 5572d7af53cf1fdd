//! Constructs become blocks, and merges become `OpPhi`s.

use crate::Emit;
use crate::sections::put;
use dxshift_interface::{Result, ensure};
use dxshift_ir::{Hint, Inst, Op, Value};
use spirv::{LoopControl, Op as Spv, SelectionControl};

/// SPIR-V's limit on the literals of one switch.
const MOST_CASES: usize = 16383;
/// The words of a loop header's `OpPhi`, and the place of its value from the back edge.
const HEADER_PHI_WORDS: usize = 7;
const BACK_VALUE: usize = 5;

/// A jump, and the block that it leaves.
#[derive(Clone, Copy)]
struct Edge {
    block: u32,
    jump: Value,
}

/// An open construct.
#[derive(Default)]
struct Frame {
    merge: u32,
    /// The label of the `Else`, of the next `Case`, or of a loop's continue block. It is 0
    /// for an `If` whose second arm gets no block.
    next: u32,
    /// A loop's header, and where in the code its `OpPhi`s start.
    header: u32,
    phis: usize,
    exits: Vec<Edge>,
    continues: Vec<Edge>,
}

#[derive(Default)]
pub(crate) struct Flow {
    /// The label of the current block.
    pub block: u32,
    /// The open constructs. Closed ones stay beyond `depth` for their allocations.
    frames: Vec<Frame>,
    depth: usize,
    operands: Vec<u32>,
}

impl Flow {
    pub fn reset(&mut self) {
        self.depth = 0;
    }
}

fn selection_control(opener: &Inst) -> u32 {
    let control = match opener.hint() {
        Hint::None => SelectionControl::NONE,
        Hint::Keep => SelectionControl::DONT_FLATTEN,
        Hint::Straighten => SelectionControl::FLATTEN,
    };
    control.bits()
}

fn loop_control(opener: &Inst) -> u32 {
    let control = match opener.hint() {
        Hint::None => LoopControl::NONE,
        Hint::Keep => LoopControl::DONT_UNROLL,
        Hint::Straighten => LoopControl::UNROLL,
    };
    control.bits()
}

impl Emit<'_> {
    pub(crate) fn label(&mut self, label: u32) {
        put!(self.out.code, Spv::Label, label);
        self.flow.block = label;
    }

    /// Runs `body` under a condition that has no construct in the IR.
    pub(crate) fn only_if(&mut self, condition: u32, body: impl FnOnce(&mut Self)) {
        let then = self.out.id();
        let merge = self.out.id();
        put!(self.out.code, Spv::SelectionMerge, merge, 0);
        put!(self.out.code, Spv::BranchConditional, condition, then, merge);
        self.label(then);
        body(self);
        put!(self.out.code, Spv::Branch, merge);
        self.label(merge);
    }

    pub(crate) fn terminate_if(&mut self, condition: u32) {
        self.only_if(condition, |emit| {
            put!(emit.out.code, Spv::Kill);
            let unreachable = emit.out.id();
            emit.label(unreachable);
        });
    }

    fn open(&mut self, opener: Value) -> &mut Frame {
        let flow = &mut self.flow;
        if flow.depth == flow.frames.len() {
            flow.frames.push(Frame::default());
        }
        self.ids[opener.index()] = flow.depth as u32;
        flow.depth += 1;
        let frame = &mut flow.frames[flow.depth - 1];
        frame.merge = self.out.id();
        frame.next = self.out.id();
        frame.exits.clear();
        frame.continues.clear();
        frame
    }

    fn innermost(&mut self) -> &mut Frame {
        &mut self.flow.frames[self.flow.depth - 1]
    }

    /// Notes the edge of a jump from the current block, and gives the label that it goes to.
    fn edge(&mut self, jump: Value) -> u32 {
        let inst = &self.function[jump];
        let block = self.flow.block;
        let depth = self.ids[inst.partner().index()] as usize;
        let frame = &mut self.flow.frames[depth];
        let (edges, label) = if inst.op == Op::Exit {
            (&mut frame.exits, frame.merge)
        } else {
            (&mut frame.continues, frame.next)
        };
        edges.push(Edge { block, jump });
        label
    }

    /// Gives the last instruction that it dealt with.
    pub(crate) fn control(&mut self, value: Value, inst: &Inst) -> Result<Value> {
        match inst.op {
            Op::If => return Ok(self.begin_if(value, inst)),
            Op::Loop => self.begin_loop(value, inst),
            Op::Block => {
                // A switch with only a default runs once, and can be left from any depth.
                let &mut Frame { merge, next, .. } = self.open(value);
                put!(self.out.code, Spv::SelectionMerge, merge, 0);
                put!(self.out.code, Spv::Switch, self.out.uint(0), next);
                self.label(next);
            }
            Op::Switch => self.begin_switch(value, inst)?,
            // The branch went straight to the merge, past an arm that only exits.
            Op::Else if self.innermost().next == 0 => return Ok(self.first_of_arm(value)),
            Op::Else | Op::Case => {
                let label = self.innermost().next;
                self.innermost().next += 1;
                self.label(label);
            }
            Op::End => self.end(value, inst),
            Op::Exit | Op::Continue => put!(self.out.code, Spv::Branch, self.edge(value)),
            Op::Return => put!(self.out.code, Spv::Return),
            Op::Unreachable => put!(self.out.code, Spv::Unreachable),
            _ => {}
        }
        Ok(value)
    }

    /// The first instruction after `start` that makes code.
    fn first_of_arm(&self, start: Value) -> Value {
        let skipped = self.function.insts()[start.index() + 1..]
            .iter()
            .take_while(|inst| inst.op == Op::Nop || inst.is_constant());
        Value(start.0 + 1 + skipped.count() as u32)
    }

    /// The exit of an `If`'s second arm, if the arm has nothing else.
    fn empty_else(&self, opener: Value) -> Option<Value> {
        let exit = Value(self.function[opener].partner().0 - 1);
        let before = self.function.insts()[..exit.index()]
            .iter()
            .rfind(|inst| inst.op != Op::Nop && !inst.is_constant())?;
        let inst = &self.function[exit];
        (before.op == Op::Else && inst.op == Op::Exit && inst.partner() == opener).then_some(exit)
    }

    fn begin_if(&mut self, opener: Value, inst: &Inst) -> Value {
        let function = self.function;
        let condition = self.id(inst.as_conditional().condition);
        let empty_else = self.empty_else(opener);
        let then = self.out.id();
        let first = self.first_of_arm(opener);
        let leaves_loop = matches!(function[first].op, Op::Exit | Op::Continue)
            && function[function[first].partner()].op == Op::Loop;
        // A conditional break or continue needs no construct of its own.
        if leaves_loop && empty_else.is_some() && function.results(inst.partner()).len() == 0 {
            put!(self.out.code, Spv::BranchConditional, condition, self.edge(first), then);
            self.label(then);
            return inst.partner();
        }
        let &mut Frame { merge, next, .. } = self.open(opener);
        let otherwise = match empty_else {
            Some(exit) => {
                self.innermost().next = 0;
                self.edge(exit)
            }
            None => next,
        };
        put!(self.out.code, Spv::SelectionMerge, merge, selection_control(inst));
        put!(self.out.code, Spv::BranchConditional, condition, then, otherwise);
        self.label(then);
        opener
    }

    fn begin_loop(&mut self, opener: Value, inst: &Inst) {
        let before = self.flow.block;
        let header = self.out.id();
        let body = self.out.id();
        put!(self.out.code, Spv::Branch, header);
        self.label(header);
        let phis = self.out.code.len();
        let frame = self.open(opener);
        frame.header = header;
        frame.phis = phis;
        let &mut Frame { merge, next, .. } = frame;
        for (param, &first) in self.function.results(opener).zip(self.function.operands(inst)) {
            let ty = self.ty(self.function[param].ty);
            let id = self.out.id();
            let first = self.id(first);
            // The value from the back edge is not known yet; `end` puts it in.
            put!(self.out.code, Spv::Phi, ty, id, first, before, first, next);
            self.ids[param.index()] = id;
        }
        put!(self.out.code, Spv::LoopMerge, merge, next, loop_control(inst));
        put!(self.out.code, Spv::Branch, body);
        self.label(body);
    }

    fn begin_switch(&mut self, opener: Value, inst: &Inst) -> Result<()> {
        let function = self.function;
        let selector = self.id(inst.as_switch().selector);
        let &mut Frame { merge, next: first_label, .. } = self.open(opener);
        let mut cases = Vec::new();
        let mut default = 0;
        let mut label = first_label;
        let mut value = Value(opener.0 + 1);
        while value < inst.partner() {
            let inner = &function[value];
            if inner.op == Op::Case {
                cases.extend(function.case_literals(inner).flat_map(|literal| [literal, label]));
                if inner.is_default_case() {
                    default = label;
                }
                // Nothing else takes an id during this scan, so the labels follow one another.
                label = self.out.id();
            }
            if inner.op.opens() {
                value = inner.partner();
            }
            value.0 += 1;
        }
        ensure!(
            cases.len() / 2 <= MOST_CASES,
            Limit,
            "a switch has more than SPIR-V's {MOST_CASES} cases"
        );
        put!(self.out.code, Spv::SelectionMerge, merge, selection_control(inst));
        self.out.put_code(Spv::Switch, &[&[selector, default], &cases]);
        Ok(())
    }

    fn end(&mut self, end: Value, inst: &Inst) {
        let frame = std::mem::take(self.innermost());
        if self.function[inst.partner()].op == Op::Loop {
            self.label(frame.next);
            // A loop that never repeats keeps its first values on the back edge.
            if !frame.continues.is_empty() {
                for (column, param) in self.function.results(inst.partner()).enumerate() {
                    let back = self.join(param, column, &frame.continues);
                    self.out.code[frame.phis + HEADER_PHI_WORDS * column + BACK_VALUE] = back;
                }
            }
            put!(self.out.code, Spv::Branch, frame.header);
        }
        self.label(frame.merge);
        for (column, merge) in self.function.results(end).enumerate() {
            self.ids[merge.index()] = self.join(merge, column, &frame.exits);
        }
        *self.innermost() = frame;
        self.flow.depth -= 1;
    }

    /// The value that operand `column` of these jumps has where they meet.
    fn join(&mut self, receiver: Value, column: usize, edges: &[Edge]) -> u32 {
        let function = self.function;
        let mut operands = std::mem::take(&mut self.flow.operands);
        operands.clear();
        operands.extend(edges.iter().flat_map(|&Edge { block, jump }| {
            [self.id(function.operands(&function[jump])[column]), block]
        }));
        // Values and blocks alternate. If all edges bring the same value, it needs no phi.
        let id = if operands.iter().step_by(2).all(|&value| value == operands[0]) {
            operands[0]
        } else {
            let ty = self.ty(function[receiver].ty);
            self.out.result_of(Spv::Phi, ty, &operands)
        };
        self.flow.operands = operands;
        id
    }
}
