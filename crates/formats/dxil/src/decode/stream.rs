//! The bitstream: blocks, abbreviations and records.
//!
//! [`Stream::next`] reads no more of a record than its code and the fields that an abbreviation
//! names one by one. The list that ends it is then read as numbers, read as text, or skipped.

use super::bits::{Bits, Encoding};
use super::too_short;
use crate::bitcode::{SET_BLOCK, block, encoding, entry};
use crate::model::Span;
use dxshift_interface::{Error, Result, bail, ensure, error};

/// What follows the single fields of an abbreviation.
#[derive(Clone, Copy, Debug)]
enum Ending {
    Nothing,
    Array(Encoding),
    Blob,
}

#[derive(Clone, Copy, Debug)]
struct Abbreviation {
    code: Encoding,
    /// The single fields, in `encodings`.
    fields: Span,
    ending: Ending,
}

/// The allocations of a stream.
#[derive(Debug, Default)]
pub(super) struct Buffers {
    encodings: Vec<Encoding>,
    /// The abbreviations of all open blocks.
    open: Vec<Abbreviation>,
    /// Those that every block with an id starts with.
    shared: [Vec<Abbreviation>; block::TYPES as usize + 1],
    /// Room for the fields of a record. It never shrinks.
    fields: Vec<u64>,
}

/// What comes next in a block.
pub(super) enum Entry {
    End,
    /// A block with this id, to be entered or skipped.
    Block(u32),
    /// A record with this code, to be read or skipped.
    Record(u32),
}

/// The state of the block around an open one.
pub(super) struct Outer {
    width: u32,
    first: usize,
}

/// A list of numbers that has not been read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unread {
    position: usize,
    count: usize,
    encoding: Encoding,
}

pub(super) struct Stream<'a> {
    bits: Bits<'a>,
    buffers: &'a mut Buffers,
    /// Bits in an abbreviation id.
    width: u32,
    /// The current block's first entry of `open`.
    first: usize,
    /// Where the last entry started, in bits.
    start: usize,
    /// How many more fields there may be. Literals take no bits, so they could outgrow the input.
    budget: usize,
    /// How many fields of the current record have been read.
    read: usize,
    /// How many follow those, and their encoding.
    unread: usize,
    encoding: Encoding,
}

#[cold]
fn malformed() -> Error {
    error!(Invalid, "an abbreviation is malformed")
}

/// The first `count` entries of a buffer, which grows if it has fewer.
#[inline(always)]
fn room(buffer: &mut Vec<u64>, count: usize) -> &mut [u64] {
    if buffer.len() < count {
        grow(buffer, count);
    }
    &mut buffer[..count]
}

#[cold]
fn grow(buffer: &mut Vec<u64>, count: usize) {
    buffer.resize(count.max(128), 0);
}

/// A number of things that each take at least one bit.
#[inline(always)]
fn count(bits: &mut Bits) -> Result<usize> {
    let count = bits.variable(6);
    ensure!(count <= bits.left() as u64, Invalid, "a record is longer than the bitcode");
    Ok(count as usize)
}

impl<'a> Stream<'a> {
    /// A stream just after the magic number.
    pub fn new(bytes: &'a [u8], buffers: &'a mut Buffers) -> Self {
        buffers.encodings.clear();
        buffers.open.clear();
        for list in &mut buffers.shared {
            list.clear();
        }
        Self {
            bits: Bits { bytes, position: 32 },
            buffers,
            width: 2,
            first: 0,
            start: 0,
            budget: 8 * bytes.len(),
            read: 0,
            unread: 0,
            encoding: Encoding::Variable6,
        }
    }

    /// The byte at which the last entry started.
    #[inline]
    pub fn offset(&self) -> usize {
        (self.start / 8).min(self.bits.bytes.len())
    }

    /// Reads up to the next record or block.
    #[inline(always)]
    pub fn next(&mut self) -> Result<Entry> {
        loop {
            if let Some(entry) = self.step()? {
                return Ok(entry);
            }
        }
    }

