//! Collects from the agenda all that is due in one round.

use super::World;
use crate::base::{Error, Id, Time};
use crate::object::Store;
use crate::storage::{Event, KindTables, Ring, Wake};

/// A larger round is a sweep through its objects, which the processor prefetches by itself.
const LARGEST_PREFETCHED_ROUND: usize = 1024;

impl World {
    /// Moves everything that is due at `time` into the round. Returns `false` if there were only stale alarms.
    pub(super) fn gather_round(&mut self, time: Time) -> Result<bool, Error> {
        if !self.agenda.immediate.is_empty() {
            std::mem::swap(&mut self.agenda.immediate, &mut self.round.events);
        }
        while let Some(event) = self.agenda.messages.pop(time.as_nanos()) {
            self.round.events.push(event);
        }
        self.gather_alarms(time);
        self.prefetch_targets();
        let has_input = self.inbox.next == time;
        if has_input {
            self.land_inputs(time)?;
        }
        self.gather_births(time);
        // An input makes a round even if it reaches no object, so that the clock passes it.
        Ok(has_input || !self.round.is_empty())
    }

    fn gather_alarms(&mut self, time: Time) {
        while let Some(alarm) = self.agenda.alarms.pop(time.as_nanos()) {
            if self.agenda.is_worth_prefetching() {
                self.agenda.prefetch_upcoming(|id| prefetch(id, &self.stores, &self.tables));
            }
            match alarm.wake {
                Wake::Timer { owner, count } => self.gather_timer(time, owner, count),
                Wake::Cohort { kind, index } => self.gather_cohort(time, kind.into(), index),
            }
        }
    }

    fn gather_timer(&mut self, time: Time, owner: Id, count: u64) {
        if self.agenda.has_strays && !self.stores[owner.kind()].contains(owner) {
            return;
        }
        let Some(record) = self.tables[owner.kind()].timer_mut(owner, count) else { return };
        match record.ring(owner, time) {
            Ring::Stale => {}
            Ring::Fires => self.round.events.push(Event::for_timer(time, owner, count)),
            Ring::Postponed(later) => self.agenda.set_alarm(later),
        }
    }

    fn gather_cohort(&mut self, time: Time, kind: usize, index: u32) {
        let cohorts = &mut self.tables[kind].cohorts;
        if cohorts.keeps(index, time) {
            let (due, next_alarm) = cohorts.fire(index, time);
            self.round.cohorts.push((kind, due));
            self.agenda.set_alarm(next_alarm);
        }
    }

    fn prefetch_targets(&self) {
        if self.agenda.is_worth_prefetching() && self.round.events.len() <= LARGEST_PREFETCHED_ROUND {
            for event in &self.round.events {
                event.prefetch_payload();
                prefetch(event.target, &self.stores, &self.tables);
            }
        }
    }

    /// Adds the waiting births to a round that has other work, or that is at their due time.
    fn gather_births(&mut self, time: Time) {
        let agenda = &mut self.agenda;
        if agenda.births_due != Time::NEVER && (time == agenda.births_due || !self.round.is_empty()) {
            std::mem::swap(&mut agenda.births, &mut self.round.births);
            agenda.births_due = Time::NEVER;
        }
    }
}

/// Prefetches everything that a call on `id` needs.
#[inline]
fn prefetch(id: Id, stores: &[Box<dyn Store>], tables: &[KindTables]) {
    stores[id.kind()].prefetch(id.slot() as usize);
    tables[id.kind()].prefetch(id.slot() as usize);
}
