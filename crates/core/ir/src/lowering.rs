//! What a target lacks.

use crate::{Flags, Inst, Op};
use dxshift_interface::Guarantees;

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
    pub(crate) guarantees: Guarantees,
    pub(crate) finds_duplicates: bool,
}

/// The operations whose guards each guarantee makes needless.
const GUARANTEED: [(Guarantees, &[Op]); 6] = [
    (Guarantees::SATURATING_CONVERSIONS, &[Op::FloatToSint, Op::FloatToUint]),
    (Guarantees::MASKED_SHIFTS, &[Op::Shl, Op::UShr, Op::SShr]),
    (Guarantees::DIVISION_BY_ZERO, &[Op::UDiv, Op::URem, Op::SDiv, Op::SRem]),
    (Guarantees::FRACTION_BELOW_ONE, &[Op::Fract]),
    (Guarantees::WIDE_ANGLES, &[Op::Sin, Op::Cos]),
    (Guarantees::HALF_TOWARD_ZERO, &[Op::PackHalf]),
];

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
        Self { lacks, exits, guarantees: Guarantees::empty(), finds_duplicates: false }
    }

    /// The same target, whose only reader is a compiler that merges equal instructions itself.
    #[must_use]
    pub const fn finding_duplicates(self) -> Self {
        Self { finds_duplicates: true, ..self }
    }

    /// Takes the target to run on a driver with these guarantees.
    pub(crate) fn rely_on(&mut self, guarantees: Guarantees) {
        self.guarantees = guarantees;
        for (guarantee, ops) in GUARANTEED {
            if guarantees.contains(guarantee) {
                for &op in ops {
                    self.lacks[op as usize] &= !GUARDED;
                }
            }
        }
    }

    /// Whether the target lacks this instruction.
    #[inline]
    pub fn lacks(&self, inst: &Inst) -> bool {
        let needs = if inst.flags().contains(Flags::GUARDED) { BARE | GUARDED } else { BARE };
        self.lacks[inst.op as usize] & needs != 0
    }
}
