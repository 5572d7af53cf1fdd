//! Value numbering: a scoped cache from an instruction to an earlier one that equals it.
//!
//! A full bucket forgets its older entry. That only loses an optimization, and it keeps each
//! look-up at constant cost whatever the input.

use crate::Value;
use crate::inst::Packed;

const FEWEST_BUCKETS: usize = 32;
/// Beyond this the table would fall out of the processor's cache.
const MOST_BUCKETS: usize = 1 << 14;

#[derive(Clone, Copy, Default, PartialEq)]
struct Entry {
    hash: u32,
    value: Value,
}

pub(super) struct Numbering {
    /// The constants that rows and indices mostly are, which are worth a table without hashing.
    pub small_integers: [Value; 256],
    /// For each resource that is no array, its handle if that was made outside all scopes.
    handles: Vec<Value>,
    /// A power of two of buckets, each with its newer entry first.
    buckets: Vec<[Entry; 2]>,
    /// Insertions left before the table grows.
    room: usize,
    /// The entries that end with an open scope.
    scoped: Vec<Entry>,
    /// For each open scope, where its entries start.
    scopes: Vec<usize>,
}

#[inline]
pub(super) fn hash(Packed(head, first, second): Packed) -> u32 {
    // Two multiplications by odd constants, the second folded, mix every bit into the low ones.
    let mixed = (head ^ second.rotate_left(20)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let product = u128::from(mixed ^ first) * 0xff51_afd7_ed55_8ccd;
    ((product >> 64) as u64 ^ product as u64 >> 32) as u32
}

impl Default for Numbering {
    fn default() -> Self {
        Self {
            small_integers: [Value::NONE; 256],
            handles: Vec::new(),
            buckets: Vec::new(),
            room: 0,
            scoped: Vec::new(),
            scopes: Vec::new(),
        }
    }
}

impl Numbering {
    pub fn reset(&mut self, size_hint: usize) {
        self.small_integers.fill(Value::NONE);
        self.handles.clear();
        self.buckets.clear();
        self.buckets.resize(
            size_hint.clamp(FEWEST_BUCKETS, MOST_BUCKETS).next_power_of_two(),
            Default::default(),
        );
        self.room = self.buckets.len();
        self.scoped.clear();
        self.scopes.clear();
    }

    #[inline]
    fn bucket(&mut self, hash: u32) -> &mut [Entry; 2] {
        let index = hash as usize & (self.buckets.len() - 1);
        &mut self.buckets[index]
    }

    #[inline]
    pub fn find(&mut self, hash: u32, is_equal: impl Fn(Value) -> bool) -> Option<Value> {
        let [newer, older] = *self.bucket(hash);
        // Which entry matches cannot be predicted, so a branch would cost more than a select.
        let entry = std::hint::select_unpredictable(newer.hash == hash, newer, older);
        (entry.hash == hash && is_equal(entry.value)).then_some(entry.value)
    }

    #[inline]
    pub fn insert(&mut self, hash: u32, value: Value, is_scoped: bool) {
        if self.room == 0 {
            self.grow();
        }
        self.room -= 1;
        let entry = Entry { hash, value };
        self.place(entry);
        if is_scoped && !self.scopes.is_empty() {
            self.scoped.push(entry);
        }
    }

    #[inline]
    fn place(&mut self, entry: Entry) {
        let bucket = self.bucket(entry.hash);
        *bucket = [entry, bucket[0]];
    }

    #[cold]
    fn grow(&mut self) {
        let size = self.buckets.len();
        if size == MOST_BUCKETS {
            self.room = usize::MAX;
            return;
        }
        self.buckets.resize(2 * size, Default::default());
        for index in 0..size {
            let entries = std::mem::take(&mut self.buckets[index]);
            for entry in entries.into_iter().rev().filter(|entry| entry.value.is_some()) {
                self.place(entry);
            }
        }
        self.room = size;
    }

    #[inline]
    pub fn find_handle(&self, resource: usize) -> Option<Value> {
        self.handles.get(resource)?.some()
    }

    pub fn note_handle(&mut self, resource: usize, handle: Value) {
        if self.scopes.is_empty() {
            self.handles.resize(self.handles.len().max(resource + 1), Value::NONE);
            self.handles[resource] = handle;
        }
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(self.scoped.len());
    }

    /// Forgets the values of the innermost scope.
    pub fn close_scope(&mut self) {
        let start = self.scopes.pop().unwrap_or(0);
        for index in (start..self.scoped.len()).rev() {
            let entry = self.scoped[index];
            let bucket = self.bucket(entry.hash);
            if bucket[0] == entry {
                *bucket = [bucket[1], Entry::default()];
            } else if bucket[1] == entry {
                bucket[1] = Entry::default();
            }
        }
        self.scoped.truncate(start);
    }

    /// Hands the values of the innermost scope to the one around it.
    pub fn dissolve_scope(&mut self) {
        self.scopes.pop();
    }
}
