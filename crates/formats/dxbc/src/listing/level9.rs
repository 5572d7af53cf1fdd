//! The Direct3D 9 programs that the level 9 profiles carry, each with the tables that feed its
//! registers.

use super::line;
use crate::level9::{CONVERSIONS, FIRST_CLIP_PLANE, POSITION_OFFSET, PROGRAM_WORD, Table};
use dxshift_container::{Container, Part};
#[cfg(feature = "write")]
use dxshift_d3d9::listing as program;
use dxshift_interface::Result;

/// The parts that hold such a program, with their titles.
pub(crate) const PARTS: [(&[u8; 4], &str); 3] =
    [(b"Aon9", "Level9"), (b"XNAP", "XNA Prepass"), (b"XNAS", "XNA")];

pub(super) fn programs(out: &mut String, container: &Container) -> Result<()> {
    for (tag, title) in PARTS {
        let Some(part) = container.find(&[tag]) else { continue };
        tables(out, part)?;
        line!(out, "//\n// {title} shader bytecode:\n//");
        let start = part.reader().at(4 * PROGRAM_WORD).word()?;
        out.push_str(&program(part.reader().at(start))?);
    }
    Ok(())
}

#[cfg(not(feature = "write"))]
fn program<Code>(_: Code) -> Result<String> {
    dxshift_interface::bail!(Unsupported, "this build of dxshift does not list level 9 programs")
}

/// The records of a table, as 16-bit fields.
fn records<const FIELDS: usize>(part: Part, table: Table) -> Result<Vec<[u16; FIELDS]>> {
    let word = part.reader().at(4 * table as u32).word()?;
    let offset = word >> 16;
    let count = word & 0xffff;
    let fields: Vec<u16> = part.reader().at(offset).half_list(count * FIELDS as u32)?.collect();
    Ok(fields.as_chunks().0.to_vec())
}

fn tables(out: &mut String, part: Part) -> Result<()> {
    constants(out, part)?;
    samplers(out, part)?;
    generated(out, part)
}

fn constants(out: &mut String, part: Part) -> Result<()> {
    let floats = records(part, Table::Floats)?;
    let integers = records(part, Table::Integers)?;
    let booleans = records(part, Table::Booleans)?;
    if floats.len() + booleans.len() + integers.len() > 0 {
        line!(out, "//\n// Constant buffer to DX9 shader constant mappings:\n//");
    }
    if !floats.is_empty() {
        line!(out, "// Target Reg Buffer  Start Reg # of Regs        Data Conversion");
        line!(out, "// ---------- ------- --------- --------- ----------------------");
        for [buffer, start, count, target, low, high] in floats {
            let name = |code: u8| CONVERSIONS.get(usize::from(code)).copied().unwrap_or("?");
            let [x, y] = low.to_le_bytes().map(name);
            let [z, w] = high.to_le_bytes().map(name);
            let target = match target.checked_sub(FIRST_CLIP_PLANE) {
                Some(plane) => format!("clip{plane}"),
                None => format!("c{target}"),
            };
            line!(
                out,
                "// {target:<10} cb{buffer:<5} {start:9} {count:9}  ({x:>4},{y:>4},{z:>4},{w:>4})"
            );
        }
        line!(out, "//");
    }
    for (letter, records) in [('b', booleans), ('i', integers)] {
        if records.is_empty() {
            continue;
        }
        line!(out, "// Target Reg Buffer  Source Reg Component");
        line!(out, "// ---------- ------- ---------- ---------");
        for [buffer, source, component, target] in records {
            line!(out, "// {letter}{target:<9} cb{buffer:<5} {source:10} {component:9}");
        }
        line!(out, "//");
    }
    Ok(())
}

fn samplers(out: &mut String, part: Part) -> Result<()> {
    let samplers = records(part, Table::Samplers)?;
    if !samplers.is_empty() {
        line!(out, "//\n// Sampler/Resource to DX9 shader sampler mappings:\n//");
        line!(out, "// Target Sampler Source Sampler  Source Resource");
        line!(out, "// -------------- --------------- ----------------");
        for [[texture, sampler], [target, _]] in
            samplers.into_iter().map(|record| record.map(u16::to_le_bytes))
        {
            line!(out, "// s{target:<13} s{sampler:<14} t{texture:<16}");
        }
        line!(out, "//");
    }
    Ok(())
}

fn generated(out: &mut String, part: Part) -> Result<()> {
    let generated = records(part, Table::Generated)?;
    if !generated.is_empty() {
        line!(out, "//\n// Runtime generated constant mappings:\n//");
        line!(out, "// Target Reg {:>50}\n// ---------- {:-<50}", "Constant Description", "");
        for [kind, target] in generated {
            let description =
                if kind == POSITION_OFFSET { "Vertex Shader position offset" } else { "Unknown" };
            line!(out, "// c{target:<9} {description:>50}");
        }
        line!(out, "//");
    }
    Ok(())
}
