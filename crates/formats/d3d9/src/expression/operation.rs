//! The table of operations. Those on integers and booleans exist only in typed expressions.

dxshift_interface::coded_enum! {
    /// What a [`Step`](super::Step) does. Unless it gives one number for all lanes, the high byte
    /// of its code is its number of sources.
    pub enum Operation {
        Mov = 0x100, "mov";
        Neg = 0x101, "neg";
        Rcp = 0x103, "rcp";
        Frc = 0x104, "frc";
        Exp = 0x105, "exp";
        Log = 0x106, "log";
        Rsq = 0x107, "rsq";
        Sin = 0x108, "sin";
        Cos = 0x109, "cos";
        Asin = 0x10a, "asin";
        Acos = 0x10b, "acos";
        Atan = 0x10c, "atan";
        Sqrt = 0x112, "sqrt";
        INeg = 0x120, "ineg";
        Not = 0x121, "not";
        ItoF = 0x130, "itof";
        UtoF = 0x131, "utof";
        FtoI = 0x132, "ftoi";
        FtoU = 0x133, "ftou";
        BtoF = 0x134, "btof";
        BtoI = 0x135, "btoi";
        ItoB = 0x136, "itob";
        FtoB = 0x137, "ftob";
        Round = 0x138, "round";
        Floor = 0x139, "floor";
        Ceil = 0x13a, "ceil";
        Min = 0x200, "min";
        Max = 0x201, "max";
        Lt = 0x202, "lt";
        Ge = 0x203, "ge";
        Add = 0x204, "add";
        Mul = 0x205, "mul";
        Atan2 = 0x206, "atan2";
        Div = 0x208, "div";
        BiLt = 0x210, "bilt";
        BiGe = 0x211, "bige";
        BiEq = 0x212, "bieq";
        BiNe = 0x213, "bine";
        BuGe = 0x214, "buge";
        BuLt = 0x215, "bult";
        IAdd = 0x216, "iadd";
        IDiv = 0x217, "idiv";
        IMul = 0x219, "imul";
        UDiv = 0x21a, "udiv";
        UMod = 0x21b, "umod";
        UMul = 0x21c, "umul";
        IMin = 0x21d, "imin";
        IMax = 0x21e, "imax";
        UMin = 0x21f, "umin";
        UMax = 0x220, "umax";
        And = 0x230, "and";
        Or = 0x231, "or";
        Xor = 0x233, "xor";
        IShl = 0x234, "ishl";
        IShr = 0x235, "ishr";
        UShr = 0x236, "ushr";
        Cmp = 0x300, "cmp";
        MovC = 0x301, "movc";
        Dot = 0x500, "dot";
        Noise = 0x502, "noise";
        /// The dot product of the first half of its sources with the second.
        ScatteredDot = 0x70e, "d3ds_dotswiz";
        ScatteredNoise = 0x711, "d3ds_noiseswiz";
    }
}

impl Operation {
    pub(super) fn gives_one_number(self) -> bool {
        matches!(self, Self::Dot | Self::Noise | Self::ScatteredDot | Self::ScatteredNoise)
    }

    pub(super) fn takes(self, sources: u32) -> bool {
        match self {
            Self::Dot => sources == 2,
            Self::Noise => sources == 1,
            Self::ScatteredDot => matches!(sources, 2 | 4 | 6 | 8),
            Self::ScatteredNoise => (1..=4).contains(&sources),
            _ => sources == self as u32 >> 8,
        }
    }
}
