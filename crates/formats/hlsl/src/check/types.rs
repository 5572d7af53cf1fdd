//! Modifiers, type names and array dimensions.

use super::Checker;
use super::names::Meaning;
use crate::built_in::BuiltInType;
use crate::code::Code;
use crate::fault::{At, Fault, Result, fail, fault, require};
use crate::object::{ObjectKind, Role};
use crate::symbol::Symbol;
use crate::syntax::{
    Declarator, Dimension, Id, List, Modifiers, Name, Path, TemplateArgument, TypeName,
    TypeSpecifier,
};
use crate::types::{Base, Form, Numeric, Object, Type};
use dxshift_interface::{ComponentType, ResourceKind, limits};
use smallvec::SmallVec;
use std::ops::RangeInclusive;

/// FXC's limit on one dimension of an array.
const ARRAY_LENGTH: i64 = 65536;

/// A type with the modifiers that come with it.
#[derive(Clone, Copy)]
pub(super) struct Specified {
    pub ty: Type,
    pub modifiers: Modifiers,
    /// The `typedef` that names its struct, or that of its elements.
    pub alias: Symbol,
}

impl From<Type> for Specified {
    fn from(ty: Type) -> Self {
        Self { ty, modifiers: Modifiers::empty(), alias: Symbol::NONE }
    }
}

