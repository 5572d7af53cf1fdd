//! Assembly text to bytecode.

use crate::container::{Parts, Tag};
use crate::root_signature::{RootSignature, Version};
use crate::{Format, Result};
use dxshift_container::Cursor;
use dxshift_interface::{bail, error};

/// Assembles a listing of Direct3D 9 bytecode, of DXBC or of a root signature, from dxshift or from FXC.
///
/// `original` is the shader that was listed. What a listing lacks is taken from it: the constant table, or
/// every part but the code and the signatures.
///
/// ```
/// let original = include_bytes!("../examples/tint.dxbc");
/// let listing = dxshift::disassemble(original)?;
/// assert_eq!(dxshift::assemble(listing.as_bytes(), Some(original))?, original);
/// # Ok::<(), dxshift::Error>(())
/// ```
///
/// # Errors
/// At the first fault in the text. Its offset counts the bytes of UTF-8 after any byte order mark.
pub fn assemble(listing: &[u8], original: Option<&[u8]>) -> Result<Vec<u8>> {
    let text = crate::saved::text(listing)?;
    let original = original.map(|original| crate::bytecode(original, None)).transpose().map_err(of_original)?;
    match language(&text) {
        #[cfg(feature = "d3d9")]
        Some(Format::D3dbc) => {
            let comments =
                original.as_deref().map(dxshift_d3d9::assemble::comments).transpose().map_err(of_original)?;
            dxshift_d3d9::assemble::assemble(&text, &comments.unwrap_or_default())
        }
        Some(format @ (Format::Dxbc | Format::RootSignature)) => {
            let mut parts = original.as_deref().map(Parts::of).transpose().map_err(of_original)?.unwrap_or_default();
            match format {
                #[cfg(feature = "dxbc")]
                Format::Dxbc if parts.get(b"DXIL").is_none() => dxshift_dxbc::assemble::assemble(&text, &mut parts)?,
                Format::RootSignature => parts.set(Tag(*b"RTS0"), root_signature(&text)?.to_bytes()),
                _ => bail!(Unsupported, "a listing of DXBC cannot be assembled into this container"),
            }
            Ok(parts.to_bytes())
        }
        Some(format) => bail!(Unsupported, "this build of dxshift does not assemble {format}"),
        None if text.contains("target triple = \"dxil") => bail!(Unsupported, "a listing of DXIL cannot be assembled"),
        None if crate::saved::is_too_wide(listing) => Err(crate::saved::too_wide()),
        None if Format::detect(listing).is_some() => bail!(UnknownFormat, "it is bytecode already"),
        None => Err(start(&text).expected("a profile such as ps_4_0 or vs_1_1")),
    }
}

fn of_original(error: crate::Error) -> crate::Error {
    error!(Options, "the original does not fit the listing: {error}")
}

fn start(text: &str) -> Cursor<'_> {
    let mut cursor = Cursor::new(text, 0);
    // A stray directive is reported when the text is assembled. But a header hides its listing in `#if 0`.
    while cursor.next_statement().is_err() && !cursor.take_word("if") {
        cursor.skip_line();
    }
    cursor
}

/// The format that a text is the listing of.
pub(crate) fn language(text: &str) -> Option<Format> {
    let mut cursor = start(text);
    if Version::of_profile({ cursor }.word()).is_some() || RootSignature::starts(text) {
        return Some(Format::RootSignature);
    }
    // The level 9 profiles list a Direct3D 9 program first.
    let mut format = cursor.take_word("preshader").then_some(Format::D3dbc);
    while cursor.is_at_profile() || format.is_some() && cursor.next_line() {
        if cursor.is_at_profile() {
            format = Some(if cursor.line().as_bytes()[3] < b'4' { Format::D3dbc } else { return Some(Format::Dxbc) });
        }
        cursor.skip_line();
    }
    format
}

/// A root signature's text, which may start with its profile.
fn root_signature(text: &str) -> Result<RootSignature> {
    let mut cursor = start(text);
    let version = cursor.attempt(|ahead| Version::of_profile(ahead.word()));
    RootSignature::from_text(&(" ".repeat(cursor.offset()) + &text[cursor.offset()..]), version)
}
