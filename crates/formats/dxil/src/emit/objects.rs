//! Local, constant and group-shared arrays. DXIL has only arrays of scalars.

use super::assembly::{I1, I32, I64, VOID, type_of};
use super::flags::Flags;
use super::{Emit, unsupported};
use crate::model::{Atomic, Binary, Cast, Operation, Type, TypeId, ValueId};
use crate::opcode::Opcode;
use dxshift_interface::{Result, Stage, ensure, format_name};
use dxshift_ir::{Combine, Inst, Object, Op, Scalar, Space, Value};

pub(super) const SHARED_SPACE: u32 = 3;
const SHARED_BYTES: u64 = 32768;
const SHARED_BYTES_OF_MESHES: u64 = 28672;

/// Memory holds a boolean as a word.
fn stored_type(object: &Object) -> TypeId {
    if object.element.scalar() == Scalar::Bool { I32 } else { type_of(object.element.scalar()) }
}

/// The logarithm of a scalar's bytes, plus 1.
fn alignment(object: &Object) -> u8 {
    match object.element.scalar().bits() {
        16 => 2,
        64 => 4,
        _ => 3,
    }
}

pub(super) fn bytes_of(object: &Object) -> u64 {
    u64::from(object.length.max(1)) * object.element.lanes() as u64 * (1 << (alignment(object) - 1))
}

