//! The `RDEF` part: names of resources and layouts of constants.

use crate::{Part, Reader};
use dxshift_interface::{
    BaseType, DataType, Declared, Flavour, Layout, Member, Model, Name, Register, RegisterClass,
    Resource, Result, TypeClass, coded_enum, ensure, error, format_name, limits,
};

coded_enum! {
    /// How a resource was declared (`D3D_SHADER_INPUT_TYPE`).
    pub enum InputKind {
        ConstantBuffer = 0, "cbuffer";
        TextureBuffer = 1, "tbuffer";
        Texture = 2, "texture";
        Sampler = 3, "sampler";
        WritableTyped = 4, "RWTexture";
        Structured = 5, "StructuredBuffer";
        WritableStructured = 6, "RWStructuredBuffer";
        Raw = 7, "ByteAddressBuffer";
        WritableRaw = 8, "RWByteAddressBuffer";
        Append = 9, "AppendStructuredBuffer";
        Consume = 10, "ConsumeStructuredBuffer";
        StructuredWithCounter = 11, "RWStructuredBuffer with counter";
    }
}

impl InputKind {
    /// The kind of register that it takes.
    pub fn class(self) -> RegisterClass {
        match self {
            Self::ConstantBuffer => RegisterClass::ConstantBuffer,
            Self::Sampler => RegisterClass::Sampler,
            Self::TextureBuffer | Self::Texture | Self::Structured | Self::Raw => {
                RegisterClass::ShaderResource
            }
            _ => RegisterClass::UnorderedAccess,
        }
    }
}

coded_enum! {
    /// What a layout describes (`D3D_CBUFFER_TYPE`).
    pub enum BufferKind {
        Constant = 0, "cbuffer";
        Texture = 1, "tbuffer";
        Interfaces = 2, "interfaces";
        Element = 3, "Resource bind info for";
    }
}

/// The words of each kind of record.
pub(crate) mod record_words {
    pub const HEADER: usize = 7;
    /// What Shader Model 5 adds after the header.
    pub const EXTENSION: usize = 8;
    pub const BUFFER: usize = 6;
    pub const MEMBER: usize = 3;

    pub const fn binding(has_spaces: bool) -> usize {
        if has_spaces { 10 } else { 8 }
    }

    pub const fn variable(is_model_5: bool) -> usize {
        if is_model_5 { 10 } else { 6 }
    }

    pub const fn data_type(is_model_5: bool) -> usize {
        if is_model_5 { 9 } else { 4 }
    }
}

/// `D3D_SVF_USED`.
pub(crate) const USED: u32 = 2;
/// `D3D_SVF_INTERFACE_POINTER`.
pub(crate) const INTERFACE_POINTER: u32 = 4;
/// The first register of the textures or samplers of a variable that has none.
pub(crate) const NO_SLOT: u32 = u32::MAX;

/// One row of the resource table (`D3D12_SHADER_INPUT_BIND_DESC`).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The name in the source.
    pub name: Name,
    /// How it was declared.
    pub kind: InputKind,
    /// A `D3D_RESOURCE_RETURN_TYPE`.
    pub return_type: u32,
    /// A `D3D_SRV_DIMENSION`.
    pub dimension: u32,
    /// The sample count, or the stride of a structured buffer.
    pub samples: u32,
    /// The first register.
    pub register: Register,
    /// The number of registers; 0 is unbounded.
    pub count: u32,
    /// `D3D_SHADER_INPUT_FLAGS`.
    pub flags: u32,
    /// The range's id in Shader Model 5.1.
    pub id: u32,
}

impl Binding {
    fn declared(&self) -> Declared {
        let flavour = match self.kind {
            InputKind::TextureBuffer => Flavour::TextureBuffer,
            InputKind::Append => Flavour::Append,
            InputKind::Consume => Flavour::Consume,
            _ => Flavour::Plain,
        };
        let has_texels = matches!(self.kind, InputKind::Texture | InputKind::WritableTyped);
        // `D3D_SIF_USERPACKED`, and the place of the two bits of `D3D_SIF_TEXTURE_COMPONENTS`.
        const USER_PACKED: u32 = 1;
        const COMPONENTS_SHIFT: u32 = 2;
        let mut declared = Declared::default();
        declared.flavour = flavour;
        declared.lanes =
            if has_texels { (self.flags >> COMPONENTS_SHIFT & 3) as u8 + 1 } else { 0 };
        declared.has_register = self.flags & USER_PACKED != 0;
        declared
    }

