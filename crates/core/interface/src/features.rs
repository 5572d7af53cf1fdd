//! Optional Direct3D features.

use serde::{Deserialize, Serialize};

crate::coded_enum! {
    /// An optional Direct3D feature. The codes are bit numbers of the `SFI0` part.
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
    pub enum Feature {
        Doubles = 0, "Double-precision floating point";
        RawBuffersInModel4 = 1, "Raw and Structured buffers";
        UavsAtEveryStage = 2, "UAVs at every shader stage";
        UavSlots64 = 3, "64 UAV slots";
        MinimumPrecision = 4, "Minimum-precision data types";
        DoubleExtensions = 5, "Double-precision extensions for 11.1";
        ShaderExtensions = 6, "Shader extensions for 11.1";
        Level9Comparison = 7, "Comparison filtering for feature level 9";
        TiledResources = 8, "Tiled resources";
        StencilRef = 9, "PS Output Stencil Ref";
        InnerCoverage = 10, "PS Inner Coverage";
        TypedUavLoadFormats = 11, "Typed UAV Load Additional Formats";
        OrderedViews = 12, "Raster Ordered UAVs";
        ArrayIndexFromAnyStage = 13,
            "SV_RenderTargetArrayIndex or SV_ViewportArrayIndex from any shader feeding rasterizer";
        WaveOps = 14, "Wave level operations";
        Int64 = 15, "64-Bit integer";
        ViewId = 16, "View Instancing";
        Barycentrics = 17, "Barycentrics";
        Native16Bit = 18, "Use native low precision";
        ShadingRate = 19, "Shading Rate";
        RayTracing11 = 20, "Raytracing tier 1.1 features";
        SamplerFeedback = 21, "Sampler feedback";
        AtomicInt64OnTyped = 22, "64-bit Atomics on Typed Resources";
        AtomicInt64OnShared = 23, "64-bit Atomics on Group Shared";
        MeshDerivatives = 24, "Derivatives in mesh and amplification shaders";
        ResourceHeapIndexing = 25, "Resource descriptor heap indexing";
        SamplerHeapIndexing = 26, "Sampler descriptor heap indexing";
        AtomicInt64OnHeap = 28, "64-bit Atomic on Heap Resource";
        AdvancedTextureOps = 29, "Advanced Texture Ops";
        WritableMultisampled = 30, "Writeable MSAA Textures";
        CompareWithGradientOrBias = 31, "SampleCmp with gradient or bias";
        ExtendedCommandInfo = 32, "Extended command info";
    }
}

/// A set of [`Feature`]s. It serializes as a list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Vec<Feature>", from = "Vec<Feature>")]
pub struct Features(pub u64);

impl Features {
    /// No feature.
    pub const fn empty() -> Self {
        Self(0)
    }

    /// Whether the set holds `feature`.
    pub fn contains(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }

    /// Adds `feature`.
    pub fn insert(&mut self, feature: Feature) {
        self.0 |= 1 << feature as u32;
    }

    /// The features in the set.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |&feature| self.contains(feature))
    }
}

impl From<Features> for Vec<Feature> {
    fn from(features: Features) -> Self {
        features.iter().collect()
    }
}

impl From<Vec<Feature>> for Features {
    fn from(list: Vec<Feature>) -> Self {
        Self(list.iter().fold(0, |bits, &feature| bits | 1 << feature as u32))
    }
}
