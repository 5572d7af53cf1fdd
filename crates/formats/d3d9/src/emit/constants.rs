//! The `c`, `i` and `b` registers: the application's, and the free ones that hold literals and
//! tables.

use super::arithmetic::{literal, number};
use super::limits::{Limits, SOFTWARE_CONSTANTS};
use super::{Emit, fixed};
use crate::declarations::{BUFFER_ROWS, Bank};
use crate::{File, Opcode, ROW_BYTES};
use dxshift_interface::{Error, Register, Resource, Result, bail, ensure, error};
use dxshift_ir::view::LoadRow;
use dxshift_ir::{Function, Inst, Lane, Module, Op, Space, Value};
use dxshift_registers::{Fixed, Kind, Term, Traits, Vector, split_product, split_sum};
use std::ops::Range;

/// The `i` and `b` registers of a profile that is not for software.
const CONTROL_REGISTERS: u32 = 16;
const SOFTWARE_CONTROL_REGISTERS: u32 = 2048;
/// The [`Fixed::detail`] of a constant that `aL` indexes. For `a0`, it is one more than the lane.
pub(super) const BY_LOOP_COUNTER: u8 = 5;

/// A register that the shader defines. Literals may take the lanes that are still `None`.
#[derive(Clone, Copy)]
pub(super) struct Definition {
    pub number: u32,
    pub lanes: [Option<u32>; 4],
}

/// An `i` register that the shader defines.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub number: u32,
    pub count: u32,
}

#[derive(Default)]
pub(super) struct Constants {
    pub floats: Vec<Definition>,
    pub counters: Vec<Counter>,
    /// The `c` registers that nothing has taken, with the next to take last.
    free: Vec<u32>,
    /// A bit for each of the `i` registers that is taken.
    taken_counters: u32,
    /// The first register of each table that has one yet.
    tables: Vec<Option<u32>>,
}

/// The bank that the buffer at a register stands for.
pub(super) fn bank_at(module: &Module, register: Register) -> Option<Bank> {
    let banks = [Bank::Float, Bank::Integer, Bank::Boolean, Bank::HighFloat];
    let bank = banks.into_iter().find(|bank| bank.register() == register)?;
    // Only the buffers of Direct3D 9's own models stand for the other kinds of registers.
    (bank == Bank::Float || module.properties.has_constant_banks).then_some(bank)
}

/// The number of the register of `bank` that a value is.
pub(super) fn register_of(
    module: &Module,
    function: &Function,
    value: Value,
    bank: Bank,
) -> Option<u32> {
    if function[value].op != Op::LoadRow {
        return None;
    }
    let LoadRow { handle, row } = function[value].as_load_row();
    if bank_at(module, module.resource(function, handle).register) != Some(bank) {
        return None;
    }
    function.splat_bits(row).map(|number| number as u32)
}

/// The registers that each variable of a buffer takes.
fn member_rows(buffer: &Resource) -> impl Iterator<Item = Range<u32>> {
    let members =
        buffer.layout.iter().flat_map(|layout| &layout.members).filter(|member| member.used);
    members.map(|member| {
        member.offset / ROW_BYTES..member.offset.saturating_add(member.size).div_ceil(ROW_BYTES)
    })
}

impl Constants {
    pub fn arrange(module: &Module, limits: &Limits) -> Result<Self> {
        let function = &module.main;
        let mut constants = Self { tables: vec![None; module.objects.len()], ..Self::default() };
        let mut is_taken = vec![false; limits.constants as usize];
        let mut take = |bank: Option<Bank>, rows: Range<u32>| match bank {
            Some(Bank::Float) => {
                for number in rows.start..rows.end.min(limits.constants) {
                    is_taken[number as usize] = true;
                }
            }
            Some(Bank::Integer) => {
                for number in rows.start..rows.end.min(u32::BITS) {
                    constants.taken_counters |= 1 << number;
                }
            }
            _ => {}
        };
        for buffer in &module.interface.resources {
            for rows in member_rows(buffer) {
                take(bank_at(module, buffer.register), rows);
            }
        }
        // The lowest register from which the shader indexes something of unknown length.
        let mut open_from = u32::MAX;
        for load in function.insts().iter().filter(|inst| inst.op == Op::LoadRow) {
            let LoadRow { handle, row } = load.as_load_row();
            let buffer = module.resource(function, handle);
            let (computed, row) = split_sum(function, row);
            take(bank_at(module, buffer.register), row..row.saturating_add(1));
            if computed.is_some() && !member_rows(buffer).any(|rows| rows.contains(&row)) {
                open_from = open_from.min(row);
            }
        }
        for &(number, bits) in &module.defined_rows {
            take(Some(Bank::Float), number..number + 1);
            constants.floats.push(Definition { number, lanes: bits.map(Some) });
        }
        // Past that register, the last ones are the least likely to be reached.
        let free = (0..limits.constants).filter(|&number| !is_taken[number as usize]);
        constants.free.extend(free.clone().filter(|&number| number > open_from));
        constants.free.extend(free.rev().filter(|&number| number < open_from));
        Ok(constants)
    }

