//! Bytecode that is written out in a text: as a C array, as hex digits, or in Unity's letters.

use crate::format::Format;
use dxshift_container::Cursor;

/// `DXBC` as Unity wrote it before version 5, with the letters from `a` to `p` as digits.
pub(super) const LETTERED_MAGIC: &str = "eefieced";
/// A version token and an end token.
const SMALLEST_SHADER: usize = 8;

/// A list of numbers that starts as bytecode does.
pub(super) struct Array {
    /// The byte of the text at which it starts.
    pub offset: usize,
    pub bytes: Vec<u8>,
}

/// Each such list in a text.
pub(super) fn find(text: &str) -> Vec<Array> {
    let mut cursor = Cursor::new(text, 0);
    cursor.crosses_lines = true;
    let mut found = Vec::new();
    // The numbers of the current list, and where it starts.
    let mut run = Vec::<&str>::new();
    let mut start = 0;
    loop {
        let offset = cursor.offset();
        let next = cursor.peek();
        let word = cursor.word();
        let continues = continues(&run, word, next);
        if !continues {
            if let Some(bytes) = bytes_of(&run) {
                found.push(Array { offset: start, bytes });
            }
            run.clear();
        }
        if run.is_empty() {
            start = offset;
        }
        match next {
            None => return found,
            Some(b'#') => skip_directive(&mut cursor),
            Some(b'-') if cursor.take(b'-') => {
                run.push(&text[offset..cursor.offset() + cursor.word().len()])
            }
            _ if word.is_empty() => cursor.skip_character(),
            _ if continues || word.starts_with(LETTERED_MAGIC) => run.push(word),
            _ => {}
        }
    }
}

/// Whether a word, or else the character `next`, belongs to the list that has the numbers `run`.
fn continues(run: &[&str], word: &str, next: Option<u8>) -> bool {
    if word.is_empty() {
        return matches!(next, Some(b',' | b'\\' | b'"' | b'#' | b'-'));
    }
    if run.first().is_some_and(|first| first.starts_with(LETTERED_MAGIC)) {
        return word.bytes().all(|byte| matches!(byte, b'a'..=b'p'));
    }
    !word.starts_with(LETTERED_MAGIC) && digits(word).bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Skips a directive, and all that `#if 0` hides.
fn skip_directive(cursor: &mut Cursor) {
    let mut depth = 0;
    loop {
        let mut line = Cursor::new(cursor.line(), 0);
        let name = if line.take(b'#') { line.word() } else { "" };
        match name {
            "if" if line.take_word("0") => depth += 1,
            "if" | "ifdef" | "ifndef" if depth > 0 => depth += 1,
            "endif" if depth > 0 => depth -= 1,
            "else" if depth == 1 => depth = 0,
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
    let bare =
        ["0x", "0X", "x"].iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word);
    match bare.trim_end_matches(['u', 'U', 'l', 'L']) {
        "" => word,
        digits => digits,
    }
}

/// The first reading of some numbers that starts as bytecode does.
fn bytes_of(run: &[&str]) -> Option<Vec<u8>> {
    type Reading = fn(&[&str]) -> Option<Vec<u8>>;
    const READINGS: [Reading; 5] =
        [as_c_bytes, as_c_words, as_hex_bytes, as_hex_words, as_lettered_bytes];
    if run.is_empty() {
        return None;
    }
    let is_bytecode =
        |bytes: &Vec<u8>| bytes.len() >= SMALLEST_SHADER && Format::of_mark(bytes).is_some();
    READINGS.iter().filter_map(|reading| reading(run)).find(is_bytecode)
}

fn c_number(word: &str) -> Option<i64> {
    let radix = if word.contains(['x', 'X']) { 16 } else { 10 };
    i64::from_str_radix(digits(word), radix).ok()
}

/// An array of `char` or `unsigned char`.
fn as_c_bytes(run: &[&str]) -> Option<Vec<u8>> {
    let byte = |word: &&str| {
        let number = c_number(word)?;
        (-128..256).contains(&number).then_some(number as u8)
    };
    run.iter().map(byte).collect()
}

/// An array of `int` or `DWORD`.
fn as_c_words(run: &[&str]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for word in run {
        let number = c_number(word)?;
        if !(i32::MIN.into()..=u32::MAX.into()).contains(&number) {
            return None;
        }
        bytes.extend((number as u32).to_le_bytes());
    }
    Some(bytes)
}

fn as_hex_bytes(run: &[&str]) -> Option<Vec<u8>> {
    as_pairs(run, |digit| Some(char::from(digit).to_digit(16)? as u8))
}

fn as_hex_words(run: &[&str]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for word in run {
        bytes.extend(u32::from_str_radix(word, 16).ok()?.to_le_bytes());
    }
    Some(bytes)
}

fn as_lettered_bytes(run: &[&str]) -> Option<Vec<u8>> {
    as_pairs(run, |letter| letter.checked_sub(b'a').filter(|value| *value < 16))
}

/// Two digits for each byte, however they are grouped into words.
fn as_pairs(run: &[&str], value_of: fn(u8) -> Option<u8>) -> Option<Vec<u8>> {
    let all = run.iter().flat_map(|word| digits(word).bytes());
    let halves: Vec<u8> = all.map(value_of).collect::<Option<_>>()?;
    Some(halves.as_chunks().0.iter().map(|[high, low]| high << 4 | low).collect())
}
