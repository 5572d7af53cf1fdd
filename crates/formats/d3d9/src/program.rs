//! Decoding tokens into instructions.

use crate::{Comparison, File, Modifier, Opcode, Operand, token};
use dxshift_container::Reader;
use dxshift_interface::{Model, Result, Stage, bail, ensure, error, limits};
use std::fmt;
use std::ops::Range;

/// The minor version of the software profiles, and that of `2_x`.
pub(crate) const SOFTWARE: u8 = 0xff;
pub(crate) const EXTENDED: u8 = 1;
/// The bits of the controls that hold a comparison.
const COMPARISON_MASK: u32 = 0b111;

/// A profile, such as `ps_1_4`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version {
    /// Vertex or pixel.
    pub stage: Stage,
    /// 1 to 3.
    pub major: u8,
    /// It is 1 for `2_x`, and 255 for the software profiles.
    pub minor: u8,
}

impl Version {
    pub(crate) fn from_token(token: u32) -> Result<Self> {
        let [minor, major, ..] = token.to_le_bytes();
        let stage = match (token >> 16) as u16 {
            token::VERTEX_SHADER => Stage::Vertex,
            token::PIXEL_SHADER => Stage::Pixel,
            _ => bail!(UnknownFormat, "{token:#010x} is not the version of a Direct3D 9 shader"),
        };
        let exists =
            matches!((major, minor), (1, 0 | 1) | (2, 0 | 1 | SOFTWARE) | (3, 0 | SOFTWARE))
                || matches!((stage, major, minor), (Stage::Pixel, 1, 2..=4));
        ensure!(exists, Invalid, "there is no profile {}_{major}_{minor}", stage.prefix());
        Ok(Self { stage, major, minor })
    }

    /// The first token of a program.
    pub(crate) fn token(self) -> u32 {
        let kind =
            if self.stage == Stage::Vertex { token::VERTEX_SHADER } else { token::PIXEL_SHADER };
        u32::from(kind) << 16 | u32::from(self.major) << 8 | u32::from(self.minor)
    }

    /// The shader model. A software profile has that of its hardware twin.
    pub fn model(self) -> Model {
        let minor = match (self.major, self.minor) {
            (2, SOFTWARE) => EXTENDED,
            (_, SOFTWARE) => 0,
            (_, minor) => minor,
        };
        Model::new(self.major, minor)
    }

    /// Whether it is `2_sw` or `3_sw`.
    pub fn is_software(self) -> bool {
        self.minor == SOFTWARE
    }

    /// Whether it is one of `ps_1_x`.
    #[inline]
    pub fn is_pixel_one(self) -> bool {
        (self.stage, self.major) == (Stage::Pixel, 1)
    }

    /// Whether it is a pixel shader before 1.4, whose `t` registers each belong to one texture
    /// stage.
    #[inline]
    pub fn has_texture_stages(self) -> bool {
        self.is_pixel_one() && self.minor < 4
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}_{}_", self.stage.prefix(), self.major)?;
        match (self.major, self.minor) {
            (_, SOFTWARE) => formatter.write_str("sw"),
            (2, EXTENDED) => formatter.write_str("x"),
            (_, minor) => write!(formatter, "{minor}"),
        }
    }
}

/// One instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// What it does.
    pub opcode: Opcode,
    /// Its first token.
    pub token: u32,
    /// The byte at which it starts.
    pub offset: u32,
    /// The destination, if the opcode has one.
    pub destination: Operand,
    /// The predicate, if it [`is_predicated`](Self::is_predicated).
    pub predicate: Operand,
    /// As many sources as [`Opcode::sources`] says.
    pub sources: [Operand; 4],
}

impl Instruction {
    /// The bits that refine the opcode.
    #[inline]
    pub fn controls(&self) -> u32 {
        self.token >> token::CONTROLS_SHIFT & 0xff
    }

    /// The test of an instruction that compares.
    pub fn comparison(&self) -> Result<Comparison> {
        let code = self.controls() & COMPARISON_MASK;
        Comparison::from_code(code)
            .ok_or_else(|| error!(Invalid, "{} has the unknown test {code}", self.opcode))
    }

    /// Whether it writes only the lanes in which its predicate holds.
    #[inline]
    pub fn is_predicated(&self) -> bool {
        self.token & token::PREDICATED != 0
    }

    /// Whether it runs at the same time as the instruction before it.
    #[inline]
    pub fn is_co_issued(&self) -> bool {
        self.token & token::CO_ISSUED != 0
    }

    /// The plain words of a declaration.
    pub fn words(&self) -> [u32; 4] {
        self.sources.map(|word| word.token)
    }
}

/// A decoded shader. It can be used again, and keeps its allocations.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The profile.
    pub version: Version,
    /// The instructions, declarations included.
    pub instructions: Vec<Instruction>,
    /// The bytes of each comment's content.
    pub comments: Vec<Range<usize>>,
    /// The byte after the end token.
    pub end: usize,
}

