//! Writes a [`Module`] as LLVM 3.7 bitcode.

mod bits;
mod function;

use crate::bitcode::{
    self, SET_BLOCK, attribute, block, constant, entry, explicit_type, metadata, symbol, types,
};
use crate::model::{
    Attribute, Metadata, MetadataId, Module, Operation, Span, Type, TypeId, Value, ValueId,
    ValueKind,
};
use bits::{Bits, Field};

/// The number of a value that has none yet.
const UNNUMBERED: u32 = u32::MAX;

/// Writes modules, one after another, and keeps its allocations between them.
///
/// The module must be well formed, as a decoded one is. Source positions and the names of local
/// values and blocks are left out.
///
/// ```
/// use dxshift_dxil::model::{Module, Span};
/// use dxshift_dxil::{Decoder, Encoder, Program};
///
/// let mut module = Module::default();
/// module.triple = Span::push(&mut module.text, *b"dxil-ms-dx");
/// let bitcode = Encoder::default().encode(&module).to_vec();
/// let mut decoder = Decoder::default();
/// let program = Program { kind: 0, model: [6, 0], bitcode: &bitcode, offset: 0 };
/// let decoded = decoder.decode(&program)?;
/// assert_eq!(decoded.text(decoded.triple), b"dxil-ms-dx");
/// # Ok::<(), dxshift_interface::Error>(())
/// ```
#[derive(Default)]
pub struct Encoder {
    bits: Bits,
    /// The file's number for each value.
    numbers: Vec<u32>,
    constants: Vec<ValueId>,
    fields: Vec<u64>,
}

/// A number with its sign in the lowest bit.
fn signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

impl Encoder {
    /// The bitcode of a whole module.
    pub fn encode(&mut self, module: &Module) -> &[u8] {
        self.run(module, true)
    }

    /// The same with every function only declared, as the `STAT` part holds it.
    pub fn encode_declarations(&mut self, module: &Module) -> &[u8] {
        self.run(module, false)
    }

    fn run(&mut self, module: &Module, with_code: bool) -> &[u8] {
        self.bits.bytes.clear();
        self.bits.bytes.extend(bitcode::MAGIC);
        let first_local = self.number_values(module, with_code);
        self.bits.enter(block::MODULE);
        self.bits.record(bitcode::module::VERSION, &[1]);
        self.bits.enter(block::INFO);
        self.bits.record(SET_BLOCK, &[block::FUNCTION.into()]);
        if with_code {
            for abbreviation in function::ABBREVIATIONS {
                self.bits.define(abbreviation);
            }
        }
        self.bits.leave();
        self.attributes(module);
        self.types(module);
        self.bits.define(&[Field::Fixed(2), Field::Array, Field::Fixed(8)]);
        for (code, text) in [
            (bitcode::module::TRIPLE, module.triple),
            (bitcode::module::DATA_LAYOUT, module.data_layout),
        ] {
            self.bits.id(entry::FIRST_ABBREVIATION);
            self.bits.fixed(code.into(), 2);
            self.bits.byte_array(module.text(text));
        }
        self.declarations(module, with_code);
        self.constants(module);
        self.metadata(module);
        self.metadata_kinds(module);
        self.symbols(module);
        for function in
            module.functions.iter().filter(|function| with_code && !function.blocks.is_empty())
        {
            self.function(module, function, first_local);
        }
        self.bits.leave();
        &self.bits.bytes
    }

    /// Numbers what lies outside functions, and gives the first number that is left.
    fn number_values(&mut self, module: &Module, with_code: bool) -> u32 {
        self.numbers.clear();
        self.numbers.resize(module.values.len(), UNNUMBERED);
        self.constants.clear();
        if with_code {
            let ids = (0..module.values.len() as u32).map(ValueId);
            self.constants.extend(ids.filter(|&id| module[id].kind.is_constant()));
        } else {
            self.find_constants_of_metadata(module);
        }
        // Each change of type takes a record.
        self.constants.sort_by_key(|&constant| module[constant].ty);
        let declared = module
            .globals
            .iter()
            .map(|global| global.value)
            .chain(module.functions.iter().map(|function| function.value));
        let mut next = 0;
        for value in declared.chain(self.constants.iter().copied()) {
            self.numbers[value.index()] = next;
            next += 1;
        }
        next
    }

