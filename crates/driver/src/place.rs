//! The line and column of an error that has only an offset.

use dxshift::{Error, Format, Options, SourcePlace};

/// The characters that are kept on each side of the place.
const REACH: usize = 100;

/// Where an error of translating or reflecting is, if the input is text. The place names no file.
pub fn place_in_source(error: &Error, input: &[u8], options: &Options) -> Option<SourcePlace> {
    options.from.filter(|format| format.is_text() && Format::detect(input).is_none())?;
    place(error, encoding_rs::UTF_8.decode(input).0.as_bytes())
}

/// The same for an error of [`dxshift::bytecode`] or [`dxshift::assemble`].
pub fn place_in_assembly(error: &Error, input: &[u8]) -> Option<SourcePlace> {
    let (text, ..) = encoding_rs::UTF_8.decode(input);
    let is_binary = text.get(..8).unwrap_or_default().contains('\0') || input.starts_with(b"DXBC");
    place(error, text.as_bytes()).filter(|_| !is_binary)
}

fn place(error: &Error, input: &[u8]) -> Option<SourcePlace> {
    let (before, after) =
        input.split_at_checked(error.offset().filter(|_| Format::detect(input).is_none())?)?;
    let (before, after) = (String::from_utf8_lossy(before), String::from_utf8_lossy(after));
    let before = before.replace("\r\n", "\n").replace('\r', "\n");
    let left = before.rsplit(['\n', '\u{feff}']).next().unwrap_or_default();
    let column = left.chars().count();
    Some(
        SourcePlace::default()
            .with_file(String::new())
            .with_line(before.split('\n').count() as u32)
            .with_column(column as u32 + 1)
            .with_before(left.chars().skip(column.saturating_sub(REACH)).collect())
            .with_after(
                after.split(['\r', '\n']).next().unwrap_or_default().chars().take(REACH).collect(),
            ),
    )
}
