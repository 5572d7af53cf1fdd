//! Writes the IR of a state's value as an expression, lane by lane and without branches.
//!
//! In `fx_2_0` every number is a float, and a truth is 0 or 1. Later effects have integers, and
//! masks for truths.

mod arithmetic;

use super::{EXPRESSION, Expression, Operation, Place, Step, TYPED_EXPRESSION, Table};
use crate::declarations::BUFFER_ROWS;
use crate::emit::table::{self, Entry};
use crate::{ROW_BYTES, RegisterSet};
use dxshift_interface::{Error, Result, bail, ensure, error};
use dxshift_ir::{Effect, Exits, Function, Inst, Lowering, Module, Op, Scalar, Type, Value, eval};
use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

/// What expressions lack.
pub const LOWERING: Lowering = {
    use Op::*;
    Lowering::new(Exits::Any, &[FRem, Tan, Sinh, Cosh, Tanh, LegacyMul, LegacyMad, LegacyDot], &[])
};

fn unsupported(op: Op) -> Error {
    error!(Unsupported, "a state's expression cannot have the operation {}", op.name())
}

/// A branch or block whose arms all run.
struct Open {
    opener: Value,
    /// Whether its second arm is the one that counts.
    otherwise: Option<Place>,
    /// Whether an exit so far is taken, and the values that it carries.
    left: Place,
    results: Vec<[Place; 4]>,
}

struct Emit<'a> {
    module: &'a Module,
    function: &'a Function,
    is_typed: bool,
    /// Whether the result is one number, so that its last step can write it.
    is_scalar: bool,
    expression: Expression,
    literals: HashMap<u64, u32>,
    /// The lanes of each value.
    places: Vec<[Place; 4]>,
    /// The first register of each resource.
    firsts: Vec<u32>,
    open: Vec<Open>,
    /// Whether the current arm counts.
    active: Place,
    temps: u32,
}

/// Writes a module whose buffers each hold one variable, and whose outputs are the registers of the
/// result.
pub fn write(module: &Module, is_typed: bool) -> Result<Vec<u8>> {
    let (expression, table) = expression_of(module, is_typed)?;
    expression.encode(&table, None)
}

/// The same for a module whose outputs are these registers of a shader.
pub(super) fn write_preshader(module: &Module, filled: Range<u32>) -> Result<Vec<u8>> {
    let (mut expression, table) = expression_of(module, false)?;
    expression.version = EXPRESSION + 1;
    expression.encode(&table, Some(filled))
}

/// The steps, and the content of their constant table.
fn expression_of(module: &Module, is_typed: bool) -> Result<(Expression, Vec<u8>)> {
    let resources = &module.interface.resources;
    let nowhere = Place::new(Table::Literal, 0);
    let mut members: Vec<_> = resources
        .iter()
        .enumerate()
        .filter_map(|(at, it)| Some((at, it.layout.as_ref()?.members.first()?)))
        .collect();
    ensure!(
        members.len() == resources.len(),
        Unsupported,
        "a state's expression cannot read textures or buffers"
    );
    members.sort_by_key(|(_, member)| std::cmp::Reverse(member.size.div_ceil(ROW_BYTES)));
    let mut firsts = vec![0; resources.len()];
    let mut entries = Vec::new();
    let mut next = 0;
    for (resource, member) in members {
        entries.push(Entry { set: RegisterSet::Float, first: next, member: Cow::Borrowed(member) });
        firsts[resource] = next;
        next += member.size.div_ceil(ROW_BYTES);
        ensure!(next <= BUFFER_ROWS, Limit, "a state's expression reads {next} registers");
    }
    let function = &module.main;
    let version = if is_typed { TYPED_EXPRESSION } else { EXPRESSION };
    let is_scalar = function.insts().iter().filter(|inst| inst.op == Op::StoreVarying).count() == 1;
    let mut emit = Emit {
        module,
        function,
        is_typed,
        is_scalar,
        expression: Expression { version, ..Expression::default() },
        literals: HashMap::new(),
        places: vec![[nowhere; 4]; function.insts().len()],
        firsts,
        open: Vec::new(),
        active: nowhere,
        temps: 0,
    };
    for (value, inst) in function.iter() {
        emit.instruction(value, inst).map_err(|error| error.at(inst.origin as usize))?;
    }
    ensure!(emit.temps < super::LANES, Limit, "a state's expression has {} steps", emit.temps);
    Ok((emit.expression, table::encode(entries, version, "tx")))
}

