//! Finding shaders inside other files.

use super::arrays;
use crate::format::Format;
use crate::input::{self, Input};
use crate::read;
use dxshift_interface::{Error, ErrorKind, Result, limits};
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};

/// The bytes that are read at once, few enough to stay in the processor's cache.
const CHUNK: usize = 256 << 10;
/// The places that are ruled out at once.
const BLOCK: usize = 64;
const MARK_BYTES: usize = 4;
/// Near misses may cost this many times the bytes so far, after which none is searched for what it
/// encloses.
const MISS_FACTOR: u64 = 16;
/// What counts as the bytes so far at the start of a stream.
const MISS_ALLOWANCE: u64 = 4 << 20;

/// A shader, root signature or effect inside a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// The byte of the file at which it starts.
    pub offset: u64,
    /// What it is.
    pub format: Format,
    /// Its content, as a file of its own.
    pub bytes: Vec<u8>,
}

/// Finds bytecode at any offset of any file, and gives each different one once, however many files
/// it scans.
///
/// ```
/// let shader = include_bytes!("../../examples/tint.dxbc");
/// let archive = [b"header", &shader[..], b"!", shader].concat();
/// let found = dxshift::Scanner::new().scan(&archive[..]).collect::<std::io::Result<Vec<_>>>()?;
/// assert_eq!((found.len(), found[0].offset, &found[0].bytes[..]), (1, 6, &shader[..]));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Scanner {
    keys: RandomState,
    seen: HashSet<[u64; 2]>,
    duplicates: u64,
}

impl Scanner {
    /// A scanner that has seen nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many finds were left out because it had given them before.
    pub fn duplicates(&self) -> u64 {
        self.duplicates
    }

    /// What a stream holds, in order. Each find has been decoded, and nothing inside one is given
    /// apart. A stream that is text is searched for C arrays and hex digits too.
    pub fn scan(&mut self, reader: impl Read) -> impl Iterator<Item = io::Result<Found>> {
        let mut window =
            Window { reader, bytes: Vec::new(), base: 0, position: 0, has_ended: false, missed: 0 };
        let mut arrays = Vec::new().into_iter();
        let mut is_at_start = true;
        let mut next_find = move || {
            if is_at_start {
                is_at_start = false;
                arrays = window.arrays()?.into_iter();
            }
            match arrays.next() {
                Some(found) => Ok(Some(found)),
                None => window.next(),
            }
        };
        let finds = std::iter::from_fn(move || next_find().transpose());
        finds.filter(|found| match found {
            Ok(found) => self.is_new(&found.bytes),
            Err(_) => true,
        })
    }

    /// Two keyed hashes stand for the bytes, so that memory does not grow with their size.
    fn is_new(&mut self, bytes: &[u8]) -> bool {
        let is_new = self.seen.insert([0_u8, 1].map(|half| self.keys.hash_one((half, bytes))));
        if !is_new {
            self.duplicates += 1;
        }
        is_new
    }
}

/// The part of a stream that is in memory.
struct Window<R> {
    reader: R,
    bytes: Vec<u8>,
    /// Where `bytes` starts in the stream.
    base: u64,
    /// The first byte that may still start a find.
    position: usize,
    has_ended: bool,
    /// The bytes that were decoded in vain.
    missed: u64,
}

/// The first place at which a mark starts.
fn find_mark(bytes: &[u8]) -> Option<usize> {
    // This test has no branch, so that it becomes vector code.
    let may_have_mark = |block: &[u8; BLOCK + MARK_BYTES]| {
        (0..BLOCK).fold(false, |any, at| {
            let second = block[at + 1];
            let third = block[at + 2];
            let fourth = block[at + 3];
            let is_version_token = (third & fourth >= 0xfe) & (second.wrapping_sub(1) < 0x20);
            let is_container = (third == b'B') & (fourth == b'C');
            let is_texture_shader = (third == b'X') & (fourth == b'T');
            let is_xna = (third == 0xf0) & (fourth == 0xbc);
            any | is_version_token | is_container | is_texture_shader | is_xna
        })
    };
    let starts = (0..bytes.len())
        .step_by(BLOCK)
        .filter(|&start| bytes[start..].first_chunk().is_none_or(may_have_mark));
    let is_mark =
        |at: &usize| Format::of_mark(&bytes[*at..]).is_some_and(|format| format != Format::Spirv);
    starts.into_iter().find_map(|start| (start..bytes.len().min(start + BLOCK)).find(is_mark))
}

