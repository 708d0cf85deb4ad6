//! A short way through the round that follows a single spawn, which a queueing model has for every customer.
//!
//! Such a round is one `spawned` hook and at most one message, so it needs no gathering, sorting or batches.

use std::slice;

use super::World;
use crate::base::{Error, Time};
use crate::object::Work;
use crate::platform::Instant;
use crate::storage::{Event, RoundOutput, Tag};
use crate::world::executor::Runner;

impl World {
    /// Whether the round at `time` is such a round, and can use only one thread.
    #[inline]
    pub(super) fn is_birth_round(&self, time: Time) -> bool {
        let Self { agenda, round_state, .. } = self;
        let [birth] = agenda.births[..] else { return false };
        let runs_alone = round_state.catalog.kinds[birth.id.kind()].access.is_none();
        let next_queued = agenda.messages.earliest().min(agenda.alarms.earliest());
        // The round that would pass the limit of microsteps is left to `run_round`, which reports it.
        let has_microstep = round_state.microstep.saturating_add(1) < round_state.settings.max_microsteps;
        agenda.births_due == time
            && agenda.immediate.len() <= usize::from(runs_alone)
            && time.as_nanos() < next_queued
            && time < self.inbox.next
            && has_microstep
    }

    #[inline]
    pub(super) fn run_birth_round(&mut self, time: Time) -> Result<(), Error> {
        self.begin_round(time)?;
        let message = self.agenda.immediate.pop();
        self.round_state.is_shared = message.is_some();
        let outcome = self.run_birth_and(message);
        self.round_state.is_shared = false;
        outcome
    }

    /// Rule 3: kinds run in order, and within a kind the hook runs first.
    #[inline]
    fn run_birth_and(&mut self, mut message: Option<Event>) -> Result<(), Error> {
        let birth = self.agenda.births.pop().expect("the round has one birth");
        self.agenda.births_due = Time::NEVER;
        if let Some(earlier) = message.take_if(|message| message.target.kind() < birth.id.kind()) {
            self.run_message(earlier, false)?;
        }
        self.run_call(birth.id.kind(), Work::Births(&[birth]), message.is_none())?;
        message.map_or(Ok(()), |later| self.run_message(later, true))
    }

    fn run_message(&mut self, mut message: Event, is_last: bool) -> Result<(), Error> {
        let kind = message.target.kind();
        let outcome = self.run_call(kind, Work::Messages(slice::from_mut(&mut message)), is_last);
        if message.tag.has(Tag::HANDLED) {
            self.tables[kind].handled[message.tag.handler()] += 1;
        }
        outcome
    }

    /// `max_pending` is checked after the round's last call, as in any other round.
    #[inline(always)]
    fn run_call(&mut self, kind: usize, work: Work, is_last: bool) -> Result<(), Error> {
        let Self { round_state, stores, tables, agenda, output, executor, .. } = self;
        let meter = &mut executor.meters[kind].events;
        let started = meter.is_due().then(Instant::now);
        let flush = |output: &mut RoundOutput| {
            if is_last {
                agenda.take_from(output, round_state)
            } else {
                agenda.take_mid_round(output, round_state)
            }
        };
        Runner::alone(kind, stores, tables, round_state, output, flush).whole(work)?;
        meter.count(1, started);
        Ok(())
    }
}
