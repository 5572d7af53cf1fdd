//! The walk over a function: constructs become basic blocks, and merges become phis.

use super::assembly::{I1, I32, VOID, type_of};
use super::{Emit, survey};
use crate::model::{Operation, Predicate, Span, Type, ValueId};
use dxshift_interface::{Result, lanes_of};
use dxshift_ir::{Effect, Inst, Op, Shape, Value};

/// A block that may not have been placed yet.
#[derive(Clone, Copy, Default, PartialEq)]
struct Label(u32);

/// The block that a jump leaves, and the jump. An edge that is never taken has none.
type Edge = (u32, Value);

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

impl Emit<'_> {
    /// Writes the current function, and gives its blocks.
    pub(super) fn code(&mut self) -> Result<Span> {
        let (insts, flow, module) = (self.function.insts(), &mut self.w.flow, &self.w.a.module);
        flow.frames.clear();
        flow.placed.clear();
        flow.to_patch.clear();
        (flow.first_block, flow.block_start) =
            (module.blocks.len(), Some(module.instructions.len() as u32));
        flow.last_convergent = Value::NONE;
        self.statuses.clear();
        self.w.lanes.clear();
        self.w.lanes.resize(insts.len(), [ValueId::NONE; 4]);
        survey::find_used_lanes(self.function, &mut self.w.used);
        self.allocate_locals();
        self.open_payload()?;
        self.complete_outputs();
        let mut value = Value(1);
        while let Some(inst) = insts.get(value.index()) {
            let result = match inst.op.effect() {
                Effect::Control => {
                    value = self.control(value, inst);
                    Ok(())
                }
                effect
                    if !effect.is_always_needed()
                        && (self.w.used[value.index()] == 0 || inst.is_constant()) =>
                {
                    Ok(())
                }
                _ => self.instruction(value, inst),
            };
            result.map_err(|error| error.at(inst.origin as usize))?;
            value.0 += 1;
        }
        let (flow, module) = (&self.w.flow, &mut self.w.a.module);
        flow.to_patch.iter().for_each(|&at| {
            module.operands[at] = ValueId(flow.placed[module.operands[at].index()])
        });
        Ok(Span { start: flow.first_block as u32, end: module.blocks.len() as u32 })
    }

    #[inline]
    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<()> {
        match inst.op {
            Op::Compose => {
                self.each_lane(value, |emit, lane| {
                    emit.lane(inst.composed(lane).value(), inst.composed(lane).index())
                });
                Ok(())
            }
            op if op.is_lanewise() => self.lanewise(value, inst),
            Op::Bitcast | Op::Dot | Op::Any | Op::All | Op::DerivativeX | Op::DerivativeY => {
                self.across_lanes(value, inst)
            }
            Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset => {
                self.load_varying(value, inst)
            }
            Op::StoreVarying => self.store_varying(inst),
            Op::Load | Op::Store | Op::Atomic => self.access_object(value, inst),
            Op::Handle => self.create_handle(value, inst),
            Op::SetMeshCounts | Op::StoreIndices | Op::DispatchMesh => {
                self.mesh_operation(inst);
                Ok(())
            }
            Op::RayStart | Op::RayProceed | Op::RayAbort | Op::RayCommit | Op::RayRead => {
                self.ray_query(value, inst)
            }
            Op::LoadRow | Op::LoadBuffer | Op::StoreBuffer | Op::BufferWords => {
                self.access_buffer(value, inst)
            }
            Op::AtomicBuffer | Op::AtomicTexel | Op::IncrementCounter | Op::DecrementCounter => {
                self.access_atomically(value, inst)
            }
            op if op.shape() == Shape::Resource
                || matches!(op, Op::SamplePosition | Op::IsResident) =>
            {
                self.access_texture(value, inst)
            }
            op if op.effect() == Effect::Convergent => {
                self.w.flow.last_convergent = value;
                self.wave(value, inst)
            }
            _ => self.stage_operation(value, inst),
        }
    }

    fn current_block(&self) -> u32 {
        (self.w.a.module.blocks.len() - self.w.flow.first_block) as u32
    }

    fn new_label(&mut self) -> Label {
        self.w.flow.placed.push(0);
        Label(self.w.flow.placed.len() as u32 - 1)
    }

    fn place(&mut self, label: Label) {
        self.w.flow.placed[label.0 as usize] = self.current_block();
        self.w.flow.block_start = Some(self.w.a.module.instructions.len() as u32);
    }

    /// Ends the current block. `labels` are the positions among the operands that hold a label.
    fn terminate(
        &mut self,
        operation: Operation,
        operands: &[ValueId],
        labels: impl Iterator<Item = usize>,
    ) {
        let Some(start) = self.w.flow.block_start.take() else { return };
        let first = self.w.a.module.operands.len();
        self.w.flow.to_patch.extend(labels.map(|at| first + at));
        self.w.a.push(operation, VOID, operands);
        self.w.a.module.blocks.push(Span { start, end: self.w.a.module.instructions.len() as u32 });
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
        let (merge, next) = (self.new_label(), self.new_label());
        self.w.flow.frames.push_mut(Frame { opener, merge, next, ..Frame::default() })
    }

    fn frame(&mut self, opener: Value) -> &mut Frame {
        let depth = self.w.flow.frames.partition_point(|frame| frame.opener < opener);
        &mut self.w.flow.frames[depth]
    }

    /// Notes the edge of a jump from the current block, and gives the label that it goes to.
    fn edge(&mut self, jump: Value) -> Label {
        let (inst, edge) = (&self.function[jump], (self.current_block(), jump));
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
        let makes_code = |value: &Value| {
            let inst = &self.function[*value];
            inst.op.effect().is_always_needed()
                || self.w.used[value.index()] != 0 && !inst.is_constant()
        };
        (start.0 + 1..)
            .map(Value)
            .find(makes_code)
            .filter(|&first| matches!(self.function[first].op, Op::Exit | Op::Continue))
    }

    /// Gives the last instruction that it dealt with.
    fn control(&mut self, value: Value, inst: &Inst) -> Value {
        match inst.op {
            Op::If => return self.begin_if(value, inst),
            Op::Loop => self.begin_loop(value, inst),
            Op::Block => _ = self.open(value),
            Op::Switch => self.begin_switch(value, inst),
            Op::Else | Op::Case => {
                let Some(frame) = self.w.flow.frames.last_mut() else { return value };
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
                self.w
                    .flow
                    .frames
                    .last_mut()
                    .into_iter()
                    .for_each(|frame| frame.returns |= self.w.flow.block_start.is_some());
                self.terminate(Operation::Return, &[], 0..0);
            }
            _ => {}
        }
        value
    }

    fn jump(&mut self, jump: Value, inst: &Inst) {
        let (target, innermost) =
            (self.edge(jump), self.w.flow.frames.last().map_or(Value::NONE, |frame| frame.opener));
        let leaves_loop = inst.op == Op::Exit && self.function[inst.partner()].op == Op::Loop;
        if !leaves_loop || self.w.flow.last_convergent < innermost || innermost == inst.partner() {
            return self.branch(target);
        }
        // Wave operations on the way out must stay inside the loop, so their block seems to lead
        // back too.
        let (condition, block) = (self.opaque_true(), self.current_block());
        let frame = self.frame(inst.partner());
        frame.continues.push((block, Value::NONE));
        let latch = frame.next;
        self.branch_if(condition, target, latch);
    }

    /// A condition that always holds, but that no optimizer may fold.
    fn opaque_true(&mut self) -> ValueId {
        let a = &mut self.w.a;
        let known = a
            .module
            .globals
            .iter()
            .find(|global| a.module.text(global.name) == b"dx.break.cond")
            .map(|global| global.value);
        let global = known.unwrap_or_else(|| {
            let zeros = a.data(I32, [0]);
            a.global("dx.break.cond", a.module[zeros].ty, 0, Some(zeros))
        });
        let (zero, pointer) = (a.int(0), a.ty(Type::Pointer(I32, 0)));
        let operands = Span::push(&mut a.module.operands, [global, zero, zero]);
        let element =
            a.value(pointer, crate::model::ValueKind::Expression(Operation::Gep(true), operands));
        let loaded = a.push(Operation::Load(0, false), I32, &[element]);
        a.push(Operation::Compare(Predicate::Eq, 0), I1, &[loaded, zero])
    }

    fn begin_if(&mut self, opener: Value, inst: &Inst) -> Value {
        let (function, condition, own) =
            (self.function, self.lane(inst.args[0], 0), self.new_label());
        let end = inst.partner();
        let last = Value(end.0 - 1);
        let is_idle = |value: &Value| {
            !function[*value].op.effect().is_always_needed()
                && (self.w.used[value.index()] == 0 || function[*value].is_constant())
        };
        let before = (opener.0..last.0).rev().map(Value).find(|value| !is_idle(value));
        let second = before
            .filter(|&before| function[before].op == Op::Else)
            .and_then(|start| self.lone_jump(start));
        // Two edges from one block to another could not be told apart.
        let target = |jump: Value| (function[jump].op, function[jump].imm);
        let first = self
            .lone_jump(opener)
            .filter(|&first| second.is_none_or(|second| target(second) != target(first)));
        let &mut Frame { merge, next, .. } = self.open(opener);
        let (then, otherwise) = (
            first.map_or(own, |jump| self.edge(jump)),
            second.map_or(next, |jump| self.edge(jump)),
        );
        self.frame(opener).next = if second.is_some() { merge } else { next };
        self.branch_if(condition, then, otherwise);
        first.unwrap_or_else(|| {
            self.place(own);
            opener
        })
    }

    fn begin_loop(&mut self, opener: Value, inst: &Inst) {
        let (function, before, header) = (self.function, self.current_block(), self.new_label());
        self.branch(header);
        self.place(header);
        let phis = self.w.a.module.instructions.len();
        let frame = self.open(opener);
        (frame.header, frame.phis) = (header, phis);
        for (param, &first) in function.results(opener).zip(function.operands(inst)) {
            self.each_lane(param, |emit, lane| {
                let first = emit.lane(first, lane);
                emit.w.a.push(
                    Operation::Phi,
                    type_of(function[param].ty.scalar()),
                    &[first, ValueId(before), first, ValueId(before)],
                )
            });
        }
    }

    fn begin_switch(&mut self, opener: Value, inst: &Inst) {
        let (function, selector) = (self.function, self.lane(inst.args[0], 0));
        let (mut operands, mut label) = (vec![selector; 2], self.open(opener).next);
        let mut value = Value(opener.0 + 1);
        while value < inst.partner() {
            let inner = &function[value];
            if inner.op == Op::Case {
                operands.extend(
                    function
                        .case_literals(inner)
                        .flat_map(|literal| [self.w.a.int(literal), ValueId(label.0)]),
                );
                operands[1] = if inner.imm == 1 { ValueId(label.0) } else { operands[1] };
                label = self.new_label();
            }
            value = Value(if inner.op.opens() { inner.partner().0 } else { value.0 } + 1);
        }
        self.terminate(Operation::Switch, &operands, (1..operands.len()).step_by(2));
    }

    fn end(&mut self, end: Value, inst: &Inst) {
        let frame = self.w.flow.frames.pop().unwrap_or_default();
        self.w.flow.frames.last_mut().into_iter().for_each(|outer| outer.returns |= frame.returns);
        if self.function[inst.partner()].op == Op::Loop {
            let jumps_out = self
                .w
                .flow
                .frames
                .iter()
                .flat_map(|outer| outer.exits.last().into_iter().chain(outer.continues.last()));
            let is_left = !frame.exits.is_empty() || frame.returns || { jumps_out }
                .any(|&(_, jump)| (frame.opener..end).contains(&jump));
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
        let (last_block, module) = (self.current_block() - 1, &mut self.w.a.module);
        let is_plain_branch =
            module.instructions.last().is_some_and(|last| last.operands.len() == 1);
        if !matches!(*edges, [(block, _)] if block == last_block && is_plain_branch) {
            return self.place(label);
        }
        module.instructions.pop();
        self.w.flow.to_patch.pop();
        self.w.flow.block_start = module.blocks.pop().map(|block| block.start);
    }

    fn close_loop(&mut self, frame: &Frame, is_left: bool) {
        if !frame.continues.is_empty() {
            self.begin_joined(frame.next, &frame.continues);
        }
        let mut phi = frame.phis;
        for (column, param) in self.function.results(frame.opener).enumerate() {
            for lane in lanes_of(self.w.used[param.index()]) {
                if frame.continues.is_empty() {
                    self.w.a.module.instructions[phi].operands.end -= 2;
                } else {
                    let back = [
                        self.join(param, column, lane, &frame.continues),
                        ValueId(self.current_block()),
                    ];
                    let module = &mut self.w.a.module;
                    module.operands[module.instructions[phi].operands.range()][2..]
                        .copy_from_slice(&back);
                }
                phi += 1;
            }
        }
        if is_left {
            return self.branch(frame.header);
        }
        // The validator wants a way out of each loop.
        let condition = self.opaque_true();
        self.branch_if(condition, frame.header, frame.merge);
        self.place(frame.merge);
        self.terminate(Operation::Return, &[], 0..0);
    }

    /// The scalar that one lane of operand `column` of these jumps is where they meet.
    fn join(&mut self, receiver: Value, column: usize, lane: usize, edges: &[Edge]) -> ValueId {
        let (function, ty) = (self.function, type_of(self.function[receiver].ty.scalar()));
        let mut operands = smallvec::SmallVec::<[ValueId; 8]>::new();
        for &(block, jump) in edges {
            let carried = function.operands(&function[jump]).get(column).copied();
            operands.extend([
                if let Some(carried) = carried {
                    self.lane(carried, lane)
                } else {
                    self.w.a.undef(ty)
                },
                ValueId(block),
            ]);
        }
        if operands.iter().step_by(2).all(|&value| value == operands[0]) {
            operands[0]
        } else {
            self.w.a.push(Operation::Phi, ty, &operands)
        }
    }
}
