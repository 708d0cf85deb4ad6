//! A priority queue of pending entries, built as a timing wheel.
//!
//! Invariant: entries leave earliest first. The queue knows only their times, so the caller must order
//! entries that have the same time.

mod bucket;
mod bulk;
mod front;
mod levels;
mod side;
mod wheel;

use std::cmp::Ordering;

pub(crate) use bucket::Chunk;
pub(crate) use bulk::{Outbox, SpareChunks, round_down};
pub(crate) use wheel::Wheel;

/// Something that waits in a [`Wheel`].
pub(crate) trait Timed {
    /// When the entry is due, in nanoseconds below 2^63.
    fn time(&self) -> u64;

    /// Moves the entry out. What is left behind is never used again, only dropped.
    fn take(&mut self) -> Self;
}

/// Orders entries so that the earliest is at the top of a max-heap.
pub(crate) struct Earliest<E>(pub E);

impl<E: Timed> Ord for Earliest<E> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.time().cmp(&self.0.time())
    }
}

impl<E: Timed> PartialOrd for Earliest<E> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<E: Timed> PartialEq for Earliest<E> {
    fn eq(&self, other: &Self) -> bool {
        self.0.time() == other.0.time()
    }
}

impl<E: Timed> Eq for Earliest<E> {}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::base::Random;

    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Entry {
        time: u64,
        number: u32,
    }

    impl Timed for Entry {
        fn time(&self) -> u64 {
            self.time
        }

        fn take(&mut self) -> Self {
            *self
        }
    }

    /// Takes everything that is due at the earliest time, if that time is no later than `limit`.
    fn take_earliest(wheel: &mut Wheel<Entry>, limit: u64) -> BTreeSet<Entry> {
        while wheel.earliest() <= limit && !wheel.is_exact() {
            wheel.refine();
        }
        let time = wheel.earliest().min(limit);
        // An entry that is taken as lone must be the only one of its time.
        let lone = wheel.pop_lone(time + 1, |entry| entry.number % 2 == 0);
        let taken = match lone {
            Some(entry) => BTreeSet::from([entry]),
            None => std::iter::from_fn(|| wheel.pop(time)).collect(),
        };
        wheel.keep_up(time);
        taken
    }

    /// A random delay of about `bits` bits.
    fn delay(bits: u32, random: &mut Random) -> u64 {
        random.bits() >> (64 - random.draw(bits - 3..=bits))
    }

    #[test]
    fn taking_and_filing_in_bulk_agree_with_a_sorted_set_at_every_scale() {
        for seed in 0..120 {
            let mut random = Random::new(seed);
            let scale = random.draw(4..54);
            let mut now = random.bits() >> random.draw(3..64);
            let mut wheel = Wheel::new(now);
            let mut outbox = Outbox::default();
            let mut model = BTreeSet::new();
            let mut numbers = 0..;
            for _ in 0..60 {
                let spares = wheel.lend_spare_chunks();
                outbox.prepare(wheel.cursor());
                for number in numbers.by_ref().take(random.draw(0..300)) {
                    let entry = Entry { time: now + delay(scale, &mut random), number };
                    outbox.push(&mut entry.clone(), &spares);
                    model.insert(entry);
                }
                wheel.return_spare_chunks(spares);
                wheel.absorb(&mut outbox);
                wheel.sweep(random.draw(0..9), |entry| entry.number % 3 != 0 || !model.remove(entry));

                now += delay(scale, &mut random) / 4;
                let mut chunks = Vec::new();
                wheel.take_before(now, &mut chunks);
                let taken: BTreeSet<_> = chunks.into_iter().flatten().collect();
                let due: BTreeSet<_> = model.extract_if(..Entry { time: now, number: 0 }, |_| true).collect();
                assert_eq!(taken, due, "seed {seed}");

                now = model.first().map_or(now, |first| first.time);
                let next: BTreeSet<_> =
                    model.extract_if(..Entry { time: now + 1, number: 0 }, |_| true).collect();
                assert_eq!(take_earliest(&mut wheel, now), next, "seed {seed}");
                assert_eq!(wheel.len(), model.len(), "seed {seed}");
            }
        }
    }

    #[test]
    fn entries_leave_as_from_a_sorted_set_at_every_scale() {
        for seed in 0..120 {
            let mut random = Random::new(seed);
            let scale = random.draw(4..54);
            let mut now = random.bits() >> random.draw(3..64);
            let mut wheel = Wheel::new(now);
            let mut model = BTreeSet::new();
            let mut numbers = 0..;
            for _ in 0..150 {
                for number in numbers.by_ref().take(random.draw(0..60)) {
                    let entry = Entry { time: now + delay(scale, &mut random), number };
                    wheel.push(entry);
                    model.insert(entry);
                }
                wheel.sweep(random.draw(0..9), |entry| entry.number % 3 != 0 || !model.remove(entry));
                let due_if_even = |entry: &Entry| entry.number.is_multiple_of(2).then_some(entry.time);
                assert_eq!(wheel.first_due(due_if_even), model.iter().find_map(due_if_even), "seed {seed}");

                let limit = now + delay(scale, &mut random) / 16;
                while now < limit {
                    now = model.first().map_or(limit, |first| first.time.min(limit));
                    let first_later = Entry { time: now + 1, number: 0 };
                    let due: BTreeSet<_> = model.extract_if(..first_later, |_| true).collect();
                    assert_eq!(take_earliest(&mut wheel, limit), due, "seed {seed}");
                }
                assert_eq!(wheel.len(), model.len(), "seed {seed}");
                assert_eq!(wheel.iter().count(), model.len(), "seed {seed}");
            }
        }
    }
}
