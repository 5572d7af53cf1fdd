//! Buffers, textures and samplers.

use crate::{ComponentType, Layout, Name, Register, RegisterClass};
use serde::{Deserialize, Serialize};

crate::coded_enum! {
    /// What a resource is. The codes are DXIL's.
    #[derive(Default)]
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
    pub enum ResourceKind {
        Texture1D = 1, "Texture1D";
        Texture2D = 2, "Texture2D";
        Texture2DMs = 3, "Texture2DMS";
        Texture3D = 4, "Texture3D";
        TextureCube = 5, "TextureCube";
        Texture1DArray = 6, "Texture1DArray";
        Texture2DArray = 7, "Texture2DArray";
        Texture2DMsArray = 8, "Texture2DMSArray";
        TextureCubeArray = 9, "TextureCubeArray";
        TypedBuffer = 10, "Buffer";
        RawBuffer = 11, "ByteAddressBuffer";
        StructuredBuffer = 12, "StructuredBuffer";
        #[default]
        ConstantBuffer = 13, "ConstantBuffer";
        Sampler = 14, "Sampler";
        AccelerationStructure = 16, "RaytracingAccelerationStructure";
        FeedbackTexture2D = 17, "FeedbackTexture2D";
        FeedbackTexture2DArray = 18, "FeedbackTexture2DArray";
    }
}

impl ResourceKind {
    /// Whether it is a texture of any dimension.
    pub fn is_texture(self) -> bool {
        use ResourceKind::*;
        matches!(self, Texture1D | Texture2D | Texture2DMs | Texture3D | TextureCube)
            || self.is_array()
    }

    /// Whether it holds texels: a texture or a typed buffer.
    pub fn has_texels(self) -> bool {
        self.is_texture() || self == Self::TypedBuffer
    }

    /// Whether it is addressed by byte: a raw or structured buffer.
    pub fn has_bytes(self) -> bool {
        matches!(self, Self::RawBuffer | Self::StructuredBuffer)
    }

    /// Whether it has layers.
    pub fn is_array(self) -> bool {
        matches!(
            self,
            Self::Texture1DArray
                | Self::Texture2DArray
                | Self::Texture2DMsArray
                | Self::TextureCubeArray
        )
    }

    /// Whether it has several samples for each texel.
    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::Texture2DMs | Self::Texture2DMsArray)
    }

    /// Whether it is a cube or an array of cubes.
    pub fn is_cube(self) -> bool {
        matches!(self, Self::TextureCube | Self::TextureCubeArray)
    }

    /// Whether it can have mip levels, and so can be sampled.
    pub fn has_levels(self) -> bool {
        self.is_texture() && !self.is_multisampled()
    }

    /// Lanes of a position within one layer; also of an offset or a gradient.
    pub fn dimensions(self) -> usize {
        match self {
            Self::Texture3D | Self::TextureCube | Self::TextureCubeArray => 3,
            Self::Texture2D | Self::Texture2DArray | Self::Texture2DMs | Self::Texture2DMsArray => {
                2
            }
            _ => 1,
        }
    }

    /// Lanes of a coordinate, whose last lane is the layer if there are layers.
    pub fn coordinate_lanes(self) -> usize {
        if self.is_array() { self.dimensions() + 1 } else { self.dimensions() }
    }

    /// Lanes of a size, whose last lane is the number of layers if there are layers.
    pub fn size_lanes(self) -> usize {
        // A direction has three lanes, and a face of the cube two.
        if self.is_cube() { self.coordinate_lanes() - 1 } else { self.coordinate_lanes() }
    }
}

crate::coded_enum! {
    /// The declarations in HLSL that a [`ResourceKind`] does not tell apart.
    #[derive(Default)]
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
    pub enum Flavour {
        #[default]
        Plain = 0, "plain";
        /// A typed buffer that holds constants, as its layout says.
        TextureBuffer = 1, "tbuffer";
        Append = 2, "append";
        Consume = 3, "consume";
    }
}

/// How a resource was declared in HLSL. No shader needs it to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Declared {
    /// The kind of declaration.
    pub flavour: Flavour,
    /// The lanes of a texel, or 0 if they are not known.
    pub lanes: u8,
    /// Whether the source chose the register.
    pub has_register: bool,
    /// How many dimensions the array has that it was declared as, if it is one range.
    #[serde(skip)]
    pub dimensions: u8,
}

