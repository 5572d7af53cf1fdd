//! Which types convert to which.

use super::Checker;
use crate::fault::{At, Result, fail, fault};
use crate::object::Role;
use crate::tree::{ExpressionId, Node};
use crate::types::{Base, Form, Numeric, Type};

/// From here on, a float has no fraction.
const WHOLE_FLOATS: f64 = 8_388_608.0;

/// A constant keeps all the bits of a double, but FXC rounds it to a float before it becomes an
/// integer or a real double. So `(int)(0.6 / 0.2)` is 3.
pub(crate) fn float_to_convert(number: f64, from: Base, to: Base) -> f64 {
    let is_rounded = to == Base::Double || to.is_integer() && number.abs() < WHOLE_FLOATS;
    if is_rounded && from.is_float() && from != Base::Double {
        (number as f32).into()
    } else {
        number
    }
}

/// A literal's bits as a literal of another type holds them.
pub(crate) fn convert_literal(bits: u64, from: Base, to: Base) -> u64 {
    let (float, integer) = match from {
        _ if from.is_float() => {
            let float = float_to_convert(f64::from_bits(bits), from, to);
            (float, float as i64)
        }
        // What literals have computed beyond 32 bits is the lowest integer.
        Base::LiteralInt if i32::try_from(bits as i64).is_err() && to != from => {
            (i32::MIN.into(), i32::MIN.into())
        }
        _ => (bits as i64 as f64, bits as i64),
    };
    match to {
        Base::Bool => (float != 0.0).into(),
        Base::LiteralInt => integer as u64,
        _ if to.is_float() => float.to_bits(),
        _ if to.is_unsigned() && from.is_float() => (float as u32).into(),
        _ if to.is_unsigned() => (integer as u32).into(),
        _ if from.is_float() => i64::from(float as i32) as u64,
        _ => i64::from(integer as i32) as u64,
    }
}

fn loses_bits(from: Base, to: Base) -> bool {
    match from {
        Base::Double => !matches!(to, Base::Double | Base::Bool),
        Base::Float | Base::Int | Base::Uint => to.min_precision().is_some(),
        _ => false,
    }
}

pub(super) fn shape_converts(from: Numeric, to: Numeric) -> bool {
    match (from.is_matrix(), to.is_matrix()) {
        _ if from.count() == 1 || to.count() == 1 => true,
        (true, true) => from.rows >= to.rows && from.columns >= to.columns,
        _ => {
            from.count() == to.count()
                || from.is_line() && to.is_line() && from.count() > to.count()
        }
    }
}

/// The shape in which an operation on two values is done.
pub(super) fn common_shape(a: Numeric, b: Numeric) -> Option<Numeric> {
    match (a.count(), b.count()) {
        (1, 1) => Some(match (a.form, b.form) {
            (Form::Vector, Form::Scalar) | (Form::Scalar, Form::Matrix) => b,
            _ => a,
        }),
        (1, _) => Some(b),
        (_, 1) => Some(a),
        _ if shape_converts(b, a) => Some(a),
        _ => shape_converts(a, b).then_some(b),
    }
}

