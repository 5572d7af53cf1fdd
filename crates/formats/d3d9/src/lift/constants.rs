//! The `c`, `i` and `b` registers: the application's buffers, with the shader's definitions on top.

use super::{Lift, Row};
use crate::declarations::{BUFFER_ROWS, Bank};
use crate::expression::{Evaluation, Preshader};
use crate::{Instruction, Opcode};
use dxshift_interface::Result;
use dxshift_ir::{Flags, Lane, Op, Scalar, Value};

impl<'a> Lift<'a> {
    pub(super) fn defining(&self) -> impl Iterator<Item = &'a Instruction> + Clone + use<'a> {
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

    pub(super) fn load_row(&mut self, bank: Bank, row: Value) -> Value {
        let handle = self.b.handle(self.declarations.buffers[bank as usize], Value::NONE, false);
        let scalar =
            if matches!(bank, Bank::Integer | Bank::Boolean) { Scalar::I32 } else { Scalar::F32 };
        self.b.load_row(handle, row, scalar)
    }

    /// What `a0` holds after `value` is written to it. Model 1 rounds down, whatever its reference
    /// says.
    pub(super) fn address_from(&mut self, value: Value) -> Value {
        let whole =
            self.b.unary(if self.version.major == 1 { Op::Floor } else { Op::RoundEven }, value);
        self.b.convert(Op::FloatToSint, Flags::empty(), whole, Scalar::I32)
    }
}
