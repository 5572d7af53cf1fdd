//! The table of opcodes.

use crate::Version;
use dxshift_interface::{Stage, coded_enum};

/// The profiles in which an opcode has a meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Profiles {
    All,
    Pixel,
    /// ps_1_x, whose texture instructions work on fixed stages.
    PixelOne,
    /// Shader Model 2 and 3.
    FromTwo,
}

/// The columns of the table.
#[derive(Clone, Copy)]
struct Row {
    destinations: u8,
    sources: u8,
    slots: u8,
    texture_slots: u8,
    profiles: Profiles,
}

impl Row {
    const EMPTY: Self =
        Self { destinations: 0, sources: 0, slots: 0, texture_slots: 0, profiles: Profiles::All };
}

/// Of `phase`, only the low bits count; no other opcode has those.
const PLACES: usize = 128;

macro_rules! opcodes {
    ($(
        $opcode:ident = $code:literal, $name:literal,
        $destinations:literal, $sources:literal, $slots:literal, $texture:literal, $profiles:ident;
    )*) => {
        coded_enum! {
            /// What an instruction does.
            pub enum Opcode { $($opcode = $code, $name;)* }
        }

        static ROWS: [Row; PLACES] = {
            let mut rows = [Row::EMPTY; PLACES];
            $(rows[$code % PLACES] = Row {
                destinations: $destinations,
                sources: $sources,
                slots: $slots,
                texture_slots: $texture,
                profiles: Profiles::$profiles,
            };)*
            rows
        };
    };
}

