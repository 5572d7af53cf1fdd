//! Operands.

use crate::{ALL_LANES, token};
use dxshift_interface::coded_enum;

/// The numbers of the registers that have names.
pub(crate) mod special {
    /// `oPos` in [`File::Rasterizer`](super::File::Rasterizer), and `vPos` in
    /// [`File::Pixel`](super::File::Pixel).
    pub const POSITION: u32 = 0;
    pub const FOG: u32 = 1;
    pub const POINT_SIZE: u32 = 2;
    pub const FACE: u32 = 1;
}

/// Those names, each with its file and number.
pub(crate) const SPECIAL_NAMES: [(&str, File, u32); 5] = [
    ("oPos", File::Rasterizer, special::POSITION),
    ("oFog", File::Rasterizer, special::FOG),
    ("oPts", File::Rasterizer, special::POINT_SIZE),
    ("vPos", File::Pixel, special::POSITION),
    ("vFace", File::Pixel, special::FACE),
];

coded_enum! {
    /// A kind of register. The order serves only to find equal ones by sorting.
    #[derive(Default)]
    #[derive(PartialOrd, Ord)]
    pub enum File {
        #[default]
        Temp = 0, "r";
        Input = 1, "v";
        Constant = 2, "c";
        /// A vertex shader's address register. In a pixel shader its code means
        /// [`Texture`](Self::Texture).
        Address = 3, "a";
        /// `oPos`, `oFog` and `oPts`.
        Rasterizer = 4, "oRast";
        VertexColour = 5, "oD";
        /// `oT` before Shader Model 3.
        Output = 6, "o";
        Integer = 7, "i";
        Colour = 8, "oC";
        Depth = 9, "oDepth";
        Sampler = 10, "s";
        Boolean = 14, "b";
        LoopCounter = 15, "aL";
        /// `vPos` and `vFace`.
        Pixel = 17, "vMisc";
        Label = 18, "l";
        Predicate = 19, "p";
        Texture = 32, "t";
    }
}

coded_enum! {
    /// What is done to a source after it is read.
    #[derive(Default)]
    pub enum Modifier {
        #[default]
        None = 0, "";
        Negate = 1, "-";
        Bias = 2, "_bias";
        NegateBias = 3, "-_bias";
        Sign = 4, "_bx2";
        NegateSign = 5, "-_bx2";
        Complement = 6, "1-";
        Double = 7, "_x2";
        NegateDouble = 8, "-_x2";
        DivideByZ = 9, "_dz";
        DivideByW = 10, "_dw";
        Abs = 11, "_abs";
        NegateAbs = 12, "-_abs";
        Not = 13, "!";
    }
}

impl Modifier {
    /// A source's token with this modifier in place of its own.
    #[inline]
    pub(crate) fn put_in(self, token: u32) -> u32 {
        (token & !token::MODIFIER_MASK) | (self as u32) << token::MODIFIER_SHIFT
    }
}

/// A destination or a source; or, in a declaration, a plain word in [`token`](Self::token).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operand {
    /// Its token.
    pub token: u32,
    /// The kind of register.
    pub file: File,
    /// The register that is added to the number, and which of its lanes.
    pub relative: Option<(File, u8)>,
    /// The register's number. The four files of float constants count as one.
    pub number: u16,
}

impl Operand {
    /// The lanes that a destination writes.
    #[inline]
    pub fn mask(self) -> u8 {
        (self.token >> token::LANES_SHIFT) as u8 & ALL_LANES
    }

    /// The same destination without one lane.
    pub(crate) fn without_lane(self, lane: usize) -> Self {
        Self { token: self.token & !(1 << token::LANES_SHIFT << lane), ..self }
    }

    /// Whether a destination is limited to the range from 0 to 1.
    #[inline]
    pub fn saturates(self) -> bool {
        self.token & token::SATURATE != 0
    }

    /// Whether half precision is enough for a destination.
    pub fn is_partial_precision(self) -> bool {
        self.token & token::PARTIAL_PRECISION != 0
    }

    /// Whether a declared input is evaluated at the centroid.
    pub fn is_centroid(self) -> bool {
        self.token & token::CENTROID != 0
    }

    /// The power of two by which a destination is scaled.
    #[inline]
    pub fn shift(self) -> i32 {
        // Its four bits are signed.
        (self.token as i32) << (28 - token::MODIFIER_SHIFT) >> 28
    }

    /// The lane of the register that a source has at `position`.
    #[inline]
    pub fn lane(self, position: usize) -> usize {
        (self.token >> token::LANES_SHIFT >> (2 * position) & 3) as usize
    }

    /// What is done to a source.
    #[inline]
    pub fn modifier(self) -> Modifier {
        // The codes have no gaps, and decoding has refused the unknown ones.
        Modifier::ALL.get(self.modifier_code() as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn modifier_code(self) -> u32 {
        (self.token & token::MODIFIER_MASK) >> token::MODIFIER_SHIFT
    }

    /// The same source with another modifier.
    #[must_use]
    pub fn with_modifier(self, modifier: Modifier) -> Self {
        Self { token: modifier.put_in(self.token), ..self }
    }
}
