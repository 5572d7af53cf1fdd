//! The types that operators take and give.

use super::Checker;
use super::conversion::{common_shape, convert_literal};
use crate::fault::{At, Result, fail, fault, require};
use crate::symbol::Symbol;
use crate::syntax::{Modifiers, Operator};
use crate::tree::{Event, ExpressionId, Node, Storage};
use crate::types::{Base, Numeric, Type};
use dxshift_ir::{Denormals, Flags, Op, Scalar, eval};

impl Operator {
    /// The operation on numbers of a type, and whether its operands change places.
    pub fn op(self, base: Base) -> (Op, Flags, bool) {
        use Op::*;
        let [float, signed, unsigned] = match self {
            Self::Multiply => [FMul, IMul, IMul],
            Self::Divide => [FDiv, SDiv, UDiv],
            Self::Remainder => [FRem, SRem, URem],
            Self::Add => [FAdd, IAdd, IAdd],
            Self::Subtract => [FSub, ISub, ISub],
            Self::ShiftLeft => [Shl; 3],
            Self::ShiftRight => [SShr, SShr, UShr],
            Self::And | Self::LogicalAnd => [And; 3],
            Self::Or | Self::LogicalOr => [Or; 3],
            Self::Xor => [Xor; 3],
            Self::Less | Self::Greater => [FLt, SLt, ULt],
            Self::LessEqual | Self::GreaterEqual => [FGe, SGe, UGe],
            Self::Equal => [FEq, IEq, IEq],
            Self::NotEqual => [FNe, INe, INe],
        };
        let op = if base.is_float() {
            float
        } else if base.is_unsigned() {
            unsigned
        } else {
            signed
        };
        (
            op,
            if op.has_guard() { Flags::GUARDED } else { Flags::empty() },
            matches!(self, Self::Greater | Self::LessEqual),
        )
    }
}

/// FXC computes with literals in 64 bits, and wraps an integer if it has a type.
fn fold(operator: Operator, base: Base, a: u64, b: u64) -> u64 {
    let (op, _, swaps) = operator.op(base);
    let operand = match base {
        _ if base.is_float() => Scalar::F64,
        Base::LiteralInt if !operator.is_bitwise() => Scalar::I64,
        _ => Scalar::I32,
    };
    let result = if operator.is_comparison() { Scalar::Bool } else { operand };
    let [a, b] = if swaps { [b, a] } else { [a, b] }.map(|bits| bits & operand.all_ones());
    let bits = eval::lane(
        op,
        eval::Context { result, operand, denormals: Denormals::Preserve },
        [a, b, 0, 0],
    );
    match result {
        Scalar::I32 => convert_literal(bits, base.concrete(), base.concrete()),
        _ => bits,
    }
}

