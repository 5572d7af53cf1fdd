//! Instructions to tokens.
//!
//! ```
//! use dxshift_d3d9::encode::{Argument, Encoder};
//! use dxshift_d3d9::{File, Modifier, Opcode, Version};
//! use dxshift_interface::Stage;
//!
//! let mut code = Encoder::default();
//! code.start(Version { stage: Stage::Vertex, major: 2, minor: 0 });
//! // mov r0.xy, -c3[a0.y]
//! let row = Argument::source(File::Constant, 3).indexed_by(File::Address, 1);
//! let destination = Argument::destination(File::Temp, 0, 0b11);
//! code.instruction(Opcode::Mov, 0, &[destination, row.modified(Modifier::Negate)]);
//! let words = [0xfffe_0200, 0x0300_0001, 0x8003_0000, 0xa1e4_2003, 0xb055_0000, 0xffff];
//! assert_eq!(code.finish(), words);
//! ```

use crate::{ALL_LANES, File, Modifier, Opcode, Version, token};
use dxshift_interface::{Result, ensure};

/// The swizzle `xyzw`.
pub const IN_ORDER: u8 = 0b11_10_01_00;
/// In an instruction's controls: `texldp`.
pub const PROJECT: u32 = 1;
/// In an instruction's controls: `texldb`.
pub const BIAS: u32 = 2;
/// In an instruction's controls: the operand after the destination is a predicate.
pub const PREDICATED: u32 = token::PREDICATED >> token::CONTROLS_SHIFT;
/// In an instruction's controls: it runs together with the instruction before it.
pub const CO_ISSUED: u32 = token::CO_ISSUED >> token::CONTROLS_SHIFT;
/// The byte with which FXC fills the last word of a comment.
const PADDING: u8 = 0xab;

/// An operand on its way into a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Argument {
    /// The operand's token.
    pub token: u32,
    /// The token of the register that indexes it, or 0.
    pub index: u32,
}

impl Argument {
    /// A plain word, such as a lane of a `def`.
    #[inline]
    pub const fn word(token: u32) -> Self {
        Self { token, index: 0 }
    }

    /// Only float constants have numbers from 2048 on, up to 8191.
    #[inline]
    fn register(file: File, number: u32) -> Self {
        let code = match (file, number / token::FILE_REGISTERS % 4) {
            (File::Texture, _) => File::Address as u32,
            (File::Constant, bank @ 1..) => token::SECOND_CONSTANT_FILE + bank - 1,
            _ => file as u32,
        };
        Self::word(token::PARAMETER | token::file_bits(code) | (number & token::NUMBER_MASK))
    }

    /// A destination of the lanes in `mask`; bit 0 is `x`.
    #[inline]
    pub fn destination(file: File, number: u32, mask: u8) -> Self {
        Self::register(file, number).with(u32::from(mask & ALL_LANES) << token::LANES_SHIFT)
    }

    /// A source of all four lanes in order.
    #[inline]
    pub fn source(file: File, number: u32) -> Self {
        Self::register(file, number).swizzled(IN_ORDER)
    }

    #[inline]
    fn with(self, bits: u32) -> Self {
        Self { token: self.token | bits, ..self }
    }

    /// A source with another swizzle, which has two bits for each lane and the first in the lowest.
    #[inline]
    pub fn swizzled(self, swizzle: u8) -> Self {
        let others = self.token & !(0xff << token::LANES_SHIFT);
        Self { token: others | u32::from(swizzle) << token::LANES_SHIFT, ..self }
    }

    /// A source that repeats one lane.
    #[inline]
    pub fn select(self, lane: u8) -> Self {
        self.swizzled((lane & 3) * 0b01_01_01_01)
    }

    /// A source with another modifier.
    #[inline]
    pub fn modified(self, modifier: Modifier) -> Self {
        Self { token: modifier.put_in(self.token), ..self }
    }

    /// Adds a lane of `a0`, or `aL`, to the register's number. Before model 2, that can only be
    /// `a0.x`.
    #[inline]
    pub fn indexed_by(self, file: File, lane: u8) -> Self {
        let register = Self::source(file, 0);
        let index = if file == File::LoopCounter { register } else { register.select(lane) };
        Self { index: index.token, ..self.with(token::RELATIVE) }
    }

