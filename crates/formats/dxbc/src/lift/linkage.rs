//! Class linkage. What Direct3D 11 takes from its API comes from a constant buffer at `b15`.
//!
//! The buffer has two rows for each interface slot. The first is the instance's `this`: its
//! constant buffer, the row in it, its first texture and its first sampler. The second has in `x`
//! the function table of its class. Every choice among these becomes a switch.

use super::Lift;
use crate::limits::ROW_BYTES;
use crate::names::ReturnType;
use crate::{ALL_LANES, File, Instruction, Operand, token};
use dxshift_interface::{
    Register, RegisterClass, Resource, ResourceKind, Result, bail, ensure, error,
};
use dxshift_ir::{Lane, Op, Scalar, Value};

/// No program can declare this register: Direct3D 11 has 14 slots and reserves one more.
const INSTANCES: Register = Register::new(RegisterClass::ConstantBuffer, 15);
const SLOTS: u32 = 256;
/// The two rows of each slot.
const THIS_ROW: u64 = 0;
const TABLE_ROW: u64 = 1;
const SLOT_BYTES: u32 = 2 * ROW_BYTES;
/// How many words come before the list in the declaration of an interface and of a table.
const INTERFACE_HEAD: usize = 3;
const TABLE_HEAD: usize = 2;

/// The place in [`Lift::chosen`] for a texture or a sampler.
fn choice_of(operand: &Operand) -> Option<usize> {
    [File::Resource, File::Sampler].iter().position(|&file| file == operand.file)
}

impl<'a> Lift<'a> {
    pub(super) fn declare_interface(&mut self, position: usize) -> Result<()> {
        let instruction = &self.program.instructions[position];
        let first = self.program.word(instruction, 0);
        let length = token::INTERFACE_LENGTH.get(self.program.word(instruction, 2));
        ensure!(
            first.saturating_add(length) <= SLOTS,
            Invalid,
            "fp{first} is past the last interface slot"
        );
        self.tables.named.insert((File::Interface, first), position);
        let instances = Resource::new(ResourceKind::ConstantBuffer, INSTANCES)
            .with_name("class_instances".into());
        let place = *self.class_instances.get_or_insert_with(|| self.b.declare_resource(instances));
        let size = &mut self.b.module.interface.resources[place].size;
        *size = (*size).max(SLOT_BYTES * (first + length.max(1)));
        Ok(())
    }

    fn instance_row(&mut self, slot: Value, row: u64) -> Result<Value> {
        let place = self
            .class_instances
            .ok_or_else(|| error!(Invalid, "there is no interface to take an instance from"))?;
        let handle = self.b.handle(place, Value::NONE, false);
        let first = self.b.binary_bits(Op::Shl, slot, 1);
        let row = self.b.binary_bits(Op::IAdd, first, row);
        let lanes = self.load_row(handle, row, Scalar::I32);
        Ok(self.b.cast(&lanes, Scalar::I32))
    }

    pub(super) fn class_instance(&mut self, slot: Value) -> Result<Value> {
        self.instance_row(slot, THIS_ROW)
    }

