//! Booleans and selects.
//!
//! In a pixel shader a boolean is a number that is true unless it is negative, as `cmp` tests it.
//! In a vertex shader it is 1 or 0, as `slt` and `sge` give it. [`Modifier::NOT`] turns either
//! around for free.

use super::arithmetic::number;
use super::constants::bank_of;
use super::{Emit, Instruction};
use crate::declarations::Bank;
use crate::{Comparison, Opcode};
use dxshift_interface::Result;
use dxshift_ir::{Function, Inst, Lane, Module, Op, Scalar, Value};
use dxshift_registers::{Kind, Modifier, Source, Term, Vector};

/// A lane of a condition without the `Not`s around it, and whether those turn it around.
pub(super) fn unwrapped(function: &Function, condition: Value) -> (Lane, bool) {
    let (mut lane, mut is_opposite) = (function.lane(condition, 0), false);
    while function[lane.value()].op == Op::Not {
        (lane, is_opposite) =
            (function.lane(function[lane.value()].args[0], lane.index()), !is_opposite);
    }
    (lane, is_opposite)
}

/// The test that a condition is, with its two sides, and whether its sense is the opposite.
pub(super) fn comparison(
    function: &Function,
    condition: Value,
) -> Option<(Comparison, [Lane; 2], bool)> {
    let (lane, is_opposite) = unwrapped(function, condition);
    let inst = &function[lane.value()];
    let test = match inst.op {
        Op::FLt | Op::SLt | Op::ULt => Comparison::Less,
        Op::FGe | Op::SGe | Op::UGe => Comparison::GreaterEqual,
        Op::FEq | Op::IEq => Comparison::Equal,
        Op::FNe | Op::INe => Comparison::NotEqual,
        _ => return None,
    };
    let sides = [0, 1].map(|at| function.lane(inst.args[at], lane.index()));
    (function[inst.args[0]].ty.scalar() != Scalar::Bool).then_some((test, sides, is_opposite))
}

/// The `b` register that a condition tests, and whether it asks for that to be false.
pub(super) fn boolean_register(
    module: &Module,
    function: &Function,
    condition: Value,
) -> Option<(u32, bool)> {
    let (test, [tested, zero], is_opposite) = comparison(function, condition)?;
    let load = &function[tested.value()];
    let is_register = load.op == Op::LoadRow
        && matches!(bank_of(module, function, load.args[0]), Some(Bank::Boolean));
    let is_zero_test = matches!(test, Comparison::Equal | Comparison::NotEqual)
        && function.splat_bits(zero.value()) == Some(0);
    let number = (is_register && is_zero_test).then(|| function.splat_bits(load.args[1]))??;
    Some((number as u32, is_opposite != (test == Comparison::Equal)))
}

pub(super) fn is_static(module: &Module, function: &Function, condition: Value) -> bool {
    boolean_register(module, function, condition).is_some()
}

fn is_turned(term: Term) -> bool {
    term.modifier.contains(Modifier::NOT)
}

fn bare(vector: Vector) -> Vector {
    vector.map(|term| Term { modifier: term.modifier - Modifier::NOT, ..term })
}

