//! Arithmetic.

use super::Lift;
use super::registers::SCALAR;
use crate::{
    ALL_LANES, COLOUR, Comparison, File, FloatMode, Instruction, Modifier, Opcode, Operand,
    first_lanes,
};
use dxshift_interface::{Result, bail, ensure, lanes_of};
use dxshift_ir::{Fineness, Lane, Op, Scalar, Type, Value};

/// The largest exponent of `lit`.
const LIT_POWER: f64 = 127.9961;

impl Lift<'_> {
    #[inline]
    fn sources<const N: usize>(
        &mut self,
        instruction: &Instruction,
        mask: u8,
    ) -> Result<[Value; N]> {
        let mut values = [Value::NONE; N];
        for (value, &source) in values.iter_mut().zip(&instruction.sources) {
            *value = self.source(source, mask)?;
        }
        Ok(values)
    }

    #[inline]
    pub(super) fn arithmetic(&mut self, instruction: &Instruction) -> Result<()> {
        use Opcode::*;
        let Instruction { destination, sources: [first, second, third, _], .. } = *instruction;
        let mask = destination.mask();
        let value = match instruction.opcode {
            Mov if self.is_plain_move(instruction) => {
                let lanes = self.lanes(first, mask)?;
                return self.commit(destination, lanes);
            }
            Mov | MovA => self.source(first, mask)?,
            Add if second.modifier() == Modifier::Negate => {
                let a = self.source(first, mask)?;
                let b = self.source(second.with_modifier(Modifier::None), mask)?;
                self.b.apply_optimized(Op::FSub, [a, b])
            }
            Add => self.lanewise::<2>(instruction, Op::FAdd)?,
            Sub => self.lanewise::<2>(instruction, Op::FSub)?,
            Min => self.lanewise::<2>(instruction, Op::FMin)?,
            Max => self.lanewise::<2>(instruction, Op::FMax)?,
            Abs => self.lanewise::<1>(instruction, Op::FAbs)?,
            Frc => self.lanewise::<1>(instruction, Op::Fract)?,
            Mul => {
                let [a, b] = self.sources(instruction, mask)?;
                self.multiply(a, b)
            }
            Mad => {
                let [a, b, addend] = self.sources(instruction, mask)?;
                self.multiply_add(a, b, addend)
            }
            Lrp => {
                let [weight, a, b] = self.sources(instruction, mask)?;
                let difference = self.b.binary(Op::FSub, a, b);
                self.multiply_add(weight, difference, b)
            }
            Dp3 => {
                let [a, b] = self.sources(instruction, COLOUR)?;
                self.dot(a, b)
            }
            Dp4 => {
                let [a, b] = self.sources(instruction, ALL_LANES)?;
                self.dot(a, b)
            }
            Dp2Add => {
                let [a, b] = self.sources(instruction, 0b0011)?;
                let addend = self.source(third, SCALAR)?;
                let product = self.dot(a, b);
                self.b.binary(Op::FAdd, product, addend)
            }
            Cmp | Cnd => {
                let holds = if instruction.opcode == Cmp {
                    self.is_not_negative(first, mask)?
                } else {
                    let tested = self.source(first, mask)?;
                    self.compare_with(Comparison::Greater, tested, 0.5)
                };
                let if_true = self.source(second, mask)?;
                let if_false = self.source(third, mask)?;
                self.b.select(holds, if_true, if_false)
            }
            Slt | Sge => {
                let [a, b] = self.sources(instruction, mask)?;
                let holds =
                    self.b.binary(if instruction.opcode == Slt { Op::FLt } else { Op::FGe }, a, b);
                self.choose(holds, 1.0, 0.0)
            }
            Sgn => {
                let value = self.source(first, mask)?;
                let [above, below] = [Comparison::Greater, Comparison::Less].map(|test| {
                    let holds = self.compare_with(test, value, 0.0);
                    self.choose(holds, 1.0, 0.0)
                });
                self.b.binary(Op::FSub, above, below)
            }
            SetP => {
                ensure!(destination.file == File::Predicate, Invalid, "setp must write p0");
                let holds = self.test(instruction, mask)?;
                return self.write_exactly(instruction, holds);
            }
            Dsx | Dsy => {
                let op = if instruction.opcode == Dsx { Op::DerivativeX } else { Op::DerivativeY };
                let value = self.source(first, mask)?;
                self.b.derivative(op, Fineness::Any, value)
            }
            Nrm => {
                // The length is that of three lanes, but it divides all that are written.
                let direction = self.source(first, 0b0111)?;
                let value = self.source(first, mask)?;
                let square = self.dot(direction, direction);
                let scale = self.finite(Op::InverseSqrt, square);
                let scale = self.b.broadcast(scale, mask.count_ones() as usize);
                self.multiply(value, scale)
            }
            ExpP if self.version.major == 1 => return self.partial_exponential(instruction),
            Rcp | Rsq | Exp | ExpP | Log | LogP | Pow => self.scalar_function(instruction)?,
            _ => return self.mixed(instruction),
        };
        self.write(instruction, value)
    }

    /// Whether a `mov` only copies lanes.
    #[inline]
    fn is_plain_move(&self, instruction: &Instruction) -> bool {
        let is_float = !matches!(instruction.destination.file, File::Address | File::Predicate);
        let is_unmodified = instruction.sources[0].modifier() == Modifier::None;
        self.writes_plainly(instruction) & is_float & is_unmodified
    }

    #[inline]
    fn lanewise<const N: usize>(&mut self, instruction: &Instruction, op: Op) -> Result<Value> {
        let operands = self.sources::<N>(instruction, instruction.destination.mask())?;
        Ok(self.b.apply_optimized(op, operands))
    }

    /// The test of `cmp`. Compilers write "is zero" as `-abs(x) >= 0`.
    #[inline]
    fn is_not_negative(&mut self, source: Operand, mask: u8) -> Result<Value> {
        let (test, modifier) = match source.modifier() {
            Modifier::NegateAbs => (Comparison::Equal, Modifier::None),
            Modifier::Negate => (Comparison::LessEqual, Modifier::None),
            other => (Comparison::GreaterEqual, other),
        };
        let tested = self.source(source.with_modifier(modifier), mask)?;
        let ty = self.b.type_of(tested);
        if !self.zeros[ty.lanes() - 1].is_some() {
            self.zeros[ty.lanes() - 1] = self.b.splat(ty, 0);
        }
        Ok(self.compare(test, tested, self.zeros[ty.lanes() - 1]))
    }

    /// Compares the first two sources as the instruction says.
    pub(super) fn test(&mut self, instruction: &Instruction, mask: u8) -> Result<Value> {
        let [a, b] = self.sources(instruction, mask)?;
        Ok(self.compare(instruction.comparison()?, a, b))
    }

    #[inline]
    fn compare(&mut self, test: Comparison, a: Value, b: Value) -> Value {
        let (op, a, b) = match test {
            Comparison::Greater => (Op::FLt, b, a),
            Comparison::Equal => (Op::FEq, a, b),
            Comparison::GreaterEqual => (Op::FGe, a, b),
            Comparison::Less => (Op::FLt, a, b),
            Comparison::NotEqual => (Op::FNe, a, b),
            Comparison::LessEqual => (Op::FGe, b, a),
        };
        self.b.binary(op, a, b)
    }

    fn compare_with(&mut self, test: Comparison, value: Value, number: f64) -> Value {
        let number = self.b.float(self.b.type_of(value), number);
        self.compare(test, value, number)
    }

    pub(super) fn choose(&mut self, condition: Value, if_true: f64, if_false: f64) -> Value {
        let ty = self.b.type_of(condition).with_scalar(Scalar::F32);
        let if_true = self.b.float(ty, if_true);
        let if_false = self.b.float(ty, if_false);
        self.b.select(condition, if_true, if_false)
    }

    pub(super) fn number(&mut self, number: f64) -> Lane {
        Lane::new(self.b.float(Type::F32, number), 0)
    }

    /// Whether the product of these needs no help to be zero whenever a factor is.
    #[inline]
    fn is_plain_product(&self, a: Value, b: Value) -> bool {
        let code = self.b.code();
        let is_ordinary = |value: Value| {
            let is_normal = |lane| {
                code.lane_bits(value, lane)
                    .is_some_and(|bits| f32::from_bits(bits as u32).is_normal())
            };
            code[value].is_constant() && (0..code[value].ty.lanes()).all(is_normal)
        };
        !self.has_strict_products || a == b || is_ordinary(a) || is_ordinary(b)
    }

    pub(super) fn multiply(&mut self, a: Value, b: Value) -> Value {
        let op = if self.is_plain_product(a, b) { Op::FMul } else { Op::LegacyMul };
        self.b.apply_optimized(op, [a, b])
    }

    pub(super) fn multiply_add(&mut self, a: Value, b: Value, addend: Value) -> Value {
        let op = if self.is_plain_product(a, b) { Op::FMad } else { Op::LegacyMad };
        self.b.apply_optimized(op, [a, b, addend])
    }

    pub(super) fn dot(&mut self, a: Value, b: Value) -> Value {
        if !self.orders_sums {
            let op = if self.is_plain_product(a, b) { Op::Dot } else { Op::LegacyDot };
            return self.b.apply_optimized(op, [a, b]);
        }
        let products = self.multiply(a, b);
        let mut sum = self.b.extract(products, 0);
        for lane in 1..self.b.type_of(a).lanes() {
            let product = self.b.extract(products, lane);
            sum = self.b.binary(Op::FAdd, sum, product);
        }
        sum
    }

    /// Limits a value to the range from `-bound` to `bound`.
    pub(super) fn limit(&mut self, value: Value, bound: f64) -> Value {
        let raised = self.b.binary_float(Op::FMax, value, -bound);
        self.b.binary_float(Op::FMin, raised, bound)
    }

    /// A function that can give infinity, which the fast mode does not allow.
    fn finite(&mut self, op: Op, value: Value) -> Value {
        let result = self.b.unary(op, value);
        if self.options.float_mode == FloatMode::Fast {
            self.limit(result, f32::MAX.into())
        } else {
            result
        }
    }

    /// An exponent of 0 gives 1 for every base, in every mode.
    fn power(&mut self, base: Value, exponent: Value) -> Value {
        let logarithm = self.b.unary(Op::Log2, base);
        let scaled = match self.options.float_mode {
            FloatMode::Strict => self.multiply(logarithm, exponent),
            _ => self.b.binary(Op::LegacyMul, logarithm, exponent),
        };
        self.finite(Op::Exp2, scaled)
    }

    fn scalar_function(&mut self, instruction: &Instruction) -> Result<Value> {
        let value = self.source(instruction.sources[0], SCALAR)?;
        let op = match instruction.opcode {
            Opcode::Rcp => return Ok(self.finite(Op::Reciprocal, value)),
            Opcode::Exp | Opcode::ExpP => return Ok(self.finite(Op::Exp2, value)),
            Opcode::Rsq => Op::InverseSqrt,
            _ => Op::Log2,
        };
        // Direct3D 9 takes the magnitude first, so a negative input is not NaN.
        let magnitude = self.b.unary(Op::FAbs, value);
        if instruction.opcode != Opcode::Pow {
            return Ok(self.finite(op, magnitude));
        }
        let exponent = self.source(instruction.sources[1], SCALAR)?;
        Ok(self.power(magnitude, exponent))
    }

    /// `expp` of model 1.
    fn partial_exponential(&mut self, instruction: &Instruction) -> Result<()> {
        let value = self.source(instruction.sources[0], SCALAR)?;
        let whole = self.b.unary(Op::Floor, value);
        let parts = [
            self.finite(Op::Exp2, whole),
            self.b.binary(Op::FSub, value, whole),
            self.finite(Op::Exp2, value),
        ];
        let [x, y, z] = parts.map(|part| self.b.lane(part, 0));
        let one = self.number(1.0);
        self.write_row(instruction, [x, y, z, one])
    }

    fn cross_product(&mut self, instruction: &Instruction) -> Result<[Value; 4]> {
        let [a, b] = self.sources(instruction, 0b0111)?;
        let [left, right] = [(a, b), (b, a)].map(|(next, after)| {
            let next = self.b.swizzle(next, [1, 2, 0]);
            let after = self.b.swizzle(after, [2, 0, 1]);
            self.multiply(next, after)
        });
        let product = self.b.binary(Op::FSub, left, right);
        let [x, y, z] = [0, 1, 2].map(|lane| self.b.extract(product, lane));
        Ok([x, y, z, Value::NONE])
    }

    /// The diffuse and the specular factor of `lit`.
    fn lighting(&mut self, source: Operand) -> Result<[Value; 2]> {
        let diffuse = self.source(source, 0b0001)?;
        let specular = self.source(source, 0b0010)?;
        let exponent = self.source(source, 0b1000)?;
        let exponent = self.limit(exponent, LIT_POWER);
        let [faces, shines] =
            [diffuse, specular].map(|term| self.compare_with(Comparison::Greater, term, 0.0));
        let is_lit = self.b.binary(Op::And, faces, shines);
        let zero = self.b.float(Type::F32, 0.0);
        let highlight = self.power(specular, exponent);
        Ok([self.b.binary(Op::FMax, diffuse, zero), self.b.select(is_lit, highlight, zero)])
    }

    /// The instructions in which each lane has a formula of its own.
    fn mixed(&mut self, instruction: &Instruction) -> Result<()> {
        let [first, second, ..] = instruction.sources;
        let none = Value::NONE;
        let one = self.b.float(Type::F32, 1.0);
        let mut values = [none; 4];
        match (instruction.opcode, instruction.opcode.matrix()) {
            (_, Some((lanes, rows))) => {
                let mask = first_lanes(lanes);
                let vector = self.source(first, mask)?;
                for row in lanes_of(instruction.destination.mask()).filter(|&row| row < rows) {
                    let factor = self
                        .source(Operand { number: second.number + row as u16, ..second }, mask)?;
                    values[row] = self.dot(vector, factor);
                }
            }
            (Opcode::SinCos, _) => {
                let angle = self.source(first, SCALAR)?;
                values = [self.b.unary(Op::Cos, angle), self.b.unary(Op::Sin, angle), none, none];
            }
            (Opcode::Dst, _) => {
                let [a, b] = self.sources(instruction, 0b0010)?;
                values = [
                    one,
                    self.multiply(a, b),
                    self.source(first, 0b0100)?,
                    self.source(second, 0b1000)?,
                ];
            }
            (Opcode::Crs, _) => values = self.cross_product(instruction)?,
            (Opcode::Lit, _) => {
                let [diffuse, specular] = self.lighting(first)?;
                values = [one, diffuse, specular, one];
            }
            (opcode, _) => bail!(Invalid, "{} has no instruction {opcode}", self.version),
        }
        // A lane that the instruction does not compute keeps its value.
        let mut narrowed = *instruction;
        for lane in (0..4).filter(|&lane| !values[lane].is_some()) {
            narrowed.destination = narrowed.destination.without_lane(lane);
        }
        self.write_row(&narrowed, values.map(|value| self.b.lane(value, 0)))
    }
}
