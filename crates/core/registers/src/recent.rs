//! Finds lanes that a wider instruction has computed already.
//!
//! The IR merges equal instructions, but `a.xyz * 5` is not equal to `a * 5`.

use crate::{Code, Home, Kind, Opcode, Source, Term, Traits, Vector};
use dxshift_interface::lanes_of;

const ENTRIES: usize = 128;

/// An instruction, and the arm to the end of which its result is visible.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    pub place: u32,
    pub depth: u32,
    /// No arm has the number 0.
    pub arm: u32,
}

/// The last instruction of several lanes for each hash of an opcode and its registers.
pub(crate) struct Recent([Entry; ENTRIES]);

impl Default for Recent {
    fn default() -> Self {
        Self([Entry::default(); ENTRIES])
    }
}

impl Recent {
    #[inline]
    pub fn entry<O: Opcode>(&mut self, opcode: O, sources: &[Source]) -> &mut Entry {
        let hash = sources.iter().fold(opcode.index() as u32, |hash, source| {
            let number = match source.home {
                Home::Literal => source.lanes[0].swap_bytes(),
                Home::Temp(temp) => temp,
                Home::Fixed(id) => !id,
            };
            (hash ^ number).wrapping_mul(0x9e37_79b9).rotate_left(7)
        });
        &mut self.0[hash as usize % ENTRIES]
    }
}

impl<O: Opcode> Code<O> {
    /// The lanes of the instruction at `place` that hold the first `count` results of `opcode` on
    /// these sources, if it has them all.
    pub(crate) fn computed_at(
        &self,
        place: usize,
        opcode: O,
        traits: Traits,
        sources: &[Source],
        count: usize,
    ) -> Option<Vector> {
        let known = self.instructions.get(place)?;
        let home = known.destination.home;
        let is_alike =
            known.opcode == opcode && known.traits == traits && known.kind == Kind::Lanewise;
        if !is_alike || self.precision(home).is_some() {
            return None;
        }
        let mut terms = [Term::default(); 4];
        for (wanted, term) in terms[..count].iter_mut().enumerate() {
            let is_same = |&lane: &usize| {
                let mut pairs = self.sources(known).iter().zip(sources);
                pairs.all(|(theirs, ours)| theirs.term(lane) == ours.term(wanted))
            };
            *term = Term::new(home, lanes_of(known.destination.mask).find(is_same)? as u32);
        }
        Some(terms[..count].into())
    }
}
