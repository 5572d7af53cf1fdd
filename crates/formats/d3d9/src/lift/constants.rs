//! The `c`, `i` and `b` registers: the application's buffers, with the shader's definitions on top.

use super::{Lift, Row};
use crate::declarations::{BUFFER_ROWS, Bank};
use crate::expression::{Evaluation, Preshader};
use crate::{ALL_LANES, Instruction, Opcode, Operand};
use dxshift_interface::Result;
use dxshift_ir::{Flags, Lane, Object, Op, Scalar, Type, Value};

/// Up to this many definitions, a relative read compares its index with each. Above, it uses
/// tables.
const COMPARED_DEFINITIONS: usize = 4;

/// The float constants that the shader defines, as two tables for relative reads.
#[derive(Clone, Copy)]
pub(super) struct DefinitionTables {
    /// The register of their first row.
    first: u16,
    values: usize,
    /// It is not 0 where a register is defined.
    flags: usize,
}

impl<'a> Lift<'a> {
    fn defining(&self) -> impl Iterator<Item = &'a Instruction> + Clone + use<'a> {
        let instructions = self.instructions;
        self.declarations.definitions.iter().map(move |&position| &instructions[position])
    }

    pub(super) fn define_constants(&mut self) {
        for (place, instruction) in self.defining().enumerate() {
            let scalar = if instruction.opcode == Opcode::Def { Scalar::F32 } else { Scalar::I32 };
            for (lane, word) in instruction.words().into_iter().enumerate() {
                // The constants of `ps_1_x` hold only -1 to 1.
                let word = if self.version.is_pixel_one() {
                    f32::from_bits(word).clamp(-1.0, 1.0).to_bits()
                } else {
                    word
                };
                let value = self.b.constant(scalar, word.into());
                self.b.set(self.definitions.offset(4 * place + lane), Lane::new(value, 0));
            }
        }
    }

