//! Adds types, constants, declarations and instructions to a module, each only once.

mod nodes;

use crate::bitcode::attribute::{NO_DUPLICATE, NO_RETURN, NO_UNWIND, READ_NONE, READ_ONLY};
use crate::model::{
    Attribute, AttributeGroup, Function, Global, Instruction, MetadataId, Module, Operation, Span,
    Type, TypeId, Value, ValueId, ValueKind,
};
use crate::opcode::{Opcode, Purity};
use dxshift_interface::format_name;
use dxshift_ir::Scalar;
use foldhash::HashMap;

/// The types that every module starts with.
pub(super) const VOID: TypeId = TypeId(0);
pub(super) const I1: TypeId = TypeId(1);
pub(super) const I8: TypeId = TypeId(2);
pub(super) const I16: TypeId = TypeId(3);
pub(super) const I32: TypeId = TypeId(4);
pub(super) const I64: TypeId = TypeId(5);
pub(super) const F16: TypeId = TypeId(6);
pub(super) const F32: TypeId = TypeId(7);
pub(super) const F64: TypeId = TypeId(8);
/// Each of those types, with the suffix that it gives the name of an overload.
const BASIC: [(Type, &str); 9] = [
    (Type::Void, ""),
    (Type::Integer(1), ".i1"),
    (Type::Integer(8), ".i8"),
    (Type::Integer(16), ".i16"),
    (Type::Integer(32), ".i32"),
    (Type::Integer(64), ".i64"),
    (Type::Float(16), ".f16"),
    (Type::Float(32), ".f32"),
    (Type::Float(64), ".f64"),
];
/// Integers below this, which include every opcode, are found without hashing.
const SMALL_INTEGERS: usize = 260;

pub(super) fn type_of(scalar: Scalar) -> TypeId {
    match scalar {
        Scalar::Bool => I1,
        Scalar::I16 => I16,
        Scalar::I64 => I64,
        Scalar::F16 => F16,
        Scalar::F32 => F32,
        Scalar::F64 => F64,
        _ => I32,
    }
}

pub(super) fn is_float(ty: TypeId) -> bool {
    matches!(ty, F16 | F32 | F64)
}

/// Compares two integer types, or two float types. Each kind is numbered from narrow to wide.
pub(super) fn is_narrower(ty: TypeId, other: TypeId) -> bool {
    ty.index() < other.index()
}

/// A struct that [`Assembly::dx_struct`] has made.
struct KnownStruct {
    name: &'static str,
    overload: TypeId,
    ty: TypeId,
}

#[derive(Default)]
pub(super) struct Assembly {
    pub module: Module,
    types: HashMap<Type, TypeId>,
    structs: Vec<KnownStruct>,
    /// Each constant by its type and its bits. `undef` has no bits.
    constants: HashMap<(TypeId, Option<u64>), ValueId>,
    small: Vec<ValueId>,
    operations: HashMap<(Opcode, TypeId), ValueId>,
    metadata_values: HashMap<ValueId, MetadataId>,
    precise: Option<MetadataId>,
    /// One bit for each basic type that an instruction gives or takes.
    used_types: u32,
}

impl Assembly {
    pub fn reset(&mut self) {
        self.module.clear();
        self.module.types.extend(BASIC.map(|(ty, _)| ty));

        self.types.clear();
        self.structs.clear();
        self.constants.clear();
        self.small.clear();
        self.small.resize(SMALL_INTEGERS, ValueId::NONE);
        self.operations.clear();
        self.metadata_values.clear();
        self.precise = None;
        self.used_types = 0;
    }

    pub fn text(&mut self, text: &str) -> Span {
        Span::push(&mut self.module.text, text.bytes())
    }

    fn add_type(&mut self, ty: Type) -> TypeId {
        self.module.types.push(ty);
        TypeId(self.module.types.len() as u32 - 1)
    }

    /// A pointer, array or vector type.
    pub fn ty(&mut self, ty: Type) -> TypeId {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let id = self.add_type(ty);
        self.types.insert(ty, id);
        id
    }

    /// Records that the code works with a type, which the shader flags may have to state.
    #[inline]
    pub fn note_type(&mut self, ty: TypeId) {
        self.used_types |= 1_u32.unbounded_shl(ty.0);
    }

    /// Whether the code works with a basic type.
    pub fn uses_type(&self, ty: TypeId) -> bool {
        self.used_types >> ty.0 & 1 != 0
    }

    /// A new struct. An empty name makes it literal.
    pub fn new_struct(&mut self, name: &str, members: &[TypeId]) -> TypeId {
        let name = if name.is_empty() { None } else { Some(self.text(name)) };
        let members = Span::push(&mut self.module.type_lists, members.iter().copied());
        self.add_type(Type::Struct { name, members, packed: false })
    }

