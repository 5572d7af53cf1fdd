//! Bytes to an effect.

mod early;
mod later;

use crate::{Effect, Type, Version};
use dxshift_container::{Container, Reader};
use dxshift_interface::{Name, Result, bail, ensure, error, limits};

/// The first word of the header that XNA 4 puts before an effect. The second is where the effect
/// starts.
const XNA: [u8; 4] = 0xbcf0_0bcf_u32.to_le_bytes();
/// What one type, variable or state counts as against the limit.
const ITEM_BYTES: usize = 256;
/// The same for one element of an array.
const ELEMENT_BYTES: usize = 16;

/// The two areas of an effect: records that follow one another, and the data that their offsets
/// point into.
struct Areas<'a> {
    records: Reader<'a>,
    data: Reader<'a>,
    /// The bytes that may still be copied. Offsets can name the same data again and again.
    budget: usize,
}

impl Effect {
    /// Reads an effect, bare, in a container or after XNA's header. Also gives the bytes that it
    /// takes.
    pub fn read(file: &[u8]) -> Result<(Self, usize)> {
        if file.starts_with(dxshift_container::MAGIC) {
            let container = Container::parse(file)?;
            let part = container
                .find(&[b"FX10"])
                .ok_or_else(|| error!(UnknownFormat, "the container holds no effect"))?;
            let (effect, _) = Self::read_bare(part.reader())?;
            return Ok((effect, container.bytes().len()));
        }
        let start = if file.starts_with(&XNA) {
            let [_, start] = Reader::new(file, 0).words().map_err(|_| cut(file.len()))?;
            start as usize
        } else {
            0
        };
        Self::read_bare(Reader::new(file.get(start..).ok_or_else(|| cut(file.len()))?, start))
    }

    fn read_bare(file: Reader) -> Result<(Self, usize)> {
        let mut areas = Areas { records: file, data: file, budget: limits::INPUT_BYTES };
        let [tag] = areas.next()?;
        let effect = match Version::from_code(tag) {
            Some(Version::V2_0) => early::read(&mut areas),
            Some(version) => later::read(&mut areas, version),
            None => bail!(UnknownFormat, "{tag:#010x} is not the version of an effect"),
        };
        let end = areas.records.offset();
        Ok((effect.map_err(|error| error.at(end))?, end))
    }
}

fn cut(offset: usize) -> dxshift_interface::Error {
    error!(Truncated, "the file ends inside the effect").at(offset)
}

/// What reads lists, and counts their items against the budget.
trait Reading: Sized {
    fn spend(&mut self, bytes: usize) -> Result<()>;

    /// The count comes from the file, so nothing is reserved for it beforehand.
    fn repeat<T>(
        &mut self,
        count: u32,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..count {
            self.spend(ITEM_BYTES)?;
            items.push(read(self)?);
        }
        Ok(items)
    }
}

impl Reading for Areas<'_> {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        let most = limits::INPUT_BYTES;
        ensure!(
            bytes <= self.budget,
            Limit,
            "with each use counted, the effect holds more than {most} bytes"
        );
        self.budget -= bytes;
        Ok(())
    }
}

impl<'a> Areas<'a> {
    fn next_bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.records.bytes(count).map_err(|_| cut(self.records.offset()))
    }

    fn next<const N: usize>(&mut self) -> Result<[u32; N]> {
        Reader::new(self.next_bytes(4 * N)?, 0).words()
    }

    /// Takes the data, which lies before the records that are left.
    fn take_data(&mut self, size: u32) -> Result<()> {
        ensure!(size >= 4, Invalid, "the effect's data lacks the empty item that it starts with");
        let offset = self.records.offset();
        self.data = Reader::new(self.next_bytes(size as usize)?, offset);
        Ok(())
    }

    /// An array without values takes no bytes, but listing and writing it take time for each
    /// element.
    fn admit(&mut self, ty: Type) -> Result<Type> {
        let most = limits::ARRAY_ELEMENTS;
        ensure!(ty.items() <= most, Limit, "a type has more than {most} elements and members");
        self.spend(ELEMENT_BYTES * ty.items() as usize)?;
        Ok(ty)
    }

    /// The bytes that follow their count.
    fn sized(&mut self, offset: u32) -> Result<&'a [u8]> {
        let mut data = self.data.at(offset);
        let size = data.word()?;
        let bytes = data.bytes(size as usize)?;
        self.spend(bytes.len())?;
        Ok(bytes)
    }

    fn numbers(&mut self, offset: u32, count: u32) -> Result<Vec<u32>> {
        let words = self.data.at(offset).word_list(count)?;
        self.spend(4 * words.len())?;
        Ok(words.collect())
    }
}

fn until_zero(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

fn name(bytes: &[u8]) -> Name {
    Name::from_utf8_lossy(until_zero(bytes))
}

fn check_depth(depth: usize) -> Result<()> {
    ensure!(
        depth < limits::LAYOUT_NESTING,
        Limit,
        "types nest deeper than {}",
        limits::LAYOUT_NESTING
    );
    Ok(())
}
