//! Arithmetic on 32-bit lanes. A boolean is all ones or zero.

use super::tokens::{FIRST_RESULT, SECOND_RESULT};
use super::{Emit, Instruction, unsupported};
use crate::Opcode;
use dxshift_interface::Result;
use dxshift_ir::view::Select;
use dxshift_ir::{Effect, Fineness, Inst, Op, Scalar, Value};
use dxshift_registers::{Home, Kind, Modifier, Source, Term, Traits, Vector, as_signed};
use smallvec::SmallVec;
use std::sync::LazyLock;

/// For each operation of the IR, the instruction on 32-bit lanes that the table of opcodes gives
/// for it.
static OPCODES: LazyLock<[Option<Opcode>; Op::ALL.len()]> = LazyLock::new(|| {
    let mut opcodes = [None; Op::ALL.len()];
    for &opcode in Opcode::ALL {
        // `umad` gives the same bits as `imad`.
        if let Some(op) = opcode.operation()
            && opcode != Opcode::UMad
            && !opcode.operands().contains(&crate::Kind::Double)
        {
            opcodes[op as usize] = Some(opcode);
        }
    }
    opcodes
});

/// What stands in for one lane of a condition.
#[derive(Clone, Copy)]
pub(super) struct Test {
    /// What is tested for not being zero.
    pub term: Term,
    /// Whether the condition holds where that test fails.
    pub is_opposite: bool,
}

