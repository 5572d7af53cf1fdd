//! The instructions that a vertex's position is computed from.

use crate::{Function, Module, Op};
use dxshift_interface::{Side, SystemValue, Varying};

impl Module {
    /// Fills `feeds` with an entry for each instruction of `function`: whether its result may go
    /// into the position that is put out. It is empty if there is no such position.
    ///
    /// One backward sweep finds them. Whatever a loop carries or an array holds counts, since a
    /// later instruction may then feed an earlier one.
    pub fn find_position_code(&self, function: &Function, feeds: &mut Vec<bool>) {
        feeds.clear();
        let is_position = |varying: &Varying| varying.system_value == Some(SystemValue::Position);
        if !self.interface.outputs.iter().any(is_position) {
            return;
        }
        feeds.resize(function.insts().len(), false);
        for (value, inst) in function.iter().rev() {
            let is_needed = feeds[value.index()]
                || match inst.op {
                    Op::StoreVarying => {
                        let id = inst.varying();
                        id.side() == Side::Output && is_position(self.varying(id))
                    }
                    Op::If | Op::Switch | Op::Loop | Op::Continue | Op::Store => true,
                    Op::Exit => {
                        let merges = function.results(function[inst.partner()].partner());
                        for (merge, operand) in merges.zip(function.operands(inst)) {
                            feeds[operand.index()] |= feeds[merge.index()];
                        }
                        false
                    }
                    _ => false,
                };
            if is_needed {
                for operand in function.operands(inst) {
                    feeds[operand.index()] = true;
                }
            }
        }
    }
}
