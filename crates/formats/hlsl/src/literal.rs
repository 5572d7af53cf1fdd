//! The values of numbers, characters and strings.

use crate::types::Base;

/// A number's type and its bits: those of an `f64` for a float, and of an `i64` for an integer.
pub(crate) fn number(text: &str) -> Option<(Base, u64)> {
    let is_hex = matches!(text.as_bytes(), [b'0', b'x' | b'X', ..]);
    if !is_hex && text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E')) {
        return float(text);
    }
    let (base, value) = integer(text)?;
    let value = u32::try_from(value).ok()?;
    // A decimal number is signed even if it has the top bit.
    Some((base, if base == Base::Uint { value.into() } else { i64::from(value as i32) as u64 }))
}

/// An integer's type, and the low 64 bits of its value. FXC takes a hexadecimal or octal one as
/// unsigned.
pub(crate) fn integer(text: &str) -> Option<(Base, u64)> {
    let is_hex = matches!(text.as_bytes(), [b'0', b'x' | b'X', ..]);
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let base = match &text.as_bytes()[digits.len()..] {
        [] | [b'l' | b'L'] | [b'l' | b'L', b'l' | b'L'] => Base::LiteralInt,
        suffix if suffix.len() <= 3 => Base::Uint,
        _ => return None,
    };
    let (digits, radix) = match digits.as_bytes() {
        [_, _, _, ..] if is_hex => (&digits[2..], 16),
        [b'0', _, ..] => (digits, 8),
        _ => (digits, 10),
    };
    let add = |total: u64, digit: char| {
        Some(total.wrapping_mul(radix.into()).wrapping_add(digit.to_digit(radix)?.into()))
    };
    Some((if radix == 10 { base } else { Base::Uint }, digits.chars().try_fold(0, add)?))
}

fn float(text: &str) -> Option<(Base, u64)> {
    let (digits, base) = match text.as_bytes().last()? {
        _ if text.ends_with("#INF") => (text, Base::LiteralFloat),
        b'f' | b'F' => (&text[..text.len() - 1], Base::Float),
        b'h' | b'H' => (&text[..text.len() - 1], Base::Half),
        b'l' | b'L' => (&text[..text.len() - 1], Base::Double),
        _ => (text, Base::LiteralFloat),
    };
    let value = match digits {
        "1.#INF" => f64::INFINITY,
        "1.#IND" | "1.#QNAN" => f64::NAN,
        _ => digits.parse().ok()?,
    };
    Some((base, value.to_bits()))
}

/// The text between the quotes, with its escapes resolved.
pub(crate) fn unquote(quoted: &str, text: &mut String) {
    let mut rest = quoted[1..quoted.len() - 1].chars().peekable();
    while let Some(character) = rest.next() {
        let Some(escaped) = rest.next_if(|_| character == '\\') else {
            text.push(character);
            continue;
        };
        let is_hex = rest.peek().is_some_and(char::is_ascii_hexdigit);
        let mut digits = |first: u32, radix: u32, most: usize| {
            let following =
                std::iter::from_fn(|| rest.next_if(|digit| digit.is_digit(radix))?.to_digit(radix));
            char::from(
                following.take(most).fold(first, |code, digit| code.wrapping_mul(radix) | digit)
                    as u8,
            )
        };
        text.push(match escaped {
            '\n' | '\r' => {
                rest.next_if(|&next| escaped == '\r' && next == '\n');
                continue;
            }
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            'x' if is_hex => digits(0, 16, usize::MAX),
            '0'..='7' => digits(escaped as u32 - '0' as u32, 8, 2),
            other => other,
        });
    }
}

pub(crate) fn character(quoted: &str) -> Option<u64> {
    let mut text = String::new();
    unquote(quoted, &mut text);
    text.parse::<char>().ok().map(u64::from)
}

/// The number in a word such as `space2`.
pub(crate) fn space(word: &str) -> Option<u32> {
    let (prefix, number) = word.split_at_checked("space".len())?;
    if prefix.eq_ignore_ascii_case("space") { number.parse().ok() } else { None }
}