opcodes! {
    // The columns after the name: destinations, sources, slots, texture slots, profiles.
    Nop          = 0,      "nop",          0, 0, 0, 0, All;
    Mov          = 1,      "mov",          1, 1, 1, 0, All;
    Add          = 2,      "add",          1, 2, 1, 0, All;
    Sub          = 3,      "sub",          1, 2, 1, 0, All;
    Mad          = 4,      "mad",          1, 3, 1, 0, All;
    Mul          = 5,      "mul",          1, 2, 1, 0, All;
    Rcp          = 6,      "rcp",          1, 1, 1, 0, All;
    Rsq          = 7,      "rsq",          1, 1, 1, 0, All;
    Dp3          = 8,      "dp3",          1, 2, 1, 0, All;
    Dp4          = 9,      "dp4",          1, 2, 1, 0, All;
    Min          = 10,     "min",          1, 2, 1, 0, All;
    Max          = 11,     "max",          1, 2, 1, 0, All;
    Slt          = 12,     "slt",          1, 2, 1, 0, All;
    Sge          = 13,     "sge",          1, 2, 1, 0, All;
    Exp          = 14,     "exp",          1, 1, 1, 0, All;
    Log          = 15,     "log",          1, 1, 1, 0, All;
    Lit          = 16,     "lit",          1, 1, 1, 0, All;
    Dst          = 17,     "dst",          1, 2, 1, 0, All;
    Lrp          = 18,     "lrp",          1, 3, 1, 0, All;
    Frc          = 19,     "frc",          1, 1, 1, 0, All;
    M4x4         = 20,     "m4x4",         1, 2, 4, 0, All;
    M4x3         = 21,     "m4x3",         1, 2, 3, 0, All;
    M3x4         = 22,     "m3x4",         1, 2, 4, 0, All;
    M3x3         = 23,     "m3x3",         1, 2, 3, 0, All;
    M3x2         = 24,     "m3x2",         1, 2, 2, 0, All;
    Call         = 25,     "call",         0, 1, 2, 0, FromTwo;
    CallNz       = 26,     "callnz",       0, 2, 3, 0, FromTwo;
    Loop         = 27,     "loop",         0, 2, 3, 0, FromTwo;
    Ret          = 28,     "ret",          0, 0, 1, 0, FromTwo;
    EndLoop      = 29,     "endloop",      0, 0, 2, 0, FromTwo;
    Label        = 30,     "label",        0, 1, 0, 0, FromTwo;
    Dcl          = 31,     "dcl",          1, 1, 0, 0, All;
    Pow          = 32,     "pow",          1, 2, 3, 0, All;
    Crs          = 33,     "crs",          1, 2, 2, 0, All;
    Sgn          = 34,     "sgn",          1, 3, 3, 0, All;
    Abs          = 35,     "abs",          1, 1, 1, 0, All;
    Nrm          = 36,     "nrm",          1, 1, 3, 0, All;
    SinCos       = 37,     "sincos",       1, 3, 8, 0, All;
    Rep          = 38,     "rep",          0, 1, 3, 0, FromTwo;
    EndRep       = 39,     "endrep",       0, 0, 2, 0, FromTwo;
    If           = 40,     "if",           0, 1, 3, 0, FromTwo;
    IfCompare    = 41,     "if",           0, 2, 3, 0, FromTwo;
    Else         = 42,     "else",         0, 0, 1, 0, FromTwo;
    EndIf        = 43,     "endif",        0, 0, 1, 0, FromTwo;
    Break        = 44,     "break",        0, 0, 1, 0, FromTwo;
    BreakCompare = 45,     "break",        0, 2, 3, 0, FromTwo;
    MovA         = 46,     "mova",         1, 1, 1, 0, FromTwo;
    DefB         = 47,     "defb",         1, 1, 0, 0, FromTwo;
    DefI         = 48,     "defi",         1, 4, 0, 0, FromTwo;
    TexCoord     = 64,     "texcoord",     1, 0, 1, 1, PixelOne;
    TexKill      = 65,     "texkill",      1, 0, 1, 0, Pixel;
    Tex          = 66,     "tex",          1, 2, 1, 1, Pixel;
    TexBem       = 67,     "texbem",       1, 1, 1, 1, PixelOne;
    TexBemL      = 68,     "texbeml",      1, 1, 1, 1, PixelOne;
    TexReg2Ar    = 69,     "texreg2ar",    1, 1, 1, 1, PixelOne;
    TexReg2Gb    = 70,     "texreg2gb",    1, 1, 1, 1, PixelOne;
    TexM3x2Pad   = 71,     "texm3x2pad",   1, 1, 1, 1, PixelOne;
    TexM3x2Tex   = 72,     "texm3x2tex",   1, 1, 1, 1, PixelOne;
    TexM3x3Pad   = 73,     "texm3x3pad",   1, 1, 1, 1, PixelOne;
    TexM3x3Tex   = 74,     "texm3x3tex",   1, 1, 1, 1, PixelOne;
    TexM3x3Spec  = 76,     "texm3x3spec",  1, 2, 1, 1, PixelOne;
    TexM3x3VSpec = 77,     "texm3x3vspec", 1, 1, 1, 1, PixelOne;
    ExpP         = 78,     "expp",         1, 1, 1, 0, All;
    LogP         = 79,     "logp",         1, 1, 1, 0, All;
    Cnd          = 80,     "cnd",          1, 3, 1, 0, Pixel;
    Def          = 81,     "def",          1, 4, 0, 0, All;
    TexReg2Rgb   = 82,     "texreg2rgb",   1, 1, 1, 1, PixelOne;
    TexDp3Tex    = 83,     "texdp3tex",    1, 1, 1, 1, PixelOne;
    TexM3x2Depth = 84,     "texm3x2depth", 1, 1, 1, 1, PixelOne;
    TexDp3       = 85,     "texdp3",       1, 1, 1, 1, PixelOne;
    TexM3x3      = 86,     "texm3x3",      1, 1, 1, 1, PixelOne;
    TexDepth     = 87,     "texdepth",     1, 0, 1, 0, PixelOne;
    Cmp          = 88,     "cmp",          1, 3, 1, 0, All;
    Bem          = 89,     "bem",          1, 2, 2, 0, PixelOne;
    Dp2Add       = 90,     "dp2add",       1, 3, 2, 0, All;
    Dsx          = 91,     "dsx",          1, 1, 2, 0, Pixel;
    Dsy          = 92,     "dsy",          1, 1, 2, 0, Pixel;
    TexLdD       = 93,     "texldd",       1, 4, 3, 1, FromTwo;
    SetP         = 94,     "setp",         1, 2, 1, 0, FromTwo;
    TexLdL       = 95,     "texldl",       1, 2, 2, 2, FromTwo;
    BreakP       = 96,     "break",        0, 1, 3, 0, FromTwo;
    Phase        = 0xfffd, "phase",        0, 0, 0, 0, PixelOne;
}

