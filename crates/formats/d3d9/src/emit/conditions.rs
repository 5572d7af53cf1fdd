//! Booleans and selects.
//!
//! In a pixel shader a boolean is a number that is true unless it is negative, as `cmp` tests it.
//! In a vertex shader it is 1 or 0, as `slt` and `sge` give it. [`Modifier::NOT`] turns either
//! around for free.

use super::arithmetic::number;
use super::constants::register_of;
use super::limits::Limits;
use super::{Emit, Instruction};
use crate::declarations::Bank;
use crate::{Comparison, Opcode};
use dxshift_interface::Result;
use dxshift_ir::view::Binary;
use dxshift_ir::{Effect, Function, Inst, Lane, Module, Op, Scalar, Value};
use dxshift_registers::{Kind, Modifier, Term, Vector};

/// A lane of a condition without the `Not`s around it, and whether those turn it around.
pub(super) fn unwrapped(function: &Function, condition: Value) -> (Lane, bool) {
    let mut lane = function.lane(condition, 0);
    let mut is_opposite = false;
    while function[lane.value()].op == Op::Not {
        lane = function.lane(function[lane.value()].as_unary().operand, lane.index());
        is_opposite = !is_opposite;
    }
    (lane, is_opposite)
}

/// A condition that compares two numbers.
pub(super) struct Compared {
    pub test: Comparison,
    pub sides: [Lane; 2],
    /// Whether the condition holds where the test fails.
    pub is_opposite: bool,
}

pub(super) fn comparison(function: &Function, condition: Value) -> Option<Compared> {
    let (lane, is_opposite) = unwrapped(function, condition);
    let inst = &function[lane.value()];
    let test = match inst.op {
        Op::FLt | Op::SLt | Op::ULt => Comparison::Less,
        Op::FGe | Op::SGe | Op::UGe => Comparison::GreaterEqual,
        Op::FEq | Op::IEq => Comparison::Equal,
        Op::FNe | Op::INe => Comparison::NotEqual,
        _ => return None,
    };
    let Binary { left, right } = inst.as_binary();
    if function[left].ty.scalar() == Scalar::Bool {
        return None;
    }
    let sides = [left, right].map(|side| function.lane(side, lane.index()));
    Some(Compared { test, sides, is_opposite })
}

