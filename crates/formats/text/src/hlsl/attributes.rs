//! `[branch]`, `[flatten]`, `[loop]` and `[unroll]`.
//!
//! To the IR they are wishes, but Microsoft's compilers refuse a shader if they cannot obey one. So
//! each is written only where that is certain.

use super::Emit;
use crate::loops::Count;
use dxshift_ir::{Effect, Flags, Hint, Inst, Op, Space, Value};

/// FXC takes long to unroll more rounds, and gives up at some point.
const MOST_UNROLLED_ROUNDS: u32 = 64;

impl<'a> Emit<'a> {
    /// The instructions within a construct.
    fn inside(&self, opener: Value) -> &'a [Inst] {
        &self.function.insts()[opener.index() + 1..self.function[opener].partner().index()]
    }

    pub(super) fn branch_attribute(&self, opener: Value) -> &'static str {
        let inst = &self.function[opener];
        // Early profiles have so little flow control that FXC has to choose.
        if self.is_legacy() {
            return if self.tests_boolean_register(inst) { "[branch] " } else { "" };
        }
        match inst.hint() {
            Hint::Keep => "[branch] ",
            Hint::Straighten if self.can_flatten(opener) => "[flatten] ",
            _ => "",
        }
    }

    /// FXC cannot read one of Direct3D 9's boolean registers unless it keeps the branch.
    fn tests_boolean_register(&self, opener: &Inst) -> bool {
        if opener.op != Op::If {
            return false;
        }
        let test = &self.function[opener.as_conditional().condition];
        if !matches!(test.op, Op::IEq | Op::INe) {
            return false;
        }
        let tested = self.function.lane(test.as_binary().left, 0).value();
        self.function[tested].op == Op::LoadRow
    }

    /// FXC cannot flatten what has an effect outside the invocation. DXC only passes the wish on.
    fn can_flatten(&self, opener: Value) -> bool {
        let stays_private = |inst: &Inst| match inst.op {
            Op::StoreVarying | Op::Discard => true,
            Op::Store => self.module.objects[inst.object()].space == Space::Local,
            _ => inst.effect() != Effect::Write,
        };
        self.language.target.is_for_dxc() || self.inside(opener).iter().all(stays_private)
    }

    pub(super) fn loop_attribute(&self, opener: Value, count: Option<Count>) -> &'static str {
        match self.function[opener].hint() {
            _ if self.is_legacy() => "",
            Hint::Straighten if count.is_some_and(|it| self.can_unroll(opener, it)) => "[unroll] ",
            Hint::Straighten if self.language.target.is_for_dxc() => "",
            // Left alone, FXC tries to unroll every loop.
            _ => "[loop] ",
        }
    }

    /// Unrolling turns what is computed from the counter into literals. A literal index outside its
    /// array is an error, even in code that never runs, and so is a literal divisor of zero.
    fn can_unroll(&self, opener: Value, count: Count) -> bool {
        let is_fixed = |value: Value| !value.is_some() || self.function[value].is_constant();
        let is_harmless = |inst: &Inst| match inst.op {
            Op::Load | Op::Store | Op::Atomic => {
                let index = inst.as_object_access().index;
                let length = self.module.objects[inst.object()].length;
                is_fixed(index)
                    || inst.flags().contains(Flags::INSIDE)
                    || index == count.counter && count.end <= length
            }
            Op::LoadRow => is_fixed(inst.as_load_row().row),
            Op::Handle => is_fixed(inst.as_handle().index),
            Op::LoadVarying => is_fixed(inst.as_load_varying().vertex),
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => is_fixed(inst.as_binary().right),
            // DXC refuses a literal outside the domain of these.
            Op::Asin | Op::Acos | Op::Log2 => false,
            // The rounds of nested loops multiply.
            Op::Loop => false,
            _ => true,
        };
        count.rounds <= MOST_UNROLLED_ROUNDS && self.inside(opener).iter().all(is_harmless)
    }
}