    /// Gives nothing for the definition of an abbreviation.
    #[inline(always)]
    fn step(&mut self) -> Result<Option<Entry>> {
        debug_assert_eq!(self.unread, 0, "a record is neither read nor skipped");
        // A copy stays in registers.
        let mut bits = self.bits;
        self.start = bits.position;
        ensure!(bits.position < 8 * bits.bytes.len(), Invalid, "the bitcode ends inside a block");
        let id = bits.fixed(self.width) as u32;
        let entry = if id == entry::UNABBREVIATED {
            let code = bits.variable(6);
            self.read = 0;
            self.unread = count(&mut bits)?;
            self.encoding = Encoding::Variable6;
            Entry::Record(code as u32)
        } else if let Some(index) = id.checked_sub(entry::FIRST_ABBREVIATION) {
            Entry::Record(self.abbreviated(&mut bits, index as usize)?)
        } else if id == entry::END_BLOCK {
            bits.align();
            Entry::End
        } else if id == entry::ENTER_BLOCK {
            Entry::Block(bits.variable(8) as u32)
        } else {
            self.bits = bits;
            self.define()?;
            return Ok(None);
        };
        self.bits.position = bits.position;
        Ok(Some(entry))
    }

    /// Gives the record's code.
    #[inline(always)]
    fn abbreviated(&mut self, bits: &mut Bits, index: usize) -> Result<u32> {
        let Buffers { open, encodings, fields, .. } = &mut *self.buffers;
        let Some(abbreviation) = open.get(self.first + index) else {
            bail!(Invalid, "abbreviation {index} is not defined");
        };
        let code = match abbreviation.code {
            Encoding::Literal(code) => code,
            encoding => bits.number(encoding),
        };
        let encodings = &encodings[abbreviation.fields.range()];
        for (field, &encoding) in room(fields, encodings.len()).iter_mut().zip(encodings) {
            *field = bits.number(encoding);
        }
        self.read = encodings.len();
        match abbreviation.ending {
            Ending::Nothing => {}
            Ending::Array(element) => {
                self.unread = count(bits)?;
                self.encoding = element;
            }
            Ending::Blob => bits.position = self.blob(*bits)?,
        }
        self.spend(self.read + self.unread)?;
        Ok(code as u32)
    }

    /// Reads a blob's bytes as fields, and gives the position after it.
    #[cold]
    fn blob(&mut self, mut bits: Bits) -> Result<usize> {
        let end = self.read + count(&mut bits)?;
        bits.align();
        bits.fill(&mut room(&mut self.buffers.fields, end)[self.read..], Encoding::Fixed(8));
        self.read = end;
        bits.align();
        Ok(bits.position)
    }

    /// Reads `count` more fields of the record, which has as many.
    #[inline(always)]
    fn read_fields(&mut self, count: usize) {
        if count > 0 {
            let mut bits = self.bits;
            let end = self.read + count;
            bits.fill(&mut room(&mut self.buffers.fields, end)[self.read..], self.encoding);
            self.bits.position = bits.position;
            self.read = end;
            self.unread -= count;
        }
    }

    /// All fields of the record.
    #[inline(always)]
    pub fn fields(&mut self) -> &[u64] {
        self.read_fields(self.unread);
        &self.buffers.fields[..self.read]
    }

    /// The first fields of the record. The others stay unread.
    #[inline]
    pub fn first_fields<const N: usize>(&mut self) -> Result<[u64; N]> {
        self.read_fields(N.saturating_sub(self.read).min(self.unread));
        self.buffers.fields[..self.read].first_chunk().copied().ok_or_else(too_short)
    }

    /// Goes past the rest of the record.
    #[inline]
    pub fn skip_record(&mut self) {
        self.bits.skip(std::mem::take(&mut self.unread), self.encoding);
    }

    /// Appends the fields from `first` on to a text. Those before it have been read.
    pub fn text(&mut self, first: usize, text: &mut Vec<u8>) -> Span {
        self.text_start(first, usize::MAX, text)
    }

    /// The same, but it reads at most `count` more fields, and leaves the others unread.
    pub fn text_start(&mut self, first: usize, count: usize, text: &mut Vec<u8>) -> Span {
        let start = text.len() as u32;
        for &field in &self.buffers.fields[first..self.read] {
            text.push(field as u8);
        }
        self.read = first;
        let count = count.min(self.unread);
        let mut bits = self.bits;
        bits.append_text(text, count, self.encoding);
        self.bits = bits;
        self.unread -= count;
        Span { start, end: text.len() as u32 }
    }

