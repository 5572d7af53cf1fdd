//! HLSL's types as an effect stores them.

use super::Build;
use crate::fault::{At, Result, fail, require};
use crate::layout::Packing;
use crate::object::Role;
use crate::types::{self, Base, Form};
use dxshift_effect::{Kind, Member, Numeric, Object, Scalar, Shape, Type, Version};

pub(super) fn scalar(base: Base) -> Scalar {
    match base {
        Base::Bool => Scalar::Bool,
        _ if base.is_float() => Scalar::Float,
        _ if base.is_unsigned() => Scalar::Uint,
        _ => Scalar::Int,
    }
}

/// The word for a literal's bits.
pub(super) fn word(bits: u64, base: Base) -> u32 {
    if base.is_float() { (f64::from_bits(bits) as f32).to_bits() } else { bits as u32 }
}

impl Build<'_, '_> {
    /// The object that a type is or is an array of, unless this version has none such.
    pub(super) fn object(&self, ty: types::Type) -> Option<Object> {
        let kind = self.c.program.types.object(self.c.program.types.innermost(ty).0)?.kind;
        match (Object::from_name(kind.name), self.job.version) {
            (object, Version::V2_0) => object.filter(|object| Object::EARLY.contains(object)),
            _ if matches!(kind.role, Role::Sampler(_) | Role::ComparisonSampler) => {
                Some(Object::Sampler)
            }
            (object, version) => {
                object.filter(|&object| version == Version::V5_0 || object < Object::ComputeShader)
            }
        }
    }

    pub(super) fn ty(&self, whole: types::Type, at: At) -> Result<Type> {
        let types = &self.c.program.types;
        let (element, count) = types.innermost(whole);
        require!(count > 0, at, OpenArrayWithoutValue, "an effect's array needs a length");
        let mut ty: Type = match (element, self.object(element)) {
            (types::Type::Numeric(it), _) => {
                let is_plain = it.base != Base::Double && it.base.min_precision().is_none();
                require!(
                    is_plain,
                    at,
                    Effect,
                    "an effect's parameters cannot be of type {}",
                    it.base.name()
                );
                let shape = match it.form {
                    Form::Scalar => Shape::Scalar,
                    Form::Vector => Shape::Vector,
                    Form::Matrix if it.is_column_major() && !self.is_early() => Shape::ColumnMajor,
                    Form::Matrix => Shape::RowMajor,
                };
                let scalar = if self.is_early() && it.base.is_unsigned() {
                    Scalar::Int
                } else {
                    scalar(it.base)
                };
                Kind::Numeric(Numeric {
                    scalar,
                    shape,
                    rows: it.rows.into(),
                    columns: it.columns.into(),
                })
                .into()
            }
            (_, Some(object))
                if types
                    .object(element)
                    .is_some_and(|it| it.kind.role == Role::ComparisonSampler) =>
            {
                Type { name: "SamplerComparisonState".into(), ..Kind::Object(object).into() }
            }
            (_, Some(object)) => Kind::Object(object).into(),
            (types::Type::Struct(_), _) if types.is_interface(element) => {
                Type { kind: Kind::Interface, ..self.structure(element, at)? }
            }
            (types::Type::Struct(_), _) if !types.content(element).has_objects => {
                self.structure(element, at)?
            }
            _ => fail!(at, Effect, "in an effect, a struct or an annotation can hold only numbers"),
        };
        ty.elements = if element == whole { 0 } else { count };
        let most = dxshift_interface::limits::ARRAY_ELEMENTS;
        require!(ty.items() <= most, at, Limit, "a type has more than {most} elements and members");
        (ty.size, ty.stride) = match ty.kind {
            _ if self.is_early() => (0, 0),
            Kind::Interface => (count.saturating_mul(16), 16),
            _ => (types.size(whole, Packing::Rows), types.stride(element, Packing::Rows)),
        };
        Ok(ty)
    }

    /// From `fx_4_0` on, the members of a base are in a first member of their own.
    fn structure(&self, ty: types::Type, at: At) -> Result<Type> {
        let types = &self.c.program.types;
        let ancestors = |ty| {
            types
                .structure(ty)
                .into_iter()
                .flat_map(|it| &it.ancestors)
                .map(|&id| types::Type::Struct(id))
        };
        let bases = ancestors(ty).filter(|&it| !types.is_interface(it) && !self.is_early());
        let base = bases.max_by_key(|&it| ancestors(it).count());
        let inherited = base.map(|base| self.ty(base, at)).transpose()?;
        let mut members: Vec<_> = inherited
            .iter()
            .map(|ty| Member { name: "$super".into(), ty: ty.clone(), ..Member::default() })
            .collect();
        for field in &types.fields(ty)[base.map_or(0, |base| types.fields(base).len())..] {
            members.push(Member {
                name: self.name(field.name),
                semantic: field.semantic.map(|it| self.name(it.name)).unwrap_or_default(),
                offset: if self.is_early() { 0 } else { field.offsets[Packing::Rows as usize] },
                ty: self.ty(field.ty, field.at)?,
            });
        }
        let is_own = |&it: &types::Type| {
            types.is_interface(it) && base.is_none_or(|base| !types.derives(base, it))
        };
        let kind = match self.job.version {
            Version::V5_0 => {
                let interfaces = ancestors(ty)
                    .filter(is_own)
                    .map(|it| self.structure(it, at))
                    .collect::<Result<_>>()?;
                Kind::Struct(members, inherited.map(Box::new), interfaces)
            }
            _ => Kind::Struct(members, None, Vec::new()),
        };
        let name = types
            .structure(ty)
            .map(|it| self.name(it.name))
            .filter(|name| !name.is_empty())
            .unwrap_or("<unnamed>".into());
        Ok(if self.is_early() { kind.into() } else { Type { name, ..kind.into() } })
    }
}
