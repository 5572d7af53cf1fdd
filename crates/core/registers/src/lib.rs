//! What the writers of DXBC and of Direct3D 9 bytecode share.
//!
//! Both targets have registers of four lanes, with swizzles and modifiers on sources and write
//! masks on destinations. A writer goes through these steps:
//!
//! 1. A [`Reshaper`](dxshift_ir::reshape::Reshaper) turns control flow into what the target has,
//!    and flattens branches.
//! 2. The writer walks the IR and makes [`Code`] through a [`Selector`], with as many temporaries
//!    as it likes. A value is a list of [`Term`]s, so swizzles, negations and loads of constants
//!    make no instruction. It makes every lane of every result.
//! 3. [`Optimizer::simplify`] drops the lanes that nothing reads, forms `mad`, folds saturation and
//!    writes to outputs into the instruction before, and merges narrow instructions into wide ones.
//! 4. [`Optimizer::allocate`] removes the copies that it can, and packs the lanes into few
//!    registers.
//! 5. The writer encodes the instructions that are left.
//!
//! The invariant: no pass here knows a target. All that they ask of one is in [`Opcode`], and in
//! the [`Kind`] and [`Traits`] that the writer gives each instruction.

mod allocate;
mod coalesce;
mod code;
mod fuse;
mod index;
mod instruction;
mod liveness;
mod operand;
mod precision;
mod products;
mod prune;
mod recent;
mod select;
mod term;
mod tidy;
mod vectorize;

pub use code::Code;
pub use index::{split_product, split_sum};
pub use instruction::{Instruction, Kind, Opcode, Traits};
pub use operand::{Cell, Content, Destination, Fixed, Source};
pub use products::{as_interpolation, as_signed};
pub use select::{Selector, Words};
pub use term::{Home, Modifier, Term, Vector};

use dxshift_interface::Result;

/// The write mask `.xyzw`.
pub const ALL_LANES: u8 = 0b1111;

/// Improves and allocates code, and keeps its tables between shaders.
#[derive(Default)]
pub struct Optimizer {
    pruner: prune::Pruner,
    definitions: prune::Definitions,
    vectorizer: vectorize::Vectorizer,
    liveness: liveness::Liveness,
    coalescer: coalesce::Coalescer,
    allocator: allocate::Allocator,
}

impl Optimizer {
    /// Makes the code shorter. Merging instructions takes more registers, and free swizzles to pay.
    pub fn simplify<O: Opcode>(&mut self, code: &mut Code<O>, merges: bool) {
        self.pruner.run(code, &mut self.definitions);
        code.settle_precisions();
        fuse::run(code, &mut self.definitions);
        if merges {
            self.vectorizer.run(code, &mut self.definitions);
        }
    }

    /// Replaces the temporaries by registers, and gives the number of those. It stops counting past
    /// `most`.
    pub fn allocate<O: Opcode>(&mut self, code: &mut Code<O>, most: u32) -> Result<u32> {
        self.liveness.run(code)?;
        self.coalescer.run(code, &mut self.liveness.spans);
        let count = self.allocator.run(code, &self.liveness.spans, most);
        if count <= most {
            code.rename(|cell| self.allocator.place(self.coalescer.find(cell)));
            code.precisions.clone_from(&self.allocator.precisions);
            tidy::run(code);
        }
        Ok(count)
    }
}

/// The mask of the lanes that pass a test. It is free of branches on purpose: the outcomes follow
/// no pattern that a processor could predict.
#[inline(always)]
pub fn mask_where(test: impl Fn(usize) -> bool) -> u8 {
    (0..4).fold(0, |mask, lane| mask | u8::from(test(lane)) << lane)
}

/// Resets a table without giving up its memory.
fn refill<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}
