//! Turns names from a file into identifiers that mean nothing else.

use crate::text::Text;
use dxshift_interface::Name;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

/// The most bytes of a name that are kept.
const LONGEST: usize = 96;
const BUCKETS: usize = 1024;
/// Room for the names of most shaders.
const USUAL_NAMES: usize = 28;
const USUAL_BYTES: usize = 1024;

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
        legacy_dot legacy_mul log long main max min mutable namespace new noinline \
        noperspective null once operator or ordered_dot out output patch patch_constants points precise \
        private protected public rcp reinterpret_cast return round row_major rows sample saturate \
        select shared short signed sin sinh sizeof split_bits split_pair sqrt static static_cast \
        struct switch tan tanh template this throw to_mask true trunc try typedef typename uint \
        uint16_t uint32_t uint64_t uniform union unsigned using v vertices virtual void volatile \
        while words",
    families: "sampler texture",
};

/// All vocabularies, arranged so that most names meet an empty bucket.
struct Reserved {
    /// By [`word_bucket`].
    words: Vec<Vec<&'static str>>,
    /// By [`family_bucket`].
    families: Vec<Vec<&'static str>>,
}

static RESERVED: LazyLock<Reserved> = LazyLock::new(|| {
    let mut words = vec![Vec::new(); BUCKETS];
    let mut families = vec![Vec::new(); BUCKETS];
    for vocabulary in crate::VOCABULARIES {
        for word in vocabulary.words.split_whitespace() {
            words[word_bucket(word.as_bytes())].push(word);
        }
        for family in vocabulary.families.split_whitespace() {
            families[family_bucket(family.as_bytes())].push(family);
        }
    }
    Reserved { words, families }
});

/// The byte at a position, modulo 32. For a letter that is the same in both cases.
fn letter(name: &[u8], position: usize) -> usize {
    name.get(position).map_or(0, |byte| usize::from(byte % 32))
}

fn word_bucket(word: &[u8]) -> usize {
    (32 * word.len() + letter(word, 0)) % BUCKETS
}

/// Each family starts with at least two bytes of its own.
fn family_bucket(name: &[u8]) -> usize {
    32 * letter(name, 1) + letter(name, 0)
}

fn is_reserved(name: &[u8]) -> bool {
    if !name.first().is_some_and(u8::is_ascii_alphabetic) {
        return true;
    }
    let Reserved { words, families } = &*RESERVED;
    // A language may ignore the case of some keywords.
    let is_word = |name: &[u8]| {
        words[word_bucket(name)].iter().any(|word| word.as_bytes().eq_ignore_ascii_case(name))
    };
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    // The stem of `float4x4` is `float`.
    let stem = match &name[..name.len() - digits] {
        [stem @ .., b'1'..=b'4', b'x' | b'X'] | stem => stem,
    };
    is_word(stem)
        || stem.len() < name.len() && is_word(name)
        || families[family_bucket(name)].iter().any(|family| name.starts_with(family.as_bytes()))
}

/// Whether a wish is made of letters and digits, with single underscores between them.
fn is_plain(wish: &[u8]) -> bool {
    static IS_ALPHANUMERIC: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < table.len() {
            table[byte] = (byte as u8).is_ascii_alphanumeric();
            byte += 1;
        }
        table
    };
    let mut may_part = false;
    for &byte in wish {
        if IS_ALPHANUMERIC[usize::from(byte)] {
            may_part = true;
        } else if byte == b'_' && may_part {
            may_part = false;
        } else {
            return false;
        }
    }
    may_part && wish.len() <= LONGEST
}

/// Adds the letters and digits of `wish`, with one `_` for whatever parts them.
fn push_letters_and_digits(text: &mut Vec<u8>, wish: &[u8]) {
    let start = text.len();
    let mut is_parted = false;
    for &byte in wish {
        let length = text.len() - start;
        if !byte.is_ascii_alphanumeric() {
            is_parted = length > 0;
            continue;
        }
        let needed = if is_parted { 2 } else { 1 };
        if length + needed > LONGEST {
            break;
        }
        if is_parted {
            text.push(b'_');
            is_parted = false;
        }
        text.push(byte);
    }
}

/// A name that [`Names`] holds.
#[derive(Clone, Copy)]
pub(crate) struct Identifier {
    start: usize,
    length: u8,
}

impl Identifier {
    fn within(self, text: &Text) -> &[u8] {
        &text.bytes[self.start..][..self.length.into()]
    }
}

