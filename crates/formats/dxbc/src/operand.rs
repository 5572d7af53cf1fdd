//! Operands.

use crate::{ALL_LANES, token};
use dxshift_interface::{MinPrecision, RegisterClass, SystemValue, coded_enum, lanes_of};

coded_enum! {
    /// A register file, named as listings do before Shader Model 5.1. The order serves only as that
    /// of a key.
    #[derive(PartialOrd, Ord)]
    pub enum File {
        Temp = 0, "r";
        Input = 1, "v";
        Output = 2, "o";
        IndexableTemp = 3, "x";
        Immediate32 = 4, "l";
        Immediate64 = 5, "d";
        Sampler = 6, "s";
        Resource = 7, "t";
        ConstantBuffer = 8, "cb";
        ImmediateBuffer = 9, "icb";
        Label = 10, "label";
        PrimitiveId = 11, "vPrim";
        Depth = 12, "oDepth";
        Null = 13, "null";
        Rasterizer = 14, "rasterizer";
        OutputCoverage = 15, "oMask";
        Stream = 16, "m";
        FunctionBody = 17, "fb";
        FunctionTable = 18, "ft";
        Interface = 19, "fp";
        FunctionInput = 20, "fi";
        FunctionOutput = 21, "fo";
        OutputControlPointId = 22, "vOutputControlPointID";
        ForkInstanceId = 23, "vForkInstanceID";
        JoinInstanceId = 24, "vJoinInstanceID";
        InputControlPoint = 25, "vicp";
        OutputControlPoint = 26, "vocp";
        PatchConstant = 27, "vpc";
        DomainPoint = 28, "vDomain";
        This = 29, "this";
        UnorderedAccess = 30, "u";
        Shared = 31, "g";
        ThreadId = 32, "vThreadID";
        GroupId = 33, "vThreadGroupID";
        ThreadIdInGroup = 34, "vThreadIDInGroup";
        InputCoverage = 35, "vCoverage";
        ThreadIndexInGroup = 36, "vThreadIDInGroupFlattened";
        GsInstanceId = 37, "vGSInstanceID";
        DepthGreaterEqual = 38, "oDepthGE";
        DepthLessEqual = 39, "oDepthLE";
        CycleCounter = 40, "vCycleCounter";
        StencilRef = 41, "oStencilRef";
        InnerCoverage = 42, "vInnerCoverage";
    }
}

impl File {
    /// The system value that this file is, if it is one that is read.
    pub fn system_input(self) -> Option<SystemValue> {
        Some(match self {
            Self::PrimitiveId => SystemValue::PrimitiveId,
            Self::OutputControlPointId => SystemValue::OutputControlPointId,
            Self::DomainPoint => SystemValue::DomainLocation,
            Self::ThreadId => SystemValue::DispatchThreadId,
            Self::GroupId => SystemValue::GroupId,
            Self::ThreadIdInGroup => SystemValue::GroupThreadId,
            Self::ThreadIndexInGroup => SystemValue::GroupIndex,
            Self::InputCoverage => SystemValue::Coverage,
            Self::GsInstanceId => SystemValue::GsInstanceId,
            Self::InnerCoverage => SystemValue::InnerCoverage,
            _ => return None,
        })
    }

    /// The system value that this file is, if it is one that is written.
    pub fn system_output(self) -> Option<SystemValue> {
        Some(match self {
            Self::Depth => SystemValue::Depth,
            Self::OutputCoverage => SystemValue::Coverage,
            Self::DepthGreaterEqual => SystemValue::DepthGreaterEqual,
            Self::DepthLessEqual => SystemValue::DepthLessEqual,
            Self::StencilRef => SystemValue::StencilRef,
            _ => return None,
        })
    }

    /// The class of the resources in this file.
    #[inline]
    pub fn class(self) -> Option<RegisterClass> {
        Some(match self {
            Self::ConstantBuffer => RegisterClass::ConstantBuffer,
            Self::Resource => RegisterClass::ShaderResource,
            Self::Sampler => RegisterClass::Sampler,
            Self::UnorderedAccess => RegisterClass::UnorderedAccess,
            _ => return None,
        })
    }
}

/// Which lanes an operand names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// It has no lanes.
    None,
    /// It has one lane, and so names none.
    Scalar,
    /// The lanes whose bits are set.
    Mask(u8),
    /// Four lanes, with two bits each.
    Swizzle(u8),
    /// One of four lanes.
    One(u8),
}

