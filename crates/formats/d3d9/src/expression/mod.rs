//! The programs that an effect runs on the CPU: preshaders, state expressions and texture shaders.
//!
//! Each is a constant table, a list of literals and straight-line code, in the chunks `CTAB`,
//! `CLIT` (or `CLI4`) and `FXLC`. Microsoft publishes no header for them; the codes here are what
//! FXC writes and lists.

mod emit;
mod lift;
mod listing;
mod operation;
mod preshader;
mod split;

pub use emit::{LOWERING, write};
pub use lift::lift_texture_shader;
pub(crate) use lift::{Evaluation, Input};
pub use operation::Operation;
pub(crate) use preshader::Preshader;
pub use split::Split;

use crate::encode::Encoder;
use crate::{ConstantTable, bytes_of, token};
use dxshift_container::{Container, Reader, Tag};
use dxshift_interface::{Result, bail, coded_enum, ensure, error};
use std::ops::Range;

/// The first token of a texture shader.
pub const TEXTURE_SHADER: u32 = 0x5458_0100;
/// The first token of a state expression in `fx_2_0`. A preshader's is one more.
pub const EXPRESSION: u32 = 0x4658_0200;
/// The version in the constant table of a later effect's expression.
pub const TYPED_EXPRESSION: u32 = 0x4658_0400;
// The first word of a step.
const BROADCAST: u32 = 1 << 31;
const OPERATION_SHIFT: u32 = 20;
const LANES_MASK: u32 = 0xffff;
const END_OF_CODE: [u32; 2] = [0xf0f0_f0f0, 0x0f0f_0f0f];
/// One more than the last lane of any table.
const LANES: u32 = 1 << 18;

coded_enum! {
    /// The numbers that a [`Place`] is among.
    pub enum Table {
        Literal = 1, "l";
        Constant = 2, "c";
        /// A texture shader's position and texel size.
        Input = 3, "v";
        /// The result, or the shader's float constants.
        Output = 4, "o";
        Boolean = 5, "b";
        Integer = 6, "i";
        Temp = 7, "r";
    }
}

impl Table {
    fn is_writable(self) -> bool {
        !matches!(self, Self::Literal | Self::Constant | Self::Input)
    }
}

/// The tag and the content of one of a program's parts.
type Chunk<'a> = ([u8; 4], Reader<'a>);

/// The first of some neighbouring lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The table.
    pub table: Table,
    /// Four times the register, plus the lane.
    pub lane: u32,
    /// The table and lane that hold a number of registers to add.
    pub index: Option<(Table, u32)>,
}

/// One instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// What it does.
    pub operation: Operation,
    /// The lanes of each source, from 1 to 4.
    pub lanes: u32,
    /// Whether the first source is one lane that counts for all.
    pub broadcasts: bool,
    /// What it reads.
    pub sources: Vec<Place>,
    /// What it writes.
    pub destination: Place,
}

/// The code and literals of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expression {
    /// [`TEXTURE_SHADER`], [`EXPRESSION`] or one more, or [`TYPED_EXPRESSION`].
    pub version: u32,
    /// The bits of doubles; in a typed expression, 32 bits of any type.
    pub literals: Vec<u64>,
    /// The instructions.
    pub steps: Vec<Step>,
    /// The bytes that it took in its file.
    pub size: usize,
}

impl Place {
    /// A place without an index.
    pub fn new(table: Table, lane: u32) -> Self {
        Self { table, lane, index: None }
    }

    fn read(code: &mut Reader) -> Result<Self> {
        let indices = code.word()?;
        ensure!(indices <= 1, Unsupported, "an operand of an expression has {indices} indices");
        let index = if indices == 1 { Some(Self::read_lane(code)?) } else { None };
        let (table, lane) = Self::read_lane(code)?;
        Ok(Self { table, lane, index })
    }

    fn read_lane(code: &mut Reader) -> Result<(Table, u32)> {
        let [table, lane] = code.words()?;
        match Table::from_code(table) {
            Some(table) if lane < LANES => Ok((table, lane)),
            _ => bail!(Invalid, "an expression names lane {lane} of table {table}"),
        }
    }

    fn write(&self, code: &mut Vec<u32>) {
        match self.index {
            Some((table, lane)) => code.extend([1, table as u32, lane]),
            None => code.push(0),
        }
        code.extend([self.table as u32, self.lane]);
    }
}

impl Step {
    fn read(code: &mut Reader) -> Result<Self> {
        let [token, count] = code.words()?;
        let number = (token & !BROADCAST) >> OPERATION_SHIFT;
        let lanes = token & LANES_MASK;
        let operation = Operation::from_code(number)
            .ok_or_else(|| error!(Invalid, "the operation {number:#x} is unknown"))?;
        let fits = (1..=4).contains(&lanes) && operation.takes(count);
        ensure!(fits, Invalid, "{operation} has {count} sources of {lanes} lanes");
        let sources = (0..count).map(|_| Place::read(code)).collect::<Result<_>>()?;
        Ok(Self {
            operation,
            lanes,
            broadcasts: token & BROADCAST != 0,
            sources,
            destination: Place::read(code)?,
        })
    }

    fn write(&self, code: &mut Vec<u32>) {
        let mut token = (self.operation as u32) << OPERATION_SHIFT | self.lanes;
        if self.broadcasts {
            token |= BROADCAST;
        }
        code.extend([token, self.sources.len() as u32]);
        for place in self.sources.iter().chain([&self.destination]) {
            place.write(code);
        }
    }

