//! Look-ahead windows: many rounds, at different times, run at once on all threads.
//!
//! A *window* is a span of time in which only kinds with a look-ahead have events, and in which nothing that
//! one object does can reach another. Each object can therefore run through all its events of the window
//! without waiting for any other. A window takes these steps:
//!
//! 1. `bounds` finds where the window must end.
//! 2. `ranges` cuts each kind into ranges of slots with equal cost. `deal` takes the window's events from the
//!    agenda and hands each to its range.
//! 3. `schedule` runs the ranges as the tasks of a graph. Within a range, `sweep` goes from object to object.
//!    It files messages for later times in the thread's outbox, and writes all else to the range's `log`.
//! 4. `merge` puts the logs in event order, and applies them to the world.
//!
//! Invariant: after a window, the world is exactly as if its rounds had run one by one, and everything that is
//! pending is back in the agenda. So saves, snapshots and the event loop know nothing about windows, and
//! `policy` may choose between windows and single rounds by measured cost.

mod bounds;
mod deal;
mod growth;
mod keys;
mod log;
mod merge;
mod on_ranks;
mod policy;
mod ranges;
mod rounds;
mod schedule;
mod stats;
mod sweep;

use bounds::Bounds;
use deal::Dealer;
pub(super) use log::{Call, Moment, Place, Placed, Stage};
use policy::{Outcome, Policy};
use ranges::Ranges;
use rounds::RoundCounter;
pub(super) use rounds::count_rounds;
use schedule::Scheduler;
pub use stats::{WindowCut, WindowStats};

use super::World;
use crate::base::{Error, Time};
use crate::platform::Instant;
use crate::storage::Catalog;

/// What a world keeps from one window to the next: measured costs and buffers, but none of its state.
pub(super) struct Windows {
    policy: Policy,
    ranges: Ranges,
    dealer: Dealer,
    scheduler: Scheduler,
    round_counter: RoundCounter,
    stats: WindowStats,
}

impl Windows {
    pub fn new(catalog: &Catalog) -> Self {
        let has_lookahead = catalog.kinds.iter().any(|kind| kind.lookahead.is_some());
        Self {
            policy: Policy::new(has_lookahead),
            ranges: Ranges::default(),
            dealer: Dealer::default(),
            scheduler: Scheduler::default(),
            round_counter: RoundCounter::default(),
            stats: WindowStats::default(),
        }
    }

    /// Whether to try a window before the next round, given how many rounds the world has run.
    #[inline]
    pub fn is_worth_trying(&self, rounds: u64) -> bool {
        self.policy.is_worth_trying(rounds)
    }

    pub fn searches(&self) -> u64 {
        self.scheduler.searches()
    }

    pub fn stats(&self) -> WindowStats {
        let mut stats = self.stats.clone();
        stats.cuts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        stats
    }
}

impl World {
    /// Runs windows from `start`, the time of the next event, to no later than `limit`. Returns `false`
    /// if the next round cannot be part of a window.
    #[inline(never)]
    pub(super) fn try_windows(&mut self, start: Time, limit: Time) -> Result<bool, Error> {
        let Some(mut last) = self.try_window(start, limit)? else { return Ok(false) };
        while self.can_go_straight_on(&last, limit)
            && let Some(next) = self.try_window(last.end, limit)?
        {
            last = next;
        }
        Ok(true)
    }

    /// Whether the next window should start where the `last` one ended. In a busy world that loses next to nothing,
    /// and finding the exact time of the next event would make the agenda sort a part of the window in vain.
    fn can_go_straight_on(&self, last: &Bounds, limit: Time) -> bool {
        last.is_full_length() && self.is_busy_at(last.end, limit) && self.windows.is_worth_trying(self.rounds)
    }

    /// Whether the last window, which ended at `end`, was busy, and more is due right after it.
    pub(super) fn is_busy_at(&self, end: Time, limit: Time) -> bool {
        end <= limit
            && self.agenda.messages.earliest() <= end.as_nanos()
            && self.windows.policy.last_was_busy()
    }

    /// Runs a window from `start` if there can be one, and returns its bounds. No event is before `start`.
    fn try_window(&mut self, start: Time, limit: Time) -> Result<Option<Bounds>, Error> {
        let is_between_instants = start >= self.open && self.agenda.births.is_empty();
        if !is_between_instants {
            return Ok(None);
        }
        let began = Instant::now();
        let bounds = self.find_bounds(start, limit);
        let has_window = bounds.end > start;
        if has_window || bounds.cut.needs_attention() {
            self.windows.stats.count_cut(bounds.cut);
        }
        let outcome = if has_window { self.run_window(&bounds)? } else { Outcome::default() };

        // With a threshold of zero, a test has asked for windows whatever they cost.
        let may_rest = self.executor.threshold > 0;
        let rests = may_rest && self.windows.policy.judge(outcome, began.elapsed(), self.rounds);
        if rests && has_window {
            self.windows.stats.count_cut(WindowCut::TooLittleWork);
        }
        Ok(has_window.then_some(bounds))
    }

    fn run_window(&mut self, bounds: &Bounds) -> Result<Outcome, Error> {
        let _span = tracing::debug_span!("window", end = bounds.end.as_nanos()).entered();
        let pending_before = self.agenda.pending(&self.output) + self.output.effects.len();
        // There may be no ordinary round for a long time to give back the memory of the last large one.
        self.round.clear(&mut self.tables);
        let entries = self.windows.dealer.take(&mut self.agenda, bounds.end);

        let estimate = self.windows.policy.estimate(entries);
        let threads = if estimate >= self.executor.threshold { self.pool().active() } else { 1 };
        self.windows.ranges.prepare(&self.round_state.catalog, &self.tables, entries, &self.executor);
        self.deal_events(bounds.end, threads);
        let ledger = self.run_ranges(bounds.end, threads);
        self.log_excess(ledger, pending_before);
        self.swap_logs(bounds.start)?;

        let busy = self.windows.ranges.busy();
        let slots = self.windows.ranges.slots();
        let calls = self.merge_window(bounds)?;
        self.windows.policy.record(bounds.end - bounds.start, entries, calls, busy);

        let stats = &mut self.windows.stats;
        stats.count += 1;
        stats.parallel += u64::from(threads > 1);
        stats.calls += calls;
        Ok(Outcome { calls, busy, slots })
    }
}
