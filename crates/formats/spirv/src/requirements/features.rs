//! Vulkan's names for what a module needs, from the appendix "Vulkan Environment for SPIR-V".

use super::{Numbers, Survey};
use crate::images::FOR_STORAGE;
use spirv::{Capability, Decoration, ExecutionModel, Op, StorageClass};
use std::collections::BTreeSet;

pub(super) fn device_extension(spirv: &str) -> String {
    match spirv {
        "SPV_KHR_float_controls" => "VK_KHR_shader_float_controls".into(),
        "SPV_KHR_maximal_reconvergence" => "VK_KHR_shader_maximal_reconvergence".into(),
        "SPV_KHR_quad_control" => "VK_KHR_shader_quad_control".into(),
        "SPV_EXT_demote_to_helper_invocation" => "VK_EXT_shader_demote_to_helper_invocation".into(),
        "SPV_EXT_shader_image_int64" => "VK_EXT_shader_image_atomic_int64".into(),
        "SPV_EXT_fragment_fully_covered" => "VK_EXT_conservative_rasterization".into(),
        _ => spirv.replacen("SPV_", "VK_", 1),
    }
}

/// The features, or else the properties, that allow a capability. Every device has those that give
/// none.
fn of_capability(capability: Capability) -> &'static [&'static str] {
    use Capability::*;
    match capability {
        Geometry => &["geometryShader"],
        Tessellation => &["tessellationShader"],
        Float16 => &["shaderFloat16"],
        Float64 => &["shaderFloat64"],
        Int16 => &["shaderInt16"],
        Int64 => &["shaderInt64"],
        Int64ImageEXT => &["shaderImageInt64Atomics"],
        StorageBuffer16BitAccess => &["storageBuffer16BitAccess"],
        StorageInputOutput16 => &["storageInputOutput16"],
        ClipDistance => &["shaderClipDistance"],
        CullDistance => &["shaderCullDistance"],
        TessellationPointSize | GeometryPointSize => &["shaderTessellationAndGeometryPointSize"],
        ImageGatherExtended => &["shaderImageGatherExtended"],
        StorageImageMultisample | ImageMSArray => &["shaderStorageImageMultisample"],
        StorageImageExtendedFormats => &["shaderStorageImageExtendedFormats"],
        StorageImageReadWithoutFormat => &["shaderStorageImageReadWithoutFormat"],
        StorageImageWriteWithoutFormat => &["shaderStorageImageWriteWithoutFormat"],
        ImageCubeArray | SampledCubeArray => &["imageCubeArray"],
        SampleRateShading | InterpolationFunction => &["sampleRateShading"],
        SparseResidency => &["shaderResourceResidency"],
        MinLod => &["shaderResourceMinLod"],
        MultiViewport => &["multiViewport"],
        ShaderViewportIndex => &["shaderOutputViewportIndex"],
        ShaderLayer => &["shaderOutputLayer"],
        DrawParameters => &["shaderDrawParameters"],
        MultiView => &["multiview"],
        TransformFeedback => &["transformFeedback"],
        GeometryStreams => &["geometryStreams"],
        UniformBufferArrayDynamicIndexing => &["shaderUniformBufferArrayDynamicIndexing"],
        SampledImageArrayDynamicIndexing => &["shaderSampledImageArrayDynamicIndexing"],
        StorageBufferArrayDynamicIndexing => &["shaderStorageBufferArrayDynamicIndexing"],
        StorageImageArrayDynamicIndexing => &["shaderStorageImageArrayDynamicIndexing"],
        UniformTexelBufferArrayDynamicIndexing => &["shaderUniformTexelBufferArrayDynamicIndexing"],
        StorageTexelBufferArrayDynamicIndexing => &["shaderStorageTexelBufferArrayDynamicIndexing"],
        UniformBufferArrayNonUniformIndexing => &["shaderUniformBufferArrayNonUniformIndexing"],
        SampledImageArrayNonUniformIndexing => &["shaderSampledImageArrayNonUniformIndexing"],
        StorageBufferArrayNonUniformIndexing => &["shaderStorageBufferArrayNonUniformIndexing"],
        StorageImageArrayNonUniformIndexing => &["shaderStorageImageArrayNonUniformIndexing"],
        UniformTexelBufferArrayNonUniformIndexing => {
            &["shaderUniformTexelBufferArrayNonUniformIndexing"]
        }
        StorageTexelBufferArrayNonUniformIndexing => {
            &["shaderStorageTexelBufferArrayNonUniformIndexing"]
        }
        RuntimeDescriptorArray => &["runtimeDescriptorArray"],
        GroupNonUniform => &["VK_SUBGROUP_FEATURE_BASIC_BIT"],
        GroupNonUniformVote => &["VK_SUBGROUP_FEATURE_VOTE_BIT"],
        GroupNonUniformArithmetic => &["VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"],
        GroupNonUniformBallot => &["VK_SUBGROUP_FEATURE_BALLOT_BIT"],
        GroupNonUniformShuffle => &["VK_SUBGROUP_FEATURE_SHUFFLE_BIT"],
        GroupNonUniformQuad => &["VK_SUBGROUP_FEATURE_QUAD_BIT"],
        QuadControlKHR => &["shaderQuadControl"],
        DemoteToHelperInvocation => &["shaderDemoteToHelperInvocation"],
        FragmentShaderPixelInterlockEXT => &["fragmentShaderPixelInterlock"],
        FragmentShaderSampleInterlockEXT => &["fragmentShaderSampleInterlock"],
        FragmentFullyCoveredEXT => &["fullyCoveredFragmentShaderInputVariable"],
        FragmentBarycentricKHR => &["fragmentShaderBarycentric"],
        ComputeDerivativeGroupQuadsKHR => &["computeDerivativeGroupQuads"],
        ComputeDerivativeGroupLinearKHR => &["computeDerivativeGroupLinear"],
        RayQueryKHR => &["rayQuery", "accelerationStructure"],
        RayTraversalPrimitiveCullingKHR => &["rayTraversalPrimitiveCulling"],
        ShaderClockKHR => &["shaderSubgroupClock"],
        _ => &[],
    }
}

