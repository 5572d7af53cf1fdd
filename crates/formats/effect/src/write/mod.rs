//! An effect to bytes, laid out as FXC lays it out.

mod early;
mod later;

use crate::{Effect, Version};
use dxshift_container::Tag;

impl Effect {
    /// The effect's file. That of `fx_4_0` and `fx_4_1` is a container.
    pub fn to_bytes(&self) -> Vec<u8> {
        match self.version {
            Version::V2_0 => early::write(self),
            Version::V5_0 => later::write(self),
            Version::V4_0 | Version::V4_1 => {
                dxshift_container::assemble(&[(Tag(*b"FX10"), &later::write(self))])
            }
        }
    }
}

/// Bytes that are appended to; each method gives where it started.
#[derive(Default)]
struct Area {
    bytes: Vec<u8>,
}

impl Area {
    /// An effect's data starts with a word of zeros, so that the offset 0 names nothing.
    fn with_empty_item() -> Self {
        Self { bytes: vec![0; 4] }
    }

    /// Fills the last word with zeros.
    fn pad(&mut self) {
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    fn bytes(&mut self, bytes: &[u8]) -> u32 {
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(bytes);
        start
    }

    fn words(&mut self, words: &[u32]) -> u32 {
        let start = self.bytes.len() as u32;
        self.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        start
    }

    fn sized(&mut self, bytes: &[u8]) -> u32 {
        let start = self.words(&[bytes.len() as u32]);
        self.bytes(bytes);
        start
    }
}
