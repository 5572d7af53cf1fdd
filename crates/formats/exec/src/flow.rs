//! The walk over the code, with a mask of the active invocations.

use crate::kernels::{self, any};
use crate::{Machine, Step};
use dxshift_interface::{Result, ensure, error};
use dxshift_ir::{Effect, Inst, Op, Shape, Value};

/// An open construct.
#[derive(Default)]
pub(crate) struct Frame {
    opener: Value,
    /// The end of the arm that runs.
    arm_end: Value,
    /// The invocations that wait for a later arm, or for the next iteration.
    waiting: Vec<bool>,
    exited: Vec<bool>,
}

/// The value that a trace shows for an instruction.
fn shown(value: Value, inst: &Inst) -> Value {
    match inst.op {
        Op::StoreVarying => inst.as_store_varying().value,
        Op::Probe => inst.as_probe().value,
        Op::Discard => inst.as_conditional().condition,
        _ => value,
    }
}

impl Machine<'_> {
    pub(crate) fn execute(&mut self, mut trace: Option<&mut dyn FnMut(Step)>) -> Result<()> {
        let mut value = Value(1);
        let mut depth = 0;
        let mut steps = 0;
        let limit = self.program.step_limit;
        while let Some(inst) = self.function.insts().get(value.index()) {
            steps += 1;
            if inst.op.effect() == Effect::Control {
                // Only a loop can run for ever, so the limit is checked at control flow alone.
                if steps > limit {
                    let error = error!(Limit, "the shader has not ended after {limit} steps");
                    return Err(error.at(inst.origin as usize));
                }
                value = self.control(value, inst, &mut depth);
                continue;
            }
            self.instruction(value, inst).map_err(|error| error.at(inst.origin as usize))?;
            if let Some(trace) = &mut trace
                && self.active[0]
                && !inst.is_constant()
                && inst.op != Op::Nop
            {
                let shown = shown(value, inst);
                let ty = self.function[shown].ty;
                trace(Step {
                    inst,
                    lanes: &self.lanes(shown, 0)[..ty.lanes()],
                    scalar: ty.scalar(),
                });
            }
            // Helpers alone change nothing, and may loop for ever.
            if inst.op == Op::Discard && !self.is_helper.contains(&false) {
                break;
            }
            value.0 += 1;
        }
        Ok(())
    }

    #[inline]
    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<()> {
        match inst.op {
            // These only name planes that are filled already, or have nothing to do in one batch.
            Op::Nop
            | Op::Const
            | Op::Compose
            | Op::SpecConstant
            | Op::Handle
            | Op::Barrier
            | Op::Probe => {}
            Op::LoadVarying | Op::AtCentroid | Op::AtSample => {}
            op if op.is_lanewise() => self.lanewise(value, inst),
            op if matches!(op.shape(), Shape::Reduction(_)) => self.reduce(value, inst),
            Op::Bitcast => self.bitcast(value, inst),
            Op::DerivativeX | Op::DerivativeY => self.derivative(value, inst),
            Op::AtOffset => self.at_offset(value, inst),
            Op::StoreVarying => self.store_varying(inst),
            Op::Discard => self.fill(value, |machine, at| {
                machine.is_helper[at] |= machine.word(inst.as_conditional().condition, 0, at) != 0;
                [0; 4]
            }),
            Op::IsHelper => self.fill(value, |machine, at| [machine.is_helper[at].into(); 4]),
            Op::IsResident => self.fill(value, |_, _| [1; 4]),
            Op::Load | Op::Store | Op::Atomic => self.access_object(value, inst),
            Op::LoadRow | Op::LoadWord | Op::StoreWord | Op::AtomicWord | Op::BufferWords => {
                self.access_buffer(value, inst)
            }
            Op::IncrementCounter | Op::DecrementCounter => self.count(value, inst),
            op if op.accesses_resource() => return self.access_texture(value, inst),
            op => {
                ensure!(
                    op.effect() == Effect::Convergent,
                    Unsupported,
                    "{} cannot be run on the CPU",
                    op.name()
                );
                self.wave(value, inst);
            }
        }
        Ok(())
    }

    fn store_varying(&mut self, inst: &Inst) {
        let stored = inst.as_store_varying().value;
        let first = self.program.varying_plane(inst.varying()) + inst.first_lane();
        for lane in 0..self.function[stored].ty.lanes() {
            self.scratch.clear();
            self.scratch.extend_from_slice(&self.planes[self.place(stored, lane)..][..self.width]);
            self.blend((first + lane) * self.width, 0);
        }
    }

    /// Copies a plane from the scratch, for the active invocations.
    fn blend(&mut self, to: usize, from: usize) {
        kernels::blend(&mut self.planes[to..][..self.width], &self.scratch[from..], &self.active);
    }

    /// Gives the `Param`s or `Merge`s after `receiver` the operands of a jump, all at once.
    fn hand_over(&mut self, jump: &Inst, receiver: Value) {
        let function = self.function;
        let program = self.program;
        let width = self.width;
        let planes = move |value: Value| {
            let ty = function[value].ty;
            let places = program.places[value.index()];
            let halves = move |place: u32| {
                (place..place + ty.scalar().bits().div_ceil(32)).map(move |it| it as usize * width)
            };
            places.into_iter().take(ty.lanes()).flat_map(halves)
        };
        // One operand may be another's receiver, so all are read before any is written.
        self.scratch.clear();
        for from in function.operands(jump).iter().flat_map(|&operand| planes(operand)) {
            self.scratch.extend_from_slice(&self.planes[from..][..width]);
        }
        for (index, to) in function.results(receiver).flat_map(planes).enumerate() {
            self.blend(to, index * width);
        }
    }

    /// Starts the arm that `start` opens, with those of the waiting invocations whose word of
    /// `condition` it `takes`.
    #[inline]
    fn enter(
        &mut self,
        depth: usize,
        start: Value,
        condition: Value,
        takes: impl Fn(u32) -> bool,
    ) -> Value {
        let words = &self.planes[self.place(condition, 0)..][..self.width];
        for ((is_active, waits), &word) in
            self.active.iter_mut().zip(&mut self.frames[depth - 1].waiting).zip(words)
        {
            // Without a branch, this loop becomes vector code.
            *is_active = *waits & takes(word);
            *waits &= !*is_active;
        }
        self.frames[depth - 1].arm_end = self.program.arm_ends[start.index()];
        self.go_on(depth, start)
    }

    /// The next instruction, or the end of the arm if no invocation is left in it.
    fn go_on(&self, depth: usize, value: Value) -> Value {
        match depth.checked_sub(1) {
            _ if any(&self.active) => Value(value.0 + 1),
            Some(innermost) => self.frames[innermost].arm_end,
            // That lies past the code, and ends the run.
            None => Value(u32::MAX),
        }
    }

    fn enter_case(&mut self, depth: usize, start: Value, case: &Inst) -> Value {
        let function = self.function;
        let arm_ends = &self.program.arm_ends;
        let opener = self.frames[depth - 1].opener;
        let next =
            |arm: &Value| Some(arm_ends[arm.index()]).filter(|it| function[*it].op == Op::Case);
        let takes = |selector| {
            let names =
                |case: &Inst| function.case_literals(case).any(|literal| literal == selector);
            names(case)
                || case.is_default_case()
                    && !std::iter::successors(next(&opener), next).any(|it| names(&function[it]))
        };
        let selector = function[opener].as_switch().selector;
        let width = self.width;
        if kernels::is_uniform(&self.planes[self.place(selector, 0)..][..width]) {
            let all_take = takes(self.word(selector, 0, 0));
            return self.enter(depth, start, selector, |_| all_take);
        }
        self.enter(depth, start, selector, takes)
    }

    fn open(&mut self, opener: Value, depth: &mut usize) {
        if *depth == self.frames.len() {
            self.frames.push(Frame::default());
        }
        let frame = &mut self.frames[*depth];
        frame.opener = opener;
        frame.waiting.clone_from(&self.active);
        frame.exited.clear();
        frame.exited.resize(self.width, false);
        *depth += 1;
    }

    /// Gives the instruction to go on with.
    fn control(&mut self, value: Value, inst: &Inst, depth: &mut usize) -> Value {
        match inst.op {
            Op::If => {
                self.open(value, depth);
                self.enter(*depth, value, inst.as_conditional().condition, |word| word != 0)
            }
            Op::Loop | Op::Block | Op::Switch => {
                if inst.op == Op::Loop {
                    self.hand_over(inst, value);
                }
                self.open(value, depth);
                // In a switch, all invocations wait for their cases.
                self.enter(*depth, value, Value::NONE, |_| inst.op != Op::Switch)
            }
            Op::Else => self.enter(*depth, value, Value::NONE, |_| true),
            Op::Case => self.enter_case(*depth, value, inst),
            // Those that wait at the end of a loop go round again.
            Op::End if any(&self.frames[*depth - 1].waiting) => {
                self.enter(*depth, inst.partner(), Value::NONE, |_| true)
            }
            Op::End => {
                *depth -= 1;
                std::mem::swap(&mut self.active, &mut self.frames[*depth].exited);
                self.go_on(*depth, value)
            }
            Op::Param | Op::Merge => Value(value.0 + 1),
            _ => {
                if matches!(inst.op, Op::Exit | Op::Continue) {
                    self.jump(inst, *depth);
                }
                self.active.fill(false);
                self.go_on(*depth, value)
            }
        }
    }

    /// Makes the active invocations wait at the end, or at the start, of the jump's construct.
    fn jump(&mut self, jump: &Inst, depth: usize) {
        let opener = jump.partner();
        let exits = jump.op == Op::Exit;
        self.hand_over(jump, if exits { self.function[opener].partner() } else { opener });
        let index = self.frames[..depth].partition_point(|frame| frame.opener < opener);
        let Frame { waiting, exited, .. } = &mut self.frames[index];
        let arrived = if exits { exited } else { waiting };
        for (has_arrived, is_active) in arrived.iter_mut().zip(&self.active) {
            *has_arrived |= is_active;
        }
    }
}