impl Checker<'_> {
    fn object_converts(&self, from: Type, to: Type) -> bool {
        let types = &self.program.types;
        let Some(wanted) = types.object(to) else { return false };
        let Some(given) = types.object(from) else { return from == Type::Null };
        match (given.kind.role, wanted.kind.role) {
            (Role::Sampler(a), Role::Sampler(b)) => a == b || a.is_none() || b.is_none(),
            (Role::Read(kind), Role::AnyTexture) => kind.is_texture(),
            _ => types.same(from, to),
        }
    }

    fn component_converts(&self, from: Type, to: Type) -> bool {
        matches!((from, to), (Type::Numeric(_) | Type::Null, Type::Numeric(_)))
            || self.object_converts(from, to)
    }

    /// Whether the components of these types pass `test` in pairs, as far as `to` has any.
    fn componentwise(
        &self,
        from: impl IntoIterator<Item = Type>,
        to: Type,
        test: impl Fn(Type, Type) -> bool,
    ) -> bool {
        let mut given = Vec::new();
        let mut wanted = Vec::new();
        for ty in from {
            self.program.types.flatten(ty, &mut given);
        }
        self.program.types.flatten(to, &mut wanted);
        given.len() >= wanted.len()
            && given.into_iter().zip(wanted).all(|(given, wanted)| test(given, wanted))
    }

    /// Whether the values on the stack from `mark` on can fill the components of `to`.
    pub(super) fn components_convert(&self, to: Type, mark: usize) -> bool {
        let given = self.operand_types(mark);
        let is_numeric = |ty| !self.program.types.content(ty).has_objects && ty != Type::Void;
        is_numeric(to) && given.clone().all(is_numeric)
            || self.componentwise(given, to, |from, to| self.component_converts(from, to))
    }

    /// FXC cannot shorten anything but a matrix to one column.
    fn cuts_to_column(&self, from: Type, to: Numeric) -> bool {
        to.rows > 1
            && self.program.types.components(from) > to.count()
            && !from.numeric().is_some_and(Numeric::is_matrix)
    }

    pub(super) fn converts(&self, from: Type, to: Type) -> bool {
        let types = &self.program.types;
        match (from, to) {
            (Type::Numeric(from), Type::Numeric(to)) => {
                shape_converts(from, to) && !self.cuts_to_column(from.into(), to)
            }
            (Type::Void, _) | (_, Type::Void) => false,
            _ if types.same(from, to) || types.derives(from, to) => true,
            (Type::Null | Type::Object(_), _)
                if !matches!(to, Type::Array(_) | Type::Struct(_)) =>
            {
                self.component_converts(from, to)
            }
            (Type::Numeric(_), _) | (_, Type::Numeric(_)) => false,
            _ if types.is_interface(to) || types.is_interface(from) => false,
            _ if self.is_open_array(to) || self.is_open_array(from) => {
                types.same(types.innermost(from).0, types.innermost(to).0)
            }
            _ => {
                let is_alike = |from: Type, to| match (from.numeric(), to) {
                    (Some(from), Type::Numeric(to)) => from.base == to.base,
                    _ => self.object_converts(from, to),
                };
                types.components(from) == types.components(to)
                    && self.componentwise([from], to, is_alike)
            }
        }
    }

    fn casts(&self, from: Type, to: Type) -> bool {
        let types = &self.program.types;
        let grid = |ty: Type| ty.numeric().filter(|it| it.is_matrix() && !it.is_line());
        match (from, to) {
            (_, Type::Void) => true,
            (_, Type::Numeric(to)) if self.cuts_to_column(from, to) => false,
            _ if self.converts(from, to) => true,
            (Type::Numeric(_), Type::Numeric(_)) | (Type::Void, _) => false,
            (Type::Numeric(from), _) if from.count() == 1 => {
                !types.content(to).has_objects && !types.is_interface(to)
            }
            _ if types.is_interface(to) || self.is_open_array(from) => false,
            _ if grid(from).or(grid(to)).is_some()
                && types.components(from) != types.components(to) =>
            {
                false
            }
            _ => self.componentwise([from], to, |from, to| self.component_converts(from, to)),
        }
    }

    /// Converts without asking whether that is allowed.
    #[inline]
    pub(super) fn converted(&mut self, value: ExpressionId, to: Type) -> ExpressionId {
        let expression = self.program[value];
        match (expression.node, expression.ty, to) {
            (_, from, to) if self.program.types.same(from, to) => value,
            (Node::Literal(bits), Type::Numeric(from), Type::Numeric(numeric)) => {
                let is_legacy = self.dialect.integers_are_floats && from.base.is_integer();
                if is_legacy
                    && numeric.base.is_unsigned()
                    && (bits as i64) < 0
                    && self.is_in_function()
                {
                    self.faults.note(fault!(
                        expression.at,
                        UnsignedInProfile,
                        "uints can only be used with known-positive values here"
                    ));
                }
                // Direct3D 9 holds integers as floats, which do not wrap.
                let keeps = is_legacy && from.base.is_unsigned() && numeric.base == Base::Int;
                self.literal(
                    numeric,
                    if keeps { bits } else { convert_literal(bits, from.base, numeric.base) },
                    expression.at,
                )
            }
            _ => self.node(Node::Convert(value), to, expression.at, &[value]),
        }
    }

    #[inline]
    pub(super) fn implicit(&mut self, value: ExpressionId, to: Type) -> Result<ExpressionId> {
        let from = self.ty(value);
        let at = self.program[value].at;
        if from == to && to != Type::Void {
            return Ok(value);
        } else if !self.converts(from, to) {
            self.excuse([from, to])?;
            fail!(
                at,
                Conversion,
                "cannot implicitly convert from '{}' to '{}'",
                self.type_name(from),
                self.type_name(to)
            );
        }
        if from.numeric().zip(to.numeric()).is_some_and(|(from, to)| from.count() > to.count()) {
            self.faults.warn(fault!(at, Truncation, "implicit truncation of vector type"));
        }
        if from.numeric().zip(to.numeric()).is_some_and(|(from, to)| loses_bits(from.base, to.base))
        {
            self.faults.warn(fault!(
                at,
                Narrowing,
                "conversion from larger type to smaller, possible loss of data"
            ));
        }
        Ok(self.converted(value, to))
    }

    pub(super) fn explicit(
        &mut self,
        value: ExpressionId,
        to: Type,
        at: At,
    ) -> Result<ExpressionId> {
        if !self.casts(self.ty(value), to) {
            self.excuse([self.ty(value), to])?;
            fail!(
                at,
                Conversion,
                "cannot convert from '{}' to '{}'",
                self.type_name(self.ty(value)),
                self.type_name(to)
            );
        }
        Ok(self.converted(value, to))
    }
}
