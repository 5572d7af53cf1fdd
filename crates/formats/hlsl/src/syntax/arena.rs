//! Where the nodes of the syntax tree lie.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

/// One node of the type `T`.
pub(crate) struct Id<T>(u32, PhantomData<fn() -> T>);

/// Neighbouring nodes of the type `T`.
pub(crate) struct List<T> {
    start: u32,
    end: u32,
    of: PhantomData<fn() -> T>,
}

// Deriving these would ask the same of `T`.
impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{}", self.0)
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> List<T> {
    pub const EMPTY: Self = Self { start: 0, end: 0, of: PhantomData };

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// All nodes of one type.
pub(crate) struct Pool<T> {
    nodes: Vec<T>,
    /// The items of the lists that are being read. An inner list's lie above those of an outer one.
    pending: Vec<T>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { nodes: Vec::new(), pending: Vec::new() }
    }
}

impl<T: Copy> Pool<T> {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.pending.clear();
    }

    /// All nodes, in the order in which they were finished.
    pub fn all(&self) -> &[T] {
        &self.nodes
    }

    #[inline]
    pub fn add(&mut self, node: T) -> Id<T> {
        self.nodes.push(node);
        Id(self.nodes.len() as u32 - 1, PhantomData)
    }

    #[inline]
    pub fn node(&self, id: Id<T>) -> &T {
        &self.nodes[id.0 as usize]
    }

    #[inline]
    pub fn items(&self, list: List<T>) -> &[T] {
        &self.nodes[list.range()]
    }

    /// Starts a list, and gives what [`end_list`](Self::end_list) needs.
    #[inline]
    pub fn begin_list(&self) -> usize {
        self.pending.len()
    }

    /// Appends to the innermost list.
    #[inline]
    pub fn push(&mut self, item: T) {
        self.pending.push(item);
    }

    #[inline]
    pub fn end_list(&mut self, mark: usize) -> List<T> {
        let start = self.nodes.len() as u32;
        self.nodes.extend_from_slice(&self.pending[mark..]);
        self.pending.truncate(mark);
        List { start, end: self.nodes.len() as u32, of: PhantomData }
    }
}
