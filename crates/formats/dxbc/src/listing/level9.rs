//! The Direct3D 9 programs that the level 9 profiles carry, each with the tables that feed its
//! registers.

use super::line;
use dxshift_container::{Container, Part};
#[cfg(feature = "write")]
use dxshift_d3d9::listing as program;
use dxshift_interface::Result;

/// What a constant is converted from, by its code.
pub(crate) const CONVERSIONS: [&str; 4] = ["FLT", "BOOL", "INT", "UINT"];
pub(crate) const PARTS: [(&[u8; 4], &str); 3] =
    [(b"Aon9", "Level9"), (b"XNAP", "XNA Prepass"), (b"XNAS", "XNA")];

pub(super) fn programs(out: &mut String, container: &Container) -> Result<()> {
    for (tag, title) in PARTS {
        let Some(part) = container.find(&[tag]) else { continue };
        tables(out, part)?;
        line!(out, "//\n// {title} shader bytecode:\n//");
        let start = part.reader().at(12).word()?;
        out.push_str(&program(part.reader().at(start))?);
    }
    Ok(())
}

#[cfg(not(feature = "write"))]
fn program<Code>(_: Code) -> Result<String> {
    dxshift_interface::bail!(Unsupported, "this build of dxshift does not list level 9 programs")
}

/// The records of the table whose number and offset are at byte `place`, as 16-bit fields.
fn table<const FIELDS: usize>(part: Part, place: u32) -> Result<Vec<[u16; FIELDS]>> {
    let (data, word) = (part.reader(), part.reader().at(place).word()?);
    let fields: Vec<u16> =
        data.at(word >> 16).half_list((word & 0xffff) * FIELDS as u32)?.collect();
    Ok(fields.as_chunks().0.to_vec())
}

fn tables(out: &mut String, part: Part) -> Result<()> {
    let (floats, integers, booleans) =
        (table::<6>(part, 16)?, table::<4>(part, 20)?, table::<4>(part, 24)?);
    if floats.len() + booleans.len() + integers.len() > 0 {
        line!(out, "//\n// Constant buffer to DX9 shader constant mappings:\n//");
    }
    if !floats.is_empty() {
        line!(out, "// Target Reg Buffer  Start Reg # of Regs        Data Conversion");
        line!(out, "// ---------- ------- --------- --------- ----------------------");
        for [buffer, start, count, target, low, high] in floats {
            let name = |code: u8| CONVERSIONS.get(usize::from(code)).copied().unwrap_or("?");
            let ([x, y], [z, w]) = (low.to_le_bytes().map(name), high.to_le_bytes().map(name));
            line!(
                out,
                "// c{target:<9} cb{buffer:<5} {start:9} {count:9}  ({x:>4},{y:>4},{z:>4},{w:>4})"
            );
        }
        line!(out, "//");
    }
    for (letter, records) in
        [('b', booleans), ('i', integers)].into_iter().filter(|(_, records)| !records.is_empty())
    {
        line!(
            out,
            "// Target Reg Buffer  Source Reg Component\n// ---------- ------- ---------- ---------"
        );
        for [buffer, source, component, target] in records {
            line!(out, "// {letter}{target:<9} cb{buffer:<5} {source:10} {component:9}");
        }
        line!(out, "//");
    }
    let samplers = table::<2>(part, 28)?;
    if !samplers.is_empty() {
        line!(out, "//\n// Sampler/Resource to DX9 shader sampler mappings:\n//");
        line!(
            out,
            "// Target Sampler Source Sampler  Source Resource\n// -------------- --------------- ----------------"
        );
        for [[texture, sampler], [target, _]] in
            samplers.into_iter().map(|record| record.map(u16::to_le_bytes))
        {
            line!(out, "// s{target:<13} s{sampler:<14} t{texture:<16}");
        }
        line!(out, "//");
    }
    let generated = table::<2>(part, 32)?;
    if !generated.is_empty() {
        line!(out, "//\n// Runtime generated constant mappings:\n//");
        line!(out, "// Target Reg {:>50}\n// ---------- {:-<50}", "Constant Description", "");
        for [kind, target] in generated {
            line!(
                out,
                "// c{target:<9} {:>50}",
                if kind == 0 { "Vertex Shader position offset" } else { "Unknown" }
            );
        }
        line!(out, "//");
    }
    Ok(())
}