impl Selection {
    pub(crate) const fn of(token: u32) -> Self {
        let bits = token::SELECTED.get(token) as u8;
        match (token::LANE_COUNT.get(token), token::SELECTION_MODE.get(token)) {
            (token::NO_LANES, _) => Self::None,
            (token::ONE_LANE, _) => Self::Scalar,
            (_, token::MASK_MODE) => Self::Mask(bits & ALL_LANES),
            (_, token::SWIZZLE_MODE) => Self::Swizzle(bits),
            _ => Self::One(bits & 3),
        }
    }

    /// The opposite of [`of`](Self::of).
    #[inline]
    pub(crate) const fn token(self) -> u32 {
        let (mode, bits) = match self {
            Self::None => return token::NO_LANES,
            Self::Scalar => return token::ONE_LANE,
            Self::Mask(mask) => (token::MASK_MODE, mask & ALL_LANES),
            Self::Swizzle(swizzle) => (token::SWIZZLE_MODE, swizzle),
            Self::One(lane) => (token::SELECT_MODE, lane & 3),
        };
        token::FOUR_LANES | token::SELECTION_MODE.put(mode) | token::SELECTED.put(bits as u32)
    }
}

/// One index of a register: a number, plus an operand if it is relative.
#[derive(Clone, Copy, Debug)]
pub struct Index<'a> {
    /// The constant part.
    pub base: u32,
    /// The part that is computed.
    pub relative: Option<&'a Operand>,
}

/// A register or literal. It keeps its tokens, so nothing is lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The register file.
    pub file: File,
    /// The lane that each of the four positions reads, with two bits each, whatever the
    /// [`Selection`].
    pub(crate) swizzle: u8,
    /// The lanes that it writes as a destination, whatever the [`Selection`].
    pub(crate) mask: u8,
    /// One bit for each index that is relative.
    pub(crate) relative: u8,
    /// The first token.
    pub token: u32,
    /// The token with the modifiers, or 0.
    pub extension: u32,
    /// The words of a literal, or the constant part of each index.
    pub values: [u32; 4],
    /// Where the operands of its relative indices start in the program's list of them.
    pub(crate) first_relative: u32,
}

impl Operand {
    /// Which lanes it names.
    #[inline]
    pub fn selection(&self) -> Selection {
        Selection::of(self.token)
    }

    /// The lane that it reads at `position`.
    #[inline]
    pub fn lane(&self, position: usize) -> usize {
        usize::from(self.swizzle >> (2 * (position & 3)) & 3)
    }

    /// The lanes that it writes as a destination.
    #[inline]
    pub fn mask(&self) -> u8 {
        self.mask
    }

    /// The number of indices.
    #[inline]
    pub fn index_count(&self) -> usize {
        token::INDEX_COUNT.get(self.token) as usize
    }

    /// The position of its last index. In a varying that is the register, as an earlier one picks
    /// the vertex; in a constant buffer it is the row.
    #[inline]
    pub(crate) fn last_position(&self) -> usize {
        self.index_count().saturating_sub(1)
    }

    /// The constant part of its last index.
    #[inline]
    pub(crate) fn last_index(&self) -> u32 {
        self.values[self.last_position()]
    }

    /// The mask of the lanes that it reads for the positions in `mask`.
    #[inline]
    pub(crate) fn lanes_read(&self, mask: u8) -> u8 {
        lanes_of(mask).fold(0, |read, position| read | 1 << self.lane(position))
    }

    /// Whether its index at `position` is computed.
    #[inline]
    pub fn is_relative(&self, position: usize) -> bool {
        self.relative >> position & 1 != 0
    }

    /// Whether it is negated, after its magnitude is taken.
    #[inline]
    pub fn is_negated(&self) -> bool {
        self.extension & token::NEGATE != 0
    }

    /// Whether its magnitude is taken.
    #[inline]
    pub fn is_absolute(&self) -> bool {
        self.extension & token::ABSOLUTE != 0
    }

    /// Whether it is negated or its magnitude is taken.
    #[inline]
    pub fn is_modified(&self) -> bool {
        self.is_negated() || self.is_absolute()
    }

    /// Its minimum precision.
    #[inline]
    pub fn min_precision(&self) -> Option<MinPrecision> {
        MinPrecision::from_code(token::MIN_PRECISION.get(self.extension))
    }

    /// Whether the index of a descriptor array may differ between invocations.
    #[inline]
    pub fn is_non_uniform(&self) -> bool {
        self.extension & token::NON_UNIFORM != 0
    }
}
