//! Arithmetic and moves. Each instruction reads all its sources before it writes.

use super::Lift;
use crate::{Instruction, Kind, Opcode, Operand, first_lanes};
use dxshift_interface::{Result, bail, lanes_of};
use dxshift_ir::{Fineness, Flags, Inst, Lane, Lanes, Op, Scalar, Shape, Value};

/// One bit for each double that a mask of 32-bit lanes touches.
pub(super) fn double_mask(mask: u8) -> u8 {
    let first = if mask & 0b0011 != 0 { 0b01 } else { 0 };
    let second = if mask & 0b1100 != 0 { 0b10 } else { 0 };
    first | second
}

/// The IR's form of a derivative instruction.
pub(super) fn derivative_of(opcode: Opcode) -> Option<(Op, Fineness)> {
    Some(match opcode {
        Opcode::DerivRtx => (Op::DerivativeX, Fineness::Any),
        Opcode::DerivRty => (Op::DerivativeY, Fineness::Any),
        Opcode::DerivRtxCoarse => (Op::DerivativeX, Fineness::Coarse),
        Opcode::DerivRtyCoarse => (Op::DerivativeY, Fineness::Coarse),
        Opcode::DerivRtxFine => (Op::DerivativeX, Fineness::Fine),
        Opcode::DerivRtyFine => (Op::DerivativeY, Fineness::Fine),
        _ => return None,
    })
}

