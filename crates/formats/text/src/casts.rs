//! The same bits as another type.

use crate::operations::Form;
use crate::pieces::{Typed, put};
use crate::{Language, Printer};
use dxshift_ir::{Scalar, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Regrouping {
    /// Each lane becomes two of half the width.
    Split,
    /// Each two lanes become one.
    Join,
}

/// The type in which lanes are split and joined. Doubles have functions of their own for that.
fn as_bits(ty: Typed) -> Typed {
    match ty.scalar() {
        Scalar::F64 => ty,
        scalar => Typed::unsigned(ty.ty.with_scalar(scalar.as_integer())),
    }
}

impl<L: Language> Printer<'_, L> {
    /// Writes something of type `from` as the same bits of type `to`, which has as many lanes.
    #[inline(always)]
    pub(crate) fn reinterpret(&mut self, from: Typed, to: Typed, write: impl FnOnce(&mut Self)) {
        let is_cast = from.scalar() != to.scalar()
            || from.is_signed != to.is_signed && to.scalar().is_integer();
        if is_cast {
            self.begin_cast(from, to);
        }
        write(self);
        if is_cast {
            put!(self, ")");
        }
    }

    #[inline(never)]
    fn begin_cast(&mut self, from: Typed, to: Typed) {
        if from.scalar() == to.scalar() {
            put!(self, to);
        } else {
            L::bitcast_name(self, from, to);
        }
        put!(self, "(");
    }

    #[inline(never)]
    pub(crate) fn bitcast(&mut self, source: Value, to: Typed) {
        let from = self.typed(source);
        if from.lanes() == to.lanes() {
            self.reinterpret(from, to, |p| put!(p, source));
        } else if 2 * from.lanes() == to.lanes() {
            self.regroup(source, to, Regrouping::Split);
        } else if from.lanes() == 2 * to.lanes() {
            self.regroup(source, to, Regrouping::Join);
        } else {
            self.lack(format_args!("a cast of {} to {}", from.ty, to.ty));
        }
    }

    /// The function between one scalar and its two unsigned halves.
    fn halves_form(&self, whole: Scalar, regrouping: Regrouping) -> Form {
        use Form::Helper;
        use Regrouping::*;
        match (whole, regrouping) {
            (Scalar::F64, Split) => self.spelling.split_double,
            (Scalar::F64, Join) => self.spelling.join_double,
            (Scalar::I64, Split) => Helper("split_bits", "return $T(a, a >> 32);"),
            (Scalar::I64, Join) => Helper("join_bits", "return $T(a.x) | ($T(a.y) << 32);"),
            (_, Split) => Helper("split_bits", "return $T(a, a >> 16);"),
            (_, Join) => Helper("join_bits", "return $T(a.x) | ($T(a.y) << 16);"),
        }
    }

    fn regroup(&mut self, source: Value, result: Typed, regrouping: Regrouping) {
        let own = self.typed(source);
        let from = as_bits(own);
        let to = as_bits(result);
        let whole = if regrouping == Regrouping::Split { from } else { to };
        let mut form = self.halves_form(whole.scalar(), regrouping);
        if whole.lanes() == 2
            && let Form::Call(name) | Form::Helper(name, _) = form
        {
            // The call is thrown away. It only defines the function for one lane.
            let length = self.out.len();
            let half_to = to.with_lanes(to.lanes() / 2);
            let half_from = from.with_lanes(from.lanes() / 2);
            self.call(form, half_to, half_from, 1, |_| {});
            self.out.truncate(length);

            let (pair, low, high) = match regrouping {
                Regrouping::Split => ("split_pair", ".x", ".y"),
                Regrouping::Join => ("join_pair", ".xy", ".zw"),
            };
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
