//! The event loop: gather a round, run it, apply its changes.
//!
//! There is one way to run a round. A round of one event, which is most rounds of most simulations, only
//! skips the sorting and the cutting into batches.

use super::World;
use crate::base::{Error, Fault, Time};
use crate::storage::{Handling, RoundOutput};
use crate::world::executor::Runner;

/// Call records and observations are moved out of the output in batches of this many.
const RECORDS_PER_BATCH: usize = 64;

impl World {
    /// Runs the rounds up to and at `limit`, or with `once` only the first of them.
    pub(super) fn run_rounds(&mut self, limit: Time, once: bool) -> Result<(), Error> {
        // A trace has a span for each round, so every round takes the long way.
        let is_traced = tracing::enabled!(tracing::Level::TRACE);
        let allows_windows = !once && !is_traced;
        while let Some(time) = self.agenda.next_time(self.round_state.now, self.inbox.next, limit) {
            if self.windows.is_worth_trying(self.rounds) && allows_windows && self.try_window(time, limit)? {
                continue;
            }
            if !self.gather_round(time)? {
                continue;
            }
            self.begin_round(time)?;
            if self.round.is_one_event() && !is_traced {
                self.run_event()?;
            } else {
                self.run_round()?;
            }
            self.close_round()?;
            if once {
                break;
            }
        }
        Ok(())
    }

    /// Collects everything that is due at `time`. Returns `false` if there were only stale alarms.
    #[inline(always)]
    fn gather_round(&mut self, time: Time) -> Result<bool, Error> {
        self.agenda.gather(time, &mut self.round, &self.stores, &mut self.tables);
        let has_input = self.inbox.next == time;
        if has_input {
            self.land_inputs(time)?;
        }
        self.agenda.gather_births(time, &mut self.round);
        // An input makes a round even if it reaches no object, so that the clock passes it.
        Ok(has_input || !self.round.is_empty())
    }

    /// Moves the clock to the round's time and microstep.
    #[inline(always)]
    fn begin_round(&mut self, time: Time) -> Result<(), Error> {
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

    #[inline(always)]
    fn run_event(&mut self) -> Result<(), Error> {
        let Self { round_state, stores, tables, agenda, output, round, executor, .. } = self;
        let event = &mut round.events[0];
        let kind = event.target.kind();
        let flush = |output: &mut RoundOutput| agenda.take_from(output, round_state);
        let meter = &mut executor.meters[kind].events;
        Runner::alone(kind, stores, tables, round_state, output, flush).event(event, meter)?;
        round.events.pop();
        Ok(())
    }

    #[inline(never)]
    fn run_round(&mut self) -> Result<(), Error> {
        let Self { round_state, stores, tables, agenda, output, round, executor, .. } = self;
        let _span =
            tracing::trace_span!("round", time = round_state.now.as_nanos(), round_state.microstep).entered();
        agenda.prefetch_round(round, stores, tables);
        round.sort(tables);
        round_state.is_shared = round.events.len() > 1;
        let flush = |output: &mut RoundOutput| agenda.take_from(output, round_state);
        let outcome = executor.run(round, stores, tables, round_state, output, flush);
        round_state.is_shared = false;
        outcome?;
        round.clear(tables);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn close_round(&mut self) -> Result<(), Error> {
        if !self.output.births.is_empty() || !self.output.changes.is_empty() {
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
