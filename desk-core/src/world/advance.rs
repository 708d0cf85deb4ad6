//! The event loop: gather a round, run it, apply its changes.

use std::time::Duration;

use super::World;
use crate::base::{Error, Fault, Time};
use crate::storage::{Handling, RoundOutput};
use crate::world::executor::Runner;

/// The most that a stretch of solitary messages sends before it is queued.
const STRETCH: usize = 64;

impl World {
    /// Handles everything up to and at `time`, and sets the clock to it.
    pub fn advance_to(&mut self, time: Time) -> Result<(), Error> {
        self.prepare()?;
        if time < self.now() || time > Time::MAX {
            let fault =
                if time < self.now() { Fault::InThePast { requested: time } } else { Fault::TimeOverflow };
            return Err(Error::new(fault, self.now(), None));
        }
        let _span = tracing::debug_span!("advance", to = time.as_nanos()).entered();
        self.before_change()?;
        let outcome = self.play_until(time).and_then(|()| self.finish(time));
        self.after_advance(outcome)
    }

    pub(crate) fn finish(&mut self, time: Time) -> Result<(), Error> {
        self.run(time, false)?;
        (self.round_state.now, self.open) = (time, time + Duration::from_nanos(1));
        self.agenda.tidy(time, &mut self.output, &mut self.tables);
        Ok(())
    }

    /// Handles everything in the next `duration`.
    pub fn advance_by(&mut self, duration: Duration) -> Result<(), Error> {
        self.advance_to(self.now() + duration)
    }

    /// Runs the next round, however far off it is. Returns `false` if nothing is pending.
    pub fn step(&mut self) -> Result<bool, Error> {
        self.prepare()?;
        self.before_change()?;
        self.before_step()?;
        // Without a limit, the queues would run ahead of the clock through their stale alarms.
        let outcome = self.next_event().map_or(Ok(false), |time| self.run(time, true).map(|()| true));
        self.after_advance(outcome)
    }

    /// When the next message, timer, sample or input is due. A loop with nothing to draw can sleep
    /// until then.
    pub fn next_deadline(&mut self) -> Option<Time> {
        self.next_event().into_iter().chain(self.next_replayed()).min()
    }

    fn next_event(&mut self) -> Option<Time> {
        self.take_in();
        let inside = self.agenda.next_deadline(self.now(), &self.tables);
        Some(inside.min(self.inbox.next)).filter(|&time| time <= Time::MAX)
    }

