//! Which lanes of a signature are taken.

use crate::limits::{REGISTERS, STREAMS};

/// The lanes that the elements of one signature have taken so far.
#[derive(Clone, Debug, Default)]
pub struct Occupancy([[u8; REGISTERS]; STREAMS]);

impl Occupancy {
    /// Takes the lanes in `mask`, and tells whether all of them were free. A stream or a register
    /// that does not exist overlaps nothing: it has an error of its own.
    pub fn claim(&mut self, stream: u8, register: u32, mask: u8) -> bool {
        let registers = self.0.get_mut(usize::from(stream));
        let Some(taken) = registers.and_then(|it| it.get_mut(register as usize)) else {
            return true;
        };
        let was_free = *taken & mask == 0;
        *taken |= mask;
        was_free
    }
}
