//! Inline ray queries.

use super::Emit;
use crate::names::Identifier;
use crate::pieces::{put, put_line, uint};
use dxshift_ir::view::RayStart;
use dxshift_ir::{Inst, Op, RayProperty};

impl Emit<'_> {
    pub(super) fn steer_query(&mut self, inst: &Inst) {
        let query = self.objects[inst.object()].name;
        match inst.op {
            Op::RayStart => self.start_query(query, self.function.as_ray_start(inst)),
            Op::RayAbort => put_line!(self, query, ".Abort();"),
            _ => match inst.as_ray_commit().distance.some() {
                Some(distance) => {
                    put_line!(self, query, ".CommitProceduralPrimitiveHit(", distance, ");")
                }
                None => put_line!(self, query, ".CommitNonOpaqueTriangleHit();"),
            },
        }
    }

    fn start_query(&mut self, query: Identifier, start: RayStart) {
        let RayStart { handle, flags, mask, origin, nearest, direction, farthest } = start;
        let ray = self.variables;
        self.variables += 1;
        self.need_model(6, 5);
        self.indent();
        put!(self, "RayDesc v", ray, " = { ");
        self.list([origin, nearest, direction, farthest], |p, member| put!(p, member));
        put!(self, " };\n");
        self.indent();
        put!(self, query, ".TraceRayInline(", handle, ", ");
        put!(self, uint(flags), ", ", uint(mask), ", v", ray, ");\n");
    }

    pub(super) fn read_query(&mut self, inst: &Inst) {
        use RayProperty::*;
        let read = inst.as_ray_read();
        // The verifier demands that all three operands are constants.
        let constant = |operand| self.function.splat_bits(operand).unwrap_or(0) as u32;
        let is_committed = constant(read.committed) != 0;
        let column = constant(read.column);
        let Some(property) = RayProperty::from_code(constant(read.property)) else {
            return self.lack("an unknown property of a ray");
        };
        put!(self, self.objects[inst.object()].name, ".");
        let name = match (property, is_committed) {
            (Flags, _) => return put!(self, "RayFlags()"),
            (WorldOrigin, _) => return put!(self, "WorldRayOrigin()"),
            (WorldDirection, _) => return put!(self, "WorldRayDirection()"),
            (Nearest, _) => return put!(self, "RayTMin()"),
            (Kind, true) => "Status",
            (Kind, false) => "Type",
            (Distance, true) => "RayT",
            (Distance, false) => "TriangleRayT",
            (ObjectToWorld, _) => "ObjectToWorld4x3",
            (WorldToObject, _) => "WorldToObject4x3",
            (IsNonOpaque, _) => "ProceduralPrimitiveNonOpaque",
            (IsFrontFace, _) => "TriangleFrontFace",
            (Barycentrics, _) => "TriangleBarycentrics",
            (InstanceIndex, _) => "InstanceIndex",
            (InstanceId, _) => "InstanceID",
            (GeometryIndex, _) => "GeometryIndex",
            (PrimitiveIndex, _) => "PrimitiveIndex",
            (ObjectOrigin, _) => "ObjectRayOrigin",
            (ObjectDirection, _) => "ObjectRayDirection",
            (HitGroupOffset, _) => "InstanceContributionToHitGroupIndex",
        };
        put!(self, if is_committed { "Committed" } else { "Candidate" }, name, "()");
        if property.is_matrix() {
            put!(self, "[", column, "]");
        }
    }
}