/// A buffer, texture or sampler, or an array of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resource {
    /// The name in the source. It is empty if reflection was stripped.
    pub name: Name,
    /// The first register.
    pub register: Register,
    /// The number of registers, or `None` for an unbounded array.
    pub count: Option<u32>,
    /// What it is.
    pub kind: ResourceKind,
    /// What its texels read as.
    pub component: ComponentType,
    /// The bytes of a constant buffer, or of one element of a structured buffer.
    pub size: u32,
    /// The samples of a multisampled texture, if the source states them.
    pub samples: u32,
    /// Whether it is a sampler that compares.
    pub comparison: bool,
    /// Whether it has a hidden counter.
    pub counter: bool,
    /// Whether writes are visible to other thread groups during a dispatch.
    pub globally_coherent: bool,
    /// Whether accesses follow the order of primitives.
    pub rasterizer_ordered: bool,
    /// Whether it stands for the whole descriptor heap, seen as this kind of resource.
    pub heap: bool,
    /// What only reflection tells of its declaration.
    #[serde(default)]
    pub declared: Declared,
    /// The texel format, which only some sources state.
    pub format: Option<TexelFormat>,
    /// The members of a constant buffer or of a structured buffer's element, if reflection has
    /// them.
    pub layout: Option<Layout>,
}

impl Resource {
    /// A single unnamed resource.
    pub fn new(kind: ResourceKind, register: Register) -> Self {
        Self { kind, register, count: Some(1), ..Self::default() }
    }

    /// Whether the shader may write to it.
    pub fn is_writable(&self) -> bool {
        self.register.class == RegisterClass::UnorderedAccess
    }

    /// Whether it is an array of descriptors.
    pub fn is_descriptor_array(&self) -> bool {
        self.count != Some(1)
    }
}

crate::coded_enum! {
    /// The format of a writable texture or typed buffer. The codes are `DXGI_FORMAT` values.
    #[non_exhaustive]
    #[derive(PartialOrd, Ord)]
    pub enum TexelFormat {
        Rgba32Float = 2, "rgba32float";
        Rgba32Uint = 3, "rgba32uint";
        Rgba32Sint = 4, "rgba32sint";
        /// Only a buffer in WGSL or MSL can have three lanes of 32 bits.
        Rgb32Float = 6, "rgb32float";
        Rgb32Uint = 7, "rgb32uint";
        Rgb32Sint = 8, "rgb32sint";
        Rgba16Float = 10, "rgba16float";
        Rgba16Unorm = 11, "rgba16unorm";
        Rgba16Uint = 12, "rgba16uint";
        Rgba16Snorm = 13, "rgba16snorm";
        Rgba16Sint = 14, "rgba16sint";
        Rg32Float = 16, "rg32float";
        Rg32Uint = 17, "rg32uint";
        Rg32Sint = 18, "rg32sint";
        Rgb10A2Unorm = 24, "rgb10a2unorm";
        Rgb10A2Uint = 25, "rgb10a2uint";
        Rg11B10Float = 26, "rg11b10ufloat";
        Rgba8Unorm = 28, "rgba8unorm";
        Rgba8Uint = 30, "rgba8uint";
        Rgba8Snorm = 31, "rgba8snorm";
        Rgba8Sint = 32, "rgba8sint";
        Rg16Float = 34, "rg16float";
        Rg16Unorm = 35, "rg16unorm";
        Rg16Uint = 36, "rg16uint";
        Rg16Snorm = 37, "rg16snorm";
        Rg16Sint = 38, "rg16sint";
        R32Float = 41, "r32float";
        R32Uint = 42, "r32uint";
        R32Sint = 43, "r32sint";
        Rg8Unorm = 49, "rg8unorm";
        Rg8Uint = 50, "rg8uint";
        Rg8Snorm = 51, "rg8snorm";
        Rg8Sint = 52, "rg8sint";
        R16Float = 54, "r16float";
        R16Unorm = 56, "r16unorm";
        R16Uint = 57, "r16uint";
        R16Snorm = 58, "r16snorm";
        R16Sint = 59, "r16sint";
        R8Unorm = 61, "r8unorm";
        R8Uint = 62, "r8uint";
        R8Snorm = 63, "r8snorm";
        R8Sint = 64, "r8sint";
    }
}

impl TexelFormat {
    /// The 32-bit type that its texels read as.
    pub fn component(self) -> ComponentType {
        match self.name() {
            name if name.ends_with("uint") => ComponentType::Uint32,
            name if name.ends_with("sint") => ComponentType::Sint32,
            _ => ComponentType::Float32,
        }
    }

    /// The lanes of a texel.
    pub fn lanes(self) -> usize {
        // The channels come before the type, which starts with one of these letters.
        let channels = self.name().split(['u', 's', 'f']).next().unwrap_or_default();
        channels.matches(['r', 'g', 'b', 'a']).count()
    }

    /// The format with one 32-bit lane of this type, which every device can load and use
    /// atomically.
    pub fn single(component: ComponentType) -> Self {
        match component {
            _ if component.is_float() => Self::R32Float,
            _ if component.is_signed_integer() => Self::R32Sint,
            _ => Self::R32Uint,
        }
    }
}

#[test]
fn a_format_has_a_lane_for_each_channel() {
    use TexelFormat::*;
    let formats = [R8Snorm, R32Float, Rg16Unorm, Rgb32Sint, Rg11B10Float, Rgb10A2Uint, Rgba8Unorm];
    assert_eq!(formats.map(TexelFormat::lanes), [1, 1, 2, 3, 3, 4, 4]);
}
