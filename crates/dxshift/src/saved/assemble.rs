//! Assembly text to bytecode.

use crate::format::Format;
use crate::input;
use dxshift_container::root_signature::{RootSignature, Version};
use dxshift_container::{Cursor, Parts, Tag};
use dxshift_interface::{Error, Result, bail, error};

/// `original` is the bytecode that was listed.
pub(super) fn assemble(listing: &[u8], original: Option<&[u8]>) -> Result<Vec<u8>> {
    let text = input::text(listing)?;
    match language(&text) {
        #[cfg(feature = "d3d9")]
        Some(Format::D3dbc) => {
            let comments = match original {
                Some(original) => {
                    dxshift_d3d9::assemble::comments(original).map_err(of_original)?
                }
                None => Vec::new(),
            };
            dxshift_d3d9::assemble::assemble(&text, &comments)
        }
        Some(format @ (Format::Dxbc | Format::RootSignature)) => {
            let mut parts = match original {
                Some(original) => Parts::of(original).map_err(of_original)?,
                None => Parts::default(),
            };
            match format {
                #[cfg(feature = "dxbc")]
                Format::Dxbc if parts.get(b"DXIL").is_none() => {
                    dxshift_dxbc::assemble::assemble(&text, &mut parts)?
                }
                Format::RootSignature => {
                    parts.set(Tag(*b"RTS0"), root_signature(&text)?.to_bytes())
                }
                _ => {
                    bail!(Unsupported, "a listing of DXBC cannot be assembled into this container")
                }
            }
            Ok(parts.to_bytes())
        }
        Some(format) => bail!(Unsupported, "this build of dxshift does not assemble {format}"),
        None if text.contains("target triple = \"dxil") => {
            bail!(Unsupported, "a listing of DXIL cannot be assembled")
        }
        None if input::is_too_wide(listing) => Err(input::too_wide()),
        None if Format::detect(listing).is_some() => bail!(UnknownFormat, "it is bytecode already"),
        None => Err(start(&text).expected("a profile such as ps_4_0 or vs_1_1")),
    }
}

pub(super) fn of_original(error: Error) -> Error {
    error!(Options, "the original does not fit the listing: {error}")
}

/// A cursor at the first statement.
fn start(text: &str) -> Cursor<'_> {
    let mut cursor = Cursor::new(text, 0);
    // A stray directive is reported when the text is assembled. But a header hides its listing in
    // `#if 0`.
    while cursor.next_statement().is_err() && !cursor.take_word("if") {
        cursor.skip_line();
    }
    cursor
}

/// The format that a text is the listing of.
pub(super) fn language(text: &str) -> Option<Format> {
    let mut cursor = start(text);
    let mut ahead = cursor;
    if Version::of_profile(ahead.word()).is_some() || RootSignature::starts(text) {
        return Some(Format::RootSignature);
    }
    if !cursor.take_word("preshader") && !cursor.is_at_profile() {
        return None;
    }
    // The level 9 profiles list a Direct3D 9 program first, so a later profile decides.
    while cursor.is_at_profile() || cursor.next_line() {
        // A profile starts with two letters, an underscore and its major version.
        if cursor.is_at_profile() && cursor.line().as_bytes()[3] >= b'4' {
            return Some(Format::Dxbc);
        }
        cursor.skip_line();
    }
    Some(Format::D3dbc)
}

/// A root signature's text, which may start with its profile.
fn root_signature(text: &str) -> Result<RootSignature> {
    let mut cursor = start(text);
    let version = cursor.attempt(|ahead| Version::of_profile(ahead.word()));
    // Spaces stand for what has been read, so that errors keep their offsets.
    let rest = " ".repeat(cursor.offset()) + &text[cursor.offset()..];
    RootSignature::from_text(&rest, version)
}
