//! Relative reads of float constants. They see the shader's definitions, and zeros past the ends.

use super::{Lift, Row};
use crate::declarations::{BUFFER_ROWS, Bank};
use crate::{ALL_LANES, Instruction, Opcode, Operand};
use dxshift_interface::{Guarantees, Result};
use dxshift_ir::{IntegerRange, Object, Op, Scalar, Type, Value};

const ROW: Type = Scalar::F32.times(4);

/// The float constants that the shader defines, from the first to the last.
#[derive(Clone, Copy)]
pub(super) struct DefinitionTable {
    /// The register of its first row.
    first: u32,
    rows: u32,
    /// The object with the values, unless there is only one row.
    values: Option<usize>,
    /// If there are gaps, an object that is not 0 where a register is defined.
    flags: Option<usize>,
}

impl<'a> Lift<'a> {
    fn defining_floats(&self) -> impl Iterator<Item = &'a Instruction> + Clone + use<'a> {
        self.defining().filter(|instruction| instruction.opcode == Opcode::Def)
    }

    /// A relative read for a target that keeps the definitions in registers of its own.
    fn indexed_register(&mut self, index: Value) -> Row {
        if self.b.module.defined_rows.is_empty() {
            for definition in self.defining_floats() {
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
        let range = self.b.integer_range(index);
        let mut value = self.supplied_row(index, range);
        for (&(_, number), &computed) in
            self.computed.range((Bank::Float, 0)..=(Bank::Float, u32::MAX))
        {
            let is_chosen = self.b.binary_bits(Op::IEq, index, number.into());
            value = self.b.select(is_chosen, computed, value);
        }
        self.b.check()?;
        // One choice serves both cases, since a table of definitions is zero where it has none.
        let mut is_replaced = self.b.boolean(false);
        let mut replacement = self.b.splat(ROW, 0);
        if self.may_be_outside(range) {
            is_replaced = self.b.binary_bits(Op::UGe, index, self.declarations.reach.into());
        }
        if let Some(table) = self.reachable_definitions(range) {
            let step = self.b.binary_bits(Op::ISub, index, table.first.into());
            let is_defined = self.is_defined(table, step);
            replacement = self.defined_row(table, step, is_defined);
            is_replaced = self.b.binary(Op::Or, is_replaced, is_defined);
        }
        let value = self.b.select(is_replaced, replacement, value);
        Ok(self.row_of(value))
    }

    fn may_be_outside(&self, range: IntegerRange) -> bool {
        range.unsigned_high() >= self.declarations.reach
            && !self.b.guarantees().contains(Guarantees::ROBUST_BUFFERS)
    }

    /// What the application's buffers hold at an index. Outside them it is any row.
    fn supplied_row(&mut self, mut index: Value, range: IntegerRange) -> Value {
        let reach = self.declarations.reach;
        if self.may_be_outside(range) {
            index = self.b.binary_bits(Op::UMin, index, (reach - 1).into());
        }
        if reach <= BUFFER_ROWS {
            return self.load_row(Bank::Float, index);
        }
        let is_low = self.b.binary_bits(Op::ULt, index, BUFFER_ROWS.into());
        let low_index = self.b.binary_bits(Op::UMin, index, (BUFFER_ROWS - 1).into());
        let high_index = self.b.binary_bits(Op::UMax, index, BUFFER_ROWS.into());
        let high_index = self.b.binary_bits(Op::ISub, high_index, BUFFER_ROWS.into());
        let low = self.load_row(Bank::Float, low_index);
        let high = self.load_row(Bank::HighFloat, high_index);
        self.b.select(is_low, low, high)
    }

    fn reachable_definitions(&mut self, range: IntegerRange) -> Option<DefinitionTable> {
        if self.definition_table.is_none() {
            self.definition_table = self.tabulate_definitions();
        }
        let table = self.definition_table?;
        let is_reached =
            range.high >= table.first.into() && range.low < (table.first + table.rows).into();
        is_reached.then_some(table)
    }

    fn is_defined(&mut self, table: DefinitionTable, step: Value) -> Value {
        let Some(flags) = table.flags else {
            return self.b.binary_bits(Op::ULt, step, table.rows.into());
        };
        // Past its end a table reads as zero, which says that nothing is defined there.
        let flag = self.b.load(flags, step);
        self.b.binary_bits(Op::INe, flag, 0)
    }

    /// The definition at a step of the table, or zeros.
    fn defined_row(&mut self, table: DefinitionTable, step: Value, is_defined: Value) -> Value {
        if let Some(values) = table.values {
            return self.b.load(values, step);
        }
        let only = self.constant(Bank::Float, table.first as u16);
        let only = self.floats(only, ALL_LANES);
        let zero = self.b.splat(ROW, 0);
        self.b.select(is_defined, only, zero)
    }

    fn tabulate_definitions(&mut self) -> Option<DefinitionTable> {
        let numbers = self.defining_floats().map(|it| u32::from(it.destination.number));
        let first = numbers.clone().min()?;
        let rows = numbers.max()? - first + 1;
        let mut table = DefinitionTable { first, rows, values: None, flags: None };
        if rows == 1 {
            return Some(table);
        }
        let mut values = vec![[0; 4]; rows as usize];
        let mut flags = vec![0; rows as usize];
        for instruction in self.defining_floats() {
            let row = usize::from(instruction.destination.number) - first as usize;
            values[row] = instruction.words().map(u64::from);
            flags[row] = 1;
        }
        let values = Object::table("defined", ROW, values.into_flattened());
        table.values = Some(self.b.declare_object(values));
        if flags.contains(&0) {
            table.flags =
                Some(self.b.declare_object(Object::table("is_defined", Type::I32, flags)));
        }
        Some(table)
    }
}