impl Emit<'_> {
    /// Local and constant arrays get one more element, which takes all accesses past their end.
    pub(super) fn array_type(&mut self, object: &Object) -> TypeId {
        let length =
            object.length + u32::from(matches!(object.space, Space::Local | Space::Constant));
        self.w.a.ty(Type::Array(stored_type(object), length.max(1) * object.element.lanes() as u32))
    }

    /// Allocations go first in a function.
    pub(super) fn allocate_locals(&mut self) {
        let objects = &self.module.objects;
        let is_local =
            |index: usize| matches!(objects[index].space, Space::Local | Space::RayQuery);
        (0..objects.len())
            .filter(|&index| is_local(index))
            .for_each(|index| self.objects[index] = ValueId::NONE);
        let accesses = self
            .function
            .insts()
            .iter()
            .filter(|inst| matches!(inst.op, Op::Load | Op::Store) || inst.op.is_ray_query());
        for index in accesses
            .take_while(|_| !objects.is_empty())
            .map(Inst::object)
            .filter(|&index| is_local(index))
        {
            if self.objects[index] == ValueId::NONE && objects[index].space == Space::RayQuery {
                self.objects[index] = self.allocate_query();
            } else if self.objects[index] == ValueId::NONE {
                let array = self.array_type(&objects[index]);
                let (pointer, one) = (self.w.a.ty(Type::Pointer(array, 0)), self.w.a.int(1));
                self.objects[index] =
                    self.w.a.push(Operation::Alloca(alignment(&objects[index])), pointer, &[one]);
            }
        }
    }

    /// The bytes of group-shared memory that the code has used so far.
    pub(super) fn shared_bytes(&self) -> u64 {
        let has_sent_payload = self.module.interface.stage == Stage::Amplification;
        let is_shared = |object: &Object| {
            object.space == Space::Shared || object.space == Space::Payload && has_sent_payload
        };
        let declared = self.module.objects.iter().zip(&self.objects);
        declared
            .filter(|&(object, &pointer)| is_shared(object) && pointer != ValueId::NONE)
            .map(|(object, _)| bytes_of(object))
            .sum()
    }

    fn object_pointer(&mut self, index: usize) -> Result<ValueId> {
        if self.objects[index] == ValueId::NONE {
            let object = &self.module.objects[index];
            // Names must differ, and a name from a file may be anything.
            let (array, name) =
                (self.array_type(object), format_name!("{}.{index}", object.name.escape_default()));
            let data =
                object.data.iter().copied().chain([0; 4].into_iter().take(object.element.lanes()));
            let initializer =
                (object.space == Space::Constant).then(|| self.w.a.data(stored_type(object), data));

            self.objects[index] = self.w.a.global(
                &name,
                array,
                if initializer.is_some() { 0 } else { SHARED_SPACE },
                initializer,
            );
            let most = if self.module.interface.stage == Stage::Mesh {
                SHARED_BYTES_OF_MESHES
            } else {
                SHARED_BYTES
            };
            ensure!(
                self.shared_bytes() <= most,
                Unsupported,
                "DXIL has only {most} bytes of group-shared memory"
            );
        }
        Ok(self.objects[index])
    }

    pub(super) fn access_object(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let (object, array) =
            (&self.module.objects[inst.object()], self.object_pointer(inst.object())?);
        let ([index, stored, comparand, _], ty, align) =
            (inst.args, stored_type(object), alignment(object));
        let mut element = self.lane(index, 0);
        if matches!(object.space, Space::Local | Space::Constant)
            && !self.function[index].is_constant()
        {
            let length = self.w.a.int(object.length);
            element = self.w.a.call(Opcode::UMin, I32, I32, &[element, length]);
        }
        let first = self.with_constant(Binary::Mul, element, object.element.lanes() as u64);
        let space =
            if let Type::Pointer(_, space) = *self.w.a.module.type_of(array) { space } else { 0 };
        let (pointer_type, zero) = (self.w.a.ty(Type::Pointer(ty, space)), self.w.a.int(0));
        let pointer = |emit: &mut Self, lane: usize| {
            let position = emit.with_constant(Binary::Add, first, lane as u64);
            let path: &[_] = if object.space == Space::Payload {
                &[array, zero, zero, position]
            } else {
                &[array, zero, position]
            };
            emit.w.a.push(Operation::Gep(true), pointer_type, path)
        };
        match inst.op {
            Op::Load => self.each_lane(value, |emit, lane| {
                let pointer = pointer(emit, lane);
                let loaded = emit.w.a.push(Operation::Load(align, false), ty, &[pointer]);
                if inst.ty.scalar() == Scalar::Bool { emit.is_not_zero(loaded) } else { loaded }
            }),
            Op::Store => {
                for lane in 0..self.function[stored].ty.lanes() {
                    let (pointer, scalar) =
                        (pointer(self, inst.first_lane() + lane), self.lane(stored, lane));
                    let scalar = self.cast(Cast::ZExt, scalar, ty);
                    self.w.a.push(Operation::Store(align, false), VOID, &[pointer, scalar]);
                }
            }
            _ => {
                let pointer = pointer(self, 0);
                self.flags.set(
                    Flags::ATOMIC_INT64_ON_SHARED,
                    ty == I64 || self.flags.contains(Flags::ATOMIC_INT64_ON_SHARED),
                );
                self.w.lanes[value.index()][0] =
                    self.shared_atomic(inst, ty, pointer, [stored, comparand])?;
            }
        }
        Ok(())
    }

    fn shared_atomic(
        &mut self,
        inst: &Inst,
        ty: TypeId,
        pointer: ValueId,
        [value, comparand]: [Value; 2],
    ) -> Result<ValueId> {
        let value = self.lane(value, 0);
        let atomic = match inst.atomic() {
            Combine::Add => Atomic::Add,
            Combine::And => Atomic::And,
            Combine::Or => Atomic::Or,
            Combine::Xor => Atomic::Xor,
            Combine::SMin => Atomic::Min,
            Combine::SMax => Atomic::Max,
            Combine::UMin => Atomic::UMin,
            Combine::UMax => Atomic::UMax,
            Combine::Exchange => Atomic::Exchange,
            Combine::CompareExchange => {
                let (comparand, pair) =
                    (self.lane(comparand, 0), self.w.a.dx_struct("", ty, &[ty, I1]));
                let result =
                    self.w.a.push(Operation::CompareExchange, pair, &[pointer, comparand, value]);
                return Ok(self.w.a.extract(result, 0, ty));
            }
            Combine::Mul => return Err(unsupported(inst)),
        };
        Ok(self.w.a.push(Operation::Atomic(atomic), ty, &[pointer, value]))
    }
}
