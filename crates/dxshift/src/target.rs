//! What reading has to know about the format that will be written.

use crate::format::Format;
use crate::options::Options;
use dxshift_interface::{Profile, Result, bail};
use dxshift_ir::Lowering;

/// How much of a shader's reflection to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    None,
    Names,
    Layouts,
}

/// Where a translation leads.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub format: Format,
    /// What the format lacks. The builder expands that while the code is first built.
    pub lowering: &'static Lowering,
    /// What the format has a use for.
    #[cfg_attr(
        not(any(feature = "d3d9", feature = "dxbc-in", feature = "dxil")),
        expect(dead_code, reason = "only bytecode has reflection to leave out")
    )]
    pub detail: Detail,
    /// The profile of DXBC or Direct3D 9 output, if the caller has chosen one.
    pub profile: Option<Profile>,
    /// Whether HLSL of the models 1 to 3 comes here directly, and not by way of its bytecode.
    #[cfg_attr(not(feature = "hlsl"), expect(dead_code, reason = "there is no HLSL to compile"))]
    pub takes_early_hlsl: bool,
}

impl Target {
    /// The IR with nothing expanded and with all reflection, for what looks at a shader and writes
    /// none.
    pub const INSPECTION: Self = Self {
        format: Format::Ir,
        lowering: &Lowering::NONE,
        detail: Detail::Layouts,
        profile: None,
        takes_early_hlsl: false,
    };

    pub fn of(format: Format, options: &Options) -> Result<Self> {
        let detail = match format {
            // The declared lanes of a texel choose its format, and come with the names.
            Format::Wgsl | Format::Msl => Detail::Names,
            _ if options.strip_names => Detail::None,
            Format::Spirv | Format::Ir => Detail::Names,
            _ => Detail::Layouts,
        };
        let takes_early_hlsl = matches!(format, Format::D3dbc | Format::Ir);
        Ok(Self {
            format,
            lowering: lowering(format)?,
            detail,
            profile: options.profile,
            takes_early_hlsl,
        })
    }

    /// Whether a driver takes it as it is, so that the driver's guarantees hold for it.
    pub fn takes_guarantees(&self) -> bool {
        matches!(self.format, Format::Spirv | Format::Glsl)
    }

    /// Whether Direct3D 10 or later runs it, so that it has registers and Direct3D's system values.
    pub fn is_direct3d(&self) -> bool {
        matches!(self.format, Format::Dxbc | Format::Dxil | Format::Hlsl)
    }
}

fn lowering(format: Format) -> Result<&'static Lowering> {
    match format {
        #[cfg(feature = "dxil")]
        Format::Dxil => Ok(&dxshift_dxil::LOWERING),
        #[cfg(feature = "dxbc")]
        Format::Dxbc => Ok(&dxshift_dxbc::emit::LOWERING),
        #[cfg(feature = "d3d9")]
        Format::D3dbc => Ok(&dxshift_d3d9::emit::LOWERING),
        #[cfg(feature = "spirv")]
        Format::Spirv => Ok(&dxshift_spirv::LOWERING),
        #[cfg(feature = "naga")]
        Format::Wgsl | Format::Msl => Ok(&dxshift_naga::emit::LOWERING),
        #[cfg(feature = "text")]
        Format::Hlsl => Ok(&dxshift_text::hlsl::LOWERING),
        #[cfg(feature = "text")]
        Format::Glsl => Ok(&dxshift_text::glsl::LOWERING),
        Format::Ir => Ok(&Lowering::NONE),
        Format::Effect => {
            bail!(Options, "only an effect gives an effect; HLSL needs a profile such as fx_2_0")
        }
        _ => bail!(Unsupported, "this build of dxshift does not write {format}"),
    }
}

impl Format {
    /// Whether this build can write it.
    pub fn can_write(self) -> bool {
        if self == Self::Effect { cfg!(feature = "effect") } else { lowering(self).is_ok() }
    }
}
