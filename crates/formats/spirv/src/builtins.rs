//! Which built-in variable each system value is, and what it needs of the device.

use crate::Vulkan;
use crate::sections::Sections;
use dxshift_interface::{Side, Stage, SystemValue, Varying};
use spirv::{BuiltIn, Capability};

/// The built-in for a system value, if Vulkan has one in this place. The others are plain varyings.
pub(crate) fn builtin_of(stage: Stage, side: Side, varying: &Varying) -> Option<BuiltIn> {
    use Stage::*;
    use SystemValue::*;
    // These signatures carry a vertex from one stage to the next.
    let is_per_vertex = !matches!(
        (stage, side),
        (Vertex, Side::Input) | (Pixel, Side::Output) | (Compute, _) | (_, Side::Patch)
    );
    let reaches_rasterizer = matches!(
        (stage, side),
        (Mesh, Side::Patch) | (Vertex | Domain | Geometry, Side::Output) | (Pixel, Side::Input)
    );
    Some(match (stage, side, varying.system_value?) {
        (Pixel, Side::Input, Position) => BuiltIn::FragCoord,
        (_, _, Position) if is_per_vertex => BuiltIn::Position,
        (_, _, ClipDistance) if is_per_vertex => BuiltIn::ClipDistance,
        (_, _, CullDistance) if is_per_vertex => BuiltIn::CullDistance,
        (_, _, RenderTargetArrayIndex) if reaches_rasterizer => BuiltIn::Layer,
        (_, _, ViewportArrayIndex) if reaches_rasterizer => BuiltIn::ViewportIndex,
        (Vertex | Domain | Geometry, Side::Output, PointSize) => BuiltIn::PointSize,
        (Vertex, Side::Input, VertexId) => BuiltIn::VertexIndex,
        (Vertex, Side::Input, InstanceId) => BuiltIn::InstanceIndex,
        (Vertex, Side::Input, StartVertex) => BuiltIn::BaseVertex,
        (Vertex, Side::Input, StartInstance) => BuiltIn::BaseInstance,
        (Hull | Domain | Geometry | Pixel, Side::Input, PrimitiveId)
        | (Geometry, Side::Output, PrimitiveId) => BuiltIn::PrimitiveId,
        (Hull, Side::Input, OutputControlPointId) | (Geometry, Side::Input, GsInstanceId) => {
            BuiltIn::InvocationId
        }
        (Hull | Domain, Side::Patch, TessFactor) => BuiltIn::TessLevelOuter,
        (Hull | Domain, Side::Patch, InsideTessFactor) => BuiltIn::TessLevelInner,
        (Domain, Side::Input, DomainLocation) => BuiltIn::TessCoord,
        (Pixel, Side::Input, IsFrontFace) => BuiltIn::FrontFacing,
        (Pixel, Side::Input, SampleIndex) => BuiltIn::SampleId,
        (Pixel, Side::Input, InnerCoverage) => BuiltIn::FullyCoveredEXT,
        (Pixel, Side::Input, PointCoordinate) => BuiltIn::PointCoord,
        (Pixel, Side::Input | Side::Output, Coverage) => BuiltIn::SampleMask,
        (Pixel, Side::Output, Depth | DepthGreaterEqual | DepthLessEqual) => BuiltIn::FragDepth,
        (Pixel, Side::Output, StencilRef) => BuiltIn::FragStencilRefEXT,
        (Compute | Mesh | Amplification, Side::Input, DispatchThreadId) => {
            BuiltIn::GlobalInvocationId
        }
        (Compute | Mesh | Amplification, Side::Input, GroupId) => BuiltIn::WorkgroupId,
        (Compute | Mesh | Amplification, Side::Input, GroupThreadId) => BuiltIn::LocalInvocationId,
        (Compute | Mesh | Amplification, Side::Input, GroupIndex) => BuiltIn::LocalInvocationIndex,
        (Compute | Mesh | Amplification, Side::Input, GroupCount) => BuiltIn::NumWorkgroups,
        (Mesh, Side::Patch, PrimitiveId) => BuiltIn::PrimitiveId,
        (Mesh, Side::Patch, CullPrimitive) => BuiltIn::CullPrimitiveEXT,
        (Mesh, Side::Patch, ShadingRate) | (Vertex | Geometry, Side::Output, ShadingRate) => {
            BuiltIn::PrimitiveShadingRateKHR
        }
        (Pixel, Side::Input, ShadingRate) => BuiltIn::ShadingRateKHR,
        (Pixel, Side::Input, Barycentrics) if varying.interpolation.is_no_perspective() => {
            BuiltIn::BaryCoordNoPerspKHR
        }
        (Pixel, Side::Input, Barycentrics) => BuiltIn::BaryCoordKHR,
        (_, Side::Input, ViewId) if stage != Compute => BuiltIn::ViewIndex,
        (_, Side::Input, WaveLaneIndex) => BuiltIn::SubgroupLocalInvocationId,
        (_, Side::Input, WaveLaneCount) => BuiltIn::SubgroupSize,
        _ => return None,
    })
}

