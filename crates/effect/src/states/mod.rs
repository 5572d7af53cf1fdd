//! The states that passes and state objects set. A state's number is its place in its version's table.

mod early;
mod later;

use crate::{Object, Scalar, Version};

/// What a state is set to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Takes {
    Bool,
    Int,
    /// An integer that listings show in hexadecimal digits.
    Mask,
    Byte,
    Float,
    Vector,
    Matrix,
    /// Any number of a shader's constant registers.
    Registers(Scalar),
    Object(Object),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct State {
    pub name: &'static str,
    pub takes: Takes,
    /// The number of its indices; 0 if it has none.
    pub indices: u32,
    /// The names of its values as a C enum would list them: each without a number counts on from the last.
    values: &'static str,
    /// The state object that holds it, if not a pass.
    #[expect(dead_code)]
    pub block: Option<Object>,
}

const fn state(name: &'static str, takes: Takes, indices: u32, values: &'static str) -> State {
    let values = if matches!(takes, Takes::Bool) { "FALSE TRUE" } else { values };
    State { name, takes, indices, values, block: None }
}

impl State {
    pub fn all(version: Version) -> &'static [Self] {
        if version == Version::V2_0 { &early::STATES } else { &later::STATES }
    }

    const fn of(self, block: Object) -> Self {
        Self { block: Some(block), ..self }
    }

    pub fn values(&self) -> impl Iterator<Item = (&'static str, u32)> {
        self.values.split_whitespace().scan(0, |next, item| {
            let (name, digits) = item.split_once("=0x").unwrap_or((item, ""));
            let value = u32::from_str_radix(digits, 16).unwrap_or(*next);
            *next = value.wrapping_add(1);
            Some((name, value))
        })
    }
}
