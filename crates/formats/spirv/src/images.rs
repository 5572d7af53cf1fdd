//! Image types.

use crate::sections::Sections;
use dxshift_interface::{ComponentType, ResourceKind, Result, TexelFormat, bail};
use dxshift_ir::{Scalar, Usage};
use spirv::{Capability, Dim, ImageFormat, Op};

/// The values of the operand "Sampled" of `OpTypeImage`.
const FOR_SAMPLING: u32 = 1;
pub(crate) const FOR_STORAGE: u32 = 2;

/// The format, and whether every device has it.
fn image_format(format: TexelFormat) -> Result<(ImageFormat, bool)> {
    use TexelFormat::*;
    Ok(match format {
        Rgba32Float => (ImageFormat::Rgba32f, true),
        Rgba32Uint => (ImageFormat::Rgba32ui, true),
        Rgba32Sint => (ImageFormat::Rgba32i, true),
        Rgba16Float => (ImageFormat::Rgba16f, true),
        Rgba16Unorm => (ImageFormat::Rgba16, false),
        Rgba16Uint => (ImageFormat::Rgba16ui, true),
        Rgba16Snorm => (ImageFormat::Rgba16Snorm, false),
        Rgba16Sint => (ImageFormat::Rgba16i, true),
        Rg32Float => (ImageFormat::Rg32f, false),
        Rg32Uint => (ImageFormat::Rg32ui, false),
        Rg32Sint => (ImageFormat::Rg32i, false),
        Rgb10A2Unorm => (ImageFormat::Rgb10A2, false),
        Rgb10A2Uint => (ImageFormat::Rgb10a2ui, false),
        Rg11B10Float => (ImageFormat::R11fG11fB10f, false),
        Rgba8Unorm => (ImageFormat::Rgba8, true),
        Rgba8Uint => (ImageFormat::Rgba8ui, true),
        Rgba8Snorm => (ImageFormat::Rgba8Snorm, true),
        Rgba8Sint => (ImageFormat::Rgba8i, true),
        Rg16Float => (ImageFormat::Rg16f, false),
        Rg16Unorm => (ImageFormat::Rg16, false),
        Rg16Uint => (ImageFormat::Rg16ui, false),
        Rg16Snorm => (ImageFormat::Rg16Snorm, false),
        Rg16Sint => (ImageFormat::Rg16i, false),
        R32Float => (ImageFormat::R32f, true),
        R32Uint => (ImageFormat::R32ui, true),
        R32Sint => (ImageFormat::R32i, true),
        Rg8Unorm => (ImageFormat::Rg8, false),
        Rg8Uint => (ImageFormat::Rg8ui, false),
        Rg8Snorm => (ImageFormat::Rg8Snorm, false),
        Rg8Sint => (ImageFormat::Rg8i, false),
        R16Float => (ImageFormat::R16f, false),
        R16Unorm => (ImageFormat::R16, false),
        R16Uint => (ImageFormat::R16ui, false),
        R16Snorm => (ImageFormat::R16Snorm, false),
        R16Sint => (ImageFormat::R16i, false),
        R8Unorm => (ImageFormat::R8, false),
        R8Uint => (ImageFormat::R8ui, false),
        R8Snorm => (ImageFormat::R8Snorm, false),
        R8Sint => (ImageFormat::R8i, false),
        _ => bail!(Options, "no storage image has the format {format}"),
    })
}

impl Sections {
    pub fn image_type(
        &mut self,
        kind: ResourceKind,
        component: ComponentType,
        is_storage: bool,
        format: Option<TexelFormat>,
        usage: Usage,
    ) -> Result<u32> {
        use Capability::*;
        let is_wide = is_storage && Scalar::from(component) == Scalar::I64;
        if !kind.has_texels() || Scalar::from(component).bits() != 32 && !is_wide {
            bail!(Unsupported, "a {kind} of {component} cannot be written as SPIR-V");
        }
        let (dim, capability) = match kind {
            ResourceKind::TypedBuffer => {
                (Dim::DimBuffer, if is_storage { ImageBuffer } else { SampledBuffer })
            }
            ResourceKind::Texture1D | ResourceKind::Texture1DArray => {
                (Dim::Dim1D, if is_storage { Image1D } else { Sampled1D })
            }
            ResourceKind::Texture3D => (Dim::Dim3D, Shader),
            ResourceKind::TextureCube => (Dim::DimCube, Shader),
            ResourceKind::TextureCubeArray => (Dim::DimCube, SampledCubeArray),
            _ => (Dim::Dim2D, Shader),
        };
        let (mut format, is_basic) = match format {
            Some(format) => image_format(format)?,
            None => (ImageFormat::Unknown, true),
        };
        if is_wide {
            self.need_extended(Int64ImageEXT, "SPV_EXT_shader_image_int64", None);
            format =
                if component.is_signed_integer() { ImageFormat::R64i } else { ImageFormat::R64ui };
        }
        let is_formatless = is_storage && format == ImageFormat::Unknown;
        let needs = [
            (true, capability),
            (is_storage && kind.is_multisampled(), StorageImageMultisample),
            (is_storage && kind == ResourceKind::Texture2DMsArray, ImageMSArray),
            (!is_basic, StorageImageExtendedFormats),
            (is_formatless && usage.contains(Usage::READ), StorageImageReadWithoutFormat),
            (is_formatless && usage.contains(Usage::WRITE), StorageImageWriteWithoutFormat),
        ];
        for (applies, capability) in needs {
            if applies {
                self.need(capability);
            }
        }

        let texel =
            self.signed_type(Scalar::from(component).times(1), component.is_signed_integer());
        let is_depth = usage.contains(Usage::COMPARE) && !usage.contains(Usage::SAMPLE);
        let rest = [
            dim as u32,
            is_depth.into(),
            kind.is_array().into(),
            kind.is_multisampled().into(),
            if is_storage { FOR_STORAGE } else { FOR_SAMPLING },
            format as u32,
        ];
        let key = [kind as u32, is_depth.into(), is_storage.into(), format as u32];
        Ok(self.intern(Op::TypeImage, texel, &key, |out, id| {
            out.put_global(Op::TypeImage, &[&[id, texel], &rest])
        }))
    }
}
