//! Decides which values get a variable, and which integers are signed.

use crate::pieces::Typed;
use crate::{Language, Printer};
use dxshift_ir::{Combine, Effect, Flags, Inst, Op, Value};

/// Expressions nest no deeper than this.
const DEEPEST: u8 = 6;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Placement {
    /// In a statement of its own.
    #[default]
    Statement,
    /// Within its one user.
    Inline,
    /// Anew at each use, because it is as short as a name.
    Repeated,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    pub placement: Placement,
    pub is_signed: bool,
    /// Whether it is the variable of a `for`.
    pub is_counter: bool,
    /// For a construct: whether a `Continue` leaves it. For a loop: whether one leaves a construct
    /// inside it.
    pub is_crossed: bool,
    /// How deep it would lie in the expression of its first user.
    depth: u8,
    uses: u8,
    /// The number in its variable's name.
    pub number: u32,
    /// The statement in which its first user is written.
    site: Value,
    /// The instruction that opened its arm.
    arm: Value,
    /// The writes and jumps before it.
    epoch: u32,
    /// For an `If`, its `Else`. For a loop, its `Continue` if it has only one. For a `Merge`, the
    /// value that all exits give.
    pub link: Option<Value>,
}

/// A construct around the instruction that is being surveyed.
struct Open {
    opener: Value,
    /// The instruction that opened its current arm.
    arm: Value,
}

/// Whether an operation reads its operands as signed, if it cares.
pub(crate) fn operand_sign(inst: &Inst) -> Option<bool> {
    use Op::*;
    match inst.op {
        SDiv | SRem | SMin | SMax | SShr | SMulHigh | SLt | SGe | SintToFloat | SintResize
        | HighestSignedBit | INeg => Some(true),
        UDiv | URem | UMin | UMax | UShr | UMulHigh | ULt | UGe | UintToFloat | UintResize
        | HighestBit => Some(false),
        CountBits | ReverseBits | LowestBit | UnpackHalf => Some(false),
        WaveReduce | WavePrefix => Some(matches!(inst.combine(), Combine::SMin | Combine::SMax)),
        _ => None,
    }
}

/// Whether the result is as signed as the operands.
fn passes_sign(op: Op) -> bool {
    use Op::*;
    matches!(op, IAdd | ISub | IMul | IMad | And | Or | Xor | Not | Shl | Select | Compose)
}

