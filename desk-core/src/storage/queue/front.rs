//! The entries that are about to leave a wheel.
//!
//! They stay where they were loaded, and only one-word keys are sorted, which needs no branches.

use super::Timed;

pub(super) struct Front<E> {
    /// Those that have left stay here, spent, until the next load.
    pub entries: Vec<E>,
    /// Latest first: the time from `base` in the high half, and the entry's index in the low.
    keys: Vec<u64>,
    base: u64,
    /// `keys[warm..]` have been handed out by [`Front::upcoming`].
    warm: usize,
}

impl<E: Timed> Front<E> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), keys: Vec::new(), base: 0, warm: 0 }
    }

    /// Orders freshly loaded entries, which lie within 2^32 ns after `base`.
    pub fn sort(&mut self, base: u64) {
        self.keys
            .extend(self.entries.iter().zip(0..).map(|(entry, index)| (entry.time() - base) << 32 | index));
        self.keys.sort_unstable_by(|a, b| b.cmp(a));
        (self.base, self.warm) = (base, self.keys.len());
    }

    /// The time of the entry that has `ahead` others before it.
    #[inline]
    pub fn time(&self, ahead: usize) -> Option<u64> {
        self.keys.iter().nth_back(ahead).map(|key| self.base + (key >> 32))
    }

    /// Takes the next entry off the list, and lends it to be spent.
    #[inline]
    pub fn next(&mut self) -> Option<&mut E> {
        self.entries.get_mut(self.keys.pop()? as u32 as usize)
    }

    /// Those of the next `count` entries that no earlier call gave.
    #[inline]
    pub fn upcoming(&mut self, count: usize) -> impl Iterator<Item = &E> {
        let end = self.warm.min(self.keys.len());
        self.warm = self.keys.len().saturating_sub(count).min(end);
        self.keys[self.warm..end].iter().rev().map(|&key| &self.entries[key as u32 as usize])
    }

    /// Earliest first.
    pub fn iter(&self) -> impl Iterator<Item = &E> {
        self.keys.iter().rev().map(|&key| &self.entries[key as u32 as usize])
    }
}