pub(super) fn of(survey: &Survey) -> BTreeSet<&'static str> {
    let mut features = BTreeSet::new();
    for &capability in &survey.capabilities {
        features.extend(of_capability(capability));
    }
    add_float_controls(survey, &mut features);
    add_for_stage(survey, &mut features);
    for &variable in &survey.variables {
        add_for_variable(survey, variable, &mut features);
    }
    for (class, ty) in survey.atomic_targets.iter().filter_map(|&pointer| survey.target(pointer)) {
        if survey.numbers(ty).is_some_and(|numbers| numbers.bits == 64) {
            match class {
                StorageClass::Workgroup => {
                    features.insert("shaderSharedInt64Atomics");
                }
                StorageClass::StorageBuffer | StorageClass::Uniform => {
                    features.insert("shaderBufferInt64Atomics");
                }
                _ => {}
            }
        }
    }
    let is_extended =
        |numbers: Numbers| numbers.bits == 16 || numbers.is_integer && numbers.bits == 64;
    if survey.wave_types.iter().filter_map(|&ty| survey.numbers(ty)).any(is_extended) {
        features.insert("shaderSubgroupExtendedTypes");
    }
    if survey.extensions.iter().any(|name| name == "SPV_KHR_maximal_reconvergence") {
        features.insert("shaderMaximalReconvergence");
    }
    features
}

fn add_float_controls(survey: &Survey, features: &mut BTreeSet<&'static str>) {
    let has = |capability| survey.capabilities.contains(&capability);
    let widths = [
        (Capability::Float16, "shaderSignedZeroInfNanPreserveFloat16"),
        (Capability::Shader, "shaderSignedZeroInfNanPreserveFloat32"),
        (Capability::Float64, "shaderSignedZeroInfNanPreserveFloat64"),
    ];
    for (width, property) in widths {
        if has(Capability::SignedZeroInfNanPreserve) && has(width) {
            features.insert(property);
        }
    }
    for &(mode, bits) in &survey.denormal_modes {
        let names = match mode {
            spirv::ExecutionMode::DenormPreserve => [
                "shaderDenormPreserveFloat16",
                "shaderDenormPreserveFloat32",
                "shaderDenormPreserveFloat64",
            ],
            _ => [
                "shaderDenormFlushToZeroFloat16",
                "shaderDenormFlushToZeroFloat32",
                "shaderDenormFlushToZeroFloat64",
            ],
        };
        // The widths 16, 32 and 64 give 0, 1 and 2.
        features.extend(names.get(bits as usize / 32));
    }
}

