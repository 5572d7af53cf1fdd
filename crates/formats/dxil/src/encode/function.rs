//! The records of a function's code. An operand is the distance back to its value.

use super::bits::Field::{self, Array, Fixed, Literal, Variable};
use super::{Encoder, pointee, signed};
use crate::bitcode::{block, entry, function as record, metadata};
use crate::model::{Function, Instruction, Module, Operation, ValueId};

/// A call names its function's type.
const EXPLICIT_CALL: u64 = 1 << 15;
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
    &[Literal(record::CALL as u64), Variable(4), Literal(EXPLICIT_CALL), Array, Variable(6)],
];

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
        let attachments: Vec<_> = module
            .attachments
            .iter()
            .filter(|attachment| code.contains(&attachment.instruction))
            .collect();
        if !attachments.is_empty() {
            self.bits.enter(block::ATTACHMENTS);
            for on_one in attachments.chunk_by(|a, b| a.instruction == b.instruction) {
                self.fields.clear();
                self.fields.extend(
                    on_one
                        .iter()
                        .flat_map(|attachment| [attachment.kind, attachment.node.0].map(u64::from)),
                );
                self.bits.list(
                    metadata::ATTACHMENT,
                    &[(on_one[0].instruction - code.start).into()],
                    self.fields.iter().copied(),
                );
            }
            self.bits.leave();
        }
        self.bits.leave();
    }

    /// Writes an instruction with an abbreviation, if one fits.
    #[inline(always)]
    fn short_record(&mut self, module: &Module, instruction: &Instruction, next: u32) -> bool {
        let (bits, operands) = (&mut self.bits, module.operands(instruction.operands));
        let is_earlier = |value: &ValueId| self.numbers[value.index()] < next;
        let distance = |value: &ValueId| u64::from(next.wrapping_sub(self.numbers[value.index()]));
        let mut begin = |abbreviation: u32, values: &[ValueId]| {
            bits.id(entry::FIRST_ABBREVIATION + abbreviation);
            values.iter().for_each(|value| bits.variable(distance(value), 6));
        };
        match (instruction.operation, operands) {
            (Operation::Binary(binary, flags), [a, b]) if is_earlier(a) => {
                begin(u32::from(flags != 0), &[*a, *b]);
                bits.fixed(
                    binary as u64 | u64::from(flags & 31) << 4,
                    if flags != 0 { 9 } else { 4 },
                );
            }
            (Operation::Cast(cast), [value]) if is_earlier(value) => {
                begin(2, &[*value]);
                bits.variable(module[instruction.result].ty.0.into(), 6);
                bits.fixed(cast as u64, 4);
            }
            (Operation::ExtractValue, [aggregate, index]) if is_earlier(aggregate) => {
                begin(3, &[]);
                bits.variable(distance(aggregate), 4);
                bits.variable(index.0.into(), 4);
            }
            (Operation::Compare(predicate, flags @ 1..), [a, b]) if is_earlier(a) => {
                begin(4, &[*a, *b]);
                bits.fixed(predicate as u64 | u64::from(flags & 31) << 6, 11);
            }
            (Operation::Select, [condition, a, b]) if is_earlier(a) && is_earlier(condition) => {
                begin(5, &[*a, *b, *condition])
            }
            (Operation::Call(attributes), [callee, ..]) => {
                begin(6, &[]);
                bits.variable(attributes.into(), 4);
                bits.variable(operands.len() as u64 + 1, 6);
                bits.variable(pointee(module, *callee), 6);
                operands.iter().for_each(|value| bits.variable(distance(value), 6));
            }
            _ => return false,
        }
        true
    }

    /// Fills `fields` with an instruction's record, and gives its code.
    fn long_fields(&mut self, module: &Module, instruction: &Instruction, next: u32) -> u32 {
        let (fields, operands, numbers) =
            (&mut self.fields, module.operands(instruction.operands), &self.numbers);
        let (absolute, raw) = (
            |at: usize| u64::from(numbers[operands[at].index()]),
            |at: usize| u64::from(operands[at].0),
        );
        let distance = |at: usize| u64::from(next.wrapping_sub(absolute(at) as u32));
        let type_at = |at: usize| u64::from(module[operands[at]].ty.0);
        // A value that is not defined yet is followed by its type.
        let typed = |at: usize| {
            [distance(at)].into_iter().chain((absolute(at) >= next.into()).then(|| type_at(at)))
        };
        let (result_type, rest) = (
            || u64::from(module[instruction.result].ty.0),
            |first: usize| (first..operands.len()).map(raw),
        );
        let flags = |flags: u8| (flags != 0).then_some(u64::from(flags));
        fields.clear();
        let mut put = |code: u32, list: &mut dyn Iterator<Item = u64>| {
            fields.extend(list);
            code
        };
        match instruction.operation {
            Operation::Binary(binary, bits) => put(
                record::BINARY,
                &mut typed(0).chain([distance(1), binary as u64]).chain(flags(bits)),
            ),
            Operation::Cast(cast) => {
                put(record::CAST, &mut typed(0).chain([result_type(), cast as u64]))
            }
            Operation::Compare(predicate, bits) => put(
                record::COMPARE,
                &mut typed(0).chain([distance(1), predicate as u64]).chain(flags(bits)),
            ),
            Operation::Select => {
                put(record::SELECT, &mut typed(1).chain([distance(2)]).chain(typed(0)))
            }
            Operation::Phi => {
                let edges = (0..operands.len())
                    .step_by(2)
                    .flat_map(|at| [signed(i64::from(next) - absolute(at) as i64), raw(at + 1)]);
                put(record::PHI, &mut [result_type()].into_iter().chain(edges))
            }
            Operation::ExtractValue => put(record::EXTRACT_VALUE, &mut typed(0).chain(rest(1))),
            Operation::InsertValue => {
                put(record::INSERT_VALUE, &mut typed(0).chain(typed(1)).chain(rest(2)))
            }
            Operation::ExtractElement => {
                put(record::EXTRACT_ELEMENT, &mut typed(0).chain(typed(1)))
            }
            Operation::InsertElement => {
                put(record::INSERT_ELEMENT, &mut typed(0).chain([distance(1)]).chain(typed(2)))
            }
            Operation::Shuffle => {
                put(record::SHUFFLE, &mut typed(0).chain([distance(1)]).chain(typed(2)))
            }
            Operation::Alloca(alignment) => {
                const EXPLICIT_TYPE: u64 = 1 << 6;
                put(
                    record::ALLOCA,
                    &mut [
                        pointee(module, instruction.result),
                        type_at(0),
                        absolute(0),
                        u64::from(alignment) | EXPLICIT_TYPE,
                    ]
                    .into_iter(),
                )
            }
            Operation::Gep(in_bounds) => put(
                record::GEP,
                &mut [in_bounds.into(), pointee(module, operands[0])]
                    .into_iter()
                    .chain((0..operands.len()).flat_map(typed)),
            ),
            Operation::Load(alignment, volatile) => put(
                record::LOAD,
                &mut typed(0).chain([result_type(), alignment.into(), volatile.into()]),
            ),
            Operation::Store(alignment, volatile) => put(
                record::STORE,
                &mut typed(0).chain(typed(1)).chain([alignment.into(), volatile.into()]),
            ),
            Operation::Atomic(atomic) => put(
                record::ATOMIC,
                &mut typed(0).chain([
                    distance(1),
                    atomic as u64,
                    0,
                    SEQUENTIALLY_CONSISTENT,
                    ALL_THREADS,
                ]),
            ),
            Operation::CompareExchange => {
                let ordering =
                    [0, SEQUENTIALLY_CONSISTENT, ALL_THREADS, SEQUENTIALLY_CONSISTENT, 0];
                put(
                    record::COMPARE_EXCHANGE,
                    &mut typed(0).chain(typed(1)).chain([distance(2)]).chain(ordering),
                )
            }
            Operation::Branch if operands.len() == 1 => put(record::BRANCH, &mut rest(0)),
            Operation::Branch => put(record::BRANCH, &mut rest(1).chain([distance(0)])),
            Operation::Switch => {
                let cases =
                    (2..operands.len()).step_by(2).flat_map(|at| [absolute(at), raw(at + 1)]);
                put(record::SWITCH, &mut [type_at(0), distance(0), raw(1)].into_iter().chain(cases))
            }
            Operation::Return => put(record::RETURN, &mut (0..operands.len()).flat_map(typed)),
            Operation::Unreachable | Operation::Call(_) => record::UNREACHABLE,
        }
    }
}