    /// The struct `dx.types.NAME`, with the suffix of `overload`.
    pub fn dx_struct(
        &mut self,
        name: &'static str,
        overload: TypeId,
        members: &[TypeId],
    ) -> TypeId {
        let mut structs = self.structs.iter();
        if let Some(known) = structs.find(|known| known.overload == overload && known.name == name)
        {
            return known.ty;
        }
        let (_, suffix) = BASIC[overload.index()];
        let full =
            if name.is_empty() { "".into() } else { format_name!("dx.types.{name}{suffix}") };
        let ty = self.new_struct(&full, members);
        self.structs.push(KnownStruct { name, overload, ty });
        ty
    }

    pub fn handle_type(&mut self) -> TypeId {
        let pointer = self.ty(Type::Pointer(I8, 0));
        self.dx_struct("Handle", VOID, &[pointer])
    }

    #[inline]
    pub fn value(&mut self, ty: TypeId, kind: ValueKind) -> ValueId {
        self.module.values.push(Value::new(ty, kind));
        ValueId(self.module.values.len() as u32 - 1)
    }

    fn intern(&mut self, ty: TypeId, bits: Option<u64>) -> ValueId {
        *self.constants.entry((ty, bits)).or_insert_with(|| {
            let kind = match bits {
                None => ValueKind::Undef,
                Some(0) => ValueKind::Null,
                Some(bits) if is_float(ty) => ValueKind::Float(bits),
                Some(bits) => ValueKind::Integer(bits),
            };
            self.module.values.push(Value::new(ty, kind));
            ValueId(self.module.values.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, ty: TypeId, bits: u64) -> ValueId {
        self.intern(ty, Some(bits))
    }

    pub fn undef(&mut self, ty: TypeId) -> ValueId {
        self.intern(ty, None)
    }

    #[inline]
    pub fn int(&mut self, value: u32) -> ValueId {
        match self.small.get(value as usize) {
            Some(&ValueId::NONE) => {
                self.small[value as usize] = self.constant(I32, value.into());
                self.small[value as usize]
            }
            Some(&known) => known,
            None => self.constant(I32, value.into()),
        }
    }

    pub fn byte(&mut self, value: u8) -> ValueId {
        self.constant(I8, value.into())
    }

    pub fn boolean(&mut self, value: bool) -> ValueId {
        self.constant(I1, value.into())
    }

    pub fn aggregate(&mut self, ty: TypeId, members: &[ValueId]) -> ValueId {
        let members = Span::push(&mut self.module.operands, members.iter().copied());
        self.value(ty, ValueKind::Aggregate(members))
    }

    /// A constant array.
    pub fn data(&mut self, element: TypeId, bits: impl IntoIterator<Item = u64>) -> ValueId {
        if element == F16 {
            // LLVM 3.7 has no packed form for halves.
            let members: Vec<_> = bits.into_iter().map(|bits| self.constant(F16, bits)).collect();
            let ty = self.ty(Type::Array(F16, members.len() as u32));
            return self.aggregate(ty, &members);
        }
        let data = Span::push(&mut self.module.numbers, bits);
        let ty = self.ty(Type::Array(element, data.len() as u32));
        let is_zero = self.module.numbers[data.range()].iter().all(|&bits| bits == 0);
        self.value(ty, if is_zero { ValueKind::Null } else { ValueKind::Data(data) })
    }

    /// A global variable. With an initializer, it is an internal constant.
    pub fn global(
        &mut self,
        name: &str,
        ty: TypeId,
        space: u32,
        initializer: Option<ValueId>,
    ) -> ValueId {
        const INTERNAL: u32 = 3;
        let name = self.text(name);
        let pointer = self.ty(Type::Pointer(ty, space));
        let constant = initializer.is_some();
        let value = self.value(pointer, ValueKind::Global(self.module.globals.len() as u32));
        let initializer = Some(initializer.unwrap_or_else(|| self.undef(ty)));
        let linkage = if constant { INTERNAL } else { 0 };
        self.module.globals.push(Global {
            name,
            value,
            ty,
            constant,
            initializer,
            linkage,
            alignment: 4,
            unnamed_address: constant,
        });
        value
    }

    /// Gives the number that functions name the list by.
    pub fn attribute_list(&mut self, attributes: impl IntoIterator<Item = Attribute>) -> u32 {
        let id = self.module.attribute_groups.len() as u32 + 1;
        let attributes = Span::push(&mut self.module.attributes, attributes);
        self.module.attribute_groups.push(AttributeGroup { id, slot: u32::MAX, attributes });
        self.module.attribute_lists.push(Span::push(&mut self.module.numbers, [id.into()]));
        id
    }

    /// Declares a function, and gives its place in the module's list.
    pub fn function(
        &mut self,
        name: &str,
        result: TypeId,
        parameters: &[TypeId],
        attributes: u32,
    ) -> usize {
        let ty = self.function_type(result, parameters);
        let name = self.text(name);
        let pointer = self.ty(Type::Pointer(ty, 0));
        let index = self.module.functions.len();
        let value = self.value(pointer, ValueKind::Function(index as u32));
        self.module.functions.push(Function { name, value, ty, attributes, ..Function::default() });
        index
    }

    fn function_type(&mut self, result: TypeId, parameters: &[TypeId]) -> TypeId {
        for function in &self.module.functions {
            if let Type::Function(other, list) = self.module[function.ty]
                && other == result
                && self.module.type_list(list) == parameters
            {
                return function.ty;
            }
        }
        let parameters = Span::push(&mut self.module.type_lists, parameters.iter().copied());
        self.add_type(Type::Function(result, parameters))
    }

    /// The attribute list of a `dx.op` function. Those of one purity share it.
    fn operation_attributes(&mut self, purity: Purity) -> u32 {
        for (&(opcode, _), &function) in &self.operations {
            if opcode.purity() == purity
                && let ValueKind::Function(index) = self.module[function].kind
            {
                return self.module.functions[index as usize].attributes;
            }
        }
        let flags: &[u32] = match purity {
            Purity::Writes => &[NO_UNWIND],
            Purity::ReadNone => &[NO_UNWIND, READ_NONE],
            Purity::ReadOnly => &[NO_UNWIND, READ_ONLY],
            Purity::NoDuplicate => &[NO_DUPLICATE, NO_UNWIND],
            Purity::NoReturn => &[NO_RETURN, NO_UNWIND],
        };
        self.attribute_list(flags.iter().map(|&flag| Attribute::Flag(flag)))
    }

    /// The `dx.op` function for a call with these arguments.
    #[cold]
    fn declare_operation(
        &mut self,
        opcode: Opcode,
        overload: TypeId,
        result: TypeId,
        arguments: &[ValueId],
    ) -> ValueId {
        let name = if let Type::Struct { name: Some(name), .. } = self.module[overload] {
            let suffix = String::from_utf8_lossy(self.module.text(name));
            format!("dx.op.{}.{suffix}", opcode.class())
        } else {
            let (_, suffix) = BASIC[overload.index()];
            format!("dx.op.{}{suffix}", opcode.class())
        };
        // The operations of one class share a function, whose first parameter is the opcode.
        let mut functions = self.module.functions.iter();
        let known = functions.position(|it| self.module.text(it.name) == name.as_bytes());
        let index = known.unwrap_or_else(|| {
            let attributes = self.operation_attributes(opcode.purity());
            let mut parameters = vec![I32];
            parameters.extend(arguments.iter().map(|&argument| self.module[argument].ty));
            self.function(&name, result, &parameters, attributes)
        });
        for &argument in arguments {
            self.note_type(self.module[argument].ty);
        }
        let function = self.module.functions[index].value;
        self.operations.insert((opcode, overload), function);
        function
    }

    /// Appends an instruction whose operands start at `first` in the pool. [`VOID`] gives no
    /// result.
    #[inline]
    fn finish(&mut self, operation: Operation, ty: TypeId, first: usize) -> ValueId {
        self.note_type(ty);
        let result = if ty == VOID {
            ValueId::NONE
        } else {
            self.value(ty, ValueKind::Result(self.module.instructions.len() as u32))
        };
        let operands = Span { start: first as u32, end: self.module.operands.len() as u32 };
        self.module.instructions.push(Instruction { operation, result, operands, offset: 0 });
        result
    }

    #[inline]
    pub fn push(&mut self, operation: Operation, ty: TypeId, operands: &[ValueId]) -> ValueId {
        let first = self.module.operands.len();
        // Lists are short, so this pushes each operand in place of a call to copy them.
        for &operand in operands {
            self.module.operands.push(operand);
        }
        self.finish(operation, ty, first)
    }

    /// Calls an operation. `overload` is the type in its function's name, or [`VOID`].
    #[inline]
    pub fn call(
        &mut self,
        opcode: Opcode,
        overload: TypeId,
        result: TypeId,
        arguments: &[ValueId],
    ) -> ValueId {
        let known = self.operations.get(&(opcode, overload)).copied();
        let function =
            known.unwrap_or_else(|| self.declare_operation(opcode, overload, result, arguments));
        let code = self.int(opcode as u32);
        let first = self.module.operands.len();
        self.module.operands.extend([function, code]);
        for &argument in arguments {
            self.module.operands.push(argument);
        }
        self.finish(Operation::Call(0), result, first)
    }

    pub fn extract(&mut self, aggregate: ValueId, index: usize, ty: TypeId) -> ValueId {
        self.push(Operation::ExtractValue, ty, &[aggregate, ValueId(index as u32)])
    }

    pub fn has_called(&self, test: impl Fn(Opcode) -> bool) -> bool {
        self.operations.keys().any(|&(opcode, _)| test(opcode))
    }
}
