//! The order in which LLVM lists structs and numbers metadata: that of first use.

use crate::model::{Metadata, MetadataId, Module, Operation, Type, TypeId, ValueId, ValueKind};

#[derive(Default)]
pub(super) struct Order {
    pub structs: Vec<TypeId>,
    pub nodes: Vec<MetadataId>,
    /// The position of each node in `nodes`.
    pub node_numbers: Vec<Option<u32>>,
    seen_types: Vec<bool>,
    seen_values: Vec<bool>,
    seen_metadata: Vec<bool>,
}

#[derive(Clone, Copy)]
enum Item {
    Value(ValueId),
    Metadata(MetadataId),
}

fn children(module: &Module, node: MetadataId) -> Vec<MetadataId> {
    match module[node] {
        Metadata::Node(span) | Metadata::Distinct(span) => {
            module.nodes[span.range()].iter().flatten().copied().collect()
        }
        Metadata::Debug(code, fields) => {
            super::debug::references(module, code, &module.numbers[fields.range()])
        }
        _ => Vec::new(),
    }
}

/// The operands of an instruction that are values or metadata.
fn items(module: &Module, operation: Operation, operands: &[ValueId]) -> Vec<Item> {
    let values = match operation {
        Operation::Call(_) => {
            let parameters = super::code::signature(module, operands[0])
                .map_or(&[][..], |(_, parameters)| parameters);
            let item = |(&id, &ty): (&ValueId, &TypeId)| match module[ty] {
                Type::Metadata => Item::Metadata(MetadataId(id.0)),
                _ => Item::Value(id),
            };
            return operands[1..].iter().zip(parameters).map(item).collect();
        }
        Operation::Phi => {
            return operands.iter().step_by(2).map(|&value| Item::Value(value)).collect();
        }
        Operation::Branch | Operation::Switch | Operation::ExtractValue => &[],
        Operation::InsertValue => &operands[..2],
        _ => operands,
    };
    values.iter().map(|&value| Item::Value(value)).collect()
}

impl Order {
    pub fn of(module: &Module) -> Self {
        let mut order = Self {
            node_numbers: vec![None; module.metadata.len()],
            seen_types: vec![false; module.types.len()],
            seen_values: vec![false; module.values.len()],
            seen_metadata: vec![false; module.metadata.len()],
            ..Self::default()
        };
        let named = || {
            module
                .named_metadata
                .iter()
                .flat_map(|(_, nodes)| module.nodes[nodes.range()].iter().flatten())
        };
        for &node in named() {
            order.number(module, node);
        }
        for global in &module.globals {
            order.add_type(module, module[global.value].ty);
            if let Some(value) = global.initializer {
                order.add(module, Item::Value(value));
            }
        }
        let mut attachments = module.attachments.iter().peekable();
        for function in &module.functions {
            order.add_type(module, module[function.value].ty);
            for index in
                module.blocks[function.blocks.range()].iter().flat_map(|block| block.range())
            {
                let instruction = &module.instructions[index];
                if let Some(result) = module.values.get(instruction.result.index()) {
                    order.add_type(module, result.ty);
                }
                let attached = std::iter::from_fn(|| {
                    attachments.next_if(|it| it.instruction as usize <= index)
                });
                let operands =
                    items(module, instruction.operation, module.operands(instruction.operands));
                for item in operands
                    .into_iter()
                    .chain(attached.map(|attachment| Item::Metadata(attachment.node)))
                {
                    order.add(module, item);
                    if let Item::Metadata(node) = item {
                        order.number(module, node);
                    }
                }
            }
        }
        for &node in named() {
            order.add(module, Item::Metadata(node));
        }
        order
    }

    fn number(&mut self, module: &Module, node: MetadataId) {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            let is_node = !matches!(module[node], Metadata::String(_) | Metadata::Value(_));
            if is_node && self.node_numbers[node.index()].is_none() {
                self.node_numbers[node.index()] = Some(self.nodes.len() as u32);
                self.nodes.push(node);
                pending.extend(children(module, node).into_iter().rev());
            }
        }
    }

    /// Finds the types of the constants that an item leads to.
    fn add(&mut self, module: &Module, item: Item) {
        let mut pending = vec![item];
        while let Some(item) = pending.pop() {
            match item {
                Item::Metadata(node) if !self.seen_metadata[node.index()] => {
                    self.seen_metadata[node.index()] = true;
                    pending.extend(children(module, node).into_iter().rev().map(Item::Metadata));
                    if let Metadata::Value(value) = module[node] {
                        pending.push(Item::Value(value));
                    }
                }
                Item::Value(value) if !self.seen_values[value.index()] => {
                    self.seen_values[value.index()] = true;
                    let kind = module[value].kind;
                    if let ValueKind::Aggregate(parts) | ValueKind::Expression(_, parts) = kind {
                        pending
                            .extend(module.operands(parts).iter().rev().copied().map(Item::Value));
                    }
                    if kind.is_constant() {
                        self.add_type(module, module[value].ty);
                    }
                }
                _ => {}
            }
        }
    }

    fn add_type(&mut self, module: &Module, ty: TypeId) {
        let mut pending = Vec::new();
        self.queue_type(ty, &mut pending);
        while let Some(ty) = pending.pop() {
            if matches!(module[ty], Type::Struct { name: Some(_), .. } | Type::Opaque(_)) {
                self.structs.push(ty);
            }
            let (first, rest) = match module[ty] {
                Type::Pointer(inner, _) | Type::Array(inner, _) | Type::Vector(inner, _) => {
                    (Some(inner), &[][..])
                }
                Type::Struct { members, .. } => (None, module.type_list(members)),
                Type::Function(result, parameters) => (Some(result), module.type_list(parameters)),
                _ => continue,
            };
            // They are queued last to first, so that the first is taken next.
            for &inner in first.iter().chain(rest).rev() {
                self.queue_type(inner, &mut pending);
            }
        }
    }

    fn queue_type(&mut self, ty: TypeId, pending: &mut Vec<TypeId>) {
        if !self.seen_types[ty.index()] {
            self.seen_types[ty.index()] = true;
            pending.push(ty);
        }
    }
}
