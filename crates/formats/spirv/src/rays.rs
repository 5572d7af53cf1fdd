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
        if self.w.objects[inst.object()][0] == 0 {
            let ty = self.w.out.ray_type(Spv::TypeRayQueryKHR)?;
            self.w.objects[inst.object()][0] = self.w.out.variable(StorageClass::Private, ty, None);
        }
        let (query, operands) = (self.w.objects[inst.object()][0], self.function.operands(inst));
        match (inst.op, operands) {
            (Op::RayStart, &[_, flags, ..]) => {
                if self.function.splat_bits(flags).is_none_or(|flags| flags & SKIPS != 0) {
                    self.w.out.need(Capability::RayTraversalPrimitiveCullingKHR);
                }
                let operands: Vec<u32> = operands.iter().map(|&operand| self.id(operand)).collect();
                self.w.out.put_code(Spv::RayQueryInitializeKHR, &[&[query], &operands]);
            }
            (Op::RayProceed, _) => {
                return Ok(result!(self, Spv::RayQueryProceedKHR, self.ty(inst.ty), query));
            }
            (Op::RayAbort, _) => put!(self.w.out.code, Spv::RayQueryTerminateKHR, query),
            (Op::RayCommit, &[distance]) if distance.is_some() => {
                put!(
                    self.w.out.code,
                    Spv::RayQueryGenerateIntersectionKHR,
                    query,
                    self.id(distance)
                );
            }
            (Op::RayCommit, _) => put!(self.w.out.code, Spv::RayQueryConfirmIntersectionKHR, query),
            _ => return self.read_query(inst, query),
        }
        Ok(0)
    }

    fn read_query(&mut self, inst: &Inst, query: u32) -> Result<u32> {
        let [property, is_committed, column, _] =
            inst.args.map(|operand| self.function[operand].bits() as u32);
        let property = RayProperty::from_code(property).ok_or_else(|| unsupported(inst))?;
        let ((op, takes_hit), ty) = (reading(property), self.ty(inst.ty));
        let whole_type = if property.is_matrix() {
            self.w.out.plain_type(Spv::TypeMatrix, &[ty, 4])
        } else {
            ty
        };
        let whole = match takes_hit {
            true => result!(self, op, whole_type, query, self.w.out.uint(is_committed)),
            false => result!(self, op, whole_type, query),
        };
        Ok(match property {
            RayProperty::IsNonOpaque => result!(self, Spv::LogicalNot, ty, whole),
            _ if property.is_matrix() => result!(self, Spv::CompositeExtract, ty, whole, column),
            _ => whole,
        })
    }
}
