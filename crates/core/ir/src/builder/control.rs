//! Constructs, their exits, and the merges where exits meet.

use super::variables::Checkpoint;
use super::{Builder, Variable};
use crate::{Hint, Inst, Lane, Op, Type, Value};
use dxshift_interface::{error, limits};

/// An open loop, block or switch: its depth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(pub(super) usize);

/// An open construct. The function's body is the one at depth 0.
#[derive(Default)]
pub(super) struct Frame {
    state: State,
    /// For each exit, its number and a variable that was changed on the way to it.
    changes: Vec<(u32, Variable, Lane)>,
    /// The variables that a loop carries.
    carried: Vec<Variable>,
    /// Their lanes on entering the loop, and then at each `Continue`.
    carried_lanes: Vec<Lane>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct State {
    /// `None` for the function's body.
    pub kind: Option<Op>,
    /// Absent if the construct is unreachable or its condition is constant.
    opener: Value,
    checkpoint: Checkpoint,
    in_arm: bool,
    /// Whether the `Else` or the default `Case` has been opened.
    has_last_arm: bool,
    was_reachable: bool,
    /// The constant condition of an `If`.
    folded: Option<bool>,
    /// Whether the end of a folded `If` is reached.
    falls_through: bool,
    has_effect: bool,
    exits: u32,
    /// The first `Exit` of a block, if no branch or loop lies around it. Then it is the only one.
    sure_exit: Value,
    continues: u32,
    /// The innermost loop, and the innermost loop, block or switch; this one included.
    pub innermost_loop: Label,
    pub innermost_breakable: Label,
    pub ladder: super::ladder::Rungs,
}

impl State {
    /// Whether it is no construct in the result, as far as it has come.
    fn is_transparent(&self) -> bool {
        self.folded.is_some() || self.kind == Some(Op::Block) && self.exits == 0
    }
}

/// The open constructs. Closed ones stay beyond `depth` for their allocations.
#[derive(Default)]
pub(super) struct Frames {
    frames: Vec<Frame>,
    depth: usize,
    /// Scratch: the variables that the closing construct merges.
    merged: Vec<Variable>,
    table: Vec<Lane>,
}

impl Frames {
    pub fn reset(&mut self) {
        self.depth = 0;
        self.frames.resize_with(self.frames.len().max(1), Frame::default);
        self.frames[0].state = State::default();
    }

    #[inline]
    pub fn top(&mut self) -> &mut State {
        &mut self.frames[self.depth].state
    }

    pub fn at(&mut self, label: Label) -> &mut State {
        &mut self.frames[label.0].state
    }
}

impl Builder {
    /// Marks an instruction as needed, and the constructs around it.
    #[inline]
    pub(super) fn keep(&mut self, value: Value) {
        if self.reachable {
            self.draft.roots.push(value);
            self.frames.top().has_effect = true;
        }
    }

    fn open(&mut self, opener: Inst, folded: Option<bool>) -> Label {
        if self.frames.depth >= limits::NESTING {
            self.refuse(error!(Limit, "control flow nests deeper than {}", limits::NESTING));
        }
        let label = Label(self.frames.depth + 1);
        let outer = *self.frames.top();
        let state = State {
            kind: Some(opener.op),
            opener: if self.reachable && folded.is_none() {
                self.push(opener)
            } else {
                Value::NONE
            },
            was_reachable: self.reachable,
            folded,
            innermost_loop: if opener.op == Op::Loop { label } else { outer.innermost_loop },
            innermost_breakable: if opener.op == Op::If {
                outer.innermost_breakable
            } else {
                label
            },
            ..State::default()
        };
        self.frames.depth = label.0;
        if self.frames.frames.len() == label.0 {
            self.frames.frames.push(Frame::default());
        }
        let frame = &mut self.frames.frames[label.0];
        frame.state = state;
        frame.changes.clear();
        frame.carried.clear();
        frame.carried_lanes.clear();
        label
    }

    fn open_arm(&mut self, is_taken: bool) {
        self.numbering.open_scope();
        let state = self.frames.top();
        state.checkpoint = self.variables.open_arm();
        state.in_arm = true;
        self.reachable = state.was_reachable && is_taken;
    }

