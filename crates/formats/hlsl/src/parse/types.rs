//! Modifiers, type names and array dimensions.

use super::scope::Meaning;
use super::{Parser, SYNTAX};
use crate::fault::{At, Result, fail, require};
use crate::object::{ObjectKind, Role};
use crate::symbol::Symbol;
use crate::token::Kind;
use crate::tree::{Modifiers, Operator};
use crate::types::{Base, Form, Numeric, Object, Type};
use dxshift_interface::{ComponentType, ResourceKind, limits};
use smallvec::SmallVec;

/// FXC's limit on one dimension of an array.
const ARRAY_LENGTH: i64 = 65536;

fn modifier(symbol: Symbol) -> Option<Modifiers> {
    Some(match symbol {
        Symbol::CONST => Modifiers::CONST,
        Symbol::STATIC => Modifiers::STATIC,
        Symbol::EXTERN => Modifiers::EXTERN,
        Symbol::UNIFORM => Modifiers::UNIFORM,
        Symbol::SHARED => Modifiers::SHARED,
        Symbol::GROUPSHARED => Modifiers::GROUPSHARED,
        Symbol::VOLATILE => Modifiers::VOLATILE,
        Symbol::PRECISE => Modifiers::PRECISE,
        Symbol::INLINE => Modifiers::INLINE,
        Symbol::EXPORT => Modifiers::EXPORT,
        Symbol::IN => Modifiers::IN,
        Symbol::OUT => Modifiers::OUT,
        Symbol::INOUT => Modifiers::IN | Modifiers::OUT,
        Symbol::ROW_MAJOR => Modifiers::ROW_MAJOR,
        Symbol::COLUMN_MAJOR => Modifiers::COLUMN_MAJOR,
        Symbol::UNORM => Modifiers::UNORM,
        Symbol::SNORM => Modifiers::SNORM,
        Symbol::GLOBALLY_COHERENT => Modifiers::GLOBALLY_COHERENT,
        Symbol::LINEAR => Modifiers::LINEAR,
        Symbol::CENTER => Modifiers::empty(),
        Symbol::CENTROID => Modifiers::CENTROID,
        Symbol::NOINTERPOLATION => Modifiers::NOINTERPOLATION,
        Symbol::NOPERSPECTIVE => Modifiers::NOPERSPECTIVE,
        Symbol::SAMPLE => Modifiers::SAMPLE,
        Symbol::POINT => Modifiers::POINT,
        Symbol::LINE => Modifiers::LINE,
        Symbol::TRIANGLE => Modifiers::TRIANGLE,
        Symbol::LINEADJ => Modifiers::LINEADJ,
        Symbol::TRIANGLEADJ => Modifiers::TRIANGLEADJ,
        _ => return None,
    })
}

