//! A short list of lanes.

use crate::{Inst, Lane, Op, Scalar};
use std::ops::Deref;

/// Up to four lanes, without gaps.
///
/// The last lane fills the unused places. So code can treat all four alike, which is much faster
/// than a loop whose length the processor has to guess.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lanes {
    pub(crate) all: [Lane; 4],
    pub(crate) count: usize,
}

/// For each mask, its lanes in order and then their number. The last lane fills the unused places.
const POSITIONS: [([u8; 4], u8); 16] = {
    let mut table = [([0; 4], 0); 16];
    let mut mask = 0;
    while mask < table.len() {
        let (positions, count) = &mut table[mask];
        let mut lane = 0;
        while lane < 4 {
            if mask >> lane & 1 != 0 {
                // It fills the rest, until a later lane comes.
                let mut place = *count as usize;
                while place < 4 {
                    positions[place] = lane as u8;
                    place += 1;
                }
                *count += 1;
            }
            lane += 1;
        }
        mask += 1;
    }
    table
};

impl Lanes {
    /// The first `count` lanes that `lane_at` gives. It may be asked for the last one repeatedly.
    #[inline(always)]
    pub fn from_fn(count: usize, lane_at: impl Fn(usize) -> Lane) -> Self {
        let last = count.max(1) - 1;
        Self { all: [lane_at(0), lane_at(last.min(1)), lane_at(last.min(2)), lane_at(last)], count }
    }

    /// One lane for each position in `mask`. `lane_at` may be asked for a position repeatedly.
    #[inline(always)]
    pub fn from_mask(mask: u8, mut lane_at: impl FnMut(usize) -> Lane) -> Self {
        let ([a, b, c, d], count) = POSITIONS[usize::from(mask & 15)];
        let mut at = |position: u8| lane_at(usize::from(position & 3));
        Self { all: [at(a), at(b), at(c), at(d)], count: count.into() }
    }

    /// Calls `put` with each position in `mask`, which is not empty, and its lane; perhaps
    /// repeatedly. If there are more positions than lanes, the last lane goes to the rest.
    #[inline(always)]
    pub fn spread(self, mask: u8, mut put: impl FnMut(usize, Lane)) {
        let (positions, count) = POSITIONS[usize::from(mask & 15)];
        put(usize::from(positions[0] & 3), self.all[0]);
        if count > 1 {
            // Backwards, so that a repeated position ends up with its own lane.
            put(usize::from(positions[3] & 3), self.all[3]);
            put(usize::from(positions[2] & 3), self.all[2]);
            put(usize::from(positions[1] & 3), self.all[1]);
        }
    }

    /// All four places.
    #[inline(always)]
    pub fn row(self) -> [Lane; 4] {
        self.all
    }

    #[inline(always)]
    pub(crate) fn have_one_source(&self) -> bool {
        let [a, b, c, d] = self.all.map(Lane::value);
        (a == b) & (a == c) & (a == d)
    }

    /// The `Compose` or `Cast` of these lanes.
    #[inline(always)]
    pub(crate) fn gather(&self, op: Op, scalar: Scalar) -> Inst {
        let [a, b, c, d] = self.all;
        let indices = (a.index() | b.index() << 2 | c.index() << 4 | d.index() << 6)
            & ((1 << (2 * self.count)) - 1);
        let args = [a.value(), b.value(), c.value(), d.value()];
        Inst::from_array(op, scalar.times(self.count), args, self.count).with_imm(indices as u32)
    }
}

impl From<&[Lane]> for Lanes {
    /// Takes one to four lanes.
    #[inline(always)]
    fn from(lanes: &[Lane]) -> Self {
        Self::from_fn(lanes.len(), |index| lanes[index])
    }
}

impl Deref for Lanes {
    type Target = [Lane];

    #[inline]
    fn deref(&self) -> &[Lane] {
        &self.all[..self.count]
    }
}