    pub(super) fn run_preshader(&mut self) -> Result<()> {
        let Some(Preshader { expression, inputs, outputs, .. }) = &self.declarations.preshader
        else {
            return Ok(());
        };
        let buffer = self.declarations.buffers[Bank::Float as usize];
        let mut evaluation = Evaluation::new(self.b, expression, inputs, buffer, self.options);
        evaluation.run()?;
        self.computed = outputs
            .iter()
            .map(|&(bank, number)| ((bank, number), evaluation.register(bank.table(), number)))
            .collect();
        // A preshader computes only floats.
        for (&(bank, _), value) in &mut self.computed {
            if bank == Bank::Integer {
                let whole = self.b.unary(Op::RoundEven, *value);
                *value = self.b.convert(Op::FloatToSint, Flags::GUARDED, whole, Scalar::I32);
            } else if bank == Bank::Boolean {
                let holds = self.b.binary_float(Op::FNe, *value, 0.0);
                *value = self.b.convert(Op::Mask, Flags::empty(), holds, Scalar::I32);
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn constant(&mut self, bank: Bank, number: u16) -> Row {
        match self.declarations.definition(bank, number) {
            Some(place) => self.variable_row(self.definitions, place),
            None => self.supplied_constant(bank, number.into()),
        }
    }

    fn supplied_constant(&mut self, bank: Bank, number: u32) -> Row {
        let mut value = match self.computed.get(&(bank, number)) {
            Some(&computed) => computed,
            None => {
                let (bank, row) = if number < BUFFER_ROWS {
                    (bank, number)
                } else {
                    (Bank::HighFloat, number - BUFFER_ROWS)
                };
                let row = self.b.uint(row);
                self.load_row(bank, row)
            }
        };
        if self.version.is_pixel_one() {
            value = self.limit(value, 1.0);
        }
        self.row_of(value)
    }

    fn load_row(&mut self, bank: Bank, row: Value) -> Value {
        let handle = self.b.handle(self.declarations.buffers[bank as usize], Value::NONE, false);
        let scalar =
            if matches!(bank, Bank::Integer | Bank::Boolean) { Scalar::I32 } else { Scalar::F32 };
        self.b.load_row(handle, row, scalar)
    }

    /// Row `index` of a buffer with this many rows, or `outside`.
    fn load_row_or(&mut self, bank: Bank, index: Value, rows: u32, outside: Value) -> Value {
        let is_inside = self.b.binary_bits(Op::ULt, index, rows.into());
        let row = self.b.binary_bits(Op::UMin, index, (rows - 1).into());
        let value = self.load_row(bank, row);
        self.b.select(is_inside, value, outside)
    }

    /// A relative read for a target that keeps the definitions in registers of its own.
    fn indexed_register(&mut self, index: Value) -> Row {
        if self.b.module.defined_rows.is_empty() {
            for definition in self.defining().filter(|it| it.opcode == Opcode::Def) {
                let number = definition.destination.number.into();
                self.b.module.defined_rows.push((number, definition.words()));
            }
        }
        match self.b.code().splat_bits(index) {
            Some(number) if number < self.declarations.reach.into() => {
                self.constant(Bank::Float, number as u16)
            }
            Some(_) => Row::default(),
            None => {
                let value = self.load_row(Bank::Float, index);
                self.row_of(value)
            }
        }
    }

    pub(super) fn relative_constant(&mut self, source: Operand) -> Result<Row> {
        let index = self.index(source)?;
        if self.has_registers {
            return Ok(self.indexed_register(index));
        }
        let reach = self.declarations.reach;
        let zero = self.b.float(Scalar::F32.times(4), 0.0);
        let mut value = self.load_row_or(Bank::Float, index, reach.min(BUFFER_ROWS), zero);
        if reach > BUFFER_ROWS {
            let index = self.b.binary_bits(Op::ISub, index, BUFFER_ROWS.into());
            value = self.load_row_or(Bank::HighFloat, index, reach - BUFFER_ROWS, value);
        }
        for (&(_, number), &computed) in
            self.computed.range((Bank::Float, 0)..=(Bank::Float, u32::MAX))
        {
            let is_chosen = self.b.binary_bits(Op::IEq, index, number.into());
            value = self.b.select(is_chosen, computed, value);
        }
        self.b.check()?;
        let value = self.overlay_definitions(index, value);
        Ok(self.row_of(value))
    }

    fn overlay_definitions(&mut self, index: Value, mut value: Value) -> Value {
        let floats = self
            .defining()
            .enumerate()
            .filter(|(_, instruction)| instruction.opcode == Opcode::Def);
        if self.declarations.definitions.len() <= COMPARED_DEFINITIONS {
            for (place, instruction) in floats {
                let is_chosen =
                    self.b.binary_bits(Op::IEq, index, instruction.destination.number.into());
                let defined = self.floats(self.variable_row(self.definitions, place), ALL_LANES);
                value = self.b.select(is_chosen, defined, value);
            }
            return value;
        }
        let DefinitionTables { first, values, flags } =
            self.definition_tables.unwrap_or_else(|| self.tabulate_definitions());
        let step = self.b.binary_bits(Op::ISub, index, first.into());
        // Past its end a table reads as zero, which says that nothing is defined there.
        let defined = self.b.load(values, step);
        let flag = self.b.load(flags, step);
        let is_defined = self.b.binary_bits(Op::INe, flag, 0);
        self.b.select(is_defined, defined, value)
    }

    fn tabulate_definitions(&mut self) -> DefinitionTables {
        let floats = self.defining().filter(|instruction| instruction.opcode == Opcode::Def);
        let numbers = floats.clone().map(|instruction| instruction.destination.number);
        let first = numbers.clone().min().unwrap_or(0);
        let last = numbers.max().unwrap_or(0);
        let rows = usize::from(last - first) + 1;
        let mut values = vec![[0; 4]; rows];
        let mut flags = vec![0; rows];
        for instruction in floats {
            let row = usize::from(instruction.destination.number - first);
            values[row] = instruction.words().map(u64::from);
            flags[row] = 1;
        }
        let values = Object::table("defined", Scalar::F32.times(4), values.into_flattened());
        let values = self.b.declare_object(values);
        let flags = self.b.declare_object(Object::table("is_defined", Type::I32, flags));
        *self.definition_tables.insert(DefinitionTables { first, values, flags })
    }

    /// What `a0` holds after `value` is written to it. Model 1 rounds down, whatever its reference
    /// says.
    pub(super) fn address_from(&mut self, value: Value) -> Value {
        let whole =
            self.b.unary(if self.version.major == 1 { Op::Floor } else { Op::RoundEven }, value);
        self.b.convert(Op::FloatToSint, Flags::empty(), whole, Scalar::I32)
    }
}
