//! A shader's `PRES` comment, and where the constants that it reads go.
//!
//! A preshader has registers of its own. Once it is part of its shader, each of its constants is
//! read from the shader's copy if there is a whole one, and else from new registers after all that
//! the shader uses.

use super::{Expression, Table};
use crate::declarations::{BUFFER_ROWS, Bank};
use crate::{Constant, ConstantTable, File, Program, RegisterSet};
use dxshift_container::Reader;
use dxshift_interface::{Result, ensure};
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub(crate) struct Preshader {
    pub expression: Expression,
    /// Each of its constants with its first register in the shader, sorted by its own registers.
    pub inputs: Vec<(Constant, u32)>,
    /// The first register that only the preshader reads, and the one after the last.
    pub added: std::ops::Range<u32>,
    /// The bank and number of each register that it writes.
    pub outputs: BTreeSet<(usize, u32)>,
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

impl Preshader {
    pub fn decode<'a>(
        code: Reader<'a>,
        program: &Program,
    ) -> Result<Option<(Expression, Option<ConstantTable<'a>>)>> {
        program.comment(code, b"PRES").map(Expression::decode).transpose()
    }

    pub fn of(code: Reader, program: &Program) -> Result<Option<Self>> {
        let Some((expression, table)) = Self::decode(code, program)? else { return Ok(None) };
        let constants = |table: Option<ConstantTable>| -> Result<Vec<Constant>> {
            let all: Vec<_> =
                table.map(|table| table.constants()?.collect()).transpose()?.unwrap_or_default();
            Ok(all
                .into_iter()
                .filter(|constant: &Constant| constant.set == RegisterSet::Float)
                .collect())
        };
        let (mut own, shader) = (constants(table)?, constants(ConstantTable::find(code, program))?);
        let written =
            expression.steps.iter().filter_map(|step| Some((step.destination.table.bank()?, step)));
        let outputs: BTreeSet<_> = written
            .flat_map(|(bank, step)| {
                (0..step.written())
                    .map(move |lane| (bank as usize, (step.destination.lane + lane) / 4))
            })
            .collect();

        let operands =
            program.instructions.iter().flat_map(|it| it.sources.iter().chain([&it.destination]));
        let named = operands
            .filter(|operand| operand.file == File::Constant)
            .map(|operand| u32::from(operand.number) + 1);
        let computed = outputs
            .iter()
            .filter(|output| output.0 == Bank::Float as usize)
            .map(|output| output.1 + 1);
        let first = shader
            .iter()
            .map(|it| it.first + it.count)
            .chain(named)
            .chain(computed)
            .max()
            .unwrap_or(0);
        let copies: HashMap<_, _> =
            shader.iter().map(|constant| (&constant.name, constant)).collect();
        let (mut inputs, mut next) = (Vec::new(), first);
        own.sort_by_key(|constant| constant.first);
        for constant in own {
            let copy = copies
                .get(&constant.name)
                .filter(|copy| copy.count >= constant.count)
                .map(|copy| copy.first);
            let start = copy.unwrap_or(next);
            next += if copy.is_none() { constant.count } else { 0 };
            ensure!(
                next.max(start + constant.count) <= BUFFER_ROWS,
                Limit,
                "with its preshader, the shader has too many constants"
            );
            inputs.push((constant, start));
        }
        Ok(Some(Self { expression, inputs, added: first..next, outputs }))
    }

    /// The float registers that it reads in the shader.
    pub fn rows(&self) -> u32 {
        self.inputs.iter().map(|(constant, start)| start + constant.count).max().unwrap_or(0)
    }
}