impl Emit<'_> {
    /// A constant as the list of literals holds it: 32 bits if it is typed, and else a double.
    fn bits(&self, scalar: Scalar, bits: u64) -> u64 {
        match scalar {
            Scalar::Bool if self.is_typed => u64::from((bits as u32 & 1).wrapping_neg()),
            _ if self.is_typed => bits,
            Scalar::Bool => f64::from(bits as u32 & 1).to_bits(),
            _ if scalar.is_float() => eval::to_float(scalar, bits).to_bits(),
            _ => f64::from(bits as i32).to_bits(),
        }
    }

    fn literal(&mut self, scalar: Scalar, bits: u64) -> Place {
        let bits = self.bits(scalar, bits);
        let all = &mut self.expression.literals;
        let lane = *self.literals.entry(bits).or_insert_with(|| {
            all.push(bits);
            all.len() as u32 - 1
        });
        Place::new(Table::Literal, lane)
    }

    fn float(&mut self, number: f32) -> Place {
        self.literal(Scalar::F32, number.to_bits().into())
    }

    fn step(&mut self, operation: Operation, sources: &[Place]) -> Place {
        let destination = Place::new(Table::Temp, self.temps);
        self.temps += 1;
        // FXC marks every operation on two numbers so.
        self.expression.steps.push(Step {
            operation,
            lanes: 1,
            broadcasts: sources.len() == 2,
            sources: sources.into(),
            destination,
        });
        destination
    }

    /// The first lane of a value.
    fn scalar(&self, value: Value) -> Place {
        self.places[value.index()][0]
    }

    /// The computed part of an index, if it has one, and the constant that is added to it.
    fn split_index(&self, index: Value) -> (Option<Value>, u32) {
        if let Some(known) = self.function.splat_bits(index) {
            return (None, known as u32);
        }
        let inst = &self.function[index];
        if inst.op == Op::IAdd
            && let Some(step) = self.function.splat_bits(inst.as_binary().right)
            && step <= u16::MAX.into()
        {
            return (Some(inst.as_binary().left), step as u32);
        }
        (Some(index), 0)
    }

    /// The lanes of a register, `row` registers after `first`.
    fn row(&mut self, table: Table, first: u32, row: Value) -> [Place; 4] {
        let (computed, known) = self.split_index(row);
        // An index cannot have an index of its own.
        let index = computed.map(|value| match self.scalar(value) {
            place if place.index.is_some() => self.step(Operation::Mov, &[place]),
            place => place,
        });
        [0, 1, 2, 3].map(|lane| Place {
            table,
            lane: 4 * (first + known) + lane,
            index: index.map(|it| (it.table, it.lane)),
        })
    }

    /// Appends a table to the literals, with one register for each element. Gives the first.
    fn add_table(&mut self, data: &[u64], element: Type) -> u32 {
        let first = self.expression.literals.len().div_ceil(4);
        self.expression.literals.resize(4 * first, 0);
        for row in data.chunks(element.lanes()) {
            for lane in 0..4 {
                let bits = self.bits(element.scalar(), row.get(lane).copied().unwrap_or(0));
                self.expression.literals.push(bits);
            }
        }
        first as u32
    }

    /// `Dot`, `Any` or `All`.
    fn reduce(&mut self, inst: &Inst) -> Result<Place> {
        let [left, right, ..] = inst.arithmetic_operands();
        let join = match inst.op {
            Op::Dot => Op::FAdd,
            Op::Any => Op::Or,
            _ => Op::And,
        };
        let term = |emit: &mut Self, lane: usize| {
            let own = emit.places[left.index()][lane];
            if inst.op == Op::Dot {
                emit.apply(Op::FMul, &[own, emit.places[right.index()][lane]])
            } else {
                Ok(own)
            }
        };
        let mut result = term(self, 0)?;
        for lane in 1..self.function[left].ty.lanes() {
            let next = term(self, lane)?;
            result = self.apply(join, &[result, next])?;
        }
        Ok(result)
    }

    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let function = self.function;
        let lanes = inst.ty.lanes();
        let operands = function.operands(inst);
        let mut result = self.places[value.index()];
        match inst.op {
            Op::Nop | Op::Handle | Op::Merge | Op::Return => {}
            Op::If | Op::Else | Op::Block | Op::Exit | Op::End | Op::Unreachable => {
                self.control(value, inst)?
            }
            _ if inst.ty.scalar() == Scalar::F64 => {
                bail!(Unsupported, "a state's expression cannot have doubles")
            }
            Op::Const => result[0] = self.literal(inst.ty.scalar(), inst.bits()),
            Op::Compose => {
                for (at, place) in result[..lanes].iter_mut().enumerate() {
                    let lane = function.lane(value, at);
                    *place = self.places[lane.value().index()][lane.index()];
                }
            }
            Op::LoadRow => {
                let first = self.firsts[function.resource_of(inst)];
                result = self.row(Table::Constant, first, inst.as_load_row().row);
            }
            Op::Load if !self.module.objects[inst.object()].data.is_empty() => {
                let first = self.add_table(&self.module.objects[inst.object()].data, inst.ty);
                result = self.row(Table::Literal, first, inst.as_object_access().index);
            }
            Op::StoreVarying => {
                let lane = 4 * self.module.varying(inst.varying()).index + inst.first_lane() as u32;
                self.store(lane, self.scalar(inst.as_store_varying().value));
            }
            Op::Dot | Op::Any | Op::All => result[0] = self.reduce(inst)?,
            op if operands.is_empty() || op.effect() != Effect::Pure => {
                return Err(unsupported(op));
            }
            op => {
                for (lane, to) in result.iter_mut().enumerate().take(lanes) {
                    let source = |operand: &Value| {
                        self.places[operand.index()][lane.min(function[*operand].ty.lanes() - 1)]
                    };
                    *to = self.apply(op, &operands.iter().map(source).collect::<Vec<_>>())?;
                }
            }
        }
        // A merge got its lanes at the end of its construct.
        if inst.op != Op::Merge {
            self.places[value.index()] = result;
        }
        Ok(())
    }

    fn store(&mut self, lane: u32, source: Place) {
        let destination = Place::new(Table::Output, lane);
        match self.expression.steps.last_mut() {
            Some(last) if self.is_scalar && last.destination == source => {
                last.destination = destination
            }
            _ => self.expression.steps.push(Step {
                operation: Operation::Mov,
                lanes: 1,
                broadcasts: false,
                sources: vec![source],
                destination,
            }),
        }
    }

    fn control(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let never = self.literal(Scalar::Bool, 0);
        if self.open.is_empty() {
            self.active = self.literal(Scalar::Bool, 1);
        }
        match inst.op {
            Op::If | Op::Block => {
                let mut otherwise = None;
                if inst.op == Op::If {
                    let holds = self.scalar(inst.as_conditional().condition);
                    otherwise = Some(self.combine(Op::And, self.active, Op::Not, &[holds])?);
                    self.active = self.apply(Op::And, &[self.active, holds])?;
                }
                self.open.push(Open { opener: value, otherwise, left: never, results: Vec::new() });
            }
            Op::Else => {
                self.active = self.open.last().and_then(|open| open.otherwise).unwrap_or(never)
            }
            Op::Exit => {
                let at = self
                    .open
                    .iter()
                    .rposition(|open| open.opener == inst.partner())
                    .ok_or_else(|| error!(Invalid, "an exit has no construct"))?;
                // Where this arm counts, its values take the place of those of earlier exits.
                for (position, operand) in self.function.operands(inst).iter().enumerate() {
                    let mut lanes = self.places[operand.index()];
                    if let Some(&earlier) = self.open[at].results.get(position) {
                        for lane in 0..self.function[*operand].ty.lanes() {
                            lanes[lane] =
                                self.apply(Op::Select, &[self.active, lanes[lane], earlier[lane]])?;
                        }
                        self.open[at].results[position] = lanes;
                    } else {
                        self.open[at].results.push(lanes);
                    }
                }
                self.open[at].left = self.apply(Op::Or, &[self.open[at].left, self.active])?;
            }
            Op::End => {
                let Some(Open { left, results, .. }) = self.open.pop() else { return Ok(()) };
                for (merge, lanes) in self.function.results(value).zip(results) {
                    self.places[merge.index()] = lanes;
                }
                self.active = left;
            }
            _ => {}
        }
        Ok(())
    }
}
