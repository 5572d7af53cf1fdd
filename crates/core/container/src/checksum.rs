//! The container checksum: MD5's compression function with a padding of its own.
//!
//! It is specified in Microsoft's hlsl-specs, INF-0004 "Validator Hashing".

use crate::md5;
use dxshift_interface::{Result, coded_enum, error};
use std::ops::Range;

/// Where the header holds the checksum.
const STORED: Range<usize> = 4..20;

coded_enum! {
    /// Whether a container's checksum matches its content.
    #[derive(PartialOrd, Ord)]
    pub enum Checksum {
        Correct = 0, "correct";
        /// All zeros, or one of the values that tell Direct3D 12 to skip the check.
        Unsigned = 1, "unsigned";
        Wrong = 2, "wrong";
    }
}

impl Checksum {
    /// Refuses a wrong checksum.
    pub fn accept(self) -> Result<()> {
        match self {
            Self::Wrong => {
                Err(error!(Checksum, "the file was damaged or edited after it was compiled")
                    .at(STORED.start))
            }
            _ => Ok(()),
        }
    }
}

pub(crate) fn check(container: &[u8]) -> Checksum {
    let stored = &container[STORED];
    if (0..=2).any(|byte| stored == [byte; 16]) {
        Checksum::Unsigned
    } else if stored == digest(&container[STORED.end..]) {
        Checksum::Correct
    } else {
        Checksum::Wrong
    }
}

/// Stores the checksum of all that follows it. Anything shorter than the checksum stays as it is.
pub fn sign(container: &mut [u8]) {
    if let Some(content) = container.get(STORED.end..) {
        let digest = digest(content);
        container[STORED].copy_from_slice(&digest);
    }
}

fn digest(content: &[u8]) -> [u8; 16] {
    let (blocks, rest) = content.as_chunks();
    // The last block opens with the length in bits and closes with the length times two, plus one.
    let mut tail = [[0; 64]; 2];
    // The rest shares that block only if it leaves room for both words and the end mark.
    let (start, last) = if rest.len() < 56 { (4, 0) } else { (0, 1) };
    tail[0][start..start + rest.len()].copy_from_slice(rest);
    tail[0][start + rest.len()] = 0x80;
    let length = content.len() as u32;
    tail[last][..4].copy_from_slice(&(length << 3).to_le_bytes());
    tail[last][60..].copy_from_slice(&(length << 1 | 1).to_le_bytes());
    md5::digest(blocks, &tail[..=last])
}
