//! The walk over a function, and its control flow. Merges and loop parameters become variables.

use super::{Emit, Expr};
use dxshift_interface::{Result, Stage, ensure, error};
use dxshift_ir::{Barrier, Fineness, Inst, Op, Usage, Value};
use naga::{
    Block, DerivativeAxis, DerivativeControl, Expression, Statement, SwitchCase, SwitchValue,
};

/// WGSL allows 127 levels of statements. A construct takes up to three, and our own guards a few.
const NESTING: usize = 116;

/// A construct that has not ended yet.
pub(super) struct Open {
    opener: Value,
    /// The statements before it.
    outer: Block,
    /// The condition or selector.
    operand: Option<Expr>,
    /// Its finished arms; an `If` has one without a value.
    arms: Vec<SwitchCase>,
    /// The levels of statements up to and including it.
    depth: usize,
    /// Whether anything leaves it.
    is_left: bool,
}

impl Emit<'_> {
    pub(super) fn body(&mut self) -> Result<()> {
        for (value, inst) in self.function.iter() {
            self.instruction(value, inst).map_err(|error| error.at(inst.origin as usize))?;
        }
        Ok(())
    }

    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<()> {
        use Op::*;
        self.check_type(inst.ty)?;
        let result = match inst.op {
            Nop | Handle | Param | Merge => return Ok(()),
            _ if inst.is_constant() => return Ok(()),
            Compose => self.compose(inst),
            If | Else | Loop | Block | Switch | Case | End | Exit | Continue | Return
            | Unreachable => {
                return self.control(value, inst);
            }
            LoadVarying => self.load_varying(inst)?,
            StoreVarying => return self.store_varying(inst),
            SpecConstant => self.specialization_constant(inst)?,
            Load | Atomic => self.read_object(inst)?,
            Store => return self.store_object(inst),
            _ if inst.op.accesses_resource() => match self.access(inst)? {
                Some(result) => result,
                None => return Ok(()),
            },
            Barrier => return self.barrier(inst),
            Discard => {
                let condition = self.value(inst.as_conditional().condition);
                self.when(Some(condition), |emit| emit.push(Statement::Kill));
                return Ok(());
            }
            DerivativeX | DerivativeY => self.derivative(inst)?,
            WaveElect | WaveAny | WaveAll | WaveBallot | WaveAllEqual | WaveReadFirst
            | WaveReadLane | WaveReduce | WavePrefix | QuadReadLane | QuadSwap => {
                let result = self.wave(inst)?;
                self.narrow(result, inst.ty)
            }
            // These cannot leave the range of a 16-bit type.
            Select | Bitcast | FNeg | FAbs => self.arithmetic(inst)?,
            _ => {
                let result = self.arithmetic(inst)?;
                self.narrow(result, inst.ty)
            }
        };
        self.define(value, inst, result);
        Ok(())
    }

    fn derivative(&mut self, inst: &Inst) -> Result<Expr> {
        self.need(
            self.module.interface.stage == Stage::Pixel,
            "derivatives outside pixel shaders",
        )?;
        let axis = if inst.op == Op::DerivativeX { DerivativeAxis::X } else { DerivativeAxis::Y };
        let ctrl = match inst.fineness() {
            Fineness::Coarse => DerivativeControl::Coarse,
            Fineness::Fine => DerivativeControl::Fine,
            Fineness::Any => DerivativeControl::None,
        };
        let expr = self.value(inst.as_unary().operand);
        let slope = self.add(Expression::Derivative { axis, ctrl, expr });
        Ok(self.narrow(slope, inst.ty))
    }

    fn barrier(&mut self, inst: &Inst) -> Result<()> {
        self.need(
            self.module.interface.stage == Stage::Compute,
            "barriers outside compute shaders",
        )?;
        let scope = inst.barrier();
        let mut flags = naga::Barrier::empty();
        if scope.intersects(Barrier::DEVICE_MEMORY | Barrier::GROUP_MEMORY) {
            let mut resources = self.module.interface.resources.iter().zip(&self.usage);
            flags |= naga::Barrier::STORAGE;
            flags.set(
                naga::Barrier::TEXTURE,
                resources.any(|(it, usage)| it.kind.is_texture() && usage.contains(Usage::WRITE)),
            );
        }
        // In Direct3D too, the other resources are ordered only within the group.
        let mut resources = self.module.interface.resources.iter().zip(&self.usage);
        if scope.contains(Barrier::DEVICE_MEMORY)
            && resources.any(|(it, usage)| it.globally_coherent && !usage.is_empty())
        {
            self.need_group_coherence("barrier that orders memory")?;
        }
        flags.set(
            naga::Barrier::WORK_GROUP,
            scope.contains(Barrier::SHARED_MEMORY) || flags.is_empty(),
        );
        self.push(if scope.contains(Barrier::THREADS) {
            Statement::ControlBarrier(flags)
        } else {
            Statement::MemoryBarrier(flags)
        });
        Ok(())
    }

    fn declare_results(&mut self, after: Value, name: &str) {
        for result in self.function.results(after) {
            let ty = self.ty(self.function[result].ty);
            self.values[result.index()].variable = Some(self.variable(name, ty, None));
        }
    }

    fn store_results(&mut self, after: Value, inst: &Inst) {
        for (result, &operand) in self.function.results(after).zip(self.function.operands(inst)) {
            if operand != result
                && let Some(variable) = self.values[result.index()].variable
            {
                let value = self.value(operand);
                self.store(variable, value);
            }
        }
    }

    fn load_results(&mut self, after: Value) {
        for result in self.function.results(after) {
            self.values[result.index()].expression =
                self.values[result.index()].variable.map(|variable| self.load(variable));
        }
    }

    fn control(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let ends_construct =
            || self.function.insts().get(value.index() + 1).is_some_and(|next| next.op == Op::End);
        match inst.op {
            Op::Else | Op::Case => self.next_arm(inst),
            Op::End => self.end(value)?,
            Op::Exit => {
                self.store_results(self.function[inst.partner()].partner(), inst);
                if self.function[inst.partner()].op != Op::If {
                    if let Some(left) = self.open.iter_mut().rfind(|it| it.opener == inst.partner())
                    {
                        left.is_left = true;
                    }
                    self.push(Statement::Break);
                }
            }
            Op::Continue => {
                let is_implied = ends_construct()
                    && self.open.last().is_some_and(|open| open.opener == inst.partner());
                self.store_results(inst.partner(), inst);
                if !is_implied {
                    self.push(Statement::Continue);
                }
            }
            Op::Return | Op::Unreachable => {
                for open in &mut self.open {
                    open.is_left = true;
                }
                let value = self.gather_outputs();
                self.push(Statement::Return { value });
            }
            _ => self.begin(value, inst)?,
        }
        Ok(())
    }

    fn begin(&mut self, opener: Value, inst: &Inst) -> Result<()> {
        let depth = self.open.last().map_or(0, |open| open.depth)
            + if matches!(inst.op, Op::If | Op::Loop) { 2 } else { 3 };
        ensure!(
            depth <= NESTING,
            Unsupported,
            "control flow nests too deeply for {}",
            self.job.dialect.name()
        );
        self.declare_results(inst.partner(), "merged");
        let operand = match inst.op {
            Op::If => Some(self.value(inst.as_conditional().condition)),
            Op::Switch => Some(self.value(inst.as_switch().selector)),
            // A block is a switch, because `break` leaves that and `continue` passes through it.
            Op::Block => Some(self.uint(0)),
            _ => {
                self.declare_results(opener, "carried");
                self.store_results(opener, inst);
                None
            }
        };
        let outer = self.take_block();
        self.open.push(Open { opener, outer, operand, arms: Vec::new(), depth, is_left: false });
        match inst.op {
            Op::Loop => self.load_results(opener),
            Op::If | Op::Block => self.next_arm(&Inst::NOP),
            _ => {}
        }
        Ok(())
    }

    /// Gives the statements so far to the current arm, and starts the arm that `inst` opens.
    fn next_arm(&mut self, inst: &Inst) {
        let body = self.take_block();
        let Some(open) = self.open.last_mut() else { return };
        if let Some(last) = open.arms.last_mut() {
            last.body = body;
            last.fall_through = false;
        }
        // A case of naga has one value, so all but the last of an arm fall through.
        let arm = |value| SwitchCase { value, body: Block::new(), fall_through: true };
        if inst.op == Op::Case {
            open.arms.extend(self.function.case_literals(inst).map(SwitchValue::U32).map(arm));
        }
        if inst.op != Op::Case || inst.is_default_case() {
            open.arms.push(arm(SwitchValue::Default));
        }
    }

    fn end(&mut self, end: Value) -> Result<()> {
        let body = self.take_block();
        let Open { opener, outer, operand, mut arms, is_left, .. } =
            self.open.pop().ok_or_else(|| error!(Invalid, "a construct ends that never began"))?;
        self.block = outer;
        let statement = match (operand, arms.pop()) {
            (Some(condition), _) if self.function[opener].op == Op::If => Statement::If {
                condition,
                accept: arms.pop().map(|arm| arm.body).unwrap_or_default(),
                reject: body,
            },
            (Some(selector), Some(last)) => {
                arms.push(SwitchCase { body, fall_through: false, ..last });
                Statement::Switch { selector, cases: arms }
            }
            _ => {
                self.need(is_left || !self.is_wgsl(), "loops that never end")?;
                Statement::Loop { body, continuing: Block::new(), break_if: None }
            }
        };
        self.push(statement);
        self.load_results(end);
        Ok(())
    }
}
