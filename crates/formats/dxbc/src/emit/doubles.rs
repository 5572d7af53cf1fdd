//! Arithmetic on doubles, one at a time. Each is in the lanes `xy` or `zw` of a register.

use super::{Emit, Instruction, unsupported};
use crate::Opcode;
use dxshift_interface::Result;
use dxshift_ir::{Inst, Op, Scalar, Value};
use dxshift_registers::{Home, Kind, Modifier, Source, Term, Traits, Vector, Words};
use smallvec::SmallVec;

impl Emit<'_> {
    fn double_source(&mut self, mut pair: Vector, modifier: Modifier) -> Source {
        let is_in_place = match pair[0].home {
            Home::Literal => modifier.is_empty(),
            Home::Temp(temp) if !self.s.code.pinned[temp as usize] => false,
            _ => pair[0].lane.is_multiple_of(2) && pair[1].lane == pair[0].lane + 1,
        };
        if !is_in_place || !pair.is_uniform() {
            let home = self.s.code.temp(true);
            self.s.store(Kind::Copy, home, 0, pair);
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
        let source = |(at, &operand): (usize, &Vector)| match operand.len() {
            1 => self.s.whole(operand, Modifier::empty()),
            _ => self.double_source(
                operand,
                if at + 1 == operands.len() { modifier } else { Modifier::empty() },
            ),
        };
        let sources: SmallVec<[Source; 3]> = operands.iter().enumerate().map(source).collect();
        match instruction.opcode.operands()[0] {
            crate::Kind::Double => self.s.result(instruction.with(Traits::WHOLE), 2, &sources),
            _ => self.s.result(instruction, 1, &sources),
        }
    }

    fn plain_on_doubles(&mut self, opcode: Opcode, operands: &[Vector]) -> Vector {
        self.on_doubles(Instruction::new(opcode, Kind::Pure), operands, Modifier::empty())
    }

    pub(super) fn double(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let (operands, mut words) = (self.function.operands(inst), Words::new());
        let lanes = self.function[operands[0]].ty.lanes();
        for lane in 0..lanes {
            let at = |&operand: &Value| {
                let terms = self.s.words(operand);
                Vector::from(&terms[lane * terms.len() / lanes..][..terms.len() / lanes])
            };
            let operands: SmallVec<[Vector; 3]> = operands.iter().map(at).collect();
            let mut result = self.double_lane(inst, &operands)?;
            if inst.op == Op::Dot && lane > 0 {
                result = self.plain_on_doubles(
                    Opcode::DAdd,
                    &[std::mem::take(&mut words)[..].into(), result],
                );
            }
            words.extend_from_slice(&result);
        }
        self.s.define(value, &words);
        Ok(())
    }

    fn double_lane(&mut self, inst: &Inst, operands: &[Vector]) -> Result<Vector> {
        let (a, pure) = (operands[0], |opcode| Instruction::new(opcode, Kind::Pure));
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
            Op::IsNan => self.plain_on_doubles(Opcode::DNe, &[a, a]),
            Op::IsInf => {
                let (magnitude, infinity) = (magnitude(self), [0, 0x7ff0_0000].map(Term::literal));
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
                self.plain_on_doubles(
                    *Opcode::ALL.iter().find(fits).ok_or_else(|| unsupported(inst))?,
                    operands,
                )
            }
        })
    }
}