/// The bits of a constant in a register, where true is all ones.
pub(super) fn register_bits(scalar: Scalar, bits: u64) -> u64 {
    if scalar == Scalar::Bool { bits.wrapping_neg() } else { bits }
}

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
        let bits = register_bits(inst.ty.scalar(), inst.bits());
        let words = [bits as u32, (bits >> 32) as u32].map(Term::literal);
        let count = if inst.ty.scalar() == Scalar::F64 { 2 } else { 1 };
        self.selector.define(value, &words[..count]);
    }

    /// An instruction that works lane by lane.
    #[inline]
    pub(super) fn apply<const N: usize>(
        &mut self,
        opcode: Opcode,
        operands: [Vector; N],
    ) -> Vector {
        self.selector.lanewise(opcode, modifiers(opcode), operands)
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
        let sources = operands
            .map(|operand| Source::lanewise(self.selector.gather(operand, modifiers(opcode))));
        // Only the low half of a product can be fused with a sum.
        let kind = if opcode == Opcode::IMul && which == FIRST_RESULT {
            Kind::Pure
        } else {
            Kind::Lanewise
        };
        self.selector.result(
            Instruction::new(opcode, kind).controlled(which),
            operands[0].len(),
            &sources,
        )
    }

    pub(super) fn product(&mut self, a: Vector, b: Vector) -> Vector {
        self.one_of_two(Opcode::IMul, SECOND_RESULT, [a, b])
    }

    /// Looks through negations and comparisons with zero, which an instruction's own test does for
    /// free.
    pub(super) fn test(&self, condition: Value, index: usize) -> Test {
        let mut lane = self.function.lane(condition, index);
        let mut is_opposite = false;
        loop {
            let inst = &self.function[lane.value()];
            let tested = match inst.op {
                Op::IEq | Op::INe
                    if self.function.lane_bits(inst.as_binary().right, lane.index()) == Some(0) =>
                {
                    inst.as_binary().left
                }
                Op::Not if inst.ty.scalar() == Scalar::Bool => inst.as_unary().operand,
                _ => return Test { term: self.term(lane), is_opposite },
            };
            if inst.op != Op::INe {
                is_opposite = !is_opposite;
            }
            lane = self.function.lane(tested, lane.index());
        }
    }

    fn select(&mut self, inst: &Inst) -> Vector {
        let Select { condition, mut if_true, mut if_false } = inst.as_select();
        let tests: SmallVec<[_; 4]> =
            (0..inst.ty.lanes()).map(|lane| self.test(condition, lane)).collect();
        let mut tested = Vector::from_fn(tests.len(), |lane| tests[lane].term);
        let is_opposite = tests[0].is_opposite;
        // One operand has one register and one sense.
        if !tested.is_uniform() || tests.iter().any(|test| test.is_opposite != is_opposite) {
            tested = self.selector.vector(condition);
        } else if is_opposite {
            std::mem::swap(&mut if_true, &mut if_false);
        }
        let allowed =
            if inst.ty.scalar() == Scalar::F32 { Modifier::FLOAT } else { Modifier::empty() };
        let operands = [
            (tested, Modifier::empty()),
            (self.selector.vector(if_true), allowed),
            (self.selector.vector(if_false), allowed),
        ];
        let sources = operands
            .map(|(operand, allowed)| Source::lanewise(self.selector.gather(operand, allowed)));
        self.selector.result(Instruction::new(Opcode::MovC, Kind::Lanewise), tests.len(), &sources)
    }

    #[inline]
    pub(super) fn arithmetic(&mut self, value: Value, inst: &Inst) -> Result<()> {
        if inst.op == Op::Bitcast {
            self.bitcast(value, inst.as_unary().operand);
            return Ok(());
        }
        if matches!(inst.op, Op::DerivativeX | Op::DerivativeY) && inst.ty.scalar() != Scalar::F64 {
            let result = self.derivative(inst);
            self.selector.narrow_result(inst, result);
            self.selector.define(value, &result);
            return Ok(());
        }
        // What is left to come here and is not pure, such as a wave operation, DXBC lacks.
        if inst.op.effect() != Effect::Pure {
            return Err(unsupported(inst));
        }
        let [first, ..] = inst.arithmetic_operands();
        if inst.ty.scalar() == Scalar::F64 || self.function[first].ty.scalar() == Scalar::F64 {
            return self.double(value, inst);
        }
        let result = self.single(inst)?;
        self.selector.narrow_result(inst, result);
        self.selector.define(value, &result);
        Ok(())
    }

    /// The modifiers and the minimum precisions of one type mean nothing to another. A `mov` applies
    /// modifiers and widens inputs, and a temporary is wide from the start.
    fn bitcast(&mut self, value: Value, operand: Value) {
        let is_plain = |term: &Term| term.modifier.is_empty() && !self.is_narrow_input(term);
        if self.selector.words(operand).iter().all(is_plain) {
            self.selector.alias(value, operand);
        } else {
            let plain = self.selector.copied(self.selector.vector(operand));
            self.selector.define(value, &plain);
        }
        for at in 0..self.selector.words(value).len() {
            let home = self.selector.words(value)[at].home;
            self.selector.code.keep_full(home);
        }
    }

    fn is_narrow_input(&self, term: &Term) -> bool {
        matches!(term.home, Home::Fixed(_)) && self.selector.code.precision(term.home).is_some()
    }

    /// A source for raw memory, which knows no minimum precision.
    pub(super) fn full_words(&mut self, words: Vector) -> Vector {
        let words = if words.iter().any(|term| self.is_narrow_input(term)) {
            self.selector.copied(words)
        } else {
            self.selector.gather(words, Modifier::empty())
        };
        self.selector.code.keep_full(words[0].home);
        words
    }

    fn derivative(&mut self, inst: &Inst) -> Vector {
        let (along_x, along_y) = match inst.fineness() {
            Fineness::Fine => (Opcode::DerivRtxFine, Opcode::DerivRtyFine),
            Fineness::Coarse if !self.is_model_4 => {
                (Opcode::DerivRtxCoarse, Opcode::DerivRtyCoarse)
            }
            _ => (Opcode::DerivRtx, Opcode::DerivRty),
        };
        let opcode = if inst.op == Op::DerivativeX { along_x } else { along_y };
        self.apply(opcode, [self.selector.vector(inst.as_unary().operand)])
    }

    /// Arithmetic without doubles.
    #[inline]
    fn single(&mut self, inst: &Inst) -> Result<Vector> {
        let [first, second, third, fourth] = inst.arithmetic_operands();
        let a = self.selector.vector(first);
        let b = self.selector.vector(second);
        Ok(match inst.op {
            Op::Mask => a,
            Op::FNeg => a.negated(),
            Op::FAbs => a.map(|term| term.modified(Modifier::ABSOLUTE)),
            Op::INeg => negated_integer(a),
            Op::Select => self.select(inst),
            Op::FSub => self.add(a, b.negated()),
            Op::ISub => self.apply(Opcode::IAdd, [a, negated_integer(b)]),
            Op::Fma => self.apply(Opcode::Mad, [a, b, self.selector.vector(third)]),
            Op::Reciprocal if self.is_model_4 => {
                self.apply(Opcode::Div, [Vector::splat(Term::float(1.0), a.len()), a])
            }
            Op::Saturate => {
                let source = Source::lanewise(self.selector.gather(a, Modifier::FLOAT));
                let copy = Instruction::new(Opcode::Mov, Kind::Lanewise).with(Traits::SATURATE);
                self.selector.result(copy, a.len(), &[source])
            }
            Op::Dot => self.dot([a, b]),
            Op::FAdd
                if self.regroups
                    && let Some(sides) = self.selector.as_dot(self.function, inst) =>
            {
                self.dot(sides)
            }
            Op::FAdd => self.add(a, b),
            Op::And | Op::Shl
                if self.forms_fields
                    && let Some(field) = self.field(inst) =>
            {
                field
            }
            Op::Any => self.reduce(Opcode::Or, a),
            Op::All => self.reduce(Opcode::And, a),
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
            Op::UExtractBits => self.apply(Opcode::UBfe, [self.selector.vector(third), b, a]),
            Op::SExtractBits => self.apply(Opcode::IBfe, [self.selector.vector(third), b, a]),
            Op::InsertBits => self.apply(
                Opcode::Bfi,
                [self.selector.vector(fourth), self.selector.vector(third), b, a],
            ),
            op => {
                let opcode = OPCODES[op as usize].ok_or_else(|| unsupported(inst))?;
                match opcode.operands().len() - opcode.destinations() {
                    1 => self.apply(opcode, [a]),
                    2 => self.apply(opcode, [a, b]),
                    _ => self.apply(opcode, [a, b, self.selector.vector(third)]),
                }
            }
        })
    }

    /// A sum. A product with 1 or -1 is exact, and cheaper than copying lanes of both signs.
    fn add(&mut self, a: Vector, b: Vector) -> Vector {
        for (signed, addend) in [(b, a), (a, b)] {
            if let Some([plain, signs]) = as_signed(signed, false) {
                return self.apply(Opcode::Mad, [plain, signs, addend]);
            }
        }
        self.apply(Opcode::Add, [a, b])
    }

    fn dot(&mut self, sides: [Vector; 2]) -> Vector {
        let sources = sides.map(|operand| self.selector.whole(operand, Modifier::FLOAT));
        let opcode = match sides[0].len() {
            2 => Opcode::Dp2,
            3 => Opcode::Dp3,
            _ => Opcode::Dp4,
        };
        self.selector.result(Instruction::new(opcode, Kind::Pure), 1, &sources)
    }

    /// Combines the two halves of a vector until one lane is left.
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
            let which = if wants_remainder { SECOND_RESULT } else { FIRST_RESULT };
            return self.one_of_two(Opcode::UDiv, which, [a, b]);
        }
        if wants_remainder {
            self.apply(Opcode::And, [a, b.map(|power| Term::literal(power.lane - 1))])
        } else {
            self.apply(Opcode::UShr, [a, b.map(|power| Term::literal(power.lane.ilog2()))])
        }
    }

    /// Divides the magnitudes. A remainder has the dividend's sign.
    fn divide_signed(&mut self, wants_remainder: bool, a: Vector, b: Vector) -> Vector {
        let is_positive = |vector: Vector| {
            vector.iter().all(|term| term.bits().is_some_and(|bits| bits as i32 >= 0))
        };
        let [dividend, divisor] = [a, b].map(|x| {
            if is_positive(x) { x } else { self.apply(Opcode::IMax, [x, negated_integer(x)]) }
        });
        let result = self.divide(wants_remainder, dividend, divisor);
        let signs =
            if wants_remainder || is_positive(b) { a } else { self.apply(Opcode::Xor, [a, b]) };
        let is_negative = self.apply_bits(Opcode::And, signs, i32::MIN as u32);
        let negated = self.apply(Opcode::INeg, [result]);
        self.apply(Opcode::MovC, [is_negative, negated, result])
    }
}
