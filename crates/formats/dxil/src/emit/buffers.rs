//! Constant, raw and structured buffers, atomics and counters.

use super::assembly::{F16, F32, I32, I64, VOID, type_of};
use super::flags::Flags as ShaderFlags;
use super::survey::ALL_LANES;
use super::{Emit, unsupported};
use crate::model::{Binary, Cast, TypeId, ValueId};
use crate::opcode::Opcode;
use dxshift_interface::{Model, ResourceKind, Result, ensure};
use dxshift_ir::view::{BufferAccess, LoadRow};
use dxshift_ir::{Combine, Flags, Inst, Op, Value};

impl Emit<'_> {
    /// Calls an operation that reads up to four lanes and a status, and takes out the lanes that
    /// are used.
    pub(super) fn read_resource(
        &mut self,
        value: Value,
        opcode: Opcode,
        ty: TypeId,
        arguments: &[ValueId],
    ) {
        // A 64-bit texel is read as two channels. Its other lanes are those of a missing channel:
        // 0, 0 and 1.
        let is_wide_texel = ty == I64 && self.function[value].op == Op::Fetch;
        let inst = &self.function[value];
        let is_half_texel = inst.op != Op::LoadBuffer && self.may_give_halves(inst);
        let ty = if is_wide_texel {
            I32
        } else if is_half_texel {
            F16
        } else {
            ty
        };
        let result = self.out.dx_struct("ResRet", ty, &[ty, ty, ty, ty, I32]);
        let read = self.out.call(opcode, ty, result, arguments);
        if self.function[value].flags().contains(Flags::SPARSE) {
            self.statuses.push((value, read));
        }
        self.each_lane(value, |emit, lane| match lane {
            _ if is_half_texel => {
                let half = emit.out.extract(read, lane, ty);
                emit.cast(Cast::FpExt, half, F32)
            }
            _ if !is_wide_texel => emit.out.extract(read, lane, ty),
            0 => {
                let [low, high] = [0, 1].map(|half| {
                    let half = emit.out.extract(read, half, I32);
                    emit.cast(Cast::ZExt, half, I64)
                });
                let high = emit.with_constant(Binary::Shl, high, 32);
                emit.binary(Binary::Or, low, high)
            }
            _ => emit.out.constant(I64, (lane == 3).into()),
        });
    }

    pub(super) fn dimensions(&mut self, handle: ValueId, level: ValueId) -> ValueId {
        let result = self.out.dx_struct("Dimensions", VOID, &[I32; 4]);
        self.out.call(Opcode::GetDimensions, VOID, result, &[handle, level])
    }

    /// The two coordinates of a raw or structured access.
    fn buffer_place(&mut self, element: Value, offset: Value) -> [ValueId; 2] {
        if element.is_some() {
            [self.lane(element, 0), self.lane(offset, 0)]
        } else {
            self.padded(offset, I32)
        }
    }

    /// The raw forms state the lanes and the alignment of an access.
    fn has_raw_forms(&self) -> bool {
        self.model >= Model::new(6, 2)
    }

    pub(super) fn access_buffer(&mut self, value: Value, inst: &Inst) {
        match inst.op {
            Op::LoadRow => self.load_row(value, inst.as_load_row()),
            Op::LoadBuffer => self.load_buffer(value, self.function.as_buffer_access(inst)),
            Op::StoreBuffer => self.store_buffer(self.function.as_buffer_access(inst)),
            _ => self.lanes[value.index()][0] = self.buffer_words(inst.as_on_resource().handle),
        }
    }

    fn load_row(&mut self, value: Value, LoadRow { handle, row }: LoadRow) {
        let ty = type_of(self.function[value].ty.scalar());
        let arguments = [self.lane(handle, 0), self.lane(row, 0)];
        let result = self.out.dx_struct("CBufRet", ty, &[ty; 4]);
        let read = self.out.call(Opcode::CBufferLoadLegacy, ty, result, &arguments);
        self.each_lane(value, |emit, lane| emit.out.extract(read, lane, ty));
    }

    fn load_buffer(&mut self, value: Value, access: BufferAccess) {
        let scalar = self.function[value].ty.scalar();
        let ty = type_of(scalar);
        let handle = self.lane(access.handle, 0);
        let [x, y] = self.buffer_place(access.element, access.offset);
        if !self.has_raw_forms() {
            return self.read_resource(value, Opcode::BufferLoad, ty, &[handle, x, y]);
        }
        // It reads from the first lane to the last one that is used.
        let lanes = (self.used[value.index()] & ALL_LANES | 1).ilog2() + 1;
        let mask = self.out.byte((1 << lanes) - 1);
        let alignment = self.out.int(scalar.bits() / 8);
        self.read_resource(value, Opcode::RawBufferLoad, ty, &[handle, x, y, mask, alignment]);
    }

    fn store_buffer(&mut self, access: BufferAccess) {
        let stored = self.function[access.value].ty;
        let ty = type_of(stored.scalar());
        let handle = self.lane(access.handle, 0);
        let [x, y] = self.buffer_place(access.element, access.offset);
        let [a, b, c, d] = self.padded(access.value, ty);
        let mask = self.out.byte((1 << stored.lanes()) - 1);
        let alignment = self.out.int(stored.scalar().bits() / 8);
        if self.has_raw_forms() {
            let arguments = [handle, x, y, a, b, c, d, mask, alignment];
            self.out.call(Opcode::RawBufferStore, ty, VOID, &arguments);
        } else {
            self.out.call(Opcode::BufferStore, ty, VOID, &[handle, x, y, a, b, c, d, mask]);
        }
    }

    fn buffer_words(&mut self, handle: Value) -> ValueId {
        let resource = self.module.resource(self.function, handle);
        let handle = self.lane(handle, 0);
        let no_level = self.out.undef(I32);
        let dimensions = self.dimensions(handle, no_level);
        // DXIL measures a raw buffer in bytes, and a structured one in elements.
        let size = self.out.extract(dimensions, 0, I32);
        let unit = if resource.kind == ResourceKind::RawBuffer { 1 } else { resource.size };
        let bytes = self.with_constant(Binary::Mul, size, unit.into());
        self.with_constant(Binary::LShr, bytes, 2)
    }

    pub(super) fn update_counter(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let handle = inst.as_on_resource().handle;
        let resource = self.module.resource(self.function, handle);
        let can_count =
            resource.kind == ResourceKind::StructuredBuffer && !resource.globally_coherent;
        ensure!(
            can_count,
            Unsupported,
            "DXIL has counters only on structured buffers that are not globally coherent"
        );
        let step: i8 = if inst.op == Op::IncrementCounter { 1 } else { -1 };
        let arguments = [self.lane(handle, 0), self.out.byte(step as u8)];
        self.lanes[value.index()][0] =
            self.out.call(Opcode::BufferUpdateCounter, VOID, I32, &arguments);
        Ok(())
    }

    pub(super) fn access_atomically(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let handle = self.lane(self.function.handle_of(inst), 0);
        let ty = type_of(inst.ty.scalar());
        let ([x, y, z], operand, comparand) = if inst.op == Op::AtomicTexel {
            let access = inst.as_atomic_texel();
            (self.padded(access.coordinate, I32), access.value, access.comparand)
        } else {
            let access = self.function.as_buffer_access(inst);
            let [x, y] = self.buffer_place(access.element, access.offset);
            ([x, y, self.out.undef(I32)], access.value, access.comparand)
        };
        if ty == I64 {
            self.note_wide_atomic(inst);
        }
        let operand = self.lane(operand, 0);
        self.lanes[value.index()][0] = match inst.atomic() {
            Combine::Mul => return Err(unsupported(inst)),
            Combine::CompareExchange => {
                let arguments = [handle, x, y, z, self.lane(comparand, 0), operand];
                self.out.call(Opcode::AtomicCompareExchange, ty, ty, &arguments)
            }
            // The IR numbers the others as DXIL does.
            combine => {
                let code = self.out.int(combine as u32);
                self.out.call(Opcode::AtomicBinOp, ty, ty, &[handle, code, x, y, z, operand])
            }
        };
        Ok(())
    }

    fn note_wide_atomic(&mut self, inst: &Inst) {
        let resource = self.function.resource_of(inst);
        if inst.op == Op::AtomicTexel {
            self.flags |= ShaderFlags::ATOMIC_INT64_ON_TYPED;
        }
        if self.module.interface.resources[resource].heap {
            self.flags |= ShaderFlags::ATOMIC_INT64_ON_HEAP;
        }
        self.wide_atomics.push(resource);
    }
}
