//! Tokens to instructions.

use crate::{File, Instruction, Opcode, Operand, Program, Selection};
use dxshift_container::Part;
use dxshift_interface::{Model, Result, Stage, bail, ensure, error};

/// Direct3D allows one level of relative indexing inside another.
const INDEX_NESTING: u32 = 3;
const EXTENDED: u32 = 1 << 31;
const IN_ORDER: u8 = 0b11_10_01_00;

/// The tokens of one instruction that have not been read yet.
struct Tokens<'a>(&'a [[u8; 4]]);

impl Tokens<'_> {
    #[inline]
    fn next(&mut self) -> Result<u32> {
        let Some((first, rest)) = self.0.split_first() else { bail!(Invalid, "an instruction is shorter than its operands") };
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
        self.model = Model::new(version as u8 >> 4, version as u8 & 15);
        self.stage = match Stage::from_code(version >> 16) {
            Some(stage) if stage <= Stage::Compute && matches!(version as u8, 0x40 | 0x41 | 0x50 | 0x51) => stage,
            _ => return Err(error!(Invalid, "{version:#010x} is no Shader Model 4 or 5 version").at(part.offset)),
        };
        let Some(tokens) = part.data.as_chunks().0.get(2..length as usize) else {
            return Err(error!(Invalid, "the program's {length} words do not fit its part").at(part.offset + 4));
        };
        let mut rest = tokens;
        while !rest.is_empty() {
            let offset = part.offset + 4 * (length as usize - rest.len());
            rest = self.decode_instruction(rest, offset as u32).map_err(|error| error.at(offset))?;
        }
        Ok(())
    }

    /// Gives the tokens after the instruction.
    #[inline]
    fn decode_instruction<'a>(&mut self, all: &'a [[u8; 4]], offset: u32) -> Result<&'a [[u8; 4]]> {
        let mut tokens = Tokens(all);
        let first = tokens.next()?;
        let Some(opcode) = Opcode::from_code(first & 0x7ff) else { bail!(Invalid, "opcode {} is unknown", first & 0x7ff) };
        let is_custom = opcode == Opcode::CustomData;
        let can_be_long = matches!(opcode, Opcode::DclFunctionTable | Opcode::DclInterface) && first & EXTENDED != 0;
        let (length, header) = if is_custom || can_be_long { (tokens.next()?, 2) } else { (first >> 24 & 0x7f, 1) };
        let Some(own) = all.get(header..length as usize) else {
            bail!(Invalid, "{opcode} has a length of {length} words, with {} left in the program", all.len());
        };
        tokens = Tokens(own);

        let mut extensions = [0; 3];
        let mut previous = if header == 1 { first } else { 0 };
        while previous & EXTENDED != 0 {
            previous = tokens.next()?;
            if let Some(extension) = extensions.get_mut((previous & 0x3f).wrapping_sub(1) as usize) {
                *extension = previous & !EXTENDED;
            }
        }
        let (first_operand, first_word) = (self.operands.len() as u32, self.words.len() as u32);
        if opcode == Opcode::InterfaceCall {
            self.words.push(tokens.next()?);
        }
        for _ in opcode.operands() {
            let operand = self.decode_operand(&mut tokens, 0)?;
            self.operands.push(operand);
        }
        if !tokens.0.is_empty() {
            self.words.extend(tokens.0.iter().map(|word| u32::from_le_bytes(*word)));
        }
        let controls = if is_custom { first >> 11 } else { first >> 11 & 0x1fff };
        let words = first_word..self.words.len() as u32;
        self.instructions.push(Instruction { opcode, controls, offset, extensions, first_operand, words });
        Ok(&all[length as usize..])
    }

    #[inline(always)]
    fn decode_operand(&mut self, tokens: &mut Tokens, depth: u32) -> Result<Operand> {
        let token = tokens.next()?;
        let Some(file) = File::from_code(token >> 12 & 0xff) else {
            bail!(Invalid, "register type {} is unknown", token >> 12 & 0xff);
        };
        let mut operand =
            Operand { file, swizzle: 0, mask: 0, relative: 0, token, extension: 0, values: [0; 4], first_relative: 0 };
        (operand.swizzle, operand.mask) = match operand.selection() {
            Selection::None | Selection::Scalar => (0, u8::from(file != File::Null)),
            Selection::Mask(mask) => (IN_ORDER, mask),
            Selection::Swizzle(swizzle) => (swizzle, 15),
            Selection::One(lane) => (lane * 0b01_01_01_01, 1 << lane),
        };
        if token & EXTENDED != 0 {
            operand.extension = tokens.next()?;
            ensure!(operand.extension & EXTENDED == 0, Invalid, "an operand has more than one extension");
        }
        if matches!(file, File::Immediate32 | File::Immediate64) {
            ensure!(operand.index_count() == 0, Invalid, "a literal has an index");
            let count = if token & 3 >= 2 { 4 } else { 1 + usize::from(file == File::Immediate64) };
            for value in &mut operand.values[..count] {
                *value = tokens.next()?;
            }
            operand.swizzle = if count == 2 { 0b01_00_01_00 } else { operand.swizzle };
        } else if token >> 22 & 0x1ff == 0 {
            let count = operand.index_count();
            for value in &mut operand.values[..count] {
                *value = tokens.next()?;
            }
        } else {
            self.decode_relative_indices(&mut operand, tokens, depth)?;
        }
        if file == File::Temp {
            self.temps = self.temps.max(operand.values[0].saturating_add(1));
        }
        Ok(operand)
    }

    #[inline(never)]
    fn decode_relative_indices(&mut self, operand: &mut Operand, tokens: &mut Tokens, depth: u32) -> Result<()> {
        ensure!(depth < INDEX_NESTING, Invalid, "indices nest deeper than {INDEX_NESTING}");
        let mut relatives = [None; 3];
        for (position, relative) in relatives.iter_mut().enumerate().take(operand.index_count()) {
            let form = operand.token >> (22 + 3 * position) & 7;
            ensure!(matches!(form, 0 | 2 | 3), Invalid, "an index has form {form}, which no register takes");
            if form != 2 {
                operand.values[position] = tokens.next()?;
            }
            if form != 0 {
                *relative = Some(self.decode_operand(tokens, depth + 1)?);
                operand.relative |= 1 << position;
            }
        }
        operand.first_relative = self.relatives.len() as u32;
        self.relatives.extend(relatives.into_iter().flatten());
        Ok(())
    }
}
