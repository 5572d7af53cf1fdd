//! A shader's `PRES` comment, and where the constants that it reads go.
//!
//! A preshader has registers of its own. Once it is part of its shader, each of its constants is
//! read from the shader's copy if there is a whole one, and else from new registers after all that
//! the shader uses.

use super::{Expression, Input, Table};
use crate::declarations::{BUFFER_ROWS, Bank};
use crate::{Constant, ConstantTable, File, Program, RegisterSet};
use dxshift_container::Reader;
use dxshift_interface::{Result, ensure};
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub(crate) struct Preshader {
    pub expression: Expression,
    /// Its constants with their first registers in the shader, sorted by their own registers.
    pub inputs: Vec<Input>,
    /// The first register that only the preshader reads, and the one after the last.
    pub added: std::ops::Range<u32>,
    /// The bank and number of each register that it writes.
    pub outputs: BTreeSet<(Bank, u32)>,
}

impl Table {
    pub(crate) fn bank(self) -> Option<Bank> {
        match self {
            Self::Output => Some(Bank::Float),
            Self::Integer => Some(Bank::Integer),
            Self::Boolean => Some(Bank::Boolean),
            _ => None,
        }
    }
}

impl Bank {
    /// The table through which a preshader writes it.
    pub(crate) fn table(self) -> Table {
        match self {
            Self::Integer => Table::Integer,
            Self::Boolean => Table::Boolean,
            Self::Float | Self::HighFloat => Table::Output,
        }
    }
}

fn float_constants(table: Option<ConstantTable>) -> Result<Vec<Constant>> {
    let mut constants = ConstantTable::constants_of(table)?;
    constants.retain(|constant| constant.set == RegisterSet::Float);
    Ok(constants)
}

impl Preshader {
    pub fn decode<'a>(
        code: Reader<'a>,
        program: &Program,
    ) -> Result<Option<(Expression, Option<ConstantTable<'a>>)>> {
        program.comment(code, b"PRES").map(Expression::decode).transpose()
    }

    pub fn of(code: Reader, program: &Program) -> Result<Option<Self>> {
        let Some((expression, table)) = Self::decode(code, program)? else { return Ok(None) };
        let mut own = float_constants(table)?;
        let shader = float_constants(ConstantTable::find(code, program))?;
        let mut outputs = BTreeSet::new();
        for step in &expression.steps {
            let Some(bank) = step.destination.table.bank() else { continue };
            for lane in 0..step.written() {
                outputs.insert((bank, (step.destination.lane + lane) / 4));
            }
        }

        let operands =
            program.instructions.iter().flat_map(|it| it.sources.iter().chain([&it.destination]));
        let named = operands
            .filter(|operand| operand.file == File::Constant)
            .map(|operand| u32::from(operand.number) + 1);
        let computed =
            outputs.iter().filter(|(bank, _)| *bank == Bank::Float).map(|(_, number)| number + 1);
        let listed = shader.iter().map(|constant| constant.first + constant.count);
        let first = listed.chain(named).chain(computed).max().unwrap_or(0);
        let copies: HashMap<_, _> =
            shader.iter().map(|constant| (&constant.name, constant)).collect();
        let mut inputs = Vec::new();
        let mut next = first;
        own.sort_by_key(|constant| constant.first);
        for constant in own {
            let copy = copies
                .get(&constant.name)
                .filter(|copy| copy.count >= constant.count)
                .map(|copy| copy.first);
            let start = copy.unwrap_or(next);
            if copy.is_none() {
                next += constant.count;
            }
            ensure!(
                next.max(start + constant.count) <= BUFFER_ROWS,
                Limit,
                "with its preshader, the shader has too many constants"
            );
            inputs.push(Input { constant, start });
        }
        Ok(Some(Self { expression, inputs, added: first..next, outputs }))
    }

    /// The float registers that it reads in the shader.
    pub fn rows(&self) -> u32 {
        Input::rows(&self.inputs)
    }
}