    /// The words of a function table's or an interface's declaration.
    fn declared_words(&self, file: File, id: u32) -> Result<&'a [u32]> {
        let Some(&position) = self.tables.named.get(&(file, id)) else {
            bail!(Invalid, "{file}{id} is used but not declared")
        };
        Ok(self.program.words(&self.program.instructions[position]))
    }

    pub(super) fn call_interface(
        &mut self,
        instruction: &Instruction,
        interface: &Operand,
    ) -> Result<()> {
        let first = interface.values[0];
        let site = self.program.word(instruction, 0) as usize;
        let mut tables = self
            .declared_words(File::Interface, first)?
            .get(INTERFACE_HEAD..)
            .unwrap_or_default()
            .to_vec();
        tables.sort_unstable();
        tables.dedup();
        // The second index counts from the interface's first slot, which is therefore added.
        let slot = self.index_from(interface, 1, first.wrapping_neg())?;
        let row = self.instance_row(slot, TABLE_ROW)?;
        let chosen = self.b.extract(row, 0);
        self.b.begin_switch(chosen);
        for table in tables {
            let bodies = self
                .declared_words(File::FunctionTable, table)?
                .get(TABLE_HEAD..)
                .unwrap_or_default();
            let Some(&body) = bodies.get(site) else {
                bail!(Invalid, "ft{table} has no function {site}")
            };
            self.b.begin_case(&[table], false);
            self.call(File::FunctionBody, body)?;
        }
        self.b.end();
        Ok(())
    }

    /// The places and registers of the declared resources of one class that pass `fits`.
    fn candidates(
        &mut self,
        operand: &Operand,
        fits: impl Fn(&Resource) -> bool,
    ) -> Result<Vec<(usize, u32)>> {
        ensure!(
            self.class_instances.is_some() && !self.program.has_ranges(),
            Invalid,
            "only class linkage computes a register"
        );
        self.budget.spend(self.b.module.interface.resources.len())?;
        let resources = self.b.module.interface.resources.iter().enumerate();
        let is_candidate = |resource: &Resource| {
            Some(resource.register.class) == operand.file.class() && resource.register != INSTANCES
        };
        Ok(resources
            .filter(|(_, resource)| is_candidate(resource) && fits(resource))
            .map(|(at, resource)| (at, resource.register.index))
            .collect())
    }

    pub(super) fn chosen_constant_row(
        &mut self,
        operand: &Operand,
        row: Value,
    ) -> Result<[Lane; 4]> {
        let chosen = self.index(operand, 0)?;
        let mut lanes = [Lane::UNDEFINED; 4];
        for (place, register) in self.candidates(operand, |_| true)? {
            let handle = self.b.handle(place, Value::NONE, false);
            let is_chosen = self.b.binary_bits(Op::IEq, chosen, register.into());
            let loaded = self.load_row(handle, row, Scalar::Untyped);
            lanes = self.select_row(is_chosen, ALL_LANES, loaded, lanes);
        }
        Ok(lanes)
    }

    pub(super) fn chosen_handle(&mut self, operand: &Operand) -> Result<Value> {
        let Some(place) = choice_of(operand).and_then(|choice| self.chosen[choice]) else {
            bail!(Invalid, "the register of {} cannot be computed here", operand.file);
        };
        Ok(self.b.handle(place, Value::NONE, false))
    }

    /// Lifts an instruction once for each texture or sampler that a computed register may name.
    /// Gives false if there is nothing left to choose.
    pub(super) fn choose_resource(
        &mut self,
        instruction: &'a Instruction,
        operands: &'a [Operand],
    ) -> Result<bool> {
        let mut computed = operands.iter().filter(|operand| operand.is_relative(0));
        let open = computed.find_map(|operand| {
            let choice = choice_of(operand)?;
            self.chosen[choice].is_none().then_some((operand, choice))
        });
        let Some((operand, choice)) = open else { return Ok(false) };
        let kind = instruction.resource_shape().and_then(|(dimension, _)| dimension.kind());
        let component = instruction.return_types().and_then(ReturnType::of_first_lane);
        let fits = |resource: &Resource| {
            let has_type = !resource.kind.has_texels()
                || component.is_none_or(|wanted| wanted.component() == resource.component);
            resource.kind == ResourceKind::Sampler
                || (kind.is_none_or(|kind| kind == resource.kind) && has_type)
        };
        let candidates = self.candidates(operand, fits)?;
        let chosen = self.index(operand, 0)?;
        self.b.begin_switch(chosen);
        for (place, register) in candidates {
            self.b.begin_case(&[register], false);
            self.chosen[choice] = Some(place);
            self.operation(instruction, operands)?;
            self.b.check()?;
        }
        self.chosen[choice] = None;
        self.b.end();
        Ok(true)
    }
}
