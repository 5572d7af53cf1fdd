//! Inline ray queries.

use super::assembly::{F32, I1, I32, VOID, type_of};
use super::{Emit, unsupported};
use crate::opcode::Opcode;
use crate::rays::opcode_of;
use dxshift_interface::Result;
use dxshift_ir::{Inst, Op, RayProperty, Value, padded};

impl Emit<'_> {
    pub(super) fn ray_query(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let (query, operands) = (self.objects[inst.object()], self.function.operands(inst));
        let (opcode, overload, result) = match inst.op {
            Op::RayStart => (Opcode::RayQueryTraceRayInline, VOID, VOID),
            Op::RayProceed => (Opcode::RayQueryProceed, I1, I1),
            Op::RayAbort => (Opcode::RayQueryAbort, VOID, VOID),
            Op::RayCommit if inst.args[0].is_some() => {
                (Opcode::RayQueryCommitProceduralPrimitiveHit, VOID, VOID)
            }
            Op::RayCommit => (Opcode::RayQueryCommitNonOpaqueTriangleHit, VOID, VOID),
            _ => return self.read_query(value, inst),
        };
        let mut arguments = vec![query];
        for &operand in operands.iter().filter(|operand| operand.is_some()) {
            arguments.extend(&self.padded::<3>(operand, F32)[..self.function[operand].ty.lanes()]);
        }
        self.w.lanes[value.index()][0] = self.w.a.call(opcode, overload, result, &arguments);
        Ok(())
    }

    fn read_query(&mut self, value: Value, inst: &Inst) -> Result<()> {
        let [property, is_committed, column] = padded(self.function.operands(inst))
            .map(|operand| self.function.splat_bits(operand).unwrap_or(0));
        let property = RayProperty::from_code(property as u32).ok_or_else(|| unsupported(inst))?;
        let opcode = opcode_of(property, is_committed != 0).ok_or_else(|| unsupported(inst))?;
        let (query, ty) = (self.objects[inst.object()], type_of(inst.ty.scalar()));
        self.each_lane(value, |emit, lane| {
            let a = &mut emit.w.a;
            let arguments = match inst.ty.lanes() {
                1 => vec![query],
                _ if property.is_matrix() => vec![query, a.int(lane as u32), a.byte(column as u8)],
                _ => vec![query, a.byte(lane as u8)],
            };
            a.call(opcode, ty, ty, &arguments)
        });
        Ok(())
    }

    /// A query whose flags all come with its ray.
    pub(super) fn allocate_query(&mut self) -> crate::model::ValueId {
        let none = self.w.a.int(0);
        self.w.a.call(Opcode::AllocateRayQuery, VOID, I32, &[none])
    }
}
