//! Root signatures 1.0, 1.1 and 1.2.
//!
//! ```
//! use dxshift::root_signature::{self, RootSignature, Version};
//!
//! let container = root_signature::to_container(&RootSignature::compile("SRV(t3)", Some(Version::V1_0))?);
//! let later = root_signature::read(&container, None)?.converted(Version::V1_1)?;
//! assert_eq!(later.to_string(), "SRV(t3, flags = DATA_VOLATILE)");
//! # Ok::<(), dxshift::Error>(())
//! ```

use crate::Result;
pub use dxshift_container::root_signature::{
    Parameter, Range, RootSignature, StaticSampler, UNBOUNDED, Version, Visibility,
};
use dxshift_container::{Container, Tag};
use dxshift_interface::error;

/// The root signature of a shader, of a container of its own, of a bare `RTS0` part, or of a text.
///
/// `version` is that of a text that does not start with its profile.
///
/// # Errors
/// If there is none, or it is damaged.
pub fn read(input: &[u8], version: Option<Version>) -> Result<RootSignature> {
    if let [1..=3, 0, 0, 0, ..] = input {
        return RootSignature::from_bytes(input, 0);
    }
    if crate::read::mark(input).is_none()
        && let text = crate::saved::text(input)?
        && RootSignature::starts(&text)
    {
        return RootSignature::compile(&text, version);
    }
    let bytecode = crate::bytecode(input, None)?;
    of(&Container::parse(&bytecode)?)?.ok_or_else(|| error!(UnknownFormat, "the container has no root signature"))
}

/// A signed container that holds only this, as `ID3D12Device::CreateRootSignature` takes it.
pub fn to_container(signature: &RootSignature) -> Vec<u8> {
    dxshift_container::assemble(&[(Tag(*b"RTS0"), &signature.to_bytes())])
}

/// The text, after a line with its profile, so that [`assemble`](crate::assemble()) gives the same version.
pub fn listing(signature: &RootSignature) -> String {
    format!("rootsig_{}\n{signature}\n", signature.version.name().replace('.', "_"))
}

pub(crate) fn of(container: &Container) -> Result<Option<RootSignature>> {
    container.find(&[b"RTS0"]).map(|part| RootSignature::from_bytes(part.data, part.offset)).transpose()
}

/// The text of the attribute that gives the same bindings, if `part` is not empty.
#[cfg(feature = "text")]
pub(crate) fn attribute(part: &[u8]) -> Result<Option<String>> {
    let text = || Ok(RootSignature::from_bytes(part, 0)?.normalized().converted(Version::V1_1)?.to_string());
    (!part.is_empty()).then(text).transpose()
}
