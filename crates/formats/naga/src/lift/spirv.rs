//! Rewrites SPIR-V into what naga reads rightly.
//!
//! SPIR-V takes an integer's sign from the operation, and naga from the type. So each integer type
//! gets a twin of the other sign, and bitcasts go around an operation whose types say something
//! else than it does.

use dxshift_interface::{Result, ensure};
use std::collections::HashMap;

const HEADER_WORDS: usize = 5;
const MAGIC: u32 = 0x0723_0203;
/// The header's word that no id reaches.
const BOUND: usize = 3;

const EXT_INST: u32 = 12;
const EXECUTION_MODE: u32 = 16;
const CAPABILITY: u32 = 17;
const TYPE_BOOL: u32 = 20;
const TYPE_INT: u32 = 21;
const TYPE_VECTOR: u32 = 23;
const BITCAST: u32 = 124;
const LOGICAL_OR: u32 = 166;
const LOGICAL_AND: u32 = 167;
const BITWISE_OR: u32 = 197;
const BITWISE_AND: u32 = 199;
/// `SignedZeroInfNanPreserve`. naga refuses it, and the IR keeps those numbers anyway.
const PRESERVE_MODE: u32 = 4461;
const PRESERVE_CAPABILITY: u32 = 4466;

/// The codes of operations that state a sign.
struct Forms {
    unsigned: &'static [u32],
    signed: &'static [u32],
}

/// SPIR-V's opcodes of conversions, negation, division, comparisons, shifts and extractions.
const OPERATIONS: Forms = Forms {
    unsigned: &[109, 112, 113, 134, 137, 172, 174, 176, 178, 194, 203],
    signed: &[110, 111, 114, 126, 135, 138, 139, 173, 175, 177, 179, 195, 202],
};
/// In `GLSL.std.450`: absolute values, signs, limits and searches for the highest bit.
const FUNCTIONS: Forms = Forms { unsigned: &[38, 41, 44, 75], signed: &[5, 7, 39, 42, 45, 74] };
/// The opcodes of the atomic minimum and maximum.
const ATOMICS: Forms = Forms { unsigned: &[237, 239], signed: &[236, 238] };

/// Where the values start: after the type and the result, and after the set and the function.
const FIRST_VALUE: usize = 2;
const FIRST_EXTENDED_VALUE: usize = 4;

#[derive(Clone, Copy)]
struct Integer {
    is_signed: bool,
    twin: u32,
}

#[derive(Default)]
struct Rewriter {
    words: Vec<u32>,
    is_changed: bool,
    types: HashMap<u32, Integer>,
    boolean: u32,
    /// The type of each integer value.
    values: HashMap<u32, Integer>,
}

fn is_signed_in(forms: Forms, code: u32) -> Option<bool> {
    let is_signed = forms.signed.contains(&code);
    (is_signed || forms.unsigned.contains(&code)).then_some(is_signed)
}

impl Rewriter {
    fn new_id(&mut self) -> u32 {
        let id = self.words[BOUND];
        self.words[BOUND] = id.saturating_add(1);
        id
    }

    fn push(&mut self, opcode: u32, operands: &[u32]) {
        self.words.push((operands.len() as u32 + 1) << 16 | opcode);
        self.words.extend(operands);
    }

    fn cast(&mut self, ty: u32, result: u32, value: u32) {
        self.is_changed = true;
        self.push(BITCAST, &[ty, result, value]);
    }

    /// Declares an integer type again, with `operands` that give it the other sign.
    fn add_twin(&mut self, opcode: u32, id: u32, is_signed: bool, operands: [u32; 2]) {
        let twin = self.new_id();
        self.types.insert(id, Integer { is_signed, twin });
        self.push(opcode, &[twin, operands[0], operands[1]]);
    }

