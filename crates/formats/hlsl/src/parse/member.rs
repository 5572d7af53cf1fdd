//! Fields, swizzles and indices.

use super::Parser;
use super::scope::Meaning;
use crate::fault::{At, Result, fail, require};
use crate::method;
use crate::symbol::Symbol;
use crate::token::Kind;
use crate::tree::{ExpressionId, Node};
use crate::types::{Base, Form, Numeric, Type};
use dxshift_interface::ResourceKind;

/// The components that a swizzle picks, and their number.
fn swizzle(text: &str, of: Numeric) -> Option<([u8; 4], usize)> {
    let mut picks = [0; 4];
    let text = text.as_bytes();
    if !of.is_matrix() {
        let letters = if b"xyzw".contains(text.first()?) { b"xyzw" } else { b"rgba" };
        for (index, letter) in text.iter().enumerate() {
            *picks.get_mut(index)? =
                letters[..of.count()].iter().position(|known| known == letter)? as u8;
        }
        return Some((picks, text.len()));
    }
    let (prefix, first): (&[u8], _) =
        if text.starts_with(b"_m") { (b"_m", b'0') } else { (b"_", b'1') };
    for (index, cell) in text.chunks(prefix.len() + 2).enumerate() {
        let &[row, column] = cell.strip_prefix(prefix)? else { return None };
        let row = row.wrapping_sub(first);
        let column = column.wrapping_sub(first);
        *picks.get_mut(index)? =
            (row < of.rows && column < of.columns).then(|| row * of.columns + column)?;
    }
    Some((picks, text.len() / (prefix.len() + 2)))
}

impl Parser<'_> {
    pub(super) fn field_of(&mut self, object: ExpressionId, index: u32, at: At) -> ExpressionId {
        let ty = self.program.types.fields(self.ty(object))[index as usize].ty;
        self.node(Node::Field(object, index), ty, at, &[object])
    }

    /// Reads the dot and what follows it.
    pub(super) fn member(&mut self, object: ExpressionId) -> Result<ExpressionId> {
        self.expect(Symbol::DOT)?;
        if self.token().kind != Kind::Word {
            return Err(self.unexpected());
        }
        let at = self.at();
        let name = self.symbol();
        let ty = self.ty(object);
        let text = self.name(name);
        let types = &self.program.types;
        self.position += 1;
        if let Some(numeric) = ty.numeric()
            && let Some((picks, count)) = swizzle(text, numeric)
        {
            let object = self.concrete(object);
            return Ok(self.node(
                Node::Swizzle(object, picks),
                Numeric::lanes(numeric.base.concrete(), count),
                at,
                &[object],
            ));
        }
        if let Some(structure) = types.structure(ty) {
            let mut meaning = self.scopes.member(structure.namespace, name);
            if self.symbol() == Symbol::COLONS {
                // `object.Base::member`
                self.position -= 1;
                let (qualified, length) = self.peek_meaning();
                let is_base = matches!(self.meaning(name), Meaning::Type(base, _) if base == ty || self.program.types.derives(ty, base));
                meaning = is_base.then_some(qualified);
                self.position = (self.position + length).min(self.tokens.len() - 1);
            }
            match meaning {
                Some(Meaning::Field(index)) => return Ok(self.field_of(object, index, at)),
                Some(Meaning::Variable(id)) => return Ok(self.reference(id, at)),
                Some(method @ Meaning::Function(_)) if self.symbol() == Symbol::OPEN => {
                    return self.call(method, Some(object), at);
                }
                _ => fail!(at, 3018, "invalid subscript '{text}'"),
            }
        }
        let kind = types.object(ty).and_then(|object| object.kind.view());
        let length = types.array(ty).map(|array| array.length);
        match (text, kind, length) {
            _ if self.symbol() == Symbol::OPEN && matches!(ty, Type::Object(_)) => {
                self.object_method(object, text, at)
            }
            ("Length", _, Some(length)) => Ok(self.literal(Base::Uint, length.into(), at)),
            ("Length", Some(kind), _) if !kind.is_cube() && kind != ResourceKind::RawBuffer => {
                self.bind_method(object, &method::LENGTH, self.operands.len(), at)
            }
            ("mips" | "sample", Some(kind), _) if self.symbol() == Symbol::OPEN_SQUARE => {
                let fits = if text == "sample" {
                    kind.is_multisampled()
                } else {
                    kind.has_levels() && !kind.is_cube()
                };
                require!(fits, at, 3018, "invalid subscript '{text}'");
                let mark = self.operands.len();
                let level = self.subscript()?;
                let position = self.subscript()?;
                let operands = [position, level].map(|index| self.as_index(index));
                self.operands.extend(operands);
                self.bind_method(object, &method::LOAD_AT_LEVEL, mark, at)
            }
            _ => fail!(at, 3018, "invalid subscript '{text}'"),
        }
    }

    /// FXC converts a computed float in brackets as unsigned, so a negative one is 0.
    fn as_index(&mut self, index: ExpressionId) -> ExpressionId {
        match self.ty(index).numeric() {
            Some(given) if given.base.is_float() && !self.program[index].is_constant => {
                self.converted(index, Numeric { base: Base::Uint, ..given }.into())
            }
            _ => index,
        }
    }

    pub(super) fn index(
        &mut self,
        base: ExpressionId,
        index: ExpressionId,
        at: At,
    ) -> Result<ExpressionId> {
        let ty = self.ty(base);
        let types = &self.program.types;
        let is_indexed = |kind: ResourceKind| kind != ResourceKind::RawBuffer && !kind.is_cube();
        let (element, length, lanes) = match (ty, types.array(ty), types.object(ty)) {
            (Type::Numeric(it), ..) if it.is_matrix() => {
                (Numeric::vector(it.base, it.columns.into()).into(), it.rows.into(), 1)
            }
            (Type::Numeric(it), ..) if it.form == Form::Vector => {
                (it.base.into(), it.columns.into(), 1)
            }
            (_, Some(array), _) => (array.element, array.length, 1),

            (.., Some(object)) if object.kind.view().is_some_and(is_indexed) => {
                (object.element, 0, object.kind.view().map_or(1, ResourceKind::coordinate_lanes))
            }
            _ => fail!(
                at,
                3121,
                "array, matrix, vector, or indexable object type expected in index expression"
            ),
        };
        let index = self.as_index(index);
        let Some(given) = self.ty(index).numeric().filter(|given| {
            given.form == Form::Scalar && lanes == 1
                || given.form == Form::Vector && given.count() == lanes && ty.numeric().is_none()
        }) else {
            fail!(
                at,
                3120,
                "invalid type for index: it must be a scalar, or a vector with the correct number of dimensions"
            )
        };
        let index = self.converted(
            index,
            Numeric::lanes(if given.base.is_unsigned() { Base::Uint } else { Base::Int }, lanes)
                .into(),
        );
        if let Node::Literal(position) = self.program[index].node {
            require!(
                length == 0
                    || position < u64::from(length)
                    || self.function.is_some()
                    || self.in_state,
                at,
                3504,
                "array index out of bounds"
            );
        }
        let indexed = self.node(Node::Index(base, index), element, at, &[base, index]);
        Ok(self.open_view(indexed))
    }
}
