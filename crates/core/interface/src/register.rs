//! Direct3D's names for the places where resources are bound.

use crate::{Error, Result, error};
use std::{fmt, str::FromStr};

crate::coded_enum! {
    /// A kind of register, named by its letter in HLSL.
    #[derive(Default, PartialOrd, Ord)]
    pub enum RegisterClass {
        /// Constant buffers.
        #[default]
        ConstantBuffer = 0, "b";
        /// Read-only textures and buffers.
        ShaderResource = 1, "t";
        /// Samplers.
        Sampler = 2, "s";
        /// Writable textures and buffers.
        UnorderedAccess = 3, "u";
        /// The hidden counter of the `u` register with the same number.
        Counter = 4, "counter";
    }
}

/// A register in a space, written `t3` or `t3,space1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register {
    /// The kind of register.
    pub class: RegisterClass,
    /// The register space; always 0 before Shader Model 5.1.
    pub space: u32,
    /// The register's number.
    pub index: u32,
}

impl Register {
    /// The space of the registers that stand for descriptor heaps. Direct3D reserves it.
    pub const HEAP_SPACE: u32 = u32::MAX;

    /// A register of space 0.
    pub const fn new(class: RegisterClass, index: u32) -> Self {
        Self { class, space: 0, index }
    }

    /// Whether Shader Model 5.0 has this register, and the others of an array of `count`.
    pub fn fits_model_5_0(self, count: Option<u32>) -> bool {
        let slots = match self.class {
            RegisterClass::ConstantBuffer => 14,
            RegisterClass::ShaderResource => 128,
            RegisterClass::Sampler => 16,
            RegisterClass::UnorderedAccess | RegisterClass::Counter => 64,
        };
        self.space == 0 && count.is_some_and(|count| self.index.saturating_add(count) <= slots)
    }

    /// The register of this one's hidden counter.
    #[must_use]
    pub fn counter(self) -> Self {
        Self { class: RegisterClass::Counter, ..self }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.class, self.index)?;
        if self.space == 0 { Ok(()) } else { write!(formatter, ",space{}", self.space) }
    }
}

impl FromStr for Register {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (register, space) = text.split_once(',').unwrap_or((text, "space0"));
            let (class, index) = register.split_at(register.find(|c: char| c.is_ascii_digit())?);
            Some(Self {
                class: RegisterClass::from_name(class.trim())?,
                space: space.trim().strip_prefix("space")?.parse().ok()?,
                index: index.trim().parse().ok()?,
            })
        };
        parse().ok_or_else(|| {
            error!(Options, "{text:?} is not a register such as t3, counter0 or b0,space1")
        })
    }
}

crate::serde_as_text!(Register);
