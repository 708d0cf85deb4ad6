//! Which slots of a kind one rank of a sharded world holds.
//!
//! A rank keeps its objects side by side, in the order of their slots. An object's place there is its *row*. In
//! a world that is not sharded, every object's row is its slot.

use std::ops::{Index, IndexMut, Range};

/// The first of some consecutive slots that are held, and its row.
#[derive(Clone, Copy)]
struct Run {
    slot: u32,
    row: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Share {
    runs: Vec<Run>,
    rows: u32,
    /// How many slots the kind has on all ranks together.
    pub slot_count: u32,
}

impl Share {
    /// Adds the kind's next slot. If this rank holds it, it gets the next row.
    pub fn extend(&mut self, is_held: bool) {
        let slot = self.slot_count;
        self.slot_count += 1;
        if !is_held {
            return;
        }
        if self.rows == 0 || self.span().end != slot {
            self.runs.push(Run { slot, row: self.rows });
        }
        self.rows += 1;
    }

    pub fn rows(&self) -> u32 {
        self.rows
    }

    /// `Ok` with the row of `slot`, or `Err` with the number of rows that come before it.
    #[inline]
    pub fn find(&self, slot: u32) -> Result<u32, u32> {
        let later = self.runs.partition_point(|run| run.slot <= slot);
        let run = self.runs[..later].last().ok_or(0_u32)?;
        let end = self.runs.get(later).map_or(self.rows, |next| next.row);
        let row = run.row + (slot - run.slot);
        if row < end { Ok(row) } else { Err(end) }
    }

    pub fn slot(&self, row: u32) -> u32 {
        let later = self.runs.partition_point(|run| run.row <= row);
        let run = self.runs[later - 1];
        run.slot + (row - run.row)
    }

    /// From the first slot that is held to the last.
    pub fn span(&self) -> Range<u32> {
        let ends = self.runs.first().zip(self.runs.last());
        ends.map_or(0..0, |(first, last)| first.slot..last.slot + (self.rows - last.row))
    }
}

/// The row of `slot`. If another rank holds it, the result is past the end of any column.
#[inline(always)]
pub(super) fn row_in(share: Option<&Share>, slot: usize) -> usize {
    #[inline(never)]
    fn search(share: &Share, slot: usize) -> usize {
        share.find(slot as u32).map_or(usize::MAX, |row| row as usize)
    }
    share.map_or(slot, |share| search(share, slot))
}

/// A value for each slot that is held, up to the last slot that has been given one. It is indexed by slot.
#[derive(Clone)]
pub(super) struct Column<T> {
    pub share: Option<Box<Share>>,
    values: Vec<T>,
}

impl<T: Clone> Column<T> {
    pub fn new() -> Self {
        Self { share: None, values: Vec::new() }
    }

    #[inline]
    pub fn get(&self, slot: usize) -> Option<&T> {
        self.values.get(self.row(slot))
    }

    /// Makes the column long enough to have a value for `slot`.
    #[inline]
    pub fn reach(&mut self, slot: usize, filler: T) {
        let row = self.row(slot);
        if self.values.len() <= row {
            self.values.resize(row + 1, filler);
        }
    }

    #[inline]
    fn row(&self, slot: usize) -> usize {
        row_in(self.share.as_deref(), slot)
    }
}

impl<T: Clone> Index<usize> for Column<T> {
    type Output = T;

    #[inline]
    fn index(&self, slot: usize) -> &T {
        &self.values[self.row(slot)]
    }
}

impl<T: Clone> IndexMut<usize> for Column<T> {
    #[inline]
    fn index_mut(&mut self, slot: usize) -> &mut T {
        let row = self.row(slot);
        &mut self.values[row]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{Chance, Random};

    #[test]
    fn rows_are_the_places_in_a_sorted_list_of_the_slots() {
        for seed in 0..50 {
            let mut random = Random::new(seed);
            let density = Chance(random.draw(0.0..1.0));
            let held: Vec<u32> = (0..200).filter(|_| random.draw(density)).collect();
            let mut share = Share::default();
            (0..200).for_each(|slot| share.extend(held.contains(&slot)));
            for slot in 0..210 {
                let expected = held.binary_search(&slot).map(|row| row as u32).map_err(|row| row as u32);
                assert_eq!(share.find(slot), expected, "seed {seed}");
            }
            assert!((0..share.rows()).map(|row| share.slot(row)).eq(held), "seed {seed}");
        }
    }
}
