//! Numbers in a string of bits.

use crate::bitcode::CHAR6;

/// The bits of the nine six-bit chunks that one load holds.
const CHUNK_BITS: usize = 54;
/// The top bit of each of those, which says that the number goes on.
const MORE_BITS: u64 = 0x20_8208_2082_0820;
/// The bits of four chunks, which most numbers fit in.
const SHORT_BITS: u32 = 24;

/// How one number is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    /// It takes no bits.
    Literal(u64),
    Fixed(u32),
    /// Chunks of six bits, as all records without an abbreviation have.
    Variable6,
    Variable(u32),
    Char6,
}

/// A position in the input. Past the end it reads zeros.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    pub bytes: &'a [u8],
    pub position: usize,
}

impl Bits<'_> {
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

    pub fn left(&self) -> usize {
        (8 * self.bytes.len()).saturating_sub(self.position)
    }

    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    #[inline(always)]
    pub fn variable(&mut self, width: u32) -> u64 {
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
        let word = self.peek();
        let ends = !word & MORE_BITS;
        let chunks = word & through_lowest(ends);
        if chunks >> SHORT_BITS != 0 {
            return self.variable(6);
        }
        self.position += ends.trailing_zeros() as usize + 1;
        join_chunks(chunks)
    }

    /// Takes two numbers from one load, because each load has to wait for the length of the number
    /// before.
    #[inline(always)]
    fn two_variable6(&mut self) -> [u64; 2] {
        let word = self.peek();
        let ends = !word & MORE_BITS;
        let later_ends = ends & ends.wrapping_sub(1);
        let first = word & through_lowest(ends);
        let second = (word & through_lowest(later_ends)).wrapping_shr(ends.trailing_zeros() + 1);
        if (first | second) >> SHORT_BITS != 0 || later_ends == 0 {
            return [self.variable(6), self.variable(6)];
        }
        self.position += later_ends.trailing_zeros() as usize + 1;
        let both = join_chunks(first | second << 32);
        [both & 0xffff_ffff, both >> 32]
    }

    #[inline(always)]
    pub fn number(&mut self, encoding: Encoding) -> u64 {
        // Tests for the two usual encodings are faster than a jump through a table.
        if let Encoding::Fixed(width) = encoding {
            self.fixed(width)
        } else if encoding == Encoding::Variable6 {
            self.variable6()
        } else {
            let (value, position) = self.rare_number(encoding);
            self.position = position;
            value
        }
    }

    /// Gives the position after the number too.
    #[inline(never)]
    fn rare_number(mut self, encoding: Encoding) -> (u64, usize) {
        let value = match encoding {
            Encoding::Literal(value) => value,
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Variable6 => self.variable(6),
            Encoding::Variable(width) => self.variable(width),
            Encoding::Char6 => CHAR6[self.fixed(6) as usize].into(),
        };
        (value, self.position)
    }

    /// Reads as many numbers as `numbers` holds.
    #[inline(always)]
    pub fn fill(&mut self, numbers: &mut [u64], encoding: Encoding) {
        if encoding != Encoding::Variable6 {
            return numbers.fill_with(|| self.number(encoding));
        }
        let (pairs, rest) = numbers.as_chunks_mut();
        for pair in pairs {
            *pair = self.two_variable6();
        }
        if let [last] = rest {
            *last = self.variable6();
        }
    }

    /// Appends `count` numbers to a text.
    #[inline]
    pub fn append_text(&mut self, text: &mut Vec<u8>, count: usize, encoding: Encoding) {
        const BYTES_IN_LOAD: usize = 7;
        let end = text.len() + count;
        match encoding {
            Encoding::Fixed(8) => {
                let after = self.position + 8 * count;
                for _ in 0..count.div_ceil(BYTES_IN_LOAD) {
                    text.extend_from_slice(&self.peek().to_le_bytes()[..BYTES_IN_LOAD]);
                    self.position += 8 * BYTES_IN_LOAD;
                }
                text.truncate(end);
                self.position = after;
            }
            Encoding::Char6 => text.extend((0..count).map(|_| CHAR6[self.fixed(6) as usize])),
            _ => text.extend((0..count).map(|_| self.number(encoding) as u8)),
        }
    }

    /// Goes past `count` numbers.
    #[inline]
    pub fn skip(&mut self, count: usize, encoding: Encoding) {
        match encoding {
            Encoding::Literal(_) => {}
            Encoding::Fixed(width) => self.position += count * width as usize,
            Encoding::Char6 => self.position += count * 6,
            Encoding::Variable6 => self.skip_variable6(count),
            Encoding::Variable(width) => {
                for _ in 0..count {
                    self.variable(width);
                }
            }
        }
    }

    /// Counts the chunks that end a number, a load at a time. The zeros past the end are such.
    fn skip_variable6(&mut self, mut count: usize) {
        while count > 0 {
            let mut ends = !self.peek() & MORE_BITS;
            // The product adds up the nine bits in the place of the last chunk.
            let found =
                ((ends >> 5).wrapping_mul(MORE_BITS >> 5) >> (CHUNK_BITS - 6) & 63) as usize;
            if found >= count {
                for _ in 1..count {
                    ends &= ends - 1;
                }
                self.position += ends.trailing_zeros() as usize + 1;
                return;
            }
            self.position += CHUNK_BITS;
            count -= found;
        }
    }
}

/// The bits up to the lowest that is set, and that one; all bits if none is.
#[inline(always)]
fn through_lowest(bits: u64) -> u64 {
    bits ^ bits.wrapping_sub(1)
}

/// Closes the gaps between the five low bits of four chunks, in each half of a word.
#[inline(always)]
fn join_chunks(chunks: u64) -> u64 {
    let pairs = chunks & 0x0001_f01f_0001_f01f | chunks >> 1 & 0x003e_03e0_003e_03e0;
    pairs & 0x0000_03ff_0000_03ff | pairs >> 2 & 0x000f_fc00_000f_fc00
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    let rest = bytes.get(start..).unwrap_or_default();
    rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Numbers of every length, next to one another in every order.
    fn numbers() -> Vec<u64> {
        let sizes = [0, 1, 31, 32, 1023, 1024, 32768, (1 << 20) - 1, 1 << 20, 1 << 25, u64::MAX];
        sizes.iter().flat_map(|&first| sizes.map(|second| [first, second])).flatten().collect()
    }

    /// The format's own definition, a bit at a time.
    fn encode(numbers: &[u64]) -> Vec<u8> {
        let mut bits = Vec::new();
        for &(mut number) in numbers {
            loop {
                bits.extend((0..5).map(|bit| number >> bit & 1 == 1));
                number >>= 5;
                bits.push(number != 0);
                if number == 0 {
                    break;
                }
            }
        }
        let byte = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
        bits.chunks(8).map(byte).collect()
    }

    #[test]
    fn what_follows_any_skip_is_read_right() {
        let numbers = numbers();
        let bytes = encode(&numbers);
        for skipped in 0..=numbers.len() {
            let mut bits = Bits { bytes: &bytes, position: 0 };
            let mut read = vec![0; numbers.len() - skipped];
            bits.skip(skipped, Encoding::Variable6);
            bits.fill(&mut read, Encoding::Variable6);
            assert_eq!(read, numbers[skipped..]);
            assert!(bits.left() < 8);
        }
    }
}
