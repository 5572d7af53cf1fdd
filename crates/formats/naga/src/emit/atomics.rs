//! Atomic operations on unsigned words.

use super::{Emit, Expr};
use dxshift_interface::Result;
use dxshift_ir::{Combine, Inst, Type, Value};
use naga::{
    AtomicFunction, BinaryOperator, Block, Expression, MathFunction, PredeclaredType, Statement,
};

/// The function of an atomic, unless it takes a loop.
pub(super) fn function_of(combine: Combine) -> Option<AtomicFunction> {
    Some(match combine {
        Combine::Add => AtomicFunction::Add,
        Combine::And => AtomicFunction::And,
        Combine::Or => AtomicFunction::InclusiveOr,
        Combine::Xor => AtomicFunction::ExclusiveOr,
        Combine::UMin => AtomicFunction::Min,
        Combine::UMax => AtomicFunction::Max,
        Combine::Exchange => AtomicFunction::Exchange { compare: None },
        _ => return None,
    })
}

impl Emit<'_> {
    /// Gives the old value.
    pub(super) fn plain_atomic(&mut self, pointer: Expr, fun: AtomicFunction, value: Expr) -> Expr {
        let ty = self.ty(Type::I32);
        let result = self.add_given(Expression::AtomicResult { ty, comparison: false });
        self.push(Statement::Atomic { pointer, fun, value, result: Some(result) });
        result
    }

    /// Does the atomic if the condition holds, and gives the old value.
    pub(super) fn atomic(
        &mut self,
        inst: &Inst,
        condition: Option<Expr>,
        pointer: Expr,
        value: Value,
        comparand: Value,
    ) -> Result<Expr> {
        self.need(inst.ty == Type::I32, format_args!("atomics on {}", inst.ty))?;
        let value = self.value(value);
        let comparand = self.optional(comparand);
        let function = function_of(inst.atomic());
        if let (None, Some(function)) = (condition, function) {
            return Ok(self.plain_atomic(pointer, function, value));
        }
        let ty = self.ty(Type::I32);
        let old = self.variable("old", ty, None);
        self.when(condition, |emit| match function {
            Some(function) => {
                let result = emit.plain_atomic(pointer, function, value);
                emit.store(old, result);
            }
            None => {
                let body = emit.nested(|emit| {
                    emit.try_exchange(inst.atomic(), pointer, value, comparand, old)
                });
                emit.push(Statement::Loop { body, continuing: Block::new(), break_if: None });
            }
        });
        Ok(self.load(old))
    }

    /// One round of a loop. The exchange may fail without a reason, and the word has no signed
    /// minimum or maximum.
    fn try_exchange(
        &mut self,
        combine: Combine,
        pointer: Expr,
        mut value: Expr,
        comparand: Option<Expr>,
        old: Expr,
    ) {
        let expected = comparand.unwrap_or_else(|| self.load(pointer));
        if comparand.is_none() {
            let signed = [expected, value].map(|word| self.bitcast(word, naga::Scalar::I32, 1));
            let function =
                if combine == Combine::SMin { MathFunction::Min } else { MathFunction::Max };
            let extreme = self.math(function, &signed);
            value = self.bitcast(extreme, naga::Scalar::U32, 1);
        }
        let ty = self.out.module.generate_predeclared_type(
            PredeclaredType::AtomicCompareExchangeWeakResult(naga::Scalar::U32),
        );
        let result = self.add_given(Expression::AtomicResult { ty, comparison: true });
        let fun = AtomicFunction::Exchange { compare: Some(expected) };
        self.push(Statement::Atomic { pointer, fun, value, result: Some(result) });
        // The members of the result are the old value and whether it was exchanged.
        let found = self.member(result, 0);
        let mut is_done = self.member(result, 1);
        self.store(old, found);
        if comparand.is_some() {
            let differs = self.binary(BinaryOperator::NotEqual, found, expected);
            is_done = self.binary(BinaryOperator::InclusiveOr, is_done, differs);
        }
        self.when(Some(is_done), |emit| emit.push(Statement::Break));
    }
}
