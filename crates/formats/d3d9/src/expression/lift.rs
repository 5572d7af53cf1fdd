//! Lifts a preshader into its shader, and a texture shader to a pixel shader.

use super::{Expression, Operation, Place, Step, Table};
use crate::declarations::{BUFFER_ROWS, Bank};
use crate::{Constant, FloatMode, Options, Semantic, Usage};
use dxshift_container::Reader;
use dxshift_interface::{
    Model, Name, Resource, ResourceKind, Result, Side, Stage, SystemValue, Varying, bail, ensure,
    error,
};
use dxshift_ir::{Builder, Flags, Op, Scalar, Type, Value};
use std::collections::HashMap;
use std::f64::consts::{FRAC_PI_2, PI};

/// The state of lifting one expression.
pub(crate) struct Evaluation<'a> {
    b: &'a mut Builder,
    expression: &'a Expression,
    /// Each constant with its first row in the buffer, sorted by its own registers.
    inputs: &'a [(Constant, u32)],
    buffer: usize,
    /// A product is the shader's own, so that the result is that of the same source without a
    /// preshader.
    product: Op,
    /// What each lane that was written holds.
    pub lanes: HashMap<(Table, u32), Value>,
}

impl<'a> Evaluation<'a> {
    pub fn new(
        b: &'a mut Builder,
        expression: &'a Expression,
        inputs: &'a [(Constant, u32)],
        buffer: usize,
        options: &Options,
    ) -> Self {
        let product =
            if options.float_mode == FloatMode::Strict { Op::LegacyMul } else { Op::FMul };
        Self { b, expression, inputs, buffer, product, lanes: HashMap::new() }
    }

    pub fn run(&mut self) -> Result<()> {
        self.expression.steps.iter().try_for_each(|step| self.step(step))
    }

    /// The lanes of a register; those that were never written are zero.
    pub fn register(&mut self, table: Table, number: u32) -> Value {
        let zero = self.b.float(Type::F32, 0.0);
        self.b.concatenate(
            &[0, 1, 2, 3]
                .map(|lane| self.lanes.get(&(table, 4 * number + lane)).copied().unwrap_or(zero)),
        )
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        let mut sources = Vec::with_capacity(step.sources.len());
        for (position, &place) in step.sources.iter().enumerate() {
            let count =
                if step.broadcasts && position == 0 || step.operation == Operation::ScatteredDot {
                    1
                } else {
                    step.lanes
                };
            let lanes = (0..count)
                .map(|lane| self.read(Place { lane: place.lane + lane, ..place }))
                .collect::<Result<Vec<_>>>()?;
            let value = self.b.concatenate(&lanes);
            sources.push(if step.operation == Operation::ScatteredDot {
                value
            } else {
                self.b.broadcast(value, step.lanes as usize)
            });
        }
        let (result, Place { table, lane, index }) =
            (self.compute(step.operation, &sources)?, step.destination);
        ensure!(
            table >= Table::Output && index.is_none(),
            Invalid,
            "an expression writes where it cannot"
        );
        for position in 0..step.written() {
            self.lanes.insert((table, lane + position), self.b.extract(result, position as usize));
        }
        self.b.check()
    }

    fn read(&mut self, Place { table, lane, index }: Place) -> Result<Value> {
        ensure!(
            index.is_none() || table == Table::Constant,
            Unsupported,
            "an expression indexes its {table} registers"
        );
        match table {
            Table::Literal => match self.expression.literals.get(lane as usize) {
                Some(&bits) => Ok(self.b.float(Type::F32, f64::from_bits(bits))),
                None => bail!(Invalid, "an expression reads a literal that it lacks"),
            },
            Table::Constant => {
                let owner =
                    self.inputs[..self.inputs.partition_point(|it| it.0.first <= lane / 4)].last();
                let owner =
                    owner.filter(|(constant, _)| lane / 4 < constant.first + constant.count);
                let (constant, start) = owner.ok_or_else(|| {
                    error!(Invalid, "an expression reads c{}, which its table lacks", lane / 4)
                })?;
                let mut row = self.b.uint(start + lane / 4 - constant.first);
                if let Some((table, lane)) = index {
                    let step = self.read(Place::new(table, lane))?;
                    let step = self.b.unary(Op::RoundEven, step);
                    let step = self.b.convert(Op::FloatToSint, Flags::GUARDED, step, Scalar::I32);
                    let sum = self.b.binary(Op::IAdd, row, step);
                    row = self.b.binary_bits(Op::UMin, sum, (start + constant.count - 1).into());
                }
                let handle = self.b.handle(self.buffer, Value::NONE, false);
                let row = self.b.load_row(handle, row, Scalar::F32);
                Ok(self.b.extract(row, lane as usize % 4))
            }
            _ => Ok(self
                .lanes
                .get(&(table, lane))
                .copied()
                .unwrap_or_else(|| self.b.float(Type::F32, 0.0))),
        }
    }

