//! Arithmetic on doubles, one at a time. Each is in the lanes `xy` or `zw` of a register.

use super::{Emit, Instruction, unsupported};
use crate::Opcode;
use dxshift_interface::Result;
use dxshift_ir::{Inst, Op, Scalar, Value};
use dxshift_registers::{Home, Kind, Modifier, Source, Term, Traits, Vector, Words};
use smallvec::SmallVec;

/// The high word of an infinite double. Its low word is 0.
const INFINITY_HIGH: u32 = (f64::INFINITY.to_bits() >> 32) as u32;

impl Emit<'_> {
    /// The two words of a double as a source, copied first unless they are `xy` or `zw`.
    fn double_source(&mut self, mut pair: Vector, modifier: Modifier) -> Source {
        let is_in_place = match pair[0].home {
            Home::Literal => modifier.is_empty(),
            // Allocation may part the lanes of such a temporary.
            Home::Temp(temp) if !self.selector.code.pinned[temp as usize] => false,
            _ => pair[0].lane.is_multiple_of(2) && pair[1].lane == pair[0].lane + 1,
        };
        if !is_in_place || !pair.is_uniform() {
            let home = self.selector.code.temp(true);
            self.selector.store(Kind::Copy, home, 0, pair);
            pair = Vector::register(home, 0, 2);
        }
        Source { modifier, ..Source::whole(Vector::from_fn(4, |at| pair[at % 2])) }
    }

    /// `modifier` is that of the last source.
    fn on_doubles(
        &mut self,
        instruction: Instruction,
        operands: &[Vector],
        modifier: Modifier,
    ) -> Vector {
        let mut sources = SmallVec::<[Source; 3]>::new();
        for (at, &operand) in operands.iter().enumerate() {
            let modifier = if at + 1 == operands.len() { modifier } else { Modifier::empty() };
            sources.push(match operand.len() {
                1 => self.selector.whole(operand, Modifier::empty()),
                _ => self.double_source(operand, modifier),
            });
        }
        match instruction.opcode.operands()[0] {
            crate::Kind::Double => {
                self.selector.result(instruction.with(Traits::WHOLE), 2, &sources)
            }
            _ => self.selector.result(instruction, 1, &sources),
        }
    }

    fn plain_on_doubles(&mut self, opcode: Opcode, operands: &[Vector]) -> Vector {
        self.on_doubles(Instruction::new(opcode, Kind::Pure), operands, Modifier::empty())
    }

    pub(super) fn double(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let operands = self.function.operands(inst);
        let mut words = Words::new();
        let lanes = self.function[operands[0]].ty.lanes();
        for lane in 0..lanes {
            // A lane is two words of a double, and one of anything else.
            let lane_of = |&operand: &Value| {
                let terms = self.selector.words(operand);
                let width = terms.len() / lanes;
                Vector::from(&terms[lane * width..][..width])
            };
            let operands: SmallVec<[Vector; 3]> = operands.iter().map(lane_of).collect();
            let mut result = self.double_lane(inst, &operands)?;
            if inst.op == Op::Dot && lane > 0 {
                let sum = Vector::from(&words[..]);
                words.clear();
                result = self.plain_on_doubles(Opcode::DAdd, &[sum, result]);
            }
            words.extend_from_slice(&result);
        }
        self.selector.define(value, &words);
        Ok(())
    }

    fn double_lane(&mut self, inst: &Inst, operands: &[Vector]) -> Result<Vector> {
        let pure = |opcode| Instruction::new(opcode, Kind::Pure);
        let magnitude =
            |emit: &mut Self| emit.on_doubles(pure(Opcode::DMov), operands, Modifier::ABSOLUTE);
        Ok(match inst.op {
            Op::Select => self.plain_on_doubles(Opcode::DMovC, operands),
            Op::FNeg => self.on_doubles(pure(Opcode::DMov), operands, Modifier::NEGATE),
            Op::FAbs => magnitude(self),
            Op::Saturate => self.on_doubles(
                pure(Opcode::DMov).with(Traits::SATURATE),
                operands,
                Modifier::empty(),
            ),
            Op::FSub => self.on_doubles(pure(Opcode::DAdd), operands, Modifier::NEGATE),
            Op::Dot => self.plain_on_doubles(Opcode::DMul, operands),
            Op::FMad => {
                let product = self.plain_on_doubles(Opcode::DMul, &operands[..2]);
                self.plain_on_doubles(Opcode::DAdd, &[product, operands[2]])
            }
            Op::IsNan => self.plain_on_doubles(Opcode::DNe, &[operands[0]; 2]),
            Op::IsInf => {
                let magnitude = magnitude(self);
                let infinity = [0, INFINITY_HIGH].map(Term::literal);
                self.plain_on_doubles(Opcode::DEq, &[magnitude, infinity[..].into()])
            }
            op => {
                let gives_double = inst.ty.scalar() == Scalar::F64;
                let fits = |opcode: &&Opcode| {
                    let kinds = opcode.operands();
                    opcode.operation() == Some(op)
                        && kinds.contains(&crate::Kind::Double)
                        && (kinds[0] == crate::Kind::Double) == gives_double
                };
                let opcode = *Opcode::ALL.iter().find(fits).ok_or_else(|| unsupported(inst))?;
                self.plain_on_doubles(opcode, operands)
            }
        })
    }
}
