//! Allocas, globals and payloads. Each becomes one flat array, and a pointer is an index into it.
//!
//! An array of one kind of number keeps that type. Any other holds integers as wide as its
//! narrowest number.

use super::Lift;
use super::values::{Form, Lifted, wrong_type};
use crate::model::{Atomic, Module, Operation, Type as LlvmType, TypeId, ValueId, ValueKind};
use dxshift_interface::{Result, Stage, SystemValue, bail, ensure, error, limits};
use dxshift_ir::{Builder, Combine, Inst, Object, Op, Scalar, Space, Type, Value};

/// The address space of group-shared memory.
const SHARED: u32 = 3;
/// A longer array is filled by a loop.
const UNROLLED: u32 = 16;

/// How a type lies in memory. Each number is aligned to its size, as the other stage expects of a
/// payload.
#[derive(Clone, Copy, Default)]
struct Shape {
    bytes: u32,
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
    offsets: Vec<u32>,
    /// The object of each global.
    globals: Vec<Option<u16>>,
    payload: Option<u16>,
}

impl Memory {
    pub fn reset(&mut self, module: &Module) {
        self.shapes.clear();
        self.globals.clear();
        self.globals.resize(module.globals.len(), None);
        self.payload = None;
    }
}

fn bytes_of(scalar: Scalar) -> u32 {
    scalar.bits() / 8
}

