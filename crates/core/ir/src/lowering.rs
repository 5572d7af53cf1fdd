//! What a target lacks.

use crate::{Flags, Inst, Op};

/// How far one jump can go in a target. The builder turns longer jumps into a ladder of short ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exits {
    /// To any enclosing construct.
    Any,
    /// As in SPIR-V: to the innermost loop, or to the innermost switch or block within that.
    ThroughSwitches,
    /// As in C: `Exit` reaches the innermost loop, switch or block, and `Continue` the innermost
    /// loop.
    Innermost,
}

/// The two forms of an operation, as bits.
const BARE: u8 = 1;
const GUARDED: u8 = 2;

/// The operations that the builder expands into simpler ones for a target.
#[derive(Clone, Debug)]
pub struct Lowering {
    /// For each operation, the forms that the target lacks.
    lacks: [u8; Op::ALL.len()],
    pub(crate) exits: Exits,
}

impl Lowering {
    /// Keeps every operation.
    pub const NONE: Self = Self::new(Exits::Any, &[], &[]);

    /// A target that lacks `operations` altogether, and has only the bare form of `guards`.
    pub const fn new(exits: Exits, operations: &[Op], guards: &[Op]) -> Self {
        const fn mark(lacks: &mut [u8], mut ops: &[Op], forms: u8) {
            while let [op, rest @ ..] = ops {
                lacks[*op as usize] = forms;
                ops = rest;
            }
        }
        let mut lacks = [0; Op::ALL.len()];
        mark(&mut lacks, guards, GUARDED);
        mark(&mut lacks, operations, BARE | GUARDED);
        Self { lacks, exits }
    }

    /// Whether the target lacks this instruction.
    #[inline]
    pub fn lacks(&self, inst: &Inst) -> bool {
        let needs = if inst.flags().contains(Flags::GUARDED) { BARE | GUARDED } else { BARE };
        self.lacks[inst.op as usize] & needs != 0
    }
}
