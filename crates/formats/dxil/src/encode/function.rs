//! The records of a function's code. An operand is the distance back to its value.

use super::bits::Field::{self, Array, Fixed, Literal, Variable};
use super::{Encoder, pointee, signed};
use crate::bitcode::{block, entry, explicit_type, function as record, metadata};
use crate::model::{FAST, Function, Instruction, Module, Operation, ValueId};

/// The ordering and the scope of every atomic.
const SEQUENTIALLY_CONSISTENT: u64 = 6;
const ALL_THREADS: u64 = 1;

/// The short forms of the common records, for operands that are all defined earlier.
pub(super) const ABBREVIATIONS: [&[Field]; 7] = [
    &[Literal(record::BINARY as u64), Variable(6), Variable(6), Fixed(4)],
    &[Literal(record::BINARY as u64), Variable(6), Variable(6), Fixed(4), Fixed(5)],
    &[Literal(record::CAST as u64), Variable(6), Variable(6), Fixed(4)],
    &[Literal(record::EXTRACT_VALUE as u64), Variable(4), Variable(4)],
    &[Literal(record::COMPARE as u64), Variable(6), Variable(6), Fixed(6), Fixed(5)],
    &[Literal(record::SELECT as u64), Variable(6), Variable(6), Variable(6)],
    &[Literal(record::CALL as u64), Variable(4), Literal(explicit_type::CALL), Array, Variable(6)],
];

/// The place of each of those.
mod short {
    pub const BINARY: u32 = 0;
    pub const BINARY_WITH_FLAGS: u32 = 1;
    pub const CAST: u32 = 2;
    pub const EXTRACT_VALUE: u32 = 3;
    pub const COMPARE: u32 = 4;
    pub const SELECT: u32 = 5;
    pub const CALL: u32 = 6;
}

/// The fields of an instruction's record, as they are added. `at` is the place of an operand.
struct Record<'a> {
    fields: &'a mut Vec<u64>,
    module: &'a Module,
    operands: &'a [ValueId],
    /// The file's number for each value, and for the instruction's own result.
    numbers: &'a [u32],
    next: u32,
}

impl Record<'_> {
    fn number(&self, at: usize) -> u32 {
        self.numbers[self.operands[at].index()]
    }

    fn add(&mut self, fields: &[u64]) -> &mut Self {
        self.fields.extend_from_slice(fields);
        self
    }

    fn absolute(&mut self, at: usize) -> &mut Self {
        self.add(&[self.number(at).into()])
    }

    fn distance(&mut self, at: usize) -> &mut Self {
        self.add(&[self.next.wrapping_sub(self.number(at)).into()])
    }

    fn type_of(&mut self, value: ValueId) -> &mut Self {
        self.add(&[self.module[value].ty.0.into()])
    }

    /// A value that is not defined yet is followed by its type.
    fn typed(&mut self, at: usize) -> &mut Self {
        self.distance(at);
        if self.number(at) >= self.next {
            self.type_of(self.operands[at]);
        }
        self
    }

    /// Operands that are no values, but blocks or indices.
    fn literals(&mut self, places: std::ops::Range<usize>) -> &mut Self {
        self.fields.extend(self.operands[places].iter().map(|literal| u64::from(literal.0)));
        self
    }

    fn flags(&mut self, flags: u8) {
        if flags != 0 {
            self.fields.push(flags.into());
        }
    }
}

impl Encoder {
    pub(super) fn function(&mut self, module: &Module, function: &Function, first_local: u32) {
        let blocks = &module.blocks[function.blocks.range()];
        let code = blocks[0].start..blocks[blocks.len() - 1].end;
        let instructions = &module.instructions[code.start as usize..code.end as usize];
        let results = instructions
            .iter()
            .map(|instruction| instruction.result)
            .filter(|&result| result != ValueId::NONE);
        for (number, value) in
            (first_local..).zip(function.arguments.range().chain(results.map(ValueId::index)))
        {
            self.numbers[value] = number;
        }
        self.bits.enter(block::FUNCTION);
        self.bits.record(record::DECLARE_BLOCKS, &[blocks.len() as u64]);
        let mut next = first_local + function.arguments.len() as u32;
        for instruction in instructions {
            if !self.short_record(module, instruction, next) {
                let code = self.long_fields(module, instruction, next);
                self.bits.record(code, &self.fields);
            }
            if instruction.result != ValueId::NONE {
                next += 1;
            }
        }
        self.attachments(module, code);
        self.bits.leave();
    }

