//! The walk over a function: constructs become basic blocks, and merges become phis.

use super::assembly::{F16, I1, I32, VOID, type_of};
use super::{Emit, narrowing, survey};
use crate::model::{Operation, Predicate, Span, Type, ValueId, ValueKind};
use dxshift_interface::{Result, lanes_of};
use dxshift_ir::{Effect, Hint, Inst, Op, Value};

/// A block that may not have been placed yet.
#[derive(Clone, Copy, Default, PartialEq)]
struct Label(u32);

/// A jump, and the block that it leaves.
#[derive(Clone, Copy)]
struct Edge {
    block: u32,
    /// It is absent for an edge that is never taken.
    jump: Value,
}

/// An open construct.
#[derive(Default)]
struct Frame {
    opener: Value,
    merge: Label,
    /// The `Else`, the next `Case`, or a loop's latch.
    next: Label,
    header: Label,
    /// A loop's first phi, as an entry of the module's instructions.
    phis: usize,
    exits: Vec<Edge>,
    continues: Vec<Edge>,
    /// Whether the loop holds a `Return`.
    returns: bool,
}

#[derive(Default)]
pub(super) struct Flow {
    frames: Vec<Frame>,
    /// The block of each label.
    placed: Vec<u32>,
    /// The entries of the module's operands that hold a label for now.
    to_patch: Vec<usize>,
    first_block: usize,
    /// Where the current block starts, unless the last one has ended and no edge leads here.
    block_start: Option<u32>,
    /// The latest convergent instruction.
    last_convergent: Value,
}

/// The global from which a condition is loaded that no optimizer may fold.
const OPAQUE_GLOBAL: &str = "dx.break.cond";