impl Parser<'_> {
    /// The modifier at the current token. Those that are no keywords count only before another
    /// word.
    #[inline]
    fn peek_modifier(&self) -> Option<Modifiers> {
        modifier(self.symbol())
            .filter(|_| self.symbol().is_keyword() || self.ahead(1).kind == Kind::Word)
    }

    #[inline]
    pub(super) fn starts_type(&mut self) -> bool {
        matches!(
            self.symbol(),
            Symbol::STRUCT | Symbol::CLASS | Symbol::INTERFACE | Symbol::UNSIGNED | Symbol::VOID
        ) || self.peek_modifier().is_some()
            || matches!(
                self.peek_meaning().0,
                Meaning::Type(..) | Meaning::Object(_) | Meaning::Template(_)
            )
    }

    fn modifiers(&mut self, all: &mut Modifiers) -> Result<()> {
        while let Some(next) = self.peek_modifier() {
            require!(!all.intersects(next), self.at(), 3048, "duplicate usages specified");
            *all |= next;
            self.position += 1;
        }
        Ok(())
    }

    /// Modifiers and a type. Its matrices have a packing only if that is stated.
    pub(super) fn stated_type(&mut self) -> Result<(Type, Modifiers)> {
        let at = self.at();
        let mut modifiers = Modifiers::empty();
        self.modifiers(&mut modifiers)?;
        let (mut ty, own) = self.type_name_or_definition()?;
        self.modifiers(&mut modifiers)?;
        let packing = Modifiers::ROW_MAJOR | Modifiers::COLUMN_MAJOR;
        let range = Modifiers::UNORM | Modifiers::SNORM;
        if modifiers.intersects(packing) {
            let inner = ty.numeric();
            let wanted = modifiers.contains(Modifiers::ROW_MAJOR);
            let Some(matrix) = inner.filter(|inner| inner.is_matrix()) else {
                fail!(at, 3077, "non-matrix types cannot be declared 'row_major' or 'column_major'")
            };
            let agrees = !modifiers.contains(packing) && matrix.row_major != Some(!wanted);
            require!(agrees, at, 3048, "matrix types cannot be both column_major and row_major");
            ty = self.with_packing(ty, wanted);
        }
        if modifiers.intersects(range) {
            let numeric = ty
                .numeric()
                .filter(|numeric| numeric.base.is_float() && !modifiers.contains(range));
            let Some(numeric) = numeric else {
                fail!(at, 3085, "unorm or snorm cannot be used with this type")
            };
            let range = if modifiers.contains(Modifiers::UNORM) {
                ComponentType::Unorm
            } else {
                ComponentType::Snorm
            };
            ty = Numeric { range: Some(range), ..numeric }.into();
        }
        if modifiers.contains(Modifiers::NOINTERPOLATION) {
            let is_alone = modifiers & Modifiers::INTERPOLATION == Modifiers::NOINTERPOLATION;
            require!(
                is_alone,
                at,
                3048,
                "nointerpolation cannot be used with linear, noperspective, centroid or sample"
            );
        }
        Ok((ty, modifiers | own))
    }

    /// The same, with the default packing for the rest.
    pub(super) fn full_type(&mut self) -> Result<(Type, Modifiers)> {
        let (ty, modifiers) = self.stated_type()?;
        let packings = &self.sources.packings;
        let pragma = packings[..packings.partition_point(|pragma| pragma.0 < self.position)].last();
        Ok((
            self.with_packing(ty, pragma.map_or(self.options.row_major, |pragma| pragma.1)),
            modifiers,
        ))
    }

    fn with_packing(&mut self, ty: Type, row_major: bool) -> Type {
        match (ty, self.program.types.array(ty)) {
            (Type::Numeric(it), _) if it.is_matrix() => {
                Numeric { row_major: it.row_major.or(Some(row_major)), ..it }.into()
            }
            (_, Some(array)) if array.patch.is_none() => {
                let element = self.with_packing(array.element, row_major);
                self.program.types.array_of(element, array.length)
            }
            _ => ty,
        }
    }

    fn type_name_or_definition(&mut self) -> Result<(Type, Modifiers)> {
        let at = self.at();
        let ty = match self.symbol() {
            Symbol::STRUCT | Symbol::CLASS | Symbol::INTERFACE => self.nested(Self::structure)?,
            Symbol::VOID => self.expect(Symbol::VOID).map(|()| Type::Void)?,
            Symbol::UNSIGNED => {
                self.position += 1;
                match self.nested(Self::type_name_or_definition)?.0.numeric() {
                    Some(it) if it.base == Base::Min16Int => it.with_base(Base::Min16Uint).into(),
                    Some(it) if it.base == Base::Int => it.with_base(Base::Uint).into(),
                    _ => fail!(at, 3085, "unsigned cannot be used with this type"),
                }
            }
            _ => {
                let (meaning, length) = self.peek_meaning();
                if !matches!(meaning, Meaning::Type(..) | Meaning::Template(_) | Meaning::Object(_))
                {
                    require!(
                        length == 0,
                        at,
                        SYNTAX,
                        "unrecognized identifier '{}'",
                        self.text(at)
                    );
                    return Err(self.unexpected());
                }
                self.position += length;
                match meaning {
                    Meaning::Template(default) => {
                        self.nested(|this| this.numeric_template(default))?.into()
                    }
                    Meaning::Object(kind) => self.nested(|this| this.object_template(kind, at))?,
                    Meaning::Type(ty, modifiers) => return Ok((ty, modifiers)),
                    _ => Type::Void,
                }
            }
        };
        Ok((ty, Modifiers::empty()))
    }

    fn close_template(&mut self) -> Result<()> {
        if self.symbol() != Symbol::SHIFT_RIGHT {
            return self.expect(Symbol::GREATER);
        }
        if self.is_half_closed {
            self.position += 1;
        }
        self.is_half_closed = !self.is_half_closed;
        Ok(())
    }

    fn template_number(&mut self, range: std::ops::RangeInclusive<i64>) -> Result<u32> {
        self.expect(Symbol::COMMA)?;
        let at = self.at();
        let expression = self.binary(Operator::Add.precedence())?;
        let Some(number) = self.integer(expression)? else {
            fail!(at, 3020, "a template's size must be a literal scalar expression")
        };
        require!(
            range.contains(&number),
            at,
            3052,
            "this size must be between {} and {}",
            range.start(),
            range.end()
        );
        Ok(number as u32)
    }

    fn numeric_template(&mut self, default: Numeric) -> Result<Numeric> {
        if !self.take(Symbol::LESS) {
            return Ok(default);
        }
        let at = self.at();
        let Some(element) =
            self.stated_type()?.0.numeric().filter(|element| element.form == Form::Scalar)
        else {
            fail!(at, 3122, "the element type of a vector or matrix must be a scalar type")
        };
        let rows = if default.is_matrix() { self.template_number(1..=4)? as u8 } else { 1 };
        let columns = self.template_number(1..=4)? as u8;
        self.close_template()?;
        Ok(Numeric { form: default.form, rows, columns, ..element })
    }

    fn object_template(&mut self, kind: &'static ObjectKind, at: At) -> Result<Type> {
        let mut object = Object { kind, element: Type::Void, count: 0 };
        match kind.needs_element() {
            None => {}
            Some(false) if self.symbol() != Symbol::LESS => {
                object.element = Numeric::vector(Base::Float, 4).into();
            }
            Some(_) => {
                self.expect(Symbol::LESS)?;
                object.element = self.full_type()?.0;
                if kind.is_patch() {
                    object.count = self.template_number(1..=ARRAY_LENGTH)?;
                } else if kind.view().is_some_and(ResourceKind::is_multisampled)
                    && self.symbol() == Symbol::COMMA
                {
                    object.count = self.template_number(0..=128)?;
                }
                self.close_template()?;
                self.check_element(object, at)?;
            }
        }
        let ty = self.program.types.object_of(object);
        self.check_size(ty, at).map(|()| ty)
    }

    fn check_element(&self, Object { kind, element, .. }: Object, at: At) -> Result<()> {
        let types = &self.program.types;
        require!(
            element != Type::Void && types.object(element).is_none(),
            at,
            3124,
            "object element type cannot be an object type"
        );
        require!(
            !types.content(element).has_objects,
            at,
            3683,
            "resources cannot contain other resources"
        );
        let is_struct = types.structure(element).is_some();
        require!(
            is_struct || !matches!(kind.role, Role::Constants(_)),
            at,
            3124,
            "the element of a {} must be a struct",
            kind.name
        );
        if kind.view().is_some_and(ResourceKind::has_texels) {
            require!(
                types.array(element).is_none(),
                at,
                3037,
                "elements of typed buffers and textures cannot be arrays"
            );
            let mut components = SmallVec::<[Type; 4]>::new();
            if types.components(element) <= 4 {
                types.flatten(element, &mut components);
            }
            let words: u32 =
                components.iter().filter_map(|it| it.numeric()).map(|it| it.base.words()).sum();
            require!(
                (1..=4).contains(&words),
                at,
                3037,
                "elements of typed buffers and textures must fit in four 32-bit quantities"
            );
            let is_uniform = components.iter().all(|&it| it == components[0]);
            require!(is_uniform, at, 3037, "all components of a texel must have one type");
        }
        Ok(())
    }

    /// Reads `[N]…` after a name or a type. The first length may be left open, and is 0 then.
    pub(super) fn dimensions(&mut self, element: Type) -> Result<Type> {
        let at = self.at();
        let mut lengths = SmallVec::<[u32; 2]>::new();
        while self.take(Symbol::OPEN_SQUARE) {
            let at = self.at();
            let length = if self.symbol() == Symbol::CLOSE_SQUARE {
                require!(
                    lengths.is_empty(),
                    at,
                    3073,
                    "secondary array dimensions must be explicit"
                );
                0
            } else {
                let expression = self.expression()?;
                let Some(length) = self.integer(expression)? else {
                    fail!(at, 3058, "array dimensions must be literal scalar expressions")
                };
                let is_resource = self.program.types.object(element).is_some();
                let is_allowed = (1..=ARRAY_LENGTH).contains(&length)
                    || is_resource
                        && (0..=i64::from(u32::MAX)).contains(&length)
                        && self.options.unbounded_descriptor_tables;
                require!(
                    is_allowed,
                    at,
                    3059,
                    "array dimension must be between 1 and {ARRAY_LENGTH}"
                );
                length as u32
            };
            lengths.push(length);
            self.expect(Symbol::CLOSE_SQUARE)?;
        }
        if lengths.is_empty() {
            return Ok(element);
        }
        require!(element != Type::Void, at, 3038, "there are no arrays of void");
        let ty = lengths
            .iter()
            .rev()
            .fold(element, |element, &length| self.program.types.array_of(element, length));
        self.check_size(ty, at).map(|()| ty)
    }

    pub(super) fn check_size(&self, ty: Type, at: At) -> Result<()> {
        let content = self.program.types.content(ty);
        let is_table = self.program.types.object(self.program.types.innermost(ty).0).is_some();
        let components = limits::COMPONENTS;
        let depth = limits::LAYOUT_NESTING;
        let members = limits::LAYOUT_MEMBERS;
        require!(
            content.components <= components || is_table,
            at,
            Limit,
            "a type has more than {components} components"
        );
        require!(content.depth as usize <= depth, at, Limit, "types nest deeper than {depth}");
        require!(
            content.members as usize <= members,
            at,
            Limit,
            "a type has more than {members} members"
        );
        Ok(())
    }

    pub(super) fn is_open_array(&self, ty: Type) -> bool {
        self.program.types.array(ty).is_some_and(|array| array.length == 0)
    }

    pub(super) fn typedef(&mut self) -> Result<()> {
        self.expect(Symbol::TYPEDEF)?;
        let at = self.at();
        let (element, modifiers) = self.stated_type()?;
        self.allow_only(modifiers, Modifiers::OF_TYPE | Modifiers::PRECISE, at, 3047, "types")?;
        loop {
            let (name, at) = self.expect_name()?;
            let ty = self.dimensions(element)?;
            require!(
                !self.is_open_array(ty),
                at,
                3072,
                "array dimensions of type must be explicit"
            );
            self.declare(
                name,
                at,
                Meaning::Type(ty, modifiers & (Modifiers::CONST | Modifiers::PRECISE)),
            )?;
            if !self.take(Symbol::COMMA) {
                return self.expect(Symbol::SEMICOLON);
            }
        }
    }

    pub(super) fn allow_only(
        &self,
        modifiers: Modifiers,
        allowed: Modifiers,
        at: At,
        code: u16,
        what: &str,
    ) -> Result<()> {
        match (modifiers - allowed).iter_names().next() {
            Some((name, _)) => {
                fail!(at, code, "{what} cannot be declared '{}'", name.to_ascii_lowercase())
            }
            None => Ok(()),
        }
    }
}
