//! Finding shaders inside other files.

use crate::read::{Input, mark};
use crate::{ErrorKind, Format, limits};
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};

/// The bytes that are read at once, few enough to stay in the processor's cache.
const CHUNK: usize = 256 << 10;
/// The places that are ruled out at once.
const BLOCK: usize = 64;
const MARK_BYTES: usize = 4;
/// Near misses may cost this many times the bytes so far, after which none is searched for what it encloses.
const MISS_FACTOR: u64 = 16;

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

/// Finds bytecode at any offset of any file, and gives each different one once, however many files it scans.
///
/// ```
/// let shader = include_bytes!("../examples/tint.dxbc");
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

    /// What a stream holds, in order. Each find has been decoded, and nothing inside one is given apart.
    /// A stream that is text is searched for C arrays and hex digits too.
    pub fn scan(&mut self, reader: impl Read) -> impl Iterator<Item = io::Result<Found>> {
        let mut window = Window { reader, bytes: Vec::new(), base: 0, position: 0, has_ended: false, missed: 0 };
        let mut arrays = None;
        let next = move || {
            if arrays.is_none() {
                arrays = Some(Vec::new().into_iter());
                arrays = Some(window.arrays()?.into_iter());
            }
            arrays.iter_mut().flatten().next().map_or_else(|| window.next(), |found| Ok(Some(found)))
        };
        std::iter::from_fn({
            let mut next = next;
            move || next().transpose()
        })
        .filter(|found| {
            let Ok(Found { bytes, .. }) = found else { return true };
            let is_new = self.seen.insert([0, 1].map(|half: u8| self.keys.hash_one((half, bytes))));
            if !is_new {
                self.duplicates += 1;
            }
            is_new
        })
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
            let (second, third, fourth) = (block[at + 1], block[at + 2], block[at + 3]);
            any | (third & fourth >= 0xfe) & (second.wrapping_sub(1) < 0x20)
                | (third == b'B') & (fourth == b'C')
                | (third == b'X') & (fourth == b'T')
                | (third == 0xf0) & (fourth == 0xbc)
        })
    };
    let starts =
        (0..bytes.len()).step_by(BLOCK).filter(|&start| bytes[start..].first_chunk().is_none_or(may_have_mark));
    let is_mark = |at: &usize| mark(&bytes[*at..]).is_some_and(|format| format != Format::Spirv);
    starts.into_iter().find_map(|start| (start..bytes.len().min(start + BLOCK)).find(is_mark))
}

impl<R: Read> Window<R> {
    /// Drops what is done with, and reads at least as much again as is left.
    fn read_more(&mut self) -> io::Result<()> {
        self.bytes.drain(..self.position);
        self.base += std::mem::take(&mut self.position) as u64;
        let wanted = self.bytes.len().max(CHUNK);
        self.bytes.reserve(wanted);
        self.has_ended = true;
        self.has_ended = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.bytes)? < wanted;
        Ok(())
    }

    /// Reads on while the stream looks like a text that has arrays, and gives those if that is all of it.
    fn arrays(&mut self) -> io::Result<Vec<Found>> {
        let is_text = |bytes: &[u8]| encoding_rs::Encoding::for_bom(bytes).is_some() || !bytes.contains(&0);
        while is_text(&self.bytes) && self.bytes.len() < limits::INPUT_BYTES {
            if self.has_ended {
                let arrays = crate::saved::arrays(&crate::saved::text(&self.bytes).unwrap_or_default());
                let found = |(offset, bytes): (usize, Vec<u8>)| Found::at(offset as u64, &bytes).ok();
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
            let (offset, rest) = (self.base + self.position as u64, &self.bytes[self.position..]);
            match Found::at(offset, &rest[..rest.len().min(limits::INPUT_BYTES)]) {
                Ok(found) => {
                    self.position += found.bytes.len();
                    return Ok(Some(found));
                }
                Err(error)
                    if error.kind() == ErrorKind::Truncated && !self.has_ended && rest.len() < limits::INPUT_BYTES =>
                {
                    self.read_more()?;
                }
                Err(error) => {
                    // A container that is cut short costs nothing to refuse.
                    let is_free = error.kind() == ErrorKind::Truncated && rest.starts_with(dxshift_container::MAGIC);
                    let cost = error.offset().filter(|_| !is_free).unwrap_or(1).clamp(1, rest.len());
                    self.missed += if error.kind() == ErrorKind::Limit { limits::INPUT_BYTES } else { cost } as u64;
                    self.position += if self.missed / MISS_FACTOR > offset + (4 << 20) { cost } else { 1 };
                }
            }
        }
    }
}

impl Found {
    fn at(offset: u64, rest: &[u8]) -> crate::Result<Self> {
        let input = Input::open(rest, None)?;
        Ok(Self { offset, format: input.format, bytes: rest[..input.decoded_length()?].to_vec() })
    }
}
