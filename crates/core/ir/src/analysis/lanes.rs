//! Which lanes of each value the effects of a function depend on.

use crate::{Function, Inst, Op, Type};

const ALL_LANES: u8 = 0b1111;

impl Function {
    /// A mask for each value. All that a jump carries counts as needed, so one walk is enough.
    pub fn needed_lanes(&self) -> Vec<u8> {
        self.needed_lanes_without(|_| false)
    }

    /// The same, as if some of its effects were not there.
    pub fn needed_lanes_without(&self, is_left_out: impl Fn(&Inst) -> bool) -> Vec<u8> {
        let mut needed = vec![0; self.insts().len()];
        for (value, inst) in self.iter().rev() {
            let is_root = inst.ty == Type::VOID || inst.effect().is_always_needed();
            let own = if is_root { ALL_LANES } else { needed[value.index()] };
            if own == 0 || is_left_out(inst) {
                continue;
            }
            for (position, &operand) in self.operands(inst).iter().enumerate() {
                let is_alike = self[operand].ty.lanes() == inst.ty.lanes();
                needed[operand.index()] |= match inst.op {
                    Op::Compose if own & 1 << position == 0 => 0,
                    Op::Compose => 1 << inst.composed(position).index(),
                    op if (op.is_lanewise() || op == Op::Bitcast) && is_alike => own,
                    _ => ALL_LANES,
                };
            }
        }
        needed
    }
}
