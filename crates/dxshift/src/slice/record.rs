//! The line of text in a slice that tells where it came from.

use crate::{Format, Result};
use dxshift_container::{Parts, Tag};
use md5::{Digest, Md5};

const MARK: &str = "dxshift slice of md5 ";
/// Longer ones are cut off, so that each fits in one token or instruction.
const CHARACTERS: usize = 4096;

pub(super) fn start(original: &[u8]) -> String {
    format!("{MARK}{:032x}: ", u128::from_be_bytes(Md5::digest(original).into()))
}

/// The hash of the file that a slice was cut from, and how. Other files have none.
pub fn derivation(file: &[u8]) -> Option<String> {
    let start = file.windows(MARK.len()).rposition(|window| window == MARK.as_bytes())?;
    let line = file[start..].split(u8::is_ascii_control).next()?;
    Some(dxshift_interface::printable(&String::from_utf8_lossy(line)).into())
}

/// The byte after the instructions that come before a module's debug information.
fn spirv_debug_start(module: &[u8]) -> usize {
    /// Extensions, imports, the memory model, entry points, execution modes and capabilities.
    const OPCODES: [u16; 7] = [10, 11, 14, 15, 16, 17, 331];
    let mut at = 20;
    while let Some(word) =
        module.get(at..).and_then(<[u8]>::first_chunk).map(|word| u32::from_ne_bytes(*word))
        && OPCODES.contains(&(word as u16))
    {
        at += 4 * (word >> 16) as usize;
    }
    at
}

/// Adds the record where the format's readers pass over it.
pub(super) fn embed(file: &mut Vec<u8>, format: Format, record: &str) -> Result<()> {
    const D3D9_COMMENT: u32 = 0xfffe;
    const SPIRV_SOURCE_EXTENSION: u32 = 4;
    let record: String = record.chars().take(CHARACTERS).collect();
    let mut padded = record.clone().into_bytes();
    padded.resize((record.len() + 1).next_multiple_of(4), 0);
    let words = padded.len() as u32 / 4;
    let (at, head) = match format {
        Format::Dxbc | Format::Dxil => {
            let mut parts = Parts::of(file)?;
            parts.set(Tag(*b"PRIV"), padded);
            *file = parts.to_bytes();
            return Ok(());
        }
        Format::D3dbc => (file.len() - 4, (words << 16 | D3D9_COMMENT).to_le_bytes()),
        Format::Spirv => {
            (spirv_debug_start(file), ((words + 1) << 16 | SPIRV_SOURCE_EXTENSION).to_ne_bytes())
        }
        _ => {
            // The full stop keeps a backslash from the end of the line.
            let stop = if record.ends_with('\\') { "." } else { "" };
            file.extend(format!("// {record}{stop}\n").bytes());
            return Ok(());
        }
    };
    file.splice(at..at, head.into_iter().chain(padded));
    Ok(())
}
