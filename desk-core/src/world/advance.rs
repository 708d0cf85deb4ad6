//! The calls that move a world's clock.

use std::time::Duration;

use super::World;
use crate::base::{Error, Fault, Time};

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
}
