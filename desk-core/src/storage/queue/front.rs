//! The entries that are about to leave a wheel.
//!
//! The entries stay where they were loaded. Only their one-word keys are sorted, which is much quicker.

use super::Timed;

pub(super) struct Front<E> {
    /// Entries that have left keep their place here until the next load.
    pub entries: Vec<E>,
    /// Latest first: the time from `base` in the high half, and the entry's index in the low.
    keys: Vec<u64>,
    base: u64,
    /// `keys[prefetched..]` have been returned by [`Front::upcoming`].
    prefetched: usize,
}

impl<E: Timed> Front<E> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), keys: Vec::new(), base: 0, prefetched: 0 }
    }

    /// Orders freshly loaded entries, which lie within 2^32 ns after `base`.
    pub fn sort(&mut self, base: u64) {
        let keys = self.entries.iter().zip(0..).map(|(entry, index)| (entry.time() - base) << 32 | index);
        self.keys.extend(keys);
        self.keys.sort_unstable_by(|a, b| b.cmp(a));
        self.base = base;
        self.prefetched = self.keys.len();
    }

    /// The time of the entry that has `ahead` others before it.
    #[inline]
    pub fn time(&self, ahead: usize) -> Option<u64> {
        self.keys.iter().nth_back(ahead).map(|key| self.base + (key >> 32))
    }

    /// Takes the next entry off the list, and lends it to the caller.
    #[inline]
    pub fn next(&mut self) -> Option<&mut E> {
        self.entries.get_mut(self.keys.pop()? as u32 as usize)
    }

    /// Those of the next `count` entries that no earlier call has returned.
    #[inline]
    pub fn upcoming(&mut self, count: usize) -> impl Iterator<Item = &E> {
        let end = self.prefetched.min(self.keys.len());
        self.prefetched = self.keys.len().saturating_sub(count).min(end);
        self.keys[self.prefetched..end].iter().rev().map(|&key| &self.entries[key as u32 as usize])
    }

    /// Earliest first.
    pub fn iter(&self) -> impl Iterator<Item = &E> {
        self.keys.iter().rev().map(|&key| &self.entries[key as u32 as usize])
    }
}
