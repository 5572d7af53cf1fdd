//! What a target lacks.

use crate::{Flags, Inst, Op};

/// How far one jump can go in a target. The builder turns longer jumps into a ladder of short ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exits {
    /// To any enclosing construct.
    Any,
    /// As in SPIR-V: to the innermost loop, or to the innermost switch or block within that.
    ThroughSwitches,
    /// As in C: `Exit` reaches the innermost loop, switch or block, and `Continue` the innermost loop.
    Innermost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lack {
    Nothing,
    Guard,
    Everything,
}

/// The operations that the builder expands into simpler ones for a target.
#[derive(Clone, Debug)]
pub struct Lowering {
    lacks: [Lack; Op::ALL.len()],
    pub(crate) exits: Exits,
}

impl Lowering {
    /// Keeps every operation.
    pub const NONE: Self = Self::new(Exits::Any, &[], &[]);

    /// A target that lacks `operations` altogether, and has only the bare form of `guards`.
    pub const fn new(exits: Exits, operations: &[Op], guards: &[Op]) -> Self {
        const fn mark(lacks: &mut [Lack], mut ops: &[Op], lack: Lack) {
            while let [op, rest @ ..] = ops {
                lacks[*op as usize] = lack;
                ops = rest;
            }
        }
        let mut lacks = [Lack::Nothing; Op::ALL.len()];
        mark(&mut lacks, guards, Lack::Guard);
        mark(&mut lacks, operations, Lack::Everything);
        Self { lacks, exits }
    }

    /// Whether the target lacks this instruction.
    #[inline]
    pub fn lacks(&self, inst: &Inst) -> bool {
        self.lacks[inst.op as usize] as u8 + u8::from(inst.flags.contains(Flags::GUARDED)) >= Lack::Everything as u8
    }
}
