//! Writes the `RDEF` part, which [`definitions`](crate::definitions) reads.

use crate::GAP;
use crate::definitions::{Binding, BufferKind, INTERFACE_POINTER, NO_SLOT, USED, record_words};
use dxshift_interface::{
    BaseType, DataType, Layout, Member, Model, Profile, Stage, TypeClass, format_name,
};

/// What the parts that dxshift writes name as their compiler.
pub const CREATOR: &str = concat!("dxshift ", env!("CARGO_PKG_VERSION"));
/// `D3DCOMPILE_NO_PRESHADER`, the flag that the header states.
const NO_PRESHADER: u32 = 0x100;
/// What follows the header in Shader Model 5.0, and from 5.1 on.
const MARK_5_0: u32 = u32::from_le_bytes(*b"RD11");
const MARK_5_1: u32 = 0x2544_1313;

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
        self.bytes.resize(start, GAP);
        self.bytes.resize(start + 4 * words, 0);
        start as u32
    }

    /// Sets the words from an offset on.
    pub fn fill(&mut self, offset: u32, words: &[u32]) {
        let places = self.bytes[offset as usize..].as_chunks_mut().0;
        for (place, word) in places.iter_mut().zip(words) {
            *place = word.to_le_bytes();
        }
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
    let is_model_5 = profile.model.major >= 5;
    let has_spaces = profile.model >= Model::new(5, 1);
    let mut writer = Writer { tables: Tables::default(), is_model_5, plain_types: Vec::new() };
    let header = writer.tables.reserve(record_words::HEADER);
    if is_model_5 {
        let interfaces = buffers.iter().filter(|(_, kind, _)| *kind == BufferKind::Interfaces);
        let slots =
            interfaces.flat_map(|(_, _, layout)| &layout.members).map(|member| member.size).sum();
        writer.extension(has_spaces, slots);
    }
    let binding_table = writer.bindings(bindings, has_spaces);
    let buffer_table = writer.buffers(buffers);
    let mut tables = writer.tables;
    let creator = tables.name(CREATOR);
    let words = [
        buffers.len() as u32,
        buffer_table,
        bindings.len() as u32,
        binding_table,
        target(profile),
        NO_PRESHADER,
        creator,
    ];
    tables.fill(header, &words);
    // This pads the last name to a whole word.
    tables.reserve(0);
    tables.bytes
}

/// The stage and the model as the header has them. Two stages keep Direct3D 9's numbers, and the
/// others have two letters, such as `CS`.
fn target(profile: Profile) -> u32 {
    let stage = match profile.stage {
        Stage::Pixel => 0xffff,
        Stage::Vertex => 0xfffe,
        stage => u16::from_be_bytes([stage.prefix().as_bytes()[0].to_ascii_uppercase(), b'S']),
    };
    u32::from(stage) << 16 | u32::from(profile.model.major) << 8 | u32::from(profile.model.minor)
}

impl<'a> Writer<'a> {
    /// The mark, the bytes of each kind of record, and the number of interface slots.
    fn extension(&mut self, has_spaces: bool, slots: u32) {
        let sizes = [
            record_words::HEADER + record_words::EXTENSION,
            record_words::BUFFER,
            record_words::binding(has_spaces),
            record_words::variable(true),
            record_words::data_type(true),
            record_words::MEMBER,
        ];
        self.tables.words(&[if has_spaces { MARK_5_1 } else { MARK_5_0 }]);
        self.tables.words(&sizes.map(|words| 4 * words as u32));
        self.tables.words(&[slots]);
    }

    fn bindings(&mut self, bindings: &[Binding], has_spaces: bool) -> u32 {
        let words = record_words::binding(has_spaces);
        let table = self.tables.reserve(words * bindings.len());
        for (binding, offset) in bindings.iter().zip((table..).step_by(4 * words)) {
            let record = [
                self.tables.name(&binding.name),
                binding.kind as u32,
                binding.return_type,
                binding.dimension,
                binding.samples,
                binding.register.index,
                binding.count,
                binding.flags,
                binding.register.space,
                binding.id,
            ];
            self.tables.fill(offset, &record[..words]);
        }
        table
    }

    fn buffers(&mut self, buffers: &[(&str, BufferKind, &'a Layout)]) -> u32 {
        if buffers.is_empty() {
            return 0;
        }
        let table = self.tables.reserve(record_words::BUFFER * buffers.len());
        let offsets = (table..).step_by(4 * record_words::BUFFER);
        for (&(name, kind, layout), offset) in buffers.iter().zip(offsets) {
            let name = self.tables.name(name);
            let variables = self.variables(&layout.members);
            let count = layout.members.len() as u32;
            self.tables.fill(offset, &[name, count, variables, layout.size, 0, kind as u32]);
        }
        table
    }

    fn variables(&mut self, members: &'a [Member]) -> u32 {
        let words = record_words::variable(self.is_model_5);
        let table = self.tables.reserve(words * members.len());
        for (member, offset) in members.iter().zip((table..).step_by(4 * words)) {
            let name = self.tables.name(&member.name);
            let ty = self.data_type(&member.ty);
            let default = crate::defaults::to_stored(member).map_or(0, |default| {
                let offset = self.tables.reserve(default.len().max(member.size as usize / 4));
                self.tables.fill(offset, &default);
                offset
            });
            let mut flags = if member.used { USED } else { 0 };
            if member.ty.class == TypeClass::InterfacePointer {
                flags |= INTERFACE_POINTER;
            }
            let [(texture, textures), (sampler, samplers)] =
                member.object_slots.map(|slots| slots.unwrap_or((NO_SLOT, 0)));
            let record = [
                name,
                member.offset,
                member.size,
                flags,
                ty,
                default,
                texture,
                textures,
                sampler,
                samplers,
            ];
            self.tables.fill(offset, &record[..words]);
        }
        table
    }

    fn data_type(&mut self, ty: &'a DataType) -> u32 {
        // The limit keeps the search short.
        const REMEMBERED: usize = 32;
        if let Some(&(_, offset)) = self.plain_types.iter().find(|(known, _)| *known == ty) {
            return offset;
        }
        let members = if ty.members.is_empty() {
            0
        } else {
            self.tables.reserve(record_words::MEMBER * ty.members.len())
        };
        for (member, offset) in ty.members.iter().zip((members..).step_by(4 * record_words::MEMBER))
        {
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
        let kind = pair(ty.class as u32, ty.base as u32);
        let counts = pair(ty.elements, ty.members.len() as u32);
        let record = [kind, pair(ty.rows, ty.columns), counts, members, 0, 0, 0, 0, name];
        let offset = self.tables.words(&record[..record_words::data_type(self.is_model_5)]);
        if ty.members.is_empty() && self.plain_types.len() < REMEMBERED {
            self.plain_types.push((ty, offset));
        }
        offset
    }
}
