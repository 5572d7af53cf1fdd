//! Shaders as people save them: as listings, C arrays and hex digits, and inside other files.

mod arrays;
mod assemble;
mod scan;

pub use scan::{Found, Scanner};

use crate::format::Format;
use crate::input;
use dxshift_interface::{Result, bail};
use std::borrow::Cow;

/// The bytecode that an input stands for, if it is a C array, hex text or assembly; otherwise the
/// input itself.
///
/// Every function that reads a shader does this first. `from` is
/// [`Options::from`](crate::Options::from).
///
/// ```
/// let header = b"const DWORD code[] = { 0xfffe0101, /* end */ 0x0000ffff };";
/// assert_eq!(*dxshift::bytecode(header, None)?, [1, 1, 0xfe, 0xff, 0xff, 0xff, 0, 0]);
/// assert_eq!(dxshift::bytecode(b"vs_1_1", None)?, dxshift::bytecode(header, None)?);
/// # Ok::<(), dxshift::Error>(())
/// ```
///
/// # Errors
/// If it is faulty assembly, or if it only contains shaders, which a [`Scanner`] finds.
#[inline]
pub fn bytecode(input: &[u8], from: Option<Format>) -> Result<Cow<'_, [u8]>> {
    if Format::of_mark(input).is_some() || from.is_some_and(Format::is_text) {
        return Ok(input.into());
    }
    unpack(input)
}

fn unpack(input: &[u8]) -> Result<Cow<'_, [u8]>> {
    let text = input::text(input)?;
    // Unity puts a profile before its lettered bytecode, as a listing has one.
    if assemble::language(&text).is_some() && !text.contains(arrays::LETTERED_MAGIC) {
        return Ok(assemble::assemble(input, None)?.into());
    }
    let mut arrays = arrays::find(&text);
    let count = match arrays.len() {
        0 => Scanner::new().scan(input).count(),
        1 => return Ok(arrays.remove(0).bytes.into()),
        count => count,
    };
    match count {
        0 => Ok(input.into()),
        1 => bail!(
            UnknownFormat,
            "it is no shader, but there is one inside it; `dxshift extract` takes it out"
        ),
        _ => bail!(
            UnknownFormat,
            "there are {count} shaders inside it; `dxshift extract` takes them out"
        ),
    }
}

/// Assembles a listing of Direct3D 9 bytecode, of DXBC or of a root signature, from dxshift or from
/// FXC.
///
/// `original` is the shader that was listed. What a listing lacks is taken from it: the constant
/// table, or every part but the code and the signatures.
///
/// ```
/// let original = include_bytes!("../../examples/tint.dxbc");
/// let listing = dxshift::disassemble(original)?;
/// assert_eq!(dxshift::assemble(listing.as_bytes(), Some(original))?, original);
/// # Ok::<(), dxshift::Error>(())
/// ```
///
/// # Errors
/// At the first fault in the text. Its offset counts the bytes of UTF-8 after any byte order mark.
pub fn assemble(listing: &[u8], original: Option<&[u8]>) -> Result<Vec<u8>> {
    let Some(original) = original else { return assemble::assemble(listing, None) };
    let original = bytecode(original, None).map_err(assemble::of_original)?;
    assemble::assemble(listing, Some(&original))
}