impl<L: Language> Printer<'_, L> {
    pub(crate) fn typed(&self, value: Value) -> Typed {
        Typed::new(self.function[value].ty, self.plan[value.index()].is_signed)
    }

    pub(crate) fn is_inline(&self, value: Value) -> bool {
        self.plan[value.index()].placement != Placement::Statement
    }

    pub(crate) fn make_plan(&mut self) {
        self.plan.clear();
        self.plan.resize(self.function.insts().len(), Entry::default());
        self.survey_structure();
        self.place_values();
        self.choose_signs();
    }

    fn survey_structure(&mut self) {
        let mut epoch = 0;
        let mut open: Vec<Open> = Vec::new();
        for (value, inst) in self.function.iter() {
            let entry = &mut self.plan[value.index()];
            entry.arm = open.last().map_or(Value::NONE, |construct| construct.arm);
            entry.epoch = epoch;
            if inst.effect().is_always_needed() {
                epoch += 1;
            }
            match inst.op {
                op if op.opens() => open.push(Open { opener: value, arm: value }),
                Op::Else | Op::Case => {
                    if let Some(construct) = open.last_mut() {
                        construct.arm = value;
                        self.plan[construct.opener.index()].link = Some(value);
                    }
                }
                Op::End => {
                    open.pop();
                }
                Op::Continue => self.survey_continue(value, inst.partner(), &open),
                Op::Exit => self.survey_exit(inst),
                _ => {}
            }
        }
    }

    /// Links a value to an instruction. A second, different one leaves the link absent.
    fn link(&mut self, value: Value, to: Value) {
        let link = &mut self.plan[value.index()].link;
        let agrees = link.is_none_or(|known| known == to);
        *link = Some(if agrees { to } else { Value::NONE });
    }

    fn survey_continue(&mut self, jump: Value, target: Value, open: &[Open]) {
        self.link(target, jump);
        for inner in open.iter().rev().take_while(|construct| construct.opener != target) {
            if self.function[inner.opener].op != Op::If {
                self.plan[inner.opener.index()].is_crossed = true;
                self.plan[target.index()].is_crossed = true;
            }
        }
    }

    fn survey_exit(&mut self, exit: &Inst) {
        let function = self.function;
        let end = function[exit.partner()].partner();
        for (merge, &given) in function.results(end).zip(function.operands(exit)) {
            self.link(merge, given);
        }
    }

    /// Whether its text is about as short as the name of a variable.
    fn is_short(&self, inst: &Inst) -> bool {
        let is_fixed = |value: Value| !value.is_some() || self.function[value].is_constant();
        match inst.op {
            Op::Nop | Op::Const | Op::Handle | Op::SpecConstant => true,
            Op::LoadRow => is_fixed(inst.as_load_row().row) || self.has_members(inst),
            Op::LoadBuffer => L::is_split(self, inst),
            Op::LoadVarying => {
                let is_plain = self.abilities.has_plain_system_values
                    || self.module.varying(inst.varying()).system_value.is_none();
                is_plain
                    && is_fixed(inst.as_load_varying().vertex)
                    && inst.effect() == Effect::ReadOnly
            }
            _ => inst.is_constant(),
        }
    }

    /// Whether a value may be written within its one user.
    fn fits_in_user(&self, entry: &Entry, inst: &Inst) -> bool {
        let site = &self.plan[entry.site.index()];
        let can_move = match inst.effect() {
            Effect::Pure | Effect::ReadOnly => {
                !matches!(inst.op, Op::SampleLevel | Op::SampleGradient | Op::Gather)
            }
            // Nothing may be written between the load and its user.
            Effect::Mutable => entry.epoch == site.epoch,
            _ => false,
        };
        // Only a variable can be marked as precise.
        let keeps_precise = !inst.flags().contains(Flags::PRECISE)
            || self.function[entry.site].flags().contains(Flags::PRECISE);
        entry.uses == 1
            && entry.arm == site.arm
            && entry.depth <= DEEPEST
            && can_move
            && keeps_precise
            && !L::is_statement(inst)
    }

    fn placement_of(&self, entry: &Entry, inst: &Inst) -> Placement {
        let is_swizzle = || {
            inst.op == Op::Compose
                && self.function.operands(inst).windows(2).all(|it| it[0] == it[1])
        };
        // A sum without uses was the index of a row, which is written as a member instead.
        if self.is_short(inst) || entry.uses == 0 && inst.op == Op::IAdd {
            Placement::Repeated
        } else if self.fits_in_user(entry, inst) {
            Placement::Inline
        } else if is_swizzle() {
            Placement::Repeated
        } else {
            Placement::Statement
        }
    }

    /// Goes backwards, so that all uses of a value are known. It also notes which values are read
    /// as signed.
    fn place_values(&mut self) {
        let function = self.function;
        for (value, inst) in function.iter().rev() {
            let entry = self.plan[value.index()];
            let placement = self.placement_of(&entry, inst);
            self.plan[value.index()].placement = placement;
            let (site, depth) = match placement {
                Placement::Inline if inst.op == Op::Compose => (entry.site, entry.depth),
                Placement::Inline => (entry.site, entry.depth + 1),
                _ => (value, 1),
            };
            let repeats = placement == Placement::Repeated || L::repeats_operands(self, inst);
            let uses = if repeats { 2 } else { 1 };
            let is_signed = operand_sign(inst).unwrap_or(entry.is_signed && passes_sign(inst.op));
            let operands = if inst.op == Op::LoadRow && self.has_members(inst) {
                &[inst.as_load_row().handle, self.row_index(inst)]
            } else {
                function.operands(inst)
            };
            let mut previous = Value::NONE;
            for &operand in operands {
                // Neighbouring lanes of one value are one swizzle.
                if inst.op == Op::Compose && operand == previous {
                    continue;
                }
                previous = operand;
                let used = &mut self.plan[operand.index()];
                used.uses = used.uses.saturating_add(uses);
                used.site = site;
                used.depth = depth;
                used.is_signed |= is_signed;
            }
        }
    }

    fn choose_signs(&mut self) {
        for (value, inst) in self.function.iter() {
            if inst.ty.scalar().is_integer() {
                self.plan[value.index()].is_signed = self.is_result_signed(value, inst);
            }
        }
    }

    /// The signs of the operands are settled. The value's own entry holds what its users wish.
    fn is_result_signed(&self, value: Value, inst: &Inst) -> bool {
        let function = self.function;
        let is_signed = |value: Value| self.plan[value.index()].is_signed;
        let first_variable_is_signed = |operands: &[Value]| {
            let variable = operands.iter().find(|operand| !function[**operand].is_constant());
            variable.is_some_and(|&operand| is_signed(operand))
        };
        match inst.op {
            Op::Const => false,
            Op::Merge => is_signed(self.alias(value).unwrap_or(value)),
            Op::Param | Op::LoadRow => is_signed(value),
            // The helpers that split, join or cast 64 bits give unsigned integers.
            Op::Bitcast => {
                is_signed(value)
                    && function[inst.as_unary().operand].ty.lanes() == inst.ty.lanes()
                    && inst.ty.scalar().bits() < 64
            }
            Op::FloatToSint => true,
            Op::LoadVarying => self.module.varying(inst.varying()).component.is_signed_integer(),
            Op::Load | Op::Atomic => self.objects[inst.object()].is_signed,
            Op::TextureSize | Op::TextureLevels | Op::TextureSamples | Op::BufferWords => false,
            Op::IncrementCounter | Op::DecrementCounter => false,
            Op::LoadBuffer if let Some(member) = L::member_type(self, inst) => member.is_signed,
            op if op.accesses_resource() => self.resources[function.resource_of(inst)].is_signed,
            Op::Select => {
                let select = inst.as_select();
                first_variable_is_signed(&[select.if_true, select.if_false])
            }
            op if passes_sign(op) => first_variable_is_signed(function.operands(inst)),
            _ => operand_sign(inst).unwrap_or(false),
        }
    }

    /// The `Param` whose variable still holds a loop's `Merge` after the loop.
    pub(crate) fn alias(&self, merge: Value) -> Option<Value> {
        let param =
            self.plan[merge.index()].link.filter(|given| self.function[*given].op == Op::Param)?;
        // The variable of an inner loop has gone out of scope, and that of an outer loop will
        // change.
        let opener = self.plan[param.index()].arm;
        let is_beside = self.plan[opener.index()].arm == self.plan[merge.index()].arm;
        (is_beside && self.function[opener].partner() < merge).then_some(param)
    }
}
