//! What a translation gives.

use dxshift_interface::{Diagnostic, Placements, Supplied};

/// A translated shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The content of its file. Text is UTF-8.
    pub bytes: Vec<u8>,
    /// Where its resources and varyings are.
    pub placements: Placements,
    /// The values that it reads and only the application knows, such as the sample count.
    pub supplied: Vec<Supplied>,
    /// For WGSL, the optional features that the WebGPU device needs. Those of SPIR-V are in
    /// `spirv::Requirements`.
    pub webgpu_features: Vec<&'static str>,
    /// The warnings about an HLSL source.
    pub warnings: Vec<Diagnostic>,
    /// The files that an HLSL source included.
    pub includes: Vec<String>,
}

impl Output {
    /// The content as 32-bit words, as Vulkan takes SPIR-V.
    pub fn words(&self) -> impl ExactSizeIterator<Item = u32> {
        self.bytes.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word))
    }
}
