//! The Direct3D 9 programs that the level 9 profiles carry.

use super::tables::{Comments, Row};
use crate::level9::{self, CONVERSIONS, FIRST_CLIP_PLANE, POSITION_OFFSET, Record, Table};
use crate::listing::level9::PARTS;
use dxshift_container::{Cursor, Parts, Tag};
use dxshift_d3d9::{assemble, encode::Encoder};
use dxshift_interface::Result;

/// Two bytes as one field.
fn pair(low: u16, high: u16) -> u16 {
    (low & 0xff) | high << 8
}

/// The record that a row states. Its shape tells the table.
fn record(row: Row) -> Result<Option<Record>> {
    let (letter, first_register) = match *row.text.as_bytes() {
        [b'c', b'l', b'i', b'p', b'0'..=b'9', ..] => (b'c', FIRST_CLIP_PLANE),
        [letter, b'0'..=b'9', ..] => (letter, 0),
        _ => return Ok(None),
    };
    let is_from_buffer = row.text.contains("cb");
    let (table, fields) = match letter {
        b'c' if is_from_buffer => {
            let columns = "register, buffer, start, count, four conversions";
            let [target, buffer, start, count] = row.numbers(0, columns)?;
            let code = |name: &str| {
                CONVERSIONS.iter().position(|known| *known == name.trim()).map(|code| code as u16)
            };
            let codes: Vec<_> = row.text.split(['(', ',', ')']).filter_map(code).collect();
            let [x, y, z, w] = codes[..] else { return Err(row.malformed(columns)) };
            (
                Table::Floats,
                vec![buffer, start, count, first_register | target, pair(x, y), pair(z, w)],
            )
        }
        b'i' | b'b' if is_from_buffer => {
            let [target, buffer, source, component] =
                row.numbers(0, "register, buffer, source, component")?;
            let table = if letter == b'i' { Table::Integers } else { Table::Booleans };
            (table, vec![buffer, source, component, target])
        }
        b's' => {
            let [target, sampler, texture] = row.numbers(0, "target, sampler, resource")?;
            (Table::Samplers, vec![pair(texture, sampler), target])
        }
        b'c' => {
            const UNKNOWN: u16 = 1;
            let [target] = row.numbers(0, "register")?;
            let content = if row.text.ends_with("offset") { POSITION_OFFSET } else { UNKNOWN };
            (Table::Generated, vec![content, target])
        }
        _ => return Ok(None),
    };
    Ok(Some(Record { table, fields }))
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

    let mut records = Vec::new();
    for row in comments.rows().skip_while(|row| !row.starts_with("Target")) {
        records.extend(record(row)?);
    }
    parts.set(Tag(**tag), level9::write(version.stage, &records, code.finish())?);
    Ok(())
}
