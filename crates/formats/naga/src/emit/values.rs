//! Types, constants, and the making of expressions and statements.

use super::narrow::{widened, widened_bits};
use super::{Dialect, Emit, Expr, NOWHERE};
use dxshift_interface::Result;
use dxshift_ir::{Inst, Op, Scalar, Type, Value};
use naga::{
    BinaryOperator, Block, Expression, Handle, Literal, MathFunction, ScalarKind, Statement,
    SwizzleComponent, TypeInner, VectorSize,
};

/// naga nests each expression that has one use, and its writers and their readers recurse.
const DEEPEST_EXPRESSION: u8 = 8;

/// What a value of the IR has become.
#[derive(Clone, Copy, Default)]
pub(super) struct Known {
    pub expression: Option<Expr>,
    pub variable: Option<Expr>,
    depth: u8,
}

/// Integers are unsigned, except where an operation needs a sign.
pub(super) fn scalar_of(scalar: Scalar) -> naga::Scalar {
    let kind = match scalar {
        Scalar::Bool => return naga::Scalar::BOOL,
        _ if scalar.is_float() => ScalarKind::Float,
        _ => ScalarKind::Uint,
    };
    naga::Scalar { kind, width: (scalar.bits() / 8).max(4) as u8 }
}

pub(super) fn signed_of(scalar: Scalar) -> naga::Scalar {
    naga::Scalar { kind: ScalarKind::Sint, ..scalar_of(scalar) }
}

fn size_of(lanes: usize) -> Option<VectorSize> {
    match lanes {
        1 => None,
        2 => Some(VectorSize::Bi),
        3 => Some(VectorSize::Tri),
        _ => Some(VectorSize::Quad),
    }
}

/// The literal with these bits, unless it is a float that has no safe one.
pub(super) fn literal_of(scalar: Scalar, bits: u64) -> Option<Literal> {
    let bits = widened_bits(scalar, bits);
    let scalar = widened(scalar);
    let single = f32::from_bits(bits as u32);
    Some(match scalar {
        Scalar::Bool => Literal::Bool(bits != 0),
        Scalar::I64 => Literal::U64(bits),
        // The shortest digits of the largest float are above it, and browsers refuse them.
        Scalar::F32 if single.abs() < f32::MAX && !single.is_subnormal() => Literal::F32(single),
        Scalar::F64 if f64::from_bits(bits).is_finite() => Literal::F64(f64::from_bits(bits)),
        Scalar::F32 | Scalar::F64 => return None,
        _ => Literal::U32(bits as u32),
    })
}

