//! Writes the IR of a state's value as an expression, lane by lane and without branches.
//!
//! In `fx_2_0` every number is a float, and a truth is 0 or 1. Later effects have integers, and
//! masks for truths.

use super::{EXPRESSION, Expression, Operation, Place, Step, TYPED_EXPRESSION, Table};
use crate::RegisterSet;
use crate::emit::table::{self, Entry};
use dxshift_interface::{Result, bail, ensure, error};
use dxshift_ir::{Exits, Function, Inst, Lowering, Module, Op, Scalar, Value, eval};
use std::borrow::Cow;
use std::collections::HashMap;

/// What expressions lack.
pub const LOWERING: Lowering = {
    use Op::*;
    Lowering::new(Exits::Any, &[FRem, Tan, Sinh, Cosh, Tanh, LegacyMul, LegacyMad, LegacyDot], &[])
};

/// The operations that are one step, as the untyped and the typed form have them.
const DIRECT: &[(Op, Option<Operation>, Operation)] = {
    use Operation::*;
    &[
        (Op::FAdd, Some(Add), Add),
        (Op::FMul, Some(Mul), Mul),
        (Op::FNeg, Some(Neg), Neg),
        (Op::FMin, Some(Min), Min),
        (Op::FMax, Some(Max), Max),
        (Op::FLt, Some(Lt), Lt),
        (Op::FGe, Some(Ge), Ge),
        (Op::Reciprocal, Some(Rcp), Rcp),
        (Op::InverseSqrt, Some(Rsq), Rsq),
        (Op::Fract, Some(Frc), Frc),
        (Op::Exp2, Some(Exp), Exp),
        (Op::Log2, Some(Log), Log),
        (Op::Sin, Some(Sin), Sin),
        (Op::Cos, Some(Cos), Cos),
        (Op::Asin, Some(Asin), Asin),
        (Op::Acos, Some(Acos), Acos),
        (Op::Atan, Some(Atan), Atan),
        (Op::IAdd, Some(Add), IAdd),
        (Op::IMul, Some(Mul), IMul),
        (Op::INeg, Some(Neg), INeg),
        (Op::SMin, Some(Min), IMin),
        (Op::SMax, Some(Max), IMax),
        (Op::UMin, Some(Min), UMin),
        (Op::UMax, Some(Max), UMax),
        (Op::SLt, Some(Lt), BiLt),
        (Op::SGe, Some(Ge), BiGe),
        (Op::ULt, Some(Lt), BuLt),
        (Op::UGe, Some(Ge), BuGe),
        (Op::And, Some(Min), And),
        (Op::Or, Some(Max), Or),
        (Op::FDiv, None, Div),
        (Op::Sqrt, None, Sqrt),
        (Op::Floor, None, Floor),
        (Op::Ceil, None, Ceil),
        (Op::RoundEven, None, Round),
        (Op::IEq, None, BiEq),
        (Op::INe, None, BiNe),
        (Op::UDiv, None, UDiv),
        (Op::URem, None, UMod),
        (Op::SDiv, None, IDiv),
        (Op::Xor, None, Xor),
        (Op::Not, None, Not),
        (Op::Shl, None, IShl),
        (Op::SShr, None, IShr),
        (Op::UShr, None, UShr),
        (Op::Select, None, MovC),
        (Op::FloatToSint, None, FtoI),
        (Op::FloatToUint, None, FtoU),
        (Op::SintToFloat, None, ItoF),
        (Op::UintToFloat, None, UtoF),
    ]
};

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
    let (resources, nowhere) = (&module.interface.resources, Place::new(Table::Literal, 0));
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
    members.sort_by_key(|(_, member)| std::cmp::Reverse(member.size.div_ceil(16)));
    let (mut firsts, mut entries, mut next) = (vec![0; resources.len()], Vec::new(), 0);
    for (resource, member) in members {
        entries.push(Entry { set: RegisterSet::Float, first: next, member: Cow::Borrowed(member) });
        (firsts[resource], next) = (next, next + member.size.div_ceil(16));
        ensure!(
            next <= crate::declarations::BUFFER_ROWS,
            Limit,
            "a state's expression reads {next} registers"
        );
    }
    let (function, version) = (&module.main, if is_typed { TYPED_EXPRESSION } else { EXPRESSION });
    let (expression, places) = (
        Expression { version, ..Expression::default() },
        vec![[nowhere; 4]; function.insts().len()],
    );
    let is_scalar = function.insts().iter().filter(|inst| inst.op == Op::StoreVarying).count() == 1;
    let mut emit = Emit {
        module,
        function,
        is_typed,
        is_scalar,
        expression,
        literals: HashMap::new(),
        places,
        firsts,
        open: Vec::new(),
        active: nowhere,
        temps: 0,
    };
    function.iter().try_for_each(|(value, inst)| {
        emit.instruction(value, inst).map_err(|error| error.at(inst.origin as usize))
    })?;
    ensure!(emit.temps < super::LANES, Limit, "a state's expression has {} steps", emit.temps);
    emit.expression.encode(&table::encode(entries, version, "tx"))
}

