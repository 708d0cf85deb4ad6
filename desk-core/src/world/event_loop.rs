//! The event loop: gather a round, run it, apply its changes.
//!
//! A round runs in one of two ways. A message or a timer that is alone in its round, as in most rounds of most
//! simulations, goes straight from the agenda to its handler, in the loop of `object/lone.rs`. Any other round is gathered, sorted and cut into
//! batches.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use super::World;
use crate::base::{Error, Fault, Time};
use crate::object::{Columns, LoneClock, LoneEnd, LoneRun, Others, WorldView};
use crate::platform::Instant;
use crate::storage::{Event, Handling, KindTables, RoundOutput, RoundState, Tag};
use crate::world::executor::Runner;

/// Call records and observations are moved out of the output in batches of this many.
const RECORDS_PER_BATCH: usize = 64;
/// Up to so many lone events run between two turns of upkeep.
const LONE_EVENTS_PER_TURN: u64 = 64;

impl World {
    /// Runs the rounds up to and at `limit`, or with `once` only the first of them.
    pub(super) fn run_rounds(&mut self, limit: Time, once: bool) -> Result<(), Error> {
        // A trace has a span for each round, so every round takes the long way.
        let is_traced = tracing::enabled!(tracing::Level::TRACE);
        let rounds_before = self.rounds;
        while let Some(time) = self.agenda.next_time(self.round_state.now, self.inbox.next, limit) {
            let tries_windows = !once && !is_traced && self.windows.is_worth_trying(self.rounds);
            if tries_windows && self.try_windows(time, limit)? {
                continue;
            }
            let most_lone_events = if once || tries_windows { 1 } else { LONE_EVENTS_PER_TURN };
            if !is_traced && self.is_birth_round(time) {
                self.run_birth_round(time)?;
            } else if is_traced || !self.run_lone_events(time, limit, most_lone_events)? {
                self.run_round(time)?;
            }
            self.close_round()?;
            if once && self.rounds > rounds_before {
                break;
            }
        }
        Ok(())
    }

