//! Constant expressions, which FXC computes in doubles and rounds once.
//!
//! They are lowered as any other, while every float counts as a double. The builder folds each step.

use super::place::{Place, Root};
use super::precision::computes_in_own_type;
use super::{Lower, Parts};
use crate::check::float_to_convert;
use crate::fault::Result;
use crate::tree::{Expression, ExpressionId, Node, VariableId};
use crate::types::Base;
use dxshift_ir::{Lane, eval};

impl Lower<'_> {
    /// Whether an expression is lowered in another width than the one around it.
    #[inline]
    pub(super) fn changes_width(&self, id: ExpressionId) -> bool {
        let Expression { node, ty, is_constant, .. } = self.program[id];
        if !is_constant || ty.numeric().is_none() {
            return false;
        }
        match node {
            Node::Binary(..) | Node::Convert(_) => !self.is_wide,
            Node::Intrinsic(intrinsic, arguments) => {
                let first = self.program.operands(arguments).first();
                let argument = first.map_or(Base::Int, |&first| self.numeric(first).base);
                let is_wide = computes_in_own_type(intrinsic, argument, self.numeric(id).base)
                    && !matches!(intrinsic.name, "mad" | "trunc");
                is_wide != self.is_wide
            }
            _ => false,
        }
    }

    /// Lowers an expression in the other width, and gives its value in the current one.
    pub(super) fn in_other_width(&mut self, id: ExpressionId) -> Result<Parts> {
        self.is_wide = !self.is_wide;
        let parts = self.expression(id);
        self.is_wide = !self.is_wide;
        let base = self.numeric(id).base;
        Ok(self.map_floats(parts?, base, |number| number))
    }

    /// Makes each constant float anew, as a `base` of the current width.
    fn map_floats(&mut self, mut parts: Parts, base: Base, change: impl Fn(f64) -> f64) -> Parts {
        for lane in &mut parts {
            let scalar = self.b.type_of(lane.value()).scalar();
            if let Some(bits) = self.bits(*lane).filter(|_| scalar.is_float()) {
                let number = change(eval::to_float(scalar, bits));
                let wanted = self.scalar(base);
                *lane = Lane::new(self.b.constant(wanted, eval::from_float(wanted, number)), 0);
            }
        }
        parts
    }

    /// Gives wide numbers the values from which a conversion starts.
    pub(super) fn rounded_to_convert(&mut self, parts: Parts, from: Base, to: Base) -> Parts {
        self.map_floats(parts, from, |number| float_to_convert(number, from, to))
    }

    /// The place of a constant with all its bits.
    pub(super) fn wide_variable(&mut self, id: VariableId) -> Result<Place> {
        if let Some(&known) = self.t.wide_places.get(&id) {
            return Ok(known);
        }
        let variable = &self.program[id];
        // Only a variable with a value is part of a constant expression.
        let Some(value) = variable.initializer else { return self.first_use(id) };
        let parts = self.nested(|lower| lower.expression(value))?;
        let start = self.t.constants.len() as u32;
        self.t.constants.extend_from_slice(&parts);
        let place = Place::new(Root::Constants(start), variable.ty, Some(id));
        self.t.wide_places.insert(id, place);
        Ok(place)
    }
}
