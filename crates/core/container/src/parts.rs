//! Editing a container.

use crate::{Container, Tag};
use dxshift_interface::{Result, coded_enum};
use std::borrow::Cow;

coded_enum! {
    /// Parts that a shader runs without.
    #[derive(PartialOrd, Ord)]
    pub enum PartGroup {
        Reflection = 0, "reflection";
        Debug = 1, "debug";
        Private = 2, "private";
        RootSignature = 3, "root-signature";
    }
}

impl PartGroup {
    /// The names of its parts.
    pub fn tags(self) -> &'static [&'static [u8; 4]] {
        match self {
            Self::Reflection => &[b"RDEF", b"STAT"],
            Self::Debug => &[b"SDBG", b"SPDB", b"ILDB", b"ILDN", b"SRCI", b"PDBI"],
            Self::Private => &[b"PRIV"],
            Self::RootSignature => &[b"RTS0"],
        }
    }
}

/// The parts of a container, in order, to change them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parts<'a>(Vec<(Tag, Cow<'a, [u8]>)>);

impl<'a> Parts<'a> {
    /// The parts of a container. Its checksum may be wrong.
    pub fn of(container: &'a [u8]) -> Result<Self> {
        let container = Container::parse(container)?;
        // Parts may overlap, and then a copy would be larger without bound.
        let total: usize = container.parts().map(|part| part.data.len()).sum();
        dxshift_interface::ensure!(
            total <= container.bytes().len(),
            Invalid,
            "the container's parts overlap"
        );
        Ok(Self(container.parts().map(|part| (part.tag, part.data.into())).collect()))
    }

    /// Each part's name and content.
    pub fn iter(&self) -> impl Iterator<Item = (Tag, &[u8])> {
        self.0.iter().map(|(tag, data)| (*tag, &**data))
    }

    /// The content of the first part with this name.
    pub fn get(&self, tag: &[u8; 4]) -> Option<&[u8]> {
        self.iter().find(|(own, _)| own.0 == *tag).map(|(_, data)| data)
    }

    /// Replaces the first part with this name, or adds it at the end.
    pub fn set(&mut self, tag: Tag, data: impl Into<Cow<'a, [u8]>>) {
        self.put(&[&tag.0], tag, data);
    }

    /// Replaces the first part that has one of the names in `replaced`, or adds it at the end.
    pub fn put(&mut self, replaced: &[&[u8; 4]], tag: Tag, data: impl Into<Cow<'a, [u8]>>) {
        match self.0.iter_mut().find(|(own, _)| replaced.contains(&&own.0)) {
            Some(part) => *part = (tag, data.into()),
            None => self.0.push((tag, data.into())),
        }
    }

    /// Removes every part that has one of these names, and tells whether there was one.
    pub fn remove(&mut self, tags: &[&[u8; 4]]) -> bool {
        self.0.extract_if(.., |(own, _)| tags.contains(&&own.0)).count() > 0
    }

    /// The signed container.
    pub fn to_bytes(&self) -> Vec<u8> {
        crate::assemble(&self.iter().collect::<Vec<_>>())
    }
}
