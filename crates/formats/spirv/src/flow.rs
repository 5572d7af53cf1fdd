//! Constructs become blocks, and merges become `OpPhi`s.

use crate::Emit;
use crate::sections::put;
use dxshift_interface::{Result, ensure};
use dxshift_ir::{Inst, Op, Value};
use spirv::Op as Spv;

/// SPIR-V's limit on the literals of one switch.
const MOST_CASES: usize = 16383;
/// The words of a loop header's `OpPhi`, and the place of its value from the back edge.
const HEADER_PHI_WORDS: usize = 7;
const BACK_VALUE: usize = 5;

/// The block that a jump leaves, and the jump.
type Edge = (u32, Value);

#[derive(Default)]
struct Frame {
    merge: u32,
    /// The label of the `Else`, of the next `Case`, or of a loop's continue block.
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

impl Emit<'_> {
    pub(crate) fn label(&mut self, label: u32) {
        put!(self.w.out.code, Spv::Label, label);
        self.w.flow.block = label;
    }

    /// Runs `body` under a condition that has no construct in the IR.
    pub(crate) fn only_if(&mut self, condition: u32, body: impl FnOnce(&mut Self)) {
        let (then, merge) = (self.w.out.id(), self.w.out.id());
        put!(self.w.out.code, Spv::SelectionMerge, merge, 0);
        put!(self.w.out.code, Spv::BranchConditional, condition, then, merge);
        self.label(then);
        body(self);
        put!(self.w.out.code, Spv::Branch, merge);
        self.label(merge);
    }

    pub(crate) fn terminate_if(&mut self, condition: u32) {
        self.only_if(condition, |emit| {
            put!(emit.w.out.code, Spv::Kill);
            let unreachable = emit.w.out.id();
            emit.label(unreachable);
        });
    }

    fn open(&mut self, opener: Value) -> &mut Frame {
        let flow = &mut self.w.flow;
        if flow.depth == flow.frames.len() {
            flow.frames.push(Frame::default());
        }
        self.w.ids[opener.index()] = flow.depth as u32;
        flow.depth += 1;
        let frame = &mut flow.frames[flow.depth - 1];
        (frame.merge, frame.next) = (self.w.out.id(), self.w.out.id());
        frame.exits.clear();
        frame.continues.clear();
        frame
    }

    fn innermost(&mut self) -> &mut Frame {
        &mut self.w.flow.frames[self.w.flow.depth - 1]
    }

    /// Notes the edge of a jump from the current block, and gives the label that it goes to.
    fn edge(&mut self, jump: Value) -> u32 {
        let inst = &self.function[jump];
        let (block, frame) = (
            self.w.flow.block,
            &mut self.w.flow.frames[self.w.ids[inst.partner().index()] as usize],
        );
        let (edges, label) = if inst.op == Op::Exit {
            (&mut frame.exits, frame.merge)
        } else {
            (&mut frame.continues, frame.next)
        };
        edges.push((block, jump));
        label
    }

