//! Where each field lies in a token, as `d3d12TokenizedProgramFormat.hpp` states it.

/// Some neighbouring bits of a token.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    shift: u32,
    width: u32,
}

impl Field {
    pub const fn new(shift: u32, width: u32) -> Self {
        Self { shift, width }
    }

    /// The largest number that it holds.
    #[inline(always)]
    pub const fn most(self) -> u32 {
        (1 << self.width) - 1
    }

    #[inline(always)]
    pub const fn mask(self) -> u32 {
        self.most() << self.shift
    }

    #[inline(always)]
    pub const fn get(self, token: u32) -> u32 {
        (token >> self.shift) & self.most()
    }

    /// The same as a number in two's complement.
    #[inline(always)]
    pub const fn get_signed(self, token: u32) -> i32 {
        (token << (32 - self.shift - self.width)) as i32 >> (32 - self.width)
    }

    /// A token that has the low bits of `number` here, and zeros elsewhere.
    #[inline(always)]
    pub const fn put(self, number: u32) -> u32 {
        (number & self.most()) << self.shift
    }
}

/// In the first token of an instruction or an operand, or in an extension: another follows.
pub(crate) const EXTENDED: u32 = 1 << 31;

// The first token of a program.
pub(crate) const MINOR_VERSION: Field = Field::new(0, 4);
pub(crate) const MAJOR_VERSION: Field = Field::new(4, 4);
pub(crate) const STAGE: Field = Field::new(16, 16);

// The first token of an instruction.
pub(crate) const OPCODE: Field = Field::new(0, 11);
pub(crate) const CONTROLS: Field = Field::new(11, 13);
pub(crate) const LENGTH: Field = Field::new(24, 7);
/// Custom data has this in place of controls and a length.
pub(crate) const CUSTOM_CLASS: Field = Field::new(11, 21);

// Within the controls of a declaration.
/// An input's interpolation, or a sampler's mode.
pub(crate) const DECLARED_MODE: Field = Field::new(0, 4);
pub(crate) const DECLARED_DIMENSION: Field = Field::new(0, 5);
pub(crate) const DECLARED_SAMPLES: Field = Field::new(5, 7);
pub(crate) const CONTROL_POINTS: Field = Field::new(0, 6);

// The words of `dcl_interface` are its id, its number of functions, this word, and its tables.
pub(crate) const INTERFACE_LENGTH: Field = Field::new(16, 16);

// The extensions of an instruction (`D3D10_SB_EXTENDED_OPCODE_TYPE`).
pub(crate) const EXTENSION_TYPE: Field = Field::new(0, 6);
pub(crate) const OFFSETS_EXTENSION: u32 = 1;
pub(crate) const SHAPE_EXTENSION: u32 = 2;
pub(crate) const TYPES_EXTENSION: u32 = 3;
pub(crate) const TEXEL_OFFSETS: [Field; 3] =
    [Field::new(9, 4), Field::new(13, 4), Field::new(17, 4)];
pub(crate) const DIMENSION: Field = Field::new(6, 5);
pub(crate) const STRIDE: Field = Field::new(11, 12);
pub(crate) const RETURN_TYPES: Field = Field::new(6, 16);

/// One lane's part of a resource's return types.
pub(crate) const fn return_type(lane: usize) -> Field {
    Field::new(4 * lane as u32, 4)
}

// The first token of an operand. `LANES` is the next three together.
pub(crate) const LANES: Field = Field::new(0, 12);
pub(crate) const LANE_COUNT: Field = Field::new(0, 2);
pub(crate) const SELECTION_MODE: Field = Field::new(2, 2);
pub(crate) const SELECTED: Field = Field::new(4, 8);
pub(crate) const FILE: Field = Field::new(12, 8);
pub(crate) const INDEX_COUNT: Field = Field::new(20, 2);
pub(crate) const INDEX_FORMS: Field = Field::new(22, 9);

/// One index's part of [`INDEX_FORMS`].
#[inline]
pub(crate) const fn index_form(position: usize) -> Field {
    Field::new(22 + 3 * position as u32, 3)
}

// `D3D10_SB_OPERAND_NUM_COMPONENTS`.
pub(crate) const NO_LANES: u32 = 0;
pub(crate) const ONE_LANE: u32 = 1;
pub(crate) const FOUR_LANES: u32 = 2;

// `D3D10_SB_OPERAND_4_COMPONENT_SELECTION_MODE`.
pub(crate) const MASK_MODE: u32 = 0;
pub(crate) const SWIZZLE_MODE: u32 = 1;
pub(crate) const SELECT_MODE: u32 = 2;

// `D3D10_SB_OPERAND_INDEX_REPRESENTATION`, but for the forms of 64 bits.
pub(crate) const CONSTANT_INDEX: u32 = 0;
pub(crate) const RELATIVE_INDEX: u32 = 2;
pub(crate) const CONSTANT_PLUS_RELATIVE: u32 = 3;

// The extension of an operand.
pub(crate) const MODIFIER_EXTENSION: u32 = 1;
pub(crate) const NEGATE: u32 = 1 << 6;
pub(crate) const ABSOLUTE: u32 = 1 << 7;
pub(crate) const MIN_PRECISION: Field = Field::new(14, 3);
pub(crate) const NON_UNIFORM: u32 = 1 << 17;
