//! The buffer that text is written into.
//!
//! Most pieces of a shader are a few bytes long. Copying a fixed number of bytes and taking back
//! the surplus is several times cheaper than copying exactly as many as are needed.

/// A text of at most 16 bytes, with padding.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    bytes: [u8; 16],
    length: u8,
}

impl Word {
    pub const EMPTY: Self = Self { bytes: [0; 16], length: 0 };

    /// The word with `more` at its end. Tables of words are built with this at compile time.
    pub const fn then(mut self, more: &str) -> Self {
        let (_, free) = self.bytes.split_at_mut(self.length as usize);
        free.split_at_mut(more.len()).0.copy_from_slice(more.as_bytes());
        self.length += more.len() as u8;
        self
    }
}

/// For each number below 1000, its digits with padding, and last their count.
static DIGITS: [[u8; 4]; 1000] = {
    let mut table = [[0; 4]; 1000];
    let mut number = 0;
    while number < table.len() {
        let hundreds = b'0' + (number / 100) as u8;
        let tens = b'0' + (number / 10 % 10) as u8;
        let ones = b'0' + (number % 10) as u8;
        table[number] = match number {
            0..10 => [ones, 0, 0, 1],
            10..100 => [tens, ones, 0, 2],
            _ => [hundreds, tens, ones, 3],
        };
        number += 1;
    }
    table
};

/// Growing text.
#[derive(Default)]
pub(crate) struct Text {
    pub bytes: Vec<u8>,
}

impl Text {
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn truncate(&mut self, length: usize) {
        self.bytes.truncate(length);
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes());
    }

    /// Adds the first `length` bytes.
    #[inline(always)]
    pub fn push_padded<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        let end = self.bytes.len() + length;
        self.bytes.extend_from_slice(bytes);
        self.bytes.truncate(end);
    }

    /// Adds the first `length` bytes of `source`, which usually holds more.
    #[inline]
    pub fn push_start_of(&mut self, source: &[u8], length: usize) {
        match source.first_chunk::<32>() {
            Some(padded) if length <= padded.len() => self.push_padded(padded, length),
            _ => self.bytes.extend_from_slice(&source[..length]),
        }
    }

    #[inline(always)]
    pub fn push_word(&mut self, word: &Word) {
        self.push_padded(&word.bytes, word.length.into());
    }

    #[inline]
    pub fn push_number(&mut self, number: u32) {
        match DIGITS.get(number as usize) {
            Some(digits) => self.push_padded(digits, digits[3].into()),
            None => self.push_long_number(number),
        }
    }

    #[inline(never)]
    fn push_long_number(&mut self, number: u32) {
        self.push_number(number / 10);
        self.bytes.push(b'0' + (number % 10) as u8);
    }
}

impl std::fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.push(text);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_have_their_decimal_digits() {
        for number in (0..1200).chain([10_000, 100_001, u32::MAX]) {
            let mut text = super::Text::default();
            text.push_number(number);
            assert_eq!(text.bytes, number.to_string().as_bytes());
        }
    }
}