    /// Without code, only these constants are needed.
    fn find_constants_of_metadata(&mut self, module: &Module) {
        let mut pending = Vec::new();
        for item in &module.metadata {
            if let Metadata::Value(value) = *item {
                pending.push(value);
            }
        }
        while let Some(value) = pending.pop() {
            let kind = module[value].kind;
            if !kind.is_constant() || self.numbers[value.index()] != UNNUMBERED {
                continue;
            }
            // Any number marks it as found.
            self.numbers[value.index()] = 0;
            self.constants.push(value);
            if let ValueKind::Aggregate(parts) | ValueKind::Expression(_, parts) = kind {
                pending.extend(module.operands(parts));
            }
        }
    }

    #[inline]
    fn number(&self, value: ValueId) -> u64 {
        self.numbers[value.index()].into()
    }

    fn attributes(&mut self, module: &Module) {
        if module.attribute_lists.is_empty() {
            return;
        }
        self.bits.enter(block::ATTRIBUTE_GROUPS);
        for group in &module.attribute_groups {
            let terminated =
                |text: Span| module.text(text).iter().map(|&byte| u64::from(byte)).chain([0]);
            self.fields.clear();
            self.fields.extend([group.id, group.slot].map(u64::from));
            for &attribute in &module.attributes[group.attributes.range()] {
                match attribute {
                    Attribute::Flag(key) => self.fields.extend([attribute::FLAG, key.into()]),
                    Attribute::Number(key, value) => {
                        self.fields.extend([attribute::NUMBER, key.into(), value])
                    }
                    Attribute::Text(key, value) if value.is_empty() => {
                        self.fields.push(attribute::KEY);
                        self.fields.extend(terminated(key));
                    }
                    Attribute::Text(key, value) => {
                        self.fields.push(attribute::KEY_AND_VALUE);
                        self.fields.extend(terminated(key).chain(terminated(value)));
                    }
                }
            }
            self.bits.record(attribute::GROUP, &self.fields);
        }
        self.bits.leave();
        self.bits.enter(block::ATTRIBUTES);
        for list in module.attribute_lists.iter() {
            self.bits.record(attribute::LIST, &module.numbers[list.range()]);
        }
        self.bits.leave();
    }

    fn types(&mut self, module: &Module) {
        let bits = &mut self.bits;
        let id = |ty: TypeId| u64::from(ty.0);
        let list = |span: Span| module.type_list(span).iter().map(|ty| u64::from(ty.0));
        bits.enter(block::TYPES);
        bits.define(&[Field::Literal(types::STRUCT_NAME.into()), Field::Array, Field::Fixed(8)]);
        bits.record(types::COUNT, &[module.types.len() as u64]);
        for &ty in &module.types {
            if let Type::Struct { name: Some(name), .. } | Type::Opaque(name) = ty {
                bits.id(entry::FIRST_ABBREVIATION);
                bits.byte_array(module.text(name));
            }
            match ty {
                Type::Void => bits.record(types::VOID, &[]),
                Type::Label => bits.record(types::LABEL, &[]),
                Type::Metadata => bits.record(types::METADATA, &[]),
                Type::Integer(width) => bits.record(types::INTEGER, &[width.into()]),
                Type::Float(16) => bits.record(types::HALF, &[]),
                Type::Float(64) => bits.record(types::DOUBLE, &[]),
                Type::Float(128) => bits.record(types::DOUBLE_PAIR, &[]),
                Type::Float(_) => bits.record(types::FLOAT, &[]),
                Type::Pointer(pointee, space) => {
                    bits.record(types::POINTER, &[id(pointee), space.into()])
                }
                Type::Array(element, length) => {
                    bits.record(types::ARRAY, &[length.into(), id(element)])
                }
                Type::Vector(element, length) => {
                    bits.record(types::VECTOR, &[length.into(), id(element)])
                }
                Type::Struct { name, members, packed } => {
                    let code = if name.is_some() { types::NAMED_STRUCT } else { types::STRUCT };
                    bits.list(code, &[packed.into()], list(members));
                }
                Type::Opaque(_) => bits.record(types::OPAQUE, &[0]),
                Type::Function(result, parameters) => {
                    bits.list(types::FUNCTION, &[0, id(result)], list(parameters))
                }
            }
        }
        bits.leave();
    }

