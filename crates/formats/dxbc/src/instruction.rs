//! Programs and their instructions.

use crate::names::{Dimension, controls};
use crate::{ALL_LANES, Index, Opcode, Operand, token};
use dxshift_interface::{Model, Stage};
use std::ops::Range;

/// One instruction or declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// What it does.
    pub opcode: Opcode,
    /// Bits 11 to 23 of its first token; for custom data, the class. See [`controls`].
    pub controls: u32,
    /// Where it starts in the file.
    pub offset: u32,
    /// Its extended tokens by type, or 0: texel offsets, the resource's dimension, and its return
    /// type.
    pub extensions: [u32; 3],
    pub(crate) first_operand: u32,
    pub(crate) words: Range<u32>,
}

impl Instruction {
    /// Whether its result is limited to 0..=1.
    #[inline]
    pub fn saturates(&self) -> bool {
        self.controls & controls::SATURATE != 0
    }

    /// The lanes of its destination that are precise.
    #[inline]
    pub fn precise_lanes(&self) -> u8 {
        (self.controls >> controls::PRECISE_SHIFT) as u8 & ALL_LANES
    }

    /// The texel offsets, if it has them.
    pub fn texel_offsets(&self) -> Option<[i32; 3]> {
        let [offsets, _, _] = self.extensions;
        (offsets != 0).then(|| token::TEXEL_OFFSETS.map(|field| field.get_signed(offsets)))
    }

    /// The dimension and stride of its resource, if it states them.
    pub fn resource_shape(&self) -> Option<(Dimension, u32)> {
        let [_, shape, _] = self.extensions;
        if shape == 0 {
            return None;
        }
        Some((Dimension::from_code(token::DIMENSION.get(shape))?, token::STRIDE.get(shape)))
    }

    /// The return types of its resource, with four bits for each lane, if it states them.
    pub fn return_types(&self) -> Option<u32> {
        let [_, _, types] = self.extensions;
        (types != 0).then_some(token::RETURN_TYPES.get(types))
    }

    /// The code of the interpolation or of the sampler's mode that it declares.
    pub(crate) fn declared_mode(&self) -> u32 {
        token::DECLARED_MODE.get(self.controls)
    }
}

/// A decoded program. It can be refilled, which reuses its allocations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// The stage.
    pub stage: Stage,
    /// The shader model.
    pub model: Model,
    /// All declarations and instructions, in order.
    pub instructions: Vec<Instruction>,
    pub(crate) operands: Vec<Operand>,
    /// The operands inside relative indices.
    pub(crate) relatives: Vec<Operand>,
    pub(crate) words: Vec<u32>,
    /// One more than the highest `r` register that is named, which may exceed what is declared.
    pub(crate) temps: u32,
}

impl Program {
    /// The operands of an instruction: one for each of [`Opcode::operands`].
    #[inline]
    pub fn operands(&self, instruction: &Instruction) -> &[Operand] {
        &self.operands[instruction.first_operand as usize..][..instruction.opcode.operands().len()]
    }

    /// The words of an instruction that are not operands.
    #[inline]
    pub fn words(&self, instruction: &Instruction) -> &[u32] {
        &self.words[instruction.words.start as usize..instruction.words.end as usize]
    }

    /// One of the words that are not operands, or 0 if it is missing.
    pub fn word(&self, instruction: &Instruction, position: usize) -> u32 {
        self.words(instruction).get(position).copied().unwrap_or(0)
    }

    /// The index of an operand at `position`.
    #[inline]
    pub fn index(&self, operand: &Operand, position: usize) -> Index<'_> {
        // Only the relative indices have an operand, so those before this one are counted.
        let earlier = (operand.relative & ((1 << position) - 1)).count_ones();
        let relative = operand
            .is_relative(position)
            .then(|| &self.relatives[(operand.first_relative + earlier) as usize]);
        Index { base: operand.values[position], relative }
    }

    /// Whether resources are named by a range's id and an index, as from Shader Model 5.1 on.
    #[inline]
    pub fn has_ranges(&self) -> bool {
        self.model >= Model::new(5, 1)
    }
}
