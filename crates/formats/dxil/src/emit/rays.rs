//! Inline ray queries.

use super::assembly::{F32, I1, I32, VOID, type_of};
use super::{Emit, unsupported};
use crate::model::ValueId;
use crate::opcode::Opcode;
use crate::rays::opcode_of;
use dxshift_interface::Result;
use dxshift_ir::{Inst, Op, RayProperty, Value};

impl Emit<'_> {
    pub(super) fn ray_query(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let query = self.objects[inst.object()];
        let operands = self.function.operands(inst);
        let (opcode, overload, result) = match inst.op {
            Op::RayStart => (Opcode::RayQueryTraceRayInline, VOID, VOID),
            Op::RayProceed => (Opcode::RayQueryProceed, I1, I1),
            Op::RayAbort => (Opcode::RayQueryAbort, VOID, VOID),
            Op::RayCommit if inst.as_ray_commit().distance.is_some() => {
                (Opcode::RayQueryCommitProceduralPrimitiveHit, VOID, VOID)
            }
            Op::RayCommit => (Opcode::RayQueryCommitNonOpaqueTriangleHit, VOID, VOID),
            _ => return self.read_query(value, inst),
        };
        // DXIL takes the same operands in the same order, one lane at a time.
        let mut arguments = vec![query];
        for &operand in operands.iter().filter(|operand| operand.is_some()) {
            arguments.extend(&self.padded::<3>(operand, F32)[..self.function[operand].ty.lanes()]);
        }
        self.lanes[value.index()][0] = self.out.call(opcode, overload, result, &arguments);
        Ok(())
    }

    fn read_query(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let read = inst.as_ray_read();
        let [property, is_committed, column] = [read.property, read.committed, read.column]
            .map(|operand| self.function.splat_bits(operand).unwrap_or(0));
        let property = RayProperty::from_code(property as u32).ok_or_else(|| unsupported(inst))?;
        let opcode = opcode_of(property, is_committed != 0).ok_or_else(|| unsupported(inst))?;
        let query = self.objects[inst.object()];
        let ty = type_of(inst.ty.scalar());
        self.each_lane(value, |emit, lane| {
            let out = &mut *emit.out;
            let arguments = match inst.ty.lanes() {
                1 => vec![query],
                _ if property.is_matrix() => {
                    vec![query, out.int(lane as u32), out.byte(column as u8)]
                }
                _ => vec![query, out.byte(lane as u8)],
            };
            out.call(opcode, ty, ty, &arguments)
        });
        Ok(())
    }

    /// A query whose flags all come with its ray.
    pub(super) fn allocate_query(&mut self) -> ValueId {
        let none = self.out.int(0);
        self.out.call(Opcode::AllocateRayQuery, VOID, I32, &[none])
    }
}
