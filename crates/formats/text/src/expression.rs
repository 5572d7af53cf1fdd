//! Expressions: operands, their lanes and their parentheses.

use crate::pieces::{Also, Binding, Operand, Swizzle, Typed, any, put, signed_if, uint};
use crate::plan::Placement;
use crate::{Language, Printer};
use dxshift_ir::view::Select;
use dxshift_ir::{Inst, Lane, Op, Shape, Type, Value};

/// Whether a `Compose` is one lane several times.
#[inline]
fn has_equal_lanes(compose: &Inst) -> bool {
    (1..compose.ty.lanes()).all(|at| compose.composed(at) == compose.composed(0))
}

impl<L: Language> Printer<'_, L> {
    /// This only chooses, and what it calls is kept out of it, so that a choice costs little.
    pub(crate) fn operand(&mut self, operand: Operand) {
        let Operand { value, binding, .. } = operand;
        let entry = &self.plan[value.index()];
        let is_variable = entry.placement == Placement::Statement;
        let wanted = Typed::new(entry.ty, operand.is_signed.unwrap_or(entry.is_signed));
        if !is_variable && matches!(entry.op, Op::Const | Op::Compose | Op::LoadRow) {
            // These are written with the wanted sign at once.
            self.lanes_of(value, wanted, binding, operand.may_shrink);
        } else if wanted.is_signed != entry.is_signed && entry.ty.scalar().is_integer() {
            self.with_other_sign(value, wanted, binding);
        } else {
            self.name_or_expression(value, binding);
        }
    }

    #[inline(never)]
    fn with_other_sign(&mut self, value: Value, wanted: Typed, binding: Binding) {
        if self.abilities.has_integers {
            let own = self.typed(value);
            self.reinterpret(own, wanted, |p| p.name_or_expression(value, Binding::Choice));
        } else {
            self.name_or_expression(value, binding);
        }
    }

    #[inline(always)]
    fn name_or_expression(&mut self, value: Value, binding: Binding) {
        if self.is_inline(value) {
            self.expression(value, binding);
        } else {
            self.variable(value);
        }
    }

    /// Whether it is written in place, and is one lane several times.
    #[inline]
    pub(crate) fn is_splat(&self, value: Value) -> bool {
        let entry = &self.plan[value.index()];
        entry.op == Op::Compose
            && entry.placement != Placement::Statement
            && has_equal_lanes(&self.function[value])
    }

    /// A constant, a `Compose` or a row, as the type `ty`.
    #[inline(never)]
    fn lanes_of(&mut self, value: Value, ty: Typed, binding: Binding, may_shrink: bool) {
        let inst = &self.function[value];
        if inst.op == Op::Const {
            return self.literal(ty, inst.bits(), binding);
        }
        if inst.op == Op::LoadRow {
            let lanes = [0, 1, 2, 3].map(|index| Lane::new(value, index));
            return self.whole_row(&lanes[..ty.lanes()], ty);
        }
        let ty = if may_shrink && has_equal_lanes(inst) { ty.with_lanes(1) } else { ty };
        let lanes = [inst.composed(0), inst.composed(1), inst.composed(2), inst.composed(3)];
        let lanes = &lanes[..ty.lanes()];
        if inst.is_constant() {
            let mut bits = [0; 4];
            for (bits, lane) in bits.iter_mut().zip(lanes) {
                *bits = self.function[lane.value()].bits();
            }
            self.literals(ty, &bits[..lanes.len()], binding);
        } else if self.run_length(lanes) == lanes.len() {
            self.run(lanes, ty, binding);
        } else {
            self.constructor(lanes, ty, Self::run_length, |p, run| p.run(run, ty, Binding::Choice));
        }
    }

    /// All lanes of a row, which may lie in several members.
    #[inline(never)]
    fn whole_row(&mut self, lanes: &[Lane], ty: Typed) {
        if self.lanes_in_member(lanes) == lanes.len() {
            return self.row_lanes(lanes, ty);
        }
        let write_run = |p: &mut Self, run: &[Lane]| p.row_lanes(run, ty.with_lanes(run.len()));
        self.constructor(lanes, ty, Self::lanes_in_member, write_run);
    }

    /// A vector with one argument for each run of its lanes.
    #[inline(never)]
    fn constructor(
        &mut self,
        mut lanes: &[Lane],
        ty: Typed,
        run_length: impl Fn(&Self, &[Lane]) -> usize,
        write_run: impl Fn(&mut Self, &[Lane]),
    ) {
        put!(self, ty, "(");
        loop {
            let (run, rest) = lanes.split_at(run_length(self, lanes));
            write_run(self, run);
            if rest.is_empty() {
                return put!(self, ")");
            }
            put!(self, ", ");
            lanes = rest;
        }
    }

    /// How many lanes from the first on one expression gives.
    #[inline(always)]
    fn run_length(&self, lanes: &[Lane]) -> usize {
        let source = lanes[0].value();
        let length = 1 + lanes[1..].iter().take_while(|lane| lane.value() == source).count();
        match self.plan[source.index()].op {
            Op::Const => 1,
            Op::LoadRow if length > 1 && self.is_inline(source) => {
                self.lanes_in_member(&lanes[..length])
            }
            _ => length,
        }
    }

    /// Lanes of one value, as a part of a vector of the type `whole`.
    #[inline(never)]
    fn run(&mut self, lanes: &[Lane], whole: Typed, binding: Binding) {
        let source = lanes[0].value();
        let own = self.typed(source);
        let wanted = whole.with_lanes(lanes.len());
        match self.plan[source.index()].op {
            Op::Const => self.literal(wanted, self.function[source].bits(), binding),
            Op::LoadRow if self.is_inline(source) => self.row_lanes(lanes, wanted),
            Op::LoadBuffer if L::is_split(self, &self.function[source]) => {
                L::split_lanes(self, lanes, wanted)
            }
            _ => self.swizzled(source, own, Swizzle::of(lanes, 0), wanted, binding),
        }
    }

    #[inline(always)]
    fn swizzled(
        &mut self,
        source: Value,
        own: Typed,
        swizzle: Swizzle,
        wanted: Typed,
        binding: Binding,
    ) {
        if swizzle.takes_all(own.lanes()) {
            return put!(self, signed_if(wanted.is_signed, source).at(binding));
        }
        if own.lanes() == 1 && !self.abilities.swizzles_scalars {
            return put!(self, wanted, "(", source, ")");
        }
        let held =
            if self.abilities.has_integers { own.with_lanes(wanted.lanes()) } else { wanted };
        self.reinterpret(held, wanted, |p| {
            p.name_or_expression(source, Binding::Postfix);
            put!(p, swizzle);
        });
    }

    /// A swizzle, unless it would take all `count` lanes in order.
    #[inline]
    pub(crate) fn select_lanes(&mut self, swizzle: Swizzle, count: usize) {
        if !swizzle.takes_all(count) {
            put!(self, swizzle);
        }
    }

    /// Writes something that binds like `own` in a place that demands `needed`.
    #[inline(always)]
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
    #[inline(never)]
    pub(crate) fn expression(&mut self, value: Value, binding: Binding) {
        let inst = &self.function[value];
        if L::idiom(self, value, inst, binding) {
            return;
        }
        match inst.op {
            Op::Compose | Op::LoadRow => self.lanes_of(value, self.typed(value), binding, false),
            Op::Select => self.select(value, inst.as_select(), binding),
            Op::Bitcast => self.bitcast(inst.as_unary().operand, self.typed(value)),
            Op::Handle => self.handle(inst),
            Op::Load => self.element(inst),
            Op::SpecConstant => self.specialized(inst),
            Op::Not if inst.ty == Type::BOOL => self.negation(inst.as_unary().operand, binding),
            Op::FMad | Op::IMad | Op::LegacyMad if self.is_spelled_out(inst) => {
                self.product_and_sum(value, inst, binding)
            }
            op if matches!(op.shape(), Shape::Resource | Shape::Other) => {
                L::access(self, value, inst)
            }
            _ => self.arithmetic(value, inst, binding),
        }
    }

    #[inline(never)]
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