    /// Gives the last instruction that it dealt with.
    pub(crate) fn control(&mut self, value: Value, inst: &Inst) -> Result<Value> {
        match inst.op {
            Op::If => return Ok(self.begin_if(value, inst)),
            Op::Loop => self.begin_loop(value, inst),
            Op::Block => {
                let &mut Frame { merge, next, .. } = self.open(value);
                put!(self.w.out.code, Spv::SelectionMerge, merge, 0);
                put!(self.w.out.code, Spv::Switch, self.w.out.uint(0), next);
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
            Op::Exit | Op::Continue => put!(self.w.out.code, Spv::Branch, self.edge(value)),
            Op::Return => put!(self.w.out.code, Spv::Return),
            Op::Unreachable => put!(self.w.out.code, Spv::Unreachable),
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
        let (function, condition, empty_else) =
            (self.function, self.id(inst.args[0]), self.empty_else(opener));
        let (then, first) = (self.w.out.id(), self.first_of_arm(opener));
        let leaves_loop = matches!(function[first].op, Op::Exit | Op::Continue)
            && function[function[first].partner()].op == Op::Loop;
        // A conditional break or continue needs no construct of its own.
        if leaves_loop && empty_else.is_some() && function.results(inst.partner()).len() == 0 {
            put!(self.w.out.code, Spv::BranchConditional, condition, self.edge(first), then);
            self.label(then);
            return inst.partner();
        }
        let &mut Frame { merge, next, .. } = self.open(opener);
        let otherwise = empty_else.map_or(next, |exit| self.edge(exit));
        self.innermost().next = if empty_else.is_some() { 0 } else { next };
        put!(self.w.out.code, Spv::SelectionMerge, merge, 0);
        put!(self.w.out.code, Spv::BranchConditional, condition, then, otherwise);
        self.label(then);
        opener
    }

    fn begin_loop(&mut self, opener: Value, inst: &Inst) {
        let (before, header, body) = (self.w.flow.block, self.w.out.id(), self.w.out.id());
        put!(self.w.out.code, Spv::Branch, header);
        self.label(header);
        let phis = self.w.out.code.len();
        let frame = self.open(opener);
        (frame.header, frame.phis) = (header, phis);
        let &mut Frame { merge, next, .. } = frame;
        for (param, &first) in self.function.results(opener).zip(self.function.operands(inst)) {
            let (ty, id, first) =
                (self.ty(self.function[param].ty), self.w.out.id(), self.id(first));
            put!(self.w.out.code, Spv::Phi, ty, id, first, before, first, next);
            self.w.ids[param.index()] = id;
        }
        put!(self.w.out.code, Spv::LoopMerge, merge, next, 0);
        put!(self.w.out.code, Spv::Branch, body);
        self.label(body);
    }

    fn begin_switch(&mut self, opener: Value, inst: &Inst) -> Result<()> {
        let (function, selector) = (self.function, self.id(inst.args[0]));
        let &mut Frame { merge, next: first_label, .. } = self.open(opener);
        let (mut operands, mut label) = (vec![selector, 0], first_label);
        let mut value = Value(opener.0 + 1);
        while value < inst.partner() {
            let inner = &function[value];
            if inner.op == Op::Case {
                operands.extend(function.case_literals(inner).flat_map(|literal| [literal, label]));
                operands[1] = if inner.imm == 1 { label } else { operands[1] };
                // Nothing else takes an id during this scan, so the labels follow one another.
                label = self.w.out.id();
            }
            value = Value(if inner.op.opens() { inner.partner().0 } else { value.0 } + 1);
        }
        ensure!(
            operands.len() / 2 - 1 <= MOST_CASES,
            Limit,
            "a switch has more than SPIR-V's {MOST_CASES} cases"
        );
        put!(self.w.out.code, Spv::SelectionMerge, merge, 0);
        self.w.out.put_code(Spv::Switch, &[&operands]);
        Ok(())
    }

    fn end(&mut self, end: Value, inst: &Inst) {
        let frame = std::mem::take(self.innermost());
        if self.function[inst.partner()].op == Op::Loop {
            self.label(frame.next);
            for (column, param) in self
                .function
                .results(inst.partner())
                .enumerate()
                .filter(|_| !frame.continues.is_empty())
            {
                let back = self.join(param, column, &frame.continues);
                self.w.out.code[frame.phis + HEADER_PHI_WORDS * column + BACK_VALUE] = back;
            }
            put!(self.w.out.code, Spv::Branch, frame.header);
        }
        self.label(frame.merge);
        for (column, merge) in self.function.results(end).enumerate() {
            self.w.ids[merge.index()] = self.join(merge, column, &frame.exits);
        }
        *self.innermost() = frame;
        self.w.flow.depth -= 1;
    }

    /// The value that operand `column` of these jumps has where they meet.
    fn join(&mut self, receiver: Value, column: usize, edges: &[Edge]) -> u32 {
        let function = self.function;
        let mut operands = std::mem::take(&mut self.w.flow.operands);
        operands.clear();
        operands.extend(edges.iter().flat_map(|&(block, jump)| {
            [self.id(function.operands(&function[jump])[column]), block]
        }));
        let id = if operands.iter().step_by(2).all(|&value| value == operands[0]) {
            operands[0]
        } else {
            let ty = self.ty(function[receiver].ty);
            self.w.out.result_of(Spv::Phi, ty, &operands)
        };
        self.w.flow.operands = operands;
        id
    }
}