    /// The place of a register among those of this binding. It must not come before the first.
    fn element_at(&self, register: Register) -> Option<u32> {
        if register.class != self.register.class || register.space != self.register.space {
            return None;
        }
        let element = register.index - self.register.index;
        (element < self.count.max(1)).then_some(element)
    }

    /// Takes its layout out of buffers that are sorted by name. That of an array may go by the
    /// name of its first element.
    fn take_layout(&self, buffers: &mut [Buffer]) -> Option<Layout> {
        let first = buffers.partition_point(|buffer| buffer.name < self.name);
        let element = format_name!("{}[0]", self.name);
        let first_element = buffers.partition_point(|buffer| buffer.name < element);
        let is_element = |buffer: &Buffer| {
            buffer
                .name
                .strip_prefix(self.name.as_str())
                .is_some_and(|rest| rest.trim_start_matches("[0]").is_empty())
        };
        let index = [first, first_element]
            .into_iter()
            .find(|&index| buffers.get(index).is_some_and(is_element))?;
        Some(std::mem::take(&mut buffers[index].layout))
    }
}

/// Where a list of records starts in the part, and how many it has.
#[derive(Clone, Copy, Debug)]
struct Table {
    start: u32,
    count: u32,
}

/// One named layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    /// The name of the buffer that it describes.
    pub name: Name,
    /// What it describes.
    pub kind: BufferKind,
    /// The variables.
    pub layout: Layout,
}

/// An `RDEF` part. Its tables are read on demand.
#[derive(Clone, Copy, Debug)]
pub struct Definitions<'a> {
    reader: Reader<'a>,
    buffers: Table,
    bindings: Table,
    creator: u32,
    /// The shader model, which decides the size of the records.
    pub model: Model,
}

impl<'a> Definitions<'a> {
    /// Reads the header.
    pub fn parse(part: Part<'a>) -> Result<Self> {
        let [buffer_count, buffers, binding_count, bindings, target, _flags, creator] =
            part.reader().words()?;
        Ok(Self {
            reader: part.reader(),
            buffers: Table { start: buffers, count: buffer_count },
            bindings: Table { start: bindings, count: binding_count },
            creator,
            model: Model::new((target >> 8) as u8, target as u8),
        })
    }

    /// The compiler that made the shader.
    pub fn creator(&self) -> Result<Name> {
        self.reader.name_at(self.creator)
    }

    /// The resource table.
    pub fn bindings(&self) -> Result<impl Iterator<Item = Result<Binding>> + use<'a>> {
        let has_spaces = self.model >= Model::new(5, 1);
        let Table { start, count } = self.bindings;
        let records =
            self.reader.at(start).records(count, 4 * record_words::binding(has_spaces))?;
        ensure!(
            records.len() <= limits::DECLARATIONS,
            Limit,
            "more than {} resources",
            limits::DECLARATIONS
        );
        Ok(records.map(move |mut record| {
            let [name, kind, return_type, dimension, samples, index, count, flags] =
                record.words()?;
            let [space, id] = if has_spaces { record.words()? } else { [0, index] };
            let kind = InputKind::from_code(kind).ok_or_else(|| {
                error!(Invalid, "reflection has the unknown resource type {kind}")
                    .at(record.offset())
            })?;
            let name = record.name_at(name)?;
            let register = Register { class: kind.class(), space, index };
            Ok(Binding { name, kind, return_type, dimension, samples, register, count, flags, id })
        }))
    }

    /// The layouts.
    pub fn buffers(&self) -> Result<Vec<Buffer>> {
        let mut layouts = Layouts {
            reader: self.reader,
            is_model_5: self.model.major >= 5,
            budget: limits::LAYOUT_MEMBERS,
        };
        let Table { start, count } = self.buffers;
        self.reader
            .at(start)
            .records(count, 4 * record_words::BUFFER)?
            .map(|record| layouts.buffer(record))
            .collect()
    }

    /// Gives each resource its name and, if asked, its layout.
    pub fn describe(&self, resources: &mut [Resource], with_layouts: bool) -> Result<()> {
        let mut by_register: Vec<_> = resources.iter_mut().collect();
        by_register.sort_unstable_by_key(|resource| resource.register);
        let mut buffers = if with_layouts { self.buffers()? } else { Vec::new() };
        for buffer in &mut buffers {
            buffer.layout.members.iter_mut().for_each(crate::defaults::restore);
        }
        buffers.sort_by(|a, b| a.name.cmp(&b.name));
        for binding in self.bindings()? {
            let binding = binding?;
            let first =
                by_register.partition_point(|resource| resource.register < binding.register);
            let mut layout = binding.take_layout(&mut buffers);
            for resource in &mut by_register[first..] {
                let Some(step) = binding.element_at(resource.register) else { break };
                // Bindings may overlap, and no resource is visited twice.
                if !resource.name.is_empty() {
                    break;
                }
                // Before Shader Model 5.1, each element of an array is declared apart.
                let is_element = binding.count > 1 && !resource.is_descriptor_array();
                resource.name = if is_element {
                    format_name!("{}[{step}]", binding.name)
                } else {
                    binding.name.clone()
                };
                resource.counter |= matches!(
                    binding.kind,
                    InputKind::Append | InputKind::Consume | InputKind::StructuredWithCounter
                );
                resource.declared = binding.declared();
                resource.layout = layout.take();
            }
        }
        Ok(())
    }
}

