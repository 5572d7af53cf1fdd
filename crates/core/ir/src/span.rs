//! Stretches of a pool, which hold many short lists in one allocation.

use std::ops::Range;

/// A run of entries in a pool or table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first entry.
    pub start: u32,
    /// The entry after the last.
    pub end: u32,
}

impl Span {
    /// Appends `items` to a pool.
    #[inline]
    pub fn push<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len() as u32;
        pool.extend(items);
        Self { start, end: pool.len() as u32 }
    }

    /// The positions of the entries.
    #[inline]
    pub const fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The number of entries.
    #[inline]
    pub const fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    /// Whether it has no entries.
    pub const fn is_empty(self) -> bool {
        self.start == self.end
    }
}
