//! Metadata. Most of these give an `Option`, because any operand of a node may be null.

use super::Assembly;
use crate::model::{Attachment, Metadata, MetadataId, Span, TypeId, ValueId};
use crate::numbers::attachment;
use dxshift_ir::Hint;

/// The kinds of attachment that are numbered here come after LLVM's own.
const FIRST_KIND: u32 = 14;

impl Assembly {
    /// Puts a node on the last instruction.
    fn attach(&mut self, kind_name: &str, node: MetadataId) {
        let module = &self.module;
        let mut kinds = module.metadata_kinds.iter();
        let known = kinds.find(|(_, name)| module.text(*name) == kind_name.as_bytes());
        let kind = known.map(|&(kind, _)| kind).unwrap_or_else(|| {
            let kind = FIRST_KIND + self.module.metadata_kinds.len() as u32;
            let name = self.text(kind_name);
            self.module.metadata_kinds.push((kind, name));
            kind
        });
        let instruction = self.module.instructions.len() as u32 - 1;
        self.module.attachments.push(Attachment { instruction, kind, node });
    }

    /// Marks the last instruction, which is a call, as precise.
    pub fn mark_precise(&mut self) {
        let node = self.precise.unwrap_or_else(|| {
            let one = self.meta_int(1);
            self.node(&[one])
        });
        self.precise = Some(node);
        self.attach(attachment::PRECISE, node);
    }

    /// Gives the last instruction, which is a branch or a switch, a hint.
    pub fn hint_branch(&mut self, hint: Hint) {
        let code = match hint {
            Hint::None => return,
            Hint::Keep => attachment::BRANCH,
            Hint::Straighten => attachment::FLATTEN,
        };
        let operands = [self.meta_text(attachment::BRANCH_HINTS), self.meta_int(code)];
        let node = self.node_with_identity(&operands);
        self.attach(attachment::BRANCH_HINTS, node);
    }

    /// Gives a hint to the loop whose back edge is the last instruction.
    pub fn hint_loop(&mut self, hint: Hint) {
        let name = self.meta_text(match hint {
            Hint::None => return,
            Hint::Keep => attachment::DO_NOT_UNROLL,
            Hint::Straighten => attachment::UNROLL,
        });
        let wish = self.node(&[name]);
        let node = self.node_with_identity(&[Some(wish)]);
        self.attach(attachment::LOOP_HINTS, node);
    }

    /// A node whose first operand is itself, so that it equals no other.
    fn node_with_identity(&mut self, operands: &[Option<MetadataId>]) -> MetadataId {
        let itself = Some(MetadataId(self.module.metadata.len() as u32));
        let operands = std::iter::once(itself).chain(operands.iter().copied());
        let operands = Span::push(&mut self.module.nodes, operands);
        self.metadata(Metadata::Distinct(operands))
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
