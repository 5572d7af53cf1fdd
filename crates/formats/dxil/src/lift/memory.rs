//! Allocas, globals and payloads. Each becomes one flat array, and a pointer is an index into it.
//!
//! An array of one kind of number keeps that type. Any other holds integers as wide as its
//! narrowest number.

use super::Lift;
use super::values::{Form, Lifted, wrong_type};
use crate::model::{Module, Type as LlvmType, TypeId, ValueId, ValueKind};
use crate::numbers::SHARED_SPACE;
use dxshift_interface::{Result, bail, ensure, limits};
use dxshift_ir::{Builder, Object, Op, Scalar, Space, Type, Value};

/// A longer array is filled by a loop.
const UNROLLED: u32 = 16;

/// How a type lies in memory. Each number is aligned to its size, as the other stage expects of a
/// payload.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    pub(super) bytes: u32,
    alignment: u32,
    is_padded: bool,
    /// What an array that holds it is made of, unless it cannot be in memory.
    element: Option<Scalar>,
}

impl Shape {
    fn aligned_to(self, alignment: u32) -> Self {
        let bytes = self.bytes.checked_next_multiple_of(alignment).unwrap_or(self.bytes);
        Self {
            bytes,
            alignment: self.alignment.max(alignment),
            is_padded: self.is_padded || bytes != self.bytes,
            ..self
        }
    }
}

#[derive(Default)]
pub(super) struct Memory {
    /// For each type, once memory is used.
    shapes: Vec<Shape>,
    /// The byte offset of each entry of the module's type lists within its struct.
    pub(super) offsets: Vec<u32>,
    /// The object of each global.
    globals: Vec<Option<u16>>,
    pub(super) payload: Option<u16>,
}

impl Memory {
    pub fn reset(&mut self, module: &Module) {
        self.shapes.clear();
        self.globals.clear();
        self.globals.resize(module.globals.len(), None);
        self.payload = None;
    }
}

pub(super) fn bytes_of(scalar: Scalar) -> u32 {
    scalar.bits() / 8
}

/// Runs `body` for each index below `count`.
pub(super) fn for_each_index(
    b: &mut Builder,
    count: u32,
    mut body: impl FnMut(&mut Builder, Value),
) {
    if count <= UNROLLED {
        for index in 0..count {
            let index = b.uint(index);
            body(b, index);
        }
        return;
    }
    let counter = b.declare(Scalar::I32, 1);
    let zero = b.uint(0);
    b.write(counter, zero);
    let repeat = b.begin_loop([counter]);
    let index = b.read(counter, Type::I32);
    body(b, index);
    let next = b.binary_bits(Op::IAdd, index, 1);
    b.write(counter, next);
    let is_done = b.binary_bits(Op::UGe, next, count.into());
    b.begin_if(is_done);
    b.exit(repeat);
    b.end();
    b.end();
}

