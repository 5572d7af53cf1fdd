//! DXIL, the bytecode of Shader Model 6: LLVM 3.7 bitcode whose calls to `dx.op` functions are the
//! shader's operations.
//!
//! A [`Program`] is the content of a `DXIL`, `ILDB` or `STAT` part. Decoding it fills a
//! [`Module`](model::Module), which is plain data.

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
pub mod opcode;
mod program;
mod rays;

pub use decode::Decoder;
pub use emit::{Job, LOWERING, Writer};
pub use encode::Encoder;
pub use lift::Lifter;
pub use listing::{listing, listing_with_starts};
pub use program::Program;