    /// An operation whose values start at `first`, with all its integers cast to one sign.
    fn push_with_sign(&mut self, opcode: u32, operands: &[u32], first: usize, is_signed: bool) {
        let mut changed = operands.to_vec();
        let is_other = |it: &Integer| it.is_signed != is_signed;
        for operand in &mut changed[first..] {
            if let Some(Integer { twin, .. }) = self.values.get(operand).copied().filter(is_other) {
                let cast = self.new_id();
                self.cast(twin, cast, *operand);
                *operand = cast;
            }
        }
        let Some(Integer { twin, .. }) = self.types.get(&operands[0]).copied().filter(is_other)
        else {
            return self.push(opcode, &changed);
        };
        // The first two operands are the type and the id of the result.
        changed[0] = twin;
        changed[1] = self.new_id();
        self.push(opcode, &changed);
        self.cast(operands[0], operands[1], changed[1]);
    }

    fn instruction(&mut self, opcode: u32, operands: &[u32]) -> Result<()> {
        let result = operands.first().and_then(|ty| self.types.get(ty)).copied();
        let signed = match (opcode, operands) {
            (EXECUTION_MODE, [_, PRESERVE_MODE, ..]) | (CAPABILITY, [PRESERVE_CAPABILITY]) => {
                self.is_changed = true;
                return Ok(());
            }
            (EXT_INST, &[_, _, _, function, ..]) if result.is_some() => {
                is_signed_in(FUNCTIONS, function).zip(Some(FIRST_EXTENDED_VALUE))
            }
            (_, [_, _, ..]) => is_signed_in(OPERATIONS, opcode).zip(Some(FIRST_VALUE)),
            _ => None,
        };
        match signed {
            Some((is_signed, first)) => self.push_with_sign(opcode, operands, first, is_signed),
            None => {
                // naga has the logical operations only for scalars.
                let is_vector = operands.first() != Some(&self.boolean);
                let written = match opcode {
                    LOGICAL_OR if is_vector => BITWISE_OR,
                    LOGICAL_AND if is_vector => BITWISE_AND,
                    _ => opcode,
                };
                self.is_changed |= written != opcode;
                self.push(written, operands);
            }
        }
        match (opcode, operands, result) {
            (TYPE_BOOL, &[id], _) => self.boolean = id,
            (TYPE_INT, &[id, width, sign], _) => {
                self.add_twin(opcode, id, sign != 0, [width, u32::from(sign == 0)])
            }
            (TYPE_VECTOR, &[id, lane, lanes], _) => {
                if let Some(&Integer { is_signed, twin }) = self.types.get(&lane) {
                    self.add_twin(opcode, id, is_signed, [twin, lanes]);
                }
            }
            (_, &[_, id, ..], Some(ty)) => {
                let agrees =
                    is_signed_in(ATOMICS, opcode).is_none_or(|is_signed| is_signed == ty.is_signed);
                ensure!(
                    agrees,
                    Unsupported,
                    "naga cannot read an atomic minimum or maximum of another sign than its type"
                );
                self.values.insert(id, ty);
            }
            _ => {}
        }
        Ok(())
    }
}

/// Whatever cannot be followed stays, for naga to refuse.
pub(super) fn prepare(bytes: &[u8]) -> Result<Vec<u8>> {
    let (words, tail) = bytes.as_chunks();
    let words: Vec<_> = words.iter().map(|word| u32::from_le_bytes(*word)).collect();
    let Some((header @ [MAGIC, ..], mut rest)) = words.split_at_checked(HEADER_WORDS) else {
        return Ok(bytes.into());
    };
    let mut rewriter = Rewriter { words: header.into(), ..Rewriter::default() };
    // The first word of an instruction has its length above its opcode.
    while let Some(([first, operands @ ..], after)) =
        rest.first().and_then(|it| rest.split_at_checked(*it as usize >> 16))
    {
        rewriter.instruction(first & 0xffff, operands)?;
        rest = after;
    }
    // Twins alone would only move the places that errors name.
    if !rewriter.is_changed {
        return Ok(bytes.into());
    }
    Ok(rewriter
        .words
        .iter()
        .chain(rest)
        .flat_map(|word| word.to_le_bytes())
        .chain(tail.iter().copied())
        .collect())
}
