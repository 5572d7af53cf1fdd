//! How Microsoft's two compilers give the members of a signature their registers.
//!
//! Stages link by register and lane, and HLSL cannot name either. So the HLSL compiler packs with
//! this code, and the HLSL writer asks the same code where a declaration would land.

mod dxc;
mod fxc;
mod occupancy;
mod spare;

pub use dxc::DxcPacker;
pub use fxc::{FxcPacker, Part};
pub use occupancy::Occupancy;
pub use spare::spare_register;

/// Where an element starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The register.
    pub register: usize,
    /// The first lane.
    pub lane: usize,
}