impl Lift<'_> {
    pub(super) fn shape(&mut self, ty: TypeId) -> Shape {
        if self.tables.memory.shapes.is_empty() {
            self.tables.memory.offsets.resize(self.module.type_lists.len(), 0);
            for index in 0..self.module.types.len() {
                let shape = self.measure(TypeId(index as u32));
                self.tables.memory.shapes.push(shape);
            }
        }
        self.tables.memory.shapes[ty.index()]
    }

    /// The shape of a type, from those of the types before it.
    fn measure(&mut self, ty: TypeId) -> Shape {
        if let Some(scalar) = self.scalar_of(ty) {
            let scalar = if scalar == Scalar::Bool { Scalar::I32 } else { scalar };
            return Shape {
                bytes: bytes_of(scalar),
                alignment: bytes_of(scalar),
                is_padded: false,
                element: Some(scalar),
            };
        }
        let memory = &mut self.tables.memory;
        match self.module[ty] {
            LlvmType::Array(element, length) | LlvmType::Vector(element, length) => {
                let shape = memory.shapes[element.index()];
                Shape { bytes: shape.bytes.saturating_mul(length), ..shape }
            }
            LlvmType::Struct { members, .. } => {
                let mut whole = Shape::default();
                for index in members.range() {
                    let member = memory.shapes[self.module.type_lists[index].index()];
                    whole = whole.aligned_to(member.alignment);
                    memory.offsets[index] = whole.bytes;
                    whole.bytes = whole.bytes.saturating_add(member.bytes);
                    whole.is_padded |= member.is_padded;
                    whole.element = match (whole.element, member.element) {
                        (Some(a), Some(b)) if a != b => {
                            let narrower = if a.bits() < b.bits() { a } else { b };
                            Some(narrower.as_integer())
                        }
                        (a, b) => a.or(b),
                    };
                }
                whole.aligned_to(whole.alignment)
            }
            _ => Shape::default(),
        }
    }

    pub(super) fn object_for(&mut self, ty: TypeId, space: Space) -> Object {
        let Shape { bytes, element, .. } = self.shape(ty);
        let element = element.unwrap_or(Scalar::I32);
        Object::new("", space, element.times(1), (bytes / bytes_of(element)).max(1))
    }

    pub(super) fn start_of(&mut self, object: u16) -> Lifted {
        Lifted::new(Form::Pointer(object), self.b.uint(0))
    }

    pub(super) fn pointee(&self, pointer: ValueId) -> Result<TypeId> {
        match self.module.values.get(pointer.index()).map(|value| self.module[value.ty]) {
            Some(LlvmType::Pointer(pointee, _)) => Ok(pointee),
            _ => Err(wrong_type()),
        }
    }

    /// The elements of an initializer.
    fn table(&mut self, initializer: ValueId, object: &Object) -> Result<Vec<u64>> {
        let module = self.module;
        let length = object.length as usize;
        let unit = object.element.scalar();
        self.initialized += length;
        let most = limits::ARRAY_ELEMENTS as usize;
        ensure!(
            self.initialized <= most,
            Limit,
            "the constant arrays have more than {most} elements"
        );
        let mut data = Vec::new();
        let mut pending = vec![initializer];
        // Aggregates may share their members or hold themselves, so the walk needs a bound.
        let mut budget = 4 * length + module.operands.len();
        while let Some(value) = pending.pop() {
            let ty = module[value].ty;
            let kind = module[value].kind;
            let (ty, numbers) = match kind {
                ValueKind::Aggregate(members) if members.len() <= budget => {
                    ensure!(
                        !self.shape(ty).is_padded,
                        Unsupported,
                        "a constant holds a struct with padding"
                    );
                    budget -= members.len();
                    pending.extend(module.operands(members).iter().rev());
                    continue;
                }
                ValueKind::Data(numbers) => {
                    (module.member_type(ty, 0).unwrap_or(ty), &module.numbers[numbers.range()])
                }
                ValueKind::Integer(ref bits) | ValueKind::Float(ref bits) => {
                    (ty, std::slice::from_ref(bits))
                }
                ValueKind::Null | ValueKind::Undef => (ty, &[0][..]),
                _ => bail!(Invalid, "an initializer is malformed"),
            };
            let parts = self.shape(ty).bytes / bytes_of(unit);
            let count = (parts as usize).max(1).saturating_mul(numbers.len());
            ensure!(
                parts == 0 && numbers == [0] || count <= length - data.len(),
                Invalid,
                "an initializer is too long"
            );
            for bits in numbers.iter().map(|&bits| self.constant_bits(ty, bits)) {
                data.extend(
                    (0..parts).map(|part| bits.unbounded_shr(part * unit.bits()) & unit.all_ones()),
                );
            }
        }
        data.resize(length, 0);
        Ok(data)
    }

    pub(super) fn global(&mut self, index: usize) -> Result<Lifted> {
        if let Some(object) = self.tables.memory.globals[index] {
            return Ok(self.start_of(object));
        }
        let global = &self.module.globals[index];
        let is_shared =
            self.module.pointee(global.value).is_some_and(|(_, space)| space == SHARED_SPACE);
        let stage = self.b.module.interface.stage;
        ensure!(
            !is_shared || stage.has_thread_groups(),
            Invalid,
            "{stage} shaders cannot have group-shared memory"
        );
        let mut object =
            self.object_for(global.ty, if is_shared { Space::Shared } else { Space::Local });
        if let Some(initializer) = global.initializer
            && global.constant
            && !is_shared
        {
            object.data = self.table(initializer, &object)?;
            object.space = Space::Constant;
        }
        let object = self.b.declare_object(object) as u16;
        self.b.check()?;
        self.tables.memory.globals[index] = Some(object);
        Ok(self.start_of(object))
    }

    /// Gives the invocation's own globals their first content.
    pub(super) fn begin_memory(&mut self) -> Result<()> {
        for (index, global) in
            self.module.globals.iter().enumerate().filter(|(_, global)| !global.constant)
        {
            let Some(initializer) =
                global.initializer.filter(|&it| self.module[it].kind != ValueKind::Undef)
            else {
                continue;
            };
            let Form::Pointer(object) = self.global(index)?.form else { continue };
            let declared = self.b.module.objects[usize::from(object)].clone();
            if declared.space == Space::Local {
                let data = self.table(initializer, &declared)?;
                let is_zero = data.iter().all(|&bits| bits == 0);
                let table = if is_zero {
                    None
                } else {
                    Some(self.b.declare_object(Object::table("", declared.element, data)))
                };
                for_each_index(self.b, declared.length, |b, index| {
                    let value = if let Some(table) = table {
                        b.load(table, index)
                    } else {
                        b.splat(declared.element, 0)
                    };
                    b.store(object.into(), index, 0, value);
                });
            }
        }
        Ok(())
    }

    /// Makes the shared arrays that are cast for atomics hold integers. This has to precede their
    /// first use.
    pub(super) fn note_atomic(&mut self, mut pointer: ValueId) -> Result<()> {
        const LONGEST_CHAIN: usize = 64;
        for _ in 0..LONGEST_CHAIN {
            let operands = match self.module[pointer].kind {
                ValueKind::Result(index) => self.module.instructions[index as usize].operands,
                ValueKind::Expression(_, operands) => operands,
                ValueKind::Global(index) => {
                    let is_new = self.tables.memory.globals[index as usize].is_none();
                    if let Form::Pointer(object) = self.global(index as usize)?.form {
                        let object = &mut self.b.module.objects[usize::from(object)];
                        if is_new && object.space == Space::Shared {
                            object.element = object.element.scalar().as_integer().times(1);
                        }
                    }
                    break;
                }
                _ => break,
            };
            let Some(&first) = self.module.operands(operands).first() else { break };
            pointer = first;
        }
        Ok(())
    }
}