/// Whether an array of vertices has this built-in for each vertex.
pub(crate) fn is_per_vertex(builtin: BuiltIn) -> bool {
    matches!(
        builtin,
        BuiltIn::Position | BuiltIn::ClipDistance | BuiltIn::CullDistance | BuiltIn::PointSize
    )
}

impl Sections {
    pub fn need_barycentrics(&mut self) {
        self.need_extended(
            Capability::FragmentBarycentricKHR,
            "SPV_KHR_fragment_shader_barycentric",
            None,
        );
    }

    /// Declares the capability and the extension that a built-in takes in a stage.
    pub fn need_builtin(&mut self, stage: Stage, builtin: BuiltIn) {
        let precedes_geometry = matches!(stage, Stage::Vertex | Stage::Domain);
        match builtin {
            BuiltIn::ClipDistance => self.need(Capability::ClipDistance),
            BuiltIn::CullDistance => self.need(Capability::CullDistance),
            // Before Vulkan 1.2, only an extension lets these stages choose a layer or a viewport.
            BuiltIn::Layer | BuiltIn::ViewportIndex
                if precedes_geometry && self.vulkan < Vulkan::V1_2 =>
            {
                self.need_extended(
                    Capability::ShaderViewportIndexLayerEXT,
                    "SPV_EXT_shader_viewport_index_layer",
                    None,
                );
                self.need(if builtin == BuiltIn::Layer {
                    Capability::Geometry
                } else {
                    Capability::MultiViewport
                });
            }
            BuiltIn::Layer if precedes_geometry => self.need(Capability::ShaderLayer),
            BuiltIn::ViewportIndex if precedes_geometry => {
                self.need(Capability::ShaderViewportIndex)
            }
            BuiltIn::ViewportIndex => self.need(Capability::MultiViewport),
            BuiltIn::Layer | BuiltIn::PrimitiveId if stage == Stage::Pixel => {
                self.need(Capability::Geometry)
            }
            BuiltIn::PointSize if stage == Stage::Geometry => {
                self.need(Capability::GeometryPointSize)
            }
            BuiltIn::PointSize if stage == Stage::Domain => {
                self.need(Capability::TessellationPointSize)
            }
            BuiltIn::BaseVertex | BuiltIn::BaseInstance => {
                self.need_extended(
                    Capability::DrawParameters,
                    "SPV_KHR_shader_draw_parameters",
                    Some(Vulkan::V1_1),
                );
            }
            BuiltIn::ViewIndex => {
                self.need_extended(Capability::MultiView, "SPV_KHR_multiview", Some(Vulkan::V1_1))
            }
            BuiltIn::SubgroupLocalInvocationId | BuiltIn::SubgroupSize => {
                self.need(Capability::GroupNonUniform)
            }
            BuiltIn::ShadingRateKHR | BuiltIn::PrimitiveShadingRateKHR => {
                self.need_extended(
                    Capability::FragmentShadingRateKHR,
                    "SPV_KHR_fragment_shading_rate",
                    None,
                );
            }
            BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR => self.need_barycentrics(),
            BuiltIn::SampleId => self.need(Capability::SampleRateShading),
            BuiltIn::FullyCoveredEXT => {
                self.need_extended(
                    Capability::FragmentFullyCoveredEXT,
                    "SPV_EXT_fragment_fully_covered",
                    None,
                );
            }
            BuiltIn::FragStencilRefEXT => self.need_extended(
                Capability::StencilExportEXT,
                "SPV_EXT_shader_stencil_export",
                None,
            ),
            _ => {}
        }
    }
}
