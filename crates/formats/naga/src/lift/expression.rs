//! Expressions: constants, composites and accesses.

use super::calc::calc;
use super::place::{Index, Place, Root};
use super::types::{self, Elements, Form};
use super::{Lift, Term};
use dxshift_interface::{Result, bail};
use dxshift_ir::{Fineness, Flags, Op, Scalar, Value};
use naga::{
    DerivativeAxis, DerivativeControl, Expression, Handle, Literal, RelationalFunction, ScalarKind,
    TypeInner,
};
use smallvec::SmallVec;

type Operand = Handle<Expression>;

impl<'a> Lift<'a> {
    pub(super) fn define(&mut self, handle: Operand, term: Term) {
        self.terms[self.frame.expressions + handle.index()] = term;
    }

    /// Constants and variables are never emitted, so they are evaluated here.
    pub(super) fn term(&mut self, handle: Operand) -> Result<Term> {
        let mut term = self.terms[self.frame.expressions + handle.index()];
        if let Term::Absent = term {
            term = self.evaluate(handle)?;
            // The handle of a buffer has a scope.
            if !matches!(self.frame.function.expressions[handle], Expression::GlobalVariable(_)) {
                self.define(handle, term);
            }
        }
        Ok(term)
    }

    /// A scalar, a vector or a handle.
    pub(super) fn value(&mut self, handle: Operand) -> Result<Value> {
        let term = match self.term(handle)? {
            Term::Resource(global) => self.descriptor(global, None, false)?,
            term => term,
        };
        self.leaf(term, 0)
    }

    pub(super) fn optional(&mut self, handle: Option<Operand>) -> Result<Value> {
        match handle {
            Some(handle) => self.value(handle),
            None => Ok(Value::NONE),
        }
    }

    /// An integer of any width as 32 bits.
    pub(super) fn index(&mut self, handle: Operand) -> Result<Value> {
        let value = self.value(handle)?;
        Ok(self.resize(value, Scalar::I32, self.is_signed(handle)))
    }

    pub(super) fn resize(&mut self, value: Value, to: Scalar, is_signed: bool) -> Value {
        let op = match self.b.type_of(value).scalar() {
            from if from == to => return value,
            _ if to.is_float() => Op::FloatResize,
            _ if is_signed => Op::SintResize,
            _ => Op::UintResize,
        };
        self.b.convert(op, Flags::empty(), value, to)
    }