    /// Ends the current arm. Falling off it leaves the construct, or starts a loop's next
    /// iteration.
    fn close_arm(&mut self) {
        let label = Label(self.frames.depth);
        let state = *self.frames.top();
        if !state.in_arm {
            return;
        }
        self.frames.top().in_arm = false;
        if state.sure_exit.is_some() {
            return self.dissolve_at_exit(label);
        }
        let is_plain_block = state.kind == Some(Op::Block) && state.exits == 0;
        let is_first_arm = !state.has_last_arm;
        let is_chosen_by_constant = state.folded == Some(is_first_arm);
        // Such an arm is no construct in the result, so what it did belongs to the code around it.
        if is_plain_block || is_chosen_by_constant {
            self.numbering.dissolve_scope();
            self.variables.dissolve_arm(state.checkpoint);
            self.frames.top().falls_through = self.reachable;
            return;
        }
        if state.kind == Some(Op::Loop) {
            self.continue_directly(label);
        } else {
            self.exit_directly(label);
        }
        self.numbering.close_scope();
        self.variables.roll_back(state.checkpoint);
    }

    /// Ends a block that every run leaves by the same exit. The code after it goes on from there,
    /// and so sees the block's values.
    fn dissolve_at_exit(&mut self, label: Label) {
        let state = self.frames.top();
        let State { sure_exit, checkpoint, .. } = *state;
        state.exits = 0;
        state.falls_through = true;
        self.code.insts[sure_exit.index()] = Inst::NOP;
        self.numbering.dissolve_scope();
        // Code that is never reached may have changed variables since the exit.
        self.variables.roll_back(checkpoint);
        for index in 0..self.frames.frames[label.0].changes.len() {
            let (_, variable, lane) = self.frames.frames[label.0].changes[index];
            self.set(variable, lane);
        }
    }

    /// Opens an `If` and its first arm.
    pub fn begin_if(&mut self, condition: Value) {
        let folded = self.code.splat_bits(condition).map(|bits| bits != 0);
        self.open(Inst::new(Op::If, Type::VOID, [condition]), folded);
        self.open_arm(folded != Some(false));
    }

    /// Opens the second arm of the innermost `If`.
    pub fn begin_else(&mut self) {
        self.close_arm();
        let state = self.frames.top();
        state.has_last_arm = true;
        let opener = state.opener;
        let folded = state.folded;
        if opener.is_some() {
            self.push(Inst::new(Op::Else, Type::VOID, []));
        }
        self.open_arm(folded != Some(true));
    }

    /// Opens a block, which costs nothing unless something exits it.
    pub fn begin_block(&mut self) -> Label {
        let label = self.open(Inst::new(Op::Block, Type::VOID, []), None);
        self.open_arm(true);
        label
    }

    /// Opens a loop. Variables that are not `carried` start each iteration as they entered the
    /// loop.
    pub fn begin_loop(&mut self, carried: impl IntoIterator<Item = Variable>) -> Label {
        let label = self.open(Inst::new(Op::Loop, Type::VOID, []), None);
        self.open_arm(true);
        if self.reachable {
            let opener = self.frames.top().opener;
            // Even a loop that computes nothing stays: it may never end.
            self.frames.top().has_effect = true;
            let mut variables = std::mem::take(&mut self.frames.frames[label.0].carried);
            variables.extend(carried);
            // A cut may replace what the loop itself never writes.
            variables.extend(
                self.cut_variables
                    .iter()
                    .filter(|&&variable| self.get(variable) != Lane::UNDEFINED),
            );
            variables.sort_unstable();
            variables.dedup();
            for &variable in &variables {
                let first = self.get(variable);
                self.frames.frames[label.0].carried_lanes.push(first);
                self.define_merge(Op::Param, opener, variable);
            }
            self.frames.frames[label.0].carried = variables;
        }
        label
    }

    /// Opens a switch on a 32-bit integer. A case must follow.
    pub fn begin_switch(&mut self, selector: Value) -> Label {
        self.open(Inst::new(Op::Switch, Type::VOID, [selector]), None)
    }

