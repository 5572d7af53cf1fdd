//! The small types that the immediates of particular operations have.

use crate::{Scalar, Type, Value};
use dxshift_interface::{Side, coded_enum};

/// An element of one of a module's signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VaryingId(pub u32);

impl VaryingId {
    /// The element at `index` of the signature of `side`.
    #[inline]
    pub const fn new(side: Side, index: usize) -> Self {
        Self((index as u32) << 2 | side as u32)
    }

    /// The signature.
    #[inline]
    pub const fn side(self) -> Side {
        match self.0 & 3 {
            0 => Side::Input,
            1 => Side::Output,
            _ => Side::Patch,
        }
    }

    /// The position in the signature.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize >> 2
    }
}

impl std::fmt::Display for VaryingId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}{}", self.side(), self.index())
    }
}

/// The first `N` operands, with [`Value::NONE`] for those that are left off.
#[inline]
pub fn padded<const N: usize>(operands: &[Value]) -> [Value; N] {
    std::array::from_fn(|index| operands.get(index).copied().unwrap_or_default())
}

coded_enum! {
    /// How an atomic or a wave operation combines two values.
    pub enum Combine {
        Add = 0, "add";
        And = 1, "and";
        Or = 2, "or";
        Xor = 3, "xor";
        /// Also the minimum of floats.
        SMin = 4, "smin";
        SMax = 5, "smax";
        UMin = 6, "umin";
        UMax = 7, "umax";
        /// Atomics only.
        Exchange = 8, "exchange";
        CompareExchange = 9, "compare_exchange";
        /// Wave operations only.
        Mul = 10, "mul";
    }
}

coded_enum! {
    /// Which pixels of a quad a derivative compares.
    pub enum Fineness {
        /// Whichever the device prefers.
        Any = 0, "any";
        /// One pair for the whole quad.
        Coarse = 1, "coarse";
        /// The pair in the pixel's own row or column.
        Fine = 2, "fine";
    }
}

coded_enum! {
    /// Which neighbour in its quad a pixel reads.
    pub enum QuadDirection {
        X = 0, "x";
        Y = 1, "y";
        Diagonal = 2, "diagonal";
    }
}

bitflags::bitflags! {
    /// What a barrier waits for. The bits are those of DXIL's barrier mode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Barrier: u32 {
        /// All threads of the group arrive.
        const THREADS = 1;
        /// Writes to buffers and textures are visible to the whole device.
        const DEVICE_MEMORY = 2;
        /// Writes to buffers and textures are visible to the group.
        const GROUP_MEMORY = 4;
        /// Writes to group-shared memory are visible.
        const SHARED_MEMORY = 8;
    }
}

coded_enum! {
    /// What a `RayRead` reads, of the ray or of its candidate or committed hit.
    pub enum RayProperty {
        /// For a candidate, 0 is a triangle and 1 procedural. For a committed hit they are 1 and 2,
        /// and 0 is none.
        Kind = 0, "kind";
        /// One of the four columns.
        ObjectToWorld = 1, "object_to_world";
        WorldToObject = 2, "world_to_object";
        /// Of a procedural candidate.
        IsNonOpaque = 3, "is_non_opaque";
        IsFrontFace = 4, "is_front_face";
        Barycentrics = 5, "barycentrics";
        Flags = 6, "flags";
        WorldOrigin = 7, "world_origin";
        WorldDirection = 8, "world_direction";
        Nearest = 9, "nearest";
        Distance = 10, "distance";
        InstanceIndex = 11, "instance_index";
        /// The number that the application gave the instance.
        InstanceId = 12, "instance_id";
        GeometryIndex = 13, "geometry_index";
        PrimitiveIndex = 14, "primitive_index";
        ObjectOrigin = 15, "object_origin";
        ObjectDirection = 16, "object_direction";
        HitGroupOffset = 17, "hit_group_offset";
    }
}

impl RayProperty {
    /// Whether it is read by column.
    pub fn is_matrix(self) -> bool {
        matches!(self, Self::ObjectToWorld | Self::WorldToObject)
    }

    /// The type that reading it gives.
    pub fn ty(self) -> Type {
        use RayProperty::*;
        match self {
            IsNonOpaque | IsFrontFace => Type::BOOL,
            Nearest | Distance => Type::F32,
            Barycentrics => Scalar::F32.times(2),
            ObjectToWorld | WorldToObject | WorldOrigin | WorldDirection | ObjectOrigin
            | ObjectDirection => Scalar::F32.times(3),
            _ => Type::I32,
        }
    }
}
