//! Calls of intrinsics and of the methods of objects, checked against their tables.

use super::Checker;

use crate::fault::{At, Result, fail, fault, require};
use crate::intrinsic::{Domain, Intrinsic, Slot};
use crate::method::{Argument, Gives, Method};
use crate::object::Role;
use crate::syntax::Name;
use crate::tree::{ExpressionId, Node};
use crate::types::{Base, Form, Numeric, Object, Type};
use smallvec::SmallVec;

/// The type of each parameter and whether it is an output, and the type of the result.
type Signature = (SmallVec<[(Type, bool); 4]>, Type);

/// The operands and the result of `mul`.
fn product(mut a: Numeric, mut b: Numeric) -> [Numeric; 3] {
    if a.form == Form::Scalar || b.form == Form::Scalar {
        return [a, b, if a.form == Form::Scalar { b } else { a }];
    }
    let inner = a.columns.min(if b.is_matrix() { b.rows } else { b.columns });
    a.columns = inner;
    *(if b.is_matrix() { &mut b.rows } else { &mut b.columns }) = inner;
    let result = match (a.is_matrix(), b.is_matrix()) {
        (true, true) => Numeric::matrix(a.base, a.rows, b.columns),
        (true, false) => Numeric::vector(a.base, a.rows.into()),
        (false, true) => Numeric::vector(a.base, b.columns.into()),
        (false, false) => Numeric::scalar(a.base),
    };
    [a, b, result]
}

/// The shape in which an intrinsic works on two values. It is stricter than an operator's.
fn common_shape(a: Numeric, b: Numeric) -> Option<Numeric> {
    match (a.form, b.form) {
        (Form::Matrix, Form::Matrix) => {
            Some(Numeric::matrix(a.base, a.rows.min(b.rows), a.columns.min(b.columns)))
        }
        (Form::Matrix, Form::Vector) | (Form::Vector, Form::Matrix) => None,
        (Form::Scalar, _) => Some(b),
        (_, Form::Scalar) => Some(a),
        _ => super::conversion::common_shape(a, b),
    }
}

