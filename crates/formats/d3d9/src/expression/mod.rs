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

pub use emit::{LOWERING, write};
pub(crate) use lift::Evaluation;
pub use lift::lift_texture_shader;
pub use operation::Operation;
pub(crate) use preshader::Preshader;

use crate::ConstantTable;
use crate::encode::Encoder;
use crate::program::{COMMENT, END};
use dxshift_container::{Container, Reader, Tag};
use dxshift_interface::{Result, bail, coded_enum, ensure, error};

/// The first token of a texture shader.
pub const TEXTURE_SHADER: u32 = 0x5458_0100;
/// The first token of a state expression in `fx_2_0`. A preshader's is one more.
pub const EXPRESSION: u32 = 0x4658_0200;
/// The version in the constant table of a later effect's expression.
pub const TYPED_EXPRESSION: u32 = 0x4658_0400;
const BROADCAST: u32 = 1 << 31;
const END_OF_CODE: [u32; 2] = [0xf0f0_f0f0, 0x0f0f_0f0f];
/// One more than the last lane of any table.
const LANES: u32 = 1 << 18;

coded_enum! {
    /// The numbers that a [`Place`] is among.
    #[derive(PartialOrd, Ord)]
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
        let mut lane = || match code.words()? {
            [table, lane] if let Some(table) = Table::from_code(table).filter(|_| lane < LANES) => {
                Ok((table, lane))
            }
            [table, lane] => bail!(Invalid, "an expression names lane {lane} of table {table}"),
        };
        ensure!(indices <= 1, Unsupported, "an operand of an expression has {indices} indices");
        let index = (indices == 1).then(&mut lane).transpose()?;
        lane().map(|(table, lane)| Self { table, lane, index })
    }
}

impl Step {
    fn read(code: &mut Reader) -> Result<Self> {
        let [token, count] = code.words()?;
        let (number, lanes) = (token >> 20 & 0x7ff, token & 0xffff);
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

    /// The lanes that it writes.
    pub fn written(&self) -> u32 {
        if self.operation >= Operation::Dot { 1 } else { self.lanes }
    }
}

impl Expression {
    /// Decodes the program that `code` is at, and gives its constant table too.
    pub fn decode(mut code: Reader) -> Result<(Self, Option<ConstantTable>)> {
        let (start, mut chunks) = (code.offset(), Vec::new());
        let mut expression = Self { version: TYPED_EXPRESSION, ..Self::default() };
        if code.rest().starts_with(dxshift_container::MAGIC) {
            let container = Container::parse(code.rest())
                .map_err(|error| error!(Invalid, "{}", error.message()).at(start))?;
            chunks.extend(
                container
                    .parts()
                    .map(|part| (part.tag.0, Reader::new(part.data, start + part.offset))),
            );
            expression.size = container.bytes().len();
        } else {
            let cut = |_| error!(Truncated, "an expression ends before its end token").at(start);
            expression.version = code.word().map_err(cut)?;
            // Direct3D does not miss the end token of an expression whose size an effect states.
            let is_sized = expression.version != TEXTURE_SHADER;
            while !(is_sized && code.rest().is_empty())
                && let token = code.word().map_err(cut)?
                && token != END
            {
                ensure!(
                    token & 0x8000_ffff == COMMENT || token == 0,
                    Invalid,
                    "an expression has the stray token {token:#010x}"
                );
                let offset = code.offset() + 4;
                let chunk =
                    code.bytes(4 * (token >> 16) as usize).map_err(cut)?.split_first_chunk();
                chunks.extend(chunk.map(|(tag, data)| (*tag, Reader::new(data, offset))));
            }
            expression.size = code.offset() - start;
        }
        let find = |tag: &[u8; 4]| chunks.iter().find(|chunk| chunk.0 == *tag).map(|chunk| chunk.1);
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

    /// The program as an effect stores it, with the content of a constant table.
    fn encode(&self, table: &[u8]) -> Result<Vec<u8>> {
        let bytes =
            |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
        let mut code = vec![self.steps.len() as u32];
        for step in &self.steps {
            code.extend([
                (u32::from(step.broadcasts) * BROADCAST)
                    | (step.operation as u32) << 20
                    | step.lanes,
                step.sources.len() as u32,
            ]);
            for place in step.sources.iter().chain([&step.destination]) {
                code.push(place.index.is_some().into());
                code.extend(
                    place
                        .index
                        .into_iter()
                        .chain([(place.table, place.lane)])
                        .flat_map(|(table, lane)| [table as u32, lane]),
                );
            }
        }
        code.extend(END_OF_CODE);
        let (width, count) = (
            if self.version == TYPED_EXPRESSION { 4 } else { 8 },
            self.literals.len().next_multiple_of(4),
        );
        let mut literals = bytes(&[count as u32]);
        literals.extend(
            self.literals.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)),
        );
        literals.resize(4 + width * count, 0);
        if self.version == TYPED_EXPRESSION {
            code.push(END);
            return Ok(dxshift_container::assemble(&[
                (Tag(*b"CTAB"), table),
                (Tag(*b"CLI4"), &literals),
                (Tag(*b"FXLC"), &bytes(&code)),
            ]));
        }
        let mut tokens = Encoder { words: vec![self.version], ..Encoder::default() };
        for (tag, content) in [(b"CTAB", table), (b"CLIT", &literals), (b"FXLC", &bytes(&code))] {
            tokens.comment(*tag, content)?;
        }
        Ok(bytes(tokens.finish()))
    }
}
