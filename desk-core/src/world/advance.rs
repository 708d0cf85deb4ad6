//! The calls that move a world's clock.

use std::time::Duration;

use super::World;
use crate::base::{Error, Fault, Time};

impl World {
    /// Handles everything up to and at `time`, and sets the clock to it.
    pub fn advance_to(&mut self, time: Time) -> Result<(), Error> {
        self.prepare()?;
        if time < self.now() {
            return Err(Error::new(Fault::InThePast { requested: time }, self.now(), None));
        }
        if time > Time::MAX {
            return Err(Error::new(Fault::TimeOverflow, self.now(), None));
        }
        let _span = tracing::debug_span!("advance", to = time.as_nanos()).entered();
        self.before_change()?;
        let outcome = self.play_until(time).and_then(|()| self.finish(time));
        self.after_advance(outcome)
    }

    /// Runs every round up to and at `time`, and marks that time as finished.
    pub(crate) fn finish(&mut self, time: Time) -> Result<(), Error> {
        self.run(time, false)?;
        self.round_state.now = time;
        self.open = time + Duration::from_nanos(1);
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
        let outcome = match self.next_event() {
            Some(time) => self.run(time, true).map(|()| true),
            None => Ok(false),
        };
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
        let elsewhere = self.shard.as_ref().map_or(Time::NEVER, |shard| shard.state.next_elsewhere);
        Some(inside.min(elsewhere).min(self.inbox.next)).filter(|&time| time <= Time::MAX)
    }

    /// The error that stopped this world, if one has.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// Fails if the world has stopped. Otherwise it takes in the inputs that have arrived.
    pub(crate) fn prepare(&mut self) -> Result<(), Error> {
        match &self.failure {
            Some(error) => Err(error.clone()),
            None => self.collect_inputs(),
        }
    }

    /// Runs the rounds up to and at `limit`, or with `once` only the first. An error stops the world.
    pub(crate) fn run(&mut self, limit: Time, once: bool) -> Result<(), Error> {
        let outcome = if self.shard.is_some() {
            self.run_with_ranks(limit, once)
        } else {
            self.run_rounds(limit, once)
        };
        if let Err(error) = &outcome {
            self.failure = Some(error.clone());
        }
        self.round_state.measures.absorb(&mut self.output.observations);
        if !self.output.call_records.is_empty() {
            self.log_calls();
        }
        outcome
    }
}
