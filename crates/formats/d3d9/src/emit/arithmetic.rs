//! Arithmetic, in the few instructions that Direct3D 9 has.

use super::limits::Limits;
use super::{Emit, Instruction};
use crate::Opcode;
use dxshift_interface::{Result, Variant, bail};
use dxshift_ir::view::Binary;
use dxshift_ir::{Effect, Flags, Function, Inst, Op, Scalar, Value};
use dxshift_registers::{
    Kind, Modifier, Selector, Source, Term, Traits, Vector, as_interpolation, as_signed,
};
use std::f32::consts::{PI, TAU};

/// The constants that `sincos` takes before model 3.
const SINCOS_CONSTANTS: [[f32; 4]; 2] = [
    [-1.550_099_2e-6, -2.170_139e-5, 0.002_604_166_7, 0.000_260_416_68],
    [-0.020_833_334, -0.125, 1.0, 0.5],
];
/// The cosine between -π and π, in powers of the angle's square.
const COSINE: [f32; 6] = [-2.523_985e-7, 2.476_09e-5, -0.001_388_839_7, 0.041_666_64, -0.5, 1.0];

pub(super) fn number(number: f32, like: Vector) -> Vector {
    Vector::splat(Term::float(number), like.len())
}

/// The float that stands for a constant.
pub(super) fn literal(scalar: Scalar, bits: u64, limits: &Limits) -> Term {
    match scalar {
        Scalar::Bool => limits.truth(bits != 0),
        Scalar::I32 => Term::float(bits as i32 as f32),
        _ => Term::literal(bits as u32),
    }
}

/// Whether each lane of a float is sure to be a whole number.
fn is_whole(function: &Function, value: Value) -> bool {
    (0..function[value].ty.lanes()).all(|at| {
        let op = function[function.lane(value, at).value()].op;
        matches!(
            op,
            Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven | Op::SintToFloat | Op::UintToFloat
        )
    })
}