    /// Opens a case of the innermost switch. No literal may come twice, and only one case is the
    /// default.
    pub fn begin_case(&mut self, literals: &[u32], is_default: bool) {
        self.close_arm();
        self.frames.top().has_last_arm |= is_default;
        if self.frames.top().opener.is_some() {
            let args = self.pool(literals.iter().copied().map(Value));
            self.push(Inst {
                args,
                ..Inst::new(Op::Case, Type::VOID, []).with_imm(is_default.into())
            });
        }
        self.open_arm(true);
    }

    /// Gives the `If`, `Switch` or `Loop` that has just been opened its hint.
    pub fn hint(&mut self, hint: Hint) {
        if let Some(opener) = self.frames.top().opener.some() {
            let inst = &mut self.code.insts[opener.index()];
            *inst = inst.with_flags(hint.flags());
        }
    }

    /// Closes the innermost construct.
    pub fn end(&mut self) {
        // Every `If` has two arms, and every `Switch` a default.
        match *self.frames.top() {
            State { kind: Some(Op::If), has_last_arm: false, .. } => self.begin_else(),
            State { kind: Some(Op::Switch), has_last_arm: false, .. } => self.begin_case(&[], true),
            _ => {}
        }
        self.close_arm();
        let label = Label(self.frames.depth);
        let state = *self.frames.top();
        self.frames.depth -= 1;
        self.frames.top().has_effect |= state.has_effect;
        if !state.opener.is_some() || state.kind == Some(Op::Block) && state.exits == 0 {
            // Without an opener, this overwrites the function's first instruction, a `Nop` anyway.
            self.code.insts[state.opener.index()] = Inst::NOP;
            self.reachable = state.falls_through;
            return self.climb_ladder(state.ladder);
        }
        let end = self.push(Inst::new(Op::End, Type::VOID, []).with_imm(state.opener.0));
        self.code.insts[state.opener.index()].imm = end.0;
        self.draft.has_constructs = true;
        if state.has_effect {
            self.draft.roots.push(state.opener);
        }
        self.reachable = true;
        self.connect_params(label);
        self.merge_exits(label);
        if state.exits == 0 {
            self.unreachable();
        }
        self.climb_ladder(state.ladder);
    }

    /// Leaves the function.
    pub fn ret(&mut self) {
        self.terminate(Inst::new(Op::Return, Type::VOID, []), true);
    }

    /// States that this point is never reached.
    pub fn unreachable(&mut self) {
        self.terminate(Inst::new(Op::Unreachable, Type::VOID, []), true);
    }

    fn terminate(&mut self, inst: Inst, leaves_outer_construct: bool) {
        if self.reachable {
            self.push(inst);
            self.frames.top().has_effect |= leaves_outer_construct;
            self.reachable = false;
        }
    }

    /// A jump in the draft holds its target and the number of its edge.
    fn jump(&mut self, op: Op, label: Label, edge: u32) {
        let mut inst = Inst::new(op, Type::VOID, []).with_imm(self.frames.at(label).opener.0);
        inst.args[0] = Value(edge);
        self.terminate(inst, label.0 < self.frames.depth);
    }

    /// Whether the function can afford `count` more merged values.
    fn afford_merges(&mut self, count: usize) -> bool {
        self.draft.merged_values = self.draft.merged_values.saturating_add(count);
        let affordable = self.draft.merged_values <= limits::MERGED_VALUES;
        if !affordable {
            self.refuse(error!(Limit, "branches carry more than {} values", limits::MERGED_VALUES));
        }
        affordable
    }

    pub(super) fn exit_directly(&mut self, label: Label) {
        let State { kind, checkpoint, exits: edge, .. } = *self.frames.at(label);
        if self.reachable && self.afford_merges(self.variables.log_length_since(checkpoint)) {
            let mut left = self.frames.frames[label.0..=self.frames.depth].iter().rev();
            let is_sure = kind == Some(Op::Block) && left.all(|frame| frame.state.is_transparent());
            let frame = &mut self.frames.frames[label.0];
            if is_sure {
                frame.state.sure_exit = Value(self.code.insts.len() as u32);
            }
            frame.changes.extend(
                self.variables
                    .changed_since(checkpoint)
                    .map(|(variable, lane)| (edge, variable, lane)),
            );
            frame.state.exits += 1;
            self.jump(Op::Exit, label, edge);
        }
    }

