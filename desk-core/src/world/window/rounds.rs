//! Counts the rounds of a window, which is the number of different moments in its ranges' logs.
//!
//! A save holds a world's count of rounds, so the count has to be exact. Sorting all times would cost more than
//! a small handler. Instead each time sets a bit in a table, and only the times that share a bit are sorted.

use super::log::Moment;
use super::ranges::Range;
use crate::base::hash::GAMMA;

/// The table has at least so many bits for each time, so that few times share one by chance.
const BITS_PER_TIME: usize = 16;

/// 64 places of the table.
#[derive(Clone, Copy, Default)]
struct Word {
    seen: u64,
    seen_again: u64,
}

#[derive(Default)]
pub(super) struct RoundCounter {
    table: Vec<Word>,
    doubtful: Vec<u64>,
    later_rounds: Vec<Moment>,
}

impl RoundCounter {
    pub fn count(&mut self, ranges: &mut [Range]) -> u64 {
        self.later_rounds.clear();
        self.later_rounds.extend(ranges.iter().flat_map(|range| &range.log.later_rounds));
        self.later_rounds.sort_unstable();
        self.later_rounds.dedup();
        let instants = self.count_different(ranges.iter().map(|range| &range.log.instants[..]));
        (instants + self.later_rounds.len()) as u64
    }

    fn count_different<'a>(&mut self, lists: impl Iterator<Item = &'a [u64]> + Clone) -> usize {
        let total: usize = lists.clone().map(<[u64]>::len).sum();
        let bits = (total * BITS_PER_TIME).next_power_of_two().max(64);
        self.table.clear();
        self.table.resize(bits / 64, Word::default());
        let shift = 64 - bits.ilog2();
        let place = |time: u64| (time.wrapping_mul(GAMMA) >> shift) as usize;

        for times in lists.clone() {
            for &time in times {
                let word = &mut self.table[place(time) / 64];
                let bit = 1 << (place(time) % 64);
                word.seen_again |= word.seen & bit;
                word.seen |= bit;
            }
        }
        self.doubtful.clear();
        for times in lists {
            let is_shared =
                |time: &&u64| self.table[place(**time) / 64].seen_again >> (place(**time) % 64) & 1 == 1;
            self.doubtful.extend(times.iter().filter(is_shared));
        }
        let certain = total - self.doubtful.len();
        self.doubtful.sort_unstable();
        self.doubtful.dedup();
        certain + self.doubtful.len()
    }
}

/// How many different rounds there are among those in microstep 0 at `instants`, and the `later_rounds`.
pub(in crate::world) fn count_rounds(instants: &[u64], mut later_rounds: Vec<Moment>) -> u64 {
    later_rounds.sort_unstable();
    later_rounds.dedup();
    (RoundCounter::default().count_different([instants].into_iter()) + later_rounds.len()) as u64
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::base::Random;

    #[test]
    fn the_count_is_that_of_a_set_whether_ties_are_rare_or_common() {
        let mut counter = RoundCounter::default();
        for seed in 0..200 {
            let mut random = Random::new(seed);
            let span = 1_u64 << random.draw(0..40);
            let mut list = || (0..random.draw(0..400)).map(|_| random.draw(0..span)).collect::<Vec<u64>>();
            let lists = [list(), list(), list()];
            let expected = lists.iter().flatten().collect::<BTreeSet<_>>().len();
            assert_eq!(counter.count_different(lists.iter().map(Vec::as_slice)), expected, "seed {seed}");
        }
    }
}
