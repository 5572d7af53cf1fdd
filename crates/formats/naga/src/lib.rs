//! Translates between [`naga`] modules and the IR.
//!
//! - [`lift`] makes IR of one entry point of a module. It also has naga parse and validate WGSL,
//!   SPIR-V and GLSL, after checking what would exhaust naga's stack.
//! - [`emit`] makes a module of the IR, and has naga write that as WGSL or MSL.
//!
//! The invariant: only valid modules cross this crate. `lift` takes none that naga's validator has
//! not accepted, so it indexes the module's arenas freely. `emit` refuses by name what its dialect
//! lacks, so a module that naga rejects afterwards is a fault of ours.

pub mod emit;
pub mod lift;

pub use naga;

/// The message of one of naga's errors, followed by those of its causes.
fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
