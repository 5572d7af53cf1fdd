//! A set of registers that hands out free ranges.

use std::collections::BTreeMap;

/// The registers of one class and space that are taken: the end of each range, by its start.
#[derive(Default)]
pub(super) struct Taken {
    ranges: BTreeMap<u32, u32>,
    /// No register below this one is free.
    floor: u32,
}

impl Taken {
    /// Gives false if one of the registers was taken already.
    pub fn take(&mut self, first: u32, count: u32) -> bool {
        let mut start = first;
        let mut end = first.saturating_add(count);
        let mut is_free = true;
        while let Some((&other, &other_end)) =
            self.ranges.range(..end).next_back().filter(|range| *range.1 > start)
        {
            self.ranges.remove(&other);
            start = start.min(other);
            end = end.max(other_end);
            is_free = false;
        }
        self.ranges.insert(start, end);
        is_free
    }

    pub fn take_any(&mut self, count: u32) -> u32 {
        while let Some(&end) = self.ranges.get(&self.floor).filter(|&&end| end > self.floor) {
            self.floor = end;
        }
        let mut first = self.floor;
        for (&start, &end) in self.ranges.range(self.floor..) {
            if start - first >= count {
                break;
            }
            first = end;
        }
        self.take(first, count);
        first
    }
}
