//! The bitstream: blocks, abbreviations and records.

use crate::bitcode::{CHAR6, SET_BLOCK, block, encoding, entry};
use crate::model::Span;
use dxshift_interface::{Result, bail, ensure};

/// The bits of four six-bit chunks, which most numbers fit in.
const SHORT_BITS: u32 = 24;

/// One operand of an abbreviation.
#[derive(Clone, Copy, Debug)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
    /// The next encoding is that of the elements.
    Array,
    Blob,
}

/// The allocations of a stream.
#[derive(Debug, Default)]
pub(super) struct Abbreviations {
    encodings: Vec<Encoding>,
    /// Those of all open blocks.
    open: Vec<Span>,
    /// Those that every block with an id starts with.
    shared: [Vec<Span>; block::TYPES as usize + 1],
}

/// What comes next in a block.
pub(super) enum Entry {
    End,
    /// A block with this id, to be entered or skipped.
    Block(u32),
    /// A record with this code.
    Record(u32),
}

/// The state of the block around an open one.
pub(super) struct Outer {
    width: u32,
    first: usize,
}

pub(super) struct Stream<'a> {
    bits: Bits<'a>,
    /// Bits in an abbreviation id.
    width: u32,
    /// The current block's first entry of `open`.
    first: usize,
    abbreviations: &'a mut Abbreviations,
    /// Where the last entry started, in bits.
    start: usize,
    /// How many more fields there may be. Literals take no bits, so they could outgrow the input.
    budget: usize,
}

/// A position in the input. Past the end it reads zeros.
#[derive(Clone, Copy)]
struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    /// At least the next 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.position / 8;
        let word = match self.bytes.get(start..start + 8) {
            Some(bytes) => u64::from_le_bytes(bytes.try_into().unwrap_or_default()),
            None => last_word(self.bytes, start),
        };
        word >> (self.position % 8)
    }

    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    #[inline(always)]
    fn variable(&mut self, width: u32) -> u64 {
        // The top bit of a chunk says that another one follows.
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let mut value = chunk & (more - 1);
        let mut shift = 0;
        while chunk & more != 0 && shift < 64 {
            chunk = self.fixed(width);
            shift += width - 1;
            value |= (chunk & (more - 1)).unbounded_shl(shift);
        }
        value
    }

    /// A number in six-bit chunks. Most of a file is these, and a branch for each chunk would be
    /// mispredicted.
    #[inline(always)]
    fn variable6(&mut self) -> u64 {
        let (value, length) = short_variable6(self.peek());
        if length > SHORT_BITS {
            return self.variable(6);
        }
        self.position += length as usize;
        value
    }

    #[inline(always)]
    fn scalar(&mut self, encoding: Encoding) -> u64 {
        match encoding {
            Encoding::Literal(value) => value,
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Variable(6) => self.variable6(),
            Encoding::Variable(width) => self.variable(width),
            _ => CHAR6[self.fixed(6) as usize].into(),
        }
    }

    /// Takes two numbers from each load, because each load has to wait for the length of the number
    /// before.
    #[inline(always)]
    fn fill_variable6(&mut self, fields: &mut Vec<u64>, count: usize) {
        for _ in 0..count / 2 {
            let word = self.peek();
            let (first, length) = short_variable6(word);
            let (second, further) = short_variable6(word >> (length % 64));
            if length.max(further) <= SHORT_BITS {
                self.position += (length + further) as usize;
                fields.extend_from_slice(&[first, second]);
            } else {
                fields.extend([self.variable(6), self.variable(6)]);
            }
        }
        if count % 2 == 1 {
            fields.push(self.variable6());
        }
    }

    /// Skips `count` numbers of `width` bits, and gives them.
    #[inline(always)]
    fn run(&mut self, count: usize, width: u32) -> impl Iterator<Item = u64> + use<'a> {
        let Self { bytes, position } = *self;
        self.position += count * width as usize;
        (0..count).map(move |index| {
            Self { bytes, position: position + index * width as usize }.fixed(width)
        })
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// A number of things that each take at least one bit.
    #[inline(always)]
    fn count(&mut self) -> Result<usize> {
        let count = self.variable6();
        let left = (8 * self.bytes.len()).saturating_sub(self.position);
        ensure!(count <= left as u64, Invalid, "a record is longer than the bitcode");
        Ok(count as usize)
    }
}