impl Lift<'_> {
    /// An instruction that is one operation of the IR.
    #[inline]
    pub(super) fn lanewise(
        &mut self,
        instruction: &Instruction,
        op: Op,
        operands: &[Operand],
    ) -> Result<()> {
        let destination = &operands[0];
        // Each of these has one destination, and sources that are all of one type.
        let kinds = instruction.opcode.operands();
        let to = kinds[0].scalar();
        let from = kinds[1].scalar();
        let mask = match (to, from) {
            (Scalar::F64, _) => double_mask(destination.mask()),
            // Results that are narrower than their doubles are packed into the destination's lanes.
            (_, Scalar::F64) => first_lanes(destination.mask().count_ones().min(2) as usize),
            _ => destination.mask(),
        };
        if mask == 0 {
            return Ok(());
        }
        let mut source = |position: usize| match operands.get(position) {
            Some(operand) if from == Scalar::F64 => self.double_source(operand, mask),
            Some(operand) => self.source(operand, mask, from),
            None => Ok(Value::NONE),
        };
        let sources = match op {
            // The bytecode puts the width first, and the IR last.
            Op::UExtractBits | Op::SExtractBits => {
                [source(3)?, source(2)?, source(1)?, Value::NONE]
            }
            Op::InsertBits => [source(4)?, source(3)?, source(2)?, source(1)?],
            _ => [source(1)?, source(2)?, source(3)?, Value::NONE],
        };
        let is_test = matches!(op.shape(), Shape::FloatTest(_) | Shape::IntegerTest);
        let ty = self.b.type_of(sources[0]).with_scalar(if is_test { Scalar::Bool } else { to });
        let guard = if op.has_guard() { Flags::GUARDED } else { Flags::empty() };
        let inst = Inst::from_array(op, ty, sources, operands.len() - 1)
            .with_flags(guard | self.b.precision);
        let result = self.b.emit_optimized(inst);
        self.write_result(instruction, destination, result)
    }

    pub(super) fn arithmetic(
        &mut self,
        instruction: &Instruction,
        operands: &[Operand],
    ) -> Result<()> {
        let opcode = instruction.opcode;
        let (destinations, sources) = operands.split_at(opcode.destinations());
        if let [first, second] = destinations {
            return self.two_results(instruction, [first, second], sources);
        }
        let Some(destination) = destinations.first().filter(|destination| destination.mask() != 0)
        else {
            return Ok(());
        };
        let mask = destination.mask();
        let result = match opcode {
            Opcode::Mov => {
                let lanes = self.moved(&sources[0], mask)?;
                return self.write_moved(instruction, destination, lanes);
            }
            Opcode::MovC => {
                let lanes = self.choose(&sources[0], [&sources[1], &sources[2]], mask)?;
                return self.write_moved(instruction, destination, lanes);
            }
            Opcode::DMov => self.double_source(&sources[0], double_mask(mask))?,
            Opcode::DMovC => {
                let mask = double_mask(mask);
                let condition = self.source(&sources[0], mask, Scalar::Bool)?;
                let if_true = self.double_source(&sources[1], mask)?;
                let if_false = self.double_source(&sources[2], mask)?;
                self.b.select(condition, if_true, if_false)
            }
            Opcode::Dp2 => self.dot(sources, 2)?,
            Opcode::Dp3 => self.dot(sources, 3)?,
            Opcode::Dp4 => self.dot(sources, 4)?,
            // A status is opaque, so ours is the answer itself.
            Opcode::CheckAccess => self.source(&sources[0], 1, Scalar::Bool)?,
            _ => self.derivative(opcode, operands)?,
        };
        self.write_result(instruction, destination, result)
    }

    #[inline]
    fn dot(&mut self, sources: &[Operand], lanes: usize) -> Result<Value> {
        let left = self.source(&sources[0], first_lanes(lanes), Scalar::F32)?;
        let right = self.source(&sources[1], first_lanes(lanes), Scalar::F32)?;
        Ok(self.b.apply_optimized(Op::Dot, [left, right]))
    }

    pub(super) fn derivative(&mut self, opcode: Opcode, operands: &[Operand]) -> Result<Value> {
        let Some((op, fineness)) = derivative_of(opcode) else {
            bail!(Invalid, "{opcode} cannot be executed");
        };
        let value = self.source(&operands[1], operands[0].mask(), Scalar::F32)?;
        Ok(self.b.derivative(op, fineness, value))
    }

    /// The source of a move. With a modifier it is a float; without, its bits are kept.
    #[inline(always)]
    fn moved(&mut self, operand: &Operand, mask: u8) -> Result<Lanes> {
        if !operand.is_modified() {
            return self.source_lanes(operand, mask, Scalar::Untyped);
        }
        let value = self.source(operand, mask, Scalar::F32)?;
        Ok(self.b.untyped_lanes(value))
    }

    fn choose(
        &mut self,
        condition: &Operand,
        [if_true, if_false]: [&Operand; 2],
        mask: u8,
    ) -> Result<Lanes> {
        let condition = self.source(condition, mask, Scalar::Bool)?;
        let if_true = self.moved(if_true, mask)?;
        let if_false = self.moved(if_false, mask)?;
        let chosen = self.b.select_lanes(condition, &if_true, &if_false);
        Ok(self.b.untyped_lanes(chosen))
    }

    fn two_results(
        &mut self,
        instruction: &Instruction,
        destinations: [&Operand; 2],
        sources: &[Operand],
    ) -> Result<()> {
        let mut results = [Lanes::default(); 2];
        for (position, destination) in destinations.into_iter().enumerate() {
            let mask = destination.mask();
            if mask != 0 {
                results[position] =
                    self.one_of_two_results(instruction.opcode, position == 1, sources, mask)?;
            }
        }
        let can_saturate = matches!(instruction.opcode.operands()[0], Kind::Float | Kind::Any);
        for (destination, lanes) in destinations.into_iter().zip(results) {
            if can_saturate {
                self.write_moved(instruction, destination, lanes)?;
            } else {
                self.write(destination, lanes)?;
            }
        }
        Ok(())
    }

    fn one_of_two_results(
        &mut self,
        opcode: Opcode,
        second: bool,
        sources: &[Operand],
        mask: u8,
    ) -> Result<Lanes> {
        if opcode == Opcode::SwapC {
            let (a, b) = (&sources[1], &sources[2]);
            return self.choose(&sources[0], if second { [a, b] } else { [b, a] }, mask);
        }
        if opcode == Opcode::SinCos {
            let angle = self.source(&sources[0], mask, Scalar::F32)?;
            let result =
                self.b.apply(if second { Op::Cos } else { Op::Sin }, Flags::GUARDED, [angle]);
            return Ok(self.b.untyped_lanes(result));
        }
        let a = self.source(&sources[0], mask, Scalar::I32)?;
        let b = self.source(&sources[1], mask, Scalar::I32)?;
        let result = match (opcode, second) {
            (Opcode::IMul, false) => self.b.binary(Op::SMulHigh, a, b),
            (Opcode::UMul, false) => self.b.binary(Op::UMulHigh, a, b),
            (Opcode::IMul | Opcode::UMul, true) => self.b.binary(Op::IMul, a, b),
            (Opcode::UDiv, _) => {
                self.b.apply(if second { Op::URem } else { Op::UDiv }, Flags::GUARDED, [a, b])
            }
            (Opcode::UAddC, false) => self.b.binary(Op::IAdd, a, b),
            (Opcode::UAddC, true) => {
                // A sum has carried if it is below a summand.
                let sum = self.b.binary(Op::IAdd, a, b);
                self.one_if_less(sum, a)
            }
            // `usubb` is left: the difference, and the borrow.
            (_, false) => self.b.binary(Op::ISub, a, b),
            (_, true) => self.one_if_less(a, b),
        };
        Ok(self.b.untyped_lanes(result))
    }

    fn one_if_less(&mut self, a: Value, b: Value) -> Value {
        let less = self.b.binary(Op::ULt, a, b);
        let mask = self.b.reinterpret(less, Scalar::I32);
        self.b.binary_bits(Op::And, mask, 1)
    }

    /// `row`, with the lanes of `mask` taken from `other` if `condition` holds.
    pub(super) fn select_row(
        &mut self,
        condition: Value,
        mask: u8,
        other: [Lane; 4],
        mut row: [Lane; 4],
    ) -> [Lane; 4] {
        match self.b.code().splat_bits(condition) {
            Some(0) => {}
            Some(_) => {
                for lane in lanes_of(mask) {
                    row[lane] = other[lane];
                }
            }
            None if mask == 0 => {}
            None => {
                let taken = Lanes::from_mask(mask, |lane| other[lane]);
                let kept = Lanes::from_mask(mask, |lane| row[lane]);
                let chosen = self.b.select_lanes(condition, &taken, &kept);
                for (index, lane) in lanes_of(mask).enumerate() {
                    row[lane] = self.b.untyped_lane(chosen, index);
                }
            }
        }
        row
    }
}