impl Opcode {
    /// A small number that sets it apart.
    #[inline]
    pub(crate) fn place(self) -> usize {
        self as usize % PLACES
    }

    #[inline]
    fn row(self) -> Row {
        ROWS[self.place()]
    }

    /// Whether its first operand has the form of a destination.
    #[inline]
    pub fn has_destination(self) -> bool {
        self.row().destinations == 1
    }

    /// Whether it changes its destination. That of `texkill` is only read.
    #[inline]
    pub(crate) fn writes(self) -> bool {
        self.has_destination() && !self.is_declaration() && self != Self::TexKill
    }

    /// The number of its sources, or of the plain words of a declaration.
    #[inline]
    pub fn sources(self, version: Version) -> usize {
        match self {
            // Before `ps_1_4`, the destination's number says all.
            Self::Tex | Self::TexCoord if version.major == 1 => {
                if version.minor == 4 {
                    1
                } else {
                    0
                }
            }
            Self::SinCos if version.major == 3 => 1,
            _ => self.row().sources.into(),
        }
    }

    /// Whether it declares a register, and holds plain words where others have sources.
    #[inline]
    pub fn is_declaration(self) -> bool {
        matches!(self, Self::Dcl | Self::Def | Self::DefI | Self::DefB)
    }

    /// Whether it has a meaning in this version.
    #[inline]
    pub fn exists_in(self, version: Version) -> bool {
        match self.row().profiles {
            Profiles::All => true,
            Profiles::Pixel => version.stage == Stage::Pixel,
            Profiles::PixelOne => version.is_pixel_one(),
            Profiles::FromTwo => version.major >= 2,
        }
    }

    /// The instruction slots that Microsoft's compiler counts for it, and the texture slots among
    /// them.
    pub fn slots(self, version: Version) -> (u32, u32) {
        (self.instruction_slots(version), self.texture_slots())
    }

    pub(crate) fn instruction_slots(self, version: Version) -> u32 {
        let slots = self.row().slots;
        let slots = match self {
            _ if version.is_pixel_one() => slots.min(1),
            Self::Exp | Self::Log if version.major == 1 => 10,
            Self::Frc if version.major == 1 => 3,
            _ => slots,
        };
        slots.into()
    }

    /// How many of its slots are texture slots.
    pub fn texture_slots(self) -> u32 {
        self.row().texture_slots.into()
    }

    /// The lanes of each dot product and the number of rows, if it multiplies by a matrix.
    #[inline]
    pub fn matrix(self) -> Option<(usize, usize)> {
        match self {
            Self::M4x4 => Some((4, 4)),
            Self::M4x3 => Some((4, 3)),
            Self::M3x4 => Some((3, 4)),
            Self::M3x3 => Some((3, 3)),
            Self::M3x2 => Some((3, 2)),
            _ => None,
        }
    }
}

coded_enum! {
    /// The test of `if`, `break` and `setp`.
    pub enum Comparison {
        Greater = 1, "gt";
        Equal = 2, "eq";
        GreaterEqual = 3, "ge";
        Less = 4, "lt";
        NotEqual = 5, "ne";
        LessEqual = 6, "le";
    }
}

impl Comparison {
    /// The test that holds of two numbers where this one fails.
    pub(crate) fn opposite(self) -> Self {
        match self {
            Self::Greater => Self::LessEqual,
            Self::Equal => Self::NotEqual,
            Self::GreaterEqual => Self::Less,
            Self::Less => Self::GreaterEqual,
            Self::NotEqual => Self::Equal,
            Self::LessEqual => Self::Greater,
        }
    }
}