impl Checker<'_> {
    pub(super) fn numeric(&self, value: ExpressionId) -> Result<Numeric> {
        self.ty(value).numeric().ok_or_else(|| {
            fault!(self.program[value].at, NotNumeric, "scalar, vector, or matrix expected")
        })
    }

    fn common(&self, a: Numeric, b: Numeric, at: At) -> Result<Numeric> {
        let Some(shape) = common_shape(a, b) else {
            fail!(
                at,
                TypeMismatch,
                "type mismatch between '{}' and '{}'",
                self.type_name(a.into()),
                self.type_name(b.into())
            )
        };
        Ok(shape.with_base(a.base.common(b.base)))
    }

    /// The type that an operator converts both operands to.
    fn operand_type(
        &self,
        operator: Operator,
        left: ExpressionId,
        right: ExpressionId,
        at: At,
    ) -> Result<Numeric> {
        let a = self.numeric(left)?;
        let b = self.numeric(right)?;
        let common = self.common(a, b, at)?;
        require!(
            !operator.is_bitwise() || !common.base.is_float(),
            at,
            NotInteger,
            "int or unsigned int type required"
        );
        let base = match (operator, common.base) {
            (Operator::LogicalAnd | Operator::LogicalOr, _) => Base::Bool,
            // The count has no say in the type of a shift.
            (_, Base::LiteralInt) => Base::LiteralInt,
            _ if operator.is_shift() && a.base == Base::Bool => Base::Int,
            _ if operator.is_shift() => a.base.concrete(),
            (_, Base::Bool) => Base::Int,
            (Operator::Divide | Operator::Remainder, Base::Min16Int | Base::Min12Int) => {
                fail!(
                    at,
                    NarrowDivision,
                    "signed integers of minimum precision cannot be divided; cast to int"
                )
            }
            (Operator::Remainder, Base::Double) => {
                fail!(
                    at,
                    DoubleRemainder,
                    "modulo cannot be used with doubles, cast to float first"
                )
            }
            (_, base) => base,
        };
        Ok(common.with_base(base))
    }

    /// FXC lets most constants pass without a word.
    fn may_be_negative(&self, value: ExpressionId) -> bool {
        let is_signed = self.ty(value).numeric().is_some_and(|numeric| numeric.base == Base::Int);
        is_signed && !self.program[value].is_constant
    }

    pub(super) fn operate(
        &mut self,
        operator: Operator,
        left: ExpressionId,
        right: ExpressionId,
        at: At,
    ) -> Result<ExpressionId> {
        let operands = self.operand_type(operator, left, right, at)?;
        if operator.is_comparison()
            && operands.base == Base::Uint
            && (self.may_be_negative(left) || self.may_be_negative(right))
        {
            self.faults.warn(fault!(
                at,
                SignMismatch,
                "signed/unsigned mismatch, unsigned assumed"
            ));
        }
        let left = self.implicit(left, operands.into())?;
        let right = self.implicit(right, operands.into())?;
        let result =
            if operator.is_comparison() { operands.with_base(Base::Bool) } else { operands };
        if let (Node::Literal(a), Node::Literal(b)) =
            (self.program[left].node, self.program[right].node)
        {
            let divides_by_zero = matches!(operator, Operator::Divide | Operator::Remainder)
                && !operands.base.is_float()
                && b == 0;
            if !divides_by_zero {
                return Ok(self.literal(result, fold(operator, operands.base, a, b), at));
            }
        }
        Ok(self.node(Node::Binary(operator, left, right), result, at, &[left, right]))
    }

    pub(super) fn prefix(
        &mut self,
        symbol: Symbol,
        operand: ExpressionId,
        at: At,
    ) -> Result<ExpressionId> {
        let numeric = self.numeric(operand)?;
        let base = match symbol {
            Symbol::INCREMENT | Symbol::DECREMENT => return self.step(symbol, operand, false, at),
            Symbol::PLUS if numeric.base == Base::Bool => {
                return Ok(self.converted(operand, numeric.with_base(Base::Int).into()));
            }
            Symbol::PLUS => return Ok(operand),
            Symbol::TILDE if numeric.base.is_float() => {
                fail!(at, NotInteger, "int or unsigned int type required")
            }
            Symbol::NOT => Base::Bool,
            _ if numeric.base == Base::Bool => Base::Int,
            _ => numeric.base,
        };
        let ty = numeric.with_base(base);
        let negates = symbol == Symbol::MINUS;
        if negates && base.is_unsigned() {
            self.faults.warn(fault!(
                at,
                NegatedUnsigned,
                "unary negate of unsigned value is still unsigned"
            ));
        }
        let operand = self.converted(operand, ty.into());
        let Node::Literal(bits) = self.program[operand].node else {
            return Ok(self.node(
                if negates { Node::Negate(operand) } else { Node::Not(operand) },
                ty,
                at,
                &[operand],
            ));
        };
        let bits = match base {
            Base::Bool => bits ^ 1,
            _ if base.is_float() => bits ^ 1 << 63,
            _ => convert_literal(if negates { bits.wrapping_neg() } else { !bits }, base, base),
        };
        Ok(self.literal(ty, bits, at))
    }

    pub(super) fn choose(
        &mut self,
        condition: ExpressionId,
        a: ExpressionId,
        b: ExpressionId,
        at: At,
    ) -> Result<ExpressionId> {
        let mut test = self.numeric(condition)?.with_base(Base::Bool);
        let ty = match (self.ty(a), self.ty(b)) {
            (Type::Numeric(first), Type::Numeric(second)) => {
                let mut values = self.common(first, second, at)?;
                if test.count() > 1 && values.count() == 1 {
                    values = test.with_base(values.base);
                } else if test.count() > 1 {
                    let fits = (test.rows, test.columns) == (values.rows, values.columns);
                    require!(
                        fits,
                        at,
                        TypeMismatch,
                        "dimension of conditional does not match value"
                    );
                }
                test = values.with_base(Base::Bool);
                values.with_base(values.base).into()
            }
            (first, second) => {
                // FXC chooses between no structs or arrays.
                let is_same = self.program.types.same(first, second)
                    && !matches!(first, Type::Void | Type::Struct(_) | Type::Array(_));
                require!(
                    is_same && test.count() == 1,
                    at,
                    TypeMismatch,
                    "type mismatch between conditional values"
                );
                first
            }
        };
        let condition = self.converted(condition, test.into());
        let a = self.implicit(a, ty)?;
        let b = self.implicit(b, ty)?;
        Ok(self.node(Node::Choose(condition, a, b), ty, at, &[condition, a, b]))
    }

    /// Checks that an expression can be written, and notes the write.
    pub(super) fn write_to(&mut self, target: ExpressionId) -> Result<()> {
        let at = self.program[target].at;
        let mut part = target;
        loop {
            part = match self.program[part].node {
                Node::Variable(id) => {
                    let variable = &mut self.program[id];
                    require!(
                        !variable.modifiers.contains(Modifiers::CONST),
                        at,
                        NotWritable,
                        "l-value specifies const object"
                    );
                    if variable.storage == Storage::Uniform && !self.dialect.has_writable_globals {
                        fail!(
                            at,
                            NotWritable,
                            "global variables are implicitly constant, enable compatibility mode to allow modification"
                        );
                    }
                    variable.is_written = true;
                    self.program.events.push(Event::Write(id));
                    return Ok(());
                }
                Node::Index(base, _) => match self.program.types.object(self.ty(base)) {
                    Some(object) if object.kind.is_writable() => return Ok(()),
                    None if self
                        .program
                        .types
                        .array(self.ty(base))
                        .is_some_and(|array| array.patch.is_some()) =>
                    {
                        fail!(at, NotWritable, "l-value specifies const object")
                    }
                    Some(_) => fail!(at, NotWritable, "l-value specifies const object"),
                    None => base,
                },
                Node::Swizzle(base, picks) => {
                    let picks = &picks[..self.program.types.components(self.ty(part))];
                    let repeats =
                        (1..picks.len()).any(|index| picks[..index].contains(&picks[index]));
                    require!(!repeats, at, NotWritable, "l-value specifies const object");
                    base
                }
                Node::Field(base, _) => base,
                Node::Update { gives_old: false, .. } => return Ok(()),
                Node::Construct(list) if self.ty(part).numeric().is_some() => {
                    for index in list.range() {
                        let operand = self.program.operands[index];
                        self.numeric(operand)?;
                        self.write_to(operand)?;
                    }
                    self.program[part].writes = true;
                    return Ok(());
                }
                Node::Convert(base) if self.casts_in_place(self.ty(base), self.ty(part)) => base,
                Node::Convert(_) => fail!(at, CastAsTarget, "cannot use casts on l-values"),
                _ => fail!(at, NotWritable, "l-value specifies const object"),
            };
        }
    }

    /// The same for an assignment. Unlike an atomic function, it cannot go through a `const` view.
    fn assign_to(&mut self, target: ExpressionId) -> Result<()> {
        let mut part = target;
        while let Node::Index(base, _) | Node::Field(base, _) | Node::Swizzle(base, _) =
            self.program[part].node
        {
            part = base;
        }
        if let Node::Variable(id) = self.program[part].node {
            let is_const = self.program[id].modifiers.contains(Modifiers::CONST);
            require!(
                !is_const,
                self.program[target].at,
                NotWritable,
                "l-value specifies const object"
            );
        }
        self.write_to(target)
    }

    /// Whether a cast only picks components, and converts none.
    fn casts_in_place(&self, from: Type, to: Type) -> bool {
        let mut given = Vec::new();
        let mut wanted = Vec::new();
        self.program.types.flatten(from, &mut given);
        self.program.types.flatten(to, &mut wanted);
        // In Direct3D 9 every number is a float.
        let is_number = |ty: &Type| ty.numeric().is_some_and(|it| it.base != Base::Bool);
        let is_legacy = self.dialect.integers_are_floats && is_number(&from) && is_number(&to);
        is_legacy || given.starts_with(&wanted)
    }

    pub(super) fn assign(
        &mut self,
        target: ExpressionId,
        value: ExpressionId,
        at: At,
    ) -> Result<ExpressionId> {
        self.assign_to(target)?;
        let value = self.implicit(value, self.ty(target))?;
        Ok(self.node(Node::Assign(target, value), self.ty(target), at, &[]))
    }

    pub(super) fn update(
        &mut self,
        operator: Operator,
        target: ExpressionId,
        value: ExpressionId,
        gives_old: bool,
        at: At,
    ) -> Result<ExpressionId> {
        let is_number = self.numeric(target)?.base != Base::Bool;
        require!(is_number, at, TypeMismatch, "operator cannot be used with a bool lvalue");
        let is_literal = self.program[target].is_constant;
        require!(!is_literal, at, NotWritable, "a constant cannot be changed");
        self.assign_to(target)?;
        let operands = self.operand_type(operator, target, value, at)?;
        let ty = self.ty(target);
        if !self.converts(operands.into(), ty) {
            fail!(
                at,
                Conversion,
                "cannot implicitly convert from '{}' to '{}'",
                self.type_name(operands.into()),
                self.type_name(ty)
            );
        }
        let value = self.implicit(value, operands.into())?;
        Ok(self.node(Node::Update { operator, target, value, gives_old }, ty, at, &[]))
    }

    /// `++` or `--`.
    pub(super) fn step(
        &mut self,
        symbol: Symbol,
        target: ExpressionId,
        gives_old: bool,
        at: At,
    ) -> Result<ExpressionId> {
        self.excuse([self.ty(target)])?;
        let is_number = self.ty(target).numeric().is_some();
        require!(
            is_number,
            at,
            NotNumeric,
            "only a scalar, vector or matrix can be counted up or down"
        );
        let one = self.literal(Base::LiteralInt, 1, at);
        self.update(
            if symbol == Symbol::INCREMENT { Operator::Add } else { Operator::Subtract },
            target,
            one,
            gives_old,
            at,
        )
    }
}
