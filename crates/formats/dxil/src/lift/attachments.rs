//! The metadata on instructions: `precise`, and the hints for branches and loops.

use super::Lift;
use crate::metadata::Node;
use crate::model::Module;
use crate::numbers::attachment;
use dxshift_ir::{Flags, Hint};

/// These limits keep the cost of an instruction bounded, however much is attached to it.
const MOST_ATTACHMENTS: usize = 8;
const MOST_HINTS: usize = 8;

/// The numbers that a module gives the kinds of attachment.
#[derive(Clone, Copy)]
pub(super) struct Kinds {
    precise: Option<u32>,
    branch_hints: Option<u32>,
    loop_hints: Option<u32>,
}

impl Kinds {
    pub fn of(module: &Module) -> Self {
        let find = |name: &str| {
            let mut kinds = module.metadata_kinds.iter();
            kinds.rfind(|(_, known)| module.text(*known) == name.as_bytes()).map(|&(kind, _)| kind)
        };
        Self {
            precise: find(attachment::PRECISE),
            branch_hints: find(attachment::BRANCH_HINTS),
            loop_hints: find(attachment::LOOP_HINTS),
        }
    }
}

impl<'a> Lift<'a> {
    /// The node of this kind on the instruction at `index`.
    fn attached(&self, index: u32, kind: Option<u32>) -> Option<Node<'a>> {
        let kind = kind?;
        let attachments = &self.module.attachments;
        let first = attachments.partition_point(|it| it.instruction < index);
        let following = attachments[first..].iter().take(MOST_ATTACHMENTS);
        let found =
            following.take_while(|it| it.instruction == index).find(|it| it.kind == kind)?;
        Some(Node::of(self.module, found.node))
    }

    fn attached_to_terminator(&self, block: u32, kind: Option<u32>) -> Option<Node<'a>> {
        let instructions = self.module.blocks[(self.function.blocks.start + block) as usize];
        self.attached(instructions.end - 1, kind)
    }

    /// [`Flags::PRECISE`] if the instruction at `index` is marked so.
    pub(super) fn precision(&self, index: u32) -> Flags {
        let is_precise =
            self.entry.is_precise || self.attached(index, self.kinds.precise).is_some();
        if is_precise { Flags::PRECISE } else { Flags::empty() }
    }

    /// The hint of the branch or switch that ends a block.
    pub(super) fn branch_hint(&self, block: u32) -> Hint {
        let Some(hints) = self.attached_to_terminator(block, self.kinds.branch_hints) else {
            return Hint::None;
        };
        // The numbers follow the node itself and its name.
        let hint_at = |index| match hints.bits(index)? as u32 {
            attachment::BRANCH => Some(Hint::Keep),
            attachment::FLATTEN => Some(Hint::Straighten),
            _ => None,
        };
        (2..hints.len()).take(MOST_HINTS).find_map(hint_at).unwrap_or_default()
    }

    /// The hint of the loop with this header.
    pub(super) fn loop_hint(&self, header: u32) -> Hint {
        let sources = self.graph.predecessors(header).iter();
        let hints = sources
            .filter(|&&source| self.graph.dominates(header, source))
            .find_map(|&latch| self.attached_to_terminator(latch, self.kinds.loop_hints));
        let Some(hints) = hints else { return Hint::None };
        let hint_of = |node: Node| match node.text(0) {
            name if name == attachment::DO_NOT_UNROLL.as_bytes() => Some(Hint::Keep),
            name if name == attachment::UNROLL.as_bytes() => Some(Hint::Straighten),
            _ => None,
        };
        hints.nodes().take(MOST_HINTS).find_map(hint_of).unwrap_or_default()
    }
}
