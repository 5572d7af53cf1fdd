//! Effects: parameters, and techniques whose passes set states and shaders.
//!
//! One [`Effect`] holds every version. The layout of `fx_4_0` and later is that of Microsoft's
//! `EffectBinaryFormat.h`; that of `fx_2_0` has no header, and is what FXC writes.

mod listing;
mod model;
mod read;
mod shaders;
pub mod states;
mod summary;
mod types;
mod write;

pub use model::*;
pub use shaders::NamedShader;
pub use summary::{Summary, SummaryItem};
pub use types::*;
