//! The formats, and how they are told apart.

use dxshift_interface::coded_enum;
use std::path::Path;

coded_enum! {
    /// A format of shaders.
    #[non_exhaustive]
    pub enum Format {
        /// SPIR-V for Vulkan.
        Spirv = 0, "spirv";
        /// A container with Shader Model 6 code.
        Dxil = 1, "dxil";
        /// A container with Shader Model 4 or 5 code.
        Dxbc = 2, "dxbc";
        /// Direct3D 9 bytecode.
        D3dbc = 3, "d3dbc";
        Glsl = 4, "glsl";
        Hlsl = 5, "hlsl";
        Wgsl = 6, "wgsl";
        /// The Metal Shading Language.
        Msl = 7, "msl";
        /// The text form of dxshift's own representation, for people to read.
        Ir = 8, "ir";
        /// A container with only a root signature.
        RootSignature = 9, "rootsig";
        /// A compiled effect of any version.
        Effect = 10, "fxo";
        /// A texture shader, `tx_1_0`.
        TextureShader = 11, "txo";
    }
}

impl Format {
    /// The extension of its files, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Spirv => "spv",
            Self::Msl => "metal",
            _ => self.name(),
        }
    }

    /// The format that a path's extension names, in any letter case.
    ///
    /// ```
    /// assert_eq!(dxshift::Format::of_path("a.dxbc.SPV"), Some(dxshift::Format::Spirv));
    /// ```
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        let extension = path.as_ref().extension()?;
        Self::ALL.iter().copied().find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }

    /// The binary format that `input` is in. Text has no mark to tell it by.
    ///
    /// ```
    /// use dxshift::Format;
    /// assert_eq!(Format::detect(include_bytes!("../examples/tint.dxbc")), Some(Format::Dxbc));
    /// assert_eq!(Format::detect(b"float4 main();"), None);
    /// ```
    pub fn detect(input: &[u8]) -> Option<Self> {
        crate::read::Input::open(input, None).ok().map(|input| input.format)
    }

    /// Whether it is text.
    pub fn is_text(self) -> bool {
        (Self::Glsl..=Self::Ir).contains(&self)
    }

    /// Whether this build can write it.
    pub fn can_write(self) -> bool {
        crate::write::lowering(self).is_ok() || self == Self::Effect && cfg!(feature = "effect")
    }
}