    /// The lanes that it writes.
    pub fn written(&self) -> u32 {
        if self.operation.gives_one_number() { 1 } else { self.lanes }
    }
}

impl Expression {
    /// Decodes the program that `code` is at, and gives its constant table too.
    pub fn decode(code: Reader) -> Result<(Self, Option<ConstantTable>)> {
        let start = code.offset();
        let mut expression = Self::default();
        let chunks = if code.rest().starts_with(dxshift_container::MAGIC) {
            expression.read_container(code)?
        } else {
            expression.read_comments(code)?
        };
        let find =
            |wanted: &[u8; 4]| chunks.iter().find(|(tag, _)| tag == wanted).map(|&(_, data)| data);
        if let Some(mut data) = find(b"CLIT") {
            let count = data.word()?;
            let literals = data
                .records(count, 8)?
                .map(|mut it| it.words().map(|[low, high]| u64::from(high) << 32 | u64::from(low)));
            expression.literals = literals.collect::<Result<_>>()?;
        } else if let Some(mut data) = find(b"CLI4") {
            let count = data.word()?;
            expression.literals = data.word_list(count)?.map(u64::from).collect();
        }
        let mut data =
            find(b"FXLC").ok_or_else(|| error!(Invalid, "an expression has no code").at(start))?;
        for _ in 0..data.word()? {
            let offset = data.offset();
            expression.steps.push(Step::read(&mut data).map_err(|error| error.at(offset))?);
        }
        Ok((expression, find(b"CTAB").map(ConstantTable::new)))
    }

    /// A typed expression is a container. Sets the version and the size.
    fn read_container<'a>(&mut self, code: Reader<'a>) -> Result<Vec<Chunk<'a>>> {
        let start = code.offset();
        let container = Container::parse(code.rest())
            .map_err(|error| error!(Invalid, "{}", error.message()).at(start))?;
        self.version = TYPED_EXPRESSION;
        self.size = container.bytes().len();
        Ok(container
            .parts()
            .map(|part| (part.tag.0, Reader::new(part.data, start + part.offset)))
            .collect())
    }

    /// Any other is a shader that has only comments. Sets the version and the size.
    fn read_comments<'a>(&mut self, mut code: Reader<'a>) -> Result<Vec<Chunk<'a>>> {
        let start = code.offset();
        let cut = |_| error!(Truncated, "an expression ends before its end token").at(start);
        self.version = code.word().map_err(cut)?;
        // Direct3D does not miss the end token of an expression whose size an effect states.
        let needs_end = self.version == TEXTURE_SHADER;
        let mut chunks = Vec::new();
        while needs_end || !code.rest().is_empty() {
            let token = code.word().map_err(cut)?;
            if token == token::END {
                break;
            }
            let is_comment = token & (token::PARAMETER | token::OPCODE_MASK) == token::COMMENT;
            ensure!(
                is_comment || token == 0,
                Invalid,
                "an expression has the stray token {token:#010x}"
            );
            let offset = code.offset();
            let words = (token >> token::COMMENT_LENGTH_SHIFT) as usize;
            if let Some((tag, data)) = code.bytes(4 * words).map_err(cut)?.split_first_chunk() {
                chunks.push((*tag, Reader::new(data, offset + 4)));
            }
        }
        self.size = code.offset() - start;
        Ok(chunks)
    }

    /// Whether any step reads a lane of this register.
    fn reads(&self, table: Table, register: u32) -> bool {
        let is_it = |(own, lane): (Table, u32)| own == table && lane / 4 == register;
        let mut sources = self.steps.iter().flat_map(|step| &step.sources);
        sources.any(|source| is_it((source.table, source.lane)) || source.index.is_some_and(is_it))
    }

    /// The program as an effect stores it, with the content of a constant table. A preshader also
    /// states the float registers that it fills.
    fn encode(&self, table: &[u8], filled: Option<Range<u32>>) -> Result<Vec<u8>> {
        let mut code = vec![self.steps.len() as u32];
        for step in &self.steps {
            step.write(&mut code);
        }
        code.extend(END_OF_CODE);
        let width = if self.version == TYPED_EXPRESSION { 4 } else { 8 };
        let count = self.literals.len().next_multiple_of(4);
        let mut literals = bytes_of(&[count as u32]);
        literals.extend(
            self.literals.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)),
        );
        literals.resize(4 + width * count, 0);
        if self.version == TYPED_EXPRESSION {
            code.push(token::END);
            return Ok(dxshift_container::assemble(&[
                (Tag(*b"CTAB"), table),
                (Tag(*b"CLI4"), &literals),
                (Tag(*b"FXLC"), &bytes_of(&code)),
            ]));
        }
        let mut tokens = Encoder { words: vec![self.version], ..Encoder::default() };
        tokens.comment(*b"CTAB", table)?;
        if let Some(Range { start, end }) = filled {
            // The first register of each bank, their counts, and for each bank a list of ranges.
            let words = [start, 0, 0, end - start, 0, 0, 1, start, end - start, 0, 0];
            tokens.comment(*b"PRSI", &bytes_of(&words))?;
        }
        tokens.comment(*b"CLIT", &literals)?;
        tokens.comment(*b"FXLC", &bytes_of(&code))?;
        Ok(bytes_of(tokens.finish()))
    }
}
