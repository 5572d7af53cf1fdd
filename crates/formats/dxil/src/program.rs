//! The header in front of the bitcode.

use dxshift_container::{Container, Part};
use dxshift_interface::{Model, Result, Stage, error};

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
        let offset = reader.offset();
        let bitcode = reader.bytes(size as usize)?;
        // The version has the kind in its upper half, and four bits for each number of the model.
        Ok(Self {
            kind: version >> 16,
            model: [(version >> 4 & 15) as u8, (version & 15) as u8],
            bitcode,
            offset,
        })
    }
}

/// The content of a part that holds this bitcode.
pub(crate) fn part(stage: Stage, model: Model, bitcode: &[u8]) -> Vec<u8> {
    const HEADER_WORDS: u32 = 6;
    let version = (stage as u32) << 16 | u32::from(model.major << 4 | model.minor);
    // DXIL 1.n belongs to Shader Model 6.n.
    let dxil_version = 1 << 8 | u32::from(model.minor);
    let magic = u32::from_le_bytes(*b"DXIL");
    let start = 4 * HEADER_WORDS - Program::MAGIC_OFFSET;
    let size = bitcode.len() as u32;
    let header = [version, HEADER_WORDS + size / 4, magic, dxil_version, start, size];
    [header.map(u32::to_le_bytes).as_flattened(), bitcode].concat()
}
