//! Local, constant and group-shared arrays, and atomics.

use crate::Emit;
use crate::code::unsupported;
use crate::sections::{STANDARD, put, result};
use dxshift_interface::{Result, bail};
use dxshift_ir::view::{Binary, ObjectAccess};
use dxshift_ir::{Combine, Flags, Inst, Op, Scalar, Space, Type, Value};
use spirv::{Capability, GlslStd450Op, Op as Spv, Scope, StorageClass};

/// Where an atomic acts.
pub(crate) struct AtomicTarget {
    pub pointer: u32,
    pub scope: Scope,
    pub is_signed: bool,
}

/// The ids of an object, which are 0 until it is declared.
#[derive(Clone, Copy, Default)]
pub(crate) struct ObjectVariable {
    pub variable: u32,
    /// The type of a pointer to an element.
    element_pointer: u32,
}

/// The zeros after a constant table. Neighbouring reads can then share one test of their start.
const TABLE_PADDING: u32 = 4;

/// Whether an access past the end has a defined result there.
fn is_guarded(space: Space) -> bool {
    matches!(space, Space::Local | Space::Constant)
}

impl Emit<'_> {
    /// Local arrays are declared anew in each function.
    pub(crate) fn forget_locals(&mut self) {
        for (object, declared) in self.module.objects.iter().zip(self.objects.iter_mut()) {
            if object.space == Space::Local {
                *declared = ObjectVariable::default();
            }
        }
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

    /// Local and constant arrays get spare elements, which take all accesses past their end.
    fn declare_object(&mut self, index: usize) -> Result<ObjectVariable> {
        let object = &self.module.objects[index];
        let class = self.object_class(index)?;
        let out = &mut self.out;
        let lanes = object.element.lanes();
        let element = out.ty(object.element);
        let spare = match object.space {
            Space::Constant => TABLE_PADDING,
            Space::Local => 1,
            _ => 0,
        };
        let length = object.length + spare;
        let array = out.array(element, Some(length), 0);
        let mut initializer = None;
        if object.space == Space::Constant {
            let zeros = &[0; 4][..lanes];
            let rows = object.data.chunks(lanes).chain([zeros; TABLE_PADDING as usize]);
            let rows: Vec<u32> =
                rows.map(|row| out.constants(object.element.scalar(), row)).collect();
            let id = out.id();
            out.put_global(Spv::ConstantComposite, &[&[array, id], &rows]);
            initializer = Some(id);
        }
        let variable = out.variable(class, array, initializer);
        if self.job.names && !object.name.is_empty() {
            out.name(variable, &object.name);
        }
        self.objects[index] =
            ObjectVariable { variable, element_pointer: out.pointer(class, element) };
        Ok(self.objects[index])
    }

    /// The variable of an array, which is declared at its first use.
    pub(crate) fn object(&mut self, index: usize) -> Result<ObjectVariable> {
        match self.objects[index] {
            ObjectVariable { variable: 0, .. } => self.declare_object(index),
            declared => Ok(declared),
        }
    }

    pub(crate) fn access_object(&mut self, inst: &Inst) -> Result<u32> {
        let object = &self.module.objects[inst.object()];
        let ObjectVariable { variable, element_pointer } = self.object(inst.object())?;
        let ObjectAccess { index, value, comparand } = inst.as_object_access();
        let mut element = self.id(index);
        let is_inside = inst.flags().contains(Flags::INSIDE)
            || self.function.splat_bits(index).is_some_and(|index| index < object.length.into());
        if is_guarded(object.space) && !is_inside {
            element = match self.row_and_step(index) {
                Some((row, step)) if object.space == Space::Constant => {
                    let row = self.id(row);
                    let row = self.at_most(row, object.length);
                    result!(self, Spv::IAdd, self.ty(Type::I32), row, self.out.uint(step))
                }
                _ => self.at_most(element, object.length),
            };
        }
        let stored = self.function[value].ty;
        if inst.op == Op::Store && stored != object.element {
            let class = self.object_class(inst.object())?;
            let lane_type = self.ty(stored.lane());
            let value = self.id(value);
            let path = [variable, element];
            self.store_lanes(class, lane_type, &path, inst.first_lane(), value, stored);
            return Ok(0);
        }
        let pointer = result!(self, Spv::AccessChain, element_pointer, variable, element);
        match inst.op {
            Op::Load => Ok(result!(self, Spv::Load, self.ty(inst.ty), pointer)),
            Op::Store => {
                put!(self.out.code, Spv::Store, pointer, self.id(value));
                Ok(0)
            }
            _ => {
                let target = AtomicTarget { pointer, scope: Scope::Workgroup, is_signed: false };
                self.atomic(inst, target, value, comparand)
            }
        }
    }

    /// Splits an index into a flat table of vectors: where a vector starts, and the step from there.
    /// The step is less than the stride, so it leads from no start before the table into it.
    fn row_and_step(&self, index: Value) -> Option<(Value, u32)> {
        let function = self.function;
        let sum = &function[index];
        if !matches!(sum.op, Op::IAdd | Op::Or) {
            return None;
        }
        let Binary { left: row, right: step } = sum.as_binary();
        let start = &function[row];
        let stride = match start.op {
            Op::Shl => 1 << (function.splat_bits(start.as_binary().right)? % 32),
            Op::IMul if sum.op == Op::IAdd => function.splat_bits(start.as_binary().right)?,
            _ => return None,
        };
        let step = function.splat_bits(step)?;
        (step < stride.min(TABLE_PADDING.into())).then_some((row, step as u32))
    }

    pub(crate) fn at_most(&mut self, index: u32, most: u32) -> u32 {
        let ty = self.ty(Type::I32);
        result!(self, Spv::ExtInst, ty, STANDARD, GlslStd450Op::UMin, index, self.out.uint(most))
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
        let pointer_type = self.out.pointer(class, lane_type);
        let own_type = self.ty(ty.lane());
        for lane in 0..ty.lanes() {
            let pointer = self.out.id();
            let index = self.out.uint((first + lane) as u32);
            self.out.put_code(Spv::AccessChain, &[&[pointer_type, pointer], path, &[index]]);
            let part = self.extract(value, ty, lane);
            put!(self.out.code, Spv::Store, pointer, self.retype(part, own_type, lane_type));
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
            self.out.need(Capability::Int64Atomics);
        }
        let own = self.ty(inst.ty);
        let ty = self.out.signed_type(inst.ty, target.is_signed);
        let scope = self.out.uint(target.scope as u32);
        let relaxed = self.out.uint(0);
        let value = self.id(value);
        let value = self.retype(value, own, ty);
        let old = if comparand.is_some() {
            let comparand = self.id(comparand);
            let comparand = self.retype(comparand, own, ty);
            // It has one memory order for when the comparison holds, and one for when it fails.
            result!(self, op, ty, target.pointer, scope, relaxed, relaxed, value, comparand)
        } else {
            result!(self, op, ty, target.pointer, scope, relaxed, value)
        };
        Ok(self.retype(old, ty, own))
    }
}
