//! The bitstream: blocks, records and abbreviations.

use crate::bitcode::{encoding, entry};

/// One field of an abbreviation.
#[derive(Clone, Copy)]
pub(super) enum Field {
    Literal(u64),
    Fixed(u32),
    /// In chunks of this many bits.
    Variable(u32),
    /// All further fields, each encoded as the last entry of the abbreviation says.
    Array,
}

/// Bits of an abbreviation id, in every block.
const ID_BITS: u32 = 4;

#[derive(Default)]
pub(super) struct Bits {
    pub bytes: Vec<u8>,
    /// Fewer than 32 bits that are not in `bytes` yet.
    pending: u64,
    filled: u32,
    /// For each open block, where its length goes.
    lengths: Vec<usize>,
}

impl Bits {
    #[inline(always)]
    pub fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.filled;
        self.filled += width;
        if self.filled >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.filled -= 32;
        }
    }

    #[inline(always)]
    pub fn variable(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    #[inline(always)]
    pub fn id(&mut self, id: u32) {
        // Outside every block an id has two bits.
        self.fixed(id.into(), if self.lengths.is_empty() { 2 } else { ID_BITS });
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.filled) % 32);
    }

    pub fn enter(&mut self, block: u32) {
        self.id(entry::ENTER_BLOCK);
        self.variable(block.into(), 8);
        self.variable(ID_BITS.into(), 4);
        self.align();
        self.lengths.push(self.bytes.len());
        self.fixed(0, 32);
    }

    pub fn leave(&mut self) {
        self.id(entry::END_BLOCK);
        self.align();
        if let Some(at) = self.lengths.pop() {
            let words = (self.bytes.len() - at) as u32 / 4 - 1;
            self.bytes[at..at + 4].copy_from_slice(&words.to_le_bytes());
        }
    }

    pub fn record(&mut self, code: u32, fields: &[u64]) {
        self.list(code, fields, std::iter::empty());
    }

    /// A record whose last fields come from an iterator.
    #[inline]
    pub fn list(&mut self, code: u32, first: &[u64], rest: impl ExactSizeIterator<Item = u64>) {
        self.id(entry::UNABBREVIATED);
        self.variable(code.into(), 6);
        self.variable((first.len() + rest.len()) as u64, 6);
        for &field in first {
            self.variable(field, 6);
        }
        for field in rest {
            self.variable(field, 6);
        }
    }

    /// The end of a record whose abbreviation ends with an array of bytes.
    pub fn byte_array(&mut self, text: &[u8]) {
        self.variable(text.len() as u64, 6);
        let (words, rest) = text.as_chunks();
        for &word in words {
            self.fixed(u32::from_le_bytes(word).into(), 32);
        }
        for &byte in rest {
            self.fixed(byte.into(), 8);
        }
    }

    pub fn define(&mut self, abbreviation: &[Field]) {
        self.id(entry::DEFINE_ABBREVIATION);
        self.variable(abbreviation.len() as u64, 5);
        for &field in abbreviation {
            match field {
                Field::Literal(value) => {
                    self.fixed(1, 1);
                    self.variable(value, 8);
                }
                Field::Fixed(width) => {
                    self.encoding(encoding::FIXED);
                    self.variable(width.into(), 5);
                }
                Field::Variable(width) => {
                    self.encoding(encoding::VARIABLE);
                    self.variable(width.into(), 5);
                }
                Field::Array => self.encoding(encoding::ARRAY),
            }
        }
    }

    /// A clear bit says that the field is no literal, and three more bits what it is.
    fn encoding(&mut self, kind: u64) {
        self.fixed(kind << 1, 4);
    }
}
