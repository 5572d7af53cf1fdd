//! Runs the IR on the CPU, with the evaluator that constant folding uses.
//!
//! A [`Machine`] steps many invocations together. Each lane of each value is a *plane*: one word
//! for each invocation. Arithmetic fills whole planes, because a value is only read by the
//! invocations that reached it; everything else obeys the mask of the active ones. A thread group
//! is one batch, so its barriers always hold.
//!
//! A [`Program`] gives each value its planes. The machine walks the code in `flow`, and hands each
//! instruction to the file for its kind; `kernels` and `plain_sampling` do the common ones for
//! whole planes at once. `launch` spreads batches over threads.
//!
//! The invariant: a kernel gives the same bits as the general path, so a result never depends on
//! which of them ran. Throughout, `at` is the number of an invocation within its batch.

mod arithmetic;
mod flow;
mod kernels;
mod launch;
mod machine;
mod memory;
mod places;
mod plain_sampling;
mod program;
mod resources;
mod sampling;
mod texture;
mod wave;

pub use launch::{Pixel, bake, bake_with, dispatch, in_parallel};
pub use machine::{Machine, Step};
pub use program::Program;
pub use resources::{Address, Comparison, Resources, Sampler, Storage};

use dxshift_ir::{Exits, Lowering, Op};

/// What a machine leaves to the builder. A module must have been built or rewritten with it.
pub const LOWERING: Lowering = {
    use Op::*;
    Lowering::new(
        Exits::Any,
        &[
            Parameter,
            SamplePosition,
            LoadBuffer,
            StoreBuffer,
            AtomicBuffer,
            WaveMatch,
            WaveMultiPrefix,
        ],
        &[
            TextureSize,
            WaveElect,
            WaveAny,
            WaveAll,
            WaveBallot,
            WaveAllEqual,
            WaveReadFirst,
            WaveReduce,
            WavePrefix,
        ],
    )
};
