//! Tokens to instructions.

use crate::encode::IN_ORDER;
use crate::token::EXTENDED;
use crate::{ALL_LANES, File, Instruction, Opcode, Operand, Program, Selection, token};
use dxshift_container::Part;
use dxshift_interface::{Model, Result, Stage, bail, ensure, error};

/// Direct3D allows one level of relative indexing inside another.
const INDEX_NESTING: u32 = 3;
/// The bits above the lanes in the token of an `r` register without modifiers.
const PLAIN_TEMP: u32 = token::FILE.put(File::Temp as u32) | token::INDEX_COUNT.put(1);
/// The swizzle `xyxy`, with which one double reads as both.
const FIRST_PAIR_TWICE: u8 = 0b01_00_01_00;

/// The swizzle and the mask for the low twelve bits of an operand's token.
static LANES: [(u8, u8); 1 << 12] = {
    let mut table = [(0, 0); 1 << 12];
    let mut bits = 0;
    while bits < table.len() {
        table[bits] = match Selection::of(bits as u32) {
            Selection::None | Selection::Scalar => (0, 1),
            Selection::Mask(mask) => (IN_ORDER, mask),
            Selection::Swizzle(swizzle) => (swizzle, ALL_LANES),
            Selection::One(lane) => (lane * 0b01_01_01_01, 1 << lane),
        };
        bits += 1;
    }
    table
};

/// The tokens of one instruction that have not been read yet.
#[derive(Clone, Copy)]
struct Tokens<'a>(&'a [[u8; 4]]);

impl Tokens<'_> {
    #[inline]
    fn next(&mut self) -> Result<u32> {
        let Some((first, rest)) = self.0.split_first() else {
            bail!(Invalid, "an instruction is shorter than its operands")
        };
        self.0 = rest;
        Ok(u32::from_le_bytes(*first))
    }
}

impl Program {
    /// Decodes an `SHDR` or `SHEX` part in place of what the program held.
    pub fn decode(&mut self, part: Part) -> Result<()> {
        self.instructions.clear();
        self.operands.clear();
        self.relatives.clear();
        self.words.clear();
        self.temps = 0;
        let [version, length] = part.reader().words()?;
        let major = token::MAJOR_VERSION.get(version) as u8;
        let minor = token::MINOR_VERSION.get(version) as u8;
        let is_known = matches!((major, minor), (4 | 5, 0 | 1));
        self.model = Model::new(major, minor);
        self.stage = match Stage::from_code(token::STAGE.get(version)) {
            Some(stage) if is_known && stage.is_in_direct3d_11() => stage,
            _ => {
                return Err(error!(Invalid, "{version:#010x} is no Shader Model 4 or 5 version")
                    .at(part.offset));
            }
        };
        // The length counts the two words that were just read.
        let Some(tokens) = part.data.as_chunks().0.get(2..length as usize) else {
            return Err(error!(Invalid, "the program's {length} words do not fit its part")
                .at(part.offset + 4));
        };
        let mut rest = tokens;
        while !rest.is_empty() {
            let offset = part.offset + 4 * (length as usize - rest.len());
            rest =
                self.decode_instruction(rest, offset as u32).map_err(|error| error.at(offset))?;
        }
        Ok(())
    }

