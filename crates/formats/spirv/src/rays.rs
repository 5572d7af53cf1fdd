//! Ray queries.

use crate::code::unsupported;
use crate::sections::{Sections, put, result};
use crate::{Emit, Vulkan};
use dxshift_interface::{Result, ensure};
use dxshift_ir::{Inst, Op, RayProperty};
use spirv::{Capability, Op as Spv, StorageClass};

/// The instruction, and whether it asks which hit is meant.
fn reading(property: RayProperty) -> (Spv, bool) {
    match property {
        RayProperty::Flags => (Spv::RayQueryGetRayFlagsKHR, false),
        RayProperty::Nearest => (Spv::RayQueryGetRayTMinKHR, false),
        RayProperty::WorldOrigin => (Spv::RayQueryGetWorldRayOriginKHR, false),
        RayProperty::WorldDirection => (Spv::RayQueryGetWorldRayDirectionKHR, false),
        RayProperty::IsNonOpaque => (Spv::RayQueryGetIntersectionCandidateAABBOpaqueKHR, false),
        RayProperty::Kind => (Spv::RayQueryGetIntersectionTypeKHR, true),
        RayProperty::ObjectToWorld => (Spv::RayQueryGetIntersectionObjectToWorldKHR, true),
        RayProperty::WorldToObject => (Spv::RayQueryGetIntersectionWorldToObjectKHR, true),
        RayProperty::IsFrontFace => (Spv::RayQueryGetIntersectionFrontFaceKHR, true),
        RayProperty::Barycentrics => (Spv::RayQueryGetIntersectionBarycentricsKHR, true),
        RayProperty::Distance => (Spv::RayQueryGetIntersectionTKHR, true),
        RayProperty::InstanceIndex => (Spv::RayQueryGetIntersectionInstanceIdKHR, true),
        RayProperty::InstanceId => (Spv::RayQueryGetIntersectionInstanceCustomIndexKHR, true),
        RayProperty::GeometryIndex => (Spv::RayQueryGetIntersectionGeometryIndexKHR, true),
        RayProperty::PrimitiveIndex => (Spv::RayQueryGetIntersectionPrimitiveIndexKHR, true),
        RayProperty::ObjectOrigin => (Spv::RayQueryGetIntersectionObjectRayOriginKHR, true),
        RayProperty::ObjectDirection => (Spv::RayQueryGetIntersectionObjectRayDirectionKHR, true),
        RayProperty::HitGroupOffset => {
            (Spv::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, true)
        }
    }
}

impl Sections {
    /// The type of a query or of an acceleration structure.
    pub fn ray_type(&mut self, op: Spv) -> Result<u32> {
        ensure!(self.vulkan >= Vulkan::V1_2, Unsupported, "ray queries need Vulkan 1.2");
        self.need_extended(Capability::RayQueryKHR, "SPV_KHR_ray_query", None);
        Ok(self.plain_type(op, &[]))
    }
}

impl Emit<'_> {
    pub(crate) fn ray_query(&mut self, inst: &Inst) -> Result<u32> {
        /// The flags that skip triangles and procedural primitives.
        const SKIPS: u64 = 0x300;
        if self.objects[inst.object()].variable == 0 {
            let ty = self.out.ray_type(Spv::TypeRayQueryKHR)?;
            self.objects[inst.object()].variable =
                self.out.variable(StorageClass::Private, ty, None);
        }
        let query = self.objects[inst.object()].variable;
        match inst.op {
            Op::RayStart => {
                let start = self.function.as_ray_start(inst);
                if self.function.splat_bits(start.flags).is_none_or(|flags| flags & SKIPS != 0) {
                    self.out.need(Capability::RayTraversalPrimitiveCullingKHR);
                }
                // SPIR-V has the operands in the same order.
                let operands = start.to_list().map(|operand| self.id(operand));
                self.out.put_code(Spv::RayQueryInitializeKHR, &[&[query], &operands]);
            }
            Op::RayProceed => {
                return Ok(result!(self, Spv::RayQueryProceedKHR, self.ty(inst.ty), query));
            }
            Op::RayAbort => put!(self.out.code, Spv::RayQueryTerminateKHR, query),
            Op::RayCommit => match inst.as_ray_commit().distance.some() {
                Some(distance) => {
                    let distance = self.id(distance);
                    put!(self.out.code, Spv::RayQueryGenerateIntersectionKHR, query, distance);
                }
                None => put!(self.out.code, Spv::RayQueryConfirmIntersectionKHR, query),
            },
            _ => return self.read_query(inst, query),
        }
        Ok(0)
    }

    fn read_query(&mut self, inst: &Inst, query: u32) -> Result<u32> {
        let read = inst.as_ray_read();
        let [property, is_committed, column] = [read.property, read.committed, read.column]
            .map(|operand| self.function[operand].bits() as u32);
        let property = RayProperty::from_code(property).ok_or_else(|| unsupported(inst))?;
        let (op, takes_hit) = reading(property);
        let ty = self.ty(inst.ty);
        let whole_type =
            if property.is_matrix() { self.out.plain_type(Spv::TypeMatrix, &[ty, 4]) } else { ty };
        let whole = if takes_hit {
            result!(self, op, whole_type, query, self.out.uint(is_committed))
        } else {
            result!(self, op, whole_type, query)
        };
        Ok(match property {
            // SPIR-V asks whether the candidate is opaque.
            RayProperty::IsNonOpaque => result!(self, Spv::LogicalNot, ty, whole),
            _ if property.is_matrix() => result!(self, Spv::CompositeExtract, ty, whole, column),
            _ => whole,
        })
    }
}
