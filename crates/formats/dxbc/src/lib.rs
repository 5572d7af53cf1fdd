//! Shader Model 4 and 5 bytecode.
//!
//! [`Program`] is the lossless layer: instructions as the tokens state them. [`listing()`] prints
//! it, a [`Lifter`] turns it into the IR, and `validate` holds it to the rules of the runtime. In
//! the other direction, `emit` writes the IR and `assemble` writes a listing, both through
//! [`encode`].
//!
//! The invariant: a program that has decoded has exactly the operands that the table of opcodes
//! gives each instruction, so the later layers index them without a check.
//!
//! The token format is that of Microsoft's `d3d12TokenizedProgramFormat.hpp`; the behaviour is that
//! of the Direct3D 11.3 Functional Specification.

#[cfg(feature = "write")]
pub mod assemble;
mod declarations;
mod decode;
#[cfg(feature = "write")]
pub mod emit;
pub mod encode;
mod instruction;
mod level9;
mod lift;
mod limits;
mod listing;
pub mod names;
mod opcode;
mod operand;
mod token;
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

/// The write mask `.xyzw`.
const ALL_LANES: u8 = 0b1111;

/// The mask of the first `count` lanes.
#[inline]
fn first_lanes(count: usize) -> u8 {
    (1 << count) - 1
}

#[cfg(feature = "write")]
fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The signatures of a stage, in the order of FXC's parts.
#[cfg(feature = "write")]
fn sides_of(stage: dxshift_interface::Stage) -> &'static [dxshift_interface::Side] {
    use dxshift_interface::{Side, Stage};
    match stage {
        Stage::Hull => &[Side::Input, Side::Output, Side::Patch],
        Stage::Domain => &[Side::Input, Side::Patch, Side::Output],
        _ => &[Side::Input, Side::Output],
    }
}

/// The part of a container that holds Shader Model 4 or 5 code.
pub fn code_part<'a>(container: &Container<'a>) -> Option<Part<'a>> {
    container.find(&[b"SHDR", b"SHEX"])
}
