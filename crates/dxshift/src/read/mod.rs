//! Tells what an input is, and chooses its reader.

#[cfg(feature = "d3d9")]
mod d3d9;
#[cfg(feature = "dxbc-in")]
mod dxbc;
#[cfg(feature = "dxil")]
mod dxil;
#[cfg(feature = "effect")]
mod effect;
#[cfg(feature = "naga")]
pub(crate) mod naga;
pub(crate) mod rules;

use crate::{Checksum, Error, Format, Interface, Options, PartInfo, Reflection, Result, limits};
use dxshift_container::Container;
use dxshift_interface::{bail, ensure, error};
use dxshift_ir::Builder;

/// How much of a shader's reflection to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    None,
    Names,
    Layouts,
}

/// The binary format that some bytes start as. Every container counts as DXBC.
#[inline]
pub(crate) fn mark(bytes: &[u8]) -> Option<Format> {
    match bytes {
        [b'D', b'X', b'B', b'C', ..] => Some(Format::Dxbc),
        [0x03, 0x02, 0x23, 0x07, ..] => Some(Format::Spirv),
        [_, 1..=3, 0xfe | 0xff, 0xff, ..] => Some(Format::D3dbc),
        // The last is XNA's header.
        [0x01, 0x09 | 0x10 | 0x20, 0xff, 0xfe, ..] | [0x11, 0x10, 0xff, 0xfe, ..] | [0xcf, 0x0b, 0xf0, 0xbc, ..] => {
            Some(Format::Effect)
        }
        [0x00, 0x01, b'X', b'T', ..] => Some(Format::TextureShader),
        _ => None,
    }
}

/// An input whose format is known.
pub(crate) struct Input<'a> {
    pub format: Format,
    pub bytes: &'a [u8],
    container: Option<Container<'a>>,
}

impl<'a> Input<'a> {
    /// `text` is the format to assume if the content has no mark.
    pub fn open(bytes: &'a [u8], text: Option<Format>) -> Result<Self> {
        ensure!(bytes.len() <= limits::INPUT_BYTES, Limit, "the input is larger than {} bytes", limits::INPUT_BYTES);
        let (format, container) = match mark(bytes) {
            Some(Format::Dxbc) => {
                let container = Container::parse(bytes)?;
                (format_of(&container)?, Some(container))
            }
            Some(format) => (format, None),
            None if crate::saved::is_too_wide(bytes) => return Err(crate::saved::too_wide()),
            None => match text.filter(|format| format.is_text()) {
                Some(format) => (format, None),
                None if bytes.is_empty() => bail!(UnknownFormat, "the input is empty"),
                None => bail!(
                    UnknownFormat,
                    "it starts with \"{}\", as no bytecode does",
                    bytes[..bytes.len().min(4)].escape_ascii()
                ),
            },
        };
        Ok(Self { format, bytes, container })
    }

    pub fn checksum(&self) -> Option<Checksum> {
        self.container.as_ref().map(Container::checksum)
    }

    /// Refuses a wrong checksum, unless the options ignore it.
    pub fn accept_checksum(&self, options: &Options) -> Result<()> {
        if options.ignore_checksum { Ok(()) } else { self.checksum().map_or(Ok(()), Checksum::accept) }
    }

    /// The content of the `RTS0` part, or nothing.
    pub fn root_signature(&self) -> &'a [u8] {
        self.container.as_ref().and_then(|container| container.find(&[b"RTS0"])).map_or(&[], |part| part.data)
    }

    fn unreadable(&self) -> Error {
        match self.format {
            Format::RootSignature => error!(UnknownFormat, "the container holds only a root signature"),
            format => error!(Unsupported, "this build of dxshift does not read {format}"),
        }
    }

    /// Decodes the input to be sure of what it is, and gives its length without what follows it.
    pub fn decoded_length(&self) -> Result<usize> {
        match (self.format, &self.container) {
            #[cfg(feature = "d3d9")]
            (Format::D3dbc, _) => return d3d9::decoded_length(self.bytes),
            #[cfg(feature = "d3d9")]
            (Format::TextureShader, _) => return Ok(d3d9::texture_shader(self.bytes)?.0.size),
            #[cfg(feature = "effect")]
            (Format::Effect, _) => return Ok(crate::effect::Effect::read(self.bytes)?.1),
            #[cfg(feature = "dxbc-in")]
            (Format::Dxbc, Some(container)) => dxbc::decode(container)?,
            #[cfg(feature = "dxil")]
            (Format::Dxil, Some(container)) => dxil::decode(container)?,
            (Format::RootSignature, Some(container)) => drop(crate::root_signature::of(container)?),
            _ => return Err(self.unreadable()),
        }
        Ok(self.container.map_or(0, |container| container.bytes().len()))
    }

    pub fn listing(&self) -> Result<String> {
        self.listing_with_starts(&mut Vec::new())
    }

    /// `starts` gets each instruction's offset in the file and in the text.
    #[cfg_attr(not(any(feature = "d3d9", feature = "dxbc-in", feature = "dxil")), expect(unused_variables))]
    #[allow(clippy::ptr_arg, reason = "a build may have no bytecode that fills it")]
    pub fn listing_with_starts(&self, starts: &mut Vec<(u32, usize)>) -> Result<String> {
        match (self.format, &self.container) {
            #[cfg(feature = "d3d9")]
            (Format::D3dbc, _) => d3d9::listing(self.bytes, starts),
            #[cfg(feature = "d3d9")]
            (Format::TextureShader, _) => {
                d3d9::texture_shader(self.bytes).and_then(|(code, table)| code.listing(table))
            }
            #[cfg(feature = "effect")]
            (Format::Effect, _) => crate::effect::Effect::read(self.bytes)?.0.listing(),
            #[cfg(feature = "dxbc-in")]
            (Format::Dxbc, Some(container)) => dxbc::listing(container, starts),
            #[cfg(feature = "dxil")]
            (Format::Dxil, Some(container)) => dxil::listing(container, starts),
            (Format::RootSignature, Some(container)) => {
                Ok(crate::root_signature::of(container)?.iter().map(crate::root_signature::listing).collect())
            }
            _ => Err(self.unreadable()),
        }
    }
}

