//! Cuts each kind that has a look-ahead into ranges of slots, so that the ranges cost about the same.
//!
//! Invariant: the ranges are sorted by kind and slot. Those of one kind cover all its slots, and the last one
//! also takes any slot past the kind's end, so every event has a range.

use std::time::Duration;

use super::log::RangeLog;
use crate::base::time::nanos;
use crate::base::{CostAverage, Id};
use crate::storage::{Catalog, Event, KindTables};
use crate::world::executor::Executor;

const AVERAGE: CostAverage = CostAverage { weight: 0.25, largest_jump: 4.0, slack: 10_000.0 };
/// Enough ranges for each thread that the threads finish at nearly the same time.
const RANGES_PER_THREAD: usize = 8;
/// The events of a range should fit in a core's cache.
const ENTRIES_PER_RANGE: usize = 4096;
const MOST_RANGES: usize = 256;
/// Ranges begin and end at the edges of *cells* of slots, and a table gives each cell's range. A kind has at
/// most this many cells.
const MOST_CELLS: usize = 4096;
/// The ranges are cut again after so many windows.
const WINDOWS_PER_CUT: u32 = 16;

/// Some slots of one kind: the unit of work in a window.
pub(super) struct Range {
    pub kind: usize,
    /// The first slot of the next range, or `usize::MAX` for the kind's last range.
    pub end: usize,
    /// The average nanoseconds that it takes in a window.
    pub cost: f64,
    /// Its events in this window, in one list for each thread that dealt them.
    pub events: Vec<Vec<Event>>,
    pub log: RangeLog,
}

impl Range {
    pub fn has_events(&self) -> bool {
        self.events.iter().any(|events| !events.is_empty())
    }

    pub fn record_cost(&mut self) {
        self.cost = AVERAGE.update(Some(self.cost), nanos(self.log.took) as f64);
    }
}

/// How one kind's slots map to ranges. It is empty for a kind with no look-ahead.
#[derive(Default)]
struct Cells {
    /// The first slot of the first cell. It is not zero if other ranks hold the earlier slots.
    first: usize,
    /// A cell has `1 << shift` slots.
    shift: u32,
    /// For each cell, the index of its range among all ranges.
    ranges: Vec<u16>,
}

/// Finds the range of an object.
#[derive(Default)]
pub(super) struct Directory {
    /// Indexed by kind.
    cells: Vec<Cells>,
}

impl Directory {
    /// The index of the range that holds `id`.
    #[inline]
    pub fn index_of(&self, id: Id) -> usize {
        let Cells { first, shift, ranges } = &self.cells[id.kind()];
        let cell = ((id.slot() as usize).saturating_sub(*first) >> shift).min(ranges.len() - 1);
        usize::from(ranges[cell])
    }
}

#[derive(Default)]
pub(super) struct Ranges {
    pub all: Vec<Range>,
    pub directory: Directory,
    slots: usize,
    /// How many ranges the last cut aimed for.
    wanted: usize,
    windows_since_cut: u32,
}

impl Ranges {
    /// How many slots the ranges covered when they were cut.
    pub fn slots(&self) -> usize {
        self.slots
    }

    /// The time that the ranges took in this window, on all threads.
    pub fn busy(&self) -> Duration {
        self.all.iter().map(|range| range.log.took).sum()
    }

    /// Cuts the ranges again if that is due, for a window with so many entries.
    pub fn prepare(&mut self, catalog: &Catalog, tables: &[KindTables], entries: usize, executor: &Executor) {
        let threads = executor.pool.active();
        let for_threads = if threads > 1 { threads * RANGES_PER_THREAD } else { 1 };
        let wanted = for_threads.max(entries / ENTRIES_PER_RANGE).next_power_of_two().min(MOST_RANGES);
        let wanted = if executor.splits { wanted } else { 1 };
        self.windows_since_cut += 1;
        if wanted > self.wanted || self.windows_since_cut >= WINDOWS_PER_CUT {
            self.cut(catalog, tables, wanted);
        }
    }