    /// The error that stopped this world, if one has.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    pub(crate) fn prepare(&mut self) -> Result<(), Error> {
        self.failure.clone().map_or_else(|| self.collect_inputs(), Err)
    }

    pub(crate) fn run(&mut self, limit: Time, once: bool) -> Result<(), Error> {
        let outcome = self.run_rounds(limit, once).inspect_err(|error| self.failure = Some(error.clone()));
        self.round_state.measures.absorb(&mut self.output.observations);
        if !self.output.call_records.is_empty() {
            self.log_calls();
        }
        outcome
    }

    fn run_rounds(&mut self, limit: Time, once: bool) -> Result<(), Error> {
        let traced = tracing::enabled!(tracing::Level::TRACE);
        while let Some(time) = self.agenda.next_time(self.round_state.now, self.inbox.next, limit) {
            if !once && !traced && self.run_solitary(time, limit)? {
                continue;
            }
            self.agenda.gather(time, &mut self.round, &self.stores, &mut self.tables);
            // An input makes a round even if it reaches no one, so that the clock has passed it.
            let has_input = self.inbox.next == time;
            if has_input {
                self.land_inputs(time)?;
            }
            self.agenda.gather_births(time, &mut self.round);
            if self.round.is_empty() && !has_input {
                continue;
            }
            if time >= self.open {
                (self.round_state.now, self.round_state.microstep) = (time, 0);
                self.open = Time::from_nanos(time.as_nanos() + 1);
            } else {
                self.next_microstep()?;
            }
            self.rounds += 1;
            if self.round.is_one_event() && !traced {
                self.run_event()?
            } else {
                self.run_round()?
            }
            self.close_round()?;
            if once {
                break;
            }
        }
        Ok(())
    }

    /// Runs a stretch of messages that each have their instant to themselves, as most in a simulation
    /// do. They are handled where they lie, and what they send is queued together afterwards, so that
    /// no handler waits for the last one's memory. Returns whether there was one.
    #[inline]
    fn run_solitary(&mut self, first: Time, limit: Time) -> Result<bool, Error> {
        let Self { round_state, stores, tables, agenda, output, executor, rounds, inbox, open, .. } = self;
        if first < *open || agenda.births_due != Time::NEVER {
            return Ok(false);
        }
        let mut horizon = agenda.alarms.earliest().min(inbox.next.as_nanos()).min(limit.as_nanos() + 1);
        let (mut last, mut outcome) = (None, Ok(()));
        agenda.fetch_targets(stores, tables);
        while let Some(event) = agenda.messages.solitary(horizon) {
            let (kind, sent) = (event.target.kind(), output.sends.len());
            (round_state.now, last, *rounds) = (event.time, Some(event.target), *rounds + 1);
            round_state.microstep = 0;
            let meter = &mut executor.meters[kind].events;
            outcome =
                Runner::alone(kind, stores, tables, round_state, output, |_| Ok(())).event(event, meter);
            horizon = output.sends[sent..].iter().map(|event| event.time.as_nanos()).fold(horizon, u64::min);
            while let Some(alarm) = output.alarms.pop() {
                horizon = horizon.min(alarm.time.as_nanos());
                agenda.set_alarm(alarm);
            }
            let is_full = output.sends.len() >= STRETCH || agenda.excess(output, round_state);
            if outcome.is_err() || is_full || !output.births.is_empty() || !output.changes.is_empty() {
                break;
            }
            agenda.fetch_targets(stores, tables);
        }
        let Some(last) = last else { return Ok(false) };
        *open = Time::from_nanos(round_state.now.as_nanos() + 1);
        let queued = agenda
            .take_from(output, round_state)
            .map_err(|fault| round_state.blame(last, output.handling, fault));
        outcome.and(queued)?;
        self.close_round()?;
        Ok(true)
    }

    #[inline]
    fn close_round(&mut self) -> Result<(), Error> {
        if !self.output.births.is_empty() || !self.output.changes.is_empty() {
            self.end_round()?;
        }
        if self.output.observations.len() >= STRETCH {
            self.round_state.measures.absorb(&mut self.output.observations);
        }
        if self.output.call_records.len() >= STRETCH {
            self.log_calls();
        }
        self.agenda.tidy(self.round_state.now, &mut self.output, &mut self.tables);
        Ok(())
    }

    #[inline]
    fn run_event(&mut self) -> Result<(), Error> {
        let Self { round_state, stores, tables, agenda, output, round, executor, .. } = self;
        let (kind, flush) =
            (round.events[0].target.kind(), |output: &mut RoundOutput| agenda.take_from(output, round_state));
        let meter = &mut executor.meters[kind].events;
        Runner::alone(kind, stores, tables, round_state, output, flush).event(&mut round.events[0], meter)?;
        round.events.clear();
        Ok(())
    }

    #[inline(never)]
    fn run_round(&mut self) -> Result<(), Error> {
        let Self { round_state, stores, tables, agenda, output, round, executor, .. } = self;
        let _span =
            tracing::trace_span!("round", time = round_state.now.as_nanos(), round_state.microstep).entered();
        round.sort(tables);
        round_state.is_shared = round.events.len() > 1;
        let outcome = executor
            .run(round, stores, tables, round_state, output, |output| agenda.take_from(output, round_state));
        round_state.is_shared = false;
        outcome?;
        round.clear(tables);
        Ok(())
    }

    #[inline]
    fn next_microstep(&mut self) -> Result<(), Error> {
        self.round_state.microstep += 1;
        if self.round_state.microstep < self.round_state.settings.max_microsteps {
            Ok(())
        } else {
            Err(self.endless())
        }
    }

    /// Names the first pair in the round that passed the limit.
    #[cold]
    fn endless(&self) -> Error {
        let message = self.round.events.iter().min_by_key(|event| event.key()).map(|event| {
            let timer = self.tables[event.target.kind()].timer(event.target, event.tag.count());
            let tag = timer.filter(|_| event.payload.is_none()).map_or(event.tag, |record| record.tag);
            (event.target, event.sender, Handling::Message(tag.handler() as u16))
        });
        let birth = self.round.births.first().map(|birth| (birth.id, birth.by, Handling::Spawned));
        let (id, other, handling) = message.or(birth).expect("samples run only in an instant's first round");
        let (other, limit) =
            (self.round_state.catalog.describe(other), self.round_state.settings.max_microsteps);
        self.round_state.blame(id, handling, Fault::EndlessInstant { other, limit })
    }
}
