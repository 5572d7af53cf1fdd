//! Reading metadata by position. What is absent or of another kind reads as nothing.

use crate::model::{Metadata, MetadataId, Module, ValueId};
use dxshift_interface::{Name, Result, ensure, error, limits};

/// The operands of a node.
#[derive(Clone, Copy)]
pub(crate) struct Node<'m> {
    pub module: &'m Module,
    operands: &'m [Option<MetadataId>],
}

impl<'m> Node<'m> {
    /// The named node, which is empty if the module has none.
    pub fn named(module: &'m Module, name: &str) -> Self {
        let found =
            module.named_metadata.iter().find(|(known, _)| module.text(*known) == name.as_bytes());
        Self { module, operands: found.map_or(&[], |(_, nodes)| &module.nodes[nodes.range()]) }
    }

    /// The node with this id.
    pub fn of(module: &'m Module, id: MetadataId) -> Self {
        match module[id] {
            Metadata::Node(span) | Metadata::Distinct(span) => {
                Self { module, operands: &module.nodes[span.range()] }
            }
            _ => Self { module, operands: &[] },
        }
    }

    pub fn len(self) -> usize {
        self.operands.len()
    }

    fn get(self, index: usize) -> Option<Metadata> {
        Some(self.module[(*self.operands.get(index)?)?])
    }

    pub fn node(self, index: usize) -> Self {
        match self.operands.get(index) {
            Some(&Some(id)) => Self::of(self.module, id),
            _ => Self { operands: &[], ..self },
        }
    }

    pub fn nodes(self) -> impl Iterator<Item = Self> {
        (0..self.len()).map(move |index| self.node(index))
    }

    pub fn value(self, index: usize) -> Option<ValueId> {
        if let Metadata::Value(value) = self.get(index)? { Some(value) } else { None }
    }

    pub fn bits(self, index: usize) -> Option<u64> {
        self.module.bits(self.value(index)?)
    }

    /// A number that has to be there.
    pub fn uint(self, index: usize) -> Result<u32> {
        self.bits(index)
            .map(|bits| bits as u32)
            .ok_or_else(|| error!(Invalid, "the metadata lacks a number"))
    }

    pub fn text(self, index: usize) -> &'m [u8] {
        if let Some(Metadata::String(span)) = self.get(index) {
            self.module.text(span)
        } else {
            &[]
        }
    }

    pub fn name(self, index: usize) -> Result<Name> {
        name_of(self.text(index))
    }

    /// In a list of tags and values, the position of each value with its tag.
    pub fn tags(self) -> impl Iterator<Item = (u32, usize)> {
        const MOST_TAGS: usize = 64;
        (1..self.len())
            .step_by(2)
            .take(MOST_TAGS)
            .filter_map(move |index| Some((self.bits(index - 1)?.try_into().ok()?, index)))
    }

    /// The position of the value with this tag, or one that holds nothing.
    pub fn tagged(self, tag: u32) -> usize {
        self.tags().find(|&(known, _)| known == tag).map_or(usize::MAX, |(_, index)| index)
    }

    /// The number with this tag.
    pub fn tagged_bits(self, tag: u32) -> Option<u64> {
        self.bits(self.tagged(tag))
    }
}

pub(crate) fn name_of(text: &[u8]) -> Result<Name> {
    ensure!(
        text.len() <= limits::NAME_BYTES,
        Limit,
        "a name is longer than {} bytes",
        limits::NAME_BYTES
    );
    // Other formats end a name with this byte.
    ensure!(!text.contains(&0), Invalid, "a name holds a NUL");
    Ok(dxshift_container::name_from_bytes(text))
}

#[test]
fn a_name_holds_no_nul() {
    assert!(name_of(b"SV_Target").is_ok() && name_of(b"SV_Tar\0et").is_err());
}
