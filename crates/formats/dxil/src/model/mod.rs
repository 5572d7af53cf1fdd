//! An LLVM module as flat tables.
//!
//! Globals, functions, constants, arguments and results share one table, [`Module::values`], in any
//! order. Every list is a [`Span`] of one of the module's pools. In a decoded module every id and
//! span is in range, and only a pointer to a named struct refers to a type that comes after it.

mod operation;

pub use dxshift_ir::Span;
pub use operation::{Atomic, Binary, Cast, FAST, Operation, Predicate};
use std::ops::Index;

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident => $table:ident: $item:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl $id {
            /// The position, for indexing tables.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Module {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }
    )*};
}

ids! {
    /// An entry of [`Module::types`].
    TypeId => types: Type;
    /// An entry of [`Module::values`].
    ValueId => values: Value;
    /// An entry of [`Module::metadata`].
    MetadataId => metadata: Metadata;
}

impl ValueId {
    /// The result of an instruction that has none.
    pub const NONE: Self = Self(u32::MAX);
}

/// A whole module.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The target triple, in `text`.
    pub triple: Span,
    /// The data layout, in `text`.
    pub data_layout: Span,
    /// Every type.
    pub types: Vec<Type>,
    /// Every value.
    pub values: Vec<Value>,
    /// The global variables.
    pub globals: Vec<Global>,
    /// The functions, declared and defined.
    pub functions: Vec<Function>,
    /// The basic blocks of all functions, as spans of `instructions`. Each ends with its only
    /// terminator.
    pub blocks: Vec<Span>,
    /// The instructions of all functions.
    pub instructions: Vec<Instruction>,
    /// In a decoded module, whether one of them is an atomic on memory.
    pub has_atomics: bool,
    /// Lists of attribute group ids, in `numbers`. A function or call names one by its position
    /// plus 1.
    pub attribute_lists: Vec<Span>,
    /// The attribute groups.
    pub attribute_groups: Vec<AttributeGroup>,
    /// The attributes of all groups.
    pub attributes: Vec<Attribute>,
    /// Every metadata string, value and node.
    pub metadata: Vec<Metadata>,
    /// Each name, in `text`, with its nodes, in `nodes`.
    pub named_metadata: Vec<(Span, Span)>,
    /// The number and name of each kind of attachment.
    pub metadata_kinds: Vec<(u32, Span)>,
    /// The metadata on instructions, in their order.
    pub attachments: Vec<Attachment>,
    /// The source positions of instructions, in their order.
    pub locations: Vec<Location>,
    /// The names of arguments and results.
    pub value_names: Vec<(ValueId, Span)>,
    /// The names of entries of `blocks`.
    pub block_names: Vec<(u32, Span)>,
    /// For entries of `blocks`, in order: the rank, in `numbers`, of each branch to it from the
    /// last to the first.
    pub block_orders: Vec<(u32, Span)>,
    /// The pool of struct members and function signatures.
    pub type_lists: Vec<TypeId>,
    /// The pool of operands.
    pub operands: Vec<ValueId>,
    /// The pool of array data, attribute lists and debug fields.
    pub numbers: Vec<u64>,
    /// The pool of the operands of metadata nodes.
    pub nodes: Vec<Option<MetadataId>>,
    /// The pool of strings.
    pub text: Vec<u8>,
}

impl Module {
    /// Forgets everything but the allocations.
    pub fn clear(&mut self) {
        macro_rules! clear {
            ($($table:ident)*) => { $(self.$table.clear();)* };
        }
        clear!(types values globals functions blocks instructions);
        clear!(attribute_lists attribute_groups attributes);
        clear!(metadata named_metadata metadata_kinds attachments locations);
        clear!(value_names block_names block_orders);
        clear!(type_lists operands numbers nodes text);
        self.has_atomics = false;
        self.triple = Span::default();
        self.data_layout = Span::default();
    }

    /// A string.
    #[inline]
    pub fn text(&self, span: Span) -> &[u8] {
        &self.text[span.range()]
    }

    /// A list of operands.
    #[inline]
    pub fn operands(&self, span: Span) -> &[ValueId] {
        &self.operands[span.range()]
    }

    /// A list of types.
    #[inline]
    pub fn type_list(&self, span: Span) -> &[TypeId] {
        &self.type_lists[span.range()]
    }

    /// The type of a value.
    #[inline]
    pub fn type_of(&self, value: ValueId) -> &Type {
        &self[self[value].ty]
    }

    /// What a value points to, and its address space, if it is a pointer.
    #[inline]
    pub fn pointee(&self, pointer: ValueId) -> Option<(TypeId, u32)> {
        match *self.type_of(pointer) {
            Type::Pointer(pointee, space) => Some((pointee, space)),
            _ => None,
        }
    }

    /// The bits of a constant integer or float.
    #[inline]
    pub fn bits(&self, value: ValueId) -> Option<u64> {
        match self[value].kind {
            ValueKind::Integer(bits) | ValueKind::Float(bits) => Some(bits),
            ValueKind::Null => Some(0),
            _ => None,
        }
    }

    /// The type of the member or element at `index` of an aggregate or vector.
    #[inline]
    pub fn member_type(&self, aggregate: TypeId, index: u64) -> Option<TypeId> {
        match self[aggregate] {
            Type::Struct { members, .. } => {
                self.type_list(members).get(usize::try_from(index).ok()?).copied()
            }
            Type::Array(element, _) | Type::Vector(element, _) => Some(element),
            _ => None,
        }
    }
}

