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
struct Area(Vec<u8>);

impl Area {
    fn bytes(&mut self, bytes: &[u8]) -> u32 {
        self.0.extend_from_slice(bytes);
        (self.0.len() - bytes.len()) as u32
    }

    fn words(&mut self, words: &[u32]) -> u32 {
        let start = self.0.len() as u32;
        self.0.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        start
    }

    fn sized(&mut self, bytes: &[u8]) -> u32 {
        let start = self.words(&[bytes.len() as u32]);
        self.bytes(bytes);
        start
    }
}
