//! What [`reflect`](crate::reflect) reports.

use crate::{Checksum, Format, Interface, Name, Stage};
use dxshift_container::root_signature::RootSignature;
use serde::{Deserialize, Serialize};

/// What a shader shows outside, and how its file is made up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reflection {
    /// The format of the input.
    pub format: Format,
    /// The state of the checksum, if the input is a container.
    pub checksum: Option<Checksum>,
    /// The parts, if the input is a container.
    pub parts: Vec<PartInfo>,
    /// The compiler that made the shader, unless reflection was stripped.
    pub creator: Option<Name>,
    /// The entry points of a source. The interface is that of the chosen one, or of the first.
    pub entry_points: Vec<EntryPoint>,
    /// The source files that a debug build embeds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SourceFile>,
    /// The root signature that the container holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root_signature: Option<RootSignature>,
    /// The parameters and techniques of an effect, whose shaders are its entry points.
    #[cfg(feature = "effect")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<dxshift_effect::Summary>,
    /// The stage, signatures, resources and features.
    #[serde(flatten)]
    pub interface: Interface,
}

/// One entry point of a source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The name of its function.
    pub name: Name,
    /// Its stage, unless that is one of ray tracing.
    pub stage: Option<Stage>,
}

/// One part of a container.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PartInfo {
    /// Its four-letter name.
    pub name: String,
    /// Where its content starts in the file.
    pub offset: usize,
    /// The bytes of its content.
    pub size: usize,
}

/// A source file that a debug build embeds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceFile {
    /// Its path on the machine that compiled it.
    pub name: Name,
    /// Its content.
    pub text: String,
}
