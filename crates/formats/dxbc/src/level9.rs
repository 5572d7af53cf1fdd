//! The layout of the part in which a level 9 profile carries its Direct3D 9 program.
//!
//! A header of nine words comes first: the part's size, a version, the program's size and offset,
//! and for each [`Table`] its offset above its number of records. A record is some 16-bit fields.

#[cfg(feature = "write")]
use dxshift_interface::{Result, Stage, ensure};

/// The word of the header that holds the program's offset.
pub(crate) const PROGRAM_WORD: u32 = 3;

/// What the runtime converts a lane of a constant from, by its code.
pub(crate) const CONVERSIONS: [&str; 4] = ["FLT", "BOOL", "INT", "UINT"];

/// The tables from which the runtime fills the program's registers, by their word of the header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Table {
    /// Buffer, first row, number of rows, first `c` register, and four bytes of conversions.
    Floats = 4,
    /// Buffer, row, lane, and the `i` register.
    Integers = 5,
    /// Buffer, row, lane, and the `b` register.
    Booleans = 6,
    /// The texture's and the sampler's register as two bytes, and the `s` register.
    Samplers = 7,
    /// What the runtime computes, and the `c` register that gets it.
    Generated = 8,
}

/// In [`Table::Generated`]: the offset that moves a vertex by half a pixel.
pub(crate) const POSITION_OFFSET: u16 = 0;

/// In [`Table::Floats`], the registers from this one on are the user clip planes.
pub(crate) const FIRST_CLIP_PLANE: u16 = 0x1000;

/// One record, and the table that it belongs to.
#[cfg(feature = "write")]
pub(crate) struct Record {
    pub table: Table,
    pub fields: Vec<u16>,
}

/// The bytes of a part.
#[cfg(feature = "write")]
pub(crate) fn write(stage: Stage, records: &[Record], program: &[u32]) -> Result<Vec<u8>> {
    use Table::*;
    const HEADER_WORDS: usize = 9;
    const VS_2_0: u32 = 0xfffe_0200;
    const PS_2_0: u32 = 0xffff_0200;

    let mut header = [0; HEADER_WORDS];
    let mut tables = Vec::new();
    // FXC stores the tables in another order than the header names them in.
    for table in [Samplers, Floats, Integers, Booleans, Generated] {
        let offset = 4 * HEADER_WORDS + tables.len();
        let mut count = 0;
        for record in records.iter().filter(|record| record.table == table) {
            tables.extend(record.fields.iter().flat_map(|field| field.to_le_bytes()));
            count += 1;
        }
        header[table as usize] = (offset << 16 | count) as u32;
    }
    let start = (4 * HEADER_WORDS + tables.len()) as u32;
    ensure!(start <= u16::MAX.into(), Limit, "the tables of a level 9 program take {start} bytes");
    let version = if stage == Stage::Vertex { VS_2_0 } else { PS_2_0 };
    let size = 4 * program.len() as u32;
    header[..4].copy_from_slice(&[start + size, version, size, start]);
    Ok([crate::bytes_of(&header), tables, crate::bytes_of(program)].concat())
}