    fn declarations(&mut self, module: &Module, with_code: bool) {
        for global in &module.globals {
            let space = module.pointee(global.value).map_or(0, |(_, space)| u64::from(space));
            let flags = space << 2 | explicit_type::GLOBAL | u64::from(global.constant);
            let (initializer, linkage) = match global.initializer {
                Some(initializer) if with_code => {
                    (self.number(initializer) + 1, global.linkage.into())
                }
                _ => (0, 0),
            };
            let first = [global.ty.0.into(), flags, initializer, linkage, global.alignment.into()];
            // It has no section, the default visibility and no thread model.
            let rest = [0, 0, 0, global.unnamed_address.into()];
            self.bits.list(bitcode::module::GLOBAL, &first, rest.into_iter());
        }
        for function in &module.functions {
            const C_CONVENTION: u32 = 0;
            let is_declaration = !with_code || function.blocks.is_empty();
            let linkage = if is_declaration { 0 } else { function.linkage };
            let first =
                [function.ty.0, C_CONVENTION, is_declaration.into(), linkage, function.attributes];
            // It states no alignment, section, visibility, collector or unnamed address.
            self.bits.list(bitcode::module::FUNCTION, &first.map(u64::from), [0; 5].into_iter());
        }
    }

    fn constants(&mut self, module: &Module) {
        let bits = &mut self.bits;
        let number = |value: &ValueId| u64::from(self.numbers[value.index()]);
        bits.enter(block::CONSTANTS);
        bits.define(&[Field::Literal(constant::INTEGER.into()), Field::Variable(8)]);
        bits.define(&[Field::Literal(constant::FLOAT.into()), Field::Fixed(32)]);
        let mut current = None;
        for &id in &self.constants {
            let Value { ty, kind, .. } = module[id];
            if current != Some(ty) {
                current = Some(ty);
                bits.record(constant::SET_TYPE, &[ty.0.into()]);
            }
            match (kind, module[ty]) {
                (ValueKind::Undef, _) => bits.record(constant::UNDEF, &[]),
                (ValueKind::Integer(value), Type::Integer(width)) => {
                    bits.id(entry::FIRST_ABBREVIATION);
                    let extended = (value << (64 - width)) as i64 >> (64 - width);
                    bits.variable(signed(extended), 8);
                }
                (ValueKind::Float(value), Type::Float(32)) => {
                    bits.id(entry::FIRST_ABBREVIATION + 1);
                    bits.fixed(value, 32);
                }
                (ValueKind::Float(value), Type::Float(128)) => {
                    bits.record(constant::FLOAT, &[value, 0])
                }
                (ValueKind::Float(value), _) => bits.record(constant::FLOAT, &[value]),
                (ValueKind::Aggregate(members), _) => {
                    bits.list(constant::AGGREGATE, &[], module.operands(members).iter().map(number))
                }
                (ValueKind::Data(data), _) => {
                    bits.record(constant::DATA, &module.numbers[data.range()])
                }
                (ValueKind::Expression(operation, operands), _) => {
                    let (code, fields) =
                        expression(module, operation, module.operands(operands), number);
                    bits.record(code, &fields);
                }
                _ => bits.record(constant::NULL, &[]),
            }
        }
        bits.leave();
    }