/// Expands types, which the file shares between uses, within a budget.
struct Layouts<'a> {
    reader: Reader<'a>,
    is_model_5: bool,
    budget: usize,
}

impl Layouts<'_> {
    fn spend(&mut self, members: usize) -> Result<()> {
        let most = limits::LAYOUT_MEMBERS;
        let too_many = || {
            error!(Limit, "constant layouts have more than {most} members").at(self.reader.offset())
        };
        self.budget = self.budget.checked_sub(members).ok_or_else(too_many)?;
        Ok(())
    }

    fn buffer(&mut self, mut record: Reader) -> Result<Buffer> {
        let [name, count, start, size, _flags, kind] = record.words()?;
        let kind = BufferKind::from_code(kind).ok_or_else(|| {
            error!(Invalid, "reflection has the unknown buffer type {kind}").at(record.offset())
        })?;
        let layout = Layout::default().with_size(size);
        let mut buffer = Buffer { name: record.name_at(name)?, kind, layout };
        self.spend(1)?;
        for mut record in
            self.reader.at(start).records(count, 4 * record_words::variable(self.is_model_5))?
        {
            let [name, offset, size, flags, ty, default] = record.words()?;
            let default = match default {
                0 => None,
                start => Some(self.reader.at(start).word_list(size / 4)?),
            };
            // Variables may share a default value, so its copies count against the budget.
            self.spend(1 + default.as_ref().map_or(0, |words| words.len() / 16))?;
            let mut member = Member::default();
            member.name = record.name_at(name)?;
            member.offset = offset;
            member.size = size;
            member.ty = self.data_type(ty, 0)?;
            member.used = flags & USED != 0;
            member.default = default.map(Iterator::collect);
            if self.is_model_5 {
                let [texture, textures, sampler, samplers] = record.words()?;
                member.object_slots = [(texture, textures), (sampler, samplers)]
                    .map(|slots| (slots.0 != NO_SLOT && slots.1 > 0).then_some(slots));
            }
            buffer.layout.members.push(member);
        }
        Ok(buffer)
    }

    fn data_type(&mut self, offset: u32, depth: usize) -> Result<DataType> {
        let mut record = self.reader.at(offset);
        if depth > limits::LAYOUT_NESTING {
            return Err(error!(Limit, "structs nest deeper than {}", limits::LAYOUT_NESTING)
                .at(record.offset()));
        }
        let [kind, shape, counts, members] = record.words()?;
        let [.., name] = if self.is_model_5 { record.words()? } else { [0; 5] };
        // Each of the first three words is two 16-bit numbers.
        let mut ty = DataType::default();
        ty.class = TypeClass::from_code(kind & 0xffff).unwrap_or(TypeClass::Object);
        ty.base = BaseType::from_code(kind >> 16).unwrap_or_default();
        ty.name = if name == 0 { None } else { Some(record.name_at(name)?) };
        ty.rows = shape & 0xffff;
        ty.columns = shape >> 16;
        ty.elements = counts & 0xffff;
        for mut record in self.reader.at(members).records(counts >> 16, 4 * record_words::MEMBER)? {
            self.spend(1)?;
            let [name, member_type, offset] = record.words()?;
            let mut member = Member::default();
            member.name = record.name_at(name)?;
            member.offset = offset;
            member.ty = self.data_type(member_type, depth + 1)?;
            member.used = true;
            ty.members.push(member);
        }
        Ok(ty)
    }
}
