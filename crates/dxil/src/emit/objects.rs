//! Local, constant and group-shared arrays. DXIL has only arrays of scalars.

use super::assembly::{I1, I32, I64, VOID, type_of};
use super::flags::Flags;
use super::{Emit, unsupported};
use crate::model::{Atomic, Binary, Cast, Operation, Predicate, Type, TypeId, ValueId};
use crate::opcode::Opcode;
use dxshift_interface::{Result, ensure, format_name};
use dxshift_ir::{Combine, Inst, Object, Op, Scalar, Space, Value};

const SHARED_SPACE: u32 = 3;
const SHARED_BYTES: u64 = 32768;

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

impl Emit<'_> {
    /// Local and constant arrays get one more element, which takes all accesses past their end.
    fn array_type(&mut self, object: &Object) -> TypeId {
        let length = object.length + u32::from(matches!(object.space, Space::Local | Space::Constant));
        self.w.a.ty(Type::Array(stored_type(object), length.max(1) * object.element.lanes() as u32))
    }

    /// Allocations go first in a function.
    pub(super) fn allocate_locals(&mut self) {
        let objects = &self.module.objects;
        let is_local = |index: usize| matches!(objects[index].space, Space::Local | Space::RayQuery);
        (0..objects.len()).filter(|&index| is_local(index)).for_each(|index| self.objects[index] = ValueId::NONE);
        let accesses = self.function.insts().iter().filter(|inst| matches!(inst.op, Op::Load | Op::Store));
        for index in accesses.take_while(|_| !objects.is_empty()).map(Inst::object).filter(|&index| is_local(index)) {
            if self.objects[index] == ValueId::NONE {
                let array = self.array_type(&objects[index]);
                let (pointer, one) = (self.w.a.ty(Type::Pointer(array, 0)), self.w.a.int(1));
                self.objects[index] = self.w.a.push(Operation::Alloca(alignment(&objects[index])), pointer, &[one]);
            }
        }
    }

    /// The bytes of group-shared memory that the code has used so far.
    pub(super) fn shared_bytes(&self) -> u64 {
        let declared = self
            .module
            .objects
            .iter()
            .zip(&self.objects)
            .filter(|&(object, &pointer)| object.space == Space::Shared && pointer != ValueId::NONE);
        declared
            .map(|(object, _)| {
                u64::from(object.length) * object.element.lanes() as u64 * (1 << (alignment(object) - 1))
            })
            .sum()
    }

    fn object_pointer(&mut self, index: usize) -> Result<ValueId> {
        if self.objects[index] == ValueId::NONE {
            let object = &self.module.objects[index];
            // Names must differ, and a name from a file may be anything.
            let (array, name) = (self.array_type(object), format_name!("{}.{index}", object.name.escape_default()));
            let data = object.data.iter().copied().chain([0; 4].into_iter().take(object.element.lanes()));
            let initializer = (object.space == Space::Constant).then(|| self.w.a.data(stored_type(object), data));
            ensure!(
                matches!(object.space, Space::Constant | Space::Shared),
                Unsupported,
                "a mesh payload cannot be written as DXIL"
            );
            self.objects[index] =
                self.w.a.global(&name, array, if initializer.is_some() { 0 } else { SHARED_SPACE }, initializer);
            ensure!(
                self.shared_bytes() <= SHARED_BYTES,
                Unsupported,
                "DXIL has only {SHARED_BYTES} bytes of group-shared memory"
            );
        }
        Ok(self.objects[index])
    }

    pub(super) fn access_object(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let (object, array) = (&self.module.objects[inst.object()], self.object_pointer(inst.object())?);
        let ([index, stored, comparand, _], ty, align) = (inst.args, stored_type(object), alignment(object));
        let mut element = self.lane(index, 0);
        if matches!(object.space, Space::Local | Space::Constant) && !self.function[index].is_constant() {
            let length = self.w.a.int(object.length);
            element = self.w.a.call(Opcode::UMin, I32, I32, &[element, length]);
        }
        let first = self.with_constant(Binary::Mul, element, object.element.lanes() as u64);
        let space = if object.space == Space::Shared { SHARED_SPACE } else { 0 };
        let (pointer_type, zero) = (self.w.a.ty(Type::Pointer(ty, space)), self.w.a.int(0));
        let pointer = |emit: &mut Self, lane: usize| {
            let position = emit.with_constant(Binary::Add, first, lane as u64);
            emit.w.a.push(Operation::Gep(true), pointer_type, &[array, zero, position])
        };
        match inst.op {
            Op::Load => self.each_lane(value, |emit, lane| {
                let pointer = pointer(emit, lane);
                let loaded = emit.w.a.push(Operation::Load(align, false), ty, &[pointer]);
                if inst.ty.scalar() == Scalar::Bool {
                    emit.w.a.push(Operation::Compare(Predicate::Ne, 0), I1, &[loaded, zero])
                } else {
                    loaded
                }
            }),
            Op::Store => {
                for lane in 0..self.function[stored].ty.lanes() {
                    let (pointer, scalar) = (pointer(self, inst.first_lane() + lane), self.lane(stored, lane));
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
                self.w.lanes[value.index()][0] = self.shared_atomic(inst, ty, pointer, [stored, comparand])?;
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
                let (comparand, pair) = (self.lane(comparand, 0), self.w.a.dx_struct("", ty, &[ty, I1]));
                let result = self.w.a.push(Operation::CompareExchange, pair, &[pointer, comparand, value]);
                return Ok(self.w.a.extract(result, 0, ty));
            }
            Combine::Mul => return Err(unsupported(inst)),
        };
        Ok(self.w.a.push(Operation::Atomic(atomic), ty, &[pointer, value]))
    }
}
