//! The names that mean something in GLSL, or in the text that we write for it.

use crate::names::Vocabulary;

pub(crate) const VOCABULARY: Vocabulary = Vocabulary {
    words: "\
        active atomic_uint attribute barrier bitcount bitfieldreverse both buffer bvec cast \
        coherent common control_point count demote dFdx dFdy dmat dvec either equal external \
        f16vec filter findlsb findmsb fixed flat float_remainder fract fvec greaterThanEqual \
        highp hvec i16vec i64vec invariant inversesqrt is_discarded ivec layout length lessThan \
        lowp mat mediump mix nmax nmin nonuniformEXT not notEqual ordered_main partition \
        precision readonly resource restrict roundEven signed_remainder smooth subroutine superp \
        u16vec u64vec uvec varying vec writeonly",
    families: "\
        atomic dFd floatBits gl_ GL_ iimage image intBits isampler itexture packHalf subgroup \
        subpass texel uimage uintBits unpackHalf usampler utexture VULKAN",
};
