//! The records of a function's code.

use super::stream::{Entry, Stream};
use super::{Extent, State, coded, signed, split, too_short};
use crate::bitcode::{block, function as record};
use crate::model::{
    Atomic, Attachment, Binary, Cast, Instruction, Location, MetadataId, Operation, Predicate,
    Span, Type, TypeId, Value, ValueId, ValueKind,
};
use dxshift_interface::{Result, bail, ensure, error, limits};

/// The fields of an instruction that are still unread.
struct Fields<'f> {
    rest: &'f [u64],
    /// The number of the instruction's result, from which operands count back.
    next_value: u32,
}

impl Fields<'_> {
    #[inline(always)]
    fn next(&mut self) -> Result<u64> {
        self.rest.split_off_first().copied().ok_or_else(too_short)
    }

    #[inline]
    fn flags(&self) -> u8 {
        self.rest.first().map_or(0, |&flags| flags as u8)
    }
}

impl State<'_> {
    pub(super) fn current_function(&self) -> Option<usize> {
        self.bodies.get(self.next_body.checked_sub(1)?).copied()
    }

    pub(super) fn function_block(
        &mut self,
        stream: &mut Stream<'_>,
        fields: &mut Vec<u64>,
    ) -> Result<()> {
        self.next_body += 1;
        let function = self
            .current_function()
            .ok_or_else(|| error!(Invalid, "code belongs to no function"))?;
        self.values.begin_function(self.module.values.len());
        self.metadata.begin_function(self.module.metadata.len());
        let module = &mut *self.module;
        let Type::Function(_, parameters) = module[module.functions[function].ty] else {
            return Ok(());
        };
        ensure!(
            module.values.len() + parameters.len() <= limits::INSTRUCTIONS,
            Limit,
            "there are too many values"
        );
        let arguments = module.type_lists[parameters.range()]
            .iter()
            .map(|&ty| Value { ty, kind: ValueKind::Argument });
        module.functions[function].arguments = Span::push(&mut module.values, arguments);
        let (first_block, first) = (module.blocks.len() as u32, module.instructions.len() as u32);
        module.functions[function].blocks = Span { start: first_block, end: first_block };

        let (mut declared, mut block_start) = (0, first);
        let outer = stream.enter(block::FUNCTION)?;
        loop {
            match stream.next(fields)? {
                Entry::Record(record::DECLARE_BLOCKS) if declared == 0 => {
                    declared = split::<1>(fields)?.0[0]
                }
                Entry::Record(code @ (record::DEBUG_LOCATION | record::DEBUG_LOCATION_AGAIN)) => {
                    self.location(code, fields)?;
                }
                Entry::Record(code) => {
                    if self
                        .instruction(code, fields, declared, self.base + stream.offset())?
                        .terminates()
                    {
                        let end = self.module.instructions.len() as u32;
                        self.module.blocks.push(Span { start: block_start, end });
                        self.module.functions[function].blocks.end += 1;
                        block_start = end;
                    }
                }
                Entry::Block(id @ block::CONSTANTS) => {
                    self.constant_type = None;
                    self.records(stream, id, fields, Self::constant_record)?;
                }
                Entry::Block(id @ block::METADATA) => {
                    self.records(stream, id, fields, Self::metadata_record)?
                }
                Entry::Block(id @ block::USE_ORDERS) if self.extent == Extent::Everything => {
                    let start = self.module.block_orders.len();
                    self.records(stream, id, fields, |state, code, fields| {
                        state.use_order(function, code, fields)
                    })?;
                    self.module.block_orders[start..].sort_unstable_by_key(|order| order.0);
                }
                Entry::Block(id @ block::SYMBOLS) if self.extent == Extent::Everything => {
                    self.records(stream, id, fields, Self::symbol_record)?
                }
                Entry::Block(id @ block::ATTACHMENTS) => {
                    self.records(stream, id, fields, |state, _, fields| {
                        state.attachment(first, fields)
                    })?;
                }
                Entry::Block(_) => stream.skip(),
                Entry::End => break,
            }
        }
        stream.leave(outer);
        let found = self.module.functions[function].blocks.len() as u64;
        let is_whole = found == declared
            && found != 0
            && block_start as usize == self.module.instructions.len();
        ensure!(is_whole, Invalid, "a function declares {declared} blocks but completes {found}");
        self.check_references()
    }

    fn location(&mut self, code: u32, fields: &[u64]) -> Result<()> {
        let location = if code == record::DEBUG_LOCATION {
            let ([line, column, scope, inlined_at], _) = split(fields)?;
            let (scope, inlined_at) = (self.metadata_id(scope), self.metadata_id(inlined_at));
            Some(Location {
                instruction: 0,
                line: line as u32,
                column: column as u32,
                scope,
                inlined_at,
            })
        } else {
            self.module.locations.last().copied()
        };
        let placed = location.zip((self.module.instructions.len() as u32).checked_sub(1));
        self.module
            .locations
            .extend(placed.map(|(location, instruction)| Location { instruction, ..location }));
        Ok(())
    }

    fn use_order(&mut self, function: usize, code: u32, fields: &[u64]) -> Result<()> {
        const OF_BLOCK: u32 = 2;
        if let (OF_BLOCK, [ranks @ .., block]) = (code, fields) {
            let blocks = self.module.functions[function].blocks;
            ensure!(*block < blocks.len() as u64, Invalid, "block {block} does not exist");
            let ranks = Span::push(&mut self.module.numbers, ranks.iter().copied());
            self.module.block_orders.push((blocks.start + *block as u32, ranks));
        }
        Ok(())
    }

    fn attachment(&mut self, first: u32, fields: &[u64]) -> Result<()> {
        // With an even number of fields it belongs to the function.
        if let ([number, pairs @ ..], 1) = (fields, fields.len() % 2) {
            let instruction = number.saturating_add(first.into());
            ensure!(
                instruction < self.module.instructions.len() as u64,
                Invalid,
                "metadata is on no instruction"
            );
            for &[kind, node] in pairs.as_chunks().0 {
                let node = MetadataId(self.metadata.position(node as u32));
                self.module.attachments.push(Attachment {
                    instruction: instruction as u32,
                    kind: kind as u32,
                    node,
                });
            }
        }
        Ok(())
    }

    /// Reads an operand whose type the instruction implies.
    #[inline(always)]
    fn operand(&mut self, fields: &mut Fields<'_>) -> Result<ValueId> {
        let value =
            ValueId(self.values.position(fields.next_value.wrapping_sub(fields.next()? as u32)));
        self.module.operands.push(value);
        Ok(value)
    }

    /// Reads an operand and gives its type, which follows it if it is not defined yet.
    #[inline(always)]
    fn typed_operand(&mut self, fields: &mut Fields<'_>) -> Result<TypeId> {
        let value = self.operand(fields)?;
        match self.module.values.get(value.index()) {
            Some(value) => Ok(value.ty),
            None => self.type_id(fields.next()?),
        }
    }

    #[inline]
    fn target(&mut self, field: u64, blocks: u64) -> Result<()> {
        ensure!(field < blocks, Invalid, "block {field} does not exist");
        self.module.operands.push(ValueId(field as u32));
        Ok(())
    }

    fn member(&self, aggregate: TypeId, index: u64) -> Result<TypeId> {
        self.module
            .member_type(aggregate, index)
            .ok_or_else(|| error!(Invalid, "a type has no member {index}"))
    }

    fn pointee(&self, pointer: TypeId) -> Result<(TypeId, u32)> {
        let Type::Pointer(pointee, space) = self.module[pointer] else {
            bail!(Invalid, "an operand is not a pointer")
        };
        Ok((pointee, space))
    }

    fn boolean(&mut self) -> TypeId {
        let boolean = self.boolean.unwrap_or_else(|| self.add_type(Type::Integer(1)));
        *self.boolean.insert(boolean)
    }

    #[inline(always)]
    fn instruction(
        &mut self,
        code: u32,
        fields: &[u64],
        blocks: u64,
        offset: usize,
    ) -> Result<Operation> {
        let start = self.module.operands.len();
        let fields = &mut Fields {
            rest: fields,
            next_value: self.module.values.len() as u32 - self.values.shift,
        };
        let (operation, ty) = match code {
            record::BINARY => {
                let ty = self.typed_operand(fields)?;
                self.operand(fields)?;
                (
                    Operation::Binary(coded(fields.next()?, Binary::from_code)?, fields.flags()),
                    Some(ty),
                )
            }
            record::CALL => self.call(fields)?,
            record::EXTRACT_VALUE => {
                let mut ty = self.typed_operand(fields)?;
                for &index in fields.rest {
                    ty = self.member(ty, index)?;
                    self.module.operands.push(ValueId(index as u32));
                }
                (Operation::ExtractValue, Some(ty))
            }
            record::CAST => {
                self.typed_operand(fields)?;
                let ty = self.type_id(fields.next()?)?;
                (Operation::Cast(coded(fields.next()?, Cast::from_code)?), Some(ty))
            }
            record::COMPARE => {
                let (compared, boolean) = (self.typed_operand(fields)?, self.boolean());
                self.operand(fields)?;
                let ty = match self.module[compared] {
                    Type::Vector(_, length) => self.add_type(Type::Vector(boolean, length)),
                    _ => boolean,
                };
                (
                    Operation::Compare(
                        coded(fields.next()?, Predicate::from_code)?,
                        fields.flags(),
                    ),
                    Some(ty),
                )
            }
            record::SELECT => {
                let ty = self.typed_operand(fields)?;
                self.operand(fields)?;
                self.typed_operand(fields)?;
                self.module.operands[start..].rotate_right(1);
                (Operation::Select, Some(ty))
            }
            record::PHI => {
                let ty = self.type_id(fields.next()?)?;
                for &[distance, block] in fields.rest.as_chunks().0 {
                    let value =
                        self.value_id(u64::from(fields.next_value).wrapping_sub(signed(distance)));
                    self.module.operands.push(value);
                    self.target(block, blocks)?;
                }
                (Operation::Phi, Some(ty))
            }
            record::BRANCH => {
                let targets = fields.rest.split_off(..fields.rest.len().min(2)).unwrap_or_default();
                match targets.len() {
                    0 => return Err(too_short()),
                    1 => {}
                    _ => _ = self.operand(fields)?,
                }
                targets.iter().try_for_each(|&target| self.target(target, blocks))?;
                (Operation::Branch, None)
            }
            _ => self.rare_instruction(code, fields, blocks)?,
        };
        let module = &mut *self.module;
        let mut result = ValueId::NONE;
        if let Some(ty) = ty {
            result = ValueId(module.values.len() as u32);
            module
                .values
                .push(Value { ty, kind: ValueKind::Result(module.instructions.len() as u32) });
        }
        let operands = Span { start: start as u32, end: module.operands.len() as u32 };
        module.instructions.push(Instruction {
            operation,
            result,
            operands,
            offset: offset as u32,
        });
        ensure!(
            module.instructions.len() <= limits::INSTRUCTIONS,
            Limit,
            "there are too many instructions"
        );
        Ok(operation)
    }

    #[inline(always)]
    fn call(&mut self, fields: &mut Fields<'_>) -> Result<(Operation, Option<TypeId>)> {
        const EXPLICIT_TYPE: u64 = 1 << 15;
        let attributes = fields.next()?;
        if fields.next()? & EXPLICIT_TYPE != 0 {
            fields.next()?;
        }
        let callee = self.operand(fields)?;
        // Its type says which arguments are metadata, so it cannot be taken on trust.
        let callee = self
            .module
            .values
            .get(callee.index())
            .ok_or_else(|| error!(Invalid, "a callee is not defined"))?
            .ty;
        let Type::Function(result, parameters) = self.module[self.pointee(callee)?.0] else {
            bail!(Invalid, "what is called is not a function");
        };
        ensure!(
            fields.rest.len() == parameters.len(),
            Invalid,
            "a call has the wrong number of arguments"
        );
        let module = &mut *self.module;
        let arguments = fields.rest.iter().zip(&module.type_lists[parameters.range()]).map(
            |(&distance, ty)| {
                let is_metadata = matches!(module.types[ty.index()], Type::Metadata);
                let numbering = if is_metadata { &mut self.metadata } else { &mut self.values };
                ValueId(numbering.position(fields.next_value.wrapping_sub(distance as u32)))
            },
        );
        module.operands.extend(arguments);
        Ok((
            Operation::Call(attributes as u16),
            (!matches!(module[result], Type::Void)).then_some(result),
        ))
    }

    fn rare_instruction(
        &mut self,
        code: u32,
        fields: &mut Fields<'_>,
        blocks: u64,
    ) -> Result<(Operation, Option<TypeId>)> {
        Ok(match code {
            record::GEP => {
                let (in_bounds, _indexed) = (fields.next()? != 0, fields.next()?);
                let pointer = self.typed_operand(fields)?;
                let (mut ty, space) = self.pointee(pointer)?;
                // The first index steps over whole pointees.
                if !fields.rest.is_empty() {
                    self.typed_operand(fields)?;
                }
                while !fields.rest.is_empty() {
                    self.typed_operand(fields)?;
                    let index = self
                        .module
                        .operands
                        .last()
                        .filter(|index| index.index() < self.module.values.len());
                    ty = self.member(
                        ty,
                        index.and_then(|&index| self.module.bits(index)).unwrap_or(u64::MAX),
                    )?;
                }
                (Operation::Gep(in_bounds), Some(self.pointer_to(ty, space)))
            }
            record::LOAD => {
                let pointer = self.typed_operand(fields)?;
                let &[.., alignment, volatile] = fields.rest else { return Err(too_short()) };
                (
                    Operation::Load(alignment as u8 & 31, volatile != 0),
                    Some(self.pointee(pointer)?.0),
                )
            }
            record::STORE => {
                self.typed_operand(fields)?;
                self.typed_operand(fields)?;
                (Operation::Store(fields.next()? as u8 & 31, fields.next()? != 0), None)
            }
            record::ALLOCA => {
                const EXPLICIT_TYPE: u64 = 1 << 6;
                let ([ty, _, count, alignment], _) = split(fields.rest)?;
                let (ty, count) = (self.type_id(ty)?, self.value_id(count));
                self.module.operands.push(count);
                let pointer =
                    if alignment & EXPLICIT_TYPE != 0 { self.pointer_to(ty, 0) } else { ty };
                (Operation::Alloca(alignment as u8 & 31), Some(pointer))
            }
            record::ATOMIC => {
                let pointer = self.typed_operand(fields)?;
                self.operand(fields)?;
                (
                    Operation::Atomic(coded(fields.next()?, Atomic::from_code)?),
                    Some(self.pointee(pointer)?.0),
                )
            }
            record::COMPARE_EXCHANGE => {
                self.typed_operand(fields)?;
                let members = [self.typed_operand(fields)?, self.boolean()];
                self.operand(fields)?;
                let members = Span::push(&mut self.module.type_lists, members);
                (
                    Operation::CompareExchange,
                    Some(self.add_type(Type::Struct { name: None, members, packed: false })),
                )
            }
            record::INSERT_VALUE => {
                let ty = self.typed_operand(fields)?;
                self.typed_operand(fields)?;
                self.module.operands.extend(fields.rest.iter().map(|&index| ValueId(index as u32)));
                (Operation::InsertValue, Some(ty))
            }
            record::EXTRACT_ELEMENT => {
                let vector = self.typed_operand(fields)?;
                self.typed_operand(fields)?;
                (Operation::ExtractElement, Some(self.member(vector, 0)?))
            }
            record::INSERT_ELEMENT => {
                let vector = self.typed_operand(fields)?;
                self.operand(fields)?;
                self.typed_operand(fields)?;
                (Operation::InsertElement, Some(vector))
            }
            record::SHUFFLE => {
                let vector = self.typed_operand(fields)?;
                self.operand(fields)?;
                let mask = self.typed_operand(fields)?;
                let Type::Vector(_, length) = self.module[mask] else {
                    bail!(Invalid, "a mask is not a vector")
                };
                (
                    Operation::Shuffle,
                    Some(self.add_type(Type::Vector(self.member(vector, 0)?, length))),
                )
            }
            record::SWITCH => {
                fields.next()?;
                self.operand(fields)?;
                self.target(fields.next()?, blocks)?;
                for &[constant, target] in fields.rest.as_chunks().0 {
                    let constant = self.value_id(constant);
                    self.module.operands.push(constant);
                    self.target(target, blocks)?;
                }
                (Operation::Switch, None)
            }
            record::RETURN => {
                if !fields.rest.is_empty() {
                    self.typed_operand(fields)?;
                }
                (Operation::Return, None)
            }
            record::UNREACHABLE => (Operation::Unreachable, None),
            _ => bail!(Invalid, "instruction record {code} is not allowed in DXIL"),
        })
    }
}