/// What a capability needs beyond [`of_capability`], in the module's stage.
fn add_for_stage(survey: &Survey, features: &mut BTreeSet<&'static str>) {
    use Capability::*;
    use ExecutionModel as Model;
    let Some(model) = survey.model else { return };
    for &capability in &survey.capabilities {
        let needed: &[&str] = match (capability, model) {
            (MeshShadingEXT, Model::TaskEXT) => &["taskShader"],
            // A pixel shader has it for its inputs from primitives.
            (MeshShadingEXT, _) => &["meshShader"],
            (FragmentShadingRateKHR, Model::Fragment) => &["pipelineFragmentShadingRate"],
            (FragmentShadingRateKHR, Model::MeshEXT) => {
                &["primitiveFragmentShadingRate", "primitiveFragmentShadingRateMeshShader"]
            }
            (FragmentShadingRateKHR, _) => &["primitiveFragmentShadingRate"],
            (MultiView, Model::Geometry) => &["multiviewGeometryShader"],
            (MultiView, Model::TessellationControl | Model::TessellationEvaluation) => {
                &["multiviewTessellationShader"]
            }
            (MultiView, Model::MeshEXT) => &["multiviewMeshShader"],
            (
                ComputeDerivativeGroupQuadsKHR | ComputeDerivativeGroupLinearKHR,
                Model::MeshEXT | Model::TaskEXT,
            ) => &["meshAndTaskShaderDerivatives"],
            (GroupNonUniformQuad, Model::Fragment | Model::GLCompute) => &[],
            (GroupNonUniformQuad, _) => &["quadOperationsInAllStages"],
            _ => &[],
        };
        features.extend(needed);
    }
}

fn add_for_variable(survey: &Survey, variable: u32, features: &mut BTreeSet<&'static str>) {
    let Some((class, ty)) = survey.target(variable) else { return };
    let is_narrow = survey.numbers(ty).is_some_and(|numbers| numbers.lanes < 4);
    // The stage before may write a wider vector there, as Direct3D allows.
    if class == StorageClass::Input
        && survey.model != Some(ExecutionModel::Vertex)
        && is_narrow
        && survey.has(variable, Decoration::Location)
    {
        features.insert("maintenance4");
    }
    if survey.has(variable, Decoration::Index) {
        features.insert("dualSrcBlend");
    }
    if survey.has(variable, Decoration::Binding) {
        add_for_descriptor(survey, variable, features);
    }
}

/// Direct3D defines accesses out of bounds and to unbound resources. Vulkan does so on request.
fn add_for_descriptor(survey: &Survey, variable: u32, features: &mut BTreeSet<&'static str>) {
    let Some((class, ty)) = survey.target(variable) else { return };
    let is_storage = match survey.types.get(&ty) {
        Some((Op::TypeSampler, _)) => return,
        Some(&(Op::TypeImage, &[_texel, dimension, _depth, _layers, _samples, purpose, ..])) => {
            let is_buffer = dimension == spirv::Dim::DimBuffer as u32;
            features.insert(if is_buffer { "robustBufferAccess2" } else { "robustImageAccess2" });
            purpose == FOR_STORAGE
        }
        Some((Op::TypeStruct, _)) => {
            features.insert("robustBufferAccess2");
            class == StorageClass::StorageBuffer || survey.has(ty, Decoration::BufferBlock)
        }
        Some((Op::TypeSampledImage, _)) => {
            features.insert("robustImageAccess2");
            false
        }
        _ => false,
    };
    features.insert("nullDescriptor");
    if is_storage && !survey.has(variable, Decoration::NonWritable) {
        match survey.model {
            Some(ExecutionModel::GLCompute | ExecutionModel::MeshEXT | ExecutionModel::TaskEXT)
            | None => {}
            Some(ExecutionModel::Fragment) => {
                features.insert("fragmentStoresAndAtomics");
            }
            Some(_) => {
                features.insert("vertexPipelineStoresAndAtomics");
            }
        }
    }
}

#[test]
fn some_features_depend_on_the_stage() {
    use Capability::*;
    use ExecutionModel as Model;
    let needs = |capability, model, feature| {
        let survey =
            Survey { capabilities: vec![capability], model: Some(model), ..Survey::default() };
        of(&survey).contains(feature)
    };
    assert!(needs(MeshShadingEXT, Model::Fragment, "meshShader"));
    assert!(needs(MultiView, Model::Geometry, "multiviewGeometryShader"));
    assert!(needs(MultiView, Model::TessellationControl, "multiviewTessellationShader"));
    assert!(needs(MultiView, Model::MeshEXT, "multiviewMeshShader"));
    assert!(needs(GroupNonUniformQuad, Model::Vertex, "quadOperationsInAllStages"));
    assert!(!needs(GroupNonUniformQuad, Model::Fragment, "quadOperationsInAllStages"));
}
