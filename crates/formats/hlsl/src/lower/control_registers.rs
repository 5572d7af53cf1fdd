//! Direct3D 9's `b` and `i` registers, which only branches and loops can read.
//!
//! A uniform is first read as a float. Where that number is all of a condition, or the limit of a
//! counter, it is read again from the other kind of register, and the first read is dead.

use super::Lower;
use super::legacy::Bank;
use super::resource::Origin;
use crate::fault::Result;
use crate::layout::{Packing, ROW, WORD};
use crate::syntax::Operator;
use crate::tree::{ExpressionId, Loop, Node, VariableId};
use crate::types::{Base, Type};
use dxshift_interface::{Register, Resource, ResourceKind, Stage, Variant};
use dxshift_ir::{Effect, Hint, Lane, Op, Scalar, Value};

/// FXC flattens a branch of up to about this many operations.
const FLATTENED_OPERATIONS: usize = 54;

/// One number of a uniform. Each has a `b` or `i` register of its own.
#[derive(Clone, Copy)]
struct Number {
    uniform: VariableId,
    component: u32,
}

/// What becomes of a branch's condition.
pub(super) enum Test {
    Settled(Value),
    /// It could read a `b` register, if the branch proves long.
    Open(Value),
}

impl Lower<'_> {
    /// The number of the type `base` that a lane has been loaded from.
    fn uniform_number(&self, lane: Lane, base: Base) -> Option<Number> {
        let code = self.b.code();
        let load = &code[lane.value()];
        if load.op != Op::LoadRow {
            return None;
        }
        let Origin::Constants(uniform, Bank::Float) =
            self.t.resources.origins[code.resource_of(load)]
        else {
            return None;
        };
        let row = u32::try_from(code.splat_bits(load.as_load_row().row)?).ok()?;
        let wanted = row.checked_mul(ROW)? + WORD * lane.index() as u32;
        // The search ends with an error at the component that it finds.
        let mut search = |leaf: Type, first: u32, offset: u32| {
            let Some(leaf) = leaf.numeric().filter(|leaf| leaf.base == base) else { return Ok(()) };
            let is_wanted =
                |&index: &u32| offset + Packing::Registers.offset_of(leaf, index) == wanted;
            (0..leaf.count() as u32).find(is_wanted).map_or(Ok(()), |index| Err(first + index))
        };
        let component = self
            .types
            .each_placed(self.program[uniform].ty, Packing::Registers, (0, 0), &mut search)
            .err()?;
        Some(Number { uniform, component })
    }

    fn is_reserved(&self, number: Number, letter: u8) -> bool {
        self.reservations_of(number.uniform).iter().any(|it| it.applies && it.letter == letter)
    }

    fn load_number(&mut self, number: Number, bank: Bank) -> Result<Value> {
        let buffer = Resource::new(ResourceKind::ConstantBuffer, Register::default());
        let resource = self.resource(Origin::Constants(number.uniform, bank), |_| Ok(buffer))?;
        let handle = self.b.handle(resource, Value::NONE, false);
        let row = self.b.uint(number.component);
        let register = self.b.load_row(handle, row, Scalar::F32);
        Ok(self.b.extract(register, 0))
    }

    /// The uniform boolean that is all of a test, and whether the test asks for it to be false.
    fn tested_boolean(&self, test: Value) -> Option<(Number, bool)> {
        let code = self.b.code();
        let mut lane = code.lane(test, 0);
        let mut is_opposite = false;
        while code[lane.value()].op == Op::Not {
            lane = code.lane(code[lane.value()].as_unary().operand, lane.index());
            is_opposite = !is_opposite;
        }
        let comparison = &code[lane.value()];
        if !matches!(comparison.op, Op::FNe | Op::FEq)
            || code.splat_bits(comparison.as_binary().right) != Some(0)
        {
            return None;
        }
        let number =
            self.uniform_number(code.lane(comparison.as_binary().left, lane.index()), Base::Bool)?;
        Some((number, is_opposite != (comparison.op == Op::FEq)))
    }

    /// Makes a branch read a `b` register where FXC's does.
    pub(super) fn branch_test(
        &mut self,
        condition: ExpressionId,
        test: Value,
        hint: Hint,
    ) -> Result<Test> {
        let has_branches = self.model() > 20 && self.profile.variant != Variant::B
            || (self.model(), self.profile.stage) == (20, Stage::Vertex);
        let found = if self.is_legacy() && has_branches && self.purpose == super::Purpose::Shader {
            self.tested_boolean(test)
        } else {
            None
        };
        let Some((number, is_opposite)) = found else { return Ok(Test::Settled(test)) };
        if !self.is_reserved(number, b'b') {
            if self.is_reserved(number, b'c') || hint == Hint::Straighten {
                return Ok(Test::Settled(test));
            } else if hint != Hint::Keep && !self.t.marks.long_branches.contains(&condition) {
                return Ok(Test::Open(test));
            }
        }
        let register = self.load_number(number, Bank::Boolean)?;
        let holds = self.b.binary_bits(Op::FNe, register, 0);
        Ok(Test::Settled(if is_opposite { self.b.unary(Op::Not, holds) } else { holds }))
    }

    /// Asks for another attempt if the code from the instruction `start` on is too long to flatten.
    pub(super) fn weigh_branch(&mut self, condition: ExpressionId, start: usize) {
        let mut operations = 0;
        for inst in &self.b.code().insts()[start..] {
            if inst.effect() == Effect::Pure
                && !matches!(
                    inst.op,
                    Op::Nop | Op::Const | Op::Compose | Op::Handle | Op::FNeg | Op::FAbs
                )
            {
                operations += 1;
            }
            let is_costly =
                matches!(inst.op, Op::Loop | Op::Sample | Op::SampleLevel | Op::SampleGradient);
            if is_costly || operations > FLATTENED_OPERATIONS {
                self.t.marks.long_branches.insert(condition);
                return;
            }
        }
    }

    /// Whether an expression only names a variable or a fixed part of one, and which.
    fn named_variable(&self, mut id: ExpressionId) -> Option<VariableId> {
        loop {
            id = match self.program[id].node {
                Node::Variable(variable) => return Some(variable),
                Node::Field(whole, _) | Node::Swizzle(whole, _) => whole,
                Node::Index(whole, index) if self.program[index].is_constant => whole,
                _ => return None,
            };
        }
    }

    /// The counter of `for (i = 0; i < n; i++)` and its limit as an `i` register, if `n` is a uniform.
    pub(super) fn count_in_register(
        &mut self,
        repetition: &Loop,
    ) -> Result<Option<(ExpressionId, Value)>> {
        let node = |id: Option<ExpressionId>| id.map(|id| self.program[id].node);
        let (
            Some(Node::Binary(Operator::Less, left, right)),
            Some(Node::Update { operator: Operator::Add, target, value, .. }),
        ) = (node(repetition.condition), node(repetition.step))
        else {
            return Ok(None);
        };
        let [Node::Variable(counter), Node::Variable(stepped), Node::Literal(1)] =
            [left, target, value].map(|it| self.program[it].node)
        else {
            return Ok(None);
        };
        let Some(limit) = self.named_variable(right) else { return Ok(None) };
        let written = self.written(repetition.body_events)?;
        let start = self.expression(left)?[0];
        if counter != stepped
            || self.bits(start) != Some(0)
            || written.contains(&counter)
            || written.contains(&limit)
        {
            return Ok(None);
        }
        let limit = self.expression(right)?[0];
        match self.uniform_number(limit, Base::Int) {
            Some(number) if self.is_reserved(number, b'i') || !self.is_reserved(number, b'c') => {
                Ok(Some((left, self.load_number(number, Bank::Integer)?)))
            }
            _ => Ok(None),
        }
    }
}
