//! Shader flags. They must say exactly what the module uses, and `SFI0` follows from them.

use super::Emit;
use super::assembly::{F16, F64, I16, I64};
use crate::opcode::Opcode;
use dxshift_interface::{Feature, Features, RegisterClass, Side, Stage, SystemValue};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq)]
    pub(super) struct Flags: u64 {
        const DOUBLES = 1 << 2;
        const EARLY_DEPTH_STENCIL = 1 << 3;
        const RAW_AND_STRUCTURED_BUFFERS = 1 << 4;
        const LOW_PRECISION = 1 << 5;
        const DOUBLE_EXTENSIONS = 1 << 6;
        const MSAD = 1 << 7;
        const ARRAY_INDEX = 1 << 9;
        const INNER_COVERAGE = 1 << 10;
        const STENCIL_REF = 1 << 11;
        const TILED_RESOURCES = 1 << 12;
        const UAV_LOAD_FORMATS = 1 << 13;
        const UAV_SLOTS_64 = 1 << 15;
        const UAVS_AT_EVERY_STAGE = 1 << 16;
        const ORDERED_VIEWS = 1 << 18;
        const WAVE_OPS = 1 << 19;
        const INT64 = 1 << 20;
        const VIEW_ID = 1 << 21;
        const BARYCENTRICS = 1 << 22;
        const NATIVE_16_BIT = 1 << 23;
        const SHADING_RATE = 1 << 24;
        const RAY_QUERIES = 1 << 25;
        const ATOMIC_INT64_ON_TYPED = 1 << 27;
        const ATOMIC_INT64_ON_SHARED = 1 << 28;
        const MESH_DERIVATIVES = 1 << 29;
        const RESOURCE_HEAP = 1 << 30;
        const SAMPLER_HEAP = 1 << 31;
        const ATOMIC_INT64_ON_HEAP = 1 << 32;
        const ADVANCED_TEXTURE_OPS = 1 << 34;
        const WRITABLE_MULTISAMPLED = 1 << 35;
        const COMPARE_WITH_GRADIENT_OR_BIAS = 1 << 37;
        const EXTENDED_COMMAND_INFO = 1 << 38;
    }
}

const FEATURES: [(Flags, Feature); 27] = [
    (Flags::DOUBLES, Feature::Doubles),
    (Flags::DOUBLE_EXTENSIONS, Feature::DoubleExtensions),
    (Flags::MSAD, Feature::ShaderExtensions),
    (Flags::ARRAY_INDEX, Feature::ArrayIndexFromAnyStage),
    (Flags::INNER_COVERAGE, Feature::InnerCoverage),
    (Flags::STENCIL_REF, Feature::StencilRef),
    (Flags::TILED_RESOURCES, Feature::TiledResources),
    (Flags::UAV_LOAD_FORMATS, Feature::TypedUavLoadFormats),
    (Flags::UAV_SLOTS_64, Feature::UavSlots64),
    (Flags::UAVS_AT_EVERY_STAGE, Feature::UavsAtEveryStage),
    (Flags::ORDERED_VIEWS, Feature::OrderedViews),
    (Flags::WAVE_OPS, Feature::WaveOps),
    (Flags::INT64, Feature::Int64),
    (Flags::VIEW_ID, Feature::ViewId),
    (Flags::BARYCENTRICS, Feature::Barycentrics),
    (Flags::SHADING_RATE, Feature::ShadingRate),
    (Flags::RAY_QUERIES, Feature::RayTracing11),
    (Flags::ATOMIC_INT64_ON_TYPED, Feature::AtomicInt64OnTyped),
    (Flags::ATOMIC_INT64_ON_SHARED, Feature::AtomicInt64OnShared),
    (Flags::MESH_DERIVATIVES, Feature::MeshDerivatives),
    (Flags::RESOURCE_HEAP, Feature::ResourceHeapIndexing),
    (Flags::SAMPLER_HEAP, Feature::SamplerHeapIndexing),
    (Flags::ATOMIC_INT64_ON_HEAP, Feature::AtomicInt64OnHeap),
    (Flags::ADVANCED_TEXTURE_OPS, Feature::AdvancedTextureOps),
    (Flags::WRITABLE_MULTISAMPLED, Feature::WritableMultisampled),
    (Flags::COMPARE_WITH_GRADIENT_OR_BIAS, Feature::CompareWithGradientOrBias),
    (Flags::EXTENDED_COMMAND_INFO, Feature::ExtendedCommandInfo),
];

impl Flags {
    pub fn features(self) -> Features {
        let mut features = Features::empty();
        FEATURES
            .iter()
            .filter(|(flag, _)| self.contains(*flag))
            .for_each(|&(_, feature)| features.insert(feature));
        if self.contains(Self::LOW_PRECISION) {
            features.insert(if self.contains(Self::NATIVE_16_BIT) {
                Feature::Native16Bit
            } else {
                Feature::MinimumPrecision
            });
        }
        features
    }
}

