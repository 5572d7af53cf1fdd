//! Outputs and local arrays as variables, for a target that can neither index its temporaries nor
//! write its outputs where it likes.

use super::{Reshaping, Slot};
use crate::{Inst, Lane, Op, Space, Type, Value, VaryingId};
use dxshift_interface::{Result, Side, ensure};

/// The lanes of all of Direct3D 9's temporaries.
const HELD_LANES: usize = 128;

#[derive(Default)]
pub(super) struct Memory {
    outputs: Vec<Slot>,
    /// For each object, its elements if it is local.
    arrays: Vec<Vec<Slot>>,
}

impl Memory {
    /// What this code may change.
    pub fn changed_by(&self, code: &[Inst]) -> Vec<Slot> {
        let mut outputs = vec![false; self.outputs.len()];
        let mut arrays = vec![false; self.arrays.len()];
        for inst in code {
            let is_changed = match inst.op {
                Op::StoreVarying => outputs.get_mut(inst.varying().index()),
                Op::Store => arrays.get_mut(inst.object()),
                _ => None,
            };
            if let Some(is_changed) = is_changed {
                *is_changed = true;
            }
        }
        let outputs = self.outputs.iter().zip(outputs).filter(|it| it.1).map(|it| it.0);
        outputs
            .chain(self.arrays.iter().zip(arrays).filter(|it| it.1).flat_map(|it| it.0))
            .copied()
            .collect()
    }
}

impl Reshaping<'_> {
    pub(super) fn declare_memory(&mut self) -> Result<()> {
        let mut declare = |ty: Type| Slot::declare(self.b, ty);
        let outputs = (0..self.module.interface.outputs.len())
            .map(|index| VaryingId::new(Side::Output, index));
        self.memory.outputs.extend(outputs.map(|id| declare(self.module.varying_type(id))));
        for object in &self.module.objects {
            let length = if object.space == Space::Local { object.length } else { 0 };
            // Elements that are constants or inputs take no temporary, so more than those can fit.
            let fits = length as usize * object.element.lanes() <= 8 * HELD_LANES;
            ensure!(
                fits,
                Unsupported,
                "the array {} has too many elements to be kept in temporaries",
                object.name
            );
            self.memory.arrays.push((0..length).map(|_| declare(object.element)).collect());
        }
        Ok(())
    }

    /// Gives a value, or [`Value::NONE`], if the instruction accesses what is held.
    pub(super) fn access_memory(&mut self, inst: &Inst, operands: &[Value]) -> Option<Value> {
        if inst.op == Op::StoreVarying && inst.varying().side() == Side::Output {
            self.write(
                *self.memory.outputs.get(inst.varying().index())?,
                inst.first_lane(),
                operands[0],
            );
            return Some(Value::NONE);
        }
        if !matches!(inst.op, Op::Load | Op::Store) {
            return None;
        }
        let length =
            self.memory.arrays.get(inst.object()).map(Vec::len).filter(|&length| length > 0)?;
        let index = operands[0];
        let mut loaded = Value::NONE;
        let known = self.b.code().splat_bits(index).map(|index| index as usize);
        for element in known.map_or(0..length, |index| index..length.min(index + 1)) {
            let slot = self.memory.arrays[inst.object()][element];
            let is_chosen = self.b.binary_bits(Op::IEq, index, element as u64);
            if inst.op == Op::Load {
                let value = slot.read(self.b);
                loaded =
                    if loaded.is_some() { self.b.select(is_chosen, value, loaded) } else { value };
            } else {
                let old =
                    self.b.read(slot.first.offset(inst.first_lane()), self.b.type_of(operands[1]));
                let new = self.b.select(is_chosen, operands[1], old);
                self.write(slot, inst.first_lane(), new);
            }
        }
        Some(if inst.op == Op::Load && !loaded.is_some() {
            self.b.splat(inst.ty, 0)
        } else {
            loaded
        })
    }

    pub(super) fn store_outputs(&mut self) {
        for (index, &Slot { first, ty }) in self.memory.outputs.iter().enumerate() {
            if (0..ty.lanes()).any(|lane| self.b.get(first.offset(lane)) != Lane::UNDEFINED) {
                let value = self.b.read(first, ty);
                self.b.store_varying(VaryingId::new(Side::Output, index), 0, value, Value::NONE);
            }
        }
    }
}