impl Emit<'_> {
    pub(super) fn constant(&self, inst: &Inst) -> Term {
        literal(inst.ty.scalar(), inst.bits(), self.limits)
    }

    /// An instruction that works lane by lane.
    #[inline]
    pub(super) fn apply<const N: usize>(
        &mut self,
        opcode: Opcode,
        operands: [Vector; N],
    ) -> Vector {
        self.selector.lanewise(opcode, Modifier::FLOAT, operands)
    }

    pub(super) fn subtract(&mut self, a: Vector, b: Vector) -> Vector {
        let is_zero = |vector: Vector| {
            vector.iter().all(|term| term.bits().is_some_and(|bits| f32::from_bits(bits) == 0.0))
        };
        match (is_zero(a), is_zero(b)) {
            (_, true) => a,
            (true, _) => b.negated(),
            // Several comparisons often share one difference.
            _ if a.len() == 1 => {
                let make = |selector: &mut Selector<Opcode>| {
                    selector.lanewise(Opcode::Add, Modifier::FLOAT, [a, b.negated()])
                };
                self.selector.remembered(Some(Opcode::Sub), [a[0], b[0]][..].into(), make)
            }
            _ => self.apply(Opcode::Add, [a, b.negated()]),
        }
    }

    pub(super) fn magnitude(&mut self, a: Vector) -> Vector {
        match self.limits.version.major {
            _ if self.limits.is_model_3() || a.iter().all(|term| term.bits().is_some()) => {
                a.map(|term| term.modified(Modifier::ABSOLUTE))
            }
            1 if self.limits.is_pixel() => self.with_sign(a, a),
            1 => self.apply(Opcode::Max, [a, a.negated()]),
            _ => self.apply(Opcode::Abs, [a]),
        }
    }

    /// An instruction that takes one lane at a time.
    fn scalar(&mut self, opcode: Opcode, a: Vector) -> Vector {
        a.map(|term| {
            let make = |selector: &mut Selector<Opcode>| {
                selector.result(
                    Instruction::new(opcode, Kind::Pure),
                    1,
                    &[Source::whole(term.into())],
                )
            };
            self.selector.remembered(Some(opcode), term.into(), make)[0]
        })
    }

    /// The terms of a value, with the operand of `op` in each lane that is one.
    pub(super) fn inside(&self, op: Op, value: Value) -> Vector {
        Vector::from_fn(self.function[value].ty.lanes(), |at| {
            let lane = self.function.lane(value, at);
            let inst = &self.function[lane.value()];
            let value = if inst.op == op { inst.as_unary().operand } else { lane.value() };
            self.selector.words(value)[lane.index()]
        })
    }

    /// `rsq` and `log` take the magnitude themselves.
    fn of_magnitude(&mut self, opcode: Opcode, value: Value) -> Vector {
        self.scalar(opcode, self.inside(Op::FAbs, value))
    }

    /// The reciprocal of one term, which for a literal is known.
    fn inverse(&mut self, term: Term) -> Term {
        match term.bits() {
            Some(bits) => Term::float(1.0 / f32::from_bits(bits)),
            None => self.scalar(Opcode::Rcp, term.into())[0],
        }
    }

    fn reciprocal(&mut self, value: Value) -> Vector {
        let count = self.function[value].ty.lanes();
        let mut terms = [Term::default(); 4];
        for (at, result) in terms[..count].iter_mut().enumerate() {
            let lane = self.function.lane(value, at);
            let inst = &self.function[lane.value()];
            let term = self.term(lane);
            *result = if inst.op == Op::Sqrt && term.bits().is_none() {
                self.of_magnitude(Opcode::Rsq, inst.as_unary().operand)[lane.index()]
            } else {
                self.inverse(term)
            };
        }
        terms[..count].into()
    }

    fn fraction(&mut self, a: Vector) -> Vector {
        if self.limits.version.major > 1 {
            return self.apply(Opcode::Frc, [a]);
        }
        // In `vs_1_1` it writes only `y`, or `x` and `y`.
        let mut terms = [Term::default(); 4];
        for (pair, results) in a.chunks(2).zip(terms.chunks_mut(2)) {
            let source = self.selector.gather(Vector::from(pair).resized(2), Modifier::FLOAT);
            let home = self.selector.code.temp(true);
            let (mask, lanes) = if pair.len() == 1 { (0b10, [1, 1]) } else { (0b11, [0, 1]) };
            let instruction = Instruction::new(Opcode::Frc, Kind::Pure).with(Traits::WHOLE);
            self.selector.push(instruction.to(home, mask), &[Source::lanewise(source)]);
            results.copy_from_slice(&lanes.map(|lane| Term::new(home, lane)));
        }
        terms[..a.len()].into()
    }

    fn floor(&mut self, a: Vector) -> Vector {
        let fraction = self.fraction(a);
        self.apply(Opcode::Add, [a, fraction.negated()])
    }

    /// A magnitude with the sign of `signed`.
    fn with_sign(&mut self, magnitude: Vector, signed: Vector) -> Vector {
        if self.limits.is_pixel() {
            return self.apply(Opcode::Cmp, [signed, magnitude, magnitude.negated()]);
        }
        let is_negative = self.apply(Opcode::Slt, [signed, signed.negated()]);
        let sign =
            self.apply(Opcode::Mad, [is_negative, number(-2.0, signed), number(1.0, signed)]);
        self.apply(Opcode::Mul, [magnitude, sign])
    }

    fn truncate(&mut self, a: Vector) -> Vector {
        let magnitude = self.magnitude(a);
        let whole = self.floor(magnitude);
        self.with_sign(whole, a)
    }

    /// Rounds a half up, and back down if that makes it odd.
    fn round_to_even(&mut self, a: Vector) -> Vector {
        let raised = self.apply(Opcode::Add, [a, number(0.5, a)]);
        let fraction = self.fraction(raised);
        let whole = self.apply(Opcode::Add, [raised, fraction.negated()]);
        let half = self.apply(Opcode::Mul, [whole, number(0.5, a)]);
        let oddness = self.fraction(half);
        let is_tie = self.at_least(number(0.0, a), fraction);
        let step = self.select(is_tie, number(-2.0, a), number(0.0, a));
        self.apply(Opcode::Mad, [oddness, step, whole])
    }

    /// Half a step more in the dividend keeps the rounding of `rcp` away from the whole numbers.
    fn quotient(&mut self, a: Vector, b: Vector, is_signed: bool) -> Vector {
        let [dividend, divisor] = [a, b].map(|x| if is_signed { self.magnitude(x) } else { x });
        let inverse = divisor.map(|term| self.inverse(term));
        let raised = self.apply(Opcode::Add, [dividend, number(0.5, a)]);
        let ratio = self.apply(Opcode::Mul, [raised, inverse]);
        let whole = self.floor(ratio);
        if !is_signed {
            return whole;
        }
        let signed = if b == divisor { a } else { self.apply(Opcode::Mul, [a, b]) };
        self.with_sign(whole, signed)
    }

    /// The angle between -π and π that is this many turns past `angle`.
    fn reduced(&mut self, angle: Vector, turns: f32) -> Vector {
        let turns =
            self.apply(Opcode::Mad, [angle, number(1.0 / TAU, angle), number(turns + 0.5, angle)]);
        let fraction = self.fraction(turns);
        self.apply(Opcode::Mad, [fraction, number(TAU, angle), number(-PI, angle)])
    }

    /// Model 1 has no `sincos`. The sine is the cosine of a quarter turn less.
    fn cosine_series(&mut self, angle: Vector, is_sine: bool) -> Vector {
        let angle = self.reduced(angle, if is_sine { -0.25 } else { 0.0 });
        let square = self.apply(Opcode::Mul, [angle, angle]);
        let mut sum = number(COSINE[0], angle);
        for &factor in &COSINE[1..] {
            sum = self.apply(Opcode::Mad, [square, sum, number(factor, angle)]);
        }
        sum
    }

    fn sine_or_cosine(&mut self, inst: &Inst, mut angle: Vector) -> Vector {
        let is_sine = inst.op == Op::Sin;
        let is_guarded = inst.flags().contains(Flags::GUARDED);
        // `sincos` takes eight slots for each lane, and the series nine for all.
        if self.limits.version.major == 1 || is_guarded && angle.len() > 2 {
            return self.cosine_series(angle, is_sine);
        }
        // The sine and the cosine of one angle share their instructions.
        let tag = Some(if is_guarded { Opcode::SinCos } else { Opcode::Nop });
        let known: Vec<_> =
            angle.iter().map(|&term| self.selector.recall(tag, term.into())).collect();
        let original = angle;
        if is_guarded {
            angle = self.reduced(angle, 0.0);
        }
        let [first, second] =
            SINCOS_CONSTANTS.map(|numbers| Source::whole(numbers.map(Term::float)[..].into()));
        let mut terms = [Term::default(); 4];
        for (at, known) in known.into_iter().enumerate() {
            let sources = [Source::whole(angle[at].into()), first, second];
            let both = known.unwrap_or_else(|| {
                let instruction = Instruction::new(Opcode::SinCos, Kind::Pure).with(Traits::APART);
                let count = Opcode::SinCos.sources(self.limits.version);
                self.selector.remembered(tag, original[at].into(), |selector| {
                    selector.result(instruction, 2, &sources[..count])
                })
            });
            terms[at] = if is_sine { both[1] } else { both[0] };
        }
        terms[..angle.len()].into()
    }

    fn has_dp2add(&self) -> bool {
        self.limits.is_pixel() && self.limits.version.major > 1
    }

    fn dot(&mut self, a: Vector, b: Vector, addend: Term) -> Vector {
        let opcode = match a.len() {
            2 => Opcode::Dp2Add,
            3 => Opcode::Dp3,
            _ => Opcode::Dp4,
        };
        if opcode == Opcode::Dp2Add && !self.has_dp2add() {
            let products = self.apply(Opcode::Mul, [a, b]);
            return self.apply(Opcode::Add, [products[0].into(), products[1].into()]);
        }
        let sources =
            [a, b, addend.into()].map(|operand| self.selector.whole(operand, Modifier::FLOAT));
        let count = opcode.sources(self.limits.version);
        self.selector.result(Instruction::new(opcode, Kind::Pure), 1, &sources[..count])
    }

    /// A sum, which may be one instruction together with the products in it.
    fn sum(&mut self, inst: &Inst) -> Vector {
        if !self.limits.is_rigid
            && let Some([a, b]) = self.selector.as_dot(self.function, inst)
        {
            return self.dot(a, b, Term::float(0.0));
        }
        let Binary { left, right } = inst.as_binary();
        let is_precise = inst.flags().contains(Flags::PRECISE);
        for (product, addend) in [(left, right), (right, left)] {
            let product = &self.function[product];
            match product.op {
                Op::Dot | Op::LegacyDot if self.has_dp2add() => {
                    let [a, b] =
                        product.as_binary().to_list().map(|factor| self.selector.vector(factor));
                    if a.len() == 2 {
                        return self.dot(a, b, self.selector.words(addend)[0]);
                    }
                }
                Op::FMul
                    if !is_precise
                        && let Some(mixed) =
                            self.interpolation(product.as_binary().to_list(), addend) =>
                {
                    return mixed;
                }
                _ => {}
            }
        }
        let [a, b] = [left, right].map(|side| self.selector.vector(side));
        for (signed, addend) in [(b, a), (a, b)] {
            if !self.limits.version.is_pixel_one()
                && let Some([plain, factors]) = as_signed(signed, true)
            {
                return self.apply(Opcode::Mad, [plain, factors, addend]);
            }
        }
        self.apply(Opcode::Add, [a, b])
    }

    /// `weight * (end - start) + start` as an `lrp`, which takes a vertex shader two slots.
    fn interpolation(&mut self, factors: [Value; 2], start: Value) -> Option<Vector> {
        let lanes = self.function[start].ty.lanes();
        // `lrp` takes a register for itself, which only a wide one repays where those are few.
        if !self.limits.is_pixel() || lanes <= 2 && !self.limits.is_model_3() {
            return None;
        }
        let [weight, end] = as_interpolation(self.function, factors, start)?;
        // A product is better fused with the difference.
        if self.function[end].op == Op::FMul {
            return None;
        }
        let sources = [weight, end, start].map(|operand| {
            Source::lanewise(self.selector.gather(self.selector.vector(operand), Modifier::FLOAT))
        });
        let instruction = Instruction::new(Opcode::Lrp, Kind::Pure).with(Traits::APART);
        Some(self.selector.result(instruction, lanes, &sources))
    }

    fn multiply_add(&mut self, inst: &Inst) -> Vector {
        let [left, right, addend, _] = inst.arithmetic_operands();
        self.interpolation([left, right], addend).unwrap_or_else(|| {
            self.apply(
                Opcode::Mad,
                [left, right, addend].map(|operand| self.selector.vector(operand)),
            )
        })
    }

    pub(super) fn saturate(&mut self, a: Vector) -> Vector {
        if !self.limits.is_pixel() && !self.limits.is_model_3() {
            let raised = self.apply(Opcode::Max, [a, number(0.0, a)]);
            return self.apply(Opcode::Min, [raised, number(1.0, a)]);
        }
        let source = Source::lanewise(self.selector.gather(a, Modifier::FLOAT));
        let copy = Instruction::new(Opcode::Mov, Kind::Lanewise).with(Traits::SATURATE);
        self.selector.result(copy, a.len(), &[source])
    }

    /// Whether the profile has `dsx`, `dsy` and `texldd`.
    pub(super) fn has_gradients(&self) -> bool {
        (self.limits.is_pixel() && !self.limits.is_rigid)
            || self.limits.profile.variant == Variant::Software
    }

    pub(super) fn arithmetic(&mut self, inst: &Inst) -> Result<Vector> {
        if matches!(inst.op, Op::DerivativeX | Op::DerivativeY) && self.has_gradients() {
            let opcode = if inst.op == Op::DerivativeX { Opcode::Dsx } else { Opcode::Dsy };
            let operand = self.selector.vector(inst.as_unary().operand);
            return Ok(self.selector.lanewise(opcode, Modifier::empty(), [operand]));
        }
        if inst.op.effect() != Effect::Pure {
            return Err(self.unsupported(inst));
        }
        let [first, second, third, _] = inst.arithmetic_operands();
        let a = self.selector.vector(first);
        let b = self.selector.vector(second);
        Ok(match inst.op {
            Op::FAdd => self.sum(inst),
            Op::IAdd => self.apply(Opcode::Add, [a, b]),
            Op::FSub | Op::ISub => self.difference(first, a, b),
            Op::FMul | Op::LegacyMul | Op::IMul => self.apply(Opcode::Mul, [a, b]),
            Op::FMad | Op::Fma | Op::LegacyMad | Op::IMad => self.multiply_add(inst),
            Op::Dot | Op::LegacyDot => self.dot(a, b, Term::float(0.0)),
            Op::FMin | Op::SMin | Op::UMin => self.apply(Opcode::Min, [a, b]),
            Op::FMax | Op::SMax | Op::UMax => self.apply(Opcode::Max, [a, b]),
            Op::FNeg | Op::INeg => a.negated(),
            Op::FAbs => self.magnitude(a),
            Op::Saturate => self.saturate(a),
            Op::Reciprocal => self.reciprocal(first),
            Op::FDiv => {
                let inverse = self.reciprocal(second);
                if a.is_all(1_f32.to_bits()) {
                    inverse
                } else {
                    self.apply(Opcode::Mul, [a, inverse])
                }
            }
            Op::InverseSqrt => self.of_magnitude(Opcode::Rsq, first),
            Op::Sqrt => {
                let inverse = self.of_magnitude(Opcode::Rsq, first);
                self.scalar(Opcode::Rcp, inverse)
            }
            Op::Log2 => self.of_magnitude(Opcode::Log, first),
            Op::Exp2 => self.scalar(Opcode::Exp, a),
            Op::Sin | Op::Cos => self.sine_or_cosine(inst, a),
            // An integer is its float already.
            Op::SintToFloat | Op::UintToFloat => a,
            Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven | Op::FloatToSint
                if is_whole(self.function, first) =>
            {
                a
            }
            Op::Fract => self.fraction(a),
            Op::Floor => self.floor(a),
            Op::FloatToUint => {
                let raised = self.apply(Opcode::Max, [a, number(0.0, a)]);
                if is_whole(self.function, first) { raised } else { self.floor(raised) }
            }
            Op::Ceil => self.floor(a.negated()).negated(),
            Op::Trunc | Op::FloatToSint => self.truncate(a),
            Op::RoundEven => self.round_to_even(a),
            Op::SDiv | Op::UDiv => self.quotient(a, b, inst.op == Op::SDiv),
            Op::SRem | Op::URem => {
                let quotient = self.quotient(a, b, inst.op == Op::SRem);
                self.apply(Opcode::Mad, [quotient.negated(), b, a])
            }
            Op::Select => self.select(a, b, self.selector.vector(third)),
            Op::Mask => self.select(a, number(-1.0, a), number(0.0, a)),
            Op::Bitcast => {
                bail!(Unsupported, "{} cannot read the bits of a number", self.limits.profile)
            }
            _ => return Err(self.unsupported(inst)),
        })
    }
}