    fn cut(&mut self, catalog: &Catalog, tables: &[KindTables], wanted: usize) {
        let mut old = std::mem::take(&mut self.all);
        self.directory.cells.resize_with(tables.len(), Cells::default);
        self.slots = 0;
        self.wanted = wanted;
        self.windows_since_cut = 0;

        let mut costs_by_kind = Vec::new();
        for (kind, info) in catalog.kinds.iter().enumerate() {
            if info.lookahead.is_some() {
                let span = tables[kind].span();
                let first = span.start as usize;
                let slots = span.len().max(1);
                let shift = slots.div_ceil(MOST_CELLS).next_power_of_two().ilog2();
                self.slots += slots;
                self.directory.cells[kind].first = first;
                self.directory.cells[kind].shift = shift;
                costs_by_kind.push((kind, cell_costs(&old, kind, first, slots, shift)));
            }
        }
        let total: f64 = costs_by_kind.iter().flat_map(|(_, costs)| costs).sum();
        for (kind, costs) in costs_by_kind {
            let share = costs.iter().sum::<f64>() / total;
            let count = ((share * wanted as f64).round() as usize).max(1);
            self.cut_kind(kind, &costs, count);
        }
        // The new ranges take over the buffers of the old ones.
        for (new, old) in self.all.iter_mut().zip(&mut old) {
            std::mem::swap(&mut new.events, &mut old.events);
            std::mem::swap(&mut new.log, &mut old.log);
        }
    }

    /// Adds up to `count` ranges of equal cost for `kind`, given the cost of each of its cells.
    fn cut_kind(&mut self, kind: usize, costs: &[f64], count: usize) {
        let cells = &mut self.directory.cells[kind];
        cells.ranges.clear();
        let mut cost_left: f64 = costs.iter().sum();
        let mut ranges_left = count;
        let mut cost = 0.0;
        for (cell, cell_cost) in costs.iter().enumerate() {
            cells.ranges.push(self.all.len() as u16);
            cost += cell_cost;
            let next_cost = costs.get(cell + 1);
            // A range ends where that leaves it nearest to its share.
            let is_full =
                |next_cost: &f64| ranges_left > 1 && cost + next_cost / 2.0 >= cost_left / ranges_left as f64;
            if next_cost.is_none_or(is_full) {
                let end =
                    if next_cost.is_some() { cells.first + ((cell + 1) << cells.shift) } else { usize::MAX };
                self.all.push(Range { kind, end, cost, events: Vec::new(), log: RangeLog::default() });
                cost_left -= cost;
                ranges_left -= 1;
                cost = 0.0;
            }
        }
    }
}

/// The cost of each cell of `kind`, if each of the `old` ranges spread its cost evenly over its slots.
fn cell_costs(old: &[Range], kind: usize, first: usize, slots: usize, shift: u32) -> Vec<f64> {
    // A little cost for every slot makes the first cut, which has no measurements, an even one.
    const LEAST_COST_PER_SLOT: f64 = 0.01;
    let cell_count = slots.div_ceil(1 << shift);
    let mut costs = vec![LEAST_COST_PER_SLOT * f64::from(1 << shift); cell_count];
    let mut start = 0;
    for range in old.iter().filter(|range| range.kind == kind) {
        let first_cell = (start >> shift).min(cell_count - 1);
        let end = range.end.saturating_sub(first);
        let end_cell = (end >> shift).clamp(first_cell + 1, cell_count);
        for cost in &mut costs[first_cell..end_cell] {
            *cost += range.cost / (end_cell - first_cell) as f64;
        }
        start = end;
    }
    costs
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLOTS: usize = 10_000;
    const COUNT: usize = 16;

    /// Half of all cost is on the hundred slots from `hot`.
    fn slot_cost(slot: usize, hot: usize) -> f64 {
        if (hot..hot + 100).contains(&slot) { 9900.0 } else { 100.0 }
    }

    /// Cuts the ranges again, and gives them their true costs. Returns the largest range's share of the total.
    fn cut_and_measure(ranges: &mut Ranges, hot: usize) -> f64 {
        let old = std::mem::take(&mut ranges.all);
        ranges.directory.cells = vec![Cells { first: 0, shift: 2, ranges: Vec::new() }];
        ranges.cut_kind(0, &cell_costs(&old, 0, 0, SLOTS, 2), COUNT);
        let mut costs = vec![0.0; ranges.all.len()];
        for slot in 0..SLOTS {
            let index = ranges.directory.index_of(Id::new(0, slot as u32, 1));
            assert!(slot < ranges.all[index].end && (index == 0 || slot >= ranges.all[index - 1].end));
            costs[index] += slot_cost(slot, hot);
        }
        for (range, &cost) in ranges.all.iter_mut().zip(&costs) {
            range.cost = cost;
        }
        costs.iter().copied().fold(0.0, f64::max) / costs.iter().sum::<f64>()
    }

    #[test]
    fn ranges_even_out_a_load_and_follow_it_when_it_moves() {
        let mut ranges = Ranges::default();
        for hot in [0, 7000] {
            assert!(cut_and_measure(&mut ranges, hot) > 0.4, "the load starts in one range");
            for _ in 0..3 {
                cut_and_measure(&mut ranges, hot);
            }
            let largest_share = cut_and_measure(&mut ranges, hot);
            assert!(largest_share < 2.0 / COUNT as f64, "{largest_share}");
        }
    }
}
