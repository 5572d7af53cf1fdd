//! Bitcode to a [`Module`].

mod bits;
mod function;
mod instruction;
mod stream;
mod tables;

use crate::Program;
use crate::bitcode::{self, block, explicit_type};
use crate::model::{
    Function, Global, MetadataId, Module, Span, Type, TypeId, Value, ValueId, ValueKind,
};
use dxshift_interface::{Error, Result, bail, ensure, error};
use foldhash::HashMap;
use stream::{Buffers, Entry, Stream, Unread};

/// Decodes programs, keeping its allocations between them.
#[derive(Debug, Default)]
pub struct Decoder {
    module: Module,
    buffers: Buffers,
    tables: Tables,
}

/// What decoding keeps beside the module.
#[derive(Debug, Default)]
struct Tables {
    /// The pointer to each type in the default address space, as far as any is known.
    plain_pointers: Vec<Option<TypeId>>,
    other_pointers: HashMap<(TypeId, u32), Option<TypeId>>,
    /// The functions that have code, in the order of their blocks.
    bodies: Vec<usize>,
    /// For each function, what a call needs to know.
    signatures: Vec<instruction::Signature>,
    /// The records that name kinds of attachment. Most modules have no attachment.
    postponed_kinds: Vec<Unread>,
    /// The aggregate and the member of each extraction that precedes its aggregate.
    early_extractions: Vec<(ValueId, u32)>,
}

impl Decoder {
    /// Decodes a whole program.
    pub fn decode(&mut self, program: &Program<'_>) -> Result<&Module> {
        self.run(program, Extent::Everything)
    }

    /// Decodes all that decides what a program computes.
    ///
    /// Types get no names, and the name of an operation's function ends after `dx.op.`.
    pub(crate) fn decode_code(&mut self, program: &Program<'_>) -> Result<&Module> {
        self.run(program, Extent::Code)
    }

    /// Decodes all of a program but the code of its functions.
    pub fn decode_declarations(&mut self, program: &Program<'_>) -> Result<&Module> {
        self.run(program, Extent::Declarations)
    }

    fn run(&mut self, program: &Program<'_>, extent: Extent) -> Result<&Module> {
        self.module.clear();
        let tables = &mut self.tables;
        tables.plain_pointers.clear();
        tables.other_pointers.clear();
        tables.bodies.clear();
        tables.signatures.clear();
        tables.postponed_kinds.clear();
        tables.early_extractions.clear();
        let mut stream = Stream::new(program.bitcode, &mut self.buffers);
        let mut state = State {
            module: &mut self.module,
            tables,
            base: program.offset,
            extent,
            next_body: 0,
            values: Numbering::MODULE,
            metadata: Numbering::MODULE,
            name: Span::default(),
            constant_type: None,
            boolean: None,
        };
        let result = match stream.next() {
            Ok(Entry::Block(block::MODULE)) if program.bitcode.starts_with(&bitcode::MAGIC) => {
                state.module_block(&mut stream)
            }
            _ => Err(error!(Invalid, "the program is not an LLVM module")),
        };
        result.map_err(|error| error.at(program.offset + stream.offset()))?;
        Ok(&self.module)
    }
}

/// Turns the file's numbers, which each function uses afresh, into positions in a table of the
/// module.
#[derive(Clone, Copy)]
struct Numbering {
    /// The first number that belongs to the function.
    first_local: u32,
    /// How many entries belong to the functions before it.
    shift: u32,
    /// One more than the highest position that was named. It may lie ahead, and is checked later.
    needed: u64,
}

impl Numbering {
    const MODULE: Self = Self { first_local: u32::MAX, shift: 0, needed: 0 };

    #[inline]
    fn position(&mut self, number: u32) -> u32 {
        let shift = if number < self.first_local { 0 } else { self.shift };
        let position = u64::from(number) + u64::from(shift);
        self.needed = self.needed.max(position + 1);
        position as u32
    }

    /// The metadata that a field names by its number plus 1.
    #[inline]
    fn metadata_id(&mut self, field: u64) -> Option<MetadataId> {
        field.checked_sub(1).map(|number| MetadataId(self.position(number as u32)))
    }

    fn begin_function(&mut self, length: usize) {
        self.first_local = self.first_local.min(length as u32);
        self.shift = length as u32 - self.first_local;
    }
}