    /// Runs up to `most` rounds of one event each, from `time` to `limit`. It stops after a round that has changes
    /// to apply. Returns `false` if the next event is not alone in its round.
    fn run_lone_events(&mut self, time: Time, limit: Time, most: u64) -> Result<bool, Error> {
        // The round that would pass the limit of microsteps is left to `run_round`, which reports it.
        let microsteps_used = if time < self.open { self.round_state.microstep.saturating_add(1) } else { 0 };
        let most = most.min(self.round_state.settings.max_microsteps.saturating_sub(microsteps_used).into());
        if most == 0 || !self.agenda.births.is_empty() {
            return Ok(false);
        }
        let horizon = self.inbox.next.min(limit + Duration::from_nanos(1));
        let Some(mut event) = self.agenda.take_lone_event(self.round_state.now, horizon) else {
            return Ok(false);
        };

        let RoundState { now, microstep, .. } = self.round_state;
        let mut clock = LoneClock {
            now,
            microstep,
            open: self.open,
            horizon,
            earliest_held: Time::NEVER,
            rounds_left: most,
        };
        let mut kind = event.target.kind();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            while self.run_lone_events_of(kind, &mut event, &mut clock) == LoneEnd::OtherKind {
                kind = event.target.kind();
            }
        }));
        self.round_state.now = clock.now;
        self.round_state.microstep = clock.microstep;
        self.open = clock.open;
        self.rounds += most - clock.rounds_left;

        if outcome.is_err() && event.tag.has(Tag::HANDLED) {
            self.tables[kind].handled[event.tag.handler()] += 1;
        }
        let Self { round_state, stores, tables, agenda, output, .. } = self;
        let flush = |output: &mut RoundOutput| agenda.take_from(output, round_state);
        let mut runner = Runner::alone(kind, stores, tables, round_state, output, flush);
        match outcome {
            Ok(()) => runner.finish().map(|()| true),
            Err(panic) => Err(runner.fail(Fault::caught(panic))),
        }
    }

    /// Lends the world to the loop of one kind.
    #[inline(always)]
    fn run_lone_events_of(&mut self, kind: usize, event: &mut Event, clock: &mut LoneClock) -> LoneEnd {
        let (before, [store, after @ ..]) = self.stores.split_at_mut(kind) else {
            unreachable!("kinds are checked")
        };
        let KindTables { counters, timers, cohorts, handled, .. } = &mut self.tables[kind];
        let mut view = WorldView::new(&self.round_state, kind, Others::Around { before, after }, cohorts);

        let meter = &mut self.executor.meters[kind].events;
        let started = meter.is_due().then(Instant::now);
        let rounds_left = clock.rounds_left;
        let whereabouts = &mut self.executor.whereabouts;
        let run = LoneRun { event, clock, agenda: &mut self.agenda, handled, whereabouts };
        let end = store.run_lone_events(run, Columns { counters, timers }, &mut view, &mut self.output);
        meter.count((rounds_left - clock.rounds_left) as usize, started);
        end
    }

    /// Runs the round at `time`, unless only stale alarms are due then.
    #[inline(never)]
    fn run_round(&mut self, time: Time) -> Result<(), Error> {
        if !self.gather_round(time)? {
            return Ok(());
        }
        self.begin_round(time)?;
        let Self { round_state, stores, tables, agenda, output, round, executor, .. } = self;
        let _span = tracing::trace_span!("round", time = time.as_nanos(), round_state.microstep).entered();
        round.sort(tables);
        round_state.is_shared =
            round.events.len() + round.births.len() > 1 || !round.cohorts.is_empty() || output.has_changes();
        let flush = |output: &mut RoundOutput| agenda.take_mid_round(output, round_state);
        let outcome = executor.run(round, stores, tables, round_state, output, flush);
        round_state.is_shared = false;
        outcome?;
        if agenda.is_over(round_state.settings.max_pending, output) {
            return Err(self.too_many_pending());
        }
        round.clear(tables);
        Ok(())
    }

    /// Moves the clock to the round's time and microstep.
    #[inline]
    pub(super) fn begin_round(&mut self, time: Time) -> Result<(), Error> {
        if time >= self.open {
            self.round_state.now = time;
            self.round_state.microstep = 0;
            self.open = Time::from_nanos(time.as_nanos() + 1);
        } else {
            self.round_state.microstep += 1;
            if self.round_state.microstep >= self.round_state.settings.max_microsteps {
                return Err(self.endless_instant());
            }
        }
        self.rounds += 1;
        Ok(())
    }

    /// Applies the last round's changes, and does the upkeep that is due.
    #[inline]
    pub(super) fn close_round(&mut self) -> Result<(), Error> {
        if self.output.has_changes() {
            self.end_round()?;
        }
        if self.output.observations.len() >= RECORDS_PER_BATCH {
            self.round_state.measures.absorb(&mut self.output.observations);
        }
        if self.output.call_records.len() >= RECORDS_PER_BATCH {
            self.log_calls();
        }
        self.agenda.tidy(self.round_state.now, &mut self.output, &mut self.tables);
        Ok(())
    }

    /// The error for a round that has left too many events pending. It names the round's last call.
    #[cold]
    pub(super) fn too_many_pending(&self) -> Error {
        let fault = Fault::too_many_events(self.round_state.settings.max_pending);
        match self.round.last_call(&self.stores) {
            Some((id, handling)) => self.round_state.blame(id, handling, fault),
            None => Error::new(fault, self.round_state.now, None),
        }
    }

    /// The error for a round that has passed the limit of microsteps. It names the round's first call.
    #[cold]
    fn endless_instant(&self) -> Error {
        let limit = self.round_state.settings.max_microsteps;
        let blame = |id, handling, other| {
            let other = self.round_state.catalog.describe(other);
            self.round_state.blame(id, handling, Fault::EndlessInstant { other, limit })
        };
        let Some(event) = self.round.events.iter().min_by_key(|event| event.key()) else {
            let birth = self.round.births.first().expect("samples run only in an instant's first round");
            return blame(birth.id, Handling::Spawned, birth.by);
        };
        // A timer's event does not name its handler. The timer's record does.
        let timer = self.tables[event.target.kind()].timer(event.target, event.tag.count());
        let tag = timer.filter(|_| event.payload.is_none()).map_or(event.tag, |record| record.tag);
        blame(event.target, Handling::Message(tag.handler() as u16), event.sender)
    }
}