    /// Gives the tokens after the instruction.
    #[inline]
    fn decode_instruction<'a>(&mut self, all: &'a [[u8; 4]], offset: u32) -> Result<&'a [[u8; 4]]> {
        let mut tokens = Tokens(all);
        let first = tokens.next()?;
        let code = token::OPCODE.get(first);
        let Some(opcode) = Opcode::from_code(code) else {
            bail!(Invalid, "opcode {code} is unknown")
        };
        let is_custom = opcode == Opcode::CustomData;
        let is_long_table = matches!(opcode, Opcode::DclFunctionTable | Opcode::DclInterface)
            && first & EXTENDED != 0;
        // These can be longer than the first token could state, so a second one has their length.
        let (length, header) = if is_custom || is_long_table {
            (tokens.next()?, 2)
        } else {
            (token::LENGTH.get(first), 1)
        };
        let Some(own) = all.get(header..length as usize) else {
            bail!(
                Invalid,
                "{opcode} has a length of {length} words, with {} left in the program",
                all.len()
            );
        };
        tokens = Tokens(own);

        let mut extensions = [0; 3];
        let mut previous = if header == 1 { first } else { 0 };
        while previous & EXTENDED != 0 {
            previous = tokens.next()?;
            // The types are numbered from 1. Unknown ones are skipped.
            let place = token::EXTENSION_TYPE.get(previous).wrapping_sub(1);
            if let Some(extension) = extensions.get_mut(place as usize) {
                *extension = previous & !EXTENDED;
            }
        }
        let first_operand = self.operands.len() as u32;
        let first_word = self.words.len() as u32;
        // Only `fcall` has a word before its operand: the number of the function.
        if opcode == Opcode::InterfaceCall {
            self.words.push(tokens.next()?);
        }
        for _ in opcode.operands() {
            self.decode_operand(&mut tokens, 0)?;
        }
        if !tokens.0.is_empty() {
            self.words.extend(tokens.0.iter().map(|word| u32::from_le_bytes(*word)));
        }
        let controls =
            if is_custom { token::CUSTOM_CLASS.get(first) } else { token::CONTROLS.get(first) };
        let words = first_word..self.words.len() as u32;
        self.instructions.push(Instruction {
            opcode,
            controls,
            offset,
            extensions,
            first_operand,
            words,
        });
        Ok(&all[length as usize..])
    }

    /// Appends an operand to `operands`.
    #[inline(always)]
    fn decode_operand(&mut self, tokens: &mut Tokens, depth: u32) -> Result<()> {
        // Two operands in three are a plain `r` register.
        if let [token, index, rest @ ..] = tokens.0
            && let token = u32::from_le_bytes(*token)
            && token & !token::LANES.mask() == PLAIN_TEMP
        {
            let index = u32::from_le_bytes(*index);
            let (swizzle, mask) = LANES[token::LANES.get(token) as usize];
            self.temps = self.temps.max(index.saturating_add(1));
            self.operands.push(Operand {
                file: File::Temp,
                swizzle,
                mask,
                relative: 0,
                token,
                extension: 0,
                values: [index, 0, 0, 0],
                first_relative: 0,
            });
            tokens.0 = rest;
            return Ok(());
        }
        self.decode_any_operand(tokens, depth)
    }

    #[inline(always)]
    fn decode_any_operand(&mut self, tokens: &mut Tokens, depth: u32) -> Result<()> {
        let token = tokens.next()?;
        let code = token::FILE.get(token);
        let Some(file) = File::from_code(code) else {
            bail!(Invalid, "register type {code} is unknown");
        };
        let (mut swizzle, mask) = LANES[token::LANES.get(token) as usize];
        let extension = if token & EXTENDED != 0 { tokens.next()? } else { 0 };
        ensure!(extension & EXTENDED == 0, Invalid, "an operand has more than one extension");
        let mut count = token::INDEX_COUNT.get(token);
        let is_relative = token::INDEX_FORMS.get(token) != 0;
        if matches!(file, File::Immediate32 | File::Immediate64) {
            ensure!(count == 0 && !is_relative, Invalid, "a literal has an index");
            // A literal has its words where a register has its indices.
            if token::LANE_COUNT.get(token) >= token::FOUR_LANES {
                count = 4;
            } else if file == File::Immediate64 {
                count = 2;
                swizzle = FIRST_PAIR_TWICE;
            } else {
                count = 1;
            }
        }
        let values = match count {
            _ if is_relative => [0; 4],
            1 => [tokens.next()?, 0, 0, 0],
            2 => [tokens.next()?, tokens.next()?, 0, 0],
            3 => [tokens.next()?, tokens.next()?, tokens.next()?, 0],
            4 => [tokens.next()?, tokens.next()?, tokens.next()?, tokens.next()?],
            _ => [0; 4],
        };
        let mask = if file == File::Null { 0 } else { mask };
        if file == File::Temp {
            self.temps = self.temps.max(values[0].saturating_add(1));
        }
        self.operands.push(Operand {
            file,
            swizzle,
            mask,
            relative: 0,
            token,
            extension,
            values,
            first_relative: 0,
        });
        if is_relative {
            *tokens = self.decode_relative_indices(*tokens, depth)?;
        }
        Ok(())
    }

    /// Fills in the indices of the last operand, and gives the tokens after them.
    #[inline(never)]
    fn decode_relative_indices<'a>(
        &mut self,
        mut tokens: Tokens<'a>,
        depth: u32,
    ) -> Result<Tokens<'a>> {
        ensure!(depth < INDEX_NESTING, Invalid, "indices nest deeper than {INDEX_NESTING}");
        let last = self.operands.len() - 1;
        let Operand { token, file, .. } = self.operands[last];
        ensure!(file != File::Temp, Invalid, "an r register has a computed index");
        for position in 0..self.operands[last].index_count() {
            let form = token::index_form(position).get(token);
            ensure!(
                matches!(
                    form,
                    token::CONSTANT_INDEX | token::RELATIVE_INDEX | token::CONSTANT_PLUS_RELATIVE
                ),
                Invalid,
                "an index has form {form}, which no register takes"
            );
            if form != token::RELATIVE_INDEX {
                self.operands[last].values[position] = tokens.next()?;
            }
            if form != token::CONSTANT_INDEX {
                self.decode_operand(&mut tokens, depth + 1)?;
                self.operands[last].relative |= 1 << position;
            }
        }
        // The inner operands were appended like any other, but belong in a list of their own.
        self.operands[last].first_relative = self.relatives.len() as u32;
        self.relatives.extend(self.operands.drain(last + 1..));
        Ok(tokens)
    }
}
