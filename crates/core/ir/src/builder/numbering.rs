//! Value numbering: a scoped cache from an instruction to an earlier one that equals it.
//!
//! An entry whose bucket is full goes to one of the next few. If those are full too, an older entry
//! is forgotten. That only loses an optimization, and it keeps each look-up at constant cost whatever
//! the input.

use crate::Value;
use crate::inst::Packed;

const FEWEST_BUCKETS: usize = 32;
/// Beyond this the table would fall out of the processor's cache.
const MOST_BUCKETS: usize = 1 << 14;
/// The buckets in which an entry may lie.
const PROBES: u32 = 6;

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
        for step in 0..PROBES {
            let [newer, older] = *self.bucket(hash.wrapping_add(step));
            // Which entry matches cannot be predicted, so a branch would cost more than a select.
            let entry = std::hint::select_unpredictable(newer.hash == hash, newer, older);
            if entry.hash == hash && is_equal(entry.value) {
                return Some(entry.value);
            } else if !older.value.is_some() {
                break;
            }
        }
        None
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
        let has_room = |&step: &u32| !self.bucket(entry.hash.wrapping_add(step))[1].value.is_some();
        let step = (0..PROBES).find(has_room).unwrap_or(0);
        let bucket = self.bucket(entry.hash.wrapping_add(step));
        *bucket = [entry, bucket[0]];
    }

    #[cold]
    fn grow(&mut self) {
        let size = self.buckets.len();
        if size == MOST_BUCKETS {
            self.room = usize::MAX;
            return;
        }
        let old = std::mem::replace(&mut self.buckets, vec![Default::default(); 2 * size]);
        for entries in old {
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
            self.remove(self.scoped[index]);
        }
        self.scoped.truncate(start);
    }

    /// A gap may hide an entry behind it. That is rare, since all but constants leave in the reverse
    /// of their order.
    #[inline]
    fn remove(&mut self, entry: Entry) {
        for step in 0..PROBES {
            let bucket = self.bucket(entry.hash.wrapping_add(step));
            if bucket[0] == entry {
                *bucket = [bucket[1], Entry::default()];
                return;
            } else if bucket[1] == entry {
                bucket[1] = Entry::default();
                return;
            }
        }
    }

    /// Hands the values of the innermost scope to the one around it.
    pub fn dissolve_scope(&mut self) {
        self.scopes.pop();
    }
}