impl Checker<'_> {
    /// The type that the arguments have in common, within the intrinsic's domain.
    fn common_type(&self, intrinsic: &Intrinsic, arguments: &[ExpressionId]) -> Option<Numeric> {
        let mut common = None::<Numeric>;
        for (slot, &argument) in intrinsic.parameters.iter().zip(arguments) {
            let given = match slot {
                Slot::Same | Slot::Factor => self.ty(argument).numeric()?,
                Slot::Destination => {
                    self.ty(argument).numeric().filter(|it| it.form == Form::Scalar)?
                }
                Slot::Vector => self.ty(argument).numeric().filter(|it| !it.is_matrix())?,
                Slot::Matrix => self.ty(argument).numeric().filter(|it| it.form != Form::Vector)?,
                Slot::Scalar => {
                    Numeric::scalar(self.ty(argument).numeric().filter(|it| it.count() == 1)?.base)
                }
                &Slot::Lanes(lanes) => {
                    let fits = |it: &Numeric| {
                        it.form == Form::Scalar || it.form == Form::Vector && it.columns >= lanes
                    };
                    Numeric::scalar(self.ty(argument).numeric().filter(fits)?.base)
                }
                _ => continue,
            };
            let shape = common
                .filter(|_| *slot != Slot::Factor)
                .map_or(Some(given), |common| common_shape(common, given))?;
            common = Some(
                shape.with_base(common.map_or(given.base, |common| common.base.common(given.base))),
            );
        }
        let common = common.unwrap_or(Numeric::scalar(Base::Float));
        let base = match (intrinsic.domain, common.base.concrete()) {
            (Domain::Integer, base) if base.is_float() => return None,
            (Domain::Word, Base::Double | Base::Bool) => return None,
            (Domain::Double, base) if base != Base::Double => return None,
            (Domain::Float, Base::Double) => Base::Float,
            (Domain::Float | Domain::Real, base) if !base.is_float() => Base::Float,
            (Domain::Number, Base::Bool) => Base::Float,
            (Domain::Integer, Base::Bool) => Base::Int,
            (Domain::Only(base), _) | (_, base) => base,
        };
        Some(common.with_base(base))
    }

    fn intrinsic_signature(
        &self,
        intrinsic: &Intrinsic,
        arguments: &[ExpressionId],
    ) -> Option<Signature> {
        let common = (intrinsic.parameters.len() == arguments.len())
            .then(|| self.common_type(intrinsic, arguments))??;
        let factor = |index: usize| {
            self.ty(arguments[index]).numeric().map(|numeric| numeric.with_base(common.base))
        };
        let resolve = |slot: Slot, index: usize| {
            Some(Type::Numeric(match slot {
                Slot::Same
                | Slot::Vector
                | Slot::Matrix
                | Slot::Output(None)
                | Slot::Destination => common,
                Slot::SameAs(base) | Slot::Output(Some(base)) => common.with_base(base),
                Slot::Scalar => Numeric::scalar(common.base),
                Slot::Lanes(lanes) => Numeric::lanes(common.base, lanes.into()),
                Slot::Fixed(base, lanes) | Slot::FixedOutput(base, lanes) => {
                    Numeric::lanes(base, lanes.into())
                }
                Slot::OneLane(base) => Numeric::vector(base, 1),
                Slot::Text => {
                    return self
                        .program
                        .types
                        .object(self.ty(arguments[index]))
                        .filter(|it| it.kind.role == Role::Text)
                        .map(|_| self.ty(arguments[index]));
                }
                Slot::Transposed => {
                    Numeric { rows: common.columns, columns: common.rows, ..common }
                }
                Slot::Factor => product(factor(0)?, factor(1)?)[index],
                Slot::Sampler(kind) => {
                    let given = self.program.types.object(self.ty(arguments[index]))?.kind.role;
                    return matches!(given, Role::Sampler(own) if own.is_none_or(|own| own == kind))
                        .then(|| self.ty(arguments[index]));
                }
                Slot::Void => return Some(Type::Void),
            }))
        };
        let is_output =
            |slot| matches!(slot, Slot::Output(_) | Slot::FixedOutput(..) | Slot::Destination);
        let parameters = intrinsic
            .parameters
            .iter()
            .enumerate()
            .map(|(index, &slot)| Some((resolve(slot, index)?, is_output(slot))));
        let signature = (parameters.collect::<Option<_>>()?, resolve(intrinsic.result, 2)?);
        let is_product = intrinsic.result == Slot::Factor;
        (is_product || self.fits(&signature, arguments)).then_some(signature)
    }

    fn fits(&self, (parameters, _): &Signature, arguments: &[ExpressionId]) -> bool {
        parameters.iter().zip(arguments).all(|(&(ty, is_output), &argument)| {
            if is_output {
                self.converts(ty, self.ty(argument))
            } else {
                self.converts(self.ty(argument), ty)
            }
        })
    }

    /// Converts the arguments on the stack from `mark` on.
    fn bind(&mut self, parameters: &[(Type, bool)], mark: usize) -> Result<()> {
        for (index, &(ty, is_output)) in (mark..).zip(parameters) {
            if is_output {
                self.bind_output(index)?
            } else {
                self.operands[index] = self.implicit(self.operands[index], ty)?
            }
        }
        Ok(())
    }

    pub(super) fn intrinsic(
        &mut self,
        overloads: &'static [Intrinsic],
        mark: usize,
        Name { symbol, at }: Name,
    ) -> Result<ExpressionId> {
        if overloads[0].parameters == [Slot::Text] && self.operands.len() > mark {
            // The values that a message prints are only evaluated.
            let text = self.operands[mark];
            let values = self.operands.split_off(mark + 1);
            self.operands[mark] = values.into_iter().rfold(text, |rest, value| {
                self.node(Node::Sequence(value, rest), self.ty(text), at, &[])
            });
        }
        let arguments = &self.operands[mark..];
        let name = overloads[0].name;
        let found =
            overloads.iter().find_map(|it| Some((it, self.intrinsic_signature(it, arguments)?)));
        let Some((intrinsic, (parameters, result))) = found else {
            let count = arguments.len();
            let fault = fault!(
                at,
                NoOverload,
                "'{name}': no matching {count} parameter intrinsic function"
            );
            return Err(self.unless_doubted(symbol, fault));
        };
        if intrinsic.parameters.first() == Some(&Slot::Destination) {
            let is_word = self.ty(arguments[0]).numeric().is_some_and(|it| {
                it.count() == 1
                    && (matches!(it.base, Base::Int | Base::Uint) || name == "InterlockedExchange")
            });
            require!(
                is_word,
                at,
                AtomicType,
                "interlocked operations work only on scalar int or uint data"
            );
        }
        self.bind(&parameters, mark)?;
        Ok(self.node_of_list(|list| Node::Intrinsic(intrinsic, list), result, at, mark))
    }

    fn method_signature(
        &self,
        method: &Method,
        object: Object,
        arguments: &[ExpressionId],
    ) -> Option<Signature> {
        let wanted = method.arguments(object.kind, arguments.len())?;
        let kind = object.kind.view().unwrap_or_default();
        let resolve = |(argument, &given): (Argument, &ExpressionId)| {
            let (given, role) =
                (self.ty(given), self.program.types.object(self.ty(given)).map(|it| it.kind.role));
            let (base, lanes) = match argument {
                Argument::Sampler => {
                    return matches!(role, Some(Role::Sampler(_))).then_some((given, false));
                }
                Argument::Comparer => {
                    return (role == Some(Role::ComparisonSampler)).then_some((given, false));
                }
                Argument::Element => return Some((object.element, false)),
                Argument::Size => {
                    return Some((given.numeric().filter(|it| it.count() == 1)?.into(), true));
                }
                Argument::Status | Argument::Original => return Some((Base::Uint.into(), true)),
                Argument::Coordinate => (Base::Float, kind.coordinate_lanes()),
                Argument::Direction | Argument::Gradient => (Base::Float, kind.dimensions()),
                Argument::Level | Argument::Reference | Argument::Clamp => (Base::Float, 1),
                Argument::Offset => (Base::Int, kind.dimensions()),
                Argument::Texel => (Base::Int, kind.coordinate_lanes()),
                Argument::TexelAndLevel => (Base::Int, kind.coordinate_lanes() + 1),
                Argument::Number => (Base::Int, 1),
                Argument::Words(lanes)
                    if given.numeric().is_some_and(|it| it.count() > lanes.into()) =>
                {
                    return None;
                }
                Argument::Words(lanes) => (Base::Uint, lanes.into()),
                Argument::Operand => {
                    (if given.numeric()?.base.is_unsigned() { Base::Uint } else { Base::Int }, 1)
                }
            };
            Some((Numeric::lanes(base, lanes).into(), false))
        };
        let first = self
            .program
            .types
            .innermost(object.element)
            .0
            .numeric()
            .map_or(Base::Float, |numeric| numeric.base);
        let result = match method.gives {
            Gives::Nothing => Type::Void,
            Gives::Element => object.element,
            Gives::Size => Numeric::lanes(Base::Uint, kind.size_lanes()).into(),
            Gives::FourTexels => Numeric::vector(first, 4).into(),
            Gives::Fixed(base, lanes) => Numeric::lanes(base, lanes.into()).into(),
        };
        let signature = (wanted.zip(arguments).map(resolve).collect::<Option<_>>()?, result);
        self.fits(&signature, arguments).then_some(signature)
    }

    pub(super) fn bind_method(
        &mut self,
        receiver: ExpressionId,
        overloads: &'static [Method],
        mark: usize,
        at: At,
    ) -> Result<ExpressionId> {
        let ty = self.ty(receiver);
        let name = self.text(at);
        let arguments = &self.operands[mark..];
        let object = self
            .program
            .types
            .object(ty)
            .filter(|object| overloads.iter().any(|it| (it.belongs_to)(object.kind)));
        let Some(object) = object else {
            fail!(at, NoSuchMethod, "{} object does not have method '{name}'", self.type_name(ty))
        };
        let mut candidates = overloads.iter().filter(|it| (it.belongs_to)(object.kind));
        let Some((method, (parameters, result))) =
            candidates.find_map(|it| Some((it, self.method_signature(it, object, arguments)?)))
        else {
            fail!(
                at,
                NoOverload,
                "'{name}': no matching {} parameter intrinsic method",
                arguments.len()
            )
        };
        self.bind(&parameters, mark)?;
        self.operands.insert(mark, receiver);
        Ok(self.node_of_list(|list| Node::Method(method, list), result, at, mark))
    }
}