/// A name that is in use.
struct Taken {
    name: Identifier,
    /// The last number that was added to it to make another.
    last_number: u32,
}

#[derive(Default)]
pub(crate) struct Names {
    /// All identifiers, one after the other.
    text: Text,
    taken: HashTable<Taken>,
    hasher: foldhash::fast::RandomState,
}

impl Names {
    /// Forgets all names, and makes room for those of a shader.
    pub fn reset(&mut self) {
        self.text.bytes.clear();
        self.text.bytes.reserve(USUAL_BYTES);
        self.taken.clear();
        // The table is empty, so it has nothing to hash again.
        self.taken.reserve(USUAL_NAMES, |_| 0);
    }

    pub fn text(&self, name: Identifier) -> &str {
        str::from_utf8(name.within(&self.text)).unwrap_or_default()
    }

    #[inline]
    pub fn write(&self, name: Identifier, out: &mut Text) {
        out.push_start_of(&self.text.bytes[name.start..], name.length.into());
    }

    /// An identifier that is like `wish` and has not been given before.
    pub fn add(&mut self, wish: &[u8]) -> Identifier {
        let name = self.spell(wish);
        self.claim(name)
    }

    /// The same as a string.
    pub fn unique(&mut self, wish: &str) -> Name {
        let name = self.add(wish.as_bytes());
        self.text(name).into()
    }

    /// The harmless characters of `wish`. They still have to be [claimed](Self::claim).
    pub fn spell(&mut self, wish: &[u8]) -> Identifier {
        let start = self.text.len();
        if is_plain(wish) {
            self.text.bytes.extend_from_slice(wish);
        } else {
            push_letters_and_digits(&mut self.text.bytes, wish);
        }
        self.since(start)
    }

    /// The name itself if it is free, and otherwise one like it.
    pub fn claim(&mut self, mut name: Identifier) -> Identifier {
        if is_reserved(name.within(&self.text)) {
            let start = self.text.len();
            self.text.push("_");
            self.repeat(name);
            name = self.since(start);
        }
        match self.entry(name) {
            Entry::Vacant(free) => {
                free.insert(Taken { name, last_number: 0 });
                name
            }
            Entry::Occupied(taken) => {
                let last_number = taken.get().last_number;
                self.claim_numbered(name, last_number)
            }
        }
    }

    /// Takes `name` with the first free number after `number`.
    #[cold]
    fn claim_numbered(&mut self, name: Identifier, mut number: u32) -> Identifier {
        loop {
            number += 1;
            let start = self.text.len();
            self.repeat(name);
            // Two underscores are reserved, and an empty wish has become one.
            if name.within(&self.text) != b"_" {
                self.text.push("_");
            }
            self.text.push_number(number);
            let numbered = self.since(start);
            if let Entry::Vacant(free) = self.entry(numbered) {
                free.insert(Taken { name: numbered, last_number: 0 });
                self.entry(name).and_modify(|taken| taken.last_number = number);
                return numbered;
            }
        }
    }

    #[inline]
    fn entry(&mut self, name: Identifier) -> Entry<'_, Taken> {
        let Self { text, taken, hasher } = self;
        let hash = |name: Identifier| {
            let mut state = hasher.build_hasher();
            state.write(name.within(text));
            state.finish()
        };
        let is_equal = |other: &Taken| other.name.within(text) == name.within(text);
        taken.entry(hash(name), is_equal, |other| hash(other.name))
    }

    fn repeat(&mut self, name: Identifier) {
        self.text.bytes.extend_from_within(name.start..name.start + usize::from(name.length));
    }

    /// The text from `start` on. With a number it is still far shorter than 256 bytes.
    fn since(&self, start: usize) -> Identifier {
        Identifier { start, length: (self.text.len() - start) as u8 }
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

    #[test]
    fn a_numbered_name_avoids_those_that_look_like_it() {
        let wishes = ["a", "a_1", "a", "a_2", "", "", "_b_"];
        let mut names = super::Names::default();
        let expected = ["a", "a_1", "a_2", "a_2_1", "_", "_1", "b"];
        assert_eq!(wishes.map(|wish| names.unique(wish)), expected);
    }

    #[test]
    fn each_family_is_reserved() {
        for vocabulary in crate::VOCABULARIES {
            for family in vocabulary.families.split_whitespace() {
                assert!(super::is_reserved(format!("{family}Thing").as_bytes()), "{family}");
            }
        }
    }
}
