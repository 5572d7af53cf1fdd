//! Functions and instructions.

use super::{FUNCTION_SLOT, Printer, linkage, put};
use crate::model::{
    Binary, Function, Instruction, MetadataId, Module, Operation, Type, TypeId, ValueId,
};
use dxshift_interface::Result;

/// The column of the comment on a block's predecessors.
const COMMENT_COLUMN: usize = 50;

/// The result and the parameters of what a call calls.
pub(super) fn signature(module: &Module, callee: ValueId) -> Option<(TypeId, &[TypeId])> {
    let (function, _) = module.pointee(callee)?;
    if let Type::Function(result, parameters) = module[function] {
        Some((result, module.type_list(parameters)))
    } else {
        None
    }
}

impl Printer<'_> {
    pub(super) fn function(&mut self, function: &Function) -> Result<()> {
        let module = self.module;
        let list = function.attributes;
        let Some((result, parameters)) = signature(module, function.value) else { return Ok(()) };
        self.number_values(function);
        // The comment has only the flags, which come before the first quoted attribute.
        let flags =
            self.attributes.get(&(list, FUNCTION_SLOT)).and_then(|text| text.split('"').next());
        match flags.map(str::trim_end).filter(|flags| !flags.is_empty()) {
            Some(flags) => put!(self, "\n; Function Attrs: {flags}\n"),
            None => put!(self, "\n"),
        }
        let has_code = !function.blocks.is_empty();
        put!(self, "{} {}", if has_code { "define" } else { "declare" }, linkage(function.linkage));
        // That ended with a space, and the attributes of the result start with one.
        self.text.pop();
        self.slot_attributes(list, 0);
        self.text.push(' ');
        self.ty(result)?;
        self.text.push(' ');
        self.value(function.value)?;
        self.text.push('(');
        self.list(parameters.iter().zip(0..), ", ", |printer, (&ty, index)| {
            printer.ty(ty)?;
            printer.slot_attributes(list, index + 1);
            if has_code {
                printer.text.push(' ');
                printer.value(ValueId(function.arguments.start + index))?;
            }
            Ok(())
        })?;
        self.text.push(')');
        self.group_reference(list);
        if has_code {
            put!(self, " {{");
            self.body(function)?;
            put!(self, "}}");
        }
        self.text.push('\n');
        Ok(())
    }

    /// Arguments, blocks and results without a name share one count.
    fn number_values(&mut self, function: &Function) {
        let mut numbers = 0..;
        let mut next = |is_named: bool| if is_named { 0 } else { numbers.next().unwrap_or(0) };
        for argument in function.arguments.range() {
            self.numbers[argument] = next(self.names.contains_key(&ValueId(argument as u32)));
        }
        for block in function.blocks.range() {
            self.block_numbers[block] = next(self.block_names.contains_key(&(block as u32)));
            let results = self.module.instructions[self.module.blocks[block].range()]
                .iter()
                .map(|it| it.result);
            for result in results.filter(|&result| result != ValueId::NONE) {
                self.numbers[result.index()] = next(self.names.contains_key(&result));
            }
        }
    }

    /// LLVM lists the newest use of a block first, unless the file states another order.
    fn predecessors(&self, function: &Function) -> Vec<Vec<u32>> {
        let module = self.module;
        let mut all = vec![Vec::new(); function.blocks.len()];
        for block in (function.blocks.start..function.blocks.end).rev() {
            let last = &module.instructions[module.blocks[block as usize].end as usize - 1];
            let operands = module.operands(last.operands);
            let targets = match (last.operation, operands) {
                (Operation::Branch, [_]) => operands.iter().step_by(1),
                (Operation::Branch, [_condition, targets @ ..]) => targets.iter().step_by(1),
                (Operation::Switch, [_selector, rest @ ..]) => rest.iter().step_by(2),
                _ => continue,
            };
            for target in targets {
                all[target.index()].push(block);
            }
        }
        let orders = &module.block_orders;
        let first = orders.partition_point(|&(block, _)| block < function.blocks.start);
        for (block, ranks) in
            orders[first..].iter().take_while(|&&(block, _)| block < function.blocks.end)
        {
            let list = &mut all[(block - function.blocks.start) as usize];
            if list.len() == ranks.len() {
                let mut ranked: Vec<_> =
                    module.numbers[ranks.range()].iter().zip(list.drain(..)).collect();
                ranked.sort_unstable();
                list.extend(ranked.into_iter().map(|(_, source)| source));
            }
        }
        all
    }

    fn body(&mut self, function: &Function) -> Result<()> {
        for (block, sources) in (function.blocks.start..).zip(self.predecessors(function)) {
            let start = self.text.len() + 1;
            if let Some(name) = self.block_names.get(&block) {
                self.text.push('\n');
                self.bare_name(name);
                self.text.push(':');
            } else if !sources.is_empty() {
                put!(self, "\n; <label>:{}", self.block_numbers[block as usize]);
            }
            if block != function.blocks.start {
                let padding =
                    COMMENT_COLUMN.saturating_sub(self.text.len().saturating_sub(start)).max(1);
                put!(
                    self,
                    "{:padding$}; {}",
                    "",
                    if sources.is_empty() { "No predecessors!" } else { "preds = " }
                );
                self.list(sources, ", ", Self::block)?;
            }
            self.text.push('\n');
            for index in self.module.blocks[block as usize].range() {
                self.line(function, index)?;
                self.check_length()?;
            }
        }
        Ok(())
    }

    fn block(&mut self, block: u32) -> Result<()> {
        match self.block_names.get(&block) {
            Some(name) => self.name('%', name),
            None => put!(self, "%{}", self.block_numbers[block as usize]),
        }
        self.check_length()
    }

    fn line(&mut self, function: &Function, index: usize) -> Result<()> {
        let module = self.module;
        let instruction = &self.module.instructions[index];
        put!(self, "  ");
        self.starts.push((instruction.offset, self.text.len()));
        if instruction.result != ValueId::NONE {
            self.value(instruction.result)?;
            put!(self, " = ");
        }
        let operands = module.operands(instruction.operands);
        self.mnemonic(instruction.operation, operands);
        if instruction.operation != Operation::Unreachable {
            self.text.push(' ');
        }
        self.operands(function.blocks.start, instruction, operands)?;
        self.attachments(index)?;
        if let Ok(found) =
            module.locations.binary_search_by_key(&index, |location| location.instruction as usize)
        {
            put!(
                self,
                " ; line:{} col:{}",
                module.locations[found].line,
                module.locations[found].column
            );
        }
        if let Operation::Call(_) = instruction.operation {
            self.explain(operands);
        }
        self.text.push('\n');
        Ok(())
    }

    fn attachments(&mut self, instruction: usize) -> Result<()> {
        let module = self.module;
        let first =
            module.attachments.partition_point(|it| (it.instruction as usize) < instruction);
        let following = module.attachments[first..].iter();
        for attachment in following.take_while(|it| it.instruction as usize == instruction) {
            // Kinds come in the order of their numbers, but a module may leave some out.
            let kinds = &module.metadata_kinds;
            let place = kinds.binary_search_by_key(&attachment.kind, |&(kind, _)| kind);
            let kind = place.ok().map(|place| &kinds[place]);
            put!(self, ", ");
            self.name('!', module.text(kind.map(|&(_, name)| name).unwrap_or_default()));
            self.text.push(' ');
            self.metadata(Some(attachment.node))?;
            self.check_length()?;
        }
        Ok(())
    }

    pub(super) fn mnemonic(&mut self, operation: Operation, operands: &[ValueId]) {
        let is_float = |value: &ValueId| {
            let ty = self.module[*value].ty;
            matches!(self.module[self.module.member_type(ty, 0).unwrap_or(ty)], Type::Float(_))
        };
        let fast = |flags: u8| {
            if flags & 1 != 0 { &[" fast"][..] } else { &["", " nnan", " ninf", " nsz", " arcp"] }
        };
        // `words` has one word for each bit of the flags, from the lowest on.
        let (name, flags, words): (&str, u8, &[&str]) = match operation {
            Operation::Binary(binary, flags) if is_float(&operands[0]) => {
                self.text.push('f');
                // `sdiv` and `srem` lose the letter of their sign.
                let has_no_sign = matches!(binary, Binary::Add | Binary::Sub | Binary::Mul);
                let name = if has_no_sign { binary.name() } else { &binary.name()[1..] };
                (name, flags, fast(flags))
            }
            Operation::Binary(
                binary @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl),
                flags,
            ) => (binary.name(), flags, &[" nuw", " nsw"]),
            Operation::Binary(binary, flags) => (binary.name(), flags, &[" exact"]),
            Operation::Compare(predicate, flags) => {
                (if predicate.is_float() { "fcmp" } else { "icmp" }, flags, fast(flags))
            }
            Operation::Cast(cast) => (cast.name(), 0, &[]),
            Operation::Gep(in_bounds) => ("getelementptr", in_bounds.into(), &[" inbounds"]),
            Operation::Load(_, volatile) => ("load", volatile.into(), &[" volatile"]),
            Operation::Store(_, volatile) => ("store", volatile.into(), &[" volatile"]),
            Operation::Select => ("select", 0, &[]),
            Operation::Phi => ("phi", 0, &[]),
            Operation::Call(_) => ("call", 0, &[]),
            Operation::ExtractValue => ("extractvalue", 0, &[]),
            Operation::InsertValue => ("insertvalue", 0, &[]),
            Operation::ExtractElement => ("extractelement", 0, &[]),
            Operation::InsertElement => ("insertelement", 0, &[]),
            Operation::Shuffle => ("shufflevector", 0, &[]),
            Operation::Alloca(_) => ("alloca", 0, &[]),
            Operation::Atomic(_) => ("atomicrmw", 0, &[]),
            Operation::CompareExchange => ("cmpxchg", 0, &[]),
            Operation::Branch => ("br", 0, &[]),
            Operation::Switch => ("switch", 0, &[]),
            Operation::Return => ("ret", 0, &[]),
            Operation::Unreachable => ("unreachable", 0, &[]),
        };
        self.text += name;
        for (bit, word) in words.iter().enumerate() {
            if flags >> bit & 1 != 0 {
                self.text += word;
            }
        }
        match operation {
            Operation::Compare(predicate, _) => put!(self, " {predicate}"),
            Operation::Atomic(atomic) => put!(self, " {atomic}"),
            _ => {}
        }
    }

    fn operands(
        &mut self,
        first_block: u32,
        instruction: &Instruction,
        operands: &[ValueId],
    ) -> Result<()> {
        let label = |printer: &mut Self, block: &ValueId| {
            put!(printer, "label ");
            printer.block(first_block + block.0)
        };
        match (instruction.operation, operands) {
            (Operation::Binary(..) | Operation::Compare(..), &[a, b]) => {
                self.typed(a)?;
                put!(self, ", ");
                self.value(b)?;
            }
            (Operation::Cast(_), _) => {
                self.typed_list(operands)?;
                put!(self, " to ");
                self.ty(self.module[instruction.result].ty)?;
            }
            (Operation::Phi, _) => {
                self.ty(self.module[instruction.result].ty)?;
                self.list(operands.as_chunks().0, ",", |printer, &[value, block]| {
                    put!(printer, " [ ");
                    printer.value(value)?;
                    put!(printer, ", ");
                    printer.block(first_block + block.0)?;
                    put!(printer, " ]");
                    Ok(())
                })?;
            }
            (Operation::Call(list), [callee, arguments @ ..]) => {
                self.call(list.into(), *callee, arguments)?
            }
            (operation @ (Operation::ExtractValue | Operation::InsertValue), _) => {
                let count = if operation == Operation::InsertValue { 2 } else { 1 };
                let (values, indices) = operands.split_at(count);
                self.typed_list(values)?;
                for index in indices.iter() {
                    put!(self, ", {}", index.0);
                }
            }
            (Operation::Alloca(alignment), &[count]) => {
                self.pointee(instruction.result)?;
                if self.module.bits(count) != Some(1) {
                    put!(self, ", ");
                    self.typed(count)?;
                }
                self.alignment(alignment);
            }
            (operation @ (Operation::Gep(_) | Operation::Load(..)), _) => {
                self.pointee(operands[0])?;
                put!(self, ", ");
                self.typed_list(operands)?;
                if let Operation::Load(alignment, _) = operation {
                    self.alignment(alignment);
                }
            }
            (Operation::Store(alignment, _), &[pointer, value]) => {
                self.typed_list(&[value, pointer])?;
                self.alignment(alignment);
            }
            (Operation::Atomic(_), _) => {
                self.typed_list(operands)?;
                put!(self, " seq_cst");
            }
            (Operation::CompareExchange, _) => {
                self.typed_list(operands)?;
                put!(self, " seq_cst seq_cst");
            }
            (Operation::Branch, [only]) => label(self, only)?,
            (Operation::Branch, [condition, targets @ ..]) => {
                self.typed(*condition)?;
                put!(self, ", ");
                self.list(targets, ", ", label)?;
            }
            (Operation::Switch, [selector, default, cases @ ..]) => {
                self.typed(*selector)?;
                put!(self, ", ");
                label(self, default)?;
                put!(self, " [");
                for [literal, target] in cases.as_chunks().0 {
                    put!(self, "\n    ");
                    self.typed(*literal)?;
                    put!(self, ", ");
                    label(self, target)?;
                }
                put!(self, "\n  ]");
            }
            (Operation::Return, []) => put!(self, "void"),
            _ => self.typed_list(operands)?,
        }
        Ok(())
    }

    fn call(&mut self, list: u32, callee: ValueId, arguments: &[ValueId]) -> Result<()> {
        let Some((result, parameters)) = signature(self.module, callee) else { return Ok(()) };
        self.ty(result)?;
        self.text.push(' ');
        self.value(callee)?;
        self.text.push('(');
        self.list(
            arguments.iter().zip(parameters).zip(1..),
            ", ",
            |printer, ((&argument, &ty), slot)| {
                printer.ty(ty)?;
                printer.slot_attributes(list, slot);
                printer.text.push(' ');
                match printer.module[ty] {
                    Type::Metadata => printer.metadata(Some(MetadataId(argument.0))),
                    _ => printer.value(argument),
                }
            },
        )?;
        self.text.push(')');
        self.group_reference(list);
        Ok(())
    }
}