/// Runs `body` for each index below `count`.
fn for_each_index(b: &mut Builder, count: u32, mut body: impl FnMut(&mut Builder, Value)) {
    if count <= UNROLLED {
        return (0..count).for_each(|index| {
            let index = b.uint(index);
            body(b, index);
        });
    }
    let (counter, zero) = (b.declare(Scalar::I32, 1), b.uint(0));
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
    fn shape(&mut self, ty: TypeId) -> Shape {
        if self.t.memory.shapes.is_empty() {
            self.t.memory.offsets.resize(self.module.type_lists.len(), 0);
            for index in 0..self.module.types.len() {
                let shape = self.measure(TypeId(index as u32));
                self.t.memory.shapes.push(shape);
            }
        }
        self.t.memory.shapes[ty.index()]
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
        let memory = &mut self.t.memory;
        match self.module[ty] {
            LlvmType::Array(element, length) | LlvmType::Vector(element, length) => {
                let shape = memory.shapes[element.index()];
                Shape { bytes: shape.bytes.saturating_mul(length), ..shape }
            }
            LlvmType::Struct { members, .. } => {
                let whole = members.range().fold(Shape::default(), |so_far, index| {
                    let member = memory.shapes[self.module.type_lists[index].index()];
                    let before = so_far.aligned_to(member.alignment);
                    memory.offsets[index] = before.bytes;
                    let element = match (so_far.element, member.element) {
                        (Some(a), Some(b)) if a != b => {
                            Some(if a.bits() < b.bits() { a } else { b }.as_integer())
                        }
                        (a, b) => a.or(b),
                    };
                    Shape {
                        bytes: before.bytes.saturating_add(member.bytes),
                        is_padded: before.is_padded || member.is_padded,
                        element,
                        ..before
                    }
                });
                whole.aligned_to(whole.alignment)
            }
            _ => Shape::default(),
        }
    }

    fn object_for(&mut self, ty: TypeId, space: Space) -> Object {
        let Shape { bytes, element, .. } = self.shape(ty);
        let element = element.unwrap_or(Scalar::I32);
        Object::new("", space, element.times(1), (bytes / bytes_of(element)).max(1))
    }

    fn start_of(&mut self, object: u16) -> Lifted {
        Lifted::new(Form::Pointer(object), self.b.uint(0))
    }

    fn pointee(&self, pointer: ValueId) -> Result<(TypeId, u32)> {
        match self.module.values.get(pointer.index()).map(|value| self.module[value.ty]) {
            Some(LlvmType::Pointer(pointee, space)) => Ok((pointee, space)),
            _ => Err(wrong_type()),
        }
    }

    /// The elements of an initializer.
    fn table(&mut self, initializer: ValueId, object: &Object) -> Result<Vec<u64>> {
        let (module, length, unit) = (self.module, object.length as usize, object.element.scalar());
        self.initialized += length;
        let most = limits::ARRAY_ELEMENTS as usize;
        ensure!(
            self.initialized <= most,
            Limit,
            "the constant arrays have more than {most} elements"
        );
        let (mut data, mut pending, mut budget) =
            (Vec::new(), vec![initializer], 4 * length + module.operands.len());
        while let Some(value) = pending.pop() {
            let (ty, kind) = (module[value].ty, module[value].kind);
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
        if let Some(object) = self.t.memory.globals[index] {
            return Ok(self.start_of(object));
        }
        let global = &self.module.globals[index];
        let is_shared = self.pointee(global.value)?.1 == SHARED;
        let stage = self.b.module.interface.stage;
        ensure!(
            !is_shared || stage.has_thread_groups(),
            Invalid,
            "{stage} shaders cannot have group-shared memory"
        );
        let mut object =
            self.object_for(global.ty, if is_shared { Space::Shared } else { Space::Local });
        if let Some(initializer) = global.initializer.filter(|_| global.constant && !is_shared) {
            (object.data, object.space) = (self.table(initializer, &object)?, Space::Constant);
        }
        let object = self.b.declare_object(object) as u16;
        self.b.check()?;
        self.t.memory.globals[index] = Some(object);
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
                let table = (!is_zero)
                    .then(|| self.b.declare_object(Object::table("", declared.element, data)));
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

    /// The object, the index and the type of the elements.
    fn pointer(&mut self, id: ValueId) -> Result<(usize, Value, Scalar)> {
        let Lifted { form: Form::Pointer(object), value, .. } = self.lifted(id)? else {
            return Err(wrong_type());
        };
        Ok((object.into(), value, self.b.module.objects[usize::from(object)].element.scalar()))
    }

    pub(super) fn access_memory(
        &mut self,
        operation: Operation,
        result: ValueId,
        operands: &[ValueId],
    ) -> Result<Lifted> {
        match (operation, operands) {
            (Operation::Gep(_), [base, indices @ ..]) => self.step_into(*base, indices),
            (Operation::Load(..), &[pointer]) => self.load(pointer, result).map(Lifted::from),
            (Operation::Store(..), &[pointer, value]) => {
                self.store(pointer, value).map(|()| Lifted::default())
            }
            (Operation::Alloca(_), &[count]) if self.module.bits(count) == Some(1) => {
                let object = self.object_for(self.pointee(result)?.0, Space::Local);
                let object = self.b.declare_object(object) as u16;
                Ok(self.start_of(object))
            }
            (Operation::Atomic(atomic), &[pointer, value]) => {
                let mut value = self.scalar(value)?;
                let combine = match atomic {
                    Atomic::Exchange => Combine::Exchange,
                    Atomic::Add => Combine::Add,
                    Atomic::Sub if self.b.type_of(value).scalar().is_integer() => {
                        value = self.b.unary(Op::INeg, value);
                        Combine::Add
                    }
                    Atomic::And => Combine::And,
                    Atomic::Or => Combine::Or,
                    Atomic::Xor => Combine::Xor,
                    Atomic::Max => Combine::SMax,
                    Atomic::Min => Combine::SMin,
                    Atomic::UMax => Combine::UMax,
                    Atomic::UMin => Combine::UMin,
                    _ => bail!(Invalid, "DXIL has no atomic {atomic}"),
                };
                self.atomic(pointer, combine, value, Value::NONE).map(Lifted::from)
            }
            (Operation::CompareExchange, &[pointer, comparand, value]) => {
                let value = self.scalar(value)?;
                let comparand = self.typed(comparand, self.b.type_of(value))?;
                let value = self.atomic(pointer, Combine::CompareExchange, value, comparand)?;
                Ok(Lifted {
                    form: Form::Lanes,
                    value,
                    flag: self.b.binary(Op::IEq, value, comparand),
                })
            }
            _ => bail!(
                Invalid,
                "the instruction {operation:?} is malformed, misplaced or not allowed in a shader"
            ),
        }
    }

    fn step_into(&mut self, base: ValueId, indices: &[ValueId]) -> Result<Lifted> {
        let ((object, mut position, unit), (mut ty, _)) =
            (self.pointer(base)?, self.pointee(base)?);
        for (depth, &index) in indices.iter().enumerate() {
            let mut bytes = self.shape(ty).bytes;
            let mut count = self.scalar(index)?;
            if depth > 0 {
                let (outer, member) =
                    (self.module[ty], self.module.bits(index).unwrap_or(u64::MAX));
                ty = self.module.member_type(ty, member).ok_or_else(wrong_type)?;
                bytes = self.shape(ty).bytes;
                if let LlvmType::Struct { members, .. } = outer {
                    (bytes, count) = (
                        self.t.memory.offsets[members.start as usize + member as usize],
                        self.b.uint(1),
                    );
                }
            }
            if self.b.code().lane_bits(count, 0) != Some(0) {
                ensure!(
                    bytes.is_multiple_of(bytes_of(unit)),
                    Unsupported,
                    "a pointer leads into the middle of a number"
                );
                let count = self.coerce(count, Scalar::I32, true);
                let step = self.b.binary_bits(Op::IMul, count, (bytes / bytes_of(unit)).into());
                position = self.b.binary(Op::IAdd, position, step);
            }
        }
        Ok(Lifted::new(Form::Pointer(object as u16), position))
    }

    /// How many elements a number takes.
    fn parts(scalar: Scalar, unit: Scalar) -> Result<usize> {
        let parts = if scalar == Scalar::Bool { 32 } else { scalar.bits() } / unit.bits();
        ensure!(parts > 0, Unsupported, "an access is narrower than the numbers of its array");
        Ok(parts as usize)
    }

    fn load(&mut self, pointer: ValueId, result: ValueId) -> Result<Value> {
        let ((object, index, unit), scalar) = (self.pointer(pointer)?, self.result_scalar(result)?);
        let (mut parts, count) = ([Value::NONE; 4], Self::parts(scalar, unit)?);
        parts[0] = self.b.load(object, index);
        for (step, part) in parts[..count].iter_mut().enumerate().skip(1) {
            let index = self.b.binary_bits(Op::IAdd, index, step as u64);
            *part = self.b.load(object, index);
        }
        let mut value = parts[0];
        if count > 1 {
            value = self.b.concatenate(&parts[..count]);
            value = self.b.bitcast(value, scalar.as_integer().times(1));
        }
        Ok(self.coerce(value, scalar, false))
    }

    fn store(&mut self, pointer: ValueId, value: ValueId) -> Result<()> {
        let ((object, index, unit), mut value) = (self.pointer(pointer)?, self.scalar(value)?);
        let is_received = self.b.module.interface.stage == Stage::Mesh
            && self.t.memory.payload == Some(object as u16);
        let is_constant = is_received || self.b.module.objects[object].space == Space::Constant;
        ensure!(!is_constant, Invalid, "a store changes a constant");
        let count = Self::parts(self.b.type_of(value).scalar(), unit)?;
        if self.b.type_of(value) == Type::BOOL {
            value = self.coerce(value, Scalar::I32, false);
        }
        if self.b.type_of(value) == unit.times(1) {
            self.b.store(object, index, 0, value);
            return Ok(());
        }
        let parts = self.b.bitcast(value, unit.times(count));
        for step in 0..count {
            let (index, part) =
                (self.b.binary_bits(Op::IAdd, index, step as u64), self.b.extract(parts, step));
            self.b.store(object, index, 0, part);
        }
        Ok(())
    }

    fn atomic(
        &mut self,
        pointer: ValueId,
        combine: Combine,
        value: Value,
        comparand: Value,
    ) -> Result<Value> {
        let ((object, index, unit), scalar) =
            (self.pointer(pointer)?, self.b.type_of(value).scalar());
        let is_shared = self.b.module.objects[object].space == Space::Shared;
        ensure!(
            is_shared && matches!(scalar, Scalar::I32 | Scalar::I64),
            Invalid,
            "an atomic needs a shared integer"
        );
        ensure!(
            unit == scalar,
            Unsupported,
            "an atomic works on part of a struct with numbers of other sizes"
        );
        Ok(self.b.atomic(object, index, combine, value, comparand))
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
                    let is_new = self.t.memory.globals[index as usize].is_none();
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

    pub(super) fn mesh_payload(&mut self, result: ValueId) -> Result<Lifted> {
        ensure!(
            self.b.module.interface.stage == Stage::Mesh,
            Invalid,
            "only a mesh shader receives a payload"
        );
        if self.t.memory.payload.is_none() {
            let object = self.object_for(self.pointee(result)?.0, Space::Payload);
            self.t.memory.payload = Some(self.b.declare_object(object) as u16);
        }
        Ok(self.start_of(self.t.memory.payload.unwrap_or_default()))
    }

    pub(super) fn dispatch_mesh(&mut self) -> Result<Value> {
        let (counts, pointer) = (self.vector(0, Scalar::I32.times(3))?, self.argument_id(3)?);
        let (source, start, unit) = self.pointer(pointer)?;
        let payload = self.object_for(self.pointee(pointer)?.0, Space::Payload);
        let (length, element) = (payload.length, payload.element.scalar());
        if self.t.memory.payload.is_some() || unit.bits() != element.bits() {
            return Err(error!(
                Unsupported,
                "a payload is dispatched twice, or is part of a struct of other numbers"
            ));
        }
        let payload = self.b.declare_object(payload);
        self.t.memory.payload = Some(payload as u16);
        let barrier = dxshift_ir::Barrier::THREADS | dxshift_ir::Barrier::SHARED_MEMORY;
        self.b.emit(Inst::new(Op::Barrier, Type::VOID, []).with_imm(barrier.bits()));
        let thread = self.b.system_value(SystemValue::GroupIndex);
        let is_first = self.b.binary_bits(Op::IEq, thread, 0);
        self.b.begin_if(is_first);
        for_each_index(self.b, length, |b, index| {
            let from = b.binary(Op::IAdd, start, index);
            let value = b.load(source, from);
            let value = b.reinterpret(value, element);
            b.store(payload, index, 0, value);
        });
        self.b.end();
        self.b.emit(Inst::new(Op::DispatchMesh, Type::VOID, [counts]));
        self.b.ret();
        Ok(Value::NONE)
    }
}
