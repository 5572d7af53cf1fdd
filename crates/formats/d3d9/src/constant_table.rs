//! The `CTAB` comment, which names the constants and samplers. No shader needs it to run.

use crate::Program;
use crate::declarations::{BUFFER_ROWS, Bank};
use dxshift_container::Reader;
use dxshift_interface::{
    BaseType, DataType, Layout, Member, Name, RegisterClass, Resource, Result, TypeClass,
    coded_enum, ensure, error, format_name, limits,
};

coded_enum! {
    /// The registers that a constant is in.
    #[derive(PartialOrd, Ord)]
    pub enum RegisterSet {
        Boolean = 0, "b";
        Integer = 1, "i";
        Float = 2, "c";
        Sampler = 3, "s";
    }
}

/// A constant table.
#[derive(Clone, Copy, Debug)]
pub struct ConstantTable<'a> {
    data: Reader<'a>,
}

/// One variable in one set of registers.
#[derive(Clone, Debug)]
pub struct Constant {
    /// The name in the source.
    pub name: Name,
    /// The registers that it is in.
    pub set: RegisterSet,
    /// The first register.
    pub first: u32,
    /// The number of registers. Unused ones at the end are left off.
    pub count: u32,
    type_offset: u32,
    default_offset: u32,
}

impl<'a> ConstantTable<'a> {
    /// The table of a program that was decoded from `code`.
    pub fn find(code: Reader<'a>, program: &Program) -> Option<Self> {
        program.comment(code, b"CTAB").map(Self::new)
    }

    /// The table that `data` holds, after its tag.
    pub fn new(data: Reader<'a>) -> Self {
        Self { data }
    }

    /// The compiler that made the shader.
    pub fn creator(&self) -> Result<Name> {
        self.data.name_at(self.data.at(4).word()?)
    }

    /// The constants, in the table's order.
    pub fn constants(&self) -> Result<impl Iterator<Item = Result<Constant>>> {
        let [count, offset] = self.data.at(12).words()?;
        Ok(self.data.at(offset).records(count, 20)?.map(|mut record| {
            let place = record.offset();
            let [name, registers, count, type_offset, default_offset] = record.words()?;
            let set = RegisterSet::from_code(registers & 0xffff).ok_or_else(|| {
                error!(Invalid, "the register set {} is unknown", registers & 0xffff).at(place)
            })?;
            let (first, count) = (registers >> 16, count & 0xffff);
            Ok(Constant {
                name: self.data.name_at(name)?,
                set,
                first,
                count,
                type_offset,
                default_offset,
            })
        }))
    }

    /// Each constant with its type.
    pub fn typed_constants(&self) -> Result<Vec<(Constant, DataType)>> {
        let mut budget = limits::LAYOUT_MEMBERS;
        let typed = |constant: Result<Constant>| {
            let constant = constant?;
            let (ty, _) = self.data_type(constant.set, constant.type_offset, 0, &mut budget)?;
            Ok((constant, ty))
        };
        self.constants()?.map(typed).collect()
    }

    /// A type, and the registers that it takes.
    fn data_type(
        &self,
        set: RegisterSet,
        offset: u32,
        depth: usize,
        budget: &mut usize,
    ) -> Result<(DataType, u32)> {
        let mut record = self.data.at(offset);
        let place = record.offset();
        let [kind, shape, counts, members] = record.words()?;
        let read = |budget: &mut usize| {
            ensure!(
                depth < limits::LAYOUT_NESTING && *budget > 0,
                Limit,
                "the types of the constants are too large"
            );
            *budget -= 1;
            let known = TypeClass::from_code(kind & 0xffff).zip(BaseType::from_code(kind >> 16));
            known.ok_or_else(|| error!(Invalid, "the type {kind:#x} is unknown"))
        };
        let (class, base) = read(budget).map_err(|error| error.at(place))?;
        let (rows, columns, length) = (shape & 0xffff, shape >> 16, counts & 0xffff);
        let mut ty = DataType::default()
            .with_class(class)
            .with_base(base)
            .with_rows(rows)
            .with_columns(columns);
        ty.elements = if length > 1 { length } else { 0 };
        let mut registers = match class {
            TypeClass::Struct => 0,
            _ if set == RegisterSet::Boolean => rows * columns,
            TypeClass::ColumnMajorMatrix => columns,
            _ => rows,
        };
        for mut record in self.data.at(members).records(counts >> 16, 8)? {
            let [name, offset] = record.words()?;
            let (member, taken) = self.data_type(set, offset, depth + 1, budget)?;
            let (name, offset) = (self.data.name_at(name)?, registers.saturating_mul(16));
            ty.members.push(
                Member::default()
                    .with_name(name)
                    .with_offset(offset)
                    .with_ty(member)
                    .with_used(true),
            );
            registers = registers.saturating_add(taken);
        }
        Ok((ty, registers.saturating_mul(length.max(1))))
    }

