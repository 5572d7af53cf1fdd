//! Shader flags. They must say exactly what the module uses, and `SFI0` follows from them.

use super::Emit;
use super::assembly::{F16, F64, I16, I64};
use super::signature::Signature;
use crate::opcode::Opcode;
use dxshift_interface::{Feature, Features, RegisterClass, Stage, SystemValue};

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

/// The bit of `SFI0` that each flag implies.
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
        for (flag, feature) in FEATURES {
            if self.contains(flag) {
                features.insert(feature);
            }
        }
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

/// The writable views that every device binds.
const BASIC_UAV_SLOTS: u64 = 8;

const DERIVATIVES: [Opcode; 9] = [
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

impl Emit<'_> {
    pub(super) fn shader_flags(&self) -> Flags {
        self.flags | self.flags_of_code() | self.flags_of_resources() | self.flags_of_stage()
    }

    /// What the types and the operations of the code imply.
    fn flags_of_code(&self) -> Flags {
        let uses = |ty| self.out.uses_type(ty);
        let calls = |opcodes: &[Opcode]| self.out.has_called(|opcode| opcodes.contains(&opcode));
        let is_mesh = matches!(self.module.interface.stage, Stage::Mesh | Stage::Amplification);
        let mut flags = Flags::empty();
        flags.set(Flags::DOUBLES, uses(F64));
        flags.set(Flags::INT64, uses(I64));
        flags.set(Flags::LOW_PRECISION, uses(F16) || uses(I16));
        flags.set(Flags::NATIVE_16_BIT, self.survey.has_native_16_bit);
        flags.set(Flags::WAVE_OPS, self.out.has_called(Opcode::is_wave));
        flags.set(Flags::MESH_DERIVATIVES, is_mesh && calls(&DERIVATIVES));
        let implied: [(Flags, &[Opcode]); 10] = [
            (Flags::WRITABLE_MULTISAMPLED, &[Opcode::TextureStoreSample]),
            (Flags::BARYCENTRICS, &[Opcode::AttributeAtVertex]),
            (Flags::INNER_COVERAGE, &[Opcode::InnerCoverage]),
            (Flags::MSAD, &[Opcode::Msad]),
            (Flags::TILED_RESOURCES, &[Opcode::CheckAccessFullyMapped]),
            (Flags::VIEW_ID, &[Opcode::ViewID]),
            (Flags::RAY_QUERIES, &[Opcode::AllocateRayQuery]),
            (Flags::ADVANCED_TEXTURE_OPS, &[Opcode::SampleCmpLevel, Opcode::TextureStoreSample]),
            (Flags::COMPARE_WITH_GRADIENT_OR_BIAS, &[Opcode::SampleCmpGrad, Opcode::SampleCmpBias]),
            (
                Flags::EXTENDED_COMMAND_INFO,
                &[Opcode::StartVertexLocation, Opcode::StartInstanceLocation],
            ),
        ];
        for (flag, opcodes) in implied {
            flags.set(flag, calls(opcodes));
        }
        flags
    }

    /// What the declared resources imply. A heap is not declared.
    fn flags_of_resources(&self) -> Flags {
        let stage = self.module.interface.stage;
        let mut flags = Flags::empty();
        let mut writable_slots = 0;
        for resource in self.module.interface.resources.iter().filter(|resource| !resource.heap) {
            if resource.kind.has_bytes() {
                flags |= Flags::RAW_AND_STRUCTURED_BUFFERS;
            }
            if resource.rasterizer_ordered {
                flags |= Flags::ORDERED_VIEWS;
            }
            if resource.register.class != RegisterClass::UnorderedAccess {
                continue;
            }
            let slots = u64::from(resource.count.unwrap_or(u32::MAX));
            writable_slots += slots;
            if stage != Stage::Pixel && !stage.has_thread_groups() {
                flags |= Flags::UAVS_AT_EVERY_STAGE;
            }
            if resource.kind.is_multisampled() {
                flags |= Flags::WRITABLE_MULTISAMPLED;
            }
        }
        flags.set(Flags::UAV_SLOTS_64, writable_slots > BASIC_UAV_SLOTS);
        flags
    }

    /// What the signatures and the state of the stage imply.
    fn flags_of_stage(&self) -> Flags {
        let interface = &self.module.interface;
        let [inputs, outputs, _] = &self.signatures;
        let has_array_index = |signature: &Signature| {
            signature.has(SystemValue::RenderTargetArrayIndex)
                || signature.has(SystemValue::ViewportArrayIndex)
        };
        let is_pixel = interface.stage == Stage::Pixel;
        let mut flags = Flags::empty();
        flags.set(Flags::EARLY_DEPTH_STENCIL, is_pixel && interface.execution.early_depth_stencil);
        // Without this flag, only a geometry shader writes an index and only a pixel shader reads
        // it.
        flags.set(
            Flags::ARRAY_INDEX,
            !is_pixel && has_array_index(inputs)
                || interface.stage != Stage::Geometry && has_array_index(outputs),
        );
        flags.set(Flags::STENCIL_REF, outputs.has(SystemValue::StencilRef));
        flags.set(
            Flags::SHADING_RATE,
            inputs.has(SystemValue::ShadingRate) || outputs.has(SystemValue::ShadingRate),
        );
        flags.set(Flags::BARYCENTRICS, inputs.has(SystemValue::Barycentrics));
        flags
    }
}
