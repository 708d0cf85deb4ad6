//! The entries of a wheel that are in no bucket.
//!
//! The entries stay where they were put. Only their small keys move in the heap.

use std::collections::BinaryHeap;

use super::{Earliest, Timed};

#[derive(Clone, Copy)]
struct Key {
    time: u64,
    index: usize,
}

impl Timed for Key {
    #[inline]
    fn time(&self) -> u64 {
        self.time
    }

    fn take(&mut self) -> Self {
        *self
    }
}

pub(super) struct Side<E> {
    keys: BinaryHeap<Earliest<Key>>,
    entries: Vec<E>,
    /// The places in `entries` whose entries have left.
    vacant: Vec<usize>,
    /// The time of the first key, or `u64::MAX`.
    earliest: u64,
}

impl<E: Timed> Side<E> {
    pub fn new() -> Self {
        Self { keys: BinaryHeap::new(), entries: Vec::new(), vacant: Vec::new(), earliest: u64::MAX }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// The earliest time, or `u64::MAX` if there is no entry.
    #[inline]
    pub fn earliest(&self) -> u64 {
        self.earliest
    }

    #[inline(always)]
    pub fn push(&mut self, entry: E) {
        let time = entry.time();
        let index = self.vacant.pop().unwrap_or(self.entries.len());
        match self.entries.get_mut(index) {
            Some(place) => *place = entry,
            None => self.entries.push(entry),
        }
        self.keys.push(Earliest(Key { time, index }));
        self.earliest = self.earliest.min(time);
    }

    /// Takes the earliest entry.
    #[inline]
    pub fn pop(&mut self) -> Option<E> {
        let Earliest(key) = self.keys.pop()?;
        self.find_earliest();
        Some(self.vacate(key))
    }

    /// Takes the earliest entry if no other has its time, and if it is `wanted`.
    #[inline(always)]
    pub fn pop_lone(&mut self, wanted: impl FnOnce(&E) -> bool) -> Option<E> {
        let Earliest(key) = self.keys.pop()?;
        self.find_earliest();
        if key.time < self.earliest && wanted(&self.entries[key.index]) {
            return Some(self.vacate(key));
        }
        self.put_back(key);
        None
    }

    #[inline(never)]
    fn put_back(&mut self, key: Key) {
        self.keys.push(Earliest(key));
        self.earliest = key.time;
    }

    #[inline(always)]
    fn vacate(&mut self, key: Key) -> E {
        self.vacant.push(key.index);
        self.entries[key.index].take()
    }

    #[inline(always)]
    fn find_earliest(&mut self) {
        self.earliest = self.keys.peek().map_or(u64::MAX, |Earliest(key)| key.time);
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&E) -> bool) {
        self.keys.retain(|Earliest(key)| {
            let is_kept = keep(&self.entries[key.index]);
            if !is_kept {
                self.vacant.push(key.index);
            }
            is_kept
        });
        self.find_earliest();
    }

    /// Every entry, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &E> {
        self.keys.iter().map(|Earliest(key)| &self.entries[key.index])
    }
}
