//! Chooses between windows and single rounds, from what windows have cost. The choice never changes a result.
//!
//! Each window earns the time that it saved, or pays the time that it wasted. When the credit runs out, the
//! world *rests*: it runs single rounds for a while. Each rest in a row is twice as long, so a world that gains
//! nothing from windows soon spends next to nothing on trying them.

use std::time::Duration;

use crate::base::CostAverage;
use crate::base::time::nanos;

const AVERAGE: CostAverage = CostAverage { weight: 0.25, largest_jump: 4.0, slack: 10.0 };
/// The cost of an entry of the agenda, in nanoseconds, until it has been measured.
const FIRST_GUESS: f64 = 50.0;
/// The first and the longest rest, in rounds.
const SHORTEST_REST: u64 = 16;
const LONGEST_REST: u64 = 1 << 16;
/// Credit is kept for this many windows like the last, so that one in which a thread was preempted does not
/// start a rest.
const WINDOWS_OF_CREDIT: i64 = 8;
/// With this many slots the objects are far larger than any cache. Visiting them in slot order then saves about
/// [`SWEEP_SAVING`] nanoseconds a call, even on one thread.
const HUGE_WORLD: usize = 1 << 21;
const SWEEP_SAVING: i64 = 100;
/// In a smaller world a call takes about so many nanoseconds longer in a window than in a single round, because
/// its event is sorted and may have to move between cores.
const WINDOW_OVERHEAD: i64 = 15;
/// A window may have this many calls, or one for every eight pending events if that is more.
const CALLS_ALWAYS_ALLOWED: u64 = 1 << 16;
/// A window with so many calls is busy.
const MANY_CALLS: u64 = 1024;
/// The longest span of the first window. Later windows may be sixteen times as long as the one before.
const FIRST_SPAN: Duration = Duration::from_millis(1);
const SPAN_GROWTH: f64 = 16.0;

/// What a window did. An attempt that opened no window did nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    pub calls: u64,
    /// The time that its ranges took on all threads.
    pub busy: Duration,
    /// How many slots its kinds have.
    pub slots: usize,
}

pub(super) struct Policy {
    /// The world's count of rounds when the last rest began, and how many rounds that rest lasts.
    rest_began: u64,
    rest: u64,
    next_rest: u64,
    /// Nanoseconds that recent windows have saved.
    credit: i64,
    nanos_per_entry: Option<f64>,
    /// The span and the calls of the last window.
    last_span: Duration,
    last_calls: u64,
    last_was_busy: bool,
    /// How long a window may be, however few calls the last one had.
    longest_span: Duration,
}

impl Policy {
    pub fn new(has_lookahead: bool) -> Self {
        Self {
            rest_began: 0,
            rest: if has_lookahead { 0 } else { u64::MAX },
            next_rest: SHORTEST_REST,
            credit: 0,
            nanos_per_entry: None,
            last_span: Duration::ZERO,
            last_calls: 0,
            last_was_busy: false,
            longest_span: FIRST_SPAN,
        }
    }

    /// A rollback lowers `rounds`. The difference then wraps, which ends the rest.
    #[inline]
    pub fn is_worth_trying(&self, rounds: u64) -> bool {
        rounds.wrapping_sub(self.rest_began) >= self.rest
    }

    pub fn last_was_busy(&self) -> bool {
        self.last_was_busy
    }

    /// How many nanoseconds a window with so many entries is likely to take on one thread.
    pub fn estimate(&self, entries: usize) -> u64 {
        (self.nanos_per_entry.unwrap_or(FIRST_GUESS) * entries as f64) as u64
    }

    /// How long the next window may be. A window keeps a copy of its events and a log of its calls, so a very
    /// long look-ahead must not be used all at once.
    pub fn longest_span(&self, pending: usize) -> Duration {
        if self.last_calls == 0 {
            return self.longest_span;
        }
        let allowed_calls = CALLS_ALWAYS_ALLOWED.max(pending as u64 / 8);
        let fitting_span = scaled(self.last_span, allowed_calls as f64 / self.last_calls as f64);
        self.longest_span.min(fitting_span)
    }

    /// Takes in the measurements of a window.
    pub fn record(&mut self, span: Duration, entries: usize, calls: u64, busy: Duration) {
        let reading = nanos(busy) as f64 / entries.max(1) as f64;
        self.nanos_per_entry = Some(AVERAGE.update(self.nanos_per_entry, reading));
        self.longest_span = self.longest_span.max(scaled(span, SPAN_GROWTH));
        self.last_was_busy = calls >= MANY_CALLS;
        // A few calls, or a short span, say little about how dense the events are.
        let is_telling = calls >= CALLS_ALWAYS_ALLOWED / 16 || span >= self.last_span;
        if is_telling {
            self.last_span = span;
            self.last_calls = calls;
        }
    }

    /// Settles the account for an attempt that `took` so long on the wall clock. Returns whether a rest begins.
    pub fn judge(&mut self, outcome: Outcome, took: Duration, rounds: u64) -> bool {
        let saving_per_call = if outcome.slots >= HUGE_WORLD { SWEEP_SAVING } else { -WINDOW_OVERHEAD };
        let as_single_rounds = nanos(outcome.busy) as i64 + saving_per_call * outcome.calls as i64;
        let saved = as_single_rounds - nanos(took) as i64;
        self.credit += saved;
        if saved > 0 {
            self.credit = self.credit.min(WINDOWS_OF_CREDIT * nanos(took) as i64).max(self.credit - saved);
            self.next_rest = SHORTEST_REST;
        }
        if self.credit >= 0 {
            return false;
        }
        self.credit = 0;
        self.rest_began = rounds;
        self.rest = self.next_rest;
        self.next_rest = LONGEST_REST.min(2 * self.next_rest);
        true
    }
}

/// At least a nanosecond, and saturating.
fn scaled(span: Duration, factor: f64) -> Duration {
    Duration::from_nanos(((nanos(span) as f64 * factor) as u64).max(1))
}
