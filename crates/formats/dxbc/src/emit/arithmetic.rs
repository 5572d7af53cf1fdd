//! Arithmetic on 32-bit lanes. A boolean is all ones or zero.

use super::tokens::{FIRST_RESULT, SECOND_RESULT};
use super::{Emit, Instruction, unsupported};
use crate::Opcode;
use dxshift_interface::Result;
use dxshift_ir::{Fineness, Inst, Op, Scalar, Value};
use dxshift_registers::{Kind, Modifier, Source, Term, Traits, Vector};
use smallvec::SmallVec;
use std::sync::LazyLock;

/// For each operation of the IR, the instruction on 32-bit lanes that the table of opcodes gives
/// for it.
static OPCODES: LazyLock<[Option<Opcode>; Op::ALL.len()]> = LazyLock::new(|| {
    let mut opcodes = [None; Op::ALL.len()];
    for &opcode in
        Opcode::ALL.iter().rev().filter(|opcode| !opcode.operands().contains(&crate::Kind::Double))
    {
        opcode.operation().into_iter().for_each(|op| opcodes[op as usize] = Some(opcode));
    }
    opcodes
});

/// The modifiers that the sources of an instruction may have.
fn modifiers(opcode: Opcode) -> Modifier {
    match (opcode, opcode.operands()[opcode.destinations()]) {
        (Opcode::IShl | Opcode::IShr | Opcode::IBfe | Opcode::FirstBitShi, _) => Modifier::empty(),
        (_, crate::Kind::Float) => Modifier::FLOAT,
        (_, crate::Kind::Int) => Modifier::NEGATE_INTEGER,
        _ => Modifier::empty(),
    }
}

fn negated_integer(vector: Vector) -> Vector {
    vector.map(|term| term.modified(Modifier::NEGATE_INTEGER))
}