    fn compute(&mut self, operation: Operation, sources: &[Value]) -> Result<Value> {
        use Operation::*;
        let (b, x, y) = (&mut *self.b, sources[0], sources[1 % sources.len()]);
        let [zero, one] = [0.0, 1.0].map(|number| b.float(b.type_of(x), number));
        let unary = [
            (Neg, Op::FNeg),
            (Rcp, Op::Reciprocal),
            (Frc, Op::Fract),
            (Exp, Op::Exp2),
            (Sin, Op::Sin),
            (Cos, Op::Cos),
        ];
        let more = [
            (Asin, Op::Asin),
            (Acos, Op::Acos),
            (Atan, Op::Atan),
            (Sqrt, Op::Sqrt),
            (Floor, Op::Floor),
            (Ceil, Op::Ceil),
        ];
        if let Some((_, op)) = unary.into_iter().chain(more).find(|row| row.0 == operation) {
            return Ok(b.apply(
                op,
                if matches!(operation, Frc | Sin | Cos) { Flags::GUARDED } else { Flags::empty() },
                [x],
            ));
        }
        Ok(match operation {
            Mov => x,
            Log | Rsq => {
                let magnitude = b.unary(Op::FAbs, x);
                b.unary(if operation == Log { Op::Log2 } else { Op::InverseSqrt }, magnitude)
            }
            Min => b.binary(Op::FMin, x, y),
            Max => b.binary(Op::FMax, x, y),
            Add => b.binary(Op::FAdd, x, y),
            Div => b.binary(Op::FDiv, x, y),
            Mul => b.binary(self.product, x, y),
            Lt | Ge => {
                let holds = b.binary(if operation == Lt { Op::FLt } else { Op::FGe }, x, y);
                b.select(holds, one, zero)
            }
            Cmp => {
                let holds = b.binary(Op::FGe, x, zero);
                b.select(holds, y, sources[2])
            }
            Atan2 => angle(b, x, y),
            Dot | ScatteredDot => {
                let (left, right) = sources.split_at(sources.len() / 2);
                let (left, right) = (b.concatenate(left), b.concatenate(right));
                let products = b.binary(self.product, left, right);
                let terms: Vec<_> = (0..b.type_of(products).lanes())
                    .map(|lane| b.extract(products, lane))
                    .collect();
                terms[1..].iter().fold(terms[0], |sum, &term| b.binary(Op::FAdd, sum, term))
            }
            Noise | ScatteredNoise => {
                bail!(
                    Unsupported,
                    "`noise` takes its values from tables inside D3DX, which nothing specifies"
                )
            }
            _ => bail!(Invalid, "only the expressions of later effects have {operation}"),
        })
    }
}

/// C's `atan2`.
fn angle(b: &mut Builder, y: Value, x: Value) -> Value {
    let [zero, half_turn, quarter_turn] =
        [0.0, PI, FRAC_PI_2].map(|number| b.float(b.type_of(x), number));
    let (ratio, is_left, is_upright) =
        (b.binary(Op::FDiv, y, x), b.binary(Op::FLt, x, zero), b.binary(Op::FEq, x, zero));
    let (is_below, is_level) = (b.binary(Op::FLt, y, zero), b.binary(Op::FEq, y, zero));
    let (slope, upright, sideways) = (
        b.unary(Op::Atan, ratio),
        b.select(is_level, zero, quarter_turn),
        b.select(is_left, half_turn, zero),
    );
    let (slope, turn) =
        (b.select(is_upright, zero, slope), b.select(is_upright, upright, sideways));
    let opposite = b.unary(Op::FNeg, turn);
    let turn = b.select(is_below, opposite, turn);
    b.binary(Op::FAdd, slope, turn)
}

/// Fills the builder's module with a pixel shader that takes a texel's position as `TEXCOORD0` and
/// its size as `TEXCOORD1`.
pub fn lift_texture_shader(file: &[u8], options: &Options, b: &mut Builder) -> Result<()> {
    let (expression, table) = Expression::decode(Reader::new(file, 0))?;
    let constants: Vec<Constant> =
        table.map(|table| table.constants()?.collect()).transpose()?.unwrap_or_default();
    let mut inputs: Vec<_> =
        constants.into_iter().map(|constant| (constant.clone(), constant.first)).collect();
    inputs.sort_by_key(|input| input.1);
    let rows = inputs.iter().map(|(constant, start)| start + constant.count).max().unwrap_or(0);
    ensure!(rows <= BUFFER_ROWS, Limit, "a texture shader has {rows} constant registers");
    b.module.interface.stage = Stage::Pixel;
    b.module.interface.model = Model::new(3, 0);
    b.module.properties = dxshift_ir::Properties::of_model(b.module.interface.model);
    b.origin = 0;
    if rows > 0 {
        let buffer = Resource::new(ResourceKind::ConstantBuffer, Bank::Float.register());
        b.declare_resource(buffer.with_name(Name::const_new("floats")).with_size(16 * rows));
        table
            .iter()
            .try_for_each(|table| table.lay_out(&mut b.module.interface.resources, true))?;
    }
    b.begin_function(16 * expression.steps.len());
    let mut evaluation = Evaluation::new(b, &expression, &inputs, 0, options);
    let places = || {
        expression
            .steps
            .iter()
            .flat_map(|step| &step.sources)
            .flat_map(|it| it.index.into_iter().chain([(it.table, it.lane)]))
    };
    for number in (0..2)
        .filter(|&number| places().any(|(table, lane)| (table, lane / 4) == (Table::Input, number)))
    {
        let id = evaluation.b.declare_varying(
            Side::Input,
            Semantic(Usage::TexCoord, number).varying(number).with_used(15),
        );
        let value = evaluation.b.load_varying(id, Value::NONE);
        evaluation.lanes.extend((0..4).map(|lane| {
            ((Table::Input, 4 * number + lane), evaluation.b.extract(value, lane as usize))
        }));
    }
    let target = Varying::system(SystemValue::Target).with_register(Some(0));
    let id = evaluation.b.declare_varying(Side::Output, target);
    evaluation.run()?;
    let colour = evaluation.register(Table::Output, 0);
    b.store_varying(id, 0, colour, Value::NONE);
    b.module.main = b.finish_function()?;
    Ok(())
}
