//! Semantics, and the locations at which two stages meet without knowing each other.

use crate::{ALL_LANES, token};
use dxshift_interface::{FOG_LOCATION, Name, Varying, coded_enum};

coded_enum! {
    /// The name of a semantic.
    pub enum Usage {
        Position = 0, "POSITION";
        BlendWeight = 1, "BLENDWEIGHT";
        BlendIndices = 2, "BLENDINDICES";
        Normal = 3, "NORMAL";
        PointSize = 4, "PSIZE";
        TexCoord = 5, "TEXCOORD";
        Tangent = 6, "TANGENT";
        Binormal = 7, "BINORMAL";
        TessFactor = 8, "TESSFACTOR";
        PositionT = 9, "POSITIONT";
        Colour = 10, "COLOR";
        Fog = 11, "FOG";
        Depth = 12, "DEPTH";
        Sample = 13, "SAMPLE";
    }
}

/// The coordinates and the colours that the models before 3 have.
pub(crate) const COORDINATES: u32 = 8;
pub(crate) const COLOURS: u32 = 2;

/// A usage and its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Semantic(pub Usage, pub u32);

impl Semantic {
    /// The semantic in the word of a `dcl`.
    pub fn from_word(word: u32) -> Option<Self> {
        let usage = Usage::from_code(word & token::USAGE_MASK)?;
        Some(Self(usage, (word >> token::USAGE_INDEX_SHIFT) % token::USAGE_INDICES))
    }

    /// What Direct3D 8 calls a vertex shader's input register.
    pub fn of_vertex_input(register: u32) -> Self {
        match register {
            0 => Self(Usage::Position, 0),
            1 => Self(Usage::BlendWeight, 0),
            2 => Self(Usage::BlendIndices, 0),
            3 => Self(Usage::Normal, 0),
            4 => Self(Usage::PointSize, 0),
            5 | 6 => Self(Usage::Colour, register - 5),
            7..=14 => Self(Usage::TexCoord, register - 7),
            15 => Self(Usage::Position, 1),
            _ => Self(Usage::Normal, 1),
        }
    }

    /// Everything that a pixel shader before model 3 can read, and the fog factor.
    pub(crate) fn classic() -> impl Iterator<Item = Self> {
        let colours = [Self(Usage::Colour, 0), Self(Usage::Colour, 1), Self(Usage::Fog, 0)];
        (0..COORDINATES).map(|index| Self(Usage::TexCoord, index)).chain(colours)
    }

    /// The location between a vertex and a pixel shader. The rare semantics share the last nine.
    pub fn location(self) -> u32 {
        const SHARED: std::ops::Range<u32> = 22..31;
        let Self(usage, index) = self;
        let first_shared = match (usage, index) {
            (Usage::TexCoord, 0..COORDINATES) => return index,
            (Usage::Colour, 0..COLOURS) => return COORDINATES + index,
            (Usage::Fog, 0) => return FOG_LOCATION,
            (Usage::Normal, 0) => return 11,
            (Usage::Tangent, 0) => return 12,
            (Usage::Binormal, 0) => return 13,
            // `TEXCOORD8` to `TEXCOORD15` follow those, from 14 on.
            (Usage::TexCoord, _) => return 6 + index,
            (Usage::Position, _) => 8,
            (Usage::Colour, _) => 1,
            (Usage::Normal, _) => 4,
            (Usage::Depth, _) => 6,
            (Usage::BlendWeight | Usage::Tangent, _) => 7,
            (Usage::BlendIndices | Usage::Binormal, _) => 8,
            _ => usage as u32,
        };
        SHARED.start + (first_shared + index) % (SHARED.end - SHARED.start)
    }

    /// The same among 16 locations. The rare semantics share the last five, counted down from a
    /// start of their own.
    pub fn low_location(self) -> u32 {
        const LAST: u32 = 15;
        const SHARED: u32 = 5;
        if self.location() <= LAST {
            return self.location();
        }
        let Self(usage, index) = self;
        let start = match usage {
            Usage::Position | Usage::BlendWeight => 0,
            Usage::TexCoord | Usage::Depth => 2,
            Usage::Colour => 3,
            Usage::Normal => 4,
            _ => 1,
        };
        LAST - (start + index) % SHARED
    }

    /// Four floats with this semantic, of which none is used yet.
    pub(crate) fn varying(self, register: u32) -> Varying {
        let Self(usage, index) = self;
        let mut varying = Varying::default();
        varying.semantic = Name::const_new(usage.name());
        varying.index = index;
        varying.register = Some(register);
        varying.mask = ALL_LANES;
        varying
    }
}
