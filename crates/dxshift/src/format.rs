//! The formats, and how they are told apart.

use dxshift_interface::coded_enum;
use std::path::Path;

coded_enum! {
    /// A format of shaders.
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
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

    /// Whether it is text.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Glsl | Self::Hlsl | Self::Wgsl | Self::Msl | Self::Ir)
    }

    /// The binary format that some bytes start as. Every container counts as DXBC.
    #[inline]
    pub(crate) fn of_mark(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [b'D', b'X', b'B', b'C', ..] => Some(Self::Dxbc),
            [0x03, 0x02, 0x23, 0x07, ..] => Some(Self::Spirv),
            // A version token: minor, major, and then the kind of shader.
            [_, 1..=3, 0xfe | 0xff, 0xff, ..] => Some(Self::D3dbc),
            [0x01, 0x09 | 0x10 | 0x20, 0xff, 0xfe, ..] | [0x11, 0x10, 0xff, 0xfe, ..] => {
                Some(Self::Effect)
            }
            // XNA's header, which an effect follows.
            [0xcf, 0x0b, 0xf0, 0xbc, ..] => Some(Self::Effect),
            [0x00, 0x01, b'X', b'T', ..] => Some(Self::TextureShader),
            _ => None,
        }
    }
}
