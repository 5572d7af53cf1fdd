//! Expressions.

use crate::glsl::Feature;
use crate::operations::{self, Form};
use crate::pieces::{Binding, Operand, Typed, Variable, any, put, signed_if, swizzle, uint};
use crate::plan::operand_sign;
use crate::{Language, Printer};
use dxshift_ir::{Flags, Inst, Lane, Op, Scalar, Shape, Type, Value};
use smallvec::SmallVec;

impl<L: Language> Printer<'_, L> {
    pub(crate) fn operand(&mut self, operand: Operand) {
        let Operand { value, binding, .. } = operand;
        let (inst, own) = (&self.function[value], self.typed(value));
        let wanted = Typed(own.0, operand.is_signed.unwrap_or(own.1));
        if self.is_inline(value) && matches!(inst.op, Op::Const | Op::Compose | Op::LoadRow) {
            let count =
                if operand.may_shrink && self.is_splat(value) { 1 } else { inst.ty.lanes() };
            return self.lanes(value, wanted.lanes(count), binding);
        }
        let is_converted = wanted != own && own.0.scalar().is_integer() && !self.is_legacy();
        self.reinterpret(own, if is_converted { wanted } else { own }, |p| {
            match p.is_inline(value) {
                true => p.expression(value, if is_converted { Binding::Choice } else { binding }),
                false => put!(p, Variable(value)),
            }
        });
    }

    /// Whether it is written in place, and is one lane several times.
    fn is_splat(&self, value: Value) -> bool {
        let inst = &self.function[value];
        self.is_inline(value)
            && inst.op == Op::Compose
            && (1..inst.ty.lanes()).all(|at| inst.composed(at) == inst.composed(0))
    }

    /// The first lanes of a constant, a `Compose` or a row.
    fn lanes(&mut self, value: Value, ty: Typed, binding: Binding) {
        let (function, count) = (self.function, ty.0.lanes());
        let lanes = &[0, 1, 2, 3].map(|index| function.lane(value, index))[..count];
        if function[value].is_constant() {
            let bits: SmallVec<[u64; 4]> =
                lanes.iter().map(|lane| function[lane.value()].bits()).collect();
            return self.literals(ty, &bits, binding);
        }
        let is_row = |lane: &Lane| {
            function[lane.value()].op == Op::LoadRow
                && (self.is_inline(lane.value()) || lane.value() == value)
        };
        let joins = |a: &Lane, b: &Lane| {
            a.value() == b.value()
                && !function[a.value()].is_constant()
                && (!is_row(a) || self.share_member(*a, *b))
        };
        let runs: SmallVec<[(&[Lane], bool); 4]> =
            lanes.chunk_by(joins).map(|run| (run, is_row(&run[0]))).collect();
        let write = |p: &mut Self, (run, is_row): (&[Lane], bool), binding| match is_row {
            true => p.row_lanes(run, ty.lanes(run.len())),
            false => p.run(run, ty.1, binding),
        };
        if let [only] = runs[..] {
            return write(self, only, binding);
        }
        put!(self, ty, "(");
        self.list(runs, |p, run| write(p, run, Binding::Choice));
        put!(self, ")");
    }

    /// Lanes of one value.
    fn run(&mut self, lanes: &[Lane], is_signed: bool, binding: Binding) {
        let source = lanes[0].value();
        let (own, count) = (self.typed(source), lanes.len());
        let wanted =
            Typed(own.lanes(count).0, is_signed && !self.is_legacy() || own.1 && self.is_legacy());
        if self.function[source].op == Op::LoadBuffer && L::is_split(self, &self.function[source]) {
            return L::split_lanes(self, lanes, wanted);
        }
        match own.0.lanes() {
            1 if count == 1 => put!(self, signed_if(is_signed, source).at(binding)),
            1 if L::IS_GLSL => put!(self, wanted, "(", source, ")"),
            all if lanes.iter().map(|lane| lane.index()).eq(0..all) => {
                put!(self, signed_if(is_signed, source).at(binding))
            }
            all => self.reinterpret(own.lanes(count), wanted, |p| {
                put!(p, any(source).tight());
                p.select_lanes(lanes.iter().map(|lane| lane.index()), all);
            }),
        }
    }

    /// A swizzle, unless it would take all `count` lanes in order.
    pub(crate) fn select_lanes(
        &mut self,
        lanes: impl Iterator<Item = usize> + Clone,
        count: usize,
    ) {
        if !lanes.clone().eq(0..count) {
            self.out.push('.');
            self.out.extend(lanes.map(|lane| ['x', 'y', 'z', 'w'][lane & 3]));
        }
    }

    fn parenthesized(&mut self, own: Binding, needed: Binding, write: impl FnOnce(&mut Self)) {
        let is_wrapped = own < needed || own == Binding::Bits && needed > Binding::Choice;
        put!(self, if is_wrapped { "(" } else { "" });
        write(self);
        put!(self, if is_wrapped { ")" } else { "" });
    }

    /// What an instruction computes.
    pub(crate) fn expression(&mut self, value: Value, binding: Binding) {
        let inst = &self.function[value];
        let [a, b, c, _] = inst.args;
        match inst.op {
            Op::Compose | Op::LoadRow => self.lanes(value, self.typed(value), binding),
            Op::Select => self.select(value, inst, binding),
            Op::Bitcast => self.bitcast(a, self.typed(value)),
            Op::Handle => self.handle(inst),
            Op::Load => self.element(inst),
            Op::SpecConstant => self.specialized(inst),
            Op::Exp2 if let Some([base, power]) = self.as_power(inst) => {
                put!(self, "pow(", base, ", ", Operand { may_shrink: true, ..any(power) }, ")")
            }
            Op::Not if inst.ty == Type::BOOL => self.negation(a, binding),
            Op::FMad | Op::IMad | Op::LegacyMad if self.is_spelled_out(inst) => {
                self.parenthesized(Binding::Sum, binding, |p| {
                    let (is_signed, product) =
                        (p.typed(value).1, Form::Infix(" * ", Binding::Product));
                    p.apply(product, p.typed(value), &[a, b], is_signed, Binding::Sum);
                    if let Some(bits) = p
                        .function
                        .splat_bits(c)
                        .filter(|bits| inst.ty.scalar() == Scalar::F32 && bits >> 31 == 1)
                    {
                        put!(p, " - ");
                        return p.literal(p.typed(value), bits ^ 1 << 31, Binding::Product);
                    }
                    let (symbol, term) = p.signed_term(c);
                    put!(
                        p,
                        symbol,
                        Operand {
                            may_shrink: true,
                            ..signed_if(is_signed, term).at(Binding::Product)
                        }
                    );
                })
            }
            op if matches!(op.shape(), Shape::Resource | Shape::Other) => {
                if !self.wave(value, inst) {
                    L::access(self, value, inst);
                }
            }
            _ => self.arithmetic(value, inst, binding),
        }
    }

    /// The base and the power of `exp2(log2(base) * power)`, which is what HLSL makes of `pow`
    /// unless the power is a whole number.
    fn as_power(&self, inst: &Inst) -> Option<[Value; 2]> {
        let inner = |value: Value, op| {
            Some(self.function[value].args)
                .filter(|_| self.function[value].op == op && self.is_inline(value))
        };
        let [a, b, ..] = inner(inst.args[0], Op::FMul)
            .filter(|_| !L::IS_GLSL && inst.ty.scalar() == Scalar::F32)?;
        let ([base, ..], power) =
            inner(a, Op::Log2).map(|it| (it, b)).or_else(|| Some((inner(b, Op::Log2)?, a)))?;
        let is_fraction = self
            .function
            .splat_bits(power)
            .is_some_and(|bits| (2.0 * f32::from_bits(bits as u32)).fract() != 0.0);
        (is_fraction && !self.function[base].is_constant()).then_some([base, power])
    }

    fn is_spelled_out(&self, inst: &Inst) -> bool {
        if inst.op == Op::LegacyMad {
            self.is_legacy()
        } else {
            L::IS_GLSL || !inst.flags().contains(Flags::PRECISE)
        }
    }

    /// What adding a float comes to: ` + x`, or ` - x` if it is a negation.
    fn signed_term(&self, term: Value) -> (&'static str, Value) {
        let inst = &self.function[term];
        if inst.op == Op::FNeg && self.is_inline(term) {
            (" - ", inst.args[0])
        } else {
            (" + ", term)
        }
    }

    /// How the operands of an instruction are to be signed.
    fn sign_for(&self, value: Value, inst: &Inst) -> bool {
        let variable =
            if self.function[inst.args[0]].is_constant() { inst.args[1] } else { inst.args[0] };
        operand_sign(inst).unwrap_or(
            self.typed(if inst.op.shape() == Shape::IntegerTest { variable } else { value }).1,
        )
    }

    fn arithmetic(&mut self, value: Value, inst: &Inst, binding: Binding) {
        let ([a, b, ..], result, is_signed) =
            (inst.args, self.typed(value), self.sign_for(value, inst));
        let op = match inst.op {
            // These are Direct3D 9's own products.
            Op::LegacyMul if self.is_legacy() => Op::FMul,
            Op::LegacyDot if self.is_legacy() => Op::Dot,
            // There `round` takes a tie upwards.
            Op::RoundEven if self.is_legacy() => {
                let body = "$T r = floor(a + 0.5);\n    return r - (r - a == 0.5 ? 2.0 * frac(0.5 * r) : 0.0);";
                return self.apply(Form::Helper("round_even", body), result, &[a], false, binding);
            }
            Op::UMin if self.is_legacy() => return put!(self, "clamp(", a, ", 0, ", b, ")"),
            Op::ULt | Op::UGe if self.is_legacy() && !self.plan[a.index()].is_counter => {
                let test = Form::Helper("is_below", "return a >= 0 && a < b;");
                put!(self, if inst.op == Op::UGe { "!" } else { "" });
                return self.apply(test, result, &[a, b], true, binding);
            }
            op => op,
        };
        let Some(form) = operations::form(op, self.function[a].ty, L::IS_GLSL) else {
            return self.lack(format_args!("{} of {}", op.name(), self.function[a].ty));
        };
        operations::feature(op).into_iter().for_each(|feature| L::need(self, feature));
        let (is_constant, difference) =
            (self.function[a].is_constant(), Form::Infix(" - ", Binding::Sum));
        let scalar = inst.ty.scalar();
        let decrement = self.function.splat_bits(b).and_then(|bits| match op {
            Op::IAdd if scalar == Scalar::I32 && bits >> 16 == 0xffff => Some((1 << 32) - bits),
            Op::FAdd if scalar == Scalar::F32 && bits >> 31 == 1 => Some(bits ^ 1 << 31),
            _ => None,
        });
        match (op, form, self.signed_term(a), self.signed_term(b)) {
            (Op::FAdd, _, _, (" - ", b)) => self.apply(difference, result, &[a, b], false, binding),
            (Op::FAdd, _, (" - ", a), _) => self.apply(difference, result, &[b, a], false, binding),
            (_, Form::Infix(" < ", own), ..) if is_constant => {
                self.apply(Form::Infix(" > ", own), result, &[b, a], is_signed, binding)
            }
            (_, Form::Infix(" >= ", own), ..) if is_constant => {
                self.apply(Form::Infix(" <= ", own), result, &[b, a], is_signed, binding)
            }
            _ => match decrement {
                Some(bits) => self.parenthesized(Binding::Sum, binding, |p| {
                    put!(p, signed_if(is_signed, a).at(Binding::Sum), " - ");
                    p.literal(result, bits, Binding::Product);
                }),
                None => self.apply(form, result, self.function.operands(inst), is_signed, binding),
            },
        }
    }

    fn apply(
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
                let shrinks_left = own != Binding::Bits && !p.is_splat(operands[1]);
                put!(p, Operand { may_shrink: shrinks_left, ..operand(0).at(left) }, symbol);
                put!(p, Operand { may_shrink: true, ..operand(1).at(right) });
            }),
            Form::Unary(symbol) => self
                .parenthesized(Binding::Prefix, binding, |p| put!(p, symbol, operand(0).tight())),
            _ => {
                let source = Typed(self.function[operands[0]].ty, is_signed);
                let shrinks = matches!(form, Form::Call("min" | "max"));
                self.call(form, result, source, operands.len(), |p| {
                    p.list(0..operands.len(), |p, at| {
                        put!(p, Operand { may_shrink: shrinks && at == 1, ..operand(at) })
                    });
                });
            }
        }
    }

    /// Calls a function whose `count` parameters have the type `source`.
    pub(crate) fn call(
        &mut self,
        form: Form,
        result: Typed,
        source: Typed,
        count: usize,
        arguments: impl FnOnce(&mut Self),
    ) {
        let mut closing = ")";
        match form {
            // A search that finds nothing gives 32 set bits, which must be extended.
            Form::Converted(name) if result.0.scalar() != Scalar::I32 => {
                put!(self, result, "(", Typed(result.0.with_scalar(Scalar::I32), true), "(", name);
                closing = ")))";
            }
            Form::Converted(name) => {
                put!(self, result, "(", name);
                closing = "))";
            }
            Form::Helper(name, body) => {
                self.define(name, result, source, count, |p| p.expand(body, result, source));
                put!(self, name);
            }
            Form::EachLane(name, body) => {
                self.define(name, result.lanes(1), source.lanes(1), count, |p| {
                    p.expand(body, result.lanes(1), source.lanes(1))
                });
                self.define(name, result, source, count, |p| {
                    put!(p, "return ", result, "(");
                    p.list(0..result.0.lanes(), |p, lane| {
                        put!(p, name, "(");
                        p.list(&["a", "b", "c"][..count], |p, parameter| {
                            put!(p, *parameter, swizzle(lane, 1, 4))
                        });
                        put!(p, ")");
                    });
                    put!(p, ");");
                });
                put!(self, name);
            }
            Form::Call(name) => put!(self, name),
            _ => put!(self, result),
        }
        put!(self, "(");
        arguments(self);
        put!(self, closing);
    }

    fn define(
        &mut self,
        name: &'static str,
        result: Typed,
        source: Typed,
        count: usize,
        body: impl FnOnce(&mut Self),
    ) {
        if self.helpers.insert((name, [result.0, source.0])) {
            self.declare(|p| {
                put!(p, "\n", result, " ", name, "(");
                p.list(&[" a", " b", " c"][..count], |p, parameter| put!(p, source, *parameter));
                put!(p, ") {\n    ");
                body(p);
                put!(p, "\n}\n");
            });
        }
    }

    fn expand(&mut self, body: &str, result: Typed, source: Typed) {
        let mut parts = body.split('$');
        put!(self, parts.next().unwrap_or_default());
        for (letter, rest) in parts.map(|part| part.split_at(1)) {
            let unsigned = Typed(result.0.with_scalar(Scalar::I32), false);
            put!(
                self,
                [("T", result), ("A", source)]
                    .iter()
                    .find(|it| it.0 == letter)
                    .map_or(unsigned, |it| it.1),
                rest
            );
        }
    }

    /// The opposite of a condition.
    pub(crate) fn negation(&mut self, condition: Value, binding: Binding) {
        let inst = &self.function[condition];
        let symbol = match inst.op {
            _ if !self.is_inline(condition) => None,
            Op::Not => return put!(self, any(inst.args[0]).at(binding)),
            Op::IEq | Op::FEq => Some(" != "),
            Op::INe | Op::FNe => Some(" == "),
            Op::ULt | Op::UGe
                if self.is_legacy() && !self.plan[inst.args[0].index()].is_counter =>
            {
                None
            }
            Op::ULt | Op::SLt => Some(" >= "),
            Op::UGe | Op::SGe => Some(" < "),
            _ => None,
        };
        let (form, operands) = match symbol {
            Some(symbol) => (Form::Infix(symbol, Binding::Comparison), &inst.args[..2]),
            None => (Form::Unary("!"), &[condition][..]),
        };
        self.apply(
            form,
            self.typed(condition),
            operands,
            symbol.is_some() && self.sign_for(condition, inst),
            binding,
        );
    }

    fn select(&mut self, value: Value, inst: &Inst, binding: Binding) {
        let ([condition, a, b, _], ty) = (inst.args, self.typed(value));
        let [a, b] = [a, b].map(|operand| signed_if(ty.1, operand));
        if L::IS_GLSL && ty.0.lanes() > 1 && !self.is_splat(condition) {
            if !ty.0.scalar().is_float() {
                L::need(self, Feature::IntegerMix);
            }
            return put!(self, "mix(", b, ", ", a, ", ", condition, ")");
        }
        self.parenthesized(Binding::Choice, binding, |p| {
            put!(p, Operand { may_shrink: true, ..any(condition).at(Binding::Logic) });
            let [a, b] = [a, b].map(|arm| Operand {
                may_shrink: !p.is_splat(condition),
                ..arm.at(Binding::Logic)
            });
            put!(p, " ? ", a, " : ", b);
        });
    }

    fn bitcast(&mut self, source: Value, to: Typed) {
        let from = self.typed(source);
        if from.0.lanes() == to.0.lanes() && (L::IS_GLSL || to.0.scalar().bits() < 64) {
            return self.reinterpret(from, to, |p| put!(p, source));
        }
        let (narrow, wide) = if from.0.lanes() > to.0.lanes() { (from, to) } else { (to, from) };
        let form = match (from.0.lanes(), to.0.lanes()) {
            (a, b) if a == b && to.0.scalar().is_float() => {
                Form::EachLane("from_bits", "return asdouble(uint(a), uint(a >> 32));")
            }
            (a, b) if a == b => Form::EachLane(
                "to_bits",
                "uint2 r;\n    asuint(a, r.x, r.y);\n    return r.x | ($T(r.y) << 32);",
            ),
            (a, b) if a == 2 * b || b == 2 * a => return self.regroup(source, narrow, wide, a < b),
            _ => return self.lack(format_args!("a cast of {} to {}", from.0, to.0)),
        };
        self.call(form, to, Typed(from.0, false), 1, |p| put!(p, uint(source)));
    }

    /// Splits each lane of the wide type in two, or joins them.
    fn regroup(&mut self, source: Value, narrow: Typed, wide: Typed, splits: bool) {
        let unsigned = |ty: Typed| Typed(ty.0.with_scalar(ty.0.scalar().as_integer()), false);
        let (halves, whole) =
            (unsigned(narrow), if wide.0.scalar() == Scalar::F64 { wide } else { unsigned(wide) });
        let (from, to, own, result) =
            if splits { (whole, halves, wide, narrow) } else { (halves, whole, narrow, wide) };
        let mut form = operations::halves(whole.0.scalar(), splits, L::IS_GLSL);
        if let (2, Form::Call(name) | Form::Helper(name, _)) = (wide.0.lanes(), form) {
            // Only for the definition of the form for one lane.
            let length = self.out.len();
            self.call(form, to.lanes(to.0.lanes() / 2), from.lanes(from.0.lanes() / 2), 1, |_| {});
            self.out.truncate(length);
            let (pair, [low, high]) =
                if splits { ("split_pair", [".x", ".y"]) } else { ("join_pair", [".xy", ".zw"]) };
            self.define(pair, to, from, 1, |p| {
                put!(p, "return ", to, "(", name, "(a", low, "), ", name, "(a", high, "));")
            });
            form = Form::Call(pair);
        }
        self.reinterpret(to, result, |p| {
            p.call(form, to, from, 1, |p| p.reinterpret(own, from, |p| put!(p, source)))
        });
    }
}
