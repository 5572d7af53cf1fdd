//! The `CTAB` comment, which [`ConstantTable`](crate::ConstantTable) reads.

use super::constants::bank_at;
use super::limits::Limits;
use super::texture::{Sampler, Samplers};
use crate::constant_table::CONSTANT_BYTES;
use crate::declarations::{BUFFER_ROWS, Bank};
use crate::{ROW_BYTES, RegisterSet};
use dxshift_container::describe::{CREATOR, Tables};
use dxshift_interface::{
    BaseType, DataType, Member, Resource, ResourceKind, TypeClass, format_name,
};
use dxshift_ir::Module;
use std::borrow::Cow;

const HEADER_WORDS: usize = 7;
/// `D3DXSHADER_NO_PRESHADER`, in the header's flags.
const NO_PRESHADER: u32 = 0x100;

/// One variable in one set of registers. The member's offset and size are 16 bytes for each
/// register.
pub(crate) struct Entry<'a> {
    pub set: RegisterSet,
    pub first: u32,
    pub member: Cow<'a, Member>,
}

fn pair(low: u32, high: u32) -> u32 {
    (low & 0xffff) | high << 16
}

/// How many numbers one element of a type has.
fn numbers(ty: &DataType) -> u32 {
    if ty.members.is_empty() {
        return ty.rows.saturating_mul(ty.columns);
    }
    let members = ty.members.iter();
    members
        .map(|member| numbers(&member.ty).saturating_mul(member.ty.elements.max(1)))
        .fold(0, u32::saturating_add)
}

/// Writes a `D3DXSHADER_TYPEINFO`, and gives its offset.
fn data_type(tables: &mut Tables, ty: &DataType) -> u32 {
    let members: Vec<u32> = ty
        .members
        .iter()
        .flat_map(|member| [tables.name(&member.name), data_type(tables, &member.ty)])
        .collect();
    let members = if members.is_empty() { 0 } else { tables.words(&members) };
    let base = match ty.base {
        BaseType::Uint | BaseType::Min12Int | BaseType::Min16Int | BaseType::Min16Uint => {
            BaseType::Int
        }
        BaseType::Double | BaseType::Float16 | BaseType::Min10Float | BaseType::Min16Float => {
            BaseType::Float
        }
        base => base,
    };
    let shape = if ty.class == TypeClass::Struct {
        pair(1, numbers(ty))
    } else {
        pair(ty.rows.max(1), ty.columns.max(1))
    };
    tables.words(&[
        pair(ty.class as u32, base as u32),
        shape,
        pair(ty.elements.max(1), ty.members.len() as u32),
        members,
    ])
}

/// The variable of a sampler that has no layout. `used` counts its elements up to the last that is
/// sampled.
fn sampler_variable(sampler: &Resource, texture: &Resource, used: u32) -> Member {
    // An element that is declared apart has its place in its name.
    let element = sampler.name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
    let element = element.and_then(|(name, step)| Some((name, step.parse::<u32>().ok()?)));
    let (name, step) =
        element.filter(|&(_, step)| step <= sampler.register.index).unwrap_or((&sampler.name, 0));
    let mut member = Member::default();
    member.name = if name.is_empty() { format_name!("{}", sampler.register) } else { name.into() };
    member.offset = ROW_BYTES * (sampler.register.index - step);
    member.size = ROW_BYTES * (step + used);
    member.ty.class = TypeClass::Object;
    member.ty.base = match texture.kind {
        ResourceKind::Texture1D => BaseType::Sampler1D,
        ResourceKind::Texture3D => BaseType::Sampler3D,
        ResourceKind::TextureCube => BaseType::SamplerCube,
        _ => BaseType::Sampler2D,
    };
    member.ty.elements = step + sampler.count.unwrap_or(used);
    member
}

/// A sampler has its variable as the one member of its layout, or else is a variable by itself.
fn sampler_entry<'a>(sampler: &'a Resource, texture: &Resource, used: u32) -> Entry<'a> {
    let member = match sampler.layout.as_ref().and_then(|layout| layout.members.first()) {
        Some(stated) => Cow::Borrowed(stated),
        None => Cow::Owned(sampler_variable(sampler, texture, used)),
    };
    Entry { set: RegisterSet::Sampler, first: member.offset / ROW_BYTES, member }
}

pub(super) fn write(module: &Module, limits: &Limits, samplers: &Samplers) -> Vec<u8> {
    let resources = &module.interface.resources;
    let mut entries = Vec::new();
    let banks = [
        (Bank::Boolean, RegisterSet::Boolean, 0),
        (Bank::Integer, RegisterSet::Integer, 0),
        (Bank::Float, RegisterSet::Float, 0),
        (Bank::HighFloat, RegisterSet::Float, BUFFER_ROWS),
    ];
    for (bank, set, first) in banks {
        let layouts = resources
            .iter()
            .filter(|buffer| bank_at(module, buffer.register) == Some(bank))
            .filter_map(|buffer| buffer.layout.as_ref());
        // The table cannot say that a variable starts within a register.
        let members = layouts
            .flat_map(|layout| &layout.members)
            .filter(|member| member.used && member.offset.is_multiple_of(ROW_BYTES));
        entries.extend(members.map(|member| Entry {
            set,
            first: first + member.offset / ROW_BYTES,
            member: Cow::Borrowed(member),
        }));
    }
    // Of the entries for one array the first stays, which must be that of its last element.
    for Sampler { sampler, texture, .. } in samplers.iter().flatten().rev() {
        let used = sampler.element + 1;
        entries.push(sampler_entry(&resources[sampler.place], &resources[texture.place], used));
    }
    encode(entries, limits.version.token(), &limits.profile.to_string())
}

/// A table of these entries, for a program that starts with the token `version`.
pub(crate) fn encode(mut entries: Vec<Entry>, version: u32, target: &str) -> Vec<u8> {
    // D3DX looks names up by halving.
    entries.sort_by(|a, b| a.member.name.cmp(&b.member.name));
    entries.dedup_by(|a, b| a.set == b.set && a.member.name == b.member.name);
    let mut tables = Tables::default();
    tables.reserve(HEADER_WORDS);
    let table = tables.reserve(CONSTANT_BYTES / 4 * entries.len());
    for (Entry { set, first, member }, offset) in
        entries.iter().zip((table..).step_by(CONSTANT_BYTES))
    {
        let name = tables.name(&member.name);
        let ty = data_type(&mut tables, &member.ty);
        let count = member.size.div_ceil(ROW_BYTES);
        let default = member.default.as_ref().map_or(0, |words| {
            // A `b` register has only one word.
            let step = if *set == RegisterSet::Boolean { 4 } else { 1 };
            let padded =
                (0..4 * count as usize).step_by(step).map(|at| words.get(at).copied().unwrap_or(0));
            tables.words(&padded.collect::<Vec<_>>())
        });
        tables.fill(offset, &[name, pair(*set as u32, *first), pair(count, 0), ty, default]);
    }
    let target = tables.name(target);
    let creator = tables.name(CREATOR);
    let count = entries.len() as u32;
    let table = if entries.is_empty() { 0 } else { table };
    tables
        .fill(0, &[4 * HEADER_WORDS as u32, creator, version, count, table, NO_PRESHADER, target]);
    tables.bytes
}
