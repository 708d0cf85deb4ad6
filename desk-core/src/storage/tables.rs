//! The kernel's own columns for one kind, indexed by [row](super::share) beside the objects themselves.

use std::cell::Cell;
use std::ops::Range;

use prefetch_index::prefetch_index;

use super::cohorts::Cohorts;
use super::prefetch::prefetch_item;
use super::share::{Share, row_in};
use super::{Alarm, MessageInfo, RoundOutput, TimerRecord, Timers};
use crate::base::{Id, Time};

/// The counters that every object has.
#[derive(Clone, Default)]
pub(crate) struct Counters {
    /// The *send count*: how many messages, timers and effects the object has made.
    pub sends: u64,
    /// The state of the object's random stream. It is a cell, so that a draw can be an argument to a send.
    pub random: Cell<u64>,
}

pub(crate) struct KindTables {
    pub counters: Vec<Counters>,
    /// This column reaches only as far as the last slot that has had a timer.
    pub timers: Vec<Timers>,
    pub cohorts: Cohorts,
    /// Events handled, by handler.
    pub handled: Vec<u64>,
    pub samples: u64,
    /// The slots that this rank holds, if the kind is divided among ranks.
    share: Option<Box<Share>>,
}

impl KindTables {
    pub fn new(kind: usize, handlers: usize) -> Self {
        let cohorts = Cohorts::new(kind);
        Self {
            counters: Vec::new(),
            timers: Vec::new(),
            cohorts,
            handled: vec![0; handlers],
            samples: 0,
            share: None,
        }
    }

    /// Makes empty tables those of a divided kind.
    pub fn become_share(&mut self) {
        self.share = Some(Box::default());
        self.cohorts.memberships.share = Some(Box::default());
    }

    /// Adds the next slot of a divided kind.
    pub fn extend_share(&mut self, is_held: bool) {
        for share in self.share.iter_mut().chain(&mut self.cohorts.memberships.share) {
            share.extend(is_held);
        }
    }

    /// The row of `slot`. If another rank holds it, the result is past the end of every column.
    #[inline]
    pub fn row(&self, slot: u32) -> usize {
        row_in(self.share.as_deref(), slot as usize)
    }

    #[inline]
    pub fn slot(&self, row: usize) -> u32 {
        self.share.as_ref().map_or(row as u32, |share| share.slot(row as u32))
    }

    /// How many slots the kind has, on all ranks together.
    pub fn slot_count(&self) -> u32 {
        self.share.as_ref().map_or(self.counters.len() as u32, |share| share.slot_count)
    }

    /// The slots that this rank holds, in order.
    pub fn held_slots(&self) -> impl Iterator<Item = u32> + use<'_> {
        let rows = self.share.as_ref().map_or(self.counters.len(), |share| share.rows() as usize);
        let share = self.share.as_deref();
        (0..rows as u32).map(move |row| share.map_or(row, |share| share.slot(row)))
    }

    /// From the first slot that this rank holds to the last.
    pub fn span(&self) -> Range<u32> {
        self.share.as_ref().map_or(0..self.counters.len() as u32, |share| share.span())
    }

    /// Makes these tables a copy of `other`, reusing their memory. `shares_past` says that one of the two
    /// is an earlier state of the other, so that equal send counts mean the same timer.
    pub fn copy_from(&mut self, other: &Self, messages: &[MessageInfo], shares_past: bool) {
        self.copy_all_but_timers(other);
        for (ours, theirs) in self.timers.iter_mut().zip(&other.timers) {
            let is_updated = shares_past && ours.follow(theirs).is_some();
            if !is_updated {
                *ours = theirs.copy(messages);
            }
        }
    }

    /// Makes these tables a copy of `other`, and passes the alarms that must be queued to `set_alarm`.
    /// `has_alarms` says that `other` is an earlier state of these tables, whose alarms are still queued.
    pub fn restore(
        &mut self,
        other: &Self,
        messages: &[MessageInfo],
        has_alarms: bool,
        owner: impl Fn(u32) -> Option<Id>,
        mut set_alarm: impl FnMut(Alarm),
    ) {
        other.cohorts.alarms().for_each(&mut set_alarm);
        self.copy_all_but_timers(other);
        let has_early_alarm = |record: &mut TimerRecord| record.is_paused() || record.queued <= record.due;
        for (row, (ours, theirs)) in (0..).zip(self.timers.iter_mut().zip(&other.timers)) {
            if has_alarms && ours.follow(theirs).is_some_and(has_early_alarm) {
                continue;
            }
            *ours = theirs.copy(messages);
            if let Some(owner) = owner(row) {
                ours.set_alarms(owner, &mut set_alarm);
            }
        }
    }

    /// The timer column only gets the length of the other's.
    fn copy_all_but_timers(&mut self, other: &Self) {
        self.cohorts = other.cohorts.clone();
        self.handled.clone_from(&other.handled);
        self.samples = other.samples;
        self.share.clone_from(&other.share);
        self.counters.clone_from(&other.counters);
        self.timers.resize_with(other.timers.len(), Timers::default);
    }

    #[inline]
    pub fn timers_of(&self, owner: Id) -> Option<&Timers> {
        self.timers.get(self.row(owner.slot()))
    }

    #[inline]
    pub fn timers_of_mut(&mut self, owner: Id) -> Option<&mut Timers> {
        let row = self.row(owner.slot());
        self.timers.get_mut(row)
    }

    /// A timer of the object in `owner`'s slot. A slot's send count continues through its generations,
    /// so `count` cannot name a later occupant's timer.
    #[inline]
    pub fn timer(&self, owner: Id, count: u64) -> Option<&TimerRecord> {
        self.timers_of(owner)?.get(count)
    }

    #[inline]
    pub fn timer_mut(&mut self, owner: Id, count: u64) -> Option<&mut TimerRecord> {
        self.timers_of_mut(owner)?.get_mut(count)
    }

    #[inline]
    pub fn prefetch(&self, slot: usize) {
        prefetch_index(&self.counters, slot);
        if slot < self.timers.len() {
            prefetch_item(&self.timers, slot);
        }
    }

    /// Applies the changes that handlers could not make in place: first timers and sampling rates.
    #[inline]
    pub fn settle(&mut self, output: &mut RoundOutput, now: Time) {
        if output.needs_settling() {
            self.settle_changes(output, now);
        }
    }

    fn settle_changes(&mut self, output: &mut RoundOutput, now: Time) {
        self.add_first_timers(&mut output.first_timers);
        for (slot, grid) in output.rates.drain(..) {
            output.alarms.extend(self.cohorts.assign(slot, grid, now));
        }
    }

    /// Moves in the timers of slots that were past the end of the timer column.
    pub fn add_first_timers(&mut self, first_timers: &mut Vec<(u32, Timers)>) {
        for (slot, timers) in first_timers.drain(..) {
            let row = self.row(slot);
            if self.timers.len() <= row {
                self.timers.resize_with(row + 1, Timers::default);
            }
            self.timers[row] = timers;
        }
    }
}
