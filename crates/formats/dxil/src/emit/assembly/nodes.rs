//! Metadata. Most of these give an `Option`, because any operand of a node may be null.

use super::Assembly;
use crate::model::{Attachment, Metadata, MetadataId, Span, TypeId, ValueId};

/// The number of the attachment `dx.precise`: the first after LLVM's own kinds.
const PRECISE_KIND: u32 = 14;

impl Assembly {
    /// Marks the last instruction, which is a call, as precise.
    pub fn mark_precise(&mut self) {
        let node = self.precise.unwrap_or_else(|| {
            let one = self.meta_int(1);
            let name = self.text("dx.precise");
            self.module.metadata_kinds.push((PRECISE_KIND, name));
            self.node(&[one])
        });
        self.precise = Some(node);
        let instruction = self.module.instructions.len() as u32 - 1;
        self.module.attachments.push(Attachment { instruction, kind: PRECISE_KIND, node });
    }

    fn metadata(&mut self, item: Metadata) -> MetadataId {
        self.module.metadata.push(item);
        MetadataId(self.module.metadata.len() as u32 - 1)
    }

    pub fn meta_value(&mut self, value: ValueId) -> Option<MetadataId> {
        let id = self
            .metadata_values
            .get(&value)
            .copied()
            .unwrap_or_else(|| self.metadata(Metadata::Value(value)));
        self.metadata_values.insert(value, id);
        Some(id)
    }

    pub fn meta(&mut self, ty: TypeId, bits: u64) -> Option<MetadataId> {
        let value = self.constant(ty, bits);
        self.meta_value(value)
    }

    pub fn meta_int(&mut self, value: u32) -> Option<MetadataId> {
        let value = self.int(value);
        self.meta_value(value)
    }

    pub fn meta_text(&mut self, text: &str) -> Option<MetadataId> {
        let text = self.text(text);
        Some(self.metadata(Metadata::String(text)))
    }

    pub fn node(&mut self, operands: &[Option<MetadataId>]) -> MetadataId {
        let operands = Span::push(&mut self.module.nodes, operands.iter().copied());
        self.metadata(Metadata::Node(operands))
    }

    /// A node, or null if it would hold nothing.
    pub fn list(&mut self, operands: &[Option<MetadataId>]) -> Option<MetadataId> {
        if operands.iter().all(Option::is_none) {
            return None;
        }
        Some(self.node(operands))
    }

    /// A node of 32-bit integers, or null if there are none.
    pub fn int_list(&mut self, values: &[u32]) -> Option<MetadataId> {
        let operands: smallvec::SmallVec<[_; 8]> =
            values.iter().map(|&value| self.meta_int(value)).collect();
        self.list(&operands)
    }

    /// Names a node, unless it is null.
    pub fn name_node(&mut self, name: &str, node: Option<MetadataId>) {
        if node.is_some() {
            let named = (self.text(name), Span::push(&mut self.module.nodes, [node]));
            self.module.named_metadata.push(named);
        }
    }
}
