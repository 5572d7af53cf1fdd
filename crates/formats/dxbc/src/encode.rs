//! Instructions to tokens.
//!
//! ```
//! use dxshift_dxbc::encode::{Argument, Encoder};
//! use dxshift_dxbc::{File, Opcode};
//! use dxshift_interface::{Model, Stage};
//!
//! let mut code = Encoder::default();
//! code.start(Stage::Pixel, Model::new(4, 0));
//! // mov o0.xy, -cb0[r1.x + 2].zwzz
//! let index = Argument::temp(1).select(0);
//! let row = Argument::register(File::ConstantBuffer, 0).indexed_by(2, &index);
//! let output = Argument::register(File::Output, 0).masked(0b11);
//! code.instruction(Opcode::Mov, 0, &[output, row.swizzled(0b10_10_11_10).negated()]);
//! assert_eq!(code.finish()[..5], [0x40, 11, 0x0900_0036, 0x0010_2032, 0]);
//! ```

use crate::names::Dimension;
use crate::token::{ABSOLUTE, EXTENDED, NEGATE};
use crate::{File, Opcode, Selection, token};
use dxshift_interface::{MinPrecision, Model, Stage};

/// The swizzle `xyzw`.
pub const IN_ORDER: u8 = 0b11_10_01_00;
/// The most words that an instruction's first token can state.
pub const INSTRUCTION_WORDS: usize = token::LENGTH.most() as usize;
/// Room for three indices, two of them computed from an element of an array.
const TAIL_WORDS: usize = 17;

/// An operand on its way into a program. It holds its indices, so it needs no allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Argument {
    token: u32,
    /// The bits of the modifier token above its type, or 0 if there is none.
    modifiers: u32,
    length: u32,
    tail: [u32; TAIL_WORDS],
}

impl Argument {
    /// A file without an index and without lanes, such as `null`.
    #[inline]
    pub const fn new(file: File) -> Self {
        Self { token: token::FILE.put(file as u32), modifiers: 0, length: 0, tail: [0; TAIL_WORDS] }
    }

    /// A register with one index and no lanes yet, such as `s2`.
    #[inline]
    pub fn register(file: File, number: u32) -> Self {
        Self::new(file).indexed(number)
    }

    /// An `r` register with no lanes yet.
    #[inline]
    pub fn temp(number: u32) -> Self {
        Self::register(File::Temp, number)
    }

    /// `l(bits)`.
    #[inline]
    pub fn literal(bits: u32) -> Self {
        Self::new(File::Immediate32).scalar().with_words(&[bits])
    }

    /// `l(x, y, z, w)`.
    #[inline]
    pub fn literals(bits: [u32; 4]) -> Self {
        Self::new(File::Immediate32).masked(0).with_words(&bits)
    }

    /// `d(x, y)`.
    #[inline]
    pub fn doubles([x, y]: [u64; 2]) -> Self {
        let words = [x as u32, (x >> 32) as u32, y as u32, (y >> 32) as u32];
        Self::new(File::Immediate64).masked(0).with_words(&words)
    }

    /// Appends the words of a literal.
    #[inline]
    pub(crate) fn with_words(mut self, words: &[u32]) -> Self {
        self.tail[self.length as usize..][..words.len()].copy_from_slice(words);
        self.length += words.len() as u32;
        self
    }

    /// The register file.
    #[inline]
    pub fn file(&self) -> File {
        // The code came from a `File`.
        File::from_code(token::FILE.get(self.token)).unwrap_or(File::Null)
    }

    /// The number of indices so far; three is the most.
    #[inline]
    pub fn index_count(&self) -> u32 {
        token::INDEX_COUNT.get(self.token)
    }

    /// Adds a constant index.
    #[inline]
    pub fn indexed(mut self, index: u32) -> Self {
        self.token += token::INDEX_COUNT.put(1);
        self.with_words(&[index])
    }

    /// Whether one more index fits, computed from `relative` if that is given.
    pub fn has_room_for(&self, relative: Option<&Self>) -> bool {
        // The base takes one word, and a relative operand up to two tokens and its own indices.
        let words = 1 + relative.map_or(0, |operand| 2 + operand.length);
        self.index_count() < token::INDEX_COUNT.most()
            && (self.length + words) as usize <= TAIL_WORDS
    }