impl Emit<'_> {
    /// Writes the current function, and gives its blocks.
    pub(super) fn code(&mut self) -> Result<Span> {
        let insts = self.function.insts();
        let flow = &mut *self.flow;
        let module = &self.out.module;
        flow.frames.clear();
        flow.placed.clear();
        flow.to_patch.clear();
        flow.first_block = module.blocks.len();
        flow.block_start = Some(module.instructions.len() as u32);
        flow.last_convergent = Value::NONE;
        self.statuses.clear();
        self.lanes.clear();
        self.lanes.resize(insts.len(), [ValueId::NONE; 4]);
        survey::find_used_lanes(self.function, self.used);
        self.allocate_locals();
        self.open_payload()?;
        self.complete_outputs();
        let mut value = Value(1);
        while let Some(inst) = insts.get(value.index()) {
            if inst.op.effect() == Effect::Control {
                value = self.control(value, inst);
            } else if self.makes_code(value, inst) {
                self.instruction(value, inst).map_err(|error| error.at(inst.origin as usize))?;
            }
            value.0 += 1;
        }
        let flow = &*self.flow;
        let module = &mut self.out.module;
        for &at in &flow.to_patch {
            let label = module.operands[at];
            module.operands[at] = ValueId(flow.placed[label.index()]);
        }
        let blocks = Span { start: flow.first_block as u32, end: module.blocks.len() as u32 };
        let short_integers = std::mem::take(&mut self.short_integers);
        if !self.survey.has_native_16_bit && (self.out.uses_type(F16) || !short_integers.is_empty())
        {
            narrowing::keep_narrow(self.out, blocks, &short_integers);
        }
        Ok(blocks)
    }

    /// What nothing uses is left out, and a constant is made where it is used.
    #[inline]
    fn makes_code(&self, value: Value, inst: &Inst) -> bool {
        inst.op.effect().is_always_needed() || self.used[value.index()] != 0 && !inst.is_constant()
    }

    #[inline]
    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<()> {
        match inst.op {
            Op::Compose => self.each_lane(value, |emit, lane| {
                let source = inst.composed(lane);
                emit.lane(source.value(), source.index())
            }),
            op if op.is_lanewise() => self.lanewise(value, inst)?,
            Op::Bitcast | Op::Dot | Op::Any | Op::All | Op::DerivativeX | Op::DerivativeY => {
                self.across_lanes(value, inst)
            }
            Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset => {
                self.load_varying(value, inst)?
            }
            Op::StoreVarying => self.store_varying(inst)?,
            Op::Load | Op::Store | Op::Atomic => self.access_object(value, inst)?,
            Op::Handle => self.create_handle(value, inst),
            Op::SetMeshCounts | Op::StoreIndices | Op::DispatchMesh => self.mesh_operation(inst),
            op if op.is_ray_query() => self.ray_query(value, inst)?,
            Op::LoadRow | Op::LoadBuffer | Op::StoreBuffer | Op::BufferWords => {
                self.access_buffer(value, inst)
            }
            Op::AtomicBuffer | Op::AtomicTexel => self.access_atomically(value, inst)?,
            Op::IncrementCounter | Op::DecrementCounter => self.update_counter(value, inst)?,
            Op::SamplePosition => self.sample_position(value, inst),
            Op::IsResident => {
                self.lanes[value.index()][0] = self.is_resident(inst.as_unary().operand)
            }
            op if op.accesses_resource() => self.access_texture(value, inst)?,
            op if op.effect() == Effect::Convergent => {
                self.flow.last_convergent = value;
                self.wave(value, inst)?;
            }
            _ => self.stage_operation(value, inst)?,
        }
        Ok(())
    }

    fn current_block(&self) -> u32 {
        (self.out.module.blocks.len() - self.flow.first_block) as u32
    }

    fn new_label(&mut self) -> Label {
        self.flow.placed.push(0);
        Label(self.flow.placed.len() as u32 - 1)
    }

    fn place(&mut self, label: Label) {
        self.flow.placed[label.0 as usize] = self.current_block();
        self.flow.block_start = Some(self.out.module.instructions.len() as u32);
    }

    /// Ends the current block. `labels` are the positions among the operands that hold a label.
    fn terminate(
        &mut self,
        operation: Operation,
        operands: &[ValueId],
        labels: impl Iterator<Item = usize>,
    ) {
        let Some(start) = self.flow.block_start.take() else { return };
        let first = self.out.module.operands.len();
        self.flow.to_patch.extend(labels.map(|at| first + at));
        self.out.push(operation, VOID, operands);
        self.out.module.blocks.push(Span { start, end: self.out.module.instructions.len() as u32 });
    }

    fn branch(&mut self, to: Label) {
        self.terminate(Operation::Branch, &[ValueId(to.0)], 0..1);
    }

    fn branch_if(&mut self, condition: ValueId, then: Label, otherwise: Label) {
        self.terminate(
            Operation::Branch,
            &[condition, ValueId(then.0), ValueId(otherwise.0)],
            1..3,
        );
    }

    fn open(&mut self, opener: Value) -> &mut Frame {
        let merge = self.new_label();
        let next = self.new_label();
        self.flow.frames.push_mut(Frame { opener, merge, next, ..Frame::default() })
    }

    fn frame(&mut self, opener: Value) -> &mut Frame {
        // The open constructs are in program order.
        let depth = self.flow.frames.partition_point(|frame| frame.opener < opener);
        &mut self.flow.frames[depth]
    }

    /// Notes the edge of a jump from the current block, and gives the label that it goes to.
    fn edge(&mut self, jump: Value) -> Label {
        let inst = &self.function[jump];
        let edge = Edge { block: self.current_block(), jump };
        let frame = self.frame(inst.partner());
        let (edges, label) = if inst.op == Op::Exit {
            (&mut frame.exits, frame.merge)
        } else {
            (&mut frame.continues, frame.next)
        };
        edges.push(edge);
        label
    }

    /// The jump that is all that the arm after `start` does.
    fn lone_jump(&self, start: Value) -> Option<Value> {
        // An arm ends with a terminator, so the search stays inside it.
        let first =
            (start.0 + 1..).map(Value).find(|&it| self.makes_code(it, &self.function[it]))?;
        matches!(self.function[first].op, Op::Exit | Op::Continue).then_some(first)
    }

    /// Gives the last instruction that it dealt with.
    fn control(&mut self, value: Value, inst: &Inst) -> Value {
        match inst.op {
            Op::If => return self.begin_if(value, inst),
            Op::Loop => self.begin_loop(value, inst),
            Op::Block => {
                self.open(value);
            }
            Op::Switch => self.begin_switch(value, inst),
            Op::Else | Op::Case => {
                let Some(frame) = self.flow.frames.last_mut() else { return value };
                let label = frame.next;
                frame.next.0 += 1;
                // The branch went straight to where this arm jumps.
                if label == frame.merge {
                    return self.lone_jump(value).unwrap_or(value);
                }
                self.place(label);
            }
            Op::End => self.end(value, inst),
            Op::Exit | Op::Continue => self.jump(value, inst),
            // DXIL has no `unreachable`.
            Op::Return | Op::Unreachable => {
                if let Some(frame) = self.flow.frames.last_mut() {
                    frame.returns |= self.flow.block_start.is_some();
                }
                self.terminate(Operation::Return, &[], 0..0);
            }
            _ => {}
        }
        value
    }

    fn jump(&mut self, jump: Value, inst: &Inst) {
        let target = self.edge(jump);
        let innermost = self.flow.frames.last().map_or(Value::NONE, |frame| frame.opener);
        let leaves_loop = inst.op == Op::Exit && self.function[inst.partner()].op == Op::Loop;
        if !leaves_loop || self.flow.last_convergent < innermost || innermost == inst.partner() {
            return self.branch(target);
        }
        // Wave operations on the way out must stay inside the loop, so their block seems to lead
        // back too.
        let condition = self.opaque_true();
        let block = self.current_block();
        let frame = self.frame(inst.partner());
        frame.continues.push(Edge { block, jump: Value::NONE });
        let latch = frame.next;
        self.branch_if(condition, target, latch);
    }

    /// A condition that always holds, but that no optimizer may fold.
    fn opaque_true(&mut self) -> ValueId {
        let out = &mut *self.out;
        let known = out
            .module
            .globals
            .iter()
            .find(|global| out.module.text(global.name) == OPAQUE_GLOBAL.as_bytes())
            .map(|global| global.value);
        let global = known.unwrap_or_else(|| {
            let zeros = out.data(I32, [0]);
            out.global(OPAQUE_GLOBAL, out.module[zeros].ty, 0, Some(zeros))
        });
        let zero = out.int(0);
        let pointer = out.ty(Type::Pointer(I32, 0));
        let operands = Span::push(&mut out.module.operands, [global, zero, zero]);
        let element = out.value(pointer, ValueKind::Expression(Operation::Gep(true), operands));
        let loaded = out.push(Operation::Load(0, false), I32, &[element]);
        out.push(Operation::Compare(Predicate::Eq, 0), I1, &[loaded, zero])
    }

    fn begin_if(&mut self, opener: Value, inst: &Inst) -> Value {
        let function = self.function;
        let condition = self.lane(inst.as_conditional().condition, 0);
        let own = self.new_label();
        let end = inst.partner();
        let last = Value(end.0 - 1);
        // An arm that only jumps gets no block: the branch goes straight to where it jumps.
        let before = (opener.0..last.0).map(Value).rfind(|&it| self.makes_code(it, &function[it]));
        let second = before
            .filter(|&before| function[before].op == Op::Else)
            .and_then(|start| self.lone_jump(start));
        // Two edges from one block to another could not be told apart.
        let target = |jump: Value| (function[jump].op, function[jump].partner());
        let first = self
            .lone_jump(opener)
            .filter(|&first| second.is_none_or(|second| target(second) != target(first)));
        let &mut Frame { merge, next, .. } = self.open(opener);
        let then = first.map_or(own, |jump| self.edge(jump));
        let otherwise = second.map_or(next, |jump| self.edge(jump));
        self.frame(opener).next = if second.is_some() { merge } else { next };
        self.branch_if(condition, then, otherwise);
        self.out.hint_branch(inst.hint());
        if first.is_none() {
            self.place(own);
        }
        first.unwrap_or(opener)
    }

    fn begin_loop(&mut self, opener: Value, inst: &Inst) {
        let function = self.function;
        let before = self.current_block();
        let header = self.new_label();
        self.branch(header);
        self.place(header);
        let phis = self.out.module.instructions.len();
        let frame = self.open(opener);
        frame.header = header;
        frame.phis = phis;
        for (param, &first) in function.results(opener).zip(function.operands(inst)) {
            self.each_lane(param, |emit, lane| {
                let first = emit.lane(first, lane);
                // The second pair keeps the place of the back edge, until `close_loop` knows it.
                let operands = [first, ValueId(before), first, ValueId(before)];
                emit.out.push(Operation::Phi, type_of(function[param].ty.scalar()), &operands)
            });
        }
    }

    fn begin_switch(&mut self, opener: Value, inst: &Inst) {
        let function = self.function;
        let selector = self.lane(inst.as_switch().selector, 0);
        const DEFAULT: usize = 1;
        let mut operands = vec![selector, ValueId::NONE];
        let mut label = self.open(opener).next;
        let mut value = Value(opener.0 + 1);
        while value < inst.partner() {
            let inner = &function[value];
            if inner.op == Op::Case {
                operands.extend(
                    function
                        .case_literals(inner)
                        .flat_map(|literal| [self.out.int(literal), ValueId(label.0)]),
                );
                if inner.is_default_case() {
                    operands[DEFAULT] = ValueId(label.0);
                }
                // Nothing else takes a label during this scan, so those of the cases follow one
                // another.
                label = self.new_label();
            }
            if inner.op.opens() {
                value = inner.partner();
            }
            value.0 += 1;
        }
        self.terminate(Operation::Switch, &operands, (DEFAULT..operands.len()).step_by(2));
        self.out.hint_branch(inst.hint());
    }

    fn end(&mut self, end: Value, inst: &Inst) {
        let frame = self.flow.frames.pop().unwrap_or_default();
        if let Some(outer) = self.flow.frames.last_mut() {
            outer.returns |= frame.returns;
        }
        if self.function[inst.partner()].op == Op::Loop {
            // If the loop jumps to an outer construct, the last jump there lies inside the loop.
            let jumps_out = self
                .flow
                .frames
                .iter()
                .flat_map(|outer| [outer.exits.last(), outer.continues.last()])
                .flatten()
                .any(|edge| (frame.opener..end).contains(&edge.jump));
            let is_left = !frame.exits.is_empty() || frame.returns || jumps_out;
            self.close_loop(&frame, is_left);
        }
        if frame.exits.is_empty() {
            return;
        }
        self.begin_joined(frame.merge, &frame.exits);
        for (column, merge) in self.function.results(end).enumerate() {
            self.each_lane(merge, |emit, lane| emit.join(merge, column, lane, &frame.exits));
        }
    }

    /// Starts the block that these edges lead to. If the only one is the last branch, its block
    /// just goes on.
    fn begin_joined(&mut self, label: Label, edges: &[Edge]) {
        let last_block = self.current_block() - 1;
        let module = &mut self.out.module;
        let is_plain_branch =
            module.instructions.last().is_some_and(|last| last.operands.len() == 1);
        if !matches!(*edges, [edge] if edge.block == last_block && is_plain_branch) {
            return self.place(label);
        }
        module.instructions.pop();
        self.flow.to_patch.pop();
        self.flow.block_start = module.blocks.pop().map(|block| block.start);
    }

    fn close_loop(&mut self, frame: &Frame, is_left: bool) {
        if !frame.continues.is_empty() {
            self.begin_joined(frame.next, &frame.continues);
        }
        let mut phi = frame.phis;
        for (column, param) in self.function.results(frame.opener).enumerate() {
            for lane in lanes_of(self.used[param.index()]) {
                if frame.continues.is_empty() {
                    // The loop has no back edge, so the phi loses its second pair.
                    self.out.module.instructions[phi].operands.end -= 2;
                } else {
                    let back = [
                        self.join(param, column, lane, &frame.continues),
                        ValueId(self.current_block()),
                    ];
                    let module = &mut self.out.module;
                    module.operands[module.instructions[phi].operands.range()][2..]
                        .copy_from_slice(&back);
                }
                phi += 1;
            }
        }
        let hint = if frame.continues.is_empty() {
            Hint::None
        } else {
            self.function[frame.opener].hint()
        };
        if is_left {
            self.branch(frame.header);
            self.out.hint_loop(hint);
            return;
        }
        // The validator wants a way out of each loop.
        let condition = self.opaque_true();
        self.branch_if(condition, frame.header, frame.merge);
        self.out.hint_loop(hint);
        self.place(frame.merge);
        self.terminate(Operation::Return, &[], 0..0);
    }

    /// The scalar that one lane of operand `column` of these jumps is where they meet.
    fn join(&mut self, receiver: Value, column: usize, lane: usize, edges: &[Edge]) -> ValueId {
        let function = self.function;
        let ty = type_of(self.function[receiver].ty.scalar());
        let mut operands = smallvec::SmallVec::<[ValueId; 8]>::new();
        for &Edge { block, jump } in edges {
            let scalar = match function.operands(&function[jump]).get(column) {
                Some(&carried) => self.lane(carried, lane),
                None => self.out.undef(ty),
            };
            operands.extend([scalar, ValueId(block)]);
        }
        if operands.iter().step_by(2).all(|&value| value == operands[0]) {
            operands[0]
        } else {
            self.out.push(Operation::Phi, ty, &operands)
        }
    }
}
