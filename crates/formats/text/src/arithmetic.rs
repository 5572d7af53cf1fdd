//! Arithmetic and comparisons, in the form that a person would have written.

use crate::operations::Form;
use crate::pieces::{Binding, Typed, any, put, signed_if};
use crate::plan::operand_sign;
use crate::{Language, Printer};
use dxshift_ir::view::Binary;
use dxshift_ir::{Flags, Inst, Op, Scalar, Shape, Value};

const SIGN_BIT: u64 = 1 << 31;
const DIFFERENCE: Form = Form::Infix(" - ", Binding::Sum);
const PRODUCT: Form = Form::Infix(" * ", Binding::Product);

impl<L: Language> Printer<'_, L> {
    /// Whether a multiply-add is written as `a * b + c`.
    pub(crate) fn is_spelled_out(&self, inst: &Inst) -> bool {
        if inst.op == Op::LegacyMad {
            return self.abilities.has_legacy_products;
        }
        !(self.abilities.has_precise_mad && inst.flags().contains(Flags::PRECISE))
    }

    pub(crate) fn product_and_sum(&mut self, value: Value, inst: &Inst) {
        let [left, right, addend, _] = inst.arithmetic_operands();
        let result = self.typed(value);
        self.apply(PRODUCT, result, &[left, right], result.is_signed, Binding::Sum);
        if let Some(magnitude) = self.negative_float(addend) {
            put!(self, " - ");
            return self.literal(result, magnitude, Binding::Product);
        }
        let (symbol, term) = match self.negated(addend) {
            Some(subtrahend) => (" - ", subtrahend),
            None => (" + ", addend),
        };
        put!(self, symbol, signed_if(result.is_signed, term).at(Binding::Product).shrinking());
    }

    /// The `x` of a float that is written in place as `-x`.
    fn negated(&self, term: Value) -> Option<Value> {
        let inst = &self.function[term];
        (inst.op == Op::FNeg && self.is_inline(term)).then(|| inst.as_unary().operand)
    }

    /// The bits of the magnitude of a negative 32-bit float constant.
    fn negative_float(&self, value: Value) -> Option<u64> {
        let bits = self.function.splat_bits(value)?;
        let is_single = self.function[value].ty.scalar() == Scalar::F32;
        (is_single && bits & SIGN_BIT != 0).then_some(bits ^ SIGN_BIT)
    }

    /// The magnitude of a 32-bit integer constant that is just below zero. Others are likely masks.
    fn small_negative_integer(&self, value: Value) -> Option<u64> {
        let bits = self.function.splat_bits(value)?;
        let is_word = self.function[value].ty.scalar() == Scalar::I32;
        (is_word && bits >> 16 == 0xffff).then(|| (1 << 32) - bits)
    }

    /// Whether the operands of an instruction are written as signed.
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

    pub(crate) fn arithmetic(&mut self, value: Value, inst: &Inst, binding: Binding) {
        let [left, right, ..] = inst.arithmetic_operands();
        let result = self.typed(value);
        let is_signed = self.sign_for(value, inst);
        let op = match inst.op {
            Op::LegacyMul if self.abilities.has_legacy_products => Op::FMul,
            Op::LegacyDot if self.abilities.has_legacy_products => Op::Dot,
            op => op,
        };
        let ty = self.function[left].ty;
        let Some(form) = L::form(self, op, ty) else {
            return self.lack(format_args!("{} of {ty}", op.name()));
        };

        // `a + -b` reads better as `a - b`.
        if op == Op::FAdd {
            if let Some(subtrahend) = self.negated(right) {
                return self.apply(DIFFERENCE, result, &[left, subtrahend], false, binding);
            }
            if let Some(subtrahend) = self.negated(left) {
                return self.apply(DIFFERENCE, result, &[right, subtrahend], false, binding);
            }
        }
        let decrement = match op {
            Op::IAdd => self.small_negative_integer(right),
            Op::FAdd => self.negative_float(right),
            _ => None,
        };
        if let Some(bits) = decrement {
            return self.parenthesized(Binding::Sum, binding, |p| {
                put!(p, signed_if(is_signed, left).at(Binding::Sum), " - ");
                p.literal(result, bits, Binding::Product);
            });
        }

        // `1 < a` reads better as `a > 1`.
        let mirrored = match form {
            Form::Infix(" < ", own) => Some(Form::Infix(" > ", own)),
            Form::Infix(" >= ", own) => Some(Form::Infix(" <= ", own)),
            _ => None,
        };
        match mirrored {
            Some(mirrored) if self.function[left].is_constant() => {
                self.apply(mirrored, result, &[right, left], is_signed, binding)
            }
            _ => self.apply(form, result, self.function.operands(inst), is_signed, binding),
        }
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
        let operand = |index: usize| signed_if(is_signed, operands[index]);
        match form {
            Form::Infix(symbol, own) => self.parenthesized(own, binding, |p| {
                let [left, right] = match own {
                    Binding::Sum => [own, Binding::Product],
                    Binding::Product => [own, Binding::Prefix],
                    Binding::Logic => [Binding::Comparison; 2],
                    Binding::Comparison => [Binding::Sum; 2],
                    _ => [Binding::Prefix; 2],
                };
                // One side has to stay a vector, and for a shift that is the left one.
                let shrinks_left = own != Binding::Bits && !p.is_splat(operands[1]);
                put!(p, operand(0).at(left).shrinking_if(shrinks_left), symbol);
                put!(p, operand(1).at(right).shrinking());
            }),
            Form::Unary(symbol) => self
                .parenthesized(Binding::Prefix, binding, |p| put!(p, symbol, operand(0).tight())),
            _ => {
                let source = Typed::new(self.function[operands[0]].ty, is_signed);
                let takes_scalar_bound = matches!(form, Form::Call("min" | "max"));
                self.call(form, result, source, operands.len(), |p| {
                    p.list(0..operands.len(), |p, at| {
                        put!(p, operand(at).shrinking_if(takes_scalar_bound && at == 1))
                    });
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
