//! Local, constant and group-shared arrays, and atomics.

use crate::Emit;
use crate::code::unsupported;
use crate::sections::{STANDARD, put, result};
use dxshift_interface::{Result, bail};
use dxshift_ir::{Combine, Inst, Op, Scalar, Space, Type, Value};
use spirv::{Capability, GlslStd450Op, Op as Spv, Scope, StorageClass};

/// Where an atomic acts.
pub(crate) struct AtomicTarget {
    pub pointer: u32,
    pub scope: Scope,
    pub is_signed: bool,
}

fn is_guarded(space: Space) -> bool {
    matches!(space, Space::Local | Space::Constant)
}

impl Emit<'_> {
    /// Local arrays are declared anew in each function.
    pub(crate) fn forget_locals(&mut self) {
        let objects = self.module.objects.iter().zip(&mut self.w.objects);
        objects
            .filter(|(object, _)| object.space == Space::Local)
            .for_each(|(_, declared)| *declared = [0; 2]);
    }

    fn object_class(&self, object: usize) -> Result<StorageClass> {
        Ok(match self.module.objects[object].space {
            Space::Local => StorageClass::Function,
            Space::Constant => StorageClass::Private,
            Space::Shared => StorageClass::Workgroup,
            Space::Payload => StorageClass::TaskPayloadWorkgroupEXT,
            space => bail!(Internal, "the SPIR-V writer has no form of {space:?} memory"),
        })
    }

    /// Local and constant arrays get one more element, which takes all accesses past their end.
    fn declare_object(&mut self, index: usize) -> Result<[u32; 2]> {
        let (object, class) = (&self.module.objects[index], self.object_class(index)?);
        let (out, lanes) = (&mut self.w.out, object.element.lanes());
        let element = out.ty(object.element);
        let array =
            out.array(element, Some(object.length + u32::from(is_guarded(object.space))), 0);
        let initializer = (object.space == Space::Constant).then(|| {
            let rows = object.data.chunks(lanes).chain([&[0; 4][..lanes]]);
            let rows: Vec<u32> =
                rows.map(|row| out.constants(object.element.scalar(), row)).collect();
            let id = out.id();
            out.put_global(Spv::ConstantComposite, &[&[array, id], &rows]);
            id
        });
        let variable = out.variable(class, array, initializer);
        if self.job.names && !object.name.is_empty() {
            out.name(variable, &object.name);
        }
        self.w.objects[index] = [variable, out.pointer(class, element)];
        Ok(self.w.objects[index])
    }

    /// The variable, and the type of a pointer to an element.
    pub(crate) fn object(&mut self, index: usize) -> Result<[u32; 2]> {
        match self.w.objects[index] {
            [0, _] => self.declare_object(index),
            declared => Ok(declared),
        }
    }

    pub(crate) fn access_object(&mut self, inst: &Inst) -> Result<u32> {
        let object = &self.module.objects[inst.object()];
        let [variable, pointer_type] = self.object(inst.object())?;
        let [index, value, comparand, _] = inst.args;
        let mut element = self.id(index);
        let is_inside =
            self.function.splat_bits(index).is_some_and(|index| index < object.length.into());
        if is_guarded(object.space) && !is_inside {
            element = self.at_most(element, object.length);
        }
        let stored = self.function[value].ty;
        if inst.op == Op::Store && stored != object.element {
            let class = self.object_class(inst.object())?;
            let (lane_type, value) = (self.ty(stored.lane()), self.id(value));
            self.store_lanes(
                class,
                lane_type,
                &[variable, element],
                inst.first_lane(),
                value,
                stored,
            );
            return Ok(0);
        }
        let pointer = result!(self, Spv::AccessChain, pointer_type, variable, element);
        match inst.op {
            Op::Load => Ok(result!(self, Spv::Load, self.ty(inst.ty), pointer)),
            Op::Store => {
                put!(self.w.out.code, Spv::Store, pointer, self.id(value));
                Ok(0)
            }
            _ => self.atomic(
                inst,
                AtomicTarget { pointer, scope: Scope::Workgroup, is_signed: false },
                value,
                comparand,
            ),
        }
    }

    pub(crate) fn at_most(&mut self, index: u32, most: u32) -> u32 {
        result!(
            self,
            Spv::ExtInst,
            self.ty(Type::I32),
            STANDARD,
            GlslStd450Op::UMin,
            index,
            self.w.out.uint(most)
        )
    }

    /// Stores each lane of `value` to the vector or array that `path` leads to, from `first` on.
    pub(crate) fn store_lanes(
        &mut self,
        class: StorageClass,
        lane_type: u32,
        path: &[u32],
        first: usize,
        value: u32,
        ty: Type,
    ) {
        let (pointer_type, own_type) = (self.w.out.pointer(class, lane_type), self.ty(ty.lane()));
        for lane in 0..ty.lanes() {
            let (pointer, index) = (self.w.out.id(), self.w.out.uint((first + lane) as u32));
            self.w.out.put_code(Spv::AccessChain, &[&[pointer_type, pointer], path, &[index]]);
            let part = self.extract(value, ty, lane);
            put!(self.w.out.code, Spv::Store, pointer, self.retype(part, own_type, lane_type));
        }
    }

    pub(crate) fn atomic(
        &mut self,
        inst: &Inst,
        target: AtomicTarget,
        value: Value,
        comparand: Value,
    ) -> Result<u32> {
        let op = match inst.atomic() {
            Combine::Add => Spv::AtomicIAdd,
            Combine::And => Spv::AtomicAnd,
            Combine::Or => Spv::AtomicOr,
            Combine::Xor => Spv::AtomicXor,
            Combine::SMin => Spv::AtomicSMin,
            Combine::SMax => Spv::AtomicSMax,
            Combine::UMin => Spv::AtomicUMin,
            Combine::UMax => Spv::AtomicUMax,
            Combine::Exchange => Spv::AtomicExchange,
            Combine::CompareExchange => Spv::AtomicCompareExchange,
            Combine::Mul => return Err(unsupported(inst)),
        };
        if inst.ty.scalar() == Scalar::I64 {
            self.w.out.need(Capability::Int64Atomics);
        }
        let (own, ty) = (self.ty(inst.ty), self.w.out.signed_type(inst.ty, target.is_signed));
        let (scope, relaxed) = (self.w.out.uint(target.scope as u32), self.w.out.uint(0));
        let operand = |emit: &mut Self, value: Value| {
            let id = emit.id(value);
            emit.retype(id, own, ty)
        };
        let old = match comparand.is_some() {
            true => result!(
                self,
                op,
                ty,
                target.pointer,
                scope,
                relaxed,
                relaxed,
                operand(self, value),
                operand(self, comparand)
            ),
            false => result!(self, op, ty, target.pointer, scope, relaxed, operand(self, value)),
        };
        Ok(self.retype(old, ty, own))
    }
}
