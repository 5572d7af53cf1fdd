//! What instructions and constant expressions do.

use dxshift_interface::coded_enum;

/// What an instruction does, and which operands it takes.
///
/// An operand in capitals is not a value but a number in a [`ValueId`](super::ValueId). A `BLOCK`
/// counts from the function's first. Each alignment is a logarithm plus 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// `a, b`, with the flags of the record: [`FAST`] on floats, no-wrap or exact bits on integers.
    Binary(Binary, u8),
    /// `value`.
    Cast(Cast),
    /// `a, b`, with the fast-math flags.
    Compare(Predicate, u8),
    /// `condition, a, b`.
    Select,
    /// `value, BLOCK` for each predecessor.
    Phi,
    /// `function, arguments`, with the attribute list plus 1. A metadata argument is a
    /// [`MetadataId`](super::MetadataId).
    Call(u16),
    /// `aggregate, INDEX...`.
    ExtractValue,
    /// `aggregate, value, INDEX...`.
    InsertValue,
    /// `vector, index`.
    ExtractElement,
    /// `vector, value, index`.
    InsertElement,
    /// `a, b, mask`.
    Shuffle,
    /// `count`, with the alignment. The result points to the allocated type.
    Alloca(u8),
    /// `pointer, indices`, and whether it is in bounds.
    Gep(bool),
    /// `pointer`, with the alignment and whether it is volatile.
    Load(u8, bool),
    /// `pointer, value`, with the alignment and whether it is volatile.
    Store(u8, bool),
    /// `pointer, value`. It is sequentially consistent.
    Atomic(Atomic),
    /// `pointer, comparand, value`. It gives the old value and whether that was replaced.
    CompareExchange,
    /// `BLOCK`, or `condition, BLOCK, BLOCK`.
    Branch,
    /// `selector, BLOCK`, then `constant, BLOCK` for each case.
    Switch,
    /// A value or nothing.
    Return,
    /// Nothing.
    Unreachable,
}

/// All fast-math flags.
pub const FAST: u8 = 0x1f;

impl Operation {
    /// Whether it ends a block.
    #[inline]
    pub const fn terminates(self) -> bool {
        matches!(self, Self::Branch | Self::Switch | Self::Return | Self::Unreachable)
    }
}

coded_enum! {
    /// An operation on two integers. Floats share `Add`, `Sub`, `Mul`, `SDiv` and `SRem`.
    pub enum Binary {
        Add = 0, "add";
        Sub = 1, "sub";
        Mul = 2, "mul";
        UDiv = 3, "udiv";
        SDiv = 4, "sdiv";
        URem = 5, "urem";
        SRem = 6, "srem";
        Shl = 7, "shl";
        LShr = 8, "lshr";
        AShr = 9, "ashr";
        And = 10, "and";
        Or = 11, "or";
        Xor = 12, "xor";
    }
}

coded_enum! {
    /// A conversion.
    pub enum Cast {
        Trunc = 0, "trunc";
        ZExt = 1, "zext";
        SExt = 2, "sext";
        FpToUi = 3, "fptoui";
        FpToSi = 4, "fptosi";
        UiToFp = 5, "uitofp";
        SiToFp = 6, "sitofp";
        FpTrunc = 7, "fptrunc";
        FpExt = 8, "fpext";
        PtrToInt = 9, "ptrtoint";
        IntToPtr = 10, "inttoptr";
        Bitcast = 11, "bitcast";
        AddressSpace = 12, "addrspacecast";
    }
}

coded_enum! {
    /// A comparison. The bits of one on floats say whether it holds for equal, greater, less and
    /// unordered.
    pub enum Predicate {
        False = 0, "false";
        FOeq = 1, "oeq";
        FOgt = 2, "ogt";
        FOge = 3, "oge";
        FOlt = 4, "olt";
        FOle = 5, "ole";
        FOne = 6, "one";
        FOrd = 7, "ord";
        FUno = 8, "uno";
        FUeq = 9, "ueq";
        FUgt = 10, "ugt";
        FUge = 11, "uge";
        FUlt = 12, "ult";
        FUle = 13, "ule";
        FUne = 14, "une";
        True = 15, "true";
        Eq = 32, "eq";
        Ne = 33, "ne";
        Ugt = 34, "ugt";
        Uge = 35, "uge";
        Ult = 36, "ult";
        Ule = 37, "ule";
        Sgt = 38, "sgt";
        Sge = 39, "sge";
        Slt = 40, "slt";
        Sle = 41, "sle";
    }
}

impl Predicate {
    /// Whether it compares floats.
    #[inline]
    pub const fn is_float(self) -> bool {
        use Predicate::*;
        !matches!(self, Eq | Ne | Ugt | Uge | Ult | Ule) && !self.is_signed()
    }

    /// Whether it compares integers with their signs.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::Sgt | Self::Sge | Self::Slt | Self::Sle)
    }
}

coded_enum! {
    /// What an `atomicrmw` does.
    pub enum Atomic {
        Exchange = 0, "xchg";
        Add = 1, "add";
        Sub = 2, "sub";
        And = 3, "and";
        Nand = 4, "nand";
        Or = 5, "or";
        Xor = 6, "xor";
        Max = 7, "max";
        Min = 8, "min";
        UMax = 9, "umax";
        UMin = 10, "umin";
    }
}
