//! Pipeline state that a translated shader needs and its source did not hold.

use crate::{ComponentType, Register};
use serde::{Deserialize, Serialize};

crate::coded_enum! {
    /// A piece of pipeline state. Its code is its default specialization constant; each lane takes one.
    #[non_exhaustive]
    pub enum Parameter {
        /// Samples for each pixel of the render targets.
        SampleCount = 0, "sample-count";
    }
}

impl Parameter {
    /// The type of each lane.
    pub fn component(self) -> ComponentType {
        match self {
            Self::SampleCount => ComponentType::Uint32,
        }
    }

    /// The bits of each lane while the application leaves the specialization constant unset.
    pub fn default_bits(self) -> &'static [u32] {
        match self {
            Self::SampleCount => &[1],
        }
    }
}

/// Where the value of a [`Parameter`] comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum ParameterSource {
    /// These numbers, one for each lane.
    Literal(Vec<f64>),
    /// Specialization constants from this id on, one for each lane.
    Specialization(u32),
    /// A constant buffer, which is bound like one that the shader declares.
    Buffer {
        /// The buffer's `b` register.
        register: Register,
        /// The byte offset of the first lane.
        offset: u32,
    },
}
