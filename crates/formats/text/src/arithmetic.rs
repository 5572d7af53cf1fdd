//! Arithmetic and comparisons, in the form that a person would have written.

use crate::operations::Form;
use crate::pieces::{Binding, Typed, any, put, signed_if};
use crate::signs::operand_sign;
use crate::{Language, Printer};
use dxshift_ir::view::Binary;
use dxshift_ir::{Flags, Inst, Op, Scalar, Shape, Value};

const SIGN_BIT: u64 = 1 << 31;

impl<L: Language> Printer<'_, L> {
    /// Whether a multiply-add is written as a product and a sum.
    pub(crate) fn is_spelled_out(&self, inst: &Inst) -> bool {
        let is_precise = inst.flags().contains(Flags::PRECISE);
        inst.op == Op::LegacyMad || !(self.abilities.has_precise_mad && is_precise)
    }

    #[inline(never)]
    pub(crate) fn product_and_sum(&mut self, value: Value, inst: &Inst, binding: Binding) {
        let [left, right, addend, _] = inst.arithmetic_operands();
        let result = self.typed(value);
        self.parenthesized(Binding::Sum, binding, |p| {
            if inst.op == Op::LegacyMad
                && !p.abilities.has_legacy_products
                && let Some(product) = L::form(p, Op::LegacyMul, inst.ty)
            {
                p.apply(product, result, &[left, right], false, Binding::Sum);
            } else {
                p.infix(" * ", Binding::Product, [left, right], result.is_signed, Binding::Sum);
            }
            if let Some(magnitude) = p.negative_float(addend) {
                put!(p, " - ");
                return p.literal(result, magnitude, Binding::Product);
            }
            let (symbol, term) = match p.negated(addend) {
                Some(subtrahend) => (" - ", subtrahend),
                None => (" + ", addend),
            };
            put!(p, symbol, signed_if(result.is_signed, term).at(Binding::Product).shrinking());
        });
    }

    /// The `x` of a float that is written in place as `-x`.
    #[inline]
    fn negated(&self, term: Value) -> Option<Value> {
        let is_negation = self.plan[term.index()].op == Op::FNeg && self.is_inline(term);
        is_negation.then(|| self.function[term].as_unary().operand)
    }

    /// The bits of the magnitude of a negative 32-bit float constant.
    #[inline]
    fn negative_float(&self, value: Value) -> Option<u64> {
        let inst = &self.function[value];
        if !inst.is_constant() || inst.ty.scalar() != Scalar::F32 {
            return None;
        }
        let bits = self.function.splat_bits(value)?;
        (bits & SIGN_BIT != 0).then_some(bits ^ SIGN_BIT)
    }

    /// The magnitude of a 32-bit integer constant that is just below zero. Others are likely masks.
    fn small_negative_integer(&self, value: Value) -> Option<u64> {
        let bits = self.function.splat_bits(value)?;
        let is_word = self.function[value].ty.scalar() == Scalar::I32;
        (is_word && bits >> 16 == 0xffff).then(|| (1 << 32) - bits)
    }

    /// Whether the operands of an instruction are written as signed.
    #[inline]
    fn sign_for(&self, value: Value, inst: &Inst) -> bool {
        if let Some(is_signed) = operand_sign(inst) {
            return is_signed;
        }
        if inst.op.shape() != Shape::IntegerTest {
            return self.typed(value).is_signed;
        }
        // A constant can take either sign for nothing.
        let Binary { left, right } = inst.as_binary();
        let variable = if self.function[left].is_constant() { right } else { left };
        self.typed(variable).is_signed
    }

    #[inline(never)]
    pub(crate) fn arithmetic(&mut self, value: Value, inst: &Inst, binding: Binding) {
        let op = match inst.op {
            Op::FAdd | Op::IAdd => return self.sum(value, inst, binding),
            Op::LegacyMul if self.abilities.has_legacy_products => Op::FMul,
            Op::LegacyDot if self.abilities.has_legacy_products => Op::Dot,
            op => op,
        };
        let [left, right, ..] = inst.arithmetic_operands();
        let ty = self.plan[left.index()].ty;
        let Some(form) = L::form(self, op, ty) else {
            return self.lack(format_args!("{} of {ty}", op.name()));
        };
        let is_signed = ty.scalar().is_integer() && self.sign_for(value, inst);
        match form {
            // `1 < a` reads better as `a > 1`.
            Form::Infix(symbol @ (" < " | " >= "), Binding::Comparison)
                if self.function[left].is_constant() =>
            {
                let mirrored = if symbol == " < " { " > " } else { " <= " };
                self.infix(mirrored, Binding::Comparison, [right, left], is_signed, binding);
            }
            _ => {
                let operands = self.function.operands(inst);
                self.apply(form, self.typed(value), operands, is_signed, binding);
            }
        }
    }

    /// `a + -b` reads better as `a - b`.
    #[inline(never)]
    fn sum(&mut self, value: Value, inst: &Inst, binding: Binding) {
        let Binary { left, right } = inst.as_binary();
        if let Some(subtrahend) = self.negated(right) {
            return self.infix(" - ", Binding::Sum, [left, subtrahend], false, binding);
        }
        if let Some(subtrahend) = self.negated(left) {
            return self.infix(" - ", Binding::Sum, [right, subtrahend], false, binding);
        }
        let result = self.typed(value);
        let decrement = match inst.op {
            Op::IAdd => self.small_negative_integer(right),
            _ => self.negative_float(right),
        };
        match decrement {
            Some(bits) => self.parenthesized(Binding::Sum, binding, |p| {
                put!(p, signed_if(result.is_signed, left).at(Binding::Sum), " - ");
                p.literal(result, bits, Binding::Product);
            }),
            None => self.infix(" + ", Binding::Sum, [left, right], result.is_signed, binding),
        }
    }

    /// An operator that binds like `own`, in a place that demands `binding`.
    #[inline(always)]
    fn infix(
        &mut self,
        symbol: &str,
        own: Binding,
        [left, right]: [Value; 2],
        is_signed: bool,
        binding: Binding,
    ) {
        let [left_binding, right_binding] = match own {
            Binding::Sum => [own, Binding::Product],
            Binding::Product => [own, Binding::Prefix],
            Binding::Logic => [Binding::Comparison; 2],
            Binding::Comparison => [Binding::Sum; 2],
            _ => [Binding::Prefix; 2],
        };
        // One side has to stay a vector, and for a shift that is the left one.
        let shrinks_left = own != Binding::Bits && !self.is_splat(right);
        self.parenthesized(own, binding, |p| {
            put!(p, signed_if(is_signed, left).at(left_binding).shrinking_if(shrinks_left), symbol);
            put!(p, signed_if(is_signed, right).at(right_binding).shrinking());
        });
    }

    /// Writes a form with its operands.
    pub(crate) fn apply(
        &mut self,
        form: Form,
        result: Typed,
        operands: &[Value],
        is_signed: bool,
        binding: Binding,
    ) {
        let first = signed_if(is_signed, operands[0]);
        match form {
            Form::Infix(symbol, own) => {
                self.infix(symbol, own, [operands[0], operands[1]], is_signed, binding)
            }
            Form::Unary(symbol) => {
                self.parenthesized(Binding::Prefix, binding, |p| put!(p, symbol, first.tight()))
            }
            _ => {
                let source = Typed::new(self.plan[first.value.index()].ty, is_signed);
                let takes_scalar_bound = matches!(form, Form::Call("min" | "max"));
                self.call(form, result, source, operands.len(), |p| {
                    put!(p, first);
                    for &other in &operands[1..] {
                        put!(p, ", ", signed_if(is_signed, other).shrinking_if(takes_scalar_bound));
                    }
                });
            }
        }
    }

    /// Whether `<` and `>=` do an unsigned comparison. Without integer types they do so only for a
    /// loop's counter, which is taken not to be negative.
    pub(crate) fn has_operator_for_unsigned(&self, test: &Inst) -> bool {
        self.abilities.has_integers || self.plan[test.as_binary().left.index()].is_counter
    }

    /// The opposite of a condition.
    pub(crate) fn negation(&mut self, condition: Value, binding: Binding) {
        let inst = &self.function[condition];
        // `<` and `>=` on floats are not opposites, because of NaN.
        let opposite = match inst.op {
            _ if !self.is_inline(condition) => None,
            Op::Not => return put!(self, any(inst.as_unary().operand).at(binding)),
            Op::IEq | Op::FEq => Some(" != "),
            Op::INe | Op::FNe => Some(" == "),
            Op::ULt | Op::UGe if !self.has_operator_for_unsigned(inst) => None,
            Op::ULt | Op::SLt => Some(" >= "),
            Op::UGe | Op::SGe => Some(" < "),
            _ => None,
        };
        let result = self.typed(condition);
        match opposite {
            Some(symbol) => {
                let form = Form::Infix(symbol, Binding::Comparison);
                let is_signed = self.sign_for(condition, inst);
                self.apply(form, result, &inst.as_binary().to_list(), is_signed, binding);
            }
            None => self.apply(Form::Unary("!"), result, &[condition], false, binding),
        }
    }
}
