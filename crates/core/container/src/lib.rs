//! The DXBC container, which holds Shader Model 4, 5 and 6 programs, and its parts.
//!
//! A container is a header with a checksum, a table of offsets, and parts named by four letters.
//!
//! [`Container`] finds the parts, and [`assemble`] and [`Parts`] join them. The parts that are no
//! program have a module each: [`signature`], [`definitions`] with [`describe`], [`linkage`] and
//! [`root_signature`]. They read bytes with a [`Reader`], and text with a [`Cursor`].
//!
//! The invariant: no offset or count of a file is used before it is checked against its part, and
//! what a file shares between records is copied only within a budget.

mod assembly;
mod checksum;
pub mod cursor;
mod defaults;
pub mod definitions;
pub mod describe;
pub mod linkage;
mod md5;
mod parts;
mod reader;
pub mod root_signature;
pub mod signature;

pub use checksum::{Checksum, sign};
pub use cursor::Cursor;
pub use md5::md5;
pub use parts::{PartGroup, Parts};
pub use reader::{Reader, name_from_bytes};

use dxshift_interface::{Features, Result, ensure, error};
use std::fmt;

/// The first four bytes of a container.
pub const MAGIC: &[u8; 4] = b"DXBC";
/// What Microsoft's tools fill gaps with.
const GAP: u8 = 0xab;
const HEADER_BYTES: usize = 32;
const PART_HEADER_BYTES: usize = 8;
/// Where the header has its version, which the size and the number of parts follow.
const VERSION_OFFSET: usize = 20;
const COUNT_OFFSET: usize = 28;
const VERSION: u32 = 1;

/// The four-letter name of a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tag(pub [u8; 4]);

impl fmt::Display for Tag {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.escape_ascii().fmt(formatter)
    }
}

impl std::str::FromStr for Tag {
    type Err = dxshift_interface::Error;

    fn from_str(name: &str) -> Result<Self> {
        name.as_bytes()
            .try_into()
            .map(Self)
            .map_err(|_| error!(Options, "a part's name has four letters, unlike {name:?}"))
    }
}

/// One part of a container.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    /// Its name.
    pub tag: Tag,
    /// Its content.
    pub data: &'a [u8],
    /// Where the content starts in the file.
    pub offset: usize,
}

impl<'a> Part<'a> {
    /// A reader at the start of the content.
    pub fn reader(&self) -> Reader<'a> {
        Reader::new(self.data, self.offset)
    }
}

/// A container whose parts all lie within the file. The checksum is checked separately.
#[derive(Clone, Copy, Debug)]
pub struct Container<'a> {
    bytes: &'a [u8],
    offsets: &'a [[u8; 4]],
}

impl<'a> Container<'a> {
    /// Checks the header and the table of parts. Bytes past the stated size are ignored.
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        ensure!(file.starts_with(MAGIC), UnknownFormat, "it does not start with DXBC");
        let ends_early = |needed: usize| {
            error!(Truncated, "the container needs {needed} bytes but the file has {}", file.len())
                .at(file.len())
        };
        if file.len() < HEADER_BYTES {
            return Err(ends_early(HEADER_BYTES));
        }
        let [version, size, count] = Reader::new(file, 0).at(VERSION_OFFSET as u32).words()?;
        if version != VERSION {
            return Err(error!(Invalid, "the container's version is {version:#x}, not 1")
                .at(VERSION_OFFSET));
        }
        let bytes = file.get(..size as usize).ok_or_else(|| ends_early(size as usize))?;
        let offsets =
            bytes.get(HEADER_BYTES..).and_then(|rest| rest.as_chunks().0.get(..count as usize));
        let offsets = offsets.ok_or_else(|| {
            error!(Invalid, "{count} parts do not fit in {size} bytes").at(COUNT_OFFSET)
        })?;
        let container = Self { bytes, offsets };
        match offsets.iter().position(|offset| container.part_at(*offset).is_none()) {
            Some(index) => Err(error!(Invalid, "part {index} runs past the container's end")
                .at(HEADER_BYTES + 4 * index)),
            None => Ok(container),
        }
    }

    fn part_at(&self, offset: [u8; 4]) -> Option<Part<'a>> {
        let start = u32::from_le_bytes(offset) as usize;
        let (tag, rest) = self.bytes.get(start..)?.split_first_chunk()?;
        let (size, rest) = rest.split_first_chunk()?;
        let data = rest.get(..u32::from_le_bytes(*size) as usize)?;
        Some(Part { tag: Tag(*tag), data, offset: start + PART_HEADER_BYTES })
    }

    /// The container's bytes, without any that trail it.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// All parts, in the order of the table.
    pub fn parts(&self) -> impl Iterator<Item = Part<'a>> {
        self.offsets.iter().filter_map(|offset| self.part_at(*offset))
    }

    /// The first part that has one of these names.
    #[inline]
    pub fn find(&self, tags: &[&[u8; 4]]) -> Option<Part<'a>> {
        let has_name = |offset: &&[u8; 4]| {
            let part = self.bytes.get(u32::from_le_bytes(**offset) as usize..);
            part.and_then(<[u8]>::first_chunk).is_some_and(|tag| tags.contains(&tag))
        };
        self.part_at(*self.offsets.iter().find(has_name)?)
    }

    /// Computes the checksum and compares it with the stored one.
    pub fn checksum(&self) -> Checksum {
        checksum::check(self.bytes)
    }

    /// The optional features that the `SFI0` part states.
    pub fn features(&self) -> Features {
        let bits = self.find(&[b"SFI0"]).and_then(|part| part.data.first_chunk().copied());
        Features(bits.map_or(0, u64::from_le_bytes))
    }
}

/// Builds a signed container from parts.
pub fn assemble(parts: &[(Tag, &[u8])]) -> Vec<u8> {
    // An effect is alone in its container, and FXC does not pad it.
    join(parts, if matches!(parts, [(tag, _)] if tag.0 == *b"FX10") { 1 } else { 4 })
}

/// The same, but each part keeps its exact size, as after `D3DSetBlobPart`.
pub fn assemble_unpadded(parts: &[(Tag, &[u8])]) -> Vec<u8> {
    join(parts, 1)
}

/// Every part starts at a whole word. `alignment` says whether its stated size includes its
/// padding.
fn join(parts: &[(Tag, &[u8])], alignment: usize) -> Vec<u8> {
    let table_end = HEADER_BYTES + 4 * parts.len();
    let stated_size = |data: &[u8]| data.len().next_multiple_of(alignment);
    let end = |previous: usize, data| {
        previous.next_multiple_of(4) + PART_HEADER_BYTES + stated_size(data)
    };
    let size = parts.iter().fold(table_end, |previous, (_, data)| end(previous, data));
    let mut bytes = Vec::with_capacity(size);
    bytes.extend(MAGIC);
    // The checksum is filled in last.
    bytes.resize(VERSION_OFFSET, 0);
    bytes.extend([VERSION, size as u32, parts.len() as u32].map(u32::to_le_bytes).as_flattened());
    let mut offset = table_end;
    for (_, data) in parts {
        bytes.extend((offset.next_multiple_of(4) as u32).to_le_bytes());
        offset = end(offset, data);
    }
    for (tag, data) in parts {
        bytes.resize(bytes.len().next_multiple_of(4), if alignment == 1 { GAP } else { 0 });
        bytes.extend(tag.0);
        bytes.extend((stated_size(data) as u32).to_le_bytes());
        bytes.extend_from_slice(data);
    }
    bytes.resize(size, 0);
    sign(&mut bytes);
    bytes
}
