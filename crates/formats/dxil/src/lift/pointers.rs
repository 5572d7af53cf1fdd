//! The instructions that follow pointers into the arrays of [`memory`](super::memory).

use super::Lift;
use super::memory::{bytes_of, for_each_index};
use super::values::{Form, Lifted, wrong_type};
use crate::model::{Atomic, Operation, Type as LlvmType, ValueId};
use dxshift_interface::{Result, Stage, SystemValue, bail, ensure};
use dxshift_ir::{Barrier, Combine, Inst, Op, Scalar, Space, Type, Value};

impl Lift<'_> {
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
                self.store(pointer, value)?;
                Ok(Lifted::default())
            }
            (Operation::Alloca(_), &[count]) if self.module.bits(count) == Some(1) => {
                let object = self.object_for(self.pointee(result)?, Space::Local);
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
        let (object, mut position, unit) = self.pointer(base)?;
        let mut ty = self.pointee(base)?;
        for (depth, &index) in indices.iter().enumerate() {
            let mut bytes = self.shape(ty).bytes;
            let mut count = self.scalar(index)?;
            // The first index steps over whole pointees; each further one steps into the type.
            if depth > 0 {
                let outer = self.module[ty];
                let member = self.module.bits(index).unwrap_or(u64::MAX);
                ty = self.module.member_type(ty, member).ok_or_else(wrong_type)?;
                bytes = self.shape(ty).bytes;
                if let LlvmType::Struct { members, .. } = outer {
                    bytes = self.tables.memory.offsets[members.start as usize + member as usize];
                    count = self.b.uint(1);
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
        let (object, index, unit) = self.pointer(pointer)?;
        let scalar = self.result_scalar(result)?;
        let count = Self::parts(scalar, unit)?;
        let mut parts = [Value::NONE; 4];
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
        let (object, index, unit) = self.pointer(pointer)?;
        let mut value = self.scalar(value)?;
        let is_received = self.b.module.interface.stage == Stage::Mesh
            && self.tables.memory.payload == Some(object as u16);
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
            let index = self.b.binary_bits(Op::IAdd, index, step as u64);
            let part = self.b.extract(parts, step);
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
        let (object, index, unit) = self.pointer(pointer)?;
        let scalar = self.b.type_of(value).scalar();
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

    pub(super) fn mesh_payload(&mut self, result: ValueId) -> Result<Lifted> {
        ensure!(
            self.b.module.interface.stage == Stage::Mesh,
            Invalid,
            "only a mesh shader receives a payload"
        );
        if self.tables.memory.payload.is_none() {
            let object = self.object_for(self.pointee(result)?, Space::Payload);
            self.tables.memory.payload = Some(self.b.declare_object(object) as u16);
        }
        Ok(self.start_of(self.tables.memory.payload.unwrap_or_default()))
    }

    pub(super) fn dispatch_mesh(&mut self) -> Result<Value> {
        let counts = self.vector(0, Scalar::I32.times(3))?;
        let pointer = self.argument_id(3)?;
        let (source, start, unit) = self.pointer(pointer)?;
        let payload = self.object_for(self.pointee(pointer)?, Space::Payload);
        let length = payload.length;
        let element = payload.element.scalar();
        ensure!(
            self.tables.memory.payload.is_none() && unit.bits() == element.bits(),
            Unsupported,
            "a payload is dispatched twice, or is part of a struct of other numbers"
        );
        let payload = self.b.declare_object(payload);
        self.tables.memory.payload = Some(payload as u16);
        // The payload is a copy, which one thread makes when all have written its source.
        let barrier = Barrier::THREADS | Barrier::SHARED_MEMORY;
        self.b.emit(Inst::new(Op::Barrier, Type::VOID, []).with_barrier(barrier));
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