impl Emit<'_> {
    pub(super) fn insert_type(&mut self, inner: TypeInner) -> Handle<naga::Type> {
        self.out.module.types.insert(naga::Type { name: None, inner }, NOWHERE)
    }

    pub(super) fn vector_type(&mut self, scalar: naga::Scalar, lanes: usize) -> Handle<naga::Type> {
        self.insert_type(
            size_of(lanes)
                .map_or(TypeInner::Scalar(scalar), |size| TypeInner::Vector { size, scalar }),
        )
    }

    pub(super) fn ty(&mut self, ty: Type) -> Handle<naga::Type> {
        let handle = self.types[ty.index()]
            .unwrap_or_else(|| self.vector_type(scalar_of(ty.scalar()), ty.lanes()));
        *self.types[ty.index()].insert(handle)
    }

    /// An array of this many elements, or of as many as its buffer holds.
    pub(super) fn array_type(
        &mut self,
        base: Handle<naga::Type>,
        length: Option<u32>,
        stride: u32,
    ) -> Handle<naga::Type> {
        let fixed = |length| {
            naga::ArraySize::Constant(
                std::num::NonZero::new(length).unwrap_or(std::num::NonZero::<u32>::MIN),
            )
        };
        self.insert_type(TypeInner::Array {
            base,
            size: length.map_or(naga::ArraySize::Dynamic, fixed),
            stride,
        })
    }

    #[inline]
    pub(super) fn check_type(&self, ty: Type) -> Result<()> {
        match ty.scalar() {
            Scalar::F64 => self.need(self.job.dialect == Dialect::Native, "64-bit floats"),
            Scalar::I64 => self.need(!self.is_wgsl(), "64-bit integers"),
            _ => Ok(()),
        }
    }

    /// naga evaluates an expression where an `Emit` statement covers it.
    fn flush(&mut self) {
        let end = self.main.expressions.len();
        if self.pending < end {
            self.block
                .push(Statement::Emit(self.main.expressions.range_from(self.pending)), NOWHERE);
        }
        self.pending = end;
    }

    #[inline]
    pub(super) fn add(&mut self, expression: Expression) -> Expr {
        self.main.expressions.append(expression, NOWHERE)
    }

    /// Adds an expression that is there from the start, or that a statement defines.
    pub(super) fn add_given(&mut self, expression: Expression) -> Expr {
        self.flush();
        self.pending += 1;
        self.add(expression)
    }

    pub(super) fn push(&mut self, statement: Statement) {
        self.flush();
        self.block.push(statement, NOWHERE);
    }

    pub(super) fn take_block(&mut self) -> Block {
        self.flush();
        std::mem::take(&mut self.block)
    }

    /// The statements that `body` makes.
    pub(super) fn nested(&mut self, body: impl FnOnce(&mut Self)) -> Block {
        let outer = self.take_block();
        body(self);
        let inner = self.take_block();
        self.block = outer;
        inner
    }

    /// Runs `body` only if the condition holds, if there is one.
    pub(super) fn when(&mut self, condition: Option<Expr>, body: impl FnOnce(&mut Self)) {
        let Some(condition) = condition else { return body(self) };
        let accept = self.nested(body);
        self.push(Statement::If { condition, accept, reject: Block::new() });
    }

    /// The pointer to a new variable.
    pub(super) fn variable(
        &mut self,
        name: &str,
        ty: Handle<naga::Type>,
        init: Option<Expr>,
    ) -> Expr {
        let variable = self
            .main
            .local_variables
            .append(naga::LocalVariable { name: Some(name.into()), ty, init }, NOWHERE);
        self.add_given(Expression::LocalVariable(variable))
    }

    pub(super) fn load(&mut self, pointer: Expr) -> Expr {
        self.add(Expression::Load { pointer })
    }

    pub(super) fn store(&mut self, pointer: Expr, value: Expr) {
        self.push(Statement::Store { pointer, value });
    }

    /// Stores a value to a vector of `held` lanes, from its lane `first` on.
    pub(super) fn store_lanes(
        &mut self,
        pointer: Expr,
        held: usize,
        first: usize,
        value: Expr,
        lanes: usize,
    ) {
        if lanes == held {
            return self.store(pointer, value);
        }
        for lane in 0..lanes {
            let pointer = self.member(pointer, first + lane);
            let value = self.swizzle(value, lanes, lane..lane + 1);
            self.store(pointer, value);
        }
    }

    pub(super) fn member(&mut self, base: Expr, index: usize) -> Expr {
        self.add(Expression::AccessIndex { base, index: index as u32 })
    }

    /// Some lanes of a value that has `lanes` of them.
    pub(super) fn swizzle(
        &mut self,
        vector: Expr,
        lanes: usize,
        picked: impl ExactSizeIterator<Item = usize>,
    ) -> Expr {
        let count = picked.len();
        let mut pattern = [SwizzleComponent::X; 4];
        let mut is_whole = picked.len() == lanes;
        for (position, lane) in picked.enumerate() {
            pattern[position] = SwizzleComponent::XYZW[lane];
            is_whole &= lane == position;
        }
        match size_of(count) {
            _ if is_whole => vector,
            _ if lanes == 1 => self.splat(vector, count),
            None => self.member(vector, pattern[0] as usize),
            Some(size) => self.add(Expression::Swizzle { size, vector, pattern }),
        }
    }

    pub(super) fn splat(&mut self, value: Expr, lanes: usize) -> Expr {
        size_of(lanes).map_or(value, |size| self.add(Expression::Splat { size, value }))
    }

    /// A vector from parts, which are scalars or vectors.
    pub(super) fn construct(&mut self, ty: Type, components: Vec<Expr>) -> Expr {
        if let [whole] = components[..] {
            return whole;
        }
        let ty = self.ty(ty);
        self.add(Expression::Compose { ty, components })
    }

    pub(super) fn binary(&mut self, op: BinaryOperator, left: Expr, right: Expr) -> Expr {
        self.add(Expression::Binary { op, left, right })
    }

    /// An operation on a value of type `ty` and a constant with `bits` in each lane.
    pub(super) fn binary_bits(
        &mut self,
        op: BinaryOperator,
        left: Expr,
        ty: Type,
        bits: u64,
    ) -> Expr {
        let right = self.constant(ty, bits);
        self.binary(op, left, right)
    }

    pub(super) fn math(&mut self, fun: MathFunction, operands: &[Expr]) -> Expr {
        let arg1 = operands.get(1).copied();
        let arg2 = operands.get(2).copied();
        self.add(Expression::Math { fun, arg: operands[0], arg1, arg2, arg3: None })
    }

    pub(super) fn select(&mut self, condition: Expr, accept: Expr, reject: Expr) -> Expr {
        self.add(Expression::Select { condition, accept, reject })
    }

    pub(super) fn convert(&mut self, expr: Expr, target: naga::Scalar) -> Expr {
        self.add(Expression::As { expr, target })
    }

    pub(super) fn bitcast(&mut self, expr: Expr, to: naga::Scalar, lanes: usize) -> Expr {
        let ty = self.vector_type(to, lanes);
        self.add(Expression::Bitcast { expr, ty })
    }

    /// [`bitcast`](Self::bitcast), unless the two are the same.
    pub(super) fn retype(
        &mut self,
        expr: Expr,
        from: naga::Scalar,
        to: naga::Scalar,
        lanes: usize,
    ) -> Expr {
        if from == to { expr } else { self.bitcast(expr, to, lanes) }
    }

    pub(super) fn uint(&mut self, number: u32) -> Expr {
        self.constant(Type::I32, number.into())
    }

    /// A constant with `bits` in each lane.
    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Expr {
        let bits = widened_bits(ty.scalar(), bits);
        let scalar = widened(ty.scalar());
        let literal = literal_of(scalar, bits);
        let key = (scalar, bits);
        let known = match self.literals.get(&key) {
            Some(&known) => known,
            None => {
                let made = match literal {
                    Some(literal) => self.add_given(Expression::Literal(literal)),
                    None => self.bits_variable(scalar.as_integer().times(1), bits),
                };
                self.literals.insert(key, made);
                made
            }
        };
        let value = if literal.is_some() {
            known
        } else {
            let bits = self.load(known);
            self.bitcast(bits, scalar_of(scalar), 1)
        };
        self.splat(value, ty.lanes())
    }

    /// In a variable the bits of a float are out of reach of WGSL's constant evaluation, which
    /// refuses them.
    fn bits_variable(&mut self, integer: Type, bits: u64) -> Expr {
        let init = self.constant(integer, bits);
        let ty = self.ty(integer);
        self.variable("float_bits", ty, Some(init))
    }

    /// The expression of a value. Constants have no scope, so each use makes its own.
    #[inline]
    pub(super) fn value(&mut self, value: Value) -> Expr {
        let inst = &self.function[value];
        match self.values[value.index()].expression {
            Some(known) => known,
            None if inst.op == Op::Compose => self.compose(inst),
            None => self.constant(inst.ty, inst.bits()),
        }
    }

    pub(super) fn optional(&mut self, value: Value) -> Option<Expr> {
        value.some().map(|value| self.value(value))
    }

    pub(super) fn signed(&mut self, value: Value) -> Expr {
        let ty = self.function[value].ty;
        let unsigned = self.value(value);
        match self.function.splat_bits(value) {
            Some(bits) if ty.scalar() == Scalar::I32 => {
                let literal = self.add_given(Expression::Literal(Literal::I32(bits as i32)));
                self.splat(literal, ty.lanes())
            }
            _ if ty.scalar() == Scalar::I16 => self.sign_extend(unsigned, ty),
            _ => self.bitcast(unsigned, signed_of(ty.scalar()), ty.lanes()),
        }
    }

    pub(super) fn compose(&mut self, inst: &Inst) -> Expr {
        let all = [0, 1, 2, 3].map(|index| inst.composed(index));
        let mut runs = all[..inst.ty.lanes()].chunk_by(|a, b| a.value() == b.value()).peekable();
        let mut parts = Vec::new();
        while let Some(run) = runs.next() {
            let source = self.value(run[0].value());
            let lanes = self.function[run[0].value()].ty.lanes();
            if parts.is_empty() && runs.peek().is_none() {
                return self.swizzle(source, lanes, run.iter().map(|lane| lane.index()));
            }
            if lanes == 1 {
                parts.extend(run.iter().map(|_| source));
            } else {
                parts.push(self.swizzle(source, lanes, run.iter().map(|lane| lane.index())));
            }
        }
        self.construct(inst.ty, parts)
    }

    /// Makes `expression` the result of an instruction.
    #[inline]
    pub(super) fn define(&mut self, value: Value, inst: &Inst, expression: Expr) {
        let operands = self.function.operands(inst).iter();
        let mut depth =
            1 + operands.map(|operand| self.values[operand.index()].depth).max().unwrap_or(0);
        if depth > DEEPEST_EXPRESSION && !self.main.expressions[expression].needs_pre_emit() {
            self.main.named_expressions.insert(expression, "value".into());
            depth = 0;
        }
        self.values[value.index()] = Known {
            expression: Some(expression),
            variable: None,
            depth: depth.min(DEEPEST_EXPRESSION),
        };
    }
}