impl<R: Read> Window<R> {
    /// Drops what is done with, and reads at least as much again as is left.
    fn read_more(&mut self) -> io::Result<()> {
        self.bytes.drain(..self.position);
        self.base += std::mem::take(&mut self.position) as u64;
        let wanted = self.bytes.len().max(CHUNK);
        self.bytes.reserve(wanted);
        // After an error the stream counts as ended.
        self.has_ended = true;
        self.has_ended =
            self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.bytes)? < wanted;
        Ok(())
    }

    /// Reads on while the stream looks like a text that has arrays, and gives those if that is all
    /// of it.
    fn arrays(&mut self) -> io::Result<Vec<Found>> {
        let is_text =
            |bytes: &[u8]| encoding_rs::Encoding::for_bom(bytes).is_some() || !bytes.contains(&0);
        while is_text(&self.bytes) && self.bytes.len() < limits::INPUT_BYTES {
            if self.has_ended {
                let arrays = arrays::find(&input::text(&self.bytes).unwrap_or_default());
                let found =
                    |array: arrays::Array| Found::at(array.offset as u64, &array.bytes).ok();
                return Ok(arrays.into_iter().filter_map(found).collect());
            }
            self.read_more()?;
        }
        Ok(Vec::new())
    }

    fn next(&mut self) -> io::Result<Option<Found>> {
        loop {
            let Some(distance) = find_mark(&self.bytes[self.position..]) else {
                if self.has_ended {
                    return Ok(None);
                }
                self.position = self.position.max(self.bytes.len().saturating_sub(MARK_BYTES - 1));
                self.read_more()?;
                continue;
            };
            self.position += distance;
            let offset = self.base + self.position as u64;
            let rest = &self.bytes[self.position..];
            match Found::at(offset, &rest[..rest.len().min(limits::INPUT_BYTES)]) {
                Ok(found) => {
                    self.position += found.bytes.len();
                    return Ok(Some(found));
                }
                Err(error)
                    if error.kind() == ErrorKind::Truncated
                        && !self.has_ended
                        && rest.len() < limits::INPUT_BYTES =>
                {
                    self.read_more()?;
                }
                Err(error) => self.pass_miss(&error),
            }
        }
    }

    /// Moves on from a mark that starts no shader.
    fn pass_miss(&mut self, error: &Error) {
        let rest = &self.bytes[self.position..];
        // A container that is cut short costs nothing to refuse.
        let is_free =
            error.kind() == ErrorKind::Truncated && rest.starts_with(dxshift_container::MAGIC);
        let decoded = match error.offset() {
            Some(offset) if !is_free => offset.clamp(1, rest.len()),
            _ => 1,
        };
        let cost = if error.kind() == ErrorKind::Limit { limits::INPUT_BYTES } else { decoded };
        self.missed += cost as u64;
        let is_too_dear =
            self.missed / MISS_FACTOR > self.base + self.position as u64 + MISS_ALLOWANCE;
        self.position += if is_too_dear { decoded } else { 1 };
    }
}

impl Found {
    fn at(offset: u64, rest: &[u8]) -> Result<Self> {
        let input = Input::open(rest, None)?;
        Ok(Self { offset, format: input.format, bytes: rest[..decoded_length(&input)?].to_vec() })
    }
}

/// Decodes an input to be sure of what it is, and gives its length without what follows it.
fn decoded_length(input: &Input) -> Result<usize> {
    match (input.format, &input.container) {
        #[cfg(feature = "d3d9")]
        (Format::D3dbc, _) => read::d3d9::decoded_length(input.bytes),
        #[cfg(feature = "d3d9")]
        (Format::TextureShader, _) => Ok(read::d3d9::texture_shader(input.bytes)?.0.size),
        #[cfg(feature = "effect")]
        (Format::Effect, _) => Ok(dxshift_effect::Effect::read(input.bytes)?.1),
        #[cfg(feature = "dxbc-in")]
        (Format::Dxbc, Some(container)) => {
            read::dxbc::decode(container)?;
            Ok(container.bytes().len())
        }
        #[cfg(feature = "dxil")]
        (Format::Dxil, Some(container)) => {
            read::dxil::decode(container)?;
            Ok(container.bytes().len())
        }
        (Format::RootSignature, Some(container)) => {
            input.root_signature()?;
            Ok(container.bytes().len())
        }
        _ => Err(input.unreadable()),
    }
}