impl Emit<'_> {
    pub(super) fn truth(&self, holds: bool) -> Term {
        Term::float(f32::from(u8::from(holds)) - f32::from(u8::from(self.limits.is_pixel())))
    }

    fn not(&self, a: Vector) -> Vector {
        a.map(|term| match term.bits() {
            Some(bits) if self.limits.is_pixel() => self.truth(f32::from_bits(bits) < 0.0),
            Some(bits) => self.truth(bits == 0),
            None => Term { modifier: term.modifier ^ Modifier::NOT, ..term },
        })
    }

    /// The same booleans without [`Modifier::NOT`].
    pub(super) fn plain(&mut self, a: Vector) -> Vector {
        if !a.iter().copied().any(is_turned) {
            return a;
        }
        let turned = match self.limits.is_pixel() {
            true => self.apply(Opcode::Cmp, [bare(a), number(-1.0, a), number(0.0, a)]),
            false => self.apply(Opcode::Add, [bare(a).negated(), number(1.0, a)]),
        };
        Vector::from_fn(a.len(), |at| if is_turned(a[at]) { turned[at] } else { a[at] })
    }

    pub(super) fn at_least(&mut self, a: Vector, b: Vector) -> Vector {
        if self.limits.is_pixel() { self.subtract(a, b) } else { self.apply(Opcode::Sge, [a, b]) }
    }

    fn equal(&mut self, a: Vector, b: Vector) -> Vector {
        let difference = self.subtract(a, b);
        let distance = self.magnitude(difference);
        if self.limits.is_pixel() {
            distance.negated()
        } else {
            self.apply(Opcode::Sge, [distance.negated(), distance])
        }
    }

    pub(super) fn select(&mut self, condition: Vector, a: Vector, b: Vector) -> Vector {
        let side = |turned: Vector, plain: Vector| {
            Vector::from_fn(
                a.len(),
                |at| if is_turned(condition[at]) { turned[at] } else { plain[at] },
            )
        };
        let (a, b, condition) = (side(b, a), side(a, b), bare(condition));
        if self.limits.is_pixel() {
            return self.apply(Opcode::Cmp, [condition, a, b]);
        }
        if b.is_all(0) {
            return if a.is_all(1_f32.to_bits()) {
                condition
            } else {
                self.apply(Opcode::Mul, [condition, a])
            };
        }
        let step = |at: usize| {
            let (a, b) = (f32::from_bits(a[at].bits()?), f32::from_bits(b[at].bits()?));
            (a - b + b == a).then(|| Term::float(a - b))
        };
        if let Some(steps) = (0..a.len()).map(step).collect::<Option<Vec<_>>>() {
            return self.apply(Opcode::Mad, [condition, steps[..].into(), b]);
        }
        // Zero times anything is zero here, so this is exact, which `b + (a - b) * condition` is
        // not.
        let opposite = self.s.remembered(Some(Opcode::Add), condition, |s| {
            s.lanewise(Opcode::Add, Modifier::FLOAT, [condition.negated(), number(1.0, a)])
        });
        let kept = self.apply(Opcode::Mul, [opposite, b]);
        if a.is_all(0) { kept } else { self.apply(Opcode::Mad, [condition, a, kept]) }
    }

    fn and(&mut self, a: Vector, b: Vector) -> Vector {
        let sense = |vector: Vector| {
            vector
                .iter()
                .all(|&term| is_turned(term) == is_turned(vector[0]))
                .then(|| is_turned(vector[0]))
        };
        match (sense(a), sense(b)) {
            (Some(false), Some(false)) => self.apply(Opcode::Min, [a, b]),
            (Some(true), Some(true)) => {
                let either = self.apply(Opcode::Max, [bare(a), bare(b)]);
                self.not(either)
            }
            (Some(false), _) => self.select(b, a, Vector::splat(self.truth(false), a.len())),
            _ => {
                let b = self.plain(b);
                self.select(a, b, Vector::splat(self.truth(false), a.len()))
            }
        }
    }

    fn all(&mut self, a: Vector) -> Vector {
        a[1..].iter().fold(a[0].into(), |all, &term| self.and(all, term.into()))
    }

    /// An operation that gives booleans.
    pub(super) fn condition(&mut self, inst: &Inst) -> Result<Vector> {
        if inst.op.effect() != dxshift_ir::Effect::Pure {
            return Err(self.unsupported(inst));
        }
        let [a, b, c] = [0, 1, 2].map(|at| self.s.vector(inst.args[at]));
        let is_logic = self.function[inst.args[0]].ty.scalar() == Scalar::Bool;
        let (holds, is_opposite) = match inst.op {
            Op::Not => (a, true),
            Op::And => (self.and(a, b), false),
            Op::Or => (self.and(self.not(a), self.not(b)), true),
            Op::All => (self.all(a), false),
            Op::Any => (self.all(self.not(a)), true),
            Op::Select => {
                let [b, c] = [b, c].map(|side| self.plain(side));
                (self.select(a, b, c), false)
            }
            Op::Xor | Op::IEq | Op::INe if is_logic => {
                let [same, other] = [b, self.not(b)].map(|side| self.plain(side));
                (self.select(a, same, other), inst.op != Op::IEq)
            }
            Op::FLt | Op::SLt | Op::ULt if !self.limits.is_pixel() => {
                (self.apply(Opcode::Slt, [a, b]), false)
            }
            Op::FLt | Op::SLt | Op::ULt => (self.at_least(a, b), true),
            Op::FGe | Op::SGe | Op::UGe => (self.at_least(a, b), false),
            Op::INe if self.is_face(inst.args[0]) && b.is_all(0) => {
                (Vector::splat(self.face(), a.len()), false)
            }
            Op::FEq | Op::IEq => (self.equal(a, b), false),
            Op::FNe | Op::INe => (self.equal(a, b), true),
            Op::IsNan => {
                let magnitude = self.magnitude(a);
                (self.at_least(magnitude, number(0.0, a)), true)
            }
            Op::IsInf => {
                let magnitude = self.magnitude(a);
                let excess = self.apply(Opcode::Add, [magnitude, number(-f32::MAX, a)]);
                let (is_finite, is_number) = (
                    self.at_least(number(0.0, a), excess),
                    self.at_least(magnitude, number(0.0, a)),
                );
                (self.and(is_number, self.not(is_finite)), false)
            }
            _ => return Err(self.unsupported(inst)),
        };
        Ok(if is_opposite { self.not(holds) } else { holds })
    }

    /// `texkill` tests four lanes at once, or three in `ps_1_x`, for a negative one.
    pub(super) fn discard(&mut self, condition: Value) {
        let inst = &self.function[condition];
        let kills = self.s.vector(if inst.op == Op::Any { inst.args[0] } else { condition });
        let (mut survives, lanes) =
            (self.not(kills), if self.limits.version.major == 1 { 3 } else { 4 });
        if survives.len() > lanes {
            survives = self.all(survives);
        }
        let survives = self.plain(survives);
        let source: Source = self.s.whole(survives.resized(lanes), Modifier::FLOAT);
        self.s.push(Instruction::new(Opcode::TexKill, Kind::Effect), &[source]);
    }
}