/// The number in six-bit chunks that a word starts with, and its bits. It is wrong if those are
/// more than [`SHORT_BITS`].
#[inline(always)]
fn short_variable6(word: u64) -> (u64, u32) {
    // The top bits of the first four chunks. The first that is clear ends the number.
    const MORE_BITS: u64 = 0x82_0820;
    let last_chunks = !word & MORE_BITS | 1 << SHORT_BITS;
    let word = word & (last_chunks ^ (last_chunks - 1));
    // This closes the gaps between the five low bits of each chunk.
    let value = word & 0x1f | word >> 1 & 0x3e0 | word >> 2 & 0x7c00 | word >> 3 & 0xf_8000;
    (value, last_chunks.trailing_zeros() + 1)
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes
        .get(start..)
        .unwrap_or_default()
        .iter()
        .rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

impl<'a> Stream<'a> {
    /// A stream just after the magic number.
    pub fn new(bytes: &'a [u8], abbreviations: &'a mut Abbreviations) -> Self {
        abbreviations.encodings.clear();
        abbreviations.open.clear();
        for list in &mut abbreviations.shared {
            list.clear();
        }
        Self {
            bits: Bits { bytes, position: 32 },
            width: 2,
            first: 0,
            abbreviations,
            start: 0,
            budget: 8 * bytes.len(),
        }
    }

    /// The byte at which the last entry started.
    pub fn offset(&self) -> usize {
        (self.start / 8).min(self.bits.bytes.len())
    }

    /// Reads up to the next record or block. A record's fields replace `fields`.
    #[inline(always)]
    pub fn next(&mut self, fields: &mut Vec<u64>) -> Result<Entry> {
        loop {
            if let Some(entry) = self.step(fields)? {
                return Ok(entry);
            }
        }
    }

    /// Gives nothing for the definition of an abbreviation.
    #[inline(always)]
    fn step(&mut self, fields: &mut Vec<u64>) -> Result<Option<Entry>> {
        let mut bits = self.bits;
        self.start = bits.position;
        ensure!(bits.position < 8 * bits.bytes.len(), Invalid, "the bitcode ends inside a block");
        fields.clear();
        let entry = match bits.fixed(self.width) as u32 {
            entry::UNABBREVIATED => {
                let code = bits.variable6();
                let count = bits.count()?;
                bits.fill_variable6(fields, count);
                Entry::Record(code as u32)
            }
            entry::END_BLOCK => {
                bits.align();
                Entry::End
            }
            entry::ENTER_BLOCK => Entry::Block(bits.variable(8) as u32),
            entry::DEFINE_ABBREVIATION => {
                self.bits = bits;
                self.define()?;
                return Ok(None);
            }
            id => {
                let index = (id - entry::FIRST_ABBREVIATION) as usize;
                return Ok(Some(Entry::Record(self.abbreviated(bits, index, fields)?)));
            }
        };
        self.bits = bits;
        Ok(Some(entry))
    }

    #[inline(always)]
    fn abbreviated(
        &mut self,
        mut bits: Bits<'a>,
        index: usize,
        fields: &mut Vec<u64>,
    ) -> Result<u32> {
        let Some(span) = self.abbreviations.open.get(self.first + index) else {
            bail!(Invalid, "abbreviation {index} is not defined");
        };
        let encodings = &self.abbreviations.encodings[span.range()];
        // `define` accepts no empty abbreviation, and an array only before the last encoding.
        let code = bits.scalar(encodings[0]);
        for &encoding in &encodings[1..] {
            match (encoding, encodings[encodings.len() - 1]) {
                (Encoding::Array, element) => {
                    let count = bits.count()?;
                    match element {
                        Encoding::Fixed(width) => fields.extend(bits.run(count, width)),
                        Encoding::Char6 => fields.extend(
                            bits.run(count, 6).map(|code| u64::from(CHAR6[code as usize % 64])),
                        ),
                        _ => {
                            for _ in 0..count {
                                fields.push(bits.scalar(element));
                            }
                        }
                    }
                    break;
                }
                (Encoding::Blob, _) => {
                    let count = bits.count()?;
                    bits.align();
                    fields.extend(bits.run(count, 8));
                    bits.align();
                }
                _ => fields.push(bits.scalar(encoding)),
            }
        }
        self.bits = bits;
        self.spend(fields.len())?;
        Ok(code as u32)
    }

    #[inline(always)]
    fn spend(&mut self, fields: usize) -> Result<()> {
        ensure!(
            fields <= self.budget,
            Invalid,
            "the records have more fields than the bitcode has bits"
        );
        self.budget -= fields;
        Ok(())
    }

    #[inline(never)]
    fn define(&mut self) -> Result<()> {
        let bits = &mut self.bits;
        let encodings = &mut self.abbreviations.encodings;
        let start = encodings.len();
        let count = bits.variable(5);
        ensure!(count != 0, Invalid, "an abbreviation is empty");
        for left in (0..count).rev() {
            let is_literal = bits.fixed(1) == 1;
            if is_literal {
                encodings.push(Encoding::Literal(bits.variable(8)));
                continue;
            }
            encodings.push(match bits.fixed(3) {
                kind @ (encoding::FIXED | encoding::VARIABLE) => match bits.variable(5) {
                    0 => Encoding::Literal(0),
                    width @ 1..=32 if kind == encoding::FIXED => Encoding::Fixed(width as u32),
                    width @ 2..=32 => Encoding::Variable(width as u32),
                    width => bail!(Invalid, "an abbreviation has a field of {width} bits"),
                },
                encoding::ARRAY if left == 1 => Encoding::Array,
                encoding::CHAR6 => Encoding::Char6,
                encoding::BLOB if left == 0 => Encoding::Blob,
                _ => bail!(Invalid, "an abbreviation is malformed"),
            });
        }
        self.abbreviations.open.push(Span { start: start as u32, end: encodings.len() as u32 });
        Ok(())
    }

    /// Enters the block that `next` announced.
    pub fn enter(&mut self, id: u32) -> Result<Outer> {
        let outer = Outer { width: self.width, first: self.first };
        let width = self.bits.variable(4);
        ensure!((2..=32).contains(&width), Invalid, "a block's abbreviation ids have {width} bits");
        self.bits.align();
        // The block's length in words matters only for skipping it.
        self.bits.position += 32;
        self.width = width as u32;
        self.first = self.abbreviations.open.len();
        if let Some(shared) = self.abbreviations.shared.get(id as usize) {
            self.abbreviations.open.extend(shared);
        }
        self.spend(self.abbreviations.open.len() - self.first)?;
        Ok(outer)
    }

    /// Returns to the outer block, after `next` announced the end of the inner one.
    pub fn leave(&mut self, outer: Outer) {
        self.abbreviations.open.truncate(self.first);
        self.width = outer.width;
        self.first = outer.first;
    }

    /// Skips the block that `next` announced.
    pub fn skip(&mut self) {
        self.bits.variable(4);
        self.bits.align();
        let words = self.bits.fixed(32).min(self.bits.bytes.len() as u64 / 4);
        self.bits.position += 32 * words as usize;
    }

    /// Reads the block that defines abbreviations for other blocks.
    pub fn block_info(&mut self, fields: &mut Vec<u64>) -> Result<()> {
        let mut target = usize::MAX;
        loop {
            match self.step(fields)? {
                Some(Entry::End) => return Ok(()),
                Some(Entry::Block(_)) => self.skip(),
                Some(Entry::Record(SET_BLOCK)) => {
                    target = fields.first().map_or(usize::MAX, |&id| id as usize)
                }
                Some(Entry::Record(_)) => {}
                None => {
                    let defined = self.abbreviations.open.pop();
                    if let Some(list) = self.abbreviations.shared.get_mut(target) {
                        list.extend(defined);
                    }
                }
            }
        }
    }
}
