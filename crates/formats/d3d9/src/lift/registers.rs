//! Reading sources and writing destinations.

use super::{Lift, Row};
use crate::declarations::{Bank, input, input_row, output_row};
use crate::{ALL_LANES, File, Instruction, Modifier, Operand, token};
use dxshift_interface::{Result, bail, ensure, error, lanes_of};
use dxshift_ir::{Lanes, Op, Scalar, Value, Variable};
use std::hint::select_unpredictable;

/// The lane that an instruction with a scalar source reads if the swizzle does not replicate one.
pub(super) const SCALAR: u8 = 0b1000;

impl Lift<'_> {
    /// The lanes of a value. The last one fills the rest.
    #[inline]
    pub(super) fn row_of(&self, value: Value) -> Row {
        self.b.lanes(value).row()
    }

    #[inline]
    pub(super) fn variable_row(&self, first: Variable, row: usize) -> Row {
        self.b.get_row(first.offset(4 * row))
    }

    /// The lanes of a row that are in `mask`, as floats.
    #[inline]
    pub(super) fn floats(&mut self, row: Row, mask: u8) -> Value {
        self.b.cast_lanes(Lanes::from_mask(mask, |lane| row[lane]), Scalar::F32)
    }

    /// The number of a register that is addressed relatively.
    pub(super) fn index(&mut self, operand: Operand) -> Result<Value> {
        let offset = match operand.relative {
            Some((File::Address, lane)) => {
                self.b.cast(&[self.b.get(self.address.offset(lane.into()))], Scalar::I32)
            }
            _ => self.loop_counter().ok_or_else(|| error!(Invalid, "aL is used outside a loop"))?,
        };
        Ok(self.b.binary_bits(Op::IAdd, offset, operand.number.into()))
    }

    /// The register of a source, before its swizzle and modifier.
    #[inline(always)]
    pub(super) fn row(&mut self, source: Operand) -> Result<Row> {
        match self.source_variable(source) {
            Some(first) => Ok(self.variable_row(first, 0)),
            None => self.rare_row(source),
        }
    }

    /// The first variable of a temporary or a defined constant, which most sources are.
    #[inline(always)]
    fn source_variable(&self, source: Operand) -> Option<Variable> {
        // The two alternate too irregularly for a branch between them, so both are worked out.
        let is_temp = (source.file == File::Temp) & source.relative.is_none();
        let place = self.declarations.defined_float(source);
        let temp = self.temps.offset(4 * usize::from(source.number));
        let defined = self.definitions.offset(4 * place.unwrap_or(0));
        (is_temp | place.is_some()).then_some(select_unpredictable(is_temp, temp, defined))
    }

    #[inline(never)]
    fn rare_row(&mut self, source: Operand) -> Result<Row> {
        let number = usize::from(source.number);
        Ok(match (source.file, source.relative) {
            (File::Constant, None) => self.constant(Bank::Float, source.number),
            (File::Constant, _) => self.relative_constant(source)?,
            (File::Texture, None) if self.version.has_texture_stages() => {
                self.variable_row(self.textures, number)
            }
            (File::Input | File::Texture | File::Pixel, None) => {
                self.inputs[input_row(self.version, source)?]
            }
            (File::Input, _) => self.relative_input(source)?,
            (file, _) => bail!(Invalid, "{file}{number} cannot be read like this"),
        })
    }

    fn relative_input(&mut self, source: Operand) -> Result<Row> {
        let index = self.index(source)?;
        let mut value = self.floats(Row::default(), ALL_LANES);
        for row in (0..input::TEXTURE)
            .filter(|&row| self.declarations.inputs.iter().any(|wire| wire.row == row))
        {
            let is_chosen = self.b.binary_bits(Op::IEq, index, row as u64);
            let candidate = self.floats(self.inputs[row], ALL_LANES);
            value = self.b.select(is_chosen, candidate, value);
        }
        Ok(self.row_of(value))
    }

    /// The positions of a source that are in `mask`.
    #[inline]
    pub(super) fn source(&mut self, source: Operand, mask: u8) -> Result<Value> {
        let lanes = self.lanes(source, mask)?;
        let value = self.b.cast_lanes(lanes, Scalar::F32);
        if source.modifier() == Modifier::None { Ok(value) } else { self.modify(source, value) }
    }

    /// [`source`](Self::source) before its modifier.
    #[inline(always)]
    pub(super) fn lanes(&mut self, source: Operand, mask: u8) -> Result<Lanes> {
        if let Some(first) = self.source_variable(source) {
            return Ok(Lanes::from_mask(mask, |position| {
                self.b.get(first.offset(source.lane(position)))
            }));
        }
        let row = self.rare_row(source)?;
        Ok(Lanes::from_mask(mask, |position| row[source.lane(position)]))
    }

    #[inline(never)]
    fn modify(&mut self, source: Operand, value: Value) -> Result<Value> {
        use Modifier::*;
        let modifier = source.modifier();
        let value = match modifier {
            None | Negate => value,
            Abs | NegateAbs => self.b.unary(Op::FAbs, value),
            Bias | NegateBias => self.b.binary_float(Op::FSub, value, 0.5),
            Double | NegateDouble => self.b.binary(Op::FAdd, value, value),
            Sign | NegateSign => {
                let doubled = self.b.binary(Op::FAdd, value, value);
                self.b.binary_float(Op::FSub, doubled, 1.0)
            }
            Complement => {
                let one = self.b.float(self.b.type_of(value), 1.0);
                self.b.binary(Op::FSub, one, value)
            }
            DivideByZ | DivideByW => {
                let row = self.row(source)?;
                let divisor = self.floats(row, if modifier == DivideByZ { 0b0100 } else { 0b1000 });
                self.quotient_or_one(value, divisor)
            }
            Not => bail!(Invalid, "a float cannot have the modifier !"),
        };
        let negates =
            matches!(modifier, Negate | NegateAbs | NegateBias | NegateDouble | NegateSign);
        Ok(if negates { self.b.unary(Op::FNeg, value) } else { value })
    }

    /// The division of `ps_1_x`, by a scalar.
    pub(super) fn quotient_or_one(&mut self, dividend: Value, divisor: Value) -> Value {
        let quotient = self.divide(dividend, divisor);
        let is_zero = self.b.binary_float(Op::FEq, divisor, 0.0);
        let one = self.b.float(self.b.type_of(dividend), 1.0);
        self.b.select(is_zero, one, quotient)
    }

    pub(super) fn divide(&mut self, dividend: Value, divisor: Value) -> Value {
        let divisor = self.b.broadcast(divisor, self.b.type_of(dividend).lanes());
        self.b.binary(Op::FDiv, dividend, divisor)
    }

    /// The positions of a `b` or `p` source that are in `mask`. A `b` register has one.
    pub(super) fn condition(&mut self, source: Operand, mask: u8) -> Result<Value> {
        let value = match source.file {
            File::Boolean => {
                let row = self.constant(Bank::Boolean, source.number);
                self.b.cast(&row[..1], Scalar::Bool)
            }
            File::Predicate => {
                let row = self.variable_row(self.predicate, 0);
                let lanes = Lanes::from_mask(mask, |position| row[source.lane(position)]);
                self.b.cast_lanes(lanes, Scalar::Bool)
            }
            file => bail!(Invalid, "{file}{} cannot be a condition", source.number),
        };
        Ok(if source.modifier() == Modifier::Not { self.b.unary(Op::Not, value) } else { value })
    }

    /// The first variable of a destination.
    #[inline]
    pub(super) fn variable(&self, destination: Operand) -> Result<Variable> {
        let number = usize::from(destination.number);
        Ok(match destination.file {
            File::Temp => self.temps.offset(4 * number),
            File::Texture => self.textures.offset(4 * number),
            File::Address => self.address,
            File::Predicate => self.predicate,
            _ => self.outputs.offset(4 * output_row(self.version, destination)?),
        })
    }

    /// Writes the lanes of a whole register that the destination's mask picks.
    pub(super) fn write_row(&mut self, instruction: &Instruction, row: Row) -> Result<()> {
        if instruction.destination.mask() == 0 {
            return Ok(());
        }
        let value = self.floats(row, instruction.destination.mask());
        self.write(instruction, value)
    }

    /// Writes one float for each lane in the destination's mask, or one for all.
    #[inline]
    pub(super) fn write(&mut self, instruction: &Instruction, value: Value) -> Result<()> {
        let destination = instruction.destination;
        // Most results go to a temporary as they are.
        if (destination.file == File::Temp) & self.writes_plainly(instruction) {
            let first = self.temps.offset(4 * usize::from(destination.number));
            self.b.set_row(first, destination.mask(), self.b.lanes(value));
            return Ok(());
        }
        self.write_modified(instruction, value)
    }

    /// Whether the destination gets the result unchanged, at once and in every case.
    #[inline]
    pub(super) fn writes_plainly(&self, instruction: &Instruction) -> bool {
        // `|` in place of `||` spares branches that are hard to predict.
        let modifiers = token::SATURATE | token::MODIFIER_MASK | token::RELATIVE;
        let is_modified = instruction.destination.token & modifiers != 0;
        !(is_modified | instruction.is_predicated() | self.version.is_pixel_one())
    }

    fn write_modified(&mut self, instruction: &Instruction, mut value: Value) -> Result<()> {
        let destination = instruction.destination;
        if destination.shift() != 0 {
            value = self.b.binary_float(Op::FMul, value, 2_f64.powi(destination.shift()));
        }
        if destination.saturates() {
            value = self.b.unary(Op::Saturate, value);
        }
        match destination.file {
            File::Address => value = self.address_from(value),
            File::Predicate => bail!(Invalid, "only setp can write p0"),
            _ => {}
        }
        self.write_exactly(instruction, value)
    }

    /// [`write`](Self::write) for a value of the destination's own type, without the modifiers.
    #[inline]
    pub(super) fn write_exactly(
        &mut self,
        instruction: &Instruction,
        mut value: Value,
    ) -> Result<()> {
        let destination = instruction.destination;
        if instruction.is_predicated() || destination.relative.is_some() {
            value = self.b.broadcast(value, destination.mask().count_ones() as usize);
            let holds = if instruction.is_predicated() {
                self.condition(instruction.predicate, destination.mask())?
            } else {
                self.b.boolean(true)
            };
            return self.write_where(destination, holds, value);
        }
        let lanes = self.b.lanes(value);
        self.commit_delayed()?;
        if self.delays_write {
            self.delayed = Some((destination, lanes));
            return Ok(());
        }
        self.commit(destination, lanes)
    }

    #[inline]
    pub(super) fn commit_delayed(&mut self) -> Result<()> {
        let Some((destination, lanes)) = self.delayed else { return Ok(()) };
        self.delayed = None;
        self.commit(destination, lanes)
    }

    #[inline]
    pub(super) fn commit(&mut self, destination: Operand, lanes: Lanes) -> Result<()> {
        let first = self.variable(destination)?;
        self.b.set_row(first, destination.mask(), lanes);
        Ok(())
    }

    fn write_where(&mut self, destination: Operand, holds: Value, value: Value) -> Result<()> {
        if destination.relative.is_none() {
            self.blend(self.variable(destination)?, destination.mask(), holds, value);
            return Ok(());
        }
        ensure!(
            destination.file == File::Output,
            Invalid,
            "{} registers cannot be indexed",
            destination.file
        );
        let index = self.index(destination)?;
        let lanes = self.b.type_of(holds).lanes();
        for wire in &self.declarations.outputs {
            let is_chosen = self.b.binary_bits(Op::IEq, index, wire.row as u64);
            let is_chosen = self.b.broadcast(is_chosen, lanes);
            let holds = self.b.binary(Op::And, is_chosen, holds);
            self.blend(self.outputs.offset(4 * wire.row), destination.mask(), holds, value);
        }
        Ok(())
    }

    /// Writes the lanes of `mask` in which `holds`.
    fn blend(&mut self, first: Variable, mask: u8, holds: Value, value: Value) {
        let old = Lanes::from_mask(mask, |lane| self.b.get(first.offset(lane)));
        let old = self.b.cast_lanes(old, self.b.type_of(value).scalar());
        let new = self.b.select(holds, value, old);
        for (index, lane) in lanes_of(mask).enumerate() {
            self.b.set(first.offset(lane), self.b.lane(new, index));
        }
    }
}