    /// The metadata on a run of instructions, with one record for each that has any.
    fn attachments(&mut self, module: &Module, code: std::ops::Range<u32>) {
        let attachments: Vec<_> =
            module.attachments.iter().filter(|it| code.contains(&it.instruction)).collect();
        if attachments.is_empty() {
            return;
        }
        self.bits.enter(block::ATTACHMENTS);
        for on_one in attachments.chunk_by(|a, b| a.instruction == b.instruction) {
            self.fields.clear();
            self.fields.push((on_one[0].instruction - code.start).into());
            for attachment in on_one {
                self.fields.extend([attachment.kind, attachment.node.0].map(u64::from));
            }
            self.bits.record(metadata::ATTACHMENT, &self.fields);
        }
        self.bits.leave();
    }

    /// Writes an instruction with an abbreviation, if one fits.
    #[inline(always)]
    fn short_record(&mut self, module: &Module, instruction: &Instruction, next: u32) -> bool {
        let bits = &mut self.bits;
        let operands = module.operands(instruction.operands);
        let is_earlier = |value: &ValueId| self.numbers[value.index()] < next;
        let distance = |value: &ValueId| u64::from(next.wrapping_sub(self.numbers[value.index()]));
        let mut begin = |abbreviation: u32, values: &[ValueId]| {
            bits.id(entry::FIRST_ABBREVIATION + abbreviation);
            for value in values.iter() {
                bits.variable(distance(value), 6);
            }
        };
        match (instruction.operation, operands) {
            (Operation::Binary(binary, flags), [a, b]) if is_earlier(a) => {
                if flags == 0 {
                    begin(short::BINARY, &[*a, *b]);
                    bits.fixed(binary as u64, 4);
                } else {
                    // Two fields of fixed width go out as one.
                    begin(short::BINARY_WITH_FLAGS, &[*a, *b]);
                    bits.fixed(binary as u64 | u64::from(flags & FAST) << 4, 4 + 5);
                }
            }
            (Operation::Cast(cast), [value]) if is_earlier(value) => {
                begin(short::CAST, &[*value]);
                bits.variable(module[instruction.result].ty.0.into(), 6);
                bits.fixed(cast as u64, 4);
            }
            (Operation::ExtractValue, [aggregate, index]) if is_earlier(aggregate) => {
                begin(short::EXTRACT_VALUE, &[]);
                bits.variable(distance(aggregate), 4);
                bits.variable(index.0.into(), 4);
            }
            (Operation::Compare(predicate, flags @ 1..), [a, b]) if is_earlier(a) => {
                begin(short::COMPARE, &[*a, *b]);
                bits.fixed(predicate as u64 | u64::from(flags & FAST) << 6, 6 + 5);
            }
            (Operation::Select, [condition, a, b]) if is_earlier(a) && is_earlier(condition) => {
                begin(short::SELECT, &[*a, *b, *condition])
            }
            (Operation::Call(attributes), [callee, ..]) => {
                begin(short::CALL, &[]);
                bits.variable(attributes.into(), 4);
                bits.variable(operands.len() as u64 + 1, 6);
                bits.variable(pointee(module, *callee), 6);
                for value in operands.iter() {
                    bits.variable(distance(value), 6);
                }
            }
            _ => return false,
        }
        true
    }

