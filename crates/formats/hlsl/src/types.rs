//! The types of HLSL.

use crate::fault::At;
use crate::layout::{Packing, WORD};
use crate::object::ObjectKind;
use crate::scopes::ScopeId;
use crate::symbol::{Symbol, Symbols};
use crate::syntax::Modifiers;
use crate::tree::{FunctionId, Semantic};
use dxshift_interface::{ComponentType, MinPrecision};
use foldhash::HashMap;
use std::ops::{Index, IndexMut};

/// The type of one number. Where two meet, the later one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Base {
    Bool,
    /// An integer without a suffix, which takes the type of what it meets.
    LiteralInt,
    Min12Int,
    Min16Int,
    Min16Uint,
    Int,
    Uint,
    LiteralFloat,
    Min10Float,
    Min16Float,
    Half,
    Float,
    Double,
}

impl Base {
    pub const NAMED: [(&str, Self); 12] = [
        ("float", Self::Float),
        ("uint", Self::Uint),
        ("int", Self::Int),
        ("bool", Self::Bool),
        ("half", Self::Half),
        ("double", Self::Double),
        ("dword", Self::Uint),
        ("min16float", Self::Min16Float),
        ("min10float", Self::Min10Float),
        ("min16int", Self::Min16Int),
        ("min12int", Self::Min12Int),
        ("min16uint", Self::Min16Uint),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED.iter().find(|named| named.1 == self.concrete()).map_or("", |named| named.0)
    }

    pub fn is_float(self) -> bool {
        self >= Self::LiteralFloat
    }

    pub fn is_integer(self) -> bool {
        self != Self::Bool && !self.is_float()
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Uint | Self::Min16Uint)
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Self::LiteralInt | Self::LiteralFloat)
    }

    /// What a literal is if nothing else decides.
    pub fn concrete(self) -> Self {
        match self {
            Self::LiteralInt => Self::Int,
            Self::LiteralFloat => Self::Float,
            other => other,
        }
    }

    pub fn common(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (lower, higher) if higher.is_literal() && !lower.is_literal() => higher.concrete(),
            (Self::Min16Uint, Self::Int) => Self::Uint,
            (_, higher) => higher,
        }
    }

    pub fn min_precision(self) -> Option<MinPrecision> {
        match self {
            Self::Min12Int | Self::Min16Int => Some(MinPrecision::Sint16),
            Self::Min16Uint => Some(MinPrecision::Uint16),
            Self::Min10Float => Some(MinPrecision::Float10),
            Self::Min16Float => Some(MinPrecision::Float16),
            _ => None,
        }
    }

    /// What it is in a signature or a texel.
    pub fn component(self) -> ComponentType {
        match self {
            _ if self.is_float() => ComponentType::Float32,
            Self::Bool | Self::Uint | Self::Min16Uint => ComponentType::Uint32,
            _ => ComponentType::Sint32,
        }
    }

    /// What it takes in memory.
    pub fn bytes(self) -> u32 {
        if self == Self::Double { 8 } else { 4 }
    }

    /// The lanes of a register that it takes.
    pub fn words(self) -> u32 {
        self.bytes().div_ceil(WORD)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Scalar,
    Vector,
    Matrix,
}

/// A scalar, vector or matrix. A vector is one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Numeric {
    pub base: Base,
    pub form: Form,
    pub rows: u8,
    pub columns: u8,
    /// Whether a matrix is stored by row, once that is decided.
    pub row_major: Option<bool>,
    /// `Unorm` or `Snorm`.
    pub range: Option<ComponentType>,
}

impl Numeric {
    pub const fn scalar(base: Base) -> Self {
        Self { base, form: Form::Scalar, rows: 1, columns: 1, row_major: None, range: None }
    }

    pub const fn vector(base: Base, lanes: usize) -> Self {
        Self { form: Form::Vector, columns: lanes as u8, ..Self::scalar(base) }
    }

    /// A scalar for one lane, and otherwise a vector.
    pub const fn lanes(base: Base, lanes: usize) -> Self {
        if lanes == 1 { Self::scalar(base) } else { Self::vector(base, lanes) }
    }

