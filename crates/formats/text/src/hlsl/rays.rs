//! Inline ray queries.

use super::Emit;
use crate::pieces::{put, put_line, uint};
use dxshift_ir::{Inst, Op, RayProperty, padded};

impl Emit<'_> {
    pub(super) fn steer_query(&mut self, inst: &Inst) {
        let query = self.objects[inst.object()].name.clone();
        match (inst.op, padded(self.function.operands(inst))) {
            (Op::RayStart, [scene, flags, mask, origin, nearest, direction, farthest]) => {
                let ray = self.variables;
                self.variables += 1;
                self.need_model(6, 5);
                put_line!(
                    self,
                    "RayDesc v",
                    ray,
                    " = { ",
                    origin,
                    ", ",
                    nearest,
                    ", ",
                    direction,
                    ", ",
                    farthest,
                    " };"
                );
                put_line!(
                    self,
                    query,
                    ".TraceRayInline(",
                    scene,
                    ", ",
                    uint(flags),
                    ", ",
                    uint(mask),
                    ", v",
                    ray,
                    ");"
                );
            }
            (Op::RayAbort, _) => put_line!(self, query, ".Abort();"),
            (_, [distance, ..]) if distance.is_some() => {
                put_line!(self, query, ".CommitProceduralPrimitiveHit(", distance, ");")
            }
            _ => put_line!(self, query, ".CommitNonOpaqueTriangleHit();"),
        }
    }

    pub(super) fn read_query(&mut self, inst: &Inst) {
        use RayProperty::*;
        put!(self, self.objects[inst.object()].name.clone(), ".");
        let [property, is_committed, column] =
            padded(&inst.args).map(|it| self.function.splat_bits(it).unwrap_or(0) as u32);
        let Some(property) = RayProperty::from_code(property).filter(|_| inst.op == Op::RayRead)
        else {
            return put!(self, "Proceed()");
        };
        let name = match (property, is_committed != 0) {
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
        put!(self, if is_committed != 0 { "Committed" } else { "Candidate" }, name, "()");
        if property.is_matrix() {
            put!(self, "[", column, "]");
        }
    }
}