    /// Adds the index `relative + base`. As with FXC, a base of 0 is not stored.
    pub fn indexed_by(mut self, base: u32, relative: &Self) -> Self {
        let base = (base != 0).then_some(base);
        let form =
            if base.is_some() { token::CONSTANT_PLUS_RELATIVE } else { token::RELATIVE_INDEX };
        self.token |= token::index_form(self.index_count() as usize).put(form);
        self.token += token::INDEX_COUNT.put(1);
        let (head, count) = relative.head();
        self.with_words(base.as_slice()).with_words(&head[..count]).with_words(relative.tail())
    }

    /// Sets which lanes it names.
    #[inline]
    pub fn with_selection(mut self, selection: Selection) -> Self {
        self.token = (self.token & !token::LANES.mask()) | selection.token();
        self
    }

    /// As a register that has one lane, such as `oDepth`.
    #[inline]
    pub fn scalar(self) -> Self {
        self.with_selection(Selection::Scalar)
    }

    /// As a destination of these lanes; bit 0 is `x`.
    #[inline]
    pub fn masked(self, mask: u8) -> Self {
        self.with_selection(Selection::Mask(mask))
    }

    /// As a source of four lanes, with two bits for each and the first in the lowest.
    #[inline]
    pub fn swizzled(self, swizzle: u8) -> Self {
        self.with_selection(Selection::Swizzle(swizzle))
    }

    /// As a source of one lane.
    #[inline]
    pub fn select(self, lane: u8) -> Self {
        self.with_selection(Selection::One(lane))
    }

    /// With the opposite sign.
    #[inline]
    pub fn negated(mut self) -> Self {
        self.modifiers ^= NEGATE;
        self
    }

    /// Its magnitude.
    #[inline]
    pub fn absolute(mut self) -> Self {
        self.modifiers = self.modifiers & !NEGATE | ABSOLUTE;
        self
    }

    /// With a minimum precision.
    #[inline]
    pub fn with_precision(mut self, precision: Option<MinPrecision>) -> Self {
        let code = precision.map_or(0, |precision| precision as u32);
        self.modifiers &= !token::MIN_PRECISION.mask();
        self.modifiers |= token::MIN_PRECISION.put(code);
        self
    }

    /// As an element of a descriptor array that may differ between invocations.
    #[inline]
    pub fn non_uniform(mut self) -> Self {
        self.modifiers |= token::NON_UNIFORM;
        self
    }

    /// The tokens before the indices, and how many of them there are.
    #[inline]
    fn head(&self) -> ([u32; 2], usize) {
        if self.modifiers == 0 {
            ([self.token, 0], 1)
        } else {
            ([self.token | EXTENDED, self.modifiers | token::MODIFIER_EXTENSION], 2)
        }
    }

    #[inline]
    fn tail(&self) -> &[u32] {
        &self.tail[..self.length as usize]
    }
}

/// The extended token for texel offsets, each from -8 to 7.
pub fn texel_offsets(offsets: [i32; 3]) -> u32 {
    let fields = token::TEXEL_OFFSETS.into_iter().zip(offsets);
    fields.fold(token::OFFSETS_EXTENSION, |bits, (field, offset)| bits | field.put(offset as u32))
}

/// The extended token for a resource's dimension and a structured buffer's stride.
pub fn resource_shape(dimension: Dimension, stride: u32) -> u32 {
    token::SHAPE_EXTENSION | token::DIMENSION.put(dimension as u32) | token::STRIDE.put(stride)
}

/// The extended token for a resource's return types, which have four bits for each lane.
pub fn return_types(types: u32) -> u32 {
    token::TYPES_EXTENSION | token::RETURN_TYPES.put(types)
}

