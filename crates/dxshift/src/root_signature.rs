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

pub use crate::listing::of_root_signature as listing;
use crate::{Format, Result, input};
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
    // A bare part starts with its version.
    if let [1..=3, 0, 0, 0, ..] = input {
        return RootSignature::from_bytes(input, 0);
    }
    if Format::of_mark(input).is_none()
        && let text = input::text(input)?
        && RootSignature::starts(&text)
    {
        return RootSignature::compile(&text, version);
    }
    let bytecode = crate::bytecode(input, None)?;
    input::root_signature_of(&Container::parse(&bytecode)?)?
        .ok_or_else(|| error!(UnknownFormat, "the container has no root signature"))
}

/// A signed container that holds only this, as `ID3D12Device::CreateRootSignature` takes it.
pub fn to_container(signature: &RootSignature) -> Vec<u8> {
    dxshift_container::assemble(&[(Tag(*b"RTS0"), &signature.to_bytes())])
}
