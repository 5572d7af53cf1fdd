//! Effects: parameters, and techniques whose passes set states and shaders.
//!
//! One [`Effect`] holds every version. It is read from bytes and written to them, each in one way
//! for `fx_2_0` and in another for the later versions, and it can be listed and summed up.
//! [`states`] has the tables that give a state's number its meaning.
//!
//! The invariant: an effect that was read is bounded. Its offsets can name the same data again and
//! again, so reading counts every use against one budget.
//!
//! The layout of `fx_4_0` and later is that of Microsoft's `EffectBinaryFormat.h`; that of `fx_2_0`
//! has no header, and is what FXC writes.

mod codes;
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
