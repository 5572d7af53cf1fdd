//! The `CTAB` comment, which names the constants and samplers. No shader needs it to run.

use crate::declarations::{BUFFER_ROWS, Bank};
use crate::{Program, ROW_BYTES};
use dxshift_container::Reader;
use dxshift_interface::{
    BaseType, DataType, Layout, Member, Name, RegisterClass, Resource, Result, TypeClass,
    coded_enum, ensure, error, format_name, limits,
};

/// The bytes at which `D3DXSHADER_CONSTANTTABLE` has its creator, and its count and list of
/// constants.
const CREATOR_AT: u32 = 4;
const CONSTANTS_AT: u32 = 12;
/// The sizes of `D3DXSHADER_CONSTANTINFO` and of `D3DXSHADER_STRUCTMEMBERINFO`.
pub(crate) const CONSTANT_BYTES: usize = 20;
const MEMBER_BYTES: usize = 8;
/// Room for the variables of most buffers.
const USUAL_MEMBERS: usize = 8;

/// Most fields of the table have 16 bits.
fn halves(word: u32) -> (u32, u32) {
    (word & 0xffff, word >> 16)
}

/// Gives all numbers of a type the same base.
fn store_as(ty: &mut DataType, base: BaseType) {
    if ty.class != TypeClass::Struct {
        ty.base = base;
    }
    for member in &mut ty.members {
        store_as(&mut member.ty, base);
    }
}

/// A variable that takes `count` registers from `first` on.
fn variable(name: Name, ty: DataType, first: u32, count: u32) -> Member {
    let mut member = Member::default();
    member.name = name;
    member.ty = ty;
    member.offset = first.saturating_mul(ROW_BYTES);
    member.size = ROW_BYTES * count;
    member.used = true;
    member
}

coded_enum! {
    /// The registers that a constant is in, in the order in which a listing sorts them.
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
        self.data.name_at(self.data.at(CREATOR_AT).word()?)
    }

    /// The constants, in the table's order.
    pub fn constants(&self) -> Result<impl Iterator<Item = Result<Constant>>> {
        self.constants_in(|_| true)
    }

    /// The constants in some sets of registers. The names of the others are not read.
    fn constants_in(
        &self,
        is_wanted: impl Fn(RegisterSet) -> bool,
    ) -> Result<impl Iterator<Item = Result<Constant>>> {
        let read = move |mut record: Reader| {
            let place = record.offset();
            let [name, registers, count, type_offset, default_offset] = record.words()?;
            let (code, first) = halves(registers);
            let (count, _) = halves(count);
            let Some(set) = RegisterSet::from_code(code) else {
                return Err(error!(Invalid, "the register set {code} is unknown").at(place));
            };
            if !is_wanted(set) {
                return Ok(None);
            }
            let name = self.data.name_at(name)?;
            Ok(Some(Constant { name, set, first, count, type_offset, default_offset }))
        };
        let [count, offset] = self.data.at(CONSTANTS_AT).words()?;
        let records = self.data.at(offset).records(count, CONSTANT_BYTES)?;
        Ok(records.filter_map(move |record| read(record).transpose()))
    }

    /// The constants of a table that may be missing.
    pub(crate) fn constants_of(table: Option<Self>) -> Result<Vec<Constant>> {
        match table {
            Some(table) => table.constants()?.collect(),
            None => Ok(Vec::new()),
        }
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
        if depth >= limits::LAYOUT_NESTING || *budget == 0 {
            return Err(error!(Limit, "the types of the constants are too large").at(place));
        }
        *budget -= 1;
        let (class, base) = halves(kind);
        let (Some(class), Some(base)) = (TypeClass::from_code(class), BaseType::from_code(base))
        else {
            return Err(error!(Invalid, "the type {kind:#x} is unknown").at(place));
        };
        let (rows, columns) = halves(shape);
        let (length, member_count) = halves(counts);
        let mut ty = DataType::default();
        ty.class = class;
        ty.base = base;
        ty.rows = rows;
        ty.columns = columns;
        ty.elements = if length > 1 { length } else { 0 };
        let mut registers = match class {
            TypeClass::Struct => 0,
            // A `b` register holds one number.
            _ if set == RegisterSet::Boolean => rows * columns,
            TypeClass::ColumnMajorMatrix => columns,
            _ => rows,
        };
        for mut record in self.data.at(members).records(member_count, MEMBER_BYTES)? {
            let [name, offset] = record.words()?;
            let (member, taken) = self.data_type(set, offset, depth + 1, budget)?;
            // A member of a struct states no size.
            ty.members.push(variable(self.data.name_at(name)?, member, registers, 0));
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
        for constant in self.constants_in(|set| set == RegisterSet::Sampler)? {
            let Constant { name, first, count, .. } = constant?;
            for resource in resources.iter_mut() {
                let step = resource.register.index.wrapping_sub(first);
                let suffix = match resource.register.class {
                    RegisterClass::ShaderResource if step < count => "_texture",
                    RegisterClass::Sampler if step < count => "",
                    _ => continue,
                };
                resource.name = if count > 1 { format_name!("{name}{step}") } else { name.clone() };
                resource.name.push_str(suffix);
            }
        }
        Ok(())
    }

    /// Gives each sampler its variable as the one member of a layout, with 16 bytes for each
    /// register.
    pub fn describe_samplers(&self, resources: &mut [Resource]) -> Result<()> {
        for (Constant { name, set, first, count, .. }, ty) in self.typed_constants()? {
            if set != RegisterSet::Sampler {
                continue;
            }
            let member = variable(name, ty, first, count);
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
        let mut registers = 0;
        let mut budget = limits::LAYOUT_MEMBERS;
        for constant in self.constants_in(|set| set != RegisterSet::Sampler)? {
            let mut constant = constant?;
            let (mut ty, _) = self.data_type(constant.set, constant.type_offset, 0, &mut budget)?;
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
            let default = self.default_of(&constant)?;
            let member = variable(constant.name, ty, first % BUFFER_ROWS, constant.count);
            let layout =
                buffer.layout.get_or_insert_with(|| Layout::default().with_size(buffer.size));
            layout.size = layout.size.max(member.offset + member.size);
            if layout.members.is_empty() {
                layout.members.reserve(USUAL_MEMBERS);
            }
            layout.members.push(member.with_default(default));
        }
        for layout in resources.iter_mut().filter_map(|buffer| buffer.layout.as_mut()) {
            layout.members.sort_by_key(|member| member.offset);
        }
        Ok(())
    }
}
