//! Pending entries, earliest first. It knows times and nothing else: ties are the caller's to order.

mod chunks;
mod front;
mod level;
mod wheel;

pub(crate) use wheel::Wheel;

/// Something that waits in a [`Wheel`].
pub(crate) trait Timed {
    /// Nanoseconds, below 2^63.
    fn time(&self) -> u64;

    /// Moves it out, leaving something that is only dropped.
    fn take(&mut self) -> Self;
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::base::Random;

    impl Timed for (u64, u32) {
        fn time(&self) -> u64 {
            self.0
        }

        fn take(&mut self) -> Self {
            *self
        }
    }

    /// Everything due at the earliest time up to `limit`.
    fn take(wheel: &mut Wheel<(u64, u32)>, limit: u64) -> BTreeSet<(u64, u32)> {
        while wheel.earliest() <= limit && !wheel.is_exact() {
            wheel.refine();
        }
        let time = wheel.earliest().min(limit);
        let taken = std::iter::from_fn(|| wheel.pop(time)).collect();
        wheel.keep_up(time);
        taken
    }

    #[test]
    fn entries_leave_as_from_a_sorted_set_at_every_scale() {
        for seed in 0..120 {
            let mut random = Random::new(seed);
            let scale = random.draw(4..54);
            let span = |random: &mut Random| random.bits() >> (64 - random.draw(scale - 3..=scale));
            let mut now = random.bits() >> random.draw(3..64);
            let (mut wheel, mut model) = (Wheel::new(now), BTreeSet::new());
            let mut names = 0..;
            for _ in 0..150 {
                for name in names.by_ref().take(random.draw(0..60)) {
                    let entry = (now + span(&mut random), name);
                    wheel.push(entry);
                    model.insert(entry);
                }
                wheel.sweep(random.draw(0..9), |entry| entry.1 % 3 != 0 || !model.remove(entry));
                let live = |entry: &(u64, u32)| entry.1.is_multiple_of(2).then_some(entry.0);
                assert_eq!(wheel.first_due(live), model.iter().find_map(live), "seed {seed}");
                let limit = now + span(&mut random) / 16;
                while now < limit {
                    now = model.first().map_or(limit, |first| first.0.min(limit));
                    let due: BTreeSet<_> = model.extract_if(..(now + 1, 0), |_| true).collect();
                    assert_eq!(take(&mut wheel, limit), due, "seed {seed}");
                }
                assert_eq!((wheel.len(), wheel.iter().count()), (model.len(), model.len()), "seed {seed}");
            }
        }
    }
}