impl Emit<'_> {
    pub(super) fn shader_flags(&self) -> Flags {
        let (interface, a, stage) =
            (&self.module.interface, &self.w.a, self.module.interface.stage);
        let (uses, calls) = (
            |ty: crate::model::TypeId| a.used_types >> ty.0 & 1 != 0,
            |opcodes: &[Opcode]| a.has_called(|opcode, _| opcodes.contains(&opcode)),
        );
        let has_in = |side: Side, value: SystemValue| {
            self.signatures[side as usize]
                .elements
                .iter()
                .any(|element| element.system_value == Some(value))
        };
        let has_array_index = |side| {
            has_in(side, SystemValue::RenderTargetArrayIndex)
                || has_in(side, SystemValue::ViewportArrayIndex)
        };
        let declared = || interface.resources.iter().filter(|resource| !resource.heap);

        let writable = || {
            declared().filter(|resource| resource.register.class == RegisterClass::UnorderedAccess)
        };
        let is_wave = |opcode: Opcode| {
            opcode.class().starts_with("wave") || opcode.class().starts_with("quad")
        };
        let derivatives = [
            Opcode::DerivCoarseX,
            Opcode::DerivCoarseY,
            Opcode::DerivFineX,
            Opcode::DerivFineY,
            Opcode::CalculateLOD,
            Opcode::Sample,
            Opcode::SampleBias,
            Opcode::SampleCmp,
            Opcode::SampleCmpBias,
        ];
        let rules = [
            (Flags::DOUBLES, uses(F64)),
            (Flags::INT64, uses(I64)),
            (Flags::LOW_PRECISION, uses(F16) || uses(I16)),
            (Flags::NATIVE_16_BIT, self.survey.has_native_16_bit),
            (
                Flags::EARLY_DEPTH_STENCIL,
                interface.execution.early_depth_stencil && stage == Stage::Pixel,
            ),
            (
                Flags::RAW_AND_STRUCTURED_BUFFERS,
                declared().any(|resource| resource.kind.has_bytes()),
            ),
            (
                Flags::UAV_SLOTS_64,
                writable()
                    .map(|resource| u64::from(resource.count.unwrap_or(u32::MAX)))
                    .sum::<u64>()
                    > 8,
            ),
            (
                Flags::UAVS_AT_EVERY_STAGE,
                writable().next().is_some() && stage != Stage::Pixel && !stage.has_thread_groups(),
            ),
            (Flags::ORDERED_VIEWS, declared().any(|resource| resource.rasterizer_ordered)),
            (
                Flags::WRITABLE_MULTISAMPLED,
                writable().any(|resource| resource.kind.is_multisampled())
                    || calls(&[Opcode::TextureStoreSample]),
            ),
            (
                Flags::ARRAY_INDEX,
                stage != Stage::Pixel && has_array_index(Side::Input)
                    || stage != Stage::Geometry && has_array_index(Side::Output),
            ),
            (Flags::STENCIL_REF, has_in(Side::Output, SystemValue::StencilRef)),
            (
                Flags::SHADING_RATE,
                has_in(Side::Input, SystemValue::ShadingRate)
                    || has_in(Side::Output, SystemValue::ShadingRate),
            ),
            (
                Flags::BARYCENTRICS,
                has_in(Side::Input, SystemValue::Barycentrics)
                    || calls(&[Opcode::AttributeAtVertex]),
            ),
            (Flags::INNER_COVERAGE, calls(&[Opcode::InnerCoverage])),
            (Flags::MSAD, calls(&[Opcode::Msad])),
            (Flags::TILED_RESOURCES, calls(&[Opcode::CheckAccessFullyMapped])),
            (Flags::VIEW_ID, calls(&[Opcode::ViewID])),
            (Flags::RAY_QUERIES, calls(&[Opcode::AllocateRayQuery])),
            (Flags::WAVE_OPS, a.has_called(|opcode, _| is_wave(opcode))),
            (
                Flags::MESH_DERIVATIVES,
                matches!(stage, Stage::Mesh | Stage::Amplification) && calls(&derivatives),
            ),
            (
                Flags::ADVANCED_TEXTURE_OPS,
                calls(&[Opcode::SampleCmpLevel, Opcode::TextureStoreSample]),
            ),
            (
                Flags::COMPARE_WITH_GRADIENT_OR_BIAS,
                calls(&[Opcode::SampleCmpGrad, Opcode::SampleCmpBias]),
            ),
            (
                Flags::EXTENDED_COMMAND_INFO,
                calls(&[Opcode::StartVertexLocation, Opcode::StartInstanceLocation]),
            ),
        ];
        rules
            .into_iter()
            .filter(|(_, applies)| *applies)
            .fold(self.flags, |flags, (flag, _)| flags | flag)
    }
}
