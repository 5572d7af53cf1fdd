//! Registers for system values whose source gave them none.

use crate::{SystemValue, Varying};

/// A register of `signature` that is free for `element`, of the first `registers`.
///
/// Stages are translated apart and must agree. So each system value has a register of its own
/// choice, counted from the last, and takes the nearest free one only if that is taken. An element
/// whose register lies past the last wraps around.
pub fn spare_register(signature: &[Varying], element: &Varying, registers: u32) -> Option<u32> {
    let wanted = match (element.register, element.system_value) {
        (Some(register), _) => register % registers,
        (None, Some(SystemValue::Target)) => element.index,
        (None, Some(SystemValue::Position)) => registers - 1,
        (None, Some(SystemValue::IsFrontFace)) => registers - 3,
        (None, _) => registers - 4,
    };
    let is_free = |register: &u32| {
        !signature
            .iter()
            .any(|other| other.register == Some(*register) && other.stream == element.stream)
    };
    (0..=wanted).rev().chain(wanted..registers).find(is_free)
}