    /// Fills `fields` with an instruction's record, and gives its code.
    fn long_fields(&mut self, module: &Module, instruction: &Instruction, next: u32) -> u32 {
        const NOT_VOLATILE: u64 = 0;
        const NOT_WEAK: u64 = 0;
        let operands = module.operands(instruction.operands);
        let count = operands.len();
        let result = instruction.result;
        self.fields.clear();
        let mut fields =
            Record { fields: &mut self.fields, module, operands, numbers: &self.numbers, next };
        match instruction.operation {
            Operation::Binary(binary, flags) => {
                fields.typed(0).distance(1).add(&[binary as u64]).flags(flags);
                record::BINARY
            }
            Operation::Cast(cast) => {
                fields.typed(0).type_of(result).add(&[cast as u64]);
                record::CAST
            }
            Operation::Compare(predicate, flags) => {
                fields.typed(0).distance(1).add(&[predicate as u64]).flags(flags);
                record::COMPARE
            }
            Operation::Select => {
                fields.typed(1).distance(2).typed(0);
                record::SELECT
            }
            Operation::Phi => {
                fields.type_of(result);
                for at in (0..count).step_by(2) {
                    let distance = signed(i64::from(next) - i64::from(fields.number(at)));
                    fields.add(&[distance]).literals(at + 1..at + 2);
                }
                record::PHI
            }
            Operation::ExtractValue => {
                fields.typed(0).literals(1..count);
                record::EXTRACT_VALUE
            }
            Operation::InsertValue => {
                fields.typed(0).typed(1).literals(2..count);
                record::INSERT_VALUE
            }
            Operation::ExtractElement => {
                fields.typed(0).typed(1);
                record::EXTRACT_ELEMENT
            }
            Operation::InsertElement => {
                fields.typed(0).distance(1).typed(2);
                record::INSERT_ELEMENT
            }
            Operation::Shuffle => {
                fields.typed(0).distance(1).typed(2);
                record::SHUFFLE
            }
            Operation::Alloca(alignment) => {
                fields.add(&[pointee(module, result)]).type_of(operands[0]).absolute(0);
                fields.add(&[u64::from(alignment) | explicit_type::ALLOCA]);
                record::ALLOCA
            }
            Operation::Gep(in_bounds) => {
                fields.add(&[in_bounds.into(), pointee(module, operands[0])]);
                for at in 0..count {
                    fields.typed(at);
                }
                record::GEP
            }
            Operation::Load(alignment, volatile) => {
                fields.typed(0).type_of(result).add(&[alignment.into(), volatile.into()]);
                record::LOAD
            }
            Operation::Store(alignment, volatile) => {
                fields.typed(0).typed(1).add(&[alignment.into(), volatile.into()]);
                record::STORE
            }
            Operation::Atomic(atomic) => {
                fields.typed(0).distance(1);
                fields.add(&[atomic as u64, NOT_VOLATILE, SEQUENTIALLY_CONSISTENT, ALL_THREADS]);
                record::ATOMIC
            }
            Operation::CompareExchange => {
                fields.typed(0).typed(1).distance(2);
                fields.add(&[NOT_VOLATILE, SEQUENTIALLY_CONSISTENT, ALL_THREADS]);
                // The second ordering holds when the comparison fails.
                fields.add(&[SEQUENTIALLY_CONSISTENT, NOT_WEAK]);
                record::COMPARE_EXCHANGE
            }
            Operation::Branch if count == 1 => {
                fields.literals(0..1);
                record::BRANCH
            }
            Operation::Branch => {
                fields.literals(1..count).distance(0);
                record::BRANCH
            }
            Operation::Switch => {
                fields.type_of(operands[0]).distance(0).literals(1..2);
                for at in (2..count).step_by(2) {
                    fields.absolute(at).literals(at + 1..at + 2);
                }
                record::SWITCH
            }
            Operation::Return => {
                if count > 0 {
                    fields.typed(0);
                }
                record::RETURN
            }
            // A call always has its short form.
            Operation::Unreachable | Operation::Call(_) => record::UNREACHABLE,
        }
    }
}
