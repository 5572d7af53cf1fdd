//! The header in front of the bitcode.

use dxshift_container::{Container, Part};
use dxshift_interface::{Result, error};

/// The content of a `DXIL`, `ILDB` or `STAT` part.
#[derive(Clone, Copy, Debug)]
pub struct Program<'a> {
    /// DXIL's number for the kind of shader.
    pub kind: u32,
    /// The major and minor shader model.
    pub model: [u8; 2],
    /// The LLVM bitcode.
    pub bitcode: &'a [u8],
    /// Where the bitcode starts in the file.
    pub offset: usize,
}

impl<'a> Program<'a> {
    /// Where the magic number is, from which the bitcode's offset counts.
    const MAGIC_OFFSET: u32 = 8;

    /// The program that a container runs, or else its debug copy.
    pub fn of(container: &Container<'a>) -> Result<Self> {
        let part = container.find(&[b"DXIL"]).or_else(|| container.find(&[b"ILDB"]));
        Self::parse(part.ok_or_else(|| error!(UnknownFormat, "the container holds no DXIL"))?)
    }

    /// Reads the header of a part.
    pub fn parse(part: Part<'a>) -> Result<Self> {
        let [version, _words, magic, _dxil_version, start, size] = part.reader().words()?;
        if magic.to_le_bytes() != *b"DXIL" {
            return Err(
                error!(Invalid, "the {} part holds no DXIL program", part.tag).at(part.offset)
            );
        }
        let mut reader = part.reader().at(start.saturating_add(Self::MAGIC_OFFSET));
        let (offset, bitcode) = (reader.offset(), reader.bytes(size as usize)?);
        Ok(Self {
            kind: version >> 16,
            model: [(version >> 4 & 15) as u8, (version & 15) as u8],
            bitcode,
            offset,
        })
    }
}
