//! Fields, swizzles and indices.

use super::Checker;
use super::names::Meaning;
use crate::fault::{At, Fault, Result, fail, fault, require};
use crate::method;
use crate::syntax::{self, ExpressionKind, Name, Operand};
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
            let lane = letters[..of.count()].iter().position(|known| known == letter)?;
            *picks.get_mut(index)? = lane as u8;
        }
        return Some((picks, text.len()));
    }
    // `_m00` counts from 0, and `_11` from 1.
    let (prefix, first): (&[u8], _) =
        if text.starts_with(b"_m") { (b"_m", b'0') } else { (b"_", b'1') };
    for (index, cell) in text.chunks(prefix.len() + 2).enumerate() {
        let &[row, column] = cell.strip_prefix(prefix)? else { return None };
        let row = row.wrapping_sub(first);
        let column = column.wrapping_sub(first);
        if row >= of.rows || column >= of.columns {
            return None;
        }
        *picks.get_mut(index)? = row * of.columns + column;
    }
    Some((picks, text.len() / (prefix.len() + 2)))
}

impl Checker<'_> {
    pub(super) fn field_of(&mut self, object: ExpressionId, index: u32, at: At) -> ExpressionId {
        let ty = self.program.types.fields(self.ty(object))[index as usize].ty;
        self.node(Node::Field(object, index), ty, at, &[object])
    }

    /// The name after the dot, and what it means if the type is a struct that has it.
    #[inline]
    fn look_up_member(
        &mut self,
        ty: Type,
        stated: &syntax::Expression,
    ) -> Result<(Name, Option<Meaning>)> {
        match stated.kind {
            ExpressionKind::Member(_, symbol) => {
                let structure = self.program.types.structure(ty);
                let meaning = structure.and_then(|it| self.names.scopes.member(it.scope, symbol));
                Ok((Name { symbol, at: stated.at }, meaning))
            }
            ExpressionKind::QualifiedMember(_, path) => {
                let path = &self.syntax[path];
                let class =
                    self.syntax[path.qualifiers].first().and_then(|it| self.meaning(it.symbol));
                let is_base = matches!(class, Some(Meaning::Type(base)) if base.ty == ty || self.program.types.derives(ty, base.ty));
                let has_one_qualifier = self.syntax[path.qualifiers].len() == 1;
                if !is_base || !has_one_qualifier {
                    return Err(self.no_such_member(path.name));
                }
                Ok((path.name, self.meaning_of_path(path)))
            }
            _ => Err(self.unexpected(stated.at)),
        }
    }

    #[cold]
    fn no_such_member(&self, Name { symbol, at }: Name) -> Box<Fault> {
        self.unless_doubted(
            symbol,
            fault!(at, NoSuchMember, "invalid subscript '{}'", self.name(symbol)),
        )
    }

    /// What follows a dot and is not called. The expressions around it wait from `mark` on.
    pub(super) fn member(
        &mut self,
        object: ExpressionId,
        stated: &syntax::Expression,
        mark: usize,
    ) -> Result<ExpressionId> {
        let ty = self.ty(object);
        let (name, meaning) = self.look_up_member(ty, stated)?;
        let at = name.at;
        let text = self.name(name.symbol);
        if let Some(numeric) = ty.numeric()
            && let Some((picks, count)) = swizzle(text, numeric)
        {
            let ty = Numeric::lanes(numeric.base, count);
            if let Node::Literal(bits) = self.program[object].node
                && numeric.base.is_literal()
            {
                return Ok(self.literal(ty, bits, at));
            }
            return Ok(self.node(Node::Swizzle(object, picks), ty, at, &[object]));
        }
        if let Some(Meaning::Field(index)) = meaning {
            return Ok(self.field_of(object, index, at));
        }
        let kind = self.program.types.object(ty).and_then(|object| object.kind.view());
        match (text, kind, self.program.types.array(ty)) {
            ("Length", _, Some(array)) => Ok(self.literal(Base::Uint, array.length.into(), at)),
            ("Length", Some(kind), _) if !kind.is_cube() && kind != ResourceKind::RawBuffer => {
                self.bind_method(object, &method::LENGTH, self.operands.len(), at)
            }
            ("mips", Some(kind), _) if kind.has_levels() && !kind.is_cube() => {
                self.load_at_level(object, name, mark)
            }
            ("sample", Some(kind), _) if kind.is_multisampled() => {
                self.load_at_level(object, name, mark)
            }
            _ => Err(self.no_such_member(name)),
        }
    }

    /// The index of the next expression that waits, if that is an index expression.
    fn take_waiting_index(&mut self, mark: usize) -> Option<Operand> {
        let &outer = self.waiting[mark..].last()?;
        let ExpressionKind::Index(_, index) = self.syntax[outer].kind else { return None };
        self.waiting.pop();
        Some(index)
    }

    /// `texture.mips[level][position]`, or the same with `sample`.
    fn load_at_level(
        &mut self,
        texture: ExpressionId,
        name: Name,
        mark: usize,
    ) -> Result<ExpressionId> {
        let level = self.take_waiting_index(mark).ok_or_else(|| self.no_such_member(name))?;
        let position = self.take_waiting_index(mark).ok_or_else(|| self.no_such_member(name))?;
        let level = self.expression(level);
        let position = self.expression(position);
        let operands = [position?, level?].map(|index| self.as_index(index));
        let start = self.operands.len();
        self.operands.extend(operands);
        let loaded = self.bind_method(texture, &method::LOAD_AT_LEVEL, start, name.at);
        self.operands.truncate(start);
        loaded
    }

    /// Calls a method with the arguments that are on the stack from `mark` on.
    pub(super) fn call_member(
        &mut self,
        object: Result<ExpressionId>,
        called: &syntax::Expression,
        mark: usize,
    ) -> Result<ExpressionId> {
        let object = object?;
        let ty = self.ty(object);
        match self.look_up_member(ty, called)? {
            (name, Some(Meaning::Function(latest))) => self.call(latest, Some(object), mark, name),
            (name, _) if matches!(ty, Type::Object(_)) => {
                self.bind_method(object, method::named(self.name(name.symbol)), mark, name.at)
            }
            (name, _) => Err(self.no_such_member(name)),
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

    /// What an index into a type gives, how many of those there are if that is known, and the
    /// lanes of the index.
    fn indexed(&self, ty: Type) -> Option<(Type, u32, usize)> {
        let types = &self.program.types;
        match ty {
            Type::Numeric(it) if it.is_matrix() => {
                Some((Numeric::vector(it.base, it.columns.into()).into(), it.rows.into(), 1))
            }
            Type::Numeric(it) if it.form == Form::Vector => {
                Some((it.base.into(), it.columns.into(), 1))
            }
            Type::Array(_) => types.array(ty).map(|array| (array.element, array.length, 1)),
            _ => {
                let object = types.object(ty)?;
                let kind = object.kind.view()?;
                let has_elements = kind != ResourceKind::RawBuffer && !kind.is_cube();
                has_elements.then(|| (object.element, 0, kind.coordinate_lanes()))
            }
        }
    }

    pub(super) fn index(
        &mut self,
        base: ExpressionId,
        index: ExpressionId,
        at: At,
    ) -> Result<ExpressionId> {
        let ty = self.ty(base);
        let Some((element, length, lanes)) = self.indexed(ty) else {
            fail!(
                at,
                NotIndexable,
                "array, matrix, vector, or indexable object type expected in index expression"
            )
        };
        let index = self.as_index(index);
        let fits = |given: &Numeric| match given.form {
            Form::Scalar => lanes == 1,
            Form::Vector => given.count() == lanes && ty.numeric().is_none(),
            Form::Matrix => false,
        };
        let Some(given) = self.ty(index).numeric().filter(fits) else {
            fail!(
                at,
                IndexType,
                "invalid type for index: it must be a scalar, or a vector with the correct number of dimensions"
            )
        };
        let integer = if given.base.is_unsigned() { Base::Uint } else { Base::Int };
        let index = self.converted(index, Numeric::lanes(integer, lanes).into());
        // Within a function, it counts only if it is reached.
        if let Node::Literal(position) = self.program[index].node
            && !self.is_in_function()
            && !self.around.is_in_state
        {
            require!(
                length == 0 || position < length.into(),
                at,
                IndexOutOfBounds,
                "array index out of bounds"
            );
        }
        let indexed = self.node(Node::Index(base, index), element, at, &[base, index]);
        Ok(self.open_view(indexed))
    }
}
