//! Decides which values get a variable, and which integers are signed.

use crate::pieces::Typed;
use crate::{Language, Printer};
use dxshift_ir::{Combine, Effect, Flags, Inst, Op, Shape, Value};

/// Expressions nest no deeper than this.
const DEPTH: u8 = 6;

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

/// Whether an operation reads its operands as signed, if it cares.
pub(crate) fn operand_sign(inst: &Inst) -> Option<bool> {
    use Op::*;
    match inst.op {
        SDiv | SRem | SMin | SMax | SShr | SMulHigh | SLt | SGe | SintToFloat | SintResize
        | HighestSignedBit | INeg => Some(true),
        UDiv | URem | UMin | UMax | UShr | UMulHigh | ULt | UGe | UintToFloat | UintResize
        | HighestBit => Some(false),
        CountBits | ReverseBits | LowestBit | UnpackHalf => Some(false),
        WaveReduce | WavePrefix => {
            Some(matches!(Combine::from_code(inst.imm), Some(Combine::SMin | Combine::SMax)))
        }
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
        Typed(self.function[value].ty, self.plan[value.index()].is_signed)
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
        let (function, mut epoch) = (self.function, 0);
        let mut open: Vec<(Value, Value)> = Vec::new();
        for (value, inst) in function.iter() {
            let entry = &mut self.plan[value.index()];
            (entry.arm, entry.epoch) = (open.last().map_or(Value::NONE, |(_, arm)| *arm), epoch);
            if inst.effect().is_always_needed() {
                epoch += 1;
            }

            match (inst.op, open.last_mut()) {
                (op, _) if op.opens() => open.push((value, value)),
                (Op::Else | Op::Case, Some((opener, arm))) => {
                    (*arm, self.plan[opener.index()].link) = (value, Some(value))
                }
                (Op::End, _) => drop(open.pop()),
                (Op::Continue, _) => {
                    let link = &mut self.plan[inst.imm as usize].link;
                    *link = Some(if link.is_none() { value } else { Value::NONE });
                    let inner = open
                        .iter()
                        .rev()
                        .map(|(opener, _)| *opener)
                        .take_while(|it| *it != inst.partner());
                    for crossed in inner.filter(|it| function[*it].op != Op::If) {
                        [crossed, inst.partner()]
                            .iter()
                            .for_each(|it| self.plan[it.index()].is_crossed = true);
                    }
                }
                (Op::Exit, _) => {
                    for (merge, &given) in function
                        .results(function[inst.partner()].partner())
                        .zip(function.operands(inst))
                    {
                        let link = &mut self.plan[merge.index()].link;
                        *link = Some(if link.is_none_or(|known| known == given) {
                            given
                        } else {
                            Value::NONE
                        });
                    }
                }
                _ => {}
            }
        }
    }

    fn is_short(&self, inst: &Inst) -> bool {
        let is_fixed = |value: Value| !value.is_some() || self.function[value].is_constant();
        match inst.op {
            Op::Nop | Op::Const | Op::Handle | Op::SpecConstant => true,
            Op::LoadRow => is_fixed(inst.args[1]) || self.has_members(inst),
            Op::LoadBuffer => L::is_split(self, inst),
            Op::LoadVarying => {
                let is_plain = self.module.varying(inst.varying()).system_value.is_none();
                is_fixed(inst.args[0])
                    && (is_plain || !L::IS_GLSL)
                    && inst.effect() == Effect::ReadOnly
            }
            _ => inst.is_constant(),
        }
    }

    /// Goes backwards, so that all uses of a value are known. It also notes which values are read
    /// as signed.
    fn place_values(&mut self) {
        let function = self.function;
        for (value, inst) in function.iter().rev() {
            let mut entry = self.plan[value.index()];
            let site = self.plan[entry.site.index()];
            let is_swizzle = inst.op == Op::Compose
                && inst.args.iter().all(|it| *it == inst.args[0] || !it.is_some());
            let can_move = match inst.effect() {
                Effect::Pure | Effect::ReadOnly => {
                    !matches!(inst.op, Op::SampleLevel | Op::SampleGradient | Op::Gather)
                }
                Effect::Mutable => entry.epoch == site.epoch,
                _ => false,
            };
            let keeps_precise = !inst.flags().contains(Flags::PRECISE)
                || function[entry.site].flags().contains(Flags::PRECISE);
            let fits =
                entry.uses == 1 && entry.arm == site.arm && entry.depth <= DEPTH && keeps_precise;
            entry.placement = match () {
                _ if self.is_short(inst) || entry.uses == 0 && inst.op == Op::IAdd => {
                    Placement::Repeated
                }
                _ if fits && can_move && !L::is_statement(inst) => Placement::Inline,
                _ if is_swizzle => Placement::Repeated,
                _ => Placement::Statement,
            };
            self.plan[value.index()].placement = entry.placement;
            let (site, depth) = match entry.placement {
                Placement::Inline => (entry.site, entry.depth + u8::from(inst.op != Op::Compose)),
                _ => (value, 1),
            };
            // Some forms write an operand once for each lane.
            let repeats = entry.placement == Placement::Repeated
                || matches!(inst.op, Op::LoadBuffer | Op::StoreBuffer)
                    && inst.args[1].is_some()
                    && L::member_type(self, inst).is_none()
                || inst.op == Op::StoreVarying
                    && L::IS_GLSL
                    && self.module.varying(inst.varying()).system_value.is_some()
                || inst.op == Op::LoadVarying && L::IS_GLSL;
            let is_signed = operand_sign(inst).unwrap_or(entry.is_signed && passes_sign(inst.op));
            let mut previous = Value::NONE;
            let member = (inst.op == Op::LoadRow && self.has_members(inst))
                .then(|| [inst.args[0], self.row_index(inst)]);
            for &operand in member.as_ref().map_or(function.operands(inst), |operands| operands) {
                if inst.op != Op::Compose || std::mem::replace(&mut previous, operand) != operand {
                    let used = &mut self.plan[operand.index()];
                    (used.uses, used.site, used.depth) =
                        (used.uses.saturating_add(1 + u8::from(repeats)), site, depth);
                    used.is_signed |= is_signed;
                }
            }
        }
    }

    fn choose_signs(&mut self) {
        let function = self.function;
        for (value, inst) in function.iter().filter(|(_, inst)| inst.ty.scalar().is_integer()) {
            let wished = self.plan[value.index()].is_signed;
            self.plan[value.index()].is_signed = match inst.op {
                Op::Const => false,
                Op::Merge => {
                    self.alias(value).map_or(wished, |param| self.plan[param.index()].is_signed)
                }
                Op::Param | Op::LoadRow => wished,
                Op::Bitcast => {
                    wished
                        && function[inst.args[0]].ty.lanes() == inst.ty.lanes()
                        && inst.ty.scalar().bits() < 64
                }
                Op::FloatToSint => true,
                Op::LoadVarying => {
                    let varying = self.module.varying(inst.varying());
                    varying.component.is_signed_integer()
                }
                Op::Load | Op::Atomic => self.objects[inst.object()].is_signed,
                Op::TextureSize | Op::TextureLevels | Op::TextureSamples | Op::BufferWords => false,
                Op::IncrementCounter | Op::DecrementCounter => false,
                Op::LoadBuffer if let Some(member) = L::member_type(self, inst) => member.1,
                op if op.shape() == Shape::Resource => {
                    self.resources[function[function.operands(inst)[0]].imm as usize].is_signed
                }
                op if passes_sign(op) => {
                    let mut operands =
                        function.operands(inst).iter().skip(usize::from(op == Op::Select));
                    let variable = operands.find(|operand| !function[**operand].is_constant());
                    variable.is_some_and(|operand| self.plan[operand.index()].is_signed)
                }
                _ => operand_sign(inst).unwrap_or(false),
            };
        }
    }

    /// The `Param` whose variable still holds a loop's `Merge` after the loop.
    pub(crate) fn alias(&self, merge: Value) -> Option<Value> {
        let param =
            self.plan[merge.index()].link.filter(|given| self.function[*given].op == Op::Param)?;
        // The variable of an inner loop has gone out of scope, and that of an outer loop will
        // change.
        let (opener, end) =
            (self.plan[param.index()].arm, self.function[self.plan[param.index()].arm].partner());
        (self.plan[opener.index()].arm == self.plan[merge.index()].arm && end < merge)
            .then_some(param)
    }
}