impl Checker<'_> {
    /// A type whose matrices have an order only if that is stated.
    #[inline]
    pub(super) fn stated_type(&mut self, id: Id<TypeSpecifier>) -> Result<Specified> {
        let specifier = &self.syntax[id];
        let named = match &specifier.name {
            TypeName::Void => Type::Void.into(),
            TypeName::Named(path, arguments) => self.named_type(path, *arguments)?,
            TypeName::Elaborated(name) => self.elaborated(*name)?.into(),
            TypeName::Definition(structure) => self.structure(&self.syntax[*structure])?.into(),
        };
        if specifier.modifiers.is_empty() && !specifier.is_unsigned {
            return Ok(named);
        }
        let ty = self.modified(named.ty, specifier)?;
        Ok(Specified { ty, modifiers: specifier.modifiers | named.modifiers, ..named })
    }

    /// The same, with the order that holds at its place for the other matrices.
    #[inline]
    pub(super) fn full_type(&mut self, id: Id<TypeSpecifier>) -> Result<Specified> {
        let Specified { ty, modifiers, alias } = self.stated_type(id)?;
        // No pragma reaches into an array that a `typedef` has made.
        let row_major = ty.numeric().is_some() && self.order_at(id) == Some(true);
        let ty = self.with_order(ty, row_major);
        Ok(Specified { ty, modifiers, alias })
    }

    /// Whether a pragma or a flag says that the matrices of a type are stored by row.
    #[inline]
    fn order_at(&self, id: Id<TypeSpecifier>) -> Option<bool> {
        self.sources.matrix_order_before(self.syntax[id].span.end).or(self.dialect.row_major)
    }

    fn modified(&mut self, mut ty: Type, specifier: &TypeSpecifier) -> Result<Type> {
        let at = specifier.span.start;
        let modifiers = specifier.modifiers;
        if specifier.is_unsigned {
            ty = match ty.numeric() {
                Some(it) if it.base == Base::Min16Int => it.with_base(Base::Min16Uint).into(),
                Some(it) if it.base == Base::Int => it.with_base(Base::Uint).into(),
                _ => fail!(at, TypeModifier, "unsigned cannot be used with this type"),
            };
        }
        if modifiers.intersects(Modifiers::MATRIX_ORDER) {
            let Some(matrix) = ty.numeric().filter(|numeric| numeric.is_matrix()) else {
                fail!(
                    at,
                    OrderWithoutMatrix,
                    "non-matrix types cannot be declared 'row_major' or 'column_major'"
                )
            };
            let by_row = modifiers.contains(Modifiers::ROW_MAJOR);
            let agrees =
                !modifiers.contains(Modifiers::MATRIX_ORDER) && matrix.row_major != Some(!by_row);
            require!(
                agrees,
                at,
                DuplicateUsage,
                "matrix types cannot be both column_major and row_major"
            );
            ty = self.with_order(ty, by_row);
        }
        if modifiers.intersects(Modifiers::RANGE) {
            let numeric = match ty.numeric() {
                Some(it) if it.base.is_float() && !modifiers.contains(Modifiers::RANGE) => it,
                _ => fail!(at, TypeModifier, "unorm or snorm cannot be used with this type"),
            };
            let is_unorm = modifiers.contains(Modifiers::UNORM);
            let range = if is_unorm { ComponentType::Unorm } else { ComponentType::Snorm };
            ty = Numeric { range: Some(range), ..numeric }.into();
        }
        if modifiers.contains(Modifiers::NOINTERPOLATION) {
            require!(
                modifiers & Modifiers::INTERPOLATION == Modifiers::NOINTERPOLATION,
                at,
                DuplicateUsage,
                "nointerpolation cannot be used with linear, noperspective, centroid or sample"
            );
        }
        Ok(ty)
    }

    /// Gives a matrix that has no order yet this one.
    #[inline]
    fn with_order(&mut self, ty: Type, row_major: bool) -> Type {
        match (ty, self.program.types.array(ty)) {
            (Type::Numeric(it), _) if it.is_matrix() => {
                Numeric { row_major: it.row_major.or(Some(row_major)), ..it }.into()
            }
            (_, Some(array)) if array.patch.is_none() => {
                let element = self.with_order(array.element, row_major);
                self.program.types.array_of(element, array.length)
            }
            _ => ty,
        }
    }

    #[inline]
    fn named_type(&mut self, path: &Path, arguments: List<TemplateArgument>) -> Result<Specified> {
        let Name { symbol, at } = path.name;
        let arguments = &self.syntax[arguments];
        let ty: Type = match self.meaning_of_path(path) {
            Some(Meaning::BuiltInType(BuiltInType::Numeric(numeric))) => numeric.into(),
            Some(Meaning::BuiltInType(BuiltInType::Shape(shape))) => {
                self.numeric_template(shape, arguments, at)?.into()
            }
            Some(Meaning::BuiltInType(BuiltInType::Object(kind))) => {
                return self.object_template(kind, arguments, at);
            }
            Some(Meaning::Type(specified)) => return Ok(specified),
            Some(Meaning::Faulty) => return Err(Fault::follows()),
            _ => {
                let fault = fault!(at, Syntax, "unrecognized identifier '{}'", self.name(symbol));
                return Err(self.unless_doubted(symbol, fault));
            }
        };
        Ok(ty.into())
    }

    /// `struct NAME`
    fn elaborated(&mut self, Name { symbol, at }: Name) -> Result<Type> {
        if let Some(Meaning::Type(Specified { ty, .. })) = self.meaning(symbol)
            && self.program.types.structure(ty).is_some_and(|it| it.name == symbol)
        {
            return Ok(ty);
        }
        let fault = fault!(at, Syntax, "'{}' is not a struct or class", self.name(symbol));
        Err(self.unless_doubted(symbol, fault))
    }

    #[cold]
    fn wrong_arguments(&self, at: At) -> Box<Fault> {
        fault!(at, Syntax, "syntax error: '{}' has the wrong arguments in <>", self.text(at))
    }

    fn template_number(
        &mut self,
        argument: TemplateArgument,
        range: RangeInclusive<i64>,
    ) -> Result<u32> {
        let operand = match argument {
            TemplateArgument::Value(operand) => operand,
            TemplateArgument::Type(ty) => return Err(self.unexpected(self.syntax[ty].span.start)),
        };
        let at = self.syntax[operand].at;
        let Some(number) = self.stated_integer(operand)? else {
            fail!(at, TypeMismatch, "a template's size must be a literal scalar expression")
        };
        let (least, most) = (range.start(), range.end());
        require!(
            range.contains(&number),
            at,
            TemplateSize,
            "this size must be between {least} and {most}"
        );
        Ok(number as u32)
    }

    fn numeric_template(
        &mut self,
        default: Numeric,
        arguments: &[TemplateArgument],
        at: At,
    ) -> Result<Numeric> {
        let (element, rows, columns) = match (arguments, default.is_matrix()) {
            ([], _) => return Ok(default),
            (&[TemplateArgument::Type(element), columns], false) => (element, None, columns),
            (&[TemplateArgument::Type(element), rows, columns], true) => {
                (element, Some(rows), columns)
            }
            _ => return Err(self.wrong_arguments(at)),
        };
        let scalar = match self.stated_type(element)?.ty.numeric() {
            Some(scalar) if scalar.form == Form::Scalar => scalar,
            _ => fail!(
                self.syntax[element].span.start,
                ShapeElement,
                "the element type of a vector or matrix must be a scalar type"
            ),
        };
        let rows = rows.map_or(Ok(1), |rows| self.template_number(rows, 1..=4))? as u8;
        let columns = self.template_number(columns, 1..=4)? as u8;
        Ok(Numeric { form: default.form, rows, columns, ..scalar })
    }

    fn object_template(
        &mut self,
        kind: &'static ObjectKind,
        arguments: &[TemplateArgument],
        at: At,
    ) -> Result<Specified> {
        let mut alias = Symbol::NONE;
        let mut object = Object { kind, element: Type::Void, count: 0 };
        match (kind.needs_element(), arguments) {
            (None, _) => {}
            (Some(false), []) => object.element = Numeric::vector(Base::Float, 4).into(),
            (Some(_), [TemplateArgument::Type(element), rest @ ..]) => {
                let element = self.element_type(*element)?;
                object.element = element.ty;
                alias = element.alias;
                let has_samples = kind.view().is_some_and(ResourceKind::is_multisampled);
                object.count = match *rest {
                    [] if !kind.is_patch() => 0,
                    [count] if kind.is_patch() => self.template_number(count, 1..=ARRAY_LENGTH)?,
                    [count] if has_samples => self.template_number(count, 0..=128)?,
                    _ => return Err(self.wrong_arguments(at)),
                };
                self.check_element(object, at)?;
            }
            _ => return Err(self.wrong_arguments(at)),
        }
        let ty = self.program.types.object_of(object);
        self.check_size(ty, at)?;
        Ok(Specified { alias, ..ty.into() })
    }

    /// No pragma and no flag reaches a matrix between angle brackets.
    fn element_type(&mut self, id: Id<TypeSpecifier>) -> Result<Specified> {
        let TypeSpecifier { modifiers, span, .. } = self.syntax[id];
        if !Modifiers::RANGE.contains(modifiers) {
            return Err(self.unexpected(span.start));
        }
        let stated = self.stated_type(id)?;
        Ok(Specified { ty: self.with_order(stated.ty, false), ..stated })
    }

    fn check_element(&self, Object { kind, element, .. }: Object, at: At) -> Result<()> {
        let types = &self.program.types;
        require!(
            element != Type::Void && types.object(element).is_none(),
            at,
            ObjectElement,
            "object element type cannot be an object type"
        );
        require!(
            !types.content(element).has_objects,
            at,
            NestedResource,
            "resources cannot contain other resources"
        );
        require!(
            types.structure(element).is_some() || !matches!(kind.role, Role::Constants(_)),
            at,
            ObjectElement,
            "the element of a {} must be a struct",
            kind.name
        );
        if kind.resource().is_some_and(|(kind, _)| kind == ResourceKind::StructuredBuffer) {
            self.excuse([element])?;
            require!(
                types.components(element) > 0,
                at,
                ElementType,
                "object's templated type must have at least one element"
            );
        }
        if !kind.view().is_some_and(ResourceKind::has_texels) {
            return Ok(());
        }
        self.excuse([element])?;
        require!(
            types.array(element).is_none(),
            at,
            ElementType,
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
            ElementType,
            "elements of typed buffers and textures must fit in four 32-bit quantities"
        );
        let is_uniform = components.iter().all(|&it| it == components[0]);
        require!(is_uniform, at, ElementType, "all components of a texel must have one type");
        Ok(())
    }

    /// The type with its `[N]…`. The first length may be left open, and is 0 then.
    #[inline]
    pub(super) fn with_dimensions(
        &mut self,
        element: Type,
        dimensions: List<Dimension>,
    ) -> Result<Type> {
        if dimensions.is_empty() {
            Ok(element)
        } else {
            self.array(element, &self.syntax[dimensions])
        }
    }

    fn array(&mut self, element: Type, dimensions: &[Dimension]) -> Result<Type> {
        let is_unbounded =
            self.program.types.object(element).is_some() && self.dialect.has_unbounded_arrays;
        let allowed = if is_unbounded { 0..=i64::from(u32::MAX) } else { 1..=ARRAY_LENGTH };
        let mut lengths = SmallVec::<[u32; 2]>::new();
        for &Dimension { at, length } in dimensions {
            let Some(operand) = length else {
                require!(
                    lengths.is_empty(),
                    at,
                    OpenInnerDimension,
                    "secondary array dimensions must be explicit"
                );
                lengths.push(0);
                continue;
            };
            let at = self.syntax[operand].at;
            let Some(length) = self.stated_integer(operand)? else {
                fail!(
                    at,
                    DimensionNotLiteral,
                    "array dimensions must be literal scalar expressions"
                )
            };
            require!(
                allowed.contains(&length),
                at,
                DimensionRange,
                "array dimension must be between 1 and {ARRAY_LENGTH}"
            );
            lengths.push(length as u32);
        }
        let at = dimensions[0].at;
        require!(element != Type::Void, at, VoidVariable, "there are no arrays of void");
        let mut ty = element;
        for &length in lengths.iter().rev() {
            ty = self.program.types.array_of(ty, length);
        }
        self.check_size(ty, at)?;
        Ok(ty)
    }

    pub(super) fn check_size(&self, ty: Type, at: At) -> Result<()> {
        let content = self.program.types.content(ty);
        let is_table = self.program.types.innermost_object(ty).is_some();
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

    pub(super) fn typedef(
        &mut self,
        ty: Id<TypeSpecifier>,
        declarators: List<Declarator>,
    ) -> Result<()> {
        let at = self.syntax[ty].span.start;
        let specified = self.stated_type(ty).and_then(|mut specified| {
            if let Some(row_major) = self.order_at(ty) {
                specified.ty = self.with_order(specified.ty, row_major);
            }
            let allowed = Modifiers::OF_ALIAS;
            allow_only(specified.modifiers, allowed, at, Code::ForbiddenModifier, "types")?;
            Ok(specified)
        });
        let specified = self.reported(specified);
        for declarator in &self.syntax[declarators] {
            let declared = specified.clone().and_then(|it| self.declare_type(it, declarator));
            if self.reported(declared).is_err() {
                self.declare_faulty(declarator.name.symbol);
            }
        }
        Ok(())
    }

    fn declare_type(&mut self, element: Specified, declarator: &Declarator) -> Result<()> {
        let ty = self.with_dimensions(element.ty, declarator.dimensions)?;
        require!(
            !self.is_open_array(ty),
            declarator.name.at,
            OpenDimension,
            "array dimensions of type must be explicit"
        );
        let modifiers = element.modifiers & (Modifiers::CONST | Modifiers::PRECISE);
        let alias =
            if matches!(ty, Type::Struct(_)) { declarator.name.symbol } else { element.alias };
        self.declare(declarator.name, Meaning::Type(Specified { ty, modifiers, alias }))
    }
}

#[inline]
pub(super) fn allow_only(
    modifiers: Modifiers,
    allowed: Modifiers,
    at: At,
    code: Code,
    what: &str,
) -> Result<()> {
    if allowed.contains(modifiers) {
        return Ok(());
    }
    let name = (modifiers - allowed).iter_names().next().map_or("", |(name, _)| name);
    fail!(at, { code }, "{what} cannot be declared '{}'", name.to_ascii_lowercase())
}