/// How much of a program is decoded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Declarations,
    Code,
    Everything,
}

struct State<'a> {
    module: &'a mut Module,
    tables: &'a mut Tables,
    /// Where the bitcode starts in the file.
    base: usize,
    extent: Extent,
    next_body: usize,
    values: Numbering,
    metadata: Numbering,
    /// The name for the next struct or named node.
    name: Span,
    constant_type: Option<TypeId>,
    boolean: Option<TypeId>,
}

#[cold]
fn too_short() -> Error {
    error!(Invalid, "a record has too few fields")
}

/// The first fields of a record, and the rest.
#[inline]
fn split<const N: usize>(fields: &[u64]) -> Result<([u64; N], &[u64])> {
    fields.split_first_chunk().map(|(first, rest)| (*first, rest)).ok_or_else(too_short)
}

/// A number whose sign is in its lowest bit.
#[inline]
fn signed(field: u64) -> u64 {
    match field {
        // A negative zero stands for the least integer.
        1 => 1 << 63,
        _ if field & 1 == 1 => (field >> 1).wrapping_neg(),
        _ => field >> 1,
    }
}

/// The logarithm plus 1 in the low bits of a field. The bits above it are flags.
#[inline]
fn alignment_of(field: u64) -> u8 {
    field as u8 & 31
}

/// The enum that a field stands for.
#[inline(always)]
fn coded<T>(field: u64, from_code: impl Fn(u32) -> Option<T>) -> Result<T> {
    from_code(field as u32)
        .ok_or_else(|| error!(Invalid, "{field} is not the code of an operation"))
}

