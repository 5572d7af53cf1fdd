//! Operands.

use dxshift_interface::coded_enum;

coded_enum! {
    /// A kind of register.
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
    #[derive(PartialOrd, Ord)]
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
        (self.token >> 16 & 15) as u8
    }

    /// Whether a destination is limited to the range from 0 to 1.
    #[inline]
    pub fn saturates(self) -> bool {
        self.token & 1 << 20 != 0
    }

    /// Whether half precision is enough for a destination.
    pub fn is_partial_precision(self) -> bool {
        self.token & 1 << 21 != 0
    }

    /// Whether a declared input is evaluated at the centroid.
    pub fn is_centroid(self) -> bool {
        self.token & 1 << 22 != 0
    }

    /// The power of two by which a destination is scaled.
    #[inline]
    pub fn shift(self) -> i32 {
        (self.token as i32) << 4 >> 28
    }

    /// The lane of the register that a source has at `position`.
    #[inline]
    pub fn lane(self, position: usize) -> usize {
        (self.token >> (16 + 2 * position) & 3) as usize
    }

    /// What is done to a source.
    #[inline]
    pub fn modifier(self) -> Modifier {
        Modifier::ALL.get(self.token as usize >> 24 & 15).copied().unwrap_or_default()
    }

    /// The same source with another modifier.
    #[must_use]
    pub fn with_modifier(self, modifier: Modifier) -> Self {
        Self { token: self.token & !(15 << 24) | (modifier as u32) << 24, ..self }
    }
}