/// The words without meaning that FXC leaves after some instructions. `first_source` is that
/// operand's file.
pub(crate) fn padding(
    opcode: Opcode,
    [offsets, shape, _]: [u32; 3],
    first_source: Option<File>,
) -> &'static [u32] {
    use Opcode::*;
    let is_cube = matches!(
        Dimension::from_code(token::DIMENSION.get(shape)),
        Some(Dimension::TextureCube | Dimension::TextureCubeArray)
    );
    let could_have_offsets = offsets == 0 && !is_cube;
    match opcode {
        SamplePos if first_source == Some(File::Resource) => &[0],
        _ if !could_have_offsets => &[],
        SampleDClampFeedback => &[0x2000],
        SampleLFeedback | SampleCLzFeedback => &[0],
        SampleClampFeedback | SampleBClampFeedback | SampleCClampFeedback => &[0],
        _ => &[],
    }
}

/// The words of an `SHDR` or `SHEX` part. It can be used again, and keeps its allocation.
#[derive(Clone, Debug, Default)]
pub struct Encoder {
    /// The words so far.
    pub words: Vec<u32>,
}

impl Encoder {
    /// Starts a program in place of the last.
    pub fn start(&mut self, stage: Stage, model: Model) {
        self.words.clear();
        let version = token::STAGE.put(stage as u32)
            | token::MAJOR_VERSION.put(model.major.into())
            | token::MINOR_VERSION.put(model.minor.into());
        // `finish` fills in the length.
        self.words.extend([version, 0]);
    }

    /// Appends an instruction. For `controls`, see [`controls`](crate::names::controls).
    #[inline]
    pub fn instruction(&mut self, opcode: Opcode, controls: u32, operands: &[Argument]) {
        self.extended(opcode, controls, &[], operands);
    }

    /// Appends an instruction with extended tokens, of which those that are 0 are left out.
    #[inline]
    pub fn extended(
        &mut self,
        opcode: Opcode,
        controls: u32,
        extensions: &[u32],
        operands: &[Argument],
    ) {
        let start = self.begin(opcode, controls, extensions);
        for operand in operands {
            self.operand(operand);
        }
        self.end(start);
    }

    /// Appends a declaration: its operand, if it has one, and then plain words.
    pub fn declaration(
        &mut self,
        opcode: Opcode,
        controls: u32,
        operand: Option<Argument>,
        words: &[u32],
    ) {
        let start = self.begin(opcode, controls, &[]);
        if let Some(operand) = &operand {
            self.operand(operand);
        }
        self.words.extend_from_slice(words);
        self.end(start);
    }

    /// Appends custom data, such as the [immediate constant
    /// buffer](crate::names::controls::IMMEDIATE_BUFFER).
    pub fn custom_data(&mut self, class: u32, words: &[u32]) {
        let first = Opcode::CustomData as u32 | token::CUSTOM_CLASS.put(class);
        self.words.extend([first, words.len() as u32 + 2]);
        self.words.extend_from_slice(words);
    }

    /// Opens an instruction that is appended piece by piece, and gives what [`end`](Self::end)
    /// takes.
    #[inline]
    pub fn begin(&mut self, opcode: Opcode, controls: u32, extensions: &[u32]) -> usize {
        let start = self.words.len();
        let mut last = opcode as u32 | token::CONTROLS.put(controls);
        for &extension in extensions.iter().filter(|&&extension| extension != 0) {
            self.words.push(last | EXTENDED);
            last = extension;
        }
        self.words.push(last);
        start
    }

    /// Appends an operand to the open instruction.
    #[inline]
    pub fn operand(&mut self, operand: &Argument) {
        // Most operands are a plain register.
        if operand.modifiers == 0 && operand.length == 1 {
            self.words.extend([operand.token, operand.tail[0]]);
        } else {
            let (head, count) = operand.head();
            self.words.extend_from_slice(&head[..count]);
            self.words.extend_from_slice(operand.tail());
        }
    }

    /// Closes an instruction. Only the tables of class linkage may exceed [`INSTRUCTION_WORDS`].
    #[inline]
    pub fn end(&mut self, start: usize) {
        let length = self.words.len() - start;
        if length <= INSTRUCTION_WORDS {
            self.words[start] |= token::LENGTH.put(length as u32);
        } else {
            self.words[start] |= EXTENDED;
            self.words.insert(start + 1, length as u32 + 1);
        }
    }

    /// States the program's length, and gives its words.
    pub fn finish(&mut self) -> &[u32] {
        self.words[1] = self.words.len() as u32;
        &self.words
    }
}
