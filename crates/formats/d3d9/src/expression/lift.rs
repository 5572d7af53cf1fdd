//! Lifts a preshader into its shader, and a texture shader to a pixel shader.

use super::{Expression, Operation, Place, Step, Table};
use crate::declarations::{BUFFER_ROWS, Bank};
use crate::{ALL_LANES, Constant, ConstantTable, FloatMode, Options, ROW_BYTES, Semantic, Usage};
use dxshift_container::Reader;
use dxshift_interface::{
    Model, Name, Resource, ResourceKind, Result, Side, Stage, SystemValue, Varying, bail, ensure,
};
use dxshift_ir::{Builder, Flags, Op, Properties, Scalar, Type, Value};
use std::collections::HashMap;
use std::f64::consts::{FRAC_PI_2, PI};

/// A constant that an expression reads.
pub(crate) struct Input {
    pub constant: Constant,
    /// Its first row in the buffer.
    pub start: u32,
}

impl Input {
    /// The rows that a buffer needs for all of these.
    pub fn rows(inputs: &[Self]) -> u32 {
        inputs.iter().map(|input| input.start + input.constant.count).max().unwrap_or(0)
    }
}

/// The state of lifting one expression.
pub(crate) struct Evaluation<'a> {
    b: &'a mut Builder,
    expression: &'a Expression,
    /// They are sorted by their own registers.
    inputs: &'a [Input],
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
        inputs: &'a [Input],
        buffer: usize,
        options: &Options,
    ) -> Self {
        let product =
            if options.float_mode == FloatMode::Strict { Op::LegacyMul } else { Op::FMul };
        Self { b, expression, inputs, buffer, product, lanes: HashMap::new() }
    }

    pub fn run(&mut self) -> Result<()> {
        for step in &self.expression.steps {
            self.step(step)?;
        }
        Ok(())
    }

    /// The lanes of a register; those that were never written are zero.
    pub fn register(&mut self, table: Table, number: u32) -> Value {
        let zero = self.b.float(Type::F32, 0.0);
        let lane_at = |lane| self.lanes.get(&(table, 4 * number + lane)).copied().unwrap_or(zero);
        self.b.concatenate(&[0, 1, 2, 3].map(lane_at))
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        let mut sources = Vec::with_capacity(step.sources.len());
        // Each source of a scattered dot product is one number.
        let is_scattered = step.operation == Operation::ScatteredDot;
        for (position, &place) in step.sources.iter().enumerate() {
            let count =
                if is_scattered || (step.broadcasts && position == 0) { 1 } else { step.lanes };
            let lanes = (0..count)
                .map(|lane| self.read(Place { lane: place.lane + lane, ..place }))
                .collect::<Result<Vec<_>>>()?;
            let value = self.b.concatenate(&lanes);
            sources.push(if is_scattered {
                value
            } else {
                self.b.broadcast(value, step.lanes as usize)
            });
        }
        let result = self.compute(step.operation, &sources)?;
        let Place { table, lane, index } = step.destination;
        ensure!(
            table.is_writable() && index.is_none(),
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
            Table::Constant => self.read_constant(lane, index),
            _ => Ok(self
                .lanes
                .get(&(table, lane))
                .copied()
                .unwrap_or_else(|| self.b.float(Type::F32, 0.0))),
        }
    }

    fn read_constant(&mut self, lane: u32, index: Option<(Table, u32)>) -> Result<Value> {
        let register = lane / 4;
        let up_to_it = self.inputs.partition_point(|input| input.constant.first <= register);
        let owner = self.inputs[..up_to_it].last();
        let Some(Input { constant, start }) =
            owner.filter(|owner| register < owner.constant.first + owner.constant.count)
        else {
            bail!(Invalid, "an expression reads c{register}, which its table lacks")
        };
        let mut row = self.b.uint(start + register - constant.first);
        if let Some((table, lane)) = index {
            let step = self.read(Place::new(table, lane))?;
            let step = self.b.unary(Op::RoundEven, step);
            let step = self.b.convert(Op::FloatToSint, Flags::GUARDED, step, Scalar::I32);
            let sum = self.b.binary(Op::IAdd, row, step);
            // The next rows of the buffer belong to another constant.
            row = self.b.binary_bits(Op::UMin, sum, (start + constant.count - 1).into());
        }
        let handle = self.b.handle(self.buffer, Value::NONE, false);
        let row = self.b.load_row(handle, row, Scalar::F32);
        Ok(self.b.extract(row, lane as usize % 4))
    }

    fn compute(&mut self, operation: Operation, sources: &[Value]) -> Result<Value> {
        use Operation::*;
        let b = &mut *self.b;
        // Decoding has checked that each operation has its number of sources, which is never 0.
        let x = sources[0];
        let y = sources.get(1).copied().unwrap_or(x);
        let [zero, one] = [0.0, 1.0].map(|number| b.float(b.type_of(x), number));
        Ok(match operation {
            Mov => x,
            Neg => b.apply(Op::FNeg, Flags::empty(), [x]),
            Rcp => b.apply(Op::Reciprocal, Flags::empty(), [x]),
            Exp => b.apply(Op::Exp2, Flags::empty(), [x]),
            Asin => b.apply(Op::Asin, Flags::empty(), [x]),
            Acos => b.apply(Op::Acos, Flags::empty(), [x]),
            Atan => b.apply(Op::Atan, Flags::empty(), [x]),
            Sqrt => b.apply(Op::Sqrt, Flags::empty(), [x]),
            Floor => b.apply(Op::Floor, Flags::empty(), [x]),
            Ceil => b.apply(Op::Ceil, Flags::empty(), [x]),
            Frc => b.apply(Op::Fract, Flags::GUARDED, [x]),
            Sin => b.apply(Op::Sin, Flags::GUARDED, [x]),
            Cos => b.apply(Op::Cos, Flags::GUARDED, [x]),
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
                let left = b.concatenate(left);
                let right = b.concatenate(right);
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
    let ratio = b.binary(Op::FDiv, y, x);
    let is_left = b.binary(Op::FLt, x, zero);
    let is_upright = b.binary(Op::FEq, x, zero);
    let is_below = b.binary(Op::FLt, y, zero);
    let is_level = b.binary(Op::FEq, y, zero);
    let slope = b.unary(Op::Atan, ratio);
    let upright = b.select(is_level, zero, quarter_turn);
    let sideways = b.select(is_left, half_turn, zero);
    // Where `x` is 0 the ratio means nothing.
    let slope = b.select(is_upright, zero, slope);
    let turn = b.select(is_upright, upright, sideways);
    let opposite = b.unary(Op::FNeg, turn);
    let turn = b.select(is_below, opposite, turn);
    b.binary(Op::FAdd, slope, turn)
}

/// Fills the builder's module with a pixel shader that takes a texel's position as `TEXCOORD0` and
/// its size as `TEXCOORD1`.
pub fn lift_texture_shader(file: &[u8], options: &Options, b: &mut Builder) -> Result<()> {
    let (expression, table) = Expression::decode(Reader::new(file, 0))?;
    let constants = ConstantTable::constants_of(table)?.into_iter();
    let mut inputs: Vec<_> =
        constants.map(|constant| Input { start: constant.first, constant }).collect();
    inputs.sort_by_key(|input| input.start);
    let rows = Input::rows(&inputs);
    ensure!(rows <= BUFFER_ROWS, Limit, "a texture shader has {rows} constant registers");
    b.module.interface.stage = Stage::Pixel;
    b.module.interface.model = Model::new(3, 0);
    b.module.properties = Properties::of_model(b.module.interface.model);
    b.origin = 0;
    if rows > 0 {
        let buffer = Resource::new(ResourceKind::ConstantBuffer, Bank::Float.register());
        b.declare_resource(buffer.with_name(Name::const_new("floats")).with_size(ROW_BYTES * rows));
        if let Some(table) = table {
            table.lay_out(&mut b.module.interface.resources, true)?;
        }
    }
    b.begin_function(16 * expression.steps.len());
    let mut evaluation = Evaluation::new(b, &expression, &inputs, 0, options);
    // Its two inputs are the position and the size.
    for number in (0..2).filter(|&number| expression.reads(Table::Input, number)) {
        let input = Semantic(Usage::TexCoord, number).varying(number).with_used(ALL_LANES);
        let id = evaluation.b.declare_varying(Side::Input, input);
        let value = evaluation.b.load_varying(id, Value::NONE);
        for lane in 0..4 {
            let part = evaluation.b.extract(value, lane as usize);
            evaluation.lanes.insert((Table::Input, 4 * number + lane), part);
        }
    }
    let target = Varying::system(SystemValue::Target).with_register(Some(0));
    let id = evaluation.b.declare_varying(Side::Output, target);
    evaluation.run()?;
    let colour = evaluation.register(Table::Output, 0);
    b.store_varying(id, 0, colour, Value::NONE);
    b.module.main = b.finish_function()?;
    Ok(())
}
