//! DXIL, the bytecode of Shader Model 6: LLVM 3.7 bitcode whose calls to `dx.op` functions are the
//! shader's operations.
//!
//! A [`Program`] is the content of a `DXIL`, `ILDB` or `STAT` part. Decoding it fills a
//! [`Module`](model::Module), which is plain data.
//!
//! | from | to | module |
//! | --- | --- | --- |
//! | bitcode | [`model`] | `decode` |
//! | [`model`] | the IR | `lift`, with `entry` and `resources` for the interface |
//! | [`model`] | text | `listing` |
//! | the IR | [`model`] and the other parts of a container | `emit` |
//! | [`model`] | bitcode | `encode` |
//!
//! [`bitcode`] has LLVM's numbers; [`opcode`] and `numbers` have DXIL's.
//!
//! The invariant: the decoder checks every id and span, so the layers above index a module's tables
//! freely. It does not check the types of operands, so they take none on trust.

pub mod bitcode;
mod decode;
mod emit;
mod encode;
mod entry;
pub mod layouts;
mod lift;
mod listing;
mod metadata;
pub mod model;
mod numbers;
pub mod opcode;
mod program;
mod rays;
mod resources;

pub use decode::Decoder;
pub use emit::{Job, LOWERING, Writer};
pub use encode::Encoder;
pub use lift::Lifter;
pub use listing::{listing, listing_with_starts};
pub use program::Program;