impl Emit<'_> {
    pub(super) fn constant(&mut self, value: Value, inst: &Inst) {
        let bits =
            if inst.ty.scalar() == Scalar::Bool { inst.bits().wrapping_neg() } else { inst.bits() };
        let words = [bits as u32, (bits >> 32) as u32].map(Term::literal);
        self.s.define(value, &words[..if inst.ty.scalar() == Scalar::F64 { 2 } else { 1 }]);
    }

    /// An instruction that works lane by lane.
    #[inline]
    pub(super) fn apply<const N: usize>(
        &mut self,
        opcode: Opcode,
        operands: [Vector; N],
    ) -> Vector {
        self.s.lanewise(opcode, modifiers(opcode), operands)
    }

    /// The same with a literal as its second source.
    pub(super) fn apply_bits(&mut self, opcode: Opcode, a: Vector, bits: u32) -> Vector {
        self.apply(opcode, [a, Vector::splat(Term::literal(bits), a.len())])
    }

    /// One result of an instruction that has two.
    fn one_of_two<const N: usize>(
        &mut self,
        opcode: Opcode,
        which: u32,
        operands: [Vector; N],
    ) -> Vector {
        let sources =
            operands.map(|operand| Source::lanewise(self.s.gather(operand, modifiers(opcode))));
        // Only the low half of a product can be fused with a sum.
        let kind = if opcode == Opcode::IMul && which == FIRST_RESULT {
            Kind::Pure
        } else {
            Kind::Lanewise
        };
        self.s.result(Instruction::new(opcode, kind).controlled(which), operands[0].len(), &sources)
    }

    pub(super) fn product(&mut self, a: Vector, b: Vector) -> Vector {
        self.one_of_two(Opcode::IMul, SECOND_RESULT, [a, b])
    }

    /// What to test for not being zero instead of one lane of a condition, and whether the sense is
    /// the opposite.
    pub(super) fn test(&self, condition: Value, index: usize) -> (Term, bool) {
        let (mut lane, mut is_opposite) = (self.function.lane(condition, index), false);
        loop {
            let inst = &self.function[lane.value()];
            let is_zero_test = matches!(inst.op, Op::IEq | Op::INe)
                && self.function.lane_bits(inst.args[1], lane.index()) == Some(0);
            if !(is_zero_test || inst.op == Op::Not && inst.ty.scalar() == Scalar::Bool) {
                return (self.s.words(lane.value())[lane.index()], is_opposite);
            }
            (lane, is_opposite) = (
                self.function.lane(inst.args[0], lane.index()),
                is_opposite != (inst.op != Op::INe),
            );
        }
    }

    fn select(&mut self, inst: &Inst) -> Vector {
        let [condition, mut a, mut b, _] = inst.args;
        let tests: SmallVec<[_; 4]> =
            (0..inst.ty.lanes()).map(|lane| self.test(condition, lane)).collect();
        let mut tested = Vector::from_fn(tests.len(), |lane| tests[lane].0);
        if !tested.is_uniform() || tests.iter().any(|test| test.1 != tests[0].1) {
            tested = self.s.vector(condition);
        } else if tests[0].1 {
            std::mem::swap(&mut a, &mut b);
        }
        let allowed =
            if inst.ty.scalar() == Scalar::F32 { Modifier::FLOAT } else { Modifier::empty() };
        let operands =
            [(tested, Modifier::empty()), (self.s.vector(a), allowed), (self.s.vector(b), allowed)];
        let sources =
            operands.map(|(operand, allowed)| Source::lanewise(self.s.gather(operand, allowed)));
        self.s.result(Instruction::new(Opcode::MovC, Kind::Lanewise), tests.len(), &sources)
    }

    #[inline]
    pub(super) fn arithmetic(&mut self, value: Value, inst: &Inst) -> Result<()> {
        if inst.op == Op::Bitcast {
            self.bitcast(value, inst.args[0]);
            return Ok(());
        }
        if [inst.ty, self.function[inst.args[0]].ty].iter().any(|ty| ty.scalar() == Scalar::F64) {
            return self.double(value, inst);
        }
        let result = self.single(inst)?;
        self.s.define(value, &result);
        Ok(())
    }

    /// The modifiers of one type mean nothing to another.
    fn bitcast(&mut self, value: Value, operand: Value) {
        if self.s.words(operand).iter().all(|term| term.modifier.is_empty()) {
            return self.s.alias(value, operand);
        }
        let plain = self.s.copied(self.s.vector(operand));
        self.s.define(value, &plain);
    }

    #[inline]
    fn single(&mut self, inst: &Inst) -> Result<Vector> {
        let (a, operand) =
            (self.s.vector(inst.args[0]), |emit: &Self, at: usize| emit.s.vector(inst.args[at]));
        let b = operand(self, 1);
        Ok(match inst.op {
            Op::Mask => a,
            Op::FNeg => a.negated(),
            Op::FAbs => a.map(|term| term.modified(Modifier::ABSOLUTE)),
            Op::INeg => negated_integer(a),
            Op::Select => self.select(inst),
            Op::FSub => self.apply(Opcode::Add, [a, b.negated()]),
            Op::ISub => self.apply(Opcode::IAdd, [a, negated_integer(b)]),
            Op::Fma => self.apply(Opcode::Mad, [a, b, operand(self, 2)]),
            Op::Reciprocal if self.is_model_4 => {
                self.apply(Opcode::Div, [Vector::splat(Term::float(1.0), a.len()), a])
            }
            Op::Saturate => {
                let source = Source::lanewise(self.s.gather(a, Modifier::FLOAT));
                self.s.result(
                    Instruction::new(Opcode::Mov, Kind::Lanewise).with(Traits::SATURATE),
                    a.len(),
                    &[source],
                )
            }
            Op::Dot => {
                let sources = [a, b].map(|operand| self.s.whole(operand, Modifier::FLOAT));
                let opcode = [Opcode::Dp2, Opcode::Dp3, Opcode::Dp4][a.len() - 2];
                self.s.result(Instruction::new(opcode, Kind::Pure), 1, &sources)
            }
            Op::Any | Op::All => {
                self.reduce(if inst.op == Op::Any { Opcode::Or } else { Opcode::And }, a)
            }
            Op::IsNan => self.apply(Opcode::Ne, [a, a]),
            Op::IsInf => self.apply_bits(
                Opcode::Eq,
                a.map(|term| term.modified(Modifier::ABSOLUTE)),
                f32::INFINITY.to_bits(),
            ),
            Op::Sin => self.one_of_two(Opcode::SinCos, FIRST_RESULT, [a]),
            Op::Cos => self.one_of_two(Opcode::SinCos, SECOND_RESULT, [a]),
            Op::IMul => self.product(a, b),
            Op::SMulHigh => self.one_of_two(Opcode::IMul, FIRST_RESULT, [a, b]),
            Op::UMulHigh => self.one_of_two(Opcode::UMul, FIRST_RESULT, [a, b]),
            Op::UDiv | Op::URem => self.divide(inst.op == Op::URem, a, b),
            Op::SDiv | Op::SRem => self.divide_signed(inst.op == Op::SRem, a, b),
            // The bytecode puts the width first, and the IR last.
            Op::UExtractBits => self.apply(Opcode::UBfe, [operand(self, 2), b, a]),
            Op::SExtractBits => self.apply(Opcode::IBfe, [operand(self, 2), b, a]),
            Op::InsertBits => self.apply(Opcode::Bfi, [operand(self, 3), operand(self, 2), b, a]),
            Op::DerivativeX | Op::DerivativeY => {
                let choices = match Fineness::from_code(inst.imm) {
                    Some(Fineness::Fine) => [Opcode::DerivRtxFine, Opcode::DerivRtyFine],
                    Some(Fineness::Coarse) if !self.is_model_4 => {
                        [Opcode::DerivRtxCoarse, Opcode::DerivRtyCoarse]
                    }
                    _ => [Opcode::DerivRtx, Opcode::DerivRty],
                };
                self.apply(choices[usize::from(inst.op == Op::DerivativeY)], [a])
            }
            op => {
                let opcode = OPCODES[op as usize].ok_or_else(|| unsupported(inst))?;
                match opcode.operands().len() {
                    2 => self.apply(opcode, [a]),
                    3 => self.apply(opcode, [a, b]),
                    _ => self.apply(opcode, [a, b, operand(self, 2)]),
                }
            }
        })
    }

    fn reduce(&mut self, opcode: Opcode, mut lanes: Vector) -> Vector {
        while lanes.len() > 1 {
            let half = lanes.len() / 2;
            let joined = self.apply(opcode, [lanes[..half].into(), lanes[half..2 * half].into()]);
            lanes = Vector::from_fn(lanes.len() - half, |at| {
                if at < half { joined[at] } else { lanes[2 * half] }
            });
        }
        lanes
    }

    pub(super) fn divide(&mut self, wants_remainder: bool, a: Vector, b: Vector) -> Vector {
        if !b.iter().all(|term| term.bits().is_some_and(u32::is_power_of_two)) {
            return self.one_of_two(
                Opcode::UDiv,
                if wants_remainder { SECOND_RESULT } else { FIRST_RESULT },
                [a, b],
            );
        }
        match wants_remainder {
            true => self.apply(Opcode::And, [a, b.map(|power| Term::literal(power.lane - 1))]),
            false => {
                self.apply(Opcode::UShr, [a, b.map(|power| Term::literal(power.lane.ilog2()))])
            }
        }
    }

    /// Divides the magnitudes. A remainder has the dividend's sign.
    fn divide_signed(&mut self, wants_remainder: bool, a: Vector, b: Vector) -> Vector {
        let is_positive = |vector: Vector| {
            vector.iter().all(|term| term.bits().is_some_and(|bits| bits as i32 >= 0))
        };
        let magnitudes = [a, b].map(|x| {
            if is_positive(x) { x } else { self.apply(Opcode::IMax, [x, negated_integer(x)]) }
        });
        let result = self.divide(wants_remainder, magnitudes[0], magnitudes[1]);
        let signs =
            if wants_remainder || is_positive(b) { a } else { self.apply(Opcode::Xor, [a, b]) };
        let (is_negative, negated) =
            (self.apply_bits(Opcode::And, signs, 1 << 31), self.apply(Opcode::INeg, [result]));
        self.apply(Opcode::MovC, [is_negative, negated, result])
    }
}
