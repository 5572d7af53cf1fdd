//! The constant buffers that a module does not bind itself: the immediates, and the special
//! constants, which hold what Direct3D does not tell a shader.

use super::calc::calc;
use super::{Lift, Spaces, types};
use dxshift_interface::{
    Parameter, Register, RegisterClass, Result, SuppliedIn, SystemValue, bail,
};
use dxshift_ir::Value;
use naga::{AddressSpace, GlobalVariable, TypeInner};

/// Direct3D 11's constant buffers.
const SLOTS: u32 = 14;

/// Where such a buffer goes unless the caller says.
struct Home {
    /// Its register in the spare space.
    index: u32,
    /// Its register in space 0, if that is free.
    slot: u32,
    /// The flag that chooses another.
    flag: &'static str,
}

const IMMEDIATES: Home = Home { index: 0, slot: 12, flag: "--immediates" };
const SPECIAL_CONSTANTS: Home = Home { index: 1, slot: 13, flag: "--special-constants" };

impl Lift<'_> {
    pub(super) fn immediates_register(&self) -> Result<Register> {
        let options = self.job.options;
        match options.immediates {
            Some(chosen) => Ok(chosen),
            None => self.spare_register(&IMMEDIATES, options.special_constants),
        }
    }

    fn special_constants_register(&self) -> Result<Register> {
        if let Some(chosen) = self.job.options.special_constants {
            return Ok(chosen);
        }
        let mut globals = self.job.source.module.global_variables.iter();
        let has_immediates = globals.any(|(_, global)| global.space == AddressSpace::Immediate);
        let immediates = if has_immediates { self.immediates_register().ok() } else { None };
        self.spare_register(&SPECIAL_CONSTANTS, immediates)
    }

    /// Whether a global is a uniform buffer that takes this register of space 0.
    fn takes_slot(&self, global: &GlobalVariable, slot: u32) -> bool {
        let (AddressSpace::Uniform, Some(own)) = (global.space, global.binding) else {
            return false;
        };
        let module = self.job.source.module;
        let mapped = self.job.options.binding_map.get(&(own.group, own.binding));
        let (space, first) = mapped.map_or((own.group, own.binding), |it| (it.space, it.register));
        let count = match module.types[global.ty].inner {
            TypeInner::BindingArray { size, .. } => {
                mapped.and_then(|it| it.array_size).or(types::length(module, size))
            }
            _ => Some(1),
        };
        space == 0 && slot >= first && count.is_none_or(|count| slot - first < count)
    }

    /// It looks at the whole module, so that all entry points agree. `other` is the register of the
    /// other such buffer.
    fn spare_register(&self, home: &Home, other: Option<Register>) -> Result<Register> {
        let class = RegisterClass::ConstantBuffer;
        let spare = Register { class, space: self.spare_space(), index: home.index };
        let stays_in_space_0 = match self.job.spaces {
            Spaces::Free => false,
            Spaces::Avoided => spare.space == 1,
            Spaces::Lacking => spare.space != 0,
        };
        if !stays_in_space_0 {
            return Ok(spare);
        }
        let globals = &self.job.source.module.global_variables;
        let is_free = |register: &Register| {
            other != Some(*register)
                && self.job.options.dynamic_offsets.values().all(|offsets| offsets != register)
                && !globals.iter().any(|(_, global)| self.takes_slot(global, register.index))
        };
        let slots = (0..=home.slot).rev().chain(home.slot + 1..SLOTS);
        match slots.map(|slot| Register::new(class, slot)).find(is_free) {
            Some(free) => Ok(free),
            None if self.job.spaces == Spaces::Avoided => Ok(spare),
            None => bail!(
                Options,
                "the shader needs one more constant buffer, and all {SLOTS} registers are taken; \
                 choose one that this entry point does not use with {}",
                home.flag
            ),
        }
    }

    /// A value that the target does not tell. Unless the caller has a source for it, it is in the
    /// special constants.
    pub(super) fn special_constant(
        &mut self,
        parameter: Parameter,
        first_word: u32,
    ) -> Result<Value> {
        if self.b.has_source(parameter) {
            return Ok(self.b.parameter(parameter));
        }
        let register = self.special_constants_register()?;
        self.b.note_supplied(parameter, SuppliedIn::Buffer { register, offset: 4 * first_word });
        let lanes = parameter.default_bits().len();
        Ok(self.supplied("special_constants", register, first_word, lanes))
    }

    /// `value`, which counts from the start of a draw, plus that start.
    pub(super) fn plus_draw_base(&mut self, value: Value, base: SystemValue) -> Result<Value> {
        let (parameter, word) = match base {
            SystemValue::StartVertex => (Parameter::FirstVertex, 0),
            _ => (Parameter::FirstInstance, 1),
        };
        let base = if self.job.has_draw_bases && self.job.options.special_constants.is_none() {
            self.b.system_value(base)
        } else {
            self.special_constant(parameter, word)?
        };
        Ok(calc!(self.b, (IAdd value base)))
    }
}
