//! Root signatures: the `RTS0` part, and the text of the `[RootSignature]` attribute.
//!
//! The layout is that of `DxilRootSignature.h`; the codes are those of `d3d12.h`.
//!
//! ```
//! use dxshift_container::root_signature::{RootSignature, Version};
//!
//! let text = "CBV(b0), StaticSampler(s1, space = 2)";
//! let signature = RootSignature::compile(text, Some(Version::V1_1))?;
//! let part = signature.to_bytes();
//! let read = RootSignature::from_bytes(&part, 0)?;
//! assert_eq!(read.to_string(), "CBV(b0),\nStaticSampler(s1, space = 2)");
//! # Ok::<(), dxshift_interface::Error>(())
//! ```

mod binary;
mod names;
mod parse;
mod print;
mod rules;

use dxshift_interface::{Register, RegisterClass, Result, coded_enum, ensure};
use serde::{Deserialize, Serialize};

/// A range's count if it has no end, and its offset if it follows the range before it.
pub const UNBOUNDED: u32 = u32::MAX;
const DESCRIPTORS_VOLATILE: u32 = 1;
const DATA_VOLATILE: u32 = 2;
const DATA_STATIC_AT_EXECUTE: u32 = 4;
const DATA_STATIC: u32 = 8;
const DATA_FLAGS: u32 = DATA_VOLATILE | DATA_STATIC_AT_EXECUTE | DATA_STATIC;

coded_enum! {
    /// A version of the format. The versions are a scale: a later one compares as greater.
    #[derive(Default, PartialOrd, Ord)]
    pub enum Version {
        V1_0 = 1, "1.0";
        /// It adds flags to descriptors and ranges.
        #[default]
        V1_1 = 2, "1.1";
        /// It adds flags to static samplers.
        V1_2 = 3, "1.2";
    }
}

impl Version {
    fn has_descriptor_flags(self) -> bool {
        self >= Self::V1_1
    }

    fn has_sampler_flags(self) -> bool {
        self >= Self::V1_2
    }

    /// The version of a profile such as `rootsig_1_1`.
    pub fn of_profile(profile: &str) -> Option<Self> {
        Self::from_name(&profile.to_ascii_lowercase().strip_prefix("rootsig_")?.replace('_', "."))
    }
}

coded_enum! {
    /// The stages that see a parameter.
    #[derive(Default)]
    pub enum Visibility {
        #[default]
        All = 0, "ALL";
        Vertex = 1, "VERTEX";
        Hull = 2, "HULL";
        Domain = 3, "DOMAIN";
        Geometry = 4, "GEOMETRY";
        Pixel = 5, "PIXEL";
        Amplification = 6, "AMPLIFICATION";
        Mesh = 7, "MESH";
    }
}

/// How a Direct3D 12 pipeline's resources are bound. It prints as its text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RootSignature {
    /// The version.
    pub version: Version,
    /// `D3D12_ROOT_SIGNATURE_FLAGS`.
    pub flags: u32,
    /// The root parameters, each with the stages that see it.
    pub parameters: Vec<(Parameter, Visibility)>,
    /// The static samplers.
    pub samplers: Vec<StaticSampler>,
}

/// One root parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parameter {
    /// A table of descriptors.
    Table(Vec<Range>),
    /// Words in the root that make up a constant buffer.
    Constants {
        /// The constant buffer.
        register: Register,
        /// The number of words.
        count: u32,
    },
    /// The address of a buffer.
    Descriptor {
        /// The buffer.
        register: Register,
        /// `D3D12_ROOT_DESCRIPTOR_FLAGS`.
        flags: u32,
    },
}

/// Registers that take their descriptors from a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Range {
    /// The first register.
    pub register: Register,
    /// The number of registers, or [`UNBOUNDED`].
    pub count: u32,
    /// `D3D12_DESCRIPTOR_RANGE_FLAGS`.
    pub flags: u32,
    /// The place in the table, or [`UNBOUNDED`] to follow the range before.
    pub offset: u32,
}

/// A sampler whose state is part of the root signature.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StaticSampler {
    /// The register.
    pub register: Register,
    /// The stages that see it.
    pub visibility: Visibility,
    /// `D3D12_FILTER`.
    pub filter: u32,
    /// `D3D12_TEXTURE_ADDRESS_MODE` for each coordinate.
    pub address: [u32; 3],
    /// What is added to the level of detail.
    pub lod_bias: f32,
    /// From 0 to 16.
    pub max_anisotropy: u32,
    /// `D3D12_COMPARISON_FUNC`.
    pub comparison: u32,
    /// `D3D12_STATIC_BORDER_COLOR`.
    pub border_colour: u32,
    /// The lowest level of detail.
    pub min_lod: f32,
    /// The highest level of detail.
    pub max_lod: f32,
    /// `D3D12_SAMPLER_FLAGS`.
    pub flags: u32,
}

impl StaticSampler {
    /// A sampler with the state that the text has by default.
    pub fn new(register: Register) -> Self {
        Self {
            register,
            visibility: Visibility::All,
            filter: names::ANISOTROPIC,
            address: [names::WRAP; 3],
            lod_bias: 0.0,
            max_anisotropy: 16,
            comparison: names::LESS_EQUAL,
            border_colour: names::OPAQUE_WHITE,
            min_lod: 0.0,
            max_lod: f32::MAX,
            flags: 0,
        }
    }
}

impl RootSignature {
    /// The same bindings in another version. Version 1.0 treats everything as volatile, so going up
    /// says so.
    pub fn converted(mut self, version: Version) -> Result<Self> {
        let keeps_samplers =
            version.has_sampler_flags() || self.samplers.iter().all(|sampler| sampler.flags == 0);
        ensure!(
            keeps_samplers,
            Unsupported,
            "root signature {version} has no flags on static samplers"
        );
        if self.version.has_descriptor_flags() != version.has_descriptor_flags() {
            let allowed = if version.has_descriptor_flags() { u32::MAX } else { 0 };
            for (parameter, _) in &mut self.parameters {
                parameter.make_volatile(allowed);
            }
        }
        self.version = version;
        Ok(self)
    }
}

impl Parameter {
    /// Replaces its flags with those among `allowed` that say that it is volatile.
    fn make_volatile(&mut self, allowed: u32) {
        match self {
            Self::Table(ranges) => {
                for range in ranges {
                    // A sampler has no data.
                    let data = if range.register.class == RegisterClass::Sampler {
                        0
                    } else {
                        DATA_VOLATILE
                    };
                    range.flags = allowed & (DESCRIPTORS_VOLATILE | data);
                }
            }
            Self::Descriptor { flags, .. } => *flags = allowed & DATA_VOLATILE,
            Self::Constants { .. } => {}
        }
    }
}
