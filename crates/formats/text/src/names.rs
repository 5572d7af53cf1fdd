//! Turns names from a file into identifiers that mean nothing else.

use dxshift_interface::{Name, format_name};
use foldhash::HashMap;
use std::collections::hash_map::Entry;
use std::sync::LazyLock;

const LONGEST: usize = 96;
const BUCKETS: usize = 512;
const USUAL_NAMES: usize = 28;

/// Words of either language and of our own text. Each also stands for itself followed by digits, as
/// in `float4x4`.
const WORDS: &str = "abs acos active again all and any asdouble asfloat asin asint asm asuint atan atomic_uint attribute \
    auto barrier both bool break buffer bvec case cast catch cbuffer ceil centroid char clamp class clip coherent \
    column_major common compile compile_fragment const const_cast continue cos cosh countbits dFdx dFdy ddx ddy decl default \
    delete demote discard dmat do dot double dvec dword dynamic_cast either else enum equal exp explicit export extern \
    external f32tof f16tof f16vec false filter firstbithigh firstbitlow fixed flat float float16_t float32_t float64_t floor fma \
    for frac fract friend from_bits fvec fxgroup globallycoherent goto greaterThanEqual groupshared half high_product \
    high_signed_product highp hvec i i16vec i64vec if in indices inline inout input int int16_t int32_t int64_t interface invariant \
    inversesqrt is_below isinf isnan ivec join_bits join_double join_pair layout legacy_dot legacy_mad legacy_mul lessThan line \
    lineadj linear log long lowp mad main mat matrix max mediump min min10float min12int min16float min16int min16uint mix \
    mutable namespace new noinline nointerpolation nonuniformEXT noperspective not notEqual null once operator or out output \
    packoffset partition pass patch patch_constants payload pixelfragment pixelshader point points precise precision primitives \
    private protected public rcp readonly register reinterpret_cast resource restrict return reversebits round roundEven \
    row_major rows rsqrt sample saturate select shared short signed signed_remainder float_remainder sin sinh sizeof smooth snorm \
    split_bits split_double split_pair sqrt stateblock stateblock_state static static_cast stream string struct subroutine superp \
    switch tan tanh tbuffer technique template tex this throw to_bits to_mask triangle triangleadj true trunc try typedef typename \
    u16vec u64vec uint uint16_t uint32_t uint64_t uniform union unorm unsigned using uvec v varying vec vector vertexfragment \
    vertexshader vertices virtual void volatile while words writeonly control_point ordered_main nmin nmax round_even is_discarded count length bitcount bitfieldreverse findlsb \
    findmsb blendstate depthstencilstate depthstencilview rasterizerstate rendertargetview computeshader domainshader \
    geometryshader hullshader compileshader constantbuffer byteaddressbuffer structuredbuffer appendstructuredbuffer \
    consumestructuredbuffer inputpatch outputpatch pointstream linestream trianglestream raydesc rayquery center";

/// The starts of whole families of types and functions.
const FAMILIES: &[&str] = &[
    "gl_",
    "GL_",
    "sampler",
    "Sampler",
    "texture",
    "Texture",
    "texel",
    "image",
    "isampler",
    "usampler",
    "itexture",
    "utexture",
    "iimage",
    "uimage",
    "subpass",
    "subgroup",
    "Wave",
    "Quad",
    "RW",
    "RasterizerOrdered",
    "Interlocked",
    "atomic",
    "tex1D",
    "tex2D",
    "tex3D",
    "texCUBE",
    "floatBits",
    "intBits",
    "uintBits",
    "packHalf",
    "unpackHalf",
    "ddx_",
    "ddy_",
    "dFd",
    "VULKAN",
];

/// The words by their length and their first letter.
static RESERVED: LazyLock<[Vec<&str>; BUCKETS]> = LazyLock::new(|| {
    let mut buckets = [const { Vec::new() }; BUCKETS];
    WORDS.split_whitespace().for_each(|word| buckets[bucket(word.as_bytes())].push(word));
    buckets
});

fn bucket(word: &[u8]) -> usize {
    (32 * word.len() + word.first().map_or(0, |first| usize::from(first % 32))) % BUCKETS
}

/// HLSL ignores the case of some keywords.
fn is_word(name: &[u8]) -> bool {
    RESERVED[bucket(name)].iter().any(|word| word.as_bytes().eq_ignore_ascii_case(name))
}

/// The letters and digits of `wish`, with one `_` for whatever parts them.
fn identifier(wish: &str) -> Name {
    let (mut bytes, mut length, mut is_parted) = ([0; LONGEST], 0, false);
    for byte in wish.bytes() {
        if !byte.is_ascii_alphanumeric() {
            is_parted = length > 0;
            continue;
        }
        let gap = usize::from(std::mem::take(&mut is_parted));
        let Some(room) = bytes.get_mut(length..=length + gap) else { break };
        (room[0], room[gap]) = (b'_', byte);
        length += gap + 1;
    }
    str::from_utf8(&bytes[..length]).unwrap_or_default().into()
}

fn is_reserved(name: &str) -> bool {
    let Some(first) = name.bytes().next().filter(u8::is_ascii_alphabetic) else { return true };
    let digits = name.bytes().rev().take_while(|byte| byte.is_ascii_digit()).count();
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