impl Program {
    /// Decodes the shader that `code` is at. Whatever follows its end token is ignored.
    pub fn decode(&mut self, code: Reader) -> Result<()> {
        let start = code.offset();
        let end = start + code.rest().len();
        self.instructions.clear();
        self.comments.clear();
        let mut tokens = Tokens { rest: code.rest(), offset: start, version: Version::default() };
        self.version = Version::from_token(tokens.next()?).map_err(|error| error.at(start))?;
        tokens.version = self.version;
        loop {
            let offset = tokens.offset;
            let token = tokens.next()?;
            match token & token::OPCODE_MASK {
                token::END => {
                    self.end = tokens.offset;
                    return Ok(());
                }
                token::COMMENT => {
                    let words = token >> token::COMMENT_LENGTH_SHIFT & token::MOST_COMMENT_WORDS;
                    let content = tokens.offset..tokens.offset + 4 * words as usize;
                    if content.end > end {
                        return Err(
                            error!(Truncated, "a comment runs past the end of the file").at(offset)
                        );
                    }
                    tokens.rest = &tokens.rest[content.len()..];
                    tokens.offset = content.end;
                    self.comments.push(content);
                }
                _ => self
                    .instruction(&mut tokens, token, offset)
                    .map_err(|error| error.at(offset))?,
            }
        }
    }

    /// The content of the first comment with this tag, in a program that was decoded from `code`.
    pub fn comment<'a>(&self, code: Reader<'a>, tag: &[u8; 4]) -> Option<Reader<'a>> {
        self.comments.iter().find_map(|comment| {
            let start = comment.start.checked_sub(code.offset())?;
            let content = code.rest().get(start..)?.get(..comment.len())?;
            Some(Reader::new(content.strip_prefix(tag)?, comment.start + 4))
        })
    }

    #[inline]
    fn instruction(&mut self, tokens: &mut Tokens, token: u32, offset: usize) -> Result<()> {
        let most = limits::INSTRUCTIONS;
        ensure!(
            self.instructions.len() < most,
            Limit,
            "the shader has more than {most} instructions"
        );
        let code = token & token::OPCODE_MASK;
        let Some(opcode) = Opcode::from_code(code) else {
            bail!(Invalid, "the opcode {code} is unknown")
        };
        let none = Operand::default();
        let instruction = self.instructions.push_mut(Instruction {
            opcode,
            token,
            offset: offset as u32,
            destination: none,
            predicate: none,
            sources: [none; 4],
        });
        let sources = &mut instruction.sources[..opcode.sources(self.version)];
        if opcode == Opcode::Dcl {
            // Only here does a word come before the destination.
            sources[0].token = tokens.next()?;
            instruction.destination = tokens.operand()?;
        } else {
            if opcode.has_destination() {
                instruction.destination = tokens.operand()?;
            }
            if token & token::PREDICATED != 0 {
                instruction.predicate = tokens.source()?;
            }
            for source in sources {
                *source = if opcode.is_declaration() {
                    Operand { token: tokens.next()?, ..none }
                } else {
                    tokens.source()?
                };
            }
        }
        let stated = (token >> token::LENGTH_SHIFT & 0xf) as usize;
        let taken = (tokens.offset - offset) / 4 - 1;
        ensure!(
            self.version.major == 1 || stated == taken,
            Invalid,
            "{opcode} states {stated} words but takes {taken}"
        );
        Ok(())
    }
}

struct Tokens<'a> {
    rest: &'a [u8],
    offset: usize,
    version: Version,
}

impl Tokens<'_> {
    #[inline(always)]
    fn next(&mut self) -> Result<u32> {
        let Some((&word, rest)) = self.rest.split_first_chunk() else {
            return Err(
                error!(Truncated, "the file ends before the shader's end token").at(self.offset)
            );
        };
        self.rest = rest;
        self.offset += 4;
        Ok(u32::from_le_bytes(word))
    }

    #[inline(always)]
    fn register(&mut self) -> Result<Operand> {
        let token = self.next()?;
        let code = token::file_code(token);
        let mut number = (token & token::NUMBER_MASK) as u16;
        // Most operands are in these files, which a table tells apart without a branch.
        const FIRST_CODES: [File; 3] = [File::Temp, File::Input, File::Constant];
        if let Some(&file) = FIRST_CODES.get(code as usize) {
            return Ok(Operand { token, file, relative: None, number });
        }
        let file = match code {
            token::SECOND_CONSTANT_FILE..=token::LAST_CONSTANT_FILE => {
                number += (token::FILE_REGISTERS * (code - token::SECOND_CONSTANT_FILE + 1)) as u16;
                Some(File::Constant)
            }
            _ if code == File::Address as u32 && self.version.stage == Stage::Pixel => {
                Some(File::Texture)
            }
            _ => File::from_code(code),
        };
        match file {
            Some(file) => Ok(Operand { token, file, relative: None, number }),
            None => Err(error!(Invalid, "the register type {code} is unknown").at(self.offset - 4)),
        }
    }

    #[inline(always)]
    fn operand(&mut self) -> Result<Operand> {
        let mut operand = self.register()?;
        if operand.token & token::RELATIVE != 0 {
            operand.relative = Some(self.index()?);
        }
        Ok(operand)
    }

    fn index(&mut self) -> Result<(File, u8)> {
        // Model 1 has only `a0.x`, and so no token for it.
        if self.version.major == 1 {
            return Ok((File::Address, 0));
        }
        let index = self.register()?;
        if !matches!((index.file, index.number), (File::Address | File::LoopCounter, 0)) {
            return Err(error!(Invalid, "{}{} cannot be an index", index.file, index.number)
                .at(self.offset - 4));
        }
        Ok((index.file, index.lane(0) as u8))
    }

    #[inline(always)]
    fn source(&mut self) -> Result<Operand> {
        let offset = self.offset;
        let source = self.operand()?;
        let code = source.modifier_code();
        if code as usize >= Modifier::ALL.len() {
            return Err(error!(Invalid, "the modifier {code} is unknown").at(offset));
        }
        Ok(source)
    }
}
