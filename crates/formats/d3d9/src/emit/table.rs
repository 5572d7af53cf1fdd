//! The `CTAB` comment, which [`ConstantTable`](crate::ConstantTable) reads.

use super::limits::Limits;
use super::texture::Samplers;
use crate::RegisterSet;
use crate::declarations::{BUFFER_ROWS, Bank};
use dxshift_container::describe::{CREATOR, Tables};
use dxshift_interface::{
    BaseType, DataType, Member, Name, Resource, ResourceKind, TypeClass, format_name,
};
use dxshift_ir::Module;
use std::borrow::Cow;

const HEADER_WORDS: usize = 7;
const NO_PRESHADER: u32 = 0x100;

/// One variable in one set of registers. The member's offset and size are 16 bytes for each
/// register.
pub(crate) struct Entry<'a> {
    pub set: RegisterSet,
    pub first: u32,
    pub member: Cow<'a, Member>,
}

fn pair(low: u32, high: u32) -> u32 {
    low & 0xffff | high << 16
}

fn data_type(tables: &mut Tables, ty: &DataType) -> u32 {
    fn numbers(ty: &DataType) -> u32 {
        let own = if ty.members.is_empty() { ty.rows.saturating_mul(ty.columns) } else { 0 };
        ty.members
            .iter()
            .map(|member| numbers(&member.ty).saturating_mul(member.ty.elements.max(1)))
            .fold(own, u32::saturating_add)
    }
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

/// A sampler has its variable as the one member of its layout, or else is a variable by itself.
fn sampler_entry<'a>(sampler: &'a Resource, texture: &Resource, used: u32) -> Entry<'a> {
    let stated = sampler.layout.as_ref().and_then(|layout| layout.members.first());
    let member = stated.map_or_else(
        || {
            let base = match texture.kind {
                ResourceKind::Texture1D => BaseType::Sampler1D,
                ResourceKind::Texture3D => BaseType::Sampler3D,
                ResourceKind::TextureCube => BaseType::SamplerCube,
                _ => BaseType::Sampler2D,
            };
            // An element that is declared apart has its place in its name.
            let element = sampler.name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
            let element = element.and_then(|(name, step)| Some((name, step.parse::<u32>().ok()?)));
            let (name, step) =
                element.filter(|it| it.1 <= sampler.register.index).unwrap_or((&sampler.name, 0));
            let name: Name =
                if name.is_empty() { format_name!("{}", sampler.register) } else { name.into() };
            let ty = DataType::default()
                .with_class(TypeClass::Object)
                .with_base(base)
                .with_elements(step + sampler.count.unwrap_or(used));
            Cow::Owned(
                Member::default()
                    .with_name(name)
                    .with_offset(16 * (sampler.register.index - step))
                    .with_size(16 * (step + used))
                    .with_ty(ty),
            )
        },
        Cow::Borrowed,
    );
    Entry { set: RegisterSet::Sampler, first: member.offset / 16, member }
}

pub(super) fn write(module: &Module, limits: &Limits, samplers: &Samplers) -> Vec<u8> {
    let (resources, mut entries) = (&module.interface.resources, Vec::new());
    let banks = [
        (Bank::Boolean, RegisterSet::Boolean, 0),
        (Bank::Integer, RegisterSet::Integer, 0),
        (Bank::Float, RegisterSet::Float, 0),
        (Bank::HighFloat, RegisterSet::Float, BUFFER_ROWS),
    ];
    for (bank, set, first) in banks.into_iter().filter(|it| {
        module.properties.has_constant_banks || it.2 == 0 && it.1 == RegisterSet::Float
    }) {
        let layouts = resources
            .iter()
            .filter(|buffer| buffer.register == bank.register())
            .filter_map(|buffer| buffer.layout.as_ref());
        // The table cannot say that a variable starts within a register.
        let members = layouts
            .flat_map(|layout| &layout.members)
            .filter(|member| member.used && member.offset.is_multiple_of(16));
        entries.extend(members.map(|member| Entry {
            set,
            first: first + member.offset / 16,
            member: Cow::Borrowed(member),
        }));
    }
    for it in samplers.iter().flatten().rev() {
        entries.push(sampler_entry(
            &resources[it.sampler.0],
            &resources[it.texture.0],
            it.sampler.1 + 1,
        ));
    }
    let mut version = crate::encode::Encoder::default();
    version.start(limits.version);
    encode(entries, version.words[0], &limits.profile.to_string())
}

/// A table of these entries, for a program that starts with the token `version`.
pub(crate) fn encode(mut entries: Vec<Entry>, version: u32, target: &str) -> Vec<u8> {
    // D3DX looks names up by halving.
    entries.sort_by(|a, b| a.member.name.cmp(&b.member.name));
    entries.dedup_by(|a, b| a.set == b.set && a.member.name == b.member.name);
    let mut tables = Tables::default();
    tables.reserve(HEADER_WORDS);
    let table = tables.reserve(5 * entries.len());
    for (Entry { set, first, member }, offset) in entries.iter().zip((table..).step_by(20)) {
        let (name, ty, count) = (
            tables.name(&member.name),
            data_type(&mut tables, &member.ty),
            member.size.div_ceil(16),
        );
        let default = member.default.as_ref().map_or(0, |words| {
            let step = if *set == RegisterSet::Boolean { 4 } else { 1 };
            let padded =
                (0..4 * count as usize).step_by(step).map(|at| words.get(at).copied().unwrap_or(0));
            tables.words(&padded.collect::<Vec<_>>())
        });
        tables.fill(offset, &[name, pair(*set as u32, *first), count & 0xffff, ty, default]);
    }
    let target = tables.name(target);
    let creator = tables.name(CREATOR);
    let (count, table) = (entries.len() as u32, if entries.is_empty() { 0 } else { table });
    tables
        .fill(0, &[4 * HEADER_WORDS as u32, creator, version, count, table, NO_PRESHADER, target]);
    tables.bytes
}