impl Emit<'_> {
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
        let (bits, all) = (self.bits(scalar, bits), &mut self.expression.literals);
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

    /// One lane of an operation.
    fn apply(&mut self, op: Op, sources: &[Place]) -> Result<Place> {
        use Op::*;
        let direct = DIRECT
            .iter()
            .find(|row| row.0 == op)
            .and_then(|row| if self.is_typed { Some(row.2) } else { row.1 });
        if let Some(operation) = direct {
            let result = self.step(operation, sources);
            // Whether these give a mask or 1.0 is not known, as FXC does not write them; both count
            // as true.
            let truths = (self.is_typed && matches!(op, FLt | FGe))
                .then(|| [1, 0].map(|bit| self.literal(Scalar::Bool, bit)));
            return Ok(
                truths.map_or(result, |[yes, no]| self.step(Operation::MovC, &[result, yes, no]))
            );
        }
        let (x, y, z) = (sources[0], sources[1 % sources.len()], sources[2 % sources.len()]);
        let (op, sources) = match op {
            Mask if !self.is_typed => (FNeg, vec![x]),
            Bitcast | Mask if self.is_typed => return Ok(x),
            // Integers are whole floats already, and the runtime rounds an index.
            FloatToSint | FloatToUint | SintToFloat | UintToFloat => return Ok(x),
            FSub => (FAdd, vec![x, self.apply(FNeg, &[y])?]),
            ISub => (IAdd, vec![x, self.apply(INeg, &[y])?]),
            FMad | Fma => (FAdd, vec![self.apply(FMul, &[x, y])?, z]),
            IMad => (IAdd, vec![self.apply(IMul, &[x, y])?, z]),
            SRem if self.is_typed => (
                ISub,
                vec![x, self.apply(SDiv, &[x, y]).and_then(|whole| self.apply(IMul, &[whole, y]))?],
            ),
            FDiv => (FMul, vec![x, self.apply(Reciprocal, &[y])?]),
            Sqrt => (Reciprocal, vec![self.apply(InverseSqrt, &[x])?]),
            FAbs => (FMax, vec![x, self.apply(FNeg, &[x])?]),
            Saturate => (
                FMin,
                vec![self.float(1.0), {
                    let zero = self.float(0.0);
                    self.apply(FMax, &[x, zero])?
                }],
            ),
            Floor => (FSub, vec![x, self.apply(Fract, &[x])?]),
            Ceil => (
                FAdd,
                vec![
                    x,
                    self.apply(FNeg, &[x]).and_then(|opposite| self.apply(Fract, &[opposite]))?,
                ],
            ),
            Trunc => (
                Select,
                vec![
                    {
                        let zero = self.float(0.0);
                        self.apply(FLt, &[x, zero])?
                    },
                    self.apply(Ceil, &[x])?,
                    self.apply(Floor, &[x])?,
                ],
            ),
            RoundEven => (
                Floor,
                vec![{
                    let half = self.float(0.5);
                    self.apply(FAdd, &[x, half])?
                }],
            ),
            FEq | IEq => (And, vec![self.apply(FGe, &[x, y])?, self.apply(FGe, &[y, x])?]),
            FNe | INe | Xor => (Not, vec![self.apply(FEq, &[x, y])?]),
            Not => (FSub, vec![self.float(1.0), x]),
            Select => {
                return self
                    .apply(FNeg, &[x])
                    .map(|negated| self.step(Operation::Cmp, &[negated, z, y]));
            }
            _ => bail!(Unsupported, "a state's expression cannot have the operation {}", op.name()),
        };
        self.apply(op, &sources)
    }

    /// The lanes of a register, `row` registers after `first`.
    fn row(&mut self, table: Table, first: u32, row: Value) -> [Place; 4] {
        let (mut rest, mut known) = (Some(row), self.function.splat_bits(row));
        if known.is_some() {
            rest = None;
        } else if self.function[row].op == Op::IAdd
            && let Some(step) =
                self.function.splat_bits(self.function[row].args[1]).filter(|&step| step < 1 << 16)
        {
            (rest, known) = (Some(self.function[row].args[0]), Some(step));
        }
        let index = rest.map(|value| match self.places[value.index()][0] {
            place if place.index.is_some() => self.step(Operation::Mov, &[place]),
            place => place,
        });
        [0, 1, 2, 3].map(|lane| Place {
            table,
            lane: 4 * (first + known.unwrap_or(0) as u32) + lane,
            index: index.map(|it| (it.table, it.lane)),
        })
    }

    fn instruction(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let (function, lanes) = (self.function, inst.ty.lanes());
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
            Op::Compose => (0..lanes)
                .map(|it| function.lane(value, it))
                .zip(&mut result)
                .for_each(|(it, to)| *to = self.places[it.value().index()][it.index()]),
            Op::LoadRow => {
                result = self.row(
                    Table::Constant,
                    self.firsts[function[operands[0]].imm as usize],
                    operands[1],
                )
            }
            Op::Load if !self.module.objects[inst.imm as usize].data.is_empty() => {
                let (data, first) = (
                    &self.module.objects[inst.imm as usize].data,
                    self.expression.literals.len().div_ceil(4),
                );
                let rows = data.chunks(lanes).flat_map(|row| {
                    [0, 1, 2, 3].map(|lane| {
                        self.bits(inst.ty.scalar(), row.get(lane).copied().unwrap_or(0))
                    })
                });
                let rows: Vec<_> = rows.collect();
                self.expression.literals.resize(4 * first, 0);
                self.expression.literals.extend(rows);
                result = self.row(Table::Literal, first as u32, operands[0]);
            }
            Op::StoreVarying => self.store(
                4 * inst.varying().index() as u32 + inst.first_lane() as u32,
                self.places[operands[0].index()][0],
            ),
            Op::Dot | Op::Any | Op::All => {
                let (a, b) = (
                    self.places[operands[0].index()],
                    self.places[operands[operands.len() - 1].index()],
                );
                for lane in 0..function[operands[0]].ty.lanes() {
                    let (term, join) = if inst.op == Op::Dot {
                        (self.apply(Op::FMul, &[a[lane], b[lane]])?, Op::FAdd)
                    } else {
                        (a[lane], if inst.op == Op::Any { Op::Or } else { Op::And })
                    };
                    result[0] =
                        if lane == 0 { term } else { self.apply(join, &[result[0], term])? };
                }
            }
            _ if operands.is_empty() || inst.op.effect() != dxshift_ir::Effect::Pure => {
                bail!(
                    Unsupported,
                    "a state's expression cannot have the operation {}",
                    inst.op.name()
                )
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
        if inst.op != Op::Merge {
            self.places[value.index()] = result;
        }
        Ok(())
    }

    fn store(&mut self, lane: u32, source: Place) {
        let destination = Place::new(Table::Output, lane);
        match self
            .expression
            .steps
            .last_mut()
            .filter(|last| last.destination == source && self.is_scalar)
        {
            Some(last) => last.destination = destination,
            None => self.expression.steps.push(Step {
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
                    let holds = self.places[inst.args[0].index()][0];
                    otherwise = Some(
                        self.apply(Op::Not, &[holds])
                            .and_then(|fails| self.apply(Op::And, &[self.active, fails]))?,
                    );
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
                    .rposition(|open| open.opener.index() == inst.imm as usize)
                    .ok_or_else(|| error!(Invalid, "an exit has no construct"))?;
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
                self.function
                    .results(value)
                    .zip(results)
                    .for_each(|(merge, lanes)| self.places[merge.index()] = lanes);
                self.active = left;
            }
            _ => {}
        }
        Ok(())
    }
}
