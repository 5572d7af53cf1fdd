//! Shaders that were saved as text: C arrays, hex digits and assembly.

use crate::read::mark;
use crate::{Format, Result, Scanner, limits};
use dxshift_container::Cursor;
use dxshift_interface::{bail, ensure, error};
use std::borrow::Cow;

/// `DXBC` as Unity wrote it before version 5, with the letters from `a` to `p` as digits.
const LETTERED_MAGIC: &str = "eefieced";

pub(crate) fn text(input: &[u8]) -> Result<Cow<'_, str>> {
    ensure!(input.len() <= limits::INPUT_BYTES, Limit, "the input is larger than {} bytes", limits::INPUT_BYTES);
    Ok(encoding_rs::UTF_8.decode(input).0)
}

/// Whether it starts as a text in an encoding that is not read.
pub(crate) fn is_too_wide(input: &[u8]) -> bool {
    matches!(input, [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..])
        || matches!(input, [b'\t'..=b'~', 0, b'\t'..=b'~', 0, ..] | [0, b'\t'..=b'~', 0, b'\t'..=b'~', ..])
}

pub(crate) fn too_wide() -> crate::Error {
    error!(UnknownFormat, "it looks like UTF-32, or UTF-16 without a byte order mark; save it as UTF-8")
}

/// The bytecode that an input stands for, if it is a C array, hex text or assembly; otherwise the input itself.
///
/// Every function that reads a shader does this first. `from` is [`Options::from`](crate::Options::from).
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
    if mark(input).is_some() || from.is_some_and(Format::is_text) { Ok(input.into()) } else { unpack(input) }
}

fn unpack(input: &[u8]) -> Result<Cow<'_, [u8]>> {
    let text = text(input)?;
    if crate::assemble::language(&text).is_some() && !text.contains(LETTERED_MAGIC) {
        return crate::assemble(input, None).map(Cow::Owned);
    }
    let mut arrays = arrays(&text);
    let count = match arrays.len() {
        0 => Scanner::new().scan(input).count(),
        1 => return Ok(arrays.remove(0).1.into()),
        count => count,
    };
    match count {
        0 => Ok(input.into()),
        1 => bail!(UnknownFormat, "it is no shader, but there is one inside it; `dxshift extract` takes it out"),
        _ => bail!(UnknownFormat, "there are {count} shaders inside it; `dxshift extract` takes them out"),
    }
}

/// Each list of numbers in a text that starts as bytecode does, with its offset.
pub(crate) fn arrays(text: &str) -> Vec<(usize, Vec<u8>)> {
    let (mut cursor, mut found) = (Cursor::new(text, 0), Vec::new());
    let (mut run, mut start) = (Vec::<&str>::new(), 0);
    cursor.crosses_lines = true;
    loop {
        let (offset, next, word) = (cursor.offset(), cursor.peek(), cursor.word());
        let continues = match run.first() {
            _ if word.is_empty() => matches!(next, Some(b',' | b'\\' | b'"' | b'#' | b'-')),
            Some(first) if first.starts_with(LETTERED_MAGIC) => word.bytes().all(|byte| matches!(byte, b'a'..=b'p')),
            _ => !word.starts_with(LETTERED_MAGIC) && digits(word).bytes().all(|byte| byte.is_ascii_hexdigit()),
        };
        if !continues {
            found.extend(bytes_of(&run).map(|bytes| (start, bytes)));
            run.clear();
        }
        start = if run.is_empty() { offset } else { start };
        match next {
            None => return found,
            Some(b'#') => directive(&mut cursor),
            Some(b'-') if cursor.take(b'-') => run.push(&text[offset..cursor.offset() + cursor.word().len()]),
            _ if word.is_empty() => cursor.skip_character(),
            _ => run.extend(Some(word).filter(|_| continues || word.starts_with(LETTERED_MAGIC))),
        }
    }
}

/// Skips a directive, and all that `#if 0` hides.
fn directive(cursor: &mut Cursor) {
    let mut depth = 0;
    loop {
        let mut line = Cursor::new(cursor.line(), 0);
        match line.take(b'#').then(|| line.word()) {
            Some("if") if line.take_word("0") => depth += 1,
            Some("if" | "ifdef" | "ifndef") if depth > 0 => depth += 1,
            Some("endif") if depth > 0 => depth -= 1,
            Some("else") if depth == 1 => depth = 0,
            _ => {}
        }
        cursor.skip_line();
        if depth == 0 || !cursor.next_line() {
            return;
        }
    }
}

/// A number without its `0x` and its suffix.
fn digits(word: &str) -> &str {
    let bare = ["0x", "0X", "x"].iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word);
    Some(bare.trim_end_matches(['u', 'U', 'l', 'L'])).filter(|digits| !digits.is_empty()).unwrap_or(word)
}

/// The first reading of some numbers that starts as bytecode does.
fn bytes_of(run: &[&str]) -> Option<Vec<u8>> {
    let in_c = |word: &&str| i64::from_str_radix(digits(word), if word.contains(['x', 'X']) { 16 } else { 10 }).ok();
    let in_hex = |word: &&str| u32::from_str_radix(word, 16).ok();
    let pairs = |digit: fn(u8) -> Option<u8>| {
        let all: Vec<u8> = run.iter().flat_map(|word| digits(word).bytes()).map(digit).collect::<Option<_>>()?;
        Some(all.as_chunks().0.iter().map(|[high, low]| high << 4 | low).collect())
    };
    let byte = |number: i64| (-128..256).contains(&number).then_some(number as u8);
    let word = |number: i64| (i32::MIN.into()..1 << 32).contains(&number).then_some((number as u32).to_le_bytes());
    let readings: [&dyn Fn() -> Option<Vec<u8>>; 5] = [
        &|| run.iter().map(|it| byte(in_c(it)?)).collect(),
        &|| run.iter().map(|it| word(in_c(it)?)).collect::<Option<Vec<_>>>().map(Vec::into_flattened),
        &|| pairs(|digit| char::from(digit).to_digit(16).map(|value| value as u8)),
        &|| run.iter().map(|it| in_hex(it).map(u32::to_le_bytes)).collect::<Option<Vec<_>>>().map(Vec::into_flattened),
        &|| pairs(|letter| letter.checked_sub(b'a').filter(|value| *value < 16)),
    ];
    run.first()?;
    readings.iter().filter_map(|reading| reading()).find(|bytes| bytes.len() >= 8 && mark(bytes).is_some())
}