    /// The initial value, with four words for each register.
    fn default_of(&self, constant: &Constant) -> Result<Option<Vec<u32>>> {
        let mut data = self.data.at(constant.default_offset);
        Ok(match constant.set {
            _ if constant.default_offset == 0 => None,
            RegisterSet::Boolean => {
                Some(data.word_list(constant.count)?.flat_map(|word| [word, 0, 0, 0]).collect())
            }
            _ => Some(data.word_list(4 * constant.count)?.collect()),
        })
    }

    /// Gives the textures and samplers their names.
    pub fn name_samplers(&self, resources: &mut [Resource]) -> Result<()> {
        for constant in self.constants()? {
            let Constant { name, set: RegisterSet::Sampler, first, count, .. } = constant? else {
                continue;
            };
            for resource in resources.iter_mut() {
                let step = resource.register.index.wrapping_sub(first);
                let suffix = match resource.register.class {
                    RegisterClass::ShaderResource if step < count => "_texture",
                    RegisterClass::Sampler if step < count => "",
                    _ => continue,
                };
                resource.name = if count > 1 {
                    format_name!("{name}{step}{suffix}")
                } else {
                    format_name!("{name}{suffix}")
                };
            }
        }
        Ok(())
    }

    /// Gives each sampler its variable as the one member of a layout, with 16 bytes for each
    /// register.
    pub fn describe_samplers(&self, resources: &mut [Resource]) -> Result<()> {
        for (Constant { name, first, count, .. }, ty) in self
            .typed_constants()?
            .into_iter()
            .filter(|(constant, _)| constant.set == RegisterSet::Sampler)
        {
            let member = Member::default()
                .with_name(name)
                .with_offset(16 * first)
                .with_size(16 * count)
                .with_ty(ty)
                .with_used(true);
            let is_its = |it: &&mut Resource| {
                it.register.class == RegisterClass::Sampler
                    && it.register.index.wrapping_sub(first) < count
            };
            for sampler in resources.iter_mut().filter(is_its) {
                sampler.layout = Some(
                    Layout::default().with_size(member.size).with_members(vec![member.clone()]),
                );
            }
        }
        Ok(())
    }

    /// Gives the constant buffers their layouts. With `as_stored`, each number has the type of its
    /// register.
    pub fn lay_out(&self, resources: &mut [Resource], as_stored: bool) -> Result<()> {
        self.lay_out_at(resources, as_stored, |constant| Some(constant.first))
    }

    /// The same for the constants to which `place` gives a first register.
    pub(crate) fn lay_out_at(
        &self,
        resources: &mut [Resource],
        as_stored: bool,
        place: impl Fn(&Constant) -> Option<u32>,
    ) -> Result<()> {
        fn store_as(ty: &mut DataType, base: BaseType) {
            ty.base = if ty.class == TypeClass::Struct { ty.base } else { base };
            ty.members.iter_mut().for_each(|member| store_as(&mut member.ty, base));
        }
        let mut registers = 0;
        for (mut constant, mut ty) in self.typed_constants()? {
            let Some(first) = place(&constant) else { continue };
            constant.first = first;
            registers += constant.count as usize;
            ensure!(
                registers <= limits::LAYOUT_MEMBERS,
                Limit,
                "the constants take {registers} registers"
            );
            let (bank, base) = match constant.set {
                RegisterSet::Float if constant.first < BUFFER_ROWS => {
                    (Bank::Float, BaseType::Float)
                }
                RegisterSet::Float => (Bank::HighFloat, BaseType::Float),
                RegisterSet::Integer => (Bank::Integer, BaseType::Int),
                RegisterSet::Boolean => (Bank::Boolean, BaseType::Bool),
                RegisterSet::Sampler => continue,
            };
            let Some(buffer) =
                resources.iter_mut().find(|buffer| buffer.register == bank.register())
            else {
                continue;
            };
            if as_stored {
                store_as(&mut ty, base);
            }
            let (offset, size) = (16 * (constant.first % BUFFER_ROWS), 16 * constant.count);
            let default = self.default_of(&constant)?;
            let layout =
                buffer.layout.get_or_insert_with(|| Layout::default().with_size(buffer.size));
            layout.size = layout.size.max(offset + size);
            layout.members.push(
                Member::default()
                    .with_name(constant.name)
                    .with_offset(offset)
                    .with_size(size)
                    .with_ty(ty)
                    .with_used(true)
                    .with_default(default),
            );
        }
        for layout in resources.iter_mut().filter_map(|buffer| buffer.layout.as_mut()) {
            layout.members.sort_by_key(|member| member.offset);
        }
        Ok(())
    }
}
