//! Turns names from a file into identifiers that mean nothing else.

use dxshift_interface::{Name, format_name};
use foldhash::HashMap;
use std::collections::hash_map::Entry;
use std::sync::LazyLock;

/// The most bytes of a name that are kept.
const LONGEST: usize = 96;
const BUCKETS: usize = 512;
/// Room for the names of most shaders.
const USUAL_NAMES: usize = 28;

/// Names that are not free, each list parted by spaces.
pub(crate) struct Vocabulary {
    /// Each also stands for itself followed by digits, as in `float4x4`.
    pub words: &'static str,
    /// The starts of whole families of types and functions.
    pub families: &'static str,
}

/// The words of the C family of shading languages, and those of the printer's own text.
pub(crate) const COMMON: Vocabulary = Vocabulary {
    words: "\
        abs acos again all and any asin asm atan auto bool break case catch ceil centroid char \
        clamp class const const_cast continue cos cosh default delete discard do dot double \
        dynamic_cast else enum exp explicit extern f16tof f32tof false float float16_t float32_t \
        float64_t floor fma for friend goto half high_product high_signed_product i if in inline \
        inout input int int16_t int32_t int64_t interface isinf isnan join_bits join_pair \
        legacy_dot legacy_mad legacy_mul log long main max min mutable namespace new noinline \
        noperspective null once operator or out output patch patch_constants points precise \
        private protected public rcp reinterpret_cast return round row_major rows sample saturate \
        select shared short signed sin sinh sizeof split_bits split_pair sqrt static static_cast \
        struct switch tan tanh template this throw to_mask true trunc try typedef typename uint \
        uint16_t uint32_t uint64_t uniform union unsigned using v vertices virtual void volatile \
        while words",
    families: "sampler texture",
};

/// The words of all vocabularies, by their length and their first letter.
static WORDS: LazyLock<[Vec<&str>; BUCKETS]> = LazyLock::new(|| {
    let mut buckets = [const { Vec::new() }; BUCKETS];
    for word in crate::VOCABULARIES.iter().flat_map(|it| it.words.split_whitespace()) {
        buckets[bucket(word.as_bytes())].push(word);
    }
    buckets
});

static FAMILIES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    crate::VOCABULARIES.iter().flat_map(|it| it.families.split_whitespace()).collect()
});

/// A letter modulo 32 is the same in both cases.
fn bucket(word: &[u8]) -> usize {
    (32 * word.len() + word.first().map_or(0, |first| usize::from(first % 32))) % BUCKETS
}

/// A language may ignore the case of some keywords.
fn is_word(name: &[u8]) -> bool {
    WORDS[bucket(name)].iter().any(|word| word.as_bytes().eq_ignore_ascii_case(name))
}

/// The letters and digits of `wish`, with one `_` for whatever parts them.
fn identifier(wish: &str) -> Name {
    let mut bytes = [0; LONGEST];
    let mut length = 0;
    let mut is_parted = false;
    for byte in wish.bytes() {
        if !byte.is_ascii_alphanumeric() {
            is_parted = length > 0;
            continue;
        }
        let needed = if is_parted { 2 } else { 1 };
        if length + needed > LONGEST {
            break;
        }
        if is_parted {
            bytes[length] = b'_';
            is_parted = false;
        }
        length += needed;
        bytes[length - 1] = byte;
    }
    str::from_utf8(&bytes[..length]).unwrap_or_default().into()
}

fn is_reserved(name: &str) -> bool {
    let Some(first) = name.bytes().next().filter(u8::is_ascii_alphabetic) else { return true };
    let digits = name.bytes().rev().take_while(|byte| byte.is_ascii_digit()).count();
    // The stem of `float4x4` is `float`.
    let stem = match &name.as_bytes()[..name.len() - digits] {
        [stem @ .., b'1'..=b'4', b'x' | b'X'] | stem => stem,
    };
    is_word(stem)
        || stem.len() < name.len() && is_word(name.as_bytes())
        || FAMILIES.iter().any(|it| it.as_bytes()[0] == first && name.starts_with(it))
}

#[derive(Default)]
pub(crate) struct Names {
    /// Each name that is in use, with the last number that was added to it.
    taken: HashMap<Name, u32>,
}

impl Names {
    /// An identifier that is like `wish` and has not been given before.
    pub fn unique(&mut self, wish: &str) -> Name {
        let mut name = identifier(wish);
        if is_reserved(&name) {
            name.insert(0, '_');
        }
        if self.taken.capacity() == 0 {
            self.taken.reserve(USUAL_NAMES);
        }
        if let Entry::Vacant(free) = self.taken.entry(name.clone()) {
            free.insert(0);
            return name;
        }
        let mut unique = name.clone();
        while self.taken.contains_key(&unique) {
            let number = self.taken.entry(name.clone()).or_default();
            *number += 1;
            unique = format_name!("{}_{number}", name.trim_end_matches('_'));
        }
        self.taken.insert(unique.clone(), 0);
        unique
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_harmless_and_distinct() {
        let wishes = [
            "light",
            "light",
            "float4x4",
            "v12",
            "a */ b\n",
            "9",
            "gl_Position",
            "$Globals",
            "x__y",
        ];
        let mut names = super::Names::default();
        let expected = [
            "light",
            "light_1",
            "_float4x4",
            "_v12",
            "a_b",
            "_9",
            "_gl_Position",
            "Globals",
            "x_y",
        ];
        assert_eq!(wishes.map(|wish| names.unique(wish)), expected);
    }
}