    pub const fn matrix(base: Base, rows: u8, columns: u8) -> Self {
        Self { form: Form::Matrix, rows, columns, ..Self::scalar(base) }
    }

    pub fn with_base(self, base: Base) -> Self {
        Self { base, range: None, ..self }
    }

    pub fn count(self) -> usize {
        usize::from(self.rows * self.columns)
    }

    pub fn is_matrix(self) -> bool {
        self.form == Form::Matrix
    }

    /// Whether it is one row or one column.
    pub fn is_line(self) -> bool {
        self.rows == 1 || self.columns == 1
    }

    pub fn is_column_major(self) -> bool {
        self.is_matrix() && self.row_major != Some(true)
    }

    /// The vectors that it is stored as, and the lanes of each.
    pub fn stored(self) -> (u32, u32) {
        let rows = self.rows.into();
        let columns = self.columns.into();
        if self.is_column_major() { (columns, rows) } else { (rows, columns) }
    }

    pub fn same(self, other: Self) -> bool {
        (self.base, self.form, self.rows, self.columns)
            == (other.base, other.form, other.rows, other.columns)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    #[default]
    Void,
    /// The type of `NULL`.
    Null,
    Numeric(Numeric),
    /// Equal arrays and objects have one place in [`Types`], so `==` compares any two types.
    Array(u32),
    Object(u32),
    Struct(StructId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct StructId(u32);

impl From<Numeric> for Type {
    fn from(numeric: Numeric) -> Self {
        Self::Numeric(numeric)
    }
}

impl From<Base> for Type {
    fn from(base: Base) -> Self {
        Self::Numeric(Numeric::scalar(base))
    }
}

impl Type {
    pub fn numeric(self) -> Option<Numeric> {
        if let Self::Numeric(numeric) = self { Some(numeric) } else { None }
    }
}

/// What a type holds, counted once when it is made.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Content {
    /// Numbers and objects; it saturates.
    pub components: u32,
    pub has_numbers: bool,
    pub has_objects: bool,
    pub depth: u32,
    /// Fields, with each struct expanded at each use.
    pub members: u32,
    /// The bytes of its widest number.
    pub alignment: u32,
    pub has_precise_members: bool,
    /// Whether a member is missing because of an error.
    pub is_faulty: bool,
    /// The size in each [`Packing`].
    pub sizes: [u32; 4],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Array {
    pub element: Type,
    /// 0 while it is not stated.
    pub length: u32,
    /// Whether it is an `InputPatch` or an `OutputPatch`.
    pub patch: Option<&'static ObjectKind>,
    content: Content,
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: Symbol,
    pub at: At,
    pub ty: Type,
    /// The `typedef` that names its struct.
    pub alias: Symbol,
    pub modifiers: Modifiers,
    pub semantic: Option<Semantic>,
    /// Its offset in each [`Packing`].
    pub offsets: [u32; 4],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Struct {
    pub name: Symbol,
    /// Those of its base come first.
    pub fields: Vec<Field>,
    pub methods: Vec<FunctionId>,
    /// The struct and the interfaces that it derives from, directly or not.
    pub ancestors: Vec<StructId>,
    pub is_interface: bool,
    pub base: Option<Type>,
    /// That of its members.
    pub scope: ScopeId,
    pub content: Content,
}

/// A texture, buffer, sampler, stream or effect object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Object {
    pub kind: &'static ObjectKind,
    pub element: Type,
    /// The samples of each texel.
    pub count: u32,
}

#[derive(Default)]
pub(crate) struct Types {
    arrays: Vec<Array>,
    structs: Vec<Struct>,
    objects: Vec<Object>,
    /// Each array and object by its element, its count, and the name of its kind if it has one.
    interned: HashMap<(Type, u32, &'static str), Type>,
}

impl Index<StructId> for Types {
    type Output = Struct;

    fn index(&self, id: StructId) -> &Struct {
        &self.structs[id.0 as usize]
    }
}

impl IndexMut<StructId> for Types {
    fn index_mut(&mut self, id: StructId) -> &mut Struct {
        &mut self.structs[id.0 as usize]
    }
}

impl Types {
    pub fn clear(&mut self) {
        self.arrays.clear();
        self.structs.clear();
        self.objects.clear();
        self.interned.clear();
    }

    pub fn array_of(&mut self, element: Type, length: u32) -> Type {
        self.intern(element, length, None)
    }

    pub fn object_of(&mut self, object: Object) -> Type {
        self.intern(object.element, object.count, Some(object.kind))
    }

    fn intern(&mut self, element: Type, count: u32, kind: Option<&'static ObjectKind>) -> Type {
        let key = (element, count, kind.map_or("", |kind| kind.name));
        if let Some(&known) = self.interned.get(&key) {
            return known;
        }
        let ty = match kind {
            Some(kind) if !kind.is_patch() => {
                self.objects.push(Object { kind, element, count });
                Type::Object(self.objects.len() as u32 - 1)
            }
            patch => {
                let content = self.array_content(element, count);
                self.arrays.push(Array { element, length: count, patch, content });
                Type::Array(self.arrays.len() as u32 - 1)
            }
        };
        self.interned.insert(key, ty);
        ty
    }

    fn array_content(&self, element: Type, length: u32) -> Content {
        let inner = self.content(element);
        let sizes = Packing::ALL.map(|packing| {
            let last = self.stride(element, packing).saturating_mul(length.max(1) - 1);
            last.saturating_add(inner.sizes[packing as usize])
        });
        Content { components: sizes[0], depth: inner.depth + 1, sizes, ..inner }
    }

    pub fn add_struct(&mut self, structure: Struct) -> StructId {
        self.structs.push(structure);
        StructId(self.structs.len() as u32 - 1)
    }

    /// Appends a field, and gives it its offsets.
    pub fn add_field(&mut self, id: StructId, mut field: Field) {
        let outer = self[id].content;
        let inner = self.content(field.ty);
        let previous = self[id].fields.last();
        field.offsets = Packing::ALL.map(|packing| {
            let end = outer.sizes[packing as usize]
                .max(previous.map_or(0, |it| it.offsets[packing as usize]));
            self.align_after(previous.map(|it| it.ty), end, field.ty, packing)
        });
        // A member that takes no room may move the next one, but does not lengthen the struct.
        let sizes = std::array::from_fn(|packing| match inner.sizes[packing] {
            0 => outer.sizes[packing],
            size => field.offsets[packing].saturating_add(size),
        });
        self[id].content = Content {
            components: outer.components.saturating_add(inner.components),
            sizes,
            alignment: outer.alignment.max(inner.alignment),
            has_precise_members: outer.has_precise_members
                || inner.has_precise_members
                || field.modifiers.contains(Modifiers::PRECISE),
            is_faulty: outer.is_faulty || inner.is_faulty,
            has_numbers: outer.has_numbers || inner.has_numbers,
            has_objects: outer.has_objects || inner.has_objects,
            depth: outer.depth.max(inner.depth + 1),
            members: outer.members.saturating_add(inner.members).saturating_add(1),
        };
        self[id].fields.push(field);
    }

    /// The object that a type is, or that it is an array of.
    #[inline]
    pub fn innermost_object(&self, ty: Type) -> Option<Object> {
        self.object(self.innermost(ty).0)
    }

    pub fn array(&self, ty: Type) -> Option<Array> {
        if let Type::Array(id) = ty { Some(self.arrays[id as usize]) } else { None }
    }

    pub fn object(&self, ty: Type) -> Option<Object> {
        if let Type::Object(id) = ty { Some(self.objects[id as usize]) } else { None }
    }

    pub fn structure(&self, ty: Type) -> Option<&Struct> {
        if let Type::Struct(id) = ty { Some(&self[id]) } else { None }
    }

    pub fn all_structs(&self) -> impl DoubleEndedIterator<Item = Type> {
        (0..self.structs.len() as u32).map(|id| Type::Struct(StructId(id)))
    }

    pub fn fields(&self, ty: Type) -> &[Field] {
        self.structure(ty).map_or(&[], |structure| &structure.fields)
    }

    pub fn is_interface(&self, ty: Type) -> bool {
        self.structure(ty).is_some_and(|structure| structure.is_interface)
    }

    pub fn derives(&self, ty: Type, ancestor: Type) -> bool {
        matches!((self.structure(ty), ancestor), (Some(it), Type::Struct(id)) if it.ancestors.contains(&id))
    }

    /// The type within all of its array dimensions, and their product.
    pub fn innermost(&self, mut ty: Type) -> (Type, u32) {
        let mut count = 1_u32;
        while let Some(array) = self.array(ty) {
            ty = array.element;
            count = count.saturating_mul(array.length);
        }
        (ty, count)
    }

    #[inline]
    pub fn content(&self, ty: Type) -> Content {
        match ty {
            Type::Void => Content::default(),
            Type::Numeric(it) => {
                let sizes = Packing::ALL.map(|packing| packing.size_of(it));

                Content {
                    components: sizes[0],
                    has_numbers: true,
                    alignment: it.base.bytes(),
                    sizes,
                    ..Content::default()
                }
            }
            Type::Array(id) => self.arrays[id as usize].content,
            Type::Struct(id) => self[id].content,
            Type::Object(_) | Type::Null => Content {
                components: 1,
                has_objects: true,
                sizes: [1, 0, 0, 0],
                ..Content::default()
            },
        }
    }

    #[inline]
    pub fn components(&self, ty: Type) -> usize {
        self.content(ty).components as usize
    }

    /// Calls `visit` with each numeric type and object in `ty`, in order.
    pub fn each_leaf(&self, ty: Type, visit: &mut impl FnMut(Type)) {
        match ty {
            Type::Numeric(_) | Type::Object(_) | Type::Null => visit(ty),
            _ if self.components(ty) == 0 => {}
            Type::Array(id) => {
                let Array { element, length, .. } = self.arrays[id as usize];
                for _ in 0..length {
                    self.each_leaf(element, visit);
                }
            }
            _ => {
                for field in self.fields(ty) {
                    self.each_leaf(field.ty, visit);
                }
            }
        }
    }

    /// Appends the type of each component.
    pub fn flatten(&self, ty: Type, into: &mut impl Extend<Type>) {
        self.each_leaf(ty, &mut |leaf| match leaf {
            Type::Numeric(numeric) => {
                into.extend(std::iter::repeat_n(numeric.base.into(), numeric.count()));
            }
            object => into.extend([object]),
        });
    }

    /// Whether two types are one, however their matrices are stored.
    pub fn same(&self, a: Type, b: Type) -> bool {
        match (a, b) {
            (Type::Numeric(a), Type::Numeric(b)) => a.same(b),
            (Type::Array(a), Type::Array(b)) => {
                let a = self.arrays[a as usize];
                let b = self.arrays[b as usize];
                a.length == b.length && self.same(a.element, b.element)
            }
            (Type::Object(a), Type::Object(b)) => {
                let a = self.objects[a as usize];
                let b = self.objects[b as usize];
                a.kind.name == b.kind.name && a.count == b.count && self.same(a.element, b.element)
            }
            _ => a == b,
        }
    }

    /// The type as HLSL spells it.
    pub fn name(&self, ty: Type, symbols: &Symbols) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Null => "NULL".into(),
            Type::Numeric(Numeric { base, form, rows, columns, .. }) => match form {
                Form::Scalar => base.name().into(),
                Form::Vector => format!("{}{columns}", base.name()),
                Form::Matrix => format!("{}{rows}x{columns}", base.name()),
            },
            Type::Array(_) => {
                let dimensions =
                    std::iter::successors(self.array(ty), |array| self.array(array.element));
                dimensions.fold(self.name(self.innermost(ty).0, symbols), |name, array| {
                    format!("{name}[{}]", array.length)
                })
            }
            Type::Struct(id) => format!("struct {}", &symbols[self[id].name]),
            Type::Object(id) => match self.objects[id as usize] {
                Object { kind, element: Type::Void, .. } => kind.name.into(),
                Object { kind, element, .. } => {
                    format!("{}<{}>", kind.name, self.name(element, symbols))
                }
            },
        }
    }
}
