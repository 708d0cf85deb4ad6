//! Sorts a range's events by slot, without moving them.

use super::deal::MOST_HANDS;
use crate::storage::Event;

/// For fewer keys, a comparison sort is quicker than a radix sort.
const FEWEST_FOR_RADIX: usize = 64;
const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 1 << DIGIT_BITS;

/// An event's slot, and where the event is in its range's lists. Keys sort by slot.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(u64);

impl Key {
    const SLOT_SHIFT: u32 = 32 + MOST_HANDS.ilog2();

    fn new(slot: u32, list: usize, index: usize) -> Self {
        Self(u64::from(slot) << Self::SLOT_SHIFT | (list as u64) << 32 | index as u64)
    }

    #[inline]
    pub fn slot(self) -> u32 {
        (self.0 >> Self::SLOT_SHIFT) as u32
    }

    #[inline]
    pub fn event(self, lists: &mut [Vec<Event>]) -> &mut Event {
        &mut lists[self.list()][self.index()]
    }

    #[inline]
    fn list(self) -> usize {
        (self.0 >> 32) as usize % MOST_HANDS
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

#[derive(Default)]
pub(super) struct KeySorter {
    keys: Vec<Key>,
    scratch: Vec<Key>,
}

impl KeySorter {
    /// A key for each event in `lists`, sorted by slot.
    pub fn sort(&mut self, lists: &[Vec<Event>]) -> &[Key] {
        self.keys.clear();
        let mut lowest = u32::MAX;
        let mut highest = 0;
        for (list, events) in lists.iter().enumerate() {
            self.keys.extend(events.iter().enumerate().map(|(index, event)| {
                let slot = event.target.slot();
                lowest = lowest.min(slot);
                highest = highest.max(slot);
                Key::new(slot, list, index)
            }));
        }
        if self.keys.len() < FEWEST_FOR_RADIX {
            self.keys.sort_unstable();
            return &self.keys;
        }
        let bits = u32::BITS - (highest - lowest).leading_zeros();
        for shift in (0..bits).step_by(DIGIT_BITS as usize) {
            self.sort_by_digit(|key| ((key.slot() - lowest) >> shift) as usize % DIGITS);
        }
        &self.keys
    }

    /// One stable pass of a radix sort.
    fn sort_by_digit(&mut self, digit: impl Fn(Key) -> usize) {
        let mut starts = [0_u32; DIGITS];
        for &key in &self.keys {
            starts[digit(key)] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += std::mem::replace(start, total);
        }
        self.scratch.resize(self.keys.len(), Key::default());
        for &key in &self.keys {
            let start = &mut starts[digit(key)];
            self.scratch[*start as usize] = key;
            *start += 1;
        }
        std::mem::swap(&mut self.keys, &mut self.scratch);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{Id, Random, Time};

    #[test]
    fn keys_are_in_the_order_of_a_comparison_sort() {
        let mut sorter = KeySorter::default();
        for seed in 0..100 {
            let mut random = Random::new(seed);
            let lowest = random.draw(0..1 << 25);
            let span = 1 << random.draw(0..25);
            let mut lists: [Vec<Event>; 3] = Default::default();
            let mut expected = Vec::new();
            for _ in 0..random.draw(0..300) {
                let slot = lowest + random.draw(0..span);
                let list = random.draw(0..lists.len());
                expected.push(Key::new(slot, list, lists[list].len()));
                lists[list].push(Event::for_timer(Time::ZERO, Id::new(0, slot, 1), 0));
            }
            expected.sort();
            assert!(sorter.sort(&lists) == expected, "seed {seed}");
        }
    }
}
