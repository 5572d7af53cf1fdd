//! The `RDEF` part: names of resources and layouts of constants.

use crate::{Part, Reader};
use dxshift_interface::{
    BaseType, DataType, Declared, Flavour, Layout, Member, Model, Name, Register, RegisterClass,
    Resource, Result, TypeClass, coded_enum, ensure, error, limits,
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
        let lanes = if has_texels { (self.flags >> 2 & 3) as u8 + 1 } else { 0 };
        Declared::default()
            .with_flavour(flavour)
            .with_lanes(lanes)
            .with_has_register(self.flags & 1 != 0)
    }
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
    /// For each variable, the first texture, the number of textures, and the same for samplers.
    pub object_slots: Vec<[u32; 4]>,
}

/// An `RDEF` part. Its tables are read on demand.
#[derive(Clone, Copy, Debug)]
pub struct Definitions<'a> {
    reader: Reader<'a>,
    buffers: (u32, u32),
    bindings: (u32, u32),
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
            buffers: (buffers, buffer_count),
            bindings: (bindings, binding_count),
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
        let (start, count) = self.bindings;
        let records = self.reader.at(start).records(count, if has_spaces { 40 } else { 32 })?;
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
            let (name, register) =
                (record.name_at(name)?, Register { class: kind.class(), space, index });
            Ok(Binding { name, kind, return_type, dimension, samples, register, count, flags, id })
        }))
    }

    /// The layouts.
    pub fn buffers(&self) -> Result<Vec<Buffer>> {
        let mut layouts = Layouts {
            reader: self.reader,
            model5: self.model.major >= 5,
            budget: limits::LAYOUT_MEMBERS,
        };
        let (start, count) = self.buffers;
        self.reader.at(start).records(count, 24)?.map(|record| layouts.buffer(record)).collect()
    }

    /// Gives each resource its name and, if asked, its layout.
    pub fn describe(&self, resources: &mut [Resource], with_layouts: bool) -> Result<()> {
        let mut by_register: Vec<_> = resources.iter_mut().collect();
        by_register.sort_unstable_by_key(|resource| resource.register);
        let mut buffers = if with_layouts { self.buffers()? } else { Vec::new() };
        buffers.sort_by(|a, b| a.name.cmp(&b.name));
        for binding in self.bindings()? {
            let binding = binding?;
            let first =
                by_register.partition_point(|resource| resource.register < binding.register);
            let step = |register: Register| {
                let same_file =
                    Register { index: binding.register.index, ..register } == binding.register;
                same_file
                    .then(|| register.index - binding.register.index)
                    .filter(|&step| step < binding.count.max(1))
            };
            let find =
                |name: &str| buffers.binary_search_by(|buffer| buffer.name.as_str().cmp(name)).ok();
            let of_first = || find(&dxshift_interface::format_name!("{}[0]", binding.name));
            let buffer =
                find(&binding.name).or_else(|| (binding.count != 1).then(of_first).flatten());
            let mut layout = buffer.map(|index| std::mem::take(&mut buffers[index].layout));
            for resource in &mut by_register[first..] {
                let Some(step) = step(resource.register).filter(|_| resource.name.is_empty())
                else {
                    break;
                };
                // Before Shader Model 5.1, each element of an array is declared apart.
                let is_element = binding.count > 1 && !resource.is_descriptor_array();
                resource.name = match is_element {
                    true => dxshift_interface::format_name!("{}[{step}]", binding.name),
                    false => binding.name.clone(),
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
    model5: bool,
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
        let mut buffer =
            Buffer { name: record.name_at(name)?, kind, layout, object_slots: Vec::new() };
        self.spend(1)?;
        for mut record in self.reader.at(start).records(count, if self.model5 { 40 } else { 24 })? {
            let [name, offset, size, flags, ty, default] = record.words()?;
            let default =
                (default != 0).then(|| self.reader.at(default).word_list(size / 4)).transpose()?;
            self.spend(1 + default.as_ref().map_or(0, |words| words.len() / 16))?;
            let (name, ty) = (record.name_at(name)?, self.data_type(ty, 0)?);
            let default = default.map(Iterator::collect);
            buffer.layout.members.push(
                Member::default()
                    .with_name(name)
                    .with_offset(offset)
                    .with_size(size)
                    .with_ty(ty)
                    .with_used(flags & 2 != 0)
                    .with_default(default),
            );
            buffer.object_slots.push(if self.model5 {
                record.words()?
            } else {
                [u32::MAX, 0, u32::MAX, 0]
            });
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
        let name = if self.model5 { record.words::<5>()?[4] } else { 0 };
        let mut ty = DataType::default()
            .with_class(TypeClass::from_code(kind & 0xffff).unwrap_or(TypeClass::Object))
            .with_base(BaseType::from_code(kind >> 16).unwrap_or_default())
            .with_name((name != 0).then(|| record.name_at(name)).transpose()?)
            .with_rows(shape & 0xffff)
            .with_columns(shape >> 16)
            .with_elements(counts & 0xffff);
        for mut member in self.reader.at(members).records(counts >> 16, 12)? {
            self.spend(1)?;
            let [name, member_type, offset] = member.words()?;
            let (name, member_type) =
                (member.name_at(name)?, self.data_type(member_type, depth + 1)?);
            ty.members.push(
                Member::default()
                    .with_name(name)
                    .with_offset(offset)
                    .with_ty(member_type)
                    .with_used(true),
            );
        }
        Ok(ty)
    }
}
