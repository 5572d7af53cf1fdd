//! Bounds-checked reading of little-endian records.

use dxshift_interface::{Error, Name, Result, error, limits};

/// A position in a part. Its errors name the byte in the whole file.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    data: &'a [u8],
    base: usize,
    position: usize,
}

impl<'a> Reader<'a> {
    /// A reader at the start of `data`, which lies at byte `base` of its file.
    pub fn new(data: &'a [u8], base: usize) -> Self {
        Self { data, base, position: 0 }
    }

    /// A reader at `offset` from the start of the same data.
    #[must_use]
    pub fn at(&self, offset: u32) -> Self {
        Self { position: offset as usize, ..*self }
    }

    /// The position in the whole file, or the end of the data if it lies beyond.
    pub fn offset(&self) -> usize {
        self.base + self.position.min(self.data.len())
    }

    /// The bytes from here on.
    pub fn rest(&self) -> &'a [u8] {
        self.data.get(self.position..).unwrap_or_default()
    }

    #[cold]
    fn past_end(&self) -> Error {
        error!(Invalid, "a record runs past the end of its part").at(self.offset())
    }

    /// The next `count` bytes.
    #[inline]
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        let bytes = self.rest().get(..count).ok_or_else(|| self.past_end())?;
        self.position += count;
        Ok(bytes)
    }

    /// The next 32-bit word.
    #[inline]
    pub fn word(&mut self) -> Result<u32> {
        self.words().map(|[word]| word)
    }

    /// The next `N` 32-bit words.
    #[inline]
    pub fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let words = self.bytes(4 * N)?.as_chunks().0;
        Ok(std::array::from_fn(|index| u32::from_le_bytes(words[index])))
    }

    /// The next `count` 32-bit words.
    pub fn word_list(
        &mut self,
        count: u32,
    ) -> Result<impl ExactSizeIterator<Item = u32> + use<'a>> {
        let (words, _) = self.bytes((count as usize).saturating_mul(4))?.as_chunks();
        Ok(words.iter().map(|word| u32::from_le_bytes(*word)))
    }

    /// The next `count` 16-bit numbers.
    pub fn half_list(
        &mut self,
        count: u32,
    ) -> Result<impl ExactSizeIterator<Item = u16> + use<'a>> {
        let (halves, _) = self.bytes((count as usize).saturating_mul(2))?.as_chunks();
        Ok(halves.iter().map(|half| u16::from_le_bytes(*half)))
    }

    /// A reader at each of the next `count` records of `size` bytes, once all are known to fit.
    pub fn records(
        mut self,
        count: u32,
        size: usize,
    ) -> Result<impl ExactSizeIterator<Item = Self>> {
        let first = self;
        self.bytes((count as usize).saturating_mul(size))?;
        Ok((0..count as usize)
            .map(move |index| Self { position: first.position + index * size, ..first }))
    }

    /// The zero-terminated string at `offset` from the start of the data.
    pub fn name_at(&self, offset: u32) -> Result<Name> {
        let start = self.at(offset);
        match start.rest().iter().take(limits::NAME_BYTES + 1).position(|&byte| byte == 0) {
            Some(length) => Ok(name_from_bytes(&start.rest()[..length])),
            None if start.rest().len() > limits::NAME_BYTES => {
                Err(error!(Limit, "a name is longer than {} bytes", limits::NAME_BYTES)
                    .at(start.offset()))
            }
            None => Err(start.past_end()),
        }
    }
}

/// A name as a file holds it. What is not UTF-8 is replaced.
#[inline]
pub fn name_from_bytes(bytes: &[u8]) -> Name {
    // Checking is several times as fast as the search for what to replace.
    match str::from_utf8(bytes) {
        Ok(text) => Name::new(text),
        Err(_) => Name::from_utf8_lossy(bytes),
    }
}