    /// Skips the record, if none of it has been read, and gives what [`resume`](Self::resume) needs.
    pub fn postpone(&mut self) -> Option<Unread> {
        if self.read > 0 {
            return None;
        }
        let unread =
            Unread { position: self.bits.position, count: self.unread, encoding: self.encoding };
        self.skip_record();
        Some(unread)
    }

    /// Lets `read` read a record that was postponed. It must come between records.
    pub fn resume(
        &mut self,
        record: Unread,
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let position = std::mem::replace(&mut self.bits.position, record.position);
        self.read = 0;
        self.unread = record.count;
        self.encoding = record.encoding;
        read(self)?;
        self.bits.position = position;
        Ok(())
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
        let mut bits = self.bits;
        let mut left = bits.variable(5);
        ensure!(left != 0, Invalid, "an abbreviation is empty");
        let Operand::Single(code) = operand(&mut bits)? else { return Err(malformed()) };
        let encodings = &mut self.buffers.encodings;
        let start = encodings.len() as u32;
        let mut ending = Ending::Nothing;
        while left > 1 {
            left -= 1;
            match operand(&mut bits)? {
                Operand::Single(encoding) => encodings.push(encoding),
                Operand::Blob if left == 1 => ending = Ending::Blob,
                // The last operand says what the array holds.
                Operand::Array if left == 2 => {
                    let Operand::Single(element) = operand(&mut bits)? else {
                        return Err(malformed());
                    };
                    ending = Ending::Array(element);
                    break;
                }
                _ => return Err(malformed()),
            }
        }
        let fields = Span { start, end: encodings.len() as u32 };
        self.buffers.open.push(Abbreviation { code, fields, ending });
        self.bits = bits;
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
        self.first = self.buffers.open.len();
        if let Some(shared) = self.buffers.shared.get(id as usize) {
            self.buffers.open.extend(shared);
        }
        self.spend(self.buffers.open.len() - self.first)?;
        Ok(outer)
    }

    /// Returns to the outer block, after `next` announced the end of the inner one.
    pub fn leave(&mut self, outer: Outer) {
        self.buffers.open.truncate(self.first);
        self.width = outer.width;
        self.first = outer.first;
    }

    /// Skips the block that `next` announced.
    pub fn skip_block(&mut self) {
        self.bits.variable(4);
        self.bits.align();
        let words = self.bits.fixed(32).min(self.bits.bytes.len() as u64 / 4);
        self.bits.position += 32 * words as usize;
    }

    /// Reads the block that defines abbreviations for other blocks.
    pub fn block_info(&mut self) -> Result<()> {
        let mut target = usize::MAX;
        loop {
            match self.step()? {
                Some(Entry::End) => return Ok(()),
                Some(Entry::Block(_)) => self.skip_block(),
                Some(Entry::Record(SET_BLOCK)) => {
                    target = self.fields().first().map_or(usize::MAX, |&id| id as usize)
                }
                Some(Entry::Record(_)) => self.skip_record(),
                None => {
                    let defined = self.buffers.open.pop();
                    if let Some(list) = self.buffers.shared.get_mut(target) {
                        list.extend(defined);
                    }
                }
            }
        }
    }
}

/// One operand in the definition of an abbreviation.
enum Operand {
    Single(Encoding),
    Array,
    Blob,
}

#[inline(always)]
fn operand(bits: &mut Bits) -> Result<Operand> {
    let is_literal = bits.fixed(1) == 1;
    if is_literal {
        return Ok(Operand::Single(match bits.variable(8) {
            // A field of no bits is 0 too, and is quicker to read.
            0 => Encoding::Fixed(0),
            value => Encoding::Literal(value),
        }));
    }
    Ok(Operand::Single(match bits.fixed(3) {
        kind @ (encoding::FIXED | encoding::VARIABLE) => match bits.variable(5) {
            0 => Encoding::Fixed(0),
            width @ 1..=32 if kind == encoding::FIXED => Encoding::Fixed(width as u32),
            6 => Encoding::Variable6,
            width @ 2..=32 => Encoding::Variable(width as u32),
            width => bail!(Invalid, "an abbreviation has a field of {width} bits"),
        },
        encoding::CHAR6 => Encoding::Char6,
        encoding::ARRAY => return Ok(Operand::Array),
        encoding::BLOB => return Ok(Operand::Blob),
        _ => return Err(malformed()),
    }))
}
