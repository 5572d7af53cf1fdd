//! What a module asks of a device.

use serde::{Deserialize, Serialize};
use spirv::{Capability, Op};

/// The capabilities and extensions that a SPIR-V module declares.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requirements {
    /// The capabilities, as the SPIR-V specification names them.
    pub capabilities: Vec<String>,
    /// The SPIR-V extensions.
    pub extensions: Vec<String>,
}

impl Requirements {
    /// Reads them from the start of a module that this crate wrote.
    pub fn of(module: &[u8]) -> Self {
        let mut found = Self::default();
        let mut words = module.as_chunks::<4>().0.get(5..).unwrap_or_default();
        while let Some(first) = words.first().map(|first| u32::from_ne_bytes(*first))
            && let Some(([_, operands @ ..], rest)) = words.split_at_checked(first as usize >> 16)
        {
            match (Op::from_u32(first & 0xffff), operands) {
                (Some(Op::Capability), [capability]) => {
                    found
                        .capabilities
                        .extend(Capability::from_u32(u32::from_ne_bytes(*capability)).map(|it| format!("{it:?}")));
                }
                (Some(Op::Extension), name) => {
                    found.extensions.push(String::from_utf8_lossy(name.as_flattened()).trim_end_matches('\0').into());
                }
                _ => break,
            }
            words = rest;
        }
        found
    }
}
