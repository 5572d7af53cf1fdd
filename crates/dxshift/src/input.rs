//! Tells what an input is.

use crate::format::Format;
use dxshift_container::root_signature::RootSignature;
use dxshift_container::{Checksum, Container};
use dxshift_interface::{Error, Result, bail, ensure, error, limits};
use std::borrow::Cow;

/// An input whose format is known.
pub(crate) struct Input<'a> {
    pub format: Format,
    pub bytes: &'a [u8],
    pub container: Option<Container<'a>>,
}

impl<'a> Input<'a> {
    /// `text` is the format to assume if the content has no mark.
    pub fn open(bytes: &'a [u8], text: Option<Format>) -> Result<Self> {
        check_size(bytes)?;
        let format = match (Format::of_mark(bytes), text) {
            (Some(Format::Dxbc), _) => {
                let container = Container::parse(bytes)?;
                return Ok(Self {
                    format: format_of(&container)?,
                    bytes,
                    container: Some(container),
                });
            }
            (Some(format), _) => format,
            _ if is_too_wide(bytes) => return Err(too_wide()),
            (None, Some(format)) if format.is_text() => format,
            _ if bytes.is_empty() => bail!(UnknownFormat, "the input is empty"),
            _ => {
                let start = bytes[..bytes.len().min(4)].escape_ascii();
                bail!(UnknownFormat, "it starts with \"{start}\", as no bytecode does")
            }
        };
        Ok(Self { format, bytes, container: None })
    }

    pub fn checksum(&self) -> Option<Checksum> {
        self.container.as_ref().map(Container::checksum)
    }

    /// Refuses a wrong checksum.
    pub fn accept_checksum(&self) -> Result<()> {
        match self.checksum() {
            Some(checksum) => checksum.accept(),
            None => Ok(()),
        }
    }

    /// The root signature in its container, if there is one.
    pub fn root_signature(&self) -> Result<Option<RootSignature>> {
        match &self.container {
            Some(container) => root_signature_of(container),
            None => Ok(None),
        }
    }

    /// The error for a format that holds no shader, or whose reader is not built.
    pub fn unreadable(&self) -> Error {
        match self.format {
            Format::RootSignature => {
                error!(UnknownFormat, "the container holds only a root signature")
            }
            format => error!(Unsupported, "this build of dxshift does not read {format}"),
        }
    }
}

impl Format {
    /// The binary format that `input` is in. Text has no mark to tell it by.
    ///
    /// ```
    /// use dxshift::Format;
    /// assert_eq!(Format::detect(include_bytes!("../examples/tint.dxbc")), Some(Format::Dxbc));
    /// assert_eq!(Format::detect(b"float4 main();"), None);
    /// ```
    pub fn detect(input: &[u8]) -> Option<Self> {
        Some(Input::open(input, None).ok()?.format)
    }
}

pub(crate) fn root_signature_of(container: &Container) -> Result<Option<RootSignature>> {
    match container.find(&[b"RTS0"]) {
        Some(part) => Ok(Some(RootSignature::from_bytes(part.data, part.offset)?)),
        None => Ok(None),
    }
}

fn format_of(container: &Container) -> Result<Format> {
    /// The parts that an error lists.
    const LISTED_PARTS: usize = 16;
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
    // Damage is the likelier cause, and the checksum would show it.
    container.checksum().accept()?;
    let parts: Vec<_> =
        container.parts().take(LISTED_PARTS).map(|part| part.tag.to_string()).collect();
    bail!(UnknownFormat, "the container holds no shader code, only [{}]", parts.join(", "))
}

fn check_size(input: &[u8]) -> Result<()> {
    let most = limits::INPUT_BYTES;
    ensure!(input.len() <= most, Limit, "the input is larger than {most} bytes");
    Ok(())
}

/// An input as text. It is UTF-8 unless a byte order mark says otherwise.
pub(crate) fn text(input: &[u8]) -> Result<Cow<'_, str>> {
    check_size(input)?;
    Ok(encoding_rs::UTF_8.decode(input).0)
}

/// Whether it starts as a text in an encoding that is not read.
pub(crate) fn is_too_wide(input: &[u8]) -> bool {
    let has_utf_32_mark = matches!(input, [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..]);
    let is_bare_utf_16 = matches!(
        input,
        [b'\t'..=b'~', 0, b'\t'..=b'~', 0, ..] | [0, b'\t'..=b'~', 0, b'\t'..=b'~', ..]
    );
    has_utf_32_mark || is_bare_utf_16
}

pub(crate) fn too_wide() -> Error {
    error!(
        UnknownFormat,
        "it looks like UTF-32, or UTF-16 without a byte order mark; save it as UTF-8"
    )
}