    fn exhausted(limits: &Limits) -> Error {
        error!(
            Unsupported,
            "the shader needs more than the {} constant registers of {}",
            limits.constants,
            limits.profile
        )
    }

    /// Makes a register for literals, and gives its place in `floats`.
    pub fn define(&mut self, limits: &Limits) -> Result<usize> {
        let number = self.free.pop().ok_or_else(|| Self::exhausted(limits))?;
        self.floats.push(Definition { number, lanes: [None; 4] });
        Ok(self.floats.len() - 1)
    }

    /// The `i` register for a loop that runs `count` times.
    pub fn counter(&mut self, count: u32, limits: &Limits) -> Result<u32> {
        if let Some(known) = self.counters.iter().find(|counter| counter.count == count) {
            return Ok(known.number);
        }
        let number = self.taken_counters.trailing_ones();
        ensure!(
            number < CONTROL_REGISTERS,
            Unsupported,
            "the loops need more than the {CONTROL_REGISTERS} integer registers of {}",
            limits.profile
        );
        self.taken_counters |= 1 << number;
        self.counters.push(Counter { number, count });
        Ok(number)
    }

    /// The first of neighbouring registers that hold these rows.
    fn table(
        &mut self,
        object: usize,
        rows: impl ExactSizeIterator<Item = Vector>,
        limits: &Limits,
    ) -> Result<u32> {
        if let Some(first) = self.tables[object] {
            return Ok(first);
        }
        let length = rows.len().max(1);
        let is_run = |run: &[u32]| run.array_windows().all(|[a, b]| a.abs_diff(*b) == 1);
        let start =
            self.free.windows(length).rposition(is_run).ok_or_else(|| Self::exhausted(limits))?;
        let first = self.free.drain(start..start + length).min().unwrap_or(0);
        for (row, number) in rows.zip(first..) {
            self.floats.push(Definition {
                number,
                lanes: std::array::from_fn(|at| row.get(at).map(|term| term.lane)),
            });
        }
        Ok(*self.tables[object].insert(first))
    }
}