impl State<'_> {
    fn module_block(&mut self, stream: &mut Stream) -> Result<()> {
        stream.enter(block::MODULE)?;
        loop {
            match stream.next()? {
                Entry::End => return self.check_references(),
                Entry::Record(code) => self.module_record(code, stream)?,
                Entry::Block(block::INFO) => {
                    let outer = stream.enter(block::INFO)?;
                    stream.block_info()?;
                    stream.leave(outer);
                }
                Entry::Block(block::FUNCTION) if self.extent != Extent::Declarations => {
                    self.function_block(stream)?
                }
                Entry::Block(block::TYPES) if self.module.types.is_empty() => {
                    self.records(stream, block::TYPES, Self::type_record)?;
                    self.index_types()?;
                }
                Entry::Block(id @ (block::ATTRIBUTES | block::ATTRIBUTE_GROUPS)) => {
                    self.records(stream, id, |state, code, stream| {
                        state.attribute_record(code, stream.fields())
                    })?;
                }
                Entry::Block(block::CONSTANTS) => self.constants_block(stream)?,
                Entry::Block(id @ block::METADATA) => {
                    self.records(stream, id, Self::metadata_record)?
                }
                Entry::Block(id @ block::SYMBOLS) => {
                    self.records(stream, id, Self::symbol_record)?
                }
                Entry::Block(_) => stream.skip_block(),
            }
        }
    }

    /// Reads a block that holds only records.
    #[inline(never)]
    fn records(
        &mut self,
        stream: &mut Stream,
        id: u32,
        record: impl Fn(&mut Self, u32, &mut Stream) -> Result<()>,
    ) -> Result<()> {
        let outer = stream.enter(id)?;
        loop {
            match stream.next()? {
                Entry::End => break,
                Entry::Record(code) => record(self, code, stream)?,
                Entry::Block(_) => stream.skip_block(),
            }
        }
        stream.leave(outer);
        Ok(())
    }

    fn constants_block(&mut self, stream: &mut Stream) -> Result<()> {
        self.constant_type = None;
        self.records(stream, block::CONSTANTS, |state, code, stream| {
            state.constant_record(code, stream.fields())
        })
    }

    fn module_record(&mut self, code: u32, stream: &mut Stream) -> Result<()> {
        match code {
            bitcode::module::VERSION => {
                ensure!(stream.fields() == [1], Invalid, "the bitcode is not from LLVM 3.7")
            }
            bitcode::module::TRIPLE => self.module.triple = self.description(stream),
            bitcode::module::DATA_LAYOUT => self.module.data_layout = self.description(stream),
            bitcode::module::GLOBAL => self.global_record(stream.fields())?,
            bitcode::module::FUNCTION => self.function_record(stream.first_fields()?)?,
            _ => {}
        }
        stream.skip_record();
        Ok(())
    }

    /// A record that is a text on which the code does not depend.
    fn description(&mut self, stream: &mut Stream) -> Span {
        if self.extent == Extent::Code {
            stream.skip_record();
            return Span::default();
        }
        stream.text(0, &mut self.module.text)
    }

    fn global_record(&mut self, fields: &[u64]) -> Result<()> {
        const CONSTANT: u64 = 1;
        let ([ty, flags, initializer, linkage, alignment], rest) = split(fields)?;
        let ty = self.type_id(ty)?;
        let (ty, space) = match self.module[ty] {
            // The address space lies above the two flags.
            _ if flags & explicit_type::GLOBAL != 0 => (ty, (flags >> 2) as u32),
            Type::Pointer(pointee, space) => (pointee, space),
            _ => bail!(Invalid, "a global is not a pointer"),
        };
        let pointer = self.pointer_to(ty, space);
        let kind = ValueKind::Global(self.module.globals.len() as u32);
        let global = Global {
            name: Span::default(),
            value: ValueId(self.module.values.len() as u32),
            ty,
            constant: flags & CONSTANT != 0,
            initializer: initializer.checked_sub(1).map(|number| self.value_id(number)),
            linkage: linkage as u32,
            alignment: alignment_of(alignment),
            // It comes after the section, the visibility and the thread model.
            unnamed_address: rest.get(3).is_some_and(|&field| field != 0),
        };
        self.module.values.push(Value::new(pointer, kind));
        self.module.globals.push(global);
        Ok(())
    }

    fn function_record(&mut self, fields: [u64; 5]) -> Result<()> {
        let [ty, _convention, is_declaration, linkage, attributes] = fields;
        let mut ty = self.type_id(ty)?;
        if let Type::Pointer(pointee, _) = self.module[ty] {
            ty = pointee;
        }
        let signature = self.signature_of(ty);
        let signature =
            signature.ok_or_else(|| error!(Invalid, "a function's type is not a signature"))?;
        self.tables.signatures.push(signature);
        let pointer = self.pointer_to(ty, 0);
        let index = self.module.functions.len();
        if is_declaration == 0 {
            self.tables.bodies.push(index);
        }
        let value = ValueId(self.module.values.len() as u32);
        self.module.values.push(Value::new(pointer, ValueKind::Function(index as u32)));
        self.module.functions.push(Function {
            value,
            ty,
            linkage: linkage as u32,
            attributes: attributes as u32,
            ..Function::default()
        });
        Ok(())
    }

    fn check_references(&self) -> Result<()> {
        ensure!(
            self.values.needed <= self.module.values.len() as u64,
            Invalid,
            "a value is used but never defined"
        );
        let known = self.module.metadata.len() as u64;
        ensure!(self.metadata.needed <= known, Invalid, "metadata is used but never defined");
        Ok(())
    }

    fn text(&mut self, fields: &[u64]) -> Span {
        Span::push(&mut self.module.text, fields.iter().map(|&field| field as u8))
    }

    #[inline]
    fn type_id(&self, field: u64) -> Result<TypeId> {
        ensure!(field < self.module.types.len() as u64, Invalid, "type {field} is not defined");
        Ok(TypeId(field as u32))
    }

    #[inline]
    fn value_id(&mut self, number: u64) -> ValueId {
        ValueId(self.values.position(number as u32))
    }

    fn add_type(&mut self, ty: Type) -> TypeId {
        self.module.types.push(ty);
        TypeId(self.module.types.len() as u32 - 1)
    }

    /// Where the pointer to a type is noted.
    fn known_pointer(&mut self, pointee: TypeId, space: u32) -> &mut Option<TypeId> {
        if space != 0 {
            return self.tables.other_pointers.entry((pointee, space)).or_default();
        }
        let pointers = &mut self.tables.plain_pointers;
        if pointers.len() <= pointee.index() {
            pointers.resize(self.module.types.len(), None);
        }
        &mut pointers[pointee.index()]
    }

    fn pointer_to(&mut self, pointee: TypeId, space: u32) -> TypeId {
        if let Some(known) = *self.known_pointer(pointee, space) {
            return known;
        }
        let pointer = self.add_type(Type::Pointer(pointee, space));
        *self.known_pointer(pointee, space) = Some(pointer);
        pointer
    }
}
