//! The kernel's own columns for one kind, indexed by slot beside the objects themselves.

use std::cell::Cell;

use super::cohorts::Cohorts;
use super::{Alarm, MessageInfo, RoundOutput, TimerRecord, Timers};
use crate::base::{Id, Time};

/// What each handler may count on, whether or not the object has timers or is sampled.
#[derive(Clone, Default)]
pub(crate) struct Counters {
    /// Messages, timers and effects so far.
    pub sends: u64,
    /// The state of its random stream. A cell, so that a draw can be an argument to a send.
    pub random: Cell<u64>,
}

pub(crate) struct KindTables {
    pub counters: Vec<Counters>,
    /// Reaches only as far as the last slot that has had a timer.
    pub timers: Vec<Timers>,
    pub cohorts: Cohorts,
    /// Events handled, by handler.
    pub handled: Vec<u64>,
    pub samples: u64,
}

impl KindTables {
    pub fn new(kind: usize, handlers: usize) -> Self {
        let cohorts = Cohorts::new(kind);
        Self { counters: Vec::new(), timers: Vec::new(), cohorts, handled: vec![0; handlers], samples: 0 }
    }

    /// Becomes a copy, in the memory that it has. `is_kin` says that one is of the other's past.
    pub fn copy_from(&mut self, other: &Self, messages: &[MessageInfo], is_kin: bool) {
        for (ours, theirs) in self.copy_but_timers(other) {
            if !(is_kin && ours.follow(theirs).is_some()) {
                *ours = theirs.copy(messages);
            }
        }
    }

    /// Becomes a copy, and gives `set` the alarms that it lacks. `has_alarms` says that `other` is of its past,
    /// and that its own alarms are still queued.
    pub fn restore(
        &mut self,
        other: &Self,
        messages: &[MessageInfo],
        has_alarms: bool,
        owner: impl Fn(u32) -> Option<Id>,
        mut set: impl FnMut(Alarm),
    ) {
        other.cohorts.alarms().for_each(&mut set);
        for (slot, (ours, theirs)) in (0..).zip(self.copy_but_timers(other)) {
            if !(has_alarms
                && ours
                    .follow(theirs)
                    .is_some_and(|record| record.is_paused() || record.queued <= record.due))
            {
                *ours = theirs.copy(messages);
                owner(slot).into_iter().for_each(|owner| ours.wind_up(owner, &mut set));
            }
        }
    }

    /// Gives each slot's timers beside the other's.
    fn copy_but_timers<'a>(
        &'a mut self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a mut Timers, &'a Timers)> {
        (self.cohorts, self.handled, self.samples) =
            (other.cohorts.clone(), other.handled.clone(), other.samples);
        self.counters.clone_from(&other.counters);
        self.timers.resize_with(other.timers.len(), Timers::default);
        self.timers.iter_mut().zip(&other.timers)
    }

    /// A timer of whatever is in `owner`'s slot. A slot's send count runs on through its generations,
    /// so `count` cannot name a later occupant's timer.
    #[inline]
    pub fn timer(&self, owner: Id, count: u64) -> Option<&TimerRecord> {
        self.timers.get(owner.slot() as usize)?.get(count)
    }

    #[inline]
    pub fn timer_mut(&mut self, owner: Id, count: u64) -> Option<&mut TimerRecord> {
        self.timers.get_mut(owner.slot() as usize)?.get_mut(count)
    }

    /// Takes in the changes that handlers could not make in place.
    #[inline]
    pub fn settle(&mut self, output: &mut RoundOutput, now: Time) {
        if !output.first_timers.is_empty() || !output.rates.is_empty() {
            self.settle_changes(output, now);
        }
    }

    fn settle_changes(&mut self, output: &mut RoundOutput, now: Time) {
        for (slot, timers) in output.first_timers.drain(..) {
            if self.timers.len() <= slot as usize {
                self.timers.resize_with(slot as usize + 1, Timers::default);
            }
            self.timers[slot as usize] = timers;
        }
        for (slot, grid) in output.rates.drain(..) {
            output.alarms.extend(self.cohorts.assign(slot, grid, now));
        }
    }
}
