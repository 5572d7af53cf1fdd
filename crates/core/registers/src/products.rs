//! Sums of products that one instruction can make.
//!
//! The products themselves are selected too, and dropped if nothing else reads them.

use crate::{Modifier, Opcode, Selector, Term, Vector};
use dxshift_ir::{Flags, Function, Inst, Lane, Op, Value};
use smallvec::SmallVec;

/// The operands of a lane that is an `op` which may be fused, and has the precision of `sum`.
fn operands(function: &Function, sum: &Inst, op: Op, lane: Lane) -> Option<[Lane; 2]> {
    let inst = &function[lane.value()];
    let fits =
        inst.op == op && inst.flags() == sum.flags() && !sum.flags().contains(Flags::PRECISE);
    fits.then(|| inst.as_binary().to_list().map(|side| function.lane(side, lane.index())))
}

impl<O: Opcode> Selector<O> {
    fn term(&self, lane: Lane) -> Term {
        self.words(lane.value())[lane.index()]
    }

    /// The two vectors of a scalar `a.x * b.x + a.y * b.y + a.z * b.z`, which may have a fourth
    /// product, if each is in one register.
    #[inline]
    pub fn as_dot(&self, function: &Function, sum: &Inst) -> Option<[Vector; 2]> {
        if sum.ty.lanes() > 1 {
            return None;
        }
        let mut products = SmallVec::<[[Term; 2]; 4]>::new();
        let mut add = |lane: Lane| {
            let mut factors = operands(function, sum, Op::FMul, lane)?.map(|it| self.term(it));
            let first = products.first().copied().unwrap_or(factors);
            let is_alike = |factors: [Term; 2]| {
                (0..2).all(|at| Vector::from(&[first[at], factors[at]][..]).is_uniform())
            };
            if !is_alike(factors) {
                factors.swap(0, 1);
            }
            (is_alike(factors) && products.len() < 4).then(|| products.push(factors))
        };
        // A long sum leans left.
        let [mut rest, last] = sum.as_binary().to_list().map(|side| function.lane(side, 0));
        add(last)?;
        while let Some([left, right]) = operands(function, sum, Op::FAdd, rest) {
            add(right)?;
            rest = left;
        }
        add(rest)?;
        products.reverse();
        let side = |at: usize| Vector::from_fn(products.len(), |lane| products[lane][at]);
        (products.len() > 2).then(|| [side(0), side(1)])
    }
}

/// A vector such as `(a.x, -a.y)`, which no operand can read, as one that can and the literal
/// factors that give it. `zero_is_factor` says that a product with zero is always zero.
pub fn as_signed(vector: Vector, zero_is_factor: bool) -> Option<[Vector; 2]> {
    if vector.is_uniform() {
        return None;
    }
    let is_zero = |term: Term| zero_is_factor && term.bits() == Some(0);
    let any = vector.iter().copied().find(|&term| !is_zero(term))?;
    let plain = vector.map(|term| {
        let term = if is_zero(term) { any } else { term };
        Term { modifier: term.modifier - Modifier::NEGATE, ..term }
    });
    let factors = vector.map(|term| match term.modifier.contains(Modifier::NEGATE) {
        _ if is_zero(term) => term,
        true => Term::float(-1.0),
        false => Term::float(1.0),
    });
    plain.is_uniform().then_some([plain, factors])
}

/// The weight and the end of `weight * (end - start) + start`, from its product and `start`.
pub fn as_interpolation(
    function: &Function,
    factors: [Value; 2],
    start: Value,
) -> Option<[Value; 2]> {
    let [left, right] = factors;
    [(left, right), (right, left)].into_iter().find_map(|(weight, span)| {
        let span = &function[span];
        let fits = span.op == Op::FSub && span.as_binary().right == start;
        fits.then(|| [weight, span.as_binary().left])
    })
}
