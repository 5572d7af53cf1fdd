//! Writes the `RDEF` part, which [`definitions`](crate::definitions) reads.

use crate::definitions::{Binding, BufferKind};
use dxshift_interface::{
    BaseType, DataType, Layout, Member, Model, Profile, Stage, TypeClass, format_name,
};

/// What the parts that dxshift writes name as their compiler.
pub const CREATOR: &str = concat!("dxshift ", env!("CARGO_PKG_VERSION"));
/// `D3D_SVF_USED`.
const USED: u32 = 2;

/// Tables of words that refer to one another, and to names, by their offsets.
#[derive(Default)]
pub struct Tables {
    /// The content so far.
    pub bytes: Vec<u8>,
}

impl Tables {
    /// Makes room for words that [`fill`](Self::fill) sets later, and gives their offset.
    pub fn reserve(&mut self, words: usize) -> u32 {
        let start = self.bytes.len().next_multiple_of(4);
        self.bytes.resize(start, 0xab);
        self.bytes.resize(start + 4 * words, 0);
        start as u32
    }

    /// Sets the words from an offset on.
    pub fn fill(&mut self, offset: u32, words: &[u32]) {
        let places = self.bytes[offset as usize..].as_chunks_mut().0;
        places.iter_mut().zip(words).for_each(|(place, word)| *place = word.to_le_bytes());
    }

    /// Appends words, and gives their offset.
    pub fn words(&mut self, words: &[u32]) -> u32 {
        let offset = self.reserve(words.len());
        self.fill(offset, words);
        offset
    }

    /// Appends a name, and gives its offset.
    pub fn name(&mut self, name: &str) -> u32 {
        let offset = self.bytes.len() as u32;
        self.bytes.extend(name.bytes().chain([0]));
        offset
    }
}

struct Writer<'a> {
    tables: Tables,
    is_model_5: bool,
    /// The types without members that are written already.
    plain_types: Vec<(&'a DataType, u32)>,
}

/// The content of an `RDEF` part. Each buffer has the name of its binding.
pub fn write(
    profile: Profile,
    bindings: &[Binding],
    buffers: &[(&str, BufferKind, &Layout)],
) -> Vec<u8> {
    let (is_model_5, has_spaces) = (profile.model.major >= 5, profile.model >= Model::new(5, 1));
    let mut writer = Writer { tables: Tables::default(), is_model_5, plain_types: Vec::new() };
    let binding_words = if has_spaces { 10 } else { 8 };
    writer.tables.reserve(7);
    if is_model_5 {
        let mark = if has_spaces { 0x2544_1313 } else { u32::from_le_bytes(*b"RD11") };
        writer.tables.words(&[mark, 60, 24, 4 * binding_words as u32, 40, 36, 12, 0]);
    }
    let binding_table = writer.tables.reserve(binding_words * bindings.len());
    for (it, offset) in bindings.iter().zip((binding_table..).step_by(4 * binding_words)) {
        let (name, register) = (writer.tables.name(&it.name), it.register);
        let record = [
            name,
            it.kind as u32,
            it.return_type,
            it.dimension,
            it.samples,
            register.index,
            it.count,
            it.flags,
            register.space,
            it.id,
        ];
        writer.tables.fill(offset, &record[..binding_words]);
    }
    let buffer_table =
        if buffers.is_empty() { 0 } else { writer.tables.reserve(6 * buffers.len()) };
    for (&(name, kind, layout), offset) in buffers.iter().zip((buffer_table..).step_by(24)) {
        let (name, variables) = (writer.tables.name(name), writer.variables(&layout.members));
        writer.tables.fill(
            offset,
            &[name, layout.members.len() as u32, variables, layout.size, 0, kind as u32],
        );
    }
    let stage = match profile.stage {
        Stage::Pixel => 0xffff,
        Stage::Vertex => 0xfffe,
        stage => {
            u32::from(stage.prefix().as_bytes()[0].to_ascii_uppercase()) << 8 | u32::from(b'S')
        }
    };
    let target = stage << 16 | u32::from(profile.model.major) << 8 | u32::from(profile.model.minor);
    let (mut tables, no_preshader) = (writer.tables, 0x100);
    let creator = tables.name(CREATOR);
    tables.fill(
        0,
        &[
            buffers.len() as u32,
            buffer_table,
            bindings.len() as u32,
            binding_table,
            target,
            no_preshader,
            creator,
        ],
    );
    tables.reserve(0);
    tables.bytes
}

impl<'a> Writer<'a> {
    fn variables(&mut self, members: &'a [Member]) -> u32 {
        let words = if self.is_model_5 { 10 } else { 6 };
        let table = self.tables.reserve(words * members.len());
        for (member, offset) in members.iter().zip((table..).step_by(4 * words)) {
            let (name, ty) = (self.tables.name(&member.name), self.data_type(&member.ty));
            let default = member.default.as_ref().map_or(0, |default| {
                let offset = self.tables.reserve(default.len().max(member.size as usize / 4));
                self.tables.fill(offset, default);
                offset
            });
            let flags = if member.used { USED } else { 0 };
            let record =
                [name, member.offset, member.size, flags, ty, default, u32::MAX, 0, u32::MAX, 0];
            self.tables.fill(offset, &record[..words]);
        }
        table
    }

    fn data_type(&mut self, ty: &'a DataType) -> u32 {
        const REMEMBERED: usize = 32;
        if let Some(&(_, offset)) = self.plain_types.iter().find(|(known, _)| *known == ty) {
            return offset;
        }
        let members =
            if ty.members.is_empty() { 0 } else { self.tables.reserve(3 * ty.members.len()) };
        for (member, offset) in ty.members.iter().zip((members..).step_by(12)) {
            let record =
                [self.tables.name(&member.name), self.data_type(&member.ty), member.offset];
            self.tables.fill(offset, &record);
        }
        let name = match (&ty.name, ty.class) {
            _ if !self.is_model_5 => 0,
            (Some(name), _) => self.tables.name(name),
            (None, TypeClass::Struct) => self.tables.name("<unnamed>"),
            (None, TypeClass::Scalar) if ty.base == BaseType::Uint => self.tables.name("dword"),
            (None, _) => self.tables.name(format_name!("{ty}").trim_start_matches("row_major ")),
        };
        let pair = |low: u32, high: u32| low & 0xffff | high << 16;
        let (kind, counts) =
            (pair(ty.class as u32, ty.base as u32), pair(ty.elements, ty.members.len() as u32));
        let record = [kind, pair(ty.rows, ty.columns), counts, members, 0, 0, 0, 0, name];
        let offset = self.tables.words(&record[..if self.is_model_5 { 9 } else { 4 }]);
        if ty.members.is_empty() && self.plain_types.len() < REMEMBERED {
            self.plain_types.push((ty, offset));
        }
        offset
    }
}
