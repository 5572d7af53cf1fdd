//! Translates between [`naga`] modules and the IR.

pub mod lift;

pub use naga;
