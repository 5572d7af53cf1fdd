//! Translates between [`naga`] modules and the IR.

pub mod emit;
pub mod lift;

pub use naga;