impl Emit<'_> {
    /// A constant register that a vertex shader indexes.
    fn indexed(&mut self, base: u32, mut index: Lane, lanes: usize) -> Vector {
        let is_counter =
            super::file_of(&self.selector.code, self.term(index).home) == File::LoopCounter;
        // Writing the address register rounds already.
        let rounding = if self.limits.version.major == 1 { Op::Floor } else { Op::RoundEven };
        let function = self.function;
        let conversion = &function[index.value()];
        if conversion.op == Op::FloatToSint {
            let rounded = function.lane(conversion.as_unary().operand, index.index());
            if function[rounded.value()].op == rounding {
                index =
                    function.lane(function[rounded.value()].as_unary().operand, rounded.index());
            }
        }
        let register = if is_counter {
            Fixed { detail: BY_LOOP_COUNTER, ..fixed(File::Constant, base) }
        } else {
            Fixed::new(File::Constant as u8)
                .indexed(base, Some(self.selector.cell(self.term(index))))
        };
        Vector::register(self.selector.fixed(register), 0, lanes)
    }

    /// A pixel shader cannot index, so it tests for each of the rows that `base + index` can be.
    fn chosen(
        &mut self,
        base: u32,
        index: Lane,
        rows: Range<u32>,
        mut row_at: impl FnMut(&mut Self, u32) -> Vector,
    ) -> Result<Vector> {
        let (factor, scale) = split_product(self.function, index);
        let end = rows.end;
        let mut candidates = rows.filter(|row| row.abs_diff(base).is_multiple_of(scale));
        let Some(first) = candidates.next().filter(|first| end - (first + 1) <= BUFFER_ROWS) else {
            bail!(Unsupported, "{} cannot index an array of this length", self.limits.profile)
        };
        let mut chosen = row_at(self, first);
        for row in candidates {
            let value = row_at(self, row);
            let factor = self.term(factor).into();
            let needed = (i64::from(row) - i64::from(base)) / i64::from(scale);
            let is_reached = self.at_least(factor, number(needed as f32, factor));
            chosen = self.select(is_reached.resized(value.len()), value, chosen);
        }
        Ok(chosen)
    }

    pub(super) fn load_row(&mut self, inst: &Inst) -> Result<Vector> {
        let LoadRow { handle, row } = inst.as_load_row();
        let buffer = self.module.resource(self.function, handle);
        let profile = self.limits.profile;
        let (computed, row) = split_sum(self.function, row);
        let (file, first, most) = match bank_at(self.module, buffer.register) {
            Some(Bank::Float) => (File::Constant, 0, self.float_registers()),
            Some(Bank::HighFloat) => (File::Constant, BUFFER_ROWS, self.float_registers()),
            Some(Bank::Integer) => (File::Integer, 0, self.control_registers()),
            Some(Bank::Boolean) => (File::Boolean, 0, self.control_registers()),
            None => bail!(
                Unsupported,
                "Direct3D 9 has no constant buffers; only b0 stands for its registers, not {}",
                buffer.register
            ),
        };
        let number = row.saturating_add(first);
        ensure!(
            number < most,
            Unsupported,
            "{profile} has {most} {file} registers, and so no {file}{number}"
        );
        let register =
            |emit: &mut Self, row: u32| Vector::register(emit.register(file, first + row), 0, 4);
        match computed {
            None if file == File::Boolean => Ok(self.boolean_as_number(number)),
            None => Ok(register(self, row)),
            Some(_) if file != File::Constant => {
                bail!(Unsupported, "{profile} cannot index its {file} registers")
            }
            Some(index) if !self.limits.is_pixel() => Ok(self.indexed(number, index, 4)),
            Some(index) => {
                let Some(rows) =
                    member_rows(buffer).find(|rows| rows.contains(&row) && rows.end <= most)
                else {
                    bail!(Unsupported, "{profile} cannot index constants that belong to no array")
                };
                self.chosen(row, index, rows, register)
            }
        }
    }

    /// A vertex shader has as many as its device. One that was written for Direct3D 9 may count on
    /// more than all devices have.
    fn float_registers(&self) -> u32 {
        if self.module.properties.has_constant_banks && !self.limits.is_pixel() {
            SOFTWARE_CONSTANTS
        } else {
            self.limits.constants
        }
    }

    fn control_registers(&self) -> u32 {
        match self.limits.loops {
            0 => 0,
            _ if self.limits.version.is_software() => SOFTWARE_CONTROL_REGISTERS,
            _ => CONTROL_REGISTERS,
        }
    }

    /// Only `if` can read a `b` register. All this vanishes unless something needs the number.
    fn boolean_as_number(&mut self, number: u32) -> Vector {
        let home = self.selector.code.temp(false);
        self.test_register(number, Traits::ONE_WAY);
        self.selector.store(Kind::Copy, home, 0, Term::float(1.0).into());
        self.mark(Opcode::Else, Kind::Else);
        self.selector.store(Kind::Copy, home, 0, Term::float(0.0).into());
        self.mark(Opcode::EndIf, Kind::EndIf);
        Vector::splat(Term::new(home, 0), 4)
    }

    pub(super) fn load_table(&mut self, inst: &Inst) -> Result<Vector> {
        let object = &self.module.objects[inst.object()];
        if object.space != Space::Constant {
            return Err(self.unsupported(inst));
        }
        let lanes = object.element.lanes();
        let limits = self.limits;
        let row_at = |row: u32| {
            Vector::from_fn(lanes, |at| {
                // Past its end, a table reads as zero.
                let bits = object.data.get(row as usize * lanes + at).copied().unwrap_or(0);
                literal(object.element.scalar(), bits, limits)
            })
        };
        match split_sum(self.function, inst.as_object_access().index) {
            (None, row) => Ok(row_at(row)),
            (Some(index), base) if self.limits.is_pixel() => {
                self.chosen(base, index, 0..object.length, |_, row| row_at(row))
            }
            (Some(index), base) => {
                let rows = (0..object.length).map(row_at);
                let first = self.registers.constants.table(inst.object(), rows, limits)?;
                ensure!(
                    first + base < self.limits.constants,
                    Unsupported,
                    "{} is indexed from far past its end",
                    object.name
                );
                Ok(self.indexed(first + base, index, lanes))
            }
        }
    }
}