/// The `b` register that a condition tests, and whether it asks for that to be false.
pub(super) fn boolean_register(
    module: &Module,
    function: &Function,
    condition: Value,
) -> Option<(u32, bool)> {
    let Compared { test, sides: [tested, zero], is_opposite } = comparison(function, condition)?;
    let is_zero_test = matches!(test, Comparison::Equal | Comparison::NotEqual)
        && function.splat_bits(zero.value()) == Some(0);
    if !is_zero_test {
        return None;
    }
    let number = register_of(module, function, tested.value(), Bank::Boolean)?;
    Some((number, is_opposite != (test == Comparison::Equal)))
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

impl Limits {
    /// The literal for a boolean.
    pub(super) fn truth(&self, holds: bool) -> Term {
        Term::float(match (self.is_pixel(), holds) {
            (true, true) | (false, false) => 0.0,
            (true, false) => -1.0,
            (false, true) => 1.0,
        })
    }
}

impl Emit<'_> {
    fn not(&self, a: Vector) -> Vector {
        a.map(|term| match term.bits() {
            Some(bits) if self.limits.is_pixel() => self.limits.truth(f32::from_bits(bits) < 0.0),
            Some(bits) => self.limits.truth(bits == 0),
            None => Term { modifier: term.modifier ^ Modifier::NOT, ..term },
        })
    }

    /// The same booleans without [`Modifier::NOT`].
    pub(super) fn plain(&mut self, a: Vector) -> Vector {
        if !a.iter().copied().any(is_turned) {
            return a;
        }
        let turned = if self.limits.is_pixel() {
            self.apply(Opcode::Cmp, [bare(a), number(-1.0, a), number(0.0, a)])
        } else {
            self.apply(Opcode::Add, [bare(a).negated(), number(1.0, a)])
        };
        Vector::from_fn(a.len(), |at| if is_turned(a[at]) { turned[at] } else { a[at] })
    }

    pub(super) fn at_least(&mut self, a: Vector, b: Vector) -> Vector {
        if self.limits.is_pixel() { self.subtract(a, b) } else { self.apply(Opcode::Sge, [a, b]) }
    }

    fn equal(&mut self, a: Vector, b: Vector) -> Vector {
        let difference = self.subtract(a, b);
        let distance = self.magnitude(difference);
        // Only a distance of zero is not negative when it is negated.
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
        // A lane whose condition is turned around takes its sides the other way round.
        let (a, b) = (side(b, a), side(a, b));
        let condition = bare(condition);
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
        // Between two literals, one `mad` is enough if their difference is exact.
        let step = |at: usize| {
            let (a, b) = (f32::from_bits(a[at].bits()?), f32::from_bits(b[at].bits()?));
            (a - b + b == a).then(|| Term::float(a - b))
        };
        if let Some(steps) = (0..a.len()).map(step).collect::<Option<Vec<_>>>() {
            return self.apply(Opcode::Mad, [condition, steps[..].into(), b]);
        }
        // Zero times anything is zero here, so this is exact, which `b + (a - b) * condition` is
        // not.
        let opposite = self.selector.remembered(Some(Opcode::Add), condition, |selector| {
            selector.lanewise(Opcode::Add, Modifier::FLOAT, [condition.negated(), number(1.0, a)])
        });
        let kept = self.apply(Opcode::Mul, [opposite, b]);
        if a.is_all(0) { kept } else { self.apply(Opcode::Mad, [condition, a, kept]) }
    }

    fn and(&mut self, a: Vector, b: Vector) -> Vector {
        // Whether all lanes are turned around, or none; nothing if they differ.
        let sense = |vector: Vector| {
            let first = is_turned(vector[0]);
            vector.iter().all(|&term| is_turned(term) == first).then_some(first)
        };
        let never = Vector::splat(self.limits.truth(false), a.len());
        match (sense(a), sense(b)) {
            (Some(false), Some(false)) => self.apply(Opcode::Min, [a, b]),
            (Some(true), Some(true)) => {
                let either = self.apply(Opcode::Max, [bare(a), bare(b)]);
                self.not(either)
            }
            (Some(false), _) => self.select(b, a, never),
            _ => {
                let b = self.plain(b);
                self.select(a, b, never)
            }
        }
    }

    fn all(&mut self, a: Vector) -> Vector {
        a[1..].iter().fold(a[0].into(), |all, &term| self.and(all, term.into()))
    }

    /// An operation that gives booleans.
    pub(super) fn condition(&mut self, inst: &Inst) -> Result<Vector> {
        if inst.op.effect() != Effect::Pure {
            return Err(self.unsupported(inst));
        }
        let [first, second, third, _] = inst.arithmetic_operands();
        let [a, b, c] = [first, second, third].map(|operand| self.selector.vector(operand));
        let is_logic = self.function[first].ty.scalar() == Scalar::Bool;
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
            Op::INe if self.is_face(first) && b.is_all(0) => {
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
                let is_finite = self.at_least(number(0.0, a), excess);
                let is_number = self.at_least(magnitude, number(0.0, a));
                (self.and(is_number, self.not(is_finite)), false)
            }
            _ => return Err(self.unsupported(inst)),
        };
        Ok(if is_opposite { self.not(holds) } else { holds })
    }

    /// `texkill` tests four lanes at once, or three in `ps_1_x`, for a negative one.
    pub(super) fn discard(&mut self, condition: Value) {
        let inst = &self.function[condition];
        let kills = if inst.op == Op::Any { inst.as_unary().operand } else { condition };
        let mut survives = self.not(self.selector.vector(kills));
        let lanes = if self.limits.version.major == 1 { 3 } else { 4 };
        if survives.len() > lanes {
            survives = self.all(survives);
        }
        let survives = self.plain(survives);
        let source = self.selector.whole(survives.resized(lanes), Modifier::FLOAT);
        self.selector.push(Instruction::new(Opcode::TexKill, Kind::Effect), &[source]);
    }
}
