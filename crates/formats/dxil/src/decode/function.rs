//! The block of a function: its basic blocks, and what it holds beside its instructions.

use super::stream::{Entry, Stream};
use super::{Extent, State, split};
use crate::bitcode::{block, function as record};
use crate::model::{Attachment, Location, MetadataId, Span, Type, Value, ValueKind};
use dxshift_interface::{Result, ensure, error, limits};

impl State<'_> {
    pub(super) fn current_function(&self) -> Option<usize> {
        self.tables.bodies.get(self.next_body.checked_sub(1)?).copied()
    }

    pub(super) fn function_block(&mut self, stream: &mut Stream) -> Result<()> {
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
            .map(|&ty| Value::new(ty, ValueKind::Argument));
        module.functions[function].arguments = Span::push(&mut module.values, arguments);
        let first_block = module.blocks.len() as u32;
        let first = module.instructions.len() as u32;
        module.functions[function].blocks = Span { start: first_block, end: first_block };

        let mut declared = 0;
        let mut block_start = first;
        let outer = stream.enter(block::FUNCTION)?;
        loop {
            match stream.next()? {
                Entry::Record(code) => {
                    let offset = self.base + stream.offset();
                    let fields = stream.fields();
                    match code {
                        record::DECLARE_BLOCKS if declared == 0 => ([declared], _) = split(fields)?,
                        record::DEBUG_LOCATION | record::DEBUG_LOCATION_AGAIN => {
                            self.location(code, fields)?
                        }
                        _ => {
                            if self.instruction(code, fields, declared, offset)?.terminates() {
                                let end = self.module.instructions.len() as u32;
                                self.module.blocks.push(Span { start: block_start, end });
                                self.module.functions[function].blocks.end += 1;
                                block_start = end;
                            }
                        }
                    }
                }
                Entry::Block(id) => self.inner_block(stream, id, function, first)?,
                Entry::End => break,
            }
        }
        stream.leave(outer);
        let found = self.module.functions[function].blocks.len() as u64;
        let is_whole = found == declared
            && found != 0
            && block_start as usize == self.module.instructions.len();
        ensure!(is_whole, Invalid, "a function declares {declared} blocks but completes {found}");
        self.check_references()?;
        while let Some((aggregate, member)) = self.tables.early_extractions.pop() {
            self.module.values[aggregate.index()].note_extraction(member);
        }
        Ok(())
    }

    /// A block inside that of a function, whose instructions start at `first`.
    #[inline(never)]
    fn inner_block(
        &mut self,
        stream: &mut Stream,
        id: u32,
        function: usize,
        first: u32,
    ) -> Result<()> {
        match id {
            block::CONSTANTS => self.constants_block(stream)?,
            block::METADATA => self.records(stream, id, Self::metadata_record)?,
            block::USE_ORDERS if self.extent == Extent::Everything => {
                let start = self.module.block_orders.len();
                self.records(stream, id, |state, code, stream| {
                    state.use_order(function, code, stream.fields())
                })?;
                self.module.block_orders[start..].sort_unstable_by_key(|&(block, _)| block);
            }
            block::SYMBOLS if self.extent == Extent::Everything => {
                self.records(stream, id, Self::symbol_record)?
            }
            block::ATTACHMENTS => {
                self.read_postponed_kinds(stream)?;
                self.records(stream, id, |state, _, stream| {
                    state.attachment(first, stream.fields())
                })?;
            }
            _ => stream.skip_block(),
        }
        Ok(())
    }

    #[inline(never)]
    fn location(&mut self, code: u32, fields: &[u64]) -> Result<()> {
        let location = if code == record::DEBUG_LOCATION {
            let ([line, column, scope, inlined_at], _) = split(fields)?;
            let scope = self.metadata.metadata_id(scope);
            let inlined_at = self.metadata.metadata_id(inlined_at);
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
        // A location follows the instruction that it belongs to.
        if let Some(location) = location
            && let Some(instruction) = (self.module.instructions.len() as u32).checked_sub(1)
        {
            self.module.locations.push(Location { instruction, ..location });
        }
        Ok(())
    }

    /// Keeps the order of a block's predecessors, which only a listing shows.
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
        if let [number, pairs @ ..] = fields
            && pairs.len().is_multiple_of(2)
        {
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
}
