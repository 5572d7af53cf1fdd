//! Functions and instructions.

use super::{FUNCTION_SLOT, Printer, linkage, put};
use crate::model::ValueKind;
use crate::model::{
    Binary, Function, Instruction, MetadataId, Module, Operation, Predicate, Type, TypeId, ValueId,
};
use crate::opcode::Opcode;
use dxshift_interface::{ResourceKind, Result};

/// The column of the comment on a block's predecessors.
const COMMENT_COLUMN: usize = 50;

/// The result and the parameters of what a call calls.
pub(super) fn signature(module: &Module, callee: ValueId) -> Option<(TypeId, &[TypeId])> {
    let Type::Pointer(function, _) = *module.type_of(callee) else { return None };
    if let Type::Function(result, parameters) = module[function] {
        Some((result, module.type_list(parameters)))
    } else {
        None
    }
}

impl Printer<'_> {
    pub(super) fn function(&mut self, function: &Function) -> Result<()> {
        let (module, list) = (self.module, function.attributes);
        let Some((result, parameters)) = signature(module, function.value) else { return Ok(()) };
        self.number_values(function);
        let flags =
            self.attributes.get(&(list, FUNCTION_SLOT)).and_then(|text| text.split('"').next());
        match flags.map(str::trim_end).filter(|flags| !flags.is_empty()) {
            Some(flags) => put!(self, "\n; Function Attrs: {flags}\n"),
            None => put!(self, "\n"),
        }
        let has_code = !function.blocks.is_empty();
        put!(self, "{} {}", if has_code { "define" } else { "declare" }, linkage(function.linkage));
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
            printer.text += if has_code { " " } else { "" };
            if has_code { printer.value(ValueId(function.arguments.start + index)) } else { Ok(()) }
        })?;
        self.text.push(')');
        self.group_number(list).into_iter().for_each(|number| put!(self, " #{number}"));
        if has_code {
            put!(self, " {{");
            self.body(function)?;
            put!(self, "}}");
        }
        self.text.push('\n');
        Ok(())
    }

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
        let (module, mut all) = (self.module, vec![Vec::new(); function.blocks.len()]);
        for block in (function.blocks.start..function.blocks.end).rev() {
            let last = &module.instructions[module.blocks[block as usize].end as usize - 1];
            let (skipped, step) = match (last.operation, last.operands.len()) {
                (Operation::Branch, operands) => (operands / 3, 1),
                (Operation::Switch, _) => (1, 2),
                _ => continue,
            };
            let targets = module.operands(last.operands)[skipped..].iter().step_by(step);
            targets.for_each(|target| all[target.index()].push(block));
        }
        let orders = &module.block_orders;
        let own = orders[orders.partition_point(|it| it.0 < function.blocks.start)..].iter();
        for (block, ranks) in
            own.take_while(|it| function.blocks.range().contains(&(it.0 as usize)))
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
            self.list(self.module.blocks[block as usize].range(), "", |printer, index| {
                printer.line(function, index)
            })?;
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
        let (module, instruction) = (self.module, &self.module.instructions[index]);
        put!(self, "  ");
        self.starts.push((instruction.offset, self.text.len()));
        if instruction.result != ValueId::NONE {
            self.value(instruction.result)?;
            put!(self, " = ");
        }
        let operands = module.operands(instruction.operands);
        self.mnemonic(instruction.operation, operands);
        self.text += if instruction.operation == Operation::Unreachable { "" } else { " " };
        self.operands(function.blocks.start, instruction, operands)?;
        let attachments = &module.attachments
            [module.attachments.partition_point(|it| (it.instruction as usize) < index)..];
        self.list(
            attachments.iter().take_while(|it| it.instruction as usize == index),
            "",
            |printer, attachment| {
                // Kinds are listed in the order of their numbers.
                let kind = module
                    .metadata_kinds
                    .get(attachment.kind as usize)
                    .map(|kind| kind.1)
                    .unwrap_or_default();
                put!(printer, ", ");
                printer.name('!', module.text(kind));
                printer.text.push(' ');
                printer.metadata(Some(attachment.node))
            },
        )?;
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

    pub(super) fn mnemonic(&mut self, operation: Operation, operands: &[ValueId]) {
        let is_float = |value: &ValueId| {
            let ty = self.module[*value].ty;
            matches!(self.module[self.module.member_type(ty, 0).unwrap_or(ty)], Type::Float(_))
        };
        let fast = |flags: u8| {
            if flags & 1 != 0 { &[" fast"][..] } else { &["", " nnan", " ninf", " nsz", " arcp"] }
        };
        let (name, flags, words): (&str, u8, &[&str]) = match operation {
            Operation::Binary(binary, flags) if is_float(&operands[0]) => {
                self.text.push('f');
                let name = if binary <= Binary::Mul { binary.name() } else { &binary.name()[1..] };
                (name, flags, fast(flags))
            }
            Operation::Binary(
                binary @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl),
                flags,
            ) => (binary.name(), flags, &[" nuw", " nsw"]),
            Operation::Binary(binary, flags) => (binary.name(), flags, &[" exact"]),
            Operation::Compare(predicate, flags) => {
                (if predicate <= Predicate::True { "fcmp" } else { "icmp" }, flags, fast(flags))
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
        self.text.extend(
            words
                .iter()
                .enumerate()
                .filter(|(bit, _)| flags >> bit & 1 != 0)
                .map(|(_, word)| *word),
        );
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
                    printer.block(first_block + block.0).map(|()| put!(printer, " ]"))
                })?;
            }
            (Operation::Call(list), [callee, arguments @ ..]) => {
                self.call(list.into(), *callee, arguments)?
            }
            (operation @ (Operation::ExtractValue | Operation::InsertValue), _) => {
                let (values, indices) =
                    operands.split_at(1 + usize::from(operation == Operation::InsertValue));
                self.typed_list(values)?;
                indices.iter().for_each(|index| put!(self, ", {}", index.0));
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
                self.alignment(if let Operation::Load(alignment, _) = operation {
                    alignment
                } else {
                    0
                });
            }
            (Operation::Store(alignment, _), &[pointer, value]) => {
                self.typed_list(&[value, pointer])?;
                self.alignment(alignment);
            }
            (Operation::Atomic(_), _) => {
                self.typed_list(operands).map(|()| put!(self, " seq_cst"))?
            }
            (Operation::CompareExchange, _) => {
                self.typed_list(operands).map(|()| put!(self, " seq_cst seq_cst"))?
            }
            (Operation::Branch, [only]) => label(self, only)?,
            (Operation::Branch, [condition, targets @ ..]) => {
                self.typed(*condition).map(|()| put!(self, ", "))?;
                self.list(targets, ", ", label)?;
            }
            (Operation::Switch, [selector, default, cases @ ..]) => {
                self.typed(*selector).map(|()| put!(self, ", "))?;
                label(self, default).map(|()| put!(self, " ["))?;
                for [literal, target] in cases.as_chunks().0 {
                    put!(self, "\n    ");
                    self.typed(*literal).map(|()| put!(self, ", "))?;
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
        self.group_number(list).into_iter().for_each(|number| put!(self, " #{number}"));
        Ok(())
    }

    fn explain(&mut self, operands: &[ValueId]) -> Option<()> {
        let module = self.module;
        let ValueKind::Function(callee) = module[operands[0]].kind else { return None };
        let argument =
            |position: usize| operands.get(position).filter(|id| id.index() < module.values.len());
        module.text(module.functions[callee as usize].name).strip_prefix(b"dx.op.")?;
        let opcode = Opcode::from_code(module.bits(*argument(1)?)? as u32)?;
        put!(self, "  ; {}({})", opcode.name(), opcode.parameters());
        if let (Opcode::AnnotateHandle, ValueKind::Aggregate(words)) =
            (opcode, module[*argument(3)?].kind)
        {
            let &[basic, detail] = module.operands(words) else { return None };
            self.annotation(module.bits(basic)?, module.bits(detail)?);
        }
        Some(())
    }

    fn annotation(&mut self, basic: u64, detail: u64) {
        const COMPONENTS: &str = "invalid I1 I16 U16 I32 U32 I64 U64 F16 F32 F64 SNormF16 UNormF16 SNormF32 UNormF32 \
            SNormF64 UNormF64 PackedS8x32 PackedU8x32";
        let [is_writable, is_ordered, is_coherent, has_extra] =
            [12, 13, 14, 15].map(|bit| basic >> bit & 1 != 0);
        let access = if is_ordered { "ROV" } else { ["", "RW"][usize::from(is_writable)] };
        put!(self, "  resource: {}", if is_coherent { "globallycoherent " } else { "" });
        match ResourceKind::from_code(basic as u32 & 0xff) {
            None => put!(self, "TBuffer"),
            Some(ResourceKind::ConstantBuffer) => put!(self, "CBuffer"),
            Some(ResourceKind::Sampler) => {
                put!(self, "Sampler{}State", if has_extra { "Comparison" } else { "" })
            }
            Some(ResourceKind::AccelerationStructure) => put!(self, "RTAccelerationStructure"),
            Some(kind @ ResourceKind::RawBuffer) => put!(self, "{access}{kind}"),
            Some(kind @ ResourceKind::StructuredBuffer) => {
                put!(
                    self,
                    "{access}{kind}<stride={detail}{}>",
                    if has_extra { ", counter" } else { "" }
                );
            }
            Some(kind) if kind.has_texels() => {
                put!(self, "{access}{}{kind}<", if kind.is_texture() { "" } else { "Typed" });
                if let lanes @ 2.. = detail >> 8 & 0xff {
                    put!(self, "{lanes}x");
                }
                put!(
                    self,
                    "{}>",
                    COMPONENTS.split_whitespace().nth(detail as usize & 0xff).unwrap_or("invalid")
                );
            }
            Some(kind) => {
                put!(self, "{kind}<{}>", if detail == 0 { "MinMip" } else { "MipRegionUsed" })
            }
        }
    }
}
