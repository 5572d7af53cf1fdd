//! Local, constant and group-shared arrays. DXIL has only arrays of scalars.

use super::assembly::{I1, I32, I64, VOID, type_of};
use super::flags::Flags;
use super::{Emit, unsupported};
use crate::model::{Atomic, Binary, Cast, Operation, Type, TypeId, ValueId};
use crate::numbers::SHARED_SPACE;
use crate::opcode::Opcode;
use dxshift_interface::{Result, Stage, ensure, format_name};
use dxshift_ir::view::ObjectAccess;
use dxshift_ir::{Combine, Inst, Object, Op, Scalar, Space, Value};

/// The limits on group-shared memory.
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

/// Whether an access past the end has a defined result.
fn is_guarded(object: &Object) -> bool {
    matches!(object.space, Space::Local | Space::Constant)
}

pub(super) fn bytes_of(object: &Object) -> u64 {
    u64::from(object.length.max(1)) * object.element.lanes() as u64 * (1 << (alignment(object) - 1))
}

impl Emit<'_> {
    /// Local and constant arrays get one more element, which takes all accesses past their end.
    pub(super) fn array_type(&mut self, object: &Object) -> TypeId {
        let length = if is_guarded(object) { object.length + 1 } else { object.length };
        self.out.ty(Type::Array(stored_type(object), length.max(1) * object.element.lanes() as u32))
    }

    /// Allocations go first in a function.
    pub(super) fn allocate_locals(&mut self) {
        let objects = &self.module.objects;
        if objects.is_empty() {
            return;
        }
        let is_local = |object: &Object| matches!(object.space, Space::Local | Space::RayQuery);
        // Each function has its own.
        for (object, pointer) in objects.iter().zip(&mut self.objects) {
            if is_local(object) {
                *pointer = ValueId::NONE;
            }
        }
        let accesses = self
            .function
            .insts()
            .iter()
            .filter(|inst| matches!(inst.op, Op::Load | Op::Store) || inst.op.is_ray_query());
        for index in accesses.map(Inst::object) {
            if is_local(&objects[index]) && self.objects[index] == ValueId::NONE {
                self.objects[index] = self.allocate(&objects[index]);
            }
        }
    }

    fn allocate(&mut self, object: &Object) -> ValueId {
        if object.space == Space::RayQuery {
            return self.allocate_query();
        }
        let array = self.array_type(object);
        let pointer = self.out.ty(Type::Pointer(array, 0));
        let one = self.out.int(1);
        self.out.push(Operation::Alloca(alignment(object)), pointer, &[one])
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
            let array = self.array_type(object);
            let name = format_name!("{}.{index}", object.name.escape_default());
            self.objects[index] = if object.space == Space::Constant {
                let zeros = std::iter::repeat_n(0, object.element.lanes());
                let data =
                    self.out.data(stored_type(object), object.data.iter().copied().chain(zeros));
                self.out.global(&name, array, 0, Some(data))
            } else {
                self.out.global(&name, array, SHARED_SPACE, None)
            };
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
        let object = &self.module.objects[inst.object()];
        let array = self.object_pointer(inst.object())?;
        let ObjectAccess { index, value: stored, comparand } = inst.as_object_access();
        let ty = stored_type(object);
        let align = alignment(object);
        let mut element = self.lane(index, 0);
        if is_guarded(object) && !self.function[index].is_constant() {
            let length = self.out.int(object.length);
            element = self.out.call(Opcode::UMin, I32, I32, &[element, length]);
        }
        let first = self.with_constant(Binary::Mul, element, object.element.lanes() as u64);
        let space = self.out.module.pointee(array).map_or(0, |(_, space)| space);
        let pointer_type = self.out.ty(Type::Pointer(ty, space));
        let zero = self.out.int(0);
        let pointer = |emit: &mut Self, lane: usize| {
            let position = emit.with_constant(Binary::Add, first, lane as u64);
            // A payload's array is the first member of a struct.
            let path: &[_] = if object.space == Space::Payload {
                &[array, zero, zero, position]
            } else {
                &[array, zero, position]
            };
            emit.out.push(Operation::Gep(true), pointer_type, path)
        };
        match inst.op {
            Op::Load => self.each_lane(value, |emit, lane| {
                let pointer = pointer(emit, lane);
                let loaded = emit.out.push(Operation::Load(align, false), ty, &[pointer]);
                if inst.ty.scalar() == Scalar::Bool { emit.is_not_zero(loaded) } else { loaded }
            }),
            Op::Store => {
                for lane in 0..self.function[stored].ty.lanes() {
                    let pointer = pointer(self, inst.first_lane() + lane);
                    let scalar = self.lane(stored, lane);
                    let scalar = self.cast(Cast::ZExt, scalar, ty);
                    self.out.push(Operation::Store(align, false), VOID, &[pointer, scalar]);
                }
            }
            _ => {
                let pointer = pointer(self, 0);
                if ty == I64 {
                    self.flags |= Flags::ATOMIC_INT64_ON_SHARED;
                }
                self.lanes[value.index()][0] =
                    self.shared_atomic(inst, ty, pointer, stored, comparand)?;
            }
        }
        Ok(())
    }

    fn shared_atomic(
        &mut self,
        inst: &Inst,
        ty: TypeId,
        pointer: ValueId,
        value: Value,
        comparand: Value,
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
                let comparand = self.lane(comparand, 0);
                let pair = self.out.dx_struct("", ty, &[ty, I1]);
                let result =
                    self.out.push(Operation::CompareExchange, pair, &[pointer, comparand, value]);
                return Ok(self.out.extract(result, 0, ty));
            }
            Combine::Mul => return Err(unsupported(inst)),
        };
        Ok(self.out.push(Operation::Atomic(atomic), ty, &[pointer, value]))
    }
}