/// A type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// No value.
    Void,
    /// A basic block.
    Label,
    /// An argument of a debug intrinsic.
    Metadata,
    /// An integer of this many bits.
    Integer(u32),
    /// A float of this many bits.
    Float(u32),
    /// The pointee and the address space.
    Pointer(TypeId, u32),
    /// The element and the length.
    Array(TypeId, u32),
    /// The element and the length.
    Vector(TypeId, u32),
    /// A struct.
    Struct {
        /// Its name, in `text`. A literal struct has none.
        name: Option<Span>,
        /// Its members, in `type_lists`.
        members: Span,
        /// Whether it has no padding.
        packed: bool,
    },
    /// A named struct without a body.
    Opaque(Span),
    /// The result and the parameters, in `type_lists`.
    Function(TypeId, Span),
}

/// Anything that an operand can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    /// Its type. That of a global or a function is a pointer.
    pub ty: TypeId,
    /// What it is.
    pub kind: ValueKind,
    /// In a decoded module, a bit for each of the first eight members that is extracted from it.
    pub extracted: u8,
}

impl Value {
    /// A value from which nothing is extracted.
    #[inline]
    pub const fn new(ty: TypeId, kind: ValueKind) -> Self {
        Self { ty, kind, extracted: 0 }
    }

    #[inline]
    pub(crate) fn note_extraction(&mut self, member: u32) {
        self.extracted |= 1_u8.unbounded_shl(member);
    }
}

/// What a [`Value`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueKind {
    /// An entry of [`Module::globals`].
    Global(u32),
    /// An entry of [`Module::functions`].
    Function(u32),
    /// A parameter of a function.
    Argument,
    /// The result of an entry of [`Module::instructions`].
    Result(u32),
    /// Any bits.
    Undef,
    /// All zeros.
    Null,
    /// An integer, with zeros above its width.
    Integer(u64),
    /// The bits of a float.
    Float(u64),
    /// Constant members, in `operands`.
    Aggregate(Span),
    /// The bits of each element of an array or vector, in `numbers`.
    Data(Span),
    /// An operation on constants, in `operands`.
    Expression(Operation, Span),
}

impl ValueKind {
    /// Whether a constants block holds it. Globals and functions are declared elsewhere.
    #[inline]
    pub const fn is_constant(self) -> bool {
        !matches!(self, Self::Global(_) | Self::Function(_) | Self::Argument | Self::Result(_))
    }
}

/// A global variable.
#[derive(Clone, Copy, Debug, Default)]
pub struct Global {
    /// Its name, in `text`.
    pub name: Span,
    /// The pointer to it, whose type gives the address space.
    pub value: ValueId,
    /// The type of its content.
    pub ty: TypeId,
    /// Whether it is never written.
    pub constant: bool,
    /// Its first content.
    pub initializer: Option<ValueId>,
    /// As bitcode numbers it: 0 is external and 3 internal.
    pub linkage: u32,
    /// The logarithm of its alignment plus 1, or 0.
    pub alignment: u8,
    /// Whether its address means nothing.
    pub unnamed_address: bool,
}

/// A function.
#[derive(Clone, Copy, Debug, Default)]
pub struct Function {
    /// Its name, in `text`.
    pub name: Span,
    /// The pointer to it.
    pub value: ValueId,
    /// Its [`Type::Function`].
    pub ty: TypeId,
    /// As for a [`Global`].
    pub linkage: u32,
    /// Its entry of [`Module::attribute_lists`] plus 1, or 0.
    pub attributes: u32,
    /// Its arguments, in `values`.
    pub arguments: Span,
    /// Its entries of [`Module::blocks`]. A declaration has none.
    pub blocks: Span,
}

/// One instruction.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// What it does.
    pub operation: Operation,
    /// Its result, or [`ValueId::NONE`].
    pub result: ValueId,
    /// Its entries of [`Module::operands`].
    pub operands: Span,
    /// The byte of the file at which its record starts.
    pub offset: u32,
}

/// The attributes of a function, its result or one parameter.
#[derive(Clone, Copy, Debug)]
pub struct AttributeGroup {
    /// What attribute lists call it.
    pub id: u32,
    /// 0 for the result, a parameter plus 1, or all ones for the function.
    pub slot: u32,
    /// Its entries of [`Module::attributes`].
    pub attributes: Span,
}

/// One attribute.
#[derive(Clone, Copy, Debug)]
pub enum Attribute {
    /// Bitcode's number for it, such as 12 `noduplicate`, 18 `nounwind`, 20 `readnone` or 21
    /// `readonly`.
    Flag(u32),
    /// The same with a value.
    Number(u32, u64),
    /// A key and a value, which may be empty, in `text`.
    Text(Span, Span),
}

/// A metadata string, value or node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Metadata {
    /// A string, in `text`.
    String(Span),
    /// A value.
    Value(ValueId),
    /// Operands, in `nodes`.
    Node(Span),
    /// A node that is not merged with equal ones.
    Distinct(Span),
    /// Debug information: the record's code and its fields, in `numbers`.
    Debug(u32, Span),
}

/// Metadata on an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    /// The entry of [`Module::instructions`].
    pub instruction: u32,
    /// The number of one of [`Module::metadata_kinds`].
    pub kind: u32,
    /// The node.
    pub node: MetadataId,
}

/// Where in the source an instruction came from.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    /// The entry of [`Module::instructions`].
    pub instruction: u32,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
    /// The scope.
    pub scope: Option<MetadataId>,
    /// The call that it was inlined at.
    pub inlined_at: Option<MetadataId>,
}
