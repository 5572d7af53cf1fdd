//! Direct3D 8 and 9 bytecode: Shader Model 1.0 to 3.0.
//!
//! [`Program`] is the lossless layer: instructions as the tokens state them. [`listing()`] prints
//! it, and a [`Lifter`] turns it into the IR. In the other direction, [`emit`] writes the IR and
//! [`assemble`] writes a listing, both through [`encode`]. [`expression`] has the small programs
//! that an effect runs on the CPU.
//!
//! The invariant: every register's number is held to its file's size when the declarations are
//! read, so lifting indexes its variables without a check.
//!
//! The token format is that of Microsoft's `d3d9types.h`; the behaviour is that of the Direct3D 9
//! assembly reference.

pub mod assemble;
mod constant_table;
mod declarations;
pub mod emit;
pub mod encode;
pub mod expression;
mod lift;
mod listing;
mod opcode;
mod operand;
mod options;
mod program;
mod semantic;
mod token;

pub use constant_table::{Constant, ConstantTable, RegisterSet};
pub use lift::{Lifter, Neighbour, Sums, Target};
pub use listing::{general, listing, listing_with_starts};
pub use opcode::{Comparison, Opcode};
pub use operand::{File, Modifier, Operand};
pub use options::{Dimension, FloatMode, Options, Sampler};
pub use program::{Instruction, Program, Version};
pub use semantic::{Semantic, Usage};

use dxshift_registers::ALL_LANES;

/// The mask of the lanes that hold a colour, and that of alpha.
const COLOUR: u8 = 0b0111;
const ALPHA: u8 = 0b1000;
/// One register is one row of a constant buffer.
const ROW_BYTES: u32 = 16;

/// The mask of the first `count` lanes.
#[inline]
fn first_lanes(count: usize) -> u8 {
    (1 << count) - 1
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
