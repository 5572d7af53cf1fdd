//! What reshaping needs to know about each stretch of a function.

use super::Abilities;
use super::numbers::{self, Numbers};
use crate::{Effect, Function, Hint, Inst, Module, Op, Space, TextureOperands};
use std::ops::Range;

/// A block with more exits than this stays one: as `if`s, it would nest too deeply.
const DISSOLVED_EXITS: u32 = 12;

/// Sums from the start of the function.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub cost: u32,
    /// Instructions that may not run unless they are meant to, and jumps that stay jumps until
    /// their target ends.
    pub barriers: u32,
    /// Derivatives of computed values.
    pub gradients: u32,
}

impl Totals {
    fn since(self, start: Self) -> Self {
        Self {
            cost: self.cost - start.cost,
            barriers: self.barriers - start.barriers,
            gradients: self.gradients - start.gradients,
        }
    }
}

#[derive(Default)]
pub(super) struct Survey {
    totals: Vec<Totals>,
    /// For an opener, an `Else` or a `Case`, the place of what ends its arm.
    pub arm_ends: Vec<u32>,
    /// For an opener, the jumps to it.
    jumps: Vec<u32>,
    /// For an opener, the jumps to it that stay jumps.
    kept_jumps: Vec<u32>,
    /// For each value, if the target cannot index.
    pub numbers: Vec<Numbers>,
    /// Whether copying the function would change anything.
    pub has_work: bool,
}

fn cost(inst: &Inst, abilities: &Abilities) -> u32 {
    use Op::*;
    match inst.op {
        Nop | Const | Compose | Bitcast | Mask | FNeg | FAbs | Saturate | Handle | LoadRow
        | LoadVarying => 0,
        Loop => abilities.access_cost,
        Merge | Load | Discard | DerivativeX | DerivativeY => 1,
        op if op.effect() == Effect::Control => 0,
        op if op.effect() == Effect::Pure => 1,
        _ => abilities.access_cost,
    }
}

fn is_barrier(module: &Module, function: &Function, inst: &Inst, abilities: &Abilities) -> bool {
    match inst.op {
        Op::StoreVarying | Op::Store => !abilities.holds_memory,
        Op::Load => {
            !abilities.holds_memory && module.objects[inst.object()].space != Space::Constant
        }
        Op::Discard => false,
        // A descriptor that is not meant to be read may be missing.
        Op::Handle => {
            let index = inst.as_handle().index;
            index.is_some() && !function[index].is_constant()
        }
        // Only a counted loop is sure to end.
        Op::Loop => abilities.has_jumps,
        _ => matches!(inst.effect(), Effect::Mutable | Effect::Convergent | Effect::Write),
    }
}

/// Whether a derivative is of anything but one interpolated input.
fn is_gradient(module: &Module, function: &Function, inst: &Inst) -> bool {
    // Only a sample has these names. Of any other derivative, the first operand counts.
    let TextureOperands { texture: first, coordinate, level, reference, .. } =
        TextureOperands::from_list(function.operands(inst));
    let operand = if inst.op == Op::Sample { coordinate } else { first };
    let source = function.lane(operand, 0).value();
    let is_input = function[source].op == Op::LoadVarying
        && module.varying(function[source].varying()).system_value.is_none();
    let is_one_input = is_input
        && (1..function[operand].ty.lanes()).all(|at| function.lane(operand, at).value() == source);
    !is_one_input || level.is_some() || reference.is_some()
}

impl Survey {
    pub fn run(&mut self, module: &Module, function: &Function, abilities: &Abilities) {
        let count = function.insts().len();
        for table in [&mut self.arm_ends, &mut self.jumps, &mut self.kept_jumps] {
            table.clear();
            table.resize(count, 0);
        }
        for exit in function.insts().iter().filter(|inst| inst.op == Op::Exit) {
            self.jumps[exit.partner().index()] += 1;
        }
        self.numbers.clear();
        if abilities.holds_memory {
            numbers::find(function, &mut self.numbers);
        }
        self.totals.clear();
        self.has_work = abilities.holds_memory;
        let mut totals = Totals::default();
        let mut arms = Vec::new();
        let mut loops = Vec::new();
        for (index, inst) in function.insts().iter().enumerate() {
            self.totals.push(totals);
            totals.cost += cost(inst, abilities);
            if is_barrier(module, function, inst, abilities) {
                totals.barriers += 1;
            }
            if abilities.gradients.concern(inst) && is_gradient(module, function, inst) {
                totals.gradients += 1;
            }
            if inst.op.effect() != Effect::Control {
                continue;
            }
            if matches!(inst.op, Op::Else | Op::Case | Op::End) {
                self.arm_ends[arms.pop().unwrap_or(0)] = index as u32;
            }
            if inst.op.opens() || matches!(inst.op, Op::Else | Op::Case) {
                arms.push(index);
            }
            if inst.op == Op::Loop {
                loops.push(index);
            }
            let has_partner = matches!(inst.op, Op::Exit | Op::Continue | Op::End);
            let partner = if has_partner { inst.partner().index() } else { 0 };
            let kept_target = match inst.op {
                Op::Exit if self.stays(function, partner, abilities) => Some(partner),
                Op::Continue if abilities.has_jumps => Some(partner),
                Op::Return if abilities.has_jumps => Some(0),
                // A flagged return still breaks out of the loops around it.
                Op::Return => loops.first().copied(),
                _ => None,
            };
            if let Some(target) = kept_target {
                self.kept_jumps[target] += 1;
                totals.barriers += 1;
            }
            if inst.op == Op::End {
                loops.pop_if(|last| *last == partner);
                totals.barriers -= self.kept_jumps[partner];
                let start = self.totals[partner];
                let opener = &function.insts()[partner];
                self.has_work |= match opener.op {
                    Op::If if totals.barriers > start.barriers => false,
                    Op::If => abilities.wants_selects(opener.hint(), totals.since(start)),
                    _ => !self.stays(function, partner, abilities),
                };
            }
        }
        self.totals.push(totals);
    }

    /// Whether exits from the construct at `opener` stay jumps.
    pub fn stays(&self, function: &Function, opener: usize, abilities: &Abilities) -> bool {
        let inst = &function.insts()[opener];
        match inst.op {
            Op::Loop => true,
            Op::Switch => abilities.has_jumps && inst.hint() != Hint::Straighten,
            Op::Block => abilities.has_jumps && self.jumps[opener] > DISSOLVED_EXITS,
            _ => false,
        }
    }

    /// The sums over a stretch that holds no half of a construct.
    pub fn within(&self, stretch: Range<usize>) -> Totals {
        self.totals[stretch.end].since(self.totals[stretch.start])
    }
}