    pub(super) fn type_of(&self, handle: Operand) -> &'a TypeInner {
        self.frame.info[handle].ty.inner_with(&self.module.types)
    }

    pub(super) fn is_signed(&self, handle: Operand) -> bool {
        self.type_of(handle).scalar_kind() == Some(ScalarKind::Sint)
    }

    pub(super) fn leaves_of<'t>(&'t self, term: &'t Term) -> &'t [Value] {
        match term {
            Term::Value(value) => std::slice::from_ref(value),
            &Term::Leaves { start, count } => &self.leaves[start as usize..][..count as usize],
            _ => &[],
        }
    }

    pub(super) fn leaf(&self, term: Term, index: usize) -> Result<Value> {
        match self.leaves_of(&term).get(index) {
            Some(&value) => Ok(value),
            None => bail!(Invalid, "an expression has no value"),
        }
    }

    pub(super) fn leaves_since(&self, start: usize) -> Term {
        Term::Leaves { start: start as u32, count: (self.leaves.len() - start) as u32 }
    }

    pub(super) fn composite(&mut self, leaves: &[Value]) -> Term {
        self.leaves.extend_from_slice(leaves);
        self.leaves_since(self.leaves.len() - leaves.len())
    }

    /// One of the module's constant expressions.
    pub(super) fn constant(&mut self, handle: Operand) -> Result<Term> {
        if let Term::Absent = self.constants[handle.index()] {
            self.constants[handle.index()] =
                self.construct(&self.module.global_expressions[handle], Self::constant)?;
        }
        Ok(self.constants[handle.index()])
    }

    /// The expressions that functions and constants have in common.
    fn construct(
        &mut self,
        expression: &Expression,
        operand: fn(&mut Self, Operand) -> Result<Term>,
    ) -> Result<Term> {
        Ok(Term::Value(match *expression {
            Expression::Literal(literal) => {
                self.b.constant(types::scalar(literal.scalar()), bits(literal))
            }
            Expression::Constant(constant) => {
                return self.constant(self.module.constants[constant].init);
            }
            Expression::ZeroValue(ty) => {
                // Only the form of this place is looked at.
                let nowhere = Place::new(Root::Payload(0), self.form(ty)?);
                return self.collect(nowhere, |lift, _, ty| lift.b.splat(ty, 0));
            }
            Expression::Splat { size, value } => {
                let value = operand(self, value)?;
                self.b.broadcast(self.leaf(value, 0)?, size as usize)
            }
            Expression::Compose { ty, ref components } => {
                let parts: SmallVec<[Term; 4]> =
                    components.iter().map(|&it| operand(self, it)).collect::<Result<_>>()?;
                self.budget.spend(self.sizes[ty.index()].leaves as usize)?;
                let leaves: SmallVec<[Value; 8]> =
                    parts.iter().flat_map(|it| self.leaves_of(it)).copied().collect();
                match self.form(ty)? {
                    Form::Leaf(_) => self.b.concatenate(&leaves),
                    _ => return Ok(self.composite(&leaves)),
                }
            }
            Expression::RayQueryVertexPositions { .. } => {
                bail!(Unsupported, "Direct3D's ray queries do not give the positions of vertices")
            }
            Expression::CooperativeLoad { .. } | Expression::CooperativeMultiplyAdd { .. } => {
                bail!(Unsupported, "cooperative matrices cannot be translated")
            }
            _ => bail!(Unsupported, "the expression {expression:?} cannot be translated"),
        }))
    }

    pub(super) fn evaluate(&mut self, handle: Operand) -> Result<Term> {
        let expression = &self.frame.function.expressions[handle];
        Ok(Term::Value(match *expression {
            Expression::FunctionArgument(index) => {
                return Ok(self.terms[self.frame.arguments + index as usize]);
            }
            Expression::LocalVariable(local) => {
                return Ok(self.terms[self.frame.locals + local.index()]);
            }
            Expression::GlobalVariable(global) => return self.global(global),
            Expression::Load { pointer } => {
                let place = self.place(pointer)?;
                return self.load(place);
            }
            Expression::AccessIndex { base, index } => {
                return self.access(base, Index::Fixed(index), false);
            }
            Expression::Access { base, index } => {
                let non_uniform = self.frame.info[index].uniformity.non_uniform_result.is_some();
                let index = self.index(index)?;
                let index = match self.b.code().splat_bits(index) {
                    Some(known) => Index::Fixed(known as u32),
                    None => Index::Dynamic(index),
                };
                return self.access(base, index, non_uniform);
            }
            Expression::Swizzle { size, vector, pattern } => {
                let vector = self.value(vector)?;
                self.b.swizzle(vector, pattern[..size as usize].iter().map(|&lane| lane as usize))
            }
            Expression::RayQueryGetIntersection { query, committed } => {
                return self.intersection(query, committed);
            }
            Expression::ArrayLength(array) => {
                let place = self.place(array)?;
                self.array_length(place)?
            }
            Expression::Unary { op, expr } => return self.unary(op, expr),
            Expression::Binary { op, left, right } => return self.binary(op, left, right),
            Expression::As { expr, target } => return self.convert(expr, target),
            Expression::Bitcast { expr, ty } => {
                let value = self.value(expr)?;
                let Form::Leaf(ty) = self.form(ty)? else {
                    bail!(Unsupported, "only scalars and vectors can be cast by their bits")
                };
                self.b.bitcast(value, ty)
            }
            Expression::Select { condition, accept, reject } => {
                let [condition, accept, reject] =
                    [self.value(condition)?, self.value(accept)?, self.value(reject)?];
                self.b.select(condition, accept, reject)
            }
            Expression::Derivative { axis, ctrl, expr } => self.derivative(axis, ctrl, expr)?,
            Expression::Relational { fun, argument } => {
                let value = self.value(argument)?;
                match fun {
                    RelationalFunction::All => calc!(self.b, (All value)),
                    RelationalFunction::Any => calc!(self.b, (Any value)),
                    RelationalFunction::IsNan => calc!(self.b, (IsNan value)),
                    RelationalFunction::IsInf => calc!(self.b, (IsInf value)),
                }
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                return self.math(fun, arg, [arg1, arg2, arg3]);
            }
            Expression::ImageSample { .. }
            | Expression::ImageLoad { .. }
            | Expression::ImageQuery { .. } => self.read_image(expression)?,
            _ => return self.construct(expression, Self::term),
        }))
    }

    fn access(&mut self, base: Operand, index: Index, non_uniform: bool) -> Result<Term> {
        match self.term(base)? {
            Term::Resource(global) => self.descriptor(global, Some(index), non_uniform),
            Term::Place(place) => {
                let part = self.step(self.places[place as usize], index)?;
                Ok(self.pointer(part))
            }
            Term::Value(vector) => Ok(Term::Value(match index {
                Index::Fixed(lane) => {
                    self.b.extract(vector, (lane as usize).min(self.b.type_of(vector).lanes() - 1))
                }
                Index::Dynamic(lane) => self.lane_at(vector, lane),
            })),
            term => self.part(term, self.form_of(self.type_of(base))?, index),
        }
    }

    /// A member, element or column of a value.
    pub(super) fn part(&mut self, term: Term, form: Form<'a>, index: Index) -> Result<Term> {
        let (Term::Leaves { start, .. }, Index::Fixed(index)) = (term, index) else {
            // Only memory can be indexed at run time.
            let whole = self.spill("", form, term)?;
            let part = self.step(whole, index)?;
            return self.load(part);
        };
        let (part, before) = match form {
            Form::Struct(members) => (
                self.form(members[index as usize].ty)?,
                types::total(&self.sizes, &members[..index as usize]).leaves,
            ),
            _ => {
                let Elements { form: element, length, .. } = self.elements(form)?;
                (element, index.min(length.saturating_sub(1)) * self.size(element).leaves)
            }
        };
        Ok(match part {
            Form::Leaf(_) => Term::Value(self.leaf(term, before as usize)?),
            _ => Term::Leaves { start: start + before, count: self.size(part).leaves },
        })
    }

    fn derivative(
        &mut self,
        axis: DerivativeAxis,
        control: DerivativeControl,
        operand: Operand,
    ) -> Result<Value> {
        let fineness = match control {
            DerivativeControl::Coarse => Fineness::Coarse,
            DerivativeControl::Fine => Fineness::Fine,
            DerivativeControl::None => Fineness::Any,
        };
        let value = self.value(operand)?;
        let [x, y] =
            [Op::DerivativeX, Op::DerivativeY].map(|op| self.b.derivative(op, fineness, value));
        Ok(match axis {
            DerivativeAxis::X => x,
            DerivativeAxis::Y => y,
            DerivativeAxis::Width => calc!(self.b, (FAdd (FAbs x) (FAbs y))),
        })
    }
}

fn bits(literal: Literal) -> u64 {
    match literal {
        Literal::F64(number) | Literal::AbstractFloat(number) => number.to_bits(),
        Literal::F32(number) => number.to_bits().into(),
        Literal::F16(number) => number.to_bits().into(),
        Literal::U16(number) => number.into(),
        Literal::U32(number) => number.into(),
        Literal::U64(number) => number,
        Literal::I16(number) => number as u64,
        Literal::I32(number) => number as u64,
        Literal::I64(number) | Literal::AbstractInt(number) => number as u64,
        Literal::Bool(truth) => truth.into(),
    }
}
