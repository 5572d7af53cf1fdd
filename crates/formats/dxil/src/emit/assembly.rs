//! Adds types, constants, declarations, instructions and metadata to a module, each only once.

use crate::model::{
    Attachment, Attribute, AttributeGroup, Function, Global, Instruction, Metadata, MetadataId,
    Module, Operation, Span, Type, TypeId, Value, ValueId, ValueKind,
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
/// The number of the attachment `dx.precise`: the first after LLVM's own kinds.
const PRECISE_KIND: u32 = 14;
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

#[derive(Default)]
pub(super) struct Assembly {
    pub module: Module,
    types: HashMap<Type, TypeId>,
    /// The named structs, by the name without its overload, and the overload.
    structs: Vec<(&'static str, TypeId, TypeId)>,
    constants: HashMap<(TypeId, Option<u64>), ValueId>,
    small: Vec<ValueId>,
    operations: HashMap<(Opcode, TypeId), ValueId>,
    metadata_values: HashMap<ValueId, MetadataId>,
    precise: Option<MetadataId>,
    /// One bit for each basic type that an instruction gives or takes.
    pub used_types: u32,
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
        (self.precise, self.used_types) = (None, 0);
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
        self.types.get(&ty).copied().unwrap_or_else(|| {
            let id = self.add_type(ty);
            self.types.insert(ty, id);
            id
        })
    }

    /// A new struct. An empty name makes it literal.
    pub fn new_struct(&mut self, name: &str, members: &[TypeId]) -> TypeId {
        let (name, members) = (
            (!name.is_empty()).then(|| self.text(name)),
            Span::push(&mut self.module.type_lists, members.iter().copied()),
        );
        self.add_type(Type::Struct { name, members, packed: false })
    }

    /// The struct `dx.types.NAME`, with the suffix of `overload`.
    pub fn dx_struct(
        &mut self,
        name: &'static str,
        overload: TypeId,
        members: &[TypeId],
    ) -> TypeId {
        if let Some(&(.., known)) =
            self.structs.iter().find(|known| known.1 == overload && known.0 == name)
        {
            return known;
        }
        let full = if name.is_empty() {
            "".into()
        } else {
            format_name!("dx.types.{name}{}", BASIC[overload.index()].1)
        };
        let id = self.new_struct(&full, members);
        self.structs.push((name, overload, id));
        id
    }

    pub fn handle_type(&mut self) -> TypeId {
        let pointer = self.ty(Type::Pointer(I8, 0));
        self.dx_struct("Handle", VOID, &[pointer])
    }

    #[inline]
    pub fn value(&mut self, ty: TypeId, kind: ValueKind) -> ValueId {
        self.module.values.push(Value { ty, kind });
        ValueId(self.module.values.len() as u32 - 1)
    }

    fn intern(&mut self, ty: TypeId, bits: Option<u64>) -> ValueId {
        *self.constants.entry((ty, bits)).or_insert_with(|| {
            let kind = match bits {
                None => ValueKind::Undef,
                Some(0) => ValueKind::Null,
                Some(bits) if ty >= F16 => ValueKind::Float(bits),
                Some(bits) => ValueKind::Integer(bits),
            };
            self.module.values.push(Value { ty, kind });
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
        self.value(
            ty,
            if self.module.numbers[data.range()].iter().all(|&bits| bits == 0) {
                ValueKind::Null
            } else {
                ValueKind::Data(data)
            },
        )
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
        let (name, pointer, constant) =
            (self.text(name), self.ty(Type::Pointer(ty, space)), initializer.is_some());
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
        let (id, attributes) = (
            self.module.attribute_groups.len() as u32 + 1,
            Span::push(&mut self.module.attributes, attributes),
        );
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
        let module = &self.module;
        let is_same = |ty: &TypeId| matches!(module[*ty], Type::Function(other, list) if other == result && module.type_list(list) == parameters);
        let ty = module.functions.iter().map(|function| function.ty).find(is_same).unwrap_or_else(
            || {
                let parameters =
                    Span::push(&mut self.module.type_lists, parameters.iter().copied());
                self.add_type(Type::Function(result, parameters))
            },
        );
        let (name, pointer, index) =
            (self.text(name), self.ty(Type::Pointer(ty, 0)), self.module.functions.len());
        let value = self.value(pointer, ValueKind::Function(index as u32));
        self.module.functions.push(Function { name, value, ty, attributes, ..Function::default() });
        index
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
        const NO_UNWIND: u32 = 18;
        let name = match self.module[overload] {
            Type::Struct { name: Some(name), .. } => {
                format!(
                    "dx.op.{}.{}",
                    opcode.class(),
                    String::from_utf8_lossy(self.module.text(name))
                )
            }
            _ => format!("dx.op.{}{}", opcode.class(), BASIC[overload.index()].1),
        };
        let known = self
            .module
            .functions
            .iter()
            .position(|function| self.module.text(function.name) == name.as_bytes());
        let index = known.unwrap_or_else(|| {
            let purity = opcode.purity();
            let same = self
                .operations
                .iter()
                .find(|((other, _), _)| other.purity() == purity)
                .map(|(_, &value)| self.module[value].kind);
            let attributes = if let Some(ValueKind::Function(index)) = same {
                self.module.functions[index as usize].attributes
            } else {
                let flags: &[u32] = match purity {
                    Purity::Writes => &[NO_UNWIND],
                    Purity::ReadNone => &[NO_UNWIND, 20],
                    Purity::ReadOnly => &[NO_UNWIND, 21],
                    Purity::NoDuplicate => &[12, NO_UNWIND],
                    Purity::NoReturn => &[17, NO_UNWIND],
                };
                self.attribute_list(flags.iter().map(|&flag| Attribute::Flag(flag)))
            };
            let parameters: Vec<_> = [I32]
                .into_iter()
                .chain(arguments.iter().map(|&argument| self.module[argument].ty))
                .collect();
            self.function(&name, result, &parameters, attributes)
        });
        let used = arguments
            .iter()
            .map(|&argument| self.module[argument].ty)
            .filter(|ty| ty.index() < BASIC.len());
        self.used_types = used.fold(self.used_types, |types, ty| types | 1 << ty.0);
        self.operations.insert((opcode, overload), self.module.functions[index].value);
        self.module.functions[index].value
    }

    /// Appends an instruction whose operands start at `first` in the pool. [`VOID`] gives no
    /// result.
    #[inline]
    fn finish(&mut self, operation: Operation, ty: TypeId, first: usize) -> ValueId {
        self.used_types |= 1_u32.checked_shl(ty.0).unwrap_or(0);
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
        operands.iter().for_each(|&operand| self.module.operands.push(operand));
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
        let (code, first) = (self.int(opcode as u32), self.module.operands.len());
        self.module.operands.extend([function, code]);
        arguments.iter().for_each(|&argument| self.module.operands.push(argument));
        self.finish(Operation::Call(0), result, first)
    }

    pub fn extract(&mut self, aggregate: ValueId, index: usize, ty: TypeId) -> ValueId {
        self.push(Operation::ExtractValue, ty, &[aggregate, ValueId(index as u32)])
    }

    pub fn has_called(&self, test: impl Fn(Opcode, TypeId) -> bool) -> bool {
        self.operations.keys().any(|&(opcode, overload)| test(opcode, overload))
    }

    /// Marks the last instruction, which is a call, as precise.
    pub fn mark_precise(&mut self) {
        let node = self.precise.unwrap_or_else(|| {
            let (one, name) = (self.meta_int(1), self.text("dx.precise"));
            self.module.metadata_kinds.push((PRECISE_KIND, name));
            self.node(&[one])
        });
        self.precise = Some(node);
        let (instruction, kind) = (self.module.instructions.len() as u32 - 1, PRECISE_KIND);
        self.module.attachments.push(Attachment { instruction, kind, node });
    }

    fn metadata(&mut self, item: Metadata) -> MetadataId {
        self.module.metadata.push(item);
        MetadataId(self.module.metadata.len() as u32 - 1)
    }

    pub fn meta_value(&mut self, value: ValueId) -> Option<MetadataId> {
        let id = self
            .metadata_values
            .get(&value)
            .copied()
            .unwrap_or_else(|| self.metadata(Metadata::Value(value)));
        self.metadata_values.insert(value, id);
        Some(id)
    }

    pub fn meta(&mut self, ty: TypeId, bits: u64) -> Option<MetadataId> {
        let value = self.constant(ty, bits);
        self.meta_value(value)
    }

    pub fn meta_int(&mut self, value: u32) -> Option<MetadataId> {
        let value = self.int(value);
        self.meta_value(value)
    }

    pub fn meta_text(&mut self, text: &str) -> Option<MetadataId> {
        let text = self.text(text);
        Some(self.metadata(Metadata::String(text)))
    }

    pub fn node(&mut self, operands: &[Option<MetadataId>]) -> MetadataId {
        let operands = Span::push(&mut self.module.nodes, operands.iter().copied());
        self.metadata(Metadata::Node(operands))
    }

    /// A node, or null if it would hold nothing.
    pub fn list(&mut self, operands: &[Option<MetadataId>]) -> Option<MetadataId> {
        operands.iter().any(Option::is_some).then(|| self.node(operands))
    }

    /// A node of 32-bit integers, or null if there are none.
    pub fn int_list(&mut self, values: &[u32]) -> Option<MetadataId> {
        let operands: smallvec::SmallVec<[_; 8]> =
            values.iter().map(|&value| self.meta_int(value)).collect();
        self.list(&operands)
    }

    /// Names a node, unless it is null.
    pub fn name_node(&mut self, name: &str, node: Option<MetadataId>) {
        if node.is_some() {
            let named = (self.text(name), Span::push(&mut self.module.nodes, [node]));
            self.module.named_metadata.push(named);
        }
    }
}
