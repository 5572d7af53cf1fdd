//! Changes whole words, numbers and lines.

use super::built_in;
use fastrand::Rng;

const NUMBERS: &str = "0 1 2 3 4 5 7 8 15 16 31 32 33 64 128 255 256 4096 65536 2147483647 2147483648 4294967295 \
    18446744073709551615 -1 0.0 0.5 1e38 1e999 1u 1.0L";
const TYPES: &str = "bool int uint half float double min16float min16int min16uint dword";
const SHAPES: &str = ",,1,2,3,4,1x1,1x3,3x1,2x2,2x3,4x3,4x4";
const LANES: &str = "x y z w xx xy yx zw xyz zyx xyzw wzyx xxxx _m00 _11_22";
const OPERATORS: &[u8] = b"+-*/%&|^<>=,";

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Words, and single bytes of anything else.
fn tokens(text: &[u8]) -> Vec<&[u8]> {
    text.chunk_by(|&left, &right| is_word(left) && is_word(right)).collect()
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

fn one_of(list: &'static str, separator: char, random: &mut Rng) -> &'static [u8] {
    random.choice(list.split(separator).collect::<Vec<_>>()).unwrap_or_default().as_bytes()
}

/// A random token that is a word or an operator.
fn pick(tokens: &[&[u8]], random: &mut Rng) -> Option<usize> {
    let places = (0..tokens.len())
        .filter(|&at| is_word(tokens[at][0]) || OPERATORS.contains(&tokens[at][0]));
    random.choice(places.collect::<Vec<_>>())
}

/// A changed copy.
pub fn mutate(input: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut tokens = tokens(input);
    let Some(at) = pick(&tokens, random) else { return built_in(input, 16) };
    let token = tokens[at];
    let stem = &token[..token.iter().position(u8::is_ascii_digit).unwrap_or(token.len())];
    let new = match random.u8(..12) {
        0 => return built_in(input, 16),
        1 => Vec::new(),
        2 => {
            let mut lines = lines(input);
            lines.remove(random.usize(..lines.len()));
            return lines.concat();
        }
        3..6 => return cross(input, input, random),
        _ if !is_word(token[0]) => vec![OPERATORS[random.usize(..OPERATORS.len())]],
        _ if TYPES.split(' ').any(|name| name.as_bytes() == stem) => match random.u8(..3) {
            0 => [stem, one_of(SHAPES, ',', random)].concat(),
            _ => [one_of(TYPES, ' ', random), &token[stem.len()..]].concat(),
        },
        _ if stem.len() < token.len() => [stem, one_of(NUMBERS, ' ', random)].concat(),
        _ if at > 0 && tokens[at - 1] == b"." => one_of(LANES, ' ', random).to_vec(),
        6 => [token, b"[", one_of(NUMBERS, ' ', random), b"]"].concat(),
        7 => [token, b".", one_of(LANES, ' ', random)].concat(),
        8 => [b"((", one_of(TYPES, ' ', random), one_of(SHAPES, ',', random), b")", token, b")"]
            .concat(),
        9 => one_of(NUMBERS, ' ', random).to_vec(),
        _ => return cross(input, input, random),
    };
    tokens[at] = &new;
    tokens.concat()
}

/// A copy with some lines of the donor, or with a word of it that stands between the same
/// neighbours.
pub fn cross(input: &[u8], donor: &[u8], random: &mut Rng) -> Vec<u8> {
    let (mut own, other) = (tokens(input), tokens(donor));
    if let Some(at) = pick(&own, random).filter(|_| random.bool()) {
        let after = |tokens: &[&[u8]], at: usize| tokens.get(at + 1).map(|token| token[0]);
        let is_alike = |&place: &usize| {
            after(&other, place) == after(&own, at)
                && is_word(other[place][0]) == is_word(own[at][0])
        };
        if let Some(place) = random.choice((0..other.len()).filter(is_alike).collect::<Vec<_>>()) {
            own[at] = other[place];
            return own.concat();
        }
    }
    let (own, other) = (lines(input), lines(donor));
    let (at, start) = (random.usize(..=own.len()), random.usize(..=other.len()));
    let count = if random.bool() { 1 } else { random.usize(1..8) };
    [&own[..at], &other[start..other.len().min(start + count)], &own[at..]].concat().concat()
}
