//! The immediates and long operand lists of particular operations.

use crate::Value;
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

/// The operands of `Sample`, `SampleLevel`, `SampleGradient`, `Gather`, `QueryLevel` and `Fetch`.
///
/// Those that do not apply are [`Value::NONE`].
#[derive(Clone, Copy, Debug, Default)]
pub struct TextureOperands {
    /// The texture's handle.
    pub texture: Value,
    /// The position, followed by the layer.
    pub coordinate: Value,
    /// The sampler's handle.
    pub sampler: Value,
    /// The level of detail, bias or sample number.
    pub level: Value,
    /// The value that texels are compared with.
    pub reference: Value,
    /// Whole texels added to the position. Only `Gather` takes one that is not constant.
    pub offset: Value,
    /// The lowest level of detail that may be used.
    pub clamp: Value,
    /// The position's derivatives along x and y.
    pub gradients: [Value; 2],
}

impl TextureOperands {
    /// Names the operands of an instruction.
    #[inline]
    pub fn from_list(operands: &[Value]) -> Self {
        let [texture, coordinate, sampler, level, reference, offset, clamp, x, y] = padded(operands);
        Self { texture, coordinate, sampler, level, reference, offset, clamp, gradients: [x, y] }
    }

    /// The operands in the order in which an instruction holds them.
    #[inline]
    pub fn to_list(&self) -> [Value; 9] {
        let Self { texture, coordinate, sampler, level, reference, offset, clamp, gradients: [x, y] } = *self;
        [texture, coordinate, sampler, level, reference, offset, clamp, x, y]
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