    /// A destination that is limited to the range from 0 to 1.
    #[inline]
    pub fn saturated(self) -> Self {
        self.with(token::SATURATE)
    }

    /// A destination for which half precision is enough.
    #[inline]
    pub fn partial_precision(self) -> Self {
        self.with(token::PARTIAL_PRECISION)
    }

    /// A declared input that is evaluated at the centroid.
    #[inline]
    pub fn centroid(self) -> Self {
        self.with(token::CENTROID)
    }

    /// A destination that is scaled by a power of two, in `ps_1_x`.
    #[inline]
    pub fn shifted(self, power: i32) -> Self {
        self.with((power as u32) << token::MODIFIER_SHIFT & token::MODIFIER_MASK)
    }
}

/// The words of a shader. It can be used again, and keeps its allocation.
#[derive(Clone, Debug, Default)]
pub struct Encoder {
    /// The words so far.
    pub words: Vec<u32>,
    /// The profile, which decides the form of instructions.
    pub version: Version,
}

impl Encoder {
    /// Starts a shader in place of the last.
    pub fn start(&mut self, version: Version) {
        self.version = version;
        self.words.clear();
        self.words.push(version.token());
    }

    /// Appends an instruction: the destination, any predicate, and then the sources.
    ///
    /// `controls` holds a [`Comparison`](crate::Comparison) or this module's flags.
    #[inline]
    pub fn instruction(&mut self, opcode: Opcode, controls: u32, operands: &[Argument]) {
        let start = self.words.len();
        // Model 1 has neither lengths nor tokens for indices.
        let states_lengths = self.version.major > 1;
        self.words.push(opcode as u32 | controls << token::CONTROLS_SHIFT);
        for operand in operands {
            self.words.push(operand.token);
            if operand.index != 0 && states_lengths {
                self.words.push(operand.index);
            }
        }
        if states_lengths {
            self.words[start] |= ((self.words.len() - start - 1) as u32) << token::LENGTH_SHIFT;
        }
    }

    /// Appends a `dcl` with a [`Usage`](crate::Usage) and its index; both are 0 where the profile
    /// has none.
    pub fn declare(&mut self, usage: u32, index: u32, register: Argument) {
        let word = token::PARAMETER | index << token::USAGE_INDEX_SHIFT | usage;
        self.instruction(Opcode::Dcl, 0, &[Argument::word(word), register]);
    }

    /// Appends the `dcl` of a sampler, whose `kind` is 2 for 2D, 3 for a cube and 4 for a volume.
    pub fn declare_sampler(&mut self, kind: u32, number: u32) {
        let word = token::PARAMETER | kind << token::DIMENSION_SHIFT;
        let register = Argument::destination(File::Sampler, number, ALL_LANES);
        self.instruction(Opcode::Dcl, 0, &[Argument::word(word), register]);
    }

    /// Appends a `def` or `defi`, by the file.
    pub fn define(&mut self, file: File, number: u32, bits: [u32; 4]) {
        let opcode = if file == File::Integer { Opcode::DefI } else { Opcode::Def };
        let [x, y, z, w] = bits.map(Argument::word);
        self.instruction(opcode, 0, &[Argument::destination(file, number, ALL_LANES), x, y, z, w]);
    }

    /// Appends a comment, such as the constant table, padded as FXC pads it.
    pub fn comment(&mut self, tag: [u8; 4], content: &[u8]) -> Result<()> {
        let words = 1 + content.len().div_ceil(4);
        let most = token::MOST_COMMENT_WORDS as usize;
        ensure!(words <= most, Limit, "a comment needs {words} words; the format allows {most}");
        self.words.push(token::COMMENT | (words as u32) << token::COMMENT_LENGTH_SHIFT);
        self.words.push(u32::from_le_bytes(tag));
        self.words.extend(content.chunks(4).map(|chunk| {
            let mut word = [PADDING; 4];
            word[..chunk.len()].copy_from_slice(chunk);
            u32::from_le_bytes(word)
        }));
        Ok(())
    }

    /// Appends the end token, and gives all words.
    pub fn finish(&mut self) -> &[u32] {
        self.words.push(token::END);
        &self.words
    }
}
