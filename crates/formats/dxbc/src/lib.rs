//! Shader Model 4 and 5 bytecode.
//!
//! [`Program`] is the lossless layer: instructions as the tokens state them. [`listing()`] prints
//! it, and a [`Lifter`] turns it into the IR. The token format is that of Microsoft's
//! `d3d12TokenizedProgramFormat.hpp`; the behaviour is that of the Direct3D 11.3 Functional
//! Specification.

#[cfg(feature = "write")]
pub mod assemble;
mod declarations;
mod decode;
#[cfg(feature = "write")]
pub mod emit;
pub mod encode;
mod instruction;
mod lift;
mod listing;
pub mod names;
mod opcode;
mod operand;
#[cfg(feature = "write")]
mod validate;

pub use instruction::{Instruction, Program};
pub use lift::Lifter;
pub use listing::{listing, listing_with_starts};
pub use opcode::{Kind, Opcode};
pub use operand::{File, Index, Operand, Selection};
#[cfg(feature = "write")]
pub use validate::validate;

use dxshift_container::{Container, Part};

/// The part of a container that holds Shader Model 4 or 5 code.
pub fn code_part<'a>(container: &Container<'a>) -> Option<Part<'a>> {
    container.find(&[b"SHDR", b"SHEX"])
}