    pub(super) fn continue_directly(&mut self, label: Label) {
        if self.reachable && self.afford_merges(self.frames.frames[label.0].carried.len()) {
            let frame = &mut self.frames.frames[label.0];
            frame.carried_lanes.extend(
                frame.carried.iter().map(|variable| self.variables.slots[variable.index()].lane),
            );
            frame.state.continues += 1;
            let edge = frame.state.continues;
            self.jump(Op::Continue, label, edge);
        }
    }

    /// Makes a new `Param` or `Merge` the content of a variable.
    fn define_merge(&mut self, op: Op, opener: Value, variable: Variable) -> Value {
        let merge = self.push(
            Inst::new(op, self.variables.slots[variable.index()].scalar.times(1), [])
                .with_imm(opener.0),
        );
        self.draft.loose.push(merge);
        self.set(variable, Lane::new(merge, 0));
        merge
    }

    /// A merge of the draft holds where its lanes start in `incoming`, and their number.
    fn connect(
        code: &mut [Inst],
        incoming: &mut Vec<Lane>,
        merge: Value,
        lanes: impl ExactSizeIterator<Item = Lane>,
    ) {
        let args = &mut code[merge.index()].args;
        args[0] = Value(incoming.len() as u32);
        args[1] = Value(lanes.len() as u32);
        incoming.extend(lanes);
    }

    fn connect_params(&mut self, label: Label) {
        let frame = &self.frames.frames[label.0];
        for column in 0..frame.carried.len() {
            let param = Value(frame.state.opener.0 + 1 + column as u32);
            let lanes = frame.carried_lanes[column..].iter().step_by(frame.carried.len()).copied();
            Self::connect(&mut self.code.insts, &mut self.draft.incoming, param, lanes);
        }
    }

    /// Gives each variable that the closed construct changed its value from all exits.
    fn merge_exits(&mut self, label: Label) {
        let State { opener, exits, .. } = *self.frames.at(label);
        let mut merged = std::mem::take(&mut self.frames.merged);
        let mut table = std::mem::take(&mut self.frames.table);
        merged.clear();
        table.clear();
        for &(_, variable, _) in &self.frames.frames[label.0].changes {
            let slot = &mut self.variables.slots[variable.index()];
            // Until the places are known, any column but 0 marks a variable as listed.
            if slot.column == 0 {
                slot.column = 1;
                merged.push(variable);
            }
        }
        // In this order the lanes of a vector are neighbours, so settling can join them again.
        merged.sort_unstable();
        let exits = exits as usize;
        if !merged.is_empty() && self.afford_merges(merged.len().saturating_mul(exits)) {
            // The table has a lane for each variable and exit. An exit that did not change a
            // variable hands out what it held before the construct.
            for (column, &variable) in merged.iter().enumerate() {
                self.variables.slots[variable.index()].column = column as u32;
                table.extend(std::iter::repeat_n(self.get(variable), exits));
            }
            for &(edge, variable, lane) in &self.frames.frames[label.0].changes {
                table[self.variables.slots[variable.index()].column as usize * exits
                    + edge as usize] = lane;
            }
            for (&variable, lanes) in merged.iter().zip(table.chunks(exits)) {
                // A value from inside the construct needs a merge even if all exits agree on it.
                let is_visible =
                    lanes[0].value() < opener || self.code[lanes[0].value()].is_constant();
                if is_visible && lanes.iter().all(|&lane| lane == lanes[0]) {
                    self.set(variable, lanes[0]);
                } else {
                    let merge = self.define_merge(Op::Merge, opener, variable);
                    Self::connect(
                        &mut self.code.insts,
                        &mut self.draft.incoming,
                        merge,
                        lanes.iter().copied(),
                    );
                }
            }
        }
        for variable in &merged {
            self.variables.slots[variable.index()].column = 0;
        }
        self.frames.merged = merged;
        self.frames.table = table;
    }
}
