//! The entries that are about to leave a wheel.
//!
//! The entries stay where they were loaded. Only their one-word keys are sorted, which is much quicker.

use super::Timed;
use super::levels::shift;

/// The entries of one load lie within one bucket of level 1, so their offsets have so many bits.
const OFFSET_BITS: u32 = shift(1);
/// So many bits are left for an index in a key of 32 bits with a sign.
const SHORT_INDEX_BITS: u32 = 31 - OFFSET_BITS;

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

    /// Orders freshly loaded entries, which lie within one bucket of level 1 after `base`.
    pub fn sort(&mut self, base: u64) {
        match self.entries.len() {
            3..=16 => self.sort_by_counting::<16>(base),
            17..=32 => self.sort_by_counting::<32>(base),
            33..=64 => self.sort_by_counting::<64>(base),
            _ => {
                let keys =
                    self.entries.iter().zip(0..).map(|(entry, index)| (entry.time() - base) << 32 | index);
                self.keys.extend(keys);
                self.keys.sort_unstable_by(|a, b| b.cmp(a));
            }
        }
        self.base = base;
        self.prefetched = self.keys.len();
    }

    /// Sorts up to `MOST` entries by counting, for each, how many are later. The counting is done with vector
    /// instructions and has no branch to mispredict, which makes it quicker than a comparison sort.
    fn sort_by_counting<const MOST: usize>(&mut self, base: u64) {
        let mut short_keys = [-1_i32; MOST];
        for ((key, entry), index) in short_keys.iter_mut().zip(&self.entries).zip(0..) {
            debug_assert!(entry.time() - base < 1 << OFFSET_BITS);
            *key = ((entry.time() - base) as i32) << SHORT_INDEX_BITS | index;
        }
        self.keys.resize(self.entries.len(), 0);
        for (&key, index) in short_keys[..self.entries.len()].iter().zip(0..) {
            let later: u32 = short_keys.iter().map(|&other| u32::from(other > key)).sum();
            self.keys[later as usize] = ((key >> SHORT_INDEX_BITS) as u64) << 32 | index;
        }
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

    /// Takes the next entry if it is before `horizon`, no other has its time, and it is `wanted`.
    #[inline(always)]
    pub fn pop_lone(&mut self, horizon: u64, wanted: impl FnOnce(&E) -> bool) -> Option<E> {
        let (&key, later_keys) = self.keys.split_last()?;
        let is_tied = later_keys.last().is_some_and(|second| second >> 32 == key >> 32);
        let entry = &mut self.entries[key as u32 as usize];
        if is_tied || entry.time() >= horizon || !wanted(entry) {
            return None;
        }
        self.keys.pop();
        Some(entry.take())
    }

    /// Whether fewer than `count` of the next entries have been returned by [`Front::upcoming`], and more could be.
    #[inline]
    pub fn needs_prefetching(&self, count: usize) -> bool {
        self.prefetched > self.keys.len().saturating_sub(count)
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
