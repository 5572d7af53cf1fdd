//! Constant, raw and structured buffers, atomics and counters.

use super::assembly::{I32, I64, VOID, type_of};
use super::flags::Flags as ShaderFlags;
use super::{Emit, unsupported};
use crate::model::{Binary, Cast, TypeId, ValueId};
use crate::opcode::Opcode;
use dxshift_interface::{Model, ResourceKind, Result, ensure};
use dxshift_ir::{Combine, Flags, Inst, Op, Value, padded};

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
        let is_wide_texel = ty == I64 && self.function[value].op == Op::Fetch;
        let ty = if is_wide_texel { I32 } else { ty };
        let result = self.w.a.dx_struct("ResRet", ty, &[ty, ty, ty, ty, I32]);
        let read = self.w.a.call(opcode, ty, result, arguments);
        self.statuses
            .extend(self.function[value].flags().contains(Flags::SPARSE).then_some((value, read)));
        self.each_lane(value, |emit, lane| match lane {
            _ if !is_wide_texel => emit.w.a.extract(read, lane, ty),
            0 => {
                let [low, high] = [0, 1].map(|half| {
                    let half = emit.w.a.extract(read, half, I32);
                    emit.cast(Cast::ZExt, half, I64)
                });
                let high = emit.with_constant(Binary::Shl, high, 32);
                emit.binary(Binary::Or, low, high)
            }
            _ => emit.w.a.constant(I64, (lane == 3).into()),
        });
    }

    pub(super) fn dimensions(&mut self, handle: ValueId, level: ValueId) -> ValueId {
        let result = self.w.a.dx_struct("Dimensions", VOID, &[I32; 4]);
        self.w.a.call(Opcode::GetDimensions, VOID, result, &[handle, level])
    }

    /// The two coordinates of a raw or structured access.
    fn buffer_place(&mut self, element: Value, offset: Value) -> [ValueId; 2] {
        if element.is_some() {
            [self.lane(element, 0), self.lane(offset, 0)]
        } else {
            self.padded(offset, I32)
        }
    }

    pub(super) fn access_buffer(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let [resource, element, offset, stored] = inst.args;
        let (handle, scalar) = (
            self.lane(resource, 0),
            if stored.is_some() { self.function[stored].ty } else { inst.ty }.scalar(),
        );
        let (ty, has_raw_forms, alignment) =
            (type_of(scalar), self.model >= Model::new(6, 2), scalar.bits() / 8);
        match inst.op {
            Op::LoadRow => {
                let (row, result) =
                    (self.lane(element, 0), self.w.a.dx_struct("CBufRet", ty, &[ty; 4]));
                let read = self.w.a.call(Opcode::CBufferLoadLegacy, ty, result, &[handle, row]);
                self.each_lane(value, |emit, lane| emit.w.a.extract(read, lane, ty));
            }
            Op::LoadBuffer if has_raw_forms => {
                let ([x, y], lanes) = (
                    self.buffer_place(element, offset),
                    (self.w.used[value.index()] & 15 | 1).ilog2() + 1,
                );
                let (mask, alignment) = (self.w.a.byte((1 << lanes) - 1), self.w.a.int(alignment));
                self.read_resource(
                    value,
                    Opcode::RawBufferLoad,
                    ty,
                    &[handle, x, y, mask, alignment],
                );
            }
            Op::LoadBuffer => {
                let [x, y] = self.buffer_place(element, offset);
                self.read_resource(value, Opcode::BufferLoad, ty, &[handle, x, y]);
            }
            Op::StoreBuffer => {
                let ([x, y], [a, b, c, d]) =
                    (self.buffer_place(element, offset), self.padded(stored, ty));
                let (mask, alignment) = (
                    self.w.a.byte((1 << self.function[stored].ty.lanes()) - 1),
                    self.w.a.int(alignment),
                );
                let arguments = [handle, x, y, a, b, c, d, mask, alignment];
                let (opcode, count) = if has_raw_forms {
                    (Opcode::RawBufferStore, 9)
                } else {
                    (Opcode::BufferStore, 8)
                };
                self.w.a.call(opcode, ty, VOID, &arguments[..count]);
            }
            _ => {
                let (resource, none) =
                    (self.module.resource(self.function, resource), self.w.a.undef(I32));
                let dimensions = self.dimensions(handle, none);
                let size = self.w.a.extract(dimensions, 0, I32);
                let bytes = self.with_constant(
                    Binary::Mul,
                    size,
                    if resource.kind == ResourceKind::RawBuffer { 1 } else { resource.size.into() },
                );
                self.w.lanes[value.index()][0] = self.with_constant(Binary::LShr, bytes, 2);
            }
        }
        Ok(())
    }

    pub(super) fn access_atomically(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let operands: [Value; 5] = padded(self.function.operands(inst));
        let (handle, resource, ty) = (
            self.lane(operands[0], 0),
            self.module.resource(self.function, operands[0]),
            type_of(inst.ty.scalar()),
        );
        if matches!(inst.op, Op::IncrementCounter | Op::DecrementCounter) {
            let can_count =
                resource.kind == ResourceKind::StructuredBuffer && !resource.globally_coherent;
            ensure!(
                can_count,
                Unsupported,
                "DXIL has counters only on structured buffers that are not globally coherent"
            );
            let step = self.w.a.byte(if inst.op == Op::IncrementCounter { 1 } else { u8::MAX });
            self.w.lanes[value.index()][0] =
                self.w.a.call(Opcode::BufferUpdateCounter, VOID, I32, &[handle, step]);
            return Ok(());
        }
        let ([x, y, z], operand, comparand) = if inst.op == Op::AtomicTexel {
            (self.padded(operands[1], I32), operands[2], operands[3])
        } else {
            let [x, y] = self.buffer_place(operands[1], operands[2]);
            ([x, y, self.w.a.undef(I32)], operands[3], operands[4])
        };
        if ty == I64 {
            let flags = [
                (inst.op == Op::AtomicTexel, ShaderFlags::ATOMIC_INT64_ON_TYPED),
                (resource.heap, ShaderFlags::ATOMIC_INT64_ON_HEAP),
            ];
            self.flags
                .extend(flags.into_iter().filter(|(applies, _)| *applies).map(|(_, flag)| flag));
            self.wide_atomics.push(self.function[operands[0]].imm as usize);
        }
        let operand = self.lane(operand, 0);
        self.w.lanes[value.index()][0] = match inst.atomic() {
            Combine::Mul => return Err(unsupported(inst)),
            Combine::CompareExchange => {
                let comparand = self.lane(comparand, 0);
                self.w.a.call(
                    Opcode::AtomicCompareExchange,
                    ty,
                    ty,
                    &[handle, x, y, z, comparand, operand],
                )
            }
            // The IR numbers the others as DXIL does.
            combine => {
                let code = self.w.a.int(combine as u32);
                self.w.a.call(Opcode::AtomicBinOp, ty, ty, &[handle, code, x, y, z, operand])
            }
        };
        Ok(())
    }
}
