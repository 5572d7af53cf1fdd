//! The built-in variables that stand for system values.

use super::{Emit, Feature};
use crate::pieces::Typed;
use dxshift_interface::{Side, Stage, SystemValue, Varying};
use dxshift_ir::{Scalar, Type, VaryingId};

/// A built-in variable.
#[derive(Clone, Copy)]
pub(super) struct Builtin {
    pub name: &'static str,
    pub ty: Typed,
    /// Where the varying starts, if it is an array of scalars.
    pub element: Option<u32>,
    pub is_per_vertex: bool,
}

impl Emit<'_> {
    pub(super) fn is_rasterized(&self, side: Side, varying: &Varying) -> bool {
        (self.stage(), side) != (Stage::Geometry, Side::Output)
            || varying.stream == self.job.bindings.stream_output.rasterized_stream
    }

    /// The built-in of a varying, unless it takes a location.
    #[inline]
    pub(super) fn builtin(&mut self, id: VaryingId) -> Option<Builtin> {
        let varying = self.module.varying(id);
        let value = varying.system_value.filter(|_| self.is_rasterized(id.side(), varying))?;
        self.builtin_for(id, value)
    }

    #[inline(never)]
    fn builtin_for(&mut self, id: VaryingId, value: SystemValue) -> Option<Builtin> {
        use SystemValue::*;
        let stage = self.stage();
        let side = id.side();
        let varying = self.module.varying(id);
        let is_pixel = stage == Stage::Pixel;
        let is_input = side == Side::Input;
        let is_vulkan = self.is_vulkan();
        // Whether it goes from one stage to the next, and whether it meets the rasterizer.
        let is_passed = side != Side::Patch && (stage, side) != (Stage::Vertex, Side::Input);
        let is_final = if is_input { is_pixel } else { stage != Stage::Hull };
        let has_base = self.language.version.has_base_vertex();
        let is_core = self.has(Feature::DrawParameters);
        let layer = if matches!(stage, Stage::Vertex | Stage::Domain) {
            Feature::EarlyLayer
        } else {
            Feature::Viewports
        };
        let (name, feature) = match value {
            Position if is_pixel => ("gl_FragCoord", None),
            Position if is_passed => ("gl_Position", None),
            ClipDistance if is_passed => ("gl_ClipDistance", Some(Feature::Desktop)),
            CullDistance if is_passed => ("gl_CullDistance", Some(Feature::CullDistance)),
            PointSize if !is_input => ("gl_PointSize", None),
            RenderTargetArrayIndex if is_final => {
                ("gl_Layer", (stage != Stage::Geometry).then_some(layer))
            }
            ViewportArrayIndex if is_final => ("gl_ViewportIndex", Some(layer)),
            VertexId if is_vulkan && !is_passed => ("(gl_VertexIndex - gl_BaseVertex)", None),
            VertexId if is_core && !is_passed => ("(gl_VertexID - gl_BaseVertex)", None),
            VertexId if has_base && !is_passed => {
                ("(gl_VertexID - gl_BaseVertexARB)", Some(Feature::DrawParameters))
            }
            VertexId if !is_passed => ("gl_VertexID", None),
            InstanceId if is_vulkan && !is_passed => ("(gl_InstanceIndex - gl_BaseInstance)", None),
            InstanceId if !is_passed => ("gl_InstanceID", None),
            StartVertex => (
                if is_core { "gl_BaseVertex" } else { "gl_BaseVertexARB" },
                Some(Feature::DrawParameters),
            ),
            StartInstance => (
                if is_core { "gl_BaseInstance" } else { "gl_BaseInstanceARB" },
                Some(Feature::DrawParameters),
            ),
            PrimitiveId if stage == Stage::Geometry && is_input => ("gl_PrimitiveIDIn", None),
            PrimitiveId if stage != Stage::Vertex => ("gl_PrimitiveID", Some(Feature::Geometry)),
            OutputControlPointId | GsInstanceId => ("gl_InvocationID", Some(Feature::Model5)),
            TessFactor if side == Side::Patch => ("gl_TessLevelOuter", None),
            InsideTessFactor if side == Side::Patch => ("gl_TessLevelInner", None),
            DomainLocation => ("gl_TessCoord", None),
            IsFrontFace if is_pixel => ("(gl_FrontFacing ? -1 : 0)", None),
            SampleIndex => ("gl_SampleID", Some(Feature::Model5)),
            Coverage => (
                if is_input { "gl_SampleMaskIn[0]" } else { "gl_SampleMask[0]" },
                Some(Feature::Coverage),
            ),
            PointCoordinate => ("gl_PointCoord", None),
            Depth | DepthGreaterEqual | DepthLessEqual => ("gl_FragDepth", None),
            StencilRef => ("gl_FragStencilRefARB", Some(Feature::StencilExport)),
            ViewId if is_vulkan => ("gl_ViewIndex", Some(Feature::Multiview)),
            ViewId if is_pixel => ("int(gl_ViewID_OVR)", Some(Feature::ViewId)),
            Barycentrics if varying.interpolation.is_no_perspective() => {
                ("gl_BaryCoordNoPerspEXT", Some(Feature::Barycentrics))
            }
            Barycentrics => ("gl_BaryCoordEXT", Some(Feature::Barycentrics)),
            DispatchThreadId => ("gl_GlobalInvocationID", None),
            GroupId => ("gl_WorkGroupID", None),
            GroupThreadId => ("gl_LocalInvocationID", None),
            GroupIndex => ("gl_LocalInvocationIndex", None),
            GroupCount => ("gl_NumWorkGroups", None),
            WaveLaneIndex => ("gl_SubgroupInvocationID", Some(Feature::Subgroups)),
            WaveLaneCount => ("gl_SubgroupSize", Some(Feature::Subgroups)),
            InnerCoverage | ViewId | ShadingRate | CullPrimitive => {
                self.lack(value);
                return None;
            }
            _ => return None,
        };
        if let Some(feature) = feature {
            self.need(feature);
        }
        let signature = self.module.interface.signature(side).iter();
        let before = signature.filter(|it| {
            (it.system_value, it.stream) == (Some(value), varying.stream)
                && it.index < varying.index
        });
        // All distances of a kind are one array, in the order of their semantic indices.
        let element = match value {
            ClipDistance | CullDistance => Some(before.map(|it| it.lanes() as u32).sum()),
            TessFactor | InsideTessFactor => Some(varying.index),
            _ => None,
        };
        let ty = value
            .shape()
            .map_or(Type::F32, |(component, lanes)| Scalar::from(component).times(lanes.into()));
        let is_unsigned =
            ty.lanes() > 1 || matches!(value, GroupIndex | WaveLaneIndex | WaveLaneCount);
        let is_per_vertex = matches!(value, Position | ClipDistance | CullDistance | PointSize);
        let is_per_vertex = is_per_vertex && self.module.interface.vertex_count(side).is_some();
        Some(Builtin { name, ty: Typed::new(ty, !is_unsigned), element, is_per_vertex })
    }
}
