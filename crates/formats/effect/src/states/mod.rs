//! The states that passes and state objects set. A state's number is its place in its version's
//! table.

mod early;
mod later;

use crate::{Assignment, Object, Scalar, Version};

/// What a state is set to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// A truth.
    Bool,
    /// An integer.
    Int,
    /// An integer of eight bits.
    Byte,
    /// A float.
    Float,
    /// A colour, position or direction.
    Vector,
    /// A transform.
    Matrix,
    /// Any number of a shader's constant registers.
    Registers(Scalar),
    /// An object, or `NULL`.
    Object(Object),
}

/// One row of a table.
#[derive(Clone, Copy, Debug)]
pub struct State {
    /// Its name, which sources may write in any letter case.
    pub name: &'static str,
    /// What it is set to.
    pub takes: Takes,
    /// The number of its indices; 0 if it has none.
    pub indices: u32,
    /// The names of its values as a C enum would list them: each without a number counts on from
    /// the last.
    values: &'static str,
    /// The state object that holds it, if not a pass.
    pub block: Option<Object>,
}

const fn state(name: &'static str, takes: Takes, indices: u32, values: &'static str) -> State {
    let values = if matches!(takes, Takes::Bool) { "FALSE TRUE" } else { values };
    State { name, takes, indices, values, block: None }
}

impl State {
    /// The states of a version.
    pub fn all(version: Version) -> &'static [Self] {
        if version == Version::V2_0 { &early::STATES } else { &later::STATES }
    }

    /// The row of the state that an assignment sets, unless its number is unknown.
    pub(crate) fn of_assignment(
        version: Version,
        assignment: &Assignment,
    ) -> Option<&'static Self> {
        Self::all(version).get(assignment.state as usize)
    }

    /// The kind of shader that an assignment sets, if it sets one.
    pub(crate) fn shader_set_by(version: Version, assignment: &Assignment) -> Option<Object> {
        match Self::of_assignment(version, assignment)?.takes {
            Takes::Object(object) if object.is_shader() => Some(object),
            _ => None,
        }
    }

    /// The number and the row of the state with this name.
    pub fn named(version: Version, name: &str) -> Option<(u32, &'static Self)> {
        (0..).zip(Self::all(version)).find(|(_, state)| state.name.eq_ignore_ascii_case(name))
    }

    /// The value with this name.
    pub fn value(&self, name: &str) -> Option<u32> {
        self.values().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    const fn of(self, block: Object) -> Self {
        Self { block: Some(block), ..self }
    }

    /// The values that have names.
    pub fn values(&self) -> impl Iterator<Item = (&'static str, u32)> {
        self.values.split_whitespace().scan(0, |next, item| {
            let (name, digits) = item.split_once("=0x").unwrap_or((item, ""));
            let value = u32::from_str_radix(digits, 16).unwrap_or(*next);
            *next = value.wrapping_add(1);
            Some((name, value))
        })
    }
}
