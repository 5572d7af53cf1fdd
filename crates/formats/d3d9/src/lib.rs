//! Direct3D 8 and 9 bytecode: Shader Model 1.0 to 3.0.
//!
//! [`Program`] is the lossless layer: instructions as the tokens state them. [`listing()`] prints
//! it, and a [`Lifter`] turns it into the IR. The token format is that of Microsoft's
//! `d3d9types.h`; the behaviour is that of the Direct3D 9 assembly reference.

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

pub use constant_table::{Constant, ConstantTable, RegisterSet};
pub use lift::{Lifter, Neighbour, Target};
pub use listing::{general, listing, listing_with_starts};
pub use opcode::{Comparison, Opcode};
pub use operand::{File, Modifier, Operand};
pub use options::{Dimension, FloatMode, Options, Sampler};
pub use program::{Instruction, Program, Version};
pub use semantic::{Semantic, Usage};
