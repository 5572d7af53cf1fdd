//! The line and column of an error that has only an offset.

use dxshift::{Error, Format, Options, SourcePlace};

/// The characters that are kept on each side of the place.
const REACH: usize = 100;

/// Where an error of translating or reflecting is, if the input is text. The place names no file.
pub fn place_in_source(error: &Error, input: &[u8], options: &Options) -> Option<SourcePlace> {
    let is_text = options.from.is_some_and(Format::is_text) && Format::detect(input).is_none();
    if !is_text {
        return None;
    }
    place(error, &encoding_rs::UTF_8.decode(input).0)
}

/// The same for an error of [`dxshift::bytecode`] or [`dxshift::assemble`].
pub fn place_in_assembly(error: &Error, input: &[u8]) -> Option<SourcePlace> {
    let (text, ..) = encoding_rs::UTF_8.decode(input);
    let is_binary = text.get(..8).unwrap_or_default().contains('\0') || input.starts_with(b"DXBC");
    if is_binary { None } else { place(error, &text) }
}

fn place(error: &Error, text: &str) -> Option<SourcePlace> {
    if Format::detect(text.as_bytes()).is_some() {
        return None;
    }
    // The offset may lie within a character.
    let (before, after) = text.as_bytes().split_at_checked(error.offset()?)?;
    let before = String::from_utf8_lossy(before).replace("\r\n", "\n").replace('\r', "\n");
    let after = String::from_utf8_lossy(after);
    let left = before.rsplit(['\n', '\u{feff}']).next().unwrap_or_default();
    let right = after.split(['\r', '\n']).next().unwrap_or_default();
    let column = left.chars().count();
    let mut place = SourcePlace::default();
    place.line = before.split('\n').count() as u32;
    place.column = column as u32 + 1;
    place.columns = place.column..place.column + 1;
    place.before = left.chars().skip(column.saturating_sub(REACH)).collect();
    place.after = right.chars().take(REACH).collect();
    Some(place)
}
