//! The Direct3D 9 programs that the level 9 profiles carry.

use super::tables::{Comments, Row};
use crate::listing::level9::{CONVERSIONS, PARTS};
use dxshift_container::{Cursor, Parts, Tag};
use dxshift_d3d9::{assemble, encode::Encoder};
use dxshift_interface::{Result, Stage, ensure};

const HEADER_BYTES: usize = 36;
/// The tables as the header lists them.
const FLOATS: usize = 0;
const INTEGERS: usize = 1;
const BOOLEANS: usize = 2;
const SAMPLERS: usize = 3;
const GENERATED: usize = 4;

fn pair(low: u16, high: u16) -> u16 {
    low & 0xff | high << 8
}

/// The table that a row belongs to, told by its shape, and its fields.
fn record(row: Row) -> Result<Option<(usize, Vec<u16>)>> {
    let (letter, is_from_buffer) = match row.text.as_bytes() {
        [letter, b'0'..=b'9', ..] => (*letter, row.text.contains("cb")),
        _ => return Ok(None),
    };
    Ok(Some(match letter {
        b'c' if is_from_buffer => {
            let columns = "register, buffer, start, count, four conversions";
            let [target, buffer, start, count] = row.numbers(0, columns)?;
            let code = |name: &str| {
                CONVERSIONS.iter().position(|known| *known == name.trim()).map(|code| code as u16)
            };
            let codes: Vec<_> = row.text.split(['(', ',', ')']).filter_map(code).collect();
            let [x, y, z, w] = codes[..] else { return Err(row.malformed(columns)) };
            (FLOATS, vec![buffer, start, count, target, pair(x, y), pair(z, w)])
        }
        b'i' | b'b' if is_from_buffer => {
            let [target, buffer, source, component] =
                row.numbers(0, "register, buffer, source, component")?;
            (
                if letter == b'i' { INTEGERS } else { BOOLEANS },
                vec![buffer, source, component, target],
            )
        }
        b's' => {
            let [target, sampler, texture] = row.numbers(0, "target, sampler, resource")?;
            (SAMPLERS, vec![pair(texture, sampler), target])
        }
        b'c' => (
            GENERATED,
            vec![u16::from(!row.text.ends_with("offset")), row.numbers::<1>(0, "register")?[0]],
        ),
        _ => return Ok(None),
    }))
}

/// Assembles the program that `text` is at, with the tables in the comments before it.
pub(super) fn assemble(text: &mut Cursor, comments: Comments, parts: &mut Parts) -> Result<()> {
    let title = |row: Row| {
        PARTS.iter().find(|(_, title)| row.starts_with(&format!("{title} shader bytecode:")))
    };
    let mut ahead = *text;
    let (Some((tag, _)), Some(version)) =
        (comments.rows().filter_map(title).last(), assemble::take_version(&mut ahead))
    else {
        return Err(text.expected("a profile such as ps_4_0"));
    };
    let mut code = Encoder::default();
    code.start(version);
    *text = ahead;
    assemble::instructions(text, &mut code)?;

    let mut tables: [(usize, Vec<u16>); 5] = Default::default();
    for row in comments.rows().skip_while(|row| !row.starts_with("Target")) {
        if let Some((table, fields)) = record(row)? {
            tables[table].0 += 1;
            tables[table].1.extend(fields);
        }
    }
    let (mut header, mut fields) = ([0; HEADER_BYTES / 4], Vec::new());
    for table in [SAMPLERS, FLOATS, INTEGERS, BOOLEANS, GENERATED] {
        header[4 + table] = ((HEADER_BYTES + fields.len()) << 16 | tables[table].0) as u32;
        fields.extend(tables[table].1.iter().flat_map(|field| field.to_le_bytes()));
    }
    let (start, words) = ((HEADER_BYTES + fields.len()) as u32, code.finish());
    ensure!(start <= 0xffff, Limit, "the tables of a level 9 program take {start} bytes");
    let (kind, size) = (
        if version.stage == Stage::Vertex { 0xfffe_0200 } else { 0xffff_0200 },
        4 * words.len() as u32,
    );
    header[..4].copy_from_slice(&[start + size, kind, size, start]);
    let bytes =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    parts.set(Tag(**tag), [bytes(&header), fields, bytes(words)].concat());
    Ok(())
}
