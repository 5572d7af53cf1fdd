//! Where each field lies in a token, as `d3d9types.h` states it.

// The high half of a program's first token.
pub(crate) const VERTEX_SHADER: u16 = 0xfffe;
pub(crate) const PIXEL_SHADER: u16 = 0xffff;

// The first token of an instruction.
pub(crate) const OPCODE_MASK: u32 = 0xffff;
pub(crate) const CONTROLS_SHIFT: u32 = 16;
/// From model 2 on, four bits here count the tokens that follow.
pub(crate) const LENGTH_SHIFT: u32 = 24;
pub(crate) const PREDICATED: u32 = 1 << 28;
pub(crate) const CO_ISSUED: u32 = 1 << 30;

// These stand where an opcode would.
pub(crate) const COMMENT: u32 = 0xfffe;
pub(crate) const END: u32 = 0xffff;
pub(crate) const COMMENT_LENGTH_SHIFT: u32 = 16;
pub(crate) const MOST_COMMENT_WORDS: u32 = 0x7fff;

// An operand.
/// It is set in every token that is not an instruction's first.
pub(crate) const PARAMETER: u32 = 1 << 31;
pub(crate) const NUMBER_MASK: u32 = 0x7ff;
pub(crate) const RELATIVE: u32 = 1 << 13;
/// A destination's mask has four bits here, and a source's swizzle eight.
pub(crate) const LANES_SHIFT: u32 = 16;
pub(crate) const SATURATE: u32 = 1 << 20;
pub(crate) const PARTIAL_PRECISION: u32 = 1 << 21;
pub(crate) const CENTROID: u32 = 1 << 22;
/// A source's modifier, or the power of two by which a destination is scaled.
pub(crate) const MODIFIER_SHIFT: u32 = 24;
pub(crate) const MODIFIER_MASK: u32 = 0xf << MODIFIER_SHIFT;

/// The code of an operand's file. Its three low bits and its two high bits lie apart.
#[inline(always)]
pub(crate) const fn file_code(token: u32) -> u32 {
    (token >> 28 & 0b00111) | (token >> 8 & 0b11000)
}

/// The opposite of [`file_code`].
#[inline(always)]
pub(crate) const fn file_bits(code: u32) -> u32 {
    (code & 0b00111) << 28 | (code & 0b11000) << 8
}

/// A number has too few bits for all float constants, so three more files, from
/// `D3DSPR_CONST2` on, hold those from `c2048` on.
pub(crate) const SECOND_CONSTANT_FILE: u32 = 11;
pub(crate) const LAST_CONSTANT_FILE: u32 = 13;
pub(crate) const FILE_REGISTERS: u32 = NUMBER_MASK + 1;

// The word of a `dcl`.
pub(crate) const USAGE_MASK: u32 = 0x1f;
pub(crate) const USAGE_INDEX_SHIFT: u32 = 16;
/// How many indices a usage can have.
pub(crate) const USAGE_INDICES: u32 = 16;
pub(crate) const DIMENSION_SHIFT: u32 = 27;

/// The code of the [`Dimension`](crate::Dimension) in the word of a sampler's `dcl`.
pub(crate) const fn dimension_code(word: u32) -> u32 {
    word >> DIMENSION_SHIFT & 0xf
}
