//! The formats of typed buffers and writable textures, which WGSL and MSL must state and Direct3D
//! does not.

use super::Emit;
use super::resources::texel_scalar;
use dxshift_interface::{
    ComponentType, Feature, Register, Resource, Result, TexelFormat, bail, ensure,
};
use dxshift_ir::Usage;
use naga::StorageFormat;

macro_rules! storage_formats {
    ($format:expr, $($same:ident)*) => {
        match $format {
            $(TexelFormat::$same => StorageFormat::$same,)*
            TexelFormat::Rgb10A2Unorm => StorageFormat::Rgb10a2Unorm,
            TexelFormat::Rgb10A2Uint => StorageFormat::Rgb10a2Uint,
            TexelFormat::Rg11B10Float => StorageFormat::Rg11b10Ufloat,
            other => bail!(Options, "no writable texture has the format {other}"),
        }
    };
}

pub(super) fn storage_format(format: TexelFormat) -> Result<StorageFormat> {
    Ok(storage_formats! {
        format,
        Rgba32Float Rgba32Uint Rgba32Sint Rg32Float Rg32Uint Rg32Sint R32Float R32Uint R32Sint
        Rgba16Float Rgba16Unorm Rgba16Uint Rgba16Snorm Rgba16Sint
        Rg16Float Rg16Unorm Rg16Uint Rg16Snorm Rg16Sint R16Float R16Unorm R16Uint R16Snorm R16Sint
        Rgba8Unorm Rgba8Uint Rgba8Snorm Rgba8Sint
        Rg8Unorm Rg8Uint Rg8Snorm Rg8Sint R8Unorm R8Uint R8Snorm R8Sint
    })
}

/// The format that a declaration suggests. It ignores the use, so that a shader that reads agrees
/// with one that writes.
fn declared_format(resource: &Resource, lanes: u8) -> Option<TexelFormat> {
    use TexelFormat::*;
    let is_texture = resource.kind.is_texture();
    let by_lanes = match resource.component {
        ComponentType::Unorm if is_texture => {
            [Some(R8Unorm), Some(Rg8Unorm), None, Some(Rgba8Unorm)]
        }
        ComponentType::Snorm if is_texture => {
            [Some(R8Snorm), Some(Rg8Snorm), None, Some(Rgba8Snorm)]
        }
        ComponentType::Unorm => [None, None, None, Some(Rgba8Unorm)],
        ComponentType::Snorm => [None, None, None, Some(Rgba8Snorm)],
        _ if lanes == 3 && is_texture => return None,
        component if component.is_float() => {
            [R32Float, Rg32Float, Rgb32Float, Rgba32Float].map(Some)
        }
        component if component.is_signed_integer() => {
            [R32Sint, Rg32Sint, Rgb32Sint, Rgba32Sint].map(Some)
        }
        _ => [R32Uint, Rg32Uint, Rgb32Uint, Rgba32Uint].map(Some),
    };
    *by_lanes.get(usize::from(lanes).checked_sub(1)?)?
}

impl Emit<'_> {
    /// What the caller or the source says of one register of a resource.
    pub(super) fn stated_format(
        &self,
        resource: &Resource,
        register: Register,
    ) -> Option<TexelFormat> {
        let formats = &self.job.bindings.formats;
        formats.get(&register).or(formats.get(&resource.register)).copied().or(resource.format)
    }

    pub(super) fn format_of(
        &mut self,
        resource: &Resource,
        register: Register,
        usage: Usage,
    ) -> Result<TexelFormat> {
        let component = resource.component;
        if let Some(format) = self.stated_format(resource, register) {
            let fits = texel_scalar(format.component()) == texel_scalar(component);
            ensure!(
                fits,
                Options,
                "{register} holds {component}, which the format {format} does not"
            );
            return Ok(format);
        }
        // Direct3D has atomics only on one lane; and loads too, unless the shader asks for this
        // feature.
        let loads_any = self.module.interface.features.contains(Feature::TypedUavLoadFormats);
        let is_single = usage.contains(Usage::ATOMIC)
            || usage.contains(Usage::READ) && resource.is_writable() && !loads_any;
        let lanes =
            if resource.declared.lanes == 0 && is_single { 1 } else { resource.declared.lanes };
        let Some(format) = declared_format(resource, lanes) else {
            let dialect = self.job.dialect.name();
            bail!(
                Unsupported,
                "{dialect} needs the format of {register}, which the shader does not tell; \
                 give --texel-format"
            )
        };
        self.note(
            "a typed buffer or writable texture has a default format, which its placement gives",
        );
        Ok(format)
    }
}