    fn metadata(&mut self, module: &Module) {
        // The operands of a node count from 1, as 0 is null. Those of a named node count from 0.
        let reference = |node: &Option<MetadataId>| node.map_or(0, |node| u64::from(node.0) + 1);
        self.bits.enter(block::METADATA);
        self.bits.define(&[Field::Literal(metadata::STRING.into()), Field::Array, Field::Fixed(8)]);
        self.bits.define(&[Field::Literal(metadata::NAME.into()), Field::Array, Field::Fixed(8)]);
        for &item in &module.metadata {
            match item {
                Metadata::String(text) => {
                    self.bits.id(entry::FIRST_ABBREVIATION);
                    self.bits.byte_array(module.text(text));
                }
                Metadata::Value(value) => self
                    .bits
                    .record(metadata::VALUE, &[module[value].ty.0.into(), self.number(value)]),
                Metadata::Node(nodes) => self.bits.list(
                    metadata::NODE,
                    &[],
                    module.nodes[nodes.range()].iter().map(reference),
                ),
                Metadata::Distinct(nodes) => self.bits.list(
                    metadata::DISTINCT_NODE,
                    &[],
                    module.nodes[nodes.range()].iter().map(reference),
                ),
                Metadata::Debug(code, fields) => {
                    self.bits.record(code, &module.numbers[fields.range()])
                }
            }
        }
        for &(name, nodes) in &module.named_metadata {
            self.bits.id(entry::FIRST_ABBREVIATION + 1);
            self.bits.byte_array(module.text(name));
            self.bits.list(
                metadata::NAMED_NODE,
                &[],
                module.nodes[nodes.range()].iter().map(|node| reference(node).saturating_sub(1)),
            );
        }
        self.bits.leave();
    }

    fn metadata_kinds(&mut self, module: &Module) {
        if module.metadata_kinds.is_empty() {
            return;
        }
        self.bits.enter(block::METADATA);
        self.bits.define(&[
            Field::Literal(metadata::KIND.into()),
            Field::Variable(6),
            Field::Array,
            Field::Fixed(8),
        ]);
        for &(kind, name) in &module.metadata_kinds {
            self.bits.id(entry::FIRST_ABBREVIATION);
            self.bits.variable(kind.into(), 6);
            self.bits.byte_array(module.text(name));
        }
        self.bits.leave();
    }

    fn symbols(&mut self, module: &Module) {
        self.bits.enter(block::SYMBOLS);
        self.bits.define(&[
            Field::Literal(symbol::VALUE.into()),
            Field::Variable(8),
            Field::Array,
            Field::Fixed(8),
        ]);
        let globals = module.globals.iter().map(|global| (global.value, global.name));
        for (value, name) in globals
            .chain(module.functions.iter().map(|it| (it.value, it.name)))
            .filter(|(_, name)| !name.is_empty())
        {
            self.bits.id(entry::FIRST_ABBREVIATION);
            self.bits.variable(self.number(value), 8);
            self.bits.byte_array(module.text(name));
        }
        self.bits.leave();
    }
}

/// The type that a pointer points to.
fn pointee(module: &Module, pointer: ValueId) -> u64 {
    module.pointee(pointer).map_or(0, |(ty, _)| ty.0.into())
}

/// The code and the fields of a constant expression.
fn expression(
    module: &Module,
    operation: Operation,
    operands: &[ValueId],
    number: impl Fn(&ValueId) -> u64,
) -> (u32, Vec<u64>) {
    let numbers = operands.iter().map(&number);
    let ty = |value: &ValueId| u64::from(module[*value].ty.0);
    match operation {
        Operation::Binary(binary, _) => {
            (constant::BINARY, [binary as u64].into_iter().chain(numbers).collect())
        }
        Operation::Cast(cast) => {
            (constant::CAST, vec![cast as u64, ty(&operands[0]), number(&operands[0])])
        }
        Operation::Compare(predicate, _) => (
            constant::COMPARE,
            [ty(&operands[0])].into_iter().chain(numbers).chain([predicate as u64]).collect(),
        ),
        Operation::Gep(in_bounds) => {
            let pairs = operands.iter().flat_map(|operand| [ty(operand), number(operand)]);
            (
                if in_bounds { constant::IN_BOUNDS_GEP } else { constant::GEP },
                [pointee(module, operands[0])].into_iter().chain(pairs).collect(),
            )
        }
        _ => (constant::SELECT, numbers.collect()),
    }
}
