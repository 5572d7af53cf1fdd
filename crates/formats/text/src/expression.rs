//! Expressions: operands, their lanes and their parentheses.

use crate::pieces::{Also, Binding, Operand, Typed, Variable, any, put, signed_if, uint};
use crate::{Language, Printer};
use dxshift_ir::view::Select;
use dxshift_ir::{Inst, Lane, Op, Shape, Type, Value};
use smallvec::SmallVec;

/// Neighbouring lanes of a vector that one expression gives.
#[derive(Clone, Copy)]
struct Run<'a> {
    lanes: &'a [Lane],
    /// Whether they are read straight from a constant buffer.
    is_row: bool,
}

impl<L: Language> Printer<'_, L> {
    pub(crate) fn operand(&mut self, operand: Operand) {
        let Operand { value, binding, .. } = operand;
        let inst = &self.function[value];
        let own = self.typed(value);
        let wanted = Typed::new(own.ty, operand.is_signed.unwrap_or(own.is_signed));
        // These are written with the wanted sign at once.
        if self.is_inline(value) && matches!(inst.op, Op::Const | Op::Compose | Op::LoadRow) {
            let shrinks = operand.may_shrink && self.is_splat(value);
            let ty = if shrinks { wanted.with_lanes(1) } else { wanted };
            return self.first_lanes(value, ty, binding);
        }
        if wanted != own && own.scalar().is_integer() && self.abilities.has_integers {
            self.reinterpret(own, wanted, |p| p.name_or_expression(value, Binding::Choice));
        } else {
            self.name_or_expression(value, binding);
        }
    }

    #[inline]
    fn name_or_expression(&mut self, value: Value, binding: Binding) {
        if self.is_inline(value) {
            self.expression(value, binding);
        } else {
            put!(self, Variable(value));
        }
    }

    /// Whether it is written in place, and is one lane several times.
    pub(crate) fn is_splat(&self, value: Value) -> bool {
        let inst = &self.function[value];
        self.is_inline(value)
            && inst.op == Op::Compose
            && (1..inst.ty.lanes()).all(|at| inst.composed(at) == inst.composed(0))
    }

    /// As many lanes as `ty` has of a constant, a `Compose` or a row.
    fn first_lanes(&mut self, value: Value, ty: Typed, binding: Binding) {
        let function = self.function;
        let lanes = &[0, 1, 2, 3].map(|index| function.lane(value, index))[..ty.lanes()];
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
        let runs: SmallVec<[Run; 4]> =
            lanes.chunk_by(joins).map(|lanes| Run { lanes, is_row: is_row(&lanes[0]) }).collect();
        if let [only] = runs[..] {
            return self.run(only, ty, binding);
        }
        put!(self, ty, "(");
        self.list(runs, |p, run| p.run(run, ty, Binding::Choice));
        put!(self, ")");
    }

    /// A part of a vector of the type `whole`.
    fn run(&mut self, run: Run, whole: Typed, binding: Binding) {
        if run.is_row {
            self.row_lanes(run.lanes, whole.with_lanes(run.lanes.len()));
        } else {
            self.value_lanes(run.lanes, whole.is_signed, binding);
        }
    }

    /// Lanes of one value.
    fn value_lanes(&mut self, lanes: &[Lane], is_signed: bool, binding: Binding) {
        let source = lanes[0].value();
        let own = self.typed(source);
        let taken = own.with_lanes(lanes.len());
        let wanted =
            if self.abilities.has_integers { Typed::new(taken.ty, is_signed) } else { taken };
        let inst = &self.function[source];
        let indices = lanes.iter().map(|lane| lane.index());
        if inst.op == Op::LoadBuffer && L::is_split(self, inst) {
            L::split_lanes(self, lanes, wanted);
        } else if indices.clone().eq(0..own.lanes()) {
            put!(self, signed_if(is_signed, source).at(binding));
        } else if own.lanes() == 1 && !self.abilities.swizzles_scalars {
            put!(self, wanted, "(", source, ")");
        } else {
            self.reinterpret(taken, wanted, |p| {
                put!(p, any(source).tight());
                p.select_lanes(indices, own.lanes());
            });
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

    /// Writes something that binds like `own` in a place that demands `needed`.
    pub(crate) fn parenthesized(
        &mut self,
        own: Binding,
        needed: Binding,
        write: impl FnOnce(&mut Self),
    ) {
        let is_wrapped = own < needed || own == Binding::Bits && needed > Binding::Choice;
        if is_wrapped {
            put!(self, "(");
        }
        write(self);
        if is_wrapped {
            put!(self, ")");
        }
    }

    /// What an instruction computes.
    pub(crate) fn expression(&mut self, value: Value, binding: Binding) {
        let inst = &self.function[value];
        if L::idiom(self, value, inst, binding) {
            return;
        }
        match inst.op {
            Op::Compose | Op::LoadRow => self.first_lanes(value, self.typed(value), binding),
            Op::Select => self.select(value, inst.as_select(), binding),
            Op::Bitcast => self.bitcast(inst.as_unary().operand, self.typed(value)),
            Op::Handle => self.handle(inst),
            Op::Load => self.element(inst),
            Op::SpecConstant => self.specialized(inst),
            Op::Not if inst.ty == Type::BOOL => self.negation(inst.as_unary().operand, binding),
            Op::FMad | Op::IMad | Op::LegacyMad if self.is_spelled_out(inst) => {
                self.parenthesized(Binding::Sum, binding, |p| p.product_and_sum(value, inst))
            }
            op if matches!(op.shape(), Shape::Resource | Shape::Other) => {
                L::access(self, value, inst)
            }
            _ => self.arithmetic(value, inst, binding),
        }
    }

    fn select(&mut self, value: Value, select: Select, binding: Binding) {
        let Select { condition, if_true, if_false } = select;
        let is_signed = self.typed(value).is_signed;
        // If the condition shrinks to a scalar, only the arms tell the number of lanes.
        let arms_may_shrink = !self.is_splat(condition);
        let arm = |arm| signed_if(is_signed, arm).at(Binding::Logic).shrinking_if(arms_may_shrink);
        self.parenthesized(Binding::Choice, binding, |p| {
            put!(p, any(condition).at(Binding::Logic).shrinking());
            put!(p, " ? ", arm(if_true), " : ", arm(if_false));
        });
    }

    /// The arguments of an operation on a wave or quad: its value, then its lane or partition.
    pub(crate) fn wave_arguments(&mut self, value: Value, inst: &Inst) {
        put!(self, "(");
        if let [offered, rest @ ..] = self.function.operands(inst) {
            put!(self, signed_if(self.typed(value).is_signed, *offered));
            for &other in rest {
                put!(self, Also(uint(other)));
            }
        }
        put!(self, ")");
    }
}