fn format_of(container: &Container) -> Result<Format> {
    if container.find(&[b"DXIL", b"ILDB"]).is_some() {
        return Ok(Format::Dxil);
    }
    if container.find(&[b"SHDR", b"SHEX"]).is_some() {
        return Ok(Format::Dxbc);
    }
    if container.find(&[b"FX10"]).is_some() {
        return Ok(Format::Effect);
    }
    if container.parts().map(|part| part.tag.0).eq([*b"RTS0"]) {
        return Ok(Format::RootSignature);
    }
    container.checksum().accept()?;
    let parts: Vec<_> = container.parts().take(16).map(|part| part.tag.to_string()).collect();
    bail!(UnknownFormat, "the container holds no shader code, only [{}]", parts.join(", "))
}

#[derive(Default)]
pub(crate) struct Readers {
    #[cfg(feature = "hlsl")]
    pub hlsl: dxshift_hlsl::Compiler,
    #[cfg(feature = "d3d9")]
    pub d3d9: dxshift_d3d9::Lifter,
    #[cfg(feature = "dxbc-in")]
    dxbc: dxshift_dxbc::Lifter,
    #[cfg(feature = "dxil")]
    dxil: dxshift_dxil::Lifter,
}

impl Readers {
    /// Fills the builder's module.
    pub fn lift(&mut self, input: &Input, options: &Options, to: Format, b: &mut Builder) -> Result<()> {
        let detail = crate::write::detail(to, options);
        b.module.unbound_reads_zero = matches!(input.format, Format::Dxbc | Format::Dxil);
        match (input.format, &input.container) {
            #[cfg(feature = "d3d9")]
            (Format::D3dbc, _) => d3d9::lift(&mut self.d3d9, input.bytes, options, to, b),
            #[cfg(feature = "d3d9")]
            (Format::TextureShader, _) => dxshift_d3d9::expression::lift_texture_shader(input.bytes, &options.d3d9, b),
            #[cfg(feature = "dxbc-in")]
            (Format::Dxbc, Some(container)) => {
                dxbc::lift(&mut self.dxbc, container, detail, b).and_then(|()| rules::check(&b.module.interface))
            }
            #[cfg(feature = "dxil")]
            (Format::Dxil, Some(container)) => {
                dxil::lift(&mut self.dxil, container, detail, b).and_then(|()| rules::check(&b.module.interface))
            }
            _ => Err(input.unreadable()),
        }
    }

    pub fn reflect(&mut self, input: &Input, options: &Options) -> Result<Reflection> {
        let parts = input.container.iter().flat_map(Container::parts);
        let mut reflection = Reflection {
            format: input.format,
            checksum: input.checksum(),
            parts: parts
                .map(|part| PartInfo { name: part.tag.to_string(), offset: part.offset, size: part.data.len() })
                .collect(),
            creator: None,
            #[cfg(feature = "effect")]
            effect: None,
            root_signature: input.container.as_ref().map(crate::root_signature::of).transpose()?.flatten(),
            sources: Vec::new(),
            entry_points: Vec::new(),
            interface: Interface::default(),
        };
        match (input.format, &input.container) {
            #[cfg(feature = "d3d9")]
            (Format::D3dbc, _) => d3d9::reflect(&mut self.d3d9, input.bytes, options, &mut reflection)?,
            #[cfg(feature = "dxbc-in")]
            (Format::Dxbc, Some(container)) => dxbc::reflect(&mut self.dxbc, container, &mut reflection)?,
            #[cfg(feature = "dxil")]
            (Format::Dxil, Some(container)) => dxil::reflect(&mut self.dxil, container, &mut reflection)?,
            #[cfg(feature = "hlsl")]
            (Format::Hlsl, _) => reflection.interface = crate::hlsl::reflect(input.bytes, options)?,
            #[cfg(feature = "naga")]
            (format, _) if naga::reads(format) => naga::reflect(input, options, &mut reflection)?,
            #[cfg(feature = "d3d9")]
            (Format::TextureShader, _) => d3d9::reflect_texture_shader(input.bytes, options, &mut reflection)?,
            #[cfg(feature = "effect")]
            (Format::Effect, _) => effect::reflect(self, input.bytes, options, &mut reflection)?,
            (Format::RootSignature, _) => {}
            _ => return Err(input.unreadable()),
        }
        Ok(reflection)
    }
}
