//! Expressions as values.

use super::place::{Access, Place};
use super::{Lower, Parts};
use crate::fault::Result;
use crate::syntax::Operator;
use crate::tree::{Expression, ExpressionId, List, Node};
use crate::types::{Base, Numeric, Type};
use dxshift_ir::{Lane, Value};
use smallvec::{SmallVec, smallvec};

impl Lower<'_> {
    pub(super) fn numeric(&self, id: ExpressionId) -> Numeric {
        self.program[id].ty.numeric().unwrap_or(Numeric::scalar(Base::Int))
    }

    #[inline]
    pub(super) fn expression(&mut self, id: ExpressionId) -> Result<Parts> {
        match self.program[id] {
            Expression { node: Node::Literal(bits), ty: Type::Numeric(ty), .. } => {
                Ok(smallvec![self.literal(bits, ty.base); ty.count()])
            }
            Expression { node: Node::Variable(variable), at, .. } => {
                self.at = at;
                self.variable(variable).and_then(|place| self.load(place))
            }
            _ if self.changes_width(id) => self.in_other_width(id),
            _ => self.nested(|lower| lower.compound(id)),
        }
    }

    /// A scalar or vector as one value.
    pub(super) fn value(&mut self, id: ExpressionId) -> Result<Value> {
        let parts = self.expression(id)?;
        Ok(self.operand(&parts, self.numeric(id).base))
    }

    fn compound(&mut self, id: ExpressionId) -> Result<Parts> {
        let Expression { node, ty, at, .. } = self.program[id];
        match node {
            Node::Literal(_) | Node::Text(_) | Node::Null => Ok(smallvec![Lane::UNDEFINED]),
            Node::Variable(_)
            | Node::Field(..)
            | Node::Swizzle(..)
            | Node::Index(..)
            | Node::Contents(_) => self.place(id, Access::Read).and_then(|place| self.load(place)),
            Node::Convert(_) | Node::Binary(..) | Node::Sequence(..) => self.chain(id),
            Node::Precise(operand) => {
                let parts = self.expression(operand)?;
                self.require_exact(crate::syntax::Modifiers::PRECISE, ty, &parts);
                Ok(parts)
            }
            Node::Construct(list) => self.construct(list, ty),
            Node::Negate(operand) | Node::Not(operand) => self.unary(id, operand),
            Node::Choose(condition, a, b) => self.choose(id, [condition, a, b]),
            Node::Assign(target, value) => {
                // As in FXC, the indices on the left come before the value.
                let place = self.place(target, Access::Write)?;
                let parts = self.expression(value)?;
                self.at = self.program[target].at;
                self.store(place, &parts)?;
                Ok(parts)
            }
            Node::Update { operator, target, value, gives_old } => {
                self.update(id, operator, [target, value], gives_old).map(|(parts, _)| parts)
            }
            Node::Call(function, list) => self.call(function, self.program.operands(list), at),
            Node::Intrinsic(intrinsic, list) => {
                self.intrinsic(intrinsic, self.program.operands(list), ty, at)
            }
            Node::Method(method, list) => self.method(method, self.program.operands(list), ty, at),
        }
    }

    /// Operations on the results of operations. Long sums lean left, so that side takes no
    /// recursion.
    #[inline(never)]
    fn chain(&mut self, mut id: ExpressionId) -> Result<Parts> {
        let mut pending = SmallVec::<[ExpressionId; 8]>::new();
        while let Node::Convert(left) | Node::Binary(_, left, _) | Node::Sequence(left, _) =
            self.program[id].node
        {
            pending.push(std::mem::replace(&mut id, left));
            if self.changes_width(id) {
                break;
            }
        }
        self.spend(pending.len())?;
        let mut parts = self.expression(id)?;
        for id in pending.into_iter().rev() {
            let Expression { node, ty, at, .. } = self.program[id];
            parts = match node {
                Node::Binary(operator, _, right) => {
                    let other = self.expression(right)?;
                    let base = self.numeric(right).base;
                    self.locate(at, base);
                    self.binary(operator, base, self.numeric(id), &parts, &other)?
                }
                Node::Sequence(_, right) => self.expression(right)?,
                Node::Convert(operand) => {
                    self.locate(at, self.numeric(id).base.max(self.numeric(operand).base));
                    self.convert(parts, self.program[operand].ty, ty)?
                }
                _ => parts,
            };
        }
        Ok(parts)
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        base: Base,
        result: Numeric,
        a: &[Lane],
        b: &[Lane],
    ) -> Result<Parts> {
        self.computing_in(self.precision_of(operator, base, b), |lower| {
            lower.lanewise(result, &[a, b], &mut |lower, [a, b, ..]| {
                lower.operate(operator, base, a, b)
            })
        })
    }

    #[inline(never)]
    fn unary(&mut self, id: ExpressionId, operand: ExpressionId) -> Result<Parts> {
        let parts = self.expression(operand)?;
        let ty = self.numeric(id);
        let Expression { node, at, .. } = self.program[id];
        self.locate(at, ty.base);
        self.lanewise(ty, &[&parts], &mut |lower, [value, ..]| match node {
            Node::Negate(_) => Ok(lower.computing_in(ty.base, |lower| lower.negate(value))),
            _ if lower.is_legacy() && ty.base != Base::Bool => {
                let all_ones = lower.float_like(value, -1.0);
                lower.operate(Operator::Xor, Base::Int, value, all_ones)
            }
            _ => Ok(lower.computing_in(ty.base, |lower| lower.not(value))),
        })
    }

    #[inline(never)]
    fn construct(&mut self, list: List, ty: Type) -> Result<Parts> {
        let operands = self.program.operands(list);
        let mut parts = Parts::new();
        for &operand in operands {
            let given = self.program[operand].ty;
            let wanted = self.types.innermost(ty).0.numeric();
            match (self.program[operand].node, given, wanted) {
                (Node::Literal(bits), Type::Numeric(from), Some(to)) => {
                    let lane = self
                        .literal(crate::check::convert_literal(bits, from.base, to.base), to.base);
                    parts.extend(std::iter::repeat_n(lane, from.count()));
                }
                (_, Type::Numeric(from), Some(to)) => {
                    let own = self.expression(operand)?;
                    self.locate(self.program[operand].at, from.base.max(to.base));
                    parts.extend_from_slice(&self.convert(
                        own,
                        given,
                        from.with_base(to.base).into(),
                    )?);
                }
                _ => return self.construct_by_component(operands, parts, ty),
            }
        }
        self.spend(parts.len()).map(|()| parts)
    }

    /// Goes on from `parts`, which the first operands gave and which are converted.
    fn construct_by_component(
        &mut self,
        operands: &[ExpressionId],
        mut parts: Parts,
        ty: Type,
    ) -> Result<Parts> {
        let mut given = Vec::new();
        let mut wanted = Vec::new();
        let done = parts.len();
        self.types.flatten(ty, &mut wanted);
        for &operand in operands {
            let start = given.len();
            self.types.flatten(self.program[operand].ty, &mut given);
            match (self.program[operand].node, &given[start..], wanted.get(start)) {
                _ if start < done => {}
                (Node::Literal(bits), &[Type::Numeric(from)], Some(&Type::Numeric(to))) => {
                    parts.push(
                        self.literal(
                            crate::check::convert_literal(bits, from.base, to.base),
                            to.base,
                        ),
                    );
                    given[start] = wanted[start];
                }
                _ => parts.extend_from_slice(&self.expression(operand)?),
            }
        }
        given[..done].copy_from_slice(&wanted[..done]);
        self.convert_components(parts, &given, ty)
    }

    /// FXC evaluates both values.
    #[inline(never)]
    fn choose(&mut self, id: ExpressionId, [condition, a, b]: [ExpressionId; 3]) -> Result<Parts> {
        let tests = self.expression(condition)?;
        let a = self.expression(a)?;
        let b = self.expression(b)?;
        self.locate(self.program[id].at, self.numeric(id).base);
        self.select(&tests, &a, &b, self.program[id].ty)
    }

    /// There is one test for all components, or one for each.
    pub(super) fn select(
        &mut self,
        tests: &[Lane],
        a: &[Lane],
        b: &[Lane],
        ty: Type,
    ) -> Result<Parts> {
        if let Some(bits) =
            self.bits(tests[0]).filter(|_| tests.iter().all(|&test| test == tests[0]))
        {
            return Ok(Parts::from_slice(if bits != 0 { a } else { b }));
        }
        let mut parts = Parts::new();
        let types = self.types;
        types.each_placed(
            ty,
            crate::layout::Packing::Components,
            (0, 0),
            &mut |leaf, start, _| {
                let range = start as usize..start as usize + types.components(leaf);
                let a = &a[range.clone()];
                let b = &b[range.clone()];
                let Type::Numeric(leaf) = leaf else {
                    // No object has the number 0.
                    parts.push(if a == b { a[0] } else { Lane::new(self.b.uint(0), 0) });
                    return Ok(());
                };
                let tests: Parts = range.map(|index| tests[index.min(tests.len() - 1)]).collect();
                let chosen = self.lanewise(leaf, &[&tests, a, b], &mut |lower, [test, a, b, _]| {
                    Ok(lower.computing_in(leaf.base, |lower| lower.b.select(test, a, b)))
                });
                chosen.map(|chosen| parts.extend_from_slice(&chosen))
            },
        )?;
        self.spend(parts.len()).map(|()| parts)
    }

    /// Gives the value and the place that it went to.
    #[inline(never)]
    pub(super) fn update(
        &mut self,
        id: ExpressionId,
        operator: Operator,
        [target, value]: [ExpressionId; 2],
        gives_old: bool,
    ) -> Result<(Parts, Place)> {
        let place = self.place(target, Access::Write)?;
        let other = self.expression(value)?;
        let working = self.numeric(value);
        let ty = self.program[id].ty;
        let old = self.load(place)?;
        self.locate(self.program[id].at, working.base);
        let own = self.convert(old.clone(), ty, working.into())?;
        let new = self.binary(operator, working.base, working, &own, &other)?;
        let new = self.convert(new, working.into(), ty)?;
        self.store(place, &new)?;
        Ok((if gives_old { old } else { new }, place))
    }
}
